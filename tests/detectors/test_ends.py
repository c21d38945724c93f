import numpy as np
import pytest

from lsc_helpers.detectors.ends import first_return_end, relative_residual, strongest_opposite_end, tracked_end

DAY = 48
ONSET = 7 * DAY


def daily(*levels, before=0.0):
    return np.repeat([before] * 7 + list(levels), DAY).astype(float)


def steps_at(**days_to_units):
    z = np.zeros(ONSET + 20 * DAY)
    z[ONSET] = -8
    for day, units in days_to_units.items():
        z[ONSET + int(day[3:]) * DAY] = units
    return z


def test_expected_power_is_floored_at_a_tenth_of_its_median():
    relative = relative_residual(np.ones(5), np.array([10, 10, 20, 0.1, -4]))
    assert relative.tolist() == [0.1, 0.1, 0.05, 1, 1]


@pytest.mark.parametrize(
    ("relative", "days"),
    [
        (daily(-0.4, -0.3, -0.21, -0.19, -0.4), 3),
        (daily(0.4, -0.4, 0.4), 1),
        (daily(0.9, 0.75, 0.65, 0.5, before=0.5), 2),
        (daily(0.4, np.nan, 0.4, 0), 3),
        (daily(0.4, 0.4, np.nan, 0), 2),
        (daily(*[0.4] * 70), 60),
        (daily(0, 0, 0), 1),
    ],
    ids=["fades", "changes sign", "level before", "gap inside", "gap at end", "capped", "no step"],
)
def test_the_tracked_end_is_the_last_day_that_keeps_half_the_step(relative, days):
    assert tracked_end(relative, ONSET) == ONSET + days * DAY


def test_an_earlier_shift_is_left_out_of_the_level_before():
    relative = daily(0.4, 0.4, 0, 0)
    relative[: 5 * DAY] = 1
    assert tracked_end(relative, ONSET, earlier=relative == 1) == ONSET + 2 * DAY
    assert tracked_end(relative, ONSET) == ONSET + 4 * DAY


def test_the_strongest_opposite_step_is_sought_from_one_to_fourteen_days_on():
    z = steps_at(day2=5, day9=7, day10=-20, day15=30)
    z[ONSET + DAY - 1] = 40
    assert strongest_opposite_end(z, ONSET) == ONSET + 9 * DAY
    assert strongest_opposite_end(steps_at(day14=2), ONSET) == ONSET + 14 * DAY
    assert strongest_opposite_end(steps_at(day2=1.4), ONSET) is None


def test_the_first_return_is_the_peak_after_the_first_step_of_half_the_size():
    z = steps_at(day2=3.9, day4=4, day9=7)
    z[ONSET + 4 * DAY + 47] = 5
    z[ONSET + 4 * DAY + 48] = 6
    assert first_return_end(z, ONSET) == ONSET + 4 * DAY + 47
    assert first_return_end(steps_at(day2=3.9), ONSET) is None


@pytest.mark.parametrize("rule", [strongest_opposite_end, first_return_end])
def test_no_end_lies_on_a_barred_stamp_or_past_the_record(rule):
    z = steps_at(day2=9, day5=6)
    assert rule(z, ONSET, barred=z == 9) == ONSET + 5 * DAY
    assert rule(z[: ONSET + 10], ONSET) is None
