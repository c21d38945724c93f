"""The workbench, driven through its widgets."""

import json
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest

from lsc_helpers import load_study
from lsc_helpers.history.decision_log import read_log
from lsc_helpers.runtime.errors import LscError
from lsc_helpers.shifts.tables import FAULT
from lsc_helpers.study.model import build_study
from lsc_helpers.workbench.app import PEAKS, REVIEW, WHAT_IF, Workbench
from lsc_helpers.workbench.controls import clock_text, read_clock
from lsc_helpers.workbench.peak_effects import peak_effects
from lsc_helpers.workbench.session import Session

pytestmark = pytest.mark.xdist_group("first release")
NAME = "20240110-Cedar"


@pytest.fixture
def study(first_release, tmp_path):
    return load_study(first_release(tmp_path))


@pytest.fixture
def bench(study):
    bench = Workbench(study)
    bench.review.find.value = NAME.lower()
    return bench


def click(bench, action, **typed):
    """As the browser sends it. Returns the message."""
    shown = bench.review.form.shown
    values = shown["values"] | {name.replace("_", " "): text for name, text in typed.items()}
    bench.review.form.receive({"action": action, "turn": shown["turn"], "values": values})
    return bench.review.message.value


def figure(bench):
    return json.loads(bench.viewer.chart.figure)


def lines(bench, name):
    return {trace["meta"]["substation"]: trace for trace in figure(bench)["data"] if trace["name"] == name}


def event(bench, name=NAME):
    return bench.session.result.candidates.rows().set_index("id").loc[name]


def test_the_chart_shows_the_chosen_substation_period_and_neighbours(small_study):
    bench, name = Workbench(small_study), small_study.ids[3]
    bench.viewer.substation.value = name
    bench.viewer.buttons["All"].click()
    assert "Thinned" in bench.viewer.message.value
    peak = np.nanmax(np.array(lines(bench, "Measured")[name]["y"], float))
    assert peak == pytest.approx(small_study.power[name].max(), abs=1e-4)
    bench.viewer.chart.receive({"zoom": ["2022-07-01 01:00", "2022-07-02 01:00"]})
    assert "Thinned" not in bench.viewer.message.value
    readings = small_study.power[name]["2022-07-01 00:00":"2022-07-02 00:00"]
    np.testing.assert_allclose(lines(bench, "Measured")[name]["y"], readings, atol=1e-4)
    drawn = {trace["meta"]["substation"] for trace in figure(bench)["data"]}
    assert drawn >= set(small_study.ids[small_study.linked[3]])
    assert figure(bench)["config"]["showSendToCloud"] is False


def test_the_size_that_accept_warns_of_is_the_size_that_it_applies(small_study, tmp_path):
    session = Session(replace(small_study, folder=tmp_path))
    events = session.result.candidates.events
    for name in [*events.id[events.alarm].head(2), *events.id[~events.alarm].head(3)]:
        shift = session.result.candidates.where(session.result.candidates.events.id == name)
        foreseen = session.size_if_accepted(shift)
        session.decide("accepted", shift, None, None, "analyst", len(session.log))
        assert session.result.candidates.events.set_index("id").moved_mw[name] == pytest.approx(foreseen, rel=1e-5)


def test_each_side_has_its_own_scale_and_corrected_power_until_it_is_rejected(bench):
    bench.viewer.threshold.value = bench.viewer.threshold.max
    click(bench, "Accept")
    bench.review.find.value = NAME
    assert {name: trace["yaxis"] for name, trace in lines(bench, "Corrected").items()} == {"Cedar": "y", "Elm": "y3"}
    click(bench, "Reject")
    bench.review.find.value = NAME
    assert lines(bench, "Corrected") == {}


def test_day_shows_the_from_day(bench):
    bench.viewer.first_day.value = date(2024, 1, 12)
    bench.viewer.buttons["Day"].click()
    assert figure(bench)["layout"]["xaxis"]["range"] == ["2024-01-12 00:00:00", "2024-01-13 00:00:00"]


