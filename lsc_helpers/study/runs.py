"""Runs of stamps, and statistics by day, for one series. A day here is any 48 stamps counted from the first."""

import numpy as np
from scipy.ndimage import percentile_filter

from lsc_helpers.study.time import DAY

RESOLUTION_SAMPLE = 3000


def true_runs(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first position of each run of true values, and the position after its last."""
    padded = np.concatenate(([False], mask, [False]))
    edges = np.flatnonzero(padded[1:] != padded[:-1])
    return edges[::2], edges[1::2]


def runs_across_gaps(mask: np.ndarray, series: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Like `true_runs`, but runs with no reading of `series` between them are one."""
    if not mask.any():
        return np.zeros(0, int), np.zeros(0, int)
    read = np.flatnonzero(~np.isnan(series))
    firsts, stops = true_runs(mask[read])
    return read[firsts], read[stops - 1] + 1


def daily(reduction: np.ufunc, series: np.ndarray) -> np.ndarray:
    return reduction.reduceat(series, np.arange(0, len(series), DAY))


def nearby_percentile(by_day: np.ndarray, percentile: float, days: int) -> np.ndarray:
    """For each day, a percentile over the `days` either side. Days that are NaN are skipped, and stay NaN."""
    result, known = by_day.copy(), ~np.isnan(by_day)
    if known.any():
        padded = np.pad(by_day[known], days, mode="symmetric")
        result[known] = percentile_filter(padded, percentile, 2 * days + 1)[days:-days]
    return result


def positions_in(first: np.ndarray, last: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every position in every [first, last): the number of its span, and the position."""
    counts = last - first
    spans = np.repeat(np.arange(len(counts)), counts)
    return spans, np.arange(len(spans)) + (last - counts.cumsum())[spans]


def resolution(series: np.ndarray) -> float:
    """The meter's last digit: about the least by which its readings differ."""
    steps = np.diff(np.unique(series[:: len(series) // RESOLUTION_SAMPLE + 1]))
    steps = steps[np.isfinite(steps)]
    return float(np.sort(steps)[len(steps) // 10]) if len(steps) else 0.0
