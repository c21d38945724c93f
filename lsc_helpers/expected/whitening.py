"""Each substation's whitening filter. An innovation is what the residual's own past does not predict.

The filter is an autoregression on differences (Box and Jenkins, 1970), with lags grouped to keep it small.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from lsc_helpers.expected.scales import noise_scale
from lsc_helpers.expected.smoothing import running_totals
from lsc_helpers.study.time import DAY, WEEK, thinning

FFT_BLOCK = 4096
# Innovations are weighted as Student-t errors with this many degrees of freedom would be.
FREEDOM = 5
# The penalty is worth this many readings, which keeps a short record's filter tame.
PRIOR_READINGS = 10


def _days(days: range | list[int], offset: int) -> list[int]:
    return [day * DAY + offset for day in days]


# Lags that share one coefficient: the last hours, the same time on earlier days, and on the same weekday.
LAG_GROUPS = [
    *([lag] for lag in (1, 2, 3, 46, 47, 48, 49, 50)),
    *(list(range(*span)) for span in ((4, 7), (7, 15), (15, 46), (51, WEEK))),
    *(_days(days, offset) for days in ([2], range(3, 7), [7, 14], range(8, 14)) for offset in (-1, 0, 1)),
]
LONGEST_LAG = max(map(max, LAG_GROUPS))
_LAG_MEANS = np.array([np.bincount(group, minlength=LONGEST_LAG + 1) / len(group) for group in LAG_GROUPS])


def hold_over_gaps(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Each gap repeats the last known value, so a step hidden in it shows when readings resume."""
    if known.all() or not known.any():
        return np.where(known, values, 0)
    return values[np.maximum.accumulate(np.where(known, np.arange(len(values)), known.argmax()))]


def fit_filter(residual: np.ndarray, known: np.ndarray, slot: np.ndarray) -> np.ndarray:
    """Taps that turn a residual into its innovations. They sum to zero, so a level alone gives none."""
    stride = thinning(len(residual))
    means = _lagged_means(residual, stride)
    now, last, earlier = means[0], means[1], means[2:]
    is_read = (known & np.roll(known, 1))[::stride]
    terms, target = np.where(is_read, earlier - last, 0), np.where(is_read, now - last, 0)
    scale = noise_scale(np.diff(residual, prepend=residual[0]), known, slot)[::stride]
    errors = target
    for _ in range(2):
        root = 1 / np.sqrt(scale**2 + errors**2 / FREEDOM)
        weighted = terms * root
        gram = (weighted @ weighted.T).astype(float)
        penalty = 1e-6 + PRIOR_READINGS * np.diag(gram) / max(np.count_nonzero(is_read), 1)
        coefficients = np.linalg.solve(gram + np.diag(penalty), weighted @ (target * root))
        errors = target - coefficients.astype("float32") @ terms
    taps = -np.r_[1 - coefficients.sum(), coefficients] @ _LAG_MEANS
    taps[0] = 1
    return np.asarray(taps, "float32")


def _lagged_means(residual: np.ndarray, stride: int) -> np.ndarray:
    """At every `stride`-th stamp: the residual itself, then its mean over each of `LAG_GROUPS`."""
    padded = np.pad(residual, (LONGEST_LAG, 0), mode="edge")
    totals = running_totals(padded)

    def lagged(values: np.ndarray, lag: int) -> np.ndarray:
        return values[LONGEST_LAG - lag :][: len(residual) : stride]

    means = []
    for group in [[0], *LAG_GROUPS]:
        is_unbroken = len(group) > 1 and group[-1] - group[0] == len(group) - 1
        if is_unbroken:
            total = lagged(totals, group[0] - 1) - lagged(totals, group[-1])
        else:
            total = sum(lagged(padded, lag) for lag in group)
        means.append(total / len(group))
    return np.array(means, "float32")


def innovations(residual: np.ndarray, taps: np.ndarray) -> np.ndarray:
    return np.asarray(correlate(residual - residual[0], taps[None, ::-1], LONGEST_LAG)[0])


def correlate(values: np.ndarray, patterns: np.ndarray, lead: int) -> np.ndarray:
    """Each pattern's dot product with the values from `lead` stamps before each stamp, with zeros beyond the record.

    Overlap-save in one batch, which is several times quicker here than SciPy's convolutions.
    """
    fresh = FFT_BLOCK - patterns.shape[1] + 1
    blocks = sliding_window_view(np.pad(values, (lead, 2 * FFT_BLOCK)), FFT_BLOCK)[: len(values) : fresh]
    products = fft.irfft(fft.rfft(blocks) * fft.rfft(patterns, FFT_BLOCK).conj()[:, None])
    return np.asarray(products[:, :, :fresh].reshape(len(patterns), -1)[:, : len(values)])
