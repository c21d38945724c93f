"""Tables with one row for each day, whose columns are clock times or numbered periods."""

import re
from typing import NamedTuple

import numpy as np

from lsc_helpers.sources.cells.clocks import to_utc
from lsc_helpers.sources.cells.dates import Stamps, clock_seconds, looks_like_clock
from lsc_helpers.sources.cells.table import Table
from lsc_helpers.sources.cells.timed import DAY_MINUTES, MINUTE, period_minutes

FEWEST_PERIODS = 23
# Excel keeps the clock time 24:00 as the number 1, which is also the first day of its calendar.
_EXCEL_MIDNIGHT = r"1$|1899-12-31|1900-01-01|0?1/0?1/1900"


class DayColumns(NamedTuple):
    """`minutes` is each column's time from midnight, which marks the `side` of its period."""

    columns: list[int]
    minutes: np.ndarray
    side: str
    are_numbered: bool


def day_columns(table: Table, used: list[int | None]) -> DayColumns | None:
    clocks = [column for column, name in enumerate(table.names) if looks_like_clock(name)]
    if len(clocks) >= FEWEST_PERIODS:
        minutes = np.round(np.nan_to_num(clock_seconds([table.names[column] for column in clocks])) / 60).astype(int)
        if minutes[0] and (after := table.names[clocks[-1] + 1 :]) and re.match(_EXCEL_MIDNIGHT, after[0]):
            clocks, minutes = [*clocks, clocks[-1] + 1], np.r_[minutes, DAY_MINUTES]
        if minutes[-1] == 0 and minutes[0] < minutes[1]:
            minutes[-1] = DAY_MINUTES
        order = np.argsort(minutes, kind="stable")
        return DayColumns([clocks[at] for at in order], minutes[order], "end" if minutes.min() else "start", False)
    found = {
        column: re.fullmatch(r"(\D*)(\d{1,4})", name.lower())
        for column, name in enumerate(table.names)
        if column not in used
    }
    prefixes = [match[1] for match in found.values() if match]
    prefix = max(set(prefixes), key=prefixes.count, default=None)
    numbered = sorted((int(match[2]), column) for column, match in found.items() if match and match[1] == prefix)
    step = period_minutes(len(numbered))
    # Without a header, columns are numbered from the left of the file.
    if (
        step is None
        or (numbered[0][0] > 1 and prefix != "column ")
        or (np.diff([number for number, _ in numbered]) != 1).any()
    ):
        return None
    return DayColumns([column for _, column in numbered], np.arange(len(numbered)) * step, "start", True)


def unrolled(days: Stamps, values: np.ndarray, periods: DayColumns, table: Table) -> tuple[Stamps, np.ndarray, str]:
    """One meter's days by periods as a run of stamps and values, and the side of its period that a stamp marks."""
    offsets, zone = periods.minutes * MINUTE, table.source.zone
    if periods.are_numbered:
        starts = to_utc(days, zone)[:, None] + offsets
        midnights = to_utc(Stamps(days.times + DAY_MINUTES * MINUTE, days.is_utc), zone)
        within = starts < midnights[:, None]
        # Periods count the time from midnight if a long day has room for its extra hour, or a short day ends early.
        # Otherwise every day has the same columns, which stand for times on the clock.
        has_room = periods.minutes[-1] >= DAY_MINUTES
        if (has_room or not within.all()) and not np.nan_to_num(values[~within]).any():
            return Stamps(starts[within], np.ones(within.sum(), bool)), values[within], "start"
        if has_room and np.nan_to_num(values[:, periods.minutes >= DAY_MINUTES]).any():
            fix = table.source.add("timezone: THE FILE'S ZONE")
            raise table.error(f"its long days are not those on which the clocks go back in {zone}. {fix}")
        offsets, values = offsets[periods.minutes < DAY_MINUTES], values[:, periods.minutes < DAY_MINUTES]
    stamps = Stamps((days.times[:, None] + offsets).ravel(), days.is_utc.repeat(len(offsets)))
    return stamps, values.ravel(), periods.side
