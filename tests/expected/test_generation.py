"""Solar and wind behind the meter, with known output."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import lsc_helpers as lsc
from lsc_helpers.screening.moved_farms import find_moved_farms
from lsc_helpers.screening.screener import links_noise
from lsc_helpers.sources.simulator import farms
from lsc_helpers.sources.simulator.noise import smooth_noise
from lsc_helpers.study.sun import study_place, sun_height
from lsc_helpers.study.time import DAY

pytestmark = pytest.mark.xdist_group("generation")
MOVED = slice(100 * DAY + 20, 112 * DAY + 28)


@pytest.fixture(scope="module")
def world(chain):
    demand, rng = chain.readings(240), np.random.default_rng(0)
    sun = sun_height(demand.index, 51, 0)
    sky = farms.Sky(sun, smooth_noise(rng, len(sun), 30), smooth_noise(rng, len(sun), DAY))
    output = pd.DataFrame(0.0, demand.index, demand.columns)
    output["a"] = 24 * farms.solar_output(sky, 0.3 * smooth_noise(rng, len(sun), 4))
    output["d"] = 8 * farms.wind_output(sky, 0.2 * smooth_noise(rng, len(sun), 12))
    weather = pd.DataFrame(
        {"radiation": 800 * farms.solar_output(sky), "wind farm": farms.wind_output(sky)}, demand.index
    )
    return demand, output, weather


def screened(power, weather, **tables):
    links = pd.DataFrame({"a": [*"abcdefg"], "b": [*"bcdefgh"]})
    return lsc.screen(lsc.make_study(power.round(3), "Europe/London", neighbours=links, weather=weather, **tables))


def test_the_sun_is_highest_at_local_noon_in_summer():
    times = pd.date_range("2024-01-01", "2025-01-01", freq="30min", tz="UTC")
    sun = sun_height(times, *study_place(pd.DataFrame(columns=["latitude", "longitude"]), "Australia/Sydney"))
    noon = times[sun.argmax()].tz_convert("Etc/GMT-10")
    assert (noon.month, noon.hour) in [(12, 11), (12, 12)]
    assert np.degrees(np.arcsin(sun.max())) == pytest.approx(90 - 33.9 + 23.4, abs=1.5)


@pytest.mark.parametrize("reference", ["weather", "generators"])
def test_capacity_is_found_where_there_is_some_and_nowhere_else(world, reference):
    demand, output, weather = world
    if reference == "weather":
        result = screened(demand - output, weather)
    else:
        metered = (demand - output).assign(pv=-weather.radiation / 100, turbines=-weather["wind farm"] * 5)
        result = screened(metered, None, substations=pd.DataFrame({"id": ["pv", "turbines"], "role": "generator"}))
    found = result.generation.set_index("substation")
    np.testing.assert_allclose(found.solar_mw, [24, *[0] * 7], rtol=0.12)
    np.testing.assert_allclose(found.wind_mw, [0, 0, 0, 8, 0, 0, 0, 0], rtol=0.12)
    assert found.solar_low.a < 24 < found.solar_high.a
    assert not len(result.shifts)
    assert result.peaks.normal_minimum[0] == pytest.approx((demand - output).a.min(), abs=1e-3)


@pytest.mark.parametrize("has_weather", [True, False])
@pytest.mark.parametrize("load", [0, 0.15])
def test_a_moved_farm_is_found_the_right_way_round_and_undone(world, chain, load, has_weather):
    demand, output, weather = world
    power = chain.moved(demand, MOVED.start, MOVED.stop, "a", "b", load) - output
    power.iloc[MOVED, :2] += np.outer(output.a[MOVED], [1, -1])
    result = screened(power, weather if has_weather else None)
    (shift,) = result.shifts.rows().query("donor != 'd' and receivers != ('d',)").itertuples()
    assert (shift.donor, shift.receivers) == ("a", ("b",))
    assert abs(shift.start - power.index[MOVED.start]) <= pd.Timedelta("2h")
    assert shift.generation_mw == pytest.approx(output.a[MOVED].mean(), rel=0.25)
    assert shift.moved_mw == pytest.approx(load * demand.a[MOVED].mean(), abs=0.4)
    left, added = (
        np.abs(each - (demand - output))[["a", "b"]].to_numpy().sum() for each in (result.normal_power, power)
    )
    assert left < (0.25 if has_weather else 0.5) * added


def test_a_new_farm_is_no_transfer(world):
    demand, output, weather = world
    output = output.copy()
    output.iloc[: 120 * DAY, 0] = 0
    result = screened(demand - output, weather)
    assert not len(result.shifts)
    assert result.generation.solar_mw[0] == pytest.approx(24, rel=0.12)


@pytest.mark.parametrize("has_weather", [True, False])
def test_an_mva_meters_export_is_no_peak(world, has_weather):
    demand, output, weather = world
    net = demand - 2 * output.assign(d=0)
    mva = pd.DataFrame({"id": ["a", "b"], "unit": "MVA"})
    result = screened(net.abs(), weather if has_weather else None, substations=mva)
    assert net.a.abs().max() > 2 * net.a.max()
    np.testing.assert_allclose(result.peaks.normal_peak, net.max(), rtol=0.05)
    assert (result.flags.a[net.a < -10] == "sign restored").mean() > 0.97
    assert (result.flags.b == "measured").all()


def test_a_meter_that_counts_demand_as_export_is_pointed_out(world):
    demand, output, weather = world
    power = demand - output
    result = screened(power.assign(a=-power.a, c=-power.c), weather)
    assert result.generation.query("sign_looks_reversed").substation.tolist() == ["a", "c"]


def test_the_simulator_adds_farms_and_changes_nothing_else():
    plain, with_farms = (lsc.simulate(3, 8, 0.5, generation=each) for each in (False, True))
    pd.testing.assert_frame_equal(plain.shifts.events, with_farms.shifts.events)
    is_mw = ~replace(plain.study).is_mva
    assert (with_farms.normal_power - plain.normal_power).loc[:, is_mw].max().max() < 0.0015  # readings are to the kW
    assert (with_farms.normal_power.min() < plain.normal_power.min() - 1).any()


def test_solar_that_stays_where_it_is_raises_no_moved_farm():
    study = lsc.simulate(5, 16, 3, transfers=False).study
    assert not [farm for farm in find_moved_farms(links_noise(study, study.neighbours)) if farm.score > 0]
