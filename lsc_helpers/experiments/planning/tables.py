"""What shifts mean for planners: energy moved, and seasonal peaks."""

import numpy as np
import pandas as pd

from lsc_helpers.history.peaks import seasons
from lsc_helpers.history.screen import Screen
from lsc_helpers.shifts.tables import Shifts, hours_in_force, switching
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import HOUR


def moved_load(shifts: Shifts) -> Shifts:
    """The screen's temporary transfers: what normal power undoes, less its outages."""
    return switching(shifts.where(shifts.events.undone))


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
    figures = result.peaks.merge(pd.DataFrame(rows, columns=columns))
    return figures.assign(
        period=(figures.season + " " if study.seasons else "") + figures.year,
        peak_shift=[next(iter(names), "") for names in figures.normal_shifts],
    )
