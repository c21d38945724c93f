"""The smallest shift that the screen finds at each substation, from injections into its own readings."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from lsc_helpers.evaluation.recall import best_scores
from lsc_helpers.runtime.cache import cached
from lsc_helpers.runtime.parallel import parallel_map
from lsc_helpers.screening.practice import practice_transfer
from lsc_helpers.screening.screener import fit_screener
from lsc_helpers.screening.trials import Trials
from lsc_helpers.shifts.injection import Route, injected_shifts
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY

SHARES = (0.04, 1.0)
GAP = (9 * DAY, 14 * DAY)
LEAST_TRIES = 12


@cached
def sensitivity_trials(study: Study, durations: Mapping[str, int], worlds: int, seed: int) -> pd.DataFrame:
    """One row per injected loss of load: substation, duration, moved_mw, and whether it raised an alarm.

    No receiver is metered, which is the hardest case. `durations` gives stamps by name.
    """
    trial = partial(_try_world, Trials(study, fit_screener(study)), durations, seed)
    return pd.concat(parallel_map(trial, range(worlds), "Sensitivity"), ignore_index=True)


def smallest_found(mw: np.ndarray, found: np.ndarray, chance: float) -> float:
    """The MW at which a logistic curve through the trials reaches `chance`. NaN if no size tried reaches it."""
    if len(mw) < LEAST_TRIES or not found.any():
        return np.nan
    if found.all():
        return float(mw.min())
    curve = LogisticRegression(C=30).fit(np.log(mw)[:, None], found)
    slope = curve.coef_[0, 0]
    log_mw = (logit(chance) - curve.intercept_[0]) / slope if slope > 0 else np.inf
    return float(max(np.exp(log_mw), mw.min())) if log_mw <= np.log(mw.max()) else np.nan


def _try_world(trials: Trials, durations: Mapping[str, int], seed: int, world: int) -> pd.DataFrame:
    study, rng = trials.study, np.random.default_rng([seed, world])
    power, injections, names = study.power.to_numpy(), [], []
    for column in range(power.shape[1]):
        end = -int(rng.integers(GAP[0] - DAY))
        while (start := end + int(rng.integers(*GAP))) < len(power):
            name = list(durations)[rng.integers(len(durations))]
            end = start + durations[name]
            readings = power[start - 1 : end + 1, column]
            if end + DAY < len(power) and np.isfinite(readings).all() and readings.mean() > 0:
                share = np.exp(rng.uniform(*np.log(SHARES)))
                injections.append(practice_transfer(rng, power, Route(column), start, end, share))
                names.append(name)
    truth = injected_shifts(study.power, injections)
    found = best_scores(trials.candidates(injections), truth, study.times[-1]) > trials.screener.threshold
    return pd.DataFrame(
        {"substation": truth.legs.substation, "duration": names, "moved_mw": truth.events.moved_mw, "found": found}
    )
