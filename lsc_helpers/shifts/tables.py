"""The one shape for shifts, whether they come from a detector, a labeller, a person or the truth."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from lsc_helpers.study.model import Study
from lsc_helpers.study.time import STAMP, TIME_TYPE, to_times

TRANSFER = "conserved transfer"
ONE_SIDED = "one-sided step"
FAULT = "outage or meter fault"
CUSTOMER = "recurring customer"
SCALING = "meter scaling"
# Where a shift came from.
READINGS, BOTH, LOG, KNOWN, ANALYST = "readings", "readings and log", "log", "known transfers", "analyst"

EVENT_TYPES = {"id": "str", "start": TIME_TYPE, "end": TIME_TYPE, "kind": "str", "score": float, "moved_mw": float}
LEG_TYPES = {"id": "str", "substation": "str", "mw": float}


@dataclass(frozen=True)
class Shifts:
    """Events and their legs. Either table may carry further columns.

    events: id, start, end, kind, score, moved_mw. The interval is [start, end); end is NaT while still in force.
    legs: id, substation, mw. The donor's leg is negative, and an unmetered side has no leg.
    """

    events: pd.DataFrame
    legs: pd.DataFrame

    def __len__(self) -> int:
        return len(self.events)

    def where(self, keep: pd.Series | np.ndarray) -> "Shifts":
        """The events where `keep` is true, with their legs."""
        events = self.events[np.asarray(keep, bool)].reset_index(drop=True)
        return Shifts(events, self.legs[among(self.legs.id, events.id)].reset_index(drop=True))

    def ranked(self) -> "Shifts":
        return Shifts(self.events.sort_values("score", ascending=False, kind="stable", ignore_index=True), self.legs)

    def directed(self) -> "Shifts":
        """With a sign before each leg's substation, so that matching tells a gain from a loss."""
        return Shifts(
            self.events, self.legs.assign(substation=np.where(self.legs.mw > 0, "+", "-") + self.legs.substation)
        )

    def timed_legs(self, *more: str) -> pd.DataFrame:
        """The legs, each with its event's start and end, and any `more` of its columns."""
        return self.legs.merge(self.events[["id", "start", "end", *more]], on="id")

    def rows(self) -> pd.DataFrame:
        """The events with `donor` ("" if unmetered) and `receivers` (a tuple of ids, largest first)."""
        donors: dict[str, str] = {}
        receivers: dict[str, tuple[str, ...]] = {}
        for event, substation, mw in self.legs.sort_values("mw", ascending=False)[list(LEG_TYPES)].to_numpy():
            if mw < 0:
                donors[event] = substation
            else:
                receivers[event] = (*receivers.get(event, ()), substation)
        rows = self.events.copy()
        rows.insert(3, "donor", pd.array([donors.get(event, "") for event in rows.id], "str"))
        rows.insert(4, "receivers", pd.Series([receivers.get(event, ()) for event in rows.id], rows.index, object))
        return rows


def switching(shifts: Shifts) -> Shifts:
    """Without the outages, the customers' stops and the meters' errors, in which no load moves."""
    return shifts.where(~shifts.events.kind.isin([FAULT, CUSTOMER, SCALING]))


def places(ids: pd.Series | pd.Index, within: pd.Series | pd.Index) -> np.ndarray:
    """Where each id first stands in `within`, or -1. For text, pandas would look one value up at a time."""
    texts, lookup = (pa.array(each.astype("str"), pa.large_string()) for each in (ids, within))
    return np.asarray(pc.index_in(texts, lookup).fill_null(-1))


def among(ids: pd.Series, others: pd.Series | pd.Index) -> np.ndarray:
    return places(ids, others) >= 0


def make_shifts(
    events: pd.DataFrame | Iterable[Mapping[str, Any]] = (), legs: pd.DataFrame | Iterable[Mapping[str, Any]] = ()
) -> Shifts:
    """Shifts with the standard columns and types. A missing `kind` follows from the legs; a missing score is NaN."""
    typed_events, typed_legs = typed(pd.DataFrame(events), EVENT_TYPES), typed(pd.DataFrame(legs), LEG_TYPES)
    if typed_events.kind.notna().all():
        return Shifts(typed_events, typed_legs)
    has_donor, has_receiver = (among(typed_events.id, typed_legs.id[sign * typed_legs.mw > 0]) for sign in (-1, 1))
    kinds = pd.Series(np.where(has_donor & has_receiver, TRANSFER, ONE_SIDED), dtype="str")
    return Shifts(typed_events.fillna({"kind": kinds}), typed_legs)


def typed(table: pd.DataFrame, types: Mapping[str, Any]) -> pd.DataFrame:
    table = table.reindex(columns=[*types, *table.columns.difference(list(types), sort=False)]).reset_index(drop=True)
    times = {name: pd.to_datetime(table[name], utc=True) for name, kind in types.items() if kind == TIME_TYPE}
    return table.assign(**times).astype(types)


def shifts_from_rows(rows: pd.DataFrame) -> Shifts:
    """The inverse of `Shifts.rows`, for tables such as the user's labels. Receivers get equal shares."""
    if "id" not in rows:
        rows = rows.assign(id=[f"row-{number + 1}" for number in range(len(rows))])
    legs = []
    for row in rows.itertuples():
        # A leg's sign says who gave and who gained, so it needs a size even where the label has none.
        size = row.moved_mw if row.moved_mw > 0 else np.finfo(float).eps
        legs += [{"id": row.id, "substation": row.donor, "mw": -size}] if row.donor else []
        legs += [{"id": row.id, "substation": name, "mw": size / len(row.receivers)} for name in row.receivers]
    return make_shifts(rows.drop(columns=["donor", "receivers"]), legs)


def single_leg_shifts(
    power: pd.DataFrame, columns: np.ndarray, starts: np.ndarray, ends: np.ndarray, mw: np.ndarray, score: np.ndarray
) -> Shifts:
    """Ranked per-substation alarms, from positions in `power` and each one's signed step in MW."""
    ids = [f"{column}-{start}" for column, start in zip(columns, starts, strict=True)]
    times = {"start": to_times(starts, power.index), "end": to_times(ends, power.index)}
    events = pd.DataFrame({"id": ids, **times, "score": score, "moved_mw": np.abs(mw)})
    return make_shifts(events, pd.DataFrame({"id": ids, "substation": power.columns[columns], "mw": mw})).ranked()


def concat_shifts(parts: Iterable[Shifts]) -> Shifts:
    """Several tables as one. Their ids must not clash."""
    filled = [part for part in parts if len(part)]
    if not filled:
        return make_shifts()
    return make_shifts(pd.concat([part.events for part in filled]), pd.concat([part.legs for part in filled]))


def lasting_over(study: Study, labels: Shifts, stamps: float) -> Shifts:
    """The labels that start within the study, touch one of its substations, and last longer than `stamps`."""
    events, last = labels.events, study.times[-1]
    metered = events.id.isin(labels.legs.id[labels.legs.substation.isin(study.ids)])
    is_long = (events.end.fillna(last) - events.start) / STAMP > stamps
    return labels.where(metered & is_long & events.start.between(study.times[0], last))


def hours_in_force(rows: pd.DataFrame, study: Study) -> pd.Series:
    """The hours from each row's start to its end, or to the end of the readings while it is open."""
    return (rows.end.fillna(study.times[-1] + STAMP) - rows.start) / pd.Timedelta("1h")
