"""Where fitting starts: the large steps in a residual, the days that look most like an engine's, and a first model."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from lsc_helpers.expected.scales import REGIME_DAYS, by_day
from lsc_helpers.experiments.engines.background import measure_noise
from lsc_helpers.experiments.engines.learning import FIRST_CHANGES, FIRST_PARTS, FIRST_RETURNING, RATES, local_rate
from lsc_helpers.experiments.engines.model import EngineModel, Metered
from lsc_helpers.study.time import DAY

LARGE_STEP_SCALES = 3.5
SIZE_RATIO = 1.15
MOST_SIZES = 20
TRIAL_DAYS = 60
NEIGHBOURING_DAYS = 5
FIRST_START, FIRST_LEAP = 0.01, 0.001
# An engine that runs for weeks drags expected power with it, so that at first only the steps can be believed.
BRIEF_MEMORY, LONG_MEMORY = 0.98, 0.998
LONG_RUNS_MOST_MEMORY = 0.97
LONG_RUNS_STAY_ODDS = 8


@dataclass(frozen=True)
class LargeSteps:
    """The residual from its local median, the size and usual scale of its steps, and which are large and leave the
    median downward or upward."""

    residual: np.ndarray
    size: np.ndarray
    scale: np.ndarray
    falls: np.ndarray
    rises: np.ndarray


def large_steps(residual: np.ndarray) -> LargeSteps:
    residual = residual - pd.Series(residual).rolling(REGIME_DAYS * DAY, center=True, min_periods=1).median().to_numpy()
    steps, scale = np.nan_to_num(np.diff(residual, prepend=np.nan)), measure_noise(residual).scale
    leaves = (np.abs(steps) > LARGE_STEP_SCALES * scale) & (residual * steps > 0.75 * steps**2)
    return LargeSteps(residual, np.abs(steps), scale, leaves & (steps < 0), leaves & (steps > 0))


def promising_days(series: Metered, steps: LargeSteps) -> tuple[Metered, LargeSteps]:
    """The days around which falls most outweigh rises, joined end to end."""
    promise = by_day((steps.falls - 1.0 * steps.rises) * np.minimum(steps.size / steps.scale, 10)).sum(axis=1)
    promise = pd.Series(promise).rolling(NEIGHBOURING_DAYS, center=True, min_periods=1).sum()
    chosen = promise[by_day(np.isfinite(steps.residual)).any(axis=1)].nlargest(TRIAL_DAYS).index
    rows = np.flatnonzero(np.isin(np.arange(len(series.flow)) // DAY, chosen))
    # A gap at each join keeps it from reading as a step.
    flow = np.where(np.diff(rows, prepend=-1) > 1, np.nan, series.flow[rows])
    kept = LargeSteps(*(values[rows] for values in vars(steps).values()))
    return Metered(flow, series.folds, series.context[rows]), kept


def unit_sizes(steps: LargeSteps) -> np.ndarray:
    """Sizes worth trying, from the smallest that stands out of the noise to about the largest step."""
    smallest = LARGE_STEP_SCALES * np.quantile(steps.scale, 0.25)
    largest = max(np.quantile(steps.size, 0.999), smallest) * SIZE_RATIO
    count = np.ceil(np.log(largest / smallest) / np.log(SIZE_RATIO))
    return largest / SIZE_RATIO ** np.arange(1, 1 + min(count, MOST_SIZES))


def first_model(series: Metered, steps: LargeSteps, unit_mw: float, long_runs: bool = False) -> EngineModel:
    """Brief runs among blocks as common as the rises, or else long runs on a calm background."""
    length = len(series.flow)
    residual = np.where(np.isfinite(series.flow), steps.residual, np.nan)
    rises = steps.rises & (not long_runs)
    blocks = local_rate(rises, np.isfinite(residual))
    changes = FIRST_CHANGES * np.where(np.eye(len(FIRST_CHANGES)) * long_runs, LONG_RUNS_STAY_ODDS, 1)
    return EngineModel(
        unit_mw=unit_mw,
        block_mw=float(np.median(steps.size[rises]) if rises.any() else LARGE_STEP_SCALES * steps.scale.mean()),
        expected=series.flow - residual,
        noise=replace(measure_noise(residual), memory=np.full(length, LONG_MEMORY if long_runs else BRIEF_MEMORY)),
        changes=changes / changes.sum(axis=1, keepdims=True),
        parts=FIRST_PARTS,
        start=np.full(length, FIRST_START),
        up=blocks,
        down=blocks,
        leap=np.full(length, RATES[0] if long_runs else FIRST_LEAP),
        returning=FIRST_RETURNING,
        most_memory=LONG_RUNS_MOST_MEMORY if long_runs else 1,
    )
