import io

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lsc_helpers.runtime.outputs import csv_text, replacing, unescape_text


@pytest.mark.parametrize("stop", [KeyboardInterrupt, OSError])
def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path, stop):
    (tmp_path / "a.csv").write_text("old")
    with pytest.raises(stop), replacing(tmp_path / "a.csv") as scratch:
        scratch.write_text("half")
        raise stop
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"a.csv": "old"}


def test_formulas_are_text_times_are_utc_and_numbers_keep_their_sign():
    start = pd.to_datetime(["2024-06-01 12:00", None]).tz_localize("Europe/London")
    table = pd.DataFrame({"name": ["=1+1", "a;b"], "start": start, "mw": [-1.5, 2]})
    assert csv_text(table) == "name,start,mw\n'=1+1,2024-06-01T11:00:00Z,-1.5\na;b,,2.0\n"


@given(st.text("=+-@'\",; aé", min_size=1))
def test_any_name_comes_back(name):
    back = pd.read_csv(io.StringIO(csv_text(pd.DataFrame({"name": [name], "mw": 1}))), dtype=str)
    assert back.name[0][0] not in "=+-@"
    assert unescape_text(back.name)[0] == name
