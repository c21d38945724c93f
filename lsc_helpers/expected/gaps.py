"""Steps that happen while there are no readings. They show only as a change of level across the gap."""

import numpy as np

from lsc_helpers.expected.ramps import LEAD
from lsc_helpers.expected.scales import LEAST_NOISE, typical_size
from lsc_helpers.expected.smoothing import mean_change
from lsc_helpers.study.runs import positions_in
from lsc_helpers.study.time import DAY

# A gap of up to so many stamps is crossed by comparing the means of so many stamps on either side.
# The shortest need no window: the step that shows when readings resume will do.
GAP_WINDOWS = ((2, 0), (6, 6), (16, 16), (np.inf, DAY))
# A step is placed at most this long before the readings resume.
LONGEST_BLUR = DAY
# z falls by this share with each stamp from a gap's middle, only so that the middle is chosen.
OFF_MIDDLE = 0.002
# The stamps just after a gap would show its step again, at the wrong time. They keep this share of their z.
KEPT_AFTER_GAP = 0.5


def cross_gaps(
    z: np.ndarray, error: np.ndarray, residual: np.ndarray, known: np.ndarray, gain: np.ndarray
) -> np.ndarray:
    """Give each gap's stamps the step across it, in `z` and `error`. Returns each stamp's blur."""
    blur = np.zeros(len(known), "int16")
    read = np.flatnonzero(known)
    (gaps,) = np.nonzero(np.diff(read) > 1)
    all_lost, all_resumes = read[gaps] + 1, read[gaps + 1]
    lengths, shortest = all_resumes - all_lost, 0.0
    for longest, window in GAP_WINDOWS:
        is_chosen = (lengths > shortest) & (lengths <= longest)
        lost, resumes, shortest = all_lost[is_chosen], all_resumes[is_chosen], longest
        if not len(lost):
            continue
        if window:
            step, error[:, resumes] = _change_across(residual, known, gain, lost, resumes, window)
            z[:, resumes] = step / error[:, resumes]
        _copy_into_gaps(z, error, blur, lost, resumes)
        if window:
            z[:, np.minimum(resumes[:, None] + np.arange(1, LEAD + 1), len(known) - 1)] *= KEPT_AFTER_GAP
    return blur


def _change_across(
    residual: np.ndarray, known: np.ndarray, gain: np.ndarray, lost: np.ndarray, resumes: np.ndarray, window: int
) -> tuple[np.ndarray, np.ndarray]:
    """MW by gap: the change of level, and its standard error, which grows slowly once the gap is over a day."""
    sides = np.clip(np.stack([lost - window, resumes])[:, :, None] + np.arange(window), 0, len(known) - 1)
    before, after = residual[sides].mean(axis=2)
    usual_change = typical_size(mean_change(residual, window, window // 4)[known]) + LEAST_NOISE
    return after - before, usual_change * gain[resumes] * np.maximum((resumes - lost) / DAY, 1) ** 0.25


def _copy_into_gaps(z: np.ndarray, error: np.ndarray, blur: np.ndarray, lost: np.ndarray, resumes: np.ndarray) -> None:
    """Each stamp of a gap gets the step that shows when readings resume."""
    widths = np.minimum(resumes - lost, LONGEST_BLUR)
    gap, stamps = positions_in(resumes - widths, resumes + 1)
    source, width = resumes[gap], widths[gap]
    back = source - stamps
    error[:, stamps] = error[:, source]
    z[:, stamps] = z[:, source] * (1 - OFF_MIDDLE * np.abs(back - width // 2))
    blur[stamps] = np.maximum(back, width - back)
