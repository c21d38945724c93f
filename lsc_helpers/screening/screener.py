"""From a study's readings to its ranked events. `fit_screener` is the whole path, and docs/screen.md walks it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

from lsc_helpers.expected.blocks import is_worth_processes, split_fleet, split_islands
from lsc_helpers.expected.noise import NoiseModel, Site, fit_noise
from lsc_helpers.runtime.cache import cached
from lsc_helpers.runtime.parallel import local_map, parallel_map
from lsc_helpers.screening import rules
from lsc_helpers.screening.blackouts import find_blackouts, with_blackouts
from lsc_helpers.screening.events import describe
from lsc_helpers.screening.features.context import with_context
from lsc_helpers.screening.links import bounded, find_links
from lsc_helpers.screening.logged import lifted_odds, logged_spans, with_log
from lsc_helpers.screening.models import shipped_models
from lsc_helpers.screening.moved_farms import find_moved_farms
from lsc_helpers.screening.search import Block, make_block, search
from lsc_helpers.screening.selection import LEAST_ODDS, select
from lsc_helpers.screening.table import Table, stack, take
from lsc_helpers.screening.with_farms import with_farms
from lsc_helpers.shifts.tables import Shifts
from lsc_helpers.study.model import Study, linked_columns
from lsc_helpers.study.time import DAY

# The most donors that one worker searches at a time.
BLOCK = 40
CANDIDATES_A_YEAR = 20
# An alarm's score is over this, so it is more likely a shift than not.
THRESHOLD = 0.0
# An event counts as half a sure one at these pooled odds.
HALF_SURE_ODDS = 2
# A short study is taken to add this many substation-years, with one sure event in each.
PRIOR_YEARS = 2.0
# The 80% half-width of a Laplace error, over its mean size.
LAPLACE_80 = 1.61
# No size is known to better than this share.
LEAST_SPREAD = 0.02


@dataclass(frozen=True)
class Screener:
    """What the screen found in one study, before any analyst's decision. `rate` is its sure events a year.

    candidates: from the readings alone. with_log: with the switching log as evidence too, where there is one.
    table: the events of `with_log` but for moved farms and blackouts, with their `id` and all of `columns.COLUMNS`.
    """

    links: pd.DataFrame
    links_source: str
    rate: float
    candidates: Shifts
    with_log: Shifts
    table: Table

    @property
    def alarms(self) -> Shifts:
        return self.candidates.where(self.candidates.events.score > THRESHOLD)


@cached
def fit_screener(study: Study) -> Screener:
    links, source = find_links(study)
    noise, spans = links_noise(study, links), logged_spans(study)
    events, events_with_log = _chosen_each_way(study, ranked_proposals(study, noise, spans=spans), spans)
    rate = sure_rate(events, study.substation_years)
    final = judged(events, rate, noise.sites)
    blind = logged = describe(final, study, noise.sites)
    if len(spans):
        final = judged(with_log(events_with_log, events, spans), rate, noise.sites)
        logged = describe(final, study, noise.sites)
    table = final | {"id": logged.events.id.to_numpy()}
    farms, off = find_moved_farms(noise), find_blackouts(noise)
    blind, logged = (with_blackouts(with_farms(each, farms, study), off, study) for each in (blind, logged))
    return Screener(links, source, rate, blind, logged, table)


def _chosen_each_way(study: Study, proposals: Table, spans: pd.DataFrame) -> tuple[Table, Table]:
    """The events from the readings alone, and with the log's help. With no log, they are the same."""

    def chosen(odds: np.ndarray) -> Table:
        return choose(proposals | {"odds": odds}, len(study.times), study.substation_years)

    ways = [np.where(proposals["at_log"], LEAST_ODDS, proposals["odds"])]
    if len(spans):
        ways.append(lifted_odds(proposals, spans))
    each_way = local_map(chosen, ways, is_worth_processes(study.power.size))
    return each_way[0], each_way[-1]


def links_noise(study: Study, links: pd.DataFrame | None, use_peers: bool = True) -> NoiseModel:
    return fit_noise(study, bounded(linked_columns(links, study.ids)), use_peers)


def horizon(study: Study) -> int:
    return study.permanent_after_days * DAY


def fleet_blocks(noise: NoiseModel, spans: pd.DataFrame | None = None) -> list[Block]:
    """The largest first, so that the workers finish together."""
    blocks = split_islands(split_fleet(noise.linked, BLOCK, noise.searched), noise.linked)
    return [make_block(noise, donors, spans) for donors in sorted(blocks, key=len, reverse=True)]


def ranked_proposals(study: Study, noise: NoiseModel, rounds: int = 2, spans: pd.DataFrame | None = None) -> Table:
    """The proposals that are worth a thought, with the ranker's `odds`."""
    search_block = partial(search, horizon=horizon(study), ranker=shipped_models().ranker, rounds=rounds)
    blocks, is_large = fleet_blocks(noise, spans), is_worth_processes(study.power.size)
    return stack(parallel_map(search_block, blocks, "Searching", in_processes=is_large))


def ranked_events(study: Study, noise: NoiseModel, proposals: Table, rate: float) -> Shifts:
    events = choose(proposals, len(study.times), study.substation_years)
    return describe(judged(events, rate, noise.sites), study, noise.sites)


def choose(proposals: Table, stamps: int, years: float) -> Table:
    """The best explanation of each step, each in the context of the others. `years` are substation-years."""
    proposals = proposals | {"odds": rules.return_comes_first(proposals)}
    return with_context(select(proposals, stamps, round(CANDIDATES_A_YEAR * max(years, 1))))


def sure_rate(events: Table, years: float) -> float:
    """How busy the network is, which is the prior for its doubtful events."""
    return float((expit(events["pooled_odds"] - HALF_SURE_ODDS).sum() + PRIOR_YEARS) / (years + PRIOR_YEARS))


def with_rate(events: Table, rate: float) -> Table:
    return events | {"log_rate": np.full(len(events["start"]), np.log(rate))}


def judged(events: Table, rate: float, sites: Sequence[Site]) -> Table:
    """The events that may be shifts, likeliest first, with `columns.JUDGED`."""
    events = _sized(_scored(with_rate(events, rate)))
    is_no_shift = rules.is_meter_starting_or_stopping(events, sites) | rules.is_regular_load_missing(events, sites)
    order = np.argsort(-events["score"], kind="stable")
    return take(events, order[~is_no_shift[order]])


def _scored(events: Table) -> Table:
    calibrated = shipped_models().calibrator(events).astype(float)
    events = events | {"calibrated": calibrated, "score": calibrated}
    for rule in rules.SCORE_RULES:
        events["score"] = rule(events)
    return events | {"chance": expit(events["score"])}


def _sized(events: Table) -> Table:
    models = shipped_models()
    factor, width = np.exp(models.sizer(events)), np.exp(LAPLACE_80 * np.maximum(models.spread(events), LEAST_SPREAD))
    mw = events["mw"] * factor
    legs = rules.receivers_gain_no_more_than_moved(events["legs"] * factor[:, None], mw)
    return events | {"mw": mw, "legs": legs, "mw_low": mw / width, "mw_high": mw * width}
