"""A donor's edges, each judged on every simple route: the donor alone, or the donor with one receiver."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lsc_helpers.expected.levels import DAY_NOISE, MONTH_NOISE, changing_stamps
from lsc_helpers.expected.ramps import ANY_RAMP, GRADUAL
from lsc_helpers.expected.smoothing import running_max
from lsc_helpers.screening.neighbourhood import Neighbourhood
from lsc_helpers.screening.table import range_max
from lsc_helpers.study.time import DAY, HOUR

LEAST_EDGE_UNITS = 2.4
# The spans over which the moved level is compared, either side of an edge.
WEEKS, MONTHS = 15 * DAY, 135 * DAY
# A long shift's edge gains this weight of the weeks' z, held to these bounds and to twice its own z.
WEEKS_WEIGHT, WEEKS_BOUNDS = 0.8, (-3, 5)
# Logs are taken of strengths within these bounds.
LEAST_STRENGTH, MOST_STRENGTH = 0.1, 6
# Added to the log strength of the donor alone, so that it wins a tie.
TIE_BREAK = 0.03
# An edge's log-odds against noise: this times its log strength, less the log of its rank counted from this.
STRENGTH_WEIGHT, FIRST_RANK = 1.5, 3
# A receiver's step may exceed the donor's by this share of their joint z. At this variance more, that z is halved.
ALLOWED_EXCESS, HALVING_VARIANCE = 0.3, 12
# An edge is compared with its rivals within hours, and within a day and a half.
RIVAL_REACHES = np.array([[6 * HOUR], [36 * HOUR]])


class OnRoute(NamedTuple):
    """Some edges, each on one route. The fields are those of `RouteEdges`."""

    z: np.ndarray
    error: np.ndarray
    rarity: np.ndarray
    total: np.ndarray
    before: np.ndarray
    after: np.ndarray


@dataclass(frozen=True)
class RouteEdges:
    """Edges in one direction, in time order. All but `stamp` and `ramp` are by edge and route.

    z, error: the moved MW in standard errors, and that standard error. strength: what edges are ranked by.
    total: the running total of the moved level, which is how far the donor is down and the receiver up, in MW.
    before, after: its mean over a day either side. weeks, months: its change over those, in noise units and in MW.
    """

    stamp: np.ndarray
    ramp: np.ndarray
    z: np.ndarray
    error: np.ndarray
    strength: np.ndarray
    total: np.ndarray
    before: np.ndarray
    after: np.ndarray
    weeks: np.ndarray
    months: np.ndarray

    def as_gains(self) -> "RouteEdges":
        """The substation alone, seen as gaining from an unmetered donor. Its rises are then the onsets."""
        alone = {name: getattr(self, name)[:, :1] for name in ("z", "error", "strength", "weeks")}
        turned = {name: -getattr(self, name)[:, :1] for name in ("total", "before", "after", "months")}
        return replace(self, **alone, **turned)

    def as_lasting(self) -> "RouteEdges":
        """Ranked as one end of a long shift: by how the weeks around it agree, too."""
        agreed = np.clip(np.minimum(self.weeks, 2 * self.z), *WEEKS_BOUNDS)
        return replace(self, strength=np.maximum(self.z + WEEKS_WEIGHT * agreed, LEAST_STRENGTH))

    @cached_property
    def ranked(self) -> np.ndarray:
        return np.argsort(-np.asfortranarray(self.strength).max(axis=1))

    def strongest(self, count: int) -> np.ndarray:
        return np.sort(self.ranked[:count])

    def support(self) -> np.ndarray:
        """How well each route explains each edge."""
        bonus = np.zeros(self.z.shape[1])
        bonus[0] = TIE_BREAK
        return np.ascontiguousarray(np.log(np.maximum(self.strength, LEAST_STRENGTH)) + bonus, "float32")

    def on_routes(self, rows: np.ndarray, route: np.ndarray) -> OnRoute:
        places = route * len(self.stamp) + rows
        parts = self.z, self.error, self._rarity(), self.total, self.before, self.after
        return OnRoute(*(part.T.take(places) for part in parts))

    def prominence(self, rows: np.ndarray, route: np.ndarray) -> np.ndarray:
        """For each of `RIVAL_REACHES`, each edge's z over its strongest sharp rival's in that direction and route."""
        # The routes are laid end to end, so that one search serves them all.
        sharp_z = np.append(np.where(self.ramp == GRADUAL, 0, self.z.T), 0)
        offset, stamps = route * len(self.stamp), self.stamp[rows]
        first = offset + self.stamp.searchsorted(stamps - RIVAL_REACHES)
        last = offset + self.stamp.searchsorted(stamps + RIVAL_REACHES + 1)
        own = np.broadcast_to(offset + rows, first.shape)
        rival = range_max(sharp_z, np.array([first, own + 1]), np.array([own, last])).max(axis=0)
        return np.asarray(self.z[rows, route] / np.maximum(rival, LEAST_EDGE_UNITS))

    def _rarity(self) -> np.ndarray:
        """Log-odds against noise, from each edge's rank on each route. Real tails are too heavy for any formula."""
        rarity = STRENGTH_WEIGHT * np.log(np.clip(self.strength, LEAST_STRENGTH, MOST_STRENGTH))
        log_ranks = np.log(np.arange(len(self.z), dtype="float32") + FIRST_RANK)
        for route_rarity, strength in zip(rarity.T, self.strength.T, strict=True):
            route_rarity[np.argsort(-strength)] -= log_ranks
        return np.asarray(rarity, "float32")


