"""Flag and mask gaps, spikes and stuck meters. A run of zeros is kept: it may be a whole substation's transfer."""

from collections.abc import Iterable
from enum import IntEnum

import numpy as np
import pandas as pd

from lsc_helpers.study.time import thinned

STUCK_STAMPS = 6
# A run of equal readings is a fault only if the meter's own habit of repeating would make it this rare.
STUCK_CHANCE = 1e-6
SPIKE_TYPICAL_JUMPS = 12
SPIKE_SHARE_OF_RANGE = 0.75


class Fault(IntEnum):
    """Why a reading is unusable. `UNOPENED` and `CLOSED` mean that there is no load; the rest, that it is unknown."""

    NONE = 0
    GAP = 1
    SPIKE = 2
    STUCK = 3
    MISSCALED = 4
    COPIED = 5
    UNOPENED = 6
    CLOSED = 7
    DEAD = 8
    LISTED = 9

    @property
    def phrase(self) -> str:
        return _PHRASES[self]


_PHRASES = {
    Fault.NONE: "usable",
    Fault.GAP: "no reading",
    Fault.SPIKE: "spike",
    Fault.STUCK: "stuck meter",
    Fault.MISSCALED: "wrong unit or sign",
    Fault.COPIED: "copy of an earlier day",
    Fault.UNOPENED: "not yet open",
    Fault.CLOSED: "closed for good",
    Fault.DEAD: "dead meter",
    Fault.LISTED: "listed as bad",
}


def mask_faults(
    readings: pd.DataFrame, stated: Iterable[tuple[int | slice, slice, Fault]] = ()
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The readings with NaN at every fault, and the `Fault` code of each value.

    `stated` holds the columns, rows and code of each fault that is known beforehand."""
    values = np.array(readings.to_numpy("float32").T, order="C")
    codes = np.zeros(values.shape, np.int8)
    codes[~np.isfinite(values)] = Fault.GAP
    for columns, rows, fault in stated:
        codes[columns, rows] = fault
    for series, series_codes in zip(values, codes, strict=True):
        series[series_codes > 0] = np.nan
        if np.count_nonzero(series_codes == Fault.NONE) > STUCK_STAMPS:
            series_codes[_stuck(series)] = Fault.STUCK
            series_codes[_spikes(series)] = Fault.SPIKE
            series[series_codes > 0] = np.nan
    return (
        pd.DataFrame(values.T, readings.index, readings.columns, copy=False),
        pd.DataFrame(codes.T, readings.index, readings.columns, copy=False),
    )


def _stuck(series: np.ndarray) -> np.ndarray:
    """Repeats of a non-zero reading, in runs too long for a coarse meter to explain."""
    repeats = np.r_[False, (series[1:] == series[:-1]) & (series[1:] != 0)]
    run = np.cumsum(~repeats) - 1
    lengths = np.bincount(run)
    habit = np.clip(np.mean(lengths[np.isfinite(series[~repeats])] > 1), 1e-9, 0.99)
    longest_by_chance = max(STUCK_STAMPS, 1 + np.log(STUCK_CHANCE) / np.log(habit))
    return repeats & (lengths[run] >= longest_by_chance)


def _spikes(series: np.ndarray) -> np.ndarray:
    """Single readings that leave both adjacent ones by most of the series' range."""
    jumps = np.diff(series)
    if not np.isfinite(jumps).any():
        return np.zeros(len(series), bool)
    low, high = np.quantile(_sample(series), [0.01, 0.99])
    limit = max(SPIKE_TYPICAL_JUMPS * np.median(np.abs(_sample(jumps))), SPIKE_SHARE_OF_RANGE * (high - low))
    up, down = jumps > limit, jumps < -limit
    return np.r_[False, (up[:-1] & down[1:]) | (down[:-1] & up[1:]), False]


def _sample(values: np.ndarray) -> np.ndarray:
    known = values[np.isfinite(values)]
    return known[thinned(len(known))]
