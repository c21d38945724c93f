from dataclasses import replace

import numpy as np
import pytest

from lsc_helpers.expected.fit import fit_expected
from lsc_helpers.expected.models import Ridge, Trees
from lsc_helpers.expected.splits import PastOnly

MARCH, APRIL = 59 * 48, 90 * 48


@pytest.mark.parametrize("model", [Trees(rounds=5), Ridge()])
def test_a_refit_never_sees_its_own_month_or_later_ones(small_study, model):
    study = small_study.subset(small_study.ids[:2], slice(0, 120 * 48))
    power = study.power.copy()
    power.iloc[MARCH:] += 50
    before, after = (fit_expected(each, model, PastOnly()) for each in (study, replace(study, power=power)))
    assert np.isnan(before[: 31 * 48]).all() and np.isfinite(before[31 * 48 :]).all()
    np.testing.assert_array_equal(before[:APRIL], after[:APRIL])
    assert (after[APRIL:] - before[APRIL:]).mean() > 5
