"""Choose among overlapping proposals, so that each step in the readings is explained once."""

from bisect import bisect_left, insort
from collections import defaultdict

import numpy as np

from lsc_helpers.screening.table import Table, take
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


def select(table: Table, length: int, most: int) -> Table:
    """Up to `most` events, by the ranker's `odds`. Of proposals that are one event, the best-evidenced route is kept.

    pooled_odds: with those of its near readings added. rival_odds: the best other use of either edge, less its own.
    stage: how many better events share one of its edges.
    """
    table = take(table, np.flatnonzero(table["odds"] > LEAST_ODDS))
    proposals, claims = _Proposals(table, length), _Claims(table, length)
    chosen: list[int] = []
    context = []
    for row in np.argsort(-table["odds"], kind="stable").tolist():
        if len(chosen) >= most:
            break
        if (stage := claims.stage(row)) is not None:
            twins, pooled, rival = proposals.around(row)
            best = next(twin for twin in twins if twin == row or claims.stage(twin) is not None)
            claims.add(best, row)
            chosen.append(best)
            context.append((table["odds"][row], pooled, rival - table["odds"][row], stage))
    columns = np.array(context, "float32").reshape(-1, 4).T
    return take(table, np.array(chosen, int)) | dict(
        zip(("odds", "pooled_odds", "rival_odds", "stage"), columns, strict=True)
    )


class _Proposals:
    """Looks up the other readings of an event."""

    def __init__(self, table: Table, length: int) -> None:
        self.table = table
        # Every step of every proposal as one number, from its substation, its direction and its stamp.
        directed = 2 * table["members"] + (table["legs"] > 0)
        steps = [
            (directed ^ flip) * (length + POOLED_REACH + 1) + table[edge][:, None]
            for flip, edge in enumerate(("start", "end"))
        ]
        is_step = [table["members"] >= 0, (table["members"] >= 0) & (table["end"] < length)[:, None]]
        self.steps = np.where(np.hstack(is_step), np.hstack(steps), -1)
        rows, places = np.nonzero(self.steps >= 0)
        order = np.argsort(self.steps[rows, places], kind="stable")
        self.rows, self.line = rows[order], self.steps[rows, places][order]

    def around(self, row: int) -> tuple[list[int], float, float]:
        """Its twins, which differ only in their route, best evidence first; its pooled odds; and its best rival's."""
        start, end, best = (self.table[name][row] for name in ("start", "end", "odds"))
        sharing = self._near(row, SAME_EVENT)
        # The edges of a long event can be days out and leave it much the same event.
        rows = self._near(row, min((end - start) // 10, POOLED_REACH)) if end - start > POOLED_REACH else sharing
        starts, ends, odds = (self.table[name][rows] for name in ("start", "end", "odds"))
        is_twin = (np.abs(starts - start) <= SAME_EVENT) & (np.abs(ends - end) <= SAME_EVENT)
        common = np.minimum(ends, end) - np.maximum(starts, start)
        is_near = common > POOLED_OVERLAP * (np.maximum(ends, end) - np.minimum(starts, start))
        # Doubt about where one edge lies is no doubt that the event happened, so near readings add their odds.
        pooled = np.logaddexp.reduce(np.minimum(odds[is_near & ~is_twin], best), initial=best)
        twins = rows[is_twin][np.argsort(-self.table["evidence"][rows[is_twin]], kind="stable")]
        is_rival = ~is_near & ~is_twin & np.isin(rows, sharing, assume_unique=True)
        return twins.tolist(), float(pooled), float(odds[is_rival].max(initial=LEAST_ODDS))

    def _near(self, row: int, reach: int) -> np.ndarray:
        """The proposals with a step like one of this one's, within `reach` stamps."""
        own = self.steps[row][self.steps[row] >= 0]
        bounds = self.line.searchsorted([own - reach, own + reach + 1]).T
        return np.unique(np.concatenate([self.rows[low:high] for low, high in bounds]))


class _Claims:
    """The steps that chosen events have explained: by substation and direction, (stamp, blur, row) in order of time."""

    def __init__(self, table: Table, length: int) -> None:
        self.length = length
        self.times = np.column_stack([table["start"], table["end"]]).tolist()
        self.members, self.gains = table["members"].tolist(), (table["legs"] > 0).tolist()
        self.blur, self.edge_mw = table["blur"].tolist(), table["edge_mw"].tolist()
        self.rounds = list(zip(table["block"].tolist(), table["round"].tolist(), strict=True))
        self.claimed: dict[tuple[int, bool], list[tuple[int, int, int]]] = defaultdict(list)

    def add(self, row: int, twin: int) -> None:
        for key, stamp, blur in {step for each in (row, twin) for edge in (0, 1) for step in self._steps(each, edge)}:
            insort(self.claimed[key], (stamp, blur, row))

    def stage(self, row: int) -> int | None:
        """How many chosen events share its steps, or None if they leave no room for it."""
        holders = [self._holders(row, edge) for edge in (0, 1)]
        if holders[0] & holders[1]:
            return None
        own = min(self.edge_mw[row])
        for edge_mw, sharing in zip(self.edge_mw[row], holders, strict=True):
            used = sum(max(min(self.edge_mw[holder]), 0) for holder in sharing)
            if sharing and not (edge_mw - used > STAGE_LEFT * own and own > LEAST_STAGE * used > 0):
                return None
        return len(holders[0]) + len(holders[1])

    def _holders(self, row: int, edge: int) -> set[int]:
        holders = set()
        for key, stamp, blur in self._steps(row, edge):
            claimed = self.claimed[key]
            near = claimed[bisect_left(claimed, (stamp - WIDEST_BLUR,)) : bisect_left(claimed, (stamp + WIDEST_BLUR,))]
            holders |= {holder for at, its_blur, holder in near if abs(at - stamp) <= SAME_EDGE + max(blur, its_blur)}
        # One search's first round has already been taken out of the steps that its second sees.
        block, own_round = self.rounds[row]
        return {holder for holder in holders if self.rounds[holder] != (block, 1 - own_round)}

    def _steps(self, row: int, edge: int) -> list[tuple[tuple[int, bool], int, int]]:
        if (stamp := self.times[row][edge]) >= self.length:
            return []
        legs = zip(self.members[row], self.gains[row], strict=True)
        return [((column, gains != edge), stamp, self.blur[row][edge]) for column, gains in legs if column >= 0]
