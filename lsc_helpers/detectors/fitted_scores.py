"""The published scores that are learned from examples. Each takes and scores rows of `neighbour_features`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

LOOKUP_EDGES = {"own_step": (2.5, 3, 3.5, 4, 5, 6, 8, 12), "opposite_step": (0, 1, 2, 3, 4, 6, 8)}
PSEUDO_COUNT = 0.5
LOGISTIC_FEATURES = ("own_step", "opposite_step", "neighbours", "mva_neighbour")
SAME_SIGN_FEATURES = (*LOGISTIC_FEATURES, "same_sign_count")
TIE_BREAK = 0.001


@dataclass(frozen=True)
class Lookup:
    """The likelihood-ratio score (LR). Each feature's table holds a log ratio by the lower edge of its bin."""

    tables: dict[str, pd.Series]

    def __call__(self, features: pd.DataFrame) -> np.ndarray:
        ratios = (table.to_numpy()[_bins(features[name], table.index)] for name, table in self.tables.items())
        return np.asarray(sum(ratios) + _tie_break(features))


@dataclass(frozen=True)
class Logistic:
    """The logistic score (LOGIT), as log odds. Without a model, only the tie-break ranks."""

    features: list[str]
    model: Pipeline | None

    @property
    def coefficients(self) -> pd.Series:
        """Per standard deviation of each feature."""
        return pd.Series(0.0 if self.model is None else self.model[-1].coef_[0], self.features)

    def __call__(self, features: pd.DataFrame) -> np.ndarray:
        if self.model is None or features.empty:
            return _tie_break(features)
        return np.asarray(self.model.decision_function(features[self.features].to_numpy(float)) + _tie_break(features))


def fit_lookup(positives: pd.DataFrame, negatives: pd.DataFrame) -> Lookup:
    """Per bin, the log of the positives' share over the negatives', made never to fall as the step grows."""

    def shares(values: pd.Series, edges: Sequence[float]) -> np.ndarray:
        counts = np.bincount(_bins(values, edges), minlength=len(edges)) + PSEUDO_COUNT
        return np.asarray(counts / counts.sum())

    tables = {}
    for name, edges in LOOKUP_EDGES.items():
        ratios = np.log(shares(positives[name], edges) / shares(negatives[name], edges))
        tables[name] = pd.Series(np.maximum.accumulate(ratios), edges)
    return Lookup(tables)


def fit_logistic(
    positives: pd.DataFrame, negatives: pd.DataFrame, features: Sequence[str] = LOGISTIC_FEATURES
) -> Logistic:
    """Classes weigh the same, with an L2 penalty of 1. It takes examples of both to fit a model."""
    if positives.empty or negatives.empty:
        return Logistic(list(features), None)
    examples = pd.concat([positives, negatives])[list(features)].to_numpy(float)
    regression = LogisticRegression(class_weight="balanced", solver="newton-cholesky", tol=1e-8)
    model = make_pipeline(StandardScaler(), regression).fit(examples, np.arange(len(examples)) < len(positives))
    return Logistic(list(features), model)


def _bins(values: pd.Series, edges: Sequence[float]) -> np.ndarray:
    return np.digitize(values.to_numpy(float), edges[1:])


def _tie_break(features: pd.DataFrame) -> np.ndarray:
    return np.asarray(TIE_BREAK * (features.own_step + features.opposite_step))
