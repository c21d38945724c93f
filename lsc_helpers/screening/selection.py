"""Choose among overlapping proposals, so that each step in the readings is explained once."""

from bisect import bisect_left, insort
from collections import defaultdict

import numpy as np

from lsc_helpers.screening.table import Table, take

SAME_EDGE = 4
SAME_EVENT = 3
# Staged shifts share an edge. What is left of it must be this share of the later stage.
STAGE_LEFT = 0.6

# A substation's column, the stamp, and whether its load goes up.
_Edge = tuple[int, int, bool]


def select(table: Table, length: int, most: int) -> Table:
    """Up to `most` events, best score first. Of proposals that are one event, the best-evidenced route is kept."""
    order = np.argsort(-table["score"], kind="stable")
    by_start = np.argsort(table["start"], kind="stable")
    starts = table["start"][by_start]
    # A substation's column and direction as one number.
    signed = np.where(table["members"] >= 0, 2 * table["members"] + (table["legs"] > 0), -1)
    claims: dict[tuple[int, bool], list[tuple[int, float]]] = defaultdict(list)

    def edges(row: int) -> list[tuple[_Edge, float]]:
        sides = [(int(table["start"][row]), True), (int(table["end"][row]), False)]
        return [
            ((column, stamp, (mw > 0) == is_onset), abs(mw))
            for column, mw in zip(table["members"][row].tolist(), table["legs"][row].tolist(), strict=True)
            if column >= 0
            for stamp, is_onset in sides
            if stamp < length
        ]

    def claimed_mw(column: int, stamp: int, up: bool) -> float:
        claimed = claims[column, up]
        near = claimed[bisect_left(claimed, (stamp - SAME_EDGE,)) : bisect_left(claimed, (stamp + SAME_EDGE + 1,))]
        return sum(mw for _, mw in near)

    def is_free(row: int) -> bool:
        taken = {stamp for (column, stamp, up), _ in edges(row) if claimed_mw(column, stamp, up)}
        if len(taken) != 1 or table["end"][row] == length:
            return not taken
        (stamp,) = taken
        is_onset = stamp == table["start"][row]
        shared, own = table["lead_steps"][row][:: 1 if is_onset else -1]
        used = claimed_mw(table["lead"][row], stamp, (shared > 0) == is_onset)
        return bool(used and abs(shared) - used > STAGE_LEFT * abs(own) and abs(own) > 0.25 * used)

    chosen, scores = [], []
    for row in order:
        if len(chosen) >= most:
            break
        if not is_free(row):
            continue
        near = by_start[slice(*starts.searchsorted(table["start"][row] + np.array([-SAME_EVENT, SAME_EVENT + 1])))]
        near = near[np.abs(table["end"][near] - table["end"][row]) <= SAME_EVENT]
        twins = near[(signed[near, :, None] == signed[row][signed[row] >= 0]).any(axis=(1, 2))]
        best = next(twin for twin in twins[np.argsort(-table["evidence"][twins])] if twin == row or is_free(twin))
        lead_mw = float(np.abs(table["lead_steps"][row]).min())
        claimed = {
            (column, up, stamp == table["start"][each]): (stamp, mw)
            for each in (row, best)
            for (column, stamp, up), mw in edges(each)
        }
        for (column, up, _), (stamp, mw) in claimed.items():
            insort(claims[column, up], (stamp, lead_mw + 1e-9 if column == table["lead"][row] else mw))
        chosen.append(best)
        scores.append(table["score"][row])
    return take(table, np.array(chosen, int)) | {"score": np.array(scores, float)}
