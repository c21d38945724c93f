"""Each substation's usual power, and the residual in which a transfer is a plain step."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import ceil
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from lsc_helpers.expected.blocks import is_worth_processes, split_fleet
from lsc_helpers.expected.generation.capacity import Generation, fit_generation
from lsc_helpers.expected.generation.references import References, find_references
from lsc_helpers.expected.generation.signs import with_sign
from lsc_helpers.expected.models import Ridge
from lsc_helpers.expected.peers import LEAST_PEERS, usual_shares
from lsc_helpers.expected.scales import LEAST_NOISE
from lsc_helpers.expected.smoothing import bridged, by_stamp, daily_means, running_median
from lsc_helpers.runtime.cache import cached
from lsc_helpers.runtime.parallel import parallel_map
from lsc_helpers.study.faults import Fault
from lsc_helpers.study.model import UNSEARCHED, Study
from lsc_helpers.study.time import DAY, WEEK, thinned

# Peers come from a pool of at most this many nearby substations.
POOL = 64
# Where generation takes the readings near or below zero, load is counted from this share of their range further down.
LEAST_LOAD_OF_RANGE = 0.6
# The fleet's step is the median of up to so many substations' steps, each between means of so many stamps.
FLEET_SAMPLE, FLEET_WINDOW = 32, 4
LEAST_FLEET = 4
# An idle substation is taken to have this share of the largest load in its pool.
LEAST_LOAD_OF_LARGEST = 1e-5


@dataclass(frozen=True)
class Site:
    """One substation. Its load is `demand_of(power) + offset`, and is usually `load * usual` MW.

    usual: by stamp, about 1 on average. It follows the calendar, the weather and the peers, but no change of level.
    generation: the solar and wind behind its meter, if it has any. power: with an MVA meter's sign put back.
    in_service: the rows from its opening to its closing. Outside them it has no load.
    """

    power: np.ndarray
    usual: np.ndarray
    load: float
    offset: float
    in_service: slice
    is_mva: bool
    generation: Generation | None = None

    @property
    def residual(self) -> np.ndarray:
        """MW at the mean load, NaN in gaps. Moved load rises and falls with the rest, so here it is about flat."""
        return self.residual_of(self.power)

    @cached_property
    def has_readings(self) -> bool:
        return bool(np.isfinite(self.power).any())

    @property
    def least_noise(self) -> float:
        """MW. Even a meter that never changes is taken to have this much."""
        return LEAST_NOISE * self.load

    @property
    def empty_residual(self) -> float:
        """The residual when it carries no load."""
        return self.offset - self.load

    def demand_of(self, power: np.ndarray) -> np.ndarray:
        return power if self.generation is None else power + self.generation.output

    def residual_of(self, power: np.ndarray) -> np.ndarray:
        return np.asarray((self.demand_of(power) + self.offset) / self.usual - self.load, "float32")

    def power_at(self, residual: np.ndarray) -> np.ndarray:
        """The inverse of `residual_of`."""
        demand = self.usual * (self.load + residual) - self.offset
        return np.asarray(demand if self.generation is None else demand - self.generation.output)

    def steadied(self, residual: np.ndarray) -> np.ndarray:
        """For measuring levels: without the noise of any generation."""
        return residual if self.generation is None else self.generation.steadied(residual)

    def expected(self, power: np.ndarray) -> np.ndarray:
        """MW: the usual power at the level that `power` keeps over the surrounding year."""
        level = by_stamp(running_median(daily_means(self.residual_of(power)), 365), len(power))
        return self.power_at(level)

    def with_readings(self, power: np.ndarray) -> "Site":
        """The same usual power under changed readings, such as after an injection."""
        if self.is_mva:
            power = np.where(self.power < 0, -power, power)
        return replace(self, power=power)

    def as_demand(self) -> "Site":
        """As it would read with no generation."""
        return replace(self, power=self.demand_of(self.power), generation=None)


@dataclass(frozen=True)
class Covariates:
    """What all substations share, by stamp: the local half-hour, whether a holiday is near, and the fleet's median
    step as a share of load."""

    slot: np.ndarray
    holiday: np.ndarray
    fleet_step: np.ndarray


@dataclass(frozen=True)
class NoiseModel:
    """searched: the columns at which shifts are looked for."""

    sites: list[Site]
    linked: list[np.ndarray]
    covariates: Covariates
    searched: np.ndarray


class _Fit(NamedTuple):
    """Fields of `Site`. signed: its `power`, if that is not as it was read."""

    usual: np.ndarray
    load: float
    offset: float
    generation: Generation | None
    signed: np.ndarray | None


def fit_noise(study: Study, linked: Sequence[np.ndarray], use_peers: bool = True) -> NoiseModel:
    """Usual power from the calendar, any weather, and peers that are not linked."""
    power, faults = study.power.to_numpy().T, study.faults.to_numpy().T
    fits = zip(power, _usual_power(study, list(linked), use_peers), faults, study.is_mva, strict=True)
    ordered = [
        Site(
            own if fit.signed is None else fit.signed,
            fit.usual,
            fit.load,
            fit.offset,
            _in_service(codes),
            is_mva,
            fit.generation,
        )
        for own, fit, codes, is_mva in fits
    ]
    searched = np.flatnonzero(study.tiers != UNSEARCHED)
    fleet = [ordered[column] for column in searched]
    covariates = Covariates(study.calendar.slot.to_numpy(), _near_holiday(study), _fleet_step(fleet, len(study.times)))
    return NoiseModel(ordered, list(linked), covariates, searched)


@cached
def _usual_power(study: Study, linked: list[np.ndarray], use_peers: bool) -> list[_Fit]:
    power = study.power.to_numpy().T
    # A meter's peers are of its own tier, since one above it would hold its shifts too.
    tiers = [np.flatnonzero(study.tiers == tier) for tier in np.unique(study.tiers)]
    pools = [pool for tier in tiers for pool in split_fleet(linked, POOL, tier)]
    jobs = [
        (
            [power[own] for own in pool],
            study.is_mva[pool],
            study.tiers[pool[0]] != UNSEARCHED,
            _barred_peers(pool, linked, use_peers),
        )
        for pool in pools
    ]
    fit_pool = partial(_fit_pool, _calendar_model(study, use_peers).inputs(study), find_references(study))
    fits = parallel_map(fit_pool, jobs, "Usual power", in_processes=is_worth_processes(power.size))
    by_pool = [each for pool in fits for each in pool]
    return [by_pool[place] for place in np.argsort(np.concatenate(pools))]


def _barred_peers(pool: np.ndarray, linked: list[np.ndarray], use_peers: bool) -> list[np.ndarray]:
    """For each substation, the places in its pool of those that may not be its peers."""
    if not use_peers:
        return [np.arange(len(pool))] * len(pool)
    return [np.flatnonzero(np.isin(pool, linked[own])) for own in pool]


def _calendar_model(study: Study, use_peers: bool) -> Ridge:
    """A term that rests on one or two days would fit a transfer on them. Peers stand in for a single Christmas."""
    has_peers = use_peers and np.count_nonzero(study.tiers != UNSEARCHED) > LEAST_PEERS + 1
    christmases = min(np.count_nonzero(study.calendar.days_from_christmas == day) for day in (-1, 9)) / DAY
    return Ridge(each_weekday=len(study.times) >= 4 * WEEK, with_christmas=bool(christmases > 1.5 or not has_peers))


def _fit_pool(
    inputs: np.ndarray, references: References, job: tuple[list[np.ndarray], np.ndarray, bool, list[np.ndarray]]
) -> list[_Fit]:
    """The job is the pool's readings, which are MVA, whether they are substations', and each one's barred peers."""
    readings, is_mva, may_generate, barred = job
    signed = [
        with_sign(own, references) if mva and may_generate else own for own, mva in zip(readings, is_mva, strict=True)
    ]
    farms = [fit_generation(own, references) if may_generate else None for own in signed]
    power = np.array([own if farm is None else own + farm.output for own, farm in zip(signed, farms, strict=True)])
    low, middle, high = np.array([_deciles(series) for series in power], "float32").T
    offset = np.maximum(LEAST_LOAD_OF_RANGE * (high - low) - low, 0)
    load = np.maximum(middle + offset, LEAST_LOAD_OF_LARGEST * ((middle + offset).max() or 1))
    usual = usual_shares((power + offset[:, None]) / load[:, None], inputs, barred)
    mean = usual.mean(axis=1)
    turned = [None if own is read else own for own, read in zip(signed, readings, strict=True)]
    return list(map(_Fit, usual / mean[:, None], (load * mean).tolist(), offset.tolist(), farms, turned))


