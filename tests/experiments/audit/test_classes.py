import numpy as np
import pandas as pd

from lsc_helpers.detectors.single_series import measure_steps
from lsc_helpers.experiments.audit.classes import CLASSES, Classifier
from lsc_helpers.experiments.audit.figures import closures_in_view
from lsc_helpers.experiments.audit.sources import AlarmSource
from lsc_helpers.shifts.tables import make_shifts

DAY = 48
LONG = "2023-01-11", "2023-01-15"
BRIEF = "2023-02-01 08:00", "2023-02-01 14:00"


def rows(alarms):
    return alarms[["substation", "stamp", "strict", "label"]].to_numpy().tolist()


def test_an_event_is_one_alarm_or_one_per_substation_and_edge(logged_chain, shifts_of):
    study = logged_chain()
    labels = shifts_of(("long", *LONG, "b", "a", 0), ("brief", *BRIEF, "c", "", 0))
    found = shifts_of(("x", *LONG, "b", "c", 5), ("y", *BRIEF, "", "c", 4))
    assert rows(AlarmSource(found, "events").alarms(study, labels, ["long"])) == [
        ["b", 10 * DAY, True, "long"],
        ["c", 31 * DAY + 16, True, ""],
    ]
    # Returns and the wrongly named receiver are not strict, and the brief shift's return merges into its start.
    assert rows(AlarmSource(found, "legs").alarms(study, labels, ["long"])) == [
        ["b", 10 * DAY, True, "long"],
        ["b", 14 * DAY, False, ""],
        ["c", 10 * DAY, False, ""],
        ["c", 14 * DAY, False, ""],
        ["c", 31 * DAY + 16, True, ""],
    ]


def test_merged_alarms_keep_a_strict_match_and_do_not_chain(logged_chain, shifts_of):
    found = shifts_of(
        ("early", "2023-01-10 12:00", None, "a", "", 9),
        ("right", *LONG, "a", "", 3),
        ("late", "2023-01-11 18:00", None, "a", "", 1),
    )
    alarms = AlarmSource(found, "steps").alarms(logged_chain(), shifts_of(("long", *LONG, "a", "", 0)), ["long"])
    assert alarms.id.tolist() == ["right", "late"]


def test_no_shifts_and_shifts_outside_the_study_give_no_alarms(logged_chain, shifts_of):
    outside = shifts_of(("before", "2020-01-01", "2020-01-05", "a", "", 1), ("elsewhere", *LONG, "z", "", 1))
    for shifts in (make_shifts(), outside):
        for counting in ("events", "legs", "steps"):
            assert AlarmSource(shifts, counting).alarms(logged_chain(), make_shifts()).empty


def test_each_alarm_gets_the_first_class_that_applies(logged_chain):
    study = logged_chain(holidays="GB-ENG")
    good_friday, clock_change, plain_day = 96 * DAY + 20, 84 * DAY + 2, 45 * DAY
    study.faults.iloc[[good_friday, plain_day], 0] = 1
    residual = study.power - 10
    residual.iloc[good_friday:, 1:] += np.float32([-3, 3])
    cases = [
        (1, good_friday, True, True, 0),
        (1, good_friday, False, True, 1),
        (1, good_friday, False, False, 2),
        (0, good_friday, False, False, 3),
        (0, clock_change - DAY, False, False, 3),
        (0, clock_change - DAY - 1, False, False, 5),
        (0, plain_day + 4, False, False, 4),
        (1, plain_day, False, False, 5),
    ]
    alarms = pd.DataFrame(cases, columns=["column", "stamp", "strict", "near", "expected"])
    classes = Classifier(study, measure_steps(residual, study.power, np.full(3, 0.5)))(alarms, alarms.near.to_numpy())
    assert list(classes) == [CLASSES[place] for place in alarms.expected]


def test_a_closure_is_in_view_for_three_days_either_side_here_and_next_door(logged_chain):
    study = logged_chain(("a", "", "2023-02-10", "2023-02-11"))
    days = [(0, 36.9), (0, 37), (1, 44), (1, 44.1), (2, 40)]
    assert [len(closures_in_view(study, column, round(day * DAY))) for column, day in days] == [0, 1, 1, 0, 0]
