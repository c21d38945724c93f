"""What the workbench knows: a study, its screen, the chosen detector and threshold. No widgets here."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from lsc_helpers.detectors.neighbours import neighbour_gate
from lsc_helpers.detectors.single_series import Steps, measure_steps, single_series
from lsc_helpers.history.decisions import record_decision
from lsc_helpers.history.screen import screen
from lsc_helpers.screening.trials import Trials
from lsc_helpers.shifts.injection import Injection, injected_shifts, route_readings
from lsc_helpers.shifts.matching import match
from lsc_helpers.shifts.tables import Shifts
from lsc_helpers.sources.decision_file import Status
from lsc_helpers.study.closures import closure_sides
from lsc_helpers.study.model import Study, linked_columns

SCREEN = "The screen"


@dataclass(frozen=True)
class StepDetector:
    """A published detector, with its published threshold in noise units."""

    find: Callable[[Study, Steps], Shifts]
    threshold: float


STEP_DETECTORS = {
    "Own step alone (D0)": StepDetector(lambda _, steps: single_series(steps), 4.0),
    "Step that neighbours balance (D1)": StepDetector(neighbour_gate, 2.5),
}


@dataclass(frozen=True)
class WhatIfResult:
    """A what-if transfer, the readings that it changes, and the best candidate that matches it, if any."""

    truth: Shifts
    readings: pd.DataFrame
    found: Shifts


class Session:
    def __init__(self, study: Study) -> None:
        self.study = study
        self.result = screen(study)
        # Kept as first fitted, so that the curves stay still while the threshold moves.
        self.expected = self.result.expected
        self.linked = linked_columns(self.result.links, study.ids)
        self.closures = closure_sides(study)
        self.detector = SCREEN
        self.thresholds = {
            SCREEN: self.result.threshold,
            **{name: each.threshold for name, each in STEP_DETECTORS.items()},
        }
        self._step_candidates: dict[str, Shifts] = {}
        self._trials = Trials(study, self.result.screener)

    @property
    def threshold(self) -> float:
        return self.thresholds[self.detector]

    def set_threshold(self, threshold: float) -> None:
        self.thresholds[self.detector] = threshold
        if self.detector == SCREEN:
            self._screen_again()

    @property
    def candidates(self) -> Shifts:
        if self.detector == SCREEN:
            return self.result.candidates
        if self.detector not in self._step_candidates:
            self._step_candidates[self.detector] = STEP_DETECTORS[self.detector].find(self.study, self._steps)
        return self._step_candidates[self.detector]

    @property
    def alarms(self) -> Shifts:
        if self.detector == SCREEN:
            return self.result.shifts
        return self.candidates.where(self.candidates.events.score > self.threshold)

    def neighbours(self, substation: str) -> pd.Index:
        return self.study.ids[self.linked[self.study.ids.get_loc(substation)]]

    def decide(self, status: Status, shift: Shifts, replaces: Shifts | None, note: str, author: str) -> str:
        """Save a decision, apply it, and return the shift's id."""
        name = record_decision(self.study, status, shift, replaces, note, author)
        self._screen_again()
        return name

    def try_out(self, injection: Injection) -> WhatIfResult:
        """What the screen, as fitted, would make of one more transfer."""
        power, columns = self.study.power, injection.route.columns
        truth, candidates = injected_shifts(power, [injection]), self._trials.what_if(injection)
        matched = candidates.where(
            candidates.events.id.isin(match(candidates, truth, power.index[-1]).found_id)
        ).ranked()
        found = matched.where(np.arange(len(matched)) == 0)
        readings = pd.DataFrame(route_readings(self.study, injection), power.index, power.columns[columns])
        return WhatIfResult(truth, readings, found)

    def prepare_trials(self) -> None:
        """Fit what the what-if needs now, so that its first slider move is as quick as the rest."""
        self._trials.noise  # noqa: B018

    @cached_property
    def _steps(self) -> Steps:
        return measure_steps(self.study.power - self.expected, self.expected)

    def _screen_again(self) -> None:
        self.result = screen(self.study, threshold=self.thresholds[SCREEN])
