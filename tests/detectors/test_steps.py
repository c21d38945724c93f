import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lsc_helpers.detectors.steps import near_refit, noise_unit, peaks, step


def table(values, start="2023-01-01"):
    return pd.DataFrame({"a": values}, pd.date_range(start, periods=len(values), freq="30min", tz="UTC"), dtype=float)


def test_a_square_edge_gives_a_triangle_that_peaks_on_its_first_stamp():
    steps = step(table([0] * 8 + [2] * 8), window=4).a
    assert steps.iloc[4:13].tolist() == [0, 0.5, 1, 1.5, 2, 1.5, 1, 0.5, 0]


def test_a_window_needs_three_quarters_of_its_readings():
    assert step(table([1, 1, np.nan, 1, 3, 3, 3, 3]), window=4).a.iloc[4] == 2
    assert np.isnan(step(table([1, np.nan, np.nan, 1, 3, 3, 3, 3]), window=4).a.iloc[4])


@given(st.lists(st.floats(-50, 50) | st.just(np.nan), min_size=16, max_size=40))
def test_the_step_agrees_with_two_plain_means(values):
    steps = step(table(values), window=4).a.to_numpy()
    for stamp in range(4, len(values) - 3):
        before, after = ([v for v in values[first : first + 4] if v == v] for first in (stamp - 4, stamp))
        expected = np.mean(after) - np.mean(before) if min(len(before), len(after)) >= 3 else np.nan
        assert steps[stamp] == pytest.approx(expected, abs=1e-9, nan_ok=True)


def test_the_noise_unit_is_the_scaled_mad_of_odd_months():
    january, february = [1, 2, 4, 7, 100], [500, -500, 900]
    steps = table(january + february, start="2023-01-31 21:30")
    assert noise_unit(steps).a == pytest.approx(1.4826 * 3)


def test_a_record_inside_an_even_month_or_without_noise_still_has_a_unit():
    assert noise_unit(table([1, 2, 4], start="2023-02-10")).a == pytest.approx(1.4826)
    assert noise_unit(table([0, 0, 0])).a > 0


def test_peaks_are_the_largest_within_the_window_and_ties_go_to_the_first():
    z = np.zeros((30, 2))
    z[[3, 6, 10, 20], 0] = 3, -5, 4, 2.5
    z[[5, 6, 29], 1] = 4, 4, np.nan
    stamps, columns = peaks(z, threshold=2.5, window=3)
    assert list(zip(stamps, columns, strict=True)) == [(6, 0), (10, 0), (5, 1)]


def test_stamps_less_than_a_window_from_a_refit_are_barred():
    assert np.flatnonzero(near_refit(20, np.array([10]), window=3)).tolist() == [8, 9, 10, 11, 12]
