from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from lsc_helpers.expected.fit import expected_power
from lsc_helpers.experiments.network import calibration_bounds, residual_statistics
from lsc_helpers.shifts.tables import hours_in_force
from lsc_helpers.sources.load import load_simulation, load_study
from lsc_helpers.sources.simulator.customers import unusual_spells
from lsc_helpers.sources.simulator.export import export_study
from lsc_helpers.sources.simulator.simulate import simulate
from lsc_helpers.sources.study_file import read_study_file, study_path

pytestmark = pytest.mark.xdist_group("demo")
PEERS = "Share of step variance that peers explain"


def median_statistics(study):
    return residual_statistics(study, study.power - expected_power(study)).median()


@pytest.fixture(scope="module")
def demo_statistics():
    return median_statistics(load_study())


@pytest.fixture(scope="module")
def demo(isolated_cache):
    return load_simulation()


@pytest.fixture(scope="module")
def quiet(isolated_cache):
    return simulate(**read_study_file(study_path(None)).simulate.model_dump() | {"transfers": False})


def test_the_demo_is_like_the_published_network(demo):
    study, transfers = demo.study, demo.shifts.events
    assert (len(study.ids), len(study.neighbours), study.is_mva.sum()) == (16, 30, 8)
    hours = (study.closures.end - study.closures.start) / pd.Timedelta("1h")
    assert study.closures[hours.isna() | (hours >= 2)].operation.nunique() == pytest.approx(540, rel=0.05)
    logged = transfers[transfers.closure != ""]
    assert logged.visible.sum() == pytest.approx(540 / 8, rel=0.25)
    assert (~logged.visible).sum() == pytest.approx(540 / 8, rel=0.25)
    assert len(transfers) - len(logged) == 25
    assert transfers.moved_mw[transfers.visible].median() == pytest.approx(1, rel=0.15)
    assert 1 - transfers.metered_receiver.mean() == pytest.approx(1 / 3, abs=0.06)
    assert (study.power.loc[:, study.is_mva].min() >= 0).all()


def test_the_demo_is_as_noisy_as_the_published_network(demo_statistics):
    assert calibration_bounds()["Autocorrelation at 1 day"] == pytest.approx((0.44, 0.64))
    assert calibration_bounds()["Excess kurtosis of the 24-hour step"] == pytest.approx((3.825, 6.375))
    for name, (low, high) in calibration_bounds().items():
        assert low <= demo_statistics[name] <= high, name


def test_peers_explain_no_more_than_on_real_readings(demo_statistics, shared_data):
    assert demo_statistics[PEERS] < median_statistics(load_study(shared_data / "nz-cities"))[PEERS]


def assert_moved(difference, shifts, study):
    """At the signed meters, `difference` holds the energy of these shifts."""
    legs, signed = shifts.timed_legs(), study.ids[~study.is_mva]
    true_mwh = (legs.mw * hours_in_force(legs, study)).groupby(legs.substation).sum()
    assert true_mwh.index.isin(signed).any()
    assert np.allclose(difference[signed].sum() / 2, true_mwh.reindex(signed, fill_value=0), rtol=0.05, atol=3)


def test_transfers_are_the_only_thing_that_the_switch_changes(demo, quiet):
    assert len(quiet.shifts) == 0
    pd.testing.assert_frame_equal(quiet.study.closures, demo.study.closures)
    pd.testing.assert_frame_equal(quiet.customer_stops, demo.customer_stops)
    pd.testing.assert_frame_equal(quiet.normal_power, quiet.current_power)
    untouched = pd.DataFrame(True, demo.study.times, demo.study.ids)
    for leg in demo.shifts.timed_legs().itertuples():
        after = untouched.index >= leg.start
        untouched.loc[after & ~(untouched.index >= leg.end), leg.substation] = False
    sound = untouched & demo.study.power.notna() & quiet.study.power.notna()
    pd.testing.assert_frame_equal(demo.readings[sound], quiet.readings[sound])


def test_the_readings_hold_the_energy_that_the_truth_says_was_moved(small_simulation):
    still = simulate(seed=1, substations=6, years=1.0, transfers=False)
    pd.testing.assert_frame_equal(still.normal_power, small_simulation.normal_power)
    assert_moved(small_simulation.readings - still.readings, small_simulation.shifts, still.study)


def test_normal_power_keeps_the_permanent_moves_alone(demo, quiet):
    assert_moved(demo.normal_power - quiet.normal_power, demo.shifts.where(demo.shifts.events.permanent), demo.study)


def test_current_power_has_had_the_permanent_moves_all_along(demo, quiet):
    legs, signed = demo.shifts.where(demo.shifts.events.permanent).timed_legs(), demo.study.ids[~demo.study.is_mva]
    settled = slice(legs.start.max() + pd.Timedelta("2h"), None)
    np.testing.assert_allclose(demo.current_power[settled], demo.normal_power[settled], atol=0.002)
    first_year = (demo.current_power - quiet.normal_power)[signed].head(365 * 48).mean()
    assert np.allclose(first_year, legs.groupby("substation").mw.sum().reindex(signed, fill_value=0), 0.2, 0.02)


def test_each_logged_move_of_a_job_has_its_own_closure(demo):
    events = demo.shifts.events
    assert set(events.programme) == {"single", "staged", "daily", "permanent"}
    assert events.permanent.equals(events.end.isna())
    assert events.start[events.permanent].max() < demo.study.times[-1] - pd.Timedelta("365D")
    stages = events[(events.programme != "single") & (events.closure != "")]
    logged = demo.study.closures.set_index("id").loc[stages.closure]
    assert stages.closure.is_unique and 0 < len(stages) < (events.programme != "single").sum()
    for edge in ("start", "end"):
        assert list(logged[edge].dt.floor("30min")) == list(stages[edge])
    assert demo.study.closures.end.isna().sum() == stages.permanent.sum() > 0


def test_a_large_customer_stops_sharply_and_alike_each_time(demo, quiet):
    stops = demo.customer_stops
    assert stops.substation.nunique() == 3
    for substation, own in stops.groupby("substation"):
        lengths, power = own.end - own.start, quiet.normal_power[substation]
        assert len(own) >= 6 and own.start.dt.time.nunique() == 1 and lengths.max() / lengths.min() < 1.6
        fall = (power.diff()[own.end].median() - power.diff()[own.start].median()) / 2
        assert fall == pytest.approx(own.mw.iloc[0], rel=0.35)


def test_half_of_the_customers_spells_start_within_an_hour():
    spells = unusual_spells(np.random.default_rng(0), 100 * 365 * 48)
    starts = np.flatnonzero((spells[:-4] == 0) & (spells[1:-3] != 0)) + 1
    assert np.mean(spells[starts + 1] == spells[starts + 3]) == pytest.approx(0.5, abs=0.07)


@pytest.mark.parametrize("log", ["workbook", "table"])
def test_closures_with_no_end_survive_an_export(tmp_path, log):
    demo = simulate(seed=1, substations=6, years=2.0)
    assert demo.study.closures.end.isna().any()
    brief = replace(demo, readings=demo.readings.head(96), study=demo.study.subset(rows=slice(96)))
    pd.testing.assert_frame_equal(load_study(export_study(brief, tmp_path, log=log)).closures, demo.study.closures)
