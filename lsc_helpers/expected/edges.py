"""The step at every stamp, by generalised least squares under the substation's own noise (Aitken, 1935).

The residual is filtered into innovations, which are nearly independent. A step leaves a known shape in them, so its
size is a weighted match against that shape. docs/methods/screen-equations.md has the equations.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import fft
from scipy.linalg import toeplitz
from scipy.ndimage import convolve1d, maximum_filter1d, uniform_filter1d

from lsc_helpers.expected.clear_steps import lift_clear_steps, two_hour_steps
from lsc_helpers.expected.gaps import cross_gaps
from lsc_helpers.expected.least_squares import BLIND, ramped, step_sums
from lsc_helpers.expected.noise import Site
from lsc_helpers.expected.ramps import ANY_RAMP, IN_AN_HOUR, LEAD, RAMP_OFFSETS, RAMPS, WITH_LEVEL
from lsc_helpers.expected.scales import LEAST_NOISE, noise_scale, stamps_waited, to_power, typical_size
from lsc_helpers.expected.smoothing import mean_change
from lsc_helpers.expected.whitening import LONGEST_LAG, correlate, fit_filter, hold_over_gaps, innovations
from lsc_helpers.study.time import DAY, HOUR, YEAR

# A peak of z is worth a look above this.
NOTABLE_UNITS = 2.0
# Noise grows as the load to this power. A substation that is nearly emptied keeps the noise of this share of its load.
NOISE_EXPONENT, LEAST_NOISY_LOAD = 0.8, 0.4
# Stamps in which trust in the readings after an edge falls by a factor of e. Other shifts and slow changes fall there.
FADE = 36
ECHO_STAMPS = 2048
# z is rescaled to an SD of 1, but is never more than doubled by that.
LEAST_Z_SPREAD = 0.5
# A clear step's size is credited to the five stamps around it, so that a neighbour's, a stamp off, still mirrors it.
CLEAR_SPREAD = np.array([0.9, 0.98, 1, 0.98, 0.9], "float32")
# These weights draw straight lines from the middle of one hour to the next.
BETWEEN_HOURS = [0.25, 0.5, 0.25]
# No step is seen so soon after the record begins. This long without load shows an opening or a closing as a step.
SETTLING = 6 * HOUR

# The `WITH_LEVEL` estimate: the correlation of its two parts' errors, and the bounds on the level's weight.
LEVEL_CORRELATION, LEVEL_WEIGHTS = 0.25, (0.15, 0.85)
# A change of level this many standard errors from the edge's own size belongs to another edge.
LEVEL_DISAGREEMENT = 2.5
# The level's noise is a month's mean size of change, with each held within these multiples of the usual size.
LEVEL_CHANGE_BOUNDS, LEVEL_SIZE_TO_SD = (0.2, 3), 1.3

TAIL_PEAKS_A_YEAR = 14
# A shorter record counts as this long, so that its tail is not its single largest step.
LEAST_TAIL_YEARS = 0.4


@dataclass(frozen=True)
class Edges:
    """One substation's steps, in its residual's MW.

    z, error: by ramp and stamp, the step in standard errors, and that standard error.
    echo: by ramp and lag, the share of a step that the estimate still shows that many stamps later (negative: earlier).
    residual: held level over gaps. known: where there is a reading.
    clear: by stamp, the size of each clear step, and zero elsewhere.
    quick: the step over two hours in its own noise units, which unlike z is not cancelled by repeating daily.
    blur: how many stamps either side a step here could lie, for lack of readings.
    is_hourly: where the meter gives one reading an hour.
    """

    z: np.ndarray
    error: np.ndarray
    echo: np.ndarray
    residual: np.ndarray
    known: np.ndarray
    clear: np.ndarray
    quick: np.ndarray
    blur: np.ndarray
    is_hourly: np.ndarray

    def strongest(self) -> np.ndarray:
        """The signed z of the best-fitting ramp."""
        high, low = self.z[:WITH_LEVEL].max(axis=0), self.z[:WITH_LEVEL].min(axis=0)
        return np.where(high > -low, high, low)


def measure_edges(site: Site, slot: np.ndarray) -> Edges:
    """Clear steps are lifted out first and put back last, so that their echoes hide no other step.

    slot: each stamp's local half-hour of the day.
    """
    # In shares of the load, so that no floor or tolerance depends on the unit.
    residual = _with_service_edges(site) / np.float32(site.load)
    known = np.isfinite(residual)
    residual, is_hourly = hold_over_gaps(residual, known), _is_hourly(site.power) & known
    if is_hourly.any():
        # An hourly reading fills two half-hours, and so would seem to have no noise at every other stamp.
        residual = np.where(is_hourly, convolve1d(residual, BETWEEN_HOURS, mode="nearest"), residual)
    # Noise grows with the load, which a receiver may multiply.
    gain = to_power(np.maximum(uniform_filter1d(1 + residual, DAY + 1), LEAST_NOISY_LOAD), NOISE_EXPONENT)
    quick = two_hour_steps(residual) / gain
    quick /= noise_scale(quick, known, slot)

    clear, rest = lift_clear_steps(residual, quick)
    z, error, echo = _least_squares(rest, site.steadied(rest), known, slot, gain)
    z_spread = np.array([[max(typical_size(row[known]), LEAST_Z_SPREAD)] for row in z], "float32")
    error *= z_spread
    z /= z_spread
    _put_back_clear_steps(z, error, clear)
    blur = cross_gaps(z, error, residual, known, gain)
    z[:, :SETTLING] = 0
    for share in (error, residual, clear):
        share *= np.float32(site.load)
    return Edges(z, error, echo, residual, known, clear, quick, blur, is_hourly)


def tail_size(sizes: np.ndarray, stamps_read: int, a_year: float = TAIL_PEAKS_A_YEAR) -> float:
    """The size that a substation's steps pass `a_year` times a year: how jumpy it is by nature."""
    if not len(sizes):
        return NOTABLE_UNITS
    rank = max(round(a_year * max(stamps_read / YEAR, LEAST_TAIL_YEARS)), 1)
    return float(np.sort(sizes)[-min(rank, len(sizes))])


