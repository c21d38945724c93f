"""The ranker that calibrates itself: injected transfers against the network's own proposals."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
import xgboost

from lsc_helpers.runtime.parallel import parallel_map
from lsc_helpers.screening.proposals import RECENT
from lsc_helpers.screening.table import Table, stack, take
from lsc_helpers.study.time import DAY

HoldOut = Literal["month", "substation"]

# Each feature may only raise (1) or lower (-1) the score. Real transfers sit among the negatives, and a model that
# was free to bend would learn to reject the clearest of them.
FEATURES = {
    "edges": {
        **dict.fromkeys(["evidence", "joint_z", "weaker_edge", "stronger_edge", "lead_edge", "edge_ratio", "share"], 1),
        **dict.fromkeys(["donor_z", "second_z", "receiver_odds"], 1),
        **dict.fromkeys(["edge_mismatch", "gains_alone", "misfit", "holiday", "fleet_share"], -1),
        **dict.fromkeys(["stamps", "is_open", "ramp"], 0),
    },
    "levels": {
        **{f"{window}_step{form}": 1 for window in ("hours", "day", "week") for form in ("", "_z", "_mean")},
        **{"held": 1, "least_held": 1, "level_off_normal": 1, "level_after": -1},
    },
    "rivals": {
        **dict.fromkeys(["edge_over_tail", "mw_over_tail", "pair_fit", "pair_margin"], 1),
        **{"hours_prominence": 1, "day_prominence": 1},
        **dict.fromkeys(["tail_z", "return_inside", "onset_inside", "rival_nearby", "rival_hours"], -1),
        **{"daily_repeat": -1, "busy": -1},
    },
}
FOLDS = 3
FOLD_STAMPS = 30 * DAY
ROUNDS = 110
SETTINGS = {"objective": "binary:logistic", "max_depth": 6, "eta": 0.14, "min_child_weight": 1, "colsample_bynode": 0.4}
BINS = 64
MISUSED_EDGE_WEIGHT = 0.3
MOST_NEGATIVES = 45_000
LEAST_POSITIVES = 20
# A miss costs more the more it moves, the longer it lasts, and if it is still going on. These are in log-odds.
PER_LOG_MW = 0.5
LONG_BONUS, LONG = 0.7, 14 * DAY
RECENT_OPEN_BONUS = 1.5
# The models see few examples of rare kinds, and must not hide one that anybody could see.
PLAIN_BONUS = 2.5
# A step that the whole fleet makes, or a lone one that begins and ends on a holiday, is not switching.
FLEET_SHARE = 0.5
LONGEST_HOLIDAY = 12 * DAY
FLEET_PENALTY = 10
HOLIDAY_PENALTY = 3


@dataclass(frozen=True)
class Ranker:
    """One model per fold, each scoring only the months (or substations) that it did not train on."""

    features: dict[str, int]
    hold_out: HoldOut
    models: list[xgboost.Booster | None]
    typical_mw: float

    def score(self, table: Table) -> np.ndarray:
        """Log-odds that each event is a transfer, up to a constant, leaning to those that would cost most to miss."""
        scores, fold = rule_of_thumb(table), _fold(table, self.hold_out)
        for number, model in enumerate(self.models):
            rows = fold == number
            if model is not None and rows.any():
                inputs = feature_matrix(table, list(self.features))[rows]
                scores[rows] = model.inplace_predict(inputs, predict_type="margin", base_margin=scores[rows])
        scores += PER_LOG_MW * np.log(table["mw"] / self.typical_mw)
        scores += np.where(
            table["is_open"], RECENT_OPEN_BONUS * (table["stamps"] < RECENT), LONG_BONUS * (table["stamps"] > LONG)
        )
        scores += PLAIN_BONUS * is_plain(table)
        on_holiday = (table["holiday"] == 2) & (table["stamps"] <= LONGEST_HOLIDAY) & (table["edge_over_tail"] < 1)
        alone = (table["members"] >= 0).sum(axis=1) == 1
        fleet_wide = np.abs(table["fleet_share"]) > FLEET_SHARE
        scores -= HOLIDAY_PENALTY * (on_holiday & alone)
        return np.where(fleet_wide, np.minimum(scores, 0) - FLEET_PENALTY, scores)


def is_plain(table: Table) -> np.ndarray:
    """Edges far beyond the substation's other steps, and a level that holds between them."""
    edges = (table["lead_edge"] > 8) & (table["edge_over_tail"] > 2) & ~(table["edge_ratio"] < 0.5)
    level = (table["day_step"] > 0.6) & (table["least_held"] > 0.35) & (table["level_off_normal"] > 0.2)
    return np.asarray(edges & level & (np.maximum(table["return_inside"], table["onset_inside"]) < 0.5))


def feature_matrix(table: Table, names: Sequence[str]) -> np.ndarray:
    return np.column_stack([table[name] for name in names])


def rule_of_thumb(table: Table) -> np.ndarray:
    """Where the models start from, and all there is where a record is too short to learn on."""
    edges = np.log(np.clip(table["weaker_edge"], 0.5, 12)) + np.log(np.clip(table["edge_over_tail"], 0.2, 3))
    level = np.clip(table["day_step"], 0, 0.8) + np.clip(table["least_held"], 0, 0.6)
    mismatch = np.minimum(np.nan_to_num(table["edge_mismatch"], nan=2), 4)
    return np.asarray(1.5 * edges + 2 * level - 0.7 * mismatch - 7, "float32")


def fit_ranker(real: Table, examples: Table, hold_out: HoldOut, groups: Sequence[str] = tuple(FEATURES)) -> Ranker:
    """Positives are the injected transfers in `examples`. Its other rows and all of `real` are negatives."""
    features = {name: direction for group in groups for name, direction in FEATURES[group].items()}
    positive = examples["true_mw"] > 0
    typical_mw = float(np.median(examples["true_mw"][positive])) if positive.any() else 1.0
    if not features:
        return Ranker(features, hold_out, [], typical_mw)
    real = take(real, np.arange(0, len(real["start"]), 1 + len(real["start"]) // MOST_NEGATIVES))
    examples = stack(
        [
            real | {"label": np.zeros(len(real["start"])), "weight": np.ones(len(real["start"]))},
            examples | {"label": positive, "weight": np.where(positive, 1, MISUSED_EDGE_WEIGHT)},
        ]
    )
    models = parallel_map(partial(_fit_fold, examples, features, hold_out), range(FOLDS), "Ranker")
    return Ranker(features, hold_out, list(models), typical_mw)


def _fold(table: Table, hold_out: HoldOut) -> np.ndarray:
    return np.asarray((table["start"] // FOLD_STAMPS if hold_out == "month" else table["lead"]) % FOLDS)


def _fit_fold(examples: Table, features: dict[str, int], hold_out: HoldOut, fold: int) -> xgboost.Booster | None:
    train = take(examples, _fold(examples, hold_out) != fold)
    if min(train["label"].sum(), (train["label"] == 0).sum()) < LEAST_POSITIVES:
        return None
    inputs = feature_matrix(train, list(features))
    matrix = partial(xgboost.QuantileDMatrix, max_bin=BINS, nthread=1)
    # Bin edges come from a sample that is rich in positives: quicker, and finer where it matters.
    edges = matrix(inputs[(train["label"] > 0) | (np.arange(len(inputs)) % 6 == 0)])
    data = matrix(inputs, train["label"], weight=train["weight"], base_margin=rule_of_thumb(train), ref=edges)
    settings = SETTINGS | {"max_bin": BINS, "nthread": 1, "monotone_constraints": tuple(features.values())}
    return xgboost.train(settings, data, ROUNDS)
