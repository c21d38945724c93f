"""What shifts mean for planners: energy moved, and seasonal peaks."""

import numpy as np
import pandas as pd
from pydantic import NonNegativeFloat, PositiveInt

from lsc_helpers.history.peaks import seasons
from lsc_helpers.history.screen import Screen
from lsc_helpers.pages import show
from lsc_helpers.pages.parameters import NotebookParameters
from lsc_helpers.pages.prose import count, number, percent, plain
from lsc_helpers.pages.shift_tables import periods
from lsc_helpers.shifts.tables import Shifts, hours_in_force
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import HOUR


class PlanningParameters(NotebookParameters):
    """params/planning.yml, which the index reads too."""

    distorted_share: NonNegativeFloat
    least_coverage: NonNegativeFloat
    whole_coverage: NonNegativeFloat
    peaks_shown: PositiveInt
    well_read: NonNegativeFloat
    trend_years: PositiveInt
    years_ahead: PositiveInt


def energy_by_link(shifts: Shifts, study: Study) -> pd.DataFrame:
    """MWh moved in either direction between each pair a < b of metered substations, largest first."""
    legs = shifts.timed_legs()
    legs["mwh"] = legs.mw * hours_in_force(legs, study)
    pairs = legs[legs.mw > 0].merge(legs.loc[legs.mw < 0, ["id", "substation"]], on="id", suffixes=("", "_donor"))
    sides = np.sort(pairs[["substation", "substation_donor"]].to_numpy(object), axis=1)
    links = pd.DataFrame({"a": sides[:, 0], "b": sides[:, 1], "mwh": pairs.mwh}).astype({"a": "str", "b": "str"})
    return links.groupby(["a", "b"], as_index=False).mwh.sum().sort_values("mwh", ascending=False, kind="stable")


def energy_by_substation(shifts: Shifts, study: Study) -> pd.Series:
    """MWh that each substation lost or gained, added without sign."""
    legs = shifts.timed_legs()
    moved = (legs.mw.abs() * hours_in_force(legs, study)).groupby(legs.substation).sum()
    return moved.reindex(study.ids, fill_value=0.0)


def seasonal_figures(result: Screen) -> pd.DataFrame:
    """The screen's peaks with each season's energy in MWh, as measured and with temporary shifts undone.

    period: the year, after the season if there are several. peak_shift: the largest shift behind a changed peak, or "".
    energy_shift: the shift that moved the most energy at the substation in the season, or "".
    peak_change, energy_change: normal against measured, as a share. The largest peak change comes first.
    current_change: the current peak against the normal one.
    """
    study, normal, rows = result.study, result.history.normal, []
    for year, season, stamps, _ in seasons(study):
        inside = np.zeros(len(study.times), bool)
        inside[stamps] = True
        for column, name in enumerate(study.ids):
            moved = {m.id: abs(share) * m.mw[inside[m.rows]].sum() for m, share in normal.legs_at.get(column, [])}
            most = max(moved, key=moved.__getitem__) if any(moved.values()) else ""
            both = result.history.sites[column].power, normal.power[column]
            rows.append((name, year, season, *(np.nansum(each[stamps], dtype=float) / HOUR for each in both), most))
    columns = ["substation", "year", "season", "measured_mwh", "normal_mwh", "energy_shift"]
    figures = result.peaks.assign(period=periods(result)).merge(pd.DataFrame(rows, columns=columns))
    figures = figures.assign(
        unit=figures.substation.map(study.substations.unit),
        peak_shift=[next(iter(names), "") for names in figures.normal_shifts],
        peak_change=_change(figures.measured_peak, figures.normal_peak),
        current_change=_change(figures.normal_peak, figures.current_peak),
        energy_change=_change(figures.measured_mwh, figures.normal_mwh),
    )
    return figures.sort_values(["peak_change", "energy_change"], key=abs, ascending=False, kind="stable")


def _change(before: pd.Series, after: pd.Series) -> pd.Series:
    return (after - before) / before.abs().where(before != 0)


def counted_peaks(figures: pd.DataFrame, params: PlanningParameters) -> pd.DataFrame:
    """The `seasonal_figures` with enough readings, or all if none has, and whether shifts have `distorted` each."""
    is_covered = figures.share_read >= params.least_coverage
    counted = figures[is_covered] if is_covered.any() else figures
    return counted.assign(distorted=counted.peak_change.abs() > params.distorted_share)


def peaks_text(counted: pd.DataFrame, params: PlanningParameters) -> str:
    """Markdown that says how many of `counted_peaks` change, and which changes most."""
    margin, total = f"by more than {100 * params.distorted_share:g}%", count(len(counted), "peak")
    text = f"Undoing the temporary shifts changes **{counted.distorted.sum() or 'none'} of the {total}** {margin}."
    for worst in counted[counted.distorted].head(1).itertuples():
        part = f" ({percent(worst.share_read)} of which was read)" if worst.share_read < params.whole_coverage else ""
        text += (
            f" The largest change is at {show.substation(worst.substation)} in {plain(worst.period)}{part}, from a "
            f"measured {number(worst.measured_peak, 1)} {worst.unit} to {number(worst.normal_peak, 1)} {worst.unit}."
        )
    restated = (counted.current_change.abs() > params.distorted_share).sum()
    return text + (f" Restating for lasting change alters {count(restated, 'peak')} {margin}." if restated else "")


OUTLOOK_COLUMNS = [
    *("substation", "season", "year", "peak_50", "peak_10", "growth", "rating", "headroom", "export_rating"),
    *("export_headroom", "runs_out"),
]
_HEADINGS = {
    **{"peak_50": "Typical peak", "peak_10": "Severe peak", "growth": "Growth a year", "review": "Look because"},
    **{"as_read": "Runs out, as read", "current_low": "Low", "current_high": "High"},
}


def season_days(study: Study, days: pd.DatetimeIndex) -> dict[str, dict[str, np.ndarray]]:
    """By season and year, its places among these local dates."""
    found: dict[str, dict[str, np.ndarray]] = {}
    for year, season, places, _ in seasons(study, days):
        found.setdefault(season, {})[year] = places
    return found


def for_the_page(study: Study, table: pd.DataFrame) -> pd.DataFrame:
    """With plain headings and each substation's unit, and without the season if the study has none."""
    table = table.drop(columns=[] if study.seasons else ["season"], errors="ignore")
    if "substation" in table:
        table.insert(1, "unit", table.substation.map(study.substations.unit))
    return table.rename(columns=lambda name: _HEADINGS.get(name, name.replace("_", " ").capitalize()))
