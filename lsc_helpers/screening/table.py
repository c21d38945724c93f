"""Proposed events as a dict of equally long arrays, which is far quicker than a DataFrame in the inner loops.

`columns.py` declares every column.
"""

from collections.abc import Iterable

import numpy as np

Table = dict[str, np.ndarray]


def stack(tables: Iterable[Table]) -> Table:
    """One after another, with the first one's columns."""
    parts = [dict(table) for table in tables]
    # Each column is let go as it is joined, so that a fleet's proposals are never in memory twice.
    return {name: np.concatenate([part.pop(name) for part in parts]) for name in list(parts[0])}


def take(table: Table, rows: np.ndarray) -> Table:
    return {name: values[rows] for name, values in table.items()}


def is_one_sided(table: Table) -> np.ndarray:
    return np.asarray(np.count_nonzero(table["members"] >= 0, axis=1) == 1)


def range_max(values: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """The largest value on each [first, last), or zero where that is empty."""
    if not first.size:
        return np.zeros(first.shape, values.dtype)
    # In falling order, the spans that `reduceat` also covers between the wanted ones are single values.
    order = np.argsort(-first, axis=None)
    largest = np.empty(first.size, values.dtype)
    largest[order] = np.maximum.reduceat(values, np.column_stack([first.take(order), last.take(order)]).ravel())[::2]
    return np.where(last > first, largest.reshape(first.shape), 0)
