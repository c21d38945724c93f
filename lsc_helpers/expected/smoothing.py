"""Daily means, running medians and robust regression, for series with gaps. Time is the last axis."""

import numpy as np
from scipy.ndimage import median_filter

from lsc_helpers.expected.scales import typical_size
from lsc_helpers.study.time import DAY

LEAST_OF_DAY = 40


def daily_means(values: np.ndarray) -> np.ndarray:
    """The mean of each 48 stamps from the first; NaN where more than four hours are missing."""
    padding = [(0, 0)] * (values.ndim - 1) + [(0, -values.shape[-1] % DAY)]
    days = np.pad(values, padding, constant_values=np.nan).reshape(*values.shape[:-1], -1, DAY)
    counts = np.isfinite(days).sum(axis=-1)
    return np.where(counts >= LEAST_OF_DAY, np.nansum(days, axis=-1) / np.maximum(counts, 1), np.nan)


def by_stamp(daily: np.ndarray, length: int) -> np.ndarray:
    """One value a day as `length` stamps, in straight lines from midday to midday."""
    return np.interp(np.arange(length), np.arange(len(daily)) * DAY + DAY // 2, daily).astype("float32")


def bridged(series: np.ndarray) -> np.ndarray:
    """Gaps filled by straight lines, and the ends held level. Zeros if nothing is known."""
    known = np.isfinite(series)
    if known.all() or not known.any():
        return np.nan_to_num(series)
    filled = series.copy()
    filled[~known] = np.interp(np.flatnonzero(~known), np.flatnonzero(known), series[known])
    return filled


def running_median(values: np.ndarray, window: int) -> np.ndarray:
    """The centred median of `window` known values, with no gaps. It keeps a step sharp, and drops briefer spells."""
    if values.ndim > 1:
        return np.array([running_median(series, window) for series in values])
    known, medians = np.isfinite(values), values.copy()
    medians[known] = median_filter(values[known], min(window, known.sum() // 2 * 2 + 1))
    return bridged(medians)


def robust_fit(inputs: np.ndarray, target: np.ndarray, penalty: float | np.ndarray, rounds: int = 3) -> np.ndarray:
    """Ridge coefficients that ignore large errors. `penalty` is each one's prior precision."""
    errors, coefficients = target, np.zeros(len(inputs), inputs.dtype)
    for _ in range(rounds):
        size = typical_size(errors)
        weighted = inputs / (1 + (errors / size) ** 2 / 4) ** 1.5
        prior = np.diag(np.broadcast_to(penalty * size**2 + 1e-6, len(inputs)))
        coefficients = np.linalg.solve(weighted @ inputs.T + prior, weighted @ target).astype(inputs.dtype)
        errors = target - coefficients @ inputs
    return coefficients
