"""From a study's readings to its ranked events."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

from lsc_helpers.expected.blocks import is_worth_processes, split_fleet, split_islands
from lsc_helpers.expected.noise import NoiseModel, fit_noise
from lsc_helpers.runtime.cache import cached
from lsc_helpers.runtime.parallel import parallel_map
from lsc_helpers.screening.context import with_context
from lsc_helpers.screening.events import describe, is_outage
from lsc_helpers.screening.links import bounded, find_links
from lsc_helpers.screening.logged import logged_spans, with_log
from lsc_helpers.screening.models import shipped_models
from lsc_helpers.screening.search import Block, make_block, search
from lsc_helpers.screening.selection import LEAST_ODDS, select
from lsc_helpers.screening.table import Table, stack, take
from lsc_helpers.shifts.tables import Shifts
from lsc_helpers.study.model import Study, linked_columns
from lsc_helpers.study.time import DAY

BLOCK = 40
CANDIDATES_A_YEAR = 20
# An alarm's least score, which is a chance of 0.6.
THRESHOLD = 0.4
# Training asks for an event's edges, where `true_pairs` asks only for half its time. Set on simulator seeds 0 to 3.
LOOSER_TRUTH = 0.4
# A short study is taken to add this many substation-years, with one sure event in each.
PRIOR_YEARS = 2.0
# The 80% half-width of a Laplace error, over its mean size.
LAPLACE_80 = 1.61


@dataclass(frozen=True)
class Screener:
    """What the screen found in one study, before any analyst's decision. `rate` is its sure events a year.

    candidates: from the readings alone. with_log: with the switching log as evidence too, where there is one.
    """

    links: pd.DataFrame
    links_source: str
    rate: float
    candidates: Shifts
    with_log: Shifts

    @property
    def alarms(self) -> Shifts:
        return self.candidates.where(self.candidates.events.score > THRESHOLD)


@cached
def fit_screener(study: Study) -> Screener:
    links, source = find_links(study)
    noise, spans = links_noise(study, links), logged_spans(study)
    proposals = ranked_proposals(study, noise, spans=spans)
    unprompted = proposals | {"odds": np.where(proposals["at_log"], LEAST_ODDS, proposals["odds"])}
    events = choose(unprompted, len(study.times), study.substation_years)
    rate = sure_rate(events, study.substation_years)
    blind = describe(judged(events, rate), study, noise.sites)
    logged = ranked_events(study, noise, with_log(proposals, events, spans), rate) if len(spans) else blind
    return Screener(links, source, rate, blind, logged)


def links_noise(study: Study, links: pd.DataFrame | None, use_peers: bool = True) -> NoiseModel:
    return fit_noise(study, bounded(linked_columns(links, study.ids)), use_peers)


def horizon(study: Study) -> int:
    return study.permanent_after_days * DAY


def fleet_blocks(noise: NoiseModel, spans: pd.DataFrame | None = None) -> list[Block]:
    """The largest first, so that the workers finish together."""
    blocks = split_islands(split_fleet(noise.linked, BLOCK), noise.linked)
    return [make_block(noise, donors, spans) for donors in sorted(blocks, key=len, reverse=True)]


def ranked_proposals(study: Study, noise: NoiseModel, rounds: int = 2, spans: pd.DataFrame | None = None) -> Table:
    """The proposals that are worth a thought, with the ranker's `odds`."""
    search_block = partial(search, horizon=horizon(study), ranker=shipped_models().ranker, rounds=rounds)
    blocks, is_large = fleet_blocks(noise, spans), is_worth_processes(study.power.size)
    return stack(parallel_map(search_block, blocks, "Searching", in_processes=is_large))


def ranked_events(study: Study, noise: NoiseModel, proposals: Table, rate: float) -> Shifts:
    return describe(judged(choose(proposals, len(study.times), study.substation_years), rate), study, noise.sites)


def choose(proposals: Table, stamps: int, years: float) -> Table:
    """The best explanation of each step, each in the context of the others. `years` are substation-years."""
    return with_context(select(proposals, stamps, round(CANDIDATES_A_YEAR * max(years, 1))))


def sure_rate(events: Table, years: float) -> float:
    """How busy the network is, which is the prior for its doubtful events."""
    return float((expit(events["pooled_odds"] - 2).sum() + PRIOR_YEARS) / (years + PRIOR_YEARS))


def judged(events: Table, rate: float) -> Table:
    """The events likeliest first, with `chance`, its log-odds as `score`, and MW from `mw_low` to `mw_high`."""
    models, events = shipped_models(), events | {"rate": np.full(len(events["start"]), np.log(rate))}
    odds, factor = models.calibrator(events).astype(float), np.exp(models.sizer(events))
    if "lift" in events:
        # The calibrator has never seen the log's evidence.
        lifted = np.where(events["lift"] > 0, np.maximum(odds, events["odds"]), odds + events["lift"])
        odds = np.where(events["at_log"], events["odds"], lifted)
    # An outage is read off the meter. No transfer is claimed, so there is nothing for the calibrator to doubt.
    odds = np.where(is_outage(events), np.maximum(odds, events["weaker_edge"].clip(max=10) - 5), odds)
    odds += LOOSER_TRUTH
    mw, width = events["mw"] * factor, np.exp(LAPLACE_80 * np.maximum(models.spread(events), 0.02))
    legs = events["legs"] * factor[:, None]
    # Receivers cannot gain more than was moved.
    legs[:, 1:] /= np.maximum(legs[:, 1:].sum(axis=1) / mw, 1)[:, None]
    sized = {"score": odds, "chance": expit(odds), "mw": mw, "legs": legs, "mw_low": mw / width, "mw_high": mw * width}
    return take(events | sized, np.argsort(-odds, kind="stable"))
