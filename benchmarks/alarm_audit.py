"""The audit, and the screen under it, on unseen simulated networks: python -m benchmarks.alarm_audit [SEED ...]"""

import sys
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.common import UNSEEN_SEEDS, Row, print_targets
from lsc_helpers.evaluation.intervals import ratio_interval, wilson
from lsc_helpers.experiments.audit.precision import Audit, LogEvidence
from lsc_helpers.pages.cells import run_cells
from lsc_helpers.shifts.matching import ONSET_ONLY, is_real, match
from lsc_helpers.sources.simulator.simulate import simulate

NOTEBOOK = "04_alarm_audit"
MISSING_SHARES = [0, 0.25, 0.5]
# The screen's own targets, per event and against labels of any length.
LEAST_TRUE_PRECISION, MOST_FALSE_PER_MATCH = 0.9, 1


def run_seed(seed: int) -> dict[str, Any]:
    simulation = simulate(seed)
    given = {"simulation": simulation, "whole_study": simulation.study, "seed": seed}
    return run_cells(NOTEBOOK, "audit", overrides={"missing_shares": MISSING_SHARES}, **given)


def pooled(runs: list[dict[str, Any]], way: str, name: str) -> LogEvidence:
    """One source on every network, with months and labels made distinct, and the truth about each alarm."""
    parts = []
    for run in runs:
        alarms, study, truth = run["by_way"][way][name].alarms, run["study"], run["simulation"].shifts
        on_time = match(run["sources"][name].shifts, truth, study.times[-1], ONSET_ONLY).found_id
        parts.append(
            alarms.assign(
                month=alarms.month + run["seed"] * 10**6,
                label=alarms.label.mask(alarms.label != "", alarms.label + f" of {run['seed']}"),
                real=is_real(study, alarms, truth, run["window"]),
                on_time=alarms.id.isin(on_time),
            )
        )
    return LogEvidence(pd.concat(parts, ignore_index=True), np.vstack([run["by_way"][way][name].near for run in runs]))


def source_rows(runs: list[dict[str, Any]], name: str) -> list[Row]:
    page, ways = runs[0], {way: pooled(runs, way, name) for way in runs[0]["WAYS"]}
    alarms, is_screen = ways[page["AS_PUBLISHED"]].alarms, name == page["SCREEN"]
    real, on_time = (ratio_interval(alarms[column], 1, alarms.month) for column in ("real", "on_time"))
    rows = [Row(f"True precision of {len(alarms):,} alarms", real, *([LEAST_TRUE_PRECISION] if is_screen else []))]
    rows += [Row("The same, if the start must be within 2 hours", on_time)] if is_screen else []
    for way, evidence in ways.items():
        audit = Audit(evidence)
        most = page["bars"].most_false_per_match if name == page["PREDICTED"] else np.inf
        most = MOST_FALSE_PER_MATCH if is_screen and way == page["ANY_LENGTH"] else most
        rows.append(Row(f"{way}: share near a closure", audit["near_share"]))
        rows.append(Row(f"{way}: excess over chance", audit["excess"]))
        rows.append(Row(f"{way}: corrected precision", audit["precision"]))
        rows.append(Row(f"{way}: false alarms per matched shift", audit["false_per_match"], at_most=most))
    return rows


def main(seeds: list[int]) -> None:
    runs = list(map(run_seed, seeds))
    for name in runs[0]["sources"]:
        print_targets(f"Alarm audit: {name} (simulated networks, model-labelled shifts)", source_rows(runs, name))
    covers = pd.concat([run["covers_zero"] for run in runs])
    rows = [
        Row(
            f"Networks of {len(runs)} that support the prediction",
            sum(run["verdict"] == "supported" for run in runs),
            spec="d",
        ),
        Row(
            f"Sets of random alarms whose excess covers zero, of {len(covers)}",
            wilson(covers.sum(), len(covers)),
            0.9,
            0.99,
        ),
    ]
    thinned = pd.concat([run["thinned"].assign(seed=run["seed"]) for run in runs])
    for (estimator, missing), part in thinned.groupby(["estimator", "missing"]):
        where = f"{estimator} estimator, {missing:.0%} of the log missing"
        rows.append(Row(f"{where}: bias", ratio_interval(part.error, 1, part.seed), spec="+.3f"))
        rows.append(Row(f"{where}: coverage", ratio_interval(part.covers, 1, part.seed), spec=".2f"))
    print_targets("Alarm audit: the verdict, and the estimators against the truth (simulated networks)", rows)


if __name__ == "__main__":
    main([int(seed) for seed in sys.argv[1:]] or list(UNSEEN_SEEDS))
