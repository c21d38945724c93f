"""Readings that repeat earlier ones: stuck meters, meters that freeze together, and copied days."""

from collections.abc import Iterator

import numpy as np

from lsc_helpers.study.runs import daily, nearby_percentile, true_runs
from lsc_helpers.study.service import LONG_IDLE
from lsc_helpers.study.time import DAY, HOUR, WEEK

STUCK_STAMPS = 3 * HOUR
# Many meters report only when the load has moved enough, and so hold a value for hours each night.
STUCK_TIMES_HABIT = 3
# With no load, an MVA meter still holds a small reactive flow.
FLOOR_TIMES_IDLE = 3
FROZEN_STAMPS = 3
FROZEN_METERS = 3
FROZEN_SHARE_OF_FLEET = 0.01
COPIED_STAMPS = 12 * HOUR
COPIED_LEVELS = 12
COPIED_CHANCE = 1e-9


def stuck_stretches(values: np.ndarray, idle_below: np.ndarray) -> Iterator[tuple[int, slice]]:
    """The substation and rows of each hold that is too long for its meter, or that others begin and end with it.

    `values` is substations by stamps. A hold at no load is left alone: it may be a whole substation's transfer."""
    holds = [_holds(series, idle) for series, idle in zip(values, idle_below, strict=True)]
    spans = [firsts * (values.shape[1] + 1) + stops for firsts, stops, _ in holds]
    unusual = [span[stops - firsts >= 2 * habit - 1] for span, (firsts, stops, habit) in zip(spans, holds, strict=True)]
    shared, meters = np.unique(np.concatenate(unusual), return_counts=True)
    frozen = shared[meters >= FROZEN_METERS + int(FROZEN_SHARE_OF_FLEET * len(values))]
    for column, (firsts, stops, habit) in enumerate(holds):
        # A whole day without change is too long for all but the coarsest meter, and two days for any.
        too_long = stops - firsts >= np.clip(STUCK_TIMES_HABIT * habit, STUCK_STAMPS, np.clip(2 * habit, DAY, 2 * DAY))
        stuck = too_long | np.isin(spans[column], frozen)
        for first, stop in zip(firsts[stuck], stops[stuck], strict=True):
            # The first reading is the last true one, unless the meter leapt to it.
            held, before = values[column, first], values[column, max(first - 1, 0)]
            leapt = abs(held - before) > abs(before) / 2
            yield column, slice(first + (not leapt), stop)
            # One odd reading within a hold has no sound ones beside it to show that it is a spike.
            if first >= 2 and values[column, first - 2] == held:
                yield column, slice(first - 1, first + 1)


def _holds(series: np.ndarray, idle_below: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The first row and stop of each run of equal readings, and the meter's usual longest run in a day around then."""
    firsts, stops = true_runs(series[1:] == series[:-1])
    held = np.abs(series[firsts])
    loaded = held > np.where(stops - firsts < LONG_IDLE, FLOOR_TIMES_IDLE * idle_below, idle_below)
    firsts, stops = firsts[loaded], stops[loaded] + 1
    long = stops - firsts >= FROZEN_STAMPS
    if not long.any():
        return firsts[long], stops[long], np.zeros(0)
    longest = np.where(daily(np.logical_and, np.isnan(series)), np.nan, 1.0)
    np.fmax.at(longest, firsts // DAY, (stops - firsts).astype(float))
    return firsts[long], stops[long], nearby_percentile(longest, 75, days=7)[firsts[long] // DAY]


def copied_stretches(series: np.ndarray) -> Iterator[slice]:
    """Rows that follow the day or week before exactly, through more changes than a coarse meter could by chance."""
    missing = np.isnan(series)
    for lag in (DAY, WEEK):
        equal = series[lag:] == series[:-lag]
        if np.count_nonzero(equal) < COPIED_LEVELS:
            continue
        firsts, stops = true_runs(equal | missing[lag:])
        long = stops - firsts >= COPIED_STAMPS
        if not long.any():
            continue
        changed = (np.abs(np.diff(series)) > 0)[lag - 1 :]
        followed = equal & changed
        habit = np.clip(followed.sum() / max(int(changed.sum()), 1), 1e-9, 1 - 1e-9)
        needed = max(COPIED_LEVELS, np.log(COPIED_CHANCE) / np.log(habit))
        for first, stop in zip(firsts[long], stops[long], strict=True):
            changes = series[first:stop][followed[first:stop]]
            if len(changes) >= needed and (len(np.unique(changes)) >= COPIED_LEVELS or stop - first >= WEEK):
                yield slice(first + lag, stop + lag)
