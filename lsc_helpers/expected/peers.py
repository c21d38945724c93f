"""Peers as a weather station: take out of each residual what unlinked substations share with it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.ndimage import uniform_filter1d

from lsc_helpers.expected.scales import typical_size
from lsc_helpers.study.time import thinned

MOST_PEERS = 10
POOL = 160
JUMP_LIMIT = 5
LEVEL_LIMIT = 4
MEMORY = 0.97
SMOOTH_STAMPS = 9


def peer_signal(residual: np.ndarray) -> np.ndarray:
    """A gap-filled residual in units of its own noise, with jumps and level clipped so that its shifts stay at home."""
    jumps = _changes(residual, MEMORY)
    jumps = np.clip(jumps / typical_size(jumps), -JUMP_LIMIT, JUMP_LIMIT)
    level = pd.Series(jumps).ewm(alpha=1 - MEMORY, adjust=False).mean().to_numpy()
    return np.clip(level / typical_size(level), -LEVEL_LIMIT, LEVEL_LIMIT).astype("float32")


def choose_peers(signals: np.ndarray, pool: np.ndarray, linked: Sequence[np.ndarray]) -> list[np.ndarray]:
    """For each substation of the pool, the unlinked ones whose few-hour changes are most like its own."""
    rows = thinned(signals.shape[1] - 6)
    changes = signals[np.ix_(pool, rows + 6)] - signals[np.ix_(pool, rows)]
    changes /= np.linalg.norm(changes, axis=1, keepdims=True) + 1e-9
    ranked = pool[np.argsort(-(changes @ changes.T), axis=1, kind="stable")]
    return [
        others[~np.isin(others, [own, *linked[own]])][:MOST_PEERS] for own, others in zip(pool, ranked, strict=True)
    ]


def without_peers(residual: np.ndarray, known: np.ndarray, peers: np.ndarray) -> np.ndarray:
    """The residual less its robust regression on the peers' quick and slow movements.

    The fit is on changes, because edges are found in changes and a level fit would chase the shifts themselves.
    """
    if not len(peers):
        return residual
    inputs = np.vstack([peers, uniform_filter1d(peers, SMOOTH_STAMPS, axis=1)])
    rows = thinned(len(residual) - 1) + 1
    rows = rows[known[rows] & known[rows - 1]]
    x, y = inputs[:, rows] - 0.9 * inputs[:, rows - 1], residual[rows] - 0.9 * residual[rows - 1]
    errors = y
    for _ in range(2):
        weighted = x / (1 + (errors / typical_size(errors)) ** 2 / 5).astype("float32")
        coefficients = np.linalg.solve(weighted @ x.T + np.eye(len(x)), weighted @ y).astype("float32")
        errors = y - coefficients @ x
    return np.asarray(residual - coefficients @ inputs)


def _changes(values: np.ndarray, memory: float) -> np.ndarray:
    return np.r_[0, values[1:] - memory * values[:-1]]
