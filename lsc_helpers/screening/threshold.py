"""The default alarm threshold, which follows the evidence in this network."""

import numpy as np

from lsc_helpers.screening.table import Table

# Scores above this share of the injected transfers' are clear, and none under the lowest is an alarm.
CLEAR_QUANTILE = 0.5
LOWEST = -3.5
# Injected transfers must account for this share of the weakest alarms.
LEAST_EXPLAINED = 0.55
# Noise alone hardly ever gives this log Bayes factor, or two edges of this z.
UNMISTAKABLE_EVIDENCE = 22
UNMISTAKABLE_EDGES = 5.5
LEAST_UNMISTAKABLE = 0.5
LEAST_EXAMPLES = 20


def evidence_threshold(candidates: Table, injected: np.ndarray) -> float:
    """The lower of two scores, given those of the injected transfers. A quiet network keeps both high.

    The clear candidates say how many transfers there are, and the injected ones how those spread over lower scores:
    the first is where they stop accounting for the candidates. In a busy network the ranker has many real events
    among its negatives and marks them all down, so the second is where most candidates stop being unmistakable.
    """
    if len(injected) < LEAST_EXAMPLES:
        return 0.0
    clear = np.quantile(injected, CLEAR_QUANTILE)
    levels = np.linspace(clear, min(clear, LOWEST), 200)

    def count_above(scores: np.ndarray) -> np.ndarray:
        return np.asarray(len(scores) - np.searchsorted(np.sort(scores), levels))

    raised = count_above(candidates["score"])
    transfers = raised[0] * count_above(injected) / count_above(injected)[0]
    unmistakable = (candidates["evidence"] > UNMISTAKABLE_EVIDENCE) | (candidates["weaker_edge"] > UNMISTAKABLE_EDGES)
    gains = (
        transfers - LEAST_EXPLAINED * raised,
        count_above(candidates["score"][unmistakable]) - LEAST_UNMISTAKABLE * raised,
    )
    # A soft maximum, so that one more month of readings cannot make the threshold jump. Ties go upward.
    softness = 0.1 + 0.1 * np.sqrt(raised[0])
    return float(min(np.average(levels, weights=np.exp((gain - gain.max()) / softness + levels / 2)) for gain in gains))
