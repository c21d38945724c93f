"""CSV, workbooks, Parquet, JSON and DataFrames as columns of cells."""

import csv
import datetime
import gzip
import io
import json
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from lsc_helpers.runtime.errors import LscError, refuse_above, suggestion
from lsc_helpers.sources.cells.dates import holds_a_date
from lsc_helpers.sources.cells.header import IsHeading, find_header, header_row, joined_name
from lsc_helpers.sources.cells.table import Source, Table, clean_text
from lsc_helpers.sources.findings import listed
from lsc_helpers.sources.keys import MAX_READINGS, MAX_SUBSTATIONS
from lsc_helpers.sources.study_file import PARQUET_SUFFIXES, WORKBOOK_SUFFIXES

MAX_TEXT_BYTES = 16_000_000_000
MAX_JSON_LETTERS = 500_000_000
MAX_SHEET_CELLS = 100_000_000
HEAD_ROWS = 60
LONGEST_PREAMBLE = 1_000
HEAD_LETTERS = 2_000_000
# In order of preference: a comma in a file that another separator suits as well is a decimal comma.
SEPARATORS = "\t;,|"
SPLIT_IT = "Split it into several files."


def read_file(source: Source, path: Path, is_heading: IsHeading) -> list[Table]:
    """A file's table, or one for each sheet. `is_heading` knows the column names that mark the header row."""
    if source.frame is not None:
        return [_frame_table(source, path, source.frame)]
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    try:
        if path.stat().st_size == 0:
            return []
        if suffix in PARQUET_SUFFIXES:
            return [_parquet_table(source, path)]
        if suffix in WORKBOOK_SUFFIXES:
            return [_sheet_table(source, path, *sheet, is_heading) for sheet in read_sheets(source, path)]
        if suffix == ".zip":
            raise LscError(f"{path}: is an archive. Unzip it and name its folder.")
        refuse_above(MAX_TEXT_BYTES, path.stat().st_size, "bytes", path, SPLIT_IT)
        return _json_tables(source, path) if suffix == ".json" else _csv_tables(source, path, is_heading)
    except (OSError, EOFError, zlib.error, csv.Error, pa.ArrowException, UnicodeError) as error:
        if isinstance(error, UnicodeError) or "invalid UTF8" in str(error):
            fix = source.add("encoding: cp1252", "encoding: utf-16")
            raise LscError(f"{path}: is not {source.keys.encoding} text. Save it as CSV UTF-8. Or: {fix}") from None
        raise _damaged(path, error) from None


def _damaged(path: Path, error: Exception) -> LscError:
    reason = listed([getattr(error, "strerror", None) or str(error).partition("\n")[0]], quote="")
    return LscError(f"{path}: cannot be read ({reason}). Check that it is whole and of the kind that its name says.")


def _head(lines: Iterable[str], source: Source) -> list[str]:
    """The lines among which the header is: a few, or as many as it takes to be well into the dated ones."""
    head, dated = [], 0
    least = HEAD_ROWS + max(source.keys.header, default=0)
    for line in islice(lines, least + LONGEST_PREAMBLE):
        head.append(line)
        dated += holds_a_date(line[:200])
        if len(head) >= least and dated >= HEAD_ROWS // 2:
            break
    return head


def _open_text(source: Source, path: Path) -> io.TextIOBase:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    return opener(path, "rt", encoding="utf-8-sig" if source.keys.encoding == "utf-8" else source.keys.encoding)


def _split(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)


def _csv_tables(source: Source, path: Path, is_heading: IsHeading) -> list[Table]:
    with _open_text(source, path) as file:
        text = "".join(_head(iter(lambda: file.readline(HEAD_LETTERS), ""), source))
    if not text.strip():
        return []
    heads = {mark: list(_split(text, mark)) for mark in SEPARATORS if mark in text}
    separator = max(heads, key=lambda mark: _regularity(heads[mark], is_heading), default=",")
    head = heads.get(separator) or list(_split(text, separator))
    header = find_header(source, path, head, is_heading)
    width = len(header.names)
    refuse_above(MAX_SUBSTATIONS + 100, width, "columns", path, "Screen one region at a time.")
    columns, rows = _csv_body(source, path, separator, header.body, width)
    return [Table(source, path, header.names, columns, rows, title=header.title)]


def _regularity(rows: list[list[str]], is_heading: IsHeading) -> tuple[bool, int]:
    """Whether a separator brings out a header, and how many rows it splits into the same number of cells."""
    header = rows[header_row(rows, is_heading)]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return len(header) > 1 and any(is_heading(cell.strip()) for cell in header), max(widths.values(), default=0)


