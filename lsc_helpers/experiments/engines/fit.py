"""Fit our model to one substation, with no knowledge of whether or when an engine runs."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from lsc_helpers.experiments.engines.learning import demand, relearn
from lsc_helpers.experiments.engines.model import EngineModel, Series, infer
from lsc_helpers.experiments.engines.starts import Steps, first_model, promising_days, unit_sizes
from lsc_helpers.experiments.engines.switching_filter import Posterior
from lsc_helpers.study.time import WEEK

SECOND_LOOK = np.array([1 / 2, 2 / 3, 3 / 4, 7 / 8, 1, 8 / 7, 3 / 2, 2])
TALL_STEP_SCALES = 14
LEAST_TALL_STEPS = 20
MOST_FURTHER_STEPS = 4
LEAST_PROGRESS = 0.01
# Long runs are followed by their steps alone, which takes a unit of this many noise scales.
LONG_RUNS_FROM_SCALES = 8
# In a shorter record, a few days of low demand would pass for a long run.
LONG_RUNS_FROM_STAMPS = 6 * WEEK
# An engine that is mostly on hides in expected power. Lifting that by this share of a unit can free it, which
# is tried unless the start with long runs did clearly worse.
LIFT = 0.25
CLOSE_SECOND = 1.1
# Until the last round the centre may move by this share of a unit at most. Otherwise a stretch that was miscounted by
# a unit would be re-centred and never put right.
MOST_EARLY_OFFSET = 0.2


@dataclass(frozen=True)
class Fit:
    """`expected` is the expected power that the model was last centred on."""

    series: Series
    expected: np.ndarray
    model: EngineModel
    posterior: Posterior


def fitted(series: Series, expected: np.ndarray, model: EngineModel) -> Fit:
    return Fit(series, expected, model, infer(series, model))


def improved(fit: Fit, most_offset_mw: float = np.inf) -> Fit:
    """One more round of EM."""
    return fitted(fit.series, fit.expected, relearn(fit.series, fit.model, fit.posterior, fit.expected, most_offset_mw))


def trial_fit(series: Series, steps: Steps) -> Fit:
    """A quick fit to the most promising days alone, over every unit size worth trying."""
    series, steps = promising_days(series, steps)
    sizes = unit_sizes(steps)
    first = first_model(series, steps, sizes[0])

    def best(model: EngineModel, sizes: np.ndarray) -> Fit:
        fits = (fitted(series, first.expected, replace(model, unit_mw=size)) for size in sizes)
        return improved(max(fits, key=lambda fit: fit.posterior.log_likelihood.sum()))

    # Once the background is learnt, a size that won as a multiple or a blend of the true one can be seen through.
    model = best(first, sizes).model
    return improved(best(replace(model, changes=first.changes), model.unit_mw * SECOND_LOOK))


def tall_trial_fit(series: Series, steps: Steps) -> Fit | None:
    """A trial of long runs with the usual towering step as the unit, where such steps are common.

    Under long runs the median is no baseline, and `trial_fit` may settle on a small unit that fits the background.
    """
    series, steps = promising_days(series, steps)
    tall = steps.size[steps.size > TALL_STEP_SCALES * np.maximum(steps.scale, np.median(steps.scale))]
    if len(tall) < LEAST_TALL_STEPS:
        return None
    model = first_model(series, steps, float(np.median(tall)), long_runs=True)
    return improved(improved(fitted(series, model.expected, model)))


def whole_fit(
    series: Series, steps: Steps, unit_mw: float, is_tall: bool, expect: Callable[[np.ndarray], np.ndarray]
) -> Fit:
    """`expect` gives expected power for a series of demand, so that it can be refitted with the engine taken out.

    Of the two starts, the one that leaves the most predictable demand goes on. Likelihood cannot choose: it reads
    a long run with rests about as well as an idle engine with upward blocks. For that reason, where the unit came from
    `tall_trial_fit` only long runs are tried, and blocks keep their first small size.
    """

    def refitted(model: EngineModel) -> Fit:
        posterior = infer(series, model)
        return Fit(series, expect(demand(series, model, posterior)), model, posterior)

    def next_round(fit: Fit, lift_mw: float = 0) -> Fit:
        model = relearn(series, fit.model, fit.posterior, fit.expected, MOST_EARLY_OFFSET * unit_mw)
        block_mw = (fit.model if is_tall else model).block_mw
        return refitted(replace(model, expected=model.expected + lift_mw, block_mw=block_mw))

    def two_rounds(fit: Fit, lift_mw: float = 0) -> Fit:
        return next_round(next_round(fit, lift_mw), lift_mw)

    def while_better(fit: Fit, step: Callable[[Fit], Fit]) -> Fit:
        for _ in range(MOST_FURTHER_STEPS):
            before, fit = fit, step(fit)
            if _unexplained(fit) > (1 - LEAST_PROGRESS) * _unexplained(before):
                return min(fit, before, key=_unexplained)
        return fit

    fits = [two_rounds(refitted(first_model(series, steps, unit_mw, long_runs=is_tall)))]
    may_run_long = (
        unit_mw > LONG_RUNS_FROM_SCALES * np.median(steps.scale) and len(series.flow) >= LONG_RUNS_FROM_STAMPS
    )
    if may_run_long and not is_tall:
        long = two_rounds(refitted(first_model(series, steps, unit_mw, long_runs=True)))
        fits += [long] if _unexplained(long) < CLOSE_SECOND * _unexplained(fits[0]) else []
    fit = min((while_better(fit, next_round) for fit in fits), key=_unexplained)
    if len(fits) > 1 or is_tall:
        fit = while_better(fit, lambda fit: two_rounds(two_rounds(fit, LIFT * unit_mw)))
    return improved(fit)


def _unexplained(fit: Fit) -> float:
    return float(np.nanmean(np.abs(demand(fit.series, fit.model, fit.posterior) - fit.expected)))
