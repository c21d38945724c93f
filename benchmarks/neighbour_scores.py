"""The notebook's own arms on unseen simulated networks: python -m benchmarks.neighbour_scores [SEED ...]"""

import sys

import pandas as pd

from benchmarks.common import UNSEEN_SEEDS, Row, print_targets
from lsc_helpers.detectors.single_series import END_RULES
from lsc_helpers.evaluation.intervals import Estimate, ratio_interval
from lsc_helpers.pages.cells import run_cells
from lsc_helpers.sources.simulator.simulate import simulate
from lsc_helpers.study.time import month_numbers

NOTEBOOK = "02_neighbour_scores"


def outcomes(seed: int) -> pd.DataFrame:
    """One row per injected transfer, with the share of its shapes that each arm finds, and the page's verdicts."""
    study = simulate(seed).study
    page = run_cells(NOTEBOOK, "experiment", "verdict", study=study, whole_study=study)
    single = page["arms"][page["SINGLE"]]
    by_rule = {rule: page["trial"].found(single, rule) for rule in END_RULES}
    verdicts = page["verdicts"] | {page["follow"].score: page["follow_verdict"]}
    said = ", ".join(f"{name}: {verdict}" for name, verdict in verdicts.items())
    return page["injected"].join(page["found"]).assign(**by_rule, seed=seed, threshold=single.threshold, verdicts=said)


def pooled(transfers: pd.DataFrame, arm: str, baseline: str | None = None) -> Estimate:
    found = transfers[arm] - (transfers[baseline] if baseline else 0)
    months = transfers.seed * 10**6 + month_numbers(transfers.start)
    return ratio_interval(found * transfers.moved_mw, transfers.moved_mw, months)


def main(seeds: list[int]) -> None:
    transfers, head = pd.concat(map(outcomes, seeds)), run_cells(NOTEBOOK)
    params, single = head["params"], head["SINGLE"]
    follow, arms = params.follow_up, transfers.loc[:, single : END_RULES[0]].columns[1:-1]
    rows = [
        Row(f"{single}, {params.end_rule}", pooled(transfers, single), 0.4, 0.8),
        *(Row(f"{single}, {rule}", pooled(transfers, rule)) for rule in END_RULES if rule != params.end_rule),
        *(Row(f"Gain over it: {arm}", pooled(transfers, arm, single), spec="+.3f") for arm in arms),
        Row("What the same-sign count adds", pooled(transfers, follow.score, follow.without_count), spec="+.4f"),
        *(
            Row(f"{follow.score} on seed {seed} ({said})", pooled(own, follow.score, single), spec="+.3f")
            for (seed, said), own in transfers.groupby(["seed", "verdicts"])
        ),
        Row("Mean single-series threshold, noise units", transfers.threshold.mean(), spec=".2f"),
        Row(
            "Fewest transfers in a draw",
            transfers.groupby(["seed", "draw"]).size().min(),
            params.transfers.scored,
            spec="d",
        ),
    ]
    print_targets("Neighbour scores: MW-weighted recall of injected transfers (simulated networks)", rows)


if __name__ == "__main__":
    main([int(seed) for seed in sys.argv[1:]] or list(UNSEEN_SEEDS))
