"""The screen's own experiments, and its page's verdict."""

import numpy as np
import pandas as pd
import pytest

from lsc_helpers.experiments.screen.promptness import early_looks
from lsc_helpers.experiments.screen.restoration import errors_by_transfer, restoration_errors
from lsc_helpers.shifts.injection import Injection, Route, inject

ARMS = [
    "Screen, aimed at large, long shifts",
    "RO-NC on the XGBoost residual",
    "RO-NC on a regression's residual",
    "A third rival",
]
PLAIN = {"Screen": 0.75}


@pytest.mark.parametrize(
    ("recalls", "verdict", "said"),
    [
        ([0.95, 0.7, 0.8, 0.85], "Yes", ["meets the bar", "(A third rival) finds 85.0%", "This agrees with"]),
        ([0.8996, 0.7, 0.6, 0.6], "Yes", ["89.96%", "is under the bar", "This differs from"]),
        ([0.92, 0.7, 0.8, 0.95], "No", ["gain is -3.0%", "finds 75.0%, a gain of -20.0%"]),
        ([0.92, 0.7, 0.8, [0.8, 0.8, 1.0, 1.0, 1.0, 1.0]], "Not clearly", []),
    ],
)
def test_the_screen_is_judged_against_its_strongest_rival(answer_of, small_study, recalls, verdict, said):
    injected = pd.DataFrame({"start": pd.date_range("2022-02", periods=12, freq="2MS", tz="UTC"), "moved_mw": 1.0})
    found = pd.DataFrame({arm: np.resize(recall, 12) for arm, recall in zip(ARMS, recalls, strict=True)} | PLAIN)
    tables = {"injected": injected, "found": found, "is_large": injected.index < 6, "at_default": np.ones(12)}
    answer = answer_of("01", study=small_study, **tables)
    assert "no switching log" not in answer["html"]
    assert answer["verdict"] == verdict
    assert [words for words in said if words not in answer["html"]] == []


def test_a_few_months_give_no_verdict_and_the_lack_of_a_log_is_said(answer_of, logged_chain):
    injected = pd.DataFrame({"start": pd.date_range("2022-02", periods=4, freq="2MS", tz="UTC"), "moved_mw": 1.0})
    found = pd.DataFrame([[1.0, 0.5, 0.5, 0.5]] * 4, columns=ARMS).assign(**PLAIN)
    tables = {"injected": injected, "found": found, "is_large": np.ones(4, bool), "at_default": np.ones(4)}
    answer = answer_of("01", study=logged_chain(), **tables)
    assert "no switching log" in answer["html"]
    assert (answer["verdict"], "cannot be compared" in answer["html"]) == ("Too few months to tell", True)


def moved(start, end, mw, donor=0):
    return Injection(Route(donor, (donor + 1,), (1.0,)), start, end, np.tile([-mw, mw], (end - start, 1)), 0.2, 0.2)


def test_an_error_is_charged_to_the_shortest_transfer_that_covers_it(chain):
    nothing, injections = chain.readings(30, 3) * 0, [moved(500, 510, 2.0), moved(100, 1000, 1.0)]
    planted, left = nothing + inject(nothing.to_numpy(), injections, None), nothing.copy()
    left.iloc[[505, 200, 1300], 0] = [4.0, -6.0, 100.0]
    errors = errors_by_transfer(injections, planted, left)
    assert errors.left_mwh.tolist() == [2, 3]
    assert errors.planted_mwh.tolist() == [20 + 106, 900 - 106]


def test_a_clear_transfer_is_restored_and_a_real_one_cancels_out(chain):
    study = chain.study(chain.moved(chain.readings(60, 6), 300, 500, "e", "f", 0.3))
    added, left = restoration_errors(study, [moved(1500, 1700, 3.0)])
    assert added.abs().sum().sum() == pytest.approx(1200, rel=1e-4)
    assert left.abs().sum().sum() < 0.25 * 1200


def test_large_transfers_are_known_within_hours_and_tiny_ones_never(chain):
    study = chain.study(chain.readings(60, 6))
    (large, alarms), (tiny, _) = (early_looks(study, [6, 24], 2, 30 * 48, (share, share), 0) for share in (0.4, 0.001))
    assert large.found.tolist() == [True] * len(large) != []
    assert tiny.found.tolist() == [False] * len(tiny) != []
    assert sorted(set((alarms.age / 6).round() * 6)) == sorted(set(large.hours)) == [6, 24]
    assert not alarms.is_false.any()
    assert len(large) <= len(alarms) <= len(large) + 1
