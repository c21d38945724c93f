"""Each rule that overrides the models, on rows worked out by hand."""

import inspect
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lsc_helpers.expected.noise import Site
from lsc_helpers.screening import rules
from lsc_helpers.shifts.tables import CUSTOMER, LOG, ONE_SIDED, READINGS, TRANSFER
from lsc_helpers.study.calendar import local_calendar

DAY, LENGTH = 48, 48 * 1000
ALONE, PAIR = [0, -1], [0, 1]


def table(**columns):
    return {name: np.array(values) for name, values in columns.items()}


def site(power=None, usual=None, in_service=slice(0, LENGTH)):
    flat = np.ones(LENGTH)
    return Site(10 * flat if power is None else power, flat if usual is None else usual, 10.0, 0.0, in_service, False)


def test_every_rule_has_a_reason_a_test_and_a_row_in_the_docs():
    own = {
        name: function
        for name, function in inspect.getmembers(rules, inspect.isfunction)
        if function.__module__ == rules.__name__ and not name.startswith("_")
    }
    page = (Path(rules.__file__).parents[2] / "docs" / "screen.md").read_text(encoding="utf-8")
    section = page.partition("## Rules that override")[2].partition("\n## ")[0]
    listed = [name for cell in re.findall(r"^\| (`.+?) \|", section, re.M) for name in re.findall(r"\w+", cell)]
    assert sorted(listed) == sorted(own)
    assert all(function.__doc__ for function in own.values())
    assert [name for name in own if f"rules.{name}(" not in Path(__file__).read_text(encoding="utf-8")] == []


def test_at_logged_times_the_evidence_counts_up_to_a_limit():
    assert rules.odds_at_logged_times(table(evidence=[0, 2, 50])) == pytest.approx([-1, 0.4, 2.2])


def test_the_calibrator_cannot_take_away_what_the_log_adds():
    events = table(score=[-2, 5, 1, -6], odds=[3, 3, 3, 2], lift=[4, 4, -2, 7], at_log=[False, False, False, True])
    assert rules.log_is_evidence(events).tolist() == [3, 5, -1, 2]
    assert rules.log_is_evidence(table(score=[-2])).tolist() == [-2]


def test_a_clear_fall_to_zero_is_listed_unless_it_has_a_receiver_or_zeros_are_common():
    events = table(
        score=[-4, -4, -4, -4],
        weaker_edge=[30, 4, 30, 30],
        emptied=[1, 1, 1, 1],
        has_receiver=[False, False, True, False],
        often_empty=np.sqrt([0.01, 0.01, 0.01, 0.05]),
    )
    assert rules.outage_is_listed(events).tolist() == [5, -1, -4, -4]
    assert rules.is_dead(events).tolist() == [True, True, False, True]


def test_receivers_are_scaled_down_to_what_was_moved_and_never_up():
    legs = rules.receivers_gain_no_more_than_moved(np.array([[-4.0, 6, 2], [-4, 1, 1]]), np.array([4.0, 4]))
    assert legs.tolist() == [[-4, 3, 1], [-4, 1, 1]]


def test_an_opening_is_a_shift_only_with_a_neighbour():
    sites = [site(in_service=slice(100 * DAY, LENGTH)), site()]
    events = table(start=[100 * DAY + 5, 100 * DAY + 5, 102 * DAY], members=[ALONE, PAIR, ALONE], blur=np.zeros((3, 2)))
    assert rules.is_meter_starting_or_stopping(events, sites).tolist() == [True, False, False]


def test_a_step_that_is_only_in_usual_power_is_no_shift():
    block = np.zeros(LENGTH)
    block[1000:1008] = 0.4
    events = table(start=[1000, 1000], end=[1008, 1008], members=[ALONE, [1, -1]])
    sites = [site(usual=1 + block), site(power=10 - 10 * block)]
    assert rules.is_regular_load_missing(events, sites).tolist() == [True, False]


def test_a_customer_needs_four_other_occasions():
    assert rules.is_recurring_customer(table(recurs=[3, 4])).tolist() == [False, True]


def permanence(*rows, sites=None, days_before=365):
    """Rows are the days since an event began, the days that it lasted (None if open), and its MW."""
    ages, days, mw = zip(*rows, strict=True)
    start = LENGTH - DAY * np.array(ages)
    events = table(
        start=start,
        end=[LENGTH if each is None else first + each * DAY for first, each in zip(start, days, strict=True)],
        mw=mw,
        legs=np.outer(mw, [-1, 1]),
        members=[PAIR] * len(rows),
        blur=np.zeros((len(rows), 2)),
    )
    same = {"days_before": np.log1p(days_before), "score": 3, "lead": 0, "emptied": 0, "has_receiver": True}
    events |= {name: np.full(len(rows), value) for name, value in same.items()}
    return rules.chance_of_permanence(events, sites or [site(), site()], 365 * DAY, 45 * DAY)


