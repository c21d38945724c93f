"""What each ingredient of the screen earns: recall of fresh injections with that one left out."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from lsc_helpers.evaluation.recall import best_scores
from lsc_helpers.runtime.cache import cached
from lsc_helpers.runtime.parallel import parallel_map
from lsc_helpers.screening.events import as_shifts
from lsc_helpers.screening.noise import Noise
from lsc_helpers.screening.practice import draw_practice
from lsc_helpers.screening.ranker import FEATURES, fit_ranker
from lsc_helpers.screening.screener import links_noise, search_and_practise, survey
from lsc_helpers.screening.search import make_block
from lsc_helpers.screening.selection import select
from lsc_helpers.screening.table import Table
from lsc_helpers.screening.trials import proposals_at
from lsc_helpers.shifts.injection import injected_shifts
from lsc_helpers.shifts.tables import concat_shifts
from lsc_helpers.study.model import Study

WHOLE = "nothing"
# The ranker's feature groups that each variant keeps.
RANKER_VARIANTS = {
    WHOLE: tuple(FEATURES),
    "level features": ("edges", "rivals"),
    "rival features": ("edges", "levels"),
    "learning": (),
}
# Far from the worlds that the ranker practises on.
FIRST_WORLD = 1000


@cached
def ablation(study: Study, worlds: int, alarms_a_year: float) -> pd.DataFrame:
    """One row per injected transfer, and a column per ingredient left out: was it found within the alarm budget?"""
    links, _, real, lessons = survey(study)
    noise, power = links_noise(study, links), study.power.to_numpy()
    everyone = make_block(noise, np.arange(len(study.ids)))
    drawn = [draw_practice(everyone, power, FIRST_WORLD + world) for world in range(worlds)]
    # A gain from an unmetered donor is drawn as a negative loss, which has no moved MW to weigh by.
    drawn = [[each for each in injections if each.moved_mw > 0] for injections in drawn]
    truths = [injected_shifts(study.power, injections, f"world{world}") for world, injections in enumerate(drawn)]
    budget = round(alarms_a_year * study.substation_years)

    def tried(noise: Noise) -> list[Table]:
        return list(parallel_map(partial(proposals_at, study, noise), drawn, "Ablation"))

    def found(real: Table, lessons: Table, tables: list[Table], groups: tuple[str, ...]) -> np.ndarray:
        ranker = fit_ranker(real, lessons, "month", groups)

        def chosen(table: Table, most: int) -> Table:
            return select(table | {"score": ranker.score(table)}, len(study.times), most)

        threshold = np.r_[chosen(real, budget + 1)["score"], np.full(budget + 1, -np.inf)][budget]
        best = [
            best_scores(as_shifts(chosen(table, 3 * len(truth)), study.times, study.ids), truth, study.times[-1])
            for table, truth in zip(tables, truths, strict=True)
        ]
        return np.asarray(np.concatenate(best) > threshold)

    tables = tried(noise)
    results = {name: found(real, lessons, tables, groups) for name, groups in RANKER_VARIANTS.items()}
    unlinked = replace(noise, linked=[columns[:0] for columns in noise.linked])
    for name, variant in {"peers": links_noise(study, links, use_peers=False), "links": unlinked}.items():
        results[name] = found(*search_and_practise(study, variant), tried(variant), tuple(FEATURES))
    return concat_shifts(truths).events.assign(**results)
