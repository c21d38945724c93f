"""Ids, neighbours, substations, weather, labels and a generator's record."""

import numpy as np
import pandas as pd
import pytest

from lsc_helpers.runtime.errors import LscError
from lsc_helpers.runtime.outputs import write_csv
from lsc_helpers.shifts.tables import shifts_from_rows
from lsc_helpers.sources.power.read import read_record
from lsc_helpers.sources.shift_table import read_shift_table
from lsc_helpers.study.faults import Fault

HOSTILE = ["<script>", "=1+1", "a;b", "'t Zand", "NA", 'say "hi", twice']


def write_power(folder, ids, periods=2):
    times = pd.date_range("2024-01-15", periods=periods, freq="30min", tz="UTC")
    values = 1 + np.random.default_rng(0).random((periods, len(ids)))
    write_csv(pd.DataFrame(values, times, ids).rename_axis("time").reset_index(), folder.path / "power.csv")


def links(study):
    return list(study.neighbours.itertuples(index=False, name=None))


def test_ids_match_however_they_are_typed(folder):
    write_power(folder, ["7.0", "Mill Lane", "012", "Café"])
    folder.write("links.csv", 'A,B\n007,  MILL  LANE\n"7",12.0\n12,7\nCafe\u0301,7.0\n7,7\n')
    assert links(folder.load(neighbours="links.csv")) == [("7", "Mill Lane"), ("7", "012"), ("Café", "7")]


def test_ids_that_would_merge_stay_apart(folder):
    write_power(folder, ["7", "007", "B"])
    folder.write("links.csv", "a,b\n007,b\n")
    assert links(folder.load(neighbours="links.csv")) == [("007", "B")]
    folder.write("links.csv", "a,b\n7.0,B\n")
    with pytest.raises(LscError, match=r"'7\.0' could be any of '7', '007'"):
        folder.load(neighbours="links.csv")


def test_id_that_matches_nothing_is_named(folder, caplog):
    folder.write("links.csv", "a,b\nAlder,Birch\nAlder,Birhc\n")
    assert links(folder.load(neighbours="links.csv")) == [("Alder", "Birch")]
    assert "'Birhc'" in caplog.text
    assert "Did you mean 'Birch'?" in caplog.text
    assert folder.check(neighbours="links.csv")[1] == 1
    assert folder.check(neighbours="links.csv", unmetered=["birhc"])[1] == 0


@pytest.mark.parametrize("header", ["", "from,to\n", "one end,other end\n", "Links\n\nB;A;km\n"])
def test_neighbours_under_any_header(folder, header):
    folder.write("links.csv", header + ("Birch;Alder;3\n" if ";" in header else "Alder,Birch\n"))
    assert links(folder.load(neighbours="links.csv")) == [("Alder", "Birch")]


def test_header_alone_is_no_table(folder):
    folder.write("links.csv", "a,b\n")
    folder.write("log.csv", "side_a,side_b,start,end\n")
    folder.write("labels.csv", "start,end,donor,receivers,moved_mw\n")
    folder.write("sites.csv", "id,name\n")
    folder.write("weather.csv", "time,temperature\n")
    files = {"neighbours": "links", "switching_log": "log", "labelled_shifts": "labels", "substations": "sites"}
    study = folder.load(weather="weather.csv", **{key: f"{name}.csv" for key, name in files.items()})
    assert (study.neighbours, study.closures, study.labelled_shifts, study.weather) == (None,) * 4


def test_substations_table(folder):
    folder.write("sites.csv", "ID;Name;Unit;Lat;Lon\nbirch;Birch Hill;mva;52,5;-1,25\n")
    folder.write("links.csv", "a,b\nAlder,birch hill\n")
    study = folder.load(substations="sites.csv", neighbours="links.csv")
    assert study.substations.loc["Birch", :"closed"].tolist() == ["Birch Hill", "MVA", 52.5, -1.25, pd.NaT, pd.NaT]
    assert study.substations.loc["Alder"].tolist()[:2] == ["Alder", "MW"]
    assert links(study) == [("Alder", "Birch")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,unit\nAlder,kW\n", "row 2, column 'unit': 'kW' is not MW or MVA"),
        ("id,latitude\nAlder,412000\n", "is not a latitude"),
        ("id,unit\nAlder,MW\nALDER,MVA\n", "'Alder' has more than one unit"),
        ("code,unit\nElm,MW\n", "`substation: COLUMN`"),
        ("code,backup\nAlder,Birch\nBirch,Alder\n", "`substation: COLUMN`"),
        ("id,opened,closed\nAlder,2024-01-02,2024-01-01\n", "is not after 'opened'"),
    ],
)
def test_wrong_substations_table(folder, text, message):
    folder.write("sites.csv", text)
    with pytest.raises(LscError, match=message):
        folder.load(substations="sites.csv")


def test_weather_is_interpolated_but_not_across_long_gaps(folder):
    write_power(folder, ["A"], periods=30)
    hours = [0, 1, 2, 11, 12]
    times = pd.Timestamp("2024-01-15") + pd.to_timedelta(hours, "h")
    folder.write("weather.csv", pd.DataFrame({"time": times, "station": "Hill", "temperature": hours}))
    weather = folder.load(weather="weather.csv").weather
    assert list(weather.columns) == ["temperature"]
    np.testing.assert_allclose(
        weather.temperature, [0, 0.5, 1, 1.5, 2, *[np.nan] * 17, 11, 11.5, 12, 12, *[np.nan] * 4]
    )


