"""Checks of the audit's estimators, where the right answer is known."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from lsc_helpers.evaluation.chance import nearness, week_shifts
from lsc_helpers.evaluation.intervals import Estimate
from lsc_helpers.experiments.audit.precision import Audit, Figure, LogEvidence
from lsc_helpers.experiments.audit.sources import AlarmSource
from lsc_helpers.shifts.log import closure_edges
from lsc_helpers.shifts.matching import is_real
from lsc_helpers.shifts.tables import Shifts, make_shifts
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import month_numbers

ESTIMATORS: dict[str, Figure] = {"Published": "precision", "Rescaled": "rescaled"}


def random_excesses(
    study: Study, alarms: int, draws: int, shifts: int, weeks: Sequence[int], window: int, resamples: int = 1000
) -> list[Estimate]:
    """The excess share of alarms thrown at random, which should be zero. Each draw has its own shifts."""
    rng, edges, excesses = np.random.default_rng(0), closure_edges(study), []
    for draw in range(draws):
        stamps, columns = (rng.integers(size, size=alarms) for size in study.power.shape)
        months = month_numbers(study.times[stamps])
        thrown = pd.DataFrame({"stamp": stamps, "column": columns, "month": months, "strict": False, "label": ""})
        near = nearness(study, thrown, edges, week_shifts(study, shifts, weeks, draw), window)
        excesses.append(Audit(LogEvidence(thrown, near), resamples=resamples)["excess"])
    return excesses


def with_complete_log(study: Study, truth: Shifts) -> tuple[Study, pd.Series]:
    """A simulated study with a closure added for each unlogged transfer, and every transfer's operation by its id."""
    assert study.closures is not None
    rows = truth.rows()
    unlogged = rows[rows.closure == ""]
    added = unlogged[["id", "start", "end"]].assign(
        operation=study.closures.operation.to_numpy().max(initial=0) + 1 + np.arange(len(unlogged)),
        side_a=unlogged.donor,
        side_b=[receivers[0] if receivers else "" for receivers in unlogged.receivers],
    )
    closures = pd.concat([study.closures, added], ignore_index=True)
    operations = rows.closure.where(rows.closure != "", rows.id).map(closures.set_index("id").operation)
    return replace(study, closures=closures), operations.set_axis(rows.id)


def thinned_log_estimates(
    study: Study,
    truth: Shifts,
    sources: Mapping[str, AlarmSource],
    sure: AlarmSource,
    missing_shares: Sequence[float],
    draws: int,
    shifts: np.ndarray,
    window: int,
    resamples: int = 1000,
) -> pd.DataFrame:
    """Each estimator's precision beside the true one, as whole operations are dropped at random from a complete log.

    The labels are the visible transfers that are still in the log, as a perfect labeller would give them.
    Columns: source, missing, estimator, true, value, low, high, error, covers.
    """
    complete, operation_of = with_complete_log(study, truth)
    edges, rng = closure_edges(complete), np.random.default_rng(0)
    visible = truth.where(truth.events.visible)
    alarms = {name: source.alarms(study, visible, visible.events.id) for name, source in sources.items()}
    alarms = {name: table for name, table in alarms.items() if len(table)}
    true = {name: is_real(study, table, truth, window).mean() for name, table in alarms.items()}
    sure_alarms, operations = sure.alarms(study, make_shifts()), edges.operation.unique()
    rows = []
    for missing in missing_shares:
        for _ in range(draws if missing else 1):
            kept = rng.permutation(operations)[round(missing * len(operations)) :]
            kept_edges, labelled = edges[edges.operation.isin(kept)], operation_of.index[operation_of.isin(kept)]
            sure_evidence = LogEvidence(sure_alarms, nearness(study, sure_alarms, kept_edges, shifts, window))
            for name, table in alarms.items():
                near = nearness(study, table, kept_edges, shifts, window)
                audit = Audit(
                    LogEvidence(table.assign(strict=table.label.isin(labelled)), near), sure_evidence, resamples
                )
                rows += [(name, missing, label, true[name], *audit[figure]) for label, figure in ESTIMATORS.items()]
    table = pd.DataFrame(rows, columns=["source", "missing", "estimator", "true", *Estimate._fields]).dropna()
    return table.assign(error=table.value - table.true, covers=(table.low <= table.true) & (table.true <= table.high))
