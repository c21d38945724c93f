"""The published rules labeller, with its thresholds unchanged."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from lsc_helpers.detectors.steps import step
from lsc_helpers.experiments.labelling.cards import SEARCH, Card, Label
from lsc_helpers.experiments.labelling.excess import MARGIN, CardExcess, Excess
from lsc_helpers.runtime.cache import cached
from lsc_helpers.study.model import Study

# Percentiles among quiet days.
CLOSE, OPEN, ONE_SIDED, RECEIVER, CONFIDENT = 0.97, 0.90, 0.985, 0.95, 0.995
BALANCE = (0.35, 2.8)
TIMING_WINDOW = 6


@cached
def rules_labels(study: Study, cards: Sequence[Card]) -> list[Label]:
    excess = Excess(study)
    return [rules_label(excess.of(card), study.linked) for card in cards]


def rules_label(measured: CardExcess, linked: Sequence[np.ndarray]) -> Label:
    card, close = measured.card, measured.close
    if np.isnan(close.percentile[: len(card.sides)]).all():
        return Label("unassessable", "low")
    used = _stepping_sides(measured)
    if not used:
        return Label("not_visible")
    start, end = _timing(measured, used)
    falling = [card.sides[side] for side in used if close.mw[side] < 0]
    if falling:
        rising = np.isin(card.columns, [*linked[falling[0]], *card.sides]) & (close.mw > 0)
        gains = np.where(rising & (close.percentile >= RECEIVER), close.mw, 0)
        receivers = {int(card.columns[place]): float(gains[place] / gains.sum()) for place in np.flatnonzero(gains)}
    else:
        receivers = {card.sides[used[0]]: 1.0}
    excess = measured.excess[MARGIN + start - card.start : MARGIN + end - card.start, used]
    moved = (excess * np.sign(close.mw[used])).mean(axis=1) if len(used) == 2 else np.abs(excess[:, 0])
    return Label(
        "conserved" if len(used) == 2 else "one_sided",
        "high" if (close.percentile[used] > CONFIDENT).all() else "medium",
        start,
        end,
        donor=falling[0] if falling else None,
        receivers=receivers,
        moved_mw=tuple(pd.Series(moved).quantile([0.1, 0.5, 0.9])),
    )


def _stepping_sides(measured: CardExcess) -> list[int]:
    """Both sides of a conserved transfer, the stronger side of a one-sided step, or none."""
    count = len(measured.card.sides)
    mw, percentile = measured.close.mw[:count], measured.close.percentile[:count]
    reverses = (mw * measured.open.mw[:count] < 0) & (measured.open.percentile[:count] >= OPEN)
    if count == 2 and (reverses & (percentile >= CLOSE)).all() and BALANCE[0] <= -mw[0] / mw[1] <= BALANCE[1]:
        return [0, 1]
    alone = np.flatnonzero(reverses & (percentile >= ONE_SIDED)).tolist()
    return sorted(alone, key=lambda side: (percentile[side], abs(mw[side])))[-1:]


def _timing(measured: CardExcess, used: list[int]) -> tuple[int, int]:
    card = measured.card
    size = np.nansum(np.abs(step(pd.DataFrame(measured.excess[:, used]), TIMING_WINDOW).to_numpy()), axis=1)
    # Nearest first, so that a tie, as where the readings are missing, goes to the logged time.
    offsets = np.array(sorted(range(-SEARCH, SEARCH + 1), key=abs))
    start, end = (
        int(edge + offsets[size[MARGIN + edge - card.start + offsets].argmax()]) for edge in (card.start, card.end)
    )
    return (start, end) if end > start else (card.start, card.end)
