"""The time of each row in a table of readings, and one value for each time."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from lsc_helpers.sources.cells.clocks import on_stated_clock, refuse_unreadable, to_utc
from lsc_helpers.sources.cells.dates import SECOND, Stamps, clock_seconds, looks_dated, looks_like_clock, read_stamps
from lsc_helpers.sources.cells.header import IsHeading
from lsc_helpers.sources.cells.numbers import required_numbers
from lsc_helpers.sources.cells.table import Table, is_text, name_key, words
from lsc_helpers.sources.findings import listed
from lsc_helpers.sources.keys import SeriesKeys

MINUTE = 60 * SECOND
DAY_MINUTES = 1440
# More rows with no time than units, totals and a footer can explain are lost readings.
MOST_SUMMARY_ROWS = 5
# Two exports may round one reading differently.
SAME_WITHIN = 1e-5

_TIME_WORDS = {"time", "date", "datetime", "timestamp", "stamp", "day", "period", "interval", "ts", "utc", "epoch"}
_TIME_NAMES = {"valuedate", "starttime", "endtime", "tradingdate", "settlementdate", "start", "end"}
_CLERICAL_WORDS = {"created", "updated", "modified", "exported", "published", "loaded", "zone"}
_PERIOD_NAMES = ("settlementperiod", "tradingperiod", "period", "tp", "sp", "hh", "halfhour", "interval")
_TIME_KEYS = ("time: COLUMN", "time: [YEAR, MONTH, DAY, HOUR]")
_HOUR_NAMES = ("hour", "hr", "hourending", "hourbeginning")
_MINUTE_NAMES = ("minute", "min", "mi")
_DATE_PART_NAMES = (("year", "yr", "yyyy"), ("month", "mo", "mm"), ("day", "dy", "dd", "dayofmonth"))


@dataclass(frozen=True)
class Timed:
    """The rows of a table that have a time.

    used: the columns that gave it. side: "start" or "end", if the file says which end of its period a stamp marks.
    unit_row: the cells of a row of units below the header, if there is one.
    """

    table: Table
    stamps: Stamps
    used: list[int]
    side: str | None
    unit_row: list[str]

    def where(self, keep: np.ndarray) -> "Timed":
        return self if keep.all() else replace(self, table=self.table.where(keep), stamps=self.stamps[keep])

    @property
    def description(self) -> str:
        zone = "UTC or with offsets" if self.stamps.is_utc.all() else f"{self.table.source.zone} clock"
        return f"time from {listed(self.table.names[column] for column in self.used)} ({zone})"


def names_a_time(name: str) -> bool:
    said = set(words(name))
    return (bool(said & _TIME_WORDS) or name_key(name) in _TIME_NAMES) and not said & _CLERICAL_WORDS and len(said) < 6


def series_heading(keys: SeriesKeys) -> IsHeading:
    named = {name_key(name) for name in keys.time}
    return (lambda name: name_key(name) in named) if named else names_a_time


def timed_rows(table: Table, keys: SeriesKeys) -> Timed:
    used = [table.named(name, "time") for name in keys.time] or _date_columns(table)
    dated = (
        3
        if len(used) >= 3 and _mostly(table, used[0], lambda cell: bool(re.fullmatch(r"\d{1,4}([.,]0+)?", cell)))
        else 1
    )
    if dated == 3:
        table = _with_whole_dates(table, used[:3])
    stamps = read_stamps(table, used[0])
    refuse_unreadable(table, used[0], stamps)
    untimed = np.isnat(stamps.times)
    if untimed.all():
        raise table.header_error(f"no row has a time in {listed([table.names[used[0]]])}.", *_TIME_KEYS)
    unit_row = [str(column[0].as_py() or "") for column in table.columns] if untimed[0] else []
    if untimed.any():
        rest = table.where(untimed)
        is_filled = rest.filled_cells() > 0
        rest.dropping(is_filled, "no time")
        if (blank := int((is_filled & (rest.text(used[0]) == "")).sum())) > MOST_SUMMARY_ROWS:
            table.source.findings.problem(table, f"{blank:,} rows have cells but no time, so they were left out")
        table, stamps = table.where(~untimed), stamps[~untimed]
    if len(used) == dated and all_midnight(stamps):
        used += _time_of_day_columns(table, used)
    table, side = on_stated_clock(table, used), _side(table.names[used[min(dated, len(used) - 1)]])
    if len(used) > dated:
        stamps, side = _with_time_of_day(table, stamps, used[dated:], side)
    return Timed(table, stamps, used, "end" if stamps.has_24 else side, unit_row)


def all_midnight(stamps: Stamps) -> bool:
    return all((times == times.astype("datetime64[D]")).all() for times in (stamps.times[:50], stamps.times))


def _side(name: str) -> str | None:
    said = set(words(name)) | {name_key(name).removesuffix("time")}
    if said & {"end", "ending", "ended", "to"}:
        return "end"
    return "start" if said & {"start", "starting", "beginning", "begin", "from"} else None


def _mostly(table: Table, column: int, looks_right: IsHeading) -> bool:
    cells = table.sample(column)
    return 2 * sum(map(looks_right, cells)) >= max(len(cells), 1)


def _with_whole_dates(table: Table, parts: list[int]) -> Table:
    """The table with the year, month and day joined in the year's column."""
    year, month, day = (table.text(column).str.replace(r"[.,]0+$", "", regex=True) for column in parts)
    if (short := year.str.fullmatch(r"\d{1,3}")).any():
        raise table.cell_error(
            short, parts[0], "is not a year like 2024. 'time' lists the year, month and day in turn."
        )
    joined = (year + "-" + month + "-" + day).where(year.str.isdigit(), year)
    dates = pa.chunked_array([joined.to_numpy(object)], pa.string())
    return replace(table, columns=[dates if c == parts[0] else cells for c, cells in enumerate(table.columns)])


