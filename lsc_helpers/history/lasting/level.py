"""One substation's daily level: slow growth, plus lasting changes.

The level is the day's mean load over its usual power, without the substation's own season or any spell of a few weeks.
A change is one step in it, or several of one sign within some months. Days are counted from the record's first stamp.
The constants were set on changes planted in the New Zealand and Sydney readings.
"""

from itertools import pairwise
from statistics import NormalDist, median
from typing import NamedTuple

import numpy as np
from scipy.ndimage import median_filter

from lsc_helpers.expected.noise import Site
from lsc_helpers.expected.own_season import YEAR_DAYS, daily_swing, own_season
from lsc_helpers.expected.smoothing import daily_means
from lsc_helpers.history.lasting.segments import best_cuts

WEEK_DAYS = 7
# A running median of so many days drops any spell of under half as many, and keeps a staircase as it is.
LASTING_DAYS = 91
# A step must lower the weeks' squared error by this many times the noise's variance, and be this many noise units.
PENALTY, LEAST_STEP = 12, 1.5
# It must show this share of itself within so many weeks, or be faster than this share a year. Otherwise it is growth.
LEAST_SHARP, SHARP_WEEKS, FASTEST_GROWTH = 0.5, 3, 0.12
# Growth is at most this share a year, and is shrunk towards zero as if so many more days had shown none.
MOST_GROWTH, GROWTH_PRIOR_DAYS = 0.06, 600
# Steps of one sign are one change if they are within so many days. It may reach this many days beyond them.
STAGE_DAYS, MARGIN_DAYS = 100, 7
# Changes of under this many times the least strength may be joined across so many days.
FAINT, FAINT_STAGE_DAYS = 2, 200
# A change is measured over so many days either side, with this weight, and again over a year. At least so many serve.
NEAR_DAYS, NEAR_WEIGHT, FEWEST_DAYS = 60, 0.35, 3
# It is no more than this many times the smaller of those two.
MOST_OF_EITHER = 1.25
# The noise is read from this quietest share of the level's changes, since a project may fill much of a short record.
QUIET_SHARE = 0.35
# A level is never known better than this share, and wanders by its noise again in so many days.
LEAST_NOISE_SHARE, WANDER_DAYS = 0.007, 250
# A change is considered if it is this many standard errors, and this share of the level.
LEAST_Z, LEAST_SHARE = 3.5, 0.06


class Span(NamedTuple):
    """The days [first, last) in which a level was changing."""

    first: int
    last: int

    def overlaps(self, other: "Span") -> bool:
        return self.first < other.last and other.first < self.last

    def joined(self, other: "Span") -> "Span":
        return Span(min(self.first, other.first), max(self.last, other.last))


class Change(NamedTuple):
    """sign: 1 for a rise. steps: the day of each step."""

    span: Span
    sign: int
    steps: tuple[int, ...]

    def joined(self, other: "Change") -> "Change":
        return Change(self.span.joined(other.span), self.sign, tuple(sorted({*self.steps, *other.steps})))


class Measured(NamedTuple):
    """MW across a span. before: the level then. swing: the change in the part of the load that follows usual power."""

    mw: float
    error: float
    before: float
    swing: float
    swing_error: float

    @property
    def z(self) -> float:
        return self.mw / self.error


UNMEASURED = Measured(0.0, np.inf, 0.0, 0.0, np.inf)


