"""One answer, whatever the unit, the earlier runs or the way in. And slips in what people type."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lsc_helpers as lsc
from lsc_helpers.cli import main
from lsc_helpers.history.decision_log import record_decision
from lsc_helpers.pages.cells import run_cells
from lsc_helpers.sources.check import check_study
from lsc_helpers.study.time import DAY
from lsc_helpers.workbench.session import Session

pytestmark = pytest.mark.xdist_group("one answer")
OPTIONS = [["--threshold", "-3"], ["--threshold", "4"], ["--budget", "15"], ["--budget", "0"], []]


@pytest.fixture(scope="module")
def quiet(chain):
    return chain.readings(150, count=6)


@pytest.fixture(scope="module")
def busy(chain, quiet):
    """Some shifts are plain and some are near the threshold."""
    power = quiet
    for number, share in enumerate([0.3, 0.03, 0.025, 0.2, 0.035, 0.02, 0.03, 0.25, 0.028]):
        start, donor = (10 + 15 * number) * DAY + 17, number % 5
        power = chain.moved(power, start, start + 3 * DAY + 9, "abcde"[donor], "bcdef"[donor], share)
    return power


def write_study(folder, power, more=""):
    power.rename_axis("time").to_csv(folder / "power.csv")
    (folder / "links.csv").write_text("a,b\na,b\nb,c\nc,d\nd,e\ne,f\n")
    (folder / "study.yml").write_text(f"timezone: UTC\npower: power.csv\nneighbours: links.csv\n{more}")
    return folder / "study.yml"


def run(study_file, *options, out="results"):
    assert main(["screen", str(study_file), "--out", str(study_file.with_name(out)), *options]) == 0
    return {name: pd.read_csv(study_file.with_name(out) / f"{name}.csv") for name in ("shifts", "peaks")}


@settings(max_examples=4)
@given(st.sampled_from([1e-5, 1e-3, 0.037, 30]))
def test_scaling_the_power_scales_the_answer(chain, busy, factor):
    plain, scaled = lsc.screen(chain.study(busy)), lsc.screen(chain.study(busy * factor))
    assert sorted(scaled.shifts.events.id) == sorted(plain.shifts.events.id)
    np.testing.assert_allclose(scaled.current_power / factor, plain.current_power, rtol=2e-3)


def test_small_loads_keep_their_figures_in_the_files(busy, tmp_path):
    peaks = run(write_study(tmp_path, busy / 1000))["peaks"]
    np.testing.assert_allclose(peaks.measured_peak, busy.max() / 1000, rtol=1e-3)


def test_hourly_readings_give_the_plain_shifts(chain, busy):
    hourly = lsc.make_study(busy.resample("1h").mean(), "UTC", neighbours=chain.study(busy).neighbours)
    sure = lsc.screen(chain.study(busy)).shifts
    assert lsc.is_found(lsc.screen(hourly).shifts, sure.where(sure.events.moved_mw > 1), busy.index[-1]).sum() == 3


@settings(max_examples=4)
@given(st.lists(st.sampled_from(OPTIONS), min_size=1, max_size=3))
def test_no_runs_with_other_options_change_a_default_run(busy, tmp_path_factory, runs):
    folder = tmp_path_factory.mktemp("runs")
    run(write_study(folder, busy[: 120 * DAY]))
    study_file = write_study(folder, busy)
    expected = lsc.screen(study_file).shifts.events.id.tolist()
    for options in runs:
        run(study_file, *options)
    assert run(study_file)["shifts"].id.tolist() == expected


def test_a_higher_threshold_never_raises_more(chain, busy):
    study = chain.study(busy)
    earlier = lsc.screen(study.subset(rows=slice(120 * DAY)))
    raised = [set(lsc.screen(study, threshold=each, previous=earlier).shifts.events.id) for each in (-1e-4, 0, 1e-4)]
    assert raised[0] >= raised[1] == set(lsc.screen(study, previous=earlier).shifts.events.id) >= raised[2]


def test_every_way_in_agrees_after_several_months(busy, tmp_path, monkeypatch):
    for days in (60, 90, 120, 150):
        study_file = write_study(tmp_path, busy[: days * DAY])
        if days == 150:
            # As if an earlier release had named the shifts otherwise.
            memory = pd.read_parquet(tmp_path / "study.memory")
            memory.assign(id="old-" + memory.id).to_parquet(tmp_path / "study.memory")
        files = run(study_file)
    assert files["shifts"].id.str.startswith("old-").any()
    monkeypatch.setattr(lsc.show, "display", lambda *_, **__: None)
    on_the_page = run_cells("planning", "screen", study=lsc.load_study(study_file))["result"]
    for result in (lsc.screen(study_file), Session(lsc.load_study(study_file)).result, on_the_page):
        assert result.shifts.events.id.tolist() == files["shifts"].id.tolist()
        np.testing.assert_allclose(result.peaks.normal_peak, files["peaks"].normal_peak, atol=1e-3)
    assert run(study_file, out="elsewhere")["shifts"].equals(files["shifts"])


def test_the_second_releases_results_and_decisions_become_the_memory(first_release, tmp_path):
    study_file = first_release(tmp_path)
    shutil.copytree(Path(__file__).with_name("second_release"), tmp_path, dirs_exist_ok=True)
    before = pd.read_csv(tmp_path / "results/shifts.csv")
    now = run(study_file)["shifts"]
    assert now.set_index("id").status[before.id].tolist() == before.status.tolist()
    assert not pd.read_csv(tmp_path / "results/changes.csv").id.isin(before.id).any()
    assert set(before.id) <= set(pd.read_parquet(tmp_path / "study.memory").id)


def test_a_damaged_memory_is_named(busy, tmp_path):
    study_file = write_study(tmp_path, busy)
    (tmp_path / "study.memory").write_text("?")
    with pytest.raises(lsc.LscError, match=r"study\.memory: is not as"):
        lsc.screen(study_file)


ROW = "2022-02-10 09:00,2022-02-20 09:00,a,b,"


@pytest.mark.parametrize(
    ("rows", "problem"),
    [
        ([ROW + "3000"], "row 2: 3,000 MW cannot be right"),
        ([ROW + "12"], "cannot have lost 12"),
        ([ROW + "3", ROW + "3"], "row 3: repeats another row"),
        ([ROW, "2022-02-10,2022-02-20,a,b,3"], "row 2: repeats another row"),
        ([ROW + "3", "2015-01-01,,c,d,2"], "row 3: began before the readings"),
        (["2015-01-01,2015-02-01,c,d,2"], None),
    ],
)
def test_a_slip_in_a_known_transfer_is_reported_and_reaches_no_peak(chain, quiet, tmp_path, rows, problem):
    power = chain.moved(quiet, 40 * DAY + 18, 50 * DAY + 18, "a", "b", 0.3)
    (tmp_path / "known.csv").write_text("\n".join(["start,end,donor,receivers,moved_mw", *rows]))
    study_file = write_study(tmp_path, power, "known_transfers: known.csv")
    text, problems = check_study(study_file, detail=True)
    assert problems == bool(problem)
    assert (problem or "lies outside the readings") in text
    np.testing.assert_allclose(lsc.screen(study_file).peaks.normal_peak, quiet.max(), rtol=0.03)


def test_a_decision_and_a_known_transfer_two_days_apart_are_undone_once(chain, quiet, known_transfers, tmp_path):
    study = replace(chain.study(chain.moved(quiet, 40 * DAY + 18, 50 * DAY + 18, "a", "b", 0.3)), folder=tmp_path)
    found = lsc.screen(study).shifts
    record_decision(study, "accepted", found.where(found.events.moved_mw > 2))
    known = known_transfers(("2022-02-08 09:00", "2022-02-20 09:00", "a", ("b",), 3.0, False))
    result = lsc.screen(replace(study, known_transfers=known))
    np.testing.assert_allclose(result.normal_power, quiet, rtol=0.06)
    assert "a known transfer is the same shift" in result.unplaced.reason.item()


@pytest.mark.parametrize("days_apart", [0, 3, 30])
def test_a_chain_of_permanent_transfers_with_no_sizes(chain, quiet, known_transfers, days_apart):
    first, second = 50 * DAY + 18, (50 + days_apart) * DAY + 18
    power = chain.moved(chain.moved(quiet, first, None, "a", "b", 0.4), second, None, "b", "c", 0.3)
    rows = [(quiet.index[at], None, donor, (to,), np.nan, True) for at, donor, to in ((first, *"ab"), (second, *"bc"))]
    result = lsc.screen(chain.study(power, known_transfers=known_transfers(*rows)))
    today = chain.moved(chain.moved(quiet, 0, None, "a", "b", 0.4), 0, None, "b", "c", 0.3)
    np.testing.assert_allclose(result.current_power[: 40 * DAY].mean(), today[: 40 * DAY].mean(), rtol=0.03)