def _date_columns(table: Table) -> list[int]:
    """The one column of dates, or the plainly best of several, or else those of the year, month and day."""
    typed = [pa.types.is_timestamp(column.type) or pa.types.is_date(column.type) for column in table.columns]
    # Text that starts with a number cannot be told from dates without a look, so only the outer columns get one.
    looked_at = [
        column for column, name in enumerate(table.names) if names_a_time(name) or not 20 < column < len(typed) - 20
    ]
    dated = [c for c in range(len(typed)) if typed[c]]
    dated += [c for c in looked_at if is_text(table.columns[c]) and _mostly(table, c, looks_dated)]
    parts = [column for names in _DATE_PART_NAMES if (column := table.find(names)) is not None]
    if not dated and len(parts) == 3:
        return parts
    dated = dated or [
        c for c, name in enumerate(table.names) if names_a_time(name) and name_key(name) not in _PERIOD_NAMES
    ]
    if not dated:
        raise table.header_error("has no column of times.", *_TIME_KEYS)

    def merit(column: int) -> tuple[bool, ...]:
        name = table.names[column]
        varies_by_day = any(":" in cell and "00:00:00" not in cell for cell in table.sample(column))
        return names_a_time(name), varies_by_day, _side(name) != "end", bool({"utc", "gmt"} & set(words(name)))

    merits = {column: merit(column) for column in dated}
    best = [column for column in dated if merits[column] == max(merits.values())]
    if len(best) > 1:
        choices = (f"time: {table.names[column]}" for column in best[:3])
        raise table.error(f"has several columns of times. {table.source.add(*choices)}")
    return best


def _time_of_day_columns(table: Table, dates: list[int]) -> list[int]:
    near = [
        c for c, name in enumerate(table.names) if c not in dates and (names_a_time(name) or abs(c - dates[-1]) == 1)
    ]
    clocks = [column for column in near if _mostly(table, column, looks_like_clock)]
    if clocks:
        return [min(clocks, key=lambda column: _side(table.names[column]) == "end")]
    if (period := table.find(_PERIOD_NAMES, without=dates)) is not None:
        return [period]
    hour, minute = table.find(_HOUR_NAMES), table.find(_MINUTE_NAMES)
    return [] if hour is None else [hour] if minute is None else [hour, minute]


def _with_time_of_day(table: Table, days: Stamps, columns: list[int], side: str | None) -> tuple[Stamps, str | None]:
    """Dates joined with clock times, with hours and minutes, or with periods numbered from local midnight."""
    column = columns[0]
    if _mostly(table, column, looks_like_clock):
        codes, labels = table.labels(column)
        seconds, side = clock_seconds(labels)[codes], "start" if "-" in labels[0] else side
    elif _are_hours(numbers := required_numbers(table, column), table.names[column]) or len(columns) > 1:
        seconds = numbers * 3600 + sum(required_numbers(table, minute) * 60 for minute in columns[1:2])
        seconds[(seconds < 0) | (seconds > 86_400)] = np.nan
    else:
        minutes = period_minutes(int(np.nan_to_num(numbers).max()))
        if minutes is None or not (numbers >= 1).all():
            wrong = ~(numbers >= 1) if minutes else numbers == np.nan_to_num(numbers).max()
            raise table.cell_error(wrong, column, "is no clock time, nor a period of a day counted from 1.")
        times = to_utc(days, table.source.zone) + (numbers - 1).astype(int) * minutes * MINUTE
        if (late := times >= to_utc(replace(days, times=days.times + DAY_MINUTES * MINUTE), table.source.zone)).any():
            fix = table.source.add("timezone: UTC")
            raise table.cell_error(late, column, f"is past the end of that day in {table.source.zone}. {fix}")
        return Stamps(times, np.ones(len(table), bool)), "start"
    if np.isnan(seconds).any():
        raise table.cell_error(np.isnan(seconds), column, "is not a clock time. Write it like 13:30.")
    # Some exports close each day with 00:00 under that day's date.
    closes_day = (seconds[1:] == 0) & (seconds[:-1] >= 23 * 3600) & (days.times[1:] == days.times[:-1])
    seconds[1:][closes_day] = 86_400
    return Stamps(days.times + seconds * SECOND, days.is_utc, bool((seconds == 86_400).any())), side


def _are_hours(numbers: np.ndarray, name: str) -> bool:
    """Hours of the clock run from 0 to 23. Those from 1 to 24 number the periods of the day."""
    last = np.nan_to_num(numbers).max()
    return bool(last < 24 and (name_key(name) in _HOUR_NAMES or (last == 23 and not numbers.all())))


def period_minutes(periods: int) -> int | None:
    """The step that gives a day of 23 to 25 hours this many periods."""
    return next((step for step in (60, 30, 20, 15, 10, 5, 1) if 23 * 60 <= periods * step <= 25 * 60), None)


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
