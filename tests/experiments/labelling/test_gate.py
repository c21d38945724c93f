import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from lsc_helpers.experiments.labelling.cards import Card, Label
from lsc_helpers.experiments.labelling.gate import band_recall, kappa, marked, measure
from lsc_helpers.experiments.labelling.known_cards import KnownCard
from lsc_helpers.experiments.labelling.leakage import Separation
from lsc_helpers.runtime.errors import LscError
from lsc_helpers.shifts.injection import Injection, Route
from lsc_helpers.study.model import build_study

TIMES = pd.date_range("2023-01-02", periods=300, freq="30min", tz="UTC")
STUDY = build_study(pd.DataFrame(np.random.default_rng(0).normal(10, 1, (300, 5)), TIMES, list("abcde")), "UTC")
UNSEEN = Label("not_visible")


def known(kind, start=100, share=0.3, weights=(0.6, 0.3, 0.1)):
    """Logged on rows 100 to 200; 2 MW go from a to b, c and d."""
    card = Card("C1", TIMES[100] + pd.Timedelta("29min"), TIMES[200], 100, 200, (0, 1), np.arange(5), np.empty(0))
    injection = Injection(Route(0, (1, 2, 3), weights), start, 200, np.full((200 - start, 4), -2.0), 0.5, share)
    return KnownCard(card, kind, None if kind in ("placebo", "alarm") else injection)


def seen(start=100, end=200, mw=2.0, receivers=(1, 2)):
    return Label("conserved", "high", start, end, (0, 0), 0, dict.fromkeys(receivers, 0.5), (mw, mw, mw))


def scored(*pairs):
    return marked(STUDY, [card for card, _ in pairs], [label for _, label in pairs])


def sat(found=10, large=10, false=0, placebos=20, label=seen(), alarms=0):  # noqa: B008
    """The answers of a labeller that found some of the large transfers, and saw one in some placebos."""
    injected = [(known("injected"), label if card < found else UNSEEN) for card in range(large)]
    quiet = [(known("placebo"), Label("one_sided") if card < false else UNSEEN) for card in range(placebos)]
    return scored(*injected, *quiet, *[(known("alarm"), seen())] * alarms)


@pytest.fixture
def gate_answer(answer_of):
    def answer(rules=None, rereadings=None, likeness=0.5, **others):
        answers = {"rules": sat(found=2) if rules is None else rules, **others}
        return answer_of(
            "03",
            answers=answers,
            rereadings=rereadings or {},
            unfamiliar={"mine": sat(found=6)},
            leakage=Separation(0.5, 0.5, ""),
            likeness=Separation(0.5, likeness, ""),
            weeks=50,
            has_log=True,
        )

    return answer


def test_the_answer_says_when_the_log_is_unlike_the_test_cards(gate_answer):
    assert "may not carry over" in gate_answer(likeness=1e-6)["html"]
    assert "may not carry over" not in gate_answer()["html"]


def test_the_truth_stands_beside_the_answer():
    row = scored((known("jittered", 104), seen(103, mw=2.5, receivers=(4,)))).loc[1]
    assert list(row[["true_donor", "true_receivers", "true_start", "true_mw"]]) == ["a", tuple("bcd"), TIMES[104], 2]
    assert list(row[["donor", "receivers", "start", "end", "moved_mw"]]) == ["a", ("e",), TIMES[103], TIMES[200], 2.5]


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
            (known("alarm"), seen()),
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


def test_the_published_counts_give_the_published_interval_and_verdict(gate_answer):
    sonnet = sat(found=25, large=34, placebos=120)
    assert list(measure(sonnet).loc["recall", ["value", "low", "high"]]) == pytest.approx([0.74, 0.57, 0.85], abs=0.005)
    answer = gate_answer(rules=sat(22, 34, 3, 120), sonnet=sonnet)
    assert (answer["verdict"], answer["tone"]) == ("Partly supported", "unclear")
    assert "This agrees with the published result" in answer["html"]
    assert "on the rules' recall, where the intervals overlap" in answer["html"]


@pytest.mark.parametrize(
    ("answers", "wanted"),
    [
        ({}, "Supported"),
        ({"found": 8, "false": 1}, "Supported"),
        ({"found": 7}, "Partly supported"),
        ({"false": 2}, "Not supported"),
        ({"label": seen(receivers=(1,))}, "Not supported"),
        ({"label": seen(receivers=(1, 2, 4))}, "Not supported"),
        ({"label": seen(mw=3)}, "Not supported"),
        ({"label": seen(start=103)}, "Not supported"),
        ({"found": 0}, "Not supported"),
    ],
)
def test_the_pages_verdict(gate_answer, answers, wanted):
    answer = gate_answer(rules=sat(**answers))
    assert answer["verdict"] == wanted
    assert ("This differs from the published result" in answer["html"]) == (answers == {"found": 0})


def test_the_best_verdict_beats_the_best_f1_and_the_rules_set_the_bar_on_f1(gate_answer):
    assert "The careful labeller passes" in gate_answer(eager=sat(false=2), careful=sat(found=8))["html"]
    assert gate_answer(rules=sat(false=2), careful=sat(found=8))["verdict"] == "Not supported"


def test_alarm_cards_are_reported_but_decide_nothing(gate_answer):
    answer = gate_answer(mine=sat(alarms=3))
    assert (answer["verdict"], "3 of 3 timed at alarms" in answer["html"]) == ("Supported", True)


def test_the_answer_gives_the_recall_on_unfamiliar_cards(gate_answer):
    assert "no bar rests on, it found 6 of 10" in gate_answer(mine=sat())["html"]


def test_finding_no_jittered_card_fails_that_check(gate_answer):
    answers = pd.concat([sat(), scored((known("jittered", 104), UNSEEN))], ignore_index=True)
    assert gate_answer(rules=answers)["verdict"] == "Not supported"


def test_two_readers_who_disagree_fail_the_gate(gate_answer):
    both = pd.DataFrame({"answer": list("aabb"), "answer_again": list("abab")})
    assert gate_answer(rules=sat(), rereadings={"rules": both})["verdict"] == "Not supported"


def test_no_cards_give_no_figures():
    assert measure(scored()).value.isna().all()
    assert not band_recall(scored()).total.any()


def test_a_misspelt_answer_is_refused():
    with pytest.raises(LscError, match="one_sided"):
        Label("visible")


def test_band_recall_leaves_out_jittered_cards():
    small = known("injected", share=0.07)
    table = band_recall(scored((small, seen()), (small, UNSEEN), (known("large"), seen()), (known("jittered"), UNSEEN)))
    assert table.value.dropna().to_dict() == {("under 10%", "over 1 day"): 0.5, ("25% or more", "over 1 day"): 1.0}


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("abc")), max_size=30))
def test_kappa_agrees_with_scikit_learn(pairs):
    first, second = zip(*pairs, ("a", "a"), ("b", "c"), strict=True)
    assert kappa(first, second).value == pytest.approx(cohen_kappa_score(first, second))
