"""Moved MW and its 80% interval, learnt from how far off the first estimate was on injected transfers."""

from dataclasses import dataclass

import numpy as np
import xgboost

from lsc_helpers.screening.ranker import feature_matrix
from lsc_helpers.screening.table import Table, take
from lsc_helpers.study.time import DAY

FEATURES = [
    *(f"{window}_step{form}" for window in ("hours", "day", "week") for form in ("", "_mean")),
    *("held", "least_held", "level_off_normal", "joint_z", "stamps", "share", "edge_ratio", "ramp", "is_open"),
]
COVERAGE = 0.8
LEAST_EXAMPLES = 60
SETTINGS = {"objective": "reg:pseudohubererror", "huber_slope": 0.08, "max_depth": 3, "eta": 0.12, "base_score": 0}
ROUNDS = 70
# Every fourth example is kept from the model, to set the interval.
KEPT_BACK = 4
NORMAL_80 = 1.28
# Real shifts are partly absorbed by expected power and injected ones are not. Measured on simulator seeds 0 to 5.
REAL_OVER_INJECTED = 1.4


@dataclass(frozen=True)
class Sizer:
    model: xgboost.Booster | None
    width: float

    def resize(self, table: Table) -> Table:
        """The table with corrected `mw` and `legs`, and with `mw_low` and `mw_high`."""
        # A stage's size shows only at the edge that it does not share, which is the smaller.
        steps = np.abs(table["lead_steps"]) + 1e-6
        factor = np.where(table["staged"], steps.min(axis=1) / steps.mean(axis=1), np.exp(self._correction(table)))
        mw, spread = table["mw"] * factor, np.exp(self.width * _expected_error(table))
        legs = table["legs"] * factor[:, None]
        # Receivers cannot gain more than was moved.
        legs[:, 1:] /= np.maximum(legs[:, 1:].sum(axis=1) / mw, 1)[:, None]
        return table | {"mw": mw, "legs": legs, "mw_low": mw / spread, "mw_high": mw * spread}

    def _correction(self, table: Table) -> np.ndarray:
        if self.model is None or not len(table["mw"]):
            return np.zeros(len(table["mw"]))
        return np.asarray(self.model.inplace_predict(feature_matrix(table, FEATURES)))


def fit_sizer(found: Table) -> Sizer:
    """`found` holds injected transfers as the search saw them, with `true_mw`."""
    if len(found["mw"]) < LEAST_EXAMPLES:
        return Sizer(None, 1.5 * NORMAL_80)
    errors = np.log(found["true_mw"] / found["mw"])
    kept_back = np.arange(len(errors)) % KEPT_BACK == 0
    data = xgboost.DMatrix(feature_matrix(found, FEATURES)[~kept_back], errors[~kept_back], nthread=1)
    model = xgboost.train(SETTINGS | {"min_child_weight": 3, "nthread": 1}, data, ROUNDS)
    test = take(found, kept_back)
    left = errors[kept_back] - model.inplace_predict(feature_matrix(test, FEATURES))
    return Sizer(model, REAL_OVER_INJECTED * float(np.quantile(np.abs(left) / _expected_error(test), COVERAGE)))


def _expected_error(table: Table) -> np.ndarray:
    """In log MW: the edges' noise, and drift that grows with the length of the shift."""
    noise = 1 / np.maximum(table["joint_z"], 1)
    return np.asarray(np.sqrt(noise**2 + 0.04**2 + 0.1**2 * np.minimum(table["stamps"] / (14 * DAY), 2)))
