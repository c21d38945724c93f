"""Changes in what customers use, which look like switching and are not. Upstream gives no rates for them."""

import numpy as np
import pandas as pd

from lsc_helpers.shifts.programmes import log_uniform
from lsc_helpers.study.time import DAY, YEAR

# A spell of unusual use: how many a year, their typical share of demand, and the chance that both edges are sharp.
SPELLS_A_YEAR = 5
SPELL = 0.05
SHARP_SPELL_SHARE = 0.5
# The share of substations with one large customer, and the bounds of its share of their load and of its stops.
LARGE_CUSTOMER_SHARE = 3 / 16
LARGE_CUSTOMER_LOAD = (0.1, 0.25)
STOPS_A_YEAR = (2, 6)
STOP_STAMPS = (DAY // 2, 7 * DAY)
STOP_TYPES = {"column": int, "start": int, "end": int, "mw": float}


def unusual_spells(rng: np.random.Generator, length: int) -> np.ndarray:
    """The change in log demand from spells of 1 to 12 days. Those that are not sharp ramp over up to a day."""
    spells = np.zeros(length)
    for start in rng.integers(length, size=rng.poisson(SPELLS_A_YEAR * length / YEAR)):
        spell = spells[start : start + int(DAY * np.exp(rng.uniform(0, 2.5)))]
        ramp = rng.uniform(1, 2) if rng.random() < SHARP_SPELL_SHARE else rng.uniform(4, DAY)
        edge = np.minimum(np.arange(len(spell)) + 1, np.arange(len(spell), 0, -1)) / ramp
        spell += SPELL * rng.laplace() * np.minimum(1, edge)
    return spells


def large_customers(rng: np.random.Generator, load_mw: np.ndarray, length: int) -> tuple[np.ndarray, pd.DataFrame]:
    """Each substation's large customer in MW (0 for most), and the stops, with the columns of `STOP_TYPES`.

    One customer's stops are alike: all of its steady load, from one time of day, for about as long.
    """
    customer_mw, stops = np.zeros(len(load_mw)), []
    for column in sorted(rng.permutation(len(load_mw))[: round(LARGE_CUSTOMER_SHARE * len(load_mw))]):
        customer_mw[column] = load_mw[column] * rng.uniform(*LARGE_CUSTOMER_LOAD)
        days_apart, stamps = YEAR / DAY / rng.uniform(*STOPS_A_YEAR), log_uniform(rng, *STOP_STAMPS)
        start = int(days_apart * rng.random()) * DAY + int(rng.integers(DAY))
        while (end := start + round(stamps * rng.uniform(0.8, 1.2))) < length:
            stops.append((column, start, end, customer_mw[column]))
            start += round(days_apart * rng.uniform(0.5, 1.5)) * DAY
    return customer_mw, pd.DataFrame(stops, columns=list(STOP_TYPES)).astype(STOP_TYPES)
