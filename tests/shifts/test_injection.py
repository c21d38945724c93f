import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lsc_helpers.shifts.injection import SHAPES, Route, donor_share, duration_band, inject, make_injection, size_band

POWER = np.array([10.0, 4, 2]) * (1 + 0.3 * np.sin(np.arange(600)[:, None] / 7 + np.arange(3)))
ROUTE = Route(0, (1, 2), (0.75, 0.25))


def test_a_square_slice_of_a_flat_load():
    power = np.tile([10.0, 4, 2], (10, 1))
    share = donor_share(power, ROUTE, 2, 6, 0.25)
    injection = make_injection(np.random.default_rng(0), power, ROUTE, 2, 6, share, drift=0)
    assert share == pytest.approx(0.15)
    assert injection.share_of_receiving == pytest.approx(0.25)
    assert inject(power, [injection], None)[[1, 2, 5, 6]] == pytest.approx(
        np.array([power[0], *[[8.5, 5.125, 2.375]] * 2, power[0]])
    )
    assert donor_share(power, Route(0), 2, 6, 0.25) == pytest.approx(0.125)


def test_ramps_lie_inside_the_interval_and_magnitudes_fold():
    power = np.ones((8, 1))
    injection = make_injection(np.random.default_rng(0), power, Route(0), 1, 7, 0.6, drift=0, ramps=(2, 1))
    assert -injection.change[:, 0] == pytest.approx([0.2, 0.4, 0.6, 0.6, 0.6, 0.3])
    assert inject(power / 10, [injection], np.array([True]))[3, 0] == pytest.approx(0.5)


@given(st.sampled_from(SHAPES), st.integers(0, 99), st.integers(4, 500), st.floats(0.02, 0.3))
def test_every_shape_conserves_load_and_moves_the_same_mean(shape, seed, length, share):
    shaped, plain = (
        make_injection(np.random.default_rng(seed), POWER, ROUTE, 5, 5 + length, share, each)
        for each in (shape, SHAPES[0])
    )
    assert shaped.change.sum(axis=1) == pytest.approx(0, abs=1e-9)
    assert shaped.moved_mw == pytest.approx(plain.moved_mw)
    drift = -plain.change[:, 0] / POWER[5 : 5 + length, 0] / share
    assert 0.499 < drift.min() <= drift.max() < 2.001


def test_each_band_holds_its_lower_edge():
    assert list(size_band([0.02, 0.1, 0.25])) == ["under 10%", "10% to 25%", "25% or more"]
    assert list(duration_band([11, 12, 48])) == ["2 to 6 hours", "6 to 24 hours", "over 1 day"]
