"""What the workbench knows: a study, its screen, the chosen detector and threshold. No widgets here."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from lsc_helpers.detectors.neighbours import neighbour_gate
from lsc_helpers.detectors.single_series import Steps, measure_steps, single_series
from lsc_helpers.history.decision_log import (
    StaleDecisionError,
    read_log,
    record_decision,
    refuse_double,
    undo_decision,
)
from lsc_helpers.history.identity import SIZE_FACTOR, like_pairs
from lsc_helpers.history.normal import History
from lsc_helpers.history.screen import caught_up, revised, screen
from lsc_helpers.runtime.errors import LscError
from lsc_helpers.screening.trials import Trials
from lsc_helpers.shifts.injection import Injection, injected_shifts, route_readings
from lsc_helpers.shifts.matching import match
from lsc_helpers.shifts.tables import ANALYST, Shifts, concat_shifts
from lsc_helpers.sources.decision_file import Status
from lsc_helpers.study.closures import closure_sides
from lsc_helpers.study.model import Study, linked_columns
from lsc_helpers.workbench.peak_effects import peak_effects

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
    """A what-if transfer, the readings that it changes, and the best candidate that matches it, if any.

    score_without: what that candidate scores in the readings as they are, or minus infinity.
    """

    truth: Shifts
    readings: pd.DataFrame
    found: Shifts
    score_without: float


class Session:
    def __init__(self, study: Study) -> None:
        self.study = study
        self.log = read_log(study)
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
        self._on_show: list[str] = []
        self._saved: list[tuple[str, int]] = []
        self._trials = Trials(study, self.result.screener, self.result.history.noise)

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

    def look_at(self, substations: Iterable[str]) -> None:
        """Bring their history up to the threshold. A whole fleet's would take a minute at each move of it."""
        self._on_show = list(substations)
        if self.result.history.waiting.substation.isin(self._on_show).any():
            self.result = caught_up(self.result, self._on_show)

    def catch_up(self) -> None:
        """Bring every substation's history up to the threshold."""
        if len(waiting := self.result.history.waiting):
            self.result = caught_up(self.result, waiting.substation.tolist())

    def corrected(self, substation: str) -> pd.Series:
        return pd.Series(self.result.history.normal.power[self.study.ids.get_loc(substation)], self.study.times)

    @cached_property
    def peak_effects(self) -> pd.Series:
        return peak_effects(self.study, self.result.candidates)

    def decide(
        self, status: Status | None, shift: Shifts, replaces: Shifts | None, note: str | None, author: str, seen: int
    ) -> str:
        """Save a decision, apply it, and return the shift's id. The arguments are those of `record_decision`."""
        # A correction that leaves a shift much as it was doubles nothing, even beside another of its stages.
        is_moved = replaces is not None and not len(like_pairs(replaces, shift, self.study))
        if status == "added" or is_moved:
            refuse_double(shift, self._alarms_besides(replaces), self.study)
        with self._saving():
            name = record_decision(self.study, status, shift, replaces, note, author, seen)
        self._saved.append((name, int(self.log.index[self.log.id == name][-1])))
        return name

    def undo(self, author: str) -> str:
        """Take back the latest decision that was saved here and still stands, and return its shift's id."""
        if not self._saved:
            raise LscError("Nothing has been saved since the workbench started. Use Clear decision on the shift.")
        name, place = self._saved.pop()
        try:
            with self._saving():
                undo_decision(self.study, name, place, author)
        except StaleDecisionError:
            raise
        except (LscError, OSError):
            # The file may only be locked, and then the next try is about the same decision.
            self._saved.append((name, place))
            raise
        return name

    def sized_by_readings(self, shift: Shifts, replaces: Shifts | None) -> Shifts:
        """The shift with the size and shares that the readings give it, beside the other alarms."""
        unsized = shift.events.assign(moved_mw=np.nan, source=ANALYST, permanent=False, undone=True, alarm=True)
        unsized = unsized.reindex(columns=self.result.shifts.events.columns)
        now = self.result.history
        others = now.shifts if replaces is None else now.shifts.where(~now.shifts.events.id.isin(replaces.events.id))
        alarms, wanted = concat_shifts([others, Shifts(unsized, shift.legs)]), shift.legs.substation.tolist()
        together = History(self.study, now.noise, alarms, now, wanted)
        (move,) = (move for move in together.moves if move.id == unsized.id[0])
        legs = {"id": move.id, "substation": self.study.ids[move.columns], "mw": move.shares * move.mean_mw}
        return Shifts(shift.events.assign(moved_mw=move.mean_mw), pd.DataFrame(legs))

    def size_if_accepted(self, shift: Shifts) -> float:
        """MW. A candidate is sized again beside the alarms once it is one, and they may leave little of it."""
        now, name = self.result.history, shift.events.id.iloc[0]
        # The history's own candidates are as they were before sizing. The result's would be sized twice.
        events, legs = now.candidates.events, now.candidates.legs
        is_it = events.id == name
        events = events.assign(alarm=events.alarm | is_it, undone=events.undone.mask(is_it, ~events.permanent))
        together = History(self.study, now.noise, Shifts(events, legs), now, shift.legs.substation.tolist())
        return next((move.mean_mw for move in together.moves if move.id == name), shift.events.moved_mw.iloc[0])

    def try_out(self, injection: Injection) -> WhatIfResult:
        """What the screen, as fitted, would make of one more transfer."""
        power, columns = self.study.power, injection.route.columns
        truth, candidates = injected_shifts(power, [injection]), self._trials.what_if(injection)
        events, real = candidates.events, self.result.screener.candidates
        is_match = events.id.isin(match(candidates.directed(), truth.directed(), power.index[-1]).found_id)
        matched = candidates.where(is_match & (events.moved_mw <= SIZE_FACTOR * truth.events.moved_mw[0])).ranked()
        found = matched.where(np.arange(len(matched)) == 0)
        scores = real.events.score[real.events.id.isin(like_pairs(found, real, self.study).later)]
        readings = pd.DataFrame(route_readings(self.study, injection), power.index, power.columns[columns])
        return WhatIfResult(truth, readings, found, max(scores, default=-np.inf))

    @cached_property
    def _steps(self) -> Steps:
        return measure_steps(self.study.power - self.expected, self.expected)

    def _alarms_besides(self, shift: Shifts | None) -> Shifts:
        alarms = self.result.shifts
        return alarms if shift is None else alarms.where(~alarms.events.id.isin(shift.events.id))

    @contextmanager
    def _saving(self) -> Iterator[None]:
        """Catch up with the file after a save, or after a colleague's row has stopped one."""
        try:
            yield
        except StaleDecisionError:
            self._screen_again()
            raise
        self._screen_again()

    def _screen_again(self) -> None:
        # The log is read first, so that no row counts as seen unless the result has it.
        self.log = read_log(self.study)
        self.result = revised(self.result, self.thresholds[SCREEN], self._on_show)
        vars(self).pop("peak_effects", None)
