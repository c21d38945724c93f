"""Months without load: before a substation opens, after it closes, and while its meter is dead."""

from collections.abc import Iterator

import numpy as np

from lsc_helpers.study.faults import Fault
from lsc_helpers.study.mirror import Mirror
from lsc_helpers.study.runs import true_runs
from lsc_helpers.study.time import DAY, HOUR, WEEK, YEAR

# Whole substations are switched out for weeks. Five is the longest in New Zealand's grid exit points.
LONG_IDLE = 60 * DAY
LONGEST_OFF_SEASON = 345 * DAY
SHORTEST_SERVICE = 2 * DAY
MOST_STRAY_SHARE = 0.05
WOUND_DOWN_SHARE_OF_PEAK = 0.25
MOST_LINKS = 10


def idle_stretches(series: np.ndarray, peak: float, idle_below: float, mirror: Mirror) -> Iterator[tuple[slice, Fault]]:
    """The rows and cause of each long stretch with no load but for stray readings. A plain gap is not one."""
    size = np.abs(series)
    loaded = size > idle_below
    if len(series) - np.count_nonzero(loaded) < LONG_IDLE * (1 - MOST_STRAY_SHARE):
        return
    for first, stop in _between_services(loaded):
        zeros, strays = np.flatnonzero(size[first:stop] <= idle_below), np.count_nonzero(loaded[first:stop])
        if stop - first < LONG_IDLE or strays > MOST_STRAY_SHARE * (stop - first):
            continue
        rows = slice(first, stop)
        if _is_off_season(size <= idle_below, loaded, rows):
            continue
        if first == 0:
            if strays or len(zeros) >= DAY:
                yield rows, Fault.UNOPENED
        elif len(zeros) >= DAY:
            first_zero, last_zero = first + zeros[[0, -1]]
            wound_down = np.nanmax(size[max(first - WEEK, 0) : first]) < WOUND_DOWN_SHARE_OF_PEAK * peak
            left = wound_down or _moved(mirror, first, first_zero)
            if stop == len(series) and left:
                yield rows, Fault.CLOSED
            elif not left and last_zero + 1 - first_zero >= LONG_IDLE and not _moved(mirror, last_zero + 1, stop):
                yield rows, Fault.DEAD


def _is_off_season(is_idle: np.ndarray, loaded: np.ndarray, rows: slice) -> bool:
    """Whether the same dates are idle in the next or the last year too, as at a ski field."""
    if rows.stop - rows.start > LONGEST_OFF_SEASON:
        return False
    for first, stop in ((rows.start + lag, rows.stop + lag) for lag in (-int(YEAR), int(YEAR))):
        dates = slice(max(first, 0), max(stop, 0))
        if is_idle[dates].sum() > max(loaded[dates].sum(), 2 * WEEK):
            return True
    # A record of a year or so may show one season, with no load on either side.
    others = is_idle[rows.stop :] if rows.start == 0 else is_idle[: rows.start]
    is_at_an_end = rows.start == 0 or rows.stop == len(loaded)
    return bool(is_at_an_end and len(loaded) < 2 * YEAR and others.sum() > LONG_IDLE)


def _between_services(loaded: np.ndarray) -> Iterator[tuple[int, int]]:
    """The first row and stop of the time before, between and after the spells in which there is load every day."""
    firsts, stops = true_runs(loaded)
    if not len(firsts):
        return
    breaks = firsts[1:] - stops[:-1] >= DAY
    readings = np.add.reduceat(stops - firsts, np.flatnonzero(np.r_[True, breaks]))
    firsts, stops = firsts[np.r_[True, breaks]], stops[np.r_[breaks, True]]
    # A spell that the record cuts short may be a long one.
    in_service = (readings >= SHORTEST_SERVICE) | (firsts == 0) | (stops == len(loaded))
    if in_service.any():
        yield from zip([0, *stops[in_service]], [*firsts[in_service], len(loaded)], strict=True)


def _moved(mirror: Mirror, before: int, after: int) -> bool:
    """The step must be mirrored over the day. Without links one of many will do so by chance, so over hours too."""
    widths = (DAY,) if len(mirror.partners) <= MOST_LINKS or after > before else (DAY, 2 * HOUR)
    return all(mirror.shows(before, after, width) for width in widths)
