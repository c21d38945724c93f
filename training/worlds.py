"""Training worlds: readings with known switching added, and with things that only look like it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.ndimage import maximum_filter1d

from lsc_helpers.expected.noise import LEAST_FLEET
from lsc_helpers.expected.smoothing import mean_change
from lsc_helpers.shifts import programmes
from lsc_helpers.shifts.injection import Injection, Route, Shape, inject
from lsc_helpers.shifts.placing import Mix, TransferKind, planned_injections, scatter
from lsc_helpers.shifts.programmes import log_uniform
from lsc_helpers.sources.simulator import farms, own_load
from lsc_helpers.sources.simulator.noise import smooth_noise
from lsc_helpers.sources.simulator.simulate import simulate
from lsc_helpers.study.masking import mask_faults
from lsc_helpers.study.model import Study, sample_substations
from lsc_helpers.study.sun import study_place, sun_height
from lsc_helpers.study.time import DAY, HOUR, YEAR

# Far from the seeds that the demo, the tests and the benchmarks use.
FIRST_SEED = 9000
SIMULATED_EVERY = 4
KINDS = (
    TransferKind(0.09, (3, DAY), (0.1, 0.6)),
    TransferKind(0.40, (DAY, 15 * DAY), (0.03, 0.5)),
    TransferKind(0.05, (4, 30 * DAY), (0.5, 1.0)),
    TransferKind(0.025, (4, 10 * DAY), (1.0, 2.0)),
    TransferKind(0.10, (14 * DAY, 100 * DAY), (0.06, 0.6)),
    TransferKind(0.06, (90 * DAY, 360 * DAY), (0.08, 0.6)),
    TransferKind(0.015, (30 * DAY, 300 * DAY), (0.12, 0.6), slowest=14 * DAY),
    TransferKind(0.09, (DAY, 45 * DAY), (0.08, 0.8), programmes.staged),
    TransferKind(0.07, (4 * HOUR, 11 * HOUR), (0.08, 0.6), programmes.daily),
    TransferKind(0.06, (DAY // 2, 20 * DAY), (0.08, 0.8), programmes.again),
    TransferKind(0.06, (DAY, 90 * DAY), (0.1, 0.7), programmes.permanent),
    TransferKind(0.01, (30 * DAY, 300 * DAY), (0.2, 0.7), programmes.project),
    TransferKind(0.01, (10 * DAY, 90 * DAY), (0.15, 0.8), programmes.permanent, slowest=14 * DAY),
)
STILL_OPEN = TransferKind(1.0, (2 * HOUR, 60 * DAY), (0.06, 0.6))
BUSY_SHARE = 0.05
BUSY_KINDS = (
    TransferKind(0.5, (DAY // 3, 14 * DAY), (0.1, 1.3)),
    TransferKind(0.1, (DAY // 3, 5 * DAY), (1.0, 2.0), programmes.again),
    TransferKind(0.12, (31 * DAY, 90 * DAY), (0.08, 0.4)),
    TransferKind(0.15, (DAY, 20 * DAY), (0.2, 0.8), programmes.staged),
    TransferKind(0.23, (DAY // 2, 7 * DAY), (0.1, 1.0), programmes.again),
)
# Brief losses with no metered receiver are too few among `KINDS` to outweigh the customers' stops that they resemble.
LOSSES = (TransferKind(0.75, (2 * HOUR, DAY), (0.25, 0.9)), TransferKind(0.25, (DAY, 3 * DAY), (0.12, 0.4)))
LOSSES_A_YEAR = 0.6
SHAPES: tuple[Shape, ...] = (*["fitted mix"] * 4, "receiver profile", "shifted profile")
LOST_EDGES = 0.05
# Fleet-wide steps a year, times the substations. Peers hide them in all but small fleets.
FLEET_STEPS = 50
# The shares of substations with a customer that keeps stopping, with a season, and with a customer that comes or goes.
CUSTOMERS, SEASONS, LASTING_CUSTOMERS = 0.05, 0.08, 0.05
SNAPS_A_YEAR = 0.4
# The share of worlds in which a new substation replaces some or all of an old one.
REPLACEMENTS = 0.25
# The share of worlds that are read hourly.
HOURLY = 0.15
# The share of real worlds that are given farms, and of those that have weather to go by.
WITH_FARMS, FARMS_WITH_WEATHER = 0.25, 0.8
# Own load that changes by under this share of the mean in a day has no edge to mark.
LEAST_MARKED = 0.005


@dataclass(frozen=True)
class World:
    """`lookalikes` is true, by stamp and substation, at each edge of something that was added and is no transfer."""

    study: Study
    transfers: list[Injection]
    lookalikes: np.ndarray
    is_real: bool


def make_world(real: Study, number: int) -> World:
    """Some linked substations over some months or years, from nearly quiet to very busy."""
    rng = np.random.default_rng([FIRST_SEED, number])
    is_real, count = bool(number % SIMULATED_EVERY), int(rng.choice([2, 5, 8, 16, 30, 30, 30, 40]))
    if is_real:
        study = sample_substations(real, count, number)
        stamps = min(int(rng.choice([log_uniform(rng, 14 * DAY, 2 * YEAR), 3 * YEAR], p=[0.3, 0.7])), len(real.times))
        first = int(rng.integers(len(real.times) - stamps + 1))
        study = study.subset(rows=slice(first, first + stamps - int(rng.integers(stamps // 5))))
    else:
        study = simulate(FIRST_SEED + number, 16, rng.uniform(1, 4.5), transfers=False).study
    power = np.array(study.power.to_numpy(), order="F")
    spacing = round(YEAR / log_uniform(rng, 2 if is_real else 0.4, 16))
    mix = Mix(KINDS, spacing, 2 * DAY, replace(STILL_OPEN, chance=min(20 * DAY / spacing, 0.6)), 0.13, SHAPES, True)
    lookalikes = _add_lookalikes(rng, power) | _add_own_load(rng, power)
    replacement = _replace_one(rng, power, study.linked) if rng.random() < REPLACEMENTS else []
    # The pair is left out of the other switching, which would move load that one of them does not have.
    replaced = {column for each in replacement for column in each.route.columns}
    linked = {own: np.setdiff1d(others, [*replaced]).astype(int) for own, others in enumerate(study.linked)}
    linked = {own: others for own, others in linked.items() if own not in replaced}
    transfers = scatter(power, linked, mix, [FIRST_SEED, number])
    # Some pairs are switched every week or two.
    is_busy = rng.random(len(study.ids)) < (BUSY_SHARE if is_real else 0)
    hot = {donor: rng.permutation(others)[:1] for donor, others in linked.items() if is_busy[donor]}
    busy = Mix(BUSY_KINDS, round(log_uniform(rng, 7, 25) * DAY), HOUR, shapes=SHAPES, may_run_on=True)
    transfers += scatter(power, hot, busy, [FIRST_SEED, number, 1])
    losses = Mix(LOSSES, round(YEAR / LOSSES_A_YEAR), 2 * DAY, shapes=SHAPES)
    transfers += scatter(power, dict.fromkeys(linked, np.empty(0, int)), losses, [FIRST_SEED, number, 2])
    transfers += replacement
    changed = inject(power, transfers, None)
    changed = np.where((power >= 0) & (np.nanmin(power, axis=0, initial=0) >= 0), np.maximum(changed, 0), changed)
    for each in transfers:
        for edge in np.array([each.start, each.end])[rng.random(2) < LOST_EDGES]:
            before, after = (round(log_uniform(rng, 1, DAY)) for _ in range(2))
            changed[max(edge - before, 0) : edge + after, rng.choice(each.route.columns, rng.integers(1, 3))] = np.nan
    if is_real and rng.random() < WITH_FARMS:
        study = replace(study, weather=_add_farms(rng, changed, study))
    if replacement:
        changed[: replacement[0].start, replacement[0].route.receivers[0]] = rng.choice([0, np.nan])
    if rng.random() < HOURLY:
        hours = len(changed) // HOUR * HOUR
        changed[:hours] = changed[:hours].reshape(-1, HOUR, len(study.ids)).mean(axis=1).repeat(HOUR, axis=0)
    masked, faults = mask_faults(pd.DataFrame(changed, study.times, study.ids), study.linked, (), study.timezone)
    return World(replace(study, power=masked, faults=faults), transfers, lookalikes, is_real)


def _add_farms(rng: np.random.Generator, power: np.ndarray, study: Study) -> pd.DataFrame | None:
    """Take generation off `power`. Returns the region's weather, which not every study has."""
    length, sun = len(power), sun_height(study.times, *study_place(study.substations, study.timezone))
    sky = farms.Sky(sun, smooth_noise(rng, length, 0.6 * DAY), smooth_noise(rng, length, DAY))
    for series in power.T:
        series -= np.nansum(np.abs(series)) / length * farms.farm_output(rng, sky)
    weather = pd.DataFrame({"solar": farms.solar_output(sky), "wind": farms.wind_output(sky)}, study.times)
    return weather if rng.random() < FARMS_WITH_WEATHER else None


