"""Programmes of switching: the moves that one job makes on one route. Each takes a length in stamps as its scale."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lsc_helpers.study.time import DAY, HOUR, WEEK

FOR_GOOD = 10**7


class PlannedMove(NamedTuple):
    """`part` of the job's load, from `start` stamps into it. A negative part goes the other way."""

    start: int
    stamps: int
    part: float = 1.0


Programme = Callable[[np.random.Generator, int], list[PlannedMove]]


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def single(rng: np.random.Generator, stamps: int) -> list[PlannedMove]:
    return [PlannedMove(0, stamps)]


def staged(rng: np.random.Generator, stamps: int) -> list[PlannedMove]:
    """Feeders go one by one and return in any order. Sometimes they all go, or all return, together."""
    count = int(rng.integers(2, 4))
    starts, ends = (np.cumsum([0, *_waits(rng, count - 1, 2, max(3 * DAY, stamps))]) for _ in range(2))
    starts, ends = [(starts, ends), (0 * starts, ends), (starts, 0 * ends)][rng.choice(3, p=[0.5, 0.25, 0.25])]
    ends = starts[-1] + stamps + rng.permutation(ends)
    return [PlannedMove(int(a), int(b - a), part) for a, b, part in zip(starts, ends, _parts(rng, count), strict=True)]


def permanent(rng: np.random.Generator, stamps: int) -> list[PlannedMove]:
    """Load that never returns, in one to four stages up to `stamps` apart."""
    count = int(rng.choice([1, 1, 2, 3, 4]))
    starts = np.cumsum([0, *_waits(rng, count - 1, 2 * HOUR, stamps)])
    return [PlannedMove(int(start), FOR_GOOD, part) for start, part in zip(starts, _parts(rng, count), strict=True)]


def project(rng: np.random.Generator, stamps: int) -> list[PlannedMove]:
    """A rebuild of the network: three to twelve feeders move for good, one by one, over about `stamps`."""
    count = int(rng.integers(3, 13))
    starts = np.sort(rng.integers(stamps, size=count))
    return [
        PlannedMove(int(start - starts[0]), FOR_GOOD, part)
        for start, part in zip(starts, _parts(rng, count), strict=True)
    ]


def daily(rng: np.random.Generator, stamps: int) -> list[PlannedMove]:
    """The same feeder for each working shift, for up to two weeks. Some crews stop for two days in seven."""
    days = [day for day in range(int(log_uniform(rng, 2, 12))) if day % 7 < 5 or stamps % 2]
    return [
        PlannedMove(day * DAY + int(rng.integers(4)), stamps + int(rng.integers(-stamps // 4, stamps // 4 + 1)))
        for day in days
    ]


def again(rng: np.random.Generator, stamps: int) -> list[PlannedMove]:
    """Spell after spell on one route, of other sizes and sometimes the other way or inside a longer one."""
    moves, start = [], 0
    for wait in _waits(rng, int(rng.integers(2, 5)), 3 * HOUR, max(3 * DAY, stamps)):
        length = max(round(stamps * log_uniform(rng, 0.3, 2)), 2 * HOUR)
        moves.append(
            PlannedMove(start, length, rng.choice([1, rng.uniform(0.4, 1.2)]) * (1 if rng.random() < 0.8 else -1))
        )
        start += length + wait
    around = PlannedMove(-DAY, start + int(rng.integers(DAY, 3 * WEEK)), rng.uniform(0.2, 0.6) * rng.choice([-1, 1]))
    return moves + ([around] if rng.random() < 0.25 else [])


def _waits(rng: np.random.Generator, count: int, shortest: int, longest: int) -> list[int]:
    return [round(log_uniform(rng, shortest, longest)) for _ in range(count)]


def _parts(rng: np.random.Generator, count: int) -> list[float]:
    return list(rng.dirichlet(np.full(count, 3.0)))
