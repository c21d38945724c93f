"""Whether other substations step the opposite way, which tells moved load from a faulty meter."""

from dataclasses import dataclass

import numpy as np

from lsc_helpers.study.time import DAY

MIRRORED_SHARE = 0.5
CLEAR_NOISE_UNITS = 3
MOST_PARTNERS = 3
# The day of the step comes first. The same step on the other days gives its usual size and its noise.
_DAY_OFFSETS = DAY * np.array([0, *range(-8, -1), *range(2, 9)])


@dataclass(frozen=True)
class Mirror:
    """One row of `values` (substations by stamps), and the rows that its load could move to or from.

    A step is the mean of `width` stamps from `after` on, less the mean of as many that end at `before`."""

    values: np.ndarray
    own: int
    partners: np.ndarray

    def shows(self, before: int, after: int, width: int) -> bool:
        """Whether partners clearly take up most of the step."""
        return _is_taken_up(*self._shares(before, after, width))

    def could_hide(self, before: int, after: int, width: int) -> bool:
        """Whether partners take up most of the step, or one is so noisy that it might."""
        shares, noise = self._shares(before, after, width)
        return bool((shares + CLEAR_NOISE_UNITS * noise >= MIRRORED_SHARE).any()) or _is_taken_up(shares, noise)

    def _shares(self, before: int, after: int, width: int) -> tuple[np.ndarray, np.ndarray]:
        """Each partner's opposite step and its noise, as shares of the substation's own step. NaN if unknown."""
        rows = np.append(self.own, self.partners)
        with np.errstate(invalid="ignore", divide="ignore"):
            steps = self._means(rows, after, width) - self._means(rows, before - width, width)
            own, steps = steps[0, 0], steps[1:]
            departures = steps - _medians(steps[:, 1:])[:, None]
            return -departures[:, 0] / own, 1.4826 * _medians(np.abs(departures[:, 1:])) / abs(own)

    def _means(self, rows: np.ndarray, first: int, width: int) -> np.ndarray:
        stamps = first + _DAY_OFFSETS[:, None] + np.arange(width)
        inside = stamps.clip(0, self.values.shape[1] - 1)
        windows = self.values[rows[:, None, None], inside]
        known = ~np.isnan(windows) & (inside == stamps)
        return np.where(known, windows, 0).sum(axis=2) / known.sum(axis=2)


def _is_taken_up(shares: np.ndarray, noise: np.ndarray) -> bool:
    clear = np.sort(shares[shares > CLEAR_NOISE_UNITS * noise])
    return bool(clear[-MOST_PARTNERS:].sum() >= MIRRORED_SHARE)


def _medians(table: np.ndarray) -> np.ndarray:
    """Each row's upper median without its NaNs. `np.nanmedian` is far slower, and warns of empty rows."""
    return np.sort(table)[np.arange(len(table)), (~np.isnan(table)).sum(axis=1) // 2]
