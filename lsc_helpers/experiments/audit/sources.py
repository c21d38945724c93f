"""The sources of alarms that the audit compares, and how each is counted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from lsc_helpers.detectors.fitted_scores import SAME_SIGN_FEATURES, fit_logistic
from lsc_helpers.detectors.neighbours import (
    PAIR_WINDOW,
    candidate_features,
    pair_alarm,
    scored_shifts,
)
from lsc_helpers.detectors.single_series import Steps, measure_steps
from lsc_helpers.evaluation.budget import budget_threshold, charge, charged_alarms
from lsc_helpers.evaluation.injection_set import fit_profile_shares
from lsc_helpers.evaluation.step_trials import TRAINING_TRANSFERS, hold_to_budget, training_examples
from lsc_helpers.experiments.audit.classes import event_alarms, substation_alarms
from lsc_helpers.history.screen import LEAST_DAYS
from lsc_helpers.screening.screener import fit_screener
from lsc_helpers.shifts.tables import TRANSFER, Shifts, make_shifts, switching
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY


@dataclass(frozen=True)
class Source:
    """Shifts that raised an alarm.

    counting: "events" gives one alarm per event; "legs" one per substation at each start and return, as published;
    "steps" suits a step detector, whose events have one leg and whose returns are events of their own.
    """

    shifts: Shifts
    counting: Literal["events", "legs", "steps"]

    def alarms(self, study: Study, labels: Shifts, counted: Sequence[str] = ()) -> pd.DataFrame:
        if self.counting == "events":
            return event_alarms(study, self.shifts, labels, counted)
        return substation_alarms(study, self.shifts, labels, counted, add_returns=self.counting == "legs")


def screen_events(study: Study) -> tuple[Shifts, Shifts]:
    """The screen's default alarms and its candidates, blind to the log and before any analyst's decision.

    Events that the screen itself calls an outage or a customer claim no transfer, so they are left out.
    """
    if study.power.count().max() < LEAST_DAYS * DAY:
        return make_shifts(), make_shifts()
    screener = fit_screener(study)
    return switching(screener.alarms), switching(screener.candidates)


def at_budget(study: Study, candidates: Shifts, budget: int) -> Source:
    """The best of some ranked events, with each leg's start and return charged to the budget."""
    threshold = budget_threshold(charged_alarms(study, candidates), budget)
    return Source(candidates.where(candidates.events.score > threshold), "legs")


def logistic_source(
    study: Study, steps: Steps, budget: int, labels: Shifts, transfers: int = TRAINING_TRANSFERS
) -> Source:
    """The logistic score with the same-sign count and the first-return end (RO_b80). No stamp is barred."""
    examples = training_examples(study, steps, transfers, profile_shares=fit_profile_shares(steps, labels))
    unbarred = replace(steps, barred=np.zeros_like(steps.barred))
    real = charge(study, candidate_features(study, unbarred))
    arm = hold_to_budget(real, fit_logistic(*examples, SAME_SIGN_FEATURES), budget)
    return Source(scored_shifts(unbarred, real[arm.score(real) > arm.threshold], arm.score), "steps")


def pair_source(study: Study, steps: Steps) -> Source:
    """The balanced pair alarm (PG_g70), on the residual of the 24-hour `steps`."""
    return Source(pair_alarm(study, measure_steps(steps.residual, steps.expected, window=PAIR_WINDOW)), "steps")


def sure_source(raised: Shifts) -> Source:
    """Alarms that are all but sure to be real, chosen without the log: the screen's that are seen on both sides."""
    return Source(raised.where(raised.events.kind == TRANSFER), "legs")
