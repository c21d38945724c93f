"""Daily means, running medians and robust regression, for series with gaps. Time is the last axis."""

import numpy as np
from scipy.ndimage import median_filter

from lsc_helpers.expected.scales import to_power, typical_size
from lsc_helpers.study.time import DAY

# The fewest stamps that give a day a mean.
LEAST_OF_DAY = 40


def daily_means(values: np.ndarray) -> np.ndarray:
    """The mean of each 48 stamps from the first; NaN where more than four hours are missing."""
    length = values.shape[-1]
    days = np.full((*values.shape[:-1], length + -length % DAY), np.nan, np.result_type(values, "float32"))
    days[..., :length] = values
    days = days.reshape(*values.shape[:-1], -1, DAY)
    means = np.einsum("...i->...", days).astype(float) / DAY
    # Few days have a gap, so only those are looked into.
    has_gap = ~np.isfinite(means)
    gappy = days[has_gap]
    known = np.isfinite(gappy)
    counts, totals = known.sum(axis=1), np.where(known, gappy, 0).sum(axis=1, dtype=float)
    means[has_gap] = np.where(counts >= LEAST_OF_DAY, totals / np.maximum(counts, 1), np.nan)
    return np.asarray(means)


def by_stamp(daily: np.ndarray, length: int) -> np.ndarray:
    """One value a day as `length` stamps, in straight lines from midday to midday."""
    held = np.r_[daily[0], daily, daily[-1]].astype("float32")
    lines = held[:-1, None] + np.diff(held)[:, None] * (np.arange(DAY, dtype="float32") / DAY)
    return np.asarray(lines.ravel()[DAY // 2 :][:length])


def bridged(series: np.ndarray) -> np.ndarray:
    """Gaps filled by straight lines, and the ends held level. Zeros if nothing is known."""
    known = np.isfinite(series)
    filled, (lost,) = series.copy(), np.nonzero(~known)
    if not len(lost):
        return filled
    (changes,) = np.nonzero(known[:-1] != known[1:])
    sides = changes + known[changes + 1]
    filled[lost] = np.interp(lost, sides, series[sides]) if len(sides) else 0
    return filled


def running_median(values: np.ndarray, window: int) -> np.ndarray:
    """The centred median of `window` known values, with no gaps. It keeps a step sharp, and drops briefer spells."""
    if values.ndim > 1:
        return np.array([running_median(series, window) for series in values])
    known = np.isfinite(values)
    longest_odd_window = np.count_nonzero(known) // 2 * 2 + 1
    medians = values.copy()
    medians[known] = median_filter(values[known], min(window, longest_odd_window))
    return bridged(medians)


def running_totals(values: np.ndarray) -> np.ndarray:
    """The sum of the values before each position, the one past the end too."""
    totals = np.zeros(len(values) + 1)
    totals[1:] = values
    return totals.cumsum(out=totals)


def running_max(values: np.ndarray, reach: int) -> np.ndarray:
    """The largest value within `reach` either side. For a few stamps this is far quicker than SciPy's filter."""
    largest = values.copy()
    for shift in range(1, reach + 1):
        np.maximum(largest[shift:], values[:-shift], out=largest[shift:])
        np.maximum(largest[:-shift], values[shift:], out=largest[:-shift])
    return largest


def mean_change(values: np.ndarray, window: int, skipped: int = 0) -> np.ndarray:
    """The mean of `window` values from each one on, less that of as many before, each `skipped` further out."""
    reach = window + skipped
    totals = running_totals(np.pad(values, reach, mode="edge"))
    means = ((totals[window:] - totals[:-window]) / window).astype("float32")
    return np.asarray(means[reach + skipped :][: len(values)] - means[: len(values)])


def notable(z: np.ndarray, units: float, reach: int = 2) -> np.ndarray:
    """The positions where |z| is over `units` and the largest within `reach`."""
    size = np.abs(z)
    return np.flatnonzero((size > units) & (size >= running_max(size, reach)))


def robust_fit(inputs: np.ndarray, target: np.ndarray, penalty: float | np.ndarray, rounds: int = 3) -> np.ndarray:
    """Ridge coefficients that ignore large errors, by iteratively reweighted least squares (Holland and Welsch, 1977).

    inputs: terms by rows. penalty: each coefficient's prior precision.
    """
    coefficients = np.zeros(len(inputs), inputs.dtype)
    for turn in range(rounds):
        errors = target - coefficients @ inputs if turn else target
        size = typical_size(errors)
        # The square root of each row's weight. An error of twice the typical size leaves about a third of it.
        root = to_power(1 + (errors / size) ** 2 / 4, -0.75)
        weighted = inputs * root
        # A matrix times its own transpose takes half the work.
        gram = (weighted @ weighted.T).astype(float)
        gram.flat[:: len(gram) + 1] += penalty * size**2 + 1e-6
        coefficients = np.linalg.solve(gram, weighted @ (target * root)).astype(inputs.dtype)
    return coefficients
