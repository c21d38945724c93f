"""The one trial runner: inject each world of transfers, detect, and see how well each transfer scored."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import pandas as pd

from lsc_helpers.evaluation.recall import best_scores
from lsc_helpers.expected.blocks import is_worth_processes
from lsc_helpers.runtime.parallel import parallel_map
from lsc_helpers.shifts.injection import Injection, injected_shifts
from lsc_helpers.shifts.tables import Shifts, concat_shifts
from lsc_helpers.study.model import Study

# Each arm's candidates, once these transfers are added to the readings.
Detect = Callable[[Sequence[Injection]], Mapping[str, Shifts]]


def run_trials(
    study: Study, worlds: Sequence[Sequence[Injection]], detect: Detect, label: str = "Trials"
) -> tuple[Shifts, pd.DataFrame]:
    """The truth about every transfer, and row for row each arm's best matching score, or minus infinity.

    It takes at least one world. Comparing the scores with a threshold is a separate step.
    """
    truths = [injected_shifts(study.power, injections, f"world{world}") for world, injections in enumerate(worlds)]
    try_world, is_large = (
        partial(_try_world, detect, study.times[-1]),
        is_worth_processes(study.power.size * len(worlds)),
    )
    scores = parallel_map(try_world, zip(worlds, truths, strict=True), label, in_processes=is_large)
    return concat_shifts(truths), pd.concat(scores, ignore_index=True)


def _try_world(detect: Detect, record_end: pd.Timestamp, world: tuple[Sequence[Injection], Shifts]) -> pd.DataFrame:
    injections, truth = world
    return pd.DataFrame({arm: best_scores(found, truth, record_end) for arm, found in detect(injections).items()})
