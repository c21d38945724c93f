"""The published arms on unseen simulated networks: python -m benchmarks.neighbour_scores [SEED ...]"""

import sys

import pandas as pd

from benchmarks.common import UNSEEN_SEEDS, Row, print_targets
from lsc_helpers.detectors.fitted_scores import SAME_SIGN_FEATURES, fit_logistic
from lsc_helpers.detectors.neighbours import candidate_features, own_step
from lsc_helpers.detectors.single_series import END_RULES, past_only_steps
from lsc_helpers.evaluation.budget import THRESHOLD_GRID, charge, scaled_budget
from lsc_helpers.evaluation.injection_set import HEADLINE_BAND, draw_batches
from lsc_helpers.evaluation.intervals import Estimate, ratio_interval
from lsc_helpers.evaluation.step_trials import hold_to_budget, run_step_trial, training_examples
from lsc_helpers.sources.simulator.simulate import simulate
from lsc_helpers.study.time import month_numbers

SCORED_TRANSFERS = 620
STRONGEST = "strongest opposite step"


def outcomes(seed: int) -> pd.DataFrame:
    """One row per injected transfer, with the share of its shapes that each arm finds."""
    study = simulate(seed).study
    steps = past_only_steps(study)
    real, budget = charge(study, candidate_features(study, steps)), scaled_budget(study)
    single = hold_to_budget(real, own_step, budget, THRESHOLD_GRID)
    same_sign = hold_to_budget(real, fit_logistic(*training_examples(study, steps), SAME_SIGN_FEATURES), budget)
    trial = run_step_trial(study, steps, draw_batches(study, steps, {HEADLINE_BAND: SCORED_TRANSFERS}), END_RULES)
    found = {rule: trial.found(single, rule) for rule in END_RULES}
    gain = trial.found(same_sign, STRONGEST) - found[STRONGEST]
    return trial.truth.events.assign(**found, gain=gain, seed=seed, threshold=single.threshold)


def pooled(transfers: pd.DataFrame, column: str) -> Estimate:
    months = transfers.seed * 10**6 + month_numbers(transfers.start)
    return ratio_interval(transfers[column] * transfers.moved_mw, transfers.moved_mw, months)


def main(seeds: list[int]) -> None:
    transfers = pd.concat(map(outcomes, seeds))
    print_targets(
        "Neighbour scores: MW-weighted recall of injected transfers (simulated networks)",
        [
            Row("Single series, strongest opposite step (published 0.646)", pooled(transfers, STRONGEST), 0.4, 0.8),
            *(Row(f"The same on seed {seed}", pooled(part, STRONGEST)) for seed, part in transfers.groupby("seed")),
            Row("Single series, tracked end (published 0.455)", pooled(transfers, "tracked")),
            Row("Single series, first return (published 0.688)", pooled(transfers, "first return")),
            Row("Gain of the logistic score with the same-sign count (published 0.034)", pooled(transfers, "gain")),
            Row("Mean single-series threshold, noise units (published 4.0)", transfers.threshold.mean(), spec=".2f"),
            Row(
                "Fewest transfers scored on a seed", transfers.groupby("seed").size().min(), SCORED_TRANSFERS, spec="d"
            ),
        ],
    )


if __name__ == "__main__":
    main([int(seed) for seed in sys.argv[1:]] or list(UNSEEN_SEEDS))
