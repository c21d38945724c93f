"""Propose events for one donor: find its edges, then pair each onset with its likeliest returns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lsc_helpers.expected.edges import ANY_RAMP
from lsc_helpers.expected.levels import GRADUAL_DAYS
from lsc_helpers.expected.smoothing import running_max
from lsc_helpers.screening.neighbourhood import GRADUAL, Neighbourhood
from lsc_helpers.screening.table import Table, range_max, spread, stack
from lsc_helpers.study.time import DAY, YEAR

LEAST_EDGE_UNITS = 2.4
# A glance tries only the edges of so many units, and this share of the usual number of pairs.
GLANCE_UNITS, GLANCE_SHARE = 3.0, 0.35
SHORTEST = 3
# So many of a year's edges are tried against returns so many stamps on. Long shifts have a shortlist of their own.
BRIEF_REACHES = ((400, SHORTEST, 16 * DAY),)
LONG_REACHES = ((90, 16 * DAY, 95 * DAY), (40, 95 * DAY, np.inf))
ENDS_PER_ONSET = 8
SHORTLIST = 6
LEVEL_WEIGHT = 0.6
BRIEF_A_YEAR, LONG_A_YEAR = 100, 28
OPEN_A_YEAR = 6
# A gain from an unmetered donor gets this share of the places.
GAINS_SHARE = 0.15
RECENT = (45 * DAY, 3 * DAY)
WEEKS, MONTHS = 15 * DAY, 135 * DAY
TAIL_FREEDOM = 6
RIVAL_REACHES = np.array([[DAY // 4], [3 * DAY // 2]])


@dataclass(frozen=True)
class _Edges:
    """Edges in one direction. `z` and `error` are by edge and simple route: the donor alone, or with one receiver.

    So are the moved level's running `total`, its means a day `before` and `after`, and its change over `weeks`,
    in noise units, and over `months`. strength: what they are ranked by.
    """

    stamp: np.ndarray
    ramp: np.ndarray
    z: np.ndarray
    error: np.ndarray
    total: np.ndarray
    before: np.ndarray
    after: np.ndarray
    weeks: np.ndarray
    months: np.ndarray
    strength: np.ndarray

    def mirrored(self) -> "_Edges":
        """The substation alone, seen as gaining from an unmetered donor."""
        total, before, after, months = (-part[:, :1] for part in (self.total, self.before, self.after, self.months))
        levels = total, before, after, self.weeks[:, :1], months
        return _Edges(self.stamp, self.ramp, self.z[:, :1], self.error[:, :1], *levels, self.z[:, :1])

    def lasting(self) -> "_Edges":
        """Ranked as one end of a long shift: by how the weeks around it agree, too."""
        agreed = np.clip(np.minimum(self.weeks, 2 * self.z), -3, 5)
        return replace(self, strength=np.maximum(self.z + 0.8 * agreed, 0.1))

    def support(self) -> np.ndarray:
        """How well each route explains each edge. A tie goes to the donor alone."""
        return np.ascontiguousarray(
            np.log(np.maximum(self.strength, 0.1)) + 0.03 * (np.arange(self.z.shape[1]) == 0), "float32"
        )

    def on_routes(self, rows: np.ndarray, route: np.ndarray, outside: np.ndarray) -> list[np.ndarray]:
        """The error, z, rarity, total and level outside of these edges, each on its route."""
        at = route * len(self.stamp) + rows
        return [part.T.take(at) for part in (self.error, self.z, self._rarity(), self.total, outside)]

    def _rarity(self) -> np.ndarray:
        """Log-odds against noise, from each edge's rank on each route. Real tails are too heavy for any formula."""
        rarity, by_rank = 1.5 * np.log(np.clip(self.strength, 0.1, 6)), np.log(np.arange(len(self.z), dtype="f4") + 3)
        for own, strength in zip(rarity.T, self.strength.T, strict=True):
            own[np.argsort(-strength)] -= by_rank
        return np.asarray(rarity, "float32")

    def prominence(self, rows: np.ndarray, route: np.ndarray) -> np.ndarray:
        """For each of `RIVAL_REACHES`, each edge's z over its strongest rival's in that direction and route."""
        z, offset = np.append(self.z.T * (self.ramp != GRADUAL), 0), route * len(self.stamp)
        low, high = offset + self.stamp.searchsorted(self.stamp[rows] + np.array([-RIVAL_REACHES, RIVAL_REACHES + 1]))
        own = offset + rows + 0 * RIVAL_REACHES
        rival = range_max(z, np.array([low, own + 1]), np.array([own, high])).max(axis=0)
        return np.asarray(self.z[rows, route] / np.maximum(rival, LEAST_EDGE_UNITS))

    @cached_property
    def ranked(self) -> np.ndarray:
        return np.argsort(-np.asfortranarray(self.strength).max(axis=1))

    def strongest(self, count: int) -> np.ndarray:
        return np.sort(self.ranked[:count])


