"""Solar and wind farms behind a substation's meter, large enough to make it export."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from lsc_helpers.shifts.programmes import log_uniform
from lsc_helpers.sources.simulator.noise import smooth_noise
from lsc_helpers.sources.simulator.weather import sunshine
from lsc_helpers.study.time import DAY, YEAR

# The shares of substations with solar and with wind, and a farm's size as a multiple of the mean load.
SOLAR_SHARE, WIND_SHARE, SIZES = 0.4, 0.18, (0.4, 3.5)
# The shares of solar farms that grow, and that are connected during the record.
GROWING, CONNECTED = 0.3, 0.15
# How far a farm's sky or wind may stray from the region's, in units of the region's own swings.
LOCAL_CLOUD, LOCAL_WIND = (0.15, 0.7), (0.15, 0.8)
OUTAGES_A_YEAR = 2


class Sky(NamedTuple):
    """By stamp: the sun's height, and the region's clearness and windiness, each of unit variance."""

    sun: np.ndarray
    clearness: np.ndarray
    windiness: np.ndarray


def solar_output(sky: Sky, stray: np.ndarray | float = 0) -> np.ndarray:
    """As a share of capacity. The inverters are smaller than the panels, so clear days have a flat top."""
    return np.minimum(sunshine(sky.sun, sky.clearness + stray) / 750, 1)


def wind_output(sky: Sky, stray: np.ndarray | float = 0) -> np.ndarray:
    return np.asarray(np.clip(1.1 * expit(1.8 * (sky.windiness + stray) - 0.7) - 0.06, 0, 1))


def farm_output(rng: np.random.Generator, sky: Sky) -> np.ndarray:
    """One substation's generation, as a multiple of its mean load. About half have none."""
    length = len(sky.sun)
    output, elapsed = np.zeros(length), np.linspace(0, 1, length)
    if rng.random() < SOLAR_SHARE:
        cloud = rng.uniform(*LOCAL_CLOUD) * smooth_noise(rng, length, log_uniform(rng, 2, 12))
        built = rng.choice([0, 1, 2], p=[GROWING, CONNECTED, 1 - GROWING - CONNECTED])
        capacity = (0.6 + 0.4 * elapsed, elapsed > rng.uniform(0.1, 0.9), 1)[built]
        output += log_uniform(rng, *SIZES) * capacity * solar_output(sky, cloud)
    if rng.random() < WIND_SHARE:
        gusts = rng.uniform(*LOCAL_WIND) * smooth_noise(rng, length, log_uniform(rng, 6, 24))
        wind = log_uniform(rng, *SIZES) * wind_output(sky, gusts)
        for start in rng.integers(length, size=rng.poisson(OUTAGES_A_YEAR * length / YEAR)):
            wind[start : start + round(log_uniform(rng, 4, 5 * DAY))] = 0
        output += wind
    return output
