"""The step detectors' candidates once an injection set is added to the residual."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from lsc_helpers.detectors.neighbours import Score, candidate_features, neighbour_features
from lsc_helpers.detectors.single_series import (
    PUBLISHED_THRESHOLD,
    EndRule,
    Steps,
    candidate_steps,
    find_ends,
    measure_steps,
)
from lsc_helpers.evaluation.budget import budget_threshold, charge
from lsc_helpers.evaluation.injection_set import (
    HEADLINE_BAND,
    Batch,
    batch_injections,
    batch_truth,
    draw_batches,
    set_truth,
)
from lsc_helpers.runtime.cache import cached
from lsc_helpers.runtime.parallel import parallel_map
from lsc_helpers.shifts.injection import HEADLINE_SHAPES, SHAPES, Injection, Shape, inject
from lsc_helpers.shifts.matching import FOUND, match
from lsc_helpers.shifts.tables import Shifts, make_shifts
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import to_times

# The odd-month part of the published 1,160 headline injections.
TRAINING_TRANSFERS = 540

# Stamps and columns.
Positions = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Arm:
    """A score, and the threshold above which it raises an alarm."""

    score: Score
    threshold: float


@dataclass(frozen=True)
class StepTrial:
    """An injection set's truth and its `onset_candidates` in the headline shapes."""

    truth: Shifts
    candidates: pd.DataFrame

    def found(self, arm: Arm, rule: EndRule | None) -> np.ndarray:
        """For each transfer, the share of its shapes that the arm finds. Without a rule only the start must agree."""
        best = best_step_scores(self.candidates, arm.score, rule, len(self.truth))
        return np.asarray((best > arm.threshold).mean(axis=1))


def hold_to_budget(real: pd.DataFrame, score: Score, budget: int, grid: float | None = None) -> Arm:
    """The score at the budget's threshold. `real` is the uninjected `candidate_features`, after `charge`."""
    return Arm(score, budget_threshold(real.assign(score=score(real)), budget, grid))


def run_step_trial(study: Study, steps: Steps, batches: Sequence[Batch], rules: Sequence[EndRule]) -> StepTrial:
    return StepTrial(set_truth(study, batches), onset_candidates(study, steps, batches, HEADLINE_SHAPES, rules))


@cached
def onset_candidates(
    study: Study,
    steps: Steps,
    batches: Sequence[Batch],
    shapes: Sequence[Shape] = HEADLINE_SHAPES,
    rules: Sequence[EndRule] = (),
) -> pd.DataFrame:
    """The `neighbour_features` of each candidate at an injected onset, on its donor or a receiver.

    Further columns: `transfer` (its place in `set_truth`), `shape`, and per end rule whether the end agrees too.
    The model is not refitted, and noise units stay those of the uninjected residual.
    """
    firsts = np.cumsum([0, *map(len, batches)])
    parts = list(
        parallel_map(partial(_try_batch, study, steps, candidate_steps(steps), shapes, rules), batches, "Injecting")
    )
    nothing = np.empty(0, int)
    empty = neighbour_features(study, steps, nothing, nothing).assign(
        transfer=nothing, shape="", **dict.fromkeys(rules, False)
    )
    numbered = [part.assign(transfer=part.transfer + first) for part, first in zip(parts, firsts, strict=False)]
    return pd.concat([empty, *numbered], ignore_index=True)


