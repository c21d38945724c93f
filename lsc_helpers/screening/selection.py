"""Choose among overlapping proposals, so that each step in the readings is explained once."""

from bisect import bisect_left, insort
from collections import defaultdict

import numpy as np

from lsc_helpers.screening.table import Table, take

SAME_EDGE = 4
SAME_EVENT = 3
POOLED_OVERLAP = 0.5
RIPPLE = 0.2
# Stages of one shift share an edge. What the first leaves of it must be this share of the second, which in turn must
# be this share of the first.
STAGE_LEFT = 0.6
LEAST_STAGE = 0.25


def select(table: Table, length: int, most: int) -> Table:
    """Up to `most` events, ranked. Of proposals that are one event, the best-evidenced route is kept.

    `staged` marks those that share an edge with another stage.
    """
    proposals, claims = _Proposals(table), _Claims(table, length)
    chosen: list[int] = []
    scores, staged = [], set()
    for row in np.argsort(-table["score"], kind="stable"):
        if len(chosen) >= most:
            break
        if claims.allow(row) and not claims.is_ripple(row):
            best = next(twin for twin in proposals.twins(row) if twin == row or claims.allow(twin))
            if earlier_stages := claims.holders(best):
                staged |= {best, *earlier_stages}
            claims.add(best, row)
            chosen.append(best)
            scores.append(proposals.pooled_score(row))
    kept = take(table, np.array(chosen, int)) | {
        "score": np.array(scores, float),
        "staged": np.isin(chosen, list(staged)),
    }
    return take(kept, np.argsort(-kept["score"], kind="stable"))


class _Proposals:
    """Looks up the other readings of an event."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.sorted_by = {
            edge: (np.argsort(table[edge], kind="stable"), np.sort(table[edge])) for edge in ("start", "end")
        }
        # A substation's column and direction as one number.
        self.signed = np.where(table["members"] >= 0, 2 * table["members"] + (table["legs"] > 0), -1)

    def twins(self, row: int) -> np.ndarray:
        """Proposals with both edges the same, best evidence first. They differ in their route."""
        rows = self._sharing("start", row)
        rows = rows[np.abs(self.table["end"][rows] - self.table["end"][row]) <= SAME_EVENT]
        return np.asarray(rows[np.argsort(-self.table["evidence"][rows], kind="stable")])

    def pooled_score(self, row: int) -> float:
        """Doubt about where one edge lies is no doubt that the event happened, so near readings add their odds."""
        rivals = np.union1d(self._sharing("start", row), self._sharing("end", row))
        starts, ends, scores = (self.table[name][rivals] for name in ("start", "end", "score"))
        start, end, score = (self.table[name][row] for name in ("start", "end", "score"))
        common, either = (
            np.minimum(ends, end) - np.maximum(starts, start),
            np.maximum(ends, end) - np.minimum(starts, start),
        )
        return float(np.logaddexp.reduce(np.minimum(scores[common > POOLED_OVERLAP * either], score)))

    def _sharing(self, edge: str, row: int) -> np.ndarray:
        rows, stamps = self.sorted_by[edge]
        stamp, own = self.table[edge][row], self.signed[row]
        near = rows[stamps.searchsorted(stamp - SAME_EVENT) : stamps.searchsorted(stamp + SAME_EVENT + 1)]
        return np.asarray(near[(self.signed[near, :, None] == own[own >= 0]).any(axis=(1, 2))])


class _Claims:
    """The steps that chosen events have explained: by substation and direction, (stamp, row) in order of time."""

    def __init__(self, table: Table, length: int) -> None:
        self.table, self.length = table, length
        self.claimed: dict[tuple[int, bool], list[tuple[int, int]]] = defaultdict(list)
        self.chosen: dict[int, list[int]] = defaultdict(list)

    def is_ripple(self, row: int) -> bool:
        """Whether it only traces the daily shape of a far larger chosen event around it, on the same substations."""
        start, end, mw, members = (self.table[name] for name in ("start", "end", "mw", "members"))
        hosts = np.array(self.chosen[members[row].max()], int)
        hosts = hosts[(start[hosts] <= start[row]) & (end[row] <= end[hosts]) & (mw[row] < RIPPLE * mw[hosts])]
        return any({*members[row]} <= {-1, *members[host]} for host in hosts)

    def add(self, row: int, twin: int) -> None:
        for column in self.table["members"][row]:
            if column >= 0:
                self.chosen[column].append(row)
        for column, up, stamp in {*self._edges(row), *self._edges(twin)}:
            insort(self.claimed[column, up], (stamp, row))

    def holders(self, row: int, only_stamp: int | None = None) -> set[int]:
        """The chosen events that explain any of this one's steps, or those at one edge."""
        holders: set[int] = set()
        for column, up, stamp in self._edges(row):
            if only_stamp in (None, stamp):
                claimed = self.claimed[column, up]
                near = slice(bisect_left(claimed, (stamp - SAME_EDGE,)), bisect_left(claimed, (stamp + SAME_EDGE + 1,)))
                holders.update(holder for _, holder in claimed[near])
        return holders

    def allow(self, row: int) -> bool:
        """Whether its steps are unexplained, or it is a further stage for which one edge has room."""
        if not (holders := self.holders(row)):
            return True
        table = self.table
        at_start, at_end = (bool(self.holders(row, table[edge][row])) for edge in ("start", "end"))
        if (
            at_start == at_end
            or table["end"][row] == self.length
            or {*table["lead"][list(holders)]} != {table["lead"][row]}
        ):
            return False
        shared, own = np.abs(table["lead_steps"][row][:: 1 if at_start else -1])
        used = np.abs(table["lead_steps"][list(holders)]).min(axis=1).sum()
        return bool(shared - used > STAGE_LEFT * own and own > LEAST_STAGE * used)

    def _edges(self, row: int) -> list[tuple[int, bool, int]]:
        sides = ((int(self.table["start"][row]), True), (int(self.table["end"][row]), False))
        return [
            (column, (mw > 0) == is_onset, stamp)
            for column, mw in zip(self.table["members"][row].tolist(), self.table["legs"][row].tolist(), strict=True)
            if column >= 0
            for stamp, is_onset in sides
            if stamp < self.length
        ]
