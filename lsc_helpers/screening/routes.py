"""Where a donor's load could have gone, and how well each route explains the steps around it."""

from collections.abc import Sequence
from functools import cache
from itertools import combinations, permutations

import numpy as np

# Prior chances: no metered receiver, one, two or three of them, and a gain from an unmetered donor.
UNMETERED_RECEIVER = 0.3
RECEIVER_COUNTS = (0.26, 0.21, 0.18)
UNMETERED_DONOR = 0.1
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


@cache
def route_table(neighbours: int) -> tuple[np.ndarray, np.ndarray]:
    """Each route's MW per MW moved, at the substation itself (first) and its neighbours; and its log prior.

    Route 0 sends the load to an unmetered receiver. The last brings it from an unmetered donor.
    """
    own = np.eye(1, neighbours + 1)
    routes, priors = [-own], [[UNMETERED_RECEIVER]]
    for count, (chance, shares) in enumerate(zip(RECEIVER_COUNTS, SHARES, strict=True), 1):
        choices = [(chosen, split) for chosen in combinations(range(1, neighbours + 1), count) for split in shares]
        kept = np.random.default_rng(0).permutation(len(choices))[:MOST_ROUTES_PER_COUNT]
        table = np.repeat(-own, len(kept), axis=0)
        for route, choice in zip(table, kept, strict=True):
            route[list(choices[choice][0])] = choices[choice][1]
        routes.append(table)
        priors.append([chance / max(len(kept), 1)] * len(kept))
    return np.vstack([*routes, own]).astype("float32"), np.log(
        np.concatenate([*priors, [UNMETERED_DONOR]]), dtype="float32"
    )


def precision(errors: np.ndarray, inverse_correlation: np.ndarray) -> np.ndarray:
    """For each row of standard errors, the inverse covariance of the steps."""
    return np.asarray(inverse_correlation / (errors[:, :, None] * errors[:, None, :]))


def weigh_routes(
    steps: np.ndarray, errors: np.ndarray, inverse_correlation: np.ndarray, load: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each row of steps (MW at the substation and its neighbours): the log Bayes factor of a transfer over noise,
    each route's chance, and each route's moved MW. The moved MW has a log-uniform prior below the donor's `load`."""
    routes, prior = route_table(steps.shape[1] - 1)
    weights = precision(errors, inverse_correlation)
    pull = np.einsum("eij,ej->ei", weights, steps) @ routes.T
    information = (
        weights.reshape(len(steps), routes.shape[1] ** 2)
        @ (routes[:, :, None] * routes[:, None, :]).reshape(len(routes), -1).T
    )
    information = np.maximum(information, 1e-12)
    mw, error = np.maximum(pull, 0) / information, information**-0.5
    share = mw / load[:, None]
    too_large = np.maximum(share - 1.2, 0)
    too_large[:, -1] = 0
    fit = (
        0.5 * pull * mw
        + np.log(error / (mw + error) * (share + 1e-6) / (share + SMALL_SHARE))
        - 8 * np.minimum(too_large, 3)
        + prior
    )
    best = fit.max(axis=1, keepdims=True)
    chances = np.exp(np.maximum(fit - best, -40))
    total = chances.sum(axis=1, keepdims=True)
    return (best + np.log(total))[:, 0], chances / total, mw