class Level:
    """`power` is normal power, with zeros wherever the substation is taken to have had no load.

    season: its own, by day. daily: the level in MW, counted from `-site.offset`. growth: MW a day.
    """

    def __init__(self, site: Site, power: np.ndarray) -> None:
        self.site = site
        is_empty = daily_means(np.abs(power)) == 0
        self.as_read = np.where(is_empty, np.nan, (daily_means(power) + site.offset) / daily_means(site.usual))
        self.season = own_season(self.as_read)
        self.daily = _lasting(np.where(is_empty, site.offset, self.as_read - self.season))
        self.swing = daily_swing(power, site.usual)
        self.noise = _noise(self.as_read) + site.least_noise
        self.swing_noise = _noise(np.where(is_empty, np.nan, self.swing)) + site.least_noise

        # Counted back from the last day, so that they stay put when old readings are dropped.
        days = np.arange(len(self.daily))[-1 - WEEK_DAYS // 2 :: -WEEK_DAYS][::-1]
        days = days[np.isfinite(self.daily[days])]
        steps = self._steps(days) if len(days) > 1 else {}
        self.growth = self._growth(days, list(steps)) if len(days) > 1 else 0.0
        self.changes = _grouped({int(days[week - 1] + days[week]) // 2 + 1: mw for week, mw in steps.items()})
        self._drop_weak_changes()

    def measure(self, span: Span) -> Measured:
        """The change across a span, from the days outside it as far as the next change. Growth is left out."""
        before, near = self._across(self.daily, span, NEAR_DAYS, self.growth)
        if np.isnan(near):
            return UNMEASURED
        _, far = self._across(self.daily, span, YEAR_DAYS, self.growth)
        # An edge that does not last is a spell, and a change that has no edge is growth.
        most = median([0, MOST_OF_EITHER * near, MOST_OF_EITHER * far])
        mw = median([0, most, NEAR_WEIGHT * near + (1 - NEAR_WEIGHT) * far])
        widening = (1 + (span.last - span.first) / WANDER_DAYS) ** 0.5
        error = max(self.noise, LEAST_NOISE_SHARE * max(before, before + mw)) * widening
        _, swing = self._across(self.swing, span, YEAR_DAYS, 0)
        return Measured(mw, error, before, swing, self.swing_noise * widening)

    def _across(self, series: np.ndarray, span: Span, days: int, growth: float) -> tuple[float, float]:
        """The median before the span, and how far that after it is higher. NaN if the record lacks either side."""
        (read,) = np.nonzero(np.isfinite(series))
        if not len(read) or read[0] > span.first + MARGIN_DAYS or read[-1] < span.last - 4 * MARGIN_DAYS:
            return np.nan, np.nan
        earliest = max((each.span.last for each in self.changes if each.span.last <= span.first), default=0)
        latest = min((each.span.first for each in self.changes if each.span.first >= span.last), default=len(series))
        low, first, last, high = read.searchsorted([earliest, span.first, span.last, latest]).tolist()
        first, last = max(first, 1), min(last, len(read) - 1)
        days_before = read[max(min(max(first - days, low), first - FEWEST_DAYS), 0) : first]
        days_after = read[last : max(min(last + days, high), last + FEWEST_DAYS)]
        before, after = (np.median(series[each] - growth * (each - span.first)) for each in (days_before, days_after))
        return float(before), float(after - before)

    def _steps(self, days: np.ndarray) -> dict[int, float]:
        """The MW of each step that is no mere growth, by its place in `days`, which are a week apart."""
        weekly = self.daily[days]
        noise = max(self.noise, LEAST_NOISE_SHARE * np.abs(weekly).max())
        cuts, steps = best_cuts(weekly, PENALTY * noise**2), {}
        for cut, (before, after) in zip(cuts, pairwise(np.split(weekly, cuts)), strict=True):
            mw = float(after.mean() - before.mean())
            sharp = weekly[min(cut + SHARP_WEEKS, len(weekly)) - 1] - weekly[max(cut - SHARP_WEEKS, 0)]
            years_apart = (len(before) + len(after)) / 2 * WEEK_DAYS / YEAR_DAYS
            is_fast = abs(mw) / years_apart > FASTEST_GROWTH * abs(before.mean() - self.site.offset)
            if abs(mw) > LEAST_STEP * noise and (sharp / mw > LEAST_SHARP or is_fast):
                steps[cut] = mw
        return steps

    def _growth(self, days: np.ndarray, cuts: list[int]) -> float:
        """One least-squares slope for all the pieces between the steps, each at its own level."""
        weekly = self.daily[days]
        x, y = (np.concatenate([piece - piece.mean() for piece in np.split(each, cuts)]) for each in (days, weekly))
        slope = x @ y / (x @ x + GROWTH_PRIOR_DAYS**3 / (12 * WEEK_DAYS))
        most = MOST_GROWTH * abs(np.median(weekly) - self.site.offset) / YEAR_DAYS
        return float(np.clip(slope, -most, most))

    def _drop_weak_changes(self) -> None:
        """The weakest goes first, and the others are measured again. So a spell's two edges stand or fall together."""
        while self.changes:
            strengths = [self._strength(change) for change in self.changes]
            if min(strengths) >= 1:
                return
            self._drop_or_join(int(np.argmin(strengths)), strengths)

    def _drop_or_join(self, place: int, strengths: list[float]) -> None:
        """The stages of a slow project may each be too faint to count, and yet count together."""
        weak = self.changes[place]
        for beside in (place - 1, place + 1):
            if 0 <= beside < len(self.changes) and strengths[beside] < FAINT:
                earlier, later = sorted([weak, self.changes[beside]])
                is_near = earlier.sign == later.sign and later.steps[0] - earlier.steps[-1] <= FAINT_STAGE_DAYS
                if is_near and self._strength(earlier.joined(later)) >= 1:
                    self.changes[beside] = earlier.joined(later)
                    break
        del self.changes[place]

    def _strength(self, change: Change) -> float:
        """At least 1 if it is clear and large enough to count."""
        measured = self.measure(change.span)
        level = max(measured.before, measured.before + measured.mw) - self.site.offset
        return change.sign * measured.mw / max(LEAST_Z * measured.error, LEAST_SHARE * level)


def _lasting(daily: np.ndarray) -> np.ndarray:
    lasting, is_read = daily.copy(), np.isfinite(daily)
    # The weekly median first, so that no single day at either end of the record is taken for a level.
    weekly = median_filter(daily[is_read], WEEK_DAYS, mode="reflect")
    lasting[is_read] = median_filter(weekly, LASTING_DAYS, mode="nearest")
    return lasting


def _noise(daily: np.ndarray) -> float:
    """MW: the least of how much a month's median usually changes in two months, a week's in two weeks, and twice
    a day's in a day. The stages of a project swell the longer ones."""
    read = daily[np.isfinite(daily)]
    longest = min(NEAR_DAYS, len(read) // 3)
    if not longest:
        return np.inf
    quiet_changes = []
    for lag, factor in ((longest, 1), (min(2 * WEEK_DAYS, longest), 1), (1, 2)):
        medians = median_filter(read, lag // 2 + 1)
        quiet_changes.append(factor * float(np.quantile(np.abs(medians[lag:] - medians[:-lag]), QUIET_SHARE)))
    return min(quiet_changes) / NormalDist().inv_cdf(0.5 + QUIET_SHARE / 2)


def _grouped(steps: dict[int, float]) -> list[Change]:
    """From the MW of each step by its day."""
    changes: list[Change] = []
    for day, mw in steps.items():
        step = Change(Span(max(day - MARGIN_DAYS, 0), day + MARGIN_DAYS), 1 if mw > 0 else -1, (day,))
        if changes and changes[-1].sign == step.sign and day - changes[-1].steps[-1] <= STAGE_DAYS:
            step = changes.pop().joined(step)
        changes.append(step)
    return changes
