import numpy as np
import pandas as pd
import pytest

from lsc_helpers.evaluation.intervals import Estimate
from lsc_helpers.evaluation.recall import best_scores, gain_verdict, recall_by_band, weighted_recall

EVENTS = pd.DataFrame(
    {
        "start": pd.to_datetime(["2023-02-01", "2023-02-20", "2023-04-01"], utc=True),
        "moved_mw": [1.0, 3.0, 6.0],
        "size_band": ["under 10%", "25% or more", "25% or more"],
        "duration_band": "over 1 day",
    }
)


def test_recall_weighs_by_mw_and_resamples_whole_months():
    assert weighted_recall(EVENTS, np.array([1, 0, 2 / 3])) == pytest.approx((0.5, 0.25, 2 / 3))


def test_recall_by_band():
    bands = recall_by_band(EVENTS, np.array([True, True, False]))
    assert {name.split("\n")[1]: each.value for name, each in bands.items()} == {"under 10%": 1, "25% or more": 1 / 3}


def test_a_known_shift_gets_the_best_score_that_matches_it(shifts_of):
    known = shifts_of(
        ("hit", "2023-01-05", "2023-01-08", "a", "b", 0), ("miss", "2023-03-05", "2023-03-08", "a", "", 0)
    )
    found = shifts_of(
        ("donor", "2023-01-05", "2023-01-08", "a", "", 3),
        ("receiver", "2023-01-05 02:00", "2023-01-08", "", "b", 5),
        ("late", "2023-01-05 02:30", "2023-01-08", "a", "", 9),
    )
    assert best_scores(found, known, pd.Timestamp("2024", tz="UTC")).tolist() == [5, -np.inf]


@pytest.mark.parametrize(
    ("gain", "other", "verdict"),
    [
        ((0.005, -0.010, 0.014), (0.101, 0.043, 0.176), "refuted"),
        ((0.019, -0.011, 0.062), (0.116, 0.050, 0.231), "inconclusive"),
        ((0.034, 0.013, 0.091), (0.116, 0.050, 0.231), "supported"),
        ((0.034, 0.013, 0.091), (0.008, -0.028, 0.042), "inconclusive"),
        ((0.015, 0.005, 0.030), (0.116, 0.050, 0.231), "inconclusive"),
        ((0.5, np.nan, np.nan), (0.5, np.nan, np.nan), "inconclusive"),
    ],
)
def test_the_rule_gives_the_published_verdicts(gain, other, verdict):
    assert gain_verdict(Estimate(*gain), [Estimate(*other)], 0.02) == verdict
