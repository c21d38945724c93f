"""The published single-series detector: peaks of the 24-hour step, each with an end."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from lsc_helpers.detectors.ends import first_return_end, relative_residual, strongest_opposite_end, tracked_end
from lsc_helpers.detectors.steps import CANDIDATE_FLOOR, near_refit, noise_unit, peaks, step
from lsc_helpers.expected.fit import expected_power
from lsc_helpers.expected.splits import PastOnly, refit_stamps
from lsc_helpers.shifts.tables import Shifts, single_leg_shifts
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY

EndRule = Literal["tracked", "strongest opposite step", "first return"]
END_RULES: tuple[EndRule, ...] = ("tracked", "strongest opposite step", "first return")
# Where the published budget put this detector's threshold, in noise units.
PUBLISHED_THRESHOLD = 4.0


@dataclass(frozen=True)
class Steps:
    """What the step detectors read: z is the step in noise units, and no edge may lie on a `barred` stamp."""

    residual: pd.DataFrame
    expected: pd.DataFrame
    z: np.ndarray
    unit: np.ndarray
    barred: np.ndarray
    window: int


def measure_steps(
    residual: pd.DataFrame,
    expected: pd.DataFrame,
    unit: np.ndarray | None = None,
    refits: np.ndarray | None = None,
    window: int = DAY,
) -> Steps:
    """Pass the uninjected residual's `unit` to freeze it, and `refits` to bar the stamps around them."""
    steps = step(residual, window)
    unit = noise_unit(steps).to_numpy() if unit is None else unit
    barred = near_refit(len(residual), np.array([], int) if refits is None else refits, window)
    return Steps(residual, expected, np.nan_to_num(steps.to_numpy() / unit), unit, barred, window)


def past_only_steps(study: Study) -> Steps:
    """The 24-hour steps of the published residual, whose model is refitted each month on earlier readings alone."""
    expected = expected_power(study, split=PastOnly())
    return measure_steps(study.power - expected, expected, refits=refit_stamps(study.times))


def candidate_steps(steps: Steps, floor: float = CANDIDATE_FLOOR) -> tuple[np.ndarray, np.ndarray]:
    """Stamps and columns of the peaks above the floor, in order of column and then time."""
    stamps, columns = peaks(steps.z, floor, steps.window)
    allowed = ~steps.barred[stamps]
    return stamps[allowed], columns[allowed]


def find_ends(steps: Steps, stamps: np.ndarray, columns: np.ndarray, rule: EndRule) -> np.ndarray:
    """An end for each onset. Where a return-step rule finds none, the tracked end stands.

    Tracking leaves out the earlier shifts that pass the published threshold, so that no end depends on a budget.
    """
    search = {"strongest opposite step": strongest_opposite_end, "first return": first_return_end}.get(rule)
    ends = np.zeros(len(stamps), int)
    residual, expected = steps.residual.to_numpy(), steps.expected.to_numpy()
    for column in np.unique(columns):
        z, relative = steps.z[:, column], relative_residual(residual[:, column], expected[:, column])
        earlier = np.zeros(len(z), bool)
        for row in sorted(np.flatnonzero(columns == column), key=stamps.__getitem__):
            returned = search(z, stamps[row], steps.barred) if search else None
            ends[row] = returned or tracked_end(relative, stamps[row], earlier, steps.window)
            earlier[stamps[row] : ends[row]] |= abs(z[stamps[row]]) > PUBLISHED_THRESHOLD
    return ends


def step_shifts(steps: Steps, stamps: np.ndarray, columns: np.ndarray, scores: np.ndarray, rule: EndRule) -> Shifts:
    """Scored steps as ranked shifts of one leg each, which is how the published alarm budget counts them."""
    mw = steps.z[stamps, columns] * steps.unit[columns]
    return single_leg_shifts(steps.residual, columns, stamps, find_ends(steps, stamps, columns, rule), mw, scores)


def single_series(steps: Steps, rule: EndRule = "first return") -> Shifts:
    """Every candidate step, scored by its own size in noise units."""
    stamps, columns = candidate_steps(steps)
    return step_shifts(steps, stamps, columns, np.abs(steps.z[stamps, columns]), rule)
