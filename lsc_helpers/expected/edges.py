"""The step at every stamp, by generalised least squares under the substation's own noise."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import fft
from scipy.linalg import toeplitz
from scipy.ndimage import uniform_filter1d

from lsc_helpers.expected.least_squares import BLIND_MW, ramped, step_sums
from lsc_helpers.expected.noise import Site
from lsc_helpers.expected.scales import LEAST_NOISE_MW, noise_scale, stamps_waited, typical_size
from lsc_helpers.expected.smoothing import running_max, running_totals
from lsc_helpers.expected.whitening import LONGEST_LAG, correlate, fit_filter, hold_over_gaps, innovations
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
CLEAR_UNITS = 4.5
# A clear step's size is credited to the five stamps around it, so that a neighbour's, a stamp off, still mirrors it.
CLEAR_SPREAD = np.array([0.9, 0.98, 1, 0.98, 0.9], "float32")
# Gaps of up to so many stamps are crossed by comparing the means of so many stamps on either side.
GAP_WINDOWS = ((2, 0), (6, 6), (16, 16), (np.inf, DAY))
LONGEST_BLUR = DAY


@dataclass(frozen=True)
class Edges:
    """One substation's steps, in its residual's MW.

    z, error: by ramp and stamp, the step in standard errors, and that standard error.
    echo: by ramp and lag, the share of a step that the estimate still shows that many stamps later (negative: earlier).
    residual: held level over gaps. clear: by stamp, the size of each step that stands alone, and zero elsewhere.
    quick: the step over two hours in its own noise units, which unlike z is not cancelled by repeating daily.
    blur: how many stamps either side a step here could lie, for lack of readings.
    """

    z: np.ndarray
    error: np.ndarray
    echo: np.ndarray
    residual: np.ndarray
    known: np.ndarray
    clear: np.ndarray
    quick: np.ndarray
    blur: np.ndarray

    def strongest(self) -> np.ndarray:
        """The signed z of the best-fitting ramp."""
        high, low = self.z[:WITH_LEVEL].max(axis=0), self.z[:WITH_LEVEL].min(axis=0)
        return np.where(high > -low, high, low)


def measure_edges(site: Site, slot: np.ndarray) -> Edges:
    """Clear steps are lifted out first and put back last, so that their echoes hide no other step."""
    residual = site.residual
    for edge, outside in ((site.in_service.start, slice(-DAY // 4, 0)), (site.in_service.stop, slice(0, DAY // 4))):
        if 0 < edge < len(residual):
            residual[max(edge + outside.start, 0) : edge + outside.stop] = site.offset - site.load
    known = np.isfinite(residual)
    residual = hold_over_gaps(residual, known)
    # Noise grows with the load, which a receiver may multiply.
    gain = np.maximum(uniform_filter1d(1 + residual / site.load, DAY + 1), 0.4) ** 0.8
    waited = stamps_waited(known, LONGEST_LAG).astype("float32")
    quick = _quick_steps(residual) / gain
    quick /= noise_scale(quick, known, slot)
    clear, rest = _lift_clear(residual, quick)
    z, error, echo = _least_squares(rest, known, slot, gain, waited)
    spread = np.array([[max(typical_size(row[known]), 0.5)] for row in z], "float32")
    error *= spread
    z /= spread
    (at,) = np.nonzero(clear)
    near = np.clip(at[:, None] + np.arange(-LEAD, LEAD + 1), 0, len(clear) - 1)
    size = clear[at] + z[ANY_RAMP, at] * error[ANY_RAMP, at]
    error[:, near] = error[:, at, None]
    z[:, near] = (size / error[:, at])[:, :, None] * CLEAR_SPREAD
    blur = _cross_gaps(z, error, residual, known, gain)
    z[:, : DAY // 4] = 0
    return Edges(z, error, echo, residual, known, clear, quick, blur)


def mean_change(residual: np.ndarray, window: int, skipped: int = 0) -> np.ndarray:
    """The mean of `window` stamps from each stamp on, less that of as many before, each `skipped` further out."""
    reach = window + skipped
    totals = running_totals(np.pad(residual, reach, mode="edge"))
    means = ((totals[window:] - totals[:-window]) / window).astype("float32")
    return np.asarray(means[reach + skipped :][: len(residual)] - means[: len(residual)])


def _quick_steps(residual: np.ndarray) -> np.ndarray:
    return mean_change(residual, 4)


def _lift_clear(residual: np.ndarray, quick: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The size of each clear step at its stamp, and the residual without them."""
    jumps, clear = np.diff(residual, prepend=residual[0]), np.zeros_like(residual)
    peaks = notable(quick, CLEAR_UNITS, reach=3)
    # The noise scale varies from stamp to stamp, so each peak is moved to where the readings themselves jump most.
    near = np.clip(peaks[:, None] + np.arange(-3, 4), 0, len(jumps) - 1)
    sharpness = np.convolve(jumps, [0.3, 0.7, 1, 0.7, 0.3])[LEAD:-LEAD][near] * np.sign(quick[peaks, None])
    peaks = np.unique(near[np.arange(len(peaks)), sharpness.argmax(axis=1)])
    peaks = peaks[np.diff(peaks, prepend=-LEAD - 1) > LEAD]
    rows = np.clip(peaks[:, None] + np.arange(-LEAD, LEAD + 1), 0, len(jumps) - 1)
    taken = jumps[rows] * (rows > np.r_[0, rows[:-1, -1]][: len(peaks), None])
    # A spike or a slope also stands out over two hours, but its five stamps do not hold the change.
    holds = taken.sum(axis=1) / (_quick_steps(residual)[peaks] + 1e-12) > 0.7
    clear[peaks[holds]] = taken[holds].sum(axis=1)
    lifted = np.bincount(rows[holds].ravel(), taken[holds].ravel(), len(jumps))
    return clear, (residual - lifted.cumsum()).astype("float32")