def size_tolerance(stamps: np.ndarray) -> np.ndarray:
    """How far apart the two edges of a real transfer tend to be, as a share of its size. The moved load drifts."""
    return np.asarray(np.sqrt(0.15**2 + 0.32**2 * np.minimum(stamps / (14 * DAY), 1.5)), "float32")


def surprisal(z: np.ndarray) -> np.ndarray:
    """Log-odds against noise with heavy tails, so that one huge edge does not vouch for any partner."""
    return np.asarray((TAIL_FREEDOM + 1) / 2 * np.log1p(z * z / TAIL_FREEDOM))


def propose(around: Neighbourhood, horizon: int, at_a_glance: bool = False) -> Table:
    """The stamps and ramps of each event's edges. One that does not return within `horizon` stamps ends at the
    record's length. A glance is quicker, and sees only the plain events."""
    variance = around.level_noise[0] ** 2
    # Each simple route's moved level, as a weighted mean of the donor's loss and the receiver's gain.
    gain = np.r_[0, variance[0] / (variance[0] + variance[1:])]
    to_routes = np.diag(gain).astype("float32")
    to_routes[0] = gain - 1
    level_noise = np.sqrt(variance @ to_routes**2).astype("float32")
    falls, rises = _find_edges(around, to_routes, GLANCE_UNITS if at_a_glance else 0)
    years = max(around.length / YEAR, 1 if at_a_glance else 0.25) * (GLANCE_SHARE if at_a_glance else 1)
    parts = []
    for onsets, returns, share in ((falls, rises, 1.0), (rises.mirrored(), falls.mirrored(), GAINS_SHARE)):
        long = onsets.lasting(), returns.lasting()
        pairs = [
            _pair(onsets, returns, BRIEF_REACHES, level_noise, years, round(BRIEF_A_YEAR * years * share), horizon),
            _pair(*long, LONG_REACHES, level_noise, years, round(LONG_A_YEAR * years * share), horizon),
            _unreturned(long[0], around.length, round(OPEN_A_YEAR * years * share**0.5)),
        ]
        parts.append(_proposals(onsets, returns, stack(pairs), around.length))
    return stack(parts)


