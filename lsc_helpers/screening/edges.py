"""The step at every stamp, by generalised least squares under the substation's own noise."""

from dataclasses import dataclass

import numpy as np
from scipy import fft
from scipy.linalg import toeplitz
from scipy.ndimage import maximum_filter1d

from lsc_helpers.screening.whitening import LONGEST_LAG, noise_scale, surprises, typical_size
from lsc_helpers.study.time import DAY, YEAR

# How a step arrives over the five stamps centred on its edge: at once, in an hour, or in two.
RAMPS = np.array([[0, 0, 1, 0, 0], [0, 0.1, 0.45, 0.45, 0], [0.1, 0.27, 0.26, 0.27, 0.1]], "float32")
LEAD = RAMPS.shape[1] // 2
# The row after the ramps holds a noisier estimate that is unbiased for any ramp within those five stamps.
ANY_RAMP = len(RAMPS)
# Days after an edge are trusted less and less, since other shifts and slow changes fall in them.
FADE = 36
NOTABLE_UNITS = 2.0
TAIL_PEAKS_A_YEAR = 14
# Standard error, in MW, of a step where there are no readings.
BLIND_MW = 1e4


@dataclass(frozen=True)
class Edges:
    """One substation's steps, by ramp and stamp.

    z: the step in standard errors. error: the standard error in MW.
    echo: by ramp and lag, the share of a step that the estimate still shows that many stamps later (negative: earlier).
    """

    z: np.ndarray
    error: np.ndarray
    echo: np.ndarray

    def strongest(self) -> np.ndarray:
        """The signed z of the best-fitting ramp."""
        high, low = self.z[:ANY_RAMP].max(axis=0), self.z[:ANY_RAMP].min(axis=0)
        return np.where(high > -low, high, low)


def measure_edges(
    residual: np.ndarray, known: np.ndarray, taps: np.ndarray, slot: np.ndarray, spread: np.ndarray | None = None
) -> Edges:
    """Match each ramp's whitened shape against the surprises. `spread` widens the errors, from `edge_spread`."""
    errors = surprises(residual, taps)
    stamps = np.arange(len(known))
    since_reading = np.diff(np.maximum.accumulate(np.where(known, stamps, -LONGEST_LAG)), prepend=-LONGEST_LAG)
    weight = known / (noise_scale(errors, known, slot) ** 2 * np.maximum(since_reading, 1).astype("float32"))
    step = np.cumsum(taps)
    faded = step * np.exp(-np.arange(len(step), dtype="float32") / FADE)
    overlap = toeplitz([faded[lag:] @ step[: len(step) - lag] for lag in range(RAMPS.shape[1])])
    any_ramp = np.linalg.solve(overlap, np.ones_like(overlap[0]))
    ramps = [*RAMPS, any_ramp / any_ramp.sum()]
    shapes, whole = (np.array([np.convolve(response, ramp) for ramp in ramps]) for response in (faded, step))
    echo = fft.irfft(fft.rfft(shapes, 2048) * fft.rfft(whole, 2048).conj())
    gain = echo[:, :1] / (shapes**2).sum(axis=1, keepdims=True)
    length = fft.next_fast_len(len(residual) + shapes.shape[1] + LEAD, real=True)

    def against(values: np.ndarray, patterns: np.ndarray) -> np.ndarray:
        spectrum = fft.rfft(np.pad(values, (LEAD, 0)), length) * fft.rfft(patterns, length).conj()
        return np.asarray(fft.irfft(spectrum, length)[:, : len(values)])

    # The floor is the rounding error of the transform; stamps that reach it have no readings near them.
    floor = 1e-6 * weight.max() + BLIND_MW**-2
    information = against(weight, shapes**2)
    error = np.where(information > floor, np.maximum(information, floor) ** -0.5, np.float32(BLIND_MW))
    z = against(errors * weight, shapes) * error * (known & (information > floor))
    z[:, : DAY // 4] = 0
    if spread is not None:
        z /= spread[:, None]
        error *= spread[:, None]
    return Edges(z, error / gain, echo / echo[:, :1])


def edge_spread(edges: Edges, known: np.ndarray) -> np.ndarray:
    """By ramp, how much wider z is than the noise model says. Never under a half, or a flat series would be all edges."""
    return np.array([max(typical_size(z[known]), 0.5) for z in edges.z], "float32")


def notable(strongest: np.ndarray, units: float = NOTABLE_UNITS, reach: int = 2) -> np.ndarray:
    """Stamps where |z| is over `units` and the largest within `reach`."""
    size = np.abs(strongest)
    return np.flatnonzero((size > units) & (size >= maximum_filter1d(size, 2 * reach + 1)))


def tail_levels(edges: Edges, known: np.ndarray) -> tuple[float, float]:
    """The z, and the MW, that this substation's steps pass about once a month: how jumpy it is by nature."""
    at = notable(edges.strongest(), reach=4)
    rank = max(6, round(TAIL_PEAKS_A_YEAR * known.sum() / YEAR))
    if len(at) <= rank:
        return NOTABLE_UNITS, NOTABLE_UNITS * float(np.median(edges.error[1]))
    ramp = np.abs(edges.z[:ANY_RAMP, at]).argmax(axis=0)
    z = np.abs(edges.z[ramp, at])
    return float(np.sort(z)[-rank]), float(np.sort(z * edges.error[ramp, at])[-rank])
