"""The other steps at an event's lead substation: inside the event, around it, and at the same hours on other days."""

import numpy as np

from lsc_helpers.expected.smoothing import running_totals
from lsc_helpers.screening.evidence import Evidence
from lsc_helpers.screening.neighbourhood import PADDING, Neighbourhood, Tracks
from lsc_helpers.screening.table import Table, range_max
from lsc_helpers.study.time import DAY, WEEK

# A step within this many stamps of an edge is that edge itself.
OWN_STAMPS = 3
# An open event's inside is searched for this long.
LONGEST_INSIDE = 365 * DAY
HALF_MONTH = 15 * DAY
FORTNIGHT_DAYS = np.r_[-14:0, 1:15]
WEEK_DAYS = np.r_[-7:0, 1:8]
SAME_DAY = np.zeros(1, int)


def rival_features(around: Neighbourhood, evidence: Evidence) -> Table:
    spans, direction = evidence.spans, evidence.direction
    end = np.minimum(spans.end, spans.start + LONGEST_INSIDE)
    edges = np.array([spans.start, np.where(spans.is_open, spans.start, end)])
    edge_signs = np.array([direction, np.where(spans.is_open, direction, -direction)])
    weaker_z = np.maximum(evidence.at_lead(evidence.member_edge), 1)

    found: Table = {}
    for position, member in enumerate(around.members):
        (rows,) = np.nonzero(evidence.lead == position)
        # The donor is always measured, so that even an empty table has every column.
        if position and not len(rows):
            continue
        start, at_edges, signs = spans.start[rows], edges[:, rows], edge_signs[:, rows]
        own = {
            **_steps_nearby(member, start, end[rows], direction[rows], weaker_z[rows]),
            **_repeats(member, at_edges, signs, weaker_z[rows]),
            **_clear_steps(member, start, end[rows], at_edges, signs, around.tails.monthly_mw[position]),
        }
        for name, values in own.items():
            found.setdefault(name, np.zeros(len(end), "float32"))[rows] = values
    return found


def _steps_nearby(
    member: Tracks, start: np.ndarray, end: np.ndarray, direction: np.ndarray, weaker_z: np.ndarray
) -> Table:
    z, first, last = member.padded.strongest, start + PADDING, end + PADDING
    highest, lowest = (range_max(signed, first + OWN_STAMPS, last - OWN_STAMPS) for signed in (z, -z))
    # By reach, side and event.
    firsts = np.array([[first - reach, last + OWN_STAMPS + 1] for reach in (WEEK, DAY // 2)])
    lasts = np.array([[first - OWN_STAMPS, last + reach] for reach in (WEEK, DAY // 2)])
    within_week, within_hours = range_max(np.abs(z), firsts, lasts).max(axis=1)
    strong = member.strong_stamps.searchsorted(start + HALF_MONTH) - member.strong_stamps.searchsorted(
        start - HALF_MONTH
    )
    return {
        "return_inside": np.where(direction > 0, lowest, highest) / weaker_z,
        "onset_inside": np.where(direction > 0, highest, lowest) / weaker_z,
        "rival_nearby": within_week / weaker_z,
        "rival_hours": within_hours / weaker_z,
        "busy": np.log1p(strong.astype("float32")),
    }


def _repeats(member: Tracks, edges: np.ndarray, signs: np.ndarray, weaker_z: np.ndarray) -> Table:
    """The same move each working day shows on the next days. A habit of the load shows a week on too."""
    by_day = _like_steps(member.padded.quick, edges, signs, FORTNIGHT_DAYS, slip=3).mean(axis=1)
    days_off = np.abs(FORTNIGHT_DAYS)
    strongest_days = np.sort(_like_steps(member.padded.strongest, edges, signs, WEEK_DAYS, slip=1), axis=0)[-3:]
    return {
        "daily_repeat": strongest_days.mean(axis=(0, 1)) / weaker_z,
        "quick": _like_steps(member.padded.quick, edges, signs, SAME_DAY, slip=1)[0].min(axis=0),
        "next_day": by_day[days_off == 1].max(axis=0),
        "second_day": np.sort(by_day[days_off <= 2], axis=0)[-2],
        "habit": by_day[days_off >= 7].mean(axis=0),
    }


def _clear_steps(
    member: Tracks, start: np.ndarray, end: np.ndarray, edges: np.ndarray, signs: np.ndarray, monthly_mw: float
) -> Table:
    stamps = member.clear_stamps

    def count_until(stamp: np.ndarray) -> np.ndarray:
        return stamps.searchsorted(stamp, "right")

    at_edges = _like_steps(member.padded.clear, edges, signs, SAME_DAY, slip=2)[0]
    totals, first = running_totals(member.edges.clear[stamps]), start + OWN_STAMPS - 1
    net_inside = totals[count_until(np.maximum(end - OWN_STAMPS, first))] - totals[count_until(first)]
    nearby = count_until(start + HALF_MONTH) - count_until(start - HALF_MONTH)
    return {
        "clear_edges": np.count_nonzero(at_edges > 0, axis=0),
        "clear_inside": (net_inside * signs[0]).astype("float32") / (at_edges.max(axis=0) + monthly_mw),
        "clear_nearby": np.log1p(nearby.astype("float32")),
    }


def _like_steps(padded: np.ndarray, edges: np.ndarray, signs: np.ndarray, days: np.ndarray, slip: int) -> np.ndarray:
    """By day, edge and event: the largest step that goes the edge's way, within `slip` stamps of its hour."""
    offsets = (PADDING + days * DAY + np.arange(-slip, slip + 1)[:, None])[:, :, None, None]
    return np.asarray((padded.take(edges + offsets) * signs).max(axis=0), "float32")
