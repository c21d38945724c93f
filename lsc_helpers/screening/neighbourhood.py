"""A substation with its neighbours: the unit in which events are proposed and weighed."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import uniform_filter1d

from lsc_helpers.expected.edges import ANY_RAMP, ECHO_STAMPS, LEAD, WITH_LEVEL, Edges, notable, tail_size
from lsc_helpers.expected.levels import Levels, span_levels
from lsc_helpers.expected.noise import Covariates, Site
from lsc_helpers.expected.smoothing import running_max, running_totals
from lsc_helpers.study.time import DAY, thinning

# Stands for a ramp where a step took days.
GRADUAL = ANY_RAMP + 1
# Correlations are shrunk, since they also hold whatever transfers the record has.
CORRELATION_KEPT = 0.9
# An edge is part sharp jump and part change of daily level, so it only partly follows the hour's load.
EDGE_FOLLOWS = 0.6
# The usual error in a step's size from matching the wrong ramp.
RAMP_ERROR = 0.2
MIRROR_UNITS = 3.0
PADDING = 16 * DAY


class Tracks:
    """A site with the series that every neighbourhood around it reads.

    notability: by stamp, the z of each step that stands out, and zero elsewhere.
    peaks: the stamps of its strongest steps. sample: clipped z, for correlations.
    scale: MW per MW of the residual, at an edge. usual_totals: the running totals of its usual power.
    padded: its strongest and its quick z and its clear steps, with `PADDING` zeros at either end.
    """

    def __init__(self, site: Site, edges: Edges, like: "Tracks | None" = None) -> None:
        """`like` is the same site's earlier tracks, whose usual power is not worked out again."""
        self.site, self.edges, self.levels = site, edges, Levels(site, edges)
        self.padded = np.pad([edges.strongest(), edges.quick, edges.clear], ((0, 0), (PADDING, PADDING)))
        self.strongest, is_clear = self.padded[0, PADDING:-PADDING], edges.clear != 0
        self.clear_stamps, self.near_clear = np.flatnonzero(is_clear), running_max(is_clear, LEAD)
        is_notable = np.zeros_like(is_clear)
        is_notable[notable(self.strongest)] = is_notable[notable(edges.z[WITH_LEVEL])] = True
        is_notable &= is_clear | ~running_max(self.near_clear, LEAD - 1)
        self.notability = np.maximum(np.abs(self.strongest), np.abs(edges.z[WITH_LEVEL])) * is_notable
        self.strong_stamps = np.flatnonzero(is_notable & (np.abs(self.strongest) > 4))
        self.peaks = notable(self.strongest, reach=4)
        self.sample = np.clip(edges.z[1, :: thinning(len(site.power))], -3, 3)
        self.scale: np.ndarray = like.scale if like else _edge_scale(site.usual)
        self.usual_totals: np.ndarray = like.usual_totals if like else running_totals(site.usual)

    def without(self, spans: np.ndarray, mw: np.ndarray, left: np.ndarray) -> "Tracks":
        """With some shifts taken out. By shift: its edges, its MW here, and the part of each edge that it leaves."""
        if not len(spans):
            return self
        edges, length = self.edges, len(self.site.power)
        kept = np.ones(length, "float32")
        np.minimum.at(
            kept, np.clip(spans[:, :, None] + np.arange(-LEAD - 1, LEAD + 2), 0, length - 1), left[:, :, None]
        )
        moved = np.bincount(spans.ravel(), np.outer(mw, [1, -1]).ravel(), length).cumsum().astype("float32")
        parts = {name: getattr(edges, name) * kept for name in ("z", "clear", "quick")}
        return Tracks(self.site, replace(edges, residual=edges.residual - moved, **parts), self)


def _edge_scale(usual: np.ndarray) -> np.ndarray:
    season = uniform_filter1d(usual, DAY + 1)
    return np.asarray(season * (usual / season) ** EDGE_FOLLOWS)