def _csv_body(
    source: Source, path: Path, separator: str, skipped: int, width: int
) -> tuple[list[pa.ChunkedArray], np.ndarray]:
    """The cells below the `skipped` rows as text, and their row numbers. Arrow sets aside rows of another width."""
    ragged: dict[int, str] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged[row.number] = row.text
        return "skip"

    names = [str(number) for number in range(width)]
    encoding = source.keys.encoding.removesuffix("-sig")
    reader = pyarrow.csv.open_csv(
        pa.input_stream(path, compression="gzip" if path.suffix.lower() == ".gz" else None),
        # One thread, or Arrow does not know the row numbers.
        pyarrow.csv.ReadOptions(
            column_names=names, use_threads=False, encoding=encoding, block_size=max(1 << 22, width << 14)
        ),
        pyarrow.csv.ParseOptions(
            delimiter=separator, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=set_aside
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), null_values=[""], strings_can_be_null=True
        ),
    )
    batches, size = [], 0
    for batch in reader:
        batches.append(batch)
        size += batch.get_total_buffer_size()
        refuse_above(MAX_TEXT_BYTES, size, "bytes", path, SPLIT_IT)
    body = pa.Table.from_batches(batches, reader.schema)
    rows = np.delete(np.arange(1, len(body) + len(ragged) + 1, dtype=np.int32), [row - 1 for row in ragged])
    above = int(np.searchsorted(rows, skipped + 1))
    body, rows = body.slice(above), rows[above:]
    mended = {row: next(_split(text, separator), []) for row, text in ragged.items() if row > skipped}
    for row, cells in mended.items():
        if "".join(cells[width:]).strip() or ragged[row].count('"') % 2:
            raise LscError(
                f"{path}, row {row}: its cells do not fit the header's {width}. "
                f"Put a pair of double quotes round any cell that holds {separator!r}. "
                f"If row {skipped} is not the header: {source.add('header: ROW')}"
            )
    if mended:
        extra = _text_columns([[*cells, *[""] * width][:width] for cells in mended.values()], width)
        rows = np.r_[rows, list(mended)]
        body = pa.concat_tables([body, pa.table(extra, names)])
        if (np.diff(rows) < 0).any():
            body, rows = body.take(np.argsort(rows)), np.sort(rows)
    return body.columns, rows


def _text_columns(rows: list[list[str]], width: int) -> list[pa.ChunkedArray]:
    columns = list(zip_longest(*rows, fillvalue="")) or [()] * width
    return [pa.chunked_array([[cell or None for cell in column]], pa.string()) for column in columns]


def _parquet_table(source: Source, path: Path) -> Table:
    with pyarrow.parquet.ParquetFile(path, pre_buffer=False) as file:
        width = file.metadata.num_columns
        refuse_above(MAX_SUBSTATIONS + 100, width, "columns", path, "Screen one region at a time.")
        refuse_above(2 * MAX_READINGS, width * file.metadata.num_rows, "cells", path, "Screen one region at a time.")
        body = file.read()
    names = [re.sub(r"__index_level_\d+__", "", name) for name in body.column_names]
    return _typed_table(source, path, names, body.columns)


def _frame_table(source: Source, path: Path, frame: pd.DataFrame) -> Table:
    """The index is read like a column, unless it merely numbers the rows."""
    index = frame.index.to_timestamp() if isinstance(frame.index, pd.PeriodIndex) else frame.index
    levels = [(name, index.get_level_values(level)) for level, name in enumerate(index.names)]
    named = [(name or "", cells) for name, cells in levels if name or not pd.api.types.is_integer_dtype(cells)]
    named += frame.items()
    names = [joined_name(map(_cell_text, name if isinstance(name, tuple) else [name])) for name, _ in named]
    return _typed_table(source, path, names, [_arrow_column(cells) for _, cells in named])


def _arrow_column(cells: pd.Series | pd.Index) -> pa.ChunkedArray:
    # Arrow would give every time in a column of objects the zone of the first, even one that has none.
    if cells.dtype != object or all(isinstance(cell, list | tuple | np.ndarray) for cell in cells.dropna()):
        with suppress(pa.ArrowException, TypeError):
            return pa.table([pa.array(cells, from_pandas=True)], ["cells"]).column(0)
    return pa.chunked_array([cells.astype("str").to_numpy(object, na_value=None)], pa.string())


