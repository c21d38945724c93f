from dataclasses import replace

import numpy as np
import pytest

from lsc_helpers.experiments.labelling.hindsight import (
    Hindsight,
    beside_long_closures,
    exclusion_gains,
    mean_z,
    outside_band,
)
from lsc_helpers.study.closures import during_closure

MODEL = Hindsight(folds=2, rounds=8, rate=0.5, most_rows=3000, substations_refitted=1)


@pytest.fixture(scope="module")
def study(logged_chain):
    """10 MW with noise of 0.1 MW, less 5 MW at `a` through a long closure."""
    study = logged_chain(("a", "", "2023-01-20", "2023-02-14"), ("b", "", "2023-03-10", "2023-03-12"))
    power = study.power.copy()
    power.loc["2023-01-20":"2023-02-13", "a"] -= 5
    return replace(study, power=power).subset(["a", "b"])


def test_a_known_band_and_a_known_bias(study):
    quantiles = np.broadcast_to(10 + 0.128 * np.array([-1, 0, 1]), (*study.power.shape, 3))
    assert outside_band(study, quantiles, ~during_closure(study)).value == pytest.approx(0.2, abs=0.015)
    assert mean_z(study, quantiles - 0.05, beside_long_closures(study)).value == pytest.approx(0.5, abs=0.1)


def test_only_the_weeks_beside_a_long_closure_count_less_its_padding(study):
    assert list(beside_long_closures(study).sum(axis=0)) == [2 * 6 * 48 - 1, 0]


@pytest.mark.parametrize("folds", [2, None])
def test_the_model_never_learns_a_closure(study, folds):
    quantiles = MODEL.model_copy(update={"folds": folds}).quantiles(study)
    assert np.abs(quantiles[:, 0, 1] - 10).max() < 0.5
    assert (np.diff(quantiles) >= 0).all()


def test_leaving_out_the_closure_beats_leaving_out_other_days(study):
    gains = exclusion_gains(study, MODEL.quantiles(study), MODEL.quantiles, 1, seed=0)
    assert list(gains.index) == ["a"]
    assert gains.value["a"] > 0.1
