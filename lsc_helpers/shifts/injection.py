"""The one injector: known transfers, added to readings or to residuals. Positions are rows and columns of `power`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from lsc_helpers.shifts.tables import Shifts, make_shifts
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY, HOUR, to_times

Shape = Literal["donor profile", "constant MW", "receiver profile", "fitted mix", "shifted profile"]
SHAPES: tuple[Shape, ...] = ("donor profile", "constant MW", "receiver profile", "fitted mix", "shifted profile")
HEADLINE_SHAPES = SHAPES[1:4]

# Shares of the RECEIVING load, and durations in stamps. Each band holds its lower edge.
SIZE_BANDS = {"under 10%": (0.05, 0.10), "10% to 25%": (0.10, 0.25), "25% or more": (0.25, 0.40)}
DURATION_BANDS = {"2 to 6 hours": (2 * HOUR, 6 * HOUR), "6 to 24 hours": (6 * HOUR, DAY), "over 1 day": (DAY, 30 * DAY)}

# The published injector's constants.
MOST_OF_DONOR = 0.8
DRIFT_PER_STAMP = 0.03
DRIFT_LIMIT = 2.0
UNMETERED_EXTRA_CHANCE = 0.1


@dataclass(frozen=True)
class Route:
    """Who gives and who gains. Weights are the receivers' shares; whatever they leave of 1 goes unmetered."""

    donor: int
    receivers: tuple[int, ...] = ()
    weights: tuple[float, ...] = ()

    @property
    def columns(self) -> list[int]:
        return [self.donor, *self.receivers]


@dataclass(frozen=True)
class Injection:
    """A transfer on rows [start, end). `change` is in MW, by row and by `route.columns`."""

    route: Route
    start: int
    end: int
    change: np.ndarray
    share_of_donor: float
    share_of_receiving: float

    @property
    def moved_mw(self) -> float:
        return float(-self.change[:, 0].mean())


def size_band(share_of_receiving: np.ndarray | pd.Series) -> pd.Categorical:
    return _band(share_of_receiving, SIZE_BANDS)


def duration_band(stamps: np.ndarray | pd.Series) -> pd.Categorical:
    return _band(stamps, DURATION_BANDS)


def _band(values: np.ndarray | pd.Series, bands: dict) -> pd.Categorical:
    inner_edges = [low for low, _ in bands.values()][1:]
    return pd.cut(np.asarray(values, float), [-np.inf, *inner_edges, np.inf], right=False, labels=list(bands))


def draw_route(rng: np.random.Generator, side_a: int, side_b: int, linked: Sequence[np.ndarray]) -> Route:
    """A random side gives; the other and up to two more of the donor's neighbours gain. `side_b` is -1 if unmetered."""
    if side_b < 0:
        return Route(int(side_a))
    donor, other = rng.permutation([side_a, side_b]).tolist()
    return spread_route(rng, donor, other, linked[donor])


def spread_route(rng: np.random.Generator, donor: int, other: int, neighbours: np.ndarray) -> Route:
    """From `donor` to `other` and up to two more of its `neighbours`, in random shares."""
    further = rng.permutation(neighbours[neighbours != other])[: rng.integers(3)]
    receivers = (other, *further.tolist())
    weights = rng.dirichlet(np.ones(len(receivers) + (rng.random() < UNMETERED_EXTRA_CHANCE)))
    return Route(donor, receivers, tuple(weights[: len(receivers)].tolist()))


def donor_share(power: np.ndarray, route: Route, start: int, end: int, share_of_receiving: float) -> float:
    """The share of the donor's load that moves `share_of_receiving` of the receiving load."""
    means = _loads(power, route, start, end).mean(axis=0)
    return float(min(MOST_OF_DONOR, share_of_receiving * _receiving_load(means) / means[0]))


