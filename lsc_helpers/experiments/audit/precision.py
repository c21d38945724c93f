"""How many alarms are real, estimated from a switching log: the published estimator, and one for a patchy log."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import numpy as np
import pandas as pd

from lsc_helpers.evaluation.intervals import Estimate, block_bootstrap

Figure = Literal["near_share", "chance_share", "excess", "precision", "false_per_match", "log_share", "rescaled"]
Counts = Mapping[str, Any]


def published_figures(total: Counts) -> dict[str, Any]:
    """From counts of `alarms`, `strict` ones, `matched` shifts, and other alarms that are `near` or so by `chance`."""
    others, excess = total["alarms"] - total["strict"], total["near"] - total["chance"]
    real = total["strict"] + np.maximum(excess, 0)
    return {
        "near_share": total["near"] / others,
        "chance_share": total["chance"] / others,
        "excess": excess / others,
        "precision": real / total["alarms"],
        "false_per_match": (total["alarms"] - real) / total["matched"],
    }


def rescaled_figures(total: Counts) -> dict[str, Any]:
    """Capture and recapture: sure alarms show what share of real shifts the log has, and the rest are scaled by it.

    If a share f of some alarms are logged shifts, and the others lie near a closure with chance c, then f + (1 - f) c
    of them do. That gives f for all the alarms (`all_near`, `all_chance`), and for the `sure` ones, which are all real.
    """
    logged = (total["all_near"] - total["all_chance"]) / (total["alarms"] - total["all_chance"])
    log_share = np.clip((total["sure_near"] - total["sure_chance"]) / (total["sure"] - total["sure_chance"]), 0, 1)
    rescaled = np.clip(logged / np.where(log_share > 0, log_share, np.nan), total["strict"] / total["alarms"], 1)
    return {"log_share": log_share, "rescaled": rescaled}


@dataclass(frozen=True)
class LogEvidence:
    """Alarms (with `strict`, `label` and `month`) and their `nearness`."""

    alarms: pd.DataFrame
    near: np.ndarray

    def where(self, keep: pd.Series | np.ndarray) -> "LogEvidence":
        return LogEvidence(self.alarms[np.asarray(keep)], self.near[np.asarray(keep)])

    @property
    def matched(self) -> int:
        return int(self.alarms.label[self.alarms.label != ""].nunique())

    @property
    def shifted_shares(self) -> np.ndarray:
        """After each shift, the share of the alarms that are not strict which lie near a closure."""
        others = self.near[~self.alarms.strict.to_numpy(), 1:]
        return np.asarray(others.mean(axis=0)) if len(others) else np.empty(0)


class Audit:
    """Estimates whose intervals resample both the months and the shifts. `sure` alarms are needed only to rescale.

    least_months: with alarms in fewer months than this, resampling says too little, and no interval is given.
    """

    def __init__(
        self, evidence: LogEvidence, sure: LogEvidence | None = None, resamples: int = 1000, least_months: int = 2
    ) -> None:
        alarms, near = evidence.alarms, evidence.near
        strict = alarms.strict.to_numpy(bool)
        others = near & ~strict[:, None]
        first_match = ((alarms.label != "") & ~alarms.label.duplicated()).to_numpy(bool)
        counts = {"alarms": np.ones(len(alarms)), "strict": strict, "matched": first_match}
        counts |= {"near": others[:, 0], "chance": others[:, 1:]}
        tables = {name: (alarms.month, values) for name, values in counts.items()}
        if sure is not None:
            tables |= {"all_near": (alarms.month, near[:, 0]), "all_chance": (alarms.month, near[:, 1:])}
            sure_counts = {
                "sure": np.ones(len(sure.near)),
                "sure_near": sure.near[:, 0],
                "sure_chance": sure.near[:, 1:],
            }
            tables |= {name: (sure.alarms.month, values) for name, values in sure_counts.items()}
        self.months = np.unique(np.concatenate([months for months, _ in tables.values()]))
        # Counts by month, in one column each, but for each kind of chance one per shift.
        self.monthly = {
            name: (self.months[:, None] == months.to_numpy()) @ np.column_stack([values]).astype(float)
            for name, (months, values) in tables.items()
        }
        self.shifts, self.resamples = near.shape[1] - 1, resamples
        self.has_interval = alarms.month.nunique() >= least_months

    def __getitem__(self, figure: Figure) -> Estimate:
        """NaN where there is nothing to divide by, or no shift to measure chance with."""
        if np.isnan(value := self.value(figure)) or not self.has_interval:
            return Estimate(value, np.nan, np.nan)
        rows = pd.DataFrame(np.hstack(list(self.monthly.values())))
        return block_bootstrap(
            rows, self.months, lambda totals: self._figure(figure, totals.to_numpy()), self.resamples
        )

    def value(self, figure: Figure) -> float:
        """The estimate alone, which is quicker."""
        if not self.shifts:
            return np.nan
        value = self._figure(figure, np.hstack(list(self.monthly.values())).sum(axis=0, keepdims=True))[0]
        return float(value) if np.isfinite(value) else np.nan

    def _figure(self, figure: Figure, totals: np.ndarray) -> np.ndarray:
        weights = _shift_weights(self.shifts, len(totals))
        cuts = np.cumsum([counts.shape[1] for counts in self.monthly.values()])[:-1]
        counts = {
            name: np.einsum("ij,ij->i", part, weights) if name.endswith("chance") else part[:, 0]
            for name, part in zip(self.monthly, np.hsplit(totals, cuts), strict=True)
        }
        figures = rescaled_figures if figure in ("log_share", "rescaled") else published_figures
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.asarray(figures(counts)[figure])


@cache
def _shift_weights(shifts: int, resamples: int) -> np.ndarray:
    """Each resample's draw of the shifts. The estimate itself, which comes as a single row, weighs them all alike."""
    even = np.full(shifts, 1 / shifts)
    return even[None] if resamples == 1 else np.random.default_rng(1).multinomial(shifts, even, resamples) / shifts
