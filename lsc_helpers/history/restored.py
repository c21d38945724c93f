"""Readings with moves taken out, within the bounds of what each substation metered."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lsc_helpers.expected.noise import Site
from lsc_helpers.history.moves import Leg, Move, legs_by_column

FLAGS = ["measured", "corrected", "missing", "masked", "outage", "restated"]
MEASURED, CORRECTED, MISSING, MASKED, OUTAGE, RESTATED = range(len(FLAGS))
# A substation that is below zero for less of the time than this does not export.
EXPORTING_SHARE = 0.001
# Shrinking a move lowers its donor, which may have received load in turn. A chain this long is followed.
LONGEST_CHAIN = 4
ROUNDING_MW = 1e-4


@dataclass(frozen=True)
class Restored:
    """A series for each substation, shared with other histories wherever they agree.

    moves: the load added at each leg is `-share * mw` over `rows`.
    """

    power: list[np.ndarray]
    flags: list[np.ndarray]
    moves: list[Move]

    @cached_property
    def legs_at(self) -> dict[int, list[Leg]]:
        return legs_by_column(self.moves)


def undo(restored: Restored, sites: list[Site], flag: int, columns: Collection[int]) -> None:
    """Take the moves out of these `columns`. They shrink wherever a substation would give back more than it had."""
    power, legs_at = restored.power, {column: legs for column, legs in restored.legs_at.items() if column in columns}
    before = {column: power[column] for column in legs_at}
    lowest = {column: _lowest_power(sites[column]) for column in legs_at}
    for column, legs in legs_at.items():
        power[column], restored.flags[column] = power[column].copy(), restored.flags[column].copy()
        for move, share in legs:
            power[column][move.rows] -= move.mw * share

    for _ in range(LONGEST_CHAIN):
        was_short = False
        for column, legs in legs_at.items():
            floor = np.fmin(before[column], lowest[column])
            if (power[column] < floor - ROUNDING_MW).any():
                was_short = True
                _shrink_gains(power, column, legs, floor, legs_at.keys())
        if not was_short:
            break

    for column, legs in legs_at.items():
        np.maximum(power[column], np.fmin(before[column], lowest[column]), out=power[column])
        for move, _ in legs:
            flags = restored.flags[column][move.rows]
            flags[(move.on > 0) & (flags != OUTAGE) & np.isfinite(power[column][move.rows])] = flag


def _lowest_power(site: Site) -> float:
    exports = np.count_nonzero(site.power < 0) > EXPORTING_SHARE * len(site.power)
    return np.nanmin(site.power) if exports else 0


def _shrink_gains(
    power: list[np.ndarray], column: int, legs: list[Leg], floor: np.ndarray, copied: Collection[int]
) -> None:
    """Shrink the moves that `column` received until it is back at its floor. Only `copied` series may be written to."""
    for move, share in legs:
        if share > 0:
            short = np.fmax(floor[move.rows] - power[column][move.rows], 0)
            cut = np.minimum(short / share, move.mw).astype("float32")
            for other, its_share in zip(move.columns.tolist(), move.shares.tolist(), strict=True):
                if other not in copied:
                    power[other] = power[other].copy()
                power[other][move.rows] += cut * its_share
            move.full -= cut / np.maximum(move.on, 1e-6)
