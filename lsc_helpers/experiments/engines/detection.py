"""The one shape of answer, from the published model and from ours."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from lsc_helpers.study.time import DAY

MOST_UNITS = 3


@dataclass(frozen=True)
class Detection:
    """`unit_mw` is NaN where no engine was found. Per stamp: the `units` running, their `mw` and the `units_chance`
    that the count is right, all 0 unless the stamp is flagged; whether it would be flagged `live`, from the readings
    up to it; whether its month is `trusted`; and whether it is flagged in the `mirrored` residual."""

    unit_mw: float
    units: np.ndarray
    mw: np.ndarray
    units_chance: np.ndarray
    live: np.ndarray
    trusted: np.ndarray | bool = True
    mirrored: np.ndarray | bool = False

    @property
    def flagged(self) -> np.ndarray:
        return self.units > 0


def nothing_found(length: int) -> Detection:
    return Detection(np.nan, np.zeros(length, np.int8), np.zeros(length), np.zeros(length), np.zeros(length, bool))


def spells(running: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The starts and ends of the half-open runs of true values."""
    edges = np.diff(running.astype(np.int8), prepend=0, append=0)
    return np.flatnonzero(edges > 0), np.flatnonzero(edges < 0)


def week_parts(slot: ArrayLike, weekday: ArrayLike, stamps: int) -> np.ndarray:
    """Each stamp's block of `stamps` in the day, with the weekend's numbered after the weekdays'."""
    return np.asarray(slot, int) // stamps + DAY // stamps * (np.asarray(weekday) >= 5)
