"""Switching as it really happens, planted in one quiet network."""

import numpy as np
import pandas as pd
import pytest

from lsc_helpers import load_study, screen
from lsc_helpers.shifts.tables import CUSTOMER, FAULT, TRANSFER

pytestmark = pytest.mark.xdist_group("switching")
DAY = 48
WORKING_DAYS = [(day * DAY + 16, day * DAY + 34) for day in range(600, 605)]
EMPTIED = [(500 * DAY + 9, 502 * DAY + 20), (504 * DAY, 505 * DAY + 20), (506 * DAY, 507 * DAY + 20)]
STOPS = [(day * DAY + 12, day * DAY + 60) for day in range(20, 700, 45)]


@pytest.fixture(scope="module")
def quiet(chain):
    return chain.readings(730, count=12)


@pytest.fixture(scope="module")
def result(chain, quiet):
    power = quiet
    moves = [
        (200 * DAY + 20, None, "a", "b", 0.2),
        (240 * DAY + 20, None, "a", "b", 0.2),
        (700 * DAY + 20, None, "c", "d", 0.3),
        *((*span, "a", "b", 0.25) for span in WORKING_DAYS),
        *((*span, "e", "f", 1) for span in EMPTIED),
        (400 * DAY, 410 * DAY, "c", "d", 0.3),
        (400 * DAY + 30, 411 * DAY, "d", "e", 0.2),
        (560 * DAY, 568 * DAY, "e", "f", 0.25),
        (650 * DAY, 650 * DAY + 30, "g", None, 1),
        (0, 150 * DAY, "i", "h", 1),
        (300 * DAY, None, "k", "l", 1),
    ]
    for move in moves:
        power = chain.moved(power, *move)
    power.iloc[560 * DAY - 20 : 560 * DAY + 20, 4:6] = np.nan
    for start, end in STOPS:
        power.iloc[start:end, 9] -= 2.5
    return screen(chain.study(power))


def listed(result, *names, days=(0, 730)):
    """Donor, receivers and the day of each edge, for the alarms at these substations."""
    rows, first = result.shifts.rows().sort_values("start"), result.study.times[0]
    rows = rows[[bool({row.donor, *row.receivers} & set(names)) for row in rows.itertuples()]]
    rows = rows.assign(**{edge: ((rows[edge] - first) / pd.Timedelta("30min")).fillna(-1) for edge in ("start", "end")})
    return rows[rows.start.between(days[0] * DAY, days[1] * DAY)]


def test_a_move_in_two_stages_that_never_returns_is_permanent_and_restated(result, quiet):
    rows = listed(result, "a", days=(0, 500))
    assert rows.start.tolist() == pytest.approx([200 * DAY + 20, 240 * DAY + 20], abs=1)
    assert rows.permanent.all() and not rows.undone.any()
    early = slice(0, 200 * DAY)
    assert result.normal_power.a.iloc[early].equals(result.study.power.a.iloc[early])
    assert np.allclose(result.current_power.a.iloc[early], 0.64 * quiet.a.iloc[early], rtol=0.03)
    assert np.allclose(result.current_power[["a", "b"]].iloc[early].sum(axis=1), (quiet.a + quiet.b).iloc[early])


def test_an_open_move_is_one_alarm_and_stays_in_force(result):
    (row,) = result.in_force.rows().itertuples()
    assert (row.donor, row.receivers, row.permanent, row.undone) == ("c", ("d",), False, True)
    assert row.moved_mw == pytest.approx(0.3 * 14, rel=0.1)


def test_the_setting_decides_when_a_move_is_permanent(chain, quiet):
    power = chain.moved(quiet.iloc[: 200 * DAY, :6], 100 * DAY, 160 * DAY, "a", "b", 0.3)
    rows = screen(chain.study(power, permanent_after_days=35)).shifts.rows().sort_values("start")
    assert rows[["donor", "permanent"]].to_numpy().tolist() == [["a", True], ["b", True]]


