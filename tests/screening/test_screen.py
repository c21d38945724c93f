import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from lsc_helpers import LscError
from lsc_helpers.history.screen import screen
from lsc_helpers.screening.columns import COLUMNS
from lsc_helpers.screening.links import find_links
from lsc_helpers.screening.screener import fit_screener
from lsc_helpers.screening.trials import Trials
from lsc_helpers.shifts.injection import Route, make_injection
from lsc_helpers.shifts.tables import FAULT, ONE_SIDED, TRANSFER, Shifts
from lsc_helpers.study.model import CLOSURE_COLUMNS, build_study

pytestmark = pytest.mark.xdist_group("screen")
DAY = 48


@pytest.mark.parametrize(
    "name",
    [
        "transfer",
        "short",
        "long",
        "inside the long one",
        "first stage",
        "second stage",
        "one-sided",
        "open",
        "lost customer",
    ],
)
def test_each_kind_of_shift_is_one_row_with_its_legs(study, result, planted, starting_at, name):
    start, end, legs = planted[name]
    shift = starting_at(result.shifts, start)
    event = shift.events.iloc[0]
    assert pd.isna(event.end) if end is None else abs(event.end - study.times[end]) <= pd.Timedelta("1h")
    found = dict(zip(study.ids.get_indexer(shift.legs.substation), shift.legs.mw, strict=True))
    assert found == pytest.approx(legs, rel=0.25)
    assert event.kind == (TRANSFER if len(legs) > 1 else ONE_SIDED)
    assert event.moved_mw_low < event.moved_mw < event.moved_mw_high
    assert event.undone == (name != "lost customer")
    assert event.provisional == (name == "open")


def test_a_zero_is_a_transfer_with_a_receiver_and_a_fault_without(result, starting_at):
    whole, outage = (starting_at(result.shifts, day * DAY).rows().iloc[0] for day in (170, 185))
    assert (whole.donor, whole.receivers, whole.kind) == ("a;b", ("=1+1",), TRANSFER)
    assert (outage.donor, outage.kind) == ("D", FAULT)


def test_nothing_else_raises_an_alarm_not_even_a_fleet_wide_step(result, planted):
    assert len(result.shifts) == len(planted) + 2


def test_a_quiet_network_raises_no_alarm(study, normal):
    assert len(screen(build_study(normal, "UTC", neighbours=study.neighbours)).shifts) == 0


def test_normal_power_undoes_the_shifts_and_touches_nothing_else(study, result, normal):
    returning = study.ids[:5]
    before, after = ((each - normal)[returning].abs().sum(axis=None) for each in (study.power, result.normal_power))
    assert after < 0.15 * before
    assert result.normal_power[result.flags == "measured"].equals(study.power[result.flags == "measured"])
    assert (result.flags == "missing").equals(study.power.isna())
    assert (result.flags.F.iloc[215 * DAY :] == "measured").all()


def test_switched_power_is_what_the_recipient_was_relieved_of(study, result):
    switched = result.switched_power
    first = switched[(switched.recipient_time_series_id == "a;b") & (switched.time <= study.times[30 * DAY])]
    assert set(first.donor_time_series_id) == {"=1+1"}
    assert np.allclose(
        first.switched_power_MW_mean,
        (study.power - result.normal_power)["a;b"][first.time - pd.Timedelta("30min")],
        atol=1e-5,
    )
    assert (switched.switched_power_MW_mean > 0).all()
    assert switched.recipient_time_series_id.isna().any()


def test_a_budget_sets_the_number_of_alarms(study):
    assert [len(screen(study, budget=budget).shifts) for budget in (0, 1, 5)] == [0, 4, 20]
    with pytest.raises(LscError, match="not both"):
        screen(study, budget=1, threshold=0)


def test_links_are_learnt_from_mirror_steps_or_taken_from_coordinates(study):
    unlinked = replace(study, neighbours=None)
    links, source = find_links(unlinked)
    learnt, given = (set(zip(each.a, each.b, strict=True)) for each in (links, study.neighbours))
    assert source == "mirror steps"
    assert {("D", "E"), ("E", "F"), ("a;b", "C")} <= learnt <= given
    placed = study.substations.assign(latitude=50 + np.arange(6) / 10, longitude=0.0)
    links, source = find_links(replace(unlinked, substations=placed))
    assert (source, len(links)) == ("coordinates", 14)


