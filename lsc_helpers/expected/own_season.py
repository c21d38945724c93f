"""Marks of a substation's own load: a season that comes every year, like a ski field's, and its swing within a day."""

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d, uniform_filter1d

from lsc_helpers.expected.smoothing import bridged, daily_means, running_median

YEAR_DAYS = 365
# From one year to another a season may slip by so many days, and be this many times as large.
SLIP_DAYS, LARGER = 24, 1.5
# Briefer departures in other years are no season.
BRIEFEST_DAYS = 9
# The level wanders by so many times its median departure from the season. In so few years the two look alike.
WANDER, FEWEST_YEARS = 1.5, 2
# Usual power that is flatter than this within a day shows no swing.
LEAST_VARIANCE = 1e-4


def own_season(daily: np.ndarray) -> np.ndarray:
    """By day, as much of the level's departure from its year as most other years show around the same dates.

    It is zero where no other year was read, and it leaves a lasting step alone.
    """
    is_read = np.isfinite(daily)
    if np.count_nonzero(is_read) <= YEAR_DAYS:
        return np.zeros(len(daily))
    level = np.where(is_read, running_median(daily, BRIEFEST_DAYS), np.nan)
    # A year's median is moved by a season, so a rough one is taken out first. Departures from the year's mean give the
    # better one for a season that lasts half of it, and departures from its median beside a lasting step.
    baselines = []
    for yearly in (running_median(level, YEAR_DAYS), uniform_filter1d(bridged(level), YEAR_DAYS)):
        rough = _in_most_other_years(level - _held_at_ends(yearly, is_read))
        baselines.append(_held_at_ends(running_median(level - rough, YEAR_DAYS), is_read))
    baseline = min(baselines, key=lambda each: np.abs(np.diff(each)).sum())

    departure, window = np.nan_to_num(level - baseline), 2 * SLIP_DAYS + 1
    highest = _in_most_other_years(np.where(is_read, maximum_filter1d(departure, window), np.nan))
    lowest = _in_most_other_years(np.where(is_read, minimum_filter1d(departure, window), np.nan))
    typical = _in_most_other_years(np.where(is_read, departure, np.nan))
    # Ordinary wandering reaches that far within any few weeks, and must not pass for a season that has slipped.
    years = np.count_nonzero(is_read) / YEAR_DAYS
    wander = np.clip(years - FEWEST_YEARS, 0, WANDER) * np.median(np.abs(departure - typical)[is_read])
    least = np.minimum(LARGER * np.minimum(lowest + wander, 0), typical)
    most = np.maximum(LARGER * np.maximum(highest - wander, 0), typical)
    return np.clip(bridged(daily - baseline), least, most)


def daily_swing(power: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """MW by day: the slope of the readings on usual power within the day. A flat load adds nothing to it."""
    usual = np.where(np.isnan(power), np.nan, usual)
    usual_mean = daily_means(usual)
    covariance = daily_means(power * usual) - daily_means(power) * usual_mean
    return np.asarray(covariance / np.maximum(daily_means(usual**2) - usual_mean**2, LEAST_VARIANCE))


def _held_at_ends(yearly: np.ndarray, is_read: np.ndarray) -> np.ndarray:
    """The first and last half year have no whole year around them, and take the nearest one."""
    read = np.flatnonzero(is_read)
    return yearly[np.clip(np.arange(len(yearly)), read[YEAR_DAYS // 2], read[-YEAR_DAYS // 2])]


def _in_most_other_years(values: np.ndarray) -> np.ndarray:
    """By day, the furthest from zero that over half of the other years reach on that date."""
    years = np.pad(values, (0, -len(values) % YEAR_DAYS), constant_values=np.nan).reshape(-1, YEAR_DAYS)
    # NaN sorts last. The other years' order is that of all years, with each one's own value skipped.
    ordered = np.sort(np.vstack([years, np.full(YEAR_DAYS, np.nan)]), axis=0)
    is_read, dates = np.isfinite(years), np.arange(YEAR_DAYS)
    others = is_read.sum(axis=0) - is_read

    def at_rank(rank: np.ndarray) -> np.ndarray:
        return np.asarray(ordered[rank + (ordered[rank, dates] >= years), dates])

    lower_median, upper_median = at_rank(np.maximum(others - 1, 0) // 2), at_rank(others // 2)
    found = np.fmax(lower_median, 0) + np.fmin(upper_median, 0)
    return np.asarray(found.ravel()[: len(values)])
