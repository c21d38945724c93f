"""Intervals for counted shares."""

import numpy as np
from scipy.stats import binomtest

from lsc_helpers.evaluation.bootstrap import Estimate


def wilson(hits: int, total: int, level: float = 0.95) -> Estimate:
    """hits / total with its Wilson interval; NaN throughout when there is nothing to count."""
    if not total:
        return Estimate(np.nan, np.nan, np.nan)
    interval = binomtest(int(hits), int(total)).proportion_ci(level, method="wilson")
    return Estimate(hits / total, float(interval.low), float(interval.high))
