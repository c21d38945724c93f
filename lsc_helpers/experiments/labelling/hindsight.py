"""The hindsight model: quantiles of expected power, fitted on the past and the future with closures left out."""

from typing import Annotated

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt

from lsc_helpers.expected.fit import fit_expected
from lsc_helpers.expected.models import Trees
from lsc_helpers.expected.splits import OutOfFold
from lsc_helpers.runtime.cache import cached
from lsc_helpers.runtime.settings import Settings
from lsc_helpers.study.closures import during_closure
from lsc_helpers.study.model import Study

QUANTILES = (0.1, 0.5, 0.9)
# The width of that band under a normal distribution, in standard deviations.
BAND_SDS = 2.56
# The published weighting. It needs one held-out month to be centred on.
HALF_LIFE_YEARS = 0.5


class Hindsight(Settings):
    """params/03_labeller_gate.yml explains each setting."""

    folds: Annotated[int, Field(ge=2)] | None
    rounds: PositiveInt
    rate: float = Field(gt=0, le=1)
    substations_refitted: NonNegativeInt

    def quantiles(self, study: Study, exclude: np.ndarray | None = None) -> np.ndarray:
        """MW by stamp, substation and quantile, out of fold.

        exclude: stamps by substations to leave out of training, in place of the padded closures.
        """
        model = Trees(QUANTILES, self.rounds, self.rate)
        split = OutOfFold(self.folds, None if self.folds else HALF_LIFE_YEARS)
        return _fitted(study, model, split, during_closure(study) if exclude is None else exclude)


_fitted = cached(fit_expected)


def hindsight_z(readings: np.ndarray, quantiles: np.ndarray) -> np.ndarray:
    """How far each reading is from the median, in the standard deviations that the band implies."""
    width = quantiles[..., 2] - quantiles[..., 0]
    return np.asarray((readings - quantiles[..., 1]) * BAND_SDS / np.where(width > 0, width, np.nan))
