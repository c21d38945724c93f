"""A substation with its neighbours: the unit in which events are proposed and weighed."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from lsc_helpers.expected.edges import ECHO_STAMPS, NOTABLE_UNITS, Edges, tail_size
from lsc_helpers.expected.levels import Levels, span_levels
from lsc_helpers.expected.noise import Covariates, Site
from lsc_helpers.expected.own_season import daily_swing, own_season
from lsc_helpers.expected.ramps import ANY_RAMP, GRADUAL, IN_AN_HOUR, LEAD, WITH_LEVEL
from lsc_helpers.expected.scales import LEAST_SIZE, to_power
from lsc_helpers.expected.smoothing import bridged, daily_means, notable, running_max, running_totals
from lsc_helpers.study.time import DAY, HOUR, thinning

# Correlations are shrunk, and z is clipped for them, since they also hold whatever transfers the record has.
CORRELATION_KEPT, MOST_Z = 0.9, 3
# An edge is part sharp jump and part change of daily level, so it follows the hour's load only to this power.
EDGE_FOLLOWS = 0.6
# The usual error in a step's size from matching the wrong ramp, as a share.
RAMP_ERROR = 0.2
STRONG_UNITS = 4
# A neighbour mirrors a step if it goes the other way by this many noise units, and by this share of the step's MW.
MIRROR_UNITS, MIRROR_SHARE = 3.0, 0.25
# Features look this far either side of an edge.
PADDING = 16 * DAY


class Padded(NamedTuple):
    """Series of `Edges`, with `PADDING` zeros at either end."""

    strongest: np.ndarray
    quick: np.ndarray
    clear: np.ndarray


class Tails(NamedTuple):
    """By member, how jumpy it is: the z that its own steps pass once a month and once a week, and the monthly MW."""

    monthly_z: np.ndarray
    weekly_z: np.ndarray
    monthly_mw: np.ndarray


class OwnLoad(NamedTuple):
    """Running totals by day, in MW, of a substation's own season and of its daily swing."""

    season_totals: np.ndarray
    swing_totals: np.ndarray


class Tracks:
    """A site with the series that every neighbourhood around it reads.

    notability: by stamp, the z of each step that stands out, and zero elsewhere.
    peaks: the stamps of its strongest steps. sample: clipped z, for correlations.
    scale: MW per MW of the residual, at an edge. usual_totals: the running totals of its usual power.
    """

    def __init__(self, site: Site, edges: Edges, like: "Tracks | None" = None) -> None:
        """`like` is the same site's earlier tracks, whose usual power and own load are not worked out again."""
        self.site, self.levels = site, Levels(site, edges)
        self.padded = Padded(*np.pad([edges.strongest(), edges.quick, edges.clear], ((0, 0), (PADDING, PADDING))))
        self.strongest, quick, clear = (series[PADDING:-PADDING] for series in self.padded)
        self.edges = replace(edges, quick=quick, clear=clear)
        is_clear = edges.clear != 0
        self.clear_stamps, self.near_clear = np.flatnonzero(is_clear), running_max(is_clear, LEAD)

        is_notable = np.zeros_like(is_clear)
        for z in (self.strongest, edges.z[WITH_LEVEL]):
            is_notable[notable(z, NOTABLE_UNITS)] = True
        # A clear step is listed at its own stamp, and not again at those that it was spread over.
        is_notable &= is_clear | ~running_max(self.near_clear, LEAD - 1)
        self.notability = np.where(is_notable, np.maximum(np.abs(self.strongest), np.abs(edges.z[WITH_LEVEL])), 0)
        self.strong_stamps = np.flatnonzero(is_notable & (np.abs(self.strongest) > STRONG_UNITS))
        self.peaks = notable(self.strongest, NOTABLE_UNITS, reach=2 * HOUR)
        self.sample = np.clip(edges.z[IN_AN_HOUR, :: thinning(len(site.power))], -MOST_Z, MOST_Z)
        self.scale: np.ndarray = like.scale if like else _edge_scale(site.usual)
        self.usual_totals: np.ndarray = like.usual_totals if like else running_totals(site.usual)
        self.own_load: OwnLoad = like.own_load if like else _own_load(site)

    def without(self, spans: np.ndarray, mw: np.ndarray, left: np.ndarray) -> "Tracks":
        """With some shifts taken out. By shift: its edges, its MW here, and the part of each edge that it leaves."""
        if not len(spans):
            return self
        edges, length = self.edges, len(self.site.power)
        around_edges = np.clip(spans[:, :, None] + np.arange(-LEAD - 1, LEAD + 2), 0, length - 1)
        kept = np.ones(length, "float32")
        np.minimum.at(kept, around_edges, left[:, :, None])
        moved = np.bincount(spans.ravel(), np.outer(mw, [1, -1]).ravel(), length).cumsum().astype("float32")
        steps = {"z": edges.z * kept, "clear": edges.clear * kept, "quick": edges.quick * kept}
        return Tracks(self.site, replace(edges, residual=edges.residual - moved, **steps), self)


