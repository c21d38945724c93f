"""The workbench, driven through its widgets."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from lsc_helpers.figures.theme import plot_text
from lsc_helpers.history.screen import screen
from lsc_helpers.runtime.errors import LscError
from lsc_helpers.study.model import build_study
from lsc_helpers.workbench.app import Workbench
from lsc_helpers.workbench.controls import clock_text, read_clock

pytestmark = pytest.mark.xdist_group("workbench")


@pytest.fixture
def study(small_study, tmp_path):
    return replace(small_study, folder=tmp_path)


@pytest.fixture
def bench(study):
    return Workbench(study)


def trace(bench, name):
    return next(trace for trace in bench.viewer.chart.widget.data if trace.name == name and trace.visible)


def events(study):
    return screen(study).candidates.rows().set_index("id")


def test_the_chart_shows_the_chosen_substation_period_and_neighbours(bench, study):
    name = study.ids[3]
    bench.viewer.substation.value = name
    bench.viewer.buttons["All"].click()
    assert "Thinned" in bench.viewer.message.value
    assert np.nanmax(trace(bench, "Measured").y) == study.power[name].max()
    bench.viewer.chart.widget.layout.xaxis.range = ["2022-07-01 01:00", "2022-07-02 01:00"]
    assert "Thinned" not in bench.viewer.message.value
    np.testing.assert_array_equal(trace(bench, "Measured").y, study.power[name]["2022-07-01 00:00":"2022-07-02 00:00"])
    assert all(trace(bench, plot_text(other)) for other in study.ids[study.linked[3]])
    assert bench.viewer.chart.widget._config["showSendToCloud"] is False


def test_the_threshold_and_the_detector_change_the_alarms(bench):
    counts = []
    for detector in bench.viewer.detector.options:
        bench.viewer.detector.value = detector
        bench.viewer.threshold.value = bench.viewer.threshold.max
        assert "<b>0 alarms" in bench.viewer.message.value
        bench.viewer.threshold.value = bench.viewer.threshold.min
        counts.append(len(bench.session.candidates))
        assert f"<b>{counts[-1]} alarm" in bench.viewer.message.value
    assert len(set(counts)) == 3


def test_verdicts_are_saved_move_on_and_can_be_undone(bench, study):
    review, first_three = bench.review, events(study).index[:3]
    review.note.value, review.author.value = "=<b>seen</b>", "Analyst"
    for label in ("Accept", "Reject", "Mark permanent"):
        review.buttons[label].click()
    assert events(study).status[first_three].tolist() == ["accepted", "rejected", "permanent"]
    assert set(pd.read_csv(study.folder / "decisions.csv").author) == {"Analyst"}
    restarted = Workbench(study).review
    assert restarted.note.value == "=<b>seen</b>"
    restarted.buttons["Undo decision"].click()
    assert events(study).status[first_three[0]] == "unreviewed"


def test_rejecting_a_shift_takes_its_correction_off_the_chart(bench):
    shift = bench.review.shift.rows().iloc[0]
    name, rows = bench.viewer.substation.value, slice(shift.start, shift.end - pd.Timedelta("30min"))
    measured = bench.session.study.power[name][rows]
    assert not bench.session.corrected(name)[rows].equals(measured)
    bench.review.buttons["Reject"].click()
    assert bench.session.corrected(name)[rows].equals(measured)


def test_a_shift_can_be_corrected_and_a_missed_one_added(bench, study):
    review, before = bench.review, bench.review.shift
    review.moved_mw.value = 2 * before.events.moved_mw[0]
    review.buttons["Accept"].click()
    assert "Save the correction first" in review.message.value
    review.buttons["Save correction"].click()
    assert review.shift.events.status[0] == "corrected"
    np.testing.assert_allclose(review.shift.legs.mw, 2 * before.legs.mw, atol=1e-3)

    review.start.value, review.end.value = "2022-07-01 09:00", ""
    review.donor.value, review.receivers.value, review.moved_mw.value = "", [study.ids[1]], 0.5
    review.buttons["Add as a new shift"].click()
    (added,) = events(study).query("status == 'added'").itertuples()
    assert (added.start, added.donor, added.receivers) == (pd.Timestamp("2022-07-01 08:00Z"), "", (study.ids[1],))
    assert pd.isna(added.end)
    assert review.choice.value == added.Index


@pytest.mark.parametrize(
    ("box", "value", "message"),
    [
        ("start", "3/4/22", "Write it like"),
        ("start", "1999-01-01", "outside the readings"),
        ("end", "2021-01-01", "after its start"),
        ("moved_mw", -1, "positive size"),
    ],
)
def test_a_mistake_in_the_form_is_explained_and_saves_nothing(bench, study, box, value, message):
    getattr(bench.review, box).value = value
    bench.review.buttons["Save correction"].click()
    assert message in bench.review.message.value
    assert not (study.folder / "decisions.csv").exists()


def test_a_large_what_if_is_caught_and_a_tiny_one_missed(bench, study):
    before = study.power.copy()
    bench.tabs.selected_index = 1
    bench.what_if.day.value = 40
    bench.what_if.share.value = 0.7
    assert "<b>caught" in bench.what_if.message.value
    bench.what_if.share.value = 0.01
    assert "<b>missed" in bench.what_if.message.value
    assert study.power.equals(before)


def test_every_button_works_on_one_flat_and_one_silent_substation(tmp_path):
    times = pd.date_range("2024-03-20", periods=14 * 48, freq="30min", tz="UTC")
    bench = Workbench(build_study(pd.DataFrame({"<b>": 3.0, "Silent": np.nan}, times), "UTC", folder=tmp_path))
    for button in [*bench.viewer.buttons.values(), *bench.review.buttons.values()]:
        # Unlike `click`, this lets an error through.
        button._click_handlers.callbacks[0](button)
    assert "&lt;b&gt;" in bench.viewer.message.value
    bench.what_if.donor.value = "Silent"
    assert "no load to move" in bench.what_if.message.value


def test_both_passes_through_the_repeated_hour_can_be_typed():
    for time in pd.date_range("2024-10-26 23:00", periods=8, freq="30min", tz="UTC"):
        assert read_clock(clock_text(time, "Europe/London"), "Europe/London", "Start") == time
    with pytest.raises(LscError, match="Add the offset"):
        read_clock("2024-10-27 01:30", "Europe/London", "Start")
