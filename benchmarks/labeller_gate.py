"""The labellers on unseen simulated networks: python -m benchmarks.labeller_gate [SEED ...]"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.common import UNSEEN_SEEDS, Row, cost_of, print_targets
from lsc_helpers.evaluation.intervals import Estimate, wilson
from lsc_helpers.experiments.labelling.cards import real_cards
from lsc_helpers.experiments.labelling.deck import deal_deck
from lsc_helpers.experiments.labelling.gate import CHECKS, UPPER_LIMITS, judge, large_and_long, measure
from lsc_helpers.experiments.labelling.gate_results import LEARNED, RULES, run_gate
from lsc_helpers.experiments.labelling.labelled_set import labelled_set, trusted_bands
from lsc_helpers.experiments.labelling.study_labels import GateParameters
from lsc_helpers.shifts.matching import is_found
from lsc_helpers.sources.simulator.simulate import simulate

NOTEBOOK = "03_labeller_gate"
# The learned labeller is held to more than the published bars.
STRICTER_BARS = {"recall": 0.90, "placebo_visible": 0.02}
DONOR_ONLY_RECALL = 0.80
MOST_COLD_SECONDS = 120


def run_seed(seed: int, design: GateParameters) -> dict[str, pd.DataFrame]:
    """Each labeller's outcomes, and how the learned one's labels of the log compare with the truth."""
    simulation = simulate(seed)
    study, truth, record_end = simulation.study, simulation.shifts, simulation.study.times[-1]
    rules, learned = run_gate(study, deal_deck(study, design.cards, design.seed), design)
    cards = real_cards(study)
    labelled = labelled_set(study, cards, learned.labeller(cards), trusted_bands(learned))
    visible = truth.where(truth.events.visible & (truth.events.closure != ""))
    tables = {
        RULES: rules.test,
        LEARNED: learned.test,
        "rules, unfamiliar": rules.unfamiliar,
        "learned, unfamiliar": learned.unfamiliar,
        "labels": pd.DataFrame({"true": is_found(truth, labelled, record_end)}),
        "truth": pd.DataFrame({"labelled": is_found(labelled, visible, record_end)}),
    }
    return {name: table.assign(seed=seed) for name, table in tables.items()}


def share(hits: pd.Series) -> Estimate:
    return wilson(hits.sum(), len(hits))


def recall(scored: pd.DataFrame, where: str = "large") -> Estimate:
    return share(large_and_long(scored).query(where).visible)


def cold_build() -> list[Row]:
    with TemporaryDirectory() as scratch:
        command = ["-m", "lsc_helpers", "report", "--only", NOTEBOOK, "--out", scratch]
        cost = cost_of([*command, "--set", f"{NOTEBOOK}.language_model.run=false"], Path(scratch, "cache"))
    return [
        Row("The demo's page from an empty cache, seconds", cost.seconds, at_most=MOST_COLD_SECONDS, spec=".0f"),
        Row("The same in CPU seconds", cost.cpu_seconds, spec=".0f"),
    ]


def main(seeds: list[int]) -> None:
    design = GateParameters.load(NOTEBOOK, {"language_model": {"run": False}})
    runs = [run_seed(seed, design) for seed in seeds]
    pooled = {name: pd.concat([run[name] for run in runs], ignore_index=True) for name in runs[0]}
    rules, learned, unfamiliar = pooled[RULES], pooled[LEARNED], pooled["learned, unfamiliar"]
    bars = design.bars.model_copy(update=STRICTER_BARS)
    checks = [
        Row(
            f"Learned: {CHECKS[check]}",
            Estimate(row.value, row.low, row.high),
            **{"at_most" if check in UPPER_LIMITS else "at_least": round(row.bar, 3)},
        )
        for check, row in judge(measure(learned), bars, measure(rules).value["event_f1"]).iterrows()
    ]
    donor_only = "not metered_receiver"
    print_targets(
        "Labeller gate (simulated networks; recall is of large, long transfers)",
        [
            *checks,
            Row("Learned: recall where only the donor steps", recall(learned, donor_only), DONOR_ONLY_RECALL),
            Row("Learned: recall on an unfamiliar shape and ramps", recall(unfamiliar)),
            Row("Learned: the same where only the donor steps", recall(unfamiliar, donor_only)),
            Row("Labelled set: labels that match a true transfer", share(pooled["labels"].true)),
            Row("Labelled set: visible logged transfers labelled", share(pooled["truth"].labelled)),
            Row("Rules: recall (published 0.65, and 0.64 with the further cards)", recall(rules)),
            *(Row(f"Rules: the same on seed {seed}", recall(part)) for seed, part in rules.groupby("seed")),
            Row("Rules: recall with a metered receiver (published 0.79)", recall(rules, "metered_receiver")),
            Row("Rules: recall where only the donor steps (published 0.45)", recall(rules, donor_only)),
            Row("Rules: recall on an unfamiliar shape and ramps", recall(pooled["rules, unfamiliar"])),
            Row("Rules: placebos labelled visible (published 0.025)", share(rules.query("kind == 'placebo'").visible)),
            *cold_build(),
        ],
    )


if __name__ == "__main__":
    main([int(seed) for seed in sys.argv[1:]] or list(UNSEEN_SEEDS))
