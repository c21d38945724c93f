"""The shipped models: small neural networks in JSON, which `make models` rebuilds."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from lsc_helpers.screening.table import Table

ROWS_AT_ONCE = 20_000


@dataclass(frozen=True)
class Network:
    """The mean of a few perceptrons with rectified hidden layers. Each layer is its weights with a last row of biases.

    scaling: by feature, the lowest, mean and highest value in training and its standard deviation, after `arcsinh`.
    Inputs are held to that range, so that nothing is extrapolated.
    """

    features: list[str]
    scaling: np.ndarray
    members: list[list[np.ndarray]]

    def inputs(self, table: Table, rows: slice = slice(None)) -> np.ndarray:
        low, mean, high, spread = self.scaling.T
        values = np.arcsinh(np.array([table[name][rows] for name in self.features], "float32").T)
        return np.asarray(np.nan_to_num((np.clip(values, low, high) - mean) / spread))

    def __call__(self, table: Table) -> np.ndarray:
        """The output for each row."""
        outputs = np.zeros(len(table[self.features[0]]), "float32")
        for first in range(0, len(outputs), ROWS_AT_ONCE):
            rows = slice(first, first + ROWS_AT_ONCE)
            outputs[rows] = self._outputs(self.inputs(table, rows))
        return outputs

    def effects(self, table: Table) -> dict[str, float]:
        """For the first row, how far the output would fall if each feature alone had its mean value in training."""
        inputs = self.inputs(table, slice(1))
        one_at_its_mean = np.where(np.eye(len(self.features), dtype=bool), 0, inputs)
        return dict(zip(self.features, (self._outputs(inputs) - self._outputs(one_at_its_mean)).tolist(), strict=True))

    def _outputs(self, inputs: np.ndarray) -> np.ndarray:
        outputs = np.zeros(len(inputs), "float32")
        for layers in self.members:
            values = inputs
            for layer in layers[:-1]:
                values = np.maximum(values @ layer[:-1] + layer[-1], 0)
            outputs += (values @ layers[-1][:-1] + layers[-1][-1])[:, 0] / len(self.members)
        return outputs

    def as_json(self) -> str:
        members = [[layer.astype(float).round(4).tolist() for layer in layers] for layers in self.members]
        scaling = dict(zip(self.features, self.scaling.astype(float).round(4).tolist(), strict=True))
        return json.dumps({"features": scaling, "members": members}, separators=(",", ":")).replace("],", "],\n") + "\n"


@dataclass(frozen=True)
class Models:
    """ranker: log-odds that a proposal has both edges right. calibrator: log-odds that a chosen event is real.
    sizer: log of the true MW over the first estimate. spread: the usual size of the error that is left in that log.
    """

    ranker: Network
    calibrator: Network
    sizer: Network
    spread: Network


def model_file(name: str) -> Path:
    return Path(__file__).with_suffix(f".{name}.json")


def read_network(path: Path) -> Network:
    stored = json.loads(path.read_text(encoding="utf-8"))
    members = [[np.array(layer, "float32") for layer in layers] for layers in stored["members"]]
    return Network(list(stored["features"]), np.array(list(stored["features"].values()), "float32"), members)


@cache
def shipped_models() -> Models:
    return Models(*(read_network(model_file(name)) for name in Models.__annotations__))
