"""How large noise is: robust standard deviations, the noise of a daily level, and the local scale at each stamp."""

from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from scipy.ndimage import convolve1d, uniform_filter, uniform_filter1d

from lsc_helpers.study.time import DAY, thinning

# No noise is under this share of a substation's load. The functions here take series that are such shares.
LEAST_NOISE = 2e-5
# For a normal distribution: the SD over the median size and over the mean size, and the size that holds 80% of it.
MAD_TO_SD, MEAN_SIZE_TO_SD, NORMAL_80 = 1.4826, 1.25, 1.28
# It keeps a ratio finite, and is far below any reading in any unit.
LEAST_SIZE = 1e-10
# Sizes are clipped to these multiples of the scale so far, so that an edge barely raises its own bar.
LEAST_RELATIVE = 0.15
MOST_OF_TYPICAL, MOST_IN_MONTH, MOST_IN_SLOT, MOST_NEARBY = 12, 8, 4, 3.5
# The part of a half-hour's size that is pooled with the half-hours beside it.
SLOT_POOLING = 0.4
REGIME_DAYS = 31
RESTLESS_DAYS = 9
NEARBY_SLOTS = 5


def mad_sd(values: pd.DataFrame | pd.Series | np.ndarray, centre: float | None = None) -> Any:
    """The published robust SD, by column: the scaled median absolute deviation from the median, or from `centre`."""
    table = pd.Series(values) if isinstance(values, np.ndarray) else values
    return MAD_TO_SD * (table - (table.median() if centre is None else centre)).abs().median()


def typical_size(values: np.ndarray) -> float:
    """A robust SD about zero that, unlike `mad_sd`, survives a coarse meter's many equal readings."""
    if not len(values):
        return 1.0
    # This is `np.quantile`, at half its cost or less. A screen calls it thousands of times.
    ordered = np.sort(np.abs(values[:: thinning(len(values))]))
    rank, part = divmod(0.8 * (len(ordered) - 1), 1)
    low, high = float(ordered[int(rank)]), float(ordered[ceil(rank + part)])
    return (low + part * (high - low)) / NORMAL_80 + LEAST_SIZE


def to_power(positive: np.ndarray, exponent: float) -> np.ndarray:
    """On most processors NumPy has vector code for `exp`, `log` and `sqrt`, but not for `**` or `log1p`."""
    return np.asarray(np.exp(exponent * np.log(positive)))


def daily_noise(residual: np.ndarray, known: np.ndarray, days_apart: int = 1) -> float:
    """How far a day's mean residual usually is from that of `days_apart` before. Gaps must be held level."""
    means = residual[: len(residual) // DAY * DAY].reshape(-1, DAY).mean(axis=1, dtype=float)
    changes = means[days_apart:] - means[:-days_apart]
    return typical_size(changes[known[days_apart * DAY :: DAY][: len(changes)]]) + LEAST_NOISE


def noise_scale(errors: np.ndarray, known: np.ndarray, slot: np.ndarray) -> np.ndarray:
    """The innovations' SD at each stamp, as a product of factors that are each fitted to what the last one left."""
    size = np.where(known, np.abs(errors), 0)
    if not size.any():
        return np.full(len(errors), LEAST_NOISE, "float32")
    size = np.minimum(size, MOST_OF_TYPICAL * typical_size(size[known])) + LEAST_NOISE

    # The half-hour of the day. One reading's worth of the overall mean serves a half-hour that is never read.
    totals, counts = np.bincount(slot, np.where(known, size, 0), DAY), np.bincount(slot, known, DAY)
    scale = ((totals + size[known].mean()) / (counts + 1)).astype("float32")[slot]

    def relative(limit: float) -> np.ndarray:
        return np.where(known, np.clip(size / scale, LEAST_RELATIVE, limit), np.float32(1))

    # The month.
    scale *= uniform_filter1d(relative(MOST_IN_MONTH), 29 * DAY + 1)
    # The half-hour within that month.
    left = relative(MOST_IN_SLOT)
    left = uniform_filter1d(left, 3) * SLOT_POOLING + left * (1 - SLOT_POOLING)
    days = np.resize(left, (ceil(len(size) / DAY), DAY))
    scale *= uniform_filter1d(days, REGIME_DAYS, axis=0).ravel()[: len(size)]
    # The nearest hours and days.
    return np.asarray(MEAN_SIZE_TO_SD * (scale * restlessness(size / scale, known)))


def restlessness(relative: np.ndarray, known: np.ndarray, stamps: int = 25, trust: float = 0.8) -> np.ndarray:
    """How much noisier than usual the nearest `stamps` and the nearest four days are, along the last axis.

    relative: each innovation's size over the usual mean size. trust: a power under 1 shrinks the answer towards 1.
    """
    clipped = np.where(known, np.clip(relative, LEAST_RELATIVE, MOST_NEARBY), np.float32(1))
    hours, days = uniform_filter1d(clipped, stamps), uniform_filter1d(clipped, 4 * DAY + 1)
    return to_power((hours + days) / 2, trust)


def stamps_waited(known: np.ndarray, before: int = 1) -> np.ndarray:
    """Along the last axis, the stamps since the reading before, by which a gap multiplies an innovation's variance.

    The record is taken to follow a reading made `before` stamps earlier.
    """
    latest = np.maximum.accumulate(np.where(known, np.arange(known.shape[-1]), -before), axis=-1)
    return np.maximum(np.diff(latest, prepend=-before), 1)


def weighted_size(size: np.ndarray, weight: np.ndarray, typical: float) -> np.ndarray:
    """The local mean size by day and hour, where a model says by `weight` which stamps are noise.

    `noise_scale` clips large sizes instead, which would count a generator's daily starts as noise.
    """
    # A few readings' worth of the typical size carries the scale across gaps.
    scale = nearby_ratio(weight * size + typical / DAY, weight + 1 / DAY, RESTLESS_DAYS)
    totals, counts = (
        uniform_filter(by_day(values), (REGIME_DAYS, NEARBY_SLOTS), mode=("constant", "wrap")).ravel()[: len(size)]
        for values in (weight * size / scale + 0.05, weight + 0.05)
    )
    return np.asarray(scale * totals / counts)


def by_day(values: np.ndarray) -> np.ndarray:
    """Days by half-hours, padded with zeros."""
    return np.pad(values, (0, -len(values) % DAY)).reshape(-1, DAY)


def nearby_sum(values: np.ndarray, days: int = REGIME_DAYS) -> np.ndarray:
    """For each stamp, the total over the days around it."""
    totals = convolve1d(by_day(values).sum(axis=1, dtype=float), np.ones(days), mode="constant")
    return np.repeat(totals, DAY)[: len(values)]


def nearby_ratio(top: np.ndarray, bottom: np.ndarray, days: int = REGIME_DAYS) -> np.ndarray:
    return nearby_sum(top, days) / np.maximum(nearby_sum(bottom, days), 1e-12)
