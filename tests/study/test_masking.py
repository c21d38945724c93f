"""Each kind of bad telemetry is masked exactly, and each kind of real load is kept."""

import numpy as np
import pandas as pd
import pytest

from lsc_helpers.sources.load import load_study
from lsc_helpers.study.faults import Fault, masked_stretches
from lsc_helpers.study.model import build_study
from lsc_helpers.study.time import DAY, WEEK, to_stamps

A, B, C, D, E, F = range(6)
AT, END = 100 * DAY + 7, 240 * DAY


@pytest.fixture
def power(quiet):
    return quiet().to_numpy().copy()


@pytest.fixture
def masked(chain):
    """The substation, first row, stop and fault of each masked stretch."""

    def find(power, linked=True):
        times = pd.date_range("2024-01-01", periods=len(power), freq="30min", tz="UTC")
        readings = pd.DataFrame(power, times).round(3)
        study = chain(readings) if linked else build_study(readings, "UTC")
        assert study.power.isna().equals(study.faults > 0)
        found = masked_stretches(study.faults)
        rows = [to_stamps(found[edge], times).tolist() for edge in ("start", "end")]
        return list(zip(found.substation, *rows, map(Fault, found.fault), strict=True))

    return find


def move(power, rows, donor, receiver, share=1.0):
    moved = share * power[rows, donor]
    power[rows, donor] -= moved
    if receiver is not None:
        power[rows, receiver] += moved


def test_sound_readings_and_gaps_are_not_listed(power, masked):
    power[: 90 * DAY, A] = power[AT:, B] = power[AT : AT + 70 * DAY, C] = power[:, D] = np.nan
    assert masked(power) == []


@pytest.mark.parametrize("length", [1, 3, 4, 2 * DAY, 20 * DAY])
@pytest.mark.parametrize("level", [-9999, 19_000, 70])
def test_spikes_of_any_length(power, masked, length, level):
    power[AT : AT + length, B] = level + np.random.default_rng(0).normal(0, 1, length)
    assert masked(power) == [(B, AT, AT + length, Fault.SPIKE)]


@pytest.mark.parametrize("reading", [0, 22, -10])
def test_one_stray_reading(power, masked, reading):
    power[[AT, AT + 2], B] = reading
    fault = Fault.SPIKE if reading else Fault.FALSE_ZERO
    assert masked(power) == [(B, AT, AT + 1, fault), (B, AT + 2, AT + 3, fault)]


def test_opposite_spikes_at_neighbours_do_not_excuse_each_other(power, masked):
    power[AT : AT + 4, [A, B]] = 9999, -9999
    assert masked(power) == [(A, AT, AT + 4, Fault.SPIKE), (B, AT, AT + 4, Fault.SPIKE)]


@pytest.mark.parametrize("factor", [1000, 10, 0.001, -1])
@pytest.mark.parametrize("rows", [(AT, AT + 12), (AT, AT + WEEK), (0, 70 * DAY), (170 * DAY, END)])
def test_wrong_unit_or_sign(power, masked, factor, rows):
    power[slice(*rows), B] *= factor
    assert masked(power) == [(B, *rows, Fault.MISSCALED)]


def test_the_fleet_shows_which_unit_is_wrong_when_most_of_a_record_is_in_kw(power, masked):
    power[50 * DAY :, B] *= 1000
    assert masked(power) == [(B, 50 * DAY, END, Fault.MISSCALED)]


def test_wrong_sign_at_a_substation_that_also_exports(power, masked):
    power[:, B] -= 8
    first = 100 * DAY + 12
    power[first : first + WEEK, B] *= -1
    assert masked(power) == [(B, first, first + WEEK, Fault.MISSCALED)]


@pytest.mark.parametrize(("lag", "copies"), [(DAY, 1), (DAY, 21), (WEEK, 2)])
def test_copied_days(power, masked, lag, copies):
    power[AT : AT + lag * copies, B] = np.tile(power[AT - lag : AT, B], copies)
    assert masked(power) == [(B, AT, AT + lag * copies, Fault.COPIED)]


def test_a_stuck_meter_keeps_its_last_true_reading_but_not_one_that_it_leapt_to(power, masked):
    power[AT : AT + 20, B], power[AT : AT + 20, D] = power[AT, B], 18
    assert masked(power) == [(B, AT + 1, AT + 20, Fault.STUCK), (D, AT, AT + 20, Fault.STUCK)]


def test_a_spike_within_a_hold_is_masked_with_it(power, masked):
    power[AT : AT + 20, B] = power[AT, B]
    power[AT + 10, B] = 18
    assert masked(power) == [(B, AT + 1, AT + 20, Fault.STUCK)]


def test_a_short_hold_is_a_fault_only_when_meters_share_it(power, masked):
    power[AT : AT + 4, [A, C, E]] = power[AT, [A, C, E]]
    power[500:504, B] = power[500, B]
    assert masked(power) == [(column, AT + 1, AT + 4, Fault.STUCK) for column in (A, C, E)]


def test_coarse_meters_are_neither_stuck_nor_copied(power, masked):
    power[:, A] = power[:, A].round()
    power[AT:, B] = (power[AT:, B] / 2).round() * 2
    assert masked(power) == []


@pytest.mark.parametrize("nothing", [0, np.nan])
def test_the_time_before_opening_includes_its_test_readings(power, masked, nothing):
    power[:AT, B] = nothing
    power[70 * DAY : 70 * DAY + 5, B] = 3, 38, 12, 0.2, 7
    assert masked(power) == [(B, 0, AT, Fault.UNOPENED)]