def _find_edges(around: Neighbourhood, to_routes: np.ndarray, least_units: float) -> tuple[_Edges, _Edges]:
    """Edges at which the donor falls, and at which it rises, judged together with any one neighbour."""
    stamps = np.flatnonzero(np.logical_or.reduce([member.notability > least_units for member in around.members]))
    z = np.stack([_along_simple_routes(around, *around.steps(stamps, ramp))[0].T for ramp in range(ANY_RAMP)])
    slow = np.concatenate([member.levels.gradual_stamps for member in around.members])
    slow_z = _along_simple_routes(around, *around.sizes(slow, np.full(len(slow), GRADUAL)))[0]
    found = []
    for sign, by_ramp in ((1, z.max(axis=1)), (-1, -z.min(axis=1))):
        best = np.zeros(around.length, "float32")
        best[stamps] = by_ramp.max(axis=0)
        (peak,) = np.nonzero(((best > LEAST_EDGE_UNITS) & (best >= running_max(best, 2)))[stamps])
        gradual = slow[(sign * slow_z).max(axis=1) > LEAST_EDGE_UNITS]
        order = np.argsort(np.r_[stamps[peak], gradual], kind="stable")
        at = np.r_[stamps[peak], gradual][order]
        ramp = np.r_[by_ramp[:, peak].argmax(axis=0), np.full(len(gradual), GRADUAL)][order]
        sized, error = _along_simple_routes(around, *around.sizes(at, ramp))
        totals = np.column_stack([member.levels.totals[at] for member in around.members])
        off = margin(ramp)
        days = around.levels(np.array([at - off - DAY, at + off]), np.array([at - off, at + off + DAY]), robust=False)
        spans = np.array([[WEEKS], [MONTHS]])
        weeks, months = (
            around.levels(at + 0 * spans, at + spans) - around.levels(at - spans, at + 0 * spans)
        ) @ to_routes
        weeks /= np.sqrt(around.level_noise[2] ** 2 @ to_routes**2)
        total, before, after = (part @ to_routes for part in (totals, *days))
        found.append(_Edges(at, ramp, sign * sized, error, total, before, after, sign * weeks, months, sign * sized))
    return found[0], found[1]


