"""How hard a network is: statistics of its residuals, beside the published ones."""

import numpy as np
import pandas as pd

from lsc_helpers.detectors.steps import noise_unit, peaks, step
from lsc_helpers.expected.scales import mad_sd
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY, HOUR, YEAR

MOST_PEERS = 12

# Medians over NGED's trial substations, from Open Climate Fix's experiments 62, 130 and 217. The noise units were
# published for a GAM residual and are scaled here by the published 1.25 to an XGBoost one.
PUBLISHED = {
    "Autocorrelation at 30 minutes": 0.91,
    "Autocorrelation at 1 day": 0.54,
    "24-hour noise unit (MW)": 0.164 * 1.25,
    "4-hour noise unit (MW)": 0.25 * 1.25,
    "Excess kurtosis of the 24-hour step": 5.1,
    "99.9th percentile of the step (noise units)": 5.4,
    "Steps over 2.5 noise units a year": 27.0,
}
# A simulated network's medians must be this near to the published ones, or else within a quarter.
_SLACK = {"Autocorrelation at 30 minutes": 0.05, "Autocorrelation at 1 day": 0.1}
CALIBRATION_BOUNDS = {
    name: (value - _SLACK.get(name, value / 4), value + _SLACK.get(name, value / 4))
    for name, value in PUBLISHED.items()
}


def residual_statistics(study: Study, residual: pd.DataFrame) -> pd.DataFrame:
    """One row per substation: the columns of `PUBLISHED`, and the share of noise that peers explain."""
    steps = step(residual)
    unit = noise_unit(steps)
    z = steps / unit
    years = residual.count().replace(0, np.nan) / YEAR
    with np.errstate(invalid="ignore", divide="ignore"):
        columns = [
            residual.corrwith(residual.shift(1)),
            residual.corrwith(residual.shift(DAY)),
            unit,
            noise_unit(step(residual, 4 * HOUR)),
            z.kurt(),
            z.abs().quantile(0.999),
            np.bincount(peaks(z.to_numpy())[1], minlength=len(unit)) / years,
        ]
        statistics = pd.DataFrame(dict(zip(PUBLISHED, columns, strict=True)))
        return statistics.assign(**{"Share of step variance that peers explain": _explained_by_peers(study, z)})


def _explained_by_peers(study: Study, z: pd.DataFrame) -> pd.Series:
    """The fall in each step's robust variance after regression on the best-correlated unlinked substations."""
    z = z.iloc[:: 3 * HOUR]
    clipped = z.clip(-3, 3).fillna(0).to_numpy()
    likeness = np.nan_to_num(np.atleast_2d(np.corrcoef(clipped.T)))
    left = z.astype(float)
    for column, linked in enumerate(study.linked):
        ranked = np.argsort(-likeness[column])
        peers = clipped[:, ranked[~np.isin(ranked, [column, *linked])][:MOST_PEERS]]
        left.iloc[:, column] -= peers @ np.linalg.lstsq(peers, clipped[:, column])[0]
    return 1 - (mad_sd(left) / mad_sd(z)) ** 2
