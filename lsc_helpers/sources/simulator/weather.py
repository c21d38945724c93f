"""English weather, and the coarser record of it that a study holds."""

import numpy as np
import pandas as pd
from scipy.special import expit

from lsc_helpers.sources.simulator.network import CENTRE
from lsc_helpers.sources.simulator.noise import smooth_noise
from lsc_helpers.study.sun import sun_height
from lsc_helpers.study.time import DAY


def sunshine(sun: np.ndarray, clearness: np.ndarray) -> np.ndarray:
    """W/m², from the sun's height and a clearness of about unit variance."""
    return np.asarray(950 * sun**1.15 * (0.15 + 0.85 * expit(1.4 * clearness)))


def make_weather(rng: np.random.Generator, times: pd.DatetimeIndex) -> pd.DataFrame:
    """The region's true weather: temperature (°C), wind (m/s), sun (its height) and clearness."""
    length, sun = len(times), sun_height(times, CENTRE[0], 0)
    clearness = smooth_noise(rng, length, 0.6 * DAY)
    seasonal = 10.5 - 6.5 * np.cos(2 * np.pi * (np.asarray(times.day_of_year) - 20) / 365.25)
    warmth = pd.Series(sunshine(sun, clearness)).ewm(span=8).mean().to_numpy() / 90
    temperature = (
        seasonal - 1.5 + warmth + 2.8 * pd.Series(smooth_noise(rng, length, 4 * DAY)).ewm(span=12).mean().to_numpy()
    )
    wind = 4.2 * np.exp(0.45 * smooth_noise(rng, length, DAY))
    return pd.DataFrame({"temperature": temperature, "wind": wind, "sun": sun, "clearness": clearness}, index=times)


def recorded_weather(rng: np.random.Generator, weather: pd.DataFrame) -> pd.DataFrame:
    """What a reanalysis would say: close to the truth, but not the truth."""
    errors = [smooth_noise(rng, len(weather), 12) for _ in range(3)]
    columns = {
        "temperature": weather.temperature + 0.7 * errors[0],
        "sunshine": sunshine(weather.sun.to_numpy(), weather.clearness.to_numpy() + 0.25 * errors[1]),
        "wind": weather.wind * np.exp(0.15 * errors[2]),
    }
    return pd.DataFrame(columns).round(2)