def test_fine_weather_is_averaged(folder):
    times = pd.date_range("2024-01-15", periods=6, freq="10min")
    folder.write("weather.csv", pd.DataFrame({"time": times, "wind": range(6)}))
    assert folder.load(weather="weather.csv").weather.wind.tolist() == [1, 4]


def test_hostile_names_stay_themselves_through_our_own_tables(folder):
    write_power(folder, HOSTILE)
    write_csv(pd.DataFrame({"a": HOSTILE[:-1], "b": HOSTILE[1:]}), folder.path / "links.csv")
    study = folder.load(neighbours="links.csv")
    assert list(study.ids) == HOSTILE
    assert list(study.neighbours.b) == HOSTILE[1:]
    receivers = [("=1+1", "a;b", HOSTILE[-1]), ("'t Zand",), ()]
    table = pd.DataFrame({"start": study.times[0], "end": pd.NaT, "donor": ["<script>", "", "NA"], "moved_mw": 1.5})
    write_csv(table.assign(receivers=[";".join(names) for names in receivers]), folder.path / "shifts.csv")
    read = read_shift_table(folder.path / "shifts.csv", study)
    assert (list(read.donor), list(read.receivers)) == (["<script>", "", "NA"], receivers)
    assert read.end.isna().all()
    assert len(shifts_from_rows(read).legs) == 6


def test_labels_in_local_time(folder):
    folder.write("labels.csv", 'Start,End,Donor,Receivers,Moved MW\n15/07/2024 09:00,31/12/9999,alder,"Birch, Elm",2\n')
    (label,) = folder.load(labelled_shifts="labels.csv").labelled_shifts.itertuples(index=False)
    assert tuple(label) == (pd.Timestamp("2024-07-15 08:00Z"), pd.NaT, "Alder", ("Birch",), 2)


def test_label_that_ends_before_it_starts(folder):
    folder.write("labels.csv", "start,end,donor,receivers,moved_mw\n2024-07-15,2024-07-14,Alder,,2\n")
    with pytest.raises(LscError, match=r"row 2, column 'end': '2024-07-14' is not after the start"):
        folder.load(labelled_shifts="labels.csv")


def test_record_keeps_a_steady_output(folder):
    write_power(folder, ["A"], periods=30)
    study = folder.load()
    file = folder.write("plant.csv", pd.DataFrame({"period_start_utc": study.times[2:], "one": 48.0, "two": 1.0}))
    np.testing.assert_array_equal(read_record(file, "One", study), [np.nan] * 2 + [48] * 28)
    with pytest.raises(LscError, match="Did you mean 'two'"):
        read_record(file, "twoo", study)


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("Region,Asset code,Name\nEast,birch,Birch Hill\n", {}),
        ("id,code,name\n1,Birch,Birch Hill\n", {}),
        ("backup,code,name\nAlder,Birch,Birch Hill\n", {"substation": "code"}),
    ],
)
def test_ids_under_another_heading(folder, text, keys):
    folder.write("sites.csv", text)
    assert list(folder.load(substations={"files": "sites.csv", **keys}).substations.name) == ["Alder", "Birch Hill"]


def masked_rows(study, fault):
    return {own: list(np.flatnonzero(codes == fault)) for own, codes in study.faults.items()}


def test_opening_and_closing_dates(folder, caplog):
    write_power(folder, ["A", "B", "C"], periods=6)
    folder.write("sites.csv", "id,Opened,Closed\nA,15/01/2024 02:00,\nB,,2024-01-15T02:00Z\nC,1965,no\n")
    study = folder.load(timezone="Europe/Paris", substations="sites.csv")
    assert masked_rows(study, Fault.UNOPENED) == {"A": [0, 1], "B": [], "C": []}
    assert masked_rows(study, Fault.CLOSED) == {"A": [], "B": [4, 5], "C": []}
    assert "'1965'" in caplog.text


def test_bad_periods(folder, caplog):
    write_power(folder, ["A", "B"], periods=6)
    rows = ["a,2024-01-15 01:00,2024-01-15 01:40", ",2024-01-15 03:30,", "Elm,2024-01-01,", "unknown,2024-01-01,"]
    folder.write("bad.csv", "\n".join(["substation,start,end", *rows]))
    study = folder.load(timezone="Europe/Paris", bad_periods="bad.csv")
    assert masked_rows(study, Fault.LISTED) == {"A": [0, 1, 5], "B": [5]}
    assert "'Elm'" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("substation,start,end\nAlder,2024-01-15,2024-01-15\n", "end a bad day with the next"),
        ("substation,start,end\nAlder,soon,\n", "row 2, column 'start': 'soon' is not a time"),
        ("start,end\n2024-01-15,\n", "`substation: COLUMN`"),
    ],
)
def test_wrong_bad_periods(folder, text, message):
    folder.write("bad.csv", text)
    with pytest.raises(LscError, match=message):
        folder.load(bad_periods="bad.csv")
