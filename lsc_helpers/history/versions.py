"""Which shifts must be sized again after a decision or a new threshold. On a fleet, sizing them all takes a minute."""

from collections.abc import Collection
from dataclasses import dataclass

import pandas as pd

from lsc_helpers.shifts.tables import Shifts, among

# A shift is sized by the levels within about this time of it.
NEARBY = pd.Timedelta(days=14)
# More changes than this are a new threshold's doing, and not one decision's.
MOST_CHANGES_AT_ONCE = 40
_SIZED_BY = ("moved_mw", "kind", "source", "permanent", "undone")


@dataclass(frozen=True)
class Due:
    """now: the ids to size again. waiting: the legs of those that have changed but are left for a later history."""

    now: set[str]
    waiting: pd.DataFrame


def versions(shifts: Shifts) -> pd.DataFrame:
    """A row for each leg, with all that its sizing depends on."""
    return shifts.timed_legs(*_SIZED_BY)


def due_for_sizing(
    sized: pd.DataFrame, latest: pd.DataFrame, waiting: pd.DataFrame, wanted: Collection[str] | None
) -> Due:
    """`sized` and `latest` are `versions`. A few changes are due at once; of many, those at `wanted` substations."""
    both = pd.concat([sized, latest], ignore_index=True)
    legs = both[["id", "substation", "start", "end"]]
    changed = legs[among(legs.id, legs.id[~both.duplicated(keep=False)])]
    due = _with_those_beside(changed[among(changed.id, _urgent(changed, waiting, wanted))], legs)
    return Due(set(due.tolist()), changed[~among(changed.id, due)])


def as_last_sized(latest: pd.DataFrame, sized: pd.DataFrame, waiting: pd.DataFrame) -> pd.DataFrame:
    """The `latest` versions, but for the shifts that are waiting, which are still as they were `sized`."""
    return pd.concat([latest[~among(latest.id, waiting.id)], sized[among(sized.id, waiting.id)]])


def _urgent(changed: pd.DataFrame, waiting: pd.DataFrame, wanted: Collection[str] | None) -> pd.Series:
    if wanted is None:
        return changed.id
    is_wanted, is_new = changed.substation.isin(wanted), ~among(changed.id, waiting.id)
    if changed.id[is_new].nunique() <= MOST_CHANGES_AT_ONCE:
        return changed.id[is_wanted | is_new]
    return changed.id[is_wanted]


def _with_those_beside(urgent: pd.DataFrame, legs: pd.DataFrame) -> pd.Series:
    """Their ids, and those of the shifts at the same substations around the same time."""
    pairs = urgent.merge(legs, on="substation", suffixes=("", "_other"))
    is_apart = (pairs.start > pairs.end_other + NEARBY) | (pairs.start_other > pairs.end + NEARBY)
    return pd.concat([pairs.id, pairs.id_other[~is_apart]])
