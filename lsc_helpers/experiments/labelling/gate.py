"""Score a labeller on cards with known answers."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field

from lsc_helpers.evaluation.intervals import Estimate, block_bootstrap, wilson
from lsc_helpers.experiments.labelling.cards import Label
from lsc_helpers.experiments.labelling.known_cards import KnownCard, is_large_and_long
from lsc_helpers.runtime.settings import Settings
from lsc_helpers.shifts.injection import duration_band, size_band

Verdict = Literal["supported", "partly supported", "not supported", "not measurable"]

# The published tolerances, in stamps.
ONSET_STAMPS, END_STAMPS, END_SHARE_OF_DURATION, HIT_ONSET_STAMPS = 2, 4, 0.1, 4
MAIN_RECEIVER_SHARE = 0.3

CHECKS = {
    "placebo_visible": "Placebos labelled visible",
    "placebo_conserved": "Placebos labelled conserved",
    "recall_planned": "Recall, large and long",
    "recall": "Recall with the further cards",
    "onset": "Onset within 1 hour",
    "end": "End within 2 hours or 10%",
    "mw_error": "Median relative MW error",
    "receivers_named": "Main receivers named",
    "receivers_right": "Named receivers right",
    "jittered": "Jittered: true onset chosen",
    "event_f1": "Event F1",
    "kappa": "Kappa of two labellers",
}
RECALL_CHECKS = ["recall_planned", "recall"]
UPPER_LIMITS = ["placebo_visible", "placebo_conserved", "mw_error"]

_OUTCOMES = {
    **dict.fromkeys(["visible", "conserved", "large", "metered_receiver", "onset", "end", "nearer", "hit"], bool),
    **dict.fromkeys(["share_of_receiving", "stamps", "mw_error"], float),
    **dict.fromkeys(
        ["main_receivers", "main_named", "unlogged_receivers", "unlogged_named", "named", "named_right"], int
    ),
    "kind": "str",
}


class Bars(Settings):
    """Pre-registered limits, named as in `CHECKS`. Event F1 must reach the rules' own."""

    placebo_visible: float = Field(ge=0, le=1)
    placebo_conserved: float = Field(ge=0, le=1)
    recall: float = Field(ge=0, le=1)
    onset: float = Field(ge=0, le=1)
    end: float = Field(ge=0, le=1)
    mw_error: float = Field(ge=0)
    receivers_named: float = Field(ge=0, le=1)
    receivers_right: float = Field(ge=0, le=1)
    jittered: float = Field(ge=0, le=1)
    kappa: float = Field(ge=-1, le=1)


def outcomes(known: Sequence[KnownCard], labels: Sequence[Label]) -> pd.DataFrame:
    """One row per card: what it held, and what the label got right."""
    rows = [_outcome(each, label) for each, label in zip(known, labels, strict=True)]
    blank = {name: np.nan if kind is float else 0 for name, kind in _OUTCOMES.items()}
    return pd.DataFrame([blank | row for row in rows], columns=list(_OUTCOMES)).astype(_OUTCOMES)


def _outcome(known: KnownCard, label: Label) -> dict[str, object]:
    row: dict[str, object] = {
        "kind": known.kind,
        "visible": label.visible,
        "conserved": label.visibility == "conserved",
    }
    if (truth := known.injection) is None:
        return row
    stamps, route = truth.end - truth.start, truth.route
    row |= {"large": is_large_and_long(truth), "metered_receiver": bool(route.receivers)}
    row |= {"share_of_receiving": truth.share_of_receiving, "stamps": stamps}
    if not label.visible:
        return row
    onset_error = abs(label.start - truth.start)
    end_agrees = abs(label.end - truth.end) <= max(END_STAMPS, END_SHARE_OF_DURATION * stamps)
    main = {name for name, share in zip(route.receivers, route.weights, strict=True) if share >= MAIN_RECEIVER_SHARE}
    # As published, a card where any of the load went unmetered does not count towards receivers named.
    main = main if np.isclose(sum(route.weights), 1) else set()
    return row | {
        "onset": onset_error <= ONSET_STAMPS,
        "end": end_agrees,
        "nearer": onset_error < abs(label.start - known.card.start),
        "hit": onset_error <= HIT_ONSET_STAMPS and end_agrees,
        "mw_error": abs(np.nan_to_num(label.moved_mw[1]) / truth.moved_mw - 1),
        "main_receivers": len(main),
        "main_named": len(main & label.receivers.keys()),
        "unlogged_receivers": len(unlogged := main - set(known.card.sides)),
        "unlogged_named": len(unlogged & label.receivers.keys()),
        "named": len(label.receivers),
        "named_right": len(label.receivers.keys() & route.receivers),
    }


