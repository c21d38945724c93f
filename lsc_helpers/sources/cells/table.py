"""One table of a user's file, which remembers the row that each cell came from."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import yaml

from lsc_helpers.runtime.errors import LscError, suggestion
from lsc_helpers.runtime.outputs import escape_text, unescape_text
from lsc_helpers.sources.findings import Findings, listed, printable
from lsc_helpers.sources.keys import TableKeys

SAMPLE_CELLS = 50


@lru_cache(maxsize=50_000)
def words(name: str) -> tuple[str, ...]:
    """The words of a column name in lower case: `ValueDate` and `value_date` are the same."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    return tuple(re.findall(r"[^\W_]+", spaced.casefold()))


def name_key(name: str) -> str:
    """What column names are compared by: a name without its case, spaces and punctuation."""
    return "".join(words(name))


def clean_text(texts: Iterable[str]) -> list[str]:
    """Cells without stray spaces, and without the apostrophe that keeps a spreadsheet from running them."""
    cleaned = [unicodedata.normalize("NFC", text).replace("\xa0", " ").strip(" \t\r\n\0\ufeff") for text in texts]
    if not any(text.startswith("'") for text in cleaned):
        return cleaned
    cells = pd.Series(cleaned, dtype="str")
    unescaped = unescape_text(cells)
    return list(unescaped.where(escape_text(unescaped) == cells, cells))


@dataclass(frozen=True)
class Source:
    """Some files and how to read them. `key` is theirs in the study file, if any, and `timezone` is the study's.

    frame: a table in memory that is read in place of a file. `files` then holds what messages call it.
    stated_zone: the clock that one table says that it keeps.
    """

    key: str | None
    keys: TableKeys
    files: list[Path]
    timezone: str
    findings: Findings
    frame: pd.DataFrame | None = None
    stated_zone: str | None = None

    @property
    def zone(self) -> str:
        """The zone of stamps that have no offset."""
        return self.keys.timezone or self.stated_zone or self.timezone

    def add(self, *lines: str) -> str:
        """The sentence that tells the user what to write in the study file."""
        if self.key is None:
            return "Save it as a UTF-8 CSV file, with decimal points, and times like 2024-01-31T13:30:00Z given once."
        if self.frame is not None:
            pairs = (line.split(": ", 1) for line in lines)
            calls = (f"`{self.key}={{'table': frame, '{key}': {_as_python(value)!r}}}`" for key, value in pairs)
            return f"Give make_study {' or '.join(calls)}."
        return f"Under '{self.key}' in the study file, add {' or '.join(f'`{line}`' for line in lines)}."


def _as_python(value: str) -> object:
    return yaml.safe_load(value) if re.fullmatch(r"true|false|'[^']*'|\[[\w ,.]*\]|\{[\w ]+: \w+\}", value) else value


