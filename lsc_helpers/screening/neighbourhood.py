"""A substation with its neighbours: the unit in which events are proposed and weighed."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d

from lsc_helpers.expected.edges import ANY_RAMP, ECHO_STAMPS, WITH_LEVEL, Edges, notable
from lsc_helpers.expected.noise import Covariates, Site
from lsc_helpers.expected.scales import daily_noise
from lsc_helpers.study.time import DAY

# Correlations are shrunk, since they also hold whatever transfers the record has.
CORRELATION_KEPT = 0.9
# An edge is part sharp jump and part change of daily level, so it only partly follows the donor's profile.
EDGE_FOLLOWS = 0.4
# The usual error in a step's size from matching the wrong ramp.
RAMP_ERROR = 0.2


@dataclass(frozen=True)
class Tracks:
    """A site with the series that every neighbourhood around it reads."""

    site: Site
    edges: Edges
    strongest: np.ndarray
    notable: np.ndarray
    totals: np.ndarray
    level_noise: float


def make_tracks(site: Site, covariates: Covariates) -> Tracks:
    edges = site.edges(covariates.slot)
    strongest = edges.strongest()
    totals = np.r_[0, site.residual.cumsum(dtype=float)]
    level_noise = daily_noise(site.residual, site.known)
    return Tracks(
        site, edges, strongest, np.union1d(notable(strongest), notable(edges.z[WITH_LEVEL])), totals, level_noise
    )


class Neighbourhood:
    """`members[0]` is the substation whose load moves. Results are by event and member."""

    def __init__(self, members: list[Tracks], covariates: Covariates) -> None:
        self.members, self.covariates = members, covariates
        self.length = len(covariates.slot)
        samples = np.array([member.site.sample for member in members])
        samples /= np.linalg.norm(samples, axis=1, keepdims=True) + 1e-9
        correlation = CORRELATION_KEPT * samples @ samples.T
        np.fill_diagonal(correlation, 1)
        self.inverse_correlation = np.linalg.inv(correlation)
        own = members[0].site
        expected = np.nan_to_num(own.expected)
        self.load = np.maximum(uniform_filter1d(np.abs(expected), DAY + 1), 0.2 * own.load)
        self.profile = np.clip(1 + EDGE_FOLLOWS * (expected / self.load - 1), 0.6, 1.4)

    def steps(self, stamps: np.ndarray, ramps: np.ndarray | int) -> tuple[np.ndarray, np.ndarray]:
        """z, and its standard error in mean MW moved."""
        # Members vary slowest in memory, which keeps NumPy's inner loops long.
        at = ramps * self.length + stamps
        z = np.array([member.edges.z.take(at) for member in self.members]).T
        errors = np.array([member.edges.error.take(at) for member in self.members]).T
        return z, errors / self.profile[stamps, None]

    def sizes(self, stamps: np.ndarray, ramps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Like `steps`, but a clear step leans on the estimate that does not need its ramp to be right."""
        (z, errors), (any_z, any_errors) = self.steps(stamps, ramps), self.steps(stamps, ANY_RAMP)
        extra, bias = np.maximum(any_errors**2 - errors**2, 0), (RAMP_ERROR * z * errors) ** 2
        lean = bias / (bias + extra + 1e-12)
        blended = np.sqrt(errors**2 + lean * extra)
        return ((1 - lean) * z * errors + lean * any_z * any_errors) / blended, blended

    def echoes(self, lags: np.ndarray, ramps: np.ndarray) -> np.ndarray:
        lags = np.clip(lags, -ECHO_STAMPS // 2, ECHO_STAMPS // 2)
        return np.column_stack([member.edges.echo[ramps, lags] for member in self.members])

    def levels(self, first: np.ndarray, last: np.ndarray) -> np.ndarray:
        """The mean residual on [first, last), cut to the record."""
        first = np.clip(first, 0, self.length - 1)
        last = np.clip(last, first + 1, self.length)
        return (np.array([m.totals[last] - m.totals[first] for m in self.members]) / (last - first)).astype("float32").T
