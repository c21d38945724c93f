"""The neighbour-scores page's verdict, on tables whose right answer is known."""

import numpy as np
import pandas as pd
import pytest

from lsc_helpers.runtime.errors import LscError

ARMS = ["Single series", "Neighbour gate", "Neighbour veto", "Lookup", "Logistic", "Logistic with same-sign count"]


def tables(gains, months=12, a_month=15):
    """The single series finds 60% of each month's load, and an arm finds its gain more: one value, or one a month."""
    injected = pd.DataFrame({"start": pd.date_range("2022-02", periods=months, freq="2MS", tz="UTC"), "moved_mw": 1.0})
    found = pd.DataFrame({arm: 0.6 + np.resize(gains.get(arm, 0.0), months) for arm in [*ARMS, *gains]})
    return {
        name: pd.concat([each] * a_month, ignore_index=True)
        for name, each in (("injected", injected), ("found", found))
    }


@pytest.mark.parametrize(
    ("gains", "months", "verdict", "relation"),
    [
        ({"Logistic": 0.03}, 12, "Yes", "agrees with"),
        ({"Logistic": 0.10}, 12, "Yes", "differs from"),
        ({"Logistic": 0.01}, 12, "No useful gain", "agrees with"),
        ({"Logistic": [0.13, -0.07]}, 12, "Inconclusive", "agrees with"),
        ({"Logistic": 0.03, "Neighbour gate": 0.04}, 12, "Inconclusive", "agrees with"),
        ({"Logistic": 0.03}, 4, "Inconclusive", "cannot be compared with"),
    ],
)
def test_the_verdict_follows_the_pre_registered_rule(answer_of, gains, months, verdict, relation):
    answer = answer_of("02", **tables(gains, months))
    assert answer["verdict"] == verdict
    assert f"This {relation} the published result" in answer["html"]


def test_a_few_transfers_on_which_the_arms_agree_refute_nothing(answer_of):
    assert answer_of("02", **tables({}, a_month=3))["verdict"] == "Inconclusive"
    assert answer_of("02", **tables({}))["verdict"] == "No useful gain"


def test_a_clear_gain_that_fails_on_another_baseline_says_so(answer_of):
    html = answer_of("02", **tables({"Logistic": 0.03, "Neighbour gate": 0.04}))["html"]
    assert "does not clearly beat the neighbour gate" in html


def test_a_near_miss_is_not_rounded_up_to_the_bar(answer_of):
    answer = answer_of("02", **tables({"Logistic": 0.0197}))
    assert (answer["tone"], "+1.97%" in answer["html"]) == ("no", True)


@pytest.mark.parametrize(
    ("without", "with_count", "claim", "effect"),
    [
        (0.025, 0.025, "supported", "makes no clear difference, at +0.0%"),
        (0.0, 0.01, "refuted", "helps, at +1.0%"),
        (0.04, 0.03, "supported", "harms, at -1.0%"),
    ],
)
def test_the_count_is_not_credited_with_the_whole_scores_gain(answer_of, without, with_count, claim, effect):
    html = answer_of("02", **tables({"Logistic": without, ARMS[-1]: with_count}))["html"]
    assert f"over the single series is <strong>{claim}</strong>" in html
    assert f"the count itself {effect}" in html


def test_an_added_arm_can_be_judged_and_a_misspelt_one_is_named(answer_of):
    answer = answer_of("02", overrides={"planned": {"scores": ["Mine"]}}, **tables({"Mine": 0.05}))
    assert (answer["verdict"], "cannot be compared" in answer["html"]) == ("Yes", True)
    with pytest.raises(LscError, match=r"unknown arm, 'Logistc'. Did you mean 'Logistic'"):
        answer_of("02", overrides={"planned": {"scores": ["Logistc"]}}, **tables({}))
