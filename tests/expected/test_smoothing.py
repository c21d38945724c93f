"""The quick forms of common statistics, against the libraries' own."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import maximum_filter1d

from lsc_helpers.expected.own_season import _in_most_other_years
from lsc_helpers.expected.scales import typical_size
from lsc_helpers.expected.smoothing import bridged, by_stamp, daily_means, running_max


@given(st.integers(1, 400), st.integers(0, 99), st.sampled_from([0, 0.15, 0.9]))
def test_they_agree_with_numpy_scipy_and_pandas(length, seed, lost):
    random = np.random.default_rng(seed)
    whole = random.normal(size=length)
    series = pd.Series(whole).mask(random.random(length) < lost)
    assert typical_size(whole) == pytest.approx(np.quantile(np.abs(whole), 0.8) / 1.28)
    assert running_max(whole, 4).tolist() == maximum_filter1d(whole, 9).tolist()
    assert np.allclose(bridged(series.to_numpy()), series.interpolate(limit_direction="both").fillna(0))
    days = series.groupby(series.index // 48)
    assert np.allclose(daily_means(series.to_numpy()), days.mean().where(days.count() >= 40), equal_nan=True)
    daily = whole[: -(-length // 48)]
    lines = np.interp(np.arange(length), 48 * np.arange(len(daily)) + 24, daily)
    assert np.allclose(by_stamp(daily, length), lines, atol=1e-5)


@given(st.integers(2, 6), st.integers(0, 99))
def test_what_most_other_years_reach_is_found_as_by_counting(count, seed):
    random = np.random.default_rng(seed)
    years = np.where(random.random((count, 365)) < 0.3, np.nan, random.integers(-3, 4, (count, 365)))
    found = _in_most_other_years(years.ravel()).reshape(years.shape)
    for year, date in np.ndindex(count, 20):
        others = pd.Series(years[:, date]).drop(year).dropna()
        reached = [size for size in (1, -1, 2, -2, 3, -3) if (others / size >= 1).sum() > len(others) / 2]
        assert found[year, date] == (reached[-1] if reached else 0)
