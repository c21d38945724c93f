"""Readings that are scaled or offset for a time, as when a transformer is counted twice or drops out of a sum.

They step as a transfer does, but at once, with nothing lost or gained next door, and with a mark that switching seldom
has: both steps at midnight, or an exact factor.
"""

from collections.abc import Iterator
from math import ceil
from typing import NamedTuple

import numpy as np

from lsc_helpers.study.mirror import Mirror
from lsc_helpers.study.runs import daily, nearby_percentile
from lsc_helpers.study.time import DAY, HOUR, WEEK, YEAR

# A step is at least this log ratio, and this many times the largest step of a restless day within so many days.
LEAST_STEP, RARE, RESTLESS_PERCENTILE, NEARBY_DAYS = 0.1, 1.8, 85, 28
# A gross step at midnight need be only this rare if so many meters, and this share of the fleet, take one too.
RARE_WITH_FELLOWS, FELLOWS, FELLOWS_OF_FLEET = 0.7, 3, 0.02
# A sum of two or three transformers is wrong by these factors or their inverses, to within this at each end.
FACTORS, FACTOR_WITHIN = np.log([1.5, 2, 3]), 0.05
# The return undoes the onset to within this share, as a ratio or in MW.
UNDONE_WITHIN = 0.35
# The level between them shows this share of the step, or for a factor this share, and no more than its inverse.
LEAST_HELD, FACTOR_HELD = 0.6, 0.8
# A factor shows at these quantiles of the readings, evenly to within this share.
QUANTILES, EVEN_WITHIN = [0.1, 0.5, 0.9], 0.35
# A longer stretch is left to the screen, which can mend it, unless it starts at midnight and is gross: this log ratio.
LONGEST, GROSS = 6 * WEEK, 0.35


class Steps(NamedTuple):
    """One meter's sudden steps: the stamp, and the size as a log ratio, in MW, and over that of a restless day's."""

    stamp: np.ndarray
    log_ratio: np.ndarray
    mw: np.ndarray
    rarity: np.ndarray

    def where(self, keep: np.ndarray) -> "Steps":
        return Steps(*(each[keep] for each in self))


def sudden_steps(series: np.ndarray, least_load: float) -> Steps:
    """Jumps from one reading to the next that neither the day before nor the day after shows."""
    jumps = np.diff(np.log(np.where(series > least_load, series, np.float32("nan"))), prepend=np.float32("nan"))
    padded = np.pad(np.nan_to_num(jumps), DAY)
    against_last, against_next = jumps - padded[: -2 * DAY], jumps - padded[2 * DAY :]
    sizes = np.minimum(np.abs(against_last), np.abs(against_next))
    sizes[against_last * against_next < 0] = 0
    restless = nearby_percentile(daily(np.fmax, sizes), RESTLESS_PERCENTILE, NEARBY_DAYS)
    (stamps,) = np.nonzero(sizes > np.repeat(np.maximum(RARE_WITH_FELLOWS * restless, LEAST_STEP), DAY)[: len(sizes)])
    log_ratio = np.where(np.abs(against_last[stamps]) == sizes[stamps], against_last[stamps], against_next[stamps])
    rarity = sizes[stamps] / np.maximum(restless[stamps // DAY], LEAST_STEP / RARE)
    return Steps(stamps, log_ratio, series[stamps] * (1 - np.exp(-log_ratio)), rarity)


def rare_steps(all_steps: list[Steps], is_midnight: np.ndarray) -> list[Steps]:
    """Each meter's steps that stand out alone, or that other meters take at the same midnight."""
    counts, stepping = np.zeros((2, len(is_midnight)), int), np.zeros(len(is_midnight), int)
    for steps in all_steps:
        counts[(steps.log_ratio > 0).astype(int), steps.stamp] += np.abs(steps.log_ratio) > GROSS
        stepping[steps.stamp] += 1
    # A modest step of most of the fleet is its demand, as on a holiday.
    is_fleets = stepping > max(len(all_steps) / 2, 2)
    has_fellows = is_midnight & (counts >= max(FELLOWS, FELLOWS_OF_FLEET * len(all_steps)))

    def is_kept(steps: Steps) -> np.ndarray:
        is_shared = has_fellows[(steps.log_ratio > 0).astype(int), steps.stamp]
        is_rare = steps.rarity > RARE
        return np.where(np.abs(steps.log_ratio) > GROSS, is_rare | is_shared, is_rare & ~is_fleets[steps.stamp])

    return [steps.where(is_kept(steps)) for steps in all_steps]


def miscounted_stretches(series: np.ndarray, steps: Steps, is_midnight: np.ndarray, mirror: Mirror) -> Iterator[slice]:
    size, at_midnight, free_from = np.abs(steps.log_ratio), is_midnight[steps.stamp], 0
    factor = FACTORS[np.abs(size[:, None] - FACTORS).argmin(axis=1)]
    factor = np.where(np.abs(size - factor) < FACTOR_WITHIN, factor, np.nan)
    for onset in np.flatnonzero(at_midnight | np.isfinite(factor)):
        first, lasted = int(steps.stamp[onset]), steps.stamp - steps.stamp[onset]
        by_clock = at_midnight & at_midnight[onset]
        is_soon = (lasted >= 2 * HOUR) & (lasted <= np.where(by_clock & (size[onset] > GROSS), YEAR, LONGEST))
        as_ratio, in_mw = (np.abs(each / each[onset] + 1) < UNDONE_WITHIN for each in (steps.log_ratio, steps.mw))
        (returns,) = np.nonzero((by_clock | (factor == factor[onset])) & (as_ratio | in_mw) & is_soon)
        if first < free_from or not len(returns):
            continue
        rows = slice(first, int(steps.stamp[returns[0]]))
        at_low, held, at_high = _shares_held(series, rows, steps.log_ratio[onset])
        edges = rows.start, rows.stop
        if by_clock[returns[0]]:
            is_fault = LEAST_HELD < held < 1 / LEAST_HELD and not all(mirror.shows(edge, edge, HOUR) for edge in edges)
        else:
            # A customer that stops takes more of the low hours than of the high ones.
            is_exact = FACTOR_HELD < held < 1 / FACTOR_HELD and abs(at_high - at_low) < EVEN_WITHIN
            is_fault = is_exact and not any(mirror.could_hide(edge, edge, HOUR) for edge in edges)
        if is_fault:
            free_from = rows.stop + 1
            yield rows


def _shares_held(series: np.ndarray, rows: slice, log_ratio: float) -> np.ndarray:
    """How much of the step its low, middling and high readings keep, against the same hours of the days around it.

    Those reach far out, since the sound readings between two faults also begin and end with a step."""
    lag = DAY * ceil((rows.stop - rows.start) / DAY)
    around = np.arange(rows.start, rows.stop) + lag * np.array([-3, -2, -1, 1, 2, 3])[:, None]
    outside = series[around[(around >= 0) & (around < len(series))]]
    inside, outside = (each[each > 0] for each in (series[rows], outside))
    if not (len(inside) and len(outside)):
        return np.zeros(3)
    return np.asarray(np.log(np.quantile(inside, QUANTILES) / np.quantile(outside, QUANTILES)) / log_ratio)