def _own_load(site: Site) -> OwnLoad:
    season, swing = own_season(daily_means(site.residual)), bridged(daily_swing(site.demand_of(site.power), site.usual))
    return OwnLoad(running_totals(season), running_totals(swing))


def _edge_scale(usual: np.ndarray) -> np.ndarray:
    days_mean = uniform_filter1d(usual, DAY + 1)
    return np.asarray(days_mean * to_power(usual / days_mean, EDGE_FOLLOWS))


class Neighbourhood:
    """`members[0]` is the substation whose load moves. Results are by event and member, in MW at its mean load.

    level_noise: by `levels.NOISE_DAYS` and member. loads: each member's mean load.
    """

    def __init__(self, members: list[Tracks], covariates: Covariates) -> None:
        self.members, self.covariates = members, covariates
        self.length = len(covariates.slot)
        samples = np.array([member.sample for member in members])
        samples /= np.linalg.norm(samples, axis=1, keepdims=True) + 1e-9
        correlation = CORRELATION_KEPT * samples @ samples.T
        np.fill_diagonal(correlation, 1)
        self.inverse_correlation = np.linalg.inv(correlation)
        self.level_noise = np.array([member.levels.noise for member in members], "float32").T
        self.loads = np.array([member.site.load for member in members])
        self.tails = Tails(*np.array([self._tails(position) for position in range(len(members))]).T)

    def _tails(self, position: int) -> tuple[float, float, float]:
        """Steps that another member mirrors are left out, or a much-switched substation would pass for a jumpy one."""
        member = self.members[position]
        z, errors = self.steps(member.peaks, ANY_RAMP)
        against, own_mw = -z * np.sign(z[:, [position]]), np.abs(z * errors)[:, [position]]
        is_mirrored = ((against > MIRROR_UNITS) & (against * errors > MIRROR_SHARE * own_mw)).any(axis=1)
        peaks, read = member.peaks[~is_mirrored], int(np.count_nonzero(member.edges.known))
        sizes = np.abs(member.strongest[peaks])
        mw = sizes * member.edges.error[IN_AN_HOUR, peaks]
        return tail_size(sizes, read), tail_size(sizes, read, a_year=52), tail_size(mw, read)

    def steps(self, stamps: np.ndarray, ramps: np.ndarray | int) -> tuple[np.ndarray, np.ndarray]:
        """z, and its standard error. `ramps` is broadcast against `stamps`."""
        # Members vary slowest in memory, which keeps NumPy's inner loops long.
        places = np.minimum(ramps, ANY_RAMP) * self.length + stamps
        z, errors = np.empty((2, len(self.members), *places.shape), "float32")
        own_scale = self.members[0].scale.take(stamps)
        for member, its_z, its_errors in zip(self.members, z, errors, strict=True):
            member.edges.z.take(places, out=its_z, mode="clip")
            np.multiply(member.edges.error.take(places), member.scale.take(stamps) / own_scale, out=its_errors)
        return z.reshape(len(z), -1).T, errors.reshape(len(z), -1).T

    def sizes(self, stamps: np.ndarray, ramps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Like `steps`, but a clear step leans on the estimate that does not need its ramp to be right."""
        (z, errors), (any_z, any_errors) = self.steps(stamps, ramps), self.steps(stamps, ANY_RAMP)
        extra_variance, squared_bias = np.maximum(any_errors**2 - errors**2, 0), (RAMP_ERROR * z * errors) ** 2
        lean = squared_bias / (squared_bias + extra_variance + LEAST_SIZE**2)
        blended = np.sqrt(errors**2 + lean * extra_variance)
        z = ((1 - lean) * z * errors + lean * any_z * any_errors) / blended
        if len(rows := np.flatnonzero(ramps == GRADUAL)):
            days = stamps[rows] // DAY
            blended[rows] = np.array([member.levels.gradual_error[days] for member in self.members]).T
            z[rows] = np.array([member.levels.gradual[days] for member in self.members]).T / blended[rows]
        return z, blended

    def echoes(self, source: np.ndarray, stamps: np.ndarray, ramps: np.ndarray) -> np.ndarray:
        """The share of a step at `source` that the estimate at `stamps` shows. A clear step has no echo."""
        lags, rows = np.clip(source - stamps, -ECHO_STAMPS // 2, ECHO_STAMPS // 2), np.minimum(ramps, ANY_RAMP)
        echoes = [np.where(member.near_clear[source], 0, member.edges.echo[rows, lags]) for member in self.members]
        return np.where(ramps == GRADUAL, 0, echoes).T

    def levels(self, first: np.ndarray, last: np.ndarray, robust: bool = True) -> np.ndarray:
        """`span_levels`, with the members on the last axis."""
        return np.moveaxis(span_levels([member.levels for member in self.members], first, last, robust), 0, -1)
