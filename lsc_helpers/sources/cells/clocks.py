"""Which clock a table keeps, and from that clock to UTC through both of its changes."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from zoneinfo import available_timezones

import numpy as np
import pandas as pd

from lsc_helpers.runtime.errors import LscError
from lsc_helpers.sources.cells.dates import NO_TIME, Stamps, offset_seconds, read_stamps, zone_offsets
from lsc_helpers.sources.cells.table import Source, Table, name_key, words
from lsc_helpers.sources.findings import listed
from lsc_helpers.study.time import TIME_TYPE

# Outside these, a time is a placeholder such as Excel's 1900 or a database's 9999.
EARLIEST, LATEST = np.datetime64("1950-01-01", "us"), np.datetime64("2200-01-01", "us")
START_NAMES = ["start", "starttime", "startutc", "startdate", "onset", "closed"]
END_NAMES = ["end", "endtime", "endutc", "enddate", "opened"]

_ZONE = (
    r"(?i:utc|gmt) ?[+-]\d\d?(?::?\d\d)?|(?:Africa|America|Asia|Atlantic|Australia|Etc|Europe|Indian|Pacific)/[\w/+-]+"
    r"|(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))(?i:[a-z]{2,4}t|utc)(?![A-Za-z])"
)
_ZONE_IN_TITLE = (
    rf"(?i:time ?zone|\btime(?:stamp)?s?(?: are| is)?(?: given| shown)?(?: in)?)[ :=(|]+((?:(?:{_ZONE})/?)+)"
)


def on_stated_clock(table: Table, columns: list[int]) -> Table:
    """The table on the clock that it states: in these columns' names, in a column of zones, or in its title."""
    source, names = table.source, " ".join(table.names[column] for column in columns)
    if source.keys.timezone:
        return table
    statements = [names]
    if "local" not in words(names):
        zones = table.find(["timezone", "tz"])
        statements += [" ".join(set(table.sample(zones))) if zones is not None else "", _title_statement(table.title)]
    for statement in statements:
        said = [name for name in re.findall(_ZONE, statement) if _zones(name, source.timezone)]
        zones_said = {zone for name in said for zone in _zones(name, source.timezone)}
        if len(zones_said) == 1:
            return replace(table, source=replace(source, stated_zone=zones_said.pop()))
        # Both of the study's own abbreviations, as in GMT/BST, are its local clock.
        if zones_said and zones_said != set(map(_fixed_zone, zone_offsets(source.timezone).values())):
            fix = source.add("timezone: ITS ZONE OR OFFSET")
            raise table.error(f"says that its times are in {listed(said)}, which could be several clocks. {fix}")
        if zones_said:
            break
    return table


def _title_statement(title: str) -> str:
    # Open-Meteo names a zone too, but keeps this one offset all year. Its value is beside its name, or below it.
    rows = [[cell.strip() for cell in line.split("|")] for line in title.splitlines()]
    for number, row in enumerate(rows):
        for at in (at for at, cell in enumerate(row) if name_key(cell) == "utcoffsetseconds"):
            for cell in (*row[at + 1 : at + 2], *(below[at] for below in rows[number + 1 :] if below[at:])):
                if re.fullmatch(r"-?\d{1,5}([.,]0*)?", cell):
                    return _fixed_zone(float(cell.replace(",", ".")))
    return " ".join(re.findall(_ZONE_IN_TITLE, title))


def _zones(name: str, timezone: str) -> set[str]:
    """What a name could stand for. An abbreviation is a fixed offset, and the study's own meaning of it comes first."""
    if "/" in name:
        return {name} & available_timezones()
    if np.isfinite(offset := offset_seconds(name.lower().replace(" ", ""), timezone)):
        return {_fixed_zone(offset)}
    return _abbreviations().get(name, set()) if name.isupper() else set()


@cache
def _abbreviations() -> dict[str, set[str]]:
    found = defaultdict(set)
    for zone in available_timezones():
        for name, offset in zone_offsets(zone).items():
            found[name].add(_fixed_zone(offset))
    return found


def _fixed_zone(seconds: float) -> str:
    hours, minutes = divmod(round(abs(seconds) / 60), 60)
    return f"UTC{'-' if seconds < 0 else '+'}{hours:02}:{minutes:02}" if seconds else "UTC"


def refuse_fixed_clock(source: Source, records: Iterable[tuple[str, str, np.ndarray]]) -> None:
    """Stamps that run straight through a repeated hour keep another clock, unless some follow another change.

    records: the place, the zone and the UTC times of each series that was read by the wall clock.
    """
    doubt = None
    for place, zone, times in () if source.keys.timezone else records:
        followed, unrepeated = _clock_changes(times, zone)
        if len(followed):
            return
        if len(unrepeated) and not doubt:
            text = f"no hour is repeated on {unrepeated[0]}, when the clocks went back in {zone}"
            doubt = f"{place}: {text}, so it may keep another clock. {other_clock_fix(source, zone)}"
    if doubt:
        raise LscError(doubt)


def refuse_mislabelled_clock(table: Table, stamps: Stamps) -> None:
    """A header often says GMT or NZST above times that change with the local clock."""
    stated, local = table.source.stated_zone, table.source.timezone
    if stated not in (None, local) and not stamps.is_utc.all():
        times = to_utc(stamps, local, in_sequence=True)
        if not np.isnat(times).any() and len(followed := _clock_changes(times, local)[0]):
            fix = table.source.add(f"timezone: {local}", f"timezone: {stated}")
            raise table.error(f"says that it keeps {stated}, but changes with the clocks on {followed[0]}. {fix}")


def _clock_changes(times: np.ndarray, zone: str) -> tuple[np.ndarray, np.ndarray]:
    """The days when these UTC times run unbroken through a change of the clocks, and those when only the clock does."""
    times = np.unique(times)
    wall = pd.DatetimeIndex(times, tz="UTC").tz_convert(zone).tz_localize(None).to_numpy()
    elapsed, written, days = np.diff(times), np.diff(wall), wall[1:].astype("datetime64[D]")
    if not (changes := elapsed != written).any() or (step := np.median(elapsed)) > np.timedelta64(1, "h"):
        return days[:0], days[:0]
    # Half a step allows for a logger's jitter.
    return days[changes & (elapsed < 1.5 * step)], days[changes & (abs(written - step) < step / 2)]


def other_clock_fix(source: Source, zone: str) -> str:
    standard = _fixed_zone(min(zone_offsets(zone).values()))
    choices = (f"timezone: {name}" for name in dict.fromkeys(["UTC", standard]))
    return f"{source.add(*choices)} If it does follow the local clock, give `timezone: {zone}` there."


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
        stamps, table = read_stamps(table, column), on_stated_clock(table, [column])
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
