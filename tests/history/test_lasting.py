"""Real load stays, and lasting change is followed."""

from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lsc_helpers import LscError, load_study, make_study, screen, simulate
from lsc_helpers.expected.own_season import own_season
from lsc_helpers.history.decision_log import record_decision
from lsc_helpers.history.lasting.segments import best_cuts

pytestmark = pytest.mark.xdist_group("lasting")
DAY, DAYS = 48, 3 * 365
STAGES = (500, 530, 570, 600, 650)


def between(first_day, last_day, ramp_days=0.02, days=DAYS):
    day = np.arange(days * DAY) / DAY
    return np.clip(np.minimum(day - first_day, last_day - day) / ramp_days, 0, 1)


def staged(days, length=DAYS):
    return np.mean([between(day, np.inf, days=length) for day in days], axis=0)


def peaks(power):
    return power.groupby(power.index.year).max().to_numpy()


@pytest.fixture(scope="module")
def quiet(chain):
    return chain.readings(DAYS, count=12)


@pytest.fixture(scope="module")
def result(chain, quiet):
    power = quiet.copy()
    power["a"] += 12 * sum(between(170 + 365 * year + 4 * year, 260 + 365 * year, 1) for year in range(3))
    power["b"] += 15 * sum(between(-90 + 365 * year, 110 + 365 * year) for year in range(4))
    power["c"] *= 1 + 0.35 * between(400, 404, 1)
    power["d"] += 10 * between(700, np.inf)
    moved = 0.3 * quiet.f * staged(STAGES)
    power["f"], power["g"] = power.f - moved, power.g + moved
    away = 0.3 * quiet.i * between(300, 730)
    power["i"], power["j"] = power.i - away, power.j + away
    power["l"] *= 1.04 ** (np.arange(len(power)) / DAY / 365)
    return screen(chain.study(power))


@pytest.mark.parametrize("name", ["a", "b", "c", "l"], ids=["ski field", "irrigation", "cold snap", "growth"])
def test_real_load_is_left_alone(result, name):
    assert result.current_power[name].equals(result.study.power[name])


def test_a_flat_customer_is_restated_flat(result, quiet):
    assert result.normal_power.d.equals(result.study.power.d)
    assert peaks(result.current_power.d) == pytest.approx(peaks(quiet.d + 10), rel=0.05)
    assert result.projects.rows().set_index("receivers").kind[[("d",)]].tolist() == ["flat load"]


def test_a_project_is_one_row_with_its_stages_and_partners(result, quiet):
    (row,) = result.projects.rows().query("donor == 'f'").itertuples()
    assert (row.receivers, row.stages, row.kind) == (("g",), 5, "project")
    assert row.moved_mw == pytest.approx(0.3 * quiet.f.mean(), rel=0.06)
    assert row.flat_share < 0.15
    stages = result.stages.query("id == @row.id and substation == 'g'")
    assert ((stages.time - quiet.index[0]) / pd.Timedelta(days=1)).tolist() == pytest.approx(STAGES, abs=0.5)
    assert stages.mw.sum() == pytest.approx(result.projects.legs.query("id == @row.id and substation == 'g'").mw.item())
    assert stages.mw.sum() == pytest.approx(0.3 * quiet.f.mean(), rel=0.06)
    assert peaks(result.current_power.f) == pytest.approx(peaks(0.7 * quiet.f), rel=0.03)


def test_a_return_after_fourteen_months_is_not_put_back(result, quiet):
    pair, since = ["i", "j"], slice(731 * DAY, None)
    assert result.normal_power[pair].iloc[since].equals(result.study.power[pair].iloc[since])
    assert np.allclose(result.current_power[pair].iloc[: 299 * DAY], quiet[pair].iloc[: 299 * DAY], atol=1e-3)
    assert peaks(result.current_power[pair]) == pytest.approx(peaks(quiet[pair]), rel=0.03)


def test_growth_is_what_is_left_once_projects_are_restated(result):
    growth = result.growth.set_index("substation")
    assert growth.growth["l"] == pytest.approx(0.04, abs=0.006)
    assert growth.growth_low["l"] < growth.growth["l"] < growth.growth_high["l"]
    assert growth.growth[list("adfg")].abs().max() < 0.012


def replaced(chain, seed, share, absent, days=(200, 230, 270), length=420):
    """Six substations, in which f takes a share of e in stages and has no load of its own."""
    power = chain.readings(length, count=6, seed=seed)
    whole, on = power.e.copy(), staged(days, length)
    power["f"], power["e"] = (share * on * whole).where(on > 0, absent), (1 - share * on) * whole
    if share == 1:
        power.loc[on == 1, "e"] = absent
    return power, whole


@settings(max_examples=8)
@given(st.integers(0, 99), st.sampled_from([0.4, 0.7, 1]), st.sampled_from([0, np.nan]))
def test_current_power_conserves_load_across_an_opening_and_a_closing(chain, seed, share, absent):
    power, whole = replaced(chain, seed, share, absent)
    result = screen(chain.study(power))
    assert np.allclose(result.current_power[["e", "f"]].sum(axis=1, skipna=False), whole, rtol=1e-4)
    assert result.current_power.f.mean() == pytest.approx(share * whole.mean(), rel=0.04)
    assert not len(result.in_force)