def test_a_typed_day_outlives_a_longer_period(bench):
    bench.viewer.buttons["All"].click()
    bench.viewer.first_day.value = date(2024, 1, 12)
    bench.viewer.buttons["Day"].click()
    assert figure(bench)["layout"]["xaxis"]["range"][0] == "2024-01-12 00:00:00"


def test_days_begin_at_midnight_across_a_clock_change(small_study):
    viewer = Workbench(small_study).viewer
    viewer.first_day.value = date(2022, 10, 29)
    viewer.buttons["Day"].click()
    for _ in range(3):
        viewer._slide(1)
    assert json.loads(viewer.chart.figure)["layout"]["xaxis"]["range"] == ["2022-11-01 00:00:00", "2022-11-02 00:00:00"]


def test_a_shift_that_is_off_the_chart_or_has_ended_is_not_decided_by_a_slip(bench, study):
    bench.viewer.substation.value = "Ash"
    assert "not on the chart" in click(bench, "Accept")
    assert "has ended, so it is not permanent" in click(bench, "Mark permanent")
    assert "16:30 or 2024-01-10 17:00" in click(bench, "Save correction", Start="2024-01-10 16:59")
    assert "Start" in click(bench, "Save correction", Start="2024")
    assert read_log(study).empty


def test_a_marked_peak_is_set_in_its_tab_and_leaves_the_list(bench):
    bench.tabs.selected_index = PEAKS
    peaks, listed = bench.peaks, len(bench.peaks.listing.options)
    name = peaks.peak.substation.item()
    values = peaks.form.shown["values"] | {"Peak": "11", "Reason": "on test"}
    peaks.form.receive({"action": "Set peak", "turn": peaks.form.shown["turn"], "values": values})
    assert len(peaks.listing.options) == listed - 1
    assert bench.session.result.peaks.set_index("substation").signed_peak.dropna().to_dict() == {name: 11}


def test_the_threshold_and_the_detector_change_the_alarms(small_study):
    bench, counts = Workbench(small_study), []
    for detector in bench.viewer.detector.options:
        bench.viewer.detector.value = detector
        bench.viewer.threshold.value = bench.viewer.threshold.max
        assert "<b>0 alarms" in bench.viewer.message.value
        bench.viewer.threshold.value = bench.viewer.threshold.min
        counts.append(len(bench.session.candidates))
        assert f"<b>{counts[-1]} alarm" in bench.viewer.message.value
    assert len(set(counts)) == 3


def test_undo_takes_back_the_last_decision_and_no_other(bench):
    click(bench, "Save correction", Moved_MW="3", Note="=<b>seen</b>")
    click(bench, "Reject")
    following = bench.review.queue.current
    assert following != NAME
    click(bench, "Save note", Note="look again")
    bench.review.find.value = NAME
    click(bench, "Accept")
    click(bench, "Undo")
    assert bench.review.queue.current == NAME
    assert (event(bench).status, event(bench, following).note) == ("rejected", "look again")
    click(bench, "Undo")
    click(bench, "Undo")
    assert event(bench)[["status", "moved_mw", "note"]].tolist() == ["corrected", 3, "=<b>seen</b>"]
    click(bench, "Clear decision")
    assert event(bench)[["status", "source", "note"]].tolist() == ["unreviewed", "readings", ""]


def test_a_stale_accept_saves_nothing_and_shows_the_colleagues_decision(bench, study):
    colleague = Workbench(study)
    click(colleague, "Save correction", Moved_MW="3", Note="from the log", Author="<second>")
    message = click(bench, "Accept", Note="looks right")
    assert "&lt;second&gt; marked 20240110-Cedar as corrected" in message
    assert "looks right" in message
    assert bench.review.form.shown["values"]["Note"] == "from the log"
    assert f"<second>: {NAME} corrected. from the log" in bench.decisions.listing.options[0][0]
    click(bench, "Accept")
    assert event(bench)[["status", "moved_mw", "note"]].tolist() == ["accepted", 3, "from the log"]


