"""What the other chosen events say about each one. Only the calibrator reads these features.

Each event is compared with the others at its lead substation, and each of those counts as far as it is likely.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit

from lsc_helpers.screening.features.levels import WINDOWS
from lsc_helpers.screening.table import Table, is_one_sided
from lsc_helpers.study.time import DAY, HOUR, YEAR

NEARBY = 30 * DAY
# An event lies inside another that covers this share of it.
INSIDE = 0.8
# A repeat starts and ends within these stamps of the same hours, at most so many days off, with this share of the MW.
SAME_START, SAME_END, REPEAT_DAYS, LEAST_REPEAT = 2 * HOUR, 6 * HOUR, 2, 0.4
# A customer's stops are no longer than this, and differ in size by under this share. Closer ones are one occasion.
LONGEST_STOP, LIKE_SIZE, SAME_OCCASION = 14 * DAY, 0.25, 8 * DAY
# A stop counts if it is likely, or if both of its edges have this z.
CLEAR_EDGES = 5.0
LEVEL_WINDOWS = ("day", "week", "month", "season")
NAMES = ("nearby", "host", "same_hours", "recurs", "cancelled", *(f"{name}_left" for name in LEVEL_WINDOWS))


class _Comparison:
    """The events that one substation leads (`own`), against all of its events in time order (`others`).

    Tables are own by others. weight: the other's chance, and zero against itself. ratio: its MW over the own one's.
    """

    def __init__(self, events: Table, column: int, rows: np.ndarray, mw: np.ndarray) -> None:
        is_led = events["lead"][rows] == column
        self.events, self.others, self.own = events, rows, rows[is_led]
        self.start, self.end = events["start"][rows], events["end"][rows]
        self.own_start, self.own_end = self.start[is_led, None], self.end[is_led, None]
        self.apart, self.ratio = self.start - self.own_start, mw / mw[is_led, None]
        self.weight = np.where(self.own[:, None] == rows, 0, expit(events["pooled_odds"][rows]))

    def count(self, is_counted: np.ndarray, sizes: np.ndarray | float = 1.0) -> np.ndarray:
        return np.asarray(np.where(is_counted, self.weight * sizes, 0).sum(axis=1))


def with_context(events: Table) -> Table:
    """The events with `columns.CONTEXT_FEATURES`."""
    found = {name: np.zeros(len(events["start"]), "float32") for name in NAMES}
    could_be_stop = is_one_sided(events) & (events["end"] - events["start"] < LONGEST_STOP)
    is_clear_stop = could_be_stop & ((events["weaker_edge"] > CLEAR_EDGES) | (expit(events["pooled_odds"]) > 0.5))
    for each in _by_substation(events):
        features = {
            "nearby": each.count(np.abs(each.apart) < NEARBY),
            "same_hours": each.count(_is_repeat(each)),
            "recurs": np.where(could_be_stop[each.own], _occasions(each, is_clear_stop), 0),
            **_overlaps(each),
            **_levels_left(each),
        }
        for name, values in features.items():
            found[name][each.own] = values
    return events | found


def _by_substation(events: Table) -> Iterator[_Comparison]:
    rows, places = np.nonzero(events["members"] >= 0)
    columns = events["members"][rows, places]
    order = np.lexsort((events["start"][rows], columns))
    for legs in np.split(order, np.flatnonzero(np.diff(columns[order])) + 1):
        if len(legs):
            yield _Comparison(events, columns[legs[0]], rows[legs], events["legs"][rows[legs], places[legs]])


def _is_repeat(each: _Comparison) -> np.ndarray:
    days = np.round(each.apart / DAY)
    starts_alike = np.abs(each.apart - days * DAY) <= SAME_START
    ends_alike = np.abs(each.end - each.own_end - days * DAY) <= SAME_END
    return np.asarray(starts_alike & ends_alike & (np.abs(days) <= REPEAT_DAYS) & (each.ratio > LEAST_REPEAT))


def _occasions(each: _Comparison, is_clear_stop: np.ndarray) -> np.ndarray:
    """On how many other occasions, within a year either side, there is a stop of like size."""
    is_alike = is_clear_stop[each.others] & (np.abs(each.ratio - 1) < LIKE_SIZE)
    is_elsewhen = (np.abs(each.apart) > SAME_OCCASION) & (np.abs(each.apart) < YEAR)
    first_of_occasion = np.flatnonzero(np.diff(each.start // SAME_OCCASION, prepend=-1))
    return np.count_nonzero(np.logical_or.reduceat(is_alike & is_elsewhen, first_of_occasion, axis=1), axis=1)


def _overlaps(each: _Comparison) -> Table:
    common = np.minimum(each.end, each.own_end) - np.maximum(each.start, each.own_start)
    covered = common / (each.own_end - each.own_start)
    return {
        "host": each.count(covered > INSIDE, np.abs(each.ratio)),
        "cancelled": (each.weight * np.clip(-each.ratio, 0, 1) * np.maximum(covered, 0)).sum(axis=1),
    }


def _levels_left(each: _Comparison) -> Table:
    """Each change of level at the onset, less what likelier events explain. An earlier round's are out already."""
    odds, rounds = each.events["odds"], each.events["round"]
    is_likelier = (odds[each.others] > odds[each.own, None]) & (rounds[each.others] >= rounds[each.own, None])
    explained = np.where(is_likelier, each.weight * each.ratio, 0)

    def while_in_force(stamp: np.ndarray) -> np.ndarray:
        return np.where((each.start <= stamp) & (stamp < each.end), explained, 0)

    found = {}
    for name in LEVEL_WINDOWS:
        # A level is a median, so it shows another event only if that is in force at its window's middle.
        half = WINDOWS[name].stamps // 2
        after = each.own_start + np.minimum(half, (each.own_end - each.own_start) // 2)
        change = while_in_force(after) - while_in_force(each.own_start - half)
        found[f"{name}_left"] = each.events[f"{name}_in"][each.own] - change.sum(axis=1)
    return found
