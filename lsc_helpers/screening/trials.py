"""Try the screen on injected transfers. As in the published protocol, usual power is not refitted."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lsc_helpers.expected.noise import NoiseModel
from lsc_helpers.screening.models import shipped_models
from lsc_helpers.screening.neighbourhood import Tracks
from lsc_helpers.screening.screener import Screener, horizon, links_noise, ranked_events, ranked_proposals
from lsc_helpers.screening.search import make_block, make_tracks, search_tracks
from lsc_helpers.shifts.injection import Injection, inject, route_readings
from lsc_helpers.shifts.tables import Shifts
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import HOUR, to_stamps


def injected_candidates(
    study: Study, noise: NoiseModel, rate: float, injections: Sequence[Injection], rounds: int = 2
) -> Shifts:
    """The candidates once these transfers are added to the readings, in a network that is otherwise as busy."""
    readings = inject(study.power.to_numpy(), injections, study.is_mva).T
    noise = replace(noise, sites=[site.with_readings(power) for site, power in zip(noise.sites, readings, strict=True)])
    return ranked_events(study, noise, ranked_proposals(study, noise, rounds), rate)


class Trials:
    def __init__(self, study: Study, screener: Screener, noise: NoiseModel | None = None) -> None:
        self.study, self.screener, self.noise = study, screener, noise or links_noise(study, screener.links)
        self._tracks: dict[int, Tracks] = {}

    def candidates(self, injections: Sequence[Injection]) -> Shifts:
        return injected_candidates(self.study, self.noise, self.screener.rate, injections)

    def what_if(self, injection: Injection) -> Shifts:
        """The candidates around one added transfer that have its donor: quick enough for a slider."""
        study, noise, route = self.study, self.noise, injection.route
        block = make_block(noise, np.array([route.donor]))
        self._tracks = {c: self._tracks.get(c) or make_tracks(noise.sites[c], noise.covariates) for c in block.columns}
        tracks = dict(self._tracks)
        for column, power in zip(route.columns, route_readings(study, injection).T, strict=True):
            tracks[column] = make_tracks(noise.sites[column].with_readings(power), noise.covariates)
        by_place = dict(enumerate(tracks[column] for column in block.columns))
        proposals = search_tracks(block, by_place, horizon(study), shipped_models().ranker)
        found = ranked_events(study, noise, proposals, self.screener.rate)
        starts, ends = (to_stamps(found.events[edge], study.times) for edge in ("start", "end"))
        return found.where((starts <= injection.end + 2 * HOUR) & (ends >= injection.start - 2 * HOUR))
