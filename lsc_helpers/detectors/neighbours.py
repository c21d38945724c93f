"""What a substation's neighbours did when it stepped, and the published rules built on that."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from lsc_helpers.detectors.single_series import EndRule, Steps, candidate_steps, step_shifts
from lsc_helpers.detectors.steps import CANDIDATE_FLOOR, peaks
from lsc_helpers.shifts.tables import Shifts
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import HOUR

# One number for each row of `neighbour_features`. Higher is stronger, and `DROPPED` never raises an alarm.
Score = Callable[[pd.DataFrame], np.ndarray]
DROPPED = -np.inf

PARTNER_UNITS = 2.0
BALANCED_RATIO = (0.4, 2.5)
PAIR_WINDOW = 4 * HOUR
PAIR_THRESHOLD = 3.75
PAIR_BALANCE = 0.7


def neighbour_features(
    study: Study, steps: Steps, stamps: np.ndarray, columns: np.ndarray, partner_units: float = PARTNER_UNITS
) -> pd.DataFrame:
    """One row per step. A neighbour's step is its most extreme within one stamp, in its own noise units.

    own_step, opposite_step: the step's size, and the largest opposite one among the neighbours (at least 0).
    partner_ratio: the summed MW of the neighbours that step oppositely by over `partner_units`, over the own MW.
    same_sign_count: how many neighbours step the same way by over `partner_units`.
    common_step: the same-signed step that two neighbours reach, or the only one.
    """
    features = np.zeros((len(stamps), 7))
    # A substation without readings has no noise unit, and must not spoil its neighbours' sums.
    is_mva, unit = study.is_mva, np.nan_to_num(steps.unit)
    for column in np.unique(columns):
        rows, linked = np.flatnonzero(columns == column), study.linked[column]
        own = steps.z[stamps[rows], column]
        features[rows, 0] = np.abs(own)
        if not len(linked):
            continue
        around = np.clip(stamps[rows, None] + [-1, 0, 1], 0, len(steps.z) - 1)
        aligned = steps.z[around[:, :, None], linked] * np.sign(own)[:, None, None]
        opposite, same = np.maximum(-aligned.min(axis=1), 0), np.maximum(aligned.max(axis=1), 0)
        partner_mw = (opposite * (opposite > partner_units)) @ unit[linked]
        features[rows, 1] = opposite.max(axis=1)
        features[rows, 2] = partner_mw / np.maximum(np.abs(own) * unit[column], np.finfo("float32").tiny)
        features[rows, 3] = (same > partner_units).sum(axis=1)
        features[rows, 4] = np.sort(same)[:, -min(2, len(linked))]
        features[rows, 5:] = len(linked), is_mva[linked].any()
    names = ["own_step", "opposite_step", "partner_ratio", "same_sign_count", "common_step"]
    table = pd.DataFrame(features, columns=[*names, "neighbours", "mva_neighbour"])
    return table.assign(stamp=stamps, column=columns)


def candidate_features(study: Study, steps: Steps, floor: float = CANDIDATE_FLOOR) -> pd.DataFrame:
    """`neighbour_features` of every candidate step."""
    return neighbour_features(study, steps, *candidate_steps(steps, floor))


def is_balanced(features: pd.DataFrame) -> np.ndarray:
    """Whether the partners took up about as many MW as the substation itself moved."""
    return np.asarray(features.partner_ratio.between(*BALANCED_RATIO))


def own_step(features: pd.DataFrame) -> np.ndarray:
    """The single-series score (D0M)."""
    return np.asarray(features.own_step)


def gated_step(features: pd.DataFrame) -> np.ndarray:
    """The neighbour gate (D1): the own step, if partners balance it."""
    return np.where(is_balanced(features), features.own_step, DROPPED)


def vetoed_step(features: pd.DataFrame, level: float) -> np.ndarray:
    """The neighbour veto (D2): the own step, unless it has no partner and neighbours share it beyond `level`."""
    return np.where((features.partner_ratio == 0) & (features.common_step > level), DROPPED, features.own_step)


def scored_shifts(steps: Steps, features: pd.DataFrame, score: Score, rule: EndRule = "first return") -> Shifts:
    """The candidates that a score keeps, ranked, each with one leg."""
    shifts = step_shifts(steps, features.stamp.to_numpy(), features.column.to_numpy(), score(features), rule)
    return shifts.where(shifts.events.score > DROPPED)


def neighbour_gate(study: Study, steps: Steps, rule: EndRule = "first return") -> Shifts:
    """Every candidate that partners balance, at the window of `steps`. Its score is its own step in noise units."""
    return scored_shifts(steps, candidate_features(study, steps), gated_step, rule)


def pair_alarm(
    study: Study,
    steps: Steps,
    rule: EndRule = "first return",
    threshold: float = PAIR_THRESHOLD,
    least_balance: float = PAIR_BALANCE,
) -> Shifts:
    """The balanced pair alarm (PG_g70), published for steps measured with `PAIR_WINDOW`.

    Partners must step oppositely by half the threshold, and the smaller of their MW and the own MW must be at least
    `least_balance` of the larger. It is dropped if neighbours step the same way by half the threshold.
    """
    stamps, columns = peaks(steps.z, threshold, steps.window // 2)
    features = neighbour_features(study, steps, stamps, columns, threshold / 2)
    ratio = features.partner_ratio
    even = (ratio >= least_balance) & (ratio * least_balance <= 1)
    kept = features[is_balanced(features) & even & (features.common_step <= threshold / 2) & ~steps.barred[stamps]]
    return scored_shifts(steps, kept, own_step, rule)
