"""What the other chosen events say about each one: the features that only the calibrator reads."""

import numpy as np
from scipy.special import expit

from lsc_helpers.screening.features import SPANS
from lsc_helpers.screening.table import Table
from lsc_helpers.study.time import DAY, YEAR

LIKE_SIZE = 0.25
SAME_OCCASION = 8 * DAY
LONGEST_STOP = 14 * DAY
SAME_HOUR = 4
CLEAR_EDGES = 5.0
LEVEL_SPANS = ("day", "week", "month", "season")


def with_context(events: Table) -> Table:
    """Each count is of events at its clearest substation, weighed by how likely they are.

    nearby: within a month. host: the MW of those that it lies inside, over its own.
    same_hours: the like ones, a day or two off. recurs: the separate occasions of a like one-sided event in the
    surrounding two years, as when a large customer stops. cancelled: the MW of those that mirror it, over its own.
    week_left and the like: its change of level, less what likelier events explain.
    """
    names = ("nearby", "host", "same_hours", "recurs", "cancelled", *(f"{span}_left" for span in LEVEL_SPANS))
    found = {name: np.zeros(len(events["start"]), "float32") for name in names}
    rows, places = np.nonzero(events["members"] >= 0)
    order = np.argsort(events["members"][rows, places], kind="stable")
    rows, places = rows[order], places[order]
    likely, alone = expit(events["pooled_odds"]), (events["members"] >= 0).sum(axis=1) == 1
    is_clear = (events["weaker_edge"] > CLEAR_EDGES) | (likely > 0.5)
    columns, firsts = np.unique(events["members"][rows, places], return_index=True)
    for column, here, place in zip(columns, np.split(rows, firsts[1:]), np.split(places, firsts[1:]), strict=False):
        order = np.argsort(events["start"][here], kind="stable")
        here, place = here[order], place[order]
        start, end, mw = events["start"][here], events["end"][here], events["legs"][here, place]
        (own,) = np.nonzero(events["lead"][here] == column)
        weight = likely[here] * (own[:, None] != np.arange(len(here)))
        apart, end_apart, ratio = start - start[own, None], end - end[own, None], mw / mw[own, None]
        common = (np.minimum(end, end[own, None]) - np.maximum(start, start[own, None])) / (end - start)[own, None]
        alike = np.abs(ratio - 1) < LIKE_SIZE
        days = np.round(apart / DAY)
        same_hours = (np.abs(apart - days * DAY) <= SAME_HOUR) & (np.abs(end_apart - days * DAY) <= 3 * SAME_HOUR)
        stops = is_clear[here] * alike * (alone[here] & (end - start < LONGEST_STOP)) * (np.abs(apart) < YEAR)
        occasions = np.flatnonzero(np.diff(start // SAME_OCCASION, prepend=-1))
        counts = {
            "nearby": weight * (np.abs(apart) < 30 * DAY),
            "host": weight * np.abs(ratio) * (common > 0.8),
            "same_hours": weight * (same_hours & (np.abs(days) <= 2) & (ratio > 0.4)),
            "recurs": np.maximum.reduceat(stops * (np.abs(apart) > SAME_OCCASION), occasions, axis=1),
            "cancelled": weight * np.clip(-ratio, 0, 1) * np.maximum(common, 0),
        }
        better = (
            weight
            * (events["odds"][here] > events["odds"][here[own], None])
            * (events["round"][here] >= events["round"][here[own], None])
        )
        for span in LEVEL_SPANS:
            # A level is a median, so it shows another event only if that is in force at its span's middle.
            half = SPANS[span][0] // 2
            middles = start[own, None] + np.minimum(half, (end - start)[own, None] // 2), start[own, None] - half
            after, before = ((start <= middle) & (middle < end) for middle in middles)
            found[f"{span}_left"][here[own]] = events[f"{span}_in"][here[own]] - (
                better * ratio * (after * 1 - before)
            ).sum(axis=1)
        for name, values in counts.items():
            found[name][here[own]] = values.sum(axis=1)
    found["recurs"] *= alone & (events["end"] - events["start"] < LONGEST_STOP)
    return events | found
