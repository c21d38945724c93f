"""A card read as a transfer, whether or not it holds one: its times and sizes, and the learned labeller's features."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lsc_helpers.expected.least_squares import BLIND
from lsc_helpers.experiments.labelling.card_steps import ECHO, MARGIN, OFFSETS, CardSteps
from lsc_helpers.experiments.labelling.cards import SEARCH
from lsc_helpers.experiments.labelling.hypotheses import ARRIVAL_CHANCES, Hypothesis, best_hypothesis
from lsc_helpers.study.time import DAY

FLANK = 2 * DAY
EDGE_REACH = 4
# A step is plain if it is over this share of the lead's load, and this many times the card's other jumps.
PLAIN_SHARE, PLAIN_AGAINST_JUMPS = 0.3, 2
# Shares of the lead's step: a like step, another series' answer to it, and a reading that is as good as zero.
ALIKE_SHARE, ANSWERING_SHARE, EMPTY_SHARE = 0.75, 0.25, 0.02
# No one part of the evidence counts further against a transfer, so a side that stays flat cannot hide a plain one.
LEAST_ODDS = -4.0
# How far the mean moved load may lie from the mean of its two edges: a relative variance, per stamp and at most.
WANDER, MOST_WANDER = 1e-3, 0.1


@dataclass(frozen=True)
class Sizes:
    """MW by the card's columns, where a gain of load is positive, each with its standard error.

    edges: at the onset and at the end. step: both together. level: the mean inside, against the flanks.
    change: the best estimate of the mean, from `step` and `level`.
    """

    edges: np.ndarray
    edges_error: np.ndarray
    step: np.ndarray
    step_error: np.ndarray
    level: np.ndarray
    level_error: np.ndarray
    change: np.ndarray
    change_error: np.ndarray


@dataclass(frozen=True)
class CardEvidence:
    """The transfer would be on rows [start, end). `receiver_features` has a row for each of `hypothesis.candidates`."""

    hypothesis: Hypothesis
    start: int
    end: int
    uncertainty: tuple[float, float]
    sizes: Sizes
    is_plain: bool
    assessable: bool
    features: np.ndarray
    receiver_features: np.ndarray


def weigh(steps: CardSteps, linked: Sequence[np.ndarray]) -> CardEvidence:
    card, hypothesis = steps.card, best_hypothesis(steps, linked)
    chances = hypothesis.chances()
    onset, end = map(int, np.unravel_index(chances.argmax(), chances.shape))
    onset_spread = np.sqrt(chances.sum(axis=1) @ (OFFSETS - OFFSETS[onset]) ** 2)
    end_spread = np.sqrt(chances.sum(axis=0) @ (OFFSETS - OFFSETS[end]) ** 2)
    sizes = _sizes(steps, onset, end)
    features, lead = _features(steps, hypothesis, sizes, onset, end), hypothesis.leader[0]
    stands_out = features["the weaker edge against the card's other jumps"] > PLAIN_AGAINST_JUMPS
    has_readings = (steps.error[: len(card.sides), :, 0, SEARCH] < BLIND / 2).all(axis=1).any()
    return CardEvidence(
        hypothesis,
        card.start + int(OFFSETS[onset]),
        card.end + int(OFFSETS[end]),
        (float(onset_spread), float(end_spread)),
        sizes,
        is_plain=bool(stands_out and abs(sizes.step[lead]) > PLAIN_SHARE * steps.load[lead]),
        assessable=bool(has_readings) and not _is_outage(steps, hypothesis, sizes, onset, end),
        features=np.array(list(features.values())),
        receiver_features=_receiver_features(hypothesis, sizes, len(card.sides)),
    )


def _sizes(steps: CardSteps, onset: int, end: int) -> Sizes:
    mw, error = (np.stack([each[:, 0, :, onset], each[:, 1, :, end]], axis=1) for each in (steps.mw, steps.error))
    fit = ((mw / error)[: len(steps.card.sides)] ** 2).sum(axis=0) / 2 + np.log(ARRIVAL_CHANCES)
    edges, edges_error = (each[:, [0, 1], fit.argmax(axis=1)] for each in (mw, error))
    first, last = MARGIN + OFFSETS[onset], MARGIN + steps.card.stamps + OFFSETS[end]
    step, step_error = steps.block(first, last, fit.argmax(axis=1))
    level, level_error = _level(steps, first, last)
    wandered = np.sqrt(step_error**2 + step**2 * min(MOST_WANDER, WANDER * (last - first)))
    change = weighted_mean(np.column_stack([step, level]), np.column_stack([wandered, level_error]))
    return Sizes(edges, edges_error, step, step_error, level, level_error, *change)


def weighted_mean(values: np.ndarray, errors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The inverse-variance mean along the last axis, and its standard error."""
    weights = errors**-2.0
    return (values * weights).sum(axis=-1) / weights.sum(axis=-1), weights.sum(axis=-1) ** -0.5


