"""Tables as HTML that a reader can sort and search, and as CSV."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from html import escape
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lsc_helpers.evaluation.intervals import Estimate
from lsc_helpers.figures.links import clock_text, plot_link, substation_link
from lsc_helpers.figures.shift import UNMETERED
from lsc_helpers.pages.packing import rounded
from lsc_helpers.runtime.outputs import csv_text

MISSING = "\N{EN DASH}"
Format = str | Callable[[Any], str]
_SUBSTATION_COLUMNS = ("substation", "donor", "receivers")


class Cells(NamedTuple):
    """A table's HTML, with each row apart."""

    head: str
    rows: list[str]

    def html(self, chosen: Iterable[int]) -> str:
        return f"<table><thead>{self.head}</thead><tbody>{''.join(self.rows[row] for row in chosen)}</tbody></table>"


def table_cells(
    table: pd.DataFrame,
    timezone: str,
    labels: Mapping[str, str],
    formats: Mapping[str, Format],
    links: Mapping[str, Iterable[str | None]],
) -> Cells:
    """`labels` has each substation's name by its id. `links` has, for some columns, where each row's cell leads."""
    headers, columns = [], []
    for name, column in table.items():
        is_number = len(known := column.dropna()) > 0 and all(map(_is_number, known))
        style = ' class="number"' if is_number else ' class="time"' if _is_time(column) else ""
        headers.append(f'<th scope="col"{style}>{escape(str(name))}</th>')
        values = column.dt.tz_convert(timezone) if _is_time(column) else column
        cells = []
        for value, target in zip(values, links.get(str(name), [None] * len(column)), strict=False):
            if _names_substations(name) and isinstance(value, str | tuple | list):
                named = [
                    _link(labels.get(each, each), each in labels and substation_link(each)) for each in _ids(value)
                ]
                content = ", ".join(named) or UNMETERED
            else:
                content = _link(_text(value, formats.get(str(name))), target)
            cells.append(f"<td{style}{_order(value)}>{content}</td>")
        columns.append(cells)
    return Cells(f"<tr>{''.join(headers)}</tr>", [f"<tr>{''.join(cells)}</tr>" for cells in zip(*columns, strict=True)])


def plot_links(table: pd.DataFrame, timezone: str, labels: Mapping[str, str]) -> dict[str, list[str | None]]:
    """For a time column called Start, or that ends in Time, each row's plot at the substations that the row names."""
    named = table[[name for name in table if _names_substations(name)]].to_numpy(object)
    sides = [[each for cell in row for each in _ids(cell) if each in labels] for row in named]
    times = {str(name): clock_text(column, timezone) for name, column in table.items() if _is_time(column)}
    ends = next((column for name, column in times.items() if name.lower() == "end"), None)
    links = {}
    for name, starts in times.items():
        if name.lower() == "start" or name.lower().endswith("time"):
            periods = zip(sides, starts, starts if ends is None else ends, strict=True)
            links[name] = [plot_link(ids, start, end) if ids and start else None for ids, start, end in periods]
    return links


def download_text(table: pd.DataFrame, timezone: str, labels: Mapping[str, str]) -> str:
    """CSV with local time beside UTC, an estimate as three numbers, and each of `labels` in the place of its id."""
    columns = []
    for name, column in table.items():
        more = f"{name}_{{}}" if str(name).islower() else f"{name} ({{}})"
        if _is_time(column):
            columns += [column, clock_text(column, timezone).rename(more.replace("{}", "local"))]
        elif column.dtype == object and any(isinstance(value, Estimate) for value in column):
            triples = [value if isinstance(value, Estimate) else (value, np.nan, np.nan) for value in column]
            names = [name, more.replace("{}", "low"), more.replace("{}", "high")]
            columns += [
                pd.Series(part, column.index, name=n) for n, part in zip(names, zip(*triples, strict=True), strict=True)
            ]
        else:
            known = labels if _names_substations(name) else {}
            columns.append(column.map(lambda value, known=known: _joined(value, known)))
    columns = [column.infer_objects() for column in columns]
    columns = [column.map(rounded) if column.dtype.kind == "f" else column for column in columns]
    return csv_text(pd.concat(columns, axis=1) if columns else table)


def _joined(value: object, labels: Mapping[str, str]) -> object:
    if labels and isinstance(value, str | tuple | list) and not value:
        return UNMETERED
    if isinstance(value, tuple | list):
        return "; ".join(labels.get(each, str(each)) for each in value)
    return labels.get(value, value) if isinstance(value, str) else value


def _names_substations(column: object) -> bool:
    return str(column).lower() in _SUBSTATION_COLUMNS


def _ids(cell: object) -> Sequence[str]:
    return cell if isinstance(cell, tuple | list) else [cell] if isinstance(cell, str) and cell else []


def _is_time(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.DatetimeTZDtype)


def _is_number(value: object) -> bool:
    return isinstance(value, Real | Estimate) and not isinstance(value, bool)


def _link(text: str, target: object) -> str:
    return f'<a href="{escape(target)}">{escape(text)}</a>' if isinstance(target, str) and target else escape(text)


def _order(value: object) -> str:
    """What a cell sorts by, where its text would sort wrongly."""
    if isinstance(value, pd.Timestamp | pd.Period):
        value = value.ordinal if isinstance(value, pd.Period) else value.timestamp()
    value = value.value if isinstance(value, Estimate) else value
    if not isinstance(value, Real) or isinstance(value, bool) or np.isnan(number := float(value)):
        return ""
    return f' data-value="{rounded(min(max(number, -1e15), 1e15))}"'


def _text(value: object, spec: Format | None) -> str:
    if pd.api.types.is_scalar(value) and (pd.isna(value) or value == ""):
        return MISSING
    if callable(spec):
        return spec(value)
    if isinstance(value, pd.Timestamp | pd.Period) and (spec or isinstance(value, pd.Timestamp)):
        return str(value.strftime(spec or "%Y-%m-%d %H:%M"))
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if _is_number(value):
        return format(value, spec or ("" if isinstance(value, int | np.integer) else "z,.2f"))
    return str(_joined(value, {}))
