"""A substation's level over any span, from hours to a year, and the changes of level that have no sharp edge."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import uniform_filter1d

from lsc_helpers.expected.edges import WITH_LEVEL, Edges, mean_change, notable
from lsc_helpers.expected.noise import Site
from lsc_helpers.expected.scales import LEAST_NOISE_MW, typical_size
from lsc_helpers.expected.smoothing import bridged, daily_means, running_median, running_totals
from lsc_helpers.study.time import DAY

MEDIAN_DAYS = np.array([5, 15, 45, 135, 365])
NOISE_DAYS = (1, 5, 15, 45)
# A gradual step compares the medians of two spans of this many days, either side of as many.
GRADUAL_DAYS = 7
GRADUAL_UNITS = 3.0
LEAST_GRADUAL_SHARE = 0.05
TIMING = 4 * DAY
EMPTY_SHARE = 0.04


class Levels:
    """In the residual's MW.

    noise: the usual change of level from one span to the next, for each of `NOISE_DAYS`.
    gradual: by day, the change of level that no clear step made. gradual_stamps: where that stands out.
    """

    def __init__(self, site: Site, edges: Edges) -> None:
        residual = np.where(edges.known, edges.residual, np.nan)
        self.first, self.last = int(edges.known.argmax()), len(residual) - int(edges.known[::-1].argmax())
        if site.in_service.start:
            residual[: site.in_service.start], self.first = site.offset - site.load, 0
        if site.in_service.stop < len(residual):
            residual[site.in_service.stop :], self.last = site.offset - site.load, len(residual)
        self.totals = running_totals(bridged(residual))
        daily = daily_means(residual)
        self.medians = np.array([running_median(daily, days) for days in MEDIAN_DAYS], "float32")
        is_read = np.isfinite(daily_means(site.power))
        stepless = daily - daily_means(edges.clear.cumsum())
        self.noise = np.array([min(_noise(each, is_read, days) for each in (daily, stepless)) for days in NOISE_DAYS])
        both = [mean_change(running_median(each, GRADUAL_DAYS), 1, GRADUAL_DAYS - 1) for each in (daily, stepless)]
        self.gradual = np.median([*both, np.zeros(len(daily))], axis=0).astype("float32")
        self.gradual_error = np.maximum(1 + self.medians[1] / site.load, 0.4) * self.noise[2].astype("float32")
        days = notable(uniform_filter1d(self.gradual / self.gradual_error, GRADUAL_DAYS), GRADUAL_UNITS, GRADUAL_DAYS)
        days = days[np.abs(self.gradual[days]) > LEAST_GRADUAL_SHARE * site.load]
        # Each is timed where a sharp edge and the days either side of it agree best.
        near = np.clip(days[:, None] * DAY + np.arange(-TIMING, TIMING), 0, len(residual) - 1)
        before, after = span_levels([self], np.array([near - TIMING, near]), np.array([near, near + TIMING]), False)[0]
        change = (after - before) / self.noise[0]
        best = ((edges.z[WITH_LEVEL, near] + 2 * change) * np.sign(self.gradual[days, None])).argmax(axis=1)
        self.gradual_stamps = near[np.arange(len(days)), best]
        self._empty = np.flatnonzero(np.abs(site.power) < EMPTY_SHARE * site.load)

    def empty(self, first: np.ndarray, last: np.ndarray) -> np.ndarray:
        """The share of each [first, last) in which the substation read next to nothing."""
        first, last = self.cut(first, last)
        return np.asarray((self._empty.searchsorted(last) - self._empty.searchsorted(first)) / (last - first), "f4")

    def cut(self, first: np.ndarray, last: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        first = np.minimum(np.maximum(first, self.first), self.last - 1)
        return first, np.minimum(np.maximum(last, first + 1), self.last)


def span_levels(levels: Sequence[Levels], first: np.ndarray, last: np.ndarray, robust: bool = True) -> np.ndarray:
    """By substation, the level on each [first, last), cut to its readings.

    robust: the median of the daily means in the middle of the span, which briefer shifts do not move. Otherwise, and
        for a span of a few days, it is the mean.
    """
    found = np.empty((len(levels), first.size), "float32")
    # Most records begin and end together, and so share the work of placing the spans.
    for extent, model in {(each.first, each.last): each for each in levels}.items():
        low, high = model.cut(first.ravel(), last.ravel())
        windows = (high - low >= (MEDIAN_DAYS * DAY)[:, None]).sum(axis=0, dtype="int8") * robust
        at = (windows - 1).astype(int) * model.medians.shape[1] + (low + high) // (2 * DAY)
        (brief,) = np.nonzero(windows == 0)
        low, high = low[brief], high[brief]
        for row, each in zip(found, levels, strict=True):
            if (each.first, each.last) == extent:
                row[:] = each.medians.take(at)
                row[brief] = (each.totals.take(high) - each.totals.take(low)) / (high - low)
    return found.reshape(len(levels), *first.shape)


def _noise(daily: np.ndarray, is_read: np.ndarray, days: int) -> float:
    medians = running_median(daily, days)[is_read]
    days = max(min(days, len(medians) // 4), 1)
    return typical_size(medians[days:] - medians[:-days]) + LEAST_NOISE_MW
