"""How hard a network is: statistics of its residuals, beside the published ones."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from lsc_helpers.detectors.steps import noise_unit, peaks, step
from lsc_helpers.expected.scales import mad_sd
from lsc_helpers.runtime.project import BUNDLED
from lsc_helpers.runtime.settings import read_mapping
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY, HOUR, WEEK, YEAR

MOST_PEERS = 12

STATISTICS = [
    "Autocorrelation at 30 minutes",
    "Autocorrelation at 1 day",
    "24-hour noise unit (MW)",
    "4-hour noise unit (MW)",
    "Excess kurtosis of the 24-hour step",
    "99.9th percentile of the step (noise units)",
    "Steps over 2.5 noise units a year",
]


def allowed_differences(medians: Mapping[str, float], bars: Mapping[str, float]) -> pd.Series:
    """How far a simulated network's median of each statistic may lie from the published one."""
    stated = dict(zip(STATISTICS, [bars["autocorrelation_30_minutes"], bars["autocorrelation_1_day"]], strict=False))
    return pd.Series({name: stated.get(name, bars["noise_and_tails"] * value) for name, value in medians.items()})


def calibration_bounds() -> dict[str, tuple[float, float]]:
    """The lowest and highest allowed medians, by the network page's own parameters."""
    params = read_mapping(BUNDLED / "params" / "00_network.yml")
    medians = params["published"]["medians"]
    slack = allowed_differences(medians, params["bars"])
    return {name: (value - slack[name], value + slack[name]) for name, value in medians.items()}


def residual_statistics(study: Study, residual: pd.DataFrame) -> pd.DataFrame:
    """One row per substation: the `STATISTICS`, and the share of noise that peers explain."""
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
        statistics = pd.DataFrame(dict(zip(STATISTICS, columns, strict=True)))
        return statistics.assign(**{"Share of step variance that peers explain": _explained_by_peers(study, z)})


def ordinary_fortnight(residual: pd.Series, busy: pd.DataFrame) -> slice | None:
    """The rows of the best-covered fortnight whose error is nearest the median, among those that touch none of the
    `busy` periods (start, end)."""
    fortnights = np.arange(len(residual)) // (2 * WEEK)
    error = residual.abs().groupby(fortnights).agg(["count", "mean"]).dropna()
    edges = [residual.index.searchsorted(busy[edge], "right") - 1 for edge in ("start", "end")]
    for first, last in zip(*edges, strict=True):
        error = error[(error.index < first // (2 * WEEK)) | (error.index > last // (2 * WEEK))]
    if error.empty:
        return None
    complete = error["mean"][error["count"] == error["count"].max()]
    first = int((complete - complete.median()).abs().idxmin()) * 2 * WEEK
    return slice(first, first + 2 * WEEK)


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