def make_injection(
    rng: np.random.Generator,
    power: np.ndarray,
    route: Route,
    start: int,
    end: int,
    share_of_donor: float,
    shape: Shape = "donor profile",
    *,
    follows: float | None = None,
    drift: float = DRIFT_PER_STAMP,
    ramps: tuple[float, float] = (0, 0),
    most_of_donor: float = MOST_OF_DONOR,
) -> Injection:
    """Move a drifting slice of the donor's load. Equal generators give every shape the same drift and mean MW.

    follows: for the fitted mix, the part of the slice that follows the donor's profile; uniform if not given.
    ramps: the stamps that each edge takes, inside the interval. The published edges are square.
    """
    loads = _loads(power, route, start, end)
    means = loads.mean(axis=0)
    share = np.minimum(most_of_donor, share_of_donor * _drift(rng, end - start, drift))
    follows = rng.random() if follows is None else follows
    profiles = loads / means
    if shape == "shifted profile":
        rows = np.minimum(np.arange(start, end) + 12 * HOUR, len(power) - 1)
        profiles = _loads(power[rows], route, 0, len(rows)) / means
    weights = np.array([*route.weights, 1 - sum(route.weights)])
    if shape == "receiver profile":
        slices = np.column_stack([profiles[:, 1:], np.ones(end - start)]) * weights
    else:
        following = {"constant MW": 0.0, "fitted mix": follows}.get(shape, 1.0)
        slices = np.outer(1 - following + following * profiles[:, 0], weights)
    slices *= share[:, None]
    slices *= np.mean(share * loads[:, 0]) / slices.sum(axis=1).mean()
    slices *= (_ramp(end - start, ramps[0]) * _ramp(end - start, ramps[1])[::-1])[:, None]
    moved = slices.sum(axis=1)
    return Injection(
        route,
        int(start),
        int(end),
        np.column_stack([-moved, slices[:, :-1]]),
        share_of_donor=float(moved.mean() / means[0]),
        share_of_receiving=float(np.median(moved) / _receiving_load(means)),
    )


def inject(values: np.ndarray, injections: Sequence[Injection], is_mva: np.ndarray | None) -> np.ndarray:
    """A copy with the transfers added, in which MVA meters read the magnitude.

    is_mva: by column. None only for values that no meter has read, such as residuals and gross demand.
    """
    changed = values.copy(order="K")
    for injection in injections:
        changed[injection.start : injection.end, injection.route.columns] += injection.change
    if is_mva is not None:
        changed[:, is_mva] = np.abs(changed[:, is_mva])
    return changed


def route_readings(study: Study, injection: Injection) -> np.ndarray:
    """Stamps by `route.columns`: the readings with one transfer added, at no cost for the rest of a fleet."""
    columns = injection.route.columns
    alone = replace(injection, route=Route(0, tuple(range(1, len(columns)))))
    return inject(study.power.iloc[:, columns].to_numpy(), [alone], study.is_mva[columns])


def injected_shifts(power: pd.DataFrame, injections: Sequence[Injection], prefix: str = "injected") -> Shifts:
    """The truth about injections, in their order, with their size, length and whether any receiver is metered."""
    ids, names = [f"{prefix}-{number + 1}" for number in range(len(injections))], list(power.columns)
    events = {
        "id": ids,
        "start": to_times(np.array([each.start for each in injections]), power.index),
        "end": to_times(np.array([each.end for each in injections]), power.index),
        "moved_mw": [each.moved_mw for each in injections],
        "stamps": [each.end - each.start for each in injections],
        "share_of_donor": [each.share_of_donor for each in injections],
        "share_of_receiving": [each.share_of_receiving for each in injections],
        "metered_receiver": np.array([bool(each.route.receivers) for each in injections], bool),
    }
    legs = [
        {"id": event, "substation": names[column], "mw": mw}
        for event, each in zip(ids, injections, strict=True)
        for column, mw in zip(each.route.columns, each.change.mean(axis=0), strict=True)
    ]
    return make_shifts(pd.DataFrame(events), legs)


def _loads(power: np.ndarray, route: Route, start: int, end: int) -> np.ndarray:
    """The route's loads with gaps bridged. Reverse flow is no load, and a tiny floor keeps every share defined."""
    loads = power[start:end, route.columns].astype(float)
    for load in loads.T:
        known = np.isfinite(load)
        if not known.all():
            load[:] = np.interp(np.arange(len(load)), np.flatnonzero(known), load[known]) if known.any() else 0
    return np.maximum(loads, 1e-6)


def _receiving_load(means: np.ndarray) -> float:
    """The metered receivers' load, or by the published convention half the donor's where none is metered."""
    return float(means[1:].sum() if len(means) > 1 else means[0] / 2)


def _drift(rng: np.random.Generator, length: int, step: float) -> np.ndarray:
    """A log random walk from 1, reflected at the drift limit and its inverse."""
    walk = np.r_[0, np.cumsum(rng.normal(0, step, length - 1))]
    limit = np.log(DRIFT_LIMIT)
    return np.exp(np.abs((walk - limit) % (4 * limit) - 2 * limit) - limit)


def _ramp(length: int, stamps: float) -> np.ndarray:
    return np.minimum(1, (np.arange(length) + 1) / (stamps + 1))
