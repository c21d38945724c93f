"""The hindsight model and its checks: quantiles of expected power, fitted on all times but closures."""

from collections.abc import Callable
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeInt, PositiveInt

from lsc_helpers.evaluation.intervals import Estimate, ratio_interval
from lsc_helpers.expected.fit import fit_expected
from lsc_helpers.expected.models import Trees
from lsc_helpers.expected.splits import OutOfFold
from lsc_helpers.runtime.cache import cached
from lsc_helpers.runtime.settings import Settings
from lsc_helpers.study.closures import closure_sides, during_closure
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY, WEEK, month_numbers, to_stamps

QUANTILES = (0.1, 0.5, 0.9)
# The width of that band under a normal distribution, in standard deviations.
BAND_SDS = 2.56
# The published weighting. It needs one held-out month to be centred on.
HALF_LIFE_YEARS = 0.5
LONG_CLOSURE = 3 * DAY


class Hindsight(Settings):
    """params/03_labeller_gate.yml explains each setting."""

    folds: Annotated[int, Field(ge=2)] | None
    rounds: PositiveInt
    rate: float = Field(gt=0, le=1)
    most_rows: PositiveInt
    substations_refitted: NonNegativeInt

    def quantiles(self, study: Study, exclude: np.ndarray | None = None) -> np.ndarray:
        """MW by stamp, substation and quantile, out of fold.

        exclude: stamps by substations to leave out of training, in place of the padded closures.
        """
        model = Trees(QUANTILES, self.rounds, self.rate, self.most_rows)
        split = OutOfFold(self.folds, None if self.folds else HALF_LIFE_YEARS)
        return _fitted(study, model, split, during_closure(study) if exclude is None else exclude)


_fitted = cached(fit_expected)


def hindsight_z(readings: np.ndarray, quantiles: np.ndarray) -> np.ndarray:
    """How far each reading is from the median, in the standard deviations that the band implies."""
    width = quantiles[..., 2] - quantiles[..., 0]
    return np.asarray((readings - quantiles[..., 1]) * BAND_SDS / np.where(width > 0, width, np.nan))


def outside_band(study: Study, quantiles: np.ndarray, where: np.ndarray) -> Estimate:
    """The share of the readings at `where` that fall outside q10 to q90, with a whole-month interval."""
    power = study.power.to_numpy()
    counted = where & np.isfinite(power + quantiles[:, :, 1])
    outside = counted & ((power < quantiles[:, :, 0]) | (power > quantiles[:, :, 2]))
    return ratio_interval(outside.sum(axis=1), counted.sum(axis=1), month_numbers(study.times))


def beside_long_closures(study: Study) -> np.ndarray:
    """Stamps by substations: the week either side of each closure of over 3 days, less every padded closure."""
    sides = closure_sides(study)
    starts, ends = to_stamps(sides.start, study.times), to_stamps(sides.end, study.times)
    beside = np.zeros(study.power.shape, bool)
    for start, end, column in zip(starts, ends, study.ids.get_indexer(sides.substation), strict=True):
        if end - start > LONG_CLOSURE:
            beside[max(start - WEEK, 0) : max(end + WEEK, 0), column] = True
    return beside & ~during_closure(study)


def mean_z(study: Study, quantiles: np.ndarray, where: np.ndarray) -> Estimate:
    """The mean hindsight z at `where`, with a whole-month interval. A model that learnt the closures is off zero."""
    z = np.where(where, hindsight_z(study.power.to_numpy(), quantiles), np.nan)
    return ratio_interval(np.nansum(z, axis=1), np.isfinite(z).sum(axis=1), month_numbers(study.times))


def exclusion_gains(
    study: Study, quantiles: np.ndarray, refit: Callable[[Study, np.ndarray], np.ndarray], most: int, seed: int
) -> pd.DataFrame:
    """For the `most` substations with the most closed time: by how many MW the mean absolute error outside closures
    rises when the same stretches are left out of training at a random place instead. Columns: value, low, high."""
    closed, rng = during_closure(study), np.random.default_rng(seed)
    busiest = np.argsort(-closed.sum(axis=0), kind="stable")[:most]
    gains = {}
    for column in busiest[closed[:, busiest].any(axis=0)]:
        alone = study.subset([study.ids[column]])
        elsewhere = np.roll(closed[:, [column]], rng.integers(len(closed) // 8, len(closed) * 7 // 8 + 1), axis=0)
        power = alone.power.to_numpy()[:, 0]
        gain = np.abs(power - refit(alone, elsewhere)[:, 0, 1]) - np.abs(power - quantiles[:, column, 1])
        counted = np.isfinite(gain) & ~closed[:, column]
        gains[study.ids[column]] = ratio_interval(np.where(counted, gain, 0), counted, month_numbers(study.times))
    return pd.DataFrame(list(gains.values()), list(gains), columns=Estimate._fields, dtype=float)
