"""Weigh each proposed event as a whole: its route, its size, and the features that the ranker reads."""

from itertools import pairwise

import numpy as np

from lsc_helpers.screening.neighbourhood import Neighbourhood
from lsc_helpers.screening.proposals import size_tolerance
from lsc_helpers.screening.routes import precision, route_table, weigh_routes
from lsc_helpers.screening.table import Table, range_max
from lsc_helpers.study.time import DAY

MOST_RECEIVERS = 4
NAMING_CHANCE = 0.65
# However clear a step, its size is known no better than this: ramps and profiles vary.
SIZE_ERROR = 0.1
LEVEL_DAYS = 4
# The variance of a step in level over those days, in units of that over one day.
LEVEL_ERROR = 1.0


def weigh_events(around: Neighbourhood, proposals: Table, columns: np.ndarray) -> Table:
    """One row per proposal. `members` holds the donor's column (-1 if unmetered), then the named receivers',
    padded with -1; `legs` holds their signed MW."""
    start, end = proposals["start"], proposals["end"]
    is_open, length = end == around.length, end - start
    inverse, rows = around.inverse_correlation, np.arange(len(start))
    last = np.where(is_open, start, end)
    edges = []
    for sign, stamps, ramps in ((1, start, proposals["start_ramp"]), (-1, last, proposals["end_ramp"])):
        z, error = around.sizes(stamps, ramps)
        # Close edges hide part of each other, and edges a day apart reinforce each other.
        kept = np.where(is_open[:, None], 1, np.maximum(1 - around.echoes(sign * length, ramps), 0.1))
        edges.append((np.where(is_open, 1, sign)[:, None].astype("float32") * z * error / kept, error / np.sqrt(kept)))
    (step_in, error_in), (step_out, error_out) = edges
    edge_step, error, doubt = _combine(edges, length, is_open)
    step, doubt = _with_levels(around, start, end, edge_step, doubt)
    load = (around.load[start] + around.load[last]) / 2
    evidence, chances, sizes = weigh_routes(step, doubt, inverse, load)

    routes, _ = route_table(len(columns) - 1)
    gains_alone = chances[:, -1] > 0.5
    chances[:, -1] = gains_alone
    chances[gains_alone, :-1] = 0
    chances /= chances.sum(axis=1, keepdims=True)
    route, mw = chances @ routes, np.maximum((chances * sizes).sum(axis=1), 1e-4)
    receiving = chances @ (routes > 0)

    def along(steps: np.ndarray, errors: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The moved MW that these steps give on the route, its standard error, and the members' weights in it."""
        pull = np.einsum("eij,ej->ei", precision(errors, inverse), route)
        information = (pull * route).sum(axis=1)
        weights = pull / information[:, None]
        return (weights * steps).sum(axis=1), information**-0.5, weights

    mw_in, mw_error_in, _ = along(step_in, np.hypot(error_in, 0.03 * step_in))
    mw_out, mw_error_out, _ = along(step_out, np.hypot(error_out, 0.03 * step_out))
    joint, joint_error, weights = along(edge_step, np.hypot(error, 0.03 * step))
    z_in, z_out = mw_in / mw_error_in, mw_out / mw_error_out
    own_z = step / doubt * np.sign(route)
    lead = (np.abs(route) * np.maximum(own_z, 0.01) / error).argmax(axis=1)
    lead_z = [(s / e * np.sign(route))[rows, lead] for s, e in edges]
    lead_mw = np.minimum(step_in * np.sign(route), step_out * np.sign(route))[rows, lead]
    tail_z, tail_mw, loads = np.array([(m.site.tail_z, m.site.tail_mw, m.site.load) for m in around.members]).T
    allowed = np.sqrt(mw_error_in**2 + mw_error_out**2 + (size_tolerance(length) * mw) ** 2)
    misfit = step - route * mw[:, None]
    fleet = around.covariates.fleet_step
    fleet_step = (fleet[start] + np.where(is_open, fleet[start], -fleet[last])) / 2

    def unless_open(values: np.ndarray) -> np.ndarray:
        return np.where(is_open, np.nan, values)

    features = {
        **{name: proposals[name] for name in ("pair_fit", "pair_margin", "hours_prominence", "day_prominence")},
        "evidence": evidence,
        "joint_z": joint / joint_error,
        "weaker_edge": np.minimum(z_in, z_out),
        "stronger_edge": np.maximum(z_in, z_out),
        "edge_mismatch": unless_open(np.abs(mw_in - mw_out) / allowed),
        "edge_ratio": unless_open(np.minimum(mw_in, mw_out) / np.maximum(np.maximum(mw_in, mw_out), 1e-6)),
        "lead_edge": np.minimum(*lead_z),
        "edge_over_tail": np.minimum(*lead_z) / tail_z[lead],
        "mw_over_tail": lead_mw / tail_mw[lead],
        "tail_z": tail_z[lead],
        "donor_z": own_z[:, 0],
        "second_z": np.sort(np.pad(own_z * (np.abs(route) > 0.05), ((0, 0), (0, 1))), axis=1)[:, -2],
        "receiver_odds": np.log((1 - chances[:, 0] - chances[:, -1]).clip(0) + 1e-6)
        - np.log(chances[:, 0] + chances[:, -1] + 1e-6),
        "gains_alone": gains_alone,
        "misfit": np.abs(misfit / doubt).max(axis=1),
        "share": mw / load,
        "stamps": length,
        "is_open": is_open,
        "ramp": proposals["start_ramp"] + proposals["end_ramp"],
        "holiday": around.covariates.holiday[start] * 1 + around.covariates.holiday[last],
        "fleet_share": fleet_step * loads[lead] / (route[rows, lead] * mw),
        **_level_features(around, start, end, weights / mw[:, None], mw / joint_error),
        **_rival_features(around, start, end, lead, np.sign(route[rows, lead]), np.minimum(*lead_z)),
    }
    named = (receiving > NAMING_CHANCE) & (own_z > 1)
    named[:, 0] = gains_alone
    gains = np.where(named, np.where(own_z > 4, step, route * mw[:, None] / np.maximum(receiving, 1e-6)), 0)
    order = np.argsort(-np.pad(gains, ((0, 0), (0, MOST_RECEIVERS))), axis=1, kind="stable")[:, :MOST_RECEIVERS]
    gains = np.take_along_axis(np.pad(gains, ((0, 0), (0, MOST_RECEIVERS))), order, axis=1)
    receivers = np.where(gains > 0, np.pad(columns, (0, MOST_RECEIVERS))[order], -1)
    return {
        "start": start,
        "end": end,
        "mw": mw,
        "mw_error": joint_error,
        "seed": np.full(len(start), columns[0]),
        "lead": columns[lead],
        "lead_steps": np.column_stack([step_in[rows, lead], step_out[rows, lead]]),
        "members": np.column_stack([np.where(gains_alone, -1, columns[0]), receivers]),
        "legs": np.column_stack([-mw * ~gains_alone, gains]).astype("float32"),
        **{name: values.astype("float32") for name, values in features.items()},
    }


def _combine(
    edges: list[tuple[np.ndarray, np.ndarray]], length: np.ndarray, is_open: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Each member's step from both edges, its standard error, and a wider error that allows for heavy tails."""
    (step_in, error_in), (step_out, error_out) = edges
    # The moved load drifts, by the same factor at every member.
    total, variance = step_in + step_out, error_in**2 + error_out**2
    clarity = (total**2 / variance).sum(axis=1) + 1e-9
    tolerance = size_tolerance(length) ** 2
    tilt = (total * (step_in - step_out) / variance).sum(axis=1) / clarity * tolerance / (tolerance + 4 / clarity)
    tilt = np.clip(tilt, -1.5 * tolerance**0.5, 1.5 * tolerance**0.5).clip(-0.5, 0.5)[:, None]
    step_in, error_in, step_out, error_out = (
        step_in / (1 + tilt),
        error_in / (1 + tilt),
        step_out / (1 - tilt),
        error_out / (1 - tilt),
    )
    unsure = (SIZE_ERROR * total / 2) ** 2
    weight = (error_out**2 + unsure) / (error_in**2 + error_out**2 + 2 * unsure)
    step = weight * step_in + (1 - weight) * step_out
    error = np.where(is_open[:, None], error_in, np.hypot(weight * error_in, (1 - weight) * error_out))
    # A step that shows at one edge alone is somebody else's.
    doubt = np.maximum(error, np.abs(step_in - step_out) * np.sqrt(weight * (1 - weight)) * 0.8)
    return step, error, np.hypot(doubt, SIZE_ERROR * step)


def _with_levels(
    around: Neighbourhood, start: np.ndarray, end: np.ndarray, step: np.ndarray, doubt: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A lasting event also moves each member's mean level over several days, which helps most where edges are faint."""
    reach = np.minimum(end - start, LEVEL_DAYS * DAY)
    level_in = around.levels(start, start + reach) - around.levels(start - LEVEL_DAYS * DAY, start)
    level_out = around.levels(end - reach, end) - around.levels(end, end + LEVEL_DAYS * DAY)
    is_open = (end == around.length)[:, None]
    level_out = np.where(is_open, level_in, level_out)
    level = (level_in + level_out) / 2
    noise = LEVEL_ERROR * np.array([member.level_noise for member in around.members]) ** 2 * (1 + is_open)
    variance = noise * np.maximum(2 * DAY / reach, 1)[:, None] + ((level_in - level_out) ** 2 + (level - step) ** 2) / 4
    weight = doubt**2 / (doubt**2 + variance + (SIZE_ERROR * level) ** 2)
    return step + weight * (level - step), doubt * np.sqrt(1 - weight)


def _level_features(
    around: Neighbourhood, start: np.ndarray, end: np.ndarray, weights: np.ndarray, z: np.ndarray
) -> Table:
    """Did the level move with the edges, hold in between, and come back? In shares of the moved MW."""

    def level(first: np.ndarray, last: np.ndarray) -> np.ndarray:
        return np.asarray((around.levels(first, last) * weights).sum(axis=1))

    length, is_open = end - start, end == around.length
    features = {}
    for name, longest in (("hours", 8), ("day", DAY), ("week", 6 * DAY)):
        reach = np.minimum(length, longest)
        before, after = level(start - longest, start), level(end, end + longest)
        step_in = level(start, start + reach) - before
        step_out = np.where(is_open, step_in, level(end - reach, end) - after)
        features[f"{name}_step"] = np.minimum(step_in, step_out)
        features[f"{name}_step_mean"] = (step_in + step_out) / 2
        features[f"{name}_step_z"] = (step_in + step_out) / 2 * z
    after = np.where(is_open, before, after)
    cuts = start + length * np.arange(7)[:, None] // 6
    inside = np.array([level(first, last) for first, last in pairwise(cuts)]) - (before + after) / 2
    return features | {
        "held": inside.mean(axis=0),
        "least_held": inside.min(axis=0),
        "level_after": np.abs(after - before),
        "level_off_normal": level(start, end),
    }


def _rival_features(
    around: Neighbourhood, start: np.ndarray, end: np.ndarray, lead: np.ndarray, sign: np.ndarray, weaker_z: np.ndarray
) -> Table:
    """Other steps at the clearest substation, against the event's weaker edge: inside it, around it, and a day off."""
    names = ("return_inside", "onset_inside", "rival_nearby", "rival_hours", "daily_repeat", "busy")
    features = {name: np.zeros(len(start), "float32") for name in names}
    for position, member in enumerate(around.members):
        rows = np.flatnonzero(lead == position)
        if not len(rows):
            continue
        first, last, direction = start[rows], end[rows], sign[rows]
        z = np.pad(member.strongest, 8 * DAY)
        first, last = first + 8 * DAY, last + 8 * DAY
        highest, lowest = (range_max(signed, first + 3, last - 3) for signed in (z, -z))
        features["return_inside"][rows] = np.where(direction > 0, lowest, highest)
        features["onset_inside"][rows] = np.where(direction > 0, highest, lowest)
        size = np.abs(z)
        for name, reach in (("rival_nearby", 7 * DAY), ("rival_hours", DAY // 2)):
            features[name][rows] = np.maximum(
                range_max(size, first - reach, first - 3), range_max(size, last + 4, last + reach)
            )
        days = np.r_[-7:0, 1:8] * DAY
        repeats = []
        for edge, signed in ((first, direction), (last - 1, -direction)):
            near = np.max([z[edge[:, None] + days + slip] * signed[:, None] for slip in (-1, 0, 1)], axis=0)
            repeats.append(np.sort(near, axis=1)[:, -3:].mean(axis=1))
        features["daily_repeat"][rows] = (repeats[0] + repeats[1]) / 2
        strong = member.notable[np.abs(member.strongest[member.notable]) > 4]
        features["busy"][rows] = np.diff(
            np.searchsorted(strong, [start[rows] - 15 * DAY, start[rows] + 15 * DAY]), axis=0
        )[0]
    scale = np.maximum(weaker_z, 1)
    return {name: values if name == "busy" else values / scale for name, values in features.items()}
