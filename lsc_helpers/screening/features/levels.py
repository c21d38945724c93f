"""Did the level move with an event's edges, hold in between, and come back to normal?

A level here is the moved level: the members' levels, weighted along the route, as a share of the moved MW. So a true
transfer raises it by 1.
"""

from typing import NamedTuple

import numpy as np

from lsc_helpers.expected.levels import DAY_NOISE, MONTH_NOISE, SEASON_NOISE, WEEK_NOISE, changing_stamps
from lsc_helpers.screening.evidence import SIZE_ERROR, Evidence
from lsc_helpers.screening.neighbourhood import Neighbourhood
from lsc_helpers.screening.table import Table
from lsc_helpers.study.time import DAY, HOUR


class Window(NamedTuple):
    """Levels are taken over so many stamps, and have this row of `level_noise`."""

    stamps: int
    noise: int


WINDOWS = {
    "hours": Window(4 * HOUR, DAY_NOISE),
    "day": Window(DAY, DAY_NOISE),
    "week": Window(5 * DAY, WEEK_NOISE),
    "month": Window(15 * DAY, MONTH_NOISE),
    "season": Window(135 * DAY, SEASON_NOISE),
}
WHOLE_YEAR = 365 * DAY
# An event is cut into this many parts, to see whether its level holds in each.
PARTS = 6


class _Bounds(NamedTuple):
    """The level is as it was until `prior`, moved from `begun` to `ending`, and back from `past`.

    end: the event's own, or the horizon if that is sooner.
    """

    prior: np.ndarray
    begun: np.ndarray
    ending: np.ndarray
    past: np.ndarray
    end: np.ndarray


class _AtEdges(NamedTuple):
    """One window's levels: just before the event, at its beginning, at its ending, and just after it.

    by_member: those four in MW, before `weights` make them the moved level. information: 1 over its variance in MW.
    """

    before: np.ndarray
    first: np.ndarray
    last: np.ndarray
    after: np.ndarray
    by_member: np.ndarray
    weights: np.ndarray
    information: np.ndarray


def level_features(around: Neighbourhood, evidence: Evidence, horizon: int) -> Table:
    bounds, is_open = _bounds(evidence, horizon), evidence.spans.is_open
    windows = {name: _at_edges(around, evidence, bounds, window) for name, window in WINDOWS.items()}
    features: Table = {}
    for name, levels in windows.items():
        moved_in = levels.first - levels.before
        moved_out = levels.last - np.where(is_open, levels.before, levels.after)
        noise = np.sqrt(((levels.weights * around.level_noise[WINDOWS[name].noise]) ** 2).sum(axis=1))
        features |= {
            f"{name}_in": moved_in,
            f"{name}_out": moved_out,
            f"{name}_noise": np.log(noise),
            f"{name}_z": np.minimum(moved_in, moved_out) * evidence.mw * np.sqrt(levels.information),
        }
    return {
        **features,
        **_holding(around, evidence, bounds, windows["week"]),
        **_against_the_year(around, evidence, bounds, windows["week"]),
        **_record(around, evidence, bounds.end),
    }


def _bounds(evidence: Evidence, horizon: int) -> _Bounds:
    spans = evidence.spans
    end = np.minimum(spans.end, spans.start + horizon)
    slow_in, slow_out = changing_stamps(spans.start_ramp), np.where(spans.is_open, 0, changing_stamps(spans.end_ramp))
    begun = np.minimum(spans.start + slow_in, end - 1)
    return _Bounds(spans.start - slow_in, begun, np.maximum(end - slow_out, begun + 1), end + slow_out, end)


