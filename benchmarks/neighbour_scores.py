"""The published arms on unseen simulated networks: python -m benchmarks.neighbour_scores [SEED ...]"""

import sys

import pandas as pd

from benchmarks.common import UNSEEN_SEEDS, Row, notebook_values, print_targets
from lsc_helpers.detectors.single_series import END_RULES
from lsc_helpers.evaluation.intervals import Estimate, ratio_interval
from lsc_helpers.study.time import month_numbers

SCORED_TRANSFERS = 620
STRONGEST = "strongest opposite step"


def outcomes(seed: int) -> pd.DataFrame:
    """One row per injected transfer, with the share of its shapes that each arm finds."""
    page = notebook_values("02_neighbour_scores", seed, "trial", "arms")
    trial, single = page.trial, page.arms[page.SINGLE]
    found = {rule: trial.found(single, rule) for rule in END_RULES}
    gain = trial.found(page.arms[page.SAME_SIGN], STRONGEST) - found[STRONGEST]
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
