"""Each substation's whole record, for the view that any page can open. views.js draws it."""

import re
from collections.abc import Mapping
from html import escape
from typing import Any

import numpy as np
import pandas as pd
import plotly.io as pio

from lsc_helpers.figures import theme
from lsc_helpers.figures.links import clock_text, plot_link, shift_links, substation_link
from lsc_helpers.figures.readings import substation_labels
from lsc_helpers.figures.series import clock_slots, local_clock, on_clock_grid, time_title
from lsc_helpers.figures.shift import shift_routes
from lsc_helpers.history.screen import Screen
from lsc_helpers.pages import shift_tables
from lsc_helpers.pages.packing import packed_series, series_scale
from lsc_helpers.pages.parts import Records, encoded
from lsc_helpers.pages.prose import percent
from lsc_helpers.pages.stories import shift_stories
from lsc_helpers.pages.tables import download_text, plot_links, table_cells
from lsc_helpers.study.faults import masked_stretches
from lsc_helpers.study.model import linked_columns
from lsc_helpers.study.time import HOUR

_POWERS = ("Measured", "Normal", "Current")
_FORMATS = {**shift_tables.SHIFT_FORMATS, "Period covered": ".0%"}
_LANES = {
    shift_tables.PERMANENT: "Permanent",
    shift_tables.OUTAGE: "Outage",
    shift_tables.STOP: "Customer",
    shift_tables.METER: "Meter",
}
_COLOURS = {
    **{"Measured": theme.MEASURED, "Normal": theme.NORMAL, "Current": theme.CURRENT, "Expected": theme.EXPECTED},
    **{"Lost load": theme.SHIFT, "Gained load": theme.BLUE, "Permanent": theme.CURRENT, "Outage": theme.INK},
    **{
        "Customer": theme.ORANGE,
        "Meter": theme.GREY,
        "Generation": theme.ORANGE,
        "Masked": theme.GREY,
        "Residual": theme.RESIDUAL,
    },
}


def substation_records(result: Screen) -> Records:
    """Tables are laid out once for the whole study and then dealt out, which keeps a fleet quick."""
    study, legs = result.study, result.shifts.legs
    labels, slots = substation_labels(study).to_dict(), clock_slots(study.times, study.timezone)
    shifts = shift_tables.shift_table(study, result.shifts).sort_values("Start", ascending=False, kind="stable")
    stretches, peaks = _stretch_table(result), _peak_table(result)
    legs = legs.assign(row=pd.Index(shifts.Shift).get_indexer(legs.id)).sort_values("row")
    by_leg = shifts.iloc[legs.row].reset_index(drop=True)
    by_leg.insert(by_leg.columns.get_loc("Moved (MW)") + 1, "Change here (MW)", legs.mw.to_numpy())
    projects, project_legs = shift_tables.project_table(result), result.projects.legs
    project_rows = pd.Index(projects.Project).get_indexer(project_legs.id)
    tables = {
        "Shifts, newest first": _dealt(result, labels, by_leg, legs.substation, np.arange(len(legs))),
        "Lasting changes": _dealt(result, labels, projects, project_legs.substation, project_rows),
        "Peaks": _dealt(result, labels, peaks, peaks.Substation, np.arange(len(peaks))),
        "Masked readings": _dealt(result, labels, stretches, stretches.Substation, np.arange(len(stretches))),
    }
    marks = _by_substation(pd.concat([_shift_marks(result), _masked_marks(stretches, study.timezone)]))
    peak_marks, summaries = _by_substation(_peak_marks(peaks, study.timezone)), _summaries(result, labels)
    by_link = {}
    for column, name in enumerate(study.ids):
        record = {
            "summary": summaries[column],
            "tables": [[heading, *dealt[name]] for heading, dealt in tables.items() if name in dealt],
            "marks": marks.get(name, []),
            "peaks": peak_marks.get(name, []),
            "series": _series(result, column, slots),
        }
        by_link[substation_link(name)] = encoded(record)
    directory = {
        "substations": [[name, labels[name], unit] for name, unit in study.substations.unit.items()],
        "x0": str(local_clock(study.times, study.timezone).min()),
        "timeTitle": time_title(study.timezone),
        "colours": _COLOURS,
        "template": pio.templates["lsc"].to_plotly_json(),
        "config": theme.CONFIG,
    }
    return Records(encoded(directory), by_link)


def _series(result: Screen, column: int, slots: np.ndarray) -> dict[str, Any]:
    """Normal power is given only where it differs from the measured, and current power from the normal."""
    history, site = result.history, result.history.sites[column]
    normal, current = history.normal.power[column], history.current.power[column]
    series = {
        "Measured": site.power,
        "Normal": np.where(normal == site.power, np.nan, normal),
        "Current": np.where(current == normal, np.nan, current),
        "Expected": site.expected(normal),
    }
    if site.generation is not None:
        series["Generation"] = site.generation.output
    scale = series_scale(site.power)
    return {name: packed_series(on_clock_grid(values, slots), scale) for name, values in series.items()}


