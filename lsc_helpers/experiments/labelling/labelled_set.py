"""The labelled set: what a labeller saw in the log's real operations, with the don't-care bands marked."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from lsc_helpers.experiments.labelling.cards import Card, Label
from lsc_helpers.experiments.labelling.known_cards import SHARES_OF_RECEIVING, SHORTEST
from lsc_helpers.shifts.injection import duration_band, size_band
from lsc_helpers.shifts.tables import ONE_SIDED, TRANSFER, Shifts, make_shifts
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY, to_times

LOAD_DAYS = 28


def labelled_set(
    study: Study, cards: Sequence[Card], labels: Sequence[Label], trusted: Sequence[tuple[str, str]]
) -> Shifts:
    """One event for each visible label, under its closure's id. Events also have confidence, stamps,
    share_of_receiving and dont_care, which is true outside the `trusted` bands and below what the gate tests."""
    visible = _without_repeats([(card, label) for card, label in zip(cards, labels, strict=True) if label.visible])
    starts, ends = (np.array([max(getattr(label, edge), 0) for _, label in visible], int) for edge in ("start", "end"))
    shares = np.array([label.moved_mw[1] / _receiving_load(study, label) for _, label in visible])
    bands = zip(size_band(shares), duration_band(ends - starts), strict=True)
    untested = (shares < SHARES_OF_RECEIVING[0]) | (ends - starts < SHORTEST)
    events = {
        "id": [card.operation for card, _ in visible],
        "start": to_times(starts, study.times),
        "end": to_times(ends, study.times),
        "kind": [TRANSFER if label.visibility == "conserved" else ONE_SIDED for _, label in visible],
        "moved_mw": [label.moved_mw[1] for _, label in visible],
        "confidence": pd.array([label.confidence for _, label in visible], "str"),
        "stamps": ends - starts,
        "share_of_receiving": shares,
        "dont_care": np.array([band not in trusted for band in bands], bool) | untested,
    }
    legs = [
        {"id": card.operation, "substation": study.ids[column], "mw": share * label.moved_mw[1]}
        for card, label in visible
        for column, share in _signed_shares(label).items()
    ]
    return make_shifts(pd.DataFrame(events), legs)


def _signed_shares(label: Label) -> dict[int, float]:
    return ({} if label.donor is None else {label.donor: -1.0}) | label.receivers


def _without_repeats(visible: list[tuple[Card, Label]]) -> list[tuple[Card, Label]]:
    """Two operations logged hours apart can show the same transfer. The one logged nearer to it keeps it."""
    kept: dict[tuple[int, int, int], tuple[Card, Label]] = {}
    for card, label in sorted(visible, key=lambda pair: abs(pair[1].start - pair[0].start)):
        kept.setdefault((label.start, label.end, next(iter(_signed_shares(label)), -1)), (card, label))
    return [kept[key] for key in sorted(kept)]


def _receiving_load(study: Study, label: Label) -> float:
    """The receivers' summed mean load before the onset or, as on the test cards, half the donor's if none is metered.

    A label holds columns, never ids, so it cannot matter whether the ids are text or numbers.
    """
    rows = slice(max(label.start - LOAD_DAYS * DAY, 0), max(label.start, 0))
    loads = study.power.iloc[rows, list(label.receivers or _signed_shares(label))].abs().mean()
    load = float(loads.sum(skipna=False)) * (1 if label.receivers else 0.5)
    return load if load > 0 else np.nan
