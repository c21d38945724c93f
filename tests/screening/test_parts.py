import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lsc_helpers.expected.blocks import split_fleet, split_islands
from lsc_helpers.expected.whitening import correlate
from lsc_helpers.experiments.screen.sensitivity import sensitivity_trials, smallest_found
from lsc_helpers.screening.routes import route_table, weigh_routes
from lsc_helpers.screening.table import range_max

WALK = np.random.default_rng(0).normal(0, 0.1, 12_000).cumsum().astype("float32")


def test_the_route_that_conserves_the_load_wins():
    steps = np.array([[-2, 1.5, 0.5, 0], [-2, 0, 0, 0], [0.05, 0, 0.1, -0.1]])
    evidence, chances, mw = weigh_routes(steps, np.full((3, 4), 0.1), np.eye(4), np.full(3, 8.0))
    assert (chances @ route_table(3)[0])[:2] == pytest.approx(np.array([[-1, 0.75, 0.25, 0], [-1, 0, 0, 0]]), abs=0.03)
    assert (chances * mw).sum(axis=1)[:2] == pytest.approx(2, rel=0.02)
    assert evidence[0] > evidence[1] > 100 > 0 > evidence[2]


@given(st.integers(1, 9000), st.integers(1, 700))
def test_correlate_agrees_with_numpy(length, taps):
    values, pattern = WALK[:length].astype(float), np.cos(np.arange(taps))
    expected = np.correlate(np.pad(values, (2, taps)), pattern, "valid")[:length]
    assert np.allclose(correlate(values, pattern[None], 2)[0], expected)


@given(st.lists(st.tuples(st.integers(0, 49), st.integers(0, 49)), max_size=20))
def test_range_max_agrees_with_slicing(spans):
    first, last = np.array(spans, int).reshape(-1, 2).T
    assert range_max(WALK, first, last).tolist() == [WALK[a:b].max() if b > a else 0 for a, b in spans]


@given(st.integers(1, 200), st.integers(1, 50))
def test_blocks_are_bounded_and_hold_each_substation_once(count, most):
    ring = [np.unique([(column - 1) % count, (column + 1) % count]) for column in range(count)]
    blocks = split_fleet(ring, most)
    assert max(map(len, blocks)) <= most
    assert sorted(np.concatenate(blocks)) == list(range(count))


def test_islands_are_searched_apart():
    linked = [np.array(each, int) for each in ([2], [3], [0], [1], [])]
    assert [block.tolist() for block in split_islands([np.arange(5)], linked)] == [[0, 2], [1, 3], [4]]


def test_sensitivity_trials_do_not_make_a_substation_look_like_a_customer(chain):
    tries = sensitivity_trials(chain.study(chain.readings(365)), {"a day": 48}, 2, 0)
    large = tries[tries.moved_mw > 3]
    assert len(large) >= 10
    assert large.found.mean() > 0.9


def test_sensitivity_is_read_off_a_known_curve():
    rng = np.random.default_rng(0)
    mw = np.exp(rng.uniform(-2, 2, 4000))
    assert smallest_found(mw, rng.random(4000) < mw**2 / (1 + mw**2), 0.8) == pytest.approx(2, rel=0.08)
    assert np.isnan(smallest_found(mw, rng.random(4000) < 0.3, 0.8))
