import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

SPRING, AUTUMN = "2024-03-30", "2024-10-26"
ZONE = "Europe/London"


def ramp(first, step=30, days=3):
    """Readings that all differ, by their UTC start."""
    times = pd.date_range(first, periods=days * 1440 // step, freq=f"{step}min", tz=ZONE).tz_convert("UTC")
    return pd.Series(1 + np.arange(len(times)) / 128, times)


def wall(times):
    return times.tz_convert(ZONE).tz_localize(None)


def assert_reads_as(series, truth):
    assert list(series.index) == list(truth.index)
    np.testing.assert_allclose(series, truth, rtol=1e-5)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(
    step=st.sampled_from([1, 2, 5, 8, 10, 15, 20, 30, 45, 60]),
    first=st.sampled_from([SPRING, AUTUMN]),
    unit=st.sampled_from(["MW", "kW", "kWh", "MWh"]),
    at_end=st.booleans(),
    is_long=st.booleans(),
    is_local=st.booleans(),
    backwards=st.booleans(),
)
def test_any_layout_gives_the_mean_of_each_half_hour(folder, step, first, unit, at_end, is_long, is_local, backwards):
    truth = ramp(first, step)
    stamps = truth.index + pd.Timedelta(minutes=step * at_end)
    values = truth.to_numpy() * (1000 if unit[0] == "k" else 1) * (step / 60 if unit[-1] == "h" else 1)
    table = pd.DataFrame({"time": wall(stamps) if is_local and 60 % step == 0 else stamps})
    table = table.assign(site="A", unit=unit, value=values) if is_long else table.assign(**{f"A ({unit})": values})
    by_minute = pd.Series(truth.to_numpy().repeat(step), pd.date_range(truth.index[0], periods=3 * 1440, freq="min"))
    power = folder.power(table[:: -1 if backwards else 1], stamps="end" if at_end else "start")
    assert_reads_as(power.A, by_minute.resample("30min").mean())


@pytest.mark.parametrize("first", [SPRING, AUTUMN])
def test_period_ends_written_by_the_clock_of_their_start(folder, first):
    truth = ramp(first)
    table = pd.DataFrame({"period end": wall(truth.index) + pd.Timedelta("30min"), "A": truth})
    assert_reads_as(folder.power(table).A, truth)


def test_repeated_hour_in_a_long_table_sorted_by_time(folder):
    truth = ramp(AUTUMN)
    table = pd.concat(
        pd.DataFrame({"time": wall(truth.index), "site": s, "MW": truth * k}) for s, k in (("A", 1), ("B", 2))
    )
    power = folder.power(table.sort_values("time", kind="stable"))
    assert_reads_as(power.A, truth)
    assert_reads_as(power.B, 2 * truth)


def day_table(truth, columns):
    days = truth.groupby(wall(truth.index).date).agg(list)
    return days.apply(pd.Series).rename_axis("date").reindex(columns=range(columns))


@pytest.mark.parametrize("first", [SPRING, AUTUMN])
def test_numbered_periods_count_from_local_midnight(folder, first):
    truth = ramp(first, days=4)
    truth = truth[wall(truth.index) < pd.Timestamp(first) + pd.Timedelta("3D")]
    days = day_table(truth, 50).rename(columns=lambda number: f"TP{number + 1}")
    assert_reads_as(folder.power(days.reset_index(), id="A").A, truth)
    rows = days.rename(columns=lambda name: int(name[2:])).stack().dropna().rename_axis(["date", "Settlement Period"])
    assert_reads_as(folder.power(rows.rename("A").reset_index()).A, truth)


@pytest.mark.parametrize(("first", "gaps"), [(SPRING, 0), (AUTUMN, 2)])
def test_clock_columns_through_a_clock_change(folder, first, gaps):
    truth = ramp(first, 15)
    once = truth[~wall(truth.index).duplicated()]
    local = wall(once.index)
    days = pd.DataFrame({"Date": local.strftime("%d%b%Y"), "end": local.hour * 60 + local.minute + 15, "MW": once})
    days = days.pivot(index="Date", columns="end", values="MW").rename(columns=lambda m: f"{m // 60}:{m % 60:02}")
    power = folder.power(days.reset_index(), id="A").A
    assert_reads_as(power.dropna(), once.resample("30min").mean().dropna())
    assert power[: once.index[-1]].isna().sum() == gaps


def test_a_reading_in_the_skipped_hour_shows_another_clock(folder):
    truth = ramp(SPRING)
    table = pd.DataFrame({"time": truth.index.tz_localize(None), "A": truth})
    assert "2024-03-31 01:00, which the clocks skipped" in folder.refusal(table)
    assert_reads_as(folder.power(timezone="UTC").A, truth)
    assert_reads_as(folder.power(timezone="UTC+10").A, truth.shift(-10, freq="h"))
    assert_reads_as(folder.power(table.rename(columns={"time": "Time (UTC)"})).A, truth)


def test_midnight_under_the_date_that_it_closes(folder):
    text = "Date,Time,A\n2024-01-15,23:30,1\n2024-01-15,00:00,2\n2024-01-16,00:30,3\n"
    assert_reads_as(
        folder.power(text).A, pd.Series([1, 2, 3], pd.date_range("2024-01-15 23:00Z", periods=3, freq="30min"))
    )


def test_step_that_changes_along_the_record(folder):
    coarse, fine = ramp("2024-01-01", 30), ramp("2024-01-04", 5)
    coarse, fine = 3 + np.sin(8 * coarse), 3 + np.sin(8 * fine)
    table = pd.concat([coarse / 2, fine / 12]).rename("A (MWh)").rename_axis("time").reset_index()
    assert_reads_as(folder.power(table).A, pd.concat([coarse, fine.resample("30min").mean()]))


def test_half_hour_needs_most_of_its_readings(folder):
    minutes = [0, 5, 10, 15, 30, 35, 40, 60, 65, 70, 75, 80, 85]
    table = pd.DataFrame({"time": pd.Timestamp("2024-01-15") + pd.to_timedelta(minutes, "min"), "A": minutes})
    np.testing.assert_allclose(folder.power(table).A, [7.5, np.nan, 72.5])


def rows(header, *lines):
    return header + "\n" + "".join(f"2024-01-15 {line}\n" for line in lines)


def test_overlapping_exports(folder):
    folder.write("out/1.csv", rows("time,A", "00:00,1", "00:30,2", "01:00,"))
    folder.write("out/2.csv.gz", rows("TIME,a ", "00:30,2", "01:00,3", "01:30,4"))
    assert folder.power(files="out").to_dict("list") == {"A": [1, 2, 3, 4]}
    folder.write("out/3.csv", rows("time,A", "01:30,5", "02:00,6"))
    assert "different readings for 2024-01-15 01:30 UTC (4, 5 MW)" in folder.refusal(files="out")
    chosen = [folder.power(files="out/*", duplicates=rule).A.iloc[3] for rule in ("first", "last", "mean")]
    assert chosen == [4, 5, 4.5]


def test_missing_part_is_a_gap(folder):
    lines = [
        "00:00,A,T1,1",
        "00:30,A,T1,2",
        "01:00,A,T1,3",
        "01:30,A,T1,4",
        "00:00,A,T2,10",
        "00:30,A,T2,",
        "01:00,A,T2,30",
    ]
    text = rows("time,site,tx,MW", *lines)
    assert "`parts: COLUMN`" in folder.refusal(text)
    assert "'tx'" in folder.refusal()
    np.testing.assert_allclose(folder.power(parts="tx").A, [11, np.nan, 33, np.nan])
    np.testing.assert_allclose(folder.power(parts="tx", parts_may_change=True).A, [11, np.nan, 33, 4])


def test_columns_added_up(folder):
    text = rows("time,T1,T2", "00:00,1,-10", "00:30,2,")
    np.testing.assert_allclose(folder.power(text, id="A", value=["T1", "T2"], negative_import=False).A, [-9, np.nan])
    np.testing.assert_allclose(folder.power(sum={"A": ["t1", "T2"]}, negative_import=["T2"]).A, [11, np.nan])
    assert "names 'T3'" in folder.refusal(sum={"A": ["T1", "T3"]})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (rows("time,MW,kW", "00:00,1,1", "00:30,2,2"), "`value: MW` or `value: kW`"),
        (rows("time,site,unit,value", "00:00,A,MW,1", "00:30,A,MW,1", "01:00,A,MVA,2"), "both in MVA and in MW"),
        (rows("time,MW", "00:00,9100", "00:30,9300"), "9,200, which is too much to be MW"),
        (rows("time,A,B,baro", "00:00,1,2,1013", "00:30,1,2,1015"), "'baro' usually reads 1,014"),
        (rows("time,demand,x1,x2,x3", "00:00,1,2,3,4", "00:30,1,2,3,4"), "`value: demand`"),
        (rows("time,A MW,A tap", "00:00,1,2", "00:30,1,2"), "`ignore: [A tap]`"),
        (rows("time,A_P,A_Q", "00:00,1,2", "00:30,1,2"), "`ignore: [A_Q]`"),
        (rows("time,A (MW),B (MW),tide", "00:00,1,2,3", "00:30,1,2,3"), "`ignore: [tide]`"),
        (rows("time,A", "00:00,-1", "00:30,-2"), "`negative_import: true`"),
        (rows("time,A", "00:00,4100", "00:30,4200"), "`unit: kW`"),
        ("Demand in kW\n" + rows("time,A", "00:00,41", "00:30,42"), "`unit: kW`"),
        (rows("time,site,unit,value", "00:00,A,MVAr,1", "00:30,A,MVAr,1"), "'MVAr' is not a unit of power"),
        (rows("time,A", "00:00,1", "02:00,2"), "120 minutes apart"),
        (rows("time,A", "00:00:00,1", "02:00:00,2"), "step must be an hour or less"),
        (rows("time,A", "00:30,1", "01:00,1") + "2024-01-16 00:00,1\n", "`stamps: end` or `stamps: start`"),
    ],
)
def test_what_the_file_does_not_settle_is_refused(folder, text, message):
    assert message in folder.refusal(text)


