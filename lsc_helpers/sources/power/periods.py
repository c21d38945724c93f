"""From stamps at any step to the UTC period that each reading covers, and from periods to half-hours.

Times here are whole minutes from 1970.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lsc_helpers.sources.cells.clocks import to_utc
from lsc_helpers.sources.cells.dates import Stamps
from lsc_helpers.sources.cells.timed import DAY_MINUTES, MINUTE

HALF_HOUR = 30
LONGEST_STEP = 60
_MINUTE_US = 60_000_000


@dataclass(frozen=True)
class Periods:
    """The start and length of readings, in order of start. `rows` picks those readings out of the series."""

    start: np.ndarray
    minutes: np.ndarray
    rows: np.ndarray | slice

    @cached_property
    def has_repeats(self) -> bool:
        return bool((self.start[1:] == self.start[:-1]).any())

    @cached_property
    def are_half_hours(self) -> bool:
        return bool((self.minutes == HALF_HOUR).all() and not (self.start % HALF_HOUR).any())


def to_minutes(times: np.ndarray) -> np.ndarray:
    """To the nearest minute, which absorbs a logger's jitter and reads 23:59:59 as midnight."""
    return (times.view(np.int64) + _MINUTE_US // 2) // _MINUTE_US


def as_times(minutes: np.ndarray) -> np.ndarray:
    return (np.asarray(minutes, np.int64) * _MINUTE_US).view("datetime64[us]")


def usual_step(stamps: Stamps) -> float:
    """The commonest distance between stamps in minutes, or NaN if there is only one."""
    distances = np.diff(np.sort(stamps.times)) / MINUTE
    distances = distances[distances > 0]
    steps, counts = np.unique(np.where(distances < 0.75, distances, np.round(distances)), return_counts=True)
    return float(steps[counts.argmax()]) if len(steps) else np.nan


def to_periods(stamps: Stamps, step: int, at_end: bool, zone: str) -> Periods:
    """One series' periods. Readings in an hour that the clocks skipped are left out."""
    written = to_minutes(stamps.times)
    minutes = _lengths(written, step, at_end)

    def utc(wall: np.ndarray) -> np.ndarray:
        return to_utc(Stamps(as_times(wall), stamps.is_utc), zone, in_sequence=True)

    starts = utc(written - minutes * at_end)
    if at_end and not stamps.is_utc.all():
        # The period before a clock change is said to end by the old clock in some files and by the new in others.
        starts = max(starts, utc(written) - minutes * MINUTE, key=lambda times: len(np.unique(times[~np.isnat(times)])))
    rows: np.ndarray | slice = slice(None)
    if np.isnat(starts).any() or (starts[1:] < starts[:-1]).any():
        rows = np.argsort(starts, kind="stable")[: np.count_nonzero(~np.isnat(starts))]
    return Periods(to_minutes(starts[rows]).astype(np.int32), minutes[rows].astype(np.int8), rows)


def _lengths(written: np.ndarray, step: int, at_end: bool) -> np.ndarray:
    """Each reading's length. A new step counts once it has held for a day; anything shorter is a gap."""
    if (np.diff(written) == step).all():
        return np.full(len(written), step)
    distinct, positions = np.unique(written, return_inverse=True)
    distances = np.diff(distinct)
    firsts = np.flatnonzero(np.diff(distances, prepend=0))
    steps = distances[firsts]
    holds = (steps <= LONGEST_STEP) & (steps * np.diff(firsts, append=len(distances)) >= DAY_MINUTES - LONGEST_STEP)
    if not holds.any():
        return np.full(len(written), step)
    regime = np.searchsorted(firsts[holds] + at_end, positions, side="right") - 1
    return np.asarray(steps[holds][regime.clip(0)])


def half_hourly(periods: Periods, values: np.ndarray) -> tuple[int, np.ndarray]:
    """The first half-hour's number, and the mean of each half-hour from there that readings cover more than half of."""
    start = periods.start.astype(np.int64)
    first = int(start[0] // HALF_HOUR)
    if periods.are_half_hours:
        means = values
        if (count := int(start[-1] // HALF_HOUR) - first + 1) != len(values):
            means = np.full(count, np.nan, np.float32)
            means[start // HALF_HOUR - first] = values
        return first, means
    end = start + periods.minutes
    end[:-1] = np.minimum(end[:-1], start[1:])
    known = np.isfinite(values)
    count = int((end[-1] - 1) // HALF_HOUR) - first + 1
    covered, energy = np.zeros(count + 2), np.zeros(count + 2)
    # A reading of up to an hour touches at most three half-hours.
    for later in range(1 + LONGEST_STEP // HALF_HOUR):
        number = start[known] // HALF_HOUR + later
        shared = (np.minimum(end[known], (number + 1) * HALF_HOUR) - np.maximum(start[known], number * HALF_HOUR)).clip(
            0
        )
        covered += np.bincount(number - first, shared, count + 2)
        energy += np.bincount(number - first, shared * values[known].astype(float), count + 2)
    return first, (energy / np.where(covered > HALF_HOUR / 2, covered, np.nan))[:count].astype(np.float32)