def share_row(hits: pd.Series, totals: pd.Series | None = None) -> dict[str, float]:
    """hits, total, and their ratio with its Wilson interval. Without `totals`, each row counts once."""
    hit_count, total = int(hits.sum()), len(hits) if totals is None else int(totals.sum())
    return {"hits": hit_count, "total": total, **wilson(hit_count, total)._asdict()}


def measure(scored: pd.DataFrame) -> pd.DataFrame:
    """From `outcomes`, each check but kappa: value, low, high and, for a share, hits and total."""
    placebos, injected, jittered = (scored[scored.kind == kind] for kind in ("placebo", "injected", "jittered"))
    found = injected[injected.visible]
    rows = {
        "placebo_visible": share_row(placebos.visible),
        "placebo_conserved": share_row(placebos.conserved),
        "recall_planned": share_row(injected.visible[injected.large]),
        "recall": share_row(large_and_long(scored).visible),
        "onset": share_row(found.onset),
        "end": share_row(found.end),
        "mw_error": _median(found.mw_error.to_numpy())._asdict(),
        "receivers_named": share_row(found.main_named, found.main_receivers),
        "receivers_right": share_row(found.named_right, found.named),
        "jittered": share_row(jittered.nearer[jittered.visible]),
        "event_f1": _event_f1(scored[scored.kind != "large"])._asdict(),
    }
    return pd.DataFrame(rows).T.astype(float)


def large_and_long(scored: pd.DataFrame) -> pd.DataFrame:
    """The planned and the further cards in the headline band."""
    return scored[scored.large & (scored.kind != "jittered")]


def _median(values: np.ndarray) -> Estimate:
    """Its interval is the Wilson interval of one half, read off the sorted values."""
    if not len(values):
        return Estimate(np.nan, np.nan, np.nan)
    spread = wilson(len(values) // 2, len(values))
    return Estimate(*np.quantile(values, [0.5, spread.low, 1 - spread.low]).tolist())


def _event_f1(scored: pd.DataFrame) -> Estimate:
    rows = scored[["hit", "visible"]].assign(event=scored.kind != "placebo")
    return block_bootstrap(rows, np.arange(len(rows)), lambda total: 2 * total.hit / (total.visible + total.event))


def kappa(first: Sequence[object], second: Sequence[object]) -> Estimate:
    """Cohen's kappa between two labellers' classes of the same cards, with a bootstrap over the cards."""
    classes = list(dict.fromkeys([*first, *second]))
    rows = pd.DataFrame({"agree": [a == b for a, b in zip(first, second, strict=True)], "cards": 1})
    for place, name in enumerate(classes):
        rows[f"first {place}"], rows[f"second {place}"] = ([each == name for each in run] for run in (first, second))

    def statistic(total: pd.DataFrame) -> pd.Series:
        chance = sum(total[f"first {place}"] * total[f"second {place}"] for place in range(len(classes)))
        return (total.agree * total.cards - chance) / (total.cards**2 - chance)

    return block_bootstrap(rows, np.arange(len(rows)), statistic)


def judge(measured: pd.DataFrame, bars: Bars, rules_f1: float) -> pd.DataFrame:
    """`measured` with each check's `bar`, and whether its point estimate `met` it. What was not measured did not."""
    limits = pd.Series({**bars.model_dump(), "recall_planned": bars.recall, "event_f1": rules_f1})[measured.index]
    met = (measured.value <= limits).where(measured.index.isin(UPPER_LIMITS), measured.value >= limits)
    return measured.assign(bar=limits, met=met)


def verdict(judged: pd.DataFrame) -> Verdict:
    """Supported with every bar met, and partly with all but recall. A check with no card to judge fails nothing,
    unless it is the placebos or recall, or the labeller found nothing."""
    if judged.value[["placebo_visible", "recall"]].isna().any():
        return "not measurable"
    if not judged.total["onset"]:
        return "not supported"
    failed = judged.index[~judged.met & judged.value.notna()]
    return "supported" if failed.empty else "partly supported" if failed.isin(RECALL_CHECKS).all() else "not supported"


def band_recall(scored: pd.DataFrame) -> pd.DataFrame:
    """Recall in each band of size and duration, with the columns of `share_row`. Jittered cards are left out."""
    injected = scored[scored.kind.isin(["injected", "large"])]
    sizes, durations = size_band(injected.share_of_receiving), duration_band(injected.stamps)
    rows = [
        {"size": size, "duration": duration, **share_row(injected.visible[(sizes == size) & (durations == duration)])}
        for size in sizes.categories
        for duration in durations.categories
    ]
    return pd.DataFrame(rows).set_index(["size", "duration"])