def _at_edges(around: Neighbourhood, evidence: Evidence, bounds: _Bounds, window: Window) -> _AtEdges:
    route, mw = evidence.route, evidence.mw
    variance = around.level_noise[window.noise] ** 2 + (SIZE_ERROR * route * mw[:, None]) ** 2
    information = (route**2 / variance).sum(axis=1)
    weights = np.asfortranarray(route / variance / (information * mw)[:, None])
    inside = np.minimum(bounds.ending - bounds.begun, window.stamps)
    firsts = np.array([bounds.prior - window.stamps, bounds.begun, bounds.ending - inside, bounds.past])
    lasts = np.array([bounds.prior, bounds.begun + inside, bounds.ending, bounds.past + window.stamps])
    by_member = around.levels(firsts, lasts)
    before, first, last, after = (by_member * weights).sum(axis=2)
    return _AtEdges(before, first, last, after, by_member, weights, information)


def _holding(around: Neighbourhood, evidence: Evidence, bounds: _Bounds, week: _AtEdges) -> Table:
    """Each part's level, above a straight line from the week before to the week after."""
    is_open = evidence.spans.is_open
    cuts = bounds.begun + (bounds.ending - bounds.begun) * np.arange(PARTS + 1)[:, None] // PARTS
    parts = (around.levels(cuts[:-1], cuts[1:]) * week.weights).sum(axis=2)
    after = np.where(is_open, week.before, week.after)
    line = week.before + (after - week.before) * (np.arange(PARTS)[:, None] + 0.5) / PARTS
    held = np.sort(parts - line, axis=0)

    before, first, last, after = week.by_member
    mean_step = (first - before + (last - np.where(is_open[:, None], before, after))) / 2
    return {
        "held": held.mean(axis=0),
        "least_held": held[0],
        "next_least_held": held[1],
        "most_held": held[-1],
        "lead_week": evidence.at_lead(mean_step) / (evidence.at_lead(evidence.route) * evidence.mw),
        "donor_week": mean_step[:, 0] / (evidence.route[:, 0] * evidence.mw),
    }


def _against_the_year(around: Neighbourhood, evidence: Evidence, bounds: _Bounds, week: _AtEdges) -> Table:
    """Which side of an edge is the normal one? The time between two shifts also looks like a shift, the other way."""
    is_open, middle = evidence.spans.is_open, (evidence.spans.start + bounds.end) // 2
    firsts = np.array([bounds.begun, bounds.prior - WHOLE_YEAR, bounds.past, middle - WHOLE_YEAR // 2])
    lasts = np.array([bounds.ending, bounds.prior, bounds.past + WHOLE_YEAR, middle + WHOLE_YEAR // 2])
    inside, year_before, year_after, year_around = (around.levels(firsts, lasts) * week.weights).sum(axis=2)
    return {
        "before_off_normal": week.before - year_before,
        "after_off_normal": np.where(is_open, 0, week.after - year_after),
        "inside_off_year_before": inside - year_before,
        "inside_off_year_after": np.where(is_open, 0, inside - year_after),
        "inside_off_normal": inside - year_around,
    }


def _record(around: Neighbourhood, evidence: Evidence, end: np.ndarray) -> Table:
    """Where the event lies in the lead's record, and whether anyone read next to nothing."""
    start, route, lead = evidence.spans.start, evidence.route, evidence.lead
    levels = [member.levels for member in around.members]
    first_read, last_read = np.array([(each.first, each.last) for each in levels])[lead].T
    was_empty = np.column_stack([each.empty(start - 2 * HOUR, start) for each in levels])
    ever_empty = np.concatenate([each.empty(np.array([0]), np.array([around.length])) for each in levels])
    days_after = np.log1p(np.clip(last_read - end, 0, WHOLE_YEAR) / DAY)
    return {
        "emptied": np.where(route[:, 0] < 0, levels[0].empty(start, end), 0),
        "from_empty": (was_empty * np.maximum(route, 0)).sum(axis=1),
        "often_empty": np.sqrt(ever_empty[lead]),
        "days_before": np.log1p(np.clip(start - first_read, 0, WHOLE_YEAR) / DAY),
        "days_after": np.where(evidence.spans.is_open, 0, days_after),
    }
