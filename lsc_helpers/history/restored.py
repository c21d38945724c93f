"""Readings with moves taken out, within the bounds of what each substation metered."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from lsc_helpers.expected.noise import Site
from lsc_helpers.history.moves import Leg, Move, legs_by_column

FLAGS = ["measured", "corrected", "missing", "masked", "outage", "restated", "sign restored"]
MEASURED, CORRECTED, MISSING, MASKED, OUTAGE, RESTATED, SIGNED = range(len(FLAGS))
# A substation that is below zero for less of the time than this does not export.
EXPORTING_SHARE = 0.001
# Shrinking a move lowers its donor, which may have received load in turn. A chain this long is followed.
LONGEST_CHAIN = 4
# Shares that add up to less than this cancel.
BALANCED = 1e-3


@dataclass(frozen=True)
class Restored:
    """A series for each substation, shared with other histories wherever they agree.

    moves: the load added at each leg is `-share * mw` over `rows`. totals: the columns that each total adds up.
    """

    power: list[np.ndarray]
    flags: list[np.ndarray]
    moves: list[Move]
    totals: dict[int, list[int]] = field(default_factory=dict)

    @cached_property
    def legs_at(self) -> dict[int, list[Leg]]:
        """A total's share of a move is the sum of its parts' shares, so it has none of a move between them."""
        legs = legs_by_column(self.moves)
        for total, parts in self.totals.items():
            shares: dict[Move, float] = defaultdict(float)
            for move, share in (leg for part in parts for leg in legs[part]):
                shares[move] += share
            own = {move for move, _ in legs[total]}
            legs[total] += [
                Leg(move, share) for move, share in shares.items() if abs(share) > BALANCED and move not in own
            ]
        return legs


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
            if (power[column] < floor - sites[column].least_noise).any():
                was_short = True
                _shrink_gains(power, column, legs, floor, legs_at.keys())
        if not was_short:
            break

    for column, legs in legs_at.items():
        np.maximum(power[column], np.fmin(before[column], lowest[column]), out=power[column])
        for move, _ in legs:
            flags = restored.flags[column][move.rows]
            flags[(move.on > 0) & (flags != OUTAGE) & np.isfinite(power[column][move.rows])] = flag


def correct_totals(restored: Restored, sites: list[Site], flag: int) -> None:
    """Once the other meters are done, work each total out afresh from its readings. It bounds no move."""
    for total in restored.totals:
        power, flags = sites[total].power.copy(), restored.flags[total].copy()
        for move, share in restored.legs_at[total]:
            power[move.rows] -= move.mw * share
        flags[np.abs(power - restored.power[total]) > 0] = flag
        restored.power[total], restored.flags[total] = power, flags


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
