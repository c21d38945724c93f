"""The option `lasting_changes`: seasons, local weather, customers, projects and a replacement, on top of a network."""

import numpy as np
import pandas as pd

from lsc_helpers.shifts import programmes
from lsc_helpers.shifts.injection import Injection, Route, inject, injected_shifts, spread_route
from lsc_helpers.shifts.programmes import log_uniform
from lsc_helpers.shifts.tables import Shifts, concat_shifts
from lsc_helpers.sources.simulator import own_load
from lsc_helpers.sources.simulator.jobs import PERMANENT, Job, permanent_moves
from lsc_helpers.sources.simulator.switching import Switching
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY

# Upstream gives no rates. These are the shares of the substations that have each kind of change.
SEASONS, CUSTOMERS, PROJECTS, REPLACEMENTS = 1 / 8, 1 / 8, 1 / 8, 1 / 16
SNAPS_A_YEAR = 0.4
PROJECT_STAMPS, PROJECT_SHARE = (30 * DAY, 300 * DAY), (0.2, 0.5)


def _replacing(rng: np.random.Generator, linked: list[np.ndarray], host: int) -> dict[int, int]:
    """Each new substation, which has no customers of its own, and the neighbour that it takes over from."""
    pairs: dict[int, int] = {}
    for new in rng.permutation(len(linked)).tolist():
        free = np.setdiff1d(linked[new], [host, *pairs, *pairs.values()])
        if len(pairs) < round(REPLACEMENTS * len(linked)) and new not in [host, *pairs.values()] and len(free):
            pairs[new] = int(rng.choice(free))
    return pairs


def with_lasting_changes(
    rng: np.random.Generator, network: Study, switching: Switching, host: int
) -> tuple[Switching, dict[int, int]]:
    """The changed network, and the row at which each new substation opens. `network.power` is gross demand, and `host`
    has the engine. A new substation and the one that it replaces take part in no other switching."""
    demand, linked = network.power.to_numpy(), network.linked
    replacing = _replacing(rng, linked, host)
    length, count = demand.shape
    own, for_good = np.zeros((2, length, count), "float32")
    ordinary = rng.permutation(np.setdiff1d(np.arange(count), [*replacing, *replacing.values()]))
    cuts = np.cumsum([round(share * count) for share in (SEASONS, CUSTOMERS, PROJECTS)])
    seasonal, with_customer, donors, _ = np.split(ordinary, cuts)
    for column in ordinary:
        own[:, column] = demand[:, column] * own_load.weather_snaps(rng, length, SNAPS_A_YEAR)
    for column in seasonal:
        own[:, column] += demand[:, column].mean() * own_load.seasonal_load(rng, length)
    for column in with_customer:
        for_good[:, column] = demand[:, column].mean() * own_load.lasting_customer(rng, length)

    jobs = [(Route(old, (new,), (1.0,)), 1.0) for new, old in replacing.items()]
    for donor in donors.tolist():
        others = np.intersect1d(linked[donor], ordinary)
        route = spread_route(rng, donor, int(rng.choice(others)), others) if len(others) else Route(donor)
        jobs.append((route, rng.uniform(*PROJECT_SHARE)))
    stages, always, opened = list[Injection](), list[Injection](), {}
    for route, share in jobs:
        moves = programmes.project(rng, round(min(log_uniform(rng, *PROJECT_STAMPS), length / 4)))
        start = int(rng.integers(length // 5, 3 * length // 5))
        made, whole = permanent_moves(rng, demand, Job(PERMANENT, pd.NaT, start, route, moves, False), share)
        stages, always = stages + made, always + whole
        if share == 1:
            opened[route.receivers[0]] = start

    def changed(arrangement: np.ndarray, added: np.ndarray, moves: list[Injection]) -> np.ndarray:
        for new, old in replacing.items():
            arrangement[:, new], arrangement[:, old] = 0, demand[:, old]
        return inject(arrangement + added, moves, None)

    truth = _without(switching.truth, network.ids[[*replacing, *replacing.values()]])
    moved = injected_shifts(network.power, stages, "project")
    moved = Shifts(moved.events.assign(closure="", visible=True, programme=PERMANENT, permanent=True), moved.legs)
    switched, normal = (changed(each, own + for_good, stages) for each in (switching.switched, switching.normal))
    current = changed(switching.current, own + for_good[-1], always)
    return Switching(switching.closures, concat_shifts([truth, moved]), switched, normal, current), opened


def _without(shifts: Shifts, ids: pd.Index) -> Shifts:
    legs = shifts.legs[~shifts.legs.substation.isin(ids)]
    return Shifts(shifts.events, legs).where(shifts.events.id.isin(legs.id))
