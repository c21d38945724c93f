"""Try the fitted screen on injected transfers. As in the published protocol, nothing is refitted."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from lsc_helpers.expected.noise import NoiseModel
from lsc_helpers.screening.events import describe
from lsc_helpers.screening.neighbourhood import Tracks, make_tracks
from lsc_helpers.screening.screener import Screener, choose, fleet_blocks, links_noise
from lsc_helpers.screening.search import in_study_columns, search_donor
from lsc_helpers.screening.table import Table, stack, take
from lsc_helpers.screening.training import edge_mask, search_injected
from lsc_helpers.shifts.injection import Injection, inject, route_readings
from lsc_helpers.shifts.tables import Shifts
from lsc_helpers.study.model import Study


def proposals_at(study: Study, noise: NoiseModel, injections: Sequence[Injection]) -> Table:
    """The proposals that touch the edges of transfers added to the readings."""
    power = study.power.to_numpy()
    readings, at_edges = inject(power, injections, study.is_mva).T, edge_mask(power, injections)
    return stack(
        in_study_columns(search_injected(block, readings[block.columns], at_edges[block.columns]), block)
        for block in fleet_blocks(noise)
    )


class Trials:
    def __init__(self, study: Study, screener: Screener) -> None:
        self.study, self.screener = study, screener
        self._tracks: dict[int, Tracks] = {}

    @cached_property
    def noise(self) -> NoiseModel:
        return links_noise(self.study, self.screener.links)

    def candidates(self, injections: Sequence[Injection]) -> Shifts:
        """The candidates at the edges of transfers added to the readings."""
        return self._described(proposals_at(self.study, self.noise, injections))

    def what_if(self, injection: Injection) -> Shifts:
        """The candidates around one added transfer that have its donor: quick enough for a slider."""
        noise, route = self.noise, injection.route
        columns = np.r_[route.donor, noise.linked[route.donor]]
        self._tracks = {c: self._tracks.get(c) or make_tracks(noise.sites[c], noise.covariates) for c in columns}
        tracks = dict(self._tracks)
        for column, power in zip(route.columns, route_readings(self.study, injection).T, strict=True):
            tracks[column] = make_tracks(noise.sites[column].with_readings(power), noise.covariates)
        table = search_donor(tracks, columns, noise.covariates)
        near = (table["start"] <= injection.end + 4) & (table["end"] >= injection.start - 4)
        return self._described(take(table, near))

    def _described(self, table: Table) -> Shifts:
        return describe(choose(self.study, table, self.screener.ranker, self.screener.sizer), self.study)