def _dealt(
    result: Screen, labels: Mapping[str, str], table: pd.DataFrame, owners: pd.Series, rows: np.ndarray
) -> dict[str, tuple[str, str]]:
    """For each substation among `owners`, its `rows` as HTML and as CSV."""
    zone = result.study.timezone
    shown = table.drop(columns="Substation", errors="ignore")
    cells = table_cells(shown, zone, labels, _FORMATS, plot_links(table, zone, labels))
    # A row may hold a line break inside quotes.
    head, *lines = re.findall(r'(?:"[^"]*"|[^"\n])+', download_text(table, zone, labels))
    return {
        name: (cells.html(rows[places]), "\n".join([head, *(lines[row] for row in rows[places])]))
        for name, places in owners.groupby(owners).indices.items()
    }


def _by_substation(marks: pd.DataFrame) -> dict[str, list[dict[str, Any]]]:
    found: dict[str, list[dict[str, Any]]] = {}
    for mark in marks.to_dict("records"):
        found.setdefault(mark.pop("substation"), []).append(mark)
    return found


def _stretch_table(result: Screen) -> pd.DataFrame:
    stretches = masked_stretches(result.study.faults)
    stretches = stretches.assign(hours=stretches.half_hours / HOUR)
    return stretches[["substation", "start", "end", "cause", "hours"]].rename(columns=str.capitalize)


def _peak_table(result: Screen) -> pd.DataFrame:
    peaks = result.peaks
    table = {"Substation": peaks.substation, "Period": shift_tables.periods(result)}
    for power in _POWERS:
        table[f"{power} peak"], table[f"{power} time"] = peaks[f"{power.lower()}_peak"], peaks[f"{power.lower()}_time"]
    return pd.DataFrame({**table, "Period covered": peaks.share_read, "Look because": peaks.review})


def _shift_marks(result: Screen) -> pd.DataFrame:
    """One for each leg. `text` is about the whole shift, and `change` about this substation."""
    rows, zone = result.shifts.rows(), result.study.timezone
    kinds = shift_tables.shift_kinds(result.shifts)
    events = rows[["id"]].assign(
        start=clock_text(rows.start, zone),
        end=clock_text(rows.end, zone),
        link=shift_links(rows, zone).to_numpy(),
        lane=kinds.map(_LANES),
        title=shift_routes(result.study, rows),
        text=shift_stories(result),
    )
    marks = result.shifts.legs[["id", "substation", "mw"]].merge(events)
    lanes = marks.lane.fillna(pd.Series(np.where(marks.mw < 0, "Lost load", "Gained load")))
    changes = [f"{'lost' if mw < 0 else 'gained'} {abs(mw):,.2f} MW" for mw in marks.mw]
    return marks.assign(lane=lanes, change=changes).drop(columns=["id", "mw"])


def _masked_marks(stretches: pd.DataFrame, timezone: str) -> pd.DataFrame:
    starts, ends = clock_text(stretches.Start, timezone), clock_text(stretches.End, timezone)
    links = [plot_link([name], *period) for name, *period in zip(stretches.Substation, starts, ends, strict=True)]
    marks = {"substation": stretches.Substation, "start": starts, "end": ends, "link": links, "lane": "Masked"}
    return pd.DataFrame({**marks, "title": "", "text": "Masked: " + stretches.Cause + ".", "change": stretches.Cause})


def _peak_marks(peaks: pd.DataFrame, timezone: str) -> pd.DataFrame:
    parts = [
        pd.DataFrame({"substation": peaks.Substation, "period": peaks.Period, "power": power}).assign(
            time=clock_text(peaks[f"{power} time"], timezone), value=peaks[f"{power} peak"].round(3)
        )
        for power in _POWERS
    ]
    return pd.concat(parts).dropna()


def _summaries(result: Screen, labels: Mapping[str, str]) -> list[str]:
    """For each substation, a few sentences of HTML."""
    study, shifts = result.study, result.shifts
    events = shifts.events.assign(
        kind=shift_tables.shift_kinds(shifts), now=shifts.events.id.isin(result.in_force.events.id)
    )
    own = dict(list(shifts.legs.merge(events[["id", "kind", "now"]]).groupby("substation")))
    summaries = []
    shares, links = study.power.count() / len(study.times), linked_columns(result.links, study.ids)
    for name, usable, linked in zip(study.ids, shares, links, strict=True):
        legs = own.get(name, events.iloc[:0])
        now = (
            f" In force at the last reading: <b>{shift_tables.kinds_text(legs.kind[legs.now])}</b>."
            if legs.now.any()
            else ""
        )
        others = ", ".join(
            f'<a href="{substation_link(other)}">{escape(labels[other])}</a>' for other in study.ids[linked]
        )
        neighbours = f" It is linked to {others}." if others else ""
        summaries.append(
            f"The screen found <b>{shift_tables.kinds_text(legs.kind)}</b> here.{now} "
            f"{percent(usable, 1)} of the half-hours have a usable reading.{neighbours}"
        )
    return summaries
