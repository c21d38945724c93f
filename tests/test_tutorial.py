"""Every step of docs/tutorial.md, and what it says that they give."""

import re
from pathlib import Path

import pandas as pd
import pytest

from lsc_helpers.cli import main

PAGE = (Path(__file__).parents[1] / "docs" / "tutorial.md").read_text(encoding="utf-8")


def test_the_tutorial_ends_in_signed_peaks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for language, text in re.findall(r"```(\w+)\n(.*?)```", PAGE, re.S):
        if language == "python":
            exec(text, {})
        elif language == "yaml":
            Path("study.yml").write_text(text)
        else:
            assert {main(line.split()[1:]) for line in text.splitlines()} == {0}
    shift = pd.read_csv("results/shifts.csv").set_index("id").loc["20240115-Alder"]
    assert (shift.receivers, shift.moved_mw) == ("Birch", pytest.approx(4, abs=0.5))
    birch = pd.read_csv("results/peaks.csv").set_index("substation").loc["Birch"]
    assert [birch.measured_peak, birch.signed_peak] == pytest.approx([21, 16], abs=0.7)
    assert birch.status == "accepted"
    steps = pd.read_csv("results/peak_bridge.csv").query("substation == 'Birch'").step
    assert list(steps)[-2:] == ["current peak", "signed peak"]