def _level(steps: CardSteps, first: int, last: int) -> tuple[np.ndarray, np.ndarray]:
    inside = steps.residual[:, first:last]
    flanks = np.hstack([steps.residual[:, first - FLANK : first], steps.residual[:, last : last + FLANK]])
    readings, flank_readings = (np.isfinite(part).sum(axis=1) for part in (inside, flanks))
    seen = np.minimum(readings, flank_readings) > 0
    level = np.nansum(inside, axis=1) / readings.clip(1) - np.nansum(flanks, axis=1) / flank_readings.clip(1)
    # The noise is slow, so a mean over a few hours is not much less sure than a day's.
    return level * seen, np.where(seen, steps.daily_sd * (DAY / readings.clip(1, DAY)) ** 0.3, BLIND)


def _features(steps: CardSteps, hypothesis: Hypothesis, sizes: Sizes, onset: int, end: int) -> dict[str, float]:
    """Each is larger where a transfer is likelier. Only the first can tell a lone rise from a lone fall."""
    card, (lead, sign) = steps.card, hypothesis.leader
    edges = MARGIN + np.array([OFFSETS[onset], card.stamps + OFFSETS[end]])
    weaker_mw, (rows, lasting_mw) = (sign * sizes.edges[lead]).min(), steps.lasting[lead]
    alike = rows[sign * lasting_mw > ALIKE_SHARE * sign * sizes.step[lead]]
    same_hour = np.abs((alike - card.start - OFFSETS[onset] + DAY // 2) % DAY - DAY // 2) < EDGE_REACH
    return {
        "all series": max(hypothesis.odds(), LEAST_ODDS),
        "both sides": max(hypothesis.odds(hypothesis.lead + hypothesis.partner), LEAST_ODDS),
        "the lead alone": max(hypothesis.odds(hypothesis.lead), LEAST_ODDS),
        "the partner at those times": max(hypothesis.partner[onset, end], LEAST_ODDS),
        "the neighbours at those times": hypothesis.neighbours[onset, end] * (len(card.sides) - 1),
        "the lead's weaker edge": (sign * sizes.edges[lead] / sizes.edges_error[lead]).min(),
        "the lead's edges together": sign * sizes.step[lead] / sizes.step_error[lead],
        "the lead's level": sign * sizes.level[lead] / sizes.level_error[lead],
        "nearness to the log": -np.log1p(abs(OFFSETS[onset]) + abs(OFFSETS[end])),
        "the weaker edge against the load": 20 * weaker_mw / steps.load[lead],
        "the weaker edge against the card's other jumps": weaker_mw / _other_jumps(steps, lead, edges),
        # A large customer stops at the same time of day each time.
        "no habit of such steps at this hour": -10 * same_hour.sum() / (5 + len(alike)),
    }


def _is_outage(steps: CardSteps, hypothesis: Hypothesis, sizes: Sizes, onset: int, end: int) -> bool:
    """The lead reads nothing at an edge and no other series answers it, as with a dead meter."""
    lead, sign = hypothesis.leader
    readings = np.abs(steps.card.readings[:, lead])
    at_edge = np.abs(np.arange(len(readings))[:, None] - [onset, steps.card.stamps + end]).min(axis=1) <= EDGE_REACH
    answered = (-sign * sizes.step > ANSWERING_SHARE * sign * sizes.step[lead]).any()
    return bool((readings[at_edge] < EMPTY_SHARE * sign * sizes.step[lead]).any() and not answered)


def _other_jumps(steps: CardSteps, place: int, edges: np.ndarray) -> float:
    """MW: a large innovation on this card, away from the rows of its `edges` and their echoes on the next days."""
    since = np.arange(steps.innovation.shape[1])[:, None] - edges + EDGE_REACH
    elsewhere = ~((since >= 0) & (since < ECHO) & (since % DAY <= 2 * EDGE_REACH)).any(axis=1)
    jumps = steps.innovation[place] * np.nan_to_num(steps.scale[place], posinf=0)
    return max(float(np.quantile(np.abs(jumps[elsewhere]), 0.98)), 1e-3)


def _receiver_features(hypothesis: Hypothesis, sizes: Sizes, sides: int) -> np.ndarray:
    z = sizes.step / sizes.step_error
    clear_gains = np.where(z > 2, sizes.step, 0)[hypothesis.candidates]
    lost = 0 if hypothesis.donor is None else -sizes.step[hypothesis.donor]
    moved = max(lost, clear_gains.max(initial=1e-6))
    features = {
        "is a logged side": 4.0 * (hypothesis.candidates < sides),
        "its step": z[hypothesis.candidates],
        "its weaker edge": (sizes.edges / sizes.edges_error).min(axis=1)[hypothesis.candidates],
        "its level": (sizes.level / sizes.level_error)[hypothesis.candidates],
        "its share of the moved load": 10 * (sizes.step[hypothesis.candidates] / moved).clip(-1, 1),
        "the share that no other gained": 10 * (1 - (clear_gains.sum() - clear_gains) / moved).clip(-1, 1),
    }
    return np.column_stack(list(features.values()))
