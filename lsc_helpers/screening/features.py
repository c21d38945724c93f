"""What surrounds a proposed event: the levels before, in and after it, and the other steps nearby."""

import numpy as np

from lsc_helpers.screening.neighbourhood import Neighbourhood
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
        weights = route / variance / (information * mw)[:, None]
        reach = np.minimum(length, stamps)
        firsts = np.array([prior - stamps, begun, ending - reach, past])
        levels = around.medians(firsts, firsts + np.array([stamps + 0 * reach, reach, reach, stamps + 0 * reach]))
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
    *parts, inside, year_before, year_after, normal = (around.medians(firsts, lasts) * week_weights).sum(axis=2)
    line = flanks[0] + (flanks[1] - flanks[0]) * (np.arange(PARTS)[:, None] + 0.5) / PARTS
    held = np.sort(np.array(parts) - line, axis=0)
    first_read, last_read = (
        np.array([getattr(m.levels, edge) for m in around.members])[lead] for edge in ("first", "last")
    )
    record = np.array([0]), np.array([around.length])
    empty = np.array(
        [
            [m.levels.empty(start, end), m.levels.empty(start - 4, start), 0 * mw + m.levels.empty(*record)]
            for m in around.members
        ]
    )
    return features | {
        "emptied": empty[0, 0] * (route[:, 0] < 0),
        "from_empty": (empty[:, 1].T * np.maximum(route, 0)).sum(axis=1),
        "often_empty": np.sqrt(empty[lead, 2, rows]),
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
    relative = ("return_inside", "onset_inside", "rival_nearby", "rival_hours", "daily_repeat")
    others = ("busy", "quick", "next_day", "second_day", "habit", "clear_edges", "clear_inside", "clear_nearby")
    features = {name: np.zeros(len(start), "float32") for name in (*relative, *others)}
    pad, days = 16 * DAY, np.r_[-14:0, 1:15]
    for position, member in enumerate(around.members):
        if not len(rows := np.flatnonzero(lead == position)):
            continue
        direction, is_open = sign[rows], end[rows] == around.length
        first, last = start[rows] + pad, np.minimum(end[rows], start[rows] + 365 * DAY) + pad
        z, quick, clear = (np.pad(each, pad) for each in (member.strongest, member.edges.quick, member.edges.clear))
        highest, lowest = (range_max(signed, first + 3, last - 3) for signed in (z, -z))
        found = {
            "return_inside": np.where(direction > 0, lowest, highest),
            "onset_inside": np.where(direction > 0, highest, lowest),
        }
        size = np.abs(z)
        for name, reach in (("rival_nearby", 7 * DAY), ("rival_hours", DAY // 2)):
            found[name] = np.maximum(range_max(size, first - reach, first - 3), range_max(size, last + 4, last + reach))

        def at_both_edges(series: np.ndarray, offsets: np.ndarray, slips: int) -> np.ndarray:
            """By edge, event and offset, the strongest step nearby that goes the event's way."""
            at = np.array([first, np.where(is_open, first, last)])[:, :, None] + offsets  # noqa: B023
            signs = np.array([direction, np.where(is_open, direction, -direction)])[:, :, None]  # noqa: B023
            return np.asarray(np.max([series[at + slip] * signs for slip in range(-slips, slips + 1)], axis=0))

        found["daily_repeat"] = np.sort(at_both_edges(z, days[7:21] * DAY, 1))[:, :, -3:].mean(axis=(0, 2))
        found["quick"] = at_both_edges(quick, np.zeros(1, int), 1).min(axis=0)[:, 0]
        # The same move each working day shows on the next days. A habit of the load shows a week on too.
        repeats = at_both_edges(quick, days * DAY, 3).mean(axis=0)
        found["next_day"] = repeats[:, np.abs(days) == 1].max(axis=1)
        found["second_day"] = np.sort(repeats[:, np.abs(days) <= 2])[:, -2]
        found["habit"] = repeats[:, np.abs(days) > 6].mean(axis=1)
        edge_steps = at_both_edges(clear, np.zeros(1, int), 2)[:, :, 0]
        found["clear_edges"] = (edge_steps > 0).sum(axis=0)
        net, count = clear.cumsum(dtype=float), (clear != 0).cumsum()
        inside = (net[np.maximum(last - 3, first + 2)] - net[first + 2]) * direction
        found["clear_inside"] = inside / (edge_steps.max(axis=0) + around.tails[2, position])
        found["clear_nearby"] = np.log1p(count[first + 15 * DAY] - count[first - 15 * DAY])
        strong = member.notable[np.abs(member.strongest[member.notable]) > 4] + pad
        found["busy"] = np.log1p(np.diff(np.searchsorted(strong, [first - 15 * DAY, first + 15 * DAY]), axis=0)[0])
        for name, values in found.items():
            features[name][rows] = values
    scale = np.maximum(weaker_z, 1)
    return {name: values / scale if name in relative else values for name, values in features.items()}
