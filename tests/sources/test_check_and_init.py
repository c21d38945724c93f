import re

import numpy as np
import pandas as pd

from lsc_helpers.cli import main
from lsc_helpers.runtime.project import BUNDLED
from lsc_helpers.sources.study_file import read_study_file


def test_check_shows_what_was_read(folder, capsys):
    values = 5 + np.sin(np.arange(96) / 7.6)
    values[:4], values[10:13], values[50] = np.nan, np.nan, 90
    folder.write(
        "power.csv", pd.DataFrame({"time": pd.date_range("2024-01-15", periods=96, freq="30min"), "A": values})
    )
    assert main(["check", str(folder.study_file())]) == 0
    text = capsys.readouterr().out
    assert "time from 'time' (Europe/London clock), every 30 minutes, at the start of each period" in text
    assert re.search(r"^A +MW +2024-01-15 02:00 +2024-01-16 23:30 +3 +1 +4\.0", text, re.M)


def test_check_lists_every_problem_and_fails(folder, capsys):
    folder.write("power.csv", "time,Flat,None,\x1b[31mRed\n2024-01-15 00:00,1,,1\n2024-01-15 00:30,1,,2\n")
    folder.write("links.csv", "a,b\nFlat,Elm\n")
    folder.write("log.csv", "")
    assert main(["check", str(folder.study_file(neighbours="links.csv", switching_log="log.csv"))]) == 1
    text = capsys.readouterr().out
    problems = text.partition("4 problems:")[2]
    assert all(part in problems for part in ("'Elm'", "log.csv: is empty", "all for 'None'", "same for 'Flat'"))
    assert "\x1b" not in text


def test_check_of_many_files_fits_two_screens(folder, capsys):
    times = pd.date_range("2024-01-15", periods=6, freq="30min")
    for number in range(60):
        values = [*np.arange(5) + number, "n/a"]
        folder.write(f"out/S{number}.csv", pd.DataFrame({"time": times, "MW": values, f"note {number}": "x"}))
        folder.write(f"out/empty {number}.csv", "")
    folder.write("links.csv", "")
    study = str(folder.study_file(power="out", neighbours="links.csv"))
    assert main(["check", study]) == 1
    text = capsys.readouterr().out
    assert len(text.splitlines()) < 40
    assert re.search(r"61 problems:\n.*links.csv: is empty.*\n.*left out \[and 59 more like it\]", text)
    assert main(["check", study, "--detail"]) == 1
    text = capsys.readouterr().out
    assert all(f"S{number}.csv" in text and f"\nS{number} " in text for number in range(60))


def test_check_ranks_what_is_masked(folder):
    values = 5 + np.sin(np.arange(480) / 7.6)
    table = pd.DataFrame({"time": pd.date_range("2024-01-15", periods=480, freq="30min"), "A": values, "B": values + 1})
    table.loc[50, "A"] = 90
    folder.write("power.csv", table)
    assert "No problems found" in folder.check()[0]
    folder.write("bad.csv", "substation,start,end\nB,2024-01-20,2024-01-22\n")
    text, problems = folder.check(bad_periods="bad.csv")
    assert "listed as bad: 96 at 1 substation; most at 'B' (96 between 2024-01-20 and 2024-01-21)\n  spike: 1 " in text
    assert "many readings are masked at 'B'." in text
    assert ("No problems found" in text, problems) == (False, 0)


def test_readings_without_a_time_are_a_problem(folder):
    folder.write("power.csv", "time,A\n2024-01-15 00:00,1\n2024-01-15 00:30,2\n" + ",3\n" * 6)
    text, problems = folder.check()
    assert problems == 1
    assert "6 rows have cells but no time" in text


def test_init_gives_a_folder_and_keeps_edits(tmp_path):
    assert main(["init", str(tmp_path)]) == 0
    assert read_study_file(tmp_path / "study.yml").simulate is not None
    for kind in ("notebooks/*.py", "params/*.yml"):
        assert {file.name for file in tmp_path.glob(kind)} == {file.name for file in BUNDLED.glob(kind)}
    (tmp_path / "study.yml").write_text("mine")
    assert main(["init", str(tmp_path)]) == 0
    assert (tmp_path / "study.yml").read_text() == "mine"


def test_commented_keys_of_the_starter_study_are_valid(tmp_path):
    main(["init", str(tmp_path)])
    text = (tmp_path / "study.yml").read_text()
    plain, detailed = text[text.index("# name:") :].split("# Where the files")
    for lines in (plain, "# timezone: UTC\n" + detailed[detailed.index("# power:") :]):
        (tmp_path / "filled.yml").write_text(re.sub(r"(?m)^# ", "", lines))
        keys = read_study_file(tmp_path / "filled.yml")
        assert keys.power[0].files[0].endswith(".csv")
