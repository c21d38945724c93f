"""A file as people save it reads like a clean one, or is refused with its cause."""

import json
from datetime import datetime, time, timedelta

import numpy as np
import pandas as pd
import pytest

CLEAN = "time,A,B\n2024-01-15 13:00,1.5,1234.5\n2024-01-15 13:30,-2.25,7\n"
VALUES = [[1.5, 1234.5], [-2.25, 7]]
TIMES = list(pd.date_range("2024-01-15 13:00", periods=2, freq="30min", tz="UTC"))


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " | "),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ";").replace(".", ",").replace("1234", "1.234"),
        CLEAN.replace(",", ";").replace(".", ",").replace("1234", "1\xa0234"),
        CLEAN.replace("1234.5", '"1,234.5"'),
        CLEAN.replace("-2.25", "(2.25)"),
        CLEAN.replace("-2.25", "\N{MINUS SIGN}2.25"),
        CLEAN.replace("\n", ",\n"),
        "Demand report\nDate,2024-02-01\n\n" + CLEAN,
        "sep=,\n" + CLEAN + ",,\nTotal,-0.75,1241.5\nPrinted 2024-02-01\n",
        CLEAN.replace("\n2024-01-15 13:30", "\n\n   \ntime,A,B\n2024-01-15 13:30"),
        ",A,B,notes\n2024-01-15 13:00,1.5,1234.5,checked\n2024-01-15 13:30,-2.25,7\n",
        ",A,B,Total,TIME\n0,1.5,1234.5,1236,2024-01-15 13:00\n1,-2.25,7,4.75,2024-01-15 13:30\n",
        "time,A,B\n,kW,MW\n2024-01-15 13:30,-2250,7\n2024-01-15 13:00,1500,1234.5\n",
    ],
)
def test_saved_differently(folder, text):
    power = folder.power(text.encode(), negative_import=False)
    assert (list(power.columns), list(power.index), power.to_numpy().tolist()) == (["A", "B"], TIMES, VALUES)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("15/01/2024 13:00", "15/01/2024 13:30"),
        ("1/15/24 1:00 PM", "1/15/24 1:30 PM"),
        ("15.01.2024 13:00:00", "15.01.2024 13:29:59.7"),
        ("15JAN2024:13:00:00", "Mon 15th January 2024 13:30"),
        ("2024/1/15 13:00", "Jan 15 2024 1:30pm"),
        ("2024-01-15T18:30+05:30", "2024-01-15 08:30:00-0500"),
        ("2024-01-15 14:00 BST", "2024-01-15 13:30 GMT"),
        ("2024-01-16 00:00+11", "2024-01-15 13:30"),
        ("45306.5416666667", "45306.5625"),
        ("1705323600", "1705325400000"),
        ("202401151300", "20240115133000"),
    ],
)
def test_times_spelled_differently(folder, first, second):
    assert list(folder.power(f"time,A\n{first},1\n{second},2\n").index) == TIMES


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("time,A\n", "no readings below its header"),
        ("time,A\n2024-01-15 13:00,\n2024-01-15 13:30,n/a\n", "every reading is missing"),
        ("time,A\n2024-01-15 13:00,1\n", "only one time"),
        ("2024-01-15 13:00,1,5\n2024-01-15 13:30,2,6\n", "`value: column 2`"),
        ("A,B\n1,2\n3,4\n", "`time: COLUMN`"),
        (CLEAN.replace("1.5", "about 1.5"), "row 2, column 'A': 'about 1.5' is not a number"),
        (CLEAN.replace("15 13:30", "35 13:30"), "row 3, column 'time': '2024-01-35 13:30' is not a date"),
        (CLEAN.replace("2024-01-15", "01/02/2024"), "`dates: day-first` or `dates: month-first`"),
        ("time;A\n2024-01-15 13:00;1,234\n2024-01-15 13:30;2,345\n", "`decimal: comma` or `decimal: point`"),
        (CLEAN.replace("1.5", "1,5"), "row 2: its cells do not fit"),
        (CLEAN.replace("1.5", '"1.5'), "row 2"),
        (CLEAN.replace("A", "É").encode("cp1252"), "`encoding: cp1252`"),
        (CLEAN.encode("utf-16"), "`encoding: utf-16`"),
    ],
)
def test_refused_with_the_cause(folder, text, message):
    reason = folder.refusal(text)
    assert message in reason
    assert "power.csv" in reason


