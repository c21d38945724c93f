"""Readings too far from a substation's own to be load."""

from collections.abc import Iterator

import numpy as np

from lsc_helpers.study.mirror import Mirror
from lsc_helpers.study.runs import daily, nearby_percentile, runs_across_gaps, true_runs
from lsc_helpers.study.scaling import too_large_a_unit
from lsc_helpers.study.time import DAY, HOUR, WEEK

IMPOSSIBLE_TIMES_OWN_PEAK = 10
IMPOSSIBLE_TIMES_LARGEST_PEAK = 3
RAISED_TIMES_PEAK = 2
SURGE_TIMES_PEAK = 4
LONGEST_SURGE = 4 * WEEK
LONGEST_BLIP, LONGEST_BRIEF = 3, 6 * HOUR
# Real load swings by this share of its level, and changes by under this share of that swing in a half-hour.
LEAST_SWING, MOST_FLICKER = 0.15, 0.15
BLIP_SHARE_OF_RANGE = 0.75
BLIP_TYPICAL_JUMPS = 12


def impossible_stretches(series: np.ndarray, peak: float, largest_peak: float) -> Iterator[slice]:
    """Rows with more power than any substation of the study could have handed over. The peaks are usual daily ones."""
    size = np.abs(series)
    ceiling = max(IMPOSSIBLE_TIMES_OWN_PEAK * peak, IMPOSSIBLE_TIMES_LARGEST_PEAK * largest_peak)
    yield from map(slice, *runs_across_gaps(size > ceiling, series))


def surges(series: np.ndarray, peak: float, mirror: Mirror) -> Iterator[slice]:
    """Rows that leap to several times the peaks of the weeks around them, with nothing lost at a neighbour."""
    size = np.abs(series)
    firsts, stops = runs_across_gaps(size > RAISED_TIMES_PEAK * peak, series)
    if not len(firsts):
        return
    daily_peaks = daily(np.fmax, size)
    # Only a leap counts: heatwaves and irrigation seasons build up.
    padded = np.pad(size, 2, constant_values=np.nan)
    outside = np.fmax(padded[firsts], padded[stops + 3])
    inside = np.fmin(size[np.minimum(firsts + 1, stops - 1)], size[np.maximum(stops - 2, firsts)])
    leaps = ~(inside < RAISED_TIMES_PEAK * outside)
    for first, stop in zip(firsts[leaps], stops[leaps], strict=True):
        first_day, last_day = first // DAY, (stop - 1) // DAY
        around = np.r_[daily_peaks[max(first_day - 56, 0) : first_day], daily_peaks[last_day + 1 : last_day + 57]]
        around = np.sort(around[~np.isnan(around)])
        times_peak = RAISED_TIMES_PEAK if stop - first <= LONGEST_BRIEF else SURGE_TIMES_PEAK
        if not len(around) or np.nanmedian(size[first:stop]) < times_peak * around[int(0.9 * len(around))]:
            continue
        # A level that lasts is a new zone taking up load, unless it is the old load in another unit.
        if stop - first > LONGEST_SURGE and not too_large_a_unit(series, slice(first, stop)):
            continue
        if stop - first > LONGEST_BLIP and _is_an_event(series, slice(first, stop)):
            continue
        if not any(mirror.could_hide(edge, edge, min(stop - first, 2 * HOUR)) for edge in (first, stop)):
            yield slice(first, stop)


def _is_an_event(series: np.ndarray, rows: slice) -> bool:
    """A festival's load comes again the next day, or rises and falls through each day with a shape of its own."""
    size = np.abs(series)
    own = size[rows][np.isfinite(series[rows])]
    if len(own) < DAY:
        beside = [size[max(rows.start + lag, 0) : max(rows.stop + lag, 0)] for lag in (-DAY, DAY)]
        return any(np.fmax.reduce(each, initial=0) > np.median(own) / 2 for each in beside)
    swing, flicker = np.ptp(np.quantile(own, [0.1, 0.9])), np.median(np.abs(np.diff(own)))
    is_lively = swing > LEAST_SWING * np.median(own) and flicker < MOST_FLICKER * swing
    return bool(is_lively and not too_large_a_unit(series, rows))


def false_zeros(series: np.ndarray, least_load: float, mirror: Mirror) -> Iterator[slice]:
    """A few zeros between readings of over `least_load`. A real trip as brief is masked too, and changes no peak."""
    firsts, stops = true_runs(series == 0)
    padded = np.pad(series, 1, mode="reflect")
    before, after = padded[firsts], padded[stops + 1]
    is_sudden = (np.fmin(before, after) > least_load) | (np.fmax(before, after) < -least_load)
    for first, stop in zip(
        *(each[is_sudden & (stops - firsts <= LONGEST_BLIP)] for each in (firsts, stops)), strict=True
    ):
        if not (mirror.shows(first, first, stop - first) and mirror.shows(stop, stop, stop - first)):
            yield slice(first, stop)


def blips(series: np.ndarray, digit: float, mirror: Mirror) -> Iterator[slice]:
    """A few readings that leave those either side by most of that month's range, with no neighbour to mirror them."""
    high = nearby_percentile(daily(np.fmax, series), 90, days=14)
    low = nearby_percentile(daily(np.fmin, series), 10, days=14)
    jumps = np.diff(series)
    sizes = np.abs(jumps)
    large = np.flatnonzero(sizes > np.repeat(BLIP_SHARE_OF_RANGE * (high - low), DAY)[: len(jumps)])
    there_and_back = (np.diff(large) <= LONGEST_BLIP) & ((jumps[large[:-1]] > 0) != (jumps[large[1:]] > 0))
    last_stop = -1
    for first, stop in zip(large[:-1][there_and_back] + 1, large[1:][there_and_back] + 1, strict=True):
        blip, sides = series[first:stop], np.abs(series[[first - 1, stop]])
        leap = min(sizes[first - 1], sizes[stop - 1])
        is_outage = len(blip) > 1 and bool(((blip >= 0) & (blip < sides.min())).all())
        returns = abs(series[stop] - series[first - 1]) < leap / 2
        # The sound readings between two blips also leave those either side of them.
        if first == last_stop or is_outage or not returns or leap < sides.min() / 2:
            continue
        nearby = sizes[max(first - DAY, 0) : stop + DAY]
        if leap > BLIP_TYPICAL_JUMPS * max(np.median(nearby[~np.isnan(nearby)]), digit / 4):
            last_stop = stop
            if not (mirror.shows(first, first, len(blip)) and mirror.shows(stop, stop, len(blip))):
                yield slice(first, stop)
