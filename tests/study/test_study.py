import numpy as np
import pandas as pd

from lsc_helpers.study.calendar import local_calendar
from lsc_helpers.study.closures import during_closure, number_operations
from lsc_helpers.study.faults import Fault
from lsc_helpers.study.model import build_study, sample_substations


def test_the_calendar_is_local():
    times = pd.to_datetime(["2024-12-24 11:00", "2024-06-30 12:30", "2025-01-01 11:00"], utc=True)
    calendar = local_calendar(times, "Pacific/Auckland", "NZ")
    assert calendar.slot.tolist() == [0, 1, 0]
    assert calendar.holiday.tolist() == [True, False, True]
    assert calendar.days_from_christmas.tolist() == [0, -177, 8]


def test_a_closure_that_has_become_permanent_counts_only_at_its_start(logged_chain):
    closures = ("a", "", "2023-01-11", None), ("b", "", "2023-01-11", "2023-03-02"), ("c", "", "2023-04-21", None)
    study = logged_chain(*closures, permanent_after_days=30)
    assert during_closure(study, padding=48).sum(axis=0).tolist() == [2 * 48 + 1, 52 * 48 + 1, 11 * 48]


def test_closures_chain_into_one_operation_through_shared_substations():
    start = pd.Timestamp("2024-01-01", tz="UTC") + pd.to_timedelta([0, 1.5, 3, 3, 9], unit="h")
    closures = pd.DataFrame({"side_a": [*"abcxa"], "side_b": ["b", "c", "", "", ""], "start": start})
    assert number_operations(closures).tolist() == [1, 1, 1, 2, 3]


def test_a_sample_stays_linked_and_keeps_only_its_own_log(small_study):
    sample = sample_substations(small_study, 3)
    assert len(sample.ids) == 3
    assert all(len(linked) for linked in sample.linked)
    assert {*sample.closures.side_a, *sample.closures.side_b} == {*sample.ids, ""}


def test_stated_periods_and_dates_mask_every_half_hour_that_they_touch():
    times = pd.date_range("2024-01-01", periods=10, freq="30min", tz="UTC")
    readings = pd.DataFrame(np.random.default_rng(0).normal(10, 0.1, (10, 3)), times, list("abc"))
    minute = pd.Timedelta("1min")
    periods = [("a", times[1] + minute, times[2] + minute), ("", times[9], pd.NaT), ("a", times[0] - minute, times[0])]
    dates = pd.DataFrame({"opened": {"b": times[3]}, "closed": {"c": times[7]}})
    study = build_study(readings, "UTC", dates, pd.DataFrame(periods, columns=["substation", "start", "end"]))
    none, listed, unopened, closed = Fault.NONE, Fault.LISTED, Fault.UNOPENED, Fault.CLOSED
    assert study.faults.a.tolist() == [none, listed, listed, *[none] * 6, listed]
    assert study.faults.b.tolist() == [*[unopened] * 3, *[none] * 6, listed]
    assert study.faults.c.tolist() == [*[none] * 7, *[closed] * 3]
    assert study.power.isna().equals(study.faults > 0)


def test_a_study_displays_its_span_and_its_substations_with_names_escaped():
    times = pd.date_range("2024-01-01", periods=4, freq="30min", tz="UTC")
    html = build_study(pd.DataFrame({"<i>": [1, 2, 6, np.nan]}, times), "UTC", name="<u>")._repr_html_()
    assert "&lt;u&gt;</b>: 1 substation, half-hourly from 2024-01-01" in html
    assert all(f"<td>{cell}</td>" in html for cell in ("&lt;i&gt;", "3.00", "6.00", "75.0%"))