def test_an_added_shift_is_shown_and_cannot_be_added_again(bench):
    typed = {"Start": "2024-01-26 09:00", "End": "", "Donor": "", "Receivers": "birch", "Moved_MW": "0.5"}
    click(bench, "Add as a new shift", **typed)
    added = event(bench, bench.review.queue.current)
    assert (added.status, added.start, added.receivers) == ("added", pd.Timestamp("2024-01-26 09:00Z"), ("Birch",))
    assert pd.isna(added.end)
    assert bench.review.queue.ids[0] == added.name
    bench.review.find.value = NAME
    assert "already there" in click(bench, "Add as a new shift", **typed)
    assert f"already there, as {NAME}" in click(bench, "Add as a new shift", Moved_MW="2")


def test_the_readings_size_new_receivers(chain, tmp_path):
    power = chain.moved(chain.moved(chain.readings(60), 500, 650, "b", "a", 0.3), 500, 650, "b", "c", 0.15)
    bench = Workbench(chain.study(power, folder=tmp_path))
    click(bench, "Save correction", Receivers="d")
    click(bench, "Save correction", Receivers="A, c", Moved_MW="5")
    legs = bench.review.shift.legs.set_index("substation").mw
    assert legs.to_dict() == pytest.approx({"b": -5, "a": 5 * 0.3 / 0.405, "c": 5 * 0.105 / 0.405}, abs=0.3)
    assert legs.a > 2 * legs.c
    click(bench, "Save correction", Moved_MW="")
    assert bench.review.shift.events.moved_mw[0] == pytest.approx(0.405 * 12, rel=0.2)


def test_a_mistake_in_the_form_is_explained_saves_nothing_and_clears(bench, study):
    mistakes = [
        ("Start", "3/4/22", "Write it like"),
        ("Start", "1999-01-01", "outside the readings"),
        ("End", "2021-01-01", "after its start"),
        ("End", "2099-01-01", "Leave it empty"),
        ("Moved_MW", "-1", "positive size"),
        ("Moved_MW", "99999", "cannot be right"),
        ("Moved_MW", "0.00001", "cannot be right"),
        ("Moved_MW", "15", "cannot have lost 15"),
        ("Moved_MW", "lots", "not a number"),
        ("Receivers", "Brich", "Did you mean &#x27;Birch"),
        ("Receivers", "cedar", "cannot also be a receiver"),
    ]
    turn = bench.review.form.shown["turn"]
    for box, text, message in mistakes:
        assert message in click(bench, "Save correction", **{box: text})
    assert "Save the correction first" in click(bench, "Accept", Moved_MW="3")
    bench.tabs.selected_index = WHAT_IF
    bench.tabs.selected_index = REVIEW
    assert bench.review.form.shown["turn"] == turn
    assert bench.review.message.value == ""
    assert read_log(study).empty


def test_the_queue_filters_orders_counts_and_carries_on(bench, study):
    queue, candidates = bench.review.queue, bench.session.result.candidates
    assert len(queue.listing.options) == len(candidates)
    queue.order.value, queue.substation.value = "Earliest first", "Cedar"
    queue.first_day.value, queue.last_day.value = date(2024, 1, 11), date(2024, 1, 16)
    rows = candidates.rows().set_index("id").loc[queue.ids]
    assert {NAME, "20240116-Birch"} <= set(rows.index)
    assert not {"20240104-Ash", "20240122-Elm"} & set(rows.index)
    assert rows.start.is_monotonic_increasing
    assert all("Cedar" in (row.donor, *row.receivers) for row in rows.itertuples())
    queue.status.value = "unreviewed"
    if "Press the same button again" in click(bench, "Accept", Author="first"):
        click(bench, "Accept", Author="first")
    assert f"1 done, {len(rows) - 1} left" in queue.progress.value
    assert list(queue.ids) == list(rows.index[1:])
    assert queue.current == rows.index[1]
    again = Workbench(study).review
    assert (again.queue.current, list(again.queue.ids)) == (queue.current, list(queue.ids))
    assert again.form.shown["values"]["Author"] == "first"
    queue.kind.value = FAULT
    assert "No shift is in the queue" in bench.review.summary.value
    bench.decisions.listing.index = 0
    assert queue.current == rows.index[0]