def test_zero_is_never_normal(result, quiet):
    rows = listed(result, "e", days=(490, 520))
    assert rows.donor.tolist() == ["e"] * 3
    assert rows[["start", "end"]].to_numpy() == pytest.approx(np.array(EMPTIED), abs=1)
    assert np.allclose(
        result.normal_power.e.iloc[490 * DAY : 520 * DAY], quiet.e.iloc[490 * DAY : 520 * DAY], rtol=0.06
    )


def test_the_same_move_each_working_day_is_each_days_shift(result):
    assert listed(result, "a", days=(590, 620))[["start", "end"]].to_numpy() == pytest.approx(
        np.array(WORKING_DAYS), abs=1
    )


def test_a_chain_is_two_shifts(result):
    assert listed(result, "d", days=(390, 420))[["donor", "receivers"]].to_numpy().tolist() == [
        ["c", ("d",)],
        ["d", ("e",)],
    ]


def test_an_edge_in_a_gap_is_found_and_its_doubt_stated(result):
    (row,) = listed(result, "e", days=(550, 580)).itertuples()
    assert row.end == 568 * DAY
    assert row.start - 2 * row.start_slack_hours <= 560 * DAY - 20 < row.start < 560 * DAY + 20


def test_a_customers_stops_are_their_own_kind_and_stay_in(result):
    assert set(listed(result, "j").kind) <= {CUSTOMER}
    at_stops = result.candidates.where(result.candidates.events.start.isin(result.study.times[[s for s, _ in STOPS]]))
    assert at_stops.events.kind[at_stops.events.moved_mw > 2].tolist() == [CUSTOMER] * len(STOPS)
    assert result.normal_power.j.equals(result.study.power.j)


def test_an_outage_stays_listed_once_it_ends_and_is_flagged(result):
    assert listed(result, "g").kind.tolist() == [FAULT]
    assert (result.flags.g.iloc[650 * DAY : 650 * DAY + 30] == "outage").all()


@pytest.mark.parametrize(("donor", "receiver", "day"), [("h", "i", 150), ("k", "l", 300)])
def test_a_substation_that_opens_or_is_emptied_is_a_permanent_transfer(result, donor, receiver, day):
    (row,) = listed(result, donor, receiver).itertuples()
    assert (row.donor, row.receivers, row.kind, row.permanent) == (donor, (receiver,), TRANSFER, True)
    assert row.start == pytest.approx(day * DAY, abs=2)


def test_current_power_gives_a_new_substation_a_past_and_a_retired_one_none(result, quiet):
    past = result.current_power.iloc[: 140 * DAY].mean()
    assert past[["i", "k", "l"]].tolist() == pytest.approx([quiet.i.mean(), 0, (quiet.k + quiet.l).mean()], abs=0.6)


def test_the_real_returns_at_hobson_street_are_not_shifts_the_other_way(shared_data):
    result = screen(load_study(shared_data / "nz-cities"))
    rows = result.shifts.rows()
    june = rows[rows.start.between("2026-06-09 12:00Z", "2026-06-18 00:00Z") & (rows.moved_mw > 25)]
    june = june[june.donor.isin(["HOB1101", "PEN1101"])]
    assert june[["donor", "receivers"]].to_numpy().tolist() == [["HOB1101", ("PEN1101",)]] * 3
    assert result.peaks.set_index(["substation", "year"]).normal_peak["ALB1101", "2025"] < 73


def test_water_heating_that_fails_to_come_on_is_no_shift_but_a_brief_loss_is(chain):
    power = chain.readings(240)
    heating = np.isin(np.arange(len(power)) % DAY, range(20, 28)) * 4.0
    heating[100 * DAY : 103 * DAY] = 0
    power["c"] += heating
    for day in (170, 171, 172):
        power = chain.moved(power, day * DAY + 34, day * DAY + 44, "c", None, 0.4)
    result = screen(chain.study(power))
    assert sorted(listed(result, "c").start // DAY) == [170, 171, 172]
    assert result.normal_power.c[: 160 * DAY].equals(result.study.power.c[: 160 * DAY])
