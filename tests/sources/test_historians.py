"""Exports of SCADA historians and meter systems."""

import json

import numpy as np
import pandas as pd
import pytest

TIMES = pd.date_range("2024-01-10", periods=144, freq="30min")
NET = (3 + 5 * np.cos(np.arange(144) * np.pi / 24) + np.random.default_rng(0).normal(0, 0.1, 144)).round(2)
LOAD = NET + 4
TAKEN, GIVEN = NET.clip(0), (-NET).clip(0)


@pytest.mark.parametrize(
    ("table", "keys", "cure"),
    [
        ({"site": "A", "kw_del": TAKEN, "kw_rec": GIVEN}, {"unit": "MW"}, {"value": ["kw_del", "-kw_rec"]}),
        ({"site": "A", "Import": TAKEN, "Export": GIVEN}, {"value": ["Import", "Export"]}, {"subtract": "Export"}),
        ({"A import": TAKEN, "A export": GIVEN}, {}, {"subtract": "A export", "sum": {"A": ["A import", "A export"]}}),
    ],
)
def test_export_is_never_added_to_import(folder, table, keys, cure):
    refusal = folder.refusal(pd.DataFrame({"time": TIMES, **table}), **keys)
    assert "subtract" in refusal or "[kw_del, -kw_rec]" in refusal
    np.testing.assert_allclose(folder.power(**keys | cure).A, NET, atol=1e-5)


def test_import_and_export_in_rows(folder):
    parts = [
        pd.DataFrame({"time": TIMES, "site": "A", "way": way, "MW": mw}) for way, mw in (("IMP", TAKEN), ("EXP", GIVEN))
    ]
    assert "`subtract: [EXP]`" in folder.refusal(pd.concat(parts), parts="way")
    np.testing.assert_allclose(folder.power(parts="way", subtract="exp").A, NET, atol=1e-5)
    assert "no column, part or meter" in folder.refusal(parts="way", subtract="out")


@pytest.mark.parametrize("names", [["A quality", "B quality"], ["Quality", "Quality"], ["A_flag", "B_flag"]])
def test_each_series_has_its_own_flags(folder, names):
    flags = [np.where(np.arange(144) == row, bad, "Good") for row, bad in ((5, "Bad"), (9, "Comm Fail"))]
    table = pd.DataFrame(dict(enumerate([TIMES, LOAD, flags[0], LOAD[::-1], flags[1]])))
    power = folder.power(table.set_axis(["time", "A", names[0], "B", names[1]], axis=1))
    assert [np.flatnonzero(power[name].isna()).tolist() for name in power] == [[5], [9]]


def test_flags_that_could_mean_either_are_asked_about(folder):
    table = pd.DataFrame({"time": TIMES, "site": "A", "MW": LOAD, "quality": (np.arange(144) == 7).astype(int)})
    assert "`good: [0]`" in folder.refusal(table)
    assert np.flatnonzero(folder.power(good=0).A.isna()).tolist() == [7]


def test_values_logged_on_change_hold_until_the_next(folder):
    minutes = np.unique(np.r_[0, np.random.default_rng(0).integers(1, 432, 150) * 10, 4310])
    logged = pd.Series(LOAD[minutes // 30], TIMES[0] + pd.to_timedelta(minutes, "min"))
    assert "`hold: true`" in folder.refusal(logged.rename("A").rename_axis("time").reset_index())
    held = logged.resample("10min").ffill().resample("30min").mean()
    np.testing.assert_allclose(folder.power(hold=True).A, held, atol=1e-4)


def test_a_running_total_gives_its_differences_and_a_reset_gives_a_gap(folder):
    totals = 5000 + np.r_[0, LOAD[:-1].cumsum() / 2]
    assert "`cumulative: true`" in folder.refusal(pd.DataFrame({"time": TIMES, "A (MWh)": totals}))
    totals[100:] -= totals[100]
    power = folder.power(pd.DataFrame({"time": TIMES, "A (MWh)": totals}), cumulative=True)
    np.testing.assert_allclose(power.A, np.where(np.arange(143) == 99, np.nan, LOAD[:-1]), atol=2e-3)


def test_watts_are_not_let_through_as_kilowatts(folder):
    assert "`unit: W`" in folder.refusal(pd.DataFrame({"time": TIMES, "A": LOAD * 1e6}))
    assert "`unit: W`" in folder.refusal(unit="kW")
    np.testing.assert_allclose(folder.power(unit="W").A, LOAD, atol=1e-4)


@pytest.mark.parametrize(("name", "per_mw"), [("A (kW)", 1000), ("A (kWh)", 1000 / 360)])
def test_steps_under_a_minute(folder, name, per_mw):
    times = pd.date_range(TIMES[0], periods=180 * 6, freq="10s")
    power = folder.power(pd.DataFrame({"time": times, name: LOAD[:6].repeat(180) * per_mw}))
    np.testing.assert_allclose(power.A, LOAD[:6], atol=1e-4)


def test_ngeds_feed_has_roles_and_keeps_the_latest_reading(folder):
    def feed(number, kind, values):
        data = [{"value": value, "startTime": f"{time}+0000"} for time, value in zip(TIMES, values, strict=False)]
        return json.dumps({"TimeSeriesID": number, "SubstationType": kind, "Units": "MW", "data": data})

    folder.write("feed/TimeSeries_1_a.json", feed(1, "Primary", LOAD))
    folder.write("feed/TimeSeries_1_b.json", feed(1, "Primary", [9.5, 9.6]))
    for number, kind in ((2, "EHV Customer"), (3, "HV Customer")):
        folder.write(f"feed/TimeSeries_{number}.json", feed(number, kind, -np.roll(LOAD, number)))
    study = folder.load(power="feed")
    assert study.substations.role.tolist() == ["substation", "generator", "generator"]
    np.testing.assert_allclose(study.power["1"][:3], [9.5, 9.6, LOAD[2]], atol=1e-5)


def test_weather_in_two_files_with_clerical_columns(folder):
    for name in ("Maximum", "Minimum"):
        columns = {"Bureau station number": 66037, "Year": 2024, "Month": 1, "Day": [14, 15, 16]}
        columns |= {f"{name} temperature": [20.5, 22, 21], f"Days of accumulation of {name} temperature": [1, 1, 2]}
        folder.write(f"weather/{name}.csv", pd.DataFrame(columns))
    both = ["Maximum temperature", "Minimum temperature"]
    assert list(folder.load(weather="weather").weather) == both
    assert list(folder.load(weather={"files": "weather", "columns": both}).weather) == both


def test_several_series_in_one_file_are_not_called_revisions(folder):
    parts = [pd.DataFrame({"time": TIMES, "Tag": tag, "value": LOAD + number}) for number, tag in enumerate("AB")]
    refusal = folder.refusal(pd.concat(parts))
    assert "`substation: COLUMN`" in refusal
    assert "'Tag'" in refusal
    assert "duplicates" not in refusal


def test_a_header_of_several_rows_gets_a_remedy_that_works(folder):
    header = "Site,A,,,B,,\nBay,T1,T1,T1,T1,T1,T1\ntime,MW,MVar,MVA,MW,MVar,MVA\n"
    rows = "".join(
        f"{time},{mw},1,{mw + 1},{mw * 2},1,{mw * 2 + 1}\n" for time, mw in zip(TIMES[:9], LOAD, strict=False)
    )
    refusal = folder.refusal(header + rows)
    assert "`header: [1, 3]`" in refusal
    np.testing.assert_allclose(folder.power(header=[1, 3]).to_numpy(), np.outer(LOAD[:9], [1, 2]), atol=1e-5)
