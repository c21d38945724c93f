"""Any one fault, added to a quiet study, raises no alarm, sets no peak and changes no other value of normal power."""

import numpy as np
import pandas as pd
import pytest
from scipy.ndimage import maximum_filter1d

import lsc_helpers
from lsc_helpers.study.time import DAY, WEEK

DAYS = 100


def spike(power, rng, column, first):
    rows = slice(first, first + int((3 * DAY) ** rng.random()))
    power[rows, column] = rng.choice([-9999, 90, 800, 19_000]) * rng.uniform(0.9, 1.1, rows.stop - first)


def wrong_unit(power, rng, column, first):
    power[first : first + rng.integers(DAY, 3 * WEEK), column] *= rng.choice([1000, 0.001])


def wrong_sign(power, rng, column, first):
    power[first : first + rng.integers(DAY, 3 * WEEK), column] *= -1


def copied_days(power, rng, column, first):
    days = rng.integers(1, 22)
    power[first : first + days * DAY, column] = np.tile(power[first - DAY : first, column], days)


def frozen_together(power, rng, column, first):
    columns = [column, column + 1, column + 2]
    power[first : first + int(3 * DAY ** rng.random()), columns] = power[first, columns]


def unopened(power, rng, column, first):
    power[: rng.integers(61 * DAY, 70 * DAY), column] = rng.choice([0, np.nan])
    power[first : first + 6, column] = rng.uniform(1, 30, 6)


def dead(power, rng, column, first):
    power[first : first + rng.integers(61 * DAY, 65 * DAY), column] = 0


def dead_to_the_end(power, rng, column, first):
    power[first:, column] = 0


def drawn_line(power, rng, column, first):
    line = power[first : first + rng.integers(DAY, WEEK), column]
    line[:] = np.linspace(line[0], line[-1], len(line)).round(3)


def stuck_but_for_its_last_digit(power, rng, column, first):
    stamps = rng.integers(DAY, WEEK)
    power[first : first + stamps, column] = power[first, column] + 0.001 * rng.integers(-1, 2, stamps)


def false_zeros(power, rng, column, first):
    power[first : first + rng.integers(1, 4), column] = 0


def whole_days(rng, first):
    return slice(first // DAY * DAY, (first // DAY + rng.integers(1, 20)) * DAY)


def counted_twice(power, rng, column, first):
    power[first : first + rng.integers(DAY, 3 * WEEK), column] *= 2


def dropped_from_a_sum(power, rng, column, first):
    power[whole_days(rng, first), column] *= rng.choice([1 / 2, 2 / 3])


def offset(power, rng, column, first):
    power[whole_days(rng, first), column] += rng.uniform(2, 8)


def doubled_together(power, rng, column, first):
    power[whole_days(rng, first), column : column + 3] *= 2


FAULTS = [
    *(spike, wrong_unit, wrong_sign, copied_days, frozen_together, unopened, dead, dead_to_the_end, drawn_line),
    *(stuck_but_for_its_last_digit, false_zeros, counted_twice, dropped_from_a_sum, offset, doubled_together),
]


@pytest.fixture(scope="module")
def sound(quiet):
    return quiet(DAYS).drop(columns="f")


@pytest.fixture(scope="module")
def sound_normal_power(sound, chain):
    return lsc_helpers.screen(chain(sound)).normal_power


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("add_fault", FAULTS)
def test_one_fault(sound, sound_normal_power, chain, add_fault, seed):
    rng = np.random.default_rng([seed, FAULTS.index(add_fault)])
    power = sound.to_numpy().copy()
    add_fault(power, rng, rng.integers(3), rng.integers(15 * DAY, 30 * DAY))
    changed = power != sound.to_numpy()
    faulty = np.maximum.accumulate(changed) & np.maximum.accumulate(changed[::-1])[::-1]
    result = lsc_helpers.screen(chain(pd.DataFrame(power, sound.index, sound.columns)))
    normal_power = result.normal_power.to_numpy()
    assert len(result.shifts) == 0
    if add_fault in (drawn_line, stuck_but_for_its_last_digit):
        # The sound readings at its ends lie on the line too.
        ends = maximum_filter1d(faulty, 7, axis=0) & np.isnan(normal_power)
        faulty |= ends
    np.testing.assert_array_equal(normal_power, np.where(faulty, np.nan, sound_normal_power))
    assert (result.peaks.measured_peak <= result.peaks.substation.map(sound.max()) + 1e-4).all()
