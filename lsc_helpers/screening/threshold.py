"""The default alarm threshold, which follows how many transfers the network seems to have."""

import numpy as np

# The chance of being real that the weakest alarm should have.
LEAST_CHANCE = 0.5
# Scores above this share of the injected transfers' are taken to be beyond noise.
CLEAR_QUANTILE = 0.5
LEAST_LESSONS = 20


def evidence_threshold(candidates: np.ndarray, injected: np.ndarray) -> float:
    """The score down to which candidates are still more likely real than not.

    The clear candidates say how many real transfers there are, and the injected ones how those spread over lower
    scores. A quiet network has no clear ones, so its threshold stays among the injected transfers' own scores.
    """
    if len(injected) < LEAST_LESSONS:
        return 0.0
    clear = float(np.quantile(injected, CLEAR_QUANTILE))
    transfers = np.count_nonzero(candidates >= clear) / (1 - CLEAR_QUANTILE)
    levels = np.linspace(clear, clear - 12, 241)
    real = transfers * (injected[:, None] >= levels).mean(axis=0)
    raised = len(candidates) - np.searchsorted(np.sort(candidates), levels)
    gain = real - LEAST_CHANCE * raised
    # A soft maximum, so that one more month of readings cannot make the threshold jump.
    weights = np.exp((gain - gain.max()) / (0.5 + 0.1 * np.sqrt(transfers)))
    return float(np.average(levels, weights=weights))
