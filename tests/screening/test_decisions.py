from dataclasses import replace

import pandas as pd
import pytest

from lsc_helpers import LscError
from lsc_helpers.history.decisions import record_decision
from lsc_helpers.history.screen import screen
from lsc_helpers.shifts.tables import make_shifts

pytestmark = pytest.mark.xdist_group("screen")
START, FIRST_WEEKS = 20 * 48 + 20, slice("2024-01-01", "2024-02-05")


@pytest.fixture
def shift(result, starting_at):
    return starting_at(result.shifts, START)


def test_rejecting_restores_the_readings_and_can_be_taken_back(kept_study, result, shift, starting_at):
    record_decision(kept_study, "rejected", shift, note='=cmd, "quoted"\nnext line')
    rejected = screen(kept_study)
    assert rejected.normal_power[FIRST_WEEKS].equals(kept_study.power[FIRST_WEEKS])
    assert len(rejected.shifts) == len(result.shifts) - 1
    row = starting_at(rejected.candidates, START).events.iloc[0]
    assert (row.status, row.note) == ("rejected", '=cmd, "quoted"\nnext line')
    record_decision(kept_study, "unreviewed", shift)
    assert screen(kept_study).normal_power.equals(result.normal_power)
    assert len(pd.read_csv(kept_study.folder / "decisions.csv")) == 2


def test_a_correction_replaces_the_shift_and_outlasts_a_later_acceptance(kept_study, result, shift):
    moved = replace(shift, events=shift.events.assign(start=kept_study.times[START + 40]))
    name = record_decision(kept_study, "corrected", moved, replaces=shift)
    record_decision(kept_study, "accepted", moved)
    shifts = screen(kept_study).shifts
    assert len(shifts) == len(result.shifts)
    assert shifts.events.set_index("id").loc[name, ["start", "status"]].tolist() == [
        kept_study.times[START + 40],
        "accepted",
    ]


def test_an_added_shift_is_undone_and_a_permanent_one_is_not(kept_study, shift):
    span = {"start": kept_study.times[100], "end": kept_study.times[148]}
    added = make_shifts([{"id": "x", **span, "moved_mw": 0.2}], [{"id": "x", "substation": "F", "mw": -0.2}])
    assert record_decision(kept_study, "added", added) == "20240103-F-added"
    record_decision(kept_study, "permanent", shift)
    reviewed = screen(kept_study, threshold=99)
    assert sorted(reviewed.shifts.events.status) == ["added", "permanent"]
    change = reviewed.normal_power - kept_study.power
    assert change.F.iloc[100:148].mean() == pytest.approx(0.2, rel=0.1)
    assert (change.abs() > 0).sum(axis=None) == 48


def test_a_decision_survives_a_screen_of_other_readings(kept_study, shift, starting_at):
    record_decision(kept_study, "rejected", shift)
    rescreened = screen(kept_study.subset(kept_study.ids[:1], slice(60 * 48)))
    assert starting_at(rescreened.candidates, START).events.status[0] == "rejected"


def test_a_mistyped_status_names_its_place(kept_study, shift):
    record_decision(kept_study, "rejected", shift)
    file = kept_study.folder / "decisions.csv"
    file.write_text(file.read_text().replace("rejected", "rejcted"))
    with pytest.raises(LscError, match=r"decisions\.csv.*rejcted.*'rejected'"):
        screen(kept_study)
