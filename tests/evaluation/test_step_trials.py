"""The injection set, and the arms that are tuned and tried on it."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from lsc_helpers.detectors.fitted_scores import SAME_SIGN_FEATURES, fit_logistic, fit_lookup
from lsc_helpers.detectors.neighbours import candidate_features, own_step
from lsc_helpers.detectors.single_series import END_RULES, measure_steps, single_series
from lsc_helpers.evaluation.budget import charge
from lsc_helpers.evaluation.injection_set import (
    BANDS,
    HEADLINE_BAND,
    batch_injections,
    donor_steps,
    draw_batches,
    fit_profile_shares,
    set_truth,
)
from lsc_helpers.evaluation.recall import best_scores
from lsc_helpers.evaluation.step_trials import (
    Arm,
    hold_to_budget,
    run_step_trial,
    training_examples,
)
from lsc_helpers.expected.fit import expected_power
from lsc_helpers.expected.models import Ridge
from lsc_helpers.expected.splits import refit_stamps
from lsc_helpers.shifts.injection import DURATION_BANDS, inject
from lsc_helpers.study.closures import closure_sides


def steps_of(study, residual, expected, unit=None):
    return measure_steps(residual, expected, unit, refit_stamps(study.times))


@pytest.fixture(scope="module")
def steps(small_study):
    expected = expected_power(small_study, Ridge())
    return steps_of(small_study, small_study.power - expected, expected)


def test_transfers_start_in_even_months_clear_of_closures_and_of_each_other(small_study, steps):
    batches = draw_batches(small_study, steps, dict.fromkeys(BANDS, 6))
    truth = set_truth(small_study, batches)
    assert truth.events.groupby(["size_band", "duration_band"]).size().tolist() == [6] * 9
    assert (truth.events.start.dt.month % 2 == 0).all()
    for event in truth.events.itertuples():
        assert DURATION_BANDS[event.duration_band][0] <= event.stamps < DURATION_BANDS[event.duration_band][1]
    week = pd.Timedelta("7D")
    pairs = truth.timed_legs().merge(closure_sides(small_study), on="substation", suffixes=("", "_closure"))
    assert ((pairs.start >= pairs.end_closure + week) | (pairs.end <= pairs.start_closure - week)).all()
    for one, other in (pair for batch in batches for pair in combinations(batch, 2)):
        apart = max(one.start - other.end, other.start - one.end) >= 7 * 48
        assert apart or not set(one.route.columns) & set(other.route.columns)


def test_a_seed_repeats_its_draw_and_batches_can_be_kept_thin(small_study, steps):
    first, again, fresh = (draw_batches(small_study, steps, {HEADLINE_BAND: 12}, seed) for seed in (0, 0, 1))
    assert first == again != fresh
    thin = draw_batches(small_study, steps, {HEADLINE_BAND: 12}, most_per_batch=2)
    assert max(map(len, thin)) == 2 < max(map(len, first))


def test_profile_shares_change_the_mix_and_nothing_else(small_study, steps):
    plain, fitted = (draw_batches(small_study, steps, {HEADLINE_BAND: 12}, profile_shares=[0.7] * n) for n in (9, 10))
    assert fitted == [[replace(each, follows=0.7) for each in batch] for batch in plain] != plain


def test_a_record_with_no_room_gives_an_empty_trial(small_study, steps):
    study = small_study.subset(rows=slice(0, 14 * 48))
    short = measure_steps(steps.residual.iloc[: 14 * 48], steps.expected.iloc[: 14 * 48])
    trial = run_step_trial(study, short, draw_batches(study, short, {HEADLINE_BAND: 5}), END_RULES)
    assert trial.found(Arm(own_step, 0), "tracked").tolist() == donor_steps(trial.truth, short).tolist() == []


@pytest.mark.parametrize("rule", END_RULES)
def test_a_trial_agrees_with_running_the_whole_detector_on_the_injected_residual(small_study, steps, rule):
    batches = draw_batches(small_study, steps, {HEADLINE_BAND: 40})[:3]
    direct = []
    for batch in batches:
        residual = inject(steps.residual.to_numpy(), batch_injections(small_study, batch, "constant MW"), None)
        residual = pd.DataFrame(residual, small_study.times, small_study.ids)
        found = single_series(steps_of(small_study, residual, steps.expected, steps.unit), rule)
        direct += best_scores(found, set_truth(small_study, [batch]), small_study.times[-1]).tolist()
    trial = run_step_trial(small_study, steps, batches, END_RULES, ["constant MW"])
    assert 0 < np.isfinite(direct).mean() < 1
    assert trial.best(own_step, rule)[:, 0] == pytest.approx(direct)


def test_residuals_deep_inside_even_months_change_no_fitted_score_or_threshold(small_study, steps):
    def tuned(parity):
        residual, times = steps.residual.copy(), small_study.times
        if parity is not None:
            deep = (times.month % 2 == parity) & (times.day >= 6) & (times.day <= 22)
            residual.loc[deep] += np.float32(3) * (times.day[deep].to_numpy() % 5 < 2)[:, None]
        changed = steps_of(small_study, residual, steps.expected)
        examples = training_examples(small_study, changed, transfers=12)
        lookup, logistic = fit_lookup(*examples), fit_logistic(*examples, SAME_SIGN_FEATURES)
        real = charge(small_study, candidate_features(small_study, changed))
        thresholds = [hold_to_budget(real, score, 5).threshold for score in (own_step, lookup, logistic)]
        return np.concatenate([*lookup.tables.values(), logistic.coefficients, thresholds])

    untouched = tuned(None)
    assert np.isfinite(untouched).all()
    assert tuned(0) == pytest.approx(untouched, abs=1e-5)
    assert tuned(1) != pytest.approx(untouched, abs=1e-2)


def test_the_profile_share_is_the_part_that_follows_the_donor(logged_chain, shifts_of):
    study = logged_chain()
    expected = study.power * 0 + 10 + 3 * np.sin(np.arange(len(study.times)) * np.pi / 24)[:, None]
    residual = -2 * (0.3 + 0.7 * expected / 10)
    labels = shifts_of(
        ("odd", "2023-01-05", "2023-01-08", "a", "b", 0),
        ("even", "2023-02-05", "2023-02-08", "a", "b", 0),
        ("brief", "2023-03-05", "2023-03-05 05:00", "a", "b", 0),
    )
    assert fit_profile_shares(measure_steps(residual, expected), labels) == pytest.approx([0.7], abs=1e-4)
