from dataclasses import replace

import pytest

from lsc_helpers.experiments.labelling.alarm_cards import alarm_cards

# The first seven weeks train, and the next seven test.
TRAINING, TEST = (1000, 1100), (3500, 3600)


def dealt(study, rows, training):
    cards = [known.card for known in alarm_cards(study, 100, training, 0)]
    return [card for card in cards if abs(card.start - rows[0]) <= 1 and card.sides[0] == 1]


def test_an_alarm_is_dealt_alone_and_with_a_neighbour_unless_the_log_explains_it(card_with):
    logged, _ = card_with({1: -1}, TEST)
    unlogged = replace(logged, closures=None)
    cards = [card for card in dealt(unlogged, TEST, False) if card.stamps > 48]
    assert sorted(len(card.sides) for card in cards) == [1, 2]
    assert [card.end for card in cards] == pytest.approx([TEST[1]] * 2, abs=1)
    assert dealt(logged, TEST, False) == dealt(unlogged, TEST, True) == []


def test_an_alarm_that_a_neighbour_balances_is_not_trained_on(card_with):
    lone, mirrored = (replace(card_with(mw, TRAINING)[0], closures=None) for mw in ({1: -1}, {1: -1, 0: 1}))
    assert dealt(lone, TRAINING, True)
    assert not dealt(mirrored, TRAINING, True)
