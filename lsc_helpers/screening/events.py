"""Weighed events as the shared shifts tables."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from lsc_helpers.expected.noise import Site
from lsc_helpers.screening import rules
from lsc_helpers.screening.table import Table
from lsc_helpers.shifts.tables import CUSTOMER, FAULT, SCALING, Shifts, make_shifts
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY, HOUR, to_times


def as_shifts(table: Table, times: pd.DatetimeIndex, ids: pd.Index) -> Shifts:
    """Each event's id is its row number."""
    names = pd.array(pa.array(np.arange(len(table["start"]))).cast(pa.string()), "str")
    edges = {edge: to_times(table[edge], times) for edge in ("start", "end")}
    events = pd.DataFrame({"id": names, **edges, "score": table.get("score", np.nan), "moved_mw": table["mw"]})
    rows, places = np.nonzero(table["members"] >= 0)
    legs = {"id": names[rows], "substation": ids[table["members"][rows, places]], "mw": table["legs"][rows, places]}
    return make_shifts(events, pd.DataFrame(legs))


def describe(table: Table, study: Study, sites: Sequence[Site]) -> Shifts:
    """Judged events as users see them: with a lasting id, a kind, whether they are permanent, and the MW interval."""
    lasting = rules.chance_of_permanence(table, sites, study.permanent_after_days * DAY, study.settles_after_days * DAY)
    permanent = lasting >= 0.5
    shifts, has_ended = as_shifts(table, study.times, study.ids), table["end"] < len(study.times)
    kind = shifts.events.kind.mask(rules.is_recurring_customer(table), CUSTOMER)
    kind = kind.mask(rules.is_meter_scaling(table, study.calendar), SCALING)
    events = shifts.events.assign(
        kind=kind.mask(rules.is_dead(table) & ~permanent, FAULT),
        chance=table["chance"],
        permanent=permanent,
        permanent_chance=lasting,
        moved_mw_low=table["mw_low"].astype(float),
        moved_mw_high=table["mw_high"].astype(float),
        start_slack_hours=table["blur"][:, 0] / HOUR,
        end_slack_hours=np.where(has_ended, table["blur"][:, 1] / HOUR, 0),
    )
    donor, first_receiver = table["members"][:, :2].T
    named_after = study.ids[np.where(donor >= 0, donor, first_receiver)]
    return with_ids(Shifts(events, shifts.legs), lasting_ids(events.start, named_after, study.timezone))


def lasting_ids(starts: pd.Series, substations: Iterable[str], timezone: str, taken: Iterable[str] = ()) -> list[str]:
    """The local date and the substation, numbered on from 2 where that is taken. A rerun gives the same."""
    used, ids = set(taken), []
    dates = np.datetime_as_string(starts.dt.tz_convert(timezone).dt.tz_localize(None).to_numpy(), "D")
    for date, substation in zip(dates, substations, strict=True):
        name = stem = f"{date.replace('-', '')}-{substation}"
        number = 1
        while name in used:
            number += 1
            name = f"{stem}-{number}"
        ids.append(name)
        used.add(name)
    return ids


def with_ids(shifts: Shifts, ids: Sequence[str]) -> Shifts:
    renamed = pd.Series(ids, shifts.events.id, dtype="str")
    return Shifts(*(part.assign(id=part.id.map(renamed).astype("str")) for part in (shifts.events, shifts.legs)))
