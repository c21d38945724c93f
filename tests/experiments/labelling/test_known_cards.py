import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lsc_helpers.experiments.labelling.cards import SEARCH, rows_between
from lsc_helpers.experiments.labelling.deck import deal_deck
from lsc_helpers.runtime.errors import LscError
from lsc_helpers.shifts.injection import inject

SMALL = {"injected": 30, "placebo": 30, "jittered": 10, "large": 10}


@pytest.fixture(scope="module")
def card_sets(gate_params):
    def make(**changes):
        names = ("development", "test", "training", "unfamiliar")
        return gate_params({"cards": {name: SMALL | {"alarm": 0} | changes.get(name, {}) for name in names}}).cards

    return make


@pytest.fixture(scope="module")
def deck(small_study, card_sets):
    return deal_deck(small_study, card_sets(), 0)


def test_a_set_has_the_cards_asked_for(deck):
    assert deck.from_log
    assert pd.Series([known.kind for known in deck.test]).value_counts().to_dict() == SMALL


def test_every_card_is_a_real_operation_moved_by_whole_local_weeks(deck, small_study):
    closures = small_study.closures.set_index("id")
    for card in (known.card for known in deck.test):
        real = closures.loc[card.operation]
        moved, original = (time.tz_convert("Europe/London").tz_localize(None) for time in (card.closed, real.start))
        assert moved != original
        assert (moved - original) % pd.Timedelta("7D") == pd.Timedelta(0)
        assert card.opened - card.closed == real.end - real.start
        assert set(small_study.ids[list(card.sides)]) == {real.side_a, real.side_b} - {""}


def test_no_closure_lies_within_a_week_of_a_test_card(deck, small_study):
    closures, week = small_study.closures, pd.Timedelta("7D")
    for known in deck.test:
        names = small_study.ids[known.injection.route.columns if known.injection else list(known.card.sides)]
        near = closures[closures.side_a.isin(names) | closures.side_b.isin(names)]
        assert ((near.end < known.card.closed - week) | (near.start > known.card.opened + week)).all()


def test_training_cards_share_no_week_with_the_others(deck):
    def weeks(cards):
        return {row // 336 for known in cards for row in range(known.card.start - SEARCH, known.card.end + SEARCH)}

    assert len(weeks(deck.training)) > 10
    assert not weeks(deck.training) & weeks([*deck.test, *deck.unfamiliar, *deck.development])


def test_a_card_reads_as_the_whole_record_would_with_its_transfer_added(deck, small_study):
    power = small_study.power.to_numpy()
    for known in deck.test:
        card = known.card
        whole = inject(power, [known.injection], small_study.is_mva) if known.injection else power
        np.testing.assert_allclose(card.window(power, 48), whole[card.start - 48 : card.end + 48, card.columns])


def test_only_jittered_transfers_are_off_the_log_and_by_one_to_three_hours(deck):
    for known in (known for known in deck.test if known.injection):
        slips = {abs(known.injection.start - known.card.start), abs(known.injection.end - known.card.end)}
        assert slips <= ({2, 3, 4, 5, 6} if known.kind == "jittered" else {0})


def test_the_further_cards_are_large_and_long(deck):
    further = [known for known in deck.test if known.kind == "large"]
    assert min(known.injection.share_of_receiving for known in further) >= 0.25
    assert min(known.card.stamps for known in further) >= 12


def test_unfamiliar_edges_are_slower_than_any_trained_on(deck):
    def first_share(known):
        """Of the moved load's size a little later."""
        return known.injection.change[0, 0] / known.injection.change[4:6, 0].mean()

    slow, trained = (
        [first_share(known) for known in cards if known.kind == "large"] for cards in (deck.unfamiliar, deck.training)
    )
    assert np.median(slow) < 0.27 < min(trained)


@pytest.mark.parametrize("change", [{"shapes": ["constant MW"]}, {"ramps": [1, 4]}])
def test_unfamiliar_cards_that_would_be_trained_on_are_refused(change, card_sets):
    with pytest.raises(LscError, match="trained on"):
        card_sets(unfamiliar=change)


def test_a_study_with_no_log_borrows_plausible_operations(plain_study, card_sets):
    deck = deal_deck(plain_study, card_sets(), 0)
    assert not deck.from_log
    assert len(deck.test) == 80


def test_a_record_of_under_a_week_gives_no_cards(plain_study, card_sets):
    assert deal_deck(plain_study.subset(rows=slice(300)), card_sets(test={"alarm": 10}), 0).test == []


@given(st.integers(-20, 20), st.integers(1, 30))
def test_rows_outside_the_record_are_missing(first, length):
    values = np.arange(10.0)[:, None]
    wanted = [row if 0 <= row < 10 else np.nan for row in range(first, first + length)]
    np.testing.assert_array_equal(rows_between(values, first, first + length, [0])[:, 0], wanted)
