"""What the readings say about each proposed event: every member's step, then the route and the size that fit them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lsc_helpers.expected.levels import DAY_NOISE, changing_stamps, span_levels
from lsc_helpers.screening.neighbourhood import Neighbourhood
from lsc_helpers.screening.pairing import size_tolerance
from lsc_helpers.screening.routes import Step, along_route, route_table, weigh_routes
from lsc_helpers.screening.table import Table
from lsc_helpers.study.time import DAY

# However clear a step, its size is known no better than this share: ramps and profiles vary.
SIZE_ERROR = 0.1
# Close edges hide part of each other, but each is taken to keep at least this share.
LEAST_KEPT = 0.1
# The moved load's drift from one edge to the other is at most so many tolerances, and this share either way.
MOST_TILT_TOLERANCES, MOST_TILT = 1.5, 0.5
# This share of the disagreement between a member's two edges counts as error.
DISAGREEMENT_ERROR = 0.8
# Levels are compared over this long, inside and outside each edge.
FLANK = 5 * DAY
# A donor that is nearly empty beforehand is taken to have this share of its mean load.
LEAST_LOAD = 0.1
# A member is on the route if it gains or loses over this share of the moved MW.
ON_ROUTE = 0.05


class Spans(NamedTuple):
    """When each event is. last: the stamp of its last edge, which is its onset while it is open."""

    start: np.ndarray
    end: np.ndarray
    last: np.ndarray
    is_open: np.ndarray
    start_ramp: np.ndarray
    end_ramp: np.ndarray

    @property
    def length(self) -> np.ndarray:
        return self.end - self.start


@dataclass(frozen=True)
class Evidence:
    """Arrays are by event, or by event and member. MW are those of the residual, at the donor's mean load.

    onset, back: each member's step at each edge, both signed as at the onset. An open event has its onset twice.
    edges: the two together. step: that with the levels too, and with an error that allows for heavy tails.
    load: the donor's, just before. log_factor: the log Bayes factor of a transfer over noise.
    chances: by row of `route_table`. route: each member's MW per MW moved, averaged over them. mw: the MW moved.
    gains_alone: the substation more likely gained from an unmetered donor than gave.
    lead: the member that shows the event most clearly.
    """

    spans: Spans
    onset: Step
    back: Step
    edges: Step
    step: Step
    load: np.ndarray
    log_factor: np.ndarray
    chances: np.ndarray
    route: np.ndarray
    mw: np.ndarray
    gains_alone: np.ndarray
    lead: np.ndarray

    def at_lead(self, by_member: np.ndarray) -> np.ndarray:
        return np.asarray(by_member[np.arange(len(self.lead)), self.lead])

    @property
    def direction(self) -> np.ndarray:
        """1 if the lead gains, and -1 if it loses."""
        return np.asarray(np.sign(self.at_lead(self.route)))

    @property
    def on_route(self) -> np.ndarray:
        return np.asarray(np.abs(self.route) > ON_ROUTE)

    @property
    def member_z(self) -> np.ndarray:
        """Each member's step in standard errors, positive where it goes the route's way."""
        return np.asarray(self.step.z * np.sign(self.route))

    @property
    def member_edge(self) -> np.ndarray:
        """The same for its weaker edge alone."""
        return np.asarray(np.minimum(self.onset.z * np.sign(self.route), self.back.z * np.sign(self.route)))


def gather_evidence(around: Neighbourhood, proposals: Table) -> Evidence:
    start, end = proposals["start"], proposals["end"]
    is_open = end == around.length
    spans = Spans(start, end, np.where(is_open, start, end), is_open, proposals["start_ramp"], proposals["end_ramp"])
    onset = _edge_step(around, start, spans.start_ramp, spans.last, is_open)
    back = _edge_step(around, spans.last, spans.end_ramp, start, is_open)
    back = Step(np.where(is_open[:, None], back.mw, -back.mw), back.error)
    edges, wide_error = _from_both_edges(onset, back, spans)
    step = _with_levels(around, spans, Step(edges.mw, wide_error))

    donor = around.members[0]
    load = donor.site.load + span_levels([donor.levels], start - FLANK, start)[0]
    load = np.maximum(load, LEAST_LOAD * donor.site.load)
    log_factor, chances, sizes = weigh_routes(step.mw, step.error, around.inverse_correlation, load)
    gains_alone = chances[:, -1] > 0.5
    chances = _giving_or_gaining(chances, gains_alone)
    route, mw = (
        chances @ route_table(len(around.members) - 1)[0],
        np.maximum((chances * sizes).sum(axis=1), around.members[0].site.least_noise),
    )
    clarity = np.abs(route) * np.maximum(step.z * np.sign(route), 0.01) / edges.error
    lead = clarity.argmax(axis=1)
    return Evidence(spans, onset, back, edges, step, load, log_factor, chances, route, mw, gains_alone, lead)


def moved_at_edges(around: Neighbourhood, evidence: Evidence) -> tuple[Step, Step]:
    """The moved MW that the onset alone gives on the route, and that the return does."""
    onset = along_route(evidence.onset, evidence.route, around.inverse_correlation)
    return onset, along_route(evidence.back, evidence.route, around.inverse_correlation)


def edge_blur(around: Neighbourhood, evidence: Evidence) -> np.ndarray:
    """By event and edge, how many stamps off it may be: it lies in a gap at a member on the route, or took days."""
    spans, blurs = evidence.spans, []
    for stamps, ramps in ((spans.start, spans.start_ramp), (spans.last, spans.end_ramp)):
        by_member = np.column_stack([member.edges.blur[stamps] for member in around.members])
        in_gaps = np.where(evidence.on_route, by_member, 0).max(axis=1)
        blurs.append(np.maximum(in_gaps, 2 * changing_stamps(ramps)))
    return np.column_stack(blurs)


def usual_during(around: Neighbourhood, spans: Spans) -> np.ndarray:
    """The donor's usual power during each event, over its mean. Moved load follows its hours and seasons."""
    totals = around.members[0].usual_totals
    return np.asarray((totals[spans.end] - totals[spans.start]) / spans.length)