def _typed_table(source: Source, path: Path, names: list[str], columns: list[pa.ChunkedArray]) -> Table:
    columns = [cells.cast(cells.type.value_type) if pa.types.is_dictionary(cells.type) else cells for cells in columns]
    rows = np.arange(1, max(map(len, columns), default=0) + 1, dtype=np.int32)
    return Table(source, path, clean_text(names), columns, rows)


def _json_tables(source: Source, path: Path) -> list[Table]:
    """A list of records, or of objects that each hold a table: see `_json_records`."""
    with _open_text(source, path) as file:
        text = file.read(MAX_JSON_LETTERS + 1)
    refuse_above(MAX_JSON_LETTERS, len(text), "characters", path, SPLIT_IT)
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise _damaged(path, error) from None
    items = document if isinstance(document, list) else [document]
    if not all(isinstance(item, dict) for item in items):
        raise LscError(f"{path}: holds no list of records. Each reading should be an object of named fields.")
    parts = [_json_records(item) for item in items]
    records = [record for own, _ in parts for record in own]
    names = list(dict.fromkeys(name for record in records or items for name in record))
    about = parts[0][1] if parts else {}
    title = "\n".join(f"{name} | {value}" for name, value in about.items())
    columns = _text_columns([[_cell_text(record.get(name)) for name in names] for record in records], len(names))
    return [Table(source, path, clean_text(names), columns, np.arange(1, len(records) + 1), title=title)]


def _json_records(item: dict[str, Any]) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """The rows that one object stands for, and the fields that are no part of them.

    It may hold a list of records, which share its other fields. NGED's feed sends `"data": null` for an empty one.
    Or it may hold an object with a list for each column, as Open-Meteo's `hourly` is. Else it is itself a record.
    """
    shared = {name: value for name, value in item.items() if not isinstance(value, list | dict)}
    lists = [value for value in item.values() if isinstance(value, list) and all(type(v) is dict for v in value)]
    blocks = [b for b in item.values() if isinstance(b, dict) and b and all(type(v) is list for v in b.values())]
    if blocks and not any(lists):
        block = max(blocks, key=lambda block: max(map(len, block.values())))
        return [dict(zip(block, row, strict=True)) for row in zip_longest(*block.values())], shared
    if lists or item.get("data", "") is None:
        return [shared | record for record in max(lists, key=len, default=[])], {}
    return [shared], {}


def read_sheets(source: Source, path: Path) -> Iterator[tuple[str, list[list[str]]]]:
    """The name and the rows, as text, of each sheet that the `sheet` key allows."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        _refuse_vast_sheets(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            names = {name.strip().casefold(): name for name in book.sheet_names}
            for wanted in source.keys.sheet:
                if wanted.casefold() not in names:
                    raise LscError(f"{path}: has no sheet '{wanted}'. {suggestion(wanted, book.sheet_names)}")
            for name in [names[wanted.casefold()] for wanted in source.keys.sheet] or book.sheet_names:
                rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
                yield name, [[_cell_text(cell) for cell in row] for row in rows]
    except (CalamineError, OSError, zipfile.BadZipFile, zlib.error) as error:
        raise _damaged(path, error) from None


def _refuse_vast_sheets(path: Path) -> None:
    """A sheet is read as a full rectangle, so one stray cell in a far corner would take all memory."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        refuse_above(MAX_TEXT_BYTES, sum(part.file_size for part in archive.infolist()), "bytes", path, SPLIT_IT)
        for name in archive.namelist():
            with archive.open(name) as part:
                corner = re.search(rb'<dimension ref="(?:\w+:)?([A-Z]+)(\d+)"', part.read(4096))
            if corner:
                width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(corner[1])))
                fix = f"Delete any stray cell out at {(corner[1] + corner[2]).decode()}, or save it as CSV."
                refuse_above(MAX_SHEET_CELLS, width * int(corner[2]), "cells in one sheet", path, fix)


def _cell_text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, datetime.timedelta):
        return "{}:{:02}".format(*divmod(round(cell.total_seconds() / 60), 60))
    return "" if cell is None else str(cell)


def _sheet_table(source: Source, path: Path, sheet: str, rows: list[list[str]], is_heading: IsHeading) -> Table:
    head = rows[: len(_head((" ".join(row[:20]) for row in rows), source))]
    names, body, title = find_header(source, path, head, is_heading) if rows else ([], 0, "")
    columns = _text_columns(rows[body:], len(names))
    return Table(source, path, names, columns, np.arange(body + 1, len(rows) + 1), sheet, title)
