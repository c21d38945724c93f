"""Clear steps: those so large and sharp that two hours of readings show them, with no model of the noise."""

import numpy as np

from lsc_helpers.expected.ramps import LEAD, RAMP_OFFSETS
from lsc_helpers.expected.scales import LEAST_SIZE
from lsc_helpers.expected.smoothing import mean_change, notable
from lsc_helpers.study.time import HOUR

CLEAR_UNITS = 4.5
# A clear step is the largest within this many stamps, and is timed within as many.
TIMING_STAMPS = 3
# Weights that favour the middle of a run of jumps.
SHARPNESS = [0.3, 0.7, 1, 0.7, 0.3]
# A spike or a slope also stands out over two hours, but its five stamps do not hold this share of the change.
LEAST_HELD = 0.7


def two_hour_steps(residual: np.ndarray) -> np.ndarray:
    """MW by stamp: the mean of the next two hours, less that of the last two."""
    return mean_change(residual, 2 * HOUR)


def lift_clear_steps(residual: np.ndarray, quick: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The MW of each clear step at its stamp, and the residual without them.

    quick: `two_hour_steps` in noise units.
    """
    jumps = np.diff(residual, prepend=residual[0])
    peaks = _sharpest_stamps(jumps, quick)
    ramps = np.clip(peaks[:, None] + RAMP_OFFSETS, 0, len(jumps) - 1)
    # Where two ramps overlap, the earlier one has the stamps that they share.
    taken_until = np.r_[0, ramps[:-1, -1]][: len(peaks), None]
    taken = np.where(ramps > taken_until, jumps[ramps], 0)
    is_step = taken.sum(axis=1) / (two_hour_steps(residual)[peaks] + LEAST_SIZE) > LEAST_HELD

    clear = np.zeros_like(residual)
    clear[peaks[is_step]] = taken[is_step].sum(axis=1)
    lifted = np.bincount(ramps[is_step].ravel(), taken[is_step].ravel(), len(jumps))
    return clear, (residual - lifted.cumsum()).astype("float32")


def _sharpest_stamps(jumps: np.ndarray, quick: np.ndarray) -> np.ndarray:
    """The noise scale varies from stamp to stamp, so each peak of `quick` is moved to where the readings jump most."""
    peaks = notable(quick, CLEAR_UNITS, TIMING_STAMPS)
    near = np.clip(peaks[:, None] + np.arange(-TIMING_STAMPS, TIMING_STAMPS + 1), 0, len(jumps) - 1)
    sharpness = np.convolve(jumps, SHARPNESS)[LEAD:-LEAD][near] * np.sign(quick[peaks, None])
    peaks = np.unique(near[np.arange(len(peaks)), sharpness.argmax(axis=1)])
    return np.asarray(peaks[np.diff(peaks, prepend=-LEAD - 1) > LEAD])
