import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lsc_helpers.evaluation.chance import nearness, review_list, week_shifts
from lsc_helpers.shifts.log import closure_edges, nearest_edge

DAY, WEEK = 48, 336
CLOSURE = ("a", "", "2023-01-11", "2023-01-21")


def alarms_at(*places):
    return pd.DataFrame(places, columns=["column", "stamp"])


def test_only_the_edges_of_a_closure_on_the_same_or_a_neighbouring_substation_are_near(logged_chain):
    brief, endless = ("c", "", "2023-02-01", "2023-02-01 01:59"), ("c", "", "2023-02-01", "2023-04-10")
    study = logged_chain(CLOSURE, brief, endless)
    alarms = alarms_at((0, 9 * DAY), (0, 9 * DAY - 1), (0, 15 * DAY), (1, 21 * DAY), (2, 10 * DAY), (2, 31 * DAY))
    near = nearness(study, alarms, closure_edges(study), np.empty((3, 0), int), DAY)
    assert near[:, 0].tolist() == [True, False, False, True, False, False]


def test_each_substation_has_its_own_shifts_which_wrap_on_whole_weeks(logged_chain):
    study = logged_chain(CLOSURE, days=17 * 7 + 4)
    alarms = alarms_at((0, 10 * DAY + 14 * WEEK), (1, 10 * DAY + 14 * WEEK))
    near = nearness(study, alarms, closure_edges(study), np.array([[3, 4], [4, -14], [0, 0]]), window=0)
    assert near.tolist() == [[False, True, False], [False, False, True]]


@pytest.mark.parametrize(("weeks", "expected"), [(234, range(3, 101)), (52, range(3, 27)), (5, [1, 2]), (1, [])])
def test_shifts_are_3_to_100_weeks_either_way_or_shorter_for_a_short_record(logged_chain, weeks, expected):
    shifts = week_shifts(logged_chain(days=7 * weeks), 2000, (3, 100))
    assert set(shifts.ravel()) == {sign * size for size in expected for sign in (-1, 1)}
    assert not shifts.size or (shifts[0] != shifts[1]).any()


@given(
    st.lists(st.tuples(st.integers(0, 2), st.integers(-50, 500)), max_size=12), st.integers(0, 2), st.integers(0, 450)
)
def test_the_nearest_edge_agrees_with_looking_at_them_all(places, column, stamp):
    _, [apart] = nearest_edge(alarms_at(*sorted(places)), np.array([stamp]), np.array([column]))
    distances = [abs(edge - stamp) for edge_column, edge in places if edge_column == column]
    assert apart == min(distances) if distances else apart > 10**9


def test_the_review_list_names_the_nearest_closure(logged_chain):
    study = logged_chain(CLOSURE, ("b", "c", "2023-01-21 12:00", "2023-01-25"))
    alarms = alarms_at((0, 10 * DAY + 3), (1, 20 * DAY + 20)).assign(id=["x", "y"], substation=["a", "b"], score=[1, 2])
    review = review_list(study, alarms, closure_edges(study))
    assert review[["id", "closure", "between", "hours_apart"]].to_numpy().tolist() == [
        ["y", "C2", "b and c", 2],
        ["x", "C1", "a and unmetered", 1.5],
    ]
