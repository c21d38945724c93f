"""What surrounds a proposed event: the levels before, in and after it, and the other steps nearby."""

import numpy as np

from lsc_helpers.expected.smoothing import running_totals
from lsc_helpers.screening.neighbourhood import PADDING, Neighbourhood
from lsc_helpers.screening.proposals import margin
from lsc_helpers.screening.table import Table, range_max
from lsc_helpers.study.time import DAY

# Each span's stamps, and its row of `level_noise`.
SPANS = {"hours": (8, 0), "day": (DAY, 0), "week": (5 * DAY, 1), "month": (15 * DAY, 2), "season": (135 * DAY, 3)}
PARTS = 6
LEVEL_ERROR = 0.1


def level_features(
    around: Neighbourhood, proposals: Table, route: np.ndarray, mw: np.ndarray, lead: np.ndarray, horizon: int
) -> Table:
    """Did the level move with the edges, hold in between, and come back to normal? In shares of the moved MW."""
    start, end = proposals["start"], proposals["end"]
    is_open, rows = end == around.length, np.arange(len(start))
    end = np.minimum(end, start + horizon)
    off_in, off_out = margin(proposals["start_ramp"]), margin(proposals["end_ramp"]) * ~is_open
    prior, begun = start - off_in, np.minimum(start + off_in, end - 1)
    ending, past = np.maximum(end - off_out, begun + 1), end + off_out
    length = ending - begun
    features: Table = {}
    for name, (stamps, row) in SPANS.items():
        variance = around.level_noise[row] ** 2 + (LEVEL_ERROR * route * mw[:, None]) ** 2
        information = (route**2 / variance).sum(axis=1)
        weights = np.asfortranarray(route / variance / (information * mw)[:, None])
        reach = np.minimum(length, stamps)
        firsts = np.array([prior - stamps, begun, ending - reach, past])
        levels = around.levels(firsts, firsts + np.array([stamps + 0 * reach, reach, reach, stamps + 0 * reach]))
        before, first, last, after = (levels * weights).sum(axis=2)
        features |= {
            f"{name}_in": first - before,
            f"{name}_out": np.where(is_open, last - before, last - after),
            f"{name}_noise": np.log(np.sqrt(((weights * around.level_noise[row]) ** 2).sum(axis=1))),
        }
        features[f"{name}_z"] = np.minimum(features[f"{name}_in"], features[f"{name}_out"]) * mw * np.sqrt(information)
        if name == "week":
            week, flanks, week_weights = levels, (before, np.where(is_open, before, after)), weights
    steps = week[1] - week[0] + np.where(is_open[:, None], week[2] - week[0], week[2] - week[3])
    cuts, year = begun + length * np.arange(PARTS + 1)[:, None] // PARTS, 365 * DAY
    middle = (start + end) // 2
    firsts = np.vstack([cuts[:-1], begun, prior - year, past, middle - year // 2])
    lasts = np.vstack([cuts[1:], ending, prior, past + year, middle + year // 2])
    *parts, inside, year_before, year_after, normal = (around.levels(firsts, lasts) * week_weights).sum(axis=2)
    line = flanks[0] + (flanks[1] - flanks[0]) * (np.arange(PARTS)[:, None] + 0.5) / PARTS
    held = np.sort(np.array(parts) - line, axis=0)
    first_read, last_read = (
        np.array([getattr(m.levels, edge) for m in around.members])[lead] for edge in ("first", "last")
    )
    record = np.array([0]), np.array([around.length])
    levels_of = [member.levels for member in around.members]
    was_empty = np.column_stack([each.empty(start - 4, start) for each in levels_of])
    return features | {
        "emptied": levels_of[0].empty(start, end) * (route[:, 0] < 0),
        "from_empty": (was_empty * np.maximum(route, 0)).sum(axis=1),
        "often_empty": np.sqrt(np.concatenate([each.empty(*record) for each in levels_of])[lead]),
        "held": held.mean(axis=0),
        "least_held": held[0],
        "next_least_held": held[1],
        "most_held": held[-1],
        "lead_week": steps[rows, lead] / (2 * route[rows, lead] * mw),
        "donor_week": steps[:, 0] / (2 * route[:, 0] * mw),
        "before_off_normal": flanks[0] - year_before,
        "after_off_normal": (flanks[1] - year_after) * ~is_open,
        "inside_off_year_before": inside - year_before,
        "inside_off_year_after": (inside - year_after) * ~is_open,
        "inside_off_normal": inside - normal,
        "days_before": np.log1p(np.clip(start - first_read, 0, year) / DAY),
        "days_after": np.log1p(np.clip(last_read - end, 0, year) / DAY) * ~is_open,
    }


def rival_features(
    around: Neighbourhood, start: np.ndarray, end: np.ndarray, lead: np.ndarray, sign: np.ndarray, weaker_z: np.ndarray
) -> Table:
    """Other steps at the clearest substation, against the event's weaker edge: inside it, around it, and days off."""
    is_open, days = end == around.length, np.r_[-14:0, 1:15]
    first, last = start + PADDING, np.minimum(end, start + 365 * DAY) + PADDING
    edges, signs = np.array([first, np.where(is_open, first, last)]), np.array([sign, np.where(is_open, sign, -sign)])
    led = [(np.flatnonzero(lead == position), member) for position, member in enumerate(around.members)]
    led = [(rows, member) for rows, member in led if len(rows)]

    def at_both_edges(series: int, offsets: np.ndarray, slips: int) -> np.ndarray:
        """By offset, edge and event, the strongest step nearby that goes the event's way."""
        near = (offsets + np.arange(-slips, slips + 1)[:, None])[:, :, None, None]
        found = np.empty((len(offsets), 2, len(start)), "float32")
        for rows, member in led:
            found[:, :, rows] = (member.padded[series].take(edges[:, rows] + near) * signs[:, rows]).max(axis=0)
        return found

    highest, lowest, nearby, hours, inside, clear_nearby, busy = np.zeros((7, len(start)), "float32")
    for rows, member in led:
        z, low, high = member.padded[0], first[rows], last[rows]
        highest[rows], lowest[rows] = (range_max(signed, low + 3, high - 3) for signed in (z, -z))
        firsts = np.array([[low - reach, high + 4] for reach in (7 * DAY, DAY // 2)])
        lasts = np.array([[low - 3, high + reach] for reach in (7 * DAY, DAY // 2)])
        nearby[rows], hours[rows] = range_max(np.abs(z), firsts, lasts).max(axis=1)
        clear, month = member.clear_stamps, start[rows] + np.array([[-15 * DAY], [15 * DAY]])
        net = running_totals(member.edges.clear[clear])
        before, within = net[clear.searchsorted(np.array([low + 2, np.maximum(high - 3, low + 2)]) - PADDING, "right")]
        inside[rows] = (within - before) * sign[rows]
        clear_nearby[rows] = np.diff(clear.searchsorted(month, "right"), axis=0)[0]
        busy[rows] = np.diff(member.strong_stamps.searchsorted(month), axis=0)[0]
    # The same move each working day shows on the next days. A habit of the load shows a week on too.
    repeats, edge_steps = at_both_edges(1, days * DAY, 3).mean(axis=1), at_both_edges(2, np.zeros(1, int), 2)[0]
    scale = np.maximum(weaker_z, 1)
    return {
        "return_inside": np.where(sign > 0, lowest, highest) / scale,
        "onset_inside": np.where(sign > 0, highest, lowest) / scale,
        "rival_nearby": nearby / scale,
        "rival_hours": hours / scale,
        "daily_repeat": np.sort(at_both_edges(0, days[7:21] * DAY, 1), axis=0)[-3:].mean(axis=(0, 1)) / scale,
        "busy": np.log1p(busy),
        "quick": at_both_edges(1, np.zeros(1, int), 1)[0].min(axis=0),
        "next_day": repeats[np.abs(days) == 1].max(axis=0),
        "second_day": np.sort(repeats[np.abs(days) <= 2], axis=0)[-2],
        "habit": repeats[np.abs(days) > 6].mean(axis=0),
        "clear_edges": (edge_steps > 0).sum(axis=0),
        "clear_inside": inside / (edge_steps.max(axis=0) + around.tails[2, lead]),
        "clear_nearby": np.log1p(clear_nearby),
    }
