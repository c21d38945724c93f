"""The three published rules for where a shift ends. Each works on one substation and gives a stamp."""

import numpy as np

from lsc_helpers.study.time import DAY, thinned

LEAST_RETURN_UNITS = 1.5
LONGEST_RETURN = 14 * DAY
LONGEST_TRACK = 60 * DAY


def relative_residual(residual: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """The residual as a share of expected power, which is floored at a tenth of its median."""
    known = _known(expected[thinned(len(expected))])
    floor = max(0.1 * np.median(known), 1e-6) if len(known) else np.nan
    return np.asarray(residual / np.maximum(expected, floor))


def tracked_end(relative: np.ndarray, onset: int, earlier: np.ndarray | None = None, window: int = DAY) -> int:
    """The end of the last whole day that keeps half of the onset's relative step.

    earlier: stamps inside earlier shifts, which are left out of the level before the onset.
    """
    week = slice(max(onset - 7 * DAY, 0), onset)
    before = _known(relative[week] if earlier is None else relative[week][~earlier[week]])
    level = float(np.median(before)) if len(before) else 0.0
    first = _known(relative[onset : onset + window])
    size = float(first.sum()) / len(first) - level if len(first) else 0.0
    end = onset + window
    for start in range(onset, min(onset + LONGEST_TRACK, len(relative)), DAY):
        block = _known(relative[start : start + DAY])
        if len(block) >= DAY / 2:
            if not size or (float(block.sum()) / len(block) - level) / size < 0.5:
                break
            end = start + DAY
    return min(end, len(relative))


def strongest_opposite_end(z: np.ndarray, onset: int, barred: np.ndarray | None = None) -> int | None:
    """The largest opposite step 1 to 14 days on, or None if it is under 1.5 units. `barred` stamps cannot be ends."""
    opposite = _opposite_steps(z, onset, barred)
    return onset + DAY + int(opposite.argmax()) if opposite.max(initial=0) >= LEAST_RETURN_UNITS else None


def first_return_end(z: np.ndarray, onset: int, barred: np.ndarray | None = None) -> int | None:
    """The peak of the first opposite step of half the onset's size, 1 to 14 days on, or None if there is none."""
    opposite = _opposite_steps(z, onset, barred)
    large = np.flatnonzero(opposite >= max(LEAST_RETURN_UNITS, abs(z[onset]) / 2))
    return onset + DAY + int(large[0] + opposite[large[0] : large[0] + DAY].argmax()) if len(large) else None


def _opposite_steps(z: np.ndarray, onset: int, barred: np.ndarray | None) -> np.ndarray:
    reach = slice(onset + DAY, onset + LONGEST_RETURN + 1)
    opposite = np.fmax(-np.sign(z[onset]) * z[reach], 0)
    return np.asarray(opposite if barred is None else opposite * ~barred[reach])


def _known(values: np.ndarray) -> np.ndarray:
    return np.asarray(values[np.isfinite(values)])
