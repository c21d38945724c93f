import numpy as np
import pytest

from lsc_helpers.detectors.neighbours import (
    gated_step,
    neighbour_features,
    neighbour_gate,
    pair_alarm,
    vetoed_step,
)

ONSET = 300


def stepping(*mw):
    residual = np.zeros((1000, len(mw)))
    residual[ONSET:] = mw
    return residual


def features_of_first(star, *mw, unit=None):
    study, steps = star(stepping(*mw), unit or [1] * len(mw))
    return neighbour_features(study, steps, np.array([ONSET]), np.array([0]))


def test_neighbours_are_measured_in_their_own_noise_units_and_summed_in_mw(star):
    features = features_of_first(star, -6, 1.5, 3, -5, unit=[1, 0.5, 2, 1]).iloc[0]
    assert (features.own_step, features.opposite_step, features.neighbours) == (6, 3, 3)
    # The 3 MW neighbour steps only 1.5 of its units, so it is no partner.
    assert features.partner_ratio == 1.5 / 6
    assert (features.same_sign_count, features.common_step) == (1, 0)


def test_a_neighbour_may_peak_one_stamp_away(star):
    residual = stepping(-6, 4.8, 0)
    residual[ONSET, 1] = 0
    residual[ONSET + 3 :, 2] = 9.6
    study, steps = star(residual[:, :2], [1, 1])
    assert neighbour_features(study, steps, np.array([ONSET]), np.array([0])).opposite_step[0] == pytest.approx(4.8)
    study, steps = star(residual[:, ::2], [1, 1])
    assert neighbour_features(study, steps, np.array([ONSET]), np.array([0])).opposite_step[0] == pytest.approx(9.2)


@pytest.mark.parametrize(
    ("mw", "passes"),
    [((-10, 4.1), True), ((-10, 3.9), False), ((-10, 3, 3), True), ((-3, 8), False), ((-4, 1.9), False)],
)
def test_the_gate_needs_partners_with_about_as_many_mw(star, mw, passes):
    assert (gated_step(features_of_first(star, *mw))[0] == -mw[0]) == passes


@pytest.mark.parametrize(
    ("mw", "level", "vetoed"),
    [
        ((6, 3, 3, 0), 2, True),
        ((6, 3, 1.5, 0), 2, False),
        ((6, 3, 1.5, 0), 1, True),
        ((6, 3, 3, -2.5), 2, False),
        ((6, 3), 2, True),
        ((6,), 2, False),
    ],
    ids=["two share it", "one shares it", "lower level", "has a partner", "only neighbour", "no neighbours"],
)
def test_the_veto_drops_a_step_that_neighbours_share(star, mw, level, vetoed):
    assert vetoed_step(features_of_first(star, *mw), level)[0] == (-np.inf if vetoed else 6)


@pytest.mark.parametrize("window", [8, 48])
def test_the_gate_raises_both_sides_of_a_transfer_at_any_window(star, window):
    study, steps = star(stepping(-5, 5, 0), [1, 1, 1], window)
    shifts = neighbour_gate(study, steps)
    assert sorted(shifts.legs.substation) == ["a", "b"]
    assert set(shifts.events.start) == {study.times[ONSET]}


@pytest.mark.parametrize(
    ("mw", "raised"),
    [((-4, 2.9, 0, 0), True), ((-4, 2.7, 0, 0), False), ((-3.7, 3.7, 0, 0), False), ((-4, 3.5, -2, -2), False)],
    ids=["balanced", "under 0.7", "under the threshold", "shared by two"],
)
def test_the_pair_alarm(star, mw, raised):
    study, steps = star(stepping(*mw), [1] * 4, window=8)
    assert pair_alarm(study, steps).legs.substation.tolist() == ["a"] * raised
