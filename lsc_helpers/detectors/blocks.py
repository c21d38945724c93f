"""The published block detector (Open Climate Fix, experiment 181): a stretch that stands apart from both flanks."""

import numpy as np
import pandas as pd

from lsc_helpers.detectors.steps import CANDIDATE_FLOOR, LEAST_PRESENT, noise_unit, peaks
from lsc_helpers.shifts.tables import Shifts, single_leg_shifts
from lsc_helpers.study.time import DAY

LENGTHS = np.array([12, 24, 48, 96, 240])


def block_contrasts(residual: pd.DataFrame, length: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """MW: the mean residual on [t, t + length) less that of the flank before it, and less that of the flank after."""

    def mean_from(stamps: int) -> pd.DataFrame:
        return residual.rolling(stamps, min_periods=int(np.ceil(LEAST_PRESENT * stamps))).mean().shift(1 - stamps)

    width = min(length, DAY)
    block, flank = mean_from(length), mean_from(width)
    return block - flank.shift(width), block - flank.shift(-length)


def block_shifts(residual: pd.DataFrame, floor: float = CANDIDATE_FLOOR) -> Shifts:
    """Every block whose smaller contrast is over `floor` noise units, at its best length."""
    z, mw, lengths = np.zeros(residual.shape), np.zeros(residual.shape), np.zeros(residual.shape, int)
    for length in LENGTHS:
        leading, trailing = block_contrasts(residual, length)
        depth = (np.sign(leading) * np.minimum(leading.abs(), trailing.abs())).where(leading * trailing > 0, 0)
        score = (depth.abs() / noise_unit(leading)).to_numpy()
        better = score > z
        z[better], mw[better], lengths[better] = score[better], depth.to_numpy()[better], length
    at = stamps, columns = peaks(z, floor)
    return single_leg_shifts(residual, columns, stamps, stamps + lengths[at], mw[at], z[at])