def test_files_for_each_year_are_not_taken_for_substations(folder):
    for year in (2023, 2024):
        times = pd.date_range(f"{year}-01-01", periods=200, freq="h")
        folder.write(f"out/alder_{year}.csv", pd.DataFrame({"time": times, "MW": np.arange(200) / 100}))
    assert "id_from" in folder.refusal(files="out")
    assert list(folder.power(files="out", id_from="{id}_*").columns) == ["alder"]


def test_one_substation_from_two_kinds_of_export(folder):
    folder.write("new.csv", rows("time,kW", "01:00,3000", "01:30,4000"))
    assert folder.load(power=["power.csv", {"files": "new.csv", "id": "alder"}]).power.Alder.tolist() == [1, 2, 3, 4]


def test_zeros_stay_and_faults_are_masked(folder):
    values = 5 + np.sin(np.arange(480) / 7.6)
    values[100:150], values[200], values[300:320] = 0, 90, values[299]
    power = folder.power(pd.DataFrame({"time": ramp("2024-01-01", days=10).index, "A": values})).A
    assert list(np.flatnonzero(power.isna())) == [200, *range(300, 320)]


@pytest.mark.parametrize(
    "other",
    [
        *(
            "pressure",
            "Relative humidity",
            "spot_price_gbp",
            "Price (£/MWh)",
            "air_temp_c",
            "temperature_2m",
            "Outside (°C)",
        ),
        *("wind_speed_10m", "A amps", "A (A)", "Current (A)", "A kV", "kV", "A (MVA)", "A_MVAr", "Row", "#", "hour"),
    ],
)
def test_other_quantity_is_no_substation(folder, other):
    power = folder.power(rows(f"time,{other},A (MW),B", "00:00,7,1,3", "00:30,9,2,4"))
    assert power.to_dict("list") == {"A": [1, 2], "B": [3, 4]}


