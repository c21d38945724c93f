import json
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from lsc_helpers.experiments.labelling.study_labels import study_labels
from lsc_helpers.pages.blocks import REPORT_VARIABLE
from lsc_helpers.runtime.settings import read_mapping
from lsc_helpers.shifts.matching import is_found

GATE = "03_labeller_gate"


@pytest.fixture
def set_gate(monkeypatch):
    quick = read_mapping(Path(__file__).parents[2] / "params" / f"{GATE}.yml")
    quick["cards"]["test"]["injected"] = 150
    return lambda **changes: monkeypatch.setenv(REPORT_VARIABLE, json.dumps({GATE: quick | changes}))


def test_the_users_labels_come_first_and_all_score(small_study):
    start, end = small_study.times[[100, 200]]
    given = pd.DataFrame([{"start": start, "end": end, "donor": small_study.ids[0], "receivers": (), "moved_mw": 1.0}])
    labels = study_labels(replace(small_study, labelled_shifts=given), GATE)
    assert (labels.source, list(labels.scored.events.start)) == ("the study's own labelled shifts", [start])


def test_no_log_gives_no_labels(small_study):
    labels = study_labels(replace(small_study, closures=None), GATE)
    assert (labels.source, len(labels.shifts), len(labels.scored)) == ("no labels", 0, 0)


def test_the_labelled_set_is_true_and_follows_the_gates_parameters(small_simulation, set_gate):
    study = small_simulation.study
    set_gate()
    labels = study_labels(study, GATE)
    assert labels.source.startswith("the learned labeller's")
    assert len(labels.scored) > 0
    assert is_found(small_simulation.shifts, labels.scored, study.times[-1]).all()
    set_gate(bars={"mw_error": 0})
    assert len(study_labels(study, GATE).scored) == 0
