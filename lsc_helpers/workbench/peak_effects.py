"""How much each candidate matters to a peak, whether or not it raises an alarm."""

import numpy as np
import pandas as pd

from lsc_helpers.history.peaks import seasons
from lsc_helpers.screening.table import range_max
from lsc_helpers.shifts.tables import Shifts
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import to_stamps


def peak_effects(study: Study, shifts: Shifts) -> pd.Series:
    """By id: the most MW by which taking its mean load out of the readings would move a substation's seasonal peak."""
    legs = shifts.timed_legs()
    edges = np.array([to_stamps(legs[edge], study.times) for edge in ("start", "end")]).reshape(2, -1)
    sizes, effects = legs.mw.to_numpy(), np.zeros(len(legs))
    spans = [rows for _, _, rows, _ in seasons(study)]
    for name, own in legs.groupby("substation").indices.items():
        power = np.nan_to_num(study.power[name].to_numpy()).clip(0)
        for rows in spans:
            # The zero is for `range_max`, which reads one past each span.
            season, (first, last) = np.r_[power[rows], 0], rows.searchsorted(edges[:, own])
            before, after = np.maximum.accumulate(np.r_[0, season]), np.maximum.accumulate(season[::-1])[::-1]
            during = np.where(last > first, range_max(season, first, last) - sizes[own], 0)
            undone = np.max([before[first], during, after[last]], axis=0)
            effects[own] = np.maximum(effects[own], np.abs(undone - season.max()))
    return pd.Series(effects).groupby(legs.id).max()
