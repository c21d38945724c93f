"""The labellers on unseen simulated networks: python -m benchmarks.labeller_gate [SEED ...]"""

import sys
from typing import Any

import pandas as pd

from benchmarks.common import UNSEEN_SEEDS, Row, print_targets
from lsc_helpers.evaluation.intervals import Estimate, wilson
from lsc_helpers.experiments.labelling.gate import large_and_long, measure
from lsc_helpers.pages.cells import run_cells
from lsc_helpers.sources.simulator.simulate import simulate

NOTEBOOK = "03_labeller_gate"
UNPAID = {"language_model": {"run": False}}
# The learned labeller is held to more than the published bars.
STRICTER_BARS = {"recall": 0.90, "placebo_visible": 0.02}
DONOR_ONLY_RECALL = 0.80


def run_seed(seed: int) -> dict[str, Any]:
    simulation = simulate(seed)
    given = {"simulation": simulation, "whole_study": simulation.study}
    return run_cells(NOTEBOOK, "labels", "harder", "truth", overrides=UNPAID, **given)


def pooled(runs: list[dict[str, Any]], tables: str) -> dict[str, pd.DataFrame]:
    """Each labeller's answers on every network."""
    return {name: pd.concat([run[tables][name] for run in runs], ignore_index=True) for name in runs[0][tables]}


def gate_rows(page: dict[str, Any], name: str, answers: dict[str, pd.DataFrame]) -> list[Row]:
    measured, rows = measure(answers[name]), []
    limits = {**page["limits"], **STRICTER_BARS, "event_f1": measure(answers["rules"]).value["event_f1"]}
    for check, estimate in page["estimates"](measured).items():
        bound = {"at_most" if check in page["UPPER_LIMITS"] else "at_least": limits[check]}
        rows.append(Row(page["CHECKS"][check], estimate, **(bound if name == "learned" else {})))
    return rows


def main(seeds: list[int]) -> None:
    runs = list(map(run_seed, seeds))
    page, answers, unfamiliar = runs[0], pooled(runs, "compared"), pooled(runs, "unfamiliar")
    false_alarm, share = pd.concat([run["false_alarm"] for run in runs], ignore_index=True), page["share"]
    published_alarms = wilson(*page["params"].published.alarms).value

    def recall(rows: pd.DataFrame, where: str = "large") -> Estimate:
        return share(large_and_long(rows).query(where).visible)

    for name, rows in answers.items():
        alone, ours = rows.sides.map(len) == 1, name == "learned"
        donor_only, at_alarms = recall(rows, "not metered_receiver"), share(rows.visible[rows.kind == "alarm"])
        figures = [
            *gate_rows(page, name, answers),
            Row("Recall with a metered receiver", recall(rows, "metered_receiver")),
            Row("Recall where only the donor steps", donor_only, *[DONOR_ONLY_RECALL] * ours),
            Row("Alarm cards labelled visible", at_alarms, **({"at_most": published_alarms} if ours else {})),
            Row("The same where the alarm is false", share(rows.visible[false_alarm])),
            Row("The same, false and with side B unmetered", share(rows.visible[false_alarm & alone])),
        ]
        if name in unfamiliar:
            figures.append(Row("Recall on the unfamiliar cards", recall(unfamiliar[name])))
            figures.append(Row("The same where only the donor steps", recall(unfamiliar[name], "not metered_receiver")))
        print_targets(f"Labeller gate: {name} (simulated networks)", figures)
    marks = {"label_is_true": "Labels that match a true transfer", "is_labelled": "Visible logged transfers labelled"}
    chosen = ", ".join(f"{run['best']} ({run['verdicts'][run['best']]})" for run in runs)
    print_targets(
        f"Labeller gate: the labelled sets, by {chosen}",
        [Row(text, share(pd.concat([run[name] for run in runs]))) for name, text in marks.items()],
    )


if __name__ == "__main__":
    main([int(seed) for seed in sys.argv[1:]] or list(UNSEEN_SEEDS))
