"""Choosing among proposals, and the context of the chosen, on tables worked out by hand."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from lsc_helpers.screening.features.context import LEVEL_WINDOWS, with_context
from lsc_helpers.screening.logged import log_lift, logged_spans
from lsc_helpers.screening.models import Network, read_network
from lsc_helpers.screening.selection import select

DAY, LENGTH = 48, 48_000


def proposals(*rows, receiver=1):
    """From (start, end, MW at the onset, MW at the return, odds). Negative MW go from the receiver to substation 0."""
    start, end, mw_in, mw_out, odds = np.array(rows).T
    mw, zeros = np.minimum(abs(mw_in), abs(mw_out)), np.zeros(len(rows), int)
    return {
        "start": start.astype(int),
        "end": end.astype(int),
        "odds": odds,
        "edge_mw": np.abs(np.column_stack([mw_in, mw_out])),
        "members": np.where(mw_in[:, None] > 0, [0, receiver], [receiver, 0]),
        "legs": np.outer(mw, [-1, 1]),
        "blur": np.zeros((len(rows), 2), int),
        **dict.fromkeys(["evidence", "lead", "block", "round", "weaker_edge"], zeros),
        **{f"{span}_in": zeros + 1.0 for span in LEVEL_WINDOWS},
    }


def spans(table):
    chosen = select(table, LENGTH, 99)
    return sorted(zip(chosen["start"].tolist(), chosen["end"].tolist(), strict=True))


def test_the_time_between_two_shifts_is_no_shift_the_other_way():
    table = proposals((100, 200, 5, 5, 3), (300, 400, 5, 5, 2), (200, 300, -5, -5, 1), (400, LENGTH, -5, -5, 1))
    assert spans(table) == [(100, 200), (300, 400)]
    assert select(table, LENGTH, 99)["rival_odds"].tolist() == [-2, -1]


def test_one_open_move_is_chosen_once():
    assert spans(proposals((100, LENGTH, 4.5, 4.5, 3), (103, LENGTH, 4, 4, 2), (97, 900, 4.5, 2, 1))) == [(100, LENGTH)]


def test_stages_share_an_edge_only_while_it_has_room():
    table = proposals((100, 900, 3, 5, 3), (300, 900, 2, 5, 2), (500, 900, 2, 5, 1))
    assert spans(table) == [(100, 900), (300, 900)]


def test_an_edge_in_a_gap_claims_the_whole_gap():
    table = proposals((100, 900, 5, 5, 3), (115, LENGTH, 5, 5, 2))
    assert len(spans(table)) == 2
    table["blur"][0, 0] = 20
    assert spans(table) == [(100, 900)]


def test_near_readings_pool_their_odds():
    chosen = select(proposals((100, 900, 5, 5, 0), (100, 950, 5, 5, 0)), LENGTH, 99)
    assert chosen["pooled_odds"] == pytest.approx([np.log(2)])


def test_a_change_of_level_that_a_likelier_event_explains_is_not_counted_again():
    table = proposals((1000, LENGTH, 4, 4, 30), (1010, LENGTH, 4, 4, 20))
    assert with_context(select(table, LENGTH, 99))["season_left"] == pytest.approx([1, 0])


def test_stops_recur_by_occasion_and_a_run_of_days_is_one_occasion():
    monthly = [(day * DAY, day * DAY + 20, 2, 2, 30) for day in range(16, 200, 32)]
    daily = [(day * DAY, day * DAY + 20, 9, 9, 30) for day in range(240, 245)]
    events = with_context(select(proposals(*monthly, *daily, receiver=-1), LENGTH, 99))
    assert events["recurs"] == pytest.approx([5] * 6 + [0] * 5)
    assert events["same_hours"] == pytest.approx([0] * 6 + [2, 3, 4, 3, 2])


def test_the_log_lifts_a_proposal_only_at_both_of_its_times(logged_chain):
    study = logged_chain(("a", "", "2023-01-03 02:00", "2023-01-05 04:00"))
    table = proposals((101, 199, 1, 1, 0), (105, 200, 1, 1, 0), (100, 300, 1, 1, 0))
    assert np.exp(log_lift(table, logged_spans(study))) == pytest.approx([1500, 50, 1], rel=1e-4)
    elsewhere = replace(study, closures=study.closures.assign(side_a=pd.array(["c"], "str")))
    assert not log_lift(table, logged_spans(elsewhere)).any()


def test_a_network_is_worked_by_hand_and_survives_its_file(tmp_path):
    layers = [np.array([[1.0, -1.0], [0.0, 0.0]]), np.array([[2.0], [3.0], [1.0]])]
    (tmp_path / "n.json").write_text(Network(["x"], np.array([[-1.0, 0.0, 2.0, 0.5]]), [layers]).as_json())
    outputs = read_network(tmp_path / "n.json")({"start": np.zeros(3), "x": np.sinh([1.0, -0.5, 9.0])})
    assert outputs == pytest.approx([5, 4, 9])
