"""How large noise is: robust standard deviations, the noise of a daily level, and the local scale at each stamp."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.ndimage import convolve1d, uniform_filter, uniform_filter1d

from lsc_helpers.study.time import DAY, thinning

LEAST_NOISE_MW = 5e-4
MAD_TO_SD = 1.4826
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
    # This is `np.quantile`, at a tenth of its cost.
    ordered = np.sort(np.abs(values[:: thinning(len(values))]))
    rank, part = divmod(0.8 * (len(ordered) - 1), 1)
    low, high = float(ordered[int(rank)]), float(ordered[int(rank) + (part > 0)])
    return (low + part * (high - low)) / 1.28 + 1e-6


def daily_noise(residual: np.ndarray, known: np.ndarray, days_apart: int = 1) -> float:
    """MW: how far a day's mean residual usually is from that of `days_apart` before. Gaps must be held level."""
    means = residual[: len(residual) // DAY * DAY].reshape(-1, DAY).mean(axis=1, dtype=float)
    changes = means[days_apart:] - means[:-days_apart]
    return typical_size(changes[known[days_apart * DAY :: DAY][: len(changes)]]) + LEAST_NOISE_MW


def noise_scale(errors: np.ndarray, known: np.ndarray, slot: np.ndarray) -> np.ndarray:
    """MW: the innovations' SD by hour, season and day. Sizes are clipped, so an edge barely raises its own bar."""
    size = np.abs(errors) * known
    if not size.any():
        return np.full(len(errors), LEAST_NOISE_MW, "float32")
    size = np.minimum(size, 12 * typical_size(size[known])) + LEAST_NOISE_MW
    scale = (np.bincount(slot, size * known, DAY) + size[known].mean()) / (np.bincount(slot, known, DAY) + 1)
    scale = scale.astype("float32")[slot]

    def relative(limit: float) -> np.ndarray:
        return np.where(known, np.clip(size / scale, 0.15, limit), np.float32(1))

    scale *= uniform_filter1d(relative(8), 29 * DAY + 1)
    days = relative(4)
    days = np.resize(uniform_filter1d(days, 3) * 0.4 + days * 0.6, (-(-len(size) // DAY), DAY))
    scale *= uniform_filter1d(days, 31, axis=0).ravel()[: len(size)]
    return np.asarray(1.25 * (scale * restlessness(size / scale, known)))


def restlessness(relative: np.ndarray, known: np.ndarray, stamps: int = 25, trust: float = 0.8) -> np.ndarray:
    """How much noisier than usual the nearest `stamps` and the nearest four days are, along the last axis.

    relative: each innovation's size over the usual mean size. trust: a power under 1 shrinks the answer towards 1.
    """
    clipped = np.where(known, np.clip(relative, 0.15, 3.5), np.float32(1))
    return np.asarray((0.5 * uniform_filter1d(clipped, stamps) + 0.5 * uniform_filter1d(clipped, 4 * DAY + 1)) ** trust)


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
