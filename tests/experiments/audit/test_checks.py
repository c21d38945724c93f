import numpy as np
import pandas as pd
import pytest

from lsc_helpers.evaluation.chance import week_shifts
from lsc_helpers.experiments.audit.checks import random_excesses, thinned_log_estimates, with_complete_log
from lsc_helpers.experiments.audit.sources import AlarmSource
from lsc_helpers.shifts.matching import is_real
from lsc_helpers.shifts.tables import concat_shifts, make_shifts, single_leg_shifts
from lsc_helpers.sources.simulator.simulate import simulate

DAY = 48


@pytest.fixture(scope="module")
def network(isolated_cache):
    return simulate(seed=2, substations=12, years=4.0)


def test_an_alarm_is_real_at_either_edge_of_a_transfer_on_its_own_substation(logged_chain, shifts_of):
    truth = shifts_of(("true", "2023-01-11", "2023-01-21", "a", "b", 0))
    alarms = pd.DataFrame({"column": [0, 1, 0, 2], "stamp": np.array([9, 21, 15, 10]) * DAY})
    assert is_real(logged_chain(), alarms, truth, DAY).tolist() == [True, True, False, False]
    assert not is_real(logged_chain(), alarms, make_shifts(), DAY).any()


def test_random_alarms_give_an_excess_whose_interval_covers_zero_as_often_as_it_should(network):
    excesses = random_excesses(network.study, 100, 200, 200, (3, 100), DAY, resamples=400)
    assert 0.90 <= np.mean([each.low <= 0 <= each.high for each in excesses]) <= 0.99


def test_a_completed_log_has_every_transfer(network):
    complete, operation_of = with_complete_log(network.study, network.shifts)
    unlogged = (network.shifts.events.closure == "").sum()
    assert len(complete.closures) - len(network.study.closures) == unlogged > 0
    starts = complete.closures.groupby("operation").start.min()[operation_of].array
    assert (network.shifts.events.start - starts).abs().max() <= pd.Timedelta("6h")


def test_a_thin_log_lowers_the_published_estimate_but_not_the_rescaled_one(network):
    study, rng = network.study, np.random.default_rng(0)
    # The published rule reads only closures of up to 60 days, so no log is complete for a permanent move.
    real = network.shifts.where(network.shifts.events.visible & ~network.shifts.events.permanent)
    starts = rng.choice(len(study.times) - 200, 100, replace=False)
    noise = single_leg_shifts(study.power, rng.integers(12, size=100), starts, starts + 200, np.ones(100), np.ones(100))
    sources = {"half real": AlarmSource(concat_shifts([real, noise]), "legs")}
    shifts = week_shifts(study, 30, (3, 100))
    table = thinned_log_estimates(
        study, network.shifts, sources, AlarmSource(real, "legs"), [0, 0.5], 5, shifts, DAY, 100
    )
    error = table.groupby(["estimator", "missing"]).error.mean()
    assert 0.4 < table.true.iloc[0] < 0.7
    assert error["Published", 0.5] < -0.15 and abs(error["Published", 0]) < 0.1
    assert error["Rescaled"].abs().max() < 0.1
