"""The working for each peak: from the highest reading to the measured, the normal and the current peak."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lsc_helpers.history.moves import Leg
from lsc_helpers.history.normal import History
from lsc_helpers.history.peaks import seasons
from lsc_helpers.study.faults import Fault
from lsc_helpers.study.time import to_stamps, to_times

TOTALS = ("highest reading", "measured peak", "normal peak", "current peak", "signed peak")
# A step under this share of the peak is rounding.
ROUNDING = 1e-4


class Step(NamedTuple):
    """id: the shift or project, if it is one. mw: the value for one of `TOTALS`, and otherwise the change."""

    step: str
    id: str
    time: int
    mw: float


def peak_bridge(history: History, peaks: pd.DataFrame) -> pd.DataFrame:
    """Each total is the one before it plus the steps between. docs/peaks.md describes the columns."""
    study, found = history.study, []
    stamps = {kind: to_stamps(peaks[f"{kind}_time"], study.times) for kind in ("measured", "normal", "current")}
    masked = _highest_masked(history)
    project_ids = dict(zip(history.lasting.reverses, history.lasting.ids, strict=True))
    for row, peak in enumerate(peaks.itertuples()):
        at = {kind: int(each[row]) for kind, each in stamps.items()}
        steps = _steps(history, peak, at, masked.get((peak.substation, peak.year, peak.season)), project_ids)
        found += [(peak.substation, peak.year, peak.season, *step) for step in steps]
    table = pd.DataFrame(found, columns=["substation", "year", "season", *Step._fields])
    return table.assign(time=to_times(table.time.to_numpy(int), study.times))


def _steps(
    history: History, peak: Any, at: dict[str, int], masked: tuple[int, float] | None, project_ids: dict
) -> Iterator[Step]:
    study = history.study
    column = study.ids.get_loc(peak.substation)
    measured = float(np.nan_to_num(peak.measured_peak))
    if masked and masked[1] > measured:
        stamp, reading = masked
        cause = Fault(study.faults.iat[stamp, column]).phrase if study.faults.iat[stamp, column] else "export"
        yield Step("highest reading", "", stamp, reading)
        yield Step(f"left out: {cause}", "", stamp, measured - reading)
    yield Step("measured peak", "", at["measured"], measured)

    legs = history.current.legs_at.get(column, [])
    shifts = [(leg.move.id, leg) for leg in legs if leg.move not in project_ids]
    projects = [(project_ids[leg.move], leg) for leg in legs if leg.move in project_ids]
    read, normal, current = history.sites[column].power, history.normal.power[column], history.current.power[column]
    yield from _between(read, normal, at["measured"], at["normal"], shifts, "shift undone")
    yield Step("normal peak", "", at["normal"], float(np.nan_to_num(peak.normal_peak)))
    yield from _between(normal, current, at["normal"], at["current"], projects, "project restated")
    yield Step("current peak", "", at["current"], peak.current_peak)
    if np.isfinite(peak.signed_peak):
        if difference := peak.signed_peak - peak.current_peak:
            name = "set by an analyst" if peak.status == "set" else "change since it was accepted, left out"
            yield Step(name, "", at["current"], difference)
        yield Step("signed peak", "", at["current"], peak.signed_peak)


def _between(
    before: np.ndarray, after: np.ndarray, old: int, new: int, legs: list[tuple[str, Leg]], wording: str
) -> Iterator[Step]:
    """The corrections at the old peak's time, the move to another half-hour, and the corrections at that one."""

    def value(power: np.ndarray, stamp: int) -> float:
        return float(np.nan_to_num(power[stamp])) if stamp < len(power) else 0.0

    def corrections(stamp: int) -> Iterator[Step]:
        sizes: dict[str, float] = defaultdict(float)
        for name, (move, share) in legs:
            if move.rows.start <= stamp < move.rows.stop:
                sizes[name] -= share * float(move.full[stamp - move.rows.start] * move.on[stamp - move.rows.start])
        least = ROUNDING * max(abs(value(before, stamp)), abs(value(after, stamp)))
        yield from (Step(wording, name, stamp, mw) for name, mw in sizes.items() if abs(mw) > least)
        if abs(left := value(after, stamp) - value(before, stamp) - sum(sizes.values())) > least:
            yield Step("held at its lowest power", "", stamp, left)

    yield from corrections(old)
    if new != old:
        yield Step("another half-hour becomes the peak", "", new, value(before, new) - value(after, old))
        yield from corrections(new)


def _highest_masked(history: History) -> dict[tuple[str, str, str], tuple[int, float]]:
    """By substation, year and season, the stamp and size of the highest reading that is masked or is export."""
    study = history.study
    parts = [] if study.rejected is None else [study.rejected.assign(time=to_stamps(study.rejected.time, study.times))]
    for name, site in zip(study.ids, history.sites, strict=True):
        if site.is_mva and len(stamps := np.flatnonzero(site.power < 0)):
            parts.append(pd.DataFrame({"time": stamps, "substation": name, "power": -site.power[stamps]}))
    if not parts:
        return {}
    readings, found = pd.concat(parts).sort_values("power"), {}
    for year, season, rows, _ in seasons(study):
        for reading in readings[readings.time.isin(rows)].drop_duplicates("substation", keep="last").itertuples():
            found[reading.substation, year, season] = reading.time, float(reading.power)
    return found
