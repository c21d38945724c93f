"""The fitted screen on worlds of injected transfers."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from lsc_helpers.evaluation.trials import run_trials
from lsc_helpers.runtime.cache import cached
from lsc_helpers.screening.screener import fit_screener
from lsc_helpers.screening.trials import Trials
from lsc_helpers.shifts.injection import Injection
from lsc_helpers.shifts.tables import Shifts
from lsc_helpers.study.model import Study


@cached
def screen_trials(study: Study, worlds: Sequence[Sequence[Injection]]) -> tuple[Shifts, np.ndarray]:
    """The truth about the worlds' transfers, and the screen's best score for each. A world costs a pass."""
    truth, scores = run_trials(study, worlds, partial(_detect, Trials(study, fit_screener(study))), "Trying the screen")
    return truth, scores.screen.to_numpy()


def _detect(trials: Trials, injections: Sequence[Injection]) -> dict[str, Shifts]:
    return {"screen": trials.candidates(injections)}
