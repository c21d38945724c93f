"""Fit the screen to a study, and find its candidates."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from lsc_helpers.expected.blocks import split_fleet
from lsc_helpers.expected.noise import NoiseModel, fit_noise
from lsc_helpers.runtime.cache import cached
from lsc_helpers.runtime.parallel import parallel_map
from lsc_helpers.screening.events import describe
from lsc_helpers.screening.links import bounded, find_links
from lsc_helpers.screening.ranker import HoldOut, Ranker, fit_ranker, is_plain
from lsc_helpers.screening.search import Block, in_study_columns, make_block, search
from lsc_helpers.screening.selection import select
from lsc_helpers.screening.sizing import Sizer, fit_sizer
from lsc_helpers.screening.table import Table, stack, take
from lsc_helpers.screening.threshold import evidence_threshold
from lsc_helpers.screening.training import world_examples
from lsc_helpers.shifts.tables import FAULT, Shifts
from lsc_helpers.study.model import Study, linked_columns
from lsc_helpers.study.time import YEAR

BLOCK = 40
CANDIDATES_A_YEAR = 20
PLAIN_SCORE = 3
TRAINING_YEARS = 260
MOST_TRAINING_WORLDS = 24


@dataclass(frozen=True)
class Screener:
    """The screen as fitted to one study, and what it found there before any analyst's decision."""

    links: pd.DataFrame
    links_source: str
    ranker: Ranker
    sizer: Sizer
    threshold: float
    candidates: Shifts

    @property
    def alarms(self) -> Shifts:
        return self.candidates.where(self.candidates.events.score > self.threshold)


@cached
def fit_screener(study: Study, hold_out: HoldOut = "month") -> Screener:
    links, source, real, examples = survey(study)
    ranker = fit_ranker(real, examples, hold_out)
    injected = take(examples, examples["true_mw"] > 0)
    sizer = fit_sizer(injected)
    chosen = choose(study, real, ranker, sizer)
    candidates = describe(chosen, study)
    # Dead meters are clear too, but say nothing about how much switching there is.
    switching = take(chosen, np.asarray(candidates.events.kind != FAULT))
    return Screener(links, source, ranker, sizer, evidence_threshold(switching, ranker.score(injected)), candidates)


@cached
def survey(study: Study) -> tuple[pd.DataFrame, str, Table, Table]:
    """The slow part: the links and their source, the proposals in the readings, and the training examples."""
    links, source = find_links(study)
    return links, source, *search_with_examples(study, links_noise(study, links))


def links_noise(study: Study, links: pd.DataFrame | None, use_peers: bool = True) -> NoiseModel:
    return fit_noise(study, bounded(linked_columns(links, study.ids)), use_peers)


def fleet_blocks(noise: NoiseModel) -> list[Block]:
    return [make_block(noise, donors) for donors in split_fleet(noise.linked, BLOCK)]


def search_with_examples(
    study: Study, noise: NoiseModel, training_years: float = TRAINING_YEARS
) -> tuple[Table, Table]:
    """The proposals in the readings, and the examples from about `training_years` substation-years of injections."""
    blocks = fleet_blocks(noise)
    years_each = len(study.times) / YEAR * len(study.ids) / len(blocks)
    count = int(np.clip(round(training_years / years_each), 1, MOST_TRAINING_WORLDS))
    # On a fleet, the worlds are spread over blocks that are far apart.
    stride = max(len(blocks) // count, 1)
    worlds = [(blocks[world * stride % len(blocks)], world) for world in range(count)]
    jobs = [*worlds, *((block, None) for block in blocks)]
    tables = list(parallel_map(partial(_search_job, study.times), jobs, "Searching"))
    return stack(tables[count:]), stack(tables[:count])


def choose(study: Study, table: Table, ranker: Ranker, sizer: Sizer) -> Table:
    """Score the proposals, keep the best explanation of each step, and size them."""
    most = round(CANDIDATES_A_YEAR * max(study.substation_years, 1))
    chosen = select(table | {"score": ranker.score(table)}, len(study.times), most)
    # Only now, since the gap between two shifts can look plain too and must first lose to them.
    chosen["score"] = np.where(is_plain(chosen), np.logaddexp(chosen["score"], PLAIN_SCORE), chosen["score"])
    return sizer.resize(take(chosen, np.argsort(-chosen["score"], kind="stable")))


def _search_job(times: pd.DatetimeIndex, job: tuple[Block, int | None]) -> Table:
    block, world = job
    return in_study_columns(search(block) if world is None else world_examples(times, block, world), block)
