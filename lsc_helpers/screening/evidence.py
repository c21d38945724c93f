"""Weigh each proposed event as a whole: its route, its size, and the features that the models read."""

import numpy as np

from lsc_helpers.expected.levels import span_levels
from lsc_helpers.screening.features import level_features, rival_features
from lsc_helpers.screening.neighbourhood import GRADUAL, Neighbourhood
from lsc_helpers.screening.proposals import margin, size_tolerance
from lsc_helpers.screening.routes import precision, route_table, weigh_routes
from lsc_helpers.screening.table import Table
from lsc_helpers.study.time import DAY

MOST_RECEIVERS = 4
NAMING_CHANCE = 0.65
# However clear a step, its size is known no better than this: ramps and profiles vary.
SIZE_ERROR = 0.1
LEVEL_DAYS = 5


def weigh_events(around: Neighbourhood, proposals: Table, columns: np.ndarray, horizon: int) -> Table:
    """One row per proposal, with its features.

    members: the donor's column (-1 if unmetered), then the named receivers', padded with -1. legs: their signed MW.
    edge_mw: what each edge alone says was moved. blur: how far off each edge may be, in stamps.
    """
    start, end = proposals["start"], proposals["end"]
    is_open, length = end == around.length, end - start
    inverse, rows, own = around.inverse_correlation, np.arange(len(start)), around.members[0]
    last = np.where(is_open, start, end)
    ramps = proposals["start_ramp"], proposals["end_ramp"]
    edges = []
    for sign, stamps, other, ramp in ((1, start, last, ramps[0]), (-1, last, start, ramps[1])):
        z, error = around.sizes(stamps, ramp)
        # Close edges hide part of each other, and edges a day apart reinforce each other.
        kept = np.where(is_open[:, None], 1, np.maximum(1 - around.echoes(other, stamps, ramp), 0.1))
        edges.append((np.where(is_open, 1, sign)[:, None].astype("float32") * z * error / kept, error / np.sqrt(kept)))
    (step_in, error_in), (step_out, error_out) = edges
    edge_step, error, doubt = _combine(edges, length, is_open)
    step, doubt = _with_levels(around, start, end, edge_step, doubt)
    load = np.maximum(own.site.load + span_levels([own.levels], start - 5 * DAY, start)[0], 0.1 * own.site.load)

    evidence, chances, sizes = weigh_routes(step, doubt, inverse, load)
    routes, _ = route_table(len(columns) - 1)
    gains_alone = chances[:, -1] > 0.5
    chances[:, -1] = gains_alone
    chances[gains_alone, :-1] = 0
    chances /= chances.sum(axis=1, keepdims=True)
    route, mw = chances @ routes, np.maximum((chances * sizes).sum(axis=1), 1e-4)
    receiving = chances @ (routes > 0)

    def along(steps: np.ndarray, errors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The moved MW that these steps give on the route, and its standard error."""
        pull = np.einsum("eij,ej->ei", precision(np.hypot(errors, 0.03 * steps), inverse), route)
        information = (pull * route).sum(axis=1)
        return (pull * steps).sum(axis=1) / information, information**-0.5

    (mw_in, mw_error_in), (mw_out, mw_error_out) = (along(*edge) for edge in edges)
    joint, joint_error = along(edge_step, error)
    z_in, z_out = mw_in / mw_error_in, mw_out / mw_error_out
    own_z = step / doubt * np.sign(route)
    lead = (np.abs(route) * np.maximum(own_z, 0.01) / error).argmax(axis=1)
    direction = np.sign(route[rows, lead])
    member_z = np.minimum(step_in / error_in * np.sign(route), step_out / error_out * np.sign(route))
    lead_mw = np.minimum(step_in[rows, lead] * direction, step_out[rows, lead] * direction)
    (tail_z, weekly_z, tail_mw), loads = around.tails, np.array([member.site.load for member in around.members])
    allowed = np.sqrt(mw_error_in**2 + mw_error_out**2 + (size_tolerance(length) * mw) ** 2)
    fleet, holiday = around.covariates.fleet_step, around.covariates.holiday
    fleet_step = (fleet[start] + np.where(is_open, fleet[start], -fleet[last])) / 2
    on_route = np.abs(route) > 0.05
    blur = [
        np.maximum(
            (np.column_stack([m.edges.blur[at] for m in around.members]) * on_route).max(axis=1), 2 * margin(ramp)
        )
        for at, ramp in zip((start, last), ramps, strict=True)
    ]
    # The residual's MW are those of the mean load. Moved load follows the donor's hours and seasons.
    in_season = (own.usual_totals[end] - own.usual_totals[start]) / length

    features = {
        **{name: proposals[name] for name in ("pair_fit", "pair_margin", "hours_prominence", "day_prominence")},
        "evidence": evidence,
        "joint_z": joint / joint_error,
        "weaker_edge": np.minimum(z_in, z_out),
        "stronger_edge": np.maximum(z_in, z_out),
        "edge_mismatch": np.abs(mw_in - mw_out) / allowed,
        "onset_size": mw_in / mw,
        "return_size": mw_out / mw,
        "lead_edge": member_z[rows, lead],
        "edge_over_tail": member_z[rows, lead] / tail_z[lead],
        "mw_over_tail": lead_mw / tail_mw[lead],
        "tail_z": tail_z[lead],
        "weekly_z": weekly_z[lead],
        "donor_z": own_z[:, 0],
        "donor_edge": member_z[:, 0],
        "second_z": np.sort(np.pad(own_z * on_route, ((0, 0), (0, 1))), axis=1)[:, -2],
        "second_edge": np.sort(np.pad(member_z * on_route, ((0, 0), (0, 1))), axis=1)[:, -2],
        "receiver_odds": np.log((1 - chances[:, 0] - chances[:, -1]).clip(0) + 1e-6)
        - np.log(chances[:, 0] + chances[:, -1] + 1e-6),
        "gains_alone": gains_alone,
        "misfit": np.abs((step - route * mw[:, None]) / doubt).max(axis=1),
        "same_way": np.max(step / doubt * direction[:, None] * (route * direction[:, None] <= 0), axis=1),
        "share": np.log(mw / load),
        "lead_share": np.log(np.abs(route[rows, lead]) * mw / loads[lead] + 1e-4),
        "stamps": np.log(np.minimum(length, horizon) / DAY),
        "under_a_day": length < DAY - 2,
        "is_open": is_open,
        "ramp": sum(np.where(ramp == GRADUAL, 0, ramp % 3) for ramp in ramps),
        "by_level": sum(ramp == 3 for ramp in ramps),
        "gradual": sum(ramp == GRADUAL for ramp in ramps),
        "blurred": np.log1p(np.maximum(*blur)),
        "holiday": holiday[start] * 1 + holiday[last],
        "fleet_share": fleet_step * loads[lead] / (route[rows, lead] * mw),
        "in_season": 4 * np.log(in_season),
        "edge_hours": 2 * np.log(own.site.usual[start] * own.site.usual[last] / in_season**2),
        **level_features(around, proposals, route, mw, lead, horizon),
        **rival_features(around, start, end, lead, direction, member_z[rows, lead]),
    }

    named = (receiving > NAMING_CHANCE) & (own_z > 1)
    named[:, 0] = gains_alone
    gains = np.where(named, np.where(own_z > 4, step, route * mw[:, None] / np.maximum(receiving, 1e-6)), 0)
    order = np.argsort(-np.pad(gains, ((0, 0), (0, MOST_RECEIVERS))), axis=1, kind="stable")[:, :MOST_RECEIVERS]
    gains = np.take_along_axis(np.pad(gains, ((0, 0), (0, MOST_RECEIVERS))), order, axis=1)
    receivers = np.where(gains > 0, np.pad(columns, (0, MOST_RECEIVERS))[order], -1)
    held = np.clip(features["held"], 0, 1) * mw_in
    return {
        "start": start,
        "end": end,
        "mw": mw * in_season,
        "edge_mw": np.column_stack([mw_in, np.where(is_open, held, mw_out)]).astype("float32"),
        "blur": np.column_stack(blur),
        "lead": columns[lead],
        "members": np.column_stack([np.where(gains_alone, -1, columns[0]), receivers]),
        "legs": (np.column_stack([-mw * ~gains_alone, gains]) * in_season[:, None]).astype("float32"),
        **{name: np.asarray(values, "float32") for name, values in features.items()},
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
    reach, flank = np.minimum(end - start, LEVEL_DAYS * DAY), LEVEL_DAYS * DAY
    firsts, lasts = (
        np.array([start, start - flank, end - reach, end]),
        np.array([start + reach, start, end, end + flank]),
    )
    begun, before, ending, after = around.levels(firsts, lasts)
    is_open = (end == around.length)[:, None]
    level_in, level_out = begun - before, np.where(is_open, begun - before, ending - after)
    level = (level_in + level_out) / 2
    noise = around.level_noise[0] ** 2 * (1 + is_open)
    variance = noise * np.maximum(2 * DAY / reach, 1)[:, None] + ((level_in - level_out) ** 2 + (level - step) ** 2) / 4
    weight = doubt**2 / (doubt**2 + variance + (SIZE_ERROR * level) ** 2)
    return step + weight * (level - step), doubt * np.sqrt(1 - weight)
