import numpy as np
import pandas as pd
import pytest

from lsc_helpers.expected.fit import expected_power
from lsc_helpers.experiments.network import PUBLISHED, residual_statistics
from lsc_helpers.sources.load import load_simulation, load_study
from lsc_helpers.sources.simulator.simulate import simulate

pytestmark = pytest.mark.xdist_group("demo")
PEERS = "Share of step variance that peers explain"


def median_statistics(study):
    return residual_statistics(study, study.power - expected_power(study)).median()


@pytest.fixture(scope="module")
def demo_statistics():
    return median_statistics(load_study())


def test_the_demo_is_like_the_published_network():
    demo = load_simulation()
    study, transfers = demo.study, demo.shifts.events
    assert (len(study.ids), len(study.neighbours), study.is_mva.sum()) == (16, 30, 8)
    hours = (study.closures.end - study.closures.start) / pd.Timedelta("1h")
    assert study.closures[hours >= 2].operation.nunique() == pytest.approx(540, rel=0.05)
    logged = transfers[transfers.closure != ""]
    assert logged.visible.sum() == pytest.approx(540 / 8, rel=0.25)
    assert (~logged.visible).sum() == pytest.approx(540 / 8, rel=0.25)
    assert len(transfers) - len(logged) == 25
    assert transfers.moved_mw[transfers.visible].median() == pytest.approx(1, rel=0.15)
    assert 1 - transfers.metered_receiver.mean() == pytest.approx(1 / 3, abs=0.06)
    assert (study.power.loc[:, study.is_mva].min() >= 0).all()


def test_the_demo_is_as_noisy_as_the_published_network(demo_statistics):
    slack = {"Autocorrelation at 30 minutes": 0.05, "Autocorrelation at 1 day": 0.1}
    for name, published in PUBLISHED.items():
        assert demo_statistics[name] == pytest.approx(published, abs=slack.get(name, 0.25 * published)), name


def test_peers_explain_no_more_than_on_real_readings(demo_statistics, shared_data):
    assert demo_statistics[PEERS] < median_statistics(load_study(shared_data / "nz-cities"))[PEERS]


def test_transfers_are_the_only_thing_that_the_switch_changes(small_simulation):
    quiet = simulate(seed=1, substations=6, years=1.0, transfers=False)
    assert len(quiet.shifts) == 0
    pd.testing.assert_frame_equal(quiet.study.closures, small_simulation.study.closures)
    pd.testing.assert_frame_equal(quiet.normal_power, small_simulation.normal_power)
    moved = small_simulation.readings - quiet.readings
    legs = small_simulation.shifts.timed_legs()
    true_mwh = (legs.mw * ((legs.end - legs.start) / pd.Timedelta("1h"))).groupby(legs.substation).sum()
    signed = quiet.study.ids[~quiet.study.is_mva]
    assert np.allclose(moved[signed].sum() / 2, true_mwh.reindex(signed, fill_value=0), rtol=0.05, atol=3)
