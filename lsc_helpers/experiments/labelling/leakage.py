"""Can two sets of cards be told apart without looking at the power?"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.model_selection import StratifiedGroupKFold, cross_val_predict

from lsc_helpers.experiments.labelling.cards import Card
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY, HOUR

FOLDS = 5
LEAST_OPERATIONS = 2 * FOLDS
DAYTIME_HOURS = (6, 21)


class Separation(NamedTuple):
    """A classifier's out-of-fold area under the ROC curve, and the chance of one as large if the sets were alike.

    column: the one that differs most by itself.
    """

    auc: float
    p_value: float
    column: str


def card_metadata(study: Study, cards: Sequence[Card]) -> pd.DataFrame:
    """What a card shows besides its power values, indexed by the operation that lent it."""
    power, is_mva = study.power.to_numpy(), study.is_mva
    closed, opened = (
        pd.to_datetime([getattr(card, edge) for card in cards], utc=True).tz_convert(study.timezone)
        for edge in ("closed", "opened")
    )
    columns = {
        "the minute of the close": closed.minute % 30,
        "the minute of the open": opened.minute % 30,
        "the hour of the close": closed.hour,
        "the hour of the open": opened.hour,
        "closed at night": (closed.hour < DAYTIME_HOURS[0]) | (closed.hour > DAYTIME_HOURS[1]),
        "weekday": closed.day_of_week,
        "month": closed.month,
        "hours": [card.stamps / HOUR for card in cards],
        "side B metered": [len(card.sides) == 2 for card in cards],
        "MVA sides": [is_mva[list(card.sides)].mean() for card in cards],
        "neighbours": [len(card.columns) - len(card.sides) for card in cards],
        "readings missing": [np.isnan(card.window(power, DAY)[:, : len(card.sides)]).mean() for card in cards],
    }
    return pd.DataFrame(
        {name: np.asarray(values, float) for name, values in columns.items()}, [card.operation for card in cards]
    )


def separation(first: pd.DataFrame, second: pd.DataFrame) -> Separation:
    """How well `card_metadata` tells two sets apart. One operation's cards share a fold, as they are near copies."""
    if min(first.index.nunique(), second.index.nunique()) < LEAST_OPERATIONS:
        return Separation(np.nan, np.nan, "")
    both = pd.concat([first, second])
    in_first = np.arange(len(both)) < len(first)
    forest = ExtraTreesClassifier(60, min_samples_leaf=5, class_weight="balanced", random_state=0)
    folds = StratifiedGroupKFold(FOLDS, shuffle=True, random_state=0)
    odds = cross_val_predict(forest, both, in_first, groups=both.index, cv=folds, method="predict_proba")[:, 1]
    test = mannwhitneyu(odds[in_first], odds[~in_first], alternative="greater")
    column = first.columns[np.nan_to_num(mannwhitneyu(first, second, method="asymptotic").pvalue, nan=1).argmin()]
    return Separation(float(test.statistic) / (len(first) * len(second)), float(test.pvalue), column)
