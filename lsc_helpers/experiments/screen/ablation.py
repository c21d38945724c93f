"""What each ingredient of the screen earns: recall of fresh injections with that one left out."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from lsc_helpers.evaluation.trials import run_trials
from lsc_helpers.expected.noise import NoiseModel
from lsc_helpers.runtime.cache import cached
from lsc_helpers.screening.events import as_shifts
from lsc_helpers.screening.ranker import FEATURES, Ranker, fit_ranker
from lsc_helpers.screening.screener import links_noise, search_with_examples, survey
from lsc_helpers.screening.selection import select
from lsc_helpers.screening.table import Table
from lsc_helpers.screening.training import TRAINING_MIX
from lsc_helpers.screening.trials import proposals_at
from lsc_helpers.shifts.injection import Injection
from lsc_helpers.shifts.placing import scatter
from lsc_helpers.shifts.tables import Shifts
from lsc_helpers.study.model import Study

WHOLE = "nothing"
# The ranker's feature groups that each variant keeps.
RANKER_VARIANTS = {
    WHOLE: tuple(FEATURES),
    "level features": ("edges", "rivals"),
    "rival features": ("edges", "levels"),
    "learning": (),
}
# Far from the worlds that the ranker learns from.
FIRST_WORLD = 1000


@cached
def ablation(study: Study, worlds: int, alarms_a_year: float) -> pd.DataFrame:
    """One row per injected transfer, and a column per ingredient left out: was it found within the alarm budget?"""
    links, _, real, examples = survey(study)
    noise, power = links_noise(study, links), study.power.to_numpy()
    linked = dict(enumerate(noise.linked))
    drawn = [scatter(power, linked, TRAINING_MIX, [FIRST_WORLD + world]) for world in range(worlds)]
    # A gain from an unmetered donor is drawn as a negative loss, which has no moved MW to weigh by.
    drawn = [[each for each in injections if each.moved_mw > 0] for injections in drawn]
    budget = round(alarms_a_year * study.substation_years)

    def found(noise: NoiseModel, real: Table, examples: Table, arms: Mapping[str, tuple[str, ...]]) -> pd.DataFrame:
        rankers = {arm: fit_ranker(real, examples, "month", groups) for arm, groups in arms.items()}
        truth, scores = run_trials(study, drawn, partial(_detect, study, noise, rankers), "Ablation")
        thresholds = {
            arm: np.r_[_chosen(study, ranker, real, budget + 1)["score"], np.full(budget + 1, -np.inf)][budget]
            for arm, ranker in rankers.items()
        }
        return truth.events.join(scores > pd.Series(thresholds))

    results = found(noise, real, examples, RANKER_VARIANTS)
    unlinked = replace(noise, linked=[columns[:0] for columns in noise.linked])
    for name, variant in {"peers": links_noise(study, links, use_peers=False), "links": unlinked}.items():
        results[name] = found(variant, *search_with_examples(study, variant), {name: tuple(FEATURES)})[name]
    return results


def _detect(
    study: Study, noise: NoiseModel, rankers: Mapping[str, Ranker], injections: Sequence[Injection]
) -> dict[str, Shifts]:
    table = proposals_at(study, noise, injections)
    return {
        arm: as_shifts(_chosen(study, ranker, table, 3 * len(injections)), study.times, study.ids)
        for arm, ranker in rankers.items()
    }


def _chosen(study: Study, ranker: Ranker, table: Table, most: int) -> Table:
    return select(table | {"score": ranker.score(table)}, len(study.times), most)
