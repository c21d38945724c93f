"""A source of alarms, and how it is counted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from lsc_helpers.experiments.audit.classes import event_alarms, substation_alarms
from lsc_helpers.history.screen import LEAST_DAYS
from lsc_helpers.screening.screener import fit_screener
from lsc_helpers.shifts.tables import Shifts, make_shifts, switching
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY


@dataclass(frozen=True)
class AlarmSource:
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