def _least_squares(
    residual: np.ndarray, known: np.ndarray, slot: np.ndarray, gain: np.ndarray, waited: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Match each ramp's whitened shape against the innovations."""
    taps = fit_filter(residual, known, slot)
    errors = innovations(residual, taps)
    variance = (noise_scale(errors / gain, known, slot) * gain) ** 2 * waited
    shapes, echo, kept = _shapes(taps)
    weight = known / variance
    score, information = step_sums(errors, weight, shapes[:-1], partial(correlate, lead=LEAD))
    # Under this floor lies only the transform's rounding error: such stamps have no readings near them.
    seen = known & (information > 1e-6 * weight.max())
    error = np.where(seen, 1 / np.sqrt(np.maximum(information, 1e-30)), np.float32(BLIND_MW))
    z = score * error * seen
    error /= kept[:-1]
    # Weights that differ within the five stamps would favour some ramps, so the last row goes unweighted.
    any_error = np.sqrt(np.maximum(correlate(variance, shapes[-1:] ** 2, LEAD), variance.min() * 1e-3))
    any_z = correlate(errors, shapes[-1:], LEAD) / any_error * seen[:1]
    any_error = np.where(seen[:1], any_error / (kept[-1] * shapes[-1] @ shapes[-1]), np.float32(BLIND_MW))
    level_z, level_error, level_echo = _with_level(residual, z[1], error[1], echo[1])
    rows = np.vstack([z, level_z, any_z]), np.vstack([error, level_error, any_error])
    return *rows, np.insert(echo, WITH_LEVEL, level_echo, axis=0)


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
    change = mean_change(residual, LEVEL_WINDOW, skipped=1)
    usual = typical_size(change) + LEAST_NOISE_MW
    level_error = 1.3 * uniform_filter1d(np.clip(np.abs(change), 0.2 * usual, 3 * usual), 31 * DAY)
    shared = LEVEL_CORRELATION * error * level_error
    weight = np.clip((error**2 - shared) / (error**2 + level_error**2 - 2 * shared), 0.15, 0.85)
    mixed = np.sqrt(((1 - weight) * error) ** 2 + (weight * level_error) ** 2 + 2 * weight * (1 - weight) * shared)
    level_echo = np.maximum(1 - np.abs(fft.fftfreq(len(echo), 1 / len(echo))) / LEVEL_WINDOW, 0)
    # A change of level that this stamp plainly did not make belongs to another edge.
    reach = LEVEL_DISAGREEMENT * np.sqrt(error**2 + level_error**2)
    change = np.clip(change, z * error - reach, z * error + reach)
    mixed_z = ((1 - weight) * z * error + weight * change) / mixed * (z != 0)
    return mixed_z, mixed, echo + weight.mean() * (level_echo - echo)


def _cross_gaps(
    z: np.ndarray, error: np.ndarray, residual: np.ndarray, known: np.ndarray, gain: np.ndarray
) -> np.ndarray:
    """Give each gap's stamps the step across it, a little stronger at its middle. Returns each stamp's blur."""
    blur = np.zeros(len(known), "int16")
    read = np.flatnonzero(known)
    (gaps,) = np.nonzero(np.diff(read) > 1)
    lost, resumes = read[gaps] + 1, read[gaps + 1]
    shortest = 0.0
    for longest, window in GAP_WINDOWS:
        chosen = (resumes - lost > shortest) & (resumes - lost <= longest)
        first, last, shortest = lost[chosen], resumes[chosen], longest
        if not len(first):
            continue
        if window:
            sides = np.clip(np.stack([first - window, last])[:, :, None] + np.arange(window), 0, len(known) - 1)
            spread = typical_size(mean_change(residual, window, window // 4)[known]) + LEAST_NOISE_MW
            error[:, last] = spread * gain[last] * np.maximum((last - first) / DAY, 1) ** 0.25
            z[:, last] = np.diff(residual[sides].mean(axis=2), axis=0) / error[:, last]
        counts = np.minimum(last - first, LONGEST_BLUR) + 1
        source, width = np.repeat(last, counts), np.repeat(counts - 1, counts)
        back = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
        error[:, source - back] = error[:, source]
        z[:, source - back] = z[:, source] * (1 - 0.002 * np.abs(back - width // 2))
        blur[source - back] = np.maximum(back, width - back)
        if window:
            # The stamps just after would show the same step again, at the wrong time.
            z[:, np.minimum(last[:, None] + np.arange(1, LEAD + 1), len(known) - 1)] *= 0.5
    return blur


def notable(strongest: np.ndarray, units: float = NOTABLE_UNITS, reach: int = 2) -> np.ndarray:
    """Stamps where |z| is over `units` and the largest within `reach`."""
    size = np.abs(strongest)
    return np.flatnonzero((size > units) & (size >= running_max(size, reach)))


def tail_size(sizes: np.ndarray, stamps_read: int, a_year: float = TAIL_PEAKS_A_YEAR) -> float:
    """The size that a substation's steps pass `a_year` times a year: how jumpy it is by nature."""
    rank = max(round(a_year * max(stamps_read / YEAR, 0.4)), 1)
    return float(np.sort(sizes)[-min(rank, len(sizes))]) if len(sizes) else NOTABLE_UNITS
