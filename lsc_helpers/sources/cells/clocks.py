"""From the wall clock to UTC, through both clock changes."""

import numpy as np
import pandas as pd

from lsc_helpers.sources.cells.dates import NO_TIME, Stamps, read_stamps
from lsc_helpers.sources.cells.table import Table
from lsc_helpers.study.time import TIME_TYPE

# Outside these, a time is a placeholder such as Excel's 1900 or a database's 9999.
EARLIEST, LATEST = np.datetime64("1950-01-01", "us"), np.datetime64("2200-01-01", "us")


def to_utc(stamps: Stamps, zone: str, in_sequence: bool = False) -> np.ndarray:
    """UTC times, with NaT for a clock time that was skipped.

    A time in the repeated hour is the earlier one, unless the stamps are one series `in_sequence` and it is the
    second to be listed (or the first, where the series runs backwards).
    """
    if stamps.is_utc.all() or zone == "UTC":
        return stamps.times
    wall = pd.DatetimeIndex(stamps.times)
    times = _localized(wall, zone, "NaT")
    if len(unsure := np.flatnonzero(np.isnat(times) & ~stamps.is_utc)):
        choices = [_localized(wall[unsure], zone, np.full(len(unsure), is_summer)) for is_summer in (True, False)]
        listed_before = (
            pd.Series(unsure).groupby(wall[unsure], dropna=False).cumcount(stamps.times[0] <= stamps.times[-1])
        )
        is_later = in_sequence & (listed_before.to_numpy() % 2 == 1)
        times[unsure] = np.where(is_later, np.maximum(*choices), np.minimum(*choices))
    return np.where(stamps.is_utc, stamps.times, times)


def _localized(wall: pd.DatetimeIndex, zone: str, ambiguous: str | np.ndarray) -> np.ndarray:
    return np.array(wall.tz_localize(zone, ambiguous=ambiguous, nonexistent="NaT").tz_convert(None).as_unit("us"))


def is_placeholder(stamps: Stamps) -> np.ndarray:
    return np.asarray((stamps.times < EARLIEST) | (stamps.times >= LATEST))


def event_times(table: Table, column: int | None) -> pd.Series:
    """A column of UTC times. NaT stands for no time, a placeholder, or a clock time that was skipped."""
    times = np.full(len(table), NO_TIME)
    if column is not None:
        stamps = read_stamps(table, column)
        times = to_utc(
            Stamps(np.where(is_placeholder(stamps), NO_TIME, stamps.times), stamps.is_utc), table.source.zone
        )
    return pd.Series(times).dt.tz_localize("UTC").astype(TIME_TYPE)


def refuse_unreadable(table: Table, column: int, stamps: Stamps) -> None:
    """A cell with digits that gives no time is an error. A word such as `Total` is not, nor is a footer."""
    unread = np.isnat(stamps.times)
    if unread.any():
        rest = table.where(unread)
        wrong = rest.text(column).str.contains(r"\d").to_numpy() & (rest.filled_cells() > 1)
        if wrong.any():
            order = f" with the {table.source.keys.dates.replace('-', ' ')}" if table.source.keys.dates else ""
            raise rest.cell_error(wrong, column, f"is not a date and time{order}. Write it like 2024-01-31 13:30.")


def checked_times(table: Table, column: int) -> pd.Series:
    """Like `event_times`, but a cell that was meant for a time and gives none is an error."""
    stamps = read_stamps(table, column)
    refuse_unreadable(table, column, stamps)
    times = event_times(table, column)
    if (skipped := times.isna() & ~np.isnat(stamps.times) & ~is_placeholder(stamps)).any():
        text = f"was skipped by the clocks in {table.source.zone}. Correct it, or write its offset after it."
        raise table.cell_error(skipped, column, text)
    return times
