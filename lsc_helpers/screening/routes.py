"""Where a donor's load could have gone, and how well each route explains the steps around it.

The routes are averaged by their chances, as in Bayesian model averaging (Kass and Raftery, 1995).
"""

from collections.abc import Sequence
from functools import cache
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np

# Prior chances: no metered receiver, one, two or three of them, and a gain from an unmetered donor.
UNMETERED_RECEIVER = 0.3
RECEIVER_COUNTS = (0.26, 0.21, 0.18)
UNMETERED_DONOR = 0.1
# The ways of sharing the load among them that are tried.
_PAIR_SHARES = [(share, 1 - share) for share in (0.04, 0.13, 0.25, 0.41, 0.59, 0.75, 0.87, 0.96)]
_TRIPLES = [
    (0.84, 0.08, 0.08),
    (0.67, 0.28, 0.05),
    (0.47, 0.47, 0.06),
    (0.6, 0.2, 0.2),
    (0.42, 0.42, 0.16),
    (1 / 3,) * 3,
]
SHARES: list[Sequence[tuple[float, ...]]] = [
    [(1.0,)],
    _PAIR_SHARES,
    sorted({order for shares in _TRIPLES for order in permutations(shares)}),
]
MOST_ROUTES_PER_COUNT = 400
# Transfers under this share of the donor's load are rarely worth a switching job.
SMALL_SHARE = 0.02
# A donor gives at most this share of its load. Each share more costs these log-odds, for up to so many shares.
LARGEST_SHARE, EXCESS_PENALTY, MOST_EXCESS = 1.2, 8, 3
# No member's step is known to better than this share, so that one huge step cannot outvote the rest.
LEAST_STEP_ERROR = 0.03


class Step(NamedTuple):
    """MW, and its standard error."""

    mw: np.ndarray
    error: np.ndarray

    @property
    def z(self) -> np.ndarray:
        return np.asarray(self.mw / self.error)


@cache
def route_table(neighbours: int) -> tuple[np.ndarray, np.ndarray]:
    """Each route's MW per MW moved, at the substation itself (first) and its neighbours; and its log prior.

    Route 0 sends the load to an unmetered receiver. The last brings it from an unmetered donor.
    """
    own = np.eye(1, neighbours + 1)
    routes, priors = [-own], [UNMETERED_RECEIVER]
    for count, (chance, shares) in enumerate(zip(RECEIVER_COUNTS, SHARES, strict=True), 1):
        choices = [(chosen, split) for chosen in combinations(range(1, neighbours + 1), count) for split in shares]
        kept = np.random.default_rng(0).permutation(len(choices))[:MOST_ROUTES_PER_COUNT]
        for chosen, split in (choices[place] for place in kept):
            route = -own
            route[0, list(chosen)] = split
            routes.append(route)
            priors.append(chance / len(kept))
    return np.vstack([*routes, own]).astype("float32"), np.log([*priors, UNMETERED_DONOR], dtype="float32")


def along_route(steps: Step, route: np.ndarray, inverse_correlation: np.ndarray) -> Step:
    """The moved MW that each row of the members' steps gives on its own route, by generalised least squares."""
    precision = _precision(np.hypot(steps.error, LEAST_STEP_ERROR * steps.mw), inverse_correlation)
    weights = np.einsum("eij,ej->ei", precision, route)
    information = (weights * route).sum(axis=1)
    return Step((weights * steps.mw).sum(axis=1) / information, information**-0.5)


def weigh_routes(
    steps: np.ndarray, errors: np.ndarray, inverse_correlation: np.ndarray, load: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each row of steps (MW at the substation and its neighbours): the log Bayes factor of a transfer over noise,
    each route's chance, and each route's moved MW. The moved MW has a log-uniform prior below the donor's `load`."""
    routes, log_prior = route_table(steps.shape[1] - 1)
    precision = _precision(errors, inverse_correlation)
    score = np.einsum("eij,ej->ei", precision, steps) @ routes.T
    products = (routes[:, :, None] * routes[:, None, :]).reshape(len(routes), -1)
    information = np.maximum(precision.reshape(len(steps), products.shape[1]) @ products.T, 1e-12)
    mw, error = np.maximum(score, 0) / information, 1 / np.sqrt(information)

    share = mw / load[:, None]
    # An unmetered donor can be of any size.
    excess = np.maximum(share - LARGEST_SHARE, 0)
    excess[:, -1] = 0
    log_size_prior = np.log(error / (mw + error) * (share + 1e-6) / (share + SMALL_SHARE))
    fit = 0.5 * score * mw + log_size_prior - EXCESS_PENALTY * np.minimum(excess, MOST_EXCESS) + log_prior

    # SciPy's `softmax` has no floor, and the tiny numbers that it leaves slow the processor tenfold.
    best = fit.max(axis=1, keepdims=True)
    chances = np.exp(np.maximum(fit - best, -40))
    total = chances.sum(axis=1, keepdims=True)
    return (best + np.log(total))[:, 0], chances / total, mw


def _precision(errors: np.ndarray, inverse_correlation: np.ndarray) -> np.ndarray:
    """For each row of standard errors, the inverse covariance of the steps."""
    return np.asarray(inverse_correlation / (errors[:, :, None] * errors[:, None, :]))
