import re
from datetime import datetime

import numpy as np
import pandas as pd
import pytest

from lsc_helpers.runtime.errors import LscError
from lsc_helpers.shifts.log import UNLOGGED, explaining_closures
from lsc_helpers.shifts.operations import logged_operations
from lsc_helpers.sources.check import check_study
from lsc_helpers.sources.load import load_study
from lsc_helpers.sources.log.workbook import action_kind, switch_key
from lsc_helpers.sources.simulator.export import export_study
from lsc_helpers.study.closures import during_closure

HEADER = ["Job no.", "Logged", "By", "Actual", "Status", "Operation", "Where", "Feeder"]


def step(job, when, action, location="Mill Lane, ABI 4471", state="Confirmed", manual=None):
    times = [time and datetime.fromisoformat(f"2024-{time}") for time in (when, manual)]
    return [job, times[0], "Desk", times[1], state, action, location, "F1"]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("CLOSED", "close"),
        ("On instruction, close to energise", "close"),
        ("Confirm  closed", "close"),
        ("Open and confirm closed flag drops", "open"),
        ("Telecontrol open to de-energise", "open"),
        ("Close earth switch", "earth"),
        ("Auto-reclose out of service", ""),
    ],
)
def test_action_kind(text, kind):
    assert action_kind(text) == kind


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("Mill Lane, 132kV sw 41/4471", "41/4471"),
        ("11kV ab12 at Quarry", "AB12"),
        ("Quarry  tee, 400A pole 3", "QUARRY TEE"),
    ],
)
def test_switch_key(text, key):
    assert switch_key(text) == key


def test_every_row_makes_a_closure_or_is_counted(folder):
    folder.write("power.csv", "time,7,12\n2024-01-15T00:00Z,1,3\n2024-01-15T00:30Z,2,4\n")
    rows = [
        step("J0", "01-10 08:00", "Open"),
        step("J1", "01-14 12:00", "Close", manual="01-14 09:00"),
        step("J1", "01-14 09:00", "Confirm closed", "4471"),
        step("J1", "01-14 09:05", "Confirm closed"),
        ["Customers told"],
        step("J1", "01-15 09:00", "Open", state="Cancelled"),
        step("J1", "01-15 10:00", "Open earth switch"),
        step("J1", "01-15 11:00", "Apply lock"),
        step("J1", None, "Open"),
        step("J1", "03-31 01:30", "Open"),
        step("J1", "10-27 01:30", "Open to break"),
        step("J2", "11-01 09:00", "Close"),
    ]
    other = [step("J1", "01-14 10:30", "Close"), step("J1", "01-14 18:00", "Open")]
    folder.workbook("log.xlsx", {"Info": [HEADER, *other], "007-12": [HEADER, *rows], "Quarry-Top-12": other})
    assert folder.load(switching_log="log.xlsx").closures.astype(str).to_numpy().tolist() == [
        ["J1.1", "1", "7", "12", "2024-01-14 09:00:00+00:00", "2024-10-27 00:30:00+00:00"],
        ["J1.2", "1", "", "12", "2024-01-14 10:30:00+00:00", "2024-01-14 18:00:00+00:00"],
    ]
    text, problems = folder.check(switching_log="log.xlsx")
    dropped = re.findall(r"dropped 1 row: (.*) \(row (\d+)\)", text)
    assert sorted(int(row) for _, row in dropped) == [2, 4, 5, 6, 7, 8, 9, 10, 11, 13]
    assert len({reason for reason, _ in dropped}) == 10
    assert problems == 0


def test_sheet_names_whose_ids_hold_hyphens(folder):
    folder.write("power.csv", "time,Stoke-on-Sea,Elm\n2024-01-15T00:00Z,1,3\n2024-01-15T00:30Z,2,4\n")
    rows = [HEADER, step("J", "01-14 09:00", "Close"), step("J", "01-16 09:00", "Open")]
    folder.workbook("log.xlsx", dict.fromkeys(["Stoke-on-Sea - elm", "Stoke-on-Sea", "Elm-Oak"], rows))
    closures = folder.load(switching_log="log.xlsx").closures
    assert list(closures.side_a + "|" + closures.side_b) == ["Stoke-on-Sea|Elm", "Stoke-on-Sea|", "Elm|"]
    assert "no power readings match 'Oak'" in folder.check(switching_log="log.xlsx")[0]


def test_two_switches_of_one_job_are_two_closures(folder):
    edges = (("01-14 09:00", "Close"), ("01-16 09:00", "Open"))
    rows = [step("J", when, action, location) for location in ("Mill Lane", "Quarry") for when, action in edges]
    folder.workbook("log.xlsx", {"Alder-Birch": [HEADER, *rows]})
    assert list(folder.load(switching_log="log.xlsx").closures.operation) == [1, 1]


def test_plain_log(folder):
    lines = [
        "alder,,2024-01-14,2024-01-16",
        "Alder,,2024-01-14,2024-01-16",
        "Birch,Alder,2024-01-20,",
        ",,2024-01-01,2024-01-02",
    ]
    folder.write("log.csv", "\n".join(["a,b,start,end", *lines]))
    assert folder.load(switching_log="log.csv").closures.iloc[:, :4].to_numpy().tolist() == [
        ["C1", 1, "Alder", ""],
        ["C2", 2, "Birch", "Alder"],
    ]
    text = folder.check(switching_log="log.csv")[0]
    assert all(reason in text for reason in ("a duplicate", "1 still in force", "neither side is metered (row 5)"))
    folder.write("log.csv", "a,b,start,end\nAlder,Birch,2024-01-14,2024-01-12\n")
    with pytest.raises(LscError, match="is before the start"):
        folder.load(switching_log="log.csv")


@pytest.mark.parametrize(("power", "log"), [("parquet", "workbook"), ("csv", "table")])
def test_exported_simulation_reads_back_the_same(small_simulation, tmp_path, power, log):
    study, read = small_simulation.study, load_study(export_study(small_simulation, tmp_path, power, log))
    for part in ("power", "faults", "substations", "neighbours", "weather", "closures"):
        pd.testing.assert_frame_equal(getattr(read, part), getattr(study, part), check_exact=True, obj=part)
    assert (read.name, read.timezone, read.holidays, read.simulated) == (
        study.name,
        study.timezone,
        study.holidays,
        True,
    )
    assert check_study(tmp_path)[1] == 0


def test_closure_still_in_force_explains_its_shift(folder, shifts_of):
    times = pd.date_range("2024-01-01", periods=20 * 48, freq="30min", tz="UTC")
    folder.write("power.csv", pd.DataFrame(np.random.default_rng(0).normal(9, 1, (960, 2)), times, ["a", "b"]).to_csv())
    folder.write("log.csv", "id,a,b,start,end\nJ1,a,b,2024-01-10 09:00,\n")
    study = folder.load(switching_log="log.csv")
    assert study.closures.end.isna().all()
    shifts = shifts_of(("S1", "2024-01-10 09:30", None, "a", "b", 9), ("S2", "2024-01-03 09:30", None, "a", "b", 9))
    assert list(explaining_closures(shifts, study)) == ["J1", UNLOGGED]
    assert list(during_closure(study, padding=0)[:, 0]) == list(times >= "2024-01-10 09:00Z")
    assert logged_operations(study).empty
