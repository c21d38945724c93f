"""The published engine model (Open Climate Fix, experiment 196), on hmmlearn: its likelihood and its posteriors.

A state is the units running now, those a stamp earlier, and the slow active flag. The earlier units make the AR(1)
error exact. Chances that depend on the time of day ride with the emissions, so the transition matrix is constant.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from hmmlearn.base import BaseHMM
from scipy.stats import t as student

from lsc_helpers.experiments.engines.detection import MOST_UNITS
from lsc_helpers.experiments.engines.meter import active_power, reading

LEVELS = MOST_UNITS + 1
FREEDOM = 5
CONTEXTS = 12
FIRST_UNITS = np.array([0.9, 0.05, 0.03, 0.02])
FIRST_FLAG_CHANGES = np.array([[0.998, 0.002], [0.01, 0.99]])
FIRST_FLAG = np.array([5, 1]) / 6
FIRST_UNIT_CHANGES = np.array([np.where(np.eye(LEVELS), 1 - change, change / MOST_UNITS) for change in (0.01, 0.12)])
UNIT_PSEUDO_COUNTS, FLAG_PSEUDO_COUNTS = 20, 200


@dataclass(frozen=True)
class Readings:
    """One meter. `reactive` is its floor in MVA, or None for signed MW; `scale` is each stamp's innovation scale."""

    values: np.ndarray
    expected: np.ndarray
    reactive: float | None
    context: np.ndarray
    rho: float
    scale: np.ndarray


class Transitions(NamedTuple):
    """flag: from, to. units: context, the new flag, units from, units to."""

    flag: np.ndarray = FIRST_FLAG_CHANGES
    units: np.ndarray = np.tile(FIRST_UNIT_CHANGES, (CONTEXTS, 1, 1, 1))


class PublishedPosterior(NamedTuple):
    """`smoothed` and `filtered` are stamps by units running. `relearnt` is the next step of EM."""

    log_likelihood: float
    smoothed: np.ndarray
    filtered: np.ndarray
    relearnt: Transitions


class Emissions(NamedTuple):
    """Stamps by earlier units by units, each stamp divided by its largest, and the logarithm of what was taken out."""

    relative: np.ndarray
    log_factor: float


def emissions(readings: Readings, levels_mw: np.ndarray, offset: np.ndarray) -> Emissions:
    """`levels_mw` is the output in each of the four states of the engine."""
    load = active_power(readings.expected, readings.reactive)
    means = reading(load[:, None] - levels_mw, readings.reactive) + offset[:, None]
    error = readings.values[:, None] - means
    before = np.vstack([np.full(LEVELS, np.nan), error[:-1]])
    scale = readings.scale / np.where(np.isnan(before[:, 0]), np.sqrt(1 - readings.rho**2), 1)
    z = (error[:, None, :] - readings.rho * np.nan_to_num(before)[:, :, None]) / scale[:, None, None]
    seen = np.isfinite(z[:, 0, 0])
    spread = np.where(seen[:, None, None], 1 + z**2 / FREEDOM, 1)
    least, power = spread.min(axis=(1, 2)), (FREEDOM + 1) // 2
    log_factor = np.sum((student.logpdf(0, FREEDOM) - np.log(scale) - power * np.log(least))[seen])
    return Emissions((least[:, None, None] / spread) ** power, float(log_factor))


class _GivenEmissions(BaseHMM):
    """Its observations are the emission weights themselves, and fitting keeps what forward-backward found."""

    def _compute_likelihood(self, weights: np.ndarray) -> np.ndarray:
        return weights

    def _get_n_fit_scalars_per_param(self) -> dict[str, int]:
        return {"s": 0, "t": 0}

    def _accumulate_sufficient_statistics(self, stats: dict, *lattices: Any) -> None:
        _, _, self.smoothed_, self.filtered_, _ = lattices


def posterior(found: Emissions, context: np.ndarray, transitions: Transitions) -> PublishedPosterior:
    length, shape = len(context), (2, LEVELS, LEVELS)
    weights = transitions.units[context] * found.relative[:, None]
    weights[0] = FIRST_UNITS * found.relative[0]
    hmm = _GivenEmissions(int(np.prod(shape)), n_iter=1, params="", init_params="", implementation="scaling")
    # hmmlearn needs rows that sum to 1, so each of the next units gets an equal share, given back below.
    hmm.transmat_ = np.einsum("fg,i,jk,l->fijgkl", transitions.flag, np.ones(LEVELS), np.eye(LEVELS), np.ones(LEVELS))
    hmm.transmat_ = hmm.transmat_.reshape(hmm.n_components, -1) / LEVELS
    hmm.startprob_ = np.einsum("f,i,j->fij", FIRST_FLAG, np.eye(LEVELS)[0], np.ones(LEVELS)).ravel() / LEVELS
    hmm.fit(weights.reshape(length, -1))
    smoothed, filtered = hmm.smoothed_.reshape(length, *shape), hmm.filtered_.reshape(length, *shape)
    return PublishedPosterior(
        hmm.monitor_.history[-1] + length * np.log(LEVELS) + found.log_factor,
        np.einsum("tfij->tj", smoothed),
        np.einsum("tfij->tj", filtered),
        _relearn(smoothed, filtered, context, transitions),
    )


def _relearn(smoothed: np.ndarray, filtered: np.ndarray, context: np.ndarray, transitions: Transitions) -> Transitions:
    in_context = np.eye(CONTEXTS)[context[1:]]
    units = np.tensordot(in_context, smoothed[1:], (0, 0)) + UNIT_PSEUDO_COUNTS * FIRST_UNIT_CHANGES
    earlier = np.einsum("tfij->tjf", filtered[:-1]).reshape(-1, 2)
    later = np.einsum("tgjk->tjg", smoothed[1:]).reshape(-1, 2)
    flag = transitions.flag * (earlier.T @ (later / np.maximum(earlier @ transitions.flag, 1e-300)))
    flag += FLAG_PSEUDO_COUNTS * FIRST_FLAG_CHANGES
    return Transitions(flag / flag.sum(axis=-1, keepdims=True), units / units.sum(axis=-1, keepdims=True))
