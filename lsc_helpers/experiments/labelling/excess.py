"""Excess power over the same time in nearby weeks, its steps, and how they rank among those of quiet days."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from lsc_helpers.detectors.steps import step
from lsc_helpers.experiments.labelling.cards import SEARCH, Card, rows_between
from lsc_helpers.study.closures import during_closure
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY, WEEK

# The published constants.
REFERENCE_WEEKS = np.array([-4, -3, -2, -1, 1, 2, 3, 4])
LEAST_REFERENCE_VALUES = 3
SOLAR_MONTHS, SOLAR_SLOTS = range(4, 10), range(20, 30)
DRAW_DAYS = 180
NEIGHBOUR_DRAWS, FLEET_DRAWS, LEAST_DRAWS = 200, 60, 30

MARGIN = DAY + SEARCH


@dataclass(frozen=True)
class Edge:
    """The step at one edge, for each of the card's columns: MW, its percentile among quiet days, and their SD in MW."""

    mw: np.ndarray
    percentile: np.ndarray
    quiet_sd: np.ndarray


@dataclass(frozen=True)
class CardExcess:
    """A card's reference and excess in MW, from `MARGIN` rows before its start to as many after its end."""

    card: Card
    reference: np.ndarray
    excess: np.ndarray
    close: Edge
    open: Edge

    def inside(self, values: np.ndarray) -> np.ndarray:
        return values[MARGIN:-MARGIN]


def step_window(stamps: int) -> int:
    return DAY if stamps >= DAY else int(np.clip(stamps, 4, 8))


class Excess:
    """The model-free measures of one study, from which every card's are read."""

    def __init__(self, study: Study) -> None:
        self.power, self.is_mva = study.power.to_numpy(), study.is_mva
        self.slots = study.calendar.slot.to_numpy(int)
        months = study.times.tz_convert(study.timezone).month
        self.solar_hours = np.isin(months, SOLAR_MONTHS) & np.isin(self.slots, SOLAR_SLOTS)
        closed = during_closure(study)
        self.closed_before = np.pad(closed.cumsum(axis=0, dtype="int32"), ((1, 0), (0, 0)))
        rows, columns = np.arange(len(self.power)), np.arange(len(study.ids))
        usable = self._usable(self.power, rows, columns)
        # A last row of NaN stands for every time outside the record.
        self.quiet = np.pad(np.where(closed, np.nan, usable), ((0, 1), (0, 0)), constant_values=np.nan)
        self.weeks = self._same_clock(rows[:, None], REFERENCE_WEEKS * WEEK)
        excess = pd.DataFrame(usable - _reference(self.quiet[self.weeks]))
        self.steps = {window: step(excess, window).to_numpy("float32") for window in (4, 5, 6, 7, 8, DAY)}

    def of(self, card: Card) -> CardExcess:
        rows = np.arange(card.start - MARGIN, card.end + MARGIN).clip(0, len(self.power) - 1)
        weeks = self.weeks[rows]
        weeks[(weeks >= card.start - DAY) & (weeks <= card.end + DAY)] = -1
        reference = _reference(self.quiet[weeks[:, :, None], card.columns])
        excess = self._usable(card.window(self.power, MARGIN), rows, card.columns) - reference
        steps = step(pd.DataFrame(excess), step_window(card.stamps)).to_numpy()
        edges = [self._edge(card, card.start, steps[MARGIN]), self._edge(card, card.end, steps[-MARGIN])]
        return CardExcess(card, reference, excess, *edges)

    def fleet_steps(self, card: Card) -> np.ndarray:
        """The close step of every substation that is not on the card, in standard deviations of its quiet days."""
        others = np.setdiff1d(np.arange(self.power.shape[1]), card.columns)
        steps = rows_between(self.steps[step_window(card.stamps)], card.start, card.start + 1, others)[0]
        return np.asarray(steps / _ranked(steps, self._draws(card, card.start, others, FLEET_DRAWS)).quiet_sd)

    def _edge(self, card: Card, edge: int, steps: np.ndarray) -> Edge:
        most = np.where(np.isin(card.columns, card.sides), 2 * DRAW_DAYS, NEIGHBOUR_DRAWS)
        return _ranked(steps, self._draws(card, edge, card.columns, most))

    def _draws(self, card: Card, edge: int, columns: np.ndarray, most: np.ndarray | int) -> np.ndarray:
        """Days by columns: the step at the edge's clock time on up to `most` quiet days, and NaN on the others."""
        window, length = step_window(card.stamps), len(self.power)
        days = np.random.default_rng(edge).permutation(np.arange(-DRAW_DAYS, DRAW_DAYS + 1))
        rows = self._same_clock(np.array(min(edge, length - 1)), days * DAY)
        clear_of_card = (rows + window <= card.start - 2 * DAY) | (rows - window >= card.end + 2 * DAY)
        rows = rows[clear_of_card & (rows >= window) & (rows + window <= length), None]
        draws = self.steps[window][rows, columns]
        draws[self.closed_before[rows + window, columns] > self.closed_before[rows - window, columns]] = np.nan
        return np.where(np.isfinite(draws).cumsum(axis=0) <= most, draws, np.nan)

    def _same_clock(self, rows: np.ndarray, moves: np.ndarray) -> np.ndarray:
        """`rows + moves`, put right for clock changes; -1 outside the record."""
        length = len(self.slots)
        moved = rows + moves
        moved -= (self.slots[moved.clip(0, length - 1)] - self.slots[rows] + DAY // 2) % DAY - DAY // 2
        inside = (rows + moves >= 0) & (rows + moves < length) & (moved >= 0) & (moved < length)
        return np.where(inside, moved, -1)

    def _usable(self, values: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """An MVA meter folds reverse flow, so its readings are dropped when solar output is highest."""
        is_mva = self.is_mva[columns]
        return np.where(self.solar_hours[rows, None] & is_mva, np.nan, np.where(is_mva, np.abs(values), values))


def _reference(weeks: np.ndarray) -> np.ndarray:
    """The median along the second axis where enough is present. Sorting is many times quicker than `nanmedian`."""
    ordered = np.sort(weeks, axis=1)
    present = np.isfinite(ordered).sum(axis=1, keepdims=True)
    middle = np.take_along_axis(ordered, (present - 1) // 2, 1) + np.take_along_axis(ordered, present // 2, 1)
    return np.where(present >= LEAST_REFERENCE_VALUES, middle / 2, np.nan)[:, 0]


def _ranked(steps: np.ndarray, draws: np.ndarray) -> Edge:
    count = np.isfinite(draws).sum(axis=0).astype(float)
    count[count < LEAST_DRAWS] = np.nan
    # A step of nothing is no evidence, even on a series that never moves.
    below = ((np.abs(draws) <= np.abs(steps)) & (steps != 0)).sum(axis=0)
    variance = np.nansum((draws - np.nansum(draws, axis=0) / count) ** 2, axis=0) / (count - 1)
    return Edge(
        steps, np.where(np.isnan(steps), np.nan, below / count), np.sqrt(np.where(variance > 0, variance, np.nan))
    )
