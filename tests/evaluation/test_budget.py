import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lsc_helpers.evaluation.budget import budget_threshold, charged_alarms, scaled_budget, unexplained_counts
from lsc_helpers.study.model import build_study


def tuning(scores):
    return pd.DataFrame({"score": scores, "odd": True, "unexplained": True})


def test_the_published_size_gets_the_published_budget_and_others_their_share():
    times = pd.date_range("2022-01-01", periods=78_816, freq="30min", tz="UTC")
    study = build_study(pd.DataFrame(0.0, times, list("abcdefghijklmnop")), "UTC")
    assert (scaled_budget(study), scaled_budget(study, 20)) == (80, 20)
    assert scaled_budget(study.subset(list("abcd"))) == 20
    assert scaled_budget(study.subset(["a"], slice(0, 48))) == 1


def test_each_leg_is_charged_at_its_start_and_its_return(logged_chain, shifts_of):
    study = logged_chain(("a", "", "2023-01-11", "2023-01-12"))
    shifts = shifts_of(("x", "2023-01-10", "2023-02-05", "a", "bc", 5), ("open", "2023-03-01", None, "c", "", 4))
    alarms = charged_alarms(study, shifts)
    assert len(alarms) == 7
    assert alarms[~alarms.unexplained][["substation", "stamp"]].to_numpy().tolist() == [["a", 9 * 48]]
    assert (unexplained_counts(alarms, 0), unexplained_counts(alarms, 4)) == ((3, 3), (2, 3))
    assert len(charged_alarms(study, shifts, add_returns=False)) == 4
    assert charged_alarms(logged_chain(), shifts).unexplained.all()


def test_only_unexplained_odd_month_alarms_set_the_threshold():
    free = pd.DataFrame({"score": 99, "odd": [True, False], "unexplained": [False, True]})
    alarms = pd.concat([tuning([3.0, 7.0, 4.02, 5.0]), free])
    assert budget_threshold(alarms, 2) == 4.02
    assert budget_threshold(alarms, 2, grid=0.05) == pytest.approx(4.05)
    assert budget_threshold(alarms, 1, grid=0.05) == pytest.approx(5)
    assert budget_threshold(alarms, 4) == -np.inf


@given(st.lists(st.integers(250, 450), max_size=30), st.integers(0, 20), st.sampled_from([None, 0.05]))
def test_the_budget_is_kept_and_no_lower_threshold_would_keep_it(hundredths, budget, grid):
    scores = np.array(hundredths) / 100
    threshold = budget_threshold(tuning(scores), budget, grid)
    assert (scores > threshold).sum() <= budget
    assert threshold == -np.inf or (scores > threshold - (grid or 0) - 1e-6).sum() > budget
