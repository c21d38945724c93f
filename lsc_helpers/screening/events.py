"""Weighed events as the shared shifts tables."""

from collections.abc import Iterable, Sequence
from itertools import count

import numpy as np
import pandas as pd
import pyarrow as pa

from lsc_helpers.expected.noise import Site
from lsc_helpers.screening.table import Table, take
from lsc_helpers.shifts.tables import CUSTOMER, FAULT, Shifts, make_shifts
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY, HOUR, to_times

# A donor with no receiver that reads next to nothing for this share of the time is off or unread.
DEAD_TIME = 0.4
# One that does so for more of its record than this may simply export.
RARELY_EMPTY = 0.02
# A like one-sided event on more than this many other occasions, within a year either side, is a customer's.
CUSTOMER_OCCASIONS = 3
# A level that has lasted this many times as long as the record before it is the normal one.
NEW_NORMAL = 4
# The stamps around an edge in which the readings' bends are compared with the usual ones.
AROUND_EDGE = np.arange(-6, 6)


def as_shifts(table: Table, times: pd.DatetimeIndex, ids: pd.Index) -> Shifts:
    """Each event's id is its row number."""
    names = pd.array(pa.array(np.arange(len(table["start"]))).cast(pa.string()), "str")
    edges = {edge: to_times(table[edge], times) for edge in ("start", "end")}
    events = pd.DataFrame({"id": names, **edges, "score": table.get("score", np.nan), "moved_mw": table["mw"]})
    rows, places = np.nonzero(table["members"] >= 0)
    legs = {"id": names[rows], "substation": ids[table["members"][rows, places]], "mw": table["legs"][rows, places]}
    return make_shifts(events, pd.DataFrame(legs))


def is_outage(table: Table) -> np.ndarray:
    return np.asarray(_is_dead(table) & (table["often_empty"] ** 2 < RARELY_EMPTY))


def _is_dead(table: Table) -> np.ndarray:
    return np.asarray((table["members"][:, 1] < 0) & (table["emptied"] > DEAD_TIME))


def _is_smoother_than_usual(table: Table, sites: Sequence[Site], rows: np.ndarray) -> np.ndarray:
    """For these events at one substation, whether its readings bend less at their edges than its usual power does."""
    edges = np.column_stack([table["start"], table["end"]])[rows, :, None] + AROUND_EDGE
    series = np.empty((2, *edges.shape))
    for place, column in enumerate(table["members"][rows].max(axis=1)):
        site, near = sites[column], edges[place]
        series[:, place] = site.power.take(near, mode="clip") + site.offset, site.usual.take(near, mode="clip")
    (bends, usual_bends), (level, usual_level) = (np.diff(series, 2) ** 2).sum((2, 3)), series.sum((2, 3)) ** 2
    return np.asarray(bends * usual_level < usual_bends * level)


def describe(table: Table, study: Study, sites: Sequence[Site]) -> Shifts:
    """Chosen events as users see them: with a lasting id, a kind, whether they are permanent, and the MW interval."""
    length, alone = len(study.times), (table["members"] >= 0).sum(axis=1) == 1
    service = np.array([(site.in_service.start or -length, site.in_service.stop) for site in sites] + [(-length,) * 2])
    service[service == length] = -length
    apart = np.abs(service[table["members"]] - table["start"][:, None, None]).min(axis=(1, 2))
    at_service_edge = apart <= DAY + table["blur"][:, 0]
    # A meter that starts or stops, with no neighbour to give or take its load, is no shift.
    is_shift = ~(alone & at_service_edge)
    # Nor is a regular load that fails to come on, as off-peak water heating may. Switching would leave steps.
    is_brief = alone & (table["end"] - table["start"] < DAY // 2) & (table["end"] < length)
    is_shift[is_brief] &= ~_is_smoother_than_usual(table, sites, is_brief)
    table, at_service_edge = take(table, is_shift), at_service_edge[is_shift]
    held, days_before = length - table["start"], np.expm1(table["days_before"])
    is_new_normal = (
        (held >= study.permanent_after_days * DAY) | at_service_edge | (held > NEW_NORMAL * DAY * days_before)
    )
    permanent = (table["end"] == length) & (is_new_normal | table.get("is_return", False))
    members, is_dead = table["members"], _is_dead(table) & ~permanent
    shifts = as_shifts(table, study.times, study.ids)
    events = shifts.events.assign(
        kind=shifts.events.kind.mask(table["recurs"] > CUSTOMER_OCCASIONS, CUSTOMER).mask(is_dead, FAULT),
        chance=table["chance"],
        permanent=permanent,
        moved_mw_low=table["mw_low"].astype(float),
        moved_mw_high=table["mw_high"].astype(float),
        start_slack_hours=table["blur"][:, 0] / HOUR,
        end_slack_hours=table["blur"][:, 1] / HOUR * (table["end"] < length),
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
