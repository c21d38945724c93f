"""The published step statistic, its noise unit and its peaks."""

import numpy as np
import pandas as pd
from scipy.ndimage import maximum_filter1d

from lsc_helpers.expected.scales import mad_sd
from lsc_helpers.study.time import DAY, in_odd_month

LEAST_PRESENT = 0.75
CANDIDATE_FLOOR = 2.5
# No meter resolves less, and without a floor a noiseless series would divide by zero.
LEAST_UNIT_MW = 1e-3


def step(residual: pd.DataFrame, window: int = DAY) -> pd.DataFrame:
    """MW: the mean residual on [t, t + window) less that on [t - window, t). NaN unless 75% of each is present."""
    mean = residual.rolling(window, min_periods=int(np.ceil(LEAST_PRESENT * window))).mean()
    return mean.shift(1 - window) - mean.shift(1)


def noise_unit(steps: pd.DataFrame) -> pd.Series:
    """MW: the usual size of each substation's step, over odd months, or over all where those hold no step."""
    return mad_sd(steps[in_odd_month(steps.index)]).fillna(mad_sd(steps)).clip(lower=LEAST_UNIT_MW)


def peaks(z: np.ndarray, threshold: float = CANDIDATE_FLOOR, window: int = DAY) -> tuple[np.ndarray, np.ndarray]:
    """Stamps and columns where |z| is above the threshold and the largest within `window`. A tie goes to the first."""
    size = np.fmax(np.abs(z.T), 0)
    columns, stamps = np.nonzero((size > threshold) & (size >= maximum_filter1d(size, 2 * window + 1)))
    first_of_tie = (np.diff(columns, prepend=-1) != 0) | (np.diff(stamps, prepend=0) > window)
    return stamps[first_of_tie], columns[first_of_tie]


def near_refit(length: int, refits: np.ndarray, window: int = DAY) -> np.ndarray:
    """Which stamps are less than `window` from a refit, where a change of model looks like a step."""
    marks = np.zeros(length, bool)
    marks[refits] = True
    return np.asarray(maximum_filter1d(marks, 2 * window - 1))
