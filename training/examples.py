"""What the screen proposes in a world, marked against the world's truth."""

from typing import NamedTuple

import numpy as np

from lsc_helpers.expected.noise import fit_noise
from lsc_helpers.screening.links import bounded
from lsc_helpers.screening.models import Network
from lsc_helpers.screening.screener import fleet_blocks, horizon
from lsc_helpers.screening.search import search
from lsc_helpers.screening.table import Table, stack
from lsc_helpers.shifts.matching import FOUND, LEAST_OVERLAP
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY
from training.worlds import World, make_world

MARKS = ("true_mw", "is_right", "is_example", "is_true", "transfer", "is_planted", "is_real")
SLOW_EDGE = DAY


class Marked(NamedTuple):
    table: Table
    stamps: int
    years: float


def marked_world(real: Study, number: int, ranker: Network | None = None) -> Marked:
    world = make_world(real, number)
    return Marked(marked_proposals(world, ranker), len(world.study.times), world.study.substation_years)


def marked_proposals(world: World, ranker: Network | None) -> Table:
    """The first round's proposals or, given a ranker, those of both rounds; with `MARKS`.

    true_mw: the transfer's MW if this is its best proposal. is_example: false for its other good ones, which are
    neither right nor wrong. is_right: the ranker should choose it.
    is_true: it is good, or has a transfer's size, half its time and one of its edges.
    transfer: which one, or -1. is_planted: it uses an edge that was planted.
    """
    study, length = world.study, len(world.study.times)
    blocks = fleet_blocks(fit_noise(study, bounded(study.linked)))
    table = stack(search(block, horizon(study), ranker) for block in blocks)
    start, end = table["start"], table["end"]
    directed = np.where(table["members"] >= 0, 2 * table["members"] + (table["legs"] > 0), -1)
    at_step = {key: np.flatnonzero((directed == key).any(axis=1)) for key in range(2 * len(study.ids))}
    true_mw = np.zeros(len(start), "float32")
    is_good, is_right, is_true = np.zeros((3, len(start)), bool)
    is_planted = world.lookalikes[[start, end], table["lead"]].any(axis=0)
    transfer, onset_of, return_of = np.full((3, len(start)), -1)
    routes = {id(each.route): number for number, each in enumerate(world.transfers)}
    for number, each in enumerate(world.transfers):
        keys = 2 * np.array(each.route.columns) + (each.change.sum(axis=0) > 0)
        rows, opposite = (np.unique(np.concatenate([at_step[key] for key in keys ^ flip])) for flip in (0, 1))
        size = np.abs(each.change[:, 0])
        full = np.flatnonzero(size > 0.7 * np.median(size[: 30 * DAY]))
        ramps = [full[0], len(size) - 1 - full[-1]] if len(full) else [0, 0]
        lasts = each.end == length or each.end - each.start > horizon(study)
        is_slow = [ramp > SLOW_EDGE for ramp in ramps]
        first, last = (
            each.start + ramps[0] * is_slow[0] // 2,
            length if lasts else each.end - ramps[1] * is_slow[1] // 2,
        )
        slack = (
            FOUND.onset_stamps + table["blur"][rows] * (table["gradual"][rows, None] == 0) + np.multiply(ramps, is_slow)
        )
        off = np.abs(start[rows] - first), np.abs(end[rows] - last)
        starts, ends = off[0] <= slack[:, 0], off[1] <= slack[:, 1]
        loose = max(FOUND.end_stamps * (last - first > DAY), FOUND.end_share_of_duration * (last - first))
        good = rows[starts & (ends | (off[1] <= loose)) & ((end[rows] == length) == lasts)]
        if len(good):
            best = good[np.lexsort((-table["evidence"][good], ~np.isin(good, rows[ends])))[0]]
            true_mw[best] = abs(each.moved_mw)
        common = np.minimum(end[rows], last) - np.maximum(start[rows], first)
        is_good[good] = is_true[good] = True
        transfer[good] = number
        overlaps = common >= LEAST_OVERLAP * (np.maximum(end[rows], last) - np.minimum(start[rows], first))
        # Any two shifts that never end overlap, so those need the same day.
        anchored = (off[0] <= slack[:, 0] + DAY) | (ends & (not lasts))
        is_true[rows[overlaps & anchored & (np.abs(np.log(table["mw"][rows] / size.mean())) < 1)]] = True
        if lasts:
            # Stages a day or two apart may show only as one gradual step, which is then larger than any of them.
            is_whole = (end[rows] == length) & (table["gradual"][rows] > 0) & (table["mw"][rows] > 0.5 * size.mean())
            near = rows[is_whole & (off[0] <= slack[:, 0] + 3 * DAY)]
            is_good[near] = is_true[near] = is_right[rows[is_whole & (off[0] <= slack[:, 0] + DAY)]] = True
        transfer[is_true & (transfer < 0)] = number
        onset_of[rows[starts]] = return_of[rows[ends & (not lasts)]] = routes[id(each.route)]
        both = np.r_[rows, opposite]
        apart = np.abs(np.array([start[both], end[both]])[:, :, None] - [first, *[last] * (not lasts)])
        is_planted[both[(apart <= 2 * FOUND.onset_stamps + table["blur"][both].T[:, :, None]).any(axis=(0, 2))]] = True
    # One stage's onset with another's return, while both are in force, is as good a reading as the true one.
    is_crossed = is_true & (onset_of >= 0) & (onset_of == return_of) & (table["edge_mismatch"] < 1)
    is_right |= true_mw > 0
    is_example = is_right | ~(is_good | is_crossed)
    marks = true_mw, is_right, is_example, is_true, transfer, is_planted, np.full(len(start), world.is_real)
    return table | dict(zip(MARKS, marks, strict=True))
