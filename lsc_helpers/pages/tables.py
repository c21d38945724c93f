"""Tables as HTML that a reader can sort."""

from collections.abc import Mapping, Sequence
from html import escape
from numbers import Real

import numpy as np
import pandas as pd

MISSING = "\N{EN DASH}"
_DEFAULT_FORMAT = "z,.2f"


def table_html(
    table: pd.DataFrame, timezone: str, formats: Mapping[str, str], links: Mapping[str, Sequence[str | None]]
) -> str:
    """Each cell carries its raw value where its text would sort wrongly. Times are shown in `timezone`."""
    headers, columns = [], []
    for name, column in table.items():
        is_time = isinstance(column.dtype, pd.DatetimeTZDtype)
        is_number = pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column)
        style = ' class="number"' if is_number else ' class="time"' if is_time else ""
        headers.append(f'<th scope="col"{style}>{escape(str(name))}</th>')
        values = column.dt.tz_convert(timezone) if is_time else column
        targets = links.get(str(name), [None] * len(column))
        cells = []
        for value, target in zip(values, targets, strict=False):
            text = escape(_text(value, formats.get(str(name))))
            order = f' data-value="{value:.9g}"' if is_number and pd.notna(value) else ""
            content = f'<a href="{escape(target)}">{text}</a>' if isinstance(target, str) and target else text
            cells.append(f"<td{style}{order}>{content}</td>")
        columns.append(cells)
    rows = "\n".join(f"<tr>{''.join(cells)}</tr>" for cells in zip(*columns, strict=True))
    return f'<table class="sortable"><thead><tr>{"".join(headers)}</tr></thead><tbody>\n{rows}\n</tbody></table>'


def _text(value: object, number_format: str | None) -> str:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return MISSING
    if isinstance(value, pd.Timestamp):
        return f"{value:%Y-%m-%d %H:%M}"
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, Real):
        return format(value, number_format or (_DEFAULT_FORMAT if isinstance(value, float | np.floating) else ""))
    return str(value)


def with_joined_lists(table: pd.DataFrame) -> pd.DataFrame:
    """The table with each tuple or list, such as a shift's receivers, as text joined by semicolons."""

    def joined(value: object) -> object:
        return "; ".join(map(str, value)) if isinstance(value, tuple | list) else value

    return table.apply(lambda column: column.map(joined) if column.dtype == object else column) if len(table) else table
