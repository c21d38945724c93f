"""Alarms as the audit counts them, and the class of each.

An audit's table of alarms has id (the event's), substation, column, stamp, month, score, `strict`, and `label`:
the labelled shift that the alarm counts as matching, or "".
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.ndimage import maximum_filter1d

from lsc_helpers.detectors.neighbours import PAIR_THRESHOLD, PAIR_WINDOW, is_balanced, neighbour_features
from lsc_helpers.detectors.single_series import Steps, measure_steps
from lsc_helpers.evaluation.budget import charged_alarms
from lsc_helpers.shifts.matching import match
from lsc_helpers.shifts.tables import Shifts
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY, HOUR, month_numbers

STRICT, NEAR, BALANCED = "Strict match", "Near a closure", "Balanced opposite step"
CALENDAR, FAULT, NO_CLASS = "Holiday or clock change", "Meter fault", "None"
CLASSES = (STRICT, NEAR, BALANCED, CALENDAR, FAULT, NO_CLASS)

MERGE_WITHIN = DAY
FAULT_WITHIN = 2 * HOUR
_COLUMNS = ["id", "substation", "column", "stamp", "month", "score", "strict", "label"]


def event_alarms(study: Study, shifts: Shifts, labels: Shifts, counted: Sequence[str]) -> pd.DataFrame:
    """One alarm per event, at its start, on its donor or else its largest receiver.

    counted: the ids of the labels that count as matched shifts. The other labels still make an alarm strict.
    """
    legs = shifts.legs[shifts.legs.substation.isin(study.ids)]
    leading = legs.assign(order=np.where(legs.mw < 0, -np.inf, -legs.mw)).sort_values("order").drop_duplicates("id")
    alarms = charged_alarms(study, Shifts(shifts.events, leading), add_returns=False)
    return _with_matches(study, alarms, alarms.id, shifts, labels, counted)


def substation_alarms(
    study: Study, shifts: Shifts, labels: Shifts, counted: Sequence[str], add_returns: bool = True
) -> pd.DataFrame:
    """The published count: each substation's steps, where those within a day of an earlier alarm merge into it.

    Each leg is matched by itself, so a wrongly named partner is not strict. As published, no return step is either.
    """
    alarms = charged_alarms(study, shifts, add_returns)
    legs = shifts.timed_legs()
    legs = legs.assign(id=legs.id + "\n" + legs.substation)
    each_leg = Shifts(legs[["id", "start", "end"]], legs[["id", "substation", "mw"]])
    keys = (alarms.id + "\n" + alarms.substation).mask(alarms.is_return, "")
    alarms = _with_matches(study, alarms, keys, each_leg, labels, counted)
    groups, opened = np.zeros(len(alarms), int), (-1, 0)
    for row, (column, stamp) in enumerate(zip(alarms.column, alarms.stamp, strict=True)):
        if column != opened[0] or stamp - opened[1] > MERGE_WITHIN:
            groups[row], opened = 1, (column, stamp)
    best_first = alarms.assign(group=groups.cumsum()).sort_values(["label", "strict", "score"], ascending=False)
    return best_first.drop_duplicates("group").sort_index()[_COLUMNS].reset_index(drop=True)


def _with_matches(
    study: Study, alarms: pd.DataFrame, keys: pd.Series, found: Shifts, labels: Shifts, counted: Sequence[str]
) -> pd.DataFrame:
    pairs = match(found, labels, study.times[-1])
    label_of = pairs[pairs.known_id.isin(counted)].drop_duplicates("found_id").set_index("found_id").known_id
    alarms = alarms.assign(strict=keys.isin(pairs.found_id), label=label_of.reindex(keys, fill_value="").to_numpy())
    alarms = alarms.assign(month=month_numbers(study.times[alarms.stamp]))
    return alarms.sort_values(["column", "stamp"], ignore_index=True)[_COLUMNS]


class Classifier:
    """Says which of `CLASSES` apply to each alarm. `steps` are the 24-hour ones."""

    def __init__(self, study: Study, steps: Steps) -> None:
        self.study, self.steps = study, steps
        self.quick_steps = measure_steps(steps.residual, steps.expected, window=PAIR_WINDOW)
        offset = study.times.tz_convert(study.timezone).tz_localize(None) - study.times.tz_localize(None)
        clock_change = np.r_[False, offset[1:] != offset[:-1]]
        self.unusual_day = study.calendar.holiday.to_numpy() | maximum_filter1d(clock_change, 2 * DAY + 1)
        faulty = (study.faults.to_numpy() > 0) | (study.power.to_numpy() == 0)
        self.near_fault = maximum_filter1d(faulty, 2 * FAULT_WITHIN + 1, axis=0)

    def __call__(self, alarms: pd.DataFrame, near_closure: np.ndarray) -> pd.Categorical:
        """The first that applies."""
        clues = self.clues(alarms, near_closure)
        return pd.Categorical(np.select(list(clues.to_numpy().T), CLASSES[:-1], NO_CLASS), CLASSES)

    def clues(self, alarms: pd.DataFrame, near_closure: np.ndarray) -> pd.DataFrame:
        """Alarms by classes."""
        stamps, columns = alarms.stamp.to_numpy(), alarms.column.to_numpy()
        balanced = is_balanced(neighbour_features(self.study, self.steps, stamps, columns))
        balanced = balanced | is_balanced(
            neighbour_features(self.study, self.quick_steps, stamps, columns, PAIR_THRESHOLD / 2)
        )
        tests = [alarms.strict.to_numpy(), near_closure, balanced, self.unusual_day[stamps]]
        return pd.DataFrame(np.column_stack([*tests, self.near_fault[stamps, columns]]), columns=CLASSES[:-1])
