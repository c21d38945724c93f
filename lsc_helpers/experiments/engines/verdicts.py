"""Whether a substation has an engine, and whether each month's answer survives the controls."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.ndimage import maximum_filter1d

from lsc_helpers.experiments.engines.detection import Detection, spells
from lsc_helpers.experiments.engines.fit import Fit, fitted, improved, tall_trial_fit, trial_fit
from lsc_helpers.experiments.engines.learning import local_rate
from lsc_helpers.experiments.engines.model import Series, flow_without_engine, infer, tally
from lsc_helpers.experiments.engines.starts import Steps
from lsc_helpers.experiments.engines.switching_filter import Posterior
from lsc_helpers.study.time import DAY

ENGINE, NONE, CANNOT_TELL = "engine", "none", "cannot tell"
# All of these were chosen on the development seeds and the real test readings. Gains are log-likelihoods.
FLAG_CHANCE = 0.55
LEAST_SIZE_GAIN = 12
LEAST_TRIAL_GAIN = 80
LEAST_TALL_SIZE_GAIN = 30
LEAST_MONTH_GAIN = 5
LEAST_GAIN_PER_START = 0.75
MOST_MIRRORED_SHARE = 0.33
# One spell alone may be a load shift.
LEAST_SPELLS = 2
LEAST_READINGS = 7 * DAY
# A step of this many noise scales is one that an engine could be seen by, and hide among where they are common.
JUMP_SCALES = 5
MOST_JUMP_SHARE = 0.03
WRONG_SIZE = 1.25


def engine_unit(series: Series, steps: Steps) -> tuple[float, bool] | None:
    """Roughly the unit size and whether it took the tall trial, if the steps repeat one size and are no mere jumps."""

    def gain(control: Callable[[Fit, np.ndarray], np.ndarray], fit: Fit) -> float:
        return float(control(fit, np.zeros(len(fit.expected), int))[0])

    trial = trial_fit(series, steps)
    size_gain = gain(gain_over_other_sizes, trial)
    passes = size_gain >= LEAST_SIZE_GAIN and size_gain + gain(gain_over_blocks, trial) >= LEAST_TRIAL_GAIN
    tall = None if passes and size_gain >= LEAST_TRIAL_GAIN else tall_trial_fit(series, steps)
    if tall and gain(gain_over_other_sizes, tall) > max(size_gain * passes, LEAST_TALL_SIZE_GAIN):
        return tall.model.unit_mw, True
    return (trial.model.unit_mw, False) if passes else None


def judge_months(months: np.ndarray, steps: Steps, detection: Detection, fit: Fit | None) -> pd.DataFrame:
    """A verdict for each month, with what it rests on. `months` numbers each stamp's month from 0."""

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(months, values).astype(int)

    seen = np.isfinite(steps.residual)
    readings, flagged = total(seen), total(detection.flagged)
    with np.errstate(invalid="ignore"):
        visible_mw = JUMP_SCALES * np.bincount(months, steps.scale * seen) / readings
    jumps = total(steps.size > JUMP_SCALES * steps.scale)
    is_clear = (flagged == 0) & (readings >= LEAST_READINGS) & (jumps <= MOST_JUMP_SHARE * readings)
    gain = mirror = np.full(len(readings), np.nan)
    is_trusted = np.zeros(len(readings), bool)
    if fit:
        # Runs that last for weeks cost the engine likelihood that blocks do not pay, which is no mark against it.
        gain = np.maximum(gain_over_blocks(fit, months), 0)
        # Sizes are compared at the switches alone: within a long run, a drift in demand would pass for a wrong size.
        at_switch = maximum_filter1d(np.diff(detection.units, prepend=0) != 0, 3)
        gain += gain_over_other_sizes(fit, 2 * months + at_switch, 2 * len(readings))[1::2]
        mirror = total(mirrored(fit).running > FLAG_CHANCE)
        starts, ends = spells(detection.flagged[seen])
        # A spell counts in each month that it touches.
        first, last = months[seen][starts], months[seen][ends - 1]
        each = np.arange(len(readings))
        touching = np.searchsorted(first, each, "right") - np.searchsorted(last, each, "left")
        needed = np.maximum(LEAST_MONTH_GAIN, LEAST_GAIN_PER_START * np.bincount(months, tally(fit.posterior, "start")))
        is_trusted = (touching >= LEAST_SPELLS) & (gain >= needed) & (mirror <= MOST_MIRRORED_SHARE * flagged)
        is_clear &= visible_mw <= 2 * detection.unit_mw
    columns = {
        "verdict": np.select([is_trusted, is_clear], [ENGINE, NONE], CANNOT_TELL),
        "unit_mw": np.where(is_trusted, detection.unit_mw, np.nan),
        "smallest_visible_mw": visible_mw,
        "readings": readings,
        "flagged": flagged,
        "flagged_in_mirror": mirror,
        "evidence": gain,
    }
    return pd.DataFrame(columns)


def gain_over_blocks(fit: Fit, groups: np.ndarray) -> np.ndarray:
    """Log-likelihood by group of stamps, over no engine and as many downward blocks as it takes.

    This is the control that still works when jumps are mostly downward, where the mirror image sees too few.
    """
    model = fit.model
    starts = local_rate(tally(fit.posterior, "start"), np.isfinite(fit.series.flow))
    no_engine = replace(model, start=0 * model.start, down=model.down + starts, leap=model.leap + starts / 4)
    rivals = (replace(no_engine, block_mw=size) for size in (model.block_mw, model.unit_mw))
    return _least_gain(fit, [improved(fitted(fit.series, fit.expected, rival)).posterior for rival in rivals], groups)


def gain_over_other_sizes(fit: Fit, groups: np.ndarray, count: int = 1) -> np.ndarray:
    """Log-likelihood by group, over a somewhat larger or smaller unit. Wandering demand fits any size about as well."""
    sizes = (fit.model.unit_mw * WRONG_SIZE, fit.model.unit_mw / WRONG_SIZE)
    return _least_gain(fit, [infer(fit.series, replace(fit.model, unit_mw=size)) for size in sizes], groups, count)


def mirrored(fit: Fit) -> Posterior:
    """The same model on what is left without the engine, turned upside down: whatever it finds there is false.

    The flow is unfolded first, since the rise that a deep run shows on an MVA meter would mirror into a fall.
    """
    flow = 2 * fit.model.expected - flow_without_engine(fit.series, fit.posterior)
    return infer(Series(flow, False, fit.series.context), fit.model)


def _least_gain(fit: Fit, rivals: list[Posterior], groups: np.ndarray, count: int = 1) -> np.ndarray:
    gains = (fit.posterior.log_likelihood - rival.log_likelihood for rival in rivals)
    return np.min([np.bincount(groups, gain, count) for gain in gains], axis=0)
