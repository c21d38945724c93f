"""Pair each onset with its likeliest returns. This is a cheap shortlist: the ranker makes the real choice."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lsc_helpers.expected.levels import GRADUAL_DAYS
from lsc_helpers.expected.ramps import GRADUAL
from lsc_helpers.expected.scales import to_power
from lsc_helpers.screening.route_edges import OnRoute, RouteEdges
from lsc_helpers.study.runs import positions_in
from lsc_helpers.study.time import DAY

# A transfer's two edges differ by this share at once, and by this one more after so long, up to this many times that.
EDGE_TOLERANCE, DRIFT_TOLERANCE, DRIFT_STAMPS, MOST_DRIFTS = 0.15, 0.32, 14 * DAY, 1.5
TAIL_FREEDOM = 6
# A pair's prior falls as its length to this power.
LENGTH_EXPONENT = 0.8
# How much the level between the edges counts, against the day before and again against the day after.
LEVEL_WEIGHT = 0.6
# A level counts for up to this many noise units, and may differ from the edges by this share.
MOST_LEVEL_UNITS, LEVEL_TOLERANCE = 3, 0.3
# A level's noise grows with its length in such spans, to this power.
LEVEL_NOISE_STAMPS, LEVEL_NOISE_EXPONENT = 10 * DAY, 0.4
# So many times the wanted number of pairs are sorted.
SHORTLIST = 6
# A pair is kept if its rank at its onset, times its rank at its return, is at most this.
MOST_RANK_PRODUCT = 8


class Reach(NamedTuple):
    """The strongest `edges` onsets are tried against as many returns, from `nearest` to `furthest` stamps later."""

    edges: int
    nearest: int
    furthest: int


class Pairs(NamedTuple):
    """onset, back: rows of the onsets and the returns, with -1 for no return. route: the simple route that fits best.

    fit: rough log-odds. margin: that, less the best of any pair that shares an edge with it.
    """

    onset: np.ndarray
    back: np.ndarray
    route: np.ndarray
    fit: np.ndarray
    margin: np.ndarray


def size_tolerance(stamps: np.ndarray) -> np.ndarray:
    """How far apart the two edges of a real transfer tend to be, as a share of its size. The moved load drifts."""
    drifts = np.minimum(stamps / DRIFT_STAMPS, MOST_DRIFTS)
    return np.asarray(np.sqrt(EDGE_TOLERANCE**2 + DRIFT_TOLERANCE**2 * drifts), "float32")


def surprisal(z: np.ndarray) -> np.ndarray:
    """Log-odds against Student-t noise, whose heavy tails keep one huge edge from vouching for any partner."""
    return np.asarray((TAIL_FREEDOM + 1) / 2 * np.log(1 + z * z / TAIL_FREEDOM))


def pair_edges(
    onsets: RouteEdges, returns: RouteEdges, reaches: Sequence[Reach], level_noise: np.ndarray, most: int
) -> Pairs:
    """Up to `most` pairs, best first. `level_noise` is a day's, in MW by route."""
    onset, back = _within_reach(onsets, returns, reaches)
    length = (returns.stamp[back] - onsets.stamp[onset]).astype("float32")
    route = (onsets.support().take(onset, axis=0) + returns.support().take(back, axis=0)).argmax(axis=1)
    fit = _pair_fit(onsets.on_routes(onset, route), returns.on_routes(back, route), length, level_noise.take(route))
    rows, margin = _best_pairs(onset, back, fit, most)
    return Pairs(onset[rows], back[rows], route[rows], fit[rows], margin)


def _within_reach(onsets: RouteEdges, returns: RouteEdges, reaches: Sequence[Reach]) -> tuple[np.ndarray, np.ndarray]:
    """The onset's and the return's row, for every pair worth trying."""
    onset_rows, back_rows = [], []
    for reach in reaches:
        starts, ends = onsets.strongest(reach.edges), returns.strongest(reach.edges)
        bounds = onsets.stamp[starts] + np.array([[reach.nearest], [reach.furthest]])
        of_start, of_end = positions_in(*returns.stamp[ends].searchsorted(bounds))
        onset_rows.append(starts[of_start])
        back_rows.append(ends[of_end])
    onset, back = np.concatenate(onset_rows), np.concatenate(back_rows)
    is_gradual = (onsets.ramp[onset] == GRADUAL) | (returns.ramp[back] == GRADUAL)
    has_room = ~is_gradual | (returns.stamp[back] - onsets.stamp[onset] > GRADUAL_DAYS * DAY)
    return onset[has_room], back[has_room]


def _pair_fit(onset: OnRoute, back: OnRoute, length: np.ndarray, day_noise: np.ndarray) -> np.ndarray:
    """Both edges are rare, they are alike in size, they are close, and the level between them agrees."""
    size_in, size_out = onset.z * onset.error, back.z * back.error
    allowed = onset.error**2 + back.error**2 + size_tolerance(length) ** 2 * np.abs(size_in * size_out)
    mismatch = surprisal((size_in - size_out) / np.sqrt(allowed))
    fit = onset.rarity + back.rarity - mismatch - LENGTH_EXPONENT * np.log(length + DAY)

    size, inside = (size_in + size_out) / 2, (back.total - onset.total).astype("float32") / length
    noise = day_noise * to_power(1 + length / LEVEL_NOISE_STAMPS, LEVEL_NOISE_EXPONENT)
    doubt = np.sqrt(noise**2 + (LEVEL_TOLERANCE * size) ** 2)
    # Close edges hide part of each other, so a short event's level may exceed what they show.
    most_held = np.where(length < DAY, size, np.inf)
    for outside in (onset.before, back.after):
        held = np.minimum(inside - outside, most_held)
        fit += LEVEL_WEIGHT * (surprisal(np.clip(held / noise, 0, MOST_LEVEL_UNITS)) - surprisal((held - size) / doubt))
    return np.asarray(fit)


def _best_pairs(onset: np.ndarray, back: np.ndarray, fit: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows to keep and their margins. No one edge may fill the list."""
    if not len(fit):
        return onset, fit
    order = np.argpartition(-fit, min(SHORTLIST * most, len(fit) - 1))[: SHORTLIST * most]
    order = order[np.argsort(-fit[order], kind="stable")]
    (rank_in, best_in), (rank_out, best_out) = _rank_within(onset[order]), _rank_within(back[order])
    margin = fit[order] - fit[order[np.minimum(best_in, best_out)]]
    kept = np.flatnonzero(rank_in * rank_out <= MOST_RANK_PRODUCT)[:most]
    return order[kept], margin[kept]


def _rank_within(groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row: its place among the rows of its group, from 1, and the group's first row."""
    order = np.argsort(groups, kind="stable")
    group_starts = groups[order].searchsorted(groups[order])
    rank, first_row = np.empty((2, len(groups)), int)
    rank[order] = np.arange(len(groups)) - group_starts + 1
    first_row[order] = order[group_starts]
    return rank, first_row
