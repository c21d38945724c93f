"""Peaks that a planner can check and sign."""

import hashlib
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lsc_helpers as lsc
from lsc_helpers.cli import main
from lsc_helpers.history.bridge import TOTALS

DAY = 48


@pytest.fixture(scope="module")
def readings(chain):
    return chain.readings(365)


@settings(max_examples=5)
@given(st.lists(st.tuples(st.integers(10, 100), st.integers(2, 60), st.floats(0.1, 0.5)), min_size=1, max_size=3))
def test_each_bridge_adds_up_to_its_peaks(chain, moves):
    power = chain.readings(150, 5)
    for number, (first, days, share) in enumerate(moves):
        end = None if days > 50 else (first + days) * DAY + 20
        power = chain.moved(power, first * DAY + 18, end, "abc"[number], "bcd"[number], share)
    power.iloc[300, 4] *= 30
    result = lsc.screen(chain.study(power))
    bridges = result.bridge.groupby("substation")
    assert bridges.get_group("e").step.tolist()[:2] == ["highest reading", "left out: spike"]
    for peak in result.peaks.itertuples():
        steps, running = bridges.get_group(peak.substation), None
        for step in steps.itertuples():
            if step.step in TOTALS and running is not None:
                assert running == pytest.approx(step.mw, abs=0.01)
            running = step.mw if step.step in TOTALS else running + step.mw
        totals = steps.set_index("step").mw[["measured peak", "normal peak", "current peak"]]
        assert totals.tolist() == pytest.approx([peak.measured_peak, peak.normal_peak, peak.current_peak])
        assert set(steps.id) - {""} <= {*result.shifts.events.id, *result.projects.events.id}


def test_a_lone_high_day_is_marked_and_a_heatwave_is_not(chain, readings):
    swell = pd.Series(1.0, readings.index)
    swell.iloc[100 * DAY : 101 * DAY] += 0.4 * np.sin(np.linspace(0, np.pi, DAY)) ** 2
    swell = swell.shift(-10, fill_value=1)
    assert set(lsc.screen(chain.study(readings.mul(swell, axis=0))).peaks.review) == {""}

    peaks = lsc.screen(chain.study(readings.assign(c=readings.c * swell))).peaks.set_index("substation")
    assert peaks.index[peaks.review != ""].tolist() == ["c"]
    assert peaks.current_low["c"] < 1.05 * readings.c.max()


def test_a_poorly_read_season_is_marked(chain, readings):
    power = readings.copy()
    power.iloc[: 146 * DAY, 0] = np.nan
    assert "only 60% of the season was read" in lsc.screen(chain.study(power)).peaks.review[0]


def test_a_signed_peak_is_kept_and_comes_back_if_the_readings_change_it(first_release, tmp_path):
    file = first_release(tmp_path)
    result = lsc.screen(file)
    with pytest.raises(lsc.LscError, match="reason"):
        result.sign_peak("Ash", 2024, mw=11)
    result.sign_peak("Ash", 2024, mw=11, note="on test")
    result.sign_peak("Birch", 2024)

    again = lsc.screen(file)
    peaks = again.peaks.set_index("substation")
    assert peaks.loc["Ash", ["status", "signed_peak", "note", "review"]].tolist() == ["set", 11, "on test", ""]
    assert peaks.signed_peak["Birch"] == pytest.approx(peaks.current_peak["Birch"], abs=0.001)
    assert again.bridge.query("substation == 'Ash'").iloc[-1][["step", "mw"]].tolist() == ["signed peak", 11]
    assert again.unplaced.empty

    (power_file,) = tmp_path.glob("power.*")
    power = pd.read_csv(power_file)
    power.assign(Birch=1.1 * power.Birch).to_csv(power_file, index=False)
    reviews = lsc.screen(file).peaks.set_index("substation").review
    assert reviews.str.contains("when it was signed").to_dict() == {name: name == "Birch" for name in reviews.index}


def test_a_results_folder_has_the_checksum_of_each_input(first_release, tmp_path):
    file = first_release(tmp_path)
    assert main(["screen", str(file), "--out", str(tmp_path / "out")]) == 0
    record = json.loads((tmp_path / "out/run.json").read_text())
    assert any(name.startswith("power") for name in record["inputs"])
    for name, digest in record["inputs"].items():
        assert hashlib.sha256((tmp_path / name).read_bytes()).hexdigest() == digest
