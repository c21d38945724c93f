"""Each substation's whitening filter. An innovation is what the residual's own past does not predict."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from lsc_helpers.expected.scales import noise_scale
from lsc_helpers.study.time import DAY, WEEK, thinned

FFT_BLOCK = 4096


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
    if not known.any():
        return np.zeros_like(values)
    return values[np.maximum.accumulate(np.where(known, np.arange(len(values)), known.argmax()))]


def fit_filter(residual: np.ndarray, known: np.ndarray, slot: np.ndarray) -> np.ndarray:
    """Taps that turn a residual into its innovations. They sum to zero, so a level alone gives none."""
    padded = np.pad(residual, (LONGEST_LAG, 0), mode="edge").astype(float)
    totals = np.r_[0, padded.cumsum()]
    rows = thinned(len(residual))
    rows = rows[known[rows] & known[rows - 1]]
    at = rows + LONGEST_LAG
    means = np.array(
        [
            (totals[at - group[0] + 1] - totals[at - group[-1]]) / len(group)
            if group[-1] - group[0] == len(group) - 1
            else sum(padded[at - lag] for lag in group) / len(group)
            for group in LAG_GROUPS
        ]
    )
    x, y = means[1:] - means[0], padded[at] - means[0]
    scale = noise_scale(np.diff(residual, prepend=residual[0]), known, slot)[rows]
    errors = y
    for _ in range(2):
        weighted = x / (scale**2 + errors**2 / 5)
        gram = weighted @ x.T
        # The penalty is worth a few readings, which keeps a short record's filter tame.
        penalty = 1e-6 + 10 * np.diag(gram) / max(len(rows), 1)
        coefficients = np.linalg.solve(gram + np.diag(penalty), weighted @ y)
        errors = y - coefficients @ x
    taps = -np.r_[1 - coefficients.sum(), coefficients] @ _LAG_MEANS
    taps[0] = 1
    return np.asarray(taps, "float32")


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
