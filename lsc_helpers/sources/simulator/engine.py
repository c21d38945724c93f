"""A hidden three-unit gas engine, and the jumpy regime that its substation later enters."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from lsc_helpers.sources.simulator.noise import heavy_noise, smooth_noise
from lsc_helpers.study.time import DAY

HOST_LOAD_MW = 7.0
# Invented: the unit's size, and the shares of the record at which things begin.
UNIT_MW = 2.0
ENGINE_FROM = 0.15
JUMPY_FROM = 0.6
# Set to match the published 44-day record: 56 spells, median 4 stamps, longest 29; 137, 133 and 80 of 2,054 stamps at
# 1, 2 and 3 units; running for 2 to 10% of the time before 05:00 UTC and 25 to 28% from 19:00 to 22:00.
STARTS_A_DAY = 1.7
START_ODDS_BY_HOUR = {0: 0.15, 5: 1.15, 16: 1.9, 21: 0.15}
UNIT_SHARES = (0.33, 0.40, 0.27)
CHANGE_CHANCE = 0.12
# Published: at 71 to 74% of edges, one stamp carries 0.6 of the step. That half of those are whole steps is assumed.
SHARP_EDGE_SHARE = 0.72
# Set to match the bad regime: 69 steps of 1.5 to 2.5 MW per 1,000 stamps, innovations of 0.37 to 0.53 MW, and
# excursions of over 1 MW upward in 26% of stamps and downward in 18%.
JUMPS_PER_STAMP = 0.06
JUMP_MW = (1.3, 2.7)
UPWARD_SHARE = 26 / 44
JUMPY_INNOVATION_MW = 0.33
# Published: 65% of the steps that are no engine's are sharp. The rest take two stamps.
SHARP_JUMP_SHARE = 0.65


@dataclass(frozen=True)
class Engine:
    """The truth about the engine. `readings_without` is its substation's meter had it never run."""

    substation: str
    unit_mw: float
    output_mw: pd.Series
    runs_from: pd.Timestamp
    jumpy_from: pd.Timestamp
    readings_without: pd.Series


def engine_output(rng: np.random.Generator, times: pd.DatetimeIndex, unit_mw: float = UNIT_MW) -> np.ndarray:
    """Mean MW in each half-hour. Spells follow a wandering price, and some begin or end part-way through a stamp."""
    by_hour = pd.Series(START_ODDS_BY_HOUR).reindex(range(24), method="ffill").to_numpy()
    odds = by_hour[times.hour] * np.exp(0.4 * smooth_noise(rng, len(times), 3 * DAY))
    units = np.zeros(len(times))
    free_from = 0
    for start in np.flatnonzero(rng.random(len(times)) < odds / odds.mean() * STARTS_A_DAY / DAY):
        if start >= free_from:
            spell = units[start : start + int(np.clip(round(4.4 * np.exp(0.9 * rng.standard_normal())), 1, 30))]
            levels = 1 + rng.choice(3, len(spell) + 1, p=UNIT_SHARES)
            spell[:] = levels[np.cumsum(rng.random(len(spell)) < CHANGE_CHANCE)] * rng.normal(1, 0.015, len(spell))
            for edge in {0, len(spell) - 1}:
                spell[edge] *= (
                    min(1, rng.uniform(0.6, 1.4)) if rng.random() < SHARP_EDGE_SHARE else rng.uniform(0.4, 0.6)
                )
            free_from = int(start) + len(spell) + 1
    return units * unit_mw


def jumpy_noise(rng: np.random.Generator, length: int, upward_share: float = UPWARD_SHARE) -> np.ndarray:
    """MW of blocks in both directions that are no engine, on top of a rougher background."""
    rho = 0.9
    noise = JUMPY_INNOVATION_MW / np.sqrt(1 - rho**2) * heavy_noise(rng, length, -1 / np.log(rho))
    for start in np.flatnonzero(rng.random(length) < JUMPS_PER_STAMP):
        end = start + rng.geometric(1 / 6)
        mw = rng.uniform(*JUMP_MW) * (1 if rng.random() < upward_share else -1)
        noise[start:end] += mw
        for edge, step in ((start, mw), (end, -mw)):
            if rng.random() >= SHARP_JUMP_SHARE:
                noise[edge : edge + 1] -= step * rng.uniform(0.4, 0.6)
    return noise