@dataclass(frozen=True)
class Table:
    """Columns are addressed by position, since names may repeat. Cells are text unless the file gives them types.

    rows: each row's number in the file. title: the text above the header.
    """

    source: Source
    path: Path
    names: list[str]
    columns: list[pa.ChunkedArray]
    rows: np.ndarray
    sheet: str | None = None
    title: str = ""

    def __len__(self) -> int:
        return len(self.rows)

    def __str__(self) -> str:
        return str(self.path) if self.sheet is None else f"{self.path}, sheet {listed([self.sheet])}"

    @cached_property
    def _name_keys(self) -> list[str]:
        return [name_key(name) for name in self.names]

    def find(self, names: Iterable[str], without: Collection[int | None] = ()) -> int | None:
        """The column with the earliest of these name keys."""
        for name in names:
            for column, own_name in enumerate(self._name_keys):
                if own_name == name and column not in without:
                    return column
        return None

    def named(self, name: str, key: str) -> int:
        """The column that a key of the study file names."""
        column = self.names.index(name) if name in self.names else self.find([name_key(name) or name])
        if column is None:
            hint = suggestion(name, self.names)
            raise self.header_error(
                f"'{key}' names the column '{name}', which is not there. {hint if '?' in hint else ''}".strip()
            )
        if self.names.count(self.names[column]) > 1:
            raise self.error(f"'{key}' names the column '{name}', but several have that name. Give each its own.")
        return column

    def required(self, names: list[str], without: Collection[int | None] = ()) -> int:
        column = self.find(map(name_key, names), without)
        if column is None:
            raise self.header_error(f"no column is named '{names[0]}': rename one.")
        return column

    def labels(self, column: int) -> tuple[np.ndarray, list[str]]:
        """A code for each cell, and the clean text of each code."""
        encoded = as_text(self.columns[column]).fill_null("").dictionary_encode().combine_chunks()
        codes, labels = pd.factorize(np.array(clean_text(encoded.dictionary.to_pylist()), object))
        return codes.astype(np.int32)[encoded.indices.to_numpy()], list(labels)

    def text(self, column: int | None) -> pd.Series:
        """A column as clean text. An empty cell, and each cell of a column that is absent, is ""."""
        codes, labels = (np.zeros(len(self), int), [""]) if column is None else self.labels(column)
        return pd.Series(np.array(labels, object)[codes], dtype="str")

    def sample(self, column: int) -> list[str]:
        """The filled cells among a few that are spread down a column."""
        spread = np.linspace(0, len(self) - 1, min(len(self), SAMPLE_CELLS)).astype(int)
        cells = as_text(self.columns[column].take(spread)).to_pylist()
        return [cell.strip() for cell in cells if cell and cell.strip()]

    def filled_cells(self) -> np.ndarray:
        """How many cells of each row hold anything."""
        filled = (pc.utf8_trim_whitespace(as_text(column)).fill_null("") for column in self.columns)
        return sum((pc.not_equal(cells, "").to_numpy() for cells in filled), np.zeros(len(self), int))

    def where(self, keep: np.ndarray | pd.Series) -> "Table":
        keep = np.asarray(keep, bool)
        if keep.all():
            return self
        mask = pa.array(keep)
        return replace(self, columns=[column.filter(mask) for column in self.columns], rows=self.rows[keep])

    def without_header(self) -> "Table":
        """For a file that turns out to have none: what was taken for the header becomes the first row."""
        columns = [
            pa.chunked_array([[name], *as_text(column).cast(pa.string()).chunks], pa.string())
            for name, column in zip(self.names, self.columns, strict=True)
        ]
        first = self.rows[0] - 1 if len(self) else 1
        return replace(self, names=[""] * len(columns), columns=columns, rows=np.r_[first, self.rows])

    def dropping(self, drop: np.ndarray | pd.Series, reason: str) -> "Table":
        """The table without some rows, which are counted with their reason."""
        self.source.findings.dropped(self, reason, self.rows[np.asarray(drop, bool)])
        return self.where(~np.asarray(drop, bool))

    def note(self, text: str) -> None:
        self.source.findings.note(self, text)

    def error(self, text: str) -> LscError:
        return LscError(printable(f"{self}: {text}"))

    def header_error(self, text: str, *lines: str) -> LscError:
        """A column is not there, which may be because the wrong row was taken for the header."""
        fix = f" {self.source.add(*lines)}" if lines else ""
        if self.source.key and self.source.frame is None and not {".json", ".parquet"} & {*self.path.suffixes}:
            fix += " If that is not the header, `header: ROW` says which row is, and `header: 0` that there is none."
        return self.error(f"{text} The header has {listed(self.names, 12)}.{fix}")

    def cell_error(self, wrong: np.ndarray | pd.Series, column: int, text: str) -> LscError:
        """An error that quotes the first cell for which `wrong` is true."""
        first = int(np.argmax(wrong))
        cell = as_text(self.columns[column].slice(first, 1))[0].as_py() or ""
        place = f"{self}, row {self.rows[first]}, column {listed([self.names[column] or column + 1])}"
        return LscError(printable(f"{place}: {listed([cell])} {text}"))


def is_text(column: pa.ChunkedArray) -> bool:
    return bool(pa.types.is_string(column.type) or pa.types.is_large_string(column.type))


def as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_nested(column.type):
        # A list, as Parquet stores receivers, reads like its CSV form.
        return pa.chunked_array([[";".join(map(str, cell or ())) for cell in column.to_pylist()]], pa.string())
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column)
    return column if is_text(column) else column.cast(pa.string())
