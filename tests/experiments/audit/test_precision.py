import numpy as np
import pandas as pd
import pytest

from lsc_helpers.experiments.audit.precision import Audit, LogEvidence, published_figures, rescaled_figures


def evidence(near, strict=False, label="", month=1):
    near = np.array(near, bool)
    return LogEvidence(pd.DataFrame({"strict": strict, "label": label, "month": month}, range(len(near))), near)


@pytest.mark.parametrize(
    ("alarms", "strict", "matched", "near", "chance", "precision", "false_per_match"),
    [
        (102.3, 25, 21, 0.588, 0.312, 0.453, 2.66),
        (245.3, 29, 24, 0.495, 0.310, 0.281, 7.35),
        (296, 24, 19, 0.438, 0.255, 0.249, 11.70),
        (85, 3, 3, 0.524, 0.374, 0.181, 23.22),
    ],
    ids=["LR_b20", "LR_b80", "RO_b80", "PG_g70"],
)
def test_the_published_counts_give_the_published_figures(
    alarms, strict, matched, near, chance, precision, false_per_match
):
    others = alarms - strict
    figures = published_figures(
        {"alarms": alarms, "strict": strict, "matched": matched, "near": near * others, "chance": chance * others}
    )
    # Each published share is rounded by up to 0.0005, and so is each result.
    assert figures["precision"] == pytest.approx(precision, abs=0.0005 + 0.001 * others / alarms)
    assert figures["false_per_match"] == pytest.approx(false_per_match, abs=0.005 + 0.001 * others / matched)


def test_alarms_are_tallied_into_those_counts():
    near = [[1, 1, 1], [1, 0, 0], [1, 1, 0], [1, 0, 0], [1, 0, 1], [0, 0, 0]]
    audit = Audit(evidence(near, strict=[True] * 2 + [False] * 4, label=["x", "x", "", "", "", ""]))
    # Of the 4 others 3 are near and 1 is by chance, so 2 + 2 of the 6 are real, for the one matched shift.
    assert [audit[name].value for name in ("near_share", "chance_share", "excess")] == [0.75, 0.25, 0.5]
    assert (audit["precision"].value, audit["false_per_match"].value) == (4 / 6, 2)
    assert audit.value("precision") == 4 / 6


def test_a_share_below_chance_is_a_negative_excess_but_takes_nothing_from_the_strict_matches():
    audit = Audit(evidence([[0, 0], [0, 1]], strict=[True, False]))
    assert (audit.value("excess"), audit.value("precision")) == (-1, 0.5)


def test_intervals_carry_the_noise_of_the_shifts_even_when_every_month_is_alike():
    assert Audit(evidence([[1, 1, 0]] * 12, month=range(12)))["excess"] == (0.5, 0, 1)
    assert Audit(evidence([[1, 0, 0]] * 12, month=range(12)))["excess"] == (1, 1, 1)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("nothing", "figure"),
    [
        (evidence(np.empty((0, 3))), "precision"),
        (evidence([[1], [0]]), "precision"),
        (evidence([[1, 0], [0, 0]], month=[1, 2]), "false_per_match"),
        (evidence([[1, 0]], strict=True), "excess"),
    ],
    ids=["no alarm", "no shift", "no match", "all strict"],
)
def test_what_cannot_be_measured_says_so(nothing, figure):
    assert f"{Audit(nothing)[figure]:.2f}" == "not measurable"


def test_rescaling_recovers_the_precision_that_made_the_counts():
    # 600 of 1,000 alarms are real and half of real ones are logged. The rest are near by a chance of 0.3.
    counts = {"alarms": 1000, "strict": 0, "all_near": 300 + 0.3 * 700, "all_chance": 300}
    sure = {"sure": 100, "sure_near": 50 + 0.3 * 50, "sure_chance": 30}
    assert rescaled_figures(counts | sure) == pytest.approx({"log_share": 0.5, "rescaled": 0.6})
    assert np.isnan(rescaled_figures(counts | sure | {"sure_near": 20})["rescaled"])


def test_sure_alarms_rescale_an_audit():
    source = evidence([[1, 0]] * 2 + [[0, 0]] * 8, month=1)
    sure = evidence([[1, 0], [0, 0]], month=2)
    assert Audit(source, sure)["rescaled"].value == 0.4


def test_alarms_in_too_few_months_get_no_interval():
    three_months = evidence([[1, 0], [0, 0], [1, 0]], month=[1, 2, 3])
    assert f"{Audit(three_months, least_months=4)['precision']:.2f}" == "0.67 (no interval)"
    assert Audit(three_months, least_months=3)["precision"] == (2 / 3, 0, 1)
