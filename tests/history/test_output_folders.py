"""What `lsc screen` will and will not replace, and what the first release left."""

import shutil

import pandas as pd
import pytest

from lsc_helpers import load_study
from lsc_helpers.cli import main
from lsc_helpers.history import screen as screening
from lsc_helpers.history.decision_log import read_log, record_decision
from lsc_helpers.history.files import read_previous, write_screen

pytestmark = pytest.mark.xdist_group("first release")
FIRST_DECISIONS = {
    "20240104-Ash": ["accepted", '=seen, "in the diary"'],
    "20240110-Cedar": ["rejected", "meter work"],
    "20240116-Birch": ["accepted", "size from the log"],
    "20240122-Elm": ["permanent", ""],
    "20240127-Ash-added": ["added", "too small to see"],
}


@pytest.fixture
def study_file(first_release, tmp_path):
    return first_release(tmp_path / "north", whole=True)


@pytest.fixture
def out(study_file):
    return study_file.with_name("results")


def run(study_file, out):
    return main(["screen", str(study_file), "--out", str(out)])


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.glob("[!.]*")}


def decided(shifts):
    events = shifts.events.query("status != 'unreviewed'")
    return {row.id: [row.status, row.note] for row in events.itertuples()}


def test_the_first_releases_decisions_and_results_open_whole(study_file, out):
    stored, previous = study_file.with_name("decisions.csv").read_bytes(), read_previous(out)
    assert len(previous) == len(pd.read_csv(out / "candidates.csv"))
    assert decided(previous) == FIRST_DECISIONS
    assert run(study_file, out) == 0
    now = read_previous(out)
    assert decided(now) == FIRST_DECISIONS
    assert now.events.set_index("id").moved_mw[["20240116-Birch", "20240127-Ash-added"]].tolist() == [3.0, 0.4]
    assert pd.read_csv(out / "unplaced_decisions.csv").empty
    assert "withdrawn" not in set(pd.read_csv(out / "changes.csv").change)
    assert study_file.with_name("decisions.csv").read_bytes() == stored


def test_a_new_decision_upgrades_the_first_releases_file_and_keeps_its_rows(study_file):
    study, stored = load_study(study_file), study_file.with_name("decisions.csv").read_bytes()
    before, shifts = read_log(study), screening.screen(study).shifts
    record_decision(study, None, shifts.where(shifts.events.id == "20240122-Elm"), note="new")
    pd.testing.assert_frame_equal(read_log(study).iloc[:-1], before)
    assert decided(screening.screen(study).candidates) == FIRST_DECISIONS | {"20240122-Elm": ["permanent", "new"]}
    assert [copy.read_bytes() for copy in study.folder.glob("*.bak")] == [stored]


def test_an_earlier_run_is_read_back_with_every_column_typed(study_file, tmp_path):
    result = screening.screen(study_file)
    write_screen(result, tmp_path / "new")
    previous = read_previous(tmp_path / "new")
    for part in ("events", "legs"):
        pd.testing.assert_frame_equal(getattr(previous, part), getattr(result.candidates, part), atol=1e-3)


@pytest.mark.parametrize("earlier", ["none", "first release", "this release"])
def test_a_users_own_file_is_not_replaced(study_file, out, earlier, capsys):
    if earlier == "none":
        shutil.rmtree(out)
        out.mkdir()
    elif earlier == "this release":
        assert run(study_file, out) == 0
    (out / "shifts.csv").write_text("start,end,donor,receivers\n")
    before = contents(out)
    assert run(study_file, out) == 1
    assert "shifts.csv: `lsc screen` did not write this file" in capsys.readouterr().err
    assert contents(out) == before


def test_another_studys_results_are_not_replaced_but_a_moved_studys_are(study_file, out, first_release, capsys):
    other = first_release(study_file.parents[1] / "south")
    (pd.read_csv(other.with_name("power.csv"), index_col=0) * 1.3).to_csv(other.with_name("power.csv"))
    sibling = study_file.with_name("trial.yml")
    sibling.write_text(study_file.read_text().replace("Made-up network", "Trial"))
    assert run(other, out) == 1
    assert run(study_file, out) == 0
    before = contents(out)
    assert run(other, out) == run(sibling, out) == 1
    assert capsys.readouterr().err.count("holds the results of another study") == 3
    assert contents(out) == before
    moved = study_file.parent.rename(study_file.parents[1] / "moved")
    assert run(moved / "study.yml", moved / "results") == 0


def test_running_out_of_memory_is_explained(study_file, out, monkeypatch, capsys):
    def too_large(_):
        raise MemoryError

    monkeypatch.setattr(screening, "fit_screener", too_large)
    assert run(study_file, out) == 1
    assert capsys.readouterr().err.startswith("lsc: This computer ran out of memory.")
