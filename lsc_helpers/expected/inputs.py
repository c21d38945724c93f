"""Lag-free inputs: the calendar, and the weather where the study has it."""

import numpy as np

from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY

MOST_WEATHER_COMPONENTS = 4
DAYS_PER_HARMONIC = 120


def tree_inputs(study: Study) -> np.ndarray:
    """Stamps by columns, for XGBoost. The season stands in for the published model's sun position."""
    calendar = study.calendar
    season = 2 * np.pi * calendar.day_of_year / 365.25
    christmas = calendar.days_from_christmas.clip(-14, 21)
    columns = [calendar.slot, calendar.weekday, calendar.holiday, christmas, np.sin(season), np.cos(season)]
    return np.column_stack([*columns, *([] if study.weather is None else [study.weather])]).astype("float32")


def linear_inputs(study: Study) -> np.ndarray:
    """Stamps by columns, for a regression per half-hour of the day. A short record gets fewer seasonal terms."""
    calendar = study.calendar
    weekday, holiday, christmas = (calendar[name].to_numpy() for name in ("weekday", "holiday", "days_from_christmas"))
    working_day = (weekday < 5) & ~holiday
    season = 2 * np.pi * calendar.day_of_year.to_numpy() / 365.25
    harmonics = range(1, 1 + min(3, len(calendar) // (DAYS_PER_HARMONIC * DAY)))
    waves = [wave(k * season) for k in harmonics for wave in (np.sin, np.cos)]
    local, utc = (times.tz_localize(None) for times in (study.times.tz_convert(study.timezone), study.times))
    offset = (local - utc).total_seconds().to_numpy()
    columns = [
        np.eye(7)[np.where(holiday, 6, weekday)],
        holiday,
        offset > offset.min(),
        (christmas >= 0) & (christmas <= 9) & working_day,
        # The weeks either side fade in and out, since a term with edges would put steps into the residual.
        *(np.interp(christmas, days, [0, 1, 0]) for days in ((-8, -2, -1), (9, 10, 19))),
        (christmas >= -1) & (christmas <= 9),
        christmas == 0,
        *waves,
        *(wave * ~working_day for wave in waves[:2]),
        *_weather_terms(study),
    ]
    return np.column_stack(columns).astype("float32")


def _weather_terms(study: Study) -> list[np.ndarray]:
    """Leading components of the weather and of its recent mean, with a bend so that heating can switch off."""
    if study.weather is None:
        return []
    weather = ((study.weather - study.weather.mean()) / study.weather.std()).fillna(0)
    strengths, directions = np.linalg.eigh(np.atleast_2d(np.cov(weather.T)))
    leading = np.argsort(-strengths)[:MOST_WEATHER_COMPONENTS]
    leading = leading[strengths[leading] > 1e-6]
    now = weather @ (directions[:, leading] / np.sqrt(strengths[leading]))
    recent = now.ewm(span=DAY).mean()
    return [now.to_numpy(), np.abs(now.to_numpy()), recent.to_numpy()]
