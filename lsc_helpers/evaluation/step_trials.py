"""The step detectors' candidates once an injection set is added to the residual."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from lsc_helpers.detectors.ends import LONGEST_TRACK
from lsc_helpers.detectors.neighbours import Score, neighbour_features
from lsc_helpers.detectors.reranker import reranker_features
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
    draw_batches,
    set_truth,
)
from lsc_helpers.runtime.cache import cached
from lsc_helpers.runtime.parallel import parallel_map
from lsc_helpers.shifts.injection import HEADLINE_SHAPES, SHAPES, Injection, Shape, inject
from lsc_helpers.shifts.matching import FOUND, match
from lsc_helpers.shifts.tables import Shifts, make_shifts
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import WEEK, to_times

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
    """An injection set's truth, and the `neighbour_features` of each candidate at an onset, on a donor or receiver.

    Candidates also have `transfer` (its place in the truth), `shape`, and per end rule whether the end agrees too.
    """

    truth: Shifts
    candidates: pd.DataFrame
    shapes: Sequence[Shape]

    def best(self, score: Score, rule: EndRule | None) -> np.ndarray:
        """Transfers by shapes: the highest score that finds each. Without a rule only the start must agree."""
        hits = self.candidates[self.candidates[rule]] if rule else self.candidates
        best = np.full((len(self.truth), len(self.shapes)), -np.inf)
        np.maximum.at(best, (hits.transfer, pd.Index(self.shapes).get_indexer(hits["shape"])), score(hits))
        return best

    def found(self, arm: Arm, rule: EndRule | None) -> np.ndarray:
        """For each transfer, the share of its shapes that the arm finds."""
        return np.asarray((self.best(arm.score, rule) > arm.threshold).mean(axis=1))


def hold_to_budget(real: pd.DataFrame, score: Score, budget: int, grid: float | None = None) -> Arm:
    """The score at the budget's threshold. `real` is the uninjected `candidate_features`, after `charge`."""
    return Arm(score, budget_threshold(real.assign(score=score(real)), budget, grid))


@cached
def run_step_trial(
    study: Study,
    steps: Steps,
    batches: Sequence[Batch],
    rules: Sequence[EndRule] = (),
    shapes: Sequence[Shape] = HEADLINE_SHAPES,
    for_reranker: bool = False,
) -> StepTrial:
    """Add each batch in each shape. The model is not refitted, and noise units stay the uninjected residual's."""
    truth, firsts = set_truth(study, batches), np.cumsum([0, *map(len, batches)])
    describe = reranker_features if for_reranker else neighbour_features
    try_batch = partial(_try_batch, study, steps, candidate_steps(steps), shapes, rules, describe)
    parts = list(parallel_map(try_batch, batches, "Injecting"))
    nothing = np.empty(0, int)
    empty = describe(study, steps, nothing, nothing).assign(transfer=nothing, shape="", **dict.fromkeys(rules, nothing))
    numbered = [part.assign(transfer=part.transfer + first) for part, first in zip(parts, firsts, strict=False)]
    found = pd.concat([empty, *numbered], ignore_index=True)
    return StepTrial(truth, found.assign(**{rule: _ends_agree(study, truth, found, rule) for rule in rules}), shapes)


def training_examples(
    study: Study,
    steps: Steps,
    transfers: int = TRAINING_TRANSFERS,
    seed: int = 0,
    profile_shares: Sequence[float] = (),
    for_reranker: bool = False,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """From odd months: candidates at the onsets of headline injections in every shape, and unexplained real ones."""
    batches = draw_batches(study, steps, {HEADLINE_BAND: transfers}, seed, True, profile_shares)
    describe = reranker_features if for_reranker else neighbour_features
    real = charge(study, describe(study, steps, *candidate_steps(steps)))
    return run_step_trial(study, steps, batches, (), SHAPES, for_reranker).candidates, real[real.odd & real.unexplained]


def _try_batch(
    study: Study,
    steps: Steps,
    real: Positions,
    shapes: Sequence[Shape],
    rules: Sequence[EndRule],
    describe: Callable[..., pd.DataFrame],
    batch: Batch,
) -> pd.DataFrame:
    reach = int(FOUND.onset_stamps)
    starting = np.full(steps.z.shape, -1, "int32")
    for place, transfer in enumerate(batch):
        starting[transfer.start - reach : transfer.start + reach + 1, transfer.route.columns] = place
    parts = []
    for shape in shapes:
        world, stamps, columns = _injected(steps, real, batch_injections(study, batch, shape))
        at_onset = starting[stamps, columns] >= 0
        # Of the other candidates, only strong ones that could last into the week before bear on these ends.
        lead = stamps[at_onset] - stamps[:, None]
        is_near = (columns[at_onset] == columns[:, None]) & (lead > 0) & (lead < LONGEST_TRACK + WEEK)
        needed = at_onset | (is_near.any(axis=1) & (np.abs(world.z[stamps, columns]) > PUBLISHED_THRESHOLD))
        ends = {rule: find_ends(world, stamps[needed], columns[needed], rule)[at_onset[needed]] for rule in rules}
        stamps, columns = stamps[at_onset], columns[at_onset]
        features = describe(study, world, stamps, columns)
        parts.append(features.assign(transfer=starting[stamps, columns], shape=shape, **ends))
    return pd.concat(parts, ignore_index=True)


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


def _ends_agree(study: Study, truth: Shifts, candidates: pd.DataFrame, rule: EndRule) -> np.ndarray:
    """Whether each candidate matches its own transfer. `candidates` has the rule's end stamp under its name."""
    ids, start, end = candidates.index.astype("str"), candidates.stamp, candidates[rule].astype(int)
    events = pd.DataFrame({"id": ids, "start": to_times(start, study.times), "end": to_times(end, study.times)})
    found = make_shifts(events, pd.DataFrame({"id": ids, "substation": study.ids[candidates.column], "mw": 1.0}))
    pairs = match(found, truth, study.times[-1])
    own = pd.Series(truth.events.id.to_numpy()[candidates.transfer], ids)
    return np.asarray(ids.isin(pairs.found_id[pairs.known_id.to_numpy() == own[pairs.found_id].to_numpy()]))
