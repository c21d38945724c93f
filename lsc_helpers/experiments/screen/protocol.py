"""The screen beside the published arms, in the neighbour-scores protocol."""

from collections.abc import Sequence
from functools import partial
from itertools import cycle

import numpy as np
import pandas as pd

from lsc_helpers.detectors.fitted_scores import SAME_SIGN_FEATURES, fit_logistic
from lsc_helpers.detectors.neighbours import Score, candidate_features, own_step
from lsc_helpers.detectors.single_series import EndRule, past_only_steps
from lsc_helpers.evaluation.budget import budget_threshold, charge, charged_alarms, scaled_budget
from lsc_helpers.evaluation.injection_set import Band, batch_injections, draw_batches, set_truth
from lsc_helpers.evaluation.step_trials import best_step_scores, hold_to_budget, onset_candidates, training_examples
from lsc_helpers.evaluation.trials import run_trials
from lsc_helpers.runtime.cache import cached
from lsc_helpers.screening.screener import THRESHOLD, fit_screener
from lsc_helpers.screening.trials import Trials
from lsc_helpers.shifts.injection import HEADLINE_SHAPES, Injection
from lsc_helpers.shifts.tables import Shifts
from lsc_helpers.study.model import Study

SCREEN, SCREEN_DEFAULT = "Screen", "Screen, default threshold"
SINGLE_SERIES, LOGISTIC = "Single series", "Logistic neighbour score"
BEST_END: EndRule = "first return"


@cached
def protocol_trial(study: Study, counts: dict[Band, int], most_batches: int, seed: int) -> pd.DataFrame:
    """One row per injected transfer, as in `set_truth`, with whether each arm found it.

    All arms but the screen at its default threshold are held to the published budget. Each batch takes one of the
    headline shapes in turn, since the screen pays for a pass over the record for each.
    """
    steps, budget = past_only_steps(study), scaled_budget(study)
    batches = draw_batches(study, steps, counts, seed, most_per_batch=8 * len(study.ids))[:most_batches]
    events = set_truth(study, batches).events
    if not batches:
        return events
    screener = fit_screener(study)
    worlds = [batch_injections(study, batch, shape) for batch, shape in zip(batches, cycle(HEADLINE_SHAPES))]
    _, best = screen_trials(study, worlds, "Trying the screen")
    found = {
        SCREEN: best > budget_threshold(charged_alarms(study, screener.candidates), budget),
        SCREEN_DEFAULT: best > THRESHOLD,
    }
    shape = np.repeat(np.arange(len(batches)) % len(HEADLINE_SHAPES), [len(batch) for batch in batches])
    at_onsets = onset_candidates(study, steps, batches, HEADLINE_SHAPES, [BEST_END])
    real = charge(study, candidate_features(study, steps))
    scores: dict[str, Score] = {
        SINGLE_SERIES: own_step,
        LOGISTIC: fit_logistic(*training_examples(study, steps), SAME_SIGN_FEATURES),
    }
    for name, score in scores.items():
        by_shape = best_step_scores(at_onsets, score, BEST_END, len(events))
        found[name] = by_shape[np.arange(len(events)), shape] > hold_to_budget(real, score, budget).threshold
    return events.assign(**found)


def screen_trials(study: Study, worlds: Sequence[Sequence[Injection]], label: str) -> tuple[Shifts, np.ndarray]:
    """The truth about the worlds' transfers, and the fitted screen's best score for each."""
    truth, scores = run_trials(study, worlds, partial(_detect, Trials(study, fit_screener(study))), label)
    return truth, scores[SCREEN].to_numpy()


def _detect(trials: Trials, injections: Sequence[Injection]) -> dict[str, Shifts]:
    return {SCREEN: trials.candidates(injections)}
