"""Weighed events as the shared shifts tables."""

from collections.abc import Iterable, Sequence
from itertools import count

import numpy as np
import pandas as pd
import pyarrow as pa

from lsc_helpers.screening.table import Table
from lsc_helpers.shifts.tables import FAULT, Shifts, make_shifts
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import to_times

# A donor with no receiver that reads under this share of what it lost, for this share of the time, is off or unread.
DEAD_SHARE = 0.05
DEAD_TIME = 0.4


def as_shifts(table: Table, times: pd.DatetimeIndex, ids: pd.Index) -> Shifts:
    """Each event's id is its row number."""
    names = pd.array(pa.array(np.arange(len(table["start"]))).cast(pa.string()), "str")
    edges = {edge: to_times(table[edge], times) for edge in ("start", "end")}
    events = pd.DataFrame({"id": names, **edges, "score": table.get("score", np.nan), "moved_mw": table["mw"]})
    rows, places = np.nonzero(table["members"] >= 0)
    legs = {"id": names[rows], "substation": ids[table["members"][rows, places]], "mw": table["legs"][rows, places]}
    return make_shifts(events, pd.DataFrame(legs))


def describe(table: Table, study: Study) -> Shifts:
    """Chosen events as users see them: with a lasting id, a kind, and the MW interval."""
    shifts = as_shifts(table, study.times, study.ids)
    power, rows = study.power.to_numpy(), np.arange(len(shifts))
    members = table["members"]
    is_dead = np.zeros(len(shifts), bool)
    for row in rows[(members[:, 0] >= 0) & (members[:, 1] < 0) & (table["share"] > 0.3)]:
        readings = np.abs(power[table["start"][row] : table["end"][row], members[row, 0]])
        is_dead[row] = np.mean(~(readings > DEAD_SHARE * table["mw"][row])) >= DEAD_TIME
    events = shifts.events.assign(
        kind=shifts.events.kind.mask(is_dead, FAULT),
        moved_mw_low=table["mw_low"].astype(float),
        moved_mw_high=table["mw_high"].astype(float),
    )
    named_after = study.ids[np.where(members[:, 0] >= 0, members[:, 0], members[:, 1])]
    return with_ids(Shifts(events, shifts.legs), lasting_ids(events.start, named_after, study.timezone))


def lasting_ids(starts: pd.Series, substations: Iterable[str], timezone: str, taken: Iterable[str] = ()) -> list[str]:
    """The local date and the substation, numbered on from 2 where that is taken. A rerun gives the same."""
    used, ids = set(taken), []
    dates = np.datetime_as_string(starts.dt.tz_convert(timezone).dt.tz_localize(None).to_numpy(), "D")
    for date, substation in zip(dates, substations, strict=True):
        stem = f"{date.replace('-', '')}-{substation}"
        ids.append(next(name for n in count(1) if (name := stem if n == 1 else f"{stem}-{n}") not in used))
        used.add(ids[-1])
    return ids


def with_ids(shifts: Shifts, ids: Sequence[str]) -> Shifts:
    renamed = pd.Series(ids, shifts.events.id, dtype="str")
    return Shifts(*(part.assign(id=part.id.map(renamed).astype("str")) for part in (shifts.events, shifts.legs)))
