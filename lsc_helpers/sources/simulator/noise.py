"""Random processes that the simulator builds on."""

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter

from lsc_helpers.study.time import DAY


def wander(shocks: np.ndarray, memory: float) -> np.ndarray:
    """An AR(1) process along the first axis, with the variance of its shocks and a correlation time of `memory`."""
    rho = np.exp(-1 / memory)
    return np.asarray(lfilter([np.sqrt(1 - rho**2)], [1, -rho], shocks, axis=0, zi=rho * shocks[-1:])[0])


def smooth_noise(rng: np.random.Generator, length: int, memory: float) -> np.ndarray:
    """Unit-variance normal noise with a correlation time of `memory` stamps."""
    return wander(rng.standard_normal(length), memory)


def heavy_noise(rng: np.random.Generator, length: int, memory: float, freedom: float = 5) -> np.ndarray:
    """Unit-variance noise whose shocks are Student-t."""
    return wander(rng.standard_t(freedom, length) * np.sqrt((freedom - 2) / freedom), memory)


def daily_habit(rng: np.random.Generator, length: int, memory_days: float) -> np.ndarray:
    """Unit-variance noise that repeats at the same time of day and changes over `memory_days`."""
    days = wander(rng.standard_normal((length // DAY + 1, DAY)), memory_days)
    habit = gaussian_filter1d(days.ravel(), 2.0)[:length]
    return np.asarray(habit / habit.std())
