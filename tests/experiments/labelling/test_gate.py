import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from lsc_helpers.experiments.labelling.cards import Card, Label
from lsc_helpers.experiments.labelling.gate import band_recall, judge, kappa, measure, outcomes, verdict
from lsc_helpers.experiments.labelling.known_cards import KnownCard
from lsc_helpers.experiments.labelling.study_labels import GateParameters
from lsc_helpers.shifts.injection import Injection, Route

BARS = GateParameters.load("03_labeller_gate", {}).bars
UNSEEN = Label("not_visible")


def known(kind, start=100, share=0.3, weights=(0.6, 0.3, 0.1)):
    """Logged on rows 100 to 200; 2 MW go from column 0 to columns 1, 2 and 3."""
    card = Card("C1", pd.NaT, pd.NaT, 100, 200, (0, 1), np.arange(5), np.empty(0))
    injection = Injection(Route(0, (1, 2, 3), weights), start, 200, np.full((200 - start, 4), -2.0), 0.5, share)
    return KnownCard(card, kind, None if kind == "placebo" else injection)


def seen(start=100, end=200, mw=2.0, receivers=(1, 2)):
    return Label("conserved", "high", start, end, (0, 0), 0, dict.fromkeys(receivers, 0.5), (mw, mw, mw))


def scored(*pairs):
    return outcomes([card for card, _ in pairs], [label for _, label in pairs])


def test_every_check_on_cards_marked_one_by_one():
    table = measure(
        scored(
            (known("injected"), seen(102, 210, 2.2)),
            (known("injected"), seen(103, 200, 1.0, receivers=(1, 4))),
            (known("injected", weights=(0.4, 0.3, 0.1)), seen(100, 211, 2.6, receivers=())),
            (known("injected"), UNSEEN),
            (known("injected", share=0.2), UNSEEN),
            (known("large"), seen()),
            (known("jittered", 104), seen(103)),
            (known("jittered", 106), seen(100)),
            (known("placebo"), Label("one_sided")),
            *[(known("placebo"), UNSEEN)] * 3,
        )
    )
    assert {check: (row.hits, row.total) for check, row in table.dropna(subset="hits").iterrows()} == {
        "placebo_visible": (1, 4),
        "placebo_conserved": (0, 4),
        "recall_planned": (3, 4),
        "recall": (4, 5),
        "onset": (2, 3),
        "end": (2, 3),
        "receivers_named": (3, 4),
        "receivers_right": (3, 4),
        "jittered": (1, 2),
    }
    assert table.value["mw_error"] == pytest.approx(0.3)
    precision, recall = 3 / 6, 3 / 7
    assert table.value["event_f1"] == pytest.approx(2 * precision * recall / (precision + recall))


def test_the_published_counts_give_the_published_interval_and_verdict():
    found, missed = [(known("injected"), seen())] * 25, [(known("injected"), UNSEEN)] * 9
    judged = judge(measure(scored(*found, *missed, *[(known("placebo"), UNSEEN)] * 120)), BARS, rules_f1=0.52)
    assert list(judged.loc["recall", ["value", "low", "high"]]) == pytest.approx([0.74, 0.57, 0.85], abs=0.005)
    assert judged.high["placebo_visible"] == pytest.approx(0.03, abs=0.005)
    assert verdict(judged) == "partly supported"


@pytest.mark.parametrize(
    ("label", "placebo", "rules_f1", "wanted"),
    [
        (seen(), UNSEEN, 1.0, "supported"),
        (seen(), seen(), 0.0, "not supported"),
        (seen(receivers=(1,)), UNSEEN, 0.0, "not supported"),
        (seen(receivers=(1, 2, 4)), UNSEEN, 0.0, "not supported"),
        (seen(mw=3), UNSEEN, 0.0, "not supported"),
        (UNSEEN, UNSEEN, 0.0, "not supported"),
        (seen(), UNSEEN, 1.1, "not supported"),
    ],
)
def test_verdicts(label, placebo, rules_f1, wanted):
    table = measure(scored((known("injected"), label), (known("placebo"), placebo)))
    assert verdict(judge(table, BARS, rules_f1)) == wanted


def test_no_cards_give_no_verdict():
    assert verdict(judge(measure(scored()), BARS, 0)) == "not measurable"
    assert not band_recall(scored()).total.any()


def test_band_recall_leaves_out_jittered_cards():
    small = known("injected", share=0.07)
    table = band_recall(scored((small, seen()), (small, UNSEEN), (known("large"), seen()), (known("jittered"), UNSEEN)))
    assert table.value.dropna().to_dict() == {("under 10%", "over 1 day"): 0.5, ("25% or more", "over 1 day"): 1.0}


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("abc")), max_size=30))
def test_kappa_agrees_with_scikit_learn(pairs):
    first, second = zip(*pairs, ("a", "a"), ("b", "c"), strict=True)
    assert kappa(first, second).value == pytest.approx(cohen_kappa_score(first, second))
