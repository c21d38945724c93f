"""The published re-ranker (Open Climate Fix's experiments 195 and 227): a small network that scores RO-NC's steps.

Its convolutional layers are left out. In their place it reads the residual's mean in blocks around the step.
"""

import warnings

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from lsc_helpers.detectors.fitted_scores import SAME_SIGN_FEATURES, fit_logistic
from lsc_helpers.detectors.neighbours import Score, neighbour_features
from lsc_helpers.detectors.single_series import PUBLISHED_THRESHOLD, Steps
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY, HOUR, WEEK

# The blocks' edges, from two days before the step to four days after it.
BLOCK_EDGES = HOUR * np.array([-48, -24, -6, -4, -2, 0, 2, 4, 6, 24, 48, 72, 96])
NETWORKS, HIDDEN_UNITS, PENALTY = 3, 32, 1.0


def reranker_features(study: Study, steps: Steps, stamps: np.ndarray, columns: np.ndarray) -> pd.DataFrame:
    """`neighbour_features`, and further columns whose names start with `more`. Residuals are in noise units."""
    residual, unit = steps.residual.to_numpy(), np.maximum(np.nan_to_num(steps.unit), 1e-9)
    sign = np.sign(steps.z[stamps, columns])
    # The neighbour that steps most the other way, or the substation itself if it has none.
    partners = columns.copy()
    for row, column in enumerate(columns):
        if len(linked := study.linked[column]):
            partners[row] = linked[np.argmin(sign[row] * steps.z[stamps[row], linked])]
    around = np.clip(stamps[:, None] + np.arange(BLOCK_EDGES[0], BLOCK_EDGES[-1]), 0, len(residual) - 1)

    def blocks(of: np.ndarray) -> np.ndarray:
        values = pd.DataFrame(residual[around, of[:, None]].T * sign / unit[of]).ffill().bfill().fillna(0).to_numpy()
        means = np.add.reduceat(values - values[: DAY * 2].mean(axis=0), BLOCK_EDGES[:-1] - BLOCK_EDGES[0])
        return np.asarray(np.arcsinh(means.T / np.diff(BLOCK_EDGES)))

    week_before = np.clip(stamps[:, None] - np.arange(DAY, WEEK), 0, None)
    calendar, table = study.calendar.iloc[stamps], neighbour_features(study, steps, stamps, columns)
    hour = 2 * np.pi * calendar.slot.to_numpy() / DAY
    further = [
        blocks(columns),
        blocks(partners) * (partners != columns)[:, None],
        np.log(unit[columns]),
        np.log1p(table.own_step * unit[columns]),
        np.log(table.own_step * unit[columns] / np.maximum(study.power.abs().mean().to_numpy()[columns], 1e-9) + 1e-3),
        np.abs(1 - table.partner_ratio.clip(upper=5)),
        (np.abs(steps.z[week_before, columns[:, None]]) > PUBLISHED_THRESHOLD).mean(axis=1),
        np.sin(hour),
        np.cos(hour),
        calendar.weekday >= 5,
        calendar.holiday,
    ]
    return table.join(pd.DataFrame(np.column_stack(further).astype(float)).add_prefix("more "))


def fit_reranker(positives: pd.DataFrame, negatives: pd.DataFrame) -> Score:
    """The mean log odds of a few networks, on rows of `reranker_features`. Both classes weigh about the same."""
    if positives.empty or negatives.empty:
        return fit_logistic(positives, negatives, SAME_SIGN_FEATURES)

    def inputs(rows: pd.DataFrame) -> np.ndarray:
        return np.c_[np.arcsinh(rows[list(SAME_SIGN_FEATURES)].to_numpy(float)), rows.filter(like="more ")]

    repeated = negatives.iloc[np.resize(np.arange(len(negatives)), max(len(positives), len(negatives)))]
    examples = np.r_[inputs(positives), inputs(repeated)]
    networks = [MLPClassifier(HIDDEN_UNITS, alpha=PENALTY, max_iter=40, random_state=seed) for seed in range(NETWORKS)]
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        models = [
            make_pipeline(StandardScaler(), network).fit(examples, np.arange(len(examples)) < len(positives))
            for network in networks
        ]

    def score(rows: pd.DataFrame) -> np.ndarray:
        if rows.empty:
            return np.zeros(0)
        chances = np.array([model.predict_proba(inputs(rows)) for model in models]).clip(1e-12)
        return np.asarray(np.log(chances[..., 1] / chances[..., 0]).mean(axis=0))

    return score
