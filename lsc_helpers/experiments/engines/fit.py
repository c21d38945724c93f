"""Fit our model to one substation, with no knowledge of whether or when an engine runs."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import grey_closing, grey_opening

from lsc_helpers.expected.scales import nearby_ratio
from lsc_helpers.experiments.engines.detection import spells
from lsc_helpers.experiments.engines.expectation import Expect
from lsc_helpers.experiments.engines.learning import demand, relearn
from lsc_helpers.experiments.engines.model import EngineModel, Metered, infer
from lsc_helpers.experiments.engines.starts import LargeSteps, first_model, promising_days, unit_sizes
from lsc_helpers.experiments.engines.switching_filter import EnginePosterior
from lsc_helpers.study.time import HOUR, WEEK

SECOND_LOOK = np.array([1 / 2, 2 / 3, 3 / 4, 7 / 8, 1, 8 / 7, 3 / 2, 2])
RESIZING, MOST_RESIZINGS = 0.95, 8
TALL_STEP_SCALES = 11
LEAST_TALL_STEPS = 20
MOST_FURTHER_STEPS = 4
LEAST_PROGRESS = 0.01
# Long runs are looked for where the brief ones that were found last this many stamps at the median.
LONG_RUNS_FROM_SPELL = 7
# In a shorter record, a few days of low demand would pass for a long run.
LONG_RUNS_FROM_STAMPS = 6 * WEEK
# They are believed if they leave this share of the unexplained demand, and of a unit, at most. A wandering level can
# always be cut into units, which leaves about a third of one.
MOST_LEFT, MOST_LEFT_UNITS = 0.95, 0.25
# An engine that is mostly on hides in expected power. Lifting that by this share of a unit can free it.
LIFT = 0.25
# Until the last round the centre may move by this share of a unit at most. Otherwise a long run that was miscounted by
# a unit would be re-centred and never put right.
MOST_EARLY_OFFSET = 0.2
BRIEF_ROUNDS = 2
LONGEST_PAUSE, MOSTLY_ON = 6 * HOUR, 0.8
# A unit that runs for this long, with no real rest, cannot be told from lower demand. A briefer rest may be noise.
LONGEST_RUN, BRIEFEST_REST = 4 * WEEK, 3 * HOUR // 2


@dataclass(frozen=True)
class Fit:
    """`expected` is the expected power that the model was last centred on."""

    series: Metered
    expected: np.ndarray
    model: EngineModel
    posterior: EnginePosterior


def fitted(series: Metered, expected: np.ndarray, model: EngineModel) -> Fit:
    return Fit(series, expected, model, infer(series, model))


def improved(fit: Fit, most_offset_mw: float = np.inf) -> Fit:
    """One more round of EM."""
    return fitted(fit.series, fit.expected, relearn(fit.series, fit.model, fit.posterior, fit.expected, most_offset_mw))


def resized(fit: Fit) -> Fit:
    """With a smaller unit while that is likelier. Among jumps only large steps are sure, so EM's size runs high."""
    for _ in range(MOST_RESIZINGS):
        smaller = fitted(fit.series, fit.expected, replace(fit.model, unit_mw=fit.model.unit_mw * RESIZING))
        if _likelihood(smaller) <= _likelihood(fit):
            break
        fit = smaller
    return fit


def trial_fit(series: Metered, steps: LargeSteps) -> Fit:
    """A quick fit to the most promising days alone, over every unit size worth trying."""
    series, steps = promising_days(series, steps)
    sizes = unit_sizes(steps)
    first = first_model(series, steps, sizes[0])

    def best(model: EngineModel, sizes: np.ndarray) -> Fit:
        fits = (fitted(series, first.expected, replace(model, unit_mw=size)) for size in sizes)
        return improved(max(fits, key=_likelihood))

    # Once the background is learnt, a size that won as a multiple or a blend of the true one can be seen through.
    model = resized(best(first, sizes)).model
    return resized(improved(best(replace(model, changes=first.changes), model.unit_mw * SECOND_LOOK)))


def tall_trial_fit(series: Metered, steps: LargeSteps) -> Fit | None:
    """A trial of long runs with the usual towering step as the unit, where such steps are common.

    Under long runs the median is no baseline, and `trial_fit` may settle on a small unit that fits the background.
    """
    series, steps = promising_days(series, steps)
    tall = steps.size[steps.size > TALL_STEP_SCALES * np.maximum(steps.scale, np.median(steps.scale))]
    if len(tall) < LEAST_TALL_STEPS:
        return None
    model = first_model(series, steps, float(np.median(tall)), long_runs=True)
    return improved(improved(fitted(series, model.expected, model)))


