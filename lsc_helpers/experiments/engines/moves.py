"""Everything that can happen between two half-hours in our model: the engine's move, and the background's.

A state is the number of units running and the numbers of upward and downward blocks in force. A block is a passing
jump that is no engine: it comes back by as much as it left, but unlike a unit it has no exact size.
"""

from enum import IntEnum
from itertools import product
from typing import NamedTuple

import numpy as np

from lsc_helpers.experiments.engines.detection import MOST_UNITS

MOST_BLOCKS = 2
# How far through a change of units the half-hour's mean is, and its standard deviation: whole, or run in part.
PARTS = np.array([(1.0, 0.0), (0.7, 0.15), (0.3, 0.15)])


class Rate(IntEnum):
    """Columns of the chances that vary with time. Each move takes one of the first three and one of the rest."""

    IDLE = 0
    START = 1
    RUNNING = 2
    CALM = 3
    UP = 4
    DOWN = 5
    LEAP = 6
    RETURN = 7


class MoveTable(NamedTuple):
    """One entry per move. `was` and `now` are units, `part` is a row of `PARTS`, `blocks` were in force before the
    move, `could_return` of them in the direction of its return, and `net` is the upward ones less the downward ones
    in force during it. A `slow` jump is only half-way there."""

    source: np.ndarray
    target: np.ndarray
    engine: np.ndarray
    background: np.ndarray
    was: np.ndarray
    now: np.ndarray
    part: np.ndarray
    blocks: np.ndarray
    could_return: np.ndarray
    slow: np.ndarray
    net: np.ndarray


def _all_moves() -> MoveTable:
    units = range(MOST_UNITS + 1)
    blocks = [pair for pair in product(range(MOST_BLOCKS + 1), repeat=2) if sum(pair) <= MOST_BLOCKS]
    states = list(product(units, blocks))
    rows: list[tuple] = []
    for source, (was, (up, down)) in enumerate(states):
        changes = [(was, 0), *((now, part) for now in units if now != was for part in range(len(PARTS)))]
        jumps = [
            (Rate.CALM, (up, down), 0),
            (Rate.UP, (up + 1, down), 0),
            (Rate.DOWN, (up, down + 1), 0),
            (Rate.LEAP, (up, down), 0),
            (Rate.RETURN, (up - 1, down), up),
            (Rate.RETURN, (up, down - 1), down),
        ]
        for (background, after, could_return), (now, part) in product(jumps, changes):
            if after in blocks:
                engine = Rate.RUNNING if was else Rate.START if now else Rate.IDLE
                target = states.index((now, after))
                move = (source, target, engine, background, was, now, part, up + down, could_return)
                rows.append((*move, False, after[0] - after[1]))
                if now == was and after != (up, down):
                    rows.append((*move, True, (after[0] - after[1] + up - down) / 2))
    return MoveTable(*map(np.array, zip(*rows, strict=True)))


MOVES = _all_moves()
