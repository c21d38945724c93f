"""Dates and clock times as people and spreadsheets write them."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from lsc_helpers.sources.cells.table import Table, as_text

NO_TIME = np.datetime64("NaT", "us")
SECOND = np.timedelta64(1_000_000, "us")

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = (
    r"\d{4}[-/.]\d{1,2}[-/.]\d{1,2}|\d{1,2}[-/.]\d{1,2}[-/.](?:\d{4}|\d{2})"
    rf"|\d{{1,2}}(?:st|nd|rd|th)?[-/. ]*{_MONTH}[-/., ]*(?:\d{{4}}|\d{{2}})"
    rf"|{_MONTH}[-/. ]+\d{{1,2}}(?:st|nd|rd|th)?[-/., ]+\d{{4}}|\d{{4}}[-/. ]{_MONTH}[-/. ]\d{{1,2}}"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +)?"
_CLOCK = r"(?P<hour>\d{1,2})[:.](?P<minute>[0-5]\d)(?:[:.](?P<second>[0-5]\d(?:\.\d+)?))? ?(?P<half>[ap]\.?m\.?)?"
_ZONE = r" ?(?P<zone>[a-z]{1,5}|(?:utc|gmt)?[+-]\d{1,2}(?::?\d\d)?)?"
_DATE_ALONE = rf"^(?P<date>{_DATE}|\d{{8}})$"
_CLOCK_AND_ZONE = rf"^{_CLOCK}{_ZONE}$"
_STAMP = rf"^{_WEEKDAY}(?P<date>{_DATE}|\d{{8}})(?:[t ,_:]+(?P<clock>.*))?$"
_STAMP_SHAPE = re.compile(rf"{_WEEKDAY}(?:{_DATE})(?:[t ,_:]|$)", re.I)
# A range such as 00:00-00:30 stands for its start.
_CLOCK_ALONE = rf"^{_CLOCK}(?: ?(?:-|to) ?\d{{1,2}}:\d\d)?$"
_CLOCK_SHAPE = re.compile(_CLOCK_ALONE.replace("[:.]", ":"), re.I)

_FIELD_SHAPES = {"%d": r"\d\d?", "%m": r"\d\d?", "%b": "[a-z]{3}", "%y": r"\d\d", "%Y": r"\d{4}"}
_PLAIN_FORMATS = ("%Y-%m-%d", "%d-%b-%y", "%d-%b-%Y", "%b-%d-%Y", "%Y-%b-%d")
_ORDERS = {"day-first": ("%d-%m-%y", "%d-%m-%Y"), "month-first": ("%m-%d-%y", "%m-%d-%Y")}
_EXCEL_EPOCH = np.datetime64("1899-12-30", "us")
_UNIX_EPOCH = np.datetime64(0, "us")
# The lowest and highest value of each way to write a time as a number, its origin, and its unit in seconds.
_COUNTS = ((2e4, 8e4, _EXCEL_EPOCH, 86_400.0), (5e8, 5e9, _UNIX_EPOCH, 1.0), (5e11, 5e12, _UNIX_EPOCH, 1e-3))


@dataclass(frozen=True)
class Stamps:
    """Times as written: UTC where `is_utc`, and otherwise the wall clock. `has_24` tells of a 24:00 among them."""

    times: np.ndarray
    is_utc: np.ndarray
    has_24: bool = False

    def __getitem__(self, rows: np.ndarray | slice) -> "Stamps":
        return Stamps(self.times[rows], self.is_utc[rows], self.has_24)


def looks_dated(cell: str) -> bool:
    return bool(_STAMP_SHAPE.match(cell))


def holds_a_date(line: str) -> bool:
    return bool(re.search(_DATE, line, re.I))


def looks_like_clock(cell: str) -> bool:
    return bool(_CLOCK_SHAPE.match(cell))


def read_stamps(table: Table, column: int) -> Stamps:
    """A column of dates or times. A cell that holds none is NaT."""
    cells = table.columns[column]
    if pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
        zone = getattr(cells.type, "tz", None)
        times = cells.cast(pa.timestamp("us", zone), safe=False).to_numpy()
        return Stamps(times, np.full(len(table), bool(zone)))
    encoded = as_text(cells).fill_null("").dictionary_encode().combine_chunks()
    codes = encoded.indices.to_numpy()
    stamps = _iso_stamps(encoded.dictionary) or _spelled_stamps(table, column, encoded.dictionary, codes)
    return stamps[codes]


def clock_seconds(cells: pa.Array | list[str]) -> np.ndarray:
    """Seconds from midnight of each clock time, or NaN."""
    return _seconds(_fields(_tidied(pa.array(cells, pa.string())), _CLOCK_ALONE))


def _iso_stamps(cells: pa.Array) -> Stamps | None:
    for zone in (None, "UTC"):
        try:
            cells[:20].cast(pa.timestamp("us", zone))
            times = cells.cast(pa.timestamp("us", zone)).to_numpy(zero_copy_only=False)
            return Stamps(times, np.full(len(cells), bool(zone)))
        except pa.ArrowInvalid:
            continue
    return None


def _tidied(cells: pa.Array) -> pa.Array:
    spaced = pc.replace_substring_regex(pc.utf8_normalize(cells, "NFKC"), r"\s+", " ")
    return pc.utf8_lower(pc.utf8_trim(spaced, ' "'))


def _fields(cells: pa.Array, pattern: str) -> pd.DataFrame:
    """The named groups of each match, as text; "" where a group or the whole pattern did not match."""
    found = pc.extract_regex(cells, pattern)
    groups = zip(found.type, found.flatten(), strict=True)
    return pd.DataFrame({field.name: pd.Series(group.fill_null(""), dtype="str") for field, group in groups})


def _seconds(fields: pd.DataFrame) -> np.ndarray:
    hour, minute, second = (fields[part].replace("", "0").astype(float) for part in ("hour", "minute", "second"))
    hour = hour.mask((fields.half != "") & (hour <= 12), hour % 12 + 12 * fields.half.str.startswith("p"))
    seconds = hour * 3600 + minute * 60 + second
    return np.asarray(seconds.where((seconds <= 86_400) & (fields.hour != "")))


def _spelled_stamps(table: Table, column: int, cells: pa.Array, codes: np.ndarray) -> Stamps:
    """Dates and clock times repeat far more than whole stamps do, so each distinct one is read once."""
    (date_codes, dates), (clock_codes, clocks) = _dates_and_clocks(cells)
    days = _days(table, column, pd.Index(_fields(dates, _DATE_ALONE).date), date_codes[codes])
    fields = _fields(clocks, _CLOCK_AND_ZONE)
    offsets = {zone: offset_seconds(zone, table.source.timezone) for zone in fields.zone.unique()}
    seconds = np.where(pc.equal(clocks, ""), 0, _seconds(fields))
    times = days[date_codes] + ((seconds - fields.zone.map(offsets).to_numpy()) * SECOND)[clock_codes]
    is_utc = np.array(fields.zone != "")[clock_codes]
    if (unread := np.isnat(times)).any():
        times[unread], is_utc[unread] = _numeric_stamps(cells.filter(unread))
    return Stamps(times, is_utc, bool((seconds == 86_400).any()))


def _dates_and_clocks(cells: pa.Array) -> list[tuple[np.ndarray, pa.Array]]:
    """For the date of each cell, and for all that follows it: a code for each cell, and each code's tidied text."""
    halves = pc.split_pattern(pa.array(pd.Series(cells, dtype="str") + " "), " ", max_splits=1)
    parts = [pc.list_element(halves, half).dictionary_encode() for half in (0, 1)]
    # Most files put the first space between the two, and that is ten times quicker to find.
    if not pc.all(pc.match_substring_regex(_tidied(parts[0].dictionary), _DATE_ALONE)).as_py():
        parts = [half.fill_null("").dictionary_encode() for half in pc.extract_regex(_tidied(cells), _STAMP).flatten()]
    return [(part.indices.to_numpy(), _tidied(part.dictionary)) for part in parts]


