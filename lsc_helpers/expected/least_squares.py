"""The one least-squares step: innovations, weighted by inverse variance, against the shape of a step."""

from collections.abc import Callable, Iterable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lsc_helpers.study.time import DAY

# The standard error of a step where there are no readings. It is far above any load, as MW or as a share.
BLIND = 1e4
# A step in a longer gap is not seen when readings resume.
LONGEST_GAP = DAY // 2


def ramped(response: np.ndarray, ramps: Iterable[np.ndarray], lags: int | None = None) -> np.ndarray:
    """By ramp and lag, the innovations that 1 MW causes. `response` is a sudden step's: the running sum of the taps."""
    return np.array([np.convolve(response, ramp)[:lags] for ramp in ramps])


def step_sums(
    errors: np.ndarray, weight: np.ndarray, shapes: np.ndarray, dot: Callable[[np.ndarray, np.ndarray], np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """The score and the information. The MW is their ratio, and its variance the inverse of the information.

    dot: lays the shapes against a series, at whichever stamps are wanted.
    """
    return dot(errors * weight, shapes), dot(weight, shapes**2)


def paired_steps(
    errors: np.ndarray, scale: np.ndarray, known: np.ndarray, shapes: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The MW and standard error of steps near the two edges of one transfer, by series, edge, ramp and offset.

    A short transfer's edges fall in each other's echo, so each is fitted along with a step at the other edge's middle
    offset. errors, scale, known: series by stamps. shapes: series by ramp by lag. rows: edge by ramp by offset.
    """
    length, lags, middle = known.shape[1], shapes.shape[2], rows.shape[2] // 2
    series = np.arange(len(known))[:, None, None, None]
    resumes = np.minimum.accumulate(np.where(known, np.arange(length), length)[:, ::-1], axis=1)[:, ::-1]
    begins = resumes[:, rows]
    seen = begins - rows < LONGEST_GAP
    weight, errors = (np.pad(values, ((0, 0), (0, lags))) for values in (scale**-2.0, errors))

    def against(values: np.ndarray, patterns: np.ndarray) -> np.ndarray:
        windows = sliding_window_view(values, lags, axis=1)[series, begins]
        return np.where(seen, (windows @ patterns[:, None, :, :, None])[..., 0], 0)

    score, information = step_sums(errors, weight, shapes, against)
    middle_score, middle_information = (each[:, :, :1, middle, None].copy() for each in (score, information))
    shared = np.empty_like(score)
    for edge, other in ((0, 1), (1, 0)):
        other_step = np.zeros_like(weight)
        np.put_along_axis(other_step, begins[:, other, 0, middle, None] + np.arange(lags), shapes[:, 0], axis=1)
        overlap = against(weight * other_step, shapes)[:, edge]
        share = overlap / (middle_information[:, other] + BLIND**-2)
        score[:, edge] -= share * middle_score[:, other]
        shared[:, edge] = share * overlap / (information[:, edge] + BLIND**-2)
    information = information * np.maximum(1 - shared, 0) + BLIND**-2
    # The two edges then rest partly on the same readings, which must not count twice.
    return score / information, np.sqrt((1 + np.sqrt(shared)) / information)