@pytest.mark.parametrize("linked", [True, False])
@pytest.mark.parametrize(("receiver", "fault"), [(C, Fault.CLOSED), (None, Fault.DEAD)])
def test_zero_to_the_end_is_a_closure_if_a_neighbour_gains(power, masked, receiver, fault, linked):
    move(power, slice(AT, None), B, receiver)
    assert masked(power, linked) == [(B, AT, END, fault)]


def test_a_substation_emptied_in_stages_has_closed(power, masked):
    for stage in (30, 20, 10):
        move(power, slice(AT - stage * DAY, None), B, None, 0.6)
    power[AT:, B] = 0
    assert masked(power) == [(B, AT, END, Fault.CLOSED)]


@pytest.mark.parametrize("linked", [True, False])
@pytest.mark.parametrize("receiver", [C, None])
def test_months_of_zeros_are_a_dead_meter_unless_a_neighbour_gains(power, masked, receiver, linked):
    move(power, slice(AT, AT + 90 * DAY), B, receiver)
    assert masked(power, linked) == ([] if receiver else [(B, AT, AT + 90 * DAY, Fault.DEAD)])


@pytest.mark.parametrize("receiver", [C, None])
@pytest.mark.parametrize("rows", [(AT, AT + 4), (AT, AT + 6 * WEEK), (0, 3 * WEEK), (END - 6 * WEEK, END)])
@pytest.mark.parametrize("left", [0, 0.01, 0.2])
def test_whole_transfers_and_outages_are_kept(power, masked, receiver, rows, left):
    move(power, slice(*rows), B, receiver)
    power[slice(*rows), B] = left
    assert masked(power) == []


@pytest.mark.parametrize("linked", [True, False])
@pytest.mark.parametrize("length", [1, 4, DAY, 20 * DAY, 140 * DAY - 7])
def test_a_small_substation_may_take_many_times_its_own_load(power, masked, length, linked):
    power[:, E] /= 5
    move(power, slice(AT, AT + length), F, E, 0.9)
    assert masked(power, linked) == []


def test_the_surge_when_supply_returns_is_kept(power, masked):
    power[AT : AT + 16, B] = *[0] * 12, 9, 20, 20, 14
    assert masked(power) == []


def test_a_heatwave_is_kept(power, masked):
    power[AT : AT + 3 * DAY, B] *= 1 + 4 * np.sin(np.arange(3 * DAY) * np.pi / DAY) ** 4
    assert masked(power) == []


def test_reverse_flow_is_kept(power, masked):
    sun = np.maximum(0, np.sin(np.arange(END) * np.pi / 24)) * np.repeat(np.random.default_rng(0).random(240), DAY)
    power[:, A] -= 40 * sun
    # An engine of twice the load turns the flow to about its own negative.
    for first, length in ((AT, 3 * DAY), (AT + 9 * DAY, 8), (AT + 60 * DAY, WEEK)):
        power[first : first + length, B] -= 18
    assert masked(power) == []


def test_a_new_zone_takes_up_load_in_stages(power, masked):
    power[:, B] *= np.repeat([np.nan, 0.04, 0.04, 0.04, 0.04, 0.3, 0.6, 1], 30 * DAY)
    assert masked(power) == []


def test_a_transfer_or_a_further_month_changes_no_mask(power, masked):
    power[500, E], power[900:920, E], power[2000:2010, B] = 25, power[900, E], 800
    faults = [(B, 2000, 2010, Fault.SPIKE), (E, 500, 501, Fault.SPIKE), (E, 901, 920, Fault.STUCK)]
    assert masked(power) == masked(power[: -30 * DAY]) == faults
    move(power, slice(AT, AT + 90 * DAY), F, E, 0.9)
    assert masked(power) == faults


def test_stretches_give_their_times_and_cause(quiet, chain):
    readings = quiet(days=10)
    readings.iloc[DAY : DAY + 4, A] = readings.iloc[-1, B] = -9999
    found = masked_stretches(chain(readings).faults)
    assert found[["substation", "half_hours", "cause"]].to_numpy().tolist() == [["a", 4, "spike"], ["b", 1, "spike"]]
    assert found.end[0] == pd.Timestamp("2024-01-02 02:00Z")
    assert found.end[1] is pd.NaT


def test_a_study_keeps_what_the_meter_said(quiet, chain):
    readings = quiet(days=100)
    readings.iloc[: 70 * DAY, A] = 0
    readings.iloc[DAY, A], readings.iloc[5, C] = 7, -9999
    study = chain(readings)
    assert study.rejected.to_numpy().tolist() == [[study.times[DAY], "a", 7], [study.times[5], "c", -9999]]
    assert study.subset(["a", "b"]).rejected.power.tolist() == [7]
    assert study.subset(rows=slice(10)).rejected.power.tolist() == [-9999]


def test_real_zones_lose_their_bad_telemetry_and_little_else(shared_data):
    faults = load_study(shared_data / "ausgrid-north" / "study.yml").faults
    assert (faults.loc["2012-03-29 13:00":"2012-03-31 12:30", "Balgowlah North"] == Fault.SPIKE).all()
    assert (faults.loc[:"2012-11-13", ["Charlestown", "Lake Munmorah"]] == Fault.UNOPENED).all(axis=None)
    assert (faults.loc["2012-11-16":, ["Charlestown", "Lake Munmorah"]] != Fault.UNOPENED).all(axis=None)
    assert (faults.loc["2021-03-16":"2021-04-10", "Somersby"] <= Fault.GAP).all()
    assert (~faults.isin([Fault.NONE, Fault.GAP, Fault.UNOPENED])).mean(axis=None) < 0.005
