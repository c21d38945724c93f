"""One shift, seen from its donor and receivers."""

import pandas as pd
import plotly.graph_objects as go

from lsc_helpers.figures.series import panel_axis, series_trace, shading, stacked_layout
from lsc_helpers.figures.theme import EXPECTED, GREEN, GREY, INK, MEASURED, PURPLE, SHIFT, plot_text
from lsc_helpers.shifts.tables import CUSTOMER, FAULT, SCALING, Shifts
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import STAMP

UNMETERED = "unmetered"
_LEG_COLOURS = [INK, GREEN, PURPLE, GREY]
_LEAST_MARGIN = pd.Timedelta("2D")
_MARGIN_SHARE_OF_DURATION = 0.4


def shift_window(start: pd.Timestamp, end: pd.Timestamp, study: Study) -> tuple[pd.Timestamp, pd.Timestamp]:
    """The period that shows a shift with some normal running on each side."""
    end = study.times[-1] if pd.isna(end) else end
    margin = max(_LEAST_MARGIN, (end - start) * _MARGIN_SHARE_OF_DURATION)
    return max(start - margin, study.times[0]), min(end + margin, study.times[-1])


def shift_figure(study: Study, expected: pd.DataFrame, shifts: Shifts, event_id: str) -> go.Figure:
    """Measured and expected power at the donor and the largest receivers, then their residuals, with the shift shaded.

    `expected` is shaped like `study.power`, and needs only the columns of this shift.
    """
    event = shifts.events[shifts.events.id == event_id].iloc[0]
    legs = shifts.legs[shifts.legs.id == event_id].sort_values("mw", ascending=False)
    legs = pd.concat([legs[legs.mw < 0], legs[legs.mw >= 0]]).head(len(_LEG_COLOURS))
    window = slice(*shift_window(event.start, event.end, study))
    zone, last_panel = study.timezone, panel_axis(len(legs))
    traces, headings, units = [], [], []
    for panel, (leg, colour) in enumerate(zip(legs.itertuples(), _LEG_COLOURS, strict=False)):
        name, unit = study.substations.loc[leg.substation, ["name", "unit"]]
        measured, usual = study.power[leg.substation].loc[window], expected[leg.substation].loc[window]
        for label, series, line_colour in (("Expected", usual, EXPECTED), ("Measured", measured, MEASURED)):
            style = {"yaxis": panel_axis(panel), "legendgroup": label, "showlegend": panel == 0}
            traces.append(series_trace(series, zone, label, line_colour, **style))
        residual = measured - usual
        traces.append(series_trace(residual, zone, plot_text(name), colour, yaxis=last_panel, legendrank=2000))
        headings.append(f"<b>{plot_text(name)}</b> {'lost' if leg.mw < 0 else 'gained'} {abs(leg.mw):,.2f} {unit}")
        units.append(unit)
    layout = stacked_layout(
        [*headings, "<b>Residual</b>: measured less expected"], [*units, " or ".join(sorted(set(units)))], zone
    )
    end = study.times[-1] + STAMP if pd.isna(event.end) else event.end
    return go.Figure(traces, {**layout, "shapes": [shading(event.start, end, zone, SHIFT)]})


def shift_routes(study: Study, rows: pd.DataFrame) -> list[str]:
    """For each of `Shifts.rows`, plain text such as "Ashby → Brook" or "Outage at Ashby"."""
    names, routes = study.substations.name.to_dict(), []
    for row in rows.itertuples():
        donor, receivers = names.get(row.donor, ""), ", ".join(names[name] for name in row.receivers)
        in_place = {FAULT: "Outage", CUSTOMER: "Large customer", SCALING: "Meter scaling"}.get(row.kind)
        route = f"{donor or UNMETERED} → {receivers or UNMETERED}"
        routes.append(f"{in_place} at {donor or receivers}" if in_place else route)
    return routes


def shift_labels(study: Study, shifts: Shifts, first: int = 1) -> list[str]:
    """One distinct line of plain text for each event, such as "1. 2024-03-05 09:30, Ashby → Brook, 1.20 MW"."""
    rows = shifts.rows()
    return [
        f"{place}. {row.start.tz_convert(study.timezone):%Y-%m-%d %H:%M}, {route}, {row.moved_mw:,.2f} MW"
        for place, (row, route) in enumerate(zip(rows.itertuples(), shift_routes(study, rows), strict=True), first)
    ]
