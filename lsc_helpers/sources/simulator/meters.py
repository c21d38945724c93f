"""What a meter makes of the true flow."""

import numpy as np

from lsc_helpers.study.time import DAY, YEAR

REACTIVE_FLOOR_MVA = 0.14
# Faults a year. Upstream names the kinds but gives no rates.
GAPS = 3
LONG_GAP_SHARE = 0.02
SPIKES = 1.5
STUCK_SPELLS = 0.5
# Spells of up to 4 hours at this rate give the published 38 exact zeros in 257,000 stamps.
ZERO_SPELLS = 0.8
GAP_AT_SWITCHING_SHARE = 0.05
# With `meter_faults` too. Of the miscounts, these shares begin at midnight and are offsets.
MISCOUNTS, DRAWN_LINES, AT_MIDNIGHT, OFFSET_SHARE = 0.4, 0.2, 0.7, 0.25


def metered(flow: np.ndarray, is_mva: bool) -> np.ndarray:
    """A sound meter's reading. An MVA meter gives the magnitude, so reverse flow folds."""
    return np.round(np.hypot(flow, REACTIVE_FLOOR_MVA) if is_mva else flow, 3)


def add_faults(rng: np.random.Generator, readings: np.ndarray, switched: np.ndarray) -> np.ndarray:
    """Readings with gaps, spikes, stuck spells and false zeros. Some gaps fall at the `switched` stamps."""
    faulty, length = readings.copy(), len(readings)

    def spells(rate: float, longest: int) -> list[slice]:
        starts = rng.integers(length, size=rng.poisson(rate * length / YEAR))
        return [slice(start, start + int(longest ** rng.random())) for start in starts]

    for spell in spells(STUCK_SPELLS, 4 * DAY):
        faulty[spell] = faulty[spell.start]
    for spell in spells(ZERO_SPELLS, 9):
        faulty[spell] = 0
    for spell in spells(SPIKES, 1):
        faulty[spell] *= rng.uniform(3, 10)
    for spell in [*spells(GAPS, DAY), *spells(GAPS * LONG_GAP_SHARE, 90 * DAY)]:
        faulty[spell] = np.nan
    for start in switched[rng.random(len(switched)) < GAP_AT_SWITCHING_SHARE]:
        faulty[start : start + rng.integers(1, 12)] = np.nan
    return faulty


def add_miscounts(rng: np.random.Generator, readings: np.ndarray, slot: np.ndarray) -> np.ndarray:
    """Readings that are scaled or offset, mostly from midnight to midnight, and lines drawn across outages."""
    faulty, length = readings.copy(), len(readings)
    for start in rng.integers(length, size=rng.poisson(MISCOUNTS * length / YEAR)):
        start = max(start - slot[start], 0) if rng.random() < AT_MIDNIGHT else start
        rows = slice(start, start + DAY * int(30 ** rng.random()))
        if rng.random() < OFFSET_SHARE:
            faulty[rows] += round(rng.uniform(0.2, 0.8) * float(readings.mean()), 3)
        else:
            faulty[rows] = (readings[rows] * rng.choice([0.5, 1.5, 2])).round(3)
    for start in rng.integers(length, size=rng.poisson(DRAWN_LINES * length / YEAR)):
        line = faulty[start : start + rng.integers(DAY // 2, 7 * DAY)]
        line[:] = np.linspace(line[0], line[-1], len(line)).round(3)
    return faulty
