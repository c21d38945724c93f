"""Decisions, through the whole screen of a small study."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pandas as pd
import pytest

from lsc_helpers import LscError, load_study
from lsc_helpers.history.decision_log import StaleDecisionError, read_log, record_decision, undo_decision
from lsc_helpers.history.screen import screen
from lsc_helpers.shifts.tables import Shifts, make_shifts
from lsc_helpers.study.model import build_study

pytestmark = pytest.mark.xdist_group("first release")
NAME, DURING = "20240110-Cedar", slice("2024-01-10 09:00", "2024-01-11 14:30")


@pytest.fixture
def study(first_release, tmp_path):
    return load_study(first_release(tmp_path))


@pytest.fixture
def shift(study):
    shifts = screen(study).shifts
    return shifts.where(shifts.events.id == NAME)


def row(result, name=NAME):
    return result.candidates.rows().set_index("id").loc[name]


def sized(shift, mw):
    return Shifts(shift.events.assign(moved_mw=mw), shift.legs.assign(mw=shift.legs.mw * mw / shift.events.moved_mw[0]))


def lone(study, first, mw=0.2, substation="Elm"):
    span = {"start": study.times[first], "end": study.times[first + 12]}
    return make_shifts([{"id": "x", **span, "moved_mw": mw}], [{"id": "x", "substation": substation, "mw": -mw}])


def with_power(study, power):
    links = study.neighbours.replace(dict(zip(study.ids, power.columns, strict=False)))
    return build_study(power, study.timezone, neighbours=links, folder=study.folder, file=study.file)


def test_rejecting_restores_the_readings_and_can_be_taken_back(study, shift):
    before, note = screen(study), '=cmd, "quoted"\nnext line'
    record_decision(study, "rejected", shift, note=note)
    rejected = screen(study, threshold=-99)
    assert (row(rejected).status, row(rejected).note, row(rejected).alarm) == ("rejected", note, False)
    assert screen(study, threshold=99).normal_power.equals(study.power)
    record_decision(study, "unreviewed", shift)
    assert screen(study).normal_power.equals(before.normal_power)
    assert len(pd.read_csv(study.folder / "decisions.csv")) == 2


def test_normal_power_applies_a_corrected_size_even_after_an_acceptance_of_the_old_one(study, shift):
    record_decision(study, "corrected", sized(shift, 4.0), shift, "from the log")
    record_decision(study, "accepted", shift)
    result = screen(study, threshold=99)
    assert row(result)[["status", "moved_mw", "note"]].tolist() == ["accepted", 4.0, "from the log"]
    assert (result.normal_power - study.power).Cedar[DURING].mean() == pytest.approx(4.0, rel=0.02)


def test_a_first_decision_may_add_a_shift_but_not_twice(study, shift):
    assert record_decision(study, "added", lone(study, 100)) == "20240103-Elm-added"
    assert row(screen(study), "20240103-Elm-added").alarm
    with pytest.raises(LscError, match="already there, as 20240103-Elm-added"):
        record_decision(study, "added", lone(study, 101))
    record_decision(study, "permanent", shift)
    reviewed = screen(study, threshold=99)
    assert sorted(reviewed.shifts.events.status) == ["added", "permanent"]
    assert reviewed.unplaced.empty
    assert (reviewed.normal_power - study.power).abs().sum(axis=None) == pytest.approx(0.2 * 12, rel=0.02)


def test_a_decision_follows_a_shift_that_revised_readings_start_earlier(study, shift):
    record_decision(study, "accepted", shift)
    power = study.power.astype(float)
    power.loc["2024-01-10 06:00":"2024-01-10 08:30", ["Cedar", "Elm"]] += [-2.2, 2.2]
    result = screen(with_power(study, power))
    assert row(result)[["status", "start"]].tolist() == ["accepted", pd.Timestamp("2024-01-10 06:00Z")]
    assert result.unplaced.empty


def test_a_rejection_outlasts_a_change_of_case(study, shift):
    record_decision(study, "rejected", shift)
    result = screen(with_power(study, study.power.rename(columns=str.upper)))
    assert row(result)[["status", "donor", "source"]].tolist() == ["rejected", "CEDAR", "readings"]


def test_decisions_that_cannot_be_placed_are_reported(study, shift):
    record_decision(study, "accepted", shift)
    reasons = {
        "outside the readings": study.subset(rows=slice(8 * 48)),
        "none of its substations": study.subset(["Ash", "Birch"]),
        "counts as unmetered": study.subset(["Birch", "Cedar"]),
    }
    for reason, other in reasons.items():
        (unplaced,) = screen(other).unplaced.itertuples()
        assert unplaced.id == NAME
        assert reason in unplaced.reason


def test_two_studies_in_one_folder_keep_their_own_decisions(study, shift):
    record_decision(study, "rejected", shift)
    other = replace(study, file=study.file.with_name("trial.yml"))
    result = screen(other)
    assert row(result).status == "unreviewed"
    assert result.unplaced.empty
    study.file.rename(other.file)
    assert "made for study.yml" in screen(other).unplaced.reason[0]


def test_first_writers_at_once_lose_nothing(study):
    with ThreadPoolExecutor(6) as pool:
        names = list(pool.map(lambda first: record_decision(study, "added", lone(study, first)), range(0, 78, 13)))
    assert sorted(read_log(study).id) == sorted(set(names))
    assert len(set(names)) == 6


def test_a_colleagues_later_row_stops_a_decision_and_an_undo(study, shift):
    record_decision(study, "accepted", shift, author="first")
    record_decision(study, "corrected", sized(shift, 3.0), shift, author="second")
    with pytest.raises(StaleDecisionError, match=f"second marked {NAME} as corrected"):
        record_decision(study, "rejected", shift, seen=1)
    with pytest.raises(StaleDecisionError, match="second marked"):
        undo_decision(study, NAME, 0)
    assert len(read_log(study)) == 2


def test_a_file_that_a_spreadsheet_saved_is_copied_aside_and_added_to(study, shift):
    record_decision(study, "rejected", shift, note="café")
    file = study.folder / "decisions.csv"
    pd.read_csv(file).to_csv(file, sep=";", index=False, encoding="utf-8-sig")
    resaved = file.read_bytes()
    record_decision(study, "added", lone(study, 100), note="thé")
    assert read_log(study).note.tolist() == ["café", "thé"]
    assert [copy.read_bytes() for copy in study.folder.glob("*.bak")] == [resaved]


def test_a_mistyped_status_names_its_place(study, shift):
    record_decision(study, "rejected", shift)
    file = study.folder / "decisions.csv"
    file.write_text(file.read_text().replace("rejected", "rejcted"))
    with pytest.raises(LscError, match=r"decisions\.csv.*rejcted.*'rejected'"):
        screen(study)
