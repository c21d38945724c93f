"""A card: one logged operation and the readings around it. It never holds the truth."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lsc_helpers.shifts.operations import logged_operations
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import STAMP

# How many stamps from a logged edge the labellers look for the true one.
SEARCH = 8


@dataclass(frozen=True)
class Card:
    """Positions are rows and columns of `study.power`, and the logged interval is rows [start, end).

    operation: the id of the operation that lent its times and sides.
    sides: side A, and side B if it is metered.
    columns: the sides, then their neighbours.
    readings: MW by `columns`, from `SEARCH` rows before `start` to as many after `end`. They stand in for the study's.
    """

    operation: str
    closed: pd.Timestamp
    opened: pd.Timestamp
    start: int
    end: int
    sides: tuple[int, ...]
    columns: np.ndarray
    readings: np.ndarray

    @property
    def stamps(self) -> int:
        return self.end - self.start

    def place(self, column: int) -> int:
        """Where a column of the study stands among the card's."""
        return self.columns.tolist().index(column)

    def window(self, power: np.ndarray, margin: int) -> np.ndarray:
        """The readings of `columns`, from `margin` rows before `start` to as many after `end`."""
        values = rows_between(power, self.start - margin, self.end + margin, self.columns)
        values[margin - SEARCH : len(values) - margin + SEARCH] = self.readings
        return values


def rows_between(values: np.ndarray, first: int, last: int, columns: Sequence[int] | np.ndarray) -> np.ndarray:
    """A copy of rows [first, last) of some columns, with NaN for rows outside the record."""
    inside = values[max(first, 0) : max(last, 0), columns]
    padded = np.full((last - first, *inside.shape[1:]), np.nan, values.dtype)
    padded[max(-first, 0) :][: len(inside)] = inside
    return padded


def metered_sides(study: Study, side_a: str, side_b: str) -> tuple[int, ...]:
    return tuple(study.ids.get_loc(side) for side in dict.fromkeys((side_a, side_b)) if side)


def make_card(study: Study, operation: str, closed: pd.Timestamp, opened: pd.Timestamp, sides: tuple[int, ...]) -> Card:
    """The card of an operation, with the study's own readings."""
    start, end = ((time - study.times[0]) // STAMP for time in (closed, opened))
    columns = np.array(list(dict.fromkeys([*sides, *(other for side in sides for other in study.linked[side])])))
    readings = rows_between(study.power.to_numpy(), start - SEARCH, end + SEARCH, columns)
    return Card(operation, closed, opened, start, end, sides, columns, readings)


def real_cards(study: Study) -> list[Card]:
    """One card for each logged operation of 2 hours to 60 days."""
    return [
        make_card(study, row.id, row.start, row.end, metered_sides(study, row.side_a, row.side_b))
        for row in logged_operations(study).itertuples()
    ]