def training_examples(
    study: Study, steps: Steps, transfers: int = TRAINING_TRANSFERS, seed: int = 0, profile_shares: Sequence[float] = ()
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """From odd months: candidates at the onsets of headline injections in every shape, and unexplained real ones."""
    batches = draw_batches(study, steps, {HEADLINE_BAND: transfers}, seed, True, profile_shares)
    real = charge(study, candidate_features(study, steps))
    return onset_candidates(study, steps, batches, SHAPES), real[real.odd & real.unexplained]


def best_step_scores(
    candidates: pd.DataFrame,
    score: Score,
    rule: EndRule | None,
    transfers: int,
    shapes: Sequence[Shape] = HEADLINE_SHAPES,
) -> np.ndarray:
    """Transfers by shapes: the highest score among the `onset_candidates` that find each, or minus infinity."""
    hits = candidates[candidates[rule]] if rule else candidates
    best = np.full((transfers, len(shapes)), -np.inf)
    np.maximum.at(best, (hits.transfer, pd.Index(shapes).get_indexer(hits["shape"])), score(hits))
    return best


def _try_batch(
    study: Study, steps: Steps, real: Positions, shapes: Sequence[Shape], rules: Sequence[EndRule], batch: Batch
) -> pd.DataFrame:
    reach = int(FOUND.onset_stamps)
    starting = np.full(steps.z.shape, -1, "int32")
    for place, transfer in enumerate(batch):
        starting[transfer.start - reach : transfer.start + reach + 1, transfer.route.columns] = place
    parts = []
    for shape in shapes:
        world, stamps, columns = _injected(steps, real, batch_injections(study, batch, shape))
        at_onset = starting[stamps, columns] >= 0
        # Of the other candidates, only the strong ones bear on these ends.
        needed = at_onset | (np.abs(world.z[stamps, columns]) > PUBLISHED_THRESHOLD)
        needed &= np.isin(columns, columns[at_onset])
        ends = {rule: find_ends(world, stamps[needed], columns[needed], rule)[at_onset[needed]] for rule in rules}
        stamps, columns = stamps[at_onset], columns[at_onset]
        features = neighbour_features(study, world, stamps, columns)
        parts.append(features.assign(transfer=starting[stamps, columns], shape=shape, **ends))
    candidates = pd.concat(parts, ignore_index=True)
    return candidates.assign(**_ends_agree(study, batch, candidates, rules)) if rules else candidates


def _injected(steps: Steps, real: Positions, injections: Sequence[Injection]) -> tuple[Steps, np.ndarray, np.ndarray]:
    """The steps with the transfers added, and their candidates. Only rows within reach of a transfer are redone."""

    def within(windows: int) -> np.ndarray:
        rows, reach = np.zeros(len(steps.z), bool), windows * steps.window
        for each in injections:
            rows[max(each.start - reach, 0) : each.end + reach] = True
        return rows

    # Each stage reads a window either side, so rows that are spliced together spoil only the margin left for them.
    steps_change, peaks_change, read = within(1), within(2), within(4)
    values, z = inject(steps.residual.to_numpy(), injections, None), steps.z.copy(order="K")
    spliced = measure_steps(pd.DataFrame(values[read]), steps.expected, steps.unit, window=steps.window)
    z[steps_change] = spliced.z[steps_change[read]]
    stamps, columns = candidate_steps(replace(spliced, z=z[read], barred=(steps.barred | ~peaks_change)[read]))
    unchanged = ~peaks_change[real[0]]
    world = replace(steps, residual=pd.DataFrame(values, copy=False), z=z)
    return world, np.r_[np.flatnonzero(read)[stamps], real[0][unchanged]], np.r_[columns, real[1][unchanged]]


def _ends_agree(
    study: Study, batch: Batch, candidates: pd.DataFrame, rules: Sequence[EndRule]
) -> dict[str, np.ndarray]:
    """Match every shape and rule at once. `candidates` has each rule's end stamp under its name."""
    ends = candidates.melt(["stamp", "column"], list(rules), value_name="end")
    ids = ends.index.astype("str")
    events = pd.DataFrame(
        {"id": ids, "start": to_times(ends.stamp, study.times), "end": to_times(ends.end, study.times)}
    )
    found = make_shifts(events, pd.DataFrame({"id": ids, "substation": study.ids[ends.column], "mw": 1.0}))
    agree = ids.isin(match(found, batch_truth(study, batch, 0), study.times[-1]).found_id)
    return dict(zip(rules, agree.reshape(len(rules), -1), strict=True))
