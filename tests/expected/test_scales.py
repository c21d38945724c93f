import numpy as np
import pytest

from lsc_helpers.expected.scales import daily_noise, mad_sd, stamps_waited, typical_size


def test_only_the_typical_size_survives_a_coarse_meter():
    steps = np.array([0.0] * 6 + [1, -1, 1, -1])
    assert mad_sd(steps) == 0
    assert typical_size(steps) == pytest.approx(1 / 1.28, abs=1e-5)


def test_daily_noise_is_the_change_between_daily_means():
    ramp = np.repeat(np.arange(20.0), 48)
    known = np.ones(len(ramp), bool)
    assert [daily_noise(ramp, known, apart) for apart in (1, 3)] == pytest.approx([1 / 1.28, 3 / 1.28], abs=1e-3)


def test_the_first_reading_after_a_gap_has_waited_for_all_of_it():
    assert stamps_waited(np.array([True, False, False, True, True])).tolist() == [1, 1, 1, 3, 1]
