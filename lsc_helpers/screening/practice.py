"""Practice worlds: the study's own readings with known transfers injected, from which the ranker learns."""

from dataclasses import replace

import numpy as np

from lsc_helpers.screening.search import Block
from lsc_helpers.shifts.injection import Injection, Route, make_injection, spread_route
from lsc_helpers.shifts.operations import UNMETERED_SHARE
from lsc_helpers.study.time import DAY, HOUR

# Chance, duration in stamps and share of the donor's load, each log-uniform.
KINDS = (
    (0.12, (2 * HOUR, DAY), (0.15, 0.6)),
    (0.62, (DAY, 14 * DAY), (0.03, 0.5)),
    (0.07, (DAY // 2, 14 * DAY), (0.5, 1.0)),
    (0.18, (14 * DAY, 100 * DAY), (0.07, 0.5)),
    (0.01, (100 * DAY, 400 * DAY), (0.1, 0.5)),
)
OPEN_CHANCE = 0.5
OPEN_STAMPS = (DAY // 2, 120 * DAY)
UNMETERED_DONOR_SHARE = 0.04
SPACING = 21 * DAY
CLEARANCE = 4 * DAY
LONGEST_RAMP = 4
DRIFT_PER_STAMP = (0.006, 0.03)


def draw_practice(block: Block, power: np.ndarray, world: int) -> list[Injection]:
    """About one transfer per donor every three weeks, where there is room.

    Each has its own seed, so a longer record repeats the draws of a shorter one and the ranker barely changes.
    """
    length = len(power)
    free = [np.ones(length, bool) for _ in range(power.shape[1])]
    injections = []
    for period in [-1, *range(-(-length // SPACING))]:
        for donor in np.random.default_rng([world, period + 1]).permutation(list(block.linked)):
            rng = np.random.default_rng([world, period + 1, donor])
            _, stamps, shares = KINDS[np.searchsorted(np.cumsum([kind[0] for kind in KINDS])[:-1], rng.random())]
            start = period * SPACING + int(rng.integers(SPACING))
            end = start + round(_log_uniform(rng, stamps))
            if period < 0:
                start, end, shares = length - round(_log_uniform(rng, OPEN_STAMPS)), length, KINDS[3][2]
                if rng.random() > OPEN_CHANCE:
                    continue
            route = _route(rng, donor, block.linked[donor])
            if start < DAY or end > length or not all(free[column][start:end].all() for column in route.columns):
                continue
            if (
                np.isnan(power[[start, end - 1]][:, route.columns]).any()
                or not np.nanmean(power[start:end, donor]) > 0.1 * block.sites[donor].load
            ):
                continue
            injections.append(practice_transfer(rng, power, route, start, end, _log_uniform(rng, shares)))
            if not route.receivers and rng.random() < UNMETERED_DONOR_SHARE / UNMETERED_SHARE:
                injections[-1] = replace(injections[-1], change=-injections[-1].change)
            for column in route.columns:
                # A long shift leaves room for others inside it.
                for edge in (start, end):
                    free[column][max(edge - CLEARANCE, 0) : edge + CLEARANCE] = False
                free[column][start:end] &= end - start > 30 * DAY
    return injections


def practice_transfer(
    rng: np.random.Generator, power: np.ndarray, route: Route, start: int, end: int, share: float
) -> Injection:
    """A transfer with ramped edges that partly follows the donor's profile; wholly, if it takes most of its load."""
    ramp_in, ramp_out = np.maximum(rng.uniform(-0.5, min(LONGEST_RAMP, (end - start) / 4), 2), 0)
    return make_injection(
        rng,
        power,
        route,
        start,
        end,
        share,
        "donor profile" if share > 0.5 else "fitted mix",
        drift=_log_uniform(rng, DRIFT_PER_STAMP),
        ramps=(ramp_in, ramp_out if end < len(power) else 0),
        most_of_donor=1.0,
    )


def _route(rng: np.random.Generator, donor: int, linked: np.ndarray) -> Route:
    if not len(linked) or rng.random() < UNMETERED_SHARE:
        return Route(int(donor))
    return spread_route(rng, int(donor), int(rng.choice(linked)), linked)


def _log_uniform(rng: np.random.Generator, bounds: tuple[float, float]) -> float:
    return float(bounds[0] * (bounds[1] / bounds[0]) ** rng.random())
