import numpy as np
import pytest

from lsc_helpers.experiments.labelling.excess import MARGIN, CardExcess, Edge
from lsc_helpers.experiments.labelling.rules import rules_label, rules_labels


@pytest.mark.parametrize(
    ("steps", "close", "opened", "visibility"),
    [
        ((-1, 1), (0.97, 0.97), (0.90, 0.90), "conserved"),
        ((-1, 1), (0.97, 0.969), (0.90, 0.90), "not_visible"),
        ((-1, 1), (0.97, 0.97), (0.90, 0.899), "not_visible"),
        ((-2.8, 1), (0.98, 0.98), (1, 1), "conserved"),
        ((-2.9, 1), (0.98, 0.98), (1, 1), "not_visible"),
        ((-0.34, 1), (0.98, 0.98), (1, 1), "not_visible"),
        ((-1, -1), (0.985, 0.98), (1, 1), "one_sided"),
        ((-1, 1), (0.984, 0.5), (1, 1), "not_visible"),
        ((-1, 1), (1, np.nan), (1, np.nan), "one_sided"),
        ((-1, 1), (np.nan, np.nan), (1, 1), "unassessable"),
    ],
)
def test_the_published_thresholds(card_with, steps, close, opened, visibility):
    study, card = card_with({})
    mw, excess = np.array([*steps, 0]), np.zeros((card.stamps + 2 * MARGIN, 3))
    edges = [Edge(sign * mw, np.array([*ranks, 0]), np.ones(3)) for sign, ranks in ((1, close), (-1, opened))]
    assert rules_label(CardExcess(card, excess, excess, *edges), study.linked).visibility == visibility


def test_a_late_logged_transfer_is_timed_sized_and_shared_out(card_with):
    study, card = card_with({1: -2, 0: 1.5, 2: 0.5}, rows=(4000, 4200), logged=(4005, 4197))
    [label] = rules_labels(study, [card])
    assert (label.visibility, label.confidence, label.start, label.end) == ("conserved", "high", 4000, 4200)
    assert label.donor == 1
    assert label.receivers == pytest.approx({0: 0.75, 2: 0.25}, abs=0.02)
    assert label.moved_mw[1] == pytest.approx(1.75, abs=0.02)


def test_a_lone_rise_has_a_receiver_and_no_donor(card_with):
    study, card = card_with({1: 1}, sides=(1,))
    [label] = rules_labels(study, [card])
    assert (label.visibility, label.donor, label.receivers) == ("one_sided", None, {1: 1.0})


def test_a_step_that_never_returns_is_not_visible(card_with):
    study, card = card_with({1: -2, 0: 2}, rows=(4000, 4300), logged=(4000, 4100))
    assert not rules_labels(study, [card])[0].visible
