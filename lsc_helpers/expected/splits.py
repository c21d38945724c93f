"""Ways to split time. Each gives folds: a training weight for every stamp, and the stamps to predict."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lsc_helpers.study.time import DAY, WEEK, YEAR, month_numbers

Fold = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class InSample:
    """One fit on everything: enough for a model too stiff to learn a shift."""

    follows_trend = True

    def folds(self, times: pd.DatetimeIndex) -> Iterator[Fold]:
        yield np.ones(len(times), "float32"), np.arange(len(times))


@dataclass(frozen=True)
class OutOfFold:
    """Interleaved calendar months, or weeks in a record of few months. `count=None` leaves one month out at a time.

    The default count shares no factor with 12, so that each month is predicted from the same month of other years.
    """

    count: int | None = 5
    half_life_years: float | None = None
    follows_trend = True

    def folds(self, times: pd.DatetimeIndex) -> Iterator[Fold]:
        stamps, block = np.arange(len(times)), month_numbers(times)
        if len(times) < 12 * WEEK:
            block = stamps // WEEK
        fold = block % self.count if self.count else block
        for held_out in np.unique(fold):
            test = np.flatnonzero(fold == held_out)
            weights = (fold != held_out).astype("float32")
            if self.half_life_years:
                weights *= 0.5 ** (np.abs(stamps - test.mean()) / YEAR / self.half_life_years)
            yield weights, test


@dataclass(frozen=True)
class PastOnly:
    """A refit on the first of each month, on earlier stamps alone. Months with too little history stay unpredicted."""

    half_life_years: float = 0.5
    memory_years: float = 2.0
    least_history_days: int = 28
    follows_trend = False

    def folds(self, times: pd.DatetimeIndex) -> Iterator[Fold]:
        months = month_numbers(times)
        for refit in refit_stamps(times):
            if refit >= self.least_history_days * DAY:
                age = (refit - np.arange(len(times))) / YEAR
                weights = np.where(
                    (age > 0) & (age <= self.memory_years), 0.5 ** (np.abs(age) / self.half_life_years), 0
                )
                yield weights.astype("float32"), np.flatnonzero(months == months[refit])


def refit_stamps(times: pd.DatetimeIndex) -> np.ndarray:
    """The first stamp of each UTC month but the first."""
    return np.flatnonzero(np.diff(month_numbers(times))) + 1