def test_one_substation_and_two_months_are_enough(study, starting_at):
    alone = screen(study.subset(study.ids[:1], slice(60 * DAY)))
    assert starting_at(alone.shifts, 20 * DAY + 20).events.kind[0] == ONE_SIDED
    with pytest.raises(LscError, match="needs 7 days"):
        screen(study.subset(rows=slice(3 * DAY)))


def test_a_what_if_is_caught_when_large_and_missed_when_tiny(study, result):
    trials, route = Trials(study, result.screener), Route(0, (1,), (1.0,))
    caught = []
    for share in (0.2, 0.002):
        injection = make_injection(np.random.default_rng(0), study.power.to_numpy(), route, 90 * DAY, 93 * DAY, share)
        caught.append(bool((trials.what_if(injection).events.score > result.threshold).any()))
    assert caught == [True, False]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"study": pd.DataFrame()}, r"make_study\(power, timezone\)"),
        ({"study": "absent.yml"}, "absent.yml"),
        ({"budget": "3"}, "budget is '3', which is not a number"),
        ({"threshold": True}, "threshold is True"),
        ({"previous": "results"}, "what `screen` returned"),
    ],
)
def test_a_wrong_argument_says_what_to_give(study, arguments, message):
    with pytest.raises(LscError, match=message):
        screen(**{"study": study, **arguments})


def test_an_earlier_result_can_be_given_whole(study, result):
    renamed = Shifts(*(each.assign(id="old " + each.id) for each in (result.memory.events, result.memory.legs)))
    again = screen(study, previous=replace(result, memory=renamed))
    assert again.shifts.events.id.tolist() == ("old " + result.shifts.events.id).tolist()


def test_a_study_file_can_be_given_by_its_path(normal, tmp_path):
    normal.iloc[: 10 * DAY, 2:4].rename_axis("time").to_csv(tmp_path / "power.csv")
    (tmp_path / "study.yml").write_text("timezone: UTC\npower: power.csv\n")
    assert screen(str(tmp_path / "study.yml")).study.ids.tolist() == ["C", "D"]


def test_a_screen_displays_its_leading_shifts_with_names_escaped(result):
    page = replace(result, study=replace(result.study, name="<b>"))._repr_html_()
    assert f"Screen of &lt;b&gt;: {len(result.shifts)} of {len(result.candidates)} candidates" in page
    assert result.shifts.events.id[0] in page


def test_an_alarm_is_explained_from_its_odds_to_its_score(result, planted, starting_at):
    transfer = starting_at(result.shifts, planted["transfer"][0]).events.iloc[0]
    explained = result.explain(transfer.id)
    assert explained.index[:5].tolist() == ["step at =1+1", "step at a;b", "step at C", "onset", "return"]
    assert explained.value[:3].tolist() == pytest.approx([-2, 1.4, 0.6], rel=0.25)
    assert explained.value["score"] == pytest.approx(transfer.score)
    assert explained.value["second_edge"] > 5
    assert np.exp(explained.value["log_days"]) == pytest.approx(3.7, abs=0.1)
    assert explained.meaning.str.len().gt(0).all()
    with pytest.raises(LscError, match=f"Did you mean '{re.escape(transfer.id)}'"):
        result.explain(transfer.id[1:])


def test_the_rules_in_an_explanation_add_up_to_the_score(result):
    for shift_id in result.candidates.events.id[result.candidates.events.kind == FAULT]:
        values = result.explain(shift_id).value
        assert values["calibrated"] + values.filter(like="rule: ").sum() == pytest.approx(values["score"])


def test_every_column_is_declared_and_every_declared_one_exists(study):
    logged = pd.DataFrame([("C1", 1, "C", "D", *study.times[[500, 700]])], columns=CLOSURE_COLUMNS)
    assert set(fit_screener(replace(study.subset(rows=slice(60 * DAY)), closures=logged)).table) == {*COLUMNS, "id"}


def test_an_explanation_keeps_the_logs_lift_apart_from_the_rankers_odds(study, planted, starting_at):
    start, end, _ = planted["short"]
    logged = pd.DataFrame([("C1", 1, "D", "E", *study.times[[start, end]])], columns=CLOSURE_COLUMNS)
    result = screen(replace(study.subset(rows=slice(60 * DAY)), closures=logged))
    values = result.explain(starting_at(result.shifts, start).events.id[0]).value
    assert np.exp(values["lift"]) == pytest.approx(1500, rel=1e-3)
    assert values["first_odds"] + values["lift"] == pytest.approx(values["odds"], abs=0.5)