def test_one_column_settles_the_decimal_mark_of_another(folder):
    assert folder.power(CLEAN.replace("1234.5", '"1,234"'), negative_import=False).B.tolist() == [1234, 7]


def test_key_that_names_a_repeated_column(folder):
    assert "several have that name" in folder.refusal(CLEAN.replace("A,B", "MW,MW"), value="MW")


def test_keys_settle_what_the_file_does_not(folder):
    text = "time;É\n01/02/2024 13:00;1,234\n01/02/2024 13:30;-9999\n".encode("utf-16")
    power = folder.power(text, encoding="utf-16", dates="month-first", decimal="comma", missing=-9999)
    assert power.index[0] == pd.Timestamp("2024-01-02 13:00Z")
    np.testing.assert_allclose(power["É"], [1.234, np.nan])


@pytest.mark.parametrize("name", ["bad.parquet", "bad.xlsx", "bad.json", "bad.csv.GZ"])
def test_damaged_file(folder, name):
    folder.write(name, b"not what it seems")
    assert f"{name}: cannot be read" in folder.refusal(files=name)


def test_workbook_with_notes_and_typed_cells(folder):
    rows = [[None] * 4, [None, "Date", "Time", "A"], *([None, datetime(2024, 1, 15), time(13, m), m] for m in (0, 30))]
    folder.workbook("power.xlsx", {"Notes": [["Exported on request"], ["by the desk"]], "Data": rows})
    assert folder.power(files="power.xlsx").A.to_dict() == dict(zip(TIMES, [0, 30], strict=True))


@pytest.mark.parametrize("midnight", [timedelta(days=1), time(0), datetime(1900, 1, 1), 1])
def test_workbook_with_clock_times_as_headings(folder, midnight):
    clocks = [time(hour) for hour in range(1, 24)] + [midnight]
    folder.workbook("power.xlsx", {"Data": [["Date", *clocks], [datetime(2024, 1, 15), *range(24)]]})
    assert folder.power(files="power.xlsx", id="A").A.tolist() == list(np.arange(24).repeat(2))


def test_sheet_for_each_substation(folder):
    sheets = {name: [["time", "MW"], *([str(when), mw] for when in TIMES)] for name, mw in (("A", 1), ("B", 2))}
    folder.workbook("power.xlsx", sheets)
    assert folder.power(files="power.xlsx").to_dict("list") == {"A": [1, 1], "B": [2, 2]}


def test_parquet_with_its_times_as_the_index(folder):
    folder.write(
        "power.parquet", pd.DataFrame(VALUES, pd.Index(TIMES).tz_convert("Asia/Tokyo"), ["A", "B"]).to_parquet()
    )
    power = folder.power(files="power.parquet", negative_import=False)
    assert (list(power.index), power.to_numpy().tolist()) == (TIMES, VALUES)


def test_json_feed_describes_its_substation(folder):
    data = [{"value": value, "startTime": str(t), "endTime": str(t)} for t, value in zip(TIMES, [1, None], strict=True)]
    feed = {"TimeSeriesID": 3, "TimeSeriesName": "Elm", "Units": "MVA", "Latitude": 52.5, "Longitude": -1, "data": data}
    folder.write("feed/3.json", json.dumps(feed))
    folder.write("feed/4.json", json.dumps(feed | {"TimeSeriesID": 4, "data": []}))
    assert folder.load(power="feed").substations.loc["3", :"closed"].tolist() == [
        "Elm",
        "MVA",
        52.5,
        -1,
        pd.NaT,
        pd.NaT,
    ]
    assert "4.json" in folder.check(power="feed")[0]
