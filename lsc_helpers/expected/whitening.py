"""Each substation's noise: what its own past predicts, and how large the surprises are by hour, season and day."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft
from scipy.ndimage import uniform_filter1d

from lsc_helpers.study.time import DAY, WEEK, thinned

LEAST_NOISE_MW = 5e-4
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


def typical_size(values: np.ndarray) -> float:
    """A standard deviation that outliers do not move, and that survives a coarse meter's many equal readings."""
    return float(np.quantile(np.abs(values[thinned(len(values))]), 0.8) / 1.28 + 1e-6) if len(values) else 1.0


def hold_over_gaps(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Each gap repeats the last known value, so a step hidden in it shows when readings resume."""
    if not known.any():
        return np.zeros_like(values)
    return values[np.maximum.accumulate(np.where(known, np.arange(len(values)), known.argmax()))]


def fit_filter(residual: np.ndarray, known: np.ndarray, slot: np.ndarray) -> np.ndarray:
    """Taps that turn a residual into its surprises. They sum to zero, so a level alone is no surprise."""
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


def surprises(residual: np.ndarray, taps: np.ndarray) -> np.ndarray:
    return np.asarray(correlate(residual - residual[0], taps[None, ::-1], LONGEST_LAG)[0])


def correlate(values: np.ndarray, patterns: np.ndarray, lead: int) -> np.ndarray:
    """Each pattern's dot product with the values from `lead` stamps before each stamp, with zeros beyond the record.

    Overlap-save in one batch, which is several times quicker here than SciPy's convolutions.
    """
    fresh = FFT_BLOCK - patterns.shape[1] + 1
    blocks = sliding_window_view(np.pad(values, (lead, 2 * FFT_BLOCK)), FFT_BLOCK)[: len(values) : fresh]
    products = fft.irfft(fft.rfft(blocks) * fft.rfft(patterns, FFT_BLOCK).conj()[:, None])
    return np.asarray(products[:, :, :fresh].reshape(len(patterns), -1)[:, : len(values)])


def noise_scale(errors: np.ndarray, known: np.ndarray, slot: np.ndarray) -> np.ndarray:
    """MW: the usual size of a surprise at each stamp. Large ones are clipped, so an edge barely raises its own bar."""
    size = np.abs(errors) * known
    if not size.any():
        return np.full(len(errors), LEAST_NOISE_MW, "float32")
    size = np.minimum(size, 12 * typical_size(size[known])) + LEAST_NOISE_MW
    scale = (np.bincount(slot, size * known, DAY) + size[known].mean()) / (np.bincount(slot, known, DAY) + 1)
    scale = scale.astype("float32")[slot]

    def relative(limit: float) -> np.ndarray:
        return np.where(known, np.clip(size / scale, 0.15, limit), np.float32(1))

    scale *= uniform_filter1d(relative(8), 29 * DAY + 1)
    days = np.resize(uniform_filter1d(relative(4), 3) * 0.4 + relative(4) * 0.6, (-(-len(size) // DAY), DAY))
    scale *= uniform_filter1d(days, 31, axis=0).ravel()[: len(size)]
    recent = relative(3.5)
    scale *= (0.5 * uniform_filter1d(recent, 25) + 0.5 * uniform_filter1d(recent, 4 * DAY + 1)) ** 0.8
    return np.asarray(1.25 * scale)
