import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

from lsc_helpers.detectors.fitted_scores import LOGISTIC_FEATURES, fit_logistic, fit_lookup


def examples(own, opposite, neighbours=3):
    return pd.DataFrame({"own_step": own, "opposite_step": opposite, "neighbours": neighbours, "mva_neighbour": 1.0})


def test_the_lookup_holds_smoothed_log_ratios_that_never_fall():
    lookup = fit_lookup(examples([3.2, 3.0, 12, 20], 0), examples([2.6, 2.7, 2.8, 3.7], 0))
    # Counts plus a half: 0.5/3.5, 2.5/0.5, then ratios of 1/3 and 1 that the running maximum lifts to 5.
    assert np.exp(lookup.tables["own_step"].to_numpy()) == pytest.approx([1 / 7] + [5] * 7)
    assert lookup.tables["opposite_step"].to_numpy() == pytest.approx([0] * 7)
    assert lookup(examples([2.9, 3.0], 1)) == pytest.approx([np.log(1 / 7) + 0.0039, np.log(5) + 0.004])


def test_the_logistic_score_minimises_the_published_loss():
    rng = np.random.default_rng(0)
    positives = examples(rng.normal(5, 2, 60), rng.normal(3, 2, 60), rng.integers(1, 5, 60))
    negatives = examples(rng.normal(3, 1, 20), rng.normal(1, 1, 20), rng.integers(1, 5, 20))
    x = pd.concat([positives, negatives]).to_numpy()[:, :3]
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    signs, weights = np.repeat([1, -1], [60, 20]), np.repeat([40 / 60, 40 / 20], [60, 20])
    best = minimize(lambda b: weights @ np.logaddexp(0, -signs * (b[0] + x @ b[1:])) + b[1:] @ b[1:] / 2, np.zeros(4)).x

    score = fit_logistic(positives, negatives)
    assert score.coefficients[list(LOGISTIC_FEATURES)].tolist() == pytest.approx([*best[1:], 0], abs=1e-4)
    tie_break = 0.001 * (positives.own_step + positives.opposite_step).to_numpy()
    assert score(positives) == pytest.approx(best[0] + x[:60] @ best[1:] + tie_break, abs=1e-3)


@pytest.mark.parametrize("fit", [fit_lookup, fit_logistic])
def test_without_examples_a_larger_step_still_ranks_higher(fit):
    nothing = examples([3.0], 0).iloc[:0]
    low, high = fit(nothing, nothing)(examples([3, 9], 0))
    assert low < high
