import numpy as np
import pandas as pd
import pytest

from lsc_helpers.cli import main
from lsc_helpers.experiments.engines.expectation import expectation, peer_loads
from lsc_helpers.experiments.engines.scan import Scan, find_engine, scan_engines
from lsc_helpers.experiments.engines.verdicts import lucky_months
from lsc_helpers.sources.simulator.engine import engine_output, jumpy_noise
from lsc_helpers.sources.simulator.noise import heavy_noise, smooth_noise
from lsc_helpers.study.model import build_study

TIMES = pd.date_range("2024-01-01", "2024-03-01", freq="30min", tz="UTC", inclusive="left", name="time")
DEMAND = (
    6
    - 1.5 * np.cos(2 * np.pi * np.arange(len(TIMES)) / 48)
    + 0.4 * heavy_noise(np.random.default_rng(0), len(TIMES), 10)
)
UNITS = engine_output(np.random.default_rng(1), TIMES, 1)


def study_of(flow, unit="MW"):
    readings = np.hypot(flow, 0.14) if unit == "MVA" else flow
    return build_study(pd.DataFrame({"A": readings}, TIMES), "UTC", pd.DataFrame({"unit": [unit]}, ["A"]))


def found_in(flow, unit="MW"):
    return find_engine(study_of(flow, unit))


def recall_and_precision(flagged, running):
    return flagged[running].mean(), running[flagged].mean()


@pytest.mark.parametrize("unit", ["MW", "MVA"])
def test_an_engine_that_reverses_the_flow_is_found_with_its_size(unit):
    assert np.mean(DEMAND < 2.3 * UNITS) > 0.01
    found, months = found_in(DEMAND - 2.3 * UNITS, unit)
    assert min(recall_and_precision(found.flagged, UNITS >= 0.5)) > 0.95
    assert found.unit_mw == pytest.approx(2.3, rel=0.03)
    assert found.mw.sum() == pytest.approx(2.3 * UNITS.sum(), rel=0.05)
    assert list(months.verdict) == ["engine", "engine"]


def test_the_answer_does_not_depend_on_the_size_of_the_substation():
    small, large = (found_in(factor * (DEMAND - 2 * UNITS))[0] for factor in (1, 64))
    assert large.unit_mw == pytest.approx(64 * small.unit_mw, rel=1e-3)
    assert np.mean(large.units == small.units) > 0.999


