"""The published alarm budget: so many alarms in odd months that no logged closure explains."""

import numpy as np
import pandas as pd

from lsc_helpers.shifts.log import is_explained
from lsc_helpers.shifts.tables import Shifts
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY, in_odd_month, to_stamps

PUBLISHED_BUDGET = 80
# 16 substations over the 829 odd-month days from January 2022 to June 2026.
PUBLISHED_TUNING_STAMPS = 16 * 829 * DAY
THRESHOLD_GRID = 0.05


def scaled_budget(study: Study, published: float = PUBLISHED_BUDGET) -> int:
    """The budget for this study's odd substation-months, given that for the published size. At least 1."""
    stamps = in_odd_month(study.times).sum() * np.count_nonzero(study.power.count())
    return max(1, round(published * stamps / PUBLISHED_TUNING_STAMPS))


def charge(study: Study, steps: pd.DataFrame) -> pd.DataFrame:
    """A table with `stamp` and `column`, with `odd` (month) and `unexplained` added. Without a log, all are."""
    stamps, columns = steps.stamp.to_numpy(), steps.column.to_numpy()
    return steps.assign(odd=in_odd_month(study.times[stamps]), unexplained=~is_explained(study, stamps, columns))


def charged_alarms(study: Study, shifts: Shifts, add_returns: bool = True) -> pd.DataFrame:
    """One alarm per leg and edge: id, substation, score, stamp, column, is_return, odd and unexplained.

    add_returns: false for a step detector, whose return steps are already candidates of their own.
    """
    legs = shifts.legs[["id", "substation"]].merge(shifts.events[["id", "start", "end", "score"]], on="id")
    edges = [
        legs[["id", "substation", "score"]].assign(stamp=to_stamps(legs[edge], study.times), is_return=edge == "end")
        for edge in (("start", "end") if add_returns else ("start",))
    ]
    alarms = pd.concat(edges)
    alarms = alarms.assign(column=study.ids.get_indexer(alarms.substation))
    in_record = alarms.stamp.between(0, len(study.times) - 1) & (alarms.column >= 0)
    return charge(study, alarms[in_record].reset_index(drop=True))


def budget_threshold(alarms: pd.DataFrame, budget: int, grid: float | None = None) -> float:
    """The lowest threshold that at most `budget` unexplained odd-month alarms exceed. Alarm if score > threshold.

    grid: round up to a multiple of this, as published for the scores in noise units.
    """
    scores = np.sort(alarms.score[alarms.odd & alarms.unexplained].to_numpy(float))[::-1]
    if len(scores) <= budget:
        return -np.inf
    return float(scores[budget] if grid is None else max(scores[budget], np.ceil(scores[budget] / grid - 1e-9) * grid))


def unexplained_counts(alarms: pd.DataFrame, threshold: float) -> tuple[int, int]:
    """How many unexplained alarms exceed the threshold in odd months, and in even ones."""
    raised = alarms[(alarms.score > threshold) & alarms.unexplained]
    return int(raised.odd.sum()), int((~raised.odd).sum())
