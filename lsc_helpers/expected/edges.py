"""The step at every stamp, by generalised least squares under the substation's own noise."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import fft
from scipy.linalg import toeplitz
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from lsc_helpers.expected.least_squares import BLIND_MW, ramped, step_sums
from lsc_helpers.expected.scales import LEAST_NOISE_MW, noise_scale, stamps_waited, typical_size
from lsc_helpers.expected.whitening import LONGEST_LAG, correlate, innovations
from lsc_helpers.study.time import DAY, YEAR

# How a step arrives over the five stamps centred on its edge: at once, in an hour, or in two.
RAMPS = np.array([[0, 0, 1, 0, 0], [0, 0.1, 0.45, 0.45, 0], [0.1, 0.27, 0.26, 0.27, 0.1]], "float32")
LEAD = RAMPS.shape[1] // 2
# Two more rows follow the ramps. One blends the middle ramp with the change of daily level, which still shows a step
# that falls in a noisy hour. The last is noisier, but unbiased for any ramp within those five stamps.
WITH_LEVEL = len(RAMPS)
ANY_RAMP = WITH_LEVEL + 1
LEVEL_WINDOW = DAY
LEVEL_CORRELATION = 0.25
LEVEL_DISAGREEMENT = 2.5
# Days after an edge are trusted less and less, since other shifts and slow changes fall in them.
FADE = 36
ECHO_STAMPS = 2048
NOTABLE_UNITS = 2.0
TAIL_PEAKS_A_YEAR = 14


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
        high, low = self.z[:WITH_LEVEL].max(axis=0), self.z[:WITH_LEVEL].min(axis=0)
        return np.where(high > -low, high, low)


def measure_edges(
    residual: np.ndarray, known: np.ndarray, taps: np.ndarray, slot: np.ndarray, spread: np.ndarray | None = None
) -> Edges:
    """Match each ramp's whitened shape against the innovations. `spread` widens the errors, from `edge_spread`."""
    errors = innovations(residual, taps)
    variance = noise_scale(errors, known, slot) ** 2 * stamps_waited(known, LONGEST_LAG).astype("float32")
    shapes, echo, gain = _shapes(taps)
    weight = known / variance
    score, information = step_sums(errors, weight, shapes[:-1], partial(correlate, lead=LEAD))
    # Under this floor lies only the transform's rounding error: such stamps have no readings near them.
    seen = known & (information > 1e-6 * weight.max())
    error = np.where(seen, np.maximum(information, 1e-30) ** -0.5, np.float32(BLIND_MW))
    z = score * error * seen
    error /= gain[:-1]
    # Weights that differ within the five stamps would favour some ramps, so the last row goes unweighted.
    any_error = np.sqrt(np.maximum(correlate(variance, shapes[-1:] ** 2, LEAD), variance.min() * 1e-3))
    any_z = correlate(errors, shapes[-1:], LEAD) / any_error * seen[:1]
    any_error = np.where(seen[:1], any_error / (gain[-1] * shapes[-1] @ shapes[-1]), np.float32(BLIND_MW))
    level_z, level_error, level_echo = _with_level(residual, z[1], error[1], echo[1])
    z, error = np.vstack([z, level_z, any_z]), np.vstack([error, level_error, any_error])
    echo = np.insert(echo, WITH_LEVEL, level_echo, axis=0)
    z[:, : DAY // 4] = 0
    if spread is not None:
        z /= spread[:, None]
        error *= spread[:, None]
    return Edges(z, error, echo)


def _shapes(taps: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each ramp and then for any ramp: a step's faded innovations, their echo, and what fading costs."""
    step = np.cumsum(taps)
    faded = step * np.exp(-np.arange(len(step), dtype="float32") / FADE)
    overlap = toeplitz([faded[lag:] @ step[: len(step) - lag] for lag in range(RAMPS.shape[1])])
    any_ramp = np.linalg.solve(overlap, np.ones_like(overlap[0]))
    ramps = [*RAMPS, any_ramp / any_ramp.sum()]
    shapes, whole = (ramped(response, ramps) for response in (faded, step))
    echo = fft.irfft(fft.rfft(shapes, ECHO_STAMPS) * fft.rfft(whole, ECHO_STAMPS).conj())
    return shapes, echo / echo[:, :1], echo[:, :1] / (shapes**2).sum(axis=1, keepdims=True)


def _with_level(residual: np.ndarray, z: np.ndarray, error: np.ndarray, echo: np.ndarray) -> tuple[np.ndarray, ...]:
    """z, error and echo of the best mix of an edge estimate and the change in mean level across it."""
    means = uniform_filter1d(np.pad(residual, LEVEL_WINDOW, mode="edge"), LEVEL_WINDOW)
    after, before = means[3 * LEVEL_WINDOW // 2 + 1 :], means[LEVEL_WINDOW // 2 - 1 :]
    change = after[: len(z)] - before[: len(z)]
    usual = typical_size(change) + LEAST_NOISE_MW
    level_error = 1.3 * uniform_filter1d(np.clip(np.abs(change), 0.2 * usual, 3 * usual), 31 * DAY)
    shared = LEVEL_CORRELATION * error * level_error
    weight = np.clip((error**2 - shared) / (error**2 + level_error**2 - 2 * shared), 0.15, 0.85)
    mixed = np.sqrt(((1 - weight) * error) ** 2 + (weight * level_error) ** 2 + 2 * weight * (1 - weight) * shared)
    level_echo = np.maximum(1 - np.abs(fft.fftfreq(len(echo), 1 / len(echo))) / LEVEL_WINDOW, 0)
    # A change of level that this stamp plainly did not make belongs to another edge.
    reach = LEVEL_DISAGREEMENT * np.hypot(error, level_error)
    change = np.clip(change, z * error - reach, z * error + reach)
    mixed_z = ((1 - weight) * z * error + weight * change) / mixed * (z != 0)
    return mixed_z, mixed, echo + weight.mean() * (level_echo - echo)


def edge_spread(edges: Edges, known: np.ndarray) -> np.ndarray:
    """By ramp, how much wider z is than the noise model says. The floor keeps a flat series from being all edges."""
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
    ramp = np.abs(edges.z[:WITH_LEVEL, at]).argmax(axis=0)
    z = np.abs(edges.z[ramp, at])
    return float(np.sort(z)[-rank]), float(np.sort(z * edges.error[ramp, at])[-rank])
