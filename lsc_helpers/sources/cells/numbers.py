"""Numbers as people and spreadsheets write them."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from lsc_helpers.sources.cells.table import Table, as_text, is_text
from lsc_helpers.sources.findings import counted, listed

_EXPONENT = r"(?:[eE][+-]?\d+)?"
_SPELLINGS = {
    "point": rf"[+-]?(?:(?:[1-9]\d{{0,2}}(?:,\d{{3}})+|\d+)(?:\.\d*)?|\.\d+){_EXPONENT}",
    "comma": rf"[+-]?(?:(?:[1-9]\d{{0,2}}(?:\.\d{{3}})+|\d+)(?:,\d*)?|,\d+){_EXPONENT}",
}
_POINT_ALONE = r"-?(\d+\.(\d\d?|\d{4,})|0\.\d+)"
_EMPTY_WORDS = r"(?i)|-+|\?|n/?a|nan|null|none|missing|#.*"


def read_numbers(table: Table, columns: Iterable[int], dtype: type = np.float32) -> dict[int, np.ndarray]:
    """The values of each of these columns that holds numbers or nothing. Columns of text are left out.

    A word such as `n/a` or `Bad` is a gap. A cell that has digits and still is no number is an error.
    """
    columns = list(columns)
    keys = table.source.keys
    numbers = {column: _quick(table.columns[column], dtype) for column in columns}
    untidy = {column: _tidied(table.columns[column]) for column in columns if numbers[column] is None}
    untidy = {column: cells for column, cells in untidy.items() if not _is_prose(cells)}
    mark = keys.decimal or _decimal_mark(table, columns, untidy)
    if mark == "comma":
        textual = [column for column in columns if numbers[column] is not None and is_text(table.columns[column])]
        untidy |= {column: _tidied(table.columns[column]) for column in textual}
    for column, cells in untidy.items():
        numbers[column] = _parsed(table, column, cells, mark).astype(dtype)
    markers = pd.to_numeric(pd.Series(keys.missing, dtype="str"), errors="coerce").dropna().to_numpy(dtype)
    return {
        column: np.where(np.isin(values, markers), np.nan, values) if len(markers) else values
        for column, values in numbers.items()
        if values is not None
    }


def required_numbers(table: Table, column: int | None) -> np.ndarray:
    """A column that must hold numbers or nothing. An absent column is all NaN."""
    if column is None:
        return np.full(len(table), np.nan)
    numbers = read_numbers(table, [column], np.float64)
    if column not in numbers:
        raise table.cell_error(table.text(column) != "", column, "is not a number. Correct it or leave it empty.")
    return numbers[column]


def _quick(cells: pa.ChunkedArray, dtype: type) -> np.ndarray | None:
    if pa.types.is_boolean(cells.type):
        return None
    try:
        # A failed cast is slow, so a few cells try first.
        cells.slice(0, 20).cast(pa.from_numpy_dtype(dtype), safe=False)
        return np.asarray(cells.cast(pa.from_numpy_dtype(dtype), safe=False).to_numpy())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return None


def _tidied(cells: pa.ChunkedArray) -> pd.Series:
    """Each cell without spaces, and with any minus sign in front. The work is done once for each distinct cell."""
    encoded = as_text(cells).fill_null("").dictionary_encode().combine_chunks()
    text = pd.Series(pc.utf8_normalize(encoded.dictionary, "NFKC"), dtype="str").str.strip(' \t"')
    text = text.str.replace("\N{MINUS SIGN}", "-").str.replace(r"(\d)[ '](\d{3})", r"\1\2", regex=True)
    text = text.str.replace(r"(\d) (\d{3})", r"\1\2", regex=True)
    text = text.str.replace(r"^\(([\d.,]+)\)$|^([\d.,]+)-$", r"-\1\2", regex=True)
    codes, distinct = pd.factorize(text)
    return pd.Series(pd.Categorical.from_codes(codes[encoded.indices.to_numpy()], distinct))


def _fits(cells: pd.Series, pattern: str) -> np.ndarray:
    return np.asarray(cells.cat.categories.str.fullmatch(pattern), bool)[cells.cat.codes.to_numpy()]


def _is_prose(cells: pd.Series) -> bool:
    """Whether a column holds words and no reading. Cells like `7.2 MW` are readings, and are refused later."""
    numeric = _fits(cells, "|".join(f"(?:{spelling})(?: ?[mkMK][wWvV]\\w*)?" for spelling in _SPELLINGS.values()))
    return not numeric.any() and not _fits(cells, _EMPTY_WORDS).all()


def _decimal_mark(table: Table, columns: list[int], untidy: dict[int, pd.Series]) -> str:
    """One mark for the whole table. `1,234` alone settles nothing."""
    undecided = None
    for column, cells in untidy.items():
        point, comma = (_fits(cells, spelling) for spelling in _SPELLINGS.values())
        if (point != comma).any():
            return "comma" if (comma & ~point).sum() > (point & ~comma).sum() else "point"
        if undecided is None and (has_comma := comma & _fits(cells, ".*,.*")).any():
            undecided = has_comma, column
    has_point = (re.fullmatch(_POINT_ALONE, cell) for column in columns for cell in table.sample(column))
    if undecided and not any(has_point):
        fix = table.source.add("decimal: comma", "decimal: point")
        raise table.cell_error(*undecided, f"could have a decimal comma or a thousands comma. {fix}")
    return "point"


def _parsed(table: Table, column: int, cells: pd.Series, mark: str) -> np.ndarray:
    text, codes = cells.cat.categories, cells.cat.codes.to_numpy()
    is_number = np.asarray(text.str.fullmatch(_SPELLINGS[mark]), bool)
    is_word = ~text.str.contains(r"\d") | text.str.startswith("#") | text.isin(table.source.keys.missing)
    if (wrong := ~is_number & ~is_word).any():
        text = f"is not a number with a decimal {mark}. Correct it, or list it under the key 'missing'."
        raise table.cell_error(wrong[codes], column, text)
    if (worded := ~is_number & (text != "")).any():
        cell_count = counted(int(worded[codes].sum()), "cell")
        table.note(f"read {cell_count} of {listed([table.names[column]])} as gaps: {listed(text[worded], 3)}")
    digits = text.str.replace(",", "") if mark == "point" else text.str.replace(".", "").str.replace(",", ".")
    return np.asarray(digits.where(is_number).astype(float))[codes]
