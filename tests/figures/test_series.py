import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from lsc_helpers.figures.series import series_points, thin


def half_hourly(values, start="2024-01-01"):
    return pd.Series(values, pd.date_range(start, periods=len(values), freq="30min", tz="UTC"), float)


def times(points):
    return pd.Timestamp(points["x0"]) + pd.to_timedelta(np.arange(len(points["y"])) * points["dx"], unit="ms")


def test_thinning_keeps_the_order_of_a_fall_and_a_rise():
    assert thin(np.array([5.0, 5, 1, 1, 1, 1, 1, 7, np.nan, 3]), 4).tolist() == [5, 1, 1, 7, 3, 3]


def test_a_span_with_no_reading_stays_a_gap():
    assert np.isnan(thin(np.array([1, 2, np.nan, np.nan, 3, 4]), 2)).tolist() == [0, 0, 1, 1, 0, 0]


@given(st.integers(0, 19_999), st.sampled_from([-50.0, 50.0]), st.integers(100, 4000))
def test_a_spike_survives_thinning_near_its_own_time(place, size, max_points):
    series = half_hourly(np.sin(np.arange(20_000)))
    series.iloc[place] = size
    points = series_points(series, "Europe/London", max_points)
    assert len(points["y"]) <= max_points
    (shown,) = times(points)[points["y"] == size]
    true_time = series.index[place].tz_convert("Europe/London").tz_localize(None)
    assert abs(shown - true_time) <= pd.Timedelta(hours=points["meta"]["thinned_hours"])


def test_a_short_series_keeps_every_half_hour_at_its_local_time_across_a_clock_change():
    points = series_points(half_hourly([1, 2, 3, 4], "2024-03-31 00:00"), "Europe/London")
    shown = pd.Series(points["y"], times(points).strftime("%H:%M")).dropna()
    assert shown.to_dict() == {"00:00": 1, "00:30": 2, "02:00": 3, "02:30": 4}
    assert points["meta"]["thinned_hours"] == 0


def test_spikes_in_the_repeated_hour_are_not_hidden():
    points = series_points(half_hourly([5, 5, -9, 5, 5, 20, 5, 5], "2024-10-26 23:00"), "Europe/London")
    assert points["y"].tolist() == [5, 5, -9, 20, 5, 5]
