"""The audit, and the screen under it, on unseen simulated networks: python -m benchmarks.alarm_audit [SEED ...]"""

import sys
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.common import UNSEEN_SEEDS, Row, notebook_values, print_targets
from lsc_helpers.evaluation.intervals import ratio_interval, wilson
from lsc_helpers.experiments.audit.checks import thinned_log_estimates
from lsc_helpers.experiments.audit.precision import Audit, Evidence
from lsc_helpers.experiments.audit.sources import (
    sure_source,
)
from lsc_helpers.shifts.matching import ONSET_ONLY, is_real, match
from lsc_helpers.shifts.tables import lasting_over
from lsc_helpers.study.time import DAY

SCREEN, LONG_ONLY = "Screen", "Screen, against labels of over a day"
NOTEBOOK = "04_alarm_audit"
MISSING_SHARES = (0, 0.25, 0.5)


class Audited(NamedTuple):
    """One network. Months and labels are made distinct from other seeds', so that networks can be pooled."""

    evidence: dict[str, Evidence]
    thinned: pd.DataFrame


def audited(seed: int) -> Audited:
    page = notebook_values(NOTEBOOK, seed, "sources", "evidence_of")
    study, truth, labels, sources = page.study, page.simulation.shifts, page.labels, page.sources
    long_labels, evidence = lasting_over(study, labels.scored, DAY), {}
    for name, source in (sources | {LONG_ONLY: sources[SCREEN]}).items():
        known, counted = (long_labels, long_labels) if name == LONG_ONLY else (labels.shifts, labels.scored)
        alarms = source.alarms(study, known, counted.events.id)
        alarms = alarms.assign(
            month=alarms.month + seed * 10**6,
            label=alarms.label.mask(alarms.label != "", alarms.label + f" of {seed}"),
            real=is_real(study, alarms, truth, page.window),
            on_time=alarms.id.isin(match(source.shifts, truth, study.times[-1], ONSET_ONLY).found_id),
        )
        evidence[name] = page.evidence_of(alarms)
    sure, draws = sure_source(page.raised), page.params.thinning_draws
    thinned = thinned_log_estimates(study, truth, sources, sure, MISSING_SHARES, draws, page.shifts, page.window)
    return Audited(evidence, thinned.assign(seed=seed))


def source_rows(name: str, parts: list[Evidence]) -> list[Row]:
    alarms = pd.concat([part.alarms for part in parts], ignore_index=True)
    audit = Audit(Evidence(alarms, np.vstack([part.near for part in parts])))
    least, most = (0.9, 1) if name == SCREEN else (-np.inf, np.inf)
    on_time = ratio_interval(alarms.on_time, 1, alarms.month)
    return [
        Row(f"{name}: true precision of {len(alarms):,} alarms", ratio_interval(alarms.real, 1, alarms.month), least),
        *[Row(f"{name}: the same, if the start must be within 2 hours", on_time)] * (name == SCREEN),
        Row(f"{name}: corrected precision", audit["precision"]),
        Row(f"{name}: false alarms per matched shift", audit["false_per_match"], at_most=most, spec=".2f"),
    ]


def main(seeds: list[int]) -> None:
    networks = [audited(seed) for seed in seeds]
    print_targets(
        "Alarm audit: each source (simulated networks, model-labelled shifts)",
        [row for name in networks[0].evidence for row in source_rows(name, [each.evidence[name] for each in networks])],
    )
    page = notebook_values(NOTEBOOK, seeds[0], "covering")
    draws = page.params.random_draws
    rows = [Row(f"Sets of random alarms whose excess covers zero, of {draws}", wilson(page.covering, draws), 0.9, 0.99)]
    for (estimator, missing), part in pd.concat([each.thinned for each in networks]).groupby(["estimator", "missing"]):
        where = f"{estimator} estimator, {missing:.0%} of the log missing"
        rows.append(Row(f"{where}: bias", ratio_interval(part.error, 1, part.seed), spec="+.3f"))
        rows.append(Row(f"{where}: coverage", ratio_interval(part.covers, 1, part.seed), spec=".2f"))
    print_targets("Alarm audit: the estimators against the truth (simulated networks)", rows)


if __name__ == "__main__":
    main([int(seed) for seed in sys.argv[1:]] or list(UNSEEN_SEEDS))
