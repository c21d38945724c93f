"""What shifts mean for planners: energy moved, and yearly peaks."""

import numpy as np
import pandas as pd

from lsc_helpers.shifts.tables import FAULT, Shifts, hours_in_force
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import STAMP

_HOUR = pd.Timedelta("1h")
_YEARLY_COLUMNS = [
    *("substation", "year", "coverage"),
    *("measured_peak", "corrected_peak", "peak_shift"),
    *("measured_mwh", "corrected_mwh", "energy_shift"),
]


def moved_load(shifts: Shifts) -> Shifts:
    """The screen's shifts, less its outages and the lasting one-sided steps that may be customers lost or won."""
    events = shifts.events
    return shifts.where((events.kind != FAULT) & (events.undone | (events.status == "permanent")))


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


def yearly_figures(study: Study, normal_power: pd.DataFrame, shifts: Shifts) -> pd.DataFrame:
    """Peak (MW) and energy (MWh) by substation and local calendar year, as measured and with the shifts undone.

    coverage: the share of the whole year that has readings. Both figures are over those readings alone.
    peak_shift: the largest shift in force at the higher of the two peaks, or "" if the peaks agree.
    energy_shift: the shift that moved the most energy at the substation in the year, or "".
    """
    years = np.asarray(study.times.tz_convert(study.timezone).year)
    firsts = np.flatnonzero(np.diff(years, prepend=0))
    legs = shifts.timed_legs()
    legs["first"] = study.times.searchsorted(legs.start)
    legs["last"] = study.times.searchsorted(legs.end.fillna(study.times[-1] + STAMP))
    positions = legs.groupby("substation").indices
    ids, starts, ends, sizes = (
        legs.id.to_numpy(),
        legs["first"].to_numpy(),
        legs["last"].to_numpy(),
        legs.mw.abs().to_numpy(),
    )
    rows = []
    for name in study.ids:
        own = positions.get(name, np.array([], int))
        readings, normal = study.power[name].to_numpy(), normal_power[name].to_numpy()
        for first, last in zip(firsts, [*firsts[1:], len(years)], strict=True):
            known = first + np.flatnonzero(np.isfinite(readings[first:last] + normal[first:last]))
            if not len(known):
                continue
            measured, corrected = readings[known], normal[known]
            higher_peak = known[np.maximum(measured, corrected).argmax()]
            at_peak = (starts[own] <= higher_peak) & (higher_peak < ends[own]) & (measured.max() != corrected.max())
            stamps_in_year = np.minimum(ends[own], last) - np.maximum(starts[own], first)
            whole_year = (pd.Timestamp(years[first] + 1, 1, 1) - pd.Timestamp(years[first], 1, 1)) / STAMP
            rows.append(
                (
                    *(name, years[first], len(known) / whole_year),
                    *(measured.max(), corrected.max(), _largest(ids[own], sizes[own] * at_peak)),
                    *(series.sum(dtype=float) * (STAMP / _HOUR) for series in (measured, corrected)),
                    _largest(ids[own], sizes[own] * stamps_in_year),
                )
            )
    numbers = dict.fromkeys(["coverage", "measured_peak", "corrected_peak", "measured_mwh", "corrected_mwh"], float)
    return pd.DataFrame(rows, columns=_YEARLY_COLUMNS).astype(numbers)


def _largest(ids: np.ndarray, sizes: np.ndarray) -> str:
    return str(ids[sizes.argmax()]) if sizes.max(initial=0) > 0 else ""
