"""What the screen proposes in a world, marked against the world's truth."""

from typing import NamedTuple

import numpy as np

from lsc_helpers.screening.columns import Column
from lsc_helpers.screening.models import Network
from lsc_helpers.screening.screener import fleet_blocks, horizon, links_noise
from lsc_helpers.screening.search import search
from lsc_helpers.screening.table import Table, stack, take
from lsc_helpers.shifts.injection import Injection
from lsc_helpers.shifts.matching import FOUND, LEAST_OVERLAP
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY
from training.worlds import World, make_world

MARKS = {
    "true_mw": Column("MW", "A transfer's size if this is its best proposal, and otherwise 0"),
    "is_right": Column("0 or 1", "The ranker should choose it"),
    "is_example": Column("0 or 1", "It teaches the ranker. A transfer's other good proposals are not right or wrong"),
    "is_true": Column("0 or 1", "It has both of a transfer's edges, or else its size, half its time and one edge"),
    "transfer": Column("number", "Which transfer that is, or -1"),
    "is_planted": Column("0 or 1", "It uses an edge that was planted, so it is not an unlisted real event"),
    "is_real": Column("0 or 1", "Its world's readings are real"),
}
# An edge is over once this share of the transfer's usual size has moved. One that takes over a day is timed midway.
FULL_SHARE, SLOW_EDGE = 0.7, DAY
# Stages may show only as one gradual step. That is right within a day of a stage, and not wrong within three.
RIGHT_STAGE, NEAR_STAGE = DAY, 3 * DAY


class Marked(NamedTuple):
    table: Table
    stamps: int
    years: float


class _Truth(NamedTuple):
    """A transfer as a proposal should give it. slack: the stamps that each of its edges took, if it was slow."""

    start: int
    end: int
    slack: np.ndarray
    is_open: bool
    mw: float


class _Agreement(NamedTuple):
    """Of some proposals, those that have a transfer's onset; its return; both; enough of it to be true; and those that
    are it and its other stages in one gradual step, nearly and rightly."""

    starts: np.ndarray
    ends: np.ndarray
    is_good: np.ndarray
    is_true: np.ndarray
    is_near_whole: np.ndarray
    is_whole: np.ndarray


def marked_world(real: Study, number: int, ranker: Network | None = None) -> Marked:
    """The first round's proposals or, given a ranker, those of both rounds; with `MARKS`."""
    world = make_world(real, number)
    study = world.study
    table = stack(search(block, horizon(study), ranker) for block in fleet_blocks(links_noise(study, study.neighbours)))
    return Marked(table | marks(table, world), len(study.times), study.substation_years)


def marks(table: Table, world: World) -> Table:
    count, length = len(table["start"]), len(world.study.times)
    true_mw = np.zeros(count, "float32")
    is_good, is_right, is_true = np.zeros((3, count), bool)
    is_planted = world.lookalikes[[table["start"], table["end"]], table["lead"]].any(axis=0)
    transfer, route_of_onset, route_of_return = np.full((3, count), -1)
    # The stages of one job share one `Route`.
    routes = {id(each.route): number for number, each in enumerate(world.transfers)}
    by_leg = _rows_by_leg(table, len(world.study.ids))
    compared = {name: table[name] for name in ("start", "end", "blur", "gradual_edges", "mw")}

    for number, injection in enumerate(world.transfers):
        truth = _truth(injection, length, horizon(world.study))
        legs = list(zip(injection.route.columns, np.sign(injection.change.sum(axis=0)).tolist(), strict=True))
        rows = np.unique(np.concatenate([by_leg[column, sign or -1] for column, sign in legs]))
        agrees = _agreement(take(compared, rows), truth, length)
        if agrees.is_good.any():
            good = rows[agrees.is_good]
            best = good[np.lexsort((-table["evidence"][good], ~agrees.ends[agrees.is_good]))[0]]
            true_mw[best] = abs(injection.moved_mw)
            transfer[good] = number
        is_good[rows[agrees.is_good | agrees.is_near_whole]] = True
        is_true[rows[agrees.is_good | agrees.is_near_whole | agrees.is_true]] = True
        is_right[rows[agrees.is_whole]] = True
        transfer[is_true & (transfer < 0)] = number
        route_of_onset[rows[agrees.starts]] = routes[id(injection.route)]
        if not truth.is_open:
            route_of_return[rows[agrees.ends]] = routes[id(injection.route)]
        either_way = np.concatenate([by_leg[column, sign] for column, _ in legs for sign in (-1, 1)])
        is_planted[either_way[_uses_an_edge(take(compared, either_way), truth)]] = True

    # One stage's onset with another's return, while both are in force, is as good a reading as the true one.
    is_crossed = is_true & (route_of_onset >= 0) & (route_of_onset == route_of_return) & (table["edge_mismatch"] < 1)
    is_right |= true_mw > 0
    return {
        "true_mw": true_mw,
        "is_right": is_right,
        "is_example": is_right | ~(is_good | is_crossed),
        "is_true": is_true,
        "transfer": transfer,
        "is_planted": is_planted,
        "is_real": np.full(count, world.is_real),
    }


