"""Fit one `Network`: scikit-learn's perceptrons, trained by Adam (Kingma and Ba, 2015), and averaged."""

import warnings
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier, MLPRegressor

from lsc_helpers.runtime.parallel import worker_count
from lsc_helpers.screening.models import Network
from lsc_helpers.screening.table import Table

# After `arcsinh`, this is about 30: an edge of 30 standard errors is as sure as one of 300.
WIDEST = 4.1
RANGE_QUANTILES = [0.0005, 0.9995]
LEAST_SPREAD = 0.05
WEIGHT_PENALTY, BATCH = 0.03, 512
# Each learning rate, and its share of the epochs.
SCHEDULE = ((3e-3, 0.55), (8e-4, 0.3), (1.5e-4, 0.15))


class Shape(NamedTuple):
    """The units in each hidden layer, the passes over the examples, and how many such networks are averaged."""

    hidden: tuple[int, ...]
    epochs: int
    members: int


def fit_network(table: Table, target: np.ndarray, features: list[str], shape: Shape) -> Network:
    """A classifier for a yes-or-no target, and otherwise a regression. Rows count by any `weight`."""
    scaling = []
    for name in features:
        values = np.arcsinh(table[name].astype(float))
        values = np.clip(values, *np.clip(np.quantile(values, RANGE_QUANTILES), -WIDEST, WIDEST))
        scaling.append([values.min(), values.mean(), values.max(), max(values.std(), LEAST_SPREAD)])
    network = Network(features, np.array(scaling, "float32"), [])
    inputs = network.inputs(table)
    jobs = (delayed(_fit_member)(inputs, target, table.get("weight"), shape, seed) for seed in range(shape.members))
    return replace(network, members=Parallel(min(shape.members, worker_count()))(jobs))


def _fit_member(
    inputs: np.ndarray, target: np.ndarray, weight: np.ndarray | None, shape: Shape, seed: int
) -> list[np.ndarray]:
    is_class = target.dtype == bool
    model = (MLPClassifier if is_class else MLPRegressor)(
        hidden_layer_sizes=shape.hidden,
        alpha=WEIGHT_PENALTY,
        batch_size=min(BATCH, len(inputs)),
        random_state=np.random.RandomState(seed),
        warm_start=True,
        tol=0,
        n_iter_no_change=shape.epochs,
    )
    # The epochs are fixed, so no run is meant to converge.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for rate, share in SCHEDULE:
            model.set_params(learning_rate_init=rate, max_iter=max(round(share * shape.epochs), 1))
            model.fit(inputs, target if is_class else target.astype("float32"), sample_weight=weight)
    return [np.vstack(layer) for layer in zip(model.coefs_, model.intercepts_, strict=True)]
