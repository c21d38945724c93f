"""What each ingredient of the shipped screen earns: recall of fresh injections with that one left out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from lsc_helpers.evaluation.trials import run_trials
from lsc_helpers.expected.noise import NoiseModel
from lsc_helpers.runtime.cache import cached
from lsc_helpers.screening.screener import fit_screener, links_noise
from lsc_helpers.screening.trials import injected_candidates
from lsc_helpers.shifts import programmes
from lsc_helpers.shifts.injection import Injection
from lsc_helpers.shifts.placing import Mix, TransferKind, scatter
from lsc_helpers.shifts.tables import Shifts
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY, HOUR

MIX = Mix(
    (
        TransferKind(0.15, (2 * HOUR, DAY), (0.15, 0.6)),
        TransferKind(0.6, (DAY, 14 * DAY), (0.03, 0.6)),
        TransferKind(0.15, (14 * DAY, 200 * DAY), (0.07, 0.5)),
        TransferKind(0.1, (DAY, 30 * DAY), (0.1, 0.6), programmes.staged),
    ),
    spacing=30 * DAY,
    clearance=4 * DAY,
)
FIRST_WORLD = 1000


@dataclass(frozen=True)
class Ingredients:
    """The shipped screen has them all."""

    peers: bool = True
    links: bool = True
    rounds: int = 2


@cached
def ablation_trial(study: Study, variants: dict[str, Ingredients], worlds: int, alarms_a_year: float) -> pd.DataFrame:
    """One row per injected transfer, and a column per variant: did it find the transfer within the alarm budget?"""
    screener, power, arms = fit_screener(study), study.power.to_numpy(), {}
    linked = links_noise(study, screener.links).linked
    drawn = [scatter(power, dict(enumerate(linked)), MIX, [FIRST_WORLD + world]) for world in range(worlds)]
    for name, variant in variants.items():
        noise = links_noise(study, screener.links, variant.peers)
        arms[name] = (noise if variant.links else replace(noise, linked=[each[:0] for each in linked]), variant.rounds)
    detect, budget = partial(_detect, study, screener.rate, arms), round(alarms_a_year * study.substation_years)
    truth, scores = run_trials(study, drawn, detect, "Ablation")
    thresholds = {
        arm: np.r_[real.events.score, np.full(budget + 1, -np.inf)][budget] for arm, real in detect([]).items()
    }
    return truth.events.join(scores > pd.Series(thresholds))


def _detect(
    study: Study, rate: float, arms: dict[str, tuple[NoiseModel, int]], injections: Sequence[Injection]
) -> dict[str, Shifts]:
    return {arm: injected_candidates(study, noise, rate, injections, rounds) for arm, (noise, rounds) in arms.items()}
