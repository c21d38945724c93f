"""Where the header is: below a preamble, over two rows, or nowhere."""

import csv
import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

BODY = "2024-01-15 00:00,1,8,3,9\n2024-01-15 00:30,2,8,4,9\n"
POWER = {"Elm": [1, 2], "Fir": [3, 4]}


@pytest.mark.parametrize("as_workbook", [False, True])
@pytest.mark.parametrize(
    "header",
    [
        ",Elm,,Fir,\n,MW,MVAr,MW,MVAr",
        "time,Elm,,Fir,\n,MW,MVA,MW,MVA",
        "Flows,,,,\n,Elm,Elm,Fir,Fir\ntime,MW,Amps,MW,Amps",
        ",Elm,Elm,Fir,Fir\n,MW,kV,MW,kV\ntime,,,,",
        ",MW,MVAr,MW,MVAr\ntime,Elm,Elm,Fir,Fir",
        "time,Elm,Outside,Fir,Bus\n,MW,°C,MW,kV",
    ],
)
def test_header_of_two_rows(folder, header, as_workbook):
    text = f"{header}\n{BODY}"
    folder.workbook("power.xlsx", {"Flows": list(csv.reader(io.StringIO(text)))})
    assert folder.power(text, files="power.xlsx" if as_workbook else "power.csv").to_dict("list") == POWER


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    lines=st.lists(st.sampled_from(["", "Notes", "field,time,when it was read", "a,b,c,d,e,f,g", "Made,2024-02-01"])),
    padding=st.integers(0, 300),
)
def test_any_preamble(folder, lines, padding):
    text = "\n".join([*["about,this,file"] * padding, *lines, "time,Elm,kV,Fir,Amps", BODY])
    assert folder.power(text).to_dict("list") == POWER


def test_refusal_names_the_key_that_finds_the_header(folder):
    text = "remark\n" * 1500 + "when,Elm,kV,Fir,Amps\n" + BODY
    assert "`header: ROW`" in folder.refusal(text)
    assert folder.power(header=1501).to_dict("list") == POWER
    assert "names row 2000, which is empty" in folder.refusal(header=2000)


def test_rows_of_a_stacked_header_can_be_listed(folder):
    text = ",Elm,,Fir,\n,11,11,33,33\n,MW,MVAr,MW,MVAr\n" + BODY
    assert folder.power(text, header=[1, 3]).to_dict("list") == POWER


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("15/01/2024 00:00,1\n15/01/2024 00:30,2\n", {"id": "Elm"}),
        ("Elm's load\n\n2024-01-15,00:00,1\n2024-01-15,00:30,2\n", {"id": "Elm"}),
        ("2024-01-15 00:00,1,\n2024-01-15 00:30,2,\n", {"id": "Elm"}),
        (BODY, {"id": "Elm", "value": "column 2"}),
        ("Elm,1705276800,1\nElm,1705278600,2\n", {"header": 0, "substation": "column 1", "time": "column 2"}),
    ],
)
def test_no_header(folder, text, keys):
    assert folder.power(text, **keys).to_dict("list") == {"Elm": [1, 2]}