def _replace_one(rng: np.random.Generator, power: np.ndarray, linked: list[np.ndarray]) -> list[Injection]:
    """Empty one substation of `power`, and return the stages in which it takes over from a neighbour."""
    old, length = int(rng.integers(power.shape[1])), len(power)
    if not len(linked[old]) or length < YEAR:
        return []
    route = Route(old, (int(rng.choice(linked[old])),), (1.0,))
    power[:, route.receivers[0]] = 0
    stages = programmes.project(rng, round(log_uniform(rng, 20 * DAY, length / 3)))
    start = int(rng.integers(length // 10, length // 2))
    return planned_injections(rng, power, route, start, stages, rng.choice([rng.uniform(0.3, 0.7), 1]))


def _add_own_load(rng: np.random.Generator, power: np.ndarray) -> np.ndarray:
    """Seasons, local weather and customers that come or go. Returns where they might pass for an edge."""
    length, count = power.shape
    edges = np.zeros((length + 1, count), bool)
    for column in range(count):
        series, added = power[:, column], np.zeros(length)
        mean = np.nansum(np.abs(series)) / length
        if rng.random() < SEASONS:
            added += own_load.seasonal_load(rng, length)
        if rng.random() < LASTING_CUSTOMERS:
            added += own_load.lasting_customer(rng, length)
        snaps = own_load.weather_snaps(rng, length, SNAPS_A_YEAR)
        series += (snaps * np.maximum(series, 0) + mean * added).astype("float32")
        changes = np.abs(mean_change(added + snaps, DAY))
        edges[:length, column] = changes > LEAST_MARKED
    return edges


def _add_lookalikes(rng: np.random.Generator, power: np.ndarray) -> np.ndarray:
    """Steps across the whole fleet, and large customers that keep stopping. Holidays are in the readings already."""
    length, count = power.shape
    edges = np.zeros((length + 1, count), bool)
    fleet_steps = FLEET_STEPS / count * length / YEAR if count >= LEAST_FLEET else 0
    for start in rng.integers(length, size=rng.poisson(fleet_steps)):
        depth = log_uniform(rng, 0.03, 0.3) * rng.choice([-1, -1, 1]) * rng.uniform(0.7, 1.3, count)
        end = min(start + round(log_uniform(rng, 4, 7 * DAY)), length)
        power[start:end] *= 1 + depth.astype("float32")
        edges[[start, end]] = True
    for column in np.flatnonzero(rng.random(count) < CUSTOMERS):
        mw = np.full(length, log_uniform(rng, 0.05, 0.4) * np.nansum(np.abs(power[:, column])) / length, "float32")
        usual_stop, stops = log_uniform(rng, 6, 4 * DAY), rng.poisson(log_uniform(rng, 8, 60) * length / YEAR)
        for start in rng.integers(length, size=stops):
            mw[start : start + round(usual_stop * log_uniform(rng, 0.4, 2.5))] = 0
        power[:, column] += mw
        edges[1:length, column] |= np.diff(mw) != 0
    edges[length] = False
    return np.asarray(maximum_filter1d(edges, 2 * HOUR + 1, axis=0))