def _deciles(series: np.ndarray) -> np.ndarray:
    """The first, the fifth and the ninth, or zeros if nothing was read."""
    read = series[np.isfinite(series)]
    return np.quantile(read[thinned(len(read))], [0.1, 0.5, 0.9]) if len(read) else np.zeros(3)


def _in_service(faults: np.ndarray) -> slice:
    unopened, closed = (np.flatnonzero(faults == fault) for fault in (Fault.UNOPENED, Fault.CLOSED))
    return slice(int(unopened[-1]) + 1 if len(unopened) else 0, int(closed[0]) if len(closed) else len(faults))


def _near_holiday(study: Study) -> np.ndarray:
    calendar = study.calendar
    unusual = calendar.holiday
    if study.holidays:
        unusual = unusual | calendar.days_from_christmas.between(-1, 7)
    return np.asarray(maximum_filter1d(unusual.to_numpy(), DAY // 2 + 1))


def _fleet_step(sites: list[Site], length: int) -> np.ndarray:
    """Of the readings themselves, less the step that the same half-hour usually brings."""
    if len(sites) < LEAST_FLEET:
        return np.zeros(length, "float32")
    sample = sites[:: ceil(len(sites) / FLEET_SAMPLE)]
    means = uniform_filter1d(
        np.array([bridged(site.demand_of(site.power)) / site.load for site in sample]), FLEET_WINDOW, axis=1
    )
    # One stamp is skipped on each side of the edge, where a ramp would blur the step.
    reach = FLEET_WINDOW // 2 + 1
    steps = np.roll(means, -reach, axis=1) - np.roll(means, reach, axis=1)
    steps -= (np.roll(steps, 7 * DAY, axis=1) + np.roll(steps, -7 * DAY, axis=1)) / 2
    return np.asarray(np.median(steps, axis=0))