def test_the_effect_on_a_peak_is_how_far_undoing_a_shift_moves_it(chain, shifts_of):
    power = chain.readings(20, 2)
    power.loc["2022-01-05 12:00", "b"] = power.b.max() + 0.4
    made_peak, elsewhere = ("2022-01-05 12:00", "2022-01-05 12:30"), ("2022-01-09 18:00", "2022-01-09 19:00")
    study = build_study(power, "UTC")
    study.power["b"] = power.b
    effects = peak_effects(study, shifts_of(("peak", *made_peak, "", "b", 0), ("not", *elsewhere, "", "b", 0)))
    assert effects.to_dict() == pytest.approx({"peak": 0.4, "not": 0}, abs=1e-4)


def test_a_what_if_is_caught_only_by_an_alarm_that_it_caused(bench, study):
    before, what_if = study.power.copy(), bench.what_if
    bench.tabs.selected_index = WHAT_IF
    what_if.day.value, what_if.share.value = date(2024, 1, 12), 60
    assert "from 2024-01-12 09:00: <b>caught" in what_if.message.value
    # On top of the real shift from Ash.
    what_if.day.value, what_if.hour.value = date(2024, 1, 4), 20
    for share in (2, 40):
        what_if.share.value = share
        assert "Moving" in what_if.message.value
        assert "<b>caught" not in what_if.message.value
    what_if.day.value = date(2030, 1, 1)
    assert "choose a time from 2024-01-01" in what_if.message.value
    assert study.power.equals(before)


def test_every_button_works_on_one_flat_and_one_silent_substation(tmp_path):
    times = pd.date_range("2024-03-20", periods=14 * 48, freq="30min", tz="UTC")
    power = pd.DataFrame({"<b>": 3.0 + np.sin(np.arange(len(times))) / 100, "Silent": np.nan}, times)
    bench = Workbench(build_study(power, "UTC", folder=tmp_path))
    for button in [*bench.viewer.buttons.values(), *bench.review.buttons.values()]:
        # Unlike `click`, this lets an error through.
        button._click_handlers.callbacks[0](button)
    for order in bench.review.queue.order.options:
        bench.review.queue.order.value = order
    assert all(click(bench, action) for action in bench.review.form.actions)
    assert "Saved" in click(bench, "Add as a new shift", Start="2024-03-25", Donor="<b>", Receivers="", Moved_MW="1")
    assert "&lt;b&gt;" in bench.viewer.message.value
    assert "<b><b>" not in str(figure(bench))
    bench.what_if.donor.value = "Silent"
    assert "no load to move" in bench.what_if.message.value


def test_both_passes_through_the_repeated_hour_can_be_typed_and_the_advice_fits_the_zone():
    for time in pd.date_range("2024-10-26 23:00", periods=8, freq="30min", tz="UTC"):
        assert read_clock(clock_text(time, "Europe/London"), "Europe/London", "Start") == time
    with pytest.raises(LscError, match=r"02:30\+1300 or 2024-04-07 02:30\+1200"):
        read_clock("2024-04-07 02:30", "Pacific/Auckland", "Start")
    with pytest.raises(LscError, match="skip 2024-09-29 02:30"):
        read_clock("2024-09-29 02:30", "Pacific/Auckland", "Start")
