"""What every arm of the neighbour-scores experiment promises, whatever the input."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

from lsc_helpers.detectors.fitted_scores import SAME_SIGN_FEATURES, fit_logistic, fit_lookup
from lsc_helpers.detectors.neighbours import candidate_features, gated_step, own_step, scored_shifts, vetoed_step
from lsc_helpers.detectors.single_series import END_RULES
from lsc_helpers.shifts.matching import is_found
from lsc_helpers.shifts.tables import make_shifts

START, END = 500, 644


def examples(own, opposite):
    others = {"neighbours": 2, "mva_neighbour": 0, "same_sign_count": [0, 1, 0]}
    return pd.DataFrame({"own_step": own, "opposite_step": opposite, **others})


EXAMPLES = examples([4, 6, 9], [3, 0, 7]), examples([2.6, 3, 4], [0, 1, 0.5])
ARMS = {
    "single series": own_step,
    "gate": gated_step,
    "veto": partial(vetoed_step, level=2),
    "stronger veto": partial(vetoed_step, level=1),
    "lookup": fit_lookup(*EXAMPLES),
    "logistic": fit_logistic(*EXAMPLES),
    "same-sign": fit_logistic(*EXAMPLES, SAME_SIGN_FEATURES),
}


def noiseless():
    residual = np.zeros((1400, 3))
    residual[START:END] = -2, 2, 0
    return residual


def gappy():
    rng = np.random.default_rng(0)
    residual = noiseless() + rng.normal(0, 0.1, (1400, 3))
    residual[rng.random(residual.shape) < 0.1] = residual[:, 2] = residual[900:1100] = np.nan
    return residual


WITH_TRANSFER = {"noiseless": noiseless(), "gappy": gappy()}
WITHOUT = {"flat": np.zeros((1400, 3)), "tiny": np.ones((3, 1)), "all gaps": np.full((300, 2), np.nan)}


@pytest.fixture(scope="module", params=[*WITH_TRANSFER, *WITHOUT])
def case(request, star):
    study, steps = star((WITH_TRANSFER | WITHOUT)[request.param])
    return study, steps, request.param in WITH_TRANSFER


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("arm", ARMS)
def test_every_arm_returns_ranked_shifts_and_finds_a_plain_transfer(case, arm):
    study, steps, has_transfer = case
    before = steps.residual.copy()
    for rule in END_RULES:
        shifts = scored_shifts(steps, candidate_features(study, steps), ARMS[arm], rule)
        events = shifts.events
        assert events.dtypes.equals(make_shifts().events.dtypes)
        assert shifts.legs.dtypes.equals(make_shifts().legs.dtypes)
        assert events.id.is_unique and sorted(events.id) == sorted(shifts.legs.id)
        assert events.score.is_monotonic_decreasing and np.isfinite(events.score).all()
        assert (events.moved_mw > 0).all() and not (events.end <= events.start).any()
        if has_transfer:
            times = {"start": study.times[START], "end": study.times[END]}
            truth = make_shifts([{"id": "true", **times}], [{"id": "true", "substation": "a", "mw": -2}])
            assert is_found(shifts.where(events.index < 4), truth, study.times[-1]).all()
        else:
            assert not len(shifts)
    assert steps.residual.equals(before)