class Neighbourhood:
    """`members[0]` is the substation whose load moves. Results are by event and member, in MW at its mean load."""

    def __init__(self, members: list[Tracks], covariates: Covariates) -> None:
        self.members, self.covariates = members, covariates
        self.length = len(covariates.slot)
        samples = np.array([member.sample for member in members])
        samples /= np.linalg.norm(samples, axis=1, keepdims=True) + 1e-9
        correlation = CORRELATION_KEPT * samples @ samples.T
        np.fill_diagonal(correlation, 1)
        self.inverse_correlation = np.linalg.inv(correlation)
        self.level_noise = np.array([member.levels.noise for member in members], "float32").T
        self.tails = np.array([self._tails(position) for position in range(len(members))]).T

    def _tails(self, position: int) -> tuple[float, float, float]:
        """The z that a member's steps pass once a month and once a week, and their MW once a month. Steps that another
        member mirrors are left out, or a much-switched substation would pass for a jumpy one."""
        member = self.members[position]
        z, errors = self.steps(member.peaks, ANY_RAMP)
        against = -z * np.sign(z[:, [position]])
        is_mirrored = ((against > MIRROR_UNITS) & (against * errors > 0.25 * np.abs(z * errors)[:, [position]])).any(
            axis=1
        )
        peaks, read = member.peaks[~is_mirrored], int(np.count_nonzero(member.edges.known))
        sizes = np.abs(member.strongest[peaks])
        return tail_size(sizes, read), tail_size(sizes, read, 52), tail_size(sizes * member.edges.error[1, peaks], read)

    def steps(self, stamps: np.ndarray, ramps: np.ndarray | int) -> tuple[np.ndarray, np.ndarray]:
        """z, and its standard error. `ramps` is broadcast against `stamps`."""
        # Members vary slowest in memory, which keeps NumPy's inner loops long.
        at = np.minimum(ramps, ANY_RAMP) * self.length + stamps
        z, errors = np.empty((2, len(self.members), *at.shape), "float32")
        own_scale = self.members[0].scale.take(stamps)
        for member, its_z, its_errors in zip(self.members, z, errors, strict=True):
            member.edges.z.take(at, out=its_z, mode="clip")
            np.multiply(member.edges.error.take(at), member.scale.take(stamps) / own_scale, out=its_errors)
        return z.reshape(len(z), -1).T, errors.reshape(len(z), -1).T

    def sizes(self, stamps: np.ndarray, ramps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Like `steps`, but a clear step leans on the estimate that does not need its ramp to be right."""
        (z, errors), (any_z, any_errors) = self.steps(stamps, ramps), self.steps(stamps, ANY_RAMP)
        extra, bias = np.maximum(any_errors**2 - errors**2, 0), (RAMP_ERROR * z * errors) ** 2
        lean = bias / (bias + extra + 1e-12)
        blended = np.sqrt(errors**2 + lean * extra)
        z = ((1 - lean) * z * errors + lean * any_z * any_errors) / blended
        if len(rows := np.flatnonzero(ramps == GRADUAL)):
            days = stamps[rows] // DAY
            blended[rows] = np.array([member.levels.gradual_error[days] for member in self.members]).T
            z[rows] = np.array([member.levels.gradual[days] for member in self.members]).T / blended[rows]
        return z, blended

    def echoes(self, source: np.ndarray, stamps: np.ndarray, ramps: np.ndarray) -> np.ndarray:
        """The share of a step at `source` that the estimate at `stamps` shows. A clear step has no echo."""
        lags, rows = np.clip(source - stamps, -ECHO_STAMPS // 2, ECHO_STAMPS // 2), np.minimum(ramps, ANY_RAMP)
        echoes = np.array([member.edges.echo[rows, lags] * ~member.near_clear[source] for member in self.members])
        return np.asarray((echoes * (ramps != GRADUAL)).T)

    def levels(self, first: np.ndarray, last: np.ndarray, robust: bool = True) -> np.ndarray:
        return np.moveaxis(span_levels([member.levels for member in self.members], first, last, robust), 0, -1)