def test_an_engine_that_is_mostly_on_is_not_taken_for_upward_jumps():
    units = np.repeat(np.random.default_rng(2).choice(3, len(TIMES) // 20, p=[0.25, 0.5, 0.25]), 20)
    assert min(recall_and_precision(found_in(DEMAND - 2.0 * units)[0].flagged, units > 0)) > 0.95


@pytest.mark.parametrize("upward_share", [0.2, 0.6])
def test_jumps_alone_are_no_engine_and_no_clean_bill(upward_share):
    found, months = found_in(DEMAND + jumpy_noise(np.random.default_rng(3), len(TIMES), upward_share))
    assert found.flagged.mean() < 0.03
    assert set(months.verdict) == {"cannot tell"}
    assert months.reason.str.contains("jumps|mirror").all()


def test_among_jumps_the_count_is_marked_unsure():
    _, quiet = found_in(DEMAND - 2 * UNITS)
    found, jumpy = found_in(DEMAND - 2 * UNITS + jumpy_noise(np.random.default_rng(3), len(TIMES)))
    assert jumpy.units_chance.max() < 0.8 < quiet.units_chance.min()
    is_right, is_sure = found.units == UNITS.round(), found.units_chance >= 0.8
    assert is_right[is_sure].mean() > is_right[found.flagged & ~is_sure].mean() + 0.2


@pytest.mark.parametrize("seed", range(4))
def test_among_jumps_the_unit_is_not_taken_for_larger_than_it_is(seed):
    found, months = found_in(DEMAND - 2 * UNITS + jumpy_noise(np.random.default_rng(seed), len(TIMES)))
    assert found.unit_mw == pytest.approx(2, rel=0.06)
    assert "engine" in set(months.verdict)


@pytest.mark.parametrize("fall_mw", [0, 2])
def test_months_of_near_constant_running_are_trusted_but_a_lasting_fall_in_demand_is_no_unit(fall_mw):
    times = pd.date_range("2024-01-01", "2024-11-01", freq="30min", tz="UTC", inclusive="left")
    rng, stamps = np.random.default_rng(2), np.arange(len(times))
    busy, usual = (rng.choice(3, len(times) // 20, p=p).repeat(20) for p in ([0.06, 0.5, 0.44], [0.6, 0.3, 0.1]))
    units = np.where(times.month == 3, busy, usual)
    demand = 9 - 1.5 * np.cos(2 * np.pi * stamps / 48) + 0.2 * heavy_noise(rng, len(times), 10)
    flow = demand - 2.0 * units - fall_mw * times.month.isin([7, 8])
    found, months = find_engine(build_study(pd.DataFrame({"A": flow}, times), "UTC"))
    assert (units[found.flagged & found.trusted] > 0).mean() > 0.95
    assert months.verdict[2] == "engine"
    assert months.flagged[2] > 0.9 * months.readings[2]
    # The months of the fall are not merely set aside: their units are counted right.
    assert set(months.verdict[6:8]) == {"engine"}
    assert (found.units == units)[times.month.isin([7, 8])].mean() > 0.9


def test_a_load_that_switches_on_is_no_engine():
    assert not found_in(DEMAND + 2 * UNITS)[0].trusted.any()


def test_a_battery_is_not_an_engine_that_is_always_on():
    rng, flow = np.random.default_rng(5), DEMAND.copy()
    for midnight in np.flatnonzero(rng.random(len(TIMES) // 48) < 2 / 3) * 48:
        for mw, start in ((3, midnight + rng.integers(8)), (-3, midnight + rng.integers(30, 40))):
            flow[start : start + 4] += mw
    assert not found_in(flow)[0].trusted.any()


def test_a_load_shift_is_no_engine():
    _, months = found_in(DEMAND - 2 * ((TIMES.day > 10) & (TIMES.day < 14)))
    assert list(months.verdict) == ["none", "none"]


def test_days_of_low_demand_are_not_taken_for_long_runs():
    wander = 1.5 * smooth_noise(np.random.default_rng(4), len(TIMES), 100)
    found, _ = found_in(DEMAND + wander - 2 * UNITS)
    assert min(recall_and_precision(found.flagged, UNITS >= 0.5)) > 0.9


def test_peers_take_the_weather_out_of_expected_power(chain):
    study = chain.study(chain.readings(60))
    half_hour, demand = study.calendar.slot.to_numpy(int), study.power.a.to_numpy(float)
    peers = peer_loads(study, 0)
    assert len(peers) == 6  # Neither itself nor its neighbour.
    with_peers, alone = (np.std(demand - expectation(study, some, half_hour)(demand)) for some in (peers, peers[:0]))
    assert with_peers < alone / 2


def test_one_month_in_fifty_passes_by_luck_but_one_of_a_few_does_not():
    months = np.arange(60)
    assert np.flatnonzero(lucky_months(months < 50, months != 7)).tolist() == [7]
    assert not lucky_months(months < 8, months != 7).any()
    assert not lucky_months(months < 50, months >= 5).any()


def test_months_are_local():
    times = pd.date_range("2024-01-01", periods=len(TIMES), freq="30min", tz="Pacific/Auckland").tz_convert("UTC")
    _, months = find_engine(build_study(pd.DataFrame({"A": DEMAND}, times), "Pacific/Auckland"))
    assert dict(zip(months.month, months.readings, strict=True)) == {"2024-01": 31 * 48, "2024-02": 29 * 48}


def test_runs_end_at_a_break_and_at_another_substation():
    rows = {"time": TIMES[[0, 1, 3, 4]], "substation": list("aaab"), "units": [1, 2, 1, 1], "mw": [2, 4, 2, 1]}
    runs = Scan(pd.DataFrame(rows).assign(units_chance=1), pd.DataFrame(), {}).runs()
    assert (list(runs.end), list(runs.units), list(runs.mwh)) == (list(TIMES[[2, 4, 5]]), [2, 1, 1], [3, 1, 0.5])


def test_gaps_and_zeros_are_never_flagged():
    flow = DEMAND - 2 * UNITS
    flow[500:700], flow[1000:1010] = np.nan, 0
    flagged = found_in(flow)[0].flagged
    assert flagged.sum() > 300
    assert not flagged[500:700].any()
    assert not flagged[1000:1010].any()


@pytest.mark.parametrize("stamps", [1, 30, 700])
def test_flat_empty_and_brief_series_give_no_engine(stamps):
    readings = pd.DataFrame({"flat": 3.0, "empty": np.nan, "zero": 0.0, "sound": DEMAND}, TIMES).head(stamps)
    scan = scan_engines(build_study(readings, "UTC"))
    assert scan.running.empty
    assert list(scan.months.verdict)[1:] == ["cannot tell", "cannot tell", "none" if stamps == 700 else "cannot tell"]


def test_lsc_engines_writes_the_running_half_hours(tmp_path, capsys):
    pd.DataFrame({"quiet": DEMAND, "host": DEMAND - 2 * UNITS}, TIMES).to_csv(tmp_path / "power.csv")
    (tmp_path / "study.yml").write_text("timezone: UTC\npower: power.csv\n")

    assert main(["engines", str(tmp_path / "study.yml"), "--out", str(tmp_path / "out")]) == 0

    rows = pd.read_csv(tmp_path / "out" / "engines.csv", parse_dates=["time"])
    assert list(rows) == ["time", "substation", "units", "mw", "units_chance"]
    assert set(rows.substation) == {"host"}
    truth = pd.Series(UNITS, TIMES)[rows.time].to_numpy()
    assert np.mean(rows.units == truth.round()) > 0.9
    assert np.abs(rows.mw - 2 * truth).mean() < 0.2
    months = pd.read_csv(tmp_path / "out" / "engine_months.csv").set_index(["substation", "month"]).verdict
    assert (months["host", "2024-02"], months["quiet", "2024-02"]) == ("engine", "none")
    assert "Substations with an engine: 1 of 2." in capsys.readouterr().out
