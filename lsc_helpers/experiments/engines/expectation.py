"""Expected power at one substation, which can be refitted each time that more of an engine is taken out."""

from collections.abc import Callable

import numpy as np
from scipy.ndimage import gaussian_filter1d, uniform_filter1d

from lsc_helpers.expected.models import linear_inputs
from lsc_helpers.expected.noise import fit_noise
from lsc_helpers.expected.scales import LEAST_NOISE, REGIME_DAYS
from lsc_helpers.expected.smoothing import robust_fit
from lsc_helpers.experiments.engines.background import lasting_level, usual_day
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY, HOUR, thinned

Expect = Callable[[np.ndarray], np.ndarray]

PEERS = 8
# The fit is to changes over these stamps. A fit to levels would take a winter of running for the winter.
CHANGE_STAMPS = (3 * HOUR, DAY)
# Prior precisions, for coefficients measured in the demand's mean change.
CALENDAR_PENALTY, PEER_PENALTY = 20.0, 0.2


def peer_loads(study: Study, column: int) -> np.ndarray:
    """Peers by stamps: the usual power, free of their own transfers, of the unlinked substations most like this one."""
    power = study.power.to_numpy()
    rows = thinned(max(len(power) - DAY, 0), 2000)
    signs = np.nan_to_num(np.sign(power[rows + DAY] - power[rows]))
    likeness = signs[:, column] @ signs
    likeness[[column, *study.linked[column]]] = 0
    chosen = [peer for peer in np.argsort(-likeness, kind="stable")[:PEERS] if likeness[peer] > 0]
    sites = fit_noise(study.subset(study.ids[chosen]), [np.empty(0, int)] * len(chosen)).sites if chosen else []
    return np.array([site.usual for site in sites], float).reshape(len(sites), len(power))


def expectation(study: Study, peers: np.ndarray, half_hour: np.ndarray) -> Expect:
    """From demand to expected MW: its usual day, and a regression on the calendar, any weather and the peers."""
    rests = np.array([peer - usual_day(peer, half_hour) for peer in peers]).reshape(peers.shape)
    # Substations answer the same weather at different hours.
    weather = (rests - uniform_filter1d(rests, REGIME_DAYS * DAY)).sum(axis=0) / max(len(peers), 1)
    hour = 2 * np.pi * study.calendar.slot.to_numpy() / DAY
    by_hour = [wave(k * hour) * weather for k in (1, 2) for wave in (np.sin, np.cos)]
    calendar = gaussian_filter1d(linear_inputs(study).T.astype(float), 2 * HOUR)
    inputs = np.vstack([calendar, rests, uniform_filter1d(rests, DAY + 1), by_hour])
    penalty = np.where(np.arange(len(inputs)) < len(calendar), CALENDAR_PENALTY, PEER_PENALTY)
    rows = thinned(len(half_hour), 4000)
    now, before = np.hstack([[rows[rows >= lag], rows[rows >= lag] - lag] for lag in CHANGE_STAMPS])
    changes = inputs[:, now] - inputs[:, before]

    def expect(demand: np.ndarray) -> np.ndarray:
        shape = usual_day(demand, half_hour)
        target = (demand - shape)[now] - (demand - shape)[before]
        known = np.isfinite(target)
        size = np.abs(target[known]).mean() + LEAST_NOISE / 40
        fitted = shape + robust_fit(changes[:, known], target[known], penalty / size**2) @ inputs
        return np.asarray(fitted + lasting_level(demand - fitted))

    return expect
