import numpy as np
import pandas as pd
import pytest

from lsc_helpers.detectors.single_series import measure_steps
from lsc_helpers.study.model import build_study


@pytest.fixture(scope="session")
def star():
    """Makes a study whose first substation is linked to the others, and the steps of the given residual."""

    def make(residual, unit=None, window=48, refits=None):
        times = pd.date_range("2023-01-01", periods=len(residual), freq="30min", tz="UTC")
        residual = pd.DataFrame(residual, times, list("abcd")[: np.shape(residual)[1]], dtype=float)
        links = pd.DataFrame({"a": "a", "b": residual.columns[1:]})
        study = build_study(residual + 10, "UTC", neighbours=links)
        unit = None if unit is None else np.array(unit, float)
        return study, measure_steps(residual, residual.fillna(0) * 0 + 10, unit, refits, window)

    return make
