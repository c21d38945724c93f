import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lsc_helpers.expected.blocks import split_fleet
from lsc_helpers.expected.edges import ANY_RAMP, measure_edges
from lsc_helpers.expected.whitening import correlate, fit_filter
from lsc_helpers.experiments.screen.sensitivity import smallest_found
from lsc_helpers.screening.routes import route_table, weigh_routes
from lsc_helpers.screening.table import range_max
from lsc_helpers.screening.threshold import evidence_threshold

STAMPS = np.arange(12_000)
SLOT, KNOWN = STAMPS % 48, np.ones(len(STAMPS), bool)
WALK = np.random.default_rng(0).normal(0, 0.1, len(STAMPS)).cumsum().astype("float32")


def test_on_a_random_walk_a_sharp_step_is_the_first_difference():
    taps = fit_filter(WALK, KNOWN, SLOT)
    edges = measure_edges(WALK, KNOWN, taps, SLOT)
    assert taps[:2] == pytest.approx([1, -1], abs=0.03)
    assert np.median(edges.error[0]) == pytest.approx(0.1, rel=0.1)
    assert np.corrcoef((edges.z * edges.error)[0, 100:], np.diff(WALK)[99:])[0, 1] > 0.98


@pytest.mark.parametrize("ramp", [1, 2, 4])
def test_a_large_step_is_sized_right_whatever_its_ramp(ramp):
    stepped = (WALK + 20 * np.clip((STAMPS - 5999) / ramp, 0, 1)).astype("float32")
    edges = measure_edges(stepped, KNOWN, fit_filter(WALK, KNOWN, SLOT), SLOT)
    assert (edges.z * edges.error)[ANY_RAMP, 6001] == pytest.approx(20, rel=0.05)


def test_the_route_that_conserves_the_load_wins():
    steps = np.array([[-2, 1.5, 0.5, 0], [-2, 0, 0, 0], [0.05, 0, 0.1, -0.1]])
    evidence, chances, mw = weigh_routes(steps, np.full((3, 4), 0.1), np.eye(4), np.full(3, 8.0))
    assert (chances @ route_table(3)[0])[:2] == pytest.approx(np.array([[-1, 0.75, 0.25, 0], [-1, 0, 0, 0]]), abs=0.03)
    assert (chances * mw).sum(axis=1)[:2] == pytest.approx(2, rel=0.02)
    assert evidence[0] > evidence[1] > 100 > 0 > evidence[2]


def test_the_threshold_falls_for_more_transfers_and_for_unmistakable_events():
    rng = np.random.default_rng(0)
    injected, noise = rng.normal(2, 3, 2000), rng.normal(-5, 1.5, 1500)

    def threshold(real, evidence=10):
        table = {"score": np.r_[noise, real], "evidence": np.r_[np.full(1500, 5), np.full(len(real), evidence)]}
        return evidence_threshold(table | {"weaker_edge": np.full(1500 + len(real), 3)}, injected)

    quiet, busy = threshold([]), threshold(injected[:300])
    assert (noise > quiet).sum() <= 1
    assert busy < quiet - 1
    assert (noise > busy).sum() < (injected[:300] > busy).sum() / 3
    marked_down = rng.uniform(-2, 0, 200)
    assert threshold(marked_down, evidence=40) < -1.5 < 0 < threshold(marked_down)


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


def test_sensitivity_is_read_off_a_known_curve():
    rng = np.random.default_rng(0)
    mw = np.exp(rng.uniform(-2, 2, 4000))
    assert smallest_found(mw, rng.random(4000) < mw**2 / (1 + mw**2), 0.8) == pytest.approx(2, rel=0.08)
    assert np.isnan(smallest_found(mw, rng.random(4000) < 0.3, 0.8))
