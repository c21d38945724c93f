"""MW-weighted recall of known transfers, with whole-month intervals."""

from collections.abc import Iterable
from itertools import product
from typing import Literal

import numpy as np
import pandas as pd

from lsc_helpers.evaluation.intervals import Estimate, block_bootstrap
from lsc_helpers.shifts.injection import DURATION_BANDS, SIZE_BANDS
from lsc_helpers.shifts.matching import FOUND, Tolerance, match
from lsc_helpers.shifts.tables import Shifts
from lsc_helpers.study.time import month_numbers


def best_scores(found: Shifts, known: Shifts, record_end: pd.Timestamp, tolerance: Tolerance = FOUND) -> np.ndarray:
    """For each known event, the highest score among the found ones that match it, or minus infinity."""
    pairs = match(found, known, record_end, tolerance).merge(found.events, left_on="found_id", right_on="id")
    return np.asarray(pairs.groupby("known_id").score.max().reindex(known.events.id, fill_value=-np.inf), float)


def weighted_recall(events: pd.DataFrame, found: np.ndarray, resamples: int = 2000, level: float = 0.95) -> Estimate:
    """The share of the events' MW that was found, resampling the months of their starts.

    found: per event, whether it was found or in what share of its shapes. A difference of two gives a paired contrast.
    """
    rows = pd.DataFrame({"found": np.asarray(found) * events.moved_mw.to_numpy(), "moved": events.moved_mw.to_numpy()})
    return block_bootstrap(rows, month_numbers(events.start), lambda total: total.found / total.moved, resamples, level)


def recall_by_band(events: pd.DataFrame, found: np.ndarray) -> dict[str, Estimate]:
    """For each band that `set_truth` events fall in, labelled with its duration and, on a second line, its size."""
    bands = {
        f"{duration},\n{size}": np.asarray((events.size_band == size) & (events.duration_band == duration))
        for duration, size in product(DURATION_BANDS, SIZE_BANDS)
    }
    return {name: weighted_recall(events[rows], np.asarray(found)[rows]) for name, rows in bands.items() if rows.any()}


def gain_verdict(
    gain: Estimate, must_beat: Iterable[Estimate], least_gain: float
) -> Literal["supported", "refuted", "inconclusive"]:
    """The published rule. `gain` is over the baseline; it and each gain in `must_beat` need an interval above zero."""
    if gain.value >= least_gain and all(each.low > 0 for each in (gain, *must_beat)):
        return "supported"
    return "refuted" if gain.high < least_gain else "inconclusive"
