import tracemalloc

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook


@pytest.mark.parametrize("stray", ["1900-01-01", "9999-12-31", "0001-01-01", "1970-01-01", "2042-01-15"])
def test_stray_stamp_is_refused_before_a_grid_is_made(folder, stray):
    times = [*pd.date_range("2024-01-15", periods=200, freq="30min").astype(str), f"{stray} 12:00:00"]
    folder.write("power.csv", pd.DataFrame(np.ones((201, 100))).add_prefix("S").assign(time=times))
    tracemalloc.start()
    reason = folder.refusal()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert stray in reason
    assert peak < 20e6
    assert len(folder.power(since="2024-01-01", before="2025-01-01")) == 200


@pytest.mark.parametrize(
    ("substations", "years", "message"),
    [(1, 45, "years of readings is past the limit of 40"), (1600, 38, "half-hourly values is past the limit")],
)
def test_too_long_a_record(folder, substations, years, message):
    days = pd.date_range("1980-01-01", f"{1980 + years}-01-01", freq="300D")
    times = days.append(days + pd.Timedelta("30min"))
    folder.write("power.parquet", pd.DataFrame(np.ones((len(times), substations))).add_prefix("S").assign(time=times))
    assert message in folder.refusal(files="power.parquet", zone="UTC")


def test_too_many_substations(folder):
    assert "past the limit" in folder.refusal("time," + ",".join(f"S{number}" for number in range(11_000)) + "\n")


def test_stray_cell_in_the_far_corner_of_a_sheet(folder):
    book = Workbook()
    book.active["A1"], book.active["XFD900000"] = "time", "x"
    book.save(folder.path / "power.xlsx")
    assert "Delete any stray cell out at XFD900000" in folder.refusal(files="power.xlsx")
