"""Proposed events as a dict of equally long arrays, which is far quicker than a DataFrame in the inner loops."""

from collections.abc import Iterable

import numpy as np

Table = dict[str, np.ndarray]


def stack(tables: Iterable[Table]) -> Table:
    """One after another, with the first one's columns."""
    parts = list(tables)
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def take(table: Table, rows: np.ndarray) -> Table:
    return {name: values[rows] for name, values in table.items()}


def range_max(values: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """The largest value on each [first, last), or zero where that is empty."""
    if not len(first):
        return np.zeros(0, values.dtype)
    # In falling order, the spans that `reduceat` also covers between the wanted ones are single values.
    order = np.argsort(-first, kind="stable")
    largest = np.empty(len(first), values.dtype)
    largest[order] = np.maximum.reduceat(values, np.column_stack([first, last])[order].ravel())[::2]
    return np.where(last > first, largest, 0)
