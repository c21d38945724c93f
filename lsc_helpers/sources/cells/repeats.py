"""Readings that overlapping exports give more than once."""

import numpy as np

# Two exports may round one reading differently.
SAME_WITHIN = 1e-5


def without_repeats(
    times: np.ndarray, values: np.ndarray, rule: str | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For sorted `times`: the first row of each, its one value under the `duplicates` rule, and whether the values
    given for it conflict. A gap gives way to a reading."""
    firsts = np.flatnonzero(np.r_[True, times[1:] != times[:-1]])
    known = np.isfinite(values)
    values = np.where(known, values, np.nan)
    low, high = np.fmin.reduceat(values, firsts), np.fmax.reduceat(values, firsts)
    conflicts = high - low > SAME_WITHIN * np.maximum(np.abs(low), np.abs(high))
    if rule == "mean":
        counts = np.add.reduceat(known.astype(int), firsts)
        return firsts, np.add.reduceat(np.nan_to_num(values), firsts) / np.where(counts, counts, np.nan), conflicts
    rows = np.where(known, np.arange(len(values)), np.nan)
    chosen = (np.fmax if rule == "last" else np.fmin).reduceat(rows, firsts)
    return firsts, values[np.where(np.isnan(chosen), firsts, chosen).astype(int)], conflicts
