"""Which of a file's first rows name its columns."""

import re
from collections.abc import Callable, Iterable
from itertools import accumulate, zip_longest
from pathlib import Path
from typing import NamedTuple

from lsc_helpers.runtime.errors import LscError
from lsc_helpers.sources.cells.dates import looks_dated
from lsc_helpers.sources.cells.table import Source, clean_text
from lsc_helpers.sources.cells.units import names_a_quantity

IsHeading = Callable[[str], bool]
Rows = list[list[str]]
# A row of readings has its date among its first cells.
DATE_COLUMNS = 12


class Header(NamedTuple):
    """`body` is the number of rows above the first row of cells, and `title` is the text above the names."""

    names: list[str]
    body: int
    title: str


def find_header(source: Source, path: Path, rows: Rows, is_heading: IsHeading) -> Header:
    """The rows that the `header` key lists, or else the likeliest. Without any, the names are `column 1` and so on."""
    if source.keys.header:
        numbers = sorted(number - 1 for number in source.keys.header if number)
        if numbers and not (numbers[-1] < len(rows) and any(rows[numbers[-1]])):
            raise LscError(f"{path}: 'header' names row {numbers[-1] + 1}, which is empty. Count every line from 1.")
        body = numbers[-1] + 1 if numbers else 0
    else:
        best = header_row(rows, is_heading)
        numbers = [] if not rows or _date_column(rows[best]) is not None else _with_stacked_row(rows, best)
        body = numbers[-1] + 1 if numbers else best
    names = _joined([rows[number] for number in numbers])
    names = names or [f"column {number + 1}" for number in range(max(map(len, rows[body:]), default=0))]
    title = "\n".join(" | ".join(row).rstrip(" |") for row in rows[: min(numbers, default=body)]).strip()
    return Header(names, body, title)


def header_row(rows: Rows, is_heading: IsHeading) -> int:
    """The first of the rows that have a known name above the dates, then most known names, and then most cells."""
    filled = [number for number, row in enumerate(rows) if any(cell.strip() for cell in row)]
    dated = {number: column for number in filled if (column := _date_column(rows[number])) is not None}
    dates = dated[max(dated, key=lambda number: sum(map(bool, rows[number])))] if dated else None

    def merit(number: int) -> tuple[bool, bool, int, int]:
        cells = [cell.strip() for cell in rows[number]]
        if number in dated or (count := sum(map(bool, cells))) < 2:
            return number not in dated, False, 0, 0
        known = [column for column, cell in enumerate(cells) if cell and is_heading(cell)]
        return True, dates in known, len(known), count

    best = max(filled, key=merit, default=0)
    if not dated or merit(best)[2]:
        return best
    # With no name to go by, the header is above the first of the fullest dated rows, or else there is none.
    first_data = max(dated, key=lambda number: min(sum(map(bool, rows[number])), len(rows[number]) // 2 + 1))
    above = [number for number in filled if number < first_data and (merit(number)[3] or not rows[number][0].strip())]
    return max(above, key=merit, default=first_data)


def joined_name(parts: Iterable[str]) -> str:
    """One name from the levels of a stacked header, with the place before the quantity: `Alder MW`."""
    return " ".join(sorted(dict.fromkeys(filter(None, parts)), key=names_a_quantity))


def _date_column(row: list[str]) -> int | None:
    return next((column for column, cell in enumerate(row[:DATE_COLUMNS]) if looks_dated(cell.strip())), None)


def _joined(rows: Rows) -> list[str]:
    """A merged cell in an upper row is saved as one name and then empty cells, so each name carries on to the right."""
    columns = list(zip_longest(*map(clean_text, rows), fillvalue=""))
    spread = accumulate(columns, lambda left, own: (*(b or a for a, b in zip(left, own[:-1], strict=False)), own[-1]))
    return [joined_name(parts) if any(own) else "" for own, parts in zip(columns, spread, strict=True)]


def _with_stacked_row(rows: Rows, header: int) -> list[int]:
    """The header, with the row above or below if it takes both to tell the columns apart."""
    for upper in (header, header - 1):
        if not 0 <= upper < len(rows) - 2 or not any(_date_column(row) is not None for row in rows[upper + 2 :]):
            continue
        lower = clean_text(rows[upper + 1])
        columns = {column for column, cell in enumerate(lower) if cell and column}
        are_words = _date_column(lower) is None and all(re.search(r"[^\W\d]", lower[column]) for column in columns)
        alone, below, both = (
            len({name for column, name in enumerate(names) if name and column in columns})
            for names in (rows[header], lower, _joined(rows[upper : upper + 2]))
        )
        if are_words and max(alone, below) < both == len(columns):
            return [upper, upper + 1]
    return [header]