def whole_fit(series: Metered, steps: LargeSteps, unit_mw: float, is_tall: bool, expect: Expect) -> Fit:
    """`expect` gives expected power for a series of demand, so that it can be refitted with the engine taken out.

    Brief runs are found by their steps, and long ones by their level too. Likelihood cannot choose between the two
    fits, since it reads a long run with rests about as well as an idle engine with upward blocks.
    """
    brief = _refitted(series, first_model(series, steps, unit_mw), expect)
    for _ in range(BRIEF_ROUNDS):
        brief = _refitted(series, relearn(series, brief.model, brief.posterior, brief.expected, np.inf), expect)
    brief = _without_endless_unit(resized(improved(brief)), expect)
    starts, ends = spells(brief.posterior.running > 0.5)
    runs_long = len(starts) and np.median(ends - starts) >= LONG_RUNS_FROM_SPELL
    if not (is_tall or (runs_long and len(series.flow) >= LONG_RUNS_FROM_STAMPS)):
        return brief
    long = _long_runs(series, first_model(series, steps, unit_mw, long_runs=True), expect)
    left = _unexplained(long, long.model.expected)
    is_better = is_tall or left < MOST_LEFT * _unexplained(brief, brief.model.expected)
    if is_better and left < MOST_LEFT_UNITS * unit_mw and not _only_pauses(long):
        return _without_endless_unit(long, expect)
    return brief


def _without_endless_unit(fit: Fit, expect: Expect) -> Fit:
    """Where a unit never stops, expected power is a unit too high. Lower it there, and fit again."""
    seen = np.isfinite(fit.series.flow)
    running = grey_closing(fit.posterior.running[seen] > 0.5, BRIEFEST_REST)
    is_endless = grey_opening(running, LONGEST_RUN + 1, mode="constant")
    if not is_endless.any():
        return fit
    fall = fit.model.unit_mw * np.interp(np.arange(len(seen)), np.flatnonzero(seen), is_endless)
    return improved(_refitted(fit.series, replace(fit.model, expected=fit.model.expected - fall), expect))


def _likelihood(fit: Fit) -> float:
    return float(fit.posterior.log_likelihood.sum())


def _only_pauses(fit: Fit) -> bool:
    """Whether the engine is nearly always on around its brief rests. That is a load switching on, or a battery."""
    seen, running = np.isfinite(fit.series.flow), fit.posterior.running
    starts, ends = spells(seen & (running < 0.5))
    around = nearby_ratio(running, seen)[starts]
    return not len(starts) or bool(np.median(ends - starts) <= LONGEST_PAUSE and np.median(around) > MOSTLY_ON)


def _long_runs(series: Metered, first: EngineModel, expect: Expect) -> Fit:
    """Blocks keep their first small size, or they would take the engine's rests."""

    def rounds(fit: Fit, count: int, lift: float = 0) -> Fit:
        for _ in range(count):
            model = relearn(series, fit.model, fit.posterior, fit.expected, MOST_EARLY_OFFSET * first.unit_mw)
            lifted = model.expected + lift * first.unit_mw
            fit = _refitted(series, replace(model, expected=lifted, block_mw=first.block_mw), expect)
        return fit

    def while_better(fit: Fit, step: Callable[[Fit], Fit]) -> Fit:
        for _ in range(MOST_FURTHER_STEPS):
            before, fit = fit, step(fit)
            if _unexplained(fit) > (1 - LEAST_PROGRESS) * _unexplained(before):
                return min(fit, before, key=_unexplained)
        return fit

    fit = while_better(rounds(_refitted(series, first, expect), 2), lambda fit: rounds(fit, 1))
    return improved(while_better(fit, lambda fit: rounds(rounds(fit, 2, LIFT), 2)))


def _refitted(series: Metered, model: EngineModel, expect: Expect) -> Fit:
    posterior = infer(series, model)
    return Fit(series, expect(demand(series, model, posterior)), model, posterior)


def _unexplained(fit: Fit, expected: np.ndarray | None = None) -> float:
    """Mean MW of demand, without the engine, by which `expected` or else the fit's own is out."""
    left = demand(fit.series, fit.model, fit.posterior) - (fit.expected if expected is None else expected)
    return float(np.nanmean(np.abs(left)))
