"""Each substation's demand and solar output, with noise sized to NGED's published residual statistics."""

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

from lsc_helpers.sources.simulator.customers import unusual_spells
from lsc_helpers.sources.simulator.noise import daily_habit, heavy_noise, smooth_noise
from lsc_helpers.sources.simulator.weather import sunshine
from lsc_helpers.study.time import DAY, YEAR

# Standard deviations as shares of demand.
JITTER = 0.01385
HOURLY = 0.03315
HABIT = 0.052
SLOW = 0.03215
REGIONAL = 0.010
# Log standard deviations: of the noise from one spell of days to the next, and from one substation to the next.
RESTLESSNESS = 0.25
SPREAD = 0.15
FLEET_STEPS_A_YEAR = 1
LOCAL_CLOUD = 0.35


def regional_factor(rng: np.random.Generator, length: int) -> np.ndarray:
    """What the weather record misses everywhere at once, with the odd sharp fleet-wide step such as a voltage cut."""
    factor = 1 + REGIONAL * (smooth_noise(rng, length, DAY) + daily_habit(rng, length, 4))
    for start in rng.integers(length, size=rng.poisson(FLEET_STEPS_A_YEAR * length / YEAR)):
        factor[start : start + rng.integers(DAY // 4, 3 * DAY)] *= 1 - rng.uniform(0.03, 0.08)
    return factor


def make_demand(
    rng: np.random.Generator, load_mw: float, calendar: pd.DataFrame, weather: pd.DataFrame, regional: np.ndarray
) -> np.ndarray:
    """Gross demand in MW: homes, businesses and heating, and noise that no model of those can follow."""
    length = len(calendar)
    hour = np.arange(DAY) / 2 + rng.normal(0, 0.3)

    def bump(centre: float, width: float) -> np.ndarray:
        return np.exp(-0.5 * (((hour - centre + 12) % 24 - 12) / width) ** 2)[calendar.slot]

    day_off = ((calendar.weekday >= 5) | calendar.holiday | calendar.days_from_christmas.between(-1, 7)).to_numpy()
    dark = 1 - np.minimum(1, sunshine(weather.sun.to_numpy(), weather.clearness.to_numpy()) / 150)
    morning = np.where(day_off, bump(10, 2.2), bump(7.8, 1.3))
    homes = 0.62 + 0.3 * morning + 0.25 * bump(13, 3.5) + (0.45 + 0.2 * dark) * bump(18.3, 2.3)
    businesses = 0.6 + np.where(day_off, 0.25, 0.9) * np.minimum(1, 1.4 * bump(12.5, 3.4))
    business_share = rng.uniform(0.1, 0.5)
    chill = np.maximum(15 - weather.temperature.ewm(span=DAY).mean(), 0) * (1 + 0.03 * weather.wind)
    shape = ((1 - business_share) * homes + business_share * businesses) * (
        1 + rng.uniform(0.02, 0.04) * chill.to_numpy()
    )
    shape *= np.exp(rng.normal(0, 0.015) * np.arange(length) / YEAR)
    return np.asarray(load_mw * shape / shape.mean() * regional * np.exp(_noise(rng, length)))


def _noise(rng: np.random.Generator, length: int) -> np.ndarray:
    restless = np.exp(RESTLESSNESS * smooth_noise(rng, length, 6 * DAY))
    quick = JITTER * heavy_noise(rng, length, 0.5) + HOURLY * heavy_noise(rng, length, 12)
    slow = SLOW * gaussian_filter1d(heavy_noise(rng, length, 4 * DAY), 4)
    spells = unusual_spells(rng.spawn(1)[0], length)
    noise = restless * (quick + slow) + HABIT * daily_habit(rng, length, 7) + spells
    return np.asarray(np.exp(SPREAD * rng.standard_normal()) * noise)


def make_solar(rng: np.random.Generator, solar_mw: float, weather: pd.DataFrame) -> np.ndarray:
    """Unmetered solar output in MW, under the site's own cloud."""
    clearness = weather.clearness.to_numpy() + LOCAL_CLOUD * smooth_noise(rng, len(weather), 5)
    return solar_mw * sunshine(weather.sun.to_numpy(), clearness) / 1000
