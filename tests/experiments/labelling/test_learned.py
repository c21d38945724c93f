from dataclasses import replace

import numpy as np
import pytest

from lsc_helpers.experiments.labelling.card_steps import MARGIN, StepMeter
from lsc_helpers.experiments.labelling.cards import SEARCH, make_card
from lsc_helpers.experiments.labelling.known_cards import Dealer, KnownCard, borrowed_operations
from lsc_helpers.experiments.labelling.learned import train_labeller
from lsc_helpers.experiments.labelling.rules import rules_labels


def deal(study, training, **counts):
    return Dealer(study, borrowed_operations(study, 0)[0], training).deal(counts, [0])


@pytest.fixture(scope="module")
def labeller(small_study):
    return train_labeller(small_study, deal(small_study, True, injected=150, placebo=250, jittered=30), 0.005, 1)


@pytest.fixture(scope="module")
def label(labeller):
    return lambda study, card: replace(labeller, study=study)([card])[0]


def test_it_finds_more_than_the_rules_in_weeks_that_it_never_saw(labeller, small_study):
    known = deal(small_study, False, large=60, placebo=100)
    cards, large = [each.card for each in known], np.array([each.kind == "large" for each in known])
    learned = np.array([label.visible for label in labeller(cards)])
    rules = np.array([label.visible for label in rules_labels(small_study, cards)])
    assert learned[large].mean() >= 0.9 > rules[large].mean()
    assert learned[~large].mean() <= 0.03


@pytest.mark.parametrize("rows", [(5000, 5006), (5000, 5048), (5000, 5200)])
def test_a_late_logged_transfer_is_timed_sized_and_shared_out(label, card_with, rows):
    found = label(*card_with({1: -4, 0: 2.4, 2: 1.6}, rows, logged=(rows[0] + 3, rows[1] + 5)))
    assert (found.visibility, found.start, found.end, found.donor) == ("conserved", *rows, 1)
    assert found.receivers == pytest.approx({0: 0.6, 2: 0.4}, abs=0.05)
    assert found.moved_mw[0] < found.moved_mw[1] == pytest.approx(4, rel=0.05)


def test_a_gain_from_an_unmetered_side_is_found_although_training_had_none(label, card_with):
    found = label(*card_with({1: 2}, sides=(1,)))
    assert (found.visibility, found.donor, list(found.receivers)) == ("one_sided", None, [1])


def test_a_gap_at_the_donors_edge_does_not_hide_the_transfer(label, card_with):
    study, _ = card_with({1: np.nan}, rows=(3998, 4009))
    found = label(*card_with({1: -2, 0: 2}, study=study))
    assert (found.visibility, found.start, found.end) == ("conserved", 4000, 4100)


def test_a_donor_with_no_readings_is_sized_from_its_receiver(label, card_with):
    study, _ = card_with({1: np.nan}, rows=(3500, 4600))
    found = label(*card_with({0: 2}, study=study))
    assert (found.visibility, found.donor, list(found.receivers)) == ("one_sided", 1, [0])
    assert found.moved_mw[1] == pytest.approx(2, rel=0.05)


@pytest.mark.parametrize("rows", [(0, 10), (4000, 4100), (9590, 9599)])
def test_nothing_is_seen_where_nothing_moved_even_at_the_records_ends(label, card_with, rows):
    study, card = card_with({}, rows)
    assert not label(study, card).visible
    assert not rules_labels(study, [card])[0].visible


@pytest.mark.parametrize(("reading", "visibility"), [(np.nan, "unassessable"), (5.0, "not_visible")])
def test_empty_and_constant_series(label, card_with, plain_study, reading, visibility):
    study, card = card_with({}, study=replace(plain_study, power=plain_study.power * 0 + np.float32(reading)))
    assert label(study, card).visibility == rules_labels(study, [card])[0].visibility == visibility


def test_a_meter_that_reads_zero_is_no_transfer_unless_a_neighbour_gains(label, card_with, plain_study):
    load = plain_study.power.iloc[4000:4008, 1].to_numpy()
    assert label(*card_with({1: -load}, rows=(4000, 4008))).visibility == "unassessable"
    assert label(*card_with({1: -load, 0: load}, rows=(4000, 4008))).visibility == "conserved"


def test_training_on_alarms_rejects_a_customers_stops_but_no_plain_or_mirrored_transfer(plain_study, card_with):
    """Every thirteenth day a customer at Brook stops from 08:00 to 02:00, with a tenth of the load."""
    power, starts = plain_study.power.copy(), np.arange(400, 9000, 13 * 48)
    for start in starts:
        power.iloc[start : start + 36, 1] -= 1
    study = replace(plain_study, power=power)
    cards = [make_card(study, "", *study.times[[at, at + 36]], sides) for at in starts for sides in [(1,), (1, 0)]]
    alarms = [KnownCard(card, "alarm", None) for card in cards[8:] * 3]
    labeller = train_labeller(study, deal(study, True, injected=150, placebo=60) + alarms, 0.005, 1)
    assert all(label.visible for label in replace(labeller, unlike_alarms=None)(cards[:8:2]))
    assert not any(label.visible for label in labeller(cards[:8]))
    for changes, sides in [({1: -4}, (1,)), ({1: 4}, (1,)), ({1: -1, 0: 1}, (1, 0))]:
        moved, card = card_with(changes, rows=(3960, 3996), sides=sides, study=study)
        assert replace(labeller, study=moved)([card])[0].visible


def test_a_transfer_measures_the_same_on_a_card_as_in_the_record(card_with, small_study):
    """Or else the gate's cards would be easier than the log's."""
    changed, card = card_with({1: -1}, rows=(5000, 5100), study=small_study)
    on_card, in_record = (
        StepMeter(study).of(card).block(MARGIN, MARGIN + 100, np.zeros(2, int)) for study in (small_study, changed)
    )
    assert on_card[0][0] == pytest.approx(in_record[0][0], rel=0.1)
    assert on_card[1][0] == pytest.approx(in_record[1][0], rel=0.1)


def test_too_few_cards_train_no_labeller(plain_study):
    assert train_labeller(plain_study, deal(plain_study, True, injected=20, placebo=60), 0.005, 1) is None


def test_a_short_transfer_is_not_hidden_by_its_own_return(card_with):
    study, card = card_with({1: -2}, rows=(5000, 5005))
    assert StepMeter(study).of(card).mw[0, :, 0, SEARCH] == pytest.approx([-2, -2], abs=0.2)
