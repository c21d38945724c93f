"""The page's answer, on tables that should pass and should fail."""

import numpy as np
import pandas as pd
import pytest

from lsc_helpers import Estimate
from lsc_helpers.experiments.engines.figures import OURS, PUBLISHED
from lsc_helpers.experiments.engines.scores import SCORES

K2, JUMPY, JUMPY_CLEAN = "K2, elsewhere", "Jumpy", "Jumpy, no engine"
CONTROLS, REPLAYS = "Worst other substation", "Replays at other substations"
BATTERY, BOTH = "A battery, no engine", "A battery beside the engine"
MODELS = [OURS, PUBLISHED, "Published, noise multiplier"]
TESTS = ["K1, in place", K2, "No engine", "Added noise", JUMPY, JUMPY_CLEAN, CONTROLS, REPLAYS, BATTERY, BOTH]
TESTS += ["Power factor 0.90"]
AS_PUBLISHED = {(CONTROLS, PUBLISHED, "active_days_a_month"): 2.0, (JUMPY_CLEAN, PUBLISHED, "flagged_share"): 0.4}


@pytest.fixture
def answer(answer_of):
    def on(changes, without=()):
        index = pd.MultiIndex.from_product([[test for test in TESTS if test not in without], MODELS])
        results = pd.DataFrame(1.0, index, list(SCORES))
        results[["energy_error", "unit_error", "flagged_share", "trusted_false_share", "active_days_a_month"]] = 0.0
        for (test, model, key), value in changes.items():
            results.loc[(test, model), key] = value
        precision = results.precision[K2, PUBLISHED]
        return answer_of(
            "05", results=results, finding="", days={}, their_precision=Estimate(precision, precision - 0.05, precision)
        )

    return on


def test_it_passes_and_agrees_when_only_the_published_model_fails_as_published(answer):
    block = answer(AS_PUBLISHED)
    assert (block["verdict"], block["tone"]) == ("Ours passes 23 of 23 checks", "yes")
    assert "This agrees with the published result" in block["html"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({(K2, PUBLISHED, "precision"): 0.79}, "fails the known-answer test"),
        ({(CONTROLS, PUBLISHED, "active_days_a_month"): 1.0}, "meets the false-alarm bar"),
        ({(JUMPY_CLEAN, PUBLISHED, "flagged_share"): 0.02}, "stays quiet on jumpy"),
    ],
)
def test_it_says_when_a_published_finding_is_not_repeated(answer, change, words):
    html = answer(AS_PUBLISHED | change)["html"]
    assert ("This differs from the published result" in html) == ("known-answer" in words)
    assert words in html


@pytest.mark.parametrize(
    ("test", "key", "value"),
    [(REPLAYS, "trusted_precision", 0.7999), (K2, "energy_error", -0.06), (JUMPY, "trusted_precision", np.nan)],
)
def test_one_miss_is_named(answer, test, key, value):
    block = answer({(test, OURS, key): value})
    assert (block["verdict"], block["tone"]) == ("Ours passes 22 of 23 checks", "unclear")
    assert f"misses the bar for “{test}:" in block["html"]


def test_trust_that_fails_in_a_test_with_no_bar_is_still_said(answer):
    assert f"precision bar in “{BOTH}” (0.799)" in answer({(BOTH, OURS, "trusted_precision"): 0.799})["html"]


def test_an_energy_error_above_the_rivals_is_said(answer):
    changes = {
        ("Power factor 0.90", model, "energy_error"): error for model, error in {OURS: -0.1, PUBLISHED: 0.04}.items()
    }
    assert "“Power factor 0.90” (10.0% against 4.0%)" in answer(changes)["html"]


def test_a_model_that_finds_nothing_fails(answer):
    nothing = {"recall": 0, "recall_at_1": 0, "recall_at_2_or_3": 0, "precision": np.nan, "energy_error": -1}
    assert answer({(test, OURS, key): value for test in TESTS for key, value in nothing.items()})["tone"] == "no"


def test_a_near_miss_is_not_rounded_onto_its_bar(answer):
    assert "and ours 3.002%" in answer({(JUMPY_CLEAN, OURS, "flagged_share"): 0.03002})["html"]


def test_checks_that_could_not_be_made_are_not_counted(answer):
    block = answer({(K2, OURS, "recall_at_2_or_3"): np.nan}, without=[CONTROLS, REPLAYS])
    assert block["verdict"] == "Ours passes 18 of 18 checks"
