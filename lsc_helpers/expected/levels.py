"""A substation's level over any span, from hours to a year, and the changes of level that have no sharp edge."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import uniform_filter1d

from lsc_helpers.expected.edges import LEAST_NOISY_LOAD, Edges
from lsc_helpers.expected.noise import Site
from lsc_helpers.expected.ramps import GRADUAL, WITH_LEVEL
from lsc_helpers.expected.scales import typical_size
from lsc_helpers.expected.smoothing import bridged, daily_means, mean_change, notable, running_median, running_totals
from lsc_helpers.study.time import DAY

# A span's level is the running median over the longest of these that fits in it.
MEDIAN_DAYS = np.array([5, 15, 45, 135, 365])
# A level's noise is measured from one span of so many days to the next.
NOISE_DAYS = (1, 5, 15, 45)
DAY_NOISE, WEEK_NOISE, MONTH_NOISE, SEASON_NOISE = range(len(NOISE_DAYS))
# A gradual step compares the medians of two spans of this many days, either side of as many.
GRADUAL_DAYS = 7
# It must be this many noise units, and this share of the load. It is timed within so many stamps of its day.
GRADUAL_UNITS, LEAST_GRADUAL_SHARE, TIMING_STAMPS = 3.0, 0.05, 4 * DAY
# A reading under this share of the load is next to nothing.
EMPTY_SHARE = 0.04


class Levels:
    """In the residual's MW.

    first, last: the rows in which it has a level. Before it opens and after it closes, that is the level of no load.
    totals: the residual's running totals. medians: by `MEDIAN_DAYS` and day.
    noise: the usual change of level from one span to the next, for each of `NOISE_DAYS`.
    gradual, gradual_error: by day, the change of level that no clear step made. gradual_stamps: where that stands out.
    """

    def __init__(self, site: Site, edges: Edges) -> None:
        residual = site.steadied(np.where(edges.known, edges.residual, np.nan))
        self.first, self.last = int(edges.known.argmax()), len(residual) - int(edges.known[::-1].argmax())
        if site.in_service.start:
            residual[: site.in_service.start] = site.empty_residual
            self.first = 0
        if site.in_service.stop < len(residual):
            residual[site.in_service.stop :] = site.empty_residual
            self.last = len(residual)
        self.totals = running_totals(bridged(residual))
        self._empty_stamps = np.flatnonzero(np.abs(site.demand_of(site.power)) < EMPTY_SHARE * site.load)

        daily = daily_means(residual)
        self.medians = np.array([running_median(daily, days) for days in MEDIAN_DAYS], "float32")
        # Clear steps may be shifts or the substation's habit, so levels are judged both with and without them.
        views = daily, daily - daily_means(edges.clear.cumsum())
        is_read = np.isfinite(daily_means(site.power))
        self.noise = np.array([min(_noise(view, is_read, days) for view in views) for days in NOISE_DAYS])
        self.noise += site.least_noise

        self.gradual = _gradual_change(views)
        relative_load = np.maximum(1 + self.medians[1] / site.load, LEAST_NOISY_LOAD)
        self.gradual_error = relative_load * self.noise[MONTH_NOISE].astype("float32")
        self.gradual_stamps = self._time_gradual_steps(site, edges)

    def empty(self, first: np.ndarray, last: np.ndarray) -> np.ndarray:
        """The share of each [first, last) in which the substation read next to nothing."""
        first, last = self.cut(first, last)
        count = self._empty_stamps.searchsorted(last) - self._empty_stamps.searchsorted(first)
        return np.asarray(count / (last - first), "float32")

    def cut(self, first: np.ndarray, last: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each span cut to the rows that have a level, and left at least one stamp long."""
        first = np.minimum(np.maximum(first, self.first), self.last - 1)
        return first, np.minimum(np.maximum(last, first + 1), self.last)

    def _time_gradual_steps(self, site: Site, edges: Edges) -> np.ndarray:
        """Each is put where a sharp edge and, counting double, the days either side of it agree best."""
        units = uniform_filter1d(self.gradual / self.gradual_error, GRADUAL_DAYS)
        days = notable(units, GRADUAL_UNITS, GRADUAL_DAYS)
        days = days[np.abs(self.gradual[days]) > LEAST_GRADUAL_SHARE * site.load]
        near = np.clip(days[:, None] * DAY + np.arange(-TIMING_STAMPS, TIMING_STAMPS), 0, len(site.power) - 1)
        firsts = np.array([near - TIMING_STAMPS, near])
        before, after = span_levels([self], firsts, firsts + TIMING_STAMPS, robust=False)[0]
        change = (after - before) / self.noise[DAY_NOISE]
        best = ((edges.z[WITH_LEVEL, near] + 2 * change) * np.sign(self.gradual[days, None])).argmax(axis=1)
        return np.asarray(near[np.arange(len(days)), best])


def span_levels(levels: Sequence[Levels], first: np.ndarray, last: np.ndarray, robust: bool = True) -> np.ndarray:
    """By substation, the level on each [first, last), cut to its readings.

    robust: the median of the daily means in the middle of the span, which briefer shifts do not move. Otherwise, and
        for a span of a few days, it is the mean.
    """
    found = np.empty((len(levels), first.size), "float32")
    # Most records begin and end together, and so share the work of placing the spans.
    for extent, model in {(each.first, each.last): each for each in levels}.items():
        low, high = model.cut(first.ravel(), last.ravel())
        if robust:
            windows_that_fit = (high - low >= (MEDIAN_DAYS * DAY)[:, None]).sum(axis=0, dtype="int8")
        else:
            windows_that_fit = np.zeros(len(low), "int8")
        middle_day = (low + high) // (2 * DAY)
        place_in_medians = (windows_that_fit - 1).astype(int) * model.medians.shape[1] + middle_day
        (by_mean,) = np.nonzero(windows_that_fit == 0)
        low, high = low[by_mean], high[by_mean]
        for row, each in zip(found, levels, strict=True):
            if (each.first, each.last) == extent:
                row[:] = each.medians.take(place_in_medians)
                row[by_mean] = (each.totals.take(high) - each.totals.take(low)) / (high - low)
    return found.reshape(len(levels), *first.shape)


def changing_stamps(ramps: np.ndarray) -> np.ndarray:
    """The stamps either side of each edge in which the level may still be changing."""
    return np.where(ramps == GRADUAL, GRADUAL_DAYS * DAY // 2, 0)


def _gradual_change(views: Sequence[np.ndarray]) -> np.ndarray:
    """By day, as much of the change of level as shows in both views."""
    changes = [mean_change(running_median(view, GRADUAL_DAYS), 1, GRADUAL_DAYS - 1) for view in views]
    return np.asarray(np.median([*changes, np.zeros(len(views[0]))], axis=0), "float32")


def _noise(daily: np.ndarray, is_read: np.ndarray, days: int) -> float:
    medians = running_median(daily, days)[is_read]
    # A short record still gets several changes to go by.
    days = max(min(days, len(medians) // 4), 1)
    return typical_size(medians[days:] - medians[:-days])
