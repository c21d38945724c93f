"""Try the fitted screen on injected transfers. As in the published protocol, nothing is refitted."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from lsc_helpers.screening.events import describe
from lsc_helpers.screening.evidence import Table
from lsc_helpers.screening.neighbourhood import Tracks, make_tracks
from lsc_helpers.screening.noise import Noise
from lsc_helpers.screening.screener import Screener, choose, fleet_blocks, links_noise
from lsc_helpers.screening.search import in_study_columns, search, search_donor, stack
from lsc_helpers.shifts.injection import Injection, inject
from lsc_helpers.shifts.tables import Shifts
from lsc_helpers.study.model import Study


def search_injected(study: Study, noise: Noise, injections: Sequence[Injection]) -> Table:
    """Every proposal in the readings with the transfers added."""
    changed = inject(study.power.to_numpy(), injections, study.is_mva).T
    sites = [site.with_readings(power) for site, power in zip(noise.sites, changed, strict=True)]
    return stack(in_study_columns(search(block), block) for block in fleet_blocks(replace(noise, sites=sites)))


class Trials:
    def __init__(self, study: Study, screener: Screener) -> None:
        self.study, self.screener = study, screener
        self._tracks: dict[int, Tracks] = {}

    @cached_property
    def noise(self) -> Noise:
        return links_noise(self.study, self.screener.links)

    def candidates(self, injections: Sequence[Injection]) -> Shifts:
        """The whole network's candidates with the transfers added."""
        return self._described(search_injected(self.study, self.noise, injections))

    def what_if(self, injection: Injection) -> Shifts:
        """The candidates around one added transfer that have its donor: quick enough for a slider."""
        noise, route = self.noise, injection.route
        columns = np.r_[route.donor, noise.linked[route.donor]]
        self._tracks = {c: self._tracks.get(c) or make_tracks(noise.sites[c], noise.backdrop) for c in columns}
        tracks = dict(self._tracks)
        for column, change in zip(route.columns, injection.change.T, strict=True):
            power = noise.sites[column].power.copy()
            power[injection.start : injection.end] += change
            site = noise.sites[column].with_readings(np.abs(power) if self.study.is_mva[column] else power)
            tracks[column] = make_tracks(site, noise.backdrop)
        table = search_donor(tracks, columns, noise.backdrop)
        near = (table["start"] <= injection.end + 4) & (table["end"] >= injection.start - 4)
        return self._described({name: values[near] for name, values in table.items()})

    def _described(self, table: Table) -> Shifts:
        return describe(choose(self.study, table, self.screener.ranker, self.screener.sizer), self.study)
