"""Mark a labeller's answers on cards whose truth is known."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from lsc_helpers.evaluation.intervals import Estimate, block_bootstrap, wilson
from lsc_helpers.experiments.labelling.cards import Card, Label
from lsc_helpers.experiments.labelling.known_cards import KnownCard, is_large_and_long
from lsc_helpers.shifts.injection import duration_band, size_band
from lsc_helpers.shifts.tables import typed
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import STAMP, TIME_TYPE

# The published tolerances, in stamps.
ONSET_STAMPS, END_STAMPS, END_SHARE_OF_DURATION, HIT_ONSET_STAMPS = 2, 4, 0.1, 4
MAIN_RECEIVER_SHARE = 0.3

_ANSWER = {
    **{"operation": "str", "sides": object, "closed": TIME_TYPE, "opened": TIME_TYPE},
    **{"answer": "str", "confidence": "str", "visible": bool},
    **{"donor": "str", "receivers": object, "start": TIME_TYPE, "end": TIME_TYPE, "moved_mw": float},
}
_TRUTH = {
    **{"kind": "str", "true_donor": "str", "true_receivers": object, "main_receivers": object},
    **{"true_start": TIME_TYPE, "true_end": TIME_TYPE, "true_mw": float, "share_of_receiving": float, "large": bool},
}


def answer_table(study: Study, cards: Sequence[Card], labels: Sequence[Label]) -> pd.DataFrame:
    """One row per card: its operation, sides and log times, and what the labeller said of it."""
    ids, first, rows = study.ids.to_numpy(), study.times[0], []
    for card, label in zip(cards, labels, strict=True):
        seen: tuple = ("", (), pd.NaT, pd.NaT, np.nan)
        if label.visible:
            who = "" if label.donor is None else ids[label.donor], tuple(ids[list(label.receivers)])
            seen = (*who, first + label.start * STAMP, first + label.end * STAMP, label.moved_mw[1])
        logged = card.operation, tuple(ids[list(card.sides)]), card.closed, card.opened
        rows.append((*logged, label.visibility, label.confidence, label.visible, *seen))
    return typed(pd.DataFrame(rows, columns=list(_ANSWER)), _ANSWER)


def truth_table(study: Study, known: Sequence[KnownCard]) -> pd.DataFrame:
    """One row per card: what was injected. As published, there is no main receiver if any load went unmetered."""
    ids, first, rows = study.ids.to_numpy(), study.times[0], []
    for each in known:
        held: tuple = ("", (), (), pd.NaT, pd.NaT, np.nan, np.nan, False)
        if truth := each.injection:
            receivers, weights = ids[list(truth.route.receivers)], np.array(truth.route.weights)
            main = receivers[(weights >= MAIN_RECEIVER_SHARE) & np.isclose(weights.sum(), 1)]
            held = (ids[truth.route.donor], tuple(receivers), tuple(main))
            held += (first + truth.start * STAMP, first + truth.end * STAMP)
            held += (truth.moved_mw, truth.share_of_receiving, is_large_and_long(truth))
        rows.append((each.kind, *held))
    return typed(pd.DataFrame(rows, columns=list(_TRUTH)), _TRUTH)


def marked(study: Study, known: Sequence[KnownCard], labels: Sequence[Label]) -> pd.DataFrame:
    """Each card's truth beside the answer, and what the answer got right. Cards are numbered from 1."""
    rows = truth_table(study, known).join(answer_table(study, [each.card for each in known], labels))
    onset_error, stamps = (rows.start - rows.true_start).abs() / STAMP, (rows.true_end - rows.true_start) / STAMP
    end_right = (rows.end - rows.true_end).abs() / STAMP <= np.maximum(END_STAMPS, END_SHARE_OF_DURATION * stamps)
    return rows.assign(
        stamps=stamps,
        metered_receiver=rows.true_receivers.map(len).astype(bool),
        onset_right=onset_error <= ONSET_STAMPS,
        end_right=end_right,
        nearer=onset_error < (rows.start - rows.closed.dt.floor(STAMP)).abs() / STAMP,
        hit=(onset_error <= HIT_ONSET_STAMPS) & end_right,
        mw_error=(rows.moved_mw.fillna(0) / rows.true_mw - 1).abs().where(rows.visible),
    ).set_axis(pd.RangeIndex(1, len(rows) + 1, name="card"))