def _rows_by_leg(table: Table, substations: int) -> dict[tuple[int, int], np.ndarray]:
    """By substation, the proposals in which it gains (1) and those in which it loses (-1)."""
    signs = np.where(table["legs"] > 0, 1, -1)
    return {
        (column, sign): np.flatnonzero(((table["members"] == column) & (signs == sign)).any(axis=1))
        for column in range(substations)
        for sign in (-1, 1)
    }


def _truth(injection: Injection, length: int, horizon: int) -> _Truth:
    size = np.abs(injection.change[:, 0])
    (full,) = np.nonzero(size > FULL_SHARE * np.median(size[: 30 * DAY]))
    ramps = np.array([full[0], len(size) - 1 - full[-1]] if len(full) else [0, 0])
    slack = np.where(ramps > SLOW_EDGE, ramps, 0)
    is_open = injection.end == length or injection.end - injection.start > horizon
    end = length if is_open else injection.end - slack[1] // 2
    return _Truth(injection.start + slack[0] // 2, end, slack, is_open, size.mean())


def _agreement(proposals: Table, truth: _Truth, length: int) -> _Agreement:
    start, end, is_gradual = proposals["start"], proposals["end"], proposals["gradual_edges"] > 0
    start_slack, end_slack = (FOUND.onset_stamps + np.where(is_gradual[:, None], 0, proposals["blur"]) + truth.slack).T
    start_off, end_off, stamps = np.abs(start - truth.start), np.abs(end - truth.end), truth.end - truth.start
    starts, ends = start_off <= start_slack, end_off <= end_slack
    loose_end = max(FOUND.end_stamps if stamps > DAY else 0, FOUND.end_share_of_duration * stamps)
    is_good = starts & (ends | (end_off <= loose_end)) & ((end == length) == truth.is_open)

    common = np.minimum(end, truth.end) - np.maximum(start, truth.start)
    overlaps = common >= LEAST_OVERLAP * (np.maximum(end, truth.end) - np.minimum(start, truth.start))
    # Any two shifts that never end overlap, so those need the same day.
    is_anchored = (start_off <= start_slack + DAY) | (ends & (not truth.is_open))
    is_true = overlaps & is_anchored & (np.abs(np.log(proposals["mw"] / truth.mw)) < 1)

    holds_it = (end == length) & is_gradual & (proposals["mw"] > truth.mw / 2) & truth.is_open
    is_near_whole, is_whole = (holds_it & (start_off <= start_slack + reach) for reach in (NEAR_STAGE, RIGHT_STAGE))
    return _Agreement(starts, ends, is_good, is_true, is_near_whole, is_whole)


def _uses_an_edge(proposals: Table, truth: _Truth) -> np.ndarray:
    planted = [truth.start] if truth.is_open else [truth.start, truth.end]
    apart = np.abs(np.column_stack([proposals["start"], proposals["end"]])[:, :, None] - planted)
    return np.asarray((apart <= 2 * FOUND.onset_stamps + proposals["blur"][:, :, None]).any(axis=(1, 2)))