def test_a_cut_over_that_is_still_under_way_is_not_undone(chain):
    power, _ = replaced(chain, 0, 0.6, np.nan, days=(380, 400, 412))
    result = screen(chain.study(power))
    assert result.normal_power.f.equals(result.study.power.f)
    assert not len(result.in_force)


def test_a_late_meter_gets_no_past_and_an_early_end_wipes_none(chain):
    power = chain.readings(420, count=6)
    power.iloc[: 100 * DAY, 2], power.iloc[330 * DAY :, 3] = np.nan, np.nan
    result = screen(chain.study(power))
    assert result.current_power.equals(result.study.power)


def test_a_substation_with_no_readings_at_the_time_is_not_named_as_a_donor(chain):
    power = chain.moved(chain.readings(300, count=6), 50 * DAY, 55 * DAY, None, "b", 0.3)
    power.iloc[: 150 * DAY, 2] = np.nan
    rows = screen(chain.study(power)).candidates.rows()
    assert not (rows.donor == "c")[rows.end < power.index[140 * DAY]].any()


def test_a_stated_replacement_takes_all_of_the_old_load_before_it_has_moved(chain):
    power, whole = replaced(chain, 0, 0.3, np.nan, days=(390,))
    result = screen(make_study(power, "UTC", substations=pd.DataFrame({"id": ["e"], "Replaced by": ["F"]})))
    assert np.allclose(result.current_power.f, whole, rtol=1e-4)
    assert (result.current_power.e == 0).all()
    assert result.projects.rows()[["donor", "receivers", "kind"]].to_numpy().tolist() == [["e", ("f",), "replacement"]]


def test_replacements_may_not_go_round_in_a_circle(chain):
    table = pd.DataFrame({"id": ["a", "b"], "replaced_by": ["b", "a"]})
    with pytest.raises(LscError, match="leads back"):
        make_study(chain.readings(10, count=3), "UTC", substations=table)


def test_a_rejected_shift_is_not_restated(chain, tmp_path):
    study = chain.study(chain.moved(chain.readings(300, count=6), 150 * DAY, None, "a", "b", 0.3), folder=tmp_path)
    first = screen(study)
    assert len(first.projects) == 1
    record_decision(study, "rejected", first.shifts)
    assert screen(study).current_power.equals(study.power)


def test_the_setting_decides_how_soon_an_open_shift_is_left_in(chain):
    study = chain.study(chain.moved(chain.readings(300, count=6), 230 * DAY, None, "a", "b", 0.3))
    (soon,), (late,) = (
        screen(replace(study, settles_after_days=days)).shifts.events.itertuples() for days in (45, 365)
    )
    assert (soon.permanent, soon.undone, round(soon.permanent_chance, 2)) == (True, False, 0.71)
    assert (late.permanent, late.undone) == (False, True)


def test_the_simulators_lasting_changes_are_mostly_restated():
    simulation = simulate(seed=5, substations=16, years=3, transfers=False, lasting_changes=True)
    result, truth = screen(simulation.study), simulation.current_power
    readings, current = ((power - truth).abs().sum(axis=None) for power in (result.study.power, result.current_power))
    assert current < 0.4 * readings


@given(st.lists(st.integers(-5, 5), min_size=1, max_size=8), st.floats(0.1, 20))
def test_the_best_cuts_agree_with_trying_them_all(numbers, penalty):
    values = np.array(numbers, float)

    def cost(cuts):
        return sum(values[a:b].var() * (b - a) + penalty for a, b in pairwise([0, *cuts, len(values)]))

    every_way = (cuts for count in range(len(values)) for cuts in combinations(range(1, len(values)), count))
    assert cost(best_cuts(values, penalty)) == pytest.approx(min(map(cost, every_way)))


def test_own_season_holds_what_recurs_and_not_a_step_or_a_single_spell():
    day = np.arange(4 * 365)
    season = 5.0 * np.isin(day % 365, range(100, 160))
    level = 10 + season + 3 * (day > 900) + 4 * np.isin(day, range(250, 290))
    assert own_season(level) == pytest.approx(season, abs=0.01)


def test_a_surge_at_crows_nest_is_not_scaled_up_by_a_later_project(shared_data):
    study = load_study(shared_data / "ausgrid-north")
    rows = slice(*study.times.searchsorted(pd.to_datetime(["2016-05-01", "2019-05-01"], utc=True)))
    found = screen(study.subset(rows=rows)).peaks.set_index(["substation", "year"]).loc["Crows Nest"]
    # The measured peak is a surge of two hours. The load that came later was 16 MW at its own peak.
    assert found.current_peak["2017"] < found.measured_peak["2017"] + 16
    assert "next highest days" in found.review["2017"]
    assert found.current_low["2017"] < 1.25 * found.measured_peak[["2018", "2019"]].max()
