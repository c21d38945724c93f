"""A substation with its neighbours: the unit in which events are proposed and weighed."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from lsc_helpers.expected.edges import ANY_RAMP, ECHO_STAMPS, LEAD, WITH_LEVEL, Edges, notable, tail_size
from lsc_helpers.expected.levels import Levels
from lsc_helpers.expected.noise import Covariates, Site
from lsc_helpers.study.time import DAY, thinned

# Stands for a ramp where a step took days.
GRADUAL = ANY_RAMP + 1
# Correlations are shrunk, since they also hold whatever transfers the record has.
CORRELATION_KEPT = 0.9
# An edge is part sharp jump and part change of daily level, so it only partly follows the hour's load.
EDGE_FOLLOWS = 0.6
# The usual error in a step's size from matching the wrong ramp.
RAMP_ERROR = 0.2
MIRROR_UNITS = 3.0


class Tracks:
    """A site with the series that every neighbourhood around it reads.

    peaks: the stamps of its strongest steps. sample: clipped z, for correlations.
    scale: MW per MW of the residual, at an edge.
    """

    def __init__(self, site: Site, edges: Edges) -> None:
        self.site, self.edges, self.levels = site, edges, Levels(site, edges)
        self.strongest = edges.strongest()
        self.near_clear = maximum_filter1d(edges.clear != 0, 2 * LEAD + 1)
        stamps = np.union1d(notable(self.strongest), notable(edges.z[WITH_LEVEL]))
        beside_clear = maximum_filter1d(self.near_clear, 2 * LEAD - 1)[stamps] & (edges.clear[stamps] == 0)
        self.notable = stamps[~beside_clear]
        self.peaks = notable(self.strongest, reach=4)
        self.sample = np.clip(edges.z[1, thinned(len(site.power))], -3, 3)
        season = uniform_filter1d(site.usual, DAY + 1)
        self.scale = season * (site.usual / season) ** EDGE_FOLLOWS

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
        return Tracks(self.site, replace(edges, residual=edges.residual - moved, **parts))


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
        peaks, read = member.peaks[~is_mirrored], member.edges.known.sum()
        sizes = np.abs(member.strongest[peaks])
        return tail_size(sizes, read), tail_size(sizes, read, 52), tail_size(sizes * member.edges.error[1, peaks], read)

    def steps(self, stamps: np.ndarray, ramps: np.ndarray | int) -> tuple[np.ndarray, np.ndarray]:
        """z, and its standard error."""
        # Members vary slowest in memory, which keeps NumPy's inner loops long.
        at = np.minimum(ramps, ANY_RAMP) * self.length + stamps
        z = np.array([member.edges.z.take(at) for member in self.members])
        errors = np.array([member.edges.error.take(at) * member.scale[stamps] for member in self.members])
        return z.T, (errors / self.members[0].scale[stamps]).T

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

    def means(self, first: np.ndarray, last: np.ndarray) -> np.ndarray:
        return np.stack([member.levels.mean(first, last) for member in self.members], axis=-1)

    def medians(self, first: np.ndarray, last: np.ndarray) -> np.ndarray:
        return np.stack([member.levels.median(first, last) for member in self.members], axis=-1)
