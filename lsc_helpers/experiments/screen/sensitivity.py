"""The smallest shift that the screen finds at each substation, from injections into its own readings."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from lsc_helpers.experiments.screen.protocol import screen_trials
from lsc_helpers.screening.screener import THRESHOLD
from lsc_helpers.shifts.placing import Mix, TransferKind, scatter
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY

SHARES = (0.06, 1.0)
# Losses that came much more often would make the substation look like a large customer's, which the screen discounts.
SPACING, CLEARANCE = 120 * DAY, 9 * DAY
# Far from the ablation's worlds.
FIRST_WORLD = 2000
LEAST_TRIES = 12


def sensitivity_trials(study: Study, durations: Mapping[str, int], worlds: int, seed: int) -> pd.DataFrame:
    """One row per injected loss of load: substation, duration, moved_mw, and whether it raised an alarm.

    No receiver is metered, which is the hardest case. `durations` gives stamps by name.
    """
    kinds = tuple(TransferKind(1, (stamps, stamps), SHARES) for stamps in durations.values())
    mix = Mix(kinds, min(SPACING, len(study.times) // 3), CLEARANCE)
    unlinked = dict.fromkeys(range(len(study.ids)), np.empty(0, int))
    drawn = [scatter(study.power.to_numpy(), unlinked, mix, [FIRST_WORLD + world, seed]) for world in range(worlds)]
    truth, best = screen_trials(study, drawn)
    events = truth.events.reindex(columns=["stamps", "moved_mw"])
    return pd.DataFrame(
        {
            "substation": truth.legs.substation,
            "duration": events.stamps.map({stamps: name for name, stamps in durations.items()}),
            "moved_mw": events.moved_mw,
            "found": best.screen > THRESHOLD,
        }
    )


def smallest_found(mw: np.ndarray, found: np.ndarray, chance: float) -> float:
    """The MW at which a logistic curve through the trials reaches `chance`. NaN if no size tried reaches it."""
    if len(mw) < LEAST_TRIES or not found.any():
        return np.nan
    if found.all():
        return float(mw.min())
    # Heavy weights make the penalty slight, and need no option that scikit-learn is renaming.
    curve = LogisticRegression().fit(np.log(mw)[:, None], found, np.full(len(mw), 30))
    slope = curve.coef_[0, 0]
    log_mw = (logit(chance) - curve.intercept_[0]) / slope if slope > 0 else np.inf
    return float(max(np.exp(log_mw), mw.min())) if log_mw <= np.log(mw.max()) else np.nan
