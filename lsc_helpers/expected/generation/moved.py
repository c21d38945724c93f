"""How much of a donor's generation shows at each substation.

A feeder takes its farm with it. The donor's residual then rises with the sun or the wind, and each receiver's falls.
"""

from math import ceil
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from lsc_helpers.expected.noise import Site
from lsc_helpers.expected.scales import typical_size
from lsc_helpers.expected.smoothing import bridged
from lsc_helpers.study.time import DAY

# Errors on neighbouring days are alike, so a span's shrinks only as its length to this power.
POOLING = 0.35


class Answer(NamedTuple):
    """By day, the two sums of a regression of one site's residual on the donor's output, each over the noise."""

    score: np.ndarray
    information: np.ndarray

    def part(self, start: int, end: int) -> tuple[float, float]:
        """The part of the donor's output that the site read higher by on these rows, and its standard error.

        Days that the rows only touch are left out where others remain, since they hold a step."""
        days = slice(ceil(start / DAY), end // DAY) if end - start >= 3 * DAY else slice(start // DAY, ceil(end / DAY))
        information = float(self.information[days].sum())
        if information <= 0:
            return 0, np.inf
        return float(self.score[days].sum()) / information, information**-0.5 * (days.stop - days.start) ** (
            0.5 - POOLING
        )


def answer_to(output: np.ndarray, site: Site) -> Answer:
    """Only the swings within a day count, since moved load changes the level too."""
    residual = site.residual
    swing, own = _within_day(output / site.usual) * np.isfinite(residual), _within_day(bridged(residual))
    days = np.arange(0, len(output), DAY)
    products, squares = (np.add.reduceat(each, days, dtype=float) for each in (swing * own, swing**2))
    is_lit = squares > 0.05 * squares.mean()
    if not is_lit.any():
        return Answer(np.zeros(len(days)), np.zeros(len(days)))
    noise = typical_size(products[is_lit] / np.sqrt(squares[is_lit])) + site.least_noise
    return Answer(products / noise**2, squares / noise**2)


def _within_day(values: np.ndarray) -> np.ndarray:
    return np.asarray(values - uniform_filter1d(values, DAY + 1))
