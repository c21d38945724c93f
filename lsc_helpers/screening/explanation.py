"""Why an event got its score: what the models read, and what the rules then did."""

import numpy as np
import pandas as pd

from lsc_helpers.screening.columns import COLUMNS
from lsc_helpers.screening.models import shipped_models
from lsc_helpers.screening.rules import SCORE_RULES

PATH = ("odds", "pooled_odds", "calibrated")


def explain(event: pd.Series) -> pd.DataFrame:
    """From one row of `Screener.features`: the path from the ranker's odds to the score, then every feature.

    ranker, calibrator: the log-odds that the model would lose if that feature alone had its mean value in training.
    Features that say the same thing stand in for each other, so the effects do not add up to the odds.
    """
    table, models = {name: np.array([value]) for name, value in event.items()}, shipped_models()
    path = [(name, event[name], *COLUMNS[name]) for name in PATH]
    score = table["calibrated"]
    for rule in SCORE_RULES:
        before, score = score, rule(table | {"score": score})
        if score != before:
            reason = " ".join(str(rule.__doc__).split())
            path.append((f"rule: {rule.__name__}", (score - before).item(), "log-odds added", reason))
    path += [(name, event[name], *COLUMNS[name]) for name in ("score", "chance")]

    effects = pd.DataFrame({"ranker": models.ranker.effects(table), "calibrator": models.calibrator.effects(table)})
    order = effects.drop(list(PATH), errors="ignore").abs().max(axis=1).sort_values(ascending=False).index
    rows = path + [(name, event[name], *COLUMNS[name]) for name in order]
    described = pd.DataFrame(rows, columns=["name", "value", "unit", "meaning"]).set_index("name").join(effects)
    return described.astype({"value": float})[["value", "unit", "ranker", "calibrator", "meaning"]]