def test_places_that_sound_like_quantities_are_substations(folder):
    places = ["Reading", "Price Street", "Alder 11 kV", "Birch 33kV", "Temple", "Wind Farm", "Elm (A)", "Elm (B)"]
    assert list(folder.power(rows(",".join(["time", *places]), "00:00" + ",1" * 8, "00:30" + ",2" * 8))) == places


def test_row_numbers_under_any_name(folder):
    table = pd.DataFrame({"seq": range(10, 16), "time": ramp(SPRING).index[:6], "A": range(6)})
    assert list(folder.power(table)) == ["A"]
    assert list(folder.power(table.assign(seq=table.seq + 0.25))) == ["seq", "A"]


@pytest.mark.parametrize(
    ("cells", "keys", "value", "unit"), [("3,5", {}, 5, "MW"), ("3,", {}, 3, "MVA"), ("3,5", {"unit": "MVA"}, 3, "MVA")]
)
def test_mw_is_preferred_to_mva(folder, cells, keys, value, unit):
    folder.write("Elm.csv", rows("time,MVA,MW,temp", f"00:00,{cells},20", f"00:30,{cells},21"))
    study = folder.load(power={"files": "Elm.csv", **keys})
    assert (study.power.to_dict("list"), study.substations.unit.Elm) == ({"Elm": [value] * 2}, unit)


