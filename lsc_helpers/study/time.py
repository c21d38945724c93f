"""The half-hourly grid. A stamp is the UTC start of one half-hour."""

from math import gcd

import numpy as np
import pandas as pd

STAMP = pd.Timedelta("30min")
TIME_TYPE = "datetime64[us, UTC]"
HOUR = 2
DAY = 48
WEEK = 7 * DAY
YEAR = 365.25 * DAY


def to_stamps(times: pd.Series, grid: pd.DatetimeIndex) -> np.ndarray:
    """The row of `grid` that holds each time. NaT, an open end, is `len(grid)`; times off the grid are not clipped."""
    return np.floor((times - grid[0]) / STAMP).fillna(len(grid)).to_numpy(int)


def to_times(stamps: np.ndarray, grid: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """The start of each row of `grid`. Rows from `len(grid)` on are NaT, an open end."""
    stamps = np.asarray(stamps, int)
    return (grid[0] + pd.to_timedelta(stamps * 30, unit="min")).where(stamps < len(grid)).astype(TIME_TYPE)


def month_numbers(times: pd.DatetimeIndex | pd.Series) -> np.ndarray:
    """UTC calendar months counted on from January of year 0, which is 1. January is odd, as is every other month."""
    index = pd.DatetimeIndex(times)
    return np.asarray(index.year * 12 + index.month)


def in_odd_month(times: pd.DatetimeIndex | pd.Series) -> np.ndarray:
    """Odd calendar months tune and even months score."""
    return month_numbers(times) % 2 == 1


def thinning(length: int, most: int = 16_000) -> int:
    """A stride that leaves about `most` rows at most, and shares no factor with the week."""
    stride = max(1, round(length / most))
    while gcd(stride, WEEK) > 1:
        stride += 1
    return stride


def thinned(length: int, most: int = 16_000) -> np.ndarray:
    return np.arange(0, length, thinning(length, most))
