"""The level and noise of a substation without its engine, each measured locally so that a new regime is followed."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.ndimage import convolve1d, uniform_filter1d

from lsc_helpers.detectors.steps import LEAST_UNIT_MW
from lsc_helpers.expected.scales import by_day, mad_sd, nearby_ratio, weighted_size
from lsc_helpers.study.time import DAY

USUAL_DAYS = 31
HABIT_DAYS = 6
LASTING_DAYS = 241
SAMPLE_STRIDE = 11
# The mean size of a Student-t variable with 5 degrees of freedom and scale 1.
MEAN_SIZE = 0.949
MEMORY = (0.9, 0.995)
MOST_WHITE_SHARE = 0.45


@dataclass(frozen=True)
class LocalNoise:
    """Per stamp: the scale in MW of a step between half-hours, the share of its variance that each half-hour's white
    noise brings, and the autocorrelation of the rest."""

    scale: np.ndarray
    white_share: np.ndarray
    memory: np.ndarray


def usual_day(flow: np.ndarray, half_hour: np.ndarray) -> np.ndarray:
    """MW about the day's mean, built from the median step into each kind of `half_hour` on the days around.

    However long an engine runs it seldom switches, so unlike a fit to the readings this takes in none of its output.
    """
    # The kinds are laid end to end with gaps between them: one rolling median is far quicker than one for each.
    place = half_hour.argsort(kind="stable").argsort() + USUAL_DAYS * half_hour
    steps = np.full(place.max() + 1, np.nan)
    steps[place] = np.diff(flow, prepend=np.nan)
    medians = pd.Series(steps).rolling(USUAL_DAYS, center=True, min_periods=1).median().fillna(0).to_numpy()
    usual = pd.Series(medians[place].cumsum())
    return np.asarray(usual - usual.rolling(DAY, center=True).mean().bfill().ffill())


def lasting_level(residual: np.ndarray, quantile: float = 0.5) -> np.ndarray:
    """The residual's quantile over the surrounding `LASTING_DAYS`."""
    sample = pd.Series(residual[::SAMPLE_STRIDE])
    window = sample.rolling(LASTING_DAYS * DAY // SAMPLE_STRIDE, center=True, min_periods=1)
    return np.repeat(window.quantile(quantile).fillna(0).to_numpy(), SAMPLE_STRIDE)[: len(residual)]


def centre(residual: np.ndarray, most_mw: float = np.inf) -> np.ndarray:
    """The residual's local mean, and as much of the surrounding days' shape as is seen to repeat.

    The mean is held within `most_mw` of 0.
    """
    known = np.isfinite(residual)
    level = nearby_ratio(np.nan_to_num(residual), known)
    left = np.nan_to_num(residual - level)
    weights = np.exp(-np.abs(np.arange(-2 * HABIT_DAYS, 2 * HABIT_DAYS + 1)) / HABIT_DAYS * 2)
    weights[2 * HABIT_DAYS] = 0
    # Each day's own level is taken out first, or a long spell that was missed would pass for a habit.
    left = np.where(known, left - uniform_filter1d(left, DAY), 0)
    habit = convolve1d(by_day(left), weights / weights.sum(), axis=0, mode="constant").ravel()[: len(left)]
    habit_steps, steps = np.diff(habit, prepend=0), np.diff(left, prepend=0)
    return np.clip(level, -most_mw, most_mw) + habit * np.clip(nearby_ratio(habit_steps * steps, habit_steps**2), 0, 1)


def measure_noise(error: np.ndarray, steady: np.ndarray | None = None) -> LocalNoise:
    """`steady` is the chance that nothing switched going into each stamp. Without it, large steps are set aside."""
    steps = np.diff(error, prepend=np.nan)
    known, steps = np.isfinite(steps), np.nan_to_num(steps)
    size = np.abs(steps)
    typical = max(float(mad_sd(steps[known], centre=0)) if known.any() else 0, LEAST_UNIT_MW)
    if steady is None:
        weight = known.astype(float)
        for _ in range(3):
            weight = known * (size <= 3 * nearby_ratio(weight * size, weight))
    else:
        weight = known * steady
    scale = np.maximum(weighted_size(size, weight, typical) / MEAN_SIZE, typical / 4)
    z = np.clip(steps / scale, -3, 3) * weight
    white_share = -nearby_ratio(z * np.roll(z, 1), z**2 * np.roll(weight, 1))
    white_share = np.clip(white_share, 0, MOST_WHITE_SHARE)
    # The memory is what lets steps of this size add up to the error that is seen.
    wander = nearby_ratio(known * scale**2 * (1 - 2 * white_share), np.nan_to_num(error) ** 2)
    return LocalNoise(scale, white_share, np.clip(1 - wander / 2, *MEMORY))
