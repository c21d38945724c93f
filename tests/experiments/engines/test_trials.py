from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from lsc_helpers.experiments.engines import trials
from lsc_helpers.experiments.engines.detection import Detection
from lsc_helpers.experiments.engines.published import Readings, Transitions
from lsc_helpers.experiments.engines.published_fit import (
    Published,
    best_size,
    detect_published,
    fit_published,
    fit_published_noise,
)
from lsc_helpers.experiments.engines.scores import (
    daily_counts,
    pooled,
    score,
    step_detector_counts,
    trial_counts,
    values,
)
from lsc_helpers.sources.simulator import engine


@pytest.fixture(scope="module")
def bed(small_simulation):
    hidden = small_simulation.engine
    site = trials.with_readings(
        small_simulation.study.subset([hidden.substation]), hidden.substation, hidden.readings_without
    )
    quiet = site.subset(rows=slice(0, site.times.get_loc(hidden.jumpy_from)))
    return trials.make_testbed(quiet, hidden.substation, hidden.output_mw[quiet.times], 2.0, 20, 3)


def test_the_record_is_replayed_in_place_and_whole_weeks_away(bed, small_simulation):
    trial = trials.replay(bed, [bed.in_place])
    scored = (trial.window == 0) & np.isfinite(trial.readings)
    metered = small_simulation.study.power.loc[bed.study.times, bed.study.ids[0]].to_numpy()
    assert np.nanmedian(np.abs(trial.readings - metered)[scored & (trial.output > 0)]) < 0.002
    assert len(bed.elsewhere) == 3
    assert not ((bed.elsewhere - bed.in_place) % 336).any()
    assert np.diff(np.sort([bed.in_place, *bed.elsewhere])).min() > len(bed.record)


def test_a_power_factor_hides_part_of_a_run(bed):
    five = replace(bed, study=trials.with_readings(bed.study, bed.study.ids[0], 5.0), record=np.full(48, 4.0))
    # 5 MVA at 0.8 is 4 MW and 3 MVAr, so 4 MW of engine leaves the 3.
    assert np.nanmedian(trials.replay(five, [0], power_factor=0.8).readings[:48]) == pytest.approx(3)


def test_the_published_model_passes_its_gate_and_beats_the_step_detectors(bed):
    trial = trials.replay(bed, bed.elsewhere)
    readings = trials.published_readings(trial)
    model = fit_published(readings, bed.study.times, np.array([1.5, 2.0, 2.5]), (2.5, 1.0), 2)
    days = trial_counts(trial, detect_published(readings, bed.study.times, model))
    assert model.unit_mw == 2
    assert values(days)[["recall_at_2_or_3", "precision"]].min() > 0.8
    baselines = step_detector_counts(trial, {4: (4.0, 3.75)}, 4.37)
    assert 0 < values(baselines["4-hour step"]).recall < values(days).recall


def made_up_readings(values):
    times = pd.date_range("2024", periods=len(values), freq="30min", tz="UTC")
    flat = np.ones(len(values))
    return Readings(values, 7 * flat, None, np.zeros(len(values), int), 0.9, 0.2 * flat), times


def test_the_noise_multiplier_quiets_the_published_model_where_noise_has_tripled():
    readings, times = made_up_readings(7 + lfilter([0.6], [1, -0.9], np.random.default_rng(0).standard_normal(2000)))
    model = Published(2.0, Transitions(), pd.Series())
    plain, multiplied = (detect_published(readings, times, replace(model, multiplier_days=days)) for days in (0, 14))
    assert plain.flagged.sum() > 20
    assert multiplied.flagged.sum() < plain.flagged.sum() / 4


def test_the_published_model_can_hold_two_unit_sizes():
    output = np.tile(np.repeat([0, 1.2, 0, 2, 0, 3.2, 0], 10), 10)
    model = Published(2.0, Transitions(), pd.Series(), levels=(0, 0.6, 1, 1.6))
    assert detect_published(*made_up_readings(7 - output), model).mw == pytest.approx(output)


def test_a_prior_decides_between_close_sizes():
    profile = pd.Series([0.0, -1.0], [1.5, 2.0])
    assert (best_size(profile, 2.0, 0.3), best_size(profile, 2.5, 1.0)) == (2.0, 1.5)


def test_the_noise_fit_recovers_memory_and_a_scale_that_follows_load():
    times = pd.date_range("2022", periods=40_000, freq="30min", tz="UTC")
    load = 7 + 3 * np.sin(np.arange(len(times)) / 7.6)
    error = lfilter([1], [1, -0.9], (0.2 + 0.03 * (load - 7)) * np.random.default_rng(0).standard_normal(len(times)))
    noise = fit_published_noise(pd.Series(load + error, times), load, is_mva=False)
    assert (noise.rho, noise.scale_mw, noise.slope) == pytest.approx((0.9, 0.2, 0.03), rel=0.07)


def test_scores_by_hand():
    times = pd.date_range("2024-01-01", periods=6, freq="30min", tz="UTC")
    units = np.array([0, 1, 1, 0, 2, 3])
    found = Detection(2.0, units, 2.0 * units, np.array([0, 0.5, 0.9, 0, 0.9, 1]), units > 1, np.arange(6) < 3)
    days = daily_counts(found, times, np.arange(6) < 5, np.array([0, 0.9, 2, 2, 6, 6]), 2.0)
    expected = {
        "recall": 2 / 3,
        "recall_at_1": 0.5,
        "precision": 2 / 3,
        "right_units": 1 / 3,
        "energy_error": 8 / 10.9 - 1,
        "trusted_share": 3 / 5,
        "trusted_precision": 1 / 2,
        "trusted_recall": 1,
        "exported_recall": 1 / 3,
        "sure_share": 1 / 2,
        "sure_right_units": 1,
    }
    assert values(days)[list(expected)].to_dict() == pytest.approx(expected)
    assert not days.active.any()


def test_35_percent_of_simulated_jumps_take_two_stamps(monkeypatch):
    monkeypatch.setattr(engine, "JUMPY_INNOVATION_MW", 0)
    monkeypatch.setattr(engine, "JUMPS_PER_STAMP", 0.002)
    monkeypatch.setattr(engine, "JUMP_MW", (1, 1))
    steps = np.abs(np.diff(engine.jumpy_noise(np.random.default_rng(0), 500_000)))
    assert steps[steps <= 0.6].sum() / steps.sum() == pytest.approx(0.35, abs=0.04)


def test_one_bad_draw_widens_a_pooled_interval_to_hold_the_good_ones():
    good, bad = (pd.DataFrame({"hits": [hits] * 50, "running": 10}) for hits in (9, 1))
    estimate = score(pooled([good] * 5 + [bad]), "recall")
    assert estimate.value == pytest.approx(46 / 60)
    # A third of the resamples leave the bad draw out.
    assert estimate.high == pytest.approx(0.9)
    assert len(pooled([good])) == 50