@pytest.mark.parametrize(("unit", "first"), [("kW", 9.1), ("MW", 9100)])
def test_unit_key_overrules_the_header(folder, unit, first):
    assert folder.power(rows("time,A (MW)", "00:00,9100", "00:30,9300"), unit=unit).A.iloc[0] == pytest.approx(first)


@pytest.mark.parametrize("nothing", [None, []])
def test_feed_with_empty_and_tiny_files(folder, nothing):
    def reading(minute, value):
        start = pd.Timestamp("2024-01-15T00:00Z") + pd.Timedelta(minutes=minute)
        return {"value": value, "startTime": str(start), "endTime": str(start + pd.Timedelta("30min"))}

    for number, data in enumerate([[reading(0, 1)], nothing, [reading(30, 2), reading(120, 3)]]):
        folder.write(f"feed/{number}.json", json.dumps({"TimeSeriesID": 8, "Units": "MW", "data": data}))
    np.testing.assert_array_equal(folder.power(files="feed")["8"], [1, 2, np.nan, np.nan, 3])
    assert folder.check(power="feed")[1] == 0


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    first=st.sampled_from([SPRING, AUTUMN, "2023-12-31"]),
    step=st.sampled_from([15, 30, 60]),
    names=st.sampled_from([["Year", "Month", "Day", "Hour", "Minute"], list("vwxyz")]),
    month=st.sampled_from(["%m", "%b"]),
)
def test_time_in_separate_columns(folder, first, step, names, month):
    truth = ramp(first, step)
    fields = ["%Y", month, "%d", "%H", "%M"][: 4 if step == 60 else 5]
    parts = {name: wall(truth.index).strftime(field) for name, field in zip(names, fields, strict=False)}
    power = folder.power(pd.DataFrame({"A": truth.to_numpy(), **parts}), time=list(parts) if "v" in parts else [])
    by_minute = pd.Series(truth.to_numpy().repeat(step), pd.date_range(truth.index[0], periods=3 * 1440, freq="min"))
    assert_reads_as(power.A, by_minute.resample("30min").mean())


@pytest.mark.parametrize(
    ("header", "date"), [("year,month,day," + ",".join(f"h{n}" for n in range(1, 25)), "2024,1,15"), ("", "2024-01-15")]
)
def test_day_of_hours_after_its_date(folder, header, date):
    power = folder.power(f"{header}\n{date},{','.join(map(str, range(24)))}\n", id="A").A
    assert_reads_as(power, pd.Series(np.arange(24).repeat(2), ramp("2024-01-15", days=1).index))


def test_hours_from_1_to_24_end_their_periods(folder):
    table = pd.DataFrame({"date": "2024-01-15", "hour": range(1, 25), "A": range(24)})
    assert_reads_as(folder.power(table).A, pd.Series(np.arange(24).repeat(2), ramp("2024-01-15", days=1).index))
