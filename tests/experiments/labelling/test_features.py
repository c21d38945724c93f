from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from lsc_helpers.experiments.labelling.card_text import card_text
from lsc_helpers.experiments.labelling.excess import MARGIN, Excess, step_window
from lsc_helpers.experiments.labelling.features import card_features


def usual(study):
    """Quantiles that put the study's own readings at the median, with a standard deviation of 0.5 MW."""
    return study.power.to_numpy()[:, :, None] + np.array([-0.64, 0, 0.64])


@pytest.mark.parametrize(("stamps", "window"), [(4, 4), (7, 7), (47, 8), (48, 48), (900, 48)])
def test_the_step_window_follows_the_events_length(stamps, window):
    assert step_window(stamps) == window


def test_the_reference_keeps_the_local_clock_and_skips_the_cards_own_time(card_with):
    # Ten days that hold the spring clock change.
    study, card = card_with({1: -3}, rows=(3800, 4280))
    reference = Excess(study).of(card).reference[:, 0]
    series = study.power.Brook.tz_convert("Europe/London").tz_localize(None)
    for row in (3790, 3830, 4270):
        weeks = [series.index[row] + pd.Timedelta(weeks=week) for week in (-4, -3, -2, -1, 1, 2, 3, 4)]
        quiet = [week for week in weeks if not series.index[3800 - 48] <= week <= series.index[4280 + 48]]
        assert len(quiet) == 7
        assert reference[row - 3800 + MARGIN] == pytest.approx(series[quiet].median())


def test_steps_and_percentiles_agree_with_a_direct_calculation(card_with, plain_study):
    study, card = card_with({1: 0.02}, rows=(2000, 2010), sides=(1,), study=plain_study.subset(rows=slice(3900)))
    study = replace(study, closures=None)
    series = study.power.Brook
    weeks = pd.concat([series.shift(336 * week) for week in (-4, -3, -2, -1, 1, 2, 3, 4)], axis=1)
    excess = (series - weeks.median(axis=1)).to_numpy()

    def step(row):
        return excess[row : row + 8].mean() - excess[row - 8 : row].mean()

    draws = np.array([step(row) for row in range(2000 % 48, 3892, 48) if row + 8 <= 1904 or row - 8 >= 2106])
    measured = Excess(study).of(card)
    assert measured.close.mw[0] == pytest.approx(step(2000), abs=1e-5)
    assert measured.open.mw[0] == pytest.approx(step(2010), abs=1e-5)
    assert measured.close.percentile[0] == pytest.approx(np.mean(np.abs(draws) <= abs(step(2000))))
    assert measured.close.quiet_sd[0] == pytest.approx(draws.std(ddof=1), rel=1e-3)


def test_an_mva_meter_has_no_excess_at_midday_in_summer(card_with, plain_study):
    mva = replace(plain_study, substations=plain_study.substations.assign(unit="MVA"))
    study, card = card_with({}, rows=(7200, 7248), study=mva)
    measured = Excess(study).of(card)
    hours = study.times[7200:7248].tz_convert("Europe/London").hour
    np.testing.assert_array_equal(np.isnan(measured.inside(measured.excess)[:, 0]), (hours >= 10) & (hours < 15))


def test_the_features_of_a_known_transfer(card_with, plain_study):
    moved = 0.2 * plain_study.power.Brook.to_numpy()[4000:4096]
    study, card = card_with({1: -moved, 0: 0.75 * moved, 2: 0.25 * moved}, rows=(4000, 4096))
    excess = Excess(study)
    tables = card_features(study, excess, excess.of(card), usual(plain_study)).values()
    close, opened, pairs, balance, fleet, hindsight = tables
    assert list(close.series) == ["A", "B", "N1"]
    assert list(close.step_mw) == pytest.approx([-2, 1.5, 0.5], abs=0.04)
    assert list(opened.step_mw) == pytest.approx([2, -1.5, -0.5], abs=0.04)
    assert list(pairs.pair) == ["A-B", "A-N1"]
    columns = ["transfer_mw", "common_mw", "mirror_slope", "profile_slope", "late_over_early"]
    assert list(pairs.loc[0, columns]) == pytest.approx([1.75, -0.25, 0.75, 0.15, 1], abs=0.06)
    assert balance.sum_over_largest[0] < 0.03
    assert fleet.share_stepping_with_a[0] == 0
    assert list(hindsight.z_inside) == pytest.approx([-4, 3], abs=0.02)


def test_a_step_that_the_whole_network_shares_shows_in_f6(card_with, plain_study):
    study, card = card_with(dict.fromkeys(range(4), -1))
    excess = Excess(study)
    tables = card_features(study, excess, excess.of(card), usual(plain_study))
    assert tables["F6: the rest of the network"].share_stepping_with_a[0] == 1


def test_a_long_cards_text_shows_both_ends_by_the_hour_and_names_nothing(card_with, plain_study):
    study, card = card_with({1: -1}, rows=(4000, 4000 + 14 * 48), sides=(1,))
    text = card_text(study, Excess(study), usual(plain_study), card)
    hourly, daily = text.split("### Hourly means\n")[1].split("\n### Daily means in between\n")
    assert (len(hourly.splitlines()), len(daily.splitlines())) == (1 + 2 * 72, 1 + 10)
    assert "Side B is not metered" in text
    assert not any(name in text for name in [*study.ids, card.operation, "nan"])
