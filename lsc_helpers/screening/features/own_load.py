"""Is an event only the lead's own load: its season, which other years show too, a flat customer, or its farm?"""

import numpy as np

from lsc_helpers.screening.evidence import Evidence
from lsc_helpers.screening.neighbourhood import Neighbourhood
from lsc_helpers.screening.table import Table
from lsc_helpers.study.time import DAY, YEAR

# The season is compared over so many days either side of an edge, and the swing over up to so many.
SEASON_DAYS, SWING_DAYS = 10, 45
MOST_YEARS = 3


def own_load_features(around: Neighbourhood, evidence: Evidence) -> Table:
    spans, lead = evidence.spans, evidence.lead
    lead_mw = evidence.at_lead(evidence.route) * evidence.mw
    seasons = np.array([member.own_load.season_totals for member in around.members])
    swings = np.array([member.own_load.swing_totals for member in around.members])
    start, end = spans.start // DAY, spans.end // DAY

    def mean(totals: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
        """At the lead, over these days or at least one, and as a share of its MW."""
        first = np.clip(first, 0, totals.shape[1] - 2)
        last = np.clip(last, first + 1, totals.shape[1] - 1)
        return np.asarray((totals[lead, last] - totals[lead, first]) / (last - first) / lead_mw)

    def season_step(day: np.ndarray) -> np.ndarray:
        return mean(seasons, day + 1, day + 1 + SEASON_DAYS) - mean(seasons, day - SEASON_DAYS, day)

    flank = np.clip(end - start, SEASON_DAYS, SWING_DAYS)
    before, after = mean(swings, start - flank, start), mean(swings, end + 1, end + 1 + flank)
    inside = mean(swings, start + 1, np.minimum(end, start + SWING_DAYS))
    swing_change = inside - np.where(spans.is_open, before, (before + after) / 2)
    years_read = np.array([member.levels.last - member.levels.first for member in around.members]) / YEAR
    edges = np.array([spans.start, spans.last])
    calm, generation = np.ones((len(around.members), *edges.shape)), np.zeros(len(around.members))
    for place, member in enumerate(around.members):
        if member.site.generation is not None:
            calm[place] = member.site.generation.calm[edges]
            generation[place] = (member.site.generation.solar.mw + member.site.generation.wind.mw) / member.site.load
    return {
        "calm_edges": np.sqrt(calm).mean(axis=1)[lead, np.arange(len(lead))],
        "generation": generation[lead],
        "yearly_onset": season_step(start),
        "yearly_return": np.where(spans.is_open, season_step(start), -season_step(end)),
        "yearly_inside": mean(seasons, start, end),
        "years_read": np.minimum(years_read, MOST_YEARS)[lead],
        "swing_change": np.where(end - start > 1, swing_change, 0),
    }
