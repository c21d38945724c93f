"""Each substation's peak in each season: as measured, under the normal arrangement of its day, and under today's."""

from calendar import monthrange
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from lsc_helpers.expected.blocks import is_worth_processes
from lsc_helpers.expected.scales import NORMAL_80
from lsc_helpers.history.normal import History
from lsc_helpers.history.peak_review import Doubt, Doubts, with_review
from lsc_helpers.history.restored import OUTAGE, Restored
from lsc_helpers.runtime.parallel import local_map
from lsc_helpers.study.model import WHOLE_YEAR, Study
from lsc_helpers.study.time import DAY, to_times


class Season(NamedTuple):
    """One year's season. rows: those of the record that it covers. stamps: its whole length."""

    year: str
    name: str
    rows: np.ndarray
    stamps: float


def seasons(study: Study, local: pd.DatetimeIndex | None = None) -> Iterator[Season]:
    """Those of the study's half-hours, or of other `local` times."""
    local = study.times.tz_convert(study.timezone) if local is None else local
    months = np.asarray(local.month)
    years = np.where(months < study.year_starts, local.year - 1, local.year)
    for year in np.unique(years).tolist():
        label = str(year) if study.year_starts == 1 else f"{year}/{year + 1}"
        for name, chosen in (study.seasons or {WHOLE_YEAR: tuple(range(1, 13))}).items():
            days = sum(monthrange(year + 1 if month < study.year_starts else year, month)[1] for month in chosen)
            if len(rows := np.flatnonzero((years == year) & np.isin(months, chosen))):
                yield Season(label, name, rows, days * DAY)


def seasonal_peaks(history: History) -> pd.DataFrame:
    """One row per substation, year and season that has a peak. docs/peaks.md describes the columns."""
    study, all_seasons = history.study, list(seasons(history.study))
    doubts = Doubts(history)

    def with_doubts(column: int) -> list[tuple[dict, list[Doubt]]]:
        rows = list(_substation_peaks(history, column, all_seasons))
        read = [(row.pop("rows"), row["share_read"]) for row in rows]
        return list(zip(rows, doubts.at(column, read), strict=True))

    found = list(chain(*local_map(with_doubts, range(len(study.ids)), is_worth_processes(study.power.size))))
    columns = ["substation", "year", "season", "share_read", "measured_peak", "measured_time"]
    for kind in ("normal", "current"):
        columns += [f"{kind}_{part}" for part in ("peak", "time", "low", "high", "shifts")]
    columns += [f"{kind}_{part}" for kind in ("measured", "normal", "current") for part in ("minimum", "minimum_time")]
    table = with_review(pd.DataFrame([row for row, _ in found], columns=columns), [own for _, own in found])
    return table.assign(**{name: to_times(table[name], study.times) for name in table if name.endswith("_time")})


def _substation_peaks(history: History, column: int, all_seasons: list[Season]) -> Iterator[dict]:
    is_outage = history.normal.flags[column] == OUTAGE
    measured = np.where(is_outage, np.nan, history.sites[column].power)
    histories = {"normal": history.normal, "current": history.current}
    powers = {kind: np.where(is_outage, np.nan, each.power[column]) for kind, each in histories.items()}
    errors = {kind: _errors(each, column) for kind, each in histories.items()}
    for year, season, rows, stamps in all_seasons:
        measured_at = _highest(measured, rows)
        row = {"substation": history.study.ids[column], "year": year, "season": season, "rows": rows}
        row["share_read"] = min(np.isfinite(measured[rows]).sum() / stamps, 1)
        row |= _peak("measured", measured, measured_at)
        for kind, restored in histories.items():
            at = _highest(powers[kind], rows)
            row |= _peak(kind, powers[kind], at)
            row[f"{kind}_low"], row[f"{kind}_high"] = _interval(powers[kind].take(rows), errors[kind].take(rows))
            # The two peaks differ by what was in force at one or the other.
            differs = row[f"{kind}_peak"] != row["measured_peak"]
            row[f"{kind}_shifts"] = _in_force(restored, column, [measured_at, at]) if differs else ()
        for kind, power in {"measured": measured, **powers}.items():
            at = _highest(-power.take(rows), np.arange(len(rows)))
            is_read = at < len(rows)
            row[f"{kind}_minimum"] = float(power[rows[at]]) if is_read else np.nan
            row[f"{kind}_minimum_time"] = rows[at] if is_read else len(power)
        if np.isfinite(row["current_peak"]):
            yield row


def _interval(values: np.ndarray, errors: np.ndarray) -> tuple[float, float]:
    """80%, for the peak of these values. It reaches below zero only as far as they do."""
    low, high = np.fmax.reduce(values - NORMAL_80 * errors), np.fmax.reduce(values + NORMAL_80 * errors)
    return float(np.maximum(low, np.minimum(np.fmin.reduce(values), 0))), float(high)


def _highest(power: np.ndarray, rows: np.ndarray) -> int:
    """The row of the peak, or the record's length if nothing was read."""
    values = np.fmax(power.take(rows), -np.inf)
    return int(rows[at]) if np.isfinite(values[at := values.argmax()]) else len(power)


def _peak(kind: str, power: np.ndarray, at: int) -> dict[str, float]:
    return {f"{kind}_peak": float(power[at]) if at < len(power) else np.nan, f"{kind}_time": at}


def _errors(restored: Restored, column: int) -> np.ndarray:
    """MW: the SD of each value's correction."""
    variance = np.zeros_like(restored.power[column])
    for move, share in restored.legs_at.get(column, []):
        variance[move.rows] += (move.error * share * move.on) ** 2
    return np.sqrt(variance)


def _in_force(restored: Restored, column: int, stamps: list[int]) -> tuple[str, ...]:
    """The shifts and projects that change this substation at any of the stamps, largest first."""
    sizes: dict[str, float] = defaultdict(float)
    for move, share in restored.legs_at.get(column, []):
        places = [at - move.rows.start for at in stamps if move.rows.start <= at < move.rows.stop]
        sizes[move.id] += max((abs(share * move.full[place] * move.on[place]) for place in places), default=0)
    return tuple(name for name in sorted(sizes, key=sizes.__getitem__, reverse=True) if sizes[name] > 0)