@pytest.mark.parametrize(("age", "chance"), [(1, 0.105), (45, 0.5), (90, 0.8), (180, 0.941), (365, 1)])
def test_an_open_shift_grows_permanent_with_age(age, chance):
    assert permanence((age, None, 2)) == pytest.approx([chance], abs=0.001)


def test_a_further_stage_has_the_age_of_the_first_and_like_returns_count_against_it():
    assert permanence((90, None, 2), (5, None, 2)) == pytest.approx([0.8, 0.8])
    assert permanence((90, None, 2), (300, 60, 2), (500, 10, 2), (600, 60, 0.5))[0] == pytest.approx(2 / 3)
    assert np.isnan(permanence((300, 60, 2))).all()


def test_a_shift_is_permanent_at_once_where_a_substation_has_closed_or_is_new():
    new = np.where(np.arange(LENGTH) < LENGTH - 60 * DAY, np.nan, 10)
    assert permanence((20, None, 2), sites=[site(in_service=slice(0, LENGTH - 5 * DAY)), site()]) == [1]
    assert permanence((20, None, 2), sites=[site(), site(power=new)]) == [1]
    assert permanence((20, None, 2), days_before=4) == [1]


def test_a_mirrored_step_that_undoes_a_move_for_good_is_as_likely_as_that_move():
    events = table(
        members=[PAIR, [1, 0], [1, 0], [1, 0], [1, 0], [2, 0]],
        start=np.array([100, 500, 500, 500, 50, 500]) * DAY,
        mw=[3, 3.5, 3.5, 9, 3.5, 3.5],
        second_edge=[9, 9, 2, 9, 9, 9],
        is_open=[1] * 6,
        score=[4.0, -1, -1, -1, -1, -1],
    )
    assert rules.late_return_is_listed(events).tolist() == [4, 4, -1, -1, -1, -1]


def test_what_other_years_show_is_no_shift_unless_a_neighbour_mirrors_it():
    events = table(
        score=[4, 4, 4, 4],
        start=[0, 0, 0, 0],
        end=[2000, 2000, 2000, 500],
        yearly_onset=[1, 1, 1, 1],
        yearly_return=[0.9, 0.1, 0.9, 0.9],
        second_edge=[0, 0, 8, 0],
        emptied=[0, 0, 0, 0],
        has_receiver=[False, False, True, False],
    )
    assert rules.own_season_stays(events).tolist() == [-2, 4, 4, 4]


def test_the_edges_of_a_likely_pair_rank_below_it_as_open_steps():
    proposals = table(
        start=[100, 105, 5000, 5000, 5000],
        end=[5000, 9000, 9000, 9000, 9000],
        is_open=[0, 1, 1, 1, 1],
        members=[[0, 1], [0, -1], [1, 0], [0, 1], [1, 0]],
        mw=[2, 2, 2, 2, 9],
        odds=[1.0, 3, 3, 3, 3],
    )
    assert rules.return_comes_first(proposals).tolist() == [1, 0.99, 0.99, 3, 3]


def test_an_earlier_verdict_stands_until_the_chance_is_plainly_against_it():
    starts = pd.to_datetime(["2020-01-01", "2020-01-01", "2020-01-01", "2023-12-01"], utc=True)
    events = pd.DataFrame({"id": list("abcd"), "chance": [0.05, 0.6, 0.95, 0.6], "start": starts})
    assert rules.keeps_standing(events, pd.Series(list("abc"))).tolist() == [False, True, True, False]
    held_back = rules.stays_passed_over(events, events.id, pd.Timestamp("2024-01-01", tz="UTC"))
    assert held_back.tolist() == [True, True, False, False]


def test_what_may_be_demand_is_left_in_until_a_person_or_the_log_says_otherwise():
    ended = pd.Timestamp("2024-01-01", tz="UTC")
    rows = [
        (pd.NaT, ONE_SIDED, "unreviewed", READINGS, True),
        (ended, CUSTOMER, "unreviewed", READINGS, True),
        (pd.NaT, ONE_SIDED, "accepted", READINGS, False),
        (pd.NaT, ONE_SIDED, "unreviewed", LOG, False),
        (pd.NaT, TRANSFER, "unreviewed", READINGS, False),
        (ended, ONE_SIDED, "unreviewed", READINGS, False),
    ]
    events = pd.DataFrame(rows, columns=["end", "kind", "status", "source", "expected"])
    assert rules.is_left_in(events).tolist() == events.expected.tolist()


def test_a_lone_step_between_midnights_or_on_the_stroke_of_a_month_is_the_meters():
    calendar = local_calendar(pd.date_range("2024-01-01", periods=LENGTH, freq="30min", tz="UTC"), "UTC", None)
    events = table(
        start=[3 * DAY, 3 * DAY, 3 * DAY + 20, 31 * DAY, 31 * DAY],
        end=[5 * DAY, 5 * DAY, 5 * DAY, 100 * DAY + 7, 100 * DAY + 7],
        members=[ALONE, PAIR, ALONE, PAIR, PAIR],
        second_edge=[0, 9, 0, 2, 9],
    )
    assert rules.is_meter_scaling(events, calendar).tolist() == [True, False, False, True, False]
