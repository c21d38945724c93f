"""The one loop that fits expected power, given a model and a way to split time."""

from functools import partial

import numpy as np
import pandas as pd

from lsc_helpers.expected.models import Ridge, Trees
from lsc_helpers.expected.splits import InSample, OutOfFold, PastOnly
from lsc_helpers.runtime.cache import cached
from lsc_helpers.runtime.parallel import parallel_map
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY

Model = Ridge | Trees
Split = InSample | OutOfFold | PastOnly

LEAST_TRAINING_STAMPS = 2 * DAY
TREND_DAYS = 365
PUBLISHED_MODEL = Trees()
INTERLEAVED_MONTHS = OutOfFold()


def fit_expected(study: Study, model: Model, split: Split, exclude: np.ndarray | None = None) -> np.ndarray:
    """Expected MW by stamp, substation and model output; NaN where there was too little to learn from.

    exclude: stamps by substations to leave out of training.
    """
    power = study.power.to_numpy()
    fit = partial(_fit_block, model, split, model.inputs(study), study.times)
    blocks = [slice(first, first + model.block) for first in range(0, power.shape[1], model.block)]
    training = (
        power[:, block] if exclude is None else np.where(exclude[:, block], np.nan, power[:, block]) for block in blocks
    )
    expected = np.empty((*power.shape, _outputs(model)), "float32", order="F")
    for block, fitted in zip(blocks, parallel_map(fit, training, "Expected power", len(blocks)), strict=True):
        expected[:, block] = fitted
    return expected


@cached
def expected_power(
    study: Study, model: Model = PUBLISHED_MODEL, split: Split = INTERLEAVED_MONTHS, exclude: np.ndarray | None = None
) -> pd.DataFrame:
    """A single-output `fit_expected` as a table like `study.power`. By default lag-free XGBoost, out of fold."""
    return pd.DataFrame(fit_expected(study, model, split, exclude)[:, :, 0], study.times, study.ids)


def _outputs(model: Model) -> int:
    return max(1, len(model.quantiles)) if isinstance(model, Trees) else 1


def _fit_block(
    model: Model, split: Split, inputs: np.ndarray, times: pd.DatetimeIndex, power: np.ndarray
) -> np.ndarray:
    expected = np.full((*power.shape, _outputs(model)), np.nan, "float32")
    known, readings = np.isfinite(power), np.nan_to_num(power)
    for fold_weights, test in split.folds(times):
        weights = known * fold_weights[:, None]
        enough = np.count_nonzero(weights, axis=0) >= LEAST_TRAINING_STAMPS
        if enough.any():
            level = _yearly_level(readings, weights > 0) if split.follows_trend else np.zeros_like(readings)
            predicted = model.predict(inputs, readings - level, weights, test) + level[test, :, None]
            expected[test] = np.where(enough[:, None], predicted, np.nan)
    return expected


def _yearly_level(readings: np.ndarray, training: np.ndarray) -> np.ndarray:
    """The mean training reading in the nearest whole year, which follows growth and leaves the seasons to the model."""
    days = np.arange(0, len(readings), DAY)
    first = np.clip(np.arange(len(days)) - TREND_DAYS // 2, 0, max(len(days) - TREND_DAYS, 0))
    last = np.minimum(first + TREND_DAYS, len(days))
    sums, counts = (
        np.pad(np.add.reduceat(values, days, dtype=float).cumsum(axis=0), ((1, 0), (0, 0)))
        for values in (np.where(training, readings, 0), training)
    )
    # One reading's worth of the overall mean carries the level across long gaps.
    overall = sums[-1] / np.maximum(counts[-1], 1)
    level = (sums[last] - sums[first] + overall) / (counts[last] - counts[first] + 1)
    return np.repeat(level.astype("float32"), DAY, axis=0)[: len(readings)]