def each_receiver(answers: pd.DataFrame, column: str, among: str) -> pd.DataFrame:
    """A row for each `receiver` in one column of tuples, and whether it `is_among` those of another column."""
    rows = answers.assign(receiver=answers[column]).explode("receiver").dropna(subset="receiver")
    return rows.assign(is_among=np.array([a in b for a, b in zip(rows.receiver, rows[among], strict=True)], bool))


def share_row(hits: pd.Series) -> dict[str, float]:
    """hits, total, and their ratio with its Wilson interval."""
    return {"hits": hits.sum(), "total": len(hits), **wilson(hits.sum(), len(hits))._asdict()}


def measure(answers: pd.DataFrame) -> pd.DataFrame:
    """From `marked`, each check but kappa: value, low, high and, for a share, hits and total."""
    placebos, injected, jittered = (answers[answers.kind == kind] for kind in ("placebo", "injected", "jittered"))
    found = injected[injected.visible]
    rows = {
        "placebo_visible": share_row(placebos.visible),
        "placebo_conserved": share_row(placebos.answer == "conserved"),
        "recall_planned": share_row(injected.visible[injected.large]),
        "recall": share_row(large_and_long(answers).visible),
        "onset": share_row(found.onset_right),
        "end": share_row(found.end_right),
        "mw_error": _median(found.mw_error.to_numpy())._asdict(),
        "receivers_named": share_row(each_receiver(found, "main_receivers", "receivers").is_among),
        "receivers_right": share_row(each_receiver(found, "receivers", "true_receivers").is_among),
        "jittered": share_row(jittered.nearer[jittered.visible]),
        "event_f1": _event_f1(pd.concat([placebos, injected, jittered]))._asdict(),
    }
    return pd.DataFrame(rows).T.astype(float)


def large_and_long(answers: pd.DataFrame) -> pd.DataFrame:
    """The planned and the further cards in the headline band."""
    return answers[answers.large & (answers.kind != "jittered")]


def _median(values: np.ndarray) -> Estimate:
    """Its interval is the Wilson interval of one half, read off the sorted values."""
    if not len(values):
        return Estimate(np.nan, np.nan, np.nan)
    spread = wilson(len(values) // 2, len(values))
    return Estimate(*np.quantile(values, [0.5, spread.low, 1 - spread.low]).tolist())


def _event_f1(answers: pd.DataFrame) -> Estimate:
    rows = answers[["hit", "visible"]].assign(event=answers.kind != "placebo")
    return block_bootstrap(rows, np.arange(len(rows)), lambda total: 2 * total.hit / (total.visible + total.event))


def kappa(first: Collection[object], second: Collection[object]) -> Estimate:
    """Cohen's kappa between two labellers' classes of the same cards, with a bootstrap over the cards."""
    classes = list(dict.fromkeys([*first, *second]))
    rows = pd.DataFrame({"agree": [a == b for a, b in zip(first, second, strict=True)], "cards": 1})
    for place, name in enumerate(classes):
        rows[f"first {place}"], rows[f"second {place}"] = ([each == name for each in run] for run in (first, second))

    def statistic(total: pd.DataFrame) -> pd.Series:
        chance = sum(total[f"first {place}"] * total[f"second {place}"] for place in range(len(classes)))
        return (total.agree * total.cards - chance) / (total.cards**2 - chance)

    return block_bootstrap(rows, np.arange(len(rows)), statistic)


def band_recall(answers: pd.DataFrame) -> pd.DataFrame:
    """Recall in each band of size and duration, with the columns of `share_row`. Jittered cards are left out."""
    injected = answers[answers.kind.isin(["injected", "large"])]
    sizes, durations = size_band(injected.share_of_receiving), duration_band(injected.stamps)
    rows = [
        {"size": size, "duration": duration, **share_row(injected.visible[(sizes == size) & (durations == duration)])}
        for size in sizes.categories
        for duration in durations.categories
    ]
    return pd.DataFrame(rows).set_index(["size", "duration"])
