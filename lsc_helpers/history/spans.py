"""What one substation's levels say about the sizes of its legs.

Its residual is cut into spans at its shifts' edges. A span's level is the legs in force, plus a baseline that wanders
as that substation's does elsewhere. The baseline is a Gaussian process, so the fit is generalised least squares
(Rasmussen and Williams, 2006, section 2.7).
"""

from dataclasses import dataclass
from math import ceil
from statistics import median

import numpy as np

from lsc_helpers.expected.noise import Site
from lsc_helpers.expected.scales import LEAST_NOISE, typical_size
from lsc_helpers.expected.smoothing import daily_means, running_totals
from lsc_helpers.history.moves import Leg
from lsc_helpers.study.time import DAY, HOUR

# Spans end this far from each edge, and every `LONGEST_SPAN` besides. The first cut holds part-switched half-hours.
CUTS = np.array([HOUR, 4 * HOUR, DAY, 4 * DAY, 14 * DAY])
LONGEST_SPAN = 45 * DAY
# A longer span's level is the median of its days, since a shift that nobody found would move a mean.
LONGEST_MEAN = 6 * DAY
# The residual is a sum of wanders that last these many stamps. The first is too quick to be part of the baseline.
WANDER_STAMPS = np.array([3, DAY // 2, 4 * DAY, 30 * DAY, 300 * DAY])
# The moved load drifts by these shares over the same times.
DRIFT = np.array([0.03, 0.08, 0.08, 0.08, 0.0])
# The variance of each wander is read from changes over 2 hours and over these days. The first two are scaled by these.
CHANGE_DAYS, HOURS_FACTOR, DAY_FACTOR = (1, 7, 45, 300), 0.7, 1.5
# Every wander has at least this share of a day's variance.
LEAST_WANDER = 0.1
# A span's mean keeps half the variance of a wander that lasts this part of it.
HALF_KEPT = 2.5
# Each span also has noise of its own, of this share of its variance.
OWN_NOISE = 0.05
# A span is predicted from at least this many on either side. From all, the work would grow with their cube.
NEIGHBOURING_SPANS = 32
# It holds something else if it is this many standard errors off, with the legs' sizes free by this share.
SURPRISING_Z, FREE_SHARE = 2, 0.25


@dataclass
class SpanFit:
    """The normal equations for the changes to its legs, as shares of their present sizes.

    middles: each span's middle stamp. baseline: by span, its baseline with no change, then how far each leg's change
    lowers that.
    """

    middles: np.ndarray
    information: np.ndarray
    score: np.ndarray
    baseline: np.ndarray


@dataclass
class _Spans:
    """By span. counts: the stamps read. levels: of the residual. effects: by leg too, the MW that the leg adds."""

    middles: np.ndarray
    counts: np.ndarray
    levels: np.ndarray
    effects: np.ndarray


def fit_spans(site: Site, series: np.ndarray, legs: list[Leg]) -> SpanFit:
    """`series` is the site's residual with the legs taken out at their present sizes."""
    edges = np.unique([edge for leg in legs for edge in (leg.move.start, leg.move.end) if edge < len(series)])
    settled = series.copy()
    settled[np.clip(edges[:, None] + np.arange(-CUTS[0], CUTS[0]), 0, len(series) - 1)] = np.nan
    daily = daily_means(settled)
    spans = _measure(site, settled, daily, legs, _cuts(edges, len(series)))

    is_temporary = [not leg.move.is_permanent for leg in legs]
    baseline, covariance = _covariances(
        spans, _wander_variances(series, daily, site.least_noise), is_temporary, site.load
    )
    effects = spans.effects
    covariance += np.diag(excess_variance(spans.levels, covariance + FREE_SHARE**2 * effects @ effects.T))
    weighted = np.linalg.solve(covariance, np.column_stack([spans.levels, effects]))
    return SpanFit(spans.middles, effects.T @ weighted[:, 1:], effects.T @ weighted[:, 0], baseline @ weighted)


def excess_variance(levels: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """A span that its neighbours cannot predict holds something else, and is trusted less."""
    excess = np.empty(len(levels))
    for first in range(0, len(levels), 2 * NEIGHBOURING_SPANS):
        near = slice(max(first - NEIGHBOURING_SPANS, 0), first + 3 * NEIGHBOURING_SPANS)
        precision = np.linalg.inv(covariance[near, near])
        squared_z = (precision @ levels[near]) ** 2 / precision.diagonal()
        added = np.maximum(squared_z / SURPRISING_Z**2 - 1, 0) / precision.diagonal()
        excess[first : near.stop] = added[first - near.start :]
    return excess


def _cuts(edges: np.ndarray, length: int) -> np.ndarray:
    """The first stamp of each span. Cuts that would fall over halfway to the next edge are that edge's business."""
    room = np.diff(edges, prepend=-np.inf, append=np.inf)[:, None] / 2
    before, after = (edges[:, None] - CUTS)[room[:-1] >= CUTS], (edges[:, None] + CUTS)[room[1:] >= CUTS]
    return np.unique(np.clip(np.concatenate([before, after, edges, np.arange(0, length, LONGEST_SPAN)]), 0, length - 1))


def _measure(site: Site, series: np.ndarray, daily: np.ndarray, legs: list[Leg], cuts: np.ndarray) -> _Spans:
    """The spans that have readings, or the first if none has."""
    known, bounds = np.isfinite(series), np.r_[cuts, len(series)]
    counts = np.add.reduceat(known, cuts, dtype=int)

    def means(values: np.ndarray, first: int) -> np.ndarray:
        """Of values that begin at the stamp `first`, and are zero elsewhere."""
        totals = running_totals(np.where(known[first : first + len(values)], values, 0))
        return np.asarray(np.diff(totals.take(bounds - first, mode="clip")) / np.maximum(counts, 1))

    levels = means(series, 0)
    for span in np.flatnonzero(counts > LONGEST_MEAN):
        days = daily[ceil(bounds[span] / DAY) : bounds[span + 1] // DAY]
        if read := days[np.isfinite(days)].tolist():
            levels[span] = median(read)
    effects = np.empty((len(cuts), len(legs)))
    for place, (move, share) in enumerate(legs):
        effects[:, place] = means(move.mw * np.float64(share) / site.usual[move.rows], move.rows.start)

    is_kept = counts > 0
    if not is_kept.any():
        is_kept[0] = True
    middles = (bounds[:-1] + bounds[1:]) / 2
    return _Spans(middles[is_kept], np.maximum(counts, 1)[is_kept], levels[is_kept], effects[is_kept])


def _covariances(
    spans: _Spans, variances: np.ndarray, is_temporary: list[bool], load: float
) -> tuple[np.ndarray, np.ndarray]:
    """Between spans: that of the baseline, and that of their levels. Levels also have noise and the legs' drift."""
    apart = np.abs(np.subtract.outer(spans.middles, spans.middles, dtype="float32"))
    # Long spans reach towards each other, so their means are more alike than their middles are.
    blur = np.add.outer(spans.counts, spans.counts, dtype="float32") / 8
    baseline, drifting = np.zeros((2, *apart.shape), "float32")
    quickest, *slower = np.array([WANDER_STAMPS, variances, DRIFT], "float32").T

    def correlation(stamps: np.ndarray) -> np.ndarray:
        kept = (1 + spans.counts / (HALF_KEPT * stamps)).astype("float32") ** -0.5
        # Without a floor, the far corners hold numbers so small that the processor slows tenfold.
        return np.asarray(np.exp(np.maximum(-apart / (stamps + blur), -40)) * np.outer(kept, kept))

    for stamps, variance, drift in reversed(slower):
        alike = correlation(stamps)
        drifting += drift**2 * alike
        baseline += variance * alike
    alike = correlation(quickest[0])
    drifting += quickest[2] ** 2 * alike
    temporary = spans.effects[:, is_temporary]
    covariance = baseline + drifting * (temporary @ temporary.T) + variances[0] * alike

    slowest = variances[-1] * ((1 + spans.counts / (HALF_KEPT * WANDER_STAMPS[-1])) ** -0.5) ** 2
    own_noise = OWN_NOISE * (covariance.diagonal() - slowest) + (LEAST_NOISE * load) ** 2
    # The mean level is as good as unknown.
    unknown_mean = np.float64(load) ** 2
    covariance += unknown_mean + np.diag(own_noise)
    return baseline + unknown_mean, covariance


def _wander_variances(series: np.ndarray, daily: np.ndarray, least_noise: float) -> np.ndarray:
    """By `WANDER_STAMPS`, from how much more the residual changes over each time than over the one before."""
    hours = _half_squared_change(series, 2 * HOUR)
    days = [_half_squared_change(daily, lag) for lag in CHANGE_DAYS]
    least = LEAST_WANDER * max(days[0], hours / 4) + least_noise**2
    return np.maximum([HOURS_FACTOR * hours, DAY_FACTOR * days[0], *np.diff(np.maximum.accumulate(days))], least)


def _half_squared_change(values: np.ndarray, lag: int) -> float:
    changes = values[lag:] - values[:-lag]
    changes = changes[np.isfinite(changes)]
    return typical_size(changes) ** 2 / 2 if len(changes) else 0
