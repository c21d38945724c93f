import numpy as np
import pandas as pd
import pytest

from lsc_helpers.evaluation.intervals import Estimate

PUBLISHED, ANY = "Over a day, as published", "Any length, post hoc"
# Open Climate Fix's own figures for LR_b20.
PASSING = {
    "Alarms": 102,
    "Labelled": 35,
    "Luck": 0.397,
    "Near": Estimate(0.588, 0.5, 0.67),
    "Excess": Estimate(0.277, 0.185, 0.36),
    "Corrected precision": Estimate(0.453, 0.333, 0.555),
    "False per match": Estimate(2.66, 1.67, 4.86),
}
NOTHING = Estimate(np.nan, np.nan, np.nan)


@pytest.fixture
def audit_answer(answer_of):
    def answer(published=(), any_length=()):
        tested = pd.DataFrame([PASSING | dict(published), PASSING | dict(any_length)], [PUBLISHED, ANY])
        return answer_of("04", tested=tested, true_precision={}, even_precision=Estimate(0.31, 0.2, 0.4))

    return answer


def test_the_published_figures_give_the_published_verdict(audit_answer):
    answer = audit_answer()
    assert (answer["verdict"], answer["tone"]) == ("Supported", "yes")
    assert "This agrees with the published result" in answer["html"]


@pytest.mark.parametrize("way", ["published", "any_length"])
@pytest.mark.parametrize(
    "miss",
    [
        {"False per match": Estimate(5.38, 3.5, 9)},
        {"False per match": Estimate(3, 2, 4)},
        {"False per match": NOTHING},
        {"Near": Estimate(0.299, 0.2, 0.4), "Luck": 0.1},
        {"Luck": 0.588},
        {"Excess": Estimate(0.149, 0.1, 0.2)},
    ],
)
def test_one_miss_either_way_fails_the_prediction(audit_answer, way, miss):
    answer = audit_answer(**{way: miss})
    assert (answer["verdict"], answer["tone"]) == ("Not supported", "no")


def test_agreement_is_about_the_rates_intervals_and_the_cleaner_months_are_given(audit_answer):
    html = audit_answer({"False per match": Estimate(9, 6, 12)})["html"]
    assert "This differs from the published result</strong> on false alarms per matched shift" in html
    assert "it gives 31% (20% to 40%)" in html


def test_only_the_published_accounting_is_compared_and_no_rounding_hides_a_miss(audit_answer):
    near_miss, easy = Estimate(3.0004, 2.5, np.inf), Estimate(1.11, 1, 1.2)
    html = audit_answer({"False per match": near_miss}, {"False per match": easy})["html"]
    assert "3.0004 (2.5000 or more)" in html
    assert "1.11" not in html and "where the intervals overlap" in html


def test_labels_of_any_length_cannot_stand_in_for_long_ones(audit_answer):
    answer = audit_answer({"Labelled": 0, "False per match": NOTHING})
    assert answer["verdict"] == "Not tested"
    assert "cannot be compared with the published result" in answer["html"]
