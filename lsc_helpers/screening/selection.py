"""Choose among overlapping proposals, so that each step in the readings is explained once."""

from collections import defaultdict
from itertools import pairwise

import numpy as np

from lsc_helpers.screening.table import Table, spread, take
from lsc_helpers.study.time import DAY

SAME_EDGE = 4
SAME_EVENT = 3
POOLED_OVERLAP = 0.5
POOLED_REACH = 5 * DAY
LEAST_ODDS = -9.0
# Stages share an edge. What the earlier ones leave of it must be this share of the next, which in turn must be this
# share of what they took.
STAGE_LEFT = 0.6
LEAST_STAGE = 0.15
WIDEST_BLUR = 8 * DAY
BATCH = 4000
_READ = ("start", "end", "odds", "evidence", "members", "legs", "blur", "edge_mw", "block", "round")


def select(table: Table, length: int, most: int) -> Table:
    """Up to `most` events, by the ranker's `odds`. Of proposals that are one event, the best-evidenced route is kept.

    pooled_odds: with those of its near readings added. rival_odds: the best other use of either edge, less its own.
    stage: how many better events share one of its edges.
    """
    (likely,) = np.nonzero(table["odds"] > LEAST_ODDS)
    likely = likely[np.argsort(-table["odds"][likely], kind="stable")]
    ranked = take({name: table[name] for name in _READ}, likely)
    steps = _Steps(ranked, length)
    claims = _Claims(ranked, steps)
    chosen: list[tuple[int, int, int]] = []
    for rows in _batches(np.arange(len(likely))):
        for row, twins in zip(rows.tolist(), steps.twins(rows), strict=True):
            if len(chosen) < most and (stage := claims.stage(row)) is not None:
                best = next(twin for twin in twins if twin == row or claims.stage(twin) is not None)
                claims.add(best, row)
                chosen.append((row, best, stage))
        if len(chosen) >= most:
            break
    leaders, bests, stages = np.array(chosen, int).reshape(-1, 3).T
    odds, (pooled, rival) = ranked["odds"][leaders], np.hstack([steps.other_odds(rows) for rows in _batches(leaders)])
    context = {"odds": odds, "pooled_odds": pooled, "rival_odds": rival - odds, "stage": stages}
    return take(table, likely[bests]) | {name: values.astype("float32") for name, values in context.items()}


