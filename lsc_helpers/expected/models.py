"""Models of expected power. Each fits some rows and predicts others, for a block of substations."""

from dataclasses import dataclass

import numpy as np

from lsc_helpers.expected.inputs import linear_inputs, tree_inputs
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY, thinned


@dataclass(frozen=True)
class Ridge:
    """One ridge regression per local half-hour of the day, for a whole block of substations in one solve."""

    penalty: float = 1.0
    block = 32

    def inputs(self, study: Study) -> np.ndarray:
        return np.column_stack([study.calendar.slot.to_numpy("float32"), linear_inputs(study)])

    def predict(self, inputs: np.ndarray, targets: np.ndarray, weights: np.ndarray, test: np.ndarray) -> np.ndarray:
        """Test rows by substations by one output."""
        predicted = np.empty(targets.shape, "float32")
        size = inputs.shape[1] - 1
        for slot in range(DAY):
            rows = np.flatnonzero(inputs[:, 0] == slot)
            x, weight = inputs[rows, 1:], weights[rows]
            grams = (weight.T @ (x[:, :, None] * x[:, None, :]).reshape(len(rows), size**2)).reshape(-1, size, size)
            moments = (weight * targets[rows]).T @ x
            coefficients = np.linalg.solve(grams + self.penalty * np.eye(size), moments[:, :, None])[:, :, 0]
            predicted[rows] = x @ coefficients.T.astype("float32")
        return predicted[test, :, None]


@dataclass(frozen=True)
class Trees:
    """XGBoost: the mean, or the given quantiles. Depth, leaf weight and bins are the published model's.

    Rows are thinned to about `most_rows`, by a stride that shares no factor with the week.
    """

    quantiles: tuple[float, ...] = ()
    rounds: int = 60
    rate: float = 0.2
    most_rows: int = 12_000
    use_weather: bool = True
    block = 1

    def inputs(self, study: Study) -> np.ndarray:
        inputs = tree_inputs(study)
        return inputs if self.use_weather or study.weather is None else inputs[:, : -study.weather.shape[1]]

    def predict(self, inputs: np.ndarray, targets: np.ndarray, weights: np.ndarray, test: np.ndarray) -> np.ndarray:
        """Test rows by one substation by sorted quantiles."""
        import xgboost

        train = np.flatnonzero(weights[:, 0])
        train = train[thinned(len(train), self.most_rows)]
        weight = weights[train, 0] / weights[train, 0].mean()
        settings: dict = {"max_depth": 5, "eta": self.rate, "max_bin": 64, "min_child_weight": 5, "nthread": 1}
        if self.quantiles:
            settings |= {"objective": "reg:quantileerror", "quantile_alpha": list(self.quantiles)}
        data = xgboost.QuantileDMatrix(inputs[train], targets[train, 0], weight=weight, max_bin=64, nthread=1)
        predicted = xgboost.train(settings, data, self.rounds).inplace_predict(inputs[test])
        return np.sort(predicted.reshape(len(test), 1, -1))
