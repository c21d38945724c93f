"""Real changes in one substation's own demand, which a restored history must leave alone. Upstream gives no rates."""

import numpy as np

from lsc_helpers.shifts.programmes import log_uniform
from lsc_helpers.sources.simulator.noise import smooth_noise
from lsc_helpers.study.time import DAY, HOUR, YEAR

# A season: its size as a share of the mean load, its length, and how long it takes to start and to stop.
SEASON_SHARE, SEASON_STAMPS, SEASON_RAMP = (0.15, 2.0), (14 * DAY, 210 * DAY), (2 * HOUR, 21 * DAY)
# The SDs, from year to year, of its dates in stamps and of the log of its size.
SEASON_SLIP, SEASON_VARIES = 5 * DAY, 0.1
# A local cold snap or heatwave: its rise as a share of the load, how long it holds, and how long it takes to build.
SNAP_SHARE, SNAP_STAMPS, SNAP_RAMP = (0.08, 0.5), (6 * HOUR, 6 * DAY), (12 * HOUR, 2 * DAY)
# A customer that comes or goes for good: its flat load as a share of the mean, and how long it takes.
CUSTOMER_SHARE, CUSTOMER_RAMP = (0.1, 0.8), (1, 30 * DAY)


def seasonal_load(rng: np.random.Generator, length: int) -> np.ndarray:
    """A ski field, a harvest or irrigation, as a share of the substation's mean load. It keeps hours of its own."""
    stamps, first = np.arange(length), rng.uniform(-YEAR, 0)
    held, load = log_uniform(rng, *SEASON_STAMPS), np.zeros(length)
    ramp = min(log_uniform(rng, *SEASON_RAMP), held / 2)
    for usual_start in np.arange(first, length, YEAR):
        start, end = usual_start + np.array([0, held]) + rng.normal(0, SEASON_SLIP, 2)
        load += rng.lognormal(0, SEASON_VARIES) * np.clip(np.minimum(stamps - start, end - stamps) / ramp, 0, 1)
    hours = 1 + rng.uniform(0, 0.7) * np.cos(2 * np.pi * (stamps / DAY - rng.random()))
    busyness = np.exp(rng.uniform(0.03, 0.2) * smooth_noise(rng, length, log_uniform(rng, DAY / 2, 4 * DAY)))
    return np.asarray(log_uniform(rng, *SEASON_SHARE) * load * hours * busyness)


def weather_snaps(rng: np.random.Generator, length: int, a_year: float) -> np.ndarray:
    """The share by which local weather lifts the load. Each snap builds and fades with no sharp edge."""
    stamps, rise = np.arange(length), np.zeros(length)
    for start in rng.integers(length, size=rng.poisson(a_year * length / YEAR)):
        times = start + np.cumsum([0, *(log_uniform(rng, *each) for each in (SNAP_RAMP, SNAP_STAMPS, SNAP_RAMP))])
        rise += log_uniform(rng, *SNAP_SHARE) * np.interp(stamps, times, [0, 1, 1, 0])
    return rise


def lasting_customer(rng: np.random.Generator, length: int) -> np.ndarray:
    """A flat load that connects or leaves for good, as a share of the substation's mean load."""
    start, levels = rng.uniform(0.1, 0.9) * length, rng.permutation([0, log_uniform(rng, *CUSTOMER_SHARE)])
    return np.asarray(np.interp(np.arange(length), [start, start + log_uniform(rng, *CUSTOMER_RAMP)], levels))