def _numeric_stamps(cells: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Excel's serial days, Unix time, and stamps such as 202401311330; and which of them are UTC."""
    text = pd.Series(_tidied(cells), dtype="str").str.replace(",", ".")
    counts = text.where(text.str.fullmatch(r"\d+(\.\d+)?(e[+-]?\d+)?")).astype(float).to_numpy()
    times, is_utc = np.full(len(text), NO_TIME), np.zeros(len(text), bool)
    for low, high, origin, unit in _COUNTS:
        counted = (counts >= low) & (counts < high)
        times[counted] = origin + np.round(counts[counted] * unit) * SECOND
        is_utc[counted] = origin == _UNIX_EPOCH
    for digits, spelling in ((12, "%Y%m%d%H%M"), (14, "%Y%m%d%H%M%S")):
        packed = np.array(text.str.fullmatch(rf"(19|20)\d{{{digits - 2}}}"))
        times[packed] = pd.to_datetime(text[packed], format=spelling, errors="coerce")
    return times, is_utc


def _days(table: Table, column: int, dates: pd.Index, codes: np.ndarray) -> np.ndarray:
    """Each distinct date. Day or month first is one choice for the column, and is never guessed."""
    dates = dates.str.replace(r"(\d)(?:st|nd|rd|th)", r"\1", regex=True)
    dates = dates.str.replace(r"([a-z]{3})[a-z]*", r"-\1-", regex=True)
    dates = dates.str.replace(r"[-/., ]+", "-", regex=True).str.strip("-")
    dates = dates.str.replace(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", regex=True)
    days = _read_dates(dates, _PLAIN_FORMATS)
    in_doubt = np.asarray(dates.str.match(r"\d\d?-\d\d?-"), bool)
    if not in_doubt.any():
        return days
    stated = table.source.keys.dates
    readings = [_read_dates(dates[in_doubt], _ORDERS[order]) for order in ([stated] if stated else _ORDERS)]
    readings.sort(key=lambda reading: np.isnat(reading).sum())
    days[in_doubt] = readings[0]
    if not stated and np.isnat(readings[0]).sum() == np.isnat(readings[1]).sum():
        differs = np.zeros(len(dates), bool)
        differs[in_doubt] = readings[0].view(np.int64) != readings[1].view(np.int64)
        if differs.any():
            fix = table.source.add("dates: day-first", "dates: month-first")
            raise table.cell_error(differs[codes], column, f"could have the day or the month first. {fix}")
    return days


def _read_dates(dates: pd.Index, spellings: tuple[str, ...]) -> np.ndarray:
    days = np.full(len(dates), NO_TIME)
    for spelling in spellings:
        fits = np.asarray(dates.str.fullmatch("-".join(_FIELD_SHAPES[field] for field in spelling.split("-"))), bool)
        if fits.any():
            days[fits] = pd.to_datetime(dates[fits], format=spelling, errors="coerce")
    return days


def offset_seconds(zone: str, timezone: str) -> float:
    """The offset that `+05:30`, `Z` or one of the study zone's own abbreviations stands for; NaN if unknown."""
    if zone in ("", "z", "utc", "gmt"):
        return 0.0
    if offset := re.search(r"([+-])(\d{1,2}?):?(\d\d)?$", zone):
        hours, minutes = (offset[2], offset[3] or 0) if len(offset[0]) > 3 else (offset[0][1:], 0)
        return int(f"{offset[1]}1") * (int(hours) * 3600.0 + int(minutes) * 60)
    return zone_offsets(timezone).get(zone.upper(), np.nan)


def zone_offsets(zone: str) -> dict[str, float]:
    """Each of a zone's abbreviations, with its seconds ahead of UTC."""
    seasons = (pd.Timestamp(2024, month, 15, tz=zone) for month in (1, 7))
    return {time.tzname().upper(): time.utcoffset().total_seconds() for time in seasons}
