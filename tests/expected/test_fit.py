from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from lsc_helpers.expected.fit import expected_power
from lsc_helpers.expected.models import Ridge, Trees
from lsc_helpers.expected.splits import InSample, OutOfFold


@pytest.fixture
def study(small_study):
    return small_study.subset(small_study.ids[:1])


@pytest.mark.parametrize("model", [Ridge(), Trees()])
def test_a_month_is_predicted_without_its_own_readings(study, model):
    june = study.times.month == 6
    changed = replace(study, power=study.power.add(3.0 * june, axis=0).astype("float32"))
    before, after = (expected_power(each, model, OutOfFold()) for each in (study, changed))
    pd.testing.assert_frame_equal(before[june], after[june])
    assert not before.equals(after)


def test_ridge_learns_a_weekly_profile_around_excluded_readings(study):
    profile = 5 + np.sin(study.calendar.slot / 7) + (study.calendar.weekday >= 5)
    exclude = np.zeros(study.power.shape, bool)
    exclude[5000:6000] = True
    power = pd.DataFrame({study.ids[0]: profile - 3 * exclude[:, 0]}, dtype="float32")
    expected = expected_power(replace(study, power=power, holidays=None), Ridge(penalty=0.01), InSample(), exclude)
    assert np.abs(expected.iloc[:, 0] - profile).mean() < 0.02


def test_weather_lowers_the_error(study):
    errors = [
        (study.power - expected_power(study, Trees(use_weather=use))).abs().mean(axis=None) for use in (True, False)
    ]
    assert errors[0] < errors[1]
