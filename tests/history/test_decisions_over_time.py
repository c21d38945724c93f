"""Any sequence of deciding, undoing, revising the readings and rerunning, against a plain model of what must hold."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule

from lsc_helpers.history.decision_log import read_log, record_decision, undo_decision
from lsc_helpers.history.decisions import apply_decisions
from lsc_helpers.history.identity import same_shifts
from lsc_helpers.screening.events import lasting_ids
from lsc_helpers.shifts.tables import Shifts, shifts_from_rows
from lsc_helpers.study.model import build_study

TIMES = pd.date_range("2024-01-01", periods=20 * 48, freq="30min", tz="UTC")
STUDY = build_study(pd.DataFrame({name: 30.0 + TIMES.hour + place for place, name in enumerate("abc")}, TIMES), "UTC")
# Start, end, donor, receiver and MW. The first two begin together, and a revision can move them over midnight.
EVENTS = [(98, 200, "a", "b", 11.0), (98, 110, "a", "b", 0.65), (400, None, "b", "c", 4.0)]
UNTOUCHED = {"status": "unreviewed", "note": "", "mw": None}
events = st.integers(0, len(EVENTS) - 1)


def shifts(*rows):
    table = pd.DataFrame(rows, columns=["start", "end", "donor", "receivers", "moved_mw", "score"])
    times = {edge: TIMES[0] + pd.to_timedelta(30 * table[edge].astype(float), "min") for edge in ("start", "end")}
    table = table.assign(**times, receivers=table.receivers.map(tuple), chance=0.5, permanent=False, source="readings")
    return shifts_from_rows(table.assign(id=lasting_ids(table.start, table.donor, "UTC")))


class Reviewing(RuleBasedStateMachine):
    """A stand-in screen finds the events. Each one's score is its number, which the decisions never look at."""

    def __init__(self):
        super().__init__()
        self.folder = TemporaryDirectory()
        self.study = replace(STUDY, folder=Path(self.folder.name))
        self.slips, self.scale, self.hidden, self.case = [0] * len(EVENTS), 1.0, None, str.lower
        self.states, self.saved, self.rows = [[UNTOUCHED] for _ in EVENTS], [], 0
        self.names = {}

    def teardown(self):
        self.folder.cleanup()

    @initialize()
    def rerun(self):
        found = [
            (start + self.slips[number], end, self.case(donor), self.case(receiver), mw * self.scale, number)
            for number, (start, end, donor, receiver, mw) in enumerate(EVENTS)
            if number != self.hidden
        ]
        self.study = replace(self.study, power=STUDY.power.rename(columns=self.case))
        self.result, unplaced = apply_decisions(shifts(*found), self.study)
        table = self.result.events
        decided = {number for number, states in enumerate(self.states) if states[-1] != UNTOUCHED}
        assert table.id.is_unique
        assert len(table) == len(found) + (self.hidden in decided)
        assert unplaced.id.tolist() == [self.names[number] for number in decided & {self.hidden}]
        for number in decided | {each[-1] for each in found}:
            (event,) = table[table.score.isna() if number == self.hidden else table.score == number].itertuples()
            state = self.states[number][-1]
            assert (event.status, event.note) == (state["status"], state["note"])
            assert number not in decided or event.id == self.names[number]
            if state["mw"] or number != self.hidden:
                assert event.moved_mw == pytest.approx(state["mw"] or EVENTS[number][-1] * self.scale)

    @rule(
        number=events,
        status=st.sampled_from(["accepted", "rejected", "permanent", "corrected", "unreviewed", None]),
        note=st.sampled_from([None, "=1, 'a'", "NA"]),
    )
    def decide(self, number, status, note):
        shown = shift = self.result.where(self.result.events.score == number)
        if not len(shown):
            return
        state = UNTOUCHED if status == "unreviewed" else self.states[number][-1]
        state = state | {key: value for key, value in {"status": status, "note": note}.items() if value}
        if status == "corrected":
            state["mw"] = mw = round(EVENTS[number][-1] * (1.2 + self.rows / 100), 3)
            shift = Shifts(shown.events.assign(moved_mw=mw), shown.legs.assign(mw=[-mw, mw]))
        name = record_decision(self.study, status, shift, shown, note, seen=self.rows)
        self.saved.append((number, name, self.rows, self.names.get(number)))
        self.names[number] = name
        self.states[number].append(state)
        self.rows += 1
        self.rerun()

    @precondition(lambda self: self.saved)
    @rule()
    def undo(self):
        number, name, place, self.names[number] = self.saved.pop()
        undo_decision(self.study, name, place)
        self.states[number].pop()
        self.rows += 1
        assert len(read_log(self.study)) == self.rows
        self.rerun()

    @precondition(lambda self: self.saved)
    @rule(
        number=events,
        slip=st.sampled_from([-6, 0, 2]),
        scale=st.sampled_from([0.8, 1.2]),
        hidden=st.none() | events,
        case=st.sampled_from([str.lower, str.upper]),
    )
    def revise(self, number, slip, scale, hidden, case):
        self.slips[number], self.scale, self.hidden, self.case = slip, scale, hidden, case
        self.rerun()


TestReviewing = Reviewing.TestCase
TestReviewing.settings = settings(max_examples=8, stateful_step_count=12)


@pytest.mark.parametrize(
    ("later", "is_same"),
    [
        ((92, 200, "a", "b", 10.0), True),
        ((98, None, "a", "", 12.0), True),
        ((98, 110, "a", "b", 0.65), False),
        ((98, 200, "b", "a", 11.0), False),
        ((98, 200, "c", "b", 11.0), False),
        ((160, 200, "a", "b", 11.0), False),
    ],
    ids=["earlier", "never returns", "far smaller", "the reverse", "another donor", "a later stage"],
)
def test_which_shifts_are_one_event(later, is_same):
    assert len(same_shifts(shifts((*EVENTS[0], 0)), shifts((*later, 0)), STUDY)) == is_same


def test_an_alarm_keeps_its_event_from_a_closer_candidate_that_raised_none():
    earlier = shifts((98, 200, "a", "b", 6.0, 1), (98, 200, "a", "b", 10.0, -1))
    earlier = Shifts(earlier.events.assign(alarm=[True, False]), earlier.legs)
    assert list(same_shifts(earlier, shifts((*EVENTS[0], 0)), STUDY).index) == ["20240103-a"]


def test_a_decision_keeps_its_id_from_a_small_shift_that_begins_where_it_did(tmp_path):
    study = replace(STUDY, folder=tmp_path)
    record_decision(study, "accepted", shifts((*EVENTS[0], 0)))
    events = apply_decisions(shifts((92, 200, "a", "b", 11.0, 2), (*EVENTS[1], 1)), study)[0].events
    assert events[["id", "status", "moved_mw"]].to_numpy().tolist() == [
        ["20240103-a", "accepted", 11.0],
        ["20240103-a-2", "unreviewed", 0.65],
    ]