def route_weights(around: Neighbourhood) -> np.ndarray:
    """Members by routes. A route's moved level is the least noisy mean of the donor's loss and the receiver's gain."""
    variance = around.level_noise[DAY_NOISE] ** 2
    of_receiver = np.r_[0, variance[0] / (variance[0] + variance[1:])]
    weights = np.diag(of_receiver).astype("float32")
    weights[0] = of_receiver - 1
    return weights


def route_noise(around: Neighbourhood, row: int) -> np.ndarray:
    """MW by route: the noise of its moved level, for one row of `level_noise`."""
    return np.asarray(np.sqrt(around.level_noise[row] ** 2 @ route_weights(around) ** 2))


def find_edges(around: Neighbourhood, least_units: float) -> tuple[RouteEdges, RouteEdges]:
    """The edges at which the donor falls, and those at which it rises. Some member must step by `least_units`."""
    stamps = np.flatnonzero(np.logical_or.reduce([member.notability > least_units for member in around.members]))
    # By ramp, route and stamp.
    steps = (np.split(each, ANY_RAMP) for each in around.steps(stamps, np.arange(ANY_RAMP)[:, None]))
    z = np.stack([_along_simple_routes(around, *on_ramp)[0].T for on_ramp in zip(*steps, strict=True)])
    slow = np.concatenate([member.levels.gradual_stamps for member in around.members])
    slow_z = _along_simple_routes(around, *around.sizes(slow, np.full(len(slow), GRADUAL)))[0]

    found = []
    for sign, by_ramp in ((1, z.max(axis=1)), (-1, -z.min(axis=1))):
        best = np.zeros(around.length, "float32")
        best[stamps] = by_ramp.max(axis=0)
        is_peak = ((best > LEAST_EDGE_UNITS) & (best >= running_max(best, HOUR)))[stamps]
        gradual = slow[(sign * slow_z).max(axis=1) > LEAST_EDGE_UNITS]
        edge_stamps = np.r_[stamps[is_peak], gradual]
        ramps = np.r_[by_ramp[:, is_peak].argmax(axis=0), np.full(len(gradual), GRADUAL)]
        order = np.argsort(edge_stamps, kind="stable")
        found.append(_measured(around, edge_stamps[order], ramps[order], sign))
    return found[0], found[1]


def _measured(around: Neighbourhood, stamps: np.ndarray, ramps: np.ndarray, sign: int) -> RouteEdges:
    """`sign` is 1 where the donor falls, and -1 where it rises."""
    weights = route_weights(around)
    z, error = _along_simple_routes(around, *around.sizes(stamps, ramps))
    total = np.column_stack([member.levels.totals[stamps] for member in around.members]) @ weights
    day_starts = np.array([stamps - changing_stamps(ramps) - DAY, stamps + changing_stamps(ramps)])
    before, after = (day @ weights for day in around.levels(day_starts, day_starts + DAY, robust=False))
    spans = np.array([[WEEKS], [MONTHS]])
    edges = np.broadcast_to(stamps, (len(spans), len(stamps)))
    weeks, months = (around.levels(edges, edges + spans) - around.levels(edges - spans, edges)) @ weights
    weeks /= route_noise(around, MONTH_NOISE)
    return RouteEdges(stamps, ramps, sign * z, error, sign * z, total, before, after, sign * weeks, months)


def _along_simple_routes(around: Neighbourhood, z: np.ndarray, errors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By stamp and route: z (positive when the donor falls) and standard error of the moved MW.

    It is `routes.along_route`, written out for routes that have only one or two legs.
    """
    # Members by stamps, with the donor's row first.
    inverse, z, errors = around.inverse_correlation, z.T, errors.T
    weights, steps = 1 / errors, z * errors
    pull = inverse @ z * weights
    score = pull - pull[0]
    score[0] = -pull[0]
    of_donor = inverse[0, 0] * weights[0] ** 2
    information = of_donor + (np.diag(inverse)[:, None] * weights - 2 * inverse[0, :, None] * weights[0]) * weights
    information[0] = of_donor
    error = 1 / np.sqrt(information)
    joint_z = score * error

    # A neighbour's own large step is not this donor's, if the donor plainly did not move to match.
    excess = (steps + steps[0]) * np.sign(joint_z) / np.sqrt(errors**2 + errors[0] ** 2)
    excess = np.maximum(excess - ALLOWED_EXCESS * np.abs(joint_z), 0)
    excess[0] = 0
    return (joint_z / (1 + excess**2 / HALVING_VARIANCE)).T, error.T
