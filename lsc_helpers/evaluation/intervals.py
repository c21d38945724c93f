"""Estimates with their intervals: the one block bootstrap, and Wilson's interval for counted shares."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import binomtest


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        """`f"{estimate:.2f}"` reads "0.65 (0.57 to 0.85)", and never shows NaN."""
        if np.isnan(self.value):
            return "not measurable"
        if np.isnan(self.low) or np.isnan(self.high):
            return f"{self.value:{spec}} (no interval)"
        return f"{self.value:{spec}} ({self.low:{spec}} to {self.high:{spec}})"


def block_bootstrap(
    rows: pd.DataFrame,
    blocks: np.ndarray | pd.Series,
    statistic: Callable[[pd.DataFrame], pd.Series],
    resamples: int = 2000,
    level: float = 0.95,
    seed: int = 0,
) -> Estimate:
    """A statistic of column totals, with a percentile interval from resampling whole blocks (months, days, seeds).

    `statistic` gets one row of totals per resample, such as `lambda total: total.found_mw / total.moved_mw`.
    Resamples where it is undefined are dropped, and a single block gives no interval.
    """
    sums = rows.astype(float).groupby(np.asarray(blocks)).sum()
    value = float(np.asarray(statistic(sums.sum().to_frame().T))[0])
    if len(sums) < 2:
        return Estimate(value, np.nan, np.nan)
    counts = np.random.default_rng(seed).multinomial(len(sums), np.full(len(sums), 1 / len(sums)), resamples)
    draws = np.asarray(statistic(pd.DataFrame(counts @ sums.to_numpy(), columns=sums.columns)), float)
    draws = draws[~np.isnan(draws)]
    if not len(draws):
        return Estimate(value, np.nan, np.nan)
    low, high = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2], method="inverted_cdf")
    return Estimate(value, float(low), float(high))


def ratio_interval(
    top: np.ndarray | pd.Series, bottom: np.ndarray | pd.Series | float, blocks: np.ndarray | pd.Series
) -> Estimate:
    """sum(top) / sum(bottom) with its 95% block-bootstrap interval: a recall, a precision or a rate."""
    rows = pd.DataFrame({"top": np.asarray(top), "bottom": np.broadcast_to(bottom, len(top))})
    return block_bootstrap(rows, blocks, lambda total: total.top / total.bottom)


def wilson(hits: int, total: int, level: float = 0.95) -> Estimate:
    """hits / total with its Wilson interval; NaN throughout when there is nothing to count."""
    if not total:
        return Estimate(np.nan, np.nan, np.nan)
    interval = binomtest(int(hits), int(total)).proportion_ci(level, method="wilson")
    return Estimate(hits / total, float(interval.low), float(interval.high))
