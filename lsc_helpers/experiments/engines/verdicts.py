"""Whether a substation has an engine, and whether each month's answer survives the controls."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.ndimage import maximum_filter1d

from lsc_helpers.experiments.engines.detection import Detection, spells
from lsc_helpers.experiments.engines.fit import Fit, fitted, improved, tall_trial_fit, trial_fit
from lsc_helpers.experiments.engines.learning import local_rate
from lsc_helpers.experiments.engines.model import Metered, flow_without_engine, infer, tally
from lsc_helpers.experiments.engines.starts import LargeSteps
from lsc_helpers.experiments.engines.switching_filter import EnginePosterior
from lsc_helpers.study.time import DAY

ENGINE, NONE, CANNOT_TELL = "engine", "none", "cannot tell"
# All of these were chosen on the development seeds and the real test readings. Gains are log-likelihoods.
FLAG_CHANCE = 0.47
# Units are taken as counted where the count has this chance of being right.
SURE_CHANCE = 0.8
LEAST_SIZE_GAIN = 12
LEAST_TRIAL_GAIN = 80
LEAST_TALL_SIZE_GAIN = 40
LEAST_MONTH_GAIN = 5
LEAST_GAIN_PER_START = 0.75
MOST_MIRRORED_SHARE = 0.33
# One spell alone may be a load shift.
LEAST_SPELLS = 2
# Where fewer of the flagged months pass, they pass by luck.
LEAST_PASSING_SHARE = 0.1
LEAST_READINGS = 7 * DAY
# A step of this many noise scales is one that an engine could be seen by, and hide among where they are common.
JUMP_SCALES = 5
MOST_JUMP_SHARE = 0.03
WRONG_SIZE = 1.25


def engine_unit(series: Metered, steps: LargeSteps) -> tuple[float, bool] | None:
    """Roughly the unit size and whether it took the tall trial, if the steps repeat one size and are no mere jumps."""

    def gain(control: Callable[[Fit, np.ndarray], np.ndarray], fit: Fit) -> float:
        return float(control(fit, np.zeros(len(fit.expected), int))[0])

    trial = trial_fit(series, steps)
    size_gain = gain(gain_over_other_sizes, trial)
    passes = size_gain >= LEAST_SIZE_GAIN and size_gain + gain(gain_over_blocks, trial) >= LEAST_TRIAL_GAIN
    tall = None if passes and size_gain >= LEAST_TRIAL_GAIN else tall_trial_fit(series, steps)
    if tall and gain(gain_at_switches, tall) > max(size_gain * passes, LEAST_TALL_SIZE_GAIN):
        return tall.model.unit_mw, True
    return (trial.model.unit_mw, False) if passes else None


def flags(fit: Fit) -> Detection:
    posterior, counted = fit.posterior, fit.posterior.units[:, 1:]
    flagged = posterior.running > FLAG_CHANCE
    return Detection(
        fit.model.unit_mw,
        units=(flagged * (1 + counted.argmax(axis=1))).astype(np.int8),
        mw=flagged * posterior.output / np.maximum(posterior.running, FLAG_CHANCE),
        units_chance=flagged * counted.max(axis=1),
        live=posterior.filtered > FLAG_CHANCE,
        mirrored=mirrored(fit).running > FLAG_CHANCE,
    )


def judge_months(months: np.ndarray, steps: LargeSteps, detection: Detection, fit: Fit | None) -> pd.DataFrame:
    """A verdict for each month, with what it rests on. `months` numbers each stamp's month from 0."""

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(months, values).astype(int)

    seen = np.isfinite(steps.residual)
    readings, flagged = total(seen), total(detection.flagged)
    with np.errstate(invalid="ignore"):
        visible_mw = JUMP_SCALES * np.bincount(months, steps.scale * seen) / readings
        units_chance = np.bincount(months, detection.units_chance) / flagged
    gain = mirror = np.full(len(readings), np.nan)
    # The first doubt that holds is the month's reason.
    doubts = {
        "too few readings": (flagged == 0) & (readings < LEAST_READINGS),
        "jumps could hide an engine": (flagged == 0)
        & (total(steps.size > JUMP_SCALES * steps.scale) > MOST_JUMP_SHARE * readings),
        "noise could hide a unit": (flagged == 0) & (visible_mw > 2 * detection.unit_mw),
    }
    if fit:
        # Runs that last for weeks cost the engine likelihood that blocks do not pay, which is no mark against it.
        gain = np.maximum(gain_over_blocks(fit, months), 0) + gain_at_switches(fit, months)
        mirror = total(np.asarray(detection.mirrored))
        starts, ends = spells(detection.flagged[seen])
        # A spell counts in each month that it touches.
        first, last = months[seen][starts], months[seen][ends - 1]
        each = np.arange(len(readings))
        touching = np.searchsorted(first, each, "right") - np.searchsorted(last, each, "left")
        needed = np.maximum(LEAST_MONTH_GAIN, LEAST_GAIN_PER_START * np.bincount(months, tally(fit.posterior, "start")))
        doubts |= {
            "one run may be a load shift": (flagged > 0) & (touching < LEAST_SPELLS),
            "the mirrored residual is flagged too": (flagged > 0) & (mirror > MOST_MIRRORED_SHARE * flagged),
            "jumps or another size fit as well": (flagged > 0) & (gain < needed),
        }
        doubts["nearly all its other flagged months fail"] = lucky_months(flagged > 0, np.any([*doubts.values()], 0))
    reason = np.select(list(doubts.values()), list(doubts), "")
    verdict = np.select([reason != "", flagged > 0], [CANNOT_TELL, ENGINE], NONE)
    columns = {
        "verdict": verdict,
        "unit_mw": np.where(verdict == ENGINE, detection.unit_mw, np.nan),
        "smallest_visible_mw": visible_mw,
        "readings": readings,
        "flagged": flagged,
        "flagged_in_mirror": mirror,
        "evidence": gain,
        "units_chance": units_chance,
        "reason": reason,
    }
    return pd.DataFrame(columns)


def lucky_months(is_flagged: np.ndarray, is_doubted: np.ndarray) -> np.ndarray:
    passes = is_flagged & ~is_doubted
    return np.asarray(passes & (passes.sum() < LEAST_PASSING_SHARE * is_flagged.sum()))


def gain_over_blocks(fit: Fit, groups: np.ndarray) -> np.ndarray:
    """Log-likelihood by group of stamps, over no engine and as many downward blocks as it takes.

    This is the control that still works when jumps are mostly downward, where the mirrored residual shows too few.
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


def gain_at_switches(fit: Fit, groups: np.ndarray) -> np.ndarray:
    """The same where the units change, since within a long run a drift in demand would pass for a wrong size."""
    at_switch = maximum_filter1d(np.diff(fit.posterior.units.argmax(axis=1), prepend=0) != 0, 3)
    return gain_over_other_sizes(fit, 2 * groups + at_switch, 2 * (groups[-1] + 1))[1::2]


def mirrored(fit: Fit) -> EnginePosterior:
    """The same model on what is left without the engine, turned upside down: whatever it finds there is false.

    The flow is unfolded first, since the rise that a deep run shows on an MVA meter would mirror into a fall.
    """
    flow = 2 * fit.model.expected - flow_without_engine(fit.series, fit.posterior)
    return infer(Metered(flow, False, fit.series.context), fit.model)


def _least_gain(fit: Fit, rivals: list[EnginePosterior], groups: np.ndarray, count: int = 1) -> np.ndarray:
    gains = (fit.posterior.log_likelihood - rival.log_likelihood for rival in rivals)
    return np.min([np.bincount(groups, gain, count) for gain in gains], axis=0)