def _with_service_edges(site: Site) -> np.ndarray:
    """The residual, with no load just before the substation opens and just after it closes."""
    residual, opens, closes = site.residual, site.in_service.start, site.in_service.stop
    if 0 < opens < len(residual):
        residual[max(opens - SETTLING, 0) : opens] = site.empty_residual
    if 0 < closes < len(residual):
        residual[closes : closes + SETTLING] = site.empty_residual
    return residual


def _is_hourly(power: np.ndarray) -> np.ndarray:
    """By stamp, whether every reading for a day around equals one beside it."""
    changes = np.abs(np.diff(power, prepend=power[0], append=power[-1])) > 0
    return np.asarray(~maximum_filter1d(changes[:-1] & changes[1:], DAY + 1))


def _put_back_clear_steps(z: np.ndarray, error: np.ndarray, clear: np.ndarray) -> None:
    (stamps,) = np.nonzero(clear)
    near = np.clip(stamps[:, None] + RAMP_OFFSETS, 0, len(clear) - 1)
    size = clear[stamps] + z[ANY_RAMP, stamps] * error[ANY_RAMP, stamps]
    error[:, near] = error[:, stamps, None]
    z[:, near] = (size / error[:, stamps])[:, :, None] * CLEAR_SPREAD


def _least_squares(
    residual: np.ndarray, steady: np.ndarray, known: np.ndarray, slot: np.ndarray, gain: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """z, error and echo, with a row for each ramp up to `ANY_RAMP`."""
    taps = fit_filter(residual, known, slot)
    errors = innovations(residual, taps)
    waited = stamps_waited(known, LONGEST_LAG).astype("float32")
    variance = (noise_scale(errors / gain, known, slot) * gain) ** 2 * waited
    shapes, echo, kept = _step_shapes(taps)

    weight = np.where(known, 1 / variance, 0)
    score, information = step_sums(errors, weight, shapes[:-1], partial(correlate, lead=LEAD))
    # Under this floor lies only the transform's rounding error: such stamps have no readings near them.
    is_seen = known & (information > 1e-6 * weight.max())
    error = np.where(is_seen, 1 / np.sqrt(np.maximum(information, 1e-30)), np.float32(BLIND))
    z = np.where(is_seen, score * error, 0)
    error /= kept[:-1]

    any_z, any_error = _for_any_ramp(errors, variance, shapes[-1:], kept[-1], is_seen[:1])
    level_z, level_error, level_echo = _with_level(steady, z[IN_AN_HOUR], error[IN_AN_HOUR], echo[IN_AN_HOUR])
    return (
        np.vstack([z, level_z, any_z]),
        np.vstack([error, level_error, any_error]),
        np.insert(echo, WITH_LEVEL, level_echo, axis=0),
    )


def _for_any_ramp(
    errors: np.ndarray, variance: np.ndarray, shape: np.ndarray, kept: np.ndarray, is_seen: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """z and error. Weights that differ within the five stamps would favour some ramps, so this match has none."""
    match_error = np.sqrt(np.maximum(correlate(variance, shape**2, LEAD), variance.min() * 1e-3))
    z = np.where(is_seen, correlate(errors, shape, LEAD) / match_error, 0)
    return z, np.where(is_seen, match_error / (kept * shape[0] @ shape[0]), np.float32(BLIND))


def _step_shapes(taps: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each ramp and then for any ramp: a step's faded innovations, their echo, and the share that fading keeps."""
    step = np.cumsum(taps)
    faded = step * np.exp(-np.arange(len(step), dtype="float32") / FADE)
    # The mix of sudden steps that answers alike to a step in any of the five stamps.
    overlap = toeplitz([faded[lag:] @ step[: len(step) - lag] for lag in range(RAMPS.shape[1])])
    any_ramp = np.linalg.solve(overlap, np.ones_like(overlap[0]))
    ramps = [*RAMPS, any_ramp / any_ramp.sum()]
    shapes, unfaded = ramped(faded, ramps), ramped(step, ramps)
    echo = fft.irfft(fft.rfft(shapes, ECHO_STAMPS) * fft.rfft(unfaded, ECHO_STAMPS).conj())
    return shapes, echo / echo[:, :1], echo[:, :1] / (shapes**2).sum(axis=1, keepdims=True)


def _with_level(residual: np.ndarray, z: np.ndarray, error: np.ndarray, echo: np.ndarray) -> tuple[np.ndarray, ...]:
    """z, error and echo of the least noisy mix of an edge estimate and the change in the day's mean across it."""
    change = mean_change(residual, DAY, skipped=1)
    usual = typical_size(change) + LEAST_NOISE
    least, most = (bound * usual for bound in LEVEL_CHANGE_BOUNDS)
    level_error = LEVEL_SIZE_TO_SD * uniform_filter1d(np.clip(np.abs(change), least, most), 31 * DAY)

    covariance = LEVEL_CORRELATION * error * level_error
    weight = np.clip((error**2 - covariance) / (error**2 + level_error**2 - 2 * covariance), *LEVEL_WEIGHTS)
    variance = ((1 - weight) * error) ** 2 + (weight * level_error) ** 2 + 2 * weight * (1 - weight) * covariance
    mixed_error = np.sqrt(variance)

    reach = LEVEL_DISAGREEMENT * np.sqrt(error**2 + level_error**2)
    change = np.clip(change, z * error - reach, z * error + reach)
    mixed_z = np.where(z != 0, ((1 - weight) * z * error + weight * change) / mixed_error, 0)
    lags = fft.fftfreq(len(echo), 1 / len(echo))
    level_echo = np.maximum(1 - np.abs(lags) / DAY, 0)
    return mixed_z, mixed_error, echo + weight.mean() * (level_echo - echo)
