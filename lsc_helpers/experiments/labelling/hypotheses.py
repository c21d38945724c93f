"""The odds that a card's steps tell of a transfer, summed over every donor, size, ramp and pair of times."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lsc_helpers.experiments.labelling.card_steps import OFFSETS, CardSteps

# Sizes that a step may have, as shares of the giving side's usual load. A receiver may get only a small part.
SIZES = np.geomspace(0.01, 1.5, 24)
DONOR_CHANCES = (SIZES >= 0.04) / (SIZES >= 0.04).sum()
RECEIVER_CHANCES = np.sqrt(np.minimum(SIZES, 0.2)) / np.sqrt(np.minimum(SIZES, 0.2)).sum()
ARRIVAL_CHANCES = np.array([0.5, 0.3, 0.2])
LOG_IS_RIGHT = 0.8
NEIGHBOUR_GAINS = 0.25
# Student's t. With tails this heavy, one odd reading cannot make a transfer.
FREEDOM = 3
# Those tails suit the question of whether load moved. For when, they would leave too much to the log.
TIMING_WEIGHT = 2

_NEAR_LOG = np.select([OFFSETS == 0, np.abs(OFFSETS) == 1], [0.8, 0.1])


@dataclass(frozen=True)
class Hypothesis:
    """One side gives. Places count among the card's columns, and the other arrays run by onset and end offset.

    donor: None if the unmetered side gives; side A then leads, and rises.
    candidates: the places that could gain.
    prior: the chance of each pair of times. lead, partner, neighbours: their log odds against no transfer.
    """

    donor: int | None
    candidates: np.ndarray
    prior: np.ndarray
    lead: np.ndarray
    partner: np.ndarray
    neighbours: np.ndarray

    @property
    def leader(self) -> tuple[int, int]:
        """The lead's place, and the sign of its step."""
        return (0, 1) if self.donor is None else (self.donor, -1)

    def odds(self, part: np.ndarray | None = None) -> float:
        """The log odds over all times, from one part of the evidence or from the whole."""
        part = self.lead + self.partner + self.neighbours if part is None else part
        return float(np.log((self.prior * np.exp(part - part.max())).sum() + 1e-300) + part.max())

    def chances(self) -> np.ndarray:
        """Of each pair of times, given the hypothesis."""
        evidence = TIMING_WEIGHT * (self.lead + self.partner + self.neighbours)
        return np.asarray(self.prior * np.exp(evidence - self.odds(evidence)))


def best_hypothesis(steps: CardSteps, linked: Sequence[np.ndarray]) -> Hypothesis:
    return max((_hypothesis(steps, linked, side) for side in (0, 1)), key=Hypothesis.odds)


def _hypothesis(steps: CardSteps, linked: Sequence[np.ndarray], side: int) -> Hypothesis:
    card = steps.card
    possible = card.stamps + OFFSETS - OFFSETS[:, None] >= 2
    prior = LOG_IS_RIGHT * np.outer(_NEAR_LOG, _NEAR_LOG) + (1 - LOG_IS_RIGHT) * possible / possible.sum()
    if side == len(card.sides):
        lead = _log_odds(steps, np.array([0]), np.array([1]))[0]
        return Hypothesis(None, np.array([0]), prior, lead, np.zeros_like(lead), np.zeros_like(lead))
    partners = [other for other in range(len(card.sides)) if other != side]
    candidates = np.array(list(dict.fromkeys([*partners, *map(card.place, linked[card.sides[side]])])), int)
    odds = _log_odds(steps, np.r_[side, candidates], np.r_[-1, np.ones(len(candidates))])
    partner, neighbours = np.split(odds[1:], [len(partners)])
    perhaps = np.logaddexp(np.log(1 - NEIGHBOUR_GAINS), np.log(NEIGHBOUR_GAINS) + neighbours)
    return Hypothesis(side, candidates, prior, odds[0], partner.sum(axis=0), perhaps.sum(axis=0))


def _log_odds(steps: CardSteps, places: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """By place, onset and end: that load steps and comes back by a like amount. The first place is the lead."""
    sizes = SIZES * steps.load[places[0]]
    mw = (steps.mw[places] * signs[:, None, None, None])[..., None]
    variance = steps.error[places, ..., None] ** 2
    # The spacing of the sizes is added to the error, or a very sure step could fall between two of them.
    widened = variance + (0.1 * sizes) ** 2
    ratio = (FREEDOM + mw**2 / variance) / (FREEDOM + (mw - sizes) ** 2 / widened)
    likelihood = ratio ** ((FREEDOM + 1) / 2) * np.sqrt(variance / widened)
    onsets, ends = np.einsum("peaos,a->epos", likelihood, ARRIVAL_CHANCES)
    # The longer a transfer lasts, the more its size can change before it returns.
    returns = np.exp(-0.5 * (np.log(SIZES[:, None] / SIZES) / min(0.7, 0.25 + 0.05 * steps.card.stamps**0.5)) ** 2)
    chances = np.where(np.arange(len(places))[:, None] == 0, DONOR_CHANCES, RECEIVER_CHANCES)
    odds = (onsets * chances[:, None]) @ (returns / returns.sum(axis=1, keepdims=True)) @ ends.mT
    return np.asarray(np.log(odds + 1e-300))
