import numpy as np
import pandas as pd
import pytest

from lsc_helpers.study.model import build_study


@pytest.fixture(scope="session")
def quiet():
    """Makes sound readings with no shifts. Substations a to e have about 10 MW each, and f has 100 MW."""

    def make(days=240, seed=0):
        rng = np.random.default_rng(seed)
        times = pd.date_range("2024-01-01", periods=days * 48, freq="30min", tz="UTC")
        drift = pd.DataFrame(rng.normal(0, 0.03, (len(times), 6))).ewm(alpha=0.1).mean().to_numpy()
        shape = 1 + 0.25 * np.sin(np.arange(len(times)) * np.pi / 24)
        power = (shape[:, None] + drift + rng.normal(0, 0.004, drift.shape)) * [10, 9, 11, 8, 12, 100]
        return pd.DataFrame(power, times, list("abcdef")).round(3)

    return make


@pytest.fixture(scope="session")
def chain():
    """Makes a study of readings whose substations are linked in the order of their columns."""

    def make(readings):
        links = pd.DataFrame({"a": readings.columns[:-1], "b": readings.columns[1:]})
        return build_study(readings, "UTC", neighbours=links)

    return make
