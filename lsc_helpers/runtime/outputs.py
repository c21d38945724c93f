"""Write output files so that a reader sees the old one or the new one, never a part."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

import pandas as pd

UTC_FORMAT = "%Y-%m-%dT%H:%M:%SZ"
# A spreadsheet runs a cell that starts with one of these. A leading apostrophe is escaped too, so that
# `unescape_text` always gives back the original.
_FORMULA_START = r"[=+\-@\t\r']"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{uuid4().hex}.part")
    try:
        yield scratch
        scratch.replace(path)
    except OSError as error:
        # The scratch file's name would mean nothing to the user.
        if error.filename == str(scratch):
            error.filename, error.filename2 = str(path), None
        raise
    finally:
        scratch.unlink(missing_ok=True)


def file_digest(file: Path) -> str:
    """SHA-256, as `sha256sum` prints it."""
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def escape_text(text: pd.Series) -> pd.Series:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    as_text = text.astype("str")
    return as_text.mask(as_text.str.match(_FORMULA_START), "'" + as_text)


def unescape_text(text: pd.Series) -> pd.Series:
    """Undo `escape_text` on a column read back from one of our CSV files."""
    return text.astype("str").str.removeprefix("'")


def csv_text(table: pd.DataFrame, header: bool = True) -> str:
    """A table as CSV: times as ISO 8601 UTC, and text that stays text in a spreadsheet."""
    table = table.copy()
    for name, column in table.items():
        if isinstance(column.dtype, pd.DatetimeTZDtype):
            table[name] = column.dt.tz_convert("UTC").dt.strftime(UTC_FORMAT)
        elif not pd.api.types.is_numeric_dtype(column):
            table[name] = escape_text(column)
    names = list(escape_text(pd.Series(table.columns)))
    return str(table.to_csv(index=False, header=names if header else False, lineterminator="\n"))


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Replace `path` atomically with `csv_text(table)`."""
    with replacing(path) as scratch:
        scratch.write_text(csv_text(table), encoding="utf-8", newline="")
