"""The steps in a series, by optimal partitioning (Jackson and others, 2005)."""

import numpy as np

from lsc_helpers.expected.smoothing import running_totals


def best_cuts(values: np.ndarray, penalty: float) -> list[int]:
    """Where each flat piece but the first begins, for the least squared error plus `penalty` for each piece.

    The `ruptures` package does this too, but its import alone would take a tenth of a small screen.
    """
    totals, positions = running_totals(values - values.mean()), np.arange(len(values) + 1)
    cost, begins = np.zeros(len(totals)), np.zeros(len(totals), int)
    for end in positions[1:].tolist():
        # The sum of the squared values is the same for every way of cutting, and so is left out.
        costs = cost[:end] - (totals[end] - totals[:end]) ** 2 / positions[end:0:-1]
        begins[end] = costs.argmin()
        cost[end] = costs[begins[end]] + penalty
    cuts, cut = [], int(begins[-1])
    while cut:
        cuts.append(cut)
        cut = int(begins[cut])
    return cuts[::-1]
