"""A card, which is one logged operation with its readings and never the truth, and what a labeller says of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

import numpy as np
import pandas as pd

from lsc_helpers.runtime.errors import LscError
from lsc_helpers.shifts.operations import logged_operations
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import STAMP

# How many stamps from a logged edge the labellers look for the true one.
SEARCH = 8
Visibility = Literal["conserved", "one_sided", "not_visible", "unassessable"]
Confidence = Literal["low", "medium", "high"]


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


@dataclass(frozen=True)
class Label:
    """Positions are rows and columns of `study.power`. Everything after `confidence` is given only when visible.

    start, end: the transfer is on rows [start, end), give or take `uncertainty` stamps at each.
    donor: None if it is not metered.
    receivers: each metered receiver's share of the moved load.
    moved_mw: the 10th, 50th and 90th percentiles.
    """

    visibility: Visibility
    confidence: Confidence = "medium"
    start: int = 0
    end: int = 0
    uncertainty: tuple[float, float] = (np.nan, np.nan)
    donor: int | None = None
    receivers: dict[int, float] = field(default_factory=dict)
    moved_mw: tuple[float, ...] = (np.nan, np.nan, np.nan)

    def __post_init__(self) -> None:
        if self.visibility not in get_args(Visibility):
            raise LscError(f"A label cannot be {self.visibility!r}. Use one of: {', '.join(get_args(Visibility))}.")

    @property
    def visible(self) -> bool:
        return self.visibility in ("conserved", "one_sided")
