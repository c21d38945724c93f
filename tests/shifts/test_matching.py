from dataclasses import replace

import pandas as pd
import pytest

from lsc_helpers.shifts.log import explaining_closures
from lsc_helpers.shifts.matching import is_found, overlaps, true_pairs
from lsc_helpers.shifts.tables import ONE_SIDED, TRANSFER, shifts_from_rows


def at(hours):
    return pd.NaT if hours is None else pd.Timestamp("2022-03-01", tz="UTC") + pd.Timedelta(hours=hours)


def shift(start, end, donor="a", receivers=()):
    row = {"start": at(start), "end": at(end), "donor": donor, "receivers": receivers, "moved_mw": 2.0}
    return shifts_from_rows(pd.DataFrame([row]))


@pytest.mark.parametrize(
    ("found", "expected"),
    [((2, 110), True), ((2.5, 100), False), ((0, 110.5), False), ((0, 100, "b"), True), ((0, 100, "c"), False)],
)
def test_found_needs_a_shared_substation_and_both_edges(found, expected):
    assert is_found(shift(*found), shift(0, 100, "a", ("b",)), at(500)).tolist() == [expected]


def test_a_short_shift_has_six_hours_at_its_end_and_an_open_one_ends_with_the_record():
    assert [is_found(shift(0, end), shift(0, 10), at(500))[0] for end in (16, 16.5)] == [True, False]
    assert is_found(shift(0, None), shift(0, 480), at(500))[0]
    assert overlaps(shift(0, 30), shift(20, 40), at(500)).overlap.tolist() == [0.25]


def test_rows_and_legs_say_the_same():
    shifts = shift(0, 5, "a", ("b;c", "d"))
    assert shifts.legs.mw.tolist() == [-2, 1, 1]
    assert shifts.rows()[["donor", "receivers", "kind"]].to_numpy().tolist() == [["a", ("b;c", "d"), TRANSFER]]
    assert shift(0, 5, "", ("b",)).events.kind[0] == ONE_SIDED


def test_a_shift_names_the_closure_that_fits_it_best(small_study):
    name = small_study.ids[0]
    spans = {"brief": (23, 23.5), "whole": (22, 70), "later": (200, 300)}
    rows = [(key, 1, name, "", at(start), at(end)) for key, (start, end) in spans.items()]
    study = replace(small_study, closures=pd.DataFrame(rows, columns=small_study.closures.columns))
    named = [explaining_closures(shift(*span, name), study)[0] for span in ((25, 71), (100, 150), (230, 260))]
    assert named == ["whole", "unlogged", "unlogged"]
    assert explaining_closures(shift(25, 71, name), replace(study, closures=None))[0] == ""


def test_an_alarm_is_true_if_it_matches_or_shares_half_the_time():
    def is_true(found, truth):
        return len(true_pairs(shift(*found), shift(*truth), at(500)))

    assert [is_true((0, 2), (2, 4)), is_true((0, 100), (50, 100)), is_true((0, 100), (51, 100))] == [1, 1, 0]
