"""What solar and wind would give in a study's weather, as shares of their capacity."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.ndimage import percentile_filter, uniform_filter1d

from lsc_helpers.expected.scales import by_day
from lsc_helpers.expected.smoothing import bridged, by_stamp
from lsc_helpers.study.model import GENERATOR, Study
from lsc_helpers.study.sun import study_place, sun_height
from lsc_helpers.study.time import DAY, HOUR

# A series is sunshine if its mean in the dark is under this share of its mean under a high sun.
DARK_SHARE = 0.06
# The sun is high above this share of the day's highest.
HIGH_SUN = 0.7
# A substation plainly has solar if, on this share of days, its noon is under this share of its lowest in the dark.
DIPPING_DAYS, DIP_SHARE = 0.08, 0.6
# So many such substations show the sky. A day's demand is this percentile of the same hours in so many days.
SKY_SITES, CLOUDY_PERCENTILE, CLOUDY_DAYS = 3, 92, 31
# A reference's full output is this quantile of it. Only so many of a kind are used.
FULL, MOST_REFERENCES = 0.995, 4
# Turbines start and reach full output at these shares of a high wind speed.
POWER_CURVES = ((0.15, 0.55), (0.3, 0.8))


@dataclass(frozen=True)
class References:
    """sun: its height. solar, wind: a row for each shape that output may follow, and none if nothing shows it.

    sky: one more row, from the substations that plainly have solar. is_like_yesterday: both are worked, or neither.
    """

    sun: np.ndarray
    solar: np.ndarray
    wind: np.ndarray
    sky: np.ndarray
    is_noon: np.ndarray
    is_like_yesterday: np.ndarray


def study_sun(study: Study) -> np.ndarray:
    return sun_height(study.times, *study_place(study.substations, study.timezone)).astype("float32")


def find_references(study: Study) -> References:
    """From metered farms and the weather, and from the substations that have solar."""
    sun = study_sun(study)
    farms = study.power.loc[:, study.substations.role == GENERATOR]
    named = [(f"{name} {study.substations.name[name]}", series) for name, series in farms.items()]
    named += [] if study.weather is None else list(study.weather.items())
    solar, wind = [], []
    for name, series in named:
        share = _as_share(series)
        if _is_sunshine(share, sun):
            solar.append(share)
        elif (series.name in farms or "wind" in name.lower()) and "direction" not in name.lower() and share.any():
            wind.append(share)
    solar, wind = _fewer(solar), _fewer(wind)
    curves = [np.clip((share - low) / (high - low), 0, 1) ** 2 for share in wind for low, high in POWER_CURVES]
    smoothed = [uniform_filter1d(share, 6 * HOUR + 1) for share in wind]
    shapes = solar, [*wind, *curves, *smoothed], _sky_from_substations(study, sun)
    solar_rows, wind_rows, sky_rows = (np.array(each, "float32").reshape(-1, len(sun)) for each in shapes)
    is_worked = ((study.calendar.weekday < 5) & ~study.calendar.holiday).to_numpy()
    return References(sun, solar_rows, wind_rows, sky_rows, is_high_sun(sun), is_worked == np.roll(is_worked, DAY))


def is_high_sun(sun: np.ndarray) -> np.ndarray:
    return np.asarray(sun > HIGH_SUN * np.repeat(by_day(sun).max(axis=1), DAY)[: len(sun)])


def dips_at_noon(power: np.ndarray, sun: np.ndarray, is_noon: np.ndarray) -> bool:
    """Whether it often falls far below its lowest of the night under a high sun. Wind would take it there by night."""
    # The few lowest of the dark are passed over, in case the clock or the place is a little off.
    noon, night = np.fmin.reduce(_days(power, is_noon), axis=1), np.sort(_days(power, sun == 0))[:, 3 * HOUR]
    is_read = np.isfinite(noon + night)
    if not is_read.any():
        return False
    low = DIP_SHARE * np.median(night[is_read])
    by_noon, by_night = (np.mean(each[is_read] < low) for each in (noon, night))
    return bool(low > 0 and by_noon > max(DIPPING_DAYS, 4 * by_night))


def dark_level(power: np.ndarray, sun: np.ndarray) -> np.ndarray:
    """By stamp, a rough guess at daytime demand: halfway from the mean to the highest of that day's dark hours."""
    dark = _days(power, sun == 0)
    mean = np.nansum(dark, axis=1) / np.maximum(np.isfinite(dark).sum(axis=1), 1)
    return by_stamp(bridged((mean + np.fmax.reduce(dark, axis=1)) / 2), len(power))


def _days(power: np.ndarray, when: np.ndarray) -> np.ndarray:
    return np.pad(np.where(when, power, np.nan), (0, -len(power) % DAY), constant_values=np.nan).reshape(-1, DAY)


def _as_share(series: pd.Series) -> np.ndarray:
    """Some meters count output as negative."""
    values = bridged(series.to_numpy("float32") * (-1 if series.mean() < 0 else 1))
    full = np.quantile(values, FULL)
    return np.clip(values / full, 0, 1.1) if full > 0 else np.zeros_like(values)


def _is_sunshine(share: np.ndarray, sun: np.ndarray) -> bool:
    is_dark, is_high = sun == 0, is_high_sun(sun)
    return bool(is_dark.any() and is_high.any() and share[is_dark].mean() < DARK_SHARE * share[is_high].mean())


def _fewer(shares: list[np.ndarray]) -> list[np.ndarray]:
    """A fleet may meter hundreds of farms, which are averaged in a few groups."""
    groups = np.array_split(np.arange(len(shares)), MOST_REFERENCES)
    return [np.mean([shares[each] for each in group], axis=0) for group in groups if len(group)]


def _sky_from_substations(study: Study, sun: np.ndarray) -> list[np.ndarray]:
    """The median of their falls below a cloudy day, so that no one substation's shifts pass into it."""
    is_noon, falls = is_high_sun(sun), []
    for power, is_mva in zip(study.power.to_numpy().T, study.is_mva, strict=True):
        if not is_mva and dips_at_noon(power, sun, is_noon):
            days = by_day(bridged(power))
            cloudy = percentile_filter(days, CLOUDY_PERCENTILE, (CLOUDY_DAYS, 1))
            falls.append(_as_share(pd.Series((cloudy - days).ravel()[: len(sun)].clip(0) * (sun > 0))))
        if len(falls) == 5 * SKY_SITES:
            break
    return [np.median(falls, axis=0)] if len(falls) >= SKY_SITES else []
