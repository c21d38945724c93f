"""Why an event got its score: what the models read, and what the rules then did."""

from collections.abc import Iterable, Iterator

import pandas as pd

from lsc_helpers.screening.columns import COLUMNS
from lsc_helpers.screening.models import shipped_models
from lsc_helpers.screening.rules import SCORE_RULES
from lsc_helpers.screening.table import Table
from lsc_helpers.screening.weighing import UNMETERED

PATH = ("at_log", "first_odds", "lift", "odds", "pooled_odds", "calibrated")


def explain(event: Table, ids: pd.Index) -> pd.DataFrame:
    """From one row of `Screener.table`: what stepped, the path to the score, and then every feature.

    ranker, calibrator: the log-odds that the model would lose if that feature alone had its mean value in training.
    Features that say the same thing stand in for each other, so the effects do not add up to the odds.
    """
    models = shipped_models()
    effects = pd.DataFrame({"ranker": models.ranker.effects(event), "calibrator": models.calibrator.effects(event)})
    weightiest = effects.drop(list(PATH), errors="ignore").abs().max(axis=1).sort_values(ascending=False).index
    rows = [
        *_what_stepped(event, ids),
        *_declared(event, PATH),
        *_rules_applied(event),
        *_declared(event, ["score", "chance", *weightiest]),
    ]
    described = pd.DataFrame(rows, columns=["name", "value", "unit", "meaning"]).set_index("name").join(effects)
    return described.astype({"value": float})[["value", "unit", "ranker", "calibrator", "meaning"]]


def _what_stepped(event: Table, ids: pd.Index) -> Iterator[tuple]:
    for column, mw, z in zip(event["members"][0], event["legs"][0], event["leg_z"][0], strict=True):
        if column != UNMETERED:
            role = "the lead" if column == event["lead"][0] else "a partner"
            yield f"step at {ids[column]}", mw, "MW", f"It is {z:.1f} standard errors, at {role}"
    edges = ["onset"] if event["is_open"][0] else ["onset", "return"]
    for edge, mw, z in zip(edges, event["edge_mw"][0], event["edge_z"][0], strict=False):
        yield edge, mw, "MW", f"What this edge alone says was moved. It is {z:.1f} standard errors"


def _declared(event: Table, names: Iterable[str]) -> list[tuple]:
    return [(name, event[name][0], *COLUMNS[name]) for name in names if name in event]


def _rules_applied(event: Table) -> Iterator[tuple]:
    score = event["calibrated"]
    for rule in SCORE_RULES:
        before, score = score, rule(event | {"score": score})
        if score != before:
            yield f"rule: {rule.__name__}", (score - before)[0], "log-odds added", " ".join(str(rule.__doc__).split())
