"""Each substation's peak in each season: as measured, under the normal arrangement of its day, and under today's."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from lsc_helpers.history.moves import NORMAL_80
from lsc_helpers.history.normal import OUTAGE, History, Restored
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import STAMP, to_times

WHOLE_YEAR = "year"


def seasons(study: Study) -> Iterator[tuple[str, str, np.ndarray, float]]:
    """Each year's label and season's name, with its rows in the record and its whole length in stamps."""
    local = study.times.tz_convert(study.timezone)
    months = np.asarray(local.month)
    years = np.asarray(local.year) - (months < study.year_starts)
    for year in np.unique(years).tolist():
        label = str(year) if study.year_starts == 1 else f"{year}/{year + 1}"
        for name, chosen in (study.seasons or {WHOLE_YEAR: tuple(range(1, 13))}).items():
            days = sum(
                pd.Period(year=year + (month < study.year_starts), month=month, freq="M").days_in_month
                for month in chosen
            )
            if len(rows := np.flatnonzero((years == year) & np.isin(months, chosen))):
                yield label, name, rows, pd.Timedelta(days=days) / STAMP


def seasonal_peaks(history: History) -> pd.DataFrame:
    """One row per substation, year and season that has a peak. docs/outputs.md describes the columns."""
    study, found = history.study, []
    spans = list(seasons(study))
    for column, name in enumerate(study.ids):
        is_outage = history.normal.flags[column] == OUTAGE
        measured = np.where(is_outage, np.nan, history.sites[column].power)
        restored = {
            kind: (each, np.where(is_outage, np.nan, each.power[column]), _errors(each, column))
            for kind, each in (("normal", history.normal), ("current", history.current))
        }
        for year, season, rows, stamps in spans:
            at = _highest(measured, rows)
            row = {"substation": name, "year": year, "season": season}
            row |= {"share_read": min(np.isfinite(measured[rows]).sum() / stamps, 1), **_peak("measured", measured, at)}
            for kind, (each, power, errors) in restored.items():
                own = _highest(power, rows)
                values, reach = power.take(rows), NORMAL_80 * errors.take(rows)
                low, high = np.fmax.reduce(values - reach), np.fmax.reduce(values + reach)
                low = np.maximum(low, np.minimum(np.fmin.reduce(values), 0))
                # The two peaks differ by what was in force at one or the other.
                shifts = (
                    _in_force(each, column, [at, own])
                    if row["measured_peak"] != _peak(kind, power, own)[f"{kind}_peak"]
                    else ()
                )
                row |= _peak(kind, power, own) | {
                    f"{kind}_low": float(low),
                    f"{kind}_high": float(high),
                    f"{kind}_shifts": shifts,
                }
            found += [row] * bool(np.isfinite(row["current_peak"]))
    parts = ("peak", "time", "low", "high", "shifts")
    columns = ["substation", "year", "season", "share_read", "measured_peak", "measured_time"]
    table = pd.DataFrame(
        found, columns=[*columns, *(f"{kind}_{part}" for kind in ("normal", "current") for part in parts)]
    )
    return table.assign(**{name: to_times(table[name], study.times) for name in table if name.endswith("_time")})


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
    """The shifts that change this substation at any of the stamps, largest first."""
    sizes = {
        move.id: max(abs(share * move.mw[at - move.rows.start]) for at in inside)
        for move, share in restored.legs_at.get(column, [])
        if (inside := [at for at in stamps if move.rows.start <= at < move.rows.stop])
    }
    return tuple(name for name in sorted(sizes, key=sizes.__getitem__, reverse=True) if sizes[name] > 0)
