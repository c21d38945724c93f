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
# A meter is too coarse to judge if its usual range in a day is under so many of its last digit.
COARSE_DIGITS = 3.5
# A drawn line bends by under so many of the last digit, and strays by under so many. No digit is finer than this
# share of the peak.
BEND_DIGITS, LINE_DIGITS, FINEST_DIGIT = 4.5, 1.6, 2e-4
DRAWN_STAMPS, LOOSE_ENDS = 6 * HOUR, 3
# Under this share of the peak, a flat load may be all that is left out of season.
LEAST_DRAWN_SHARE = 0.1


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
    return _with_habit(series, firsts, stops, FROZEN_STAMPS, 75)


def _with_habit(
    series: np.ndarray, firsts: np.ndarray, stops: np.ndarray, least: int, percentile: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The runs of `least` stamps or more, each with a percentile of the days' longest runs in the week either side."""
    long = stops - firsts >= least
    if not long.any():
        return firsts[long], stops[long], np.zeros(0)
    longest = np.where(daily(np.logical_and, np.isnan(series)), np.nan, 1.0)
    np.fmax.at(longest, firsts // DAY, (stops - firsts).astype(float))
    return firsts[long], stops[long], nearby_percentile(longest, percentile, days=7)[firsts[long] // DAY]


def is_too_coarse(series: np.ndarray, digit: float) -> bool:
    """Whether the load hardly moves the meter's last `digit`, so that sound readings repeat for days on end."""
    ranges = daily(np.fmax, series) - daily(np.fmin, series)
    return bool(np.median(ranges[ranges > 0]) < COARSE_DIGITS * digit) if (ranges > 0).any() else False


def drawn_stretches(series: np.ndarray, digit: float, peak: float) -> Iterator[slice]:
    """Rows that keep to a straight line but for their last `digit`, for far longer than this meter usually does.

    A historian draws one across an outage, and a stuck meter's last digit may still flicker."""
    digit = max(digit, FINEST_DIGIT * peak)
    bends = np.abs(np.diff(series, 2))
    is_straight = (bends < BEND_DIGITS * digit) & (np.abs(series[1:-1]) > LEAST_DRAWN_SHARE * peak)
    firsts, stops, habit = _with_habit(series, *true_runs(is_straight), DRAWN_STAMPS, 80)
    is_unusual = stops - firsts >= np.minimum(STUCK_TIMES_HABIT * habit, 2 * DAY)
    # A line joins sound readings, so it cannot be most of the record.
    is_unusual &= 2 * (stops - firsts)[is_unusual].sum() < len(series)
    for first, stop in zip(firsts[is_unusual], stops[is_unusual], strict=True):
        # The readings at either end may be sound, and lie near the line by chance.
        inner = series[first + LOOSE_ENDS : stop + 2 - LOOSE_ENDS].astype(float)
        places = np.arange(len(inner))
        if np.abs(inner - np.polyval(np.polyfit(places, inner, 1), places)).max() < LINE_DIGITS * digit:
            yield slice(first, stop + 2)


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
