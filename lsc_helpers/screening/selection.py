"""Choose among overlapping proposals, so that each step in the readings is explained once.

It is greedy, like non-maximum suppression: the likeliest proposal claims its steps, and a later one may use a step only
while that has MW left for it.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from lsc_helpers.screening.steps import NO_STEP, WIDEST_REACH, StepIndex
from lsc_helpers.screening.table import Table, take
from lsc_helpers.study.time import DAY

# A proposal with lower log-odds is not worth keeping.
LEAST_ODDS = -9.0
# Steps within so many stamps are one edge. Proposals with both edges within so many are twins: one event.
SAME_EDGE, SAME_EVENT = 4, 3
# A long event is much the same with an edge off by this part of its length, up to so many stamps, if it keeps this
# share of its time.
POOLED_PART, POOLED_REACH, POOLED_OVERLAP = 10, 5 * DAY, 0.5
# Stages share an edge. What the earlier ones leave of it must be this share of the next, which in turn must be this
# share of what they took.
STAGE_LEFT, LEAST_STAGE = 0.6, 0.15
BATCH = 4000
_READ = ("start", "end", "odds", "evidence", "members", "legs", "blur", "edge_mw", "block", "round")


class _Choice(NamedTuple):
    """likeliest: the row that won its place. best: its twin with the best-evidenced route, which is the one kept."""

    likeliest: int
    best: int
    stage: int


def select(table: Table, length: int, most: int) -> Table:
    """Up to `most` events, by the ranker's `odds`, with `columns.CHOSEN`. `length` is the record's, in stamps."""
    (likely,) = np.nonzero(table["odds"] > LEAST_ODDS)
    likely = likely[np.argsort(-table["odds"][likely], kind="stable")]
    ranked = take({name: table[name] for name in _READ}, likely)
    steps = StepIndex(ranked, length)
    likeliest, best, stage = np.array(list(islice(_choices(ranked, steps), most)), int).reshape(-1, 3).T
    odds = ranked["odds"][likeliest]
    pooled, rival = np.hstack([_other_odds(ranked, steps, rows) for rows in _batches(likeliest)])
    chosen = {"odds": odds, "pooled_odds": pooled, "rival_odds": rival - odds, "stage": stage}
    return take(table, likely[best]) | {name: values.astype("float32") for name, values in chosen.items()}


def _choices(ranked: Table, steps: StepIndex) -> Iterator[_Choice]:
    claims = _Claims(ranked, steps)
    for rows in _batches(np.arange(len(ranked["odds"]))):
        for row, twins in zip(rows.tolist(), _twins(ranked, steps, rows), strict=True):
            stage = claims.stage(row)
            if stage is not None:
                best = next(twin for twin in twins if twin == row or claims.stage(twin) is not None)
                claims.add(best, row)
                yield _Choice(row, best, stage)


def _batches(rows: np.ndarray) -> list[np.ndarray]:
    return np.array_split(rows, len(rows) // BATCH + 1)


def _twins(table: Table, steps: StepIndex, rows: np.ndarray) -> list[list[int]]:
    """For each row, those that differ from it only in their route, itself too, best evidence first."""
    near = steps.near(rows, np.full(len(rows), SAME_EVENT), onsets_only=True)
    is_twin = _is_twin(table, rows[near.own], near.other)
    own, twins = near.own[is_twin], near.other[is_twin]
    ordered = twins[np.lexsort((-table["evidence"][twins], own))].tolist()
    return [ordered[first:last] for first, last in pairwise(own.searchsorted(np.arange(len(rows) + 1)).tolist())]


def _is_twin(table: Table, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    start, end = (np.abs(table[edge][rows] - table[edge][others]) for edge in ("start", "end"))
    return np.asarray(np.maximum(start, end) <= SAME_EVENT)


def _other_odds(table: Table, steps: StepIndex, rows: np.ndarray) -> np.ndarray:
    """Two rows: their pooled odds, and the odds of the best other use of either edge."""
    start, end, odds = table["start"], table["end"], table["odds"]
    length = end[rows] - start[rows]
    reach = np.where(length > POOLED_REACH, np.minimum(length // POOLED_PART, POOLED_REACH), SAME_EVENT)
    own, other, apart = steps.near(rows, reach)
    starts, ends = np.array([start[rows[own]], start[other]]), np.array([end[rows[own]], end[other]])
    is_much_the_same = ends.min(axis=0) - starts.max(axis=0) > POOLED_OVERLAP * (ends.max(axis=0) - starts.min(axis=0))
    is_twin = _is_twin(table, rows[own], other)

    # Doubt about where one edge lies is no doubt that the event happened, so near readings add their odds.
    added = np.where(is_much_the_same & ~is_twin, np.exp(np.minimum(odds[other] - odds[rows[own]], 0)), 0)
    pooled = odds[rows] + np.log1p(np.bincount(own, added, len(rows)))
    rival, is_rival = np.full(len(rows), LEAST_ODDS), ~is_much_the_same & ~is_twin & (apart <= SAME_EVENT)
    np.maximum.at(rival, own[is_rival], odds[other[is_rival]].astype(float))
    return np.array([pooled, rival])


class _Claims:
    """The steps that chosen events have explained, as (position, blur, holder), in bins of `WIDEST_REACH`."""

    def __init__(self, table: Table, steps: StepIndex) -> None:
        self.table, self.positions = table, steps.positions
        self.bins: dict[int, list[tuple[int, int, int]]] = defaultdict(list)
        # This loop reads single values, which memory views give as quickly as lists, with no copy.
        self.sizes = table["edge_mw"].min(axis=1).data
        self.blocks, self.rounds = table["block"].data, table["round"].data

    def add(self, row: int, twin: int) -> None:
        """`row` holds its own steps and its twin's."""
        for position, blur in {step for each in {row, twin} for edge in self._steps(each) for step in edge}:
            claim, own_bin = (position, blur, row), position // WIDEST_REACH
            for place in (own_bin - 1, own_bin, own_bin + 1):
                self.bins[place].append(claim)

    def stage(self, row: int) -> int | None:
        """How many chosen events share its steps, or None if they leave no room for it."""
        at_onset, at_return = (self._holders(row, edge) for edge in self._steps(row))
        if at_onset & at_return:
            return None
        for edge_mw, holders in zip(self.table["edge_mw"][row].tolist(), (at_onset, at_return), strict=True):
            if holders and not self._has_room(row, edge_mw, holders):
                return None
        return len(at_onset) + len(at_return)

    def _holders(self, row: int, edge: list[tuple[int, int]]) -> set[int]:
        holders = set()
        for position, blur in edge:
            for its_position, its_blur, holder in self.bins.get(position // WIDEST_REACH, ()):
                if abs(its_position - position) <= SAME_EDGE + max(blur, its_blur):
                    # A search's first round has already been taken out of the steps that its second sees.
                    is_other_round = self.blocks[holder] == self.blocks[row] and self.rounds[holder] != self.rounds[row]
                    if not is_other_round:
                        holders.add(holder)
        return holders

    def _has_room(self, row: int, edge_mw: float, holders: set[int]) -> bool:
        own, used = self.sizes[row], sum(max(self.sizes[holder], 0) for holder in holders)
        return used > 0 and edge_mw - used > STAGE_LEFT * own and own > LEAST_STAGE * used

    def _steps(self, row: int) -> list[list[tuple[int, int]]]:
        """By edge, the position and blur of each step."""
        edges = zip(self.positions[row].tolist(), self.table["blur"][row].tolist(), strict=True)
        return [[(position, blur) for position in positions if position != NO_STEP] for positions, blur in edges]