def _edge_step(
    around: Neighbourhood, stamps: np.ndarray, ramps: np.ndarray, other_edge: np.ndarray, is_open: np.ndarray
) -> Step:
    """Close edges hide part of each other, and edges a day apart reinforce each other. That echo is taken out."""
    z, error = around.sizes(stamps, ramps)
    kept = np.where(is_open[:, None], 1, np.maximum(1 - around.echoes(other_edge, stamps, ramps), LEAST_KEPT))
    return Step(z * error / kept, error / np.sqrt(kept))


def _from_both_edges(onset: Step, back: Step, spans: Spans) -> tuple[Step, np.ndarray]:
    """Each member's step, and a wider error that allows for heavy tails."""
    unsure = (SIZE_ERROR * (onset.mw + back.mw) / 2) ** 2
    tilt = _tilt(onset, back, spans.length)[:, None]
    onset, back = (
        Step(onset.mw / (1 + tilt), onset.error / (1 + tilt)),
        Step(back.mw / (1 - tilt), back.error / (1 - tilt)),
    )
    weight = (back.error**2 + unsure) / (onset.error**2 + back.error**2 + 2 * unsure)
    mw = weight * onset.mw + (1 - weight) * back.mw
    error = np.where(spans.is_open[:, None], onset.error, np.hypot(weight * onset.error, (1 - weight) * back.error))
    # A step that shows at one edge alone is somebody else's.
    disagreement = np.abs(onset.mw - back.mw) * np.sqrt(weight * (1 - weight)) * DISAGREEMENT_ERROR
    return Step(mw, error), np.hypot(np.maximum(error, disagreement), SIZE_ERROR * mw)


def _tilt(onset: Step, back: Step, length: np.ndarray) -> np.ndarray:
    """The share by which the onset exceeds the mean of the two edges. The load drifts alike at every member."""
    total, variance = onset.mw + back.mw, onset.error**2 + back.error**2
    clarity = (total**2 / variance).sum(axis=1) + 1e-9
    prior_variance = size_tolerance(length) ** 2
    measured = (total * (onset.mw - back.mw) / variance).sum(axis=1) / clarity
    shrunk = measured * prior_variance / (prior_variance + 4 / clarity)
    most = np.minimum(MOST_TILT_TOLERANCES * prior_variance**0.5, MOST_TILT)
    return np.asarray(np.clip(shrunk, -most, most))


def _with_levels(around: Neighbourhood, spans: Spans, step: Step) -> Step:
    """A lasting event also moves each member's mean level over several days, which helps most where edges are faint."""
    start, end, is_open = spans.start, spans.end, spans.is_open[:, None]
    reach = np.minimum(spans.length, FLANK)
    firsts = np.array([start - FLANK, start, end - reach, end])
    lasts = np.array([start, start + reach, end, end + FLANK])
    before, begun, ending, after = around.levels(firsts, lasts)
    level_in = begun - before
    level_out = np.where(is_open, level_in, ending - after)
    level = (level_in + level_out) / 2

    edges_seen = np.where(is_open, 1, 2)
    noise = around.level_noise[DAY_NOISE] ** 2 * (2 / edges_seen) * np.maximum(2 * DAY / reach, 1)[:, None]
    disagreement = ((level_in - level_out) ** 2 + (level - step.mw) ** 2) / 4
    weight = step.error**2 / (step.error**2 + (noise + disagreement) + (SIZE_ERROR * level) ** 2)
    return Step(step.mw + weight * (level - step.mw), step.error * np.sqrt(1 - weight))


def _giving_or_gaining(chances: np.ndarray, gains_alone: np.ndarray) -> np.ndarray:
    """An average of giving and gaining would be no route at all, so the likelier of the two has all the chance."""
    chances[gains_alone, :-1] = 0
    chances[~gains_alone, -1] = 0
    return np.asarray(chances / chances.sum(axis=1, keepdims=True))
