"""Any one fault, added to a quiet study, raises no transfer alarm and changes no other value of normal power."""

import numpy as np
import pandas as pd
import pytest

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


FAULTS = [spike, wrong_unit, wrong_sign, copied_days, frozen_together, unopened, dead, dead_to_the_end]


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
    np.testing.assert_array_equal(normal_power, np.where(faulty, np.nan, sound_normal_power))
