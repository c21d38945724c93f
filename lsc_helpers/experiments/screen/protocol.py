"""The fitted screen on worlds of injected transfers."""

from collections.abc import Callable, Sequence
from functools import partial

import pandas as pd

from lsc_helpers.evaluation.trials import run_trials
from lsc_helpers.runtime.cache import cached
from lsc_helpers.screening.screener import fit_screener
from lsc_helpers.screening.trials import Trials
from lsc_helpers.shifts.injection import Injection
from lsc_helpers.shifts.tables import Shifts
from lsc_helpers.study.model import Study


def screen_trials(
    study: Study, worlds: Sequence[Sequence[Injection]], **rankings: Callable[[Shifts], Shifts]
) -> tuple[Shifts, pd.DataFrame]:
    """The truth about the worlds' transfers, and the best score for each: as `screen`, and under each of `rankings`,
    which give the candidates other scores. A world costs a pass."""
    fit_screener(study)
    return run_trials(study, worlds, partial(_detect, study, rankings), "Trying the screen")


def _detect(
    study: Study, rankings: dict[str, Callable[[Shifts], Shifts]], injections: Sequence[Injection]
) -> dict[str, Shifts]:
    found = _candidates(study, injections)
    return {"screen": found} | {name: rank(found) for name, rank in rankings.items()}


@cached
def _candidates(study: Study, injections: Sequence[Injection]) -> Shifts:
    return Trials(study, fit_screener(study)).candidates(injections)
