"""Usual power, edges and levels, on series whose answers are known."""

import numpy as np
import pytest

from lsc_helpers.expected.edges import measure_edges
from lsc_helpers.expected.levels import Levels, span_levels
from lsc_helpers.expected.noise import Site, fit_noise
from lsc_helpers.expected.ramps import ANY_RAMP
from lsc_helpers.expected.smoothing import bridged, mean_change, robust_fit, running_median

DAY = 48
STAMPS = np.arange(12_000)
SLOT = STAMPS % DAY
WALK = np.random.default_rng(0).normal(0, 0.1, len(STAMPS)).cumsum().astype("float32")
HISS = np.random.default_rng(1).normal(0, 0.1, len(STAMPS)).astype("float32")


def site_of(residual):
    return Site(
        (residual + 1000).astype("float32"), np.ones(len(STAMPS), "f4"), 1000.0, 0.0, slice(0, len(STAMPS)), False
    )


def steps_of(residual):
    edges = measure_edges(site_of(residual), SLOT)
    return edges, edges.z * edges.error


def test_on_a_random_walk_a_sharp_step_is_the_first_difference():
    edges, steps = steps_of(WALK)
    assert np.median(edges.error[0]) == pytest.approx(0.1, rel=0.1)
    assert np.corrcoef(steps[0, 100:], np.diff(WALK)[99:])[0, 1] > 0.98


@pytest.mark.parametrize("ramp", [1, 2, 4])
def test_a_large_step_is_one_clear_step_and_sized_right_whatever_its_ramp(ramp):
    edges, steps = steps_of(WALK + 20 * np.clip((STAMPS - 5999) / ramp, 0, 1))
    (at,) = np.flatnonzero(edges.clear)
    assert 6000 <= at < 6000 + ramp
    assert steps[ANY_RAMP, at] == pytest.approx(20, rel=0.05)


def test_a_huge_step_does_not_hide_a_small_one_four_hours_later():
    _, steps = steps_of(HISS + 50 * (STAMPS >= 6000) - 1 * (STAMPS >= 6008))
    assert steps[0, 6008] == pytest.approx(-1, abs=0.25)


def test_a_step_in_a_gap_is_put_at_its_middle_with_its_blur():
    # Ten times the usual test series, so that the noise is well above the floor for this site's load.
    residual = 10 * (HISS + 2 * (STAMPS >= 6003))
    residual[6000:6040] = np.nan
    edges, steps = steps_of(residual)
    assert 6000 + edges.strongest()[6000:6050].argmax() == 6020
    assert (steps[1, 6020], edges.blur[6020]) == (pytest.approx(20, abs=1), 20)


def test_a_change_over_a_week_is_gradual_and_a_sharp_one_is_not():
    site = site_of(HISS + 200 * np.clip((STAMPS - 100 * DAY) / (7 * DAY), 0, 1) + 200 * (STAMPS >= 200 * DAY))
    levels = Levels(site, measure_edges(site, SLOT))
    assert (levels.gradual_stamps / DAY).tolist() == [pytest.approx(103.5, abs=2)]
    assert levels.gradual[103] == pytest.approx(200, rel=0.02)


def test_a_median_level_ignores_a_brief_shift_and_a_mean_does_not():
    site = site_of(HISS + 30.0 * (STAMPS // DAY == 55))
    levels, span = Levels(site, measure_edges(site, SLOT)), np.array([[40 * DAY], [70 * DAY]])
    assert [span_levels([levels], *span, robust).item() for robust in (True, False)] == pytest.approx((0, 1), abs=0.02)


def test_a_long_transfer_is_a_flat_step_at_home_and_nothing_at_its_peers(chain):
    quiet = chain.readings(400)
    study = chain.study(chain.moved(quiet, 100 * DAY, 220 * DAY, "a", "b", 0.4))
    sites = fit_noise(study, study.linked).sites
    steps = [np.mean(site.residual[100 * DAY : 220 * DAY]) - np.mean(site.residual[220 * DAY :]) for site in sites]
    assert steps == pytest.approx([-4, 4, 0, 0, 0, 0, 0, 0], abs=0.15)
    # The shared weather is 4% of the load, and each substation's own noise 1%.
    assert np.std(sites[5].residual) / sites[5].load < 0.016


def test_smoothing_by_hand():
    assert bridged(np.array([np.nan, 1, np.nan, 3, np.nan])).tolist() == [1, 1, 2, 3, 3]
    assert running_median(np.array([0.0, 0, 9, 0, np.nan, 0, 4, 4, 4]), 3).tolist() == [0, 0, 0, 0, 0, 0, 4, 4, 4]
    assert mean_change(np.array([0.0, 0, 0, 2, 2, 2]), 2).tolist() == [0, 0, 1, 2, 1, 0]
    x = np.linspace(-1, 1, 200)
    assert robust_fit(x[None], np.where(np.arange(200) % 10, 2 * x, 50) + HISS[:200], 0.0) == pytest.approx(
        [2], abs=0.05
    )