def margin(ramps: np.ndarray) -> np.ndarray:
    """The stamps either side of an edge in which the level may still be changing."""
    return np.where(ramps == GRADUAL, GRADUAL_DAYS * DAY // 2, 0)


def _along_simple_routes(around: Neighbourhood, z: np.ndarray, errors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """z (positive when the donor falls) and standard error of the moved MW."""
    # Members by stamps, with the donor's row first.
    inverse, z, errors = around.inverse_correlation, z.T, errors.T
    weights, steps = 1 / errors, z * errors
    pull = inverse @ z * weights
    own = inverse[0, 0] * weights[0] ** 2
    information = own + (np.diag(inverse)[:, None] * weights - 2 * inverse[0, :, None] * weights[0]) * weights
    information[0] = own
    moved = pull - pull[0]
    moved[0] = -pull[0]
    error = 1 / np.sqrt(information)
    joint = moved * error
    # A neighbour's own large step is not this donor's, if the donor plainly did not move to match.
    disagreement = (steps + steps[0]) * np.sign(joint) / np.sqrt(errors**2 + errors[0] ** 2)
    disagreement = np.maximum(disagreement - 0.3 * np.abs(joint), 0)
    disagreement[0] = 0
    return (joint / (1 + disagreement**2 / 12)).T, error.T


def _pair(
    onsets: _Edges,
    returns: _Edges,
    reaches: Sequence[tuple[int, int, float]],
    level_noise: np.ndarray,
    years: float,
    most: int,
    horizon: int,
) -> Table:
    firsts, lasts = [], []
    for a_year, nearest, furthest in reaches:
        reach = int(max(min(furthest, horizon), nearest))
        first, last = (edges.strongest(round(a_year * years)) for edges in (onsets, returns))
        rows, within = spread(*returns.stamp[last].searchsorted(onsets.stamp[first] + np.array([[nearest], [reach]])))
        firsts.append(first[rows])
        lasts.append(last[within])
    first, last = np.concatenate(firsts), np.concatenate(lasts)
    length = (returns.stamp[last] - onsets.stamp[first]).astype("float32")
    if (gradual := (onsets.ramp[first] == GRADUAL) | (returns.ramp[last] == GRADUAL)).any():
        first, last, length = (each[~gradual | (length > GRADUAL_DAYS * DAY)] for each in (first, last, length))
    route = (onsets.support().take(first, axis=0) + returns.support().take(last, axis=0)).argmax(axis=1)
    error_in, z_in, rarity_in, total_in, before = onsets.on_routes(first, route, onsets.before)
    error_out, z_out, rarity_out, total_out, after = returns.on_routes(last, route, returns.after)
    size_in, size_out = z_in * error_in, z_out * error_out
    allowed = error_in**2 + error_out**2 + size_tolerance(length) ** 2 * np.abs(size_in * size_out)
    fit = rarity_in + rarity_out - surprisal((size_in - size_out) / np.sqrt(allowed)) - 0.8 * np.log(length + DAY)
    size = (size_in + size_out) / 2
    inside = (total_out - total_in).astype("float32") / length
    noise = level_noise.take(route) * (1 + length / (10 * DAY)) ** 0.4
    # Close edges hide part of each other, so a short event's level may exceed what they show.
    most_held, doubt = np.where(length < DAY, size, np.inf), np.sqrt(noise**2 + (0.3 * size) ** 2)
    for outside in (before, after):
        held = np.minimum(inside - outside, most_held)
        fit += LEVEL_WEIGHT * (surprisal(np.clip(held / noise, 0, 3)) - surprisal((held - size) / doubt))
    order = np.argpartition(-fit, min(SHORTLIST * most, len(fit) - 1))[: SHORTLIST * most] if len(fit) else first
    order = order[np.argsort(-fit[order], kind="stable")]
    (rank_in, best_in), (rank_out, best_out) = _rank_within(first[order]), _rank_within(last[order])
    margin = fit[order] - fit[order[np.minimum(best_in, best_out)]]
    kept = np.flatnonzero((rank_in + 1) * (rank_out + 1) <= ENDS_PER_ONSET)[:most]
    rows = order[kept]
    return {"first": first[rows], "last": last[rows], "route": route[rows], "fit": fit[rows], "margin": margin[kept]}


def _proposals(onsets: _Edges, returns: _Edges, pairs: Table, length: int) -> Table:
    """`pairs` holds rows of the edges. A `last` of -1 has no return."""
    first, last, route = pairs["first"], pairs["last"], pairs["route"]
    (ended,) = np.nonzero(last >= 0)
    start, start_ramp, prominence = onsets.stamp[first], onsets.ramp[first], onsets.prominence(first, route)
    end, end_ramp, last = np.full(len(first), length), start_ramp.copy(), last[ended]
    end[ended], end_ramp[ended] = returns.stamp[last], returns.ramp[last]
    prominence[:, ended] = np.minimum(prominence[:, ended], returns.prominence(last, route[ended]))
    return {
        "start": start,
        "end": end,
        "start_ramp": start_ramp,
        "end_ramp": end_ramp,
        "hours_prominence": prominence[0],
        "day_prominence": prominence[1],
        "pair_fit": pairs["fit"],
        "pair_margin": pairs["margin"],
    }


def _rank_within(groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How many earlier rows have the same group, and which is the earliest."""
    rows = np.arange(len(groups))
    ordered, order = np.divmod(np.sort(groups * len(groups) + rows), max(len(groups), 1))
    earliest = np.maximum.accumulate(rows * (np.diff(ordered, prepend=-1) > 0))
    found = np.empty((2, len(groups)), int)
    found[:, order] = rows - earliest, order[earliest]
    return found[0], found[1]


def _unreturned(onsets: _Edges, length: int, most: int) -> Table:
    """The record's strongest onsets, those that the next months bear out best, and the strongest recent ones."""
    ranked = onsets.ranked
    lasting = np.minimum(onsets.z, 0.7 * onsets.months / onsets.error).max(axis=1)
    recent = (ranked[onsets.stamp[ranked] > length - stamps][:OPEN_A_YEAR] for stamps in RECENT)
    kept = np.unique(np.concatenate([ranked[:most], np.argsort(-lasting, kind="stable")[:most], *recent]))
    kept = kept[onsets.stamp[kept] <= length - SHORTEST]
    zeros = np.zeros(len(kept))
    return {"first": kept, "last": 0 * kept - 1, "route": onsets.z[kept].argmax(axis=1), "fit": zeros, "margin": zeros}
