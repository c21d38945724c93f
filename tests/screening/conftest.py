from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from lsc_helpers.history.screen import screen
from lsc_helpers.study.model import build_study

DAY = 48
NAMES = ["=1+1", "a;b", "C", "D", "E", "F"]
# Start, end (None while in force) and MW by column.
PLANTED = {
    "transfer": (20 * DAY + 20, 24 * DAY + 5, {0: -2.0, 1: 1.4, 2: 0.6}),
    "short": (40 * DAY + 18, 40 * DAY + 24, {3: -2.5, 4: 2.5}),
    "long": (50 * DAY + 9, 110 * DAY + 30, {4: -1.5, 5: 1.5}),
    "inside the long one": (70 * DAY + 3, 73 * DAY, {3: -2.0, 4: 2.0}),
    "first stage": (130 * DAY + 20, 138 * DAY + 10, {1: -1.6, 2: 1.6}),
    "second stage": (133 * DAY + 24, 138 * DAY + 10, {1: -1.6, 2: 1.6}),
    "one-sided": (150 * DAY + 7, 153 * DAY + 7, {0: -2.0}),
    "open": (228 * DAY + 20, None, {2: -1.8, 3: 1.8}),
    "lost customer": (215 * DAY + 20, None, {5: -2.2}),
}
WHOLE, OUTAGE, FLEET_WIDE = slice(170 * DAY, 172 * DAY), slice(185 * DAY, 185 * DAY + 10), slice(196 * DAY, 197 * DAY)


@pytest.fixture(scope="session")
def normal():
    """Eight months of a chain of six substations with no shift."""
    rng = np.random.default_rng(0)
    times = pd.date_range("2024-01-01", periods=240 * DAY, freq="30min", tz="UTC")
    noise = pd.DataFrame(rng.normal(0, 0.3, (len(times), 6))).ewm(alpha=0.1).mean().to_numpy()
    shape = 1 + 0.25 * np.sin(np.arange(len(times)) * 2 * np.pi / DAY)
    power = np.outer(shape, [8, 7, 6, 7, 6, 8]) + noise + rng.normal(0, 0.03, noise.shape)
    power[FLEET_WIDE] *= 0.8
    return pd.DataFrame(power, times, NAMES).round(3)


@pytest.fixture(scope="session")
def planted():
    return PLANTED


@pytest.fixture(scope="session")
def study(normal):
    power = normal.to_numpy().copy()
    for start, end, legs in PLANTED.values():
        power[start:end, list(legs)] += list(legs.values())
    power[WHOLE, 0] += power[WHOLE, 1]
    power[WHOLE, 1] = power[OUTAGE, 3] = 0
    power[21 * DAY : 21 * DAY + 3, 0] = np.nan
    links = pd.DataFrame({"a": [*NAMES[:-1], NAMES[0]], "b": [*NAMES[1:], NAMES[2]]})
    return build_study(pd.DataFrame(power, normal.index, NAMES), "UTC", neighbours=links)


@pytest.fixture(scope="session")
def result(study):
    return screen(study)


@pytest.fixture
def kept_study(study, tmp_path):
    """The study with a folder to keep decisions in."""
    return replace(study, folder=tmp_path)


@pytest.fixture(scope="session")
def starting_at(study):
    def one(shifts, stamp):
        near = shifts.where((shifts.events.start - study.times[stamp]).abs() <= pd.Timedelta("1h"))
        assert len(near) == 1
        return near

    return one