def _batches(rows: np.ndarray) -> list[np.ndarray]:
    return np.array_split(rows, len(rows) // BATCH + 1)


class _Steps:
    """Every step of every proposal as one number, from its substation, its direction and its stamp.

    numbers: by proposal, edge and leg, with -1 for none.
    """

    def __init__(self, table: Table, length: int) -> None:
        self.table, times = table, np.column_stack([table["start"], table["end"]])[:, :, None]
        directed = (2 * table["members"] + (table["legs"] > 0))[:, None] ^ np.array([[0], [1]])
        is_step = (table["members"][:, None] >= 0) & (times < length)
        self.numbers = np.where(is_step, directed * (length + WIDEST_BLUR + 1) + times, -1)
        order = np.argsort(self.numbers[is_step])
        self.rows, self.line = np.nonzero(is_step)[0][order], self.numbers[is_step][order]

    def twins(self, rows: np.ndarray) -> list[list[int]]:
        """For each, those that differ from it only in their route, itself too, best evidence first."""
        own, others, _ = self._near(rows, np.full(len(rows), SAME_EVENT), edges=1)
        own, others = (each[self._is_twin(rows[own], others)] for each in (own, others))
        ordered = others[np.lexsort((-self.table["evidence"][others], own))].tolist()
        return [ordered[first:last] for first, last in pairwise(own.searchsorted(np.arange(len(rows) + 1)).tolist())]

    def other_odds(self, rows: np.ndarray) -> np.ndarray:
        """Their pooled odds, and their best rivals'."""
        start, end, odds = (self.table[name] for name in ("start", "end", "odds"))
        # The edges of a long event can be days out and leave it much the same event.
        length = end[rows] - start[rows]
        own, others, apart = self._near(
            rows, np.where(length > POOLED_REACH, np.minimum(length // 10, POOLED_REACH), SAME_EVENT)
        )
        starts, ends = np.array([start[rows[own]], start[others]]), np.array([end[rows[own]], end[others]])
        is_near = ends.min(axis=0) - starts.max(axis=0) > POOLED_OVERLAP * (ends.max(axis=0) - starts.min(axis=0))
        is_other = ~self._is_twin(rows[own], others)
        # Doubt about where one edge lies is no doubt that the event happened, so near readings add their odds.
        added = np.exp(np.minimum(odds[others] - odds[rows[own]], 0)) * (is_near & is_other)
        rival, is_rival = np.full(len(rows), LEAST_ODDS), ~is_near & is_other & (apart <= SAME_EVENT)
        np.maximum.at(rival, own[is_rival], odds[others[is_rival]].astype(float))
        return np.array([odds[rows] + np.log1p(np.bincount(own, added, len(rows))), rival])

    def _is_twin(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        start, end = (np.abs(self.table[edge][rows] - self.table[edge][others]) for edge in ("start", "end"))
        return np.asarray(np.maximum(start, end) <= SAME_EVENT)

    def _near(self, rows: np.ndarray, reach: np.ndarray, edges: int = 2) -> tuple[np.ndarray, ...]:
        """In order: a position in `rows`, a proposal with a like step within its `reach`, and how far off that is."""
        numbers = self.numbers[rows, :edges]
        own, numbers = np.nonzero(numbers >= 0)[0], numbers[numbers >= 0]
        step, places = spread(*self.line.searchsorted([numbers - reach[own], numbers + reach[own] + 1]))
        shape = len(rows) + 1, len(self.numbers) + 1, POOLED_REACH + 1
        found = own[step], self.rows[places], np.abs(self.line[places] - numbers[step])
        ordered = np.sort(np.ravel_multi_index(found, shape))
        return np.unravel_index(ordered[np.diff(ordered // shape[2], prepend=-1) > 0], shape)


class _Claims:
    """The steps that chosen events have explained, as (number, blur, row), in bins of `WIDEST_BLUR` numbers."""

    def __init__(self, table: Table, steps: _Steps) -> None:
        self.table, self.numbers = table, steps.numbers
        self.bins: dict[int, list[tuple[int, int, int]]] = defaultdict(list)
        self.sizes: list[float] = table["edge_mw"].min(axis=1).tolist()
        self.rounds: list[int] = (2 * table["block"] + table["round"]).tolist()

    def add(self, row: int, twin: int) -> None:
        for number, blur in {step for each in {row, twin} for edge in self._steps(each) for step in edge}:
            for place in range(number // WIDEST_BLUR - 1, number // WIDEST_BLUR + 2):
                self.bins[place].append((number, blur, row))

    def stage(self, row: int) -> int | None:
        """How many chosen events share its steps, or None if they leave no room for it."""
        # One search's first round has already been taken out of the steps that its second sees.
        other_round, own = self.rounds[row] ^ 1, self.sizes[row]
        holders = [
            {
                holder
                for number, blur in edge
                for at, its_blur, holder in self.bins.get(number // WIDEST_BLUR, ())
                if abs(at - number) <= SAME_EDGE + max(blur, its_blur) and self.rounds[holder] != other_round
            }
            for edge in self._steps(row)
        ]
        if holders[0] & holders[1]:
            return None
        for edge_mw, sharing in zip(self.table["edge_mw"][row].tolist(), holders, strict=True):
            if sharing:
                used = sum(max(self.sizes[holder], 0) for holder in sharing)
                if not (edge_mw - used > STAGE_LEFT * own and own > LEAST_STAGE * used > 0):
                    return None
        return len(holders[0]) + len(holders[1])

    def _steps(self, row: int) -> list[list[tuple[int, int]]]:
        edges = zip(self.numbers[row].tolist(), self.table["blur"][row].tolist(), strict=True)
        return [[(number, blur) for number in numbers if number >= 0] for numbers, blur in edges]
