import json
import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from lsc_helpers.pages.blocks import REPORT_VARIABLE
from lsc_helpers.pages.inputs import page_fingerprint
from lsc_helpers.pages.study_labels import study_labels
from lsc_helpers.runtime.settings import read_mapping
from lsc_helpers.shifts.matching import is_found

GATE = "03_labeller_gate"
CHECKOUT = Path(__file__).parents[2]


@pytest.fixture
def set_gate(monkeypatch):
    quick = read_mapping(CHECKOUT / "tests" / "params" / f"{GATE}.yml")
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


def test_a_labeller_added_in_the_notebook_alone_reaches_the_other_pages(small_study, set_gate, tmp_path, monkeypatch):
    for folder in ("notebooks", "params"):
        shutil.copytree(CHECKOUT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    audit, gate = (tmp_path / "notebooks" / f"{name}.py" for name in ("04_alarm_audit", GATE))
    (study_file := tmp_path / "study.yml").write_text("simulate: {seed: 1}")
    inputs = [page_fingerprint(audit, study_file, {audit.stem: {}, GATE: {}})]
    # Among equals the first is the best.
    mine = '\nlabellers = {"mine": labellers[LEARNED]} | labellers\nlist(labellers)'
    gate.write_text(gate.read_text(encoding="utf-8").replace("\nlist(labellers)", mine), encoding="utf-8")
    set_gate()
    assert study_labels(small_study, GATE).source.startswith("the mine labeller's")
    assert page_fingerprint(audit, study_file, {audit.stem: {}, GATE: {}}) not in inputs
