"""Series that are no run of period means: running totals, values logged on change, and steps under a minute."""

from dataclasses import replace

import numpy as np
import pandas as pd

from lsc_helpers.sources.cells.clocks import to_utc
from lsc_helpers.sources.cells.dates import Stamps
from lsc_helpers.sources.cells.table import Table
from lsc_helpers.sources.findings import listed
from lsc_helpers.sources.keys import PowerKeys
from lsc_helpers.sources.power.periods import LONGEST_STEP, Periods, usual_step
from lsc_helpers.sources.power.shapes import Series

# A register rises at this share of its steps or more, and falls at under the second. So many readings can show that.
RISING_SHARE, FALLING_SHARE, FEWEST_READINGS = 0.3, 0.005, 72
# A value that is logged on change holds for at most this long.
LONGEST_HOLD = pd.Timedelta(hours=24)
# Holes of under so many minutes may be held values. They are asked about if they fill this share of the record.
LONGEST_HOLE, MOST_HOLES = 720, 0.2


def as_period_means(series: Series, table: Table, keys: PowerKeys) -> Series:
    if keys.cumulative:
        return _differences(series, table)
    if keys.cumulative is None and _looks_like_a_register(series):
        fix = table.source.add("cumulative: true", "cumulative: false")
        raise table.error(f"{listed([series.id])} only ever rises, so it may be a running total of energy. {fix}")
    if keys.hold:
        return _held(series, table)
    # The first readings show the step, and sorting them all would double the time to read a long file.
    if (step := usual_step(series.stamps[:FEWEST_READINGS])) < 1:
        return _by_minute(series, table, keys.stamps or series.side, step)
    return series


def refuse_holes(series: Series, periods: Periods, table: Table, keys: PowerKeys) -> None:
    """A historian that logs only changes leaves what looks like a great many short gaps."""
    if keys.hold is not None or len(periods.start) < FEWEST_READINGS:
        return
    holes = np.diff(periods.start) - periods.minutes[:-1]
    lost = holes[(holes > 0) & (holes < LONGEST_HOLE)].sum()
    if (share := lost / (lost + periods.minutes.sum(dtype=int))) > MOST_HOLES:
        raise table.error(
            f"{listed([series.id])} has no row for {share:.0%} of the time. A row may be logged only when the value "
            f"changes, and hold until the next. {table.source.add('hold: true', 'hold: false')}"
        )


def _looks_like_a_register(series: Series) -> bool:
    if series.unit is not None and not series.unit.endswith("h"):
        return False
    values = series.values[:: max(len(series.values) // (100 * FEWEST_READINGS), 1)]
    changes = np.diff(values[np.isfinite(values)])
    if len(changes) < FEWEST_READINGS:
        return False
    if series.stamps.times[0] > series.stamps.times[-1]:
        changes = -changes
    # A count of rows rises too, but unlike energy it does so evenly.
    low, high = np.quantile(changes, [0.25, 0.75])
    is_even = 0 < high < 1.01 * low
    return bool(not is_even and (changes > 0).mean() > RISING_SHARE and (changes < 0).mean() < FALLING_SHARE)


def _differences(series: Series, table: Table) -> Series:
    """Energy across a gap has no known time, and a fall is a reset, so both leave a gap."""
    if not (series.unit or "").endswith("h"):
        raise table.error(f"a running total needs a unit of energy. {table.source.add('unit: kWh', 'unit: MWh')}")
    totals = _in_utc(series, table).groupby(level=0).last()
    lengths = totals.index.to_series().diff().shift(-1).dt.round("min") / pd.Timedelta(minutes=1)
    energy = totals.diff().shift(-1)
    is_known = (energy >= 0) & (lengths <= LONGEST_STEP)
    power = (energy * 60 / lengths.clip(lower=0.5)).where(is_known)
    if lengths.median() < 1:
        power = energy.where(is_known).resample("min").sum(min_count=1) * 60
    return replace(_with_readings(series, power.iloc[:-1]), unit=str(series.unit).removesuffix("h"))


def _held(series: Series, table: Table) -> Series:
    if (series.unit or "").endswith("h"):
        raise table.error("holds energy, which cannot be held from one row to the next. Remove `hold`.")
    logged = _in_utc(series, table)
    logged = logged.groupby(logged.index.round("min")).last(skipna=False)
    minutes = pd.date_range(
        logged.index[0].floor("30min"), logged.index[-1].floor("30min") + pd.Timedelta("29min"), freq="min"
    )
    held = logged.reindex(minutes, method="ffill", tolerance=LONGEST_HOLD)
    return _with_readings(series, held.resample("30min").mean())


def _by_minute(series: Series, table: Table, side: str | None, step: float) -> Series:
    readings = _in_utc(series, table)
    minutes = readings.index.ceil("min") - pd.Timedelta("1min") if side == "end" else readings.index.floor("min")
    is_energy = (series.unit or "").endswith("h")
    return _with_readings(series, readings.groupby(minutes).mean() / (step if is_energy else 1))


def _in_utc(series: Series, table: Table) -> pd.Series:
    times = pd.DatetimeIndex(to_utc(series.stamps, table.source.zone, in_sequence=True))
    return pd.Series(series.values, times, float)[times.notna()].sort_index(kind="stable")


def _with_readings(series: Series, readings: pd.Series) -> Series:
    stamps = Stamps(readings.index.to_numpy("datetime64[us]"), np.ones(len(readings), bool))
    return replace(series, stamps=stamps, values=readings.to_numpy(), side="start", is_resampled=True)
