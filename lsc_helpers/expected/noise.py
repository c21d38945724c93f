"""The model of a network's noise, fitted once and then held fixed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from lsc_helpers.expected.blocks import split_fleet
from lsc_helpers.expected.edges import Edges, edge_spread, measure_edges, tail_levels
from lsc_helpers.expected.fit import fit_expected
from lsc_helpers.expected.models import Ridge
from lsc_helpers.expected.peers import POOL, choose_peers, peer_signal, without_peers
from lsc_helpers.expected.splits import InSample
from lsc_helpers.expected.whitening import fit_filter, hold_over_gaps
from lsc_helpers.runtime.parallel import parallel_map
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY, thinned

LEAST_FLEET = 4
FLEET_SAMPLE = 32
FLEET_WINDOW = 4


@dataclass(frozen=True)
class Site:
    """One substation. Arrays run over the study's stamps, in MW.

    residual: readings less `expected` and less what peers share, held level over gaps.
    load: mean absolute power. tail_z, tail_mw: steps that it makes about once a month.
    sample: clipped z at thinned stamps, for its correlation with its neighbours.
    """

    power: np.ndarray
    expected: np.ndarray
    residual: np.ndarray
    taps: np.ndarray
    spread: np.ndarray
    load: float
    tail_z: float
    tail_mw: float
    sample: np.ndarray
    is_mva: bool

    @property
    def known(self) -> np.ndarray:
        return np.isfinite(self.power) & np.isfinite(self.expected)

    def edges(self, slot: np.ndarray) -> Edges:
        return measure_edges(self.residual, self.known, self.taps, slot, self.spread)

    def with_readings(self, power: np.ndarray) -> "Site":
        """The same noise model under changed readings, such as after an injection."""
        return replace(self, power=power, residual=self.residual + hold_over_gaps(power - self.power, self.known))


@dataclass(frozen=True)
class Covariates:
    """What all substations share, by stamp: the local half-hour, whether a holiday is near, and the fleet's median
    step as a share of load."""

    slot: np.ndarray
    holiday: np.ndarray
    fleet_step: np.ndarray


@dataclass(frozen=True)
class NoiseModel:
    sites: list[Site]
    linked: list[np.ndarray]
    covariates: Covariates


def fit_noise(study: Study, linked: Sequence[np.ndarray], use_peers: bool = True) -> NoiseModel:
    """Ridge expected power, cleaned by unlinked peers, with each substation's own filter and tails."""
    power, expected = study.power.to_numpy().T, fit_expected(study, Ridge(), InSample())[:, :, 0].T
    slot = study.calendar.slot.to_numpy()
    pairs = list(zip(power, expected, strict=True))
    signals = np.empty(power.shape, "float32")
    for column, signal in enumerate(parallel_map(_signal, pairs, "Peers")):
        signals[column] = signal
    peers: dict[int, np.ndarray] = {}
    for pool in split_fleet(linked, POOL):
        peers |= zip(pool, choose_peers(signals, pool, linked), strict=True)
    is_mva = study.is_mva.tolist()
    jobs = ((*pair, signals[peers[c][: None if use_peers else 0]], is_mva[c]) for c, pair in enumerate(pairs))
    sites = list(parallel_map(partial(_fit_site, slot), jobs, "Noise", len(pairs)))
    return NoiseModel(sites, list(linked), Covariates(slot, _near_holiday(study), _fleet_step(sites)))


def _held_residual(power: np.ndarray, expected: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    residual = power - expected
    known = np.isfinite(residual)
    return hold_over_gaps(residual, known), known


def _signal(pair: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    residual, known = _held_residual(*pair)
    return np.asarray(peer_signal(residual) * np.minimum(1, uniform_filter1d(known * np.float32(2), DAY)))


def _fit_site(slot: np.ndarray, job: tuple[np.ndarray, np.ndarray, np.ndarray, bool]) -> Site:
    power, expected, peers, is_mva = job
    residual, known = _held_residual(power, expected)
    residual = hold_over_gaps(without_peers(residual, known, peers), known)
    taps = fit_filter(residual, known, slot)
    edges = measure_edges(residual, known, taps, slot)
    spread = edge_spread(edges, known)
    edges = Edges(edges.z / spread[:, None], edges.error * spread[:, None], edges.echo)
    load = max(float(np.abs(power[known]).mean()) if known.any() else 0, 1e-3)
    sample = np.clip(edges.z[1, thinned(len(known))], -3, 3)
    return Site(power, expected, residual, taps, spread, load, *tail_levels(edges, known), sample, is_mva)


def _near_holiday(study: Study) -> np.ndarray:
    calendar = study.calendar
    unusual = calendar.holiday | (calendar.days_from_christmas.between(-1, 7) & bool(study.holidays))
    return np.asarray(maximum_filter1d(unusual.to_numpy(), DAY // 2 + 1))


def _fleet_step(sites: list[Site]) -> np.ndarray:
    if len(sites) < LEAST_FLEET:
        return np.zeros(len(sites[0].power), "float32")
    sample = sites[:: -(-len(sites) // FLEET_SAMPLE)]
    shares = np.array([_held_residual(site.power, site.expected)[0] / site.load for site in sample])
    means = uniform_filter1d(shares, FLEET_WINDOW, axis=1)
    # One stamp is skipped on each side of the edge, where a ramp would blur the step.
    reach = FLEET_WINDOW // 2 + 1
    return np.asarray(np.median(np.roll(means, -reach, axis=1) - np.roll(means, reach, axis=1), axis=0))
