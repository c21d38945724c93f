"""The restored history, with the shifts given, so that no test here rests on the screen finding them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lsc_helpers import screen
from lsc_helpers.history.decision_log import record_decision
from lsc_helpers.history.files import in_force_text, write_screen
from lsc_helpers.history.screen import caught_up, revised
from lsc_helpers.history.spans import excess_variance
from lsc_helpers.study.model import CLOSURE_COLUMNS

pytestmark = pytest.mark.xdist_group("history")
DAY, UNSIZED = 48, np.nan


@pytest.fixture(scope="module")
def quiet(chain):
    return chain.readings(90, count=6)


@pytest.fixture(scope="module")
def restore(chain, known_transfers):
    def told(power, *rows, **parts):
        """Rows are (start, end, donor, receivers, MW), in stamps. One with no end is permanent."""
        times = [(power.index[start], end and power.index[end], *rest, not end) for start, end, *rest in rows]
        return screen(chain.study(power, known_transfers=known_transfers(*times), **parts), threshold=np.inf)

    return told


def test_a_part_switched_half_hour_is_undone_by_its_part(chain, quiet, restore):
    power = chain.moved(quiet, 1000, 1200, "a", "b", 0.6)
    power = chain.moved(chain.moved(power, 999, 1000, "a", "b", 0.2), 1200, 1201, "a", "b", 0.45)
    result = restore(power, (1000, 1200, "a", ("b",), UNSIZED))
    assert (result.normal_power - quiet).abs().max(axis=None) < 0.4
    assert result.shifts.events.moved_mw[0] == pytest.approx((quiet.a - power.a).sum() / 200, rel=0.03)
    assert (result.flags.a == "corrected").sum() == 202


def test_the_moved_load_keeps_its_own_shape(quiet, restore):
    feeder = pd.Series(3 + np.cos(np.arange(len(quiet)) * 2 * np.pi / DAY), quiet.index).iloc[1000:1480]
    power = quiet.add(pd.DataFrame({"a": -feeder, "b": feeder}), fill_value=0)
    error = (restore(power, (1000, 1480, "a", ("b",), UNSIZED)).normal_power - quiet).a.iloc[1000:1480]
    assert error.abs().mean() < 0.3 * (feeder - feeder.mean()).abs().mean()


def test_overlapping_shifts_and_their_receivers_are_sized_together(quiet, restore):
    power = quiet.copy()
    for rows, legs in ((slice(1000, 1500), [1, -3, 2, 0]), (slice(1100, 1600), [0, 0, -4, 4])):
        power.iloc[rows, :4] += np.array(legs, float)
    result = restore(power, (1000, 1500, "b", ("a", "c"), UNSIZED), (1100, 1600, "c", ("d",), UNSIZED))
    assert result.shifts.legs.mw.tolist() == pytest.approx([-3, 1, 2, -4, 4], abs=0.2)


def test_a_stated_size_is_the_size_that_is_applied(chain, quiet, restore):
    power = chain.moved(quiet, 1000, 1200, "a", "b", 0.3)
    result = restore(power, (1000, 1200, "a", ("b",), 5.0))
    assert (result.normal_power - power).a.sum() / 200 == pytest.approx(5, rel=1e-3)
    assert result.shifts.events[["moved_mw", "source"]].to_numpy().tolist() == [[5, "known transfers"]]


def test_a_known_transfer_takes_the_place_of_the_screens_own(chain, quiet, known_transfers):
    power = chain.moved(quiet, 1000, 1200, "a", "b", 0.3)
    known = known_transfers((power.index[990], power.index[1210], "a", ("b",), UNSIZED, False))
    assert screen(chain.study(power, known_transfers=known)).shifts.events.source.tolist() == ["known transfers"]


@settings(max_examples=12)
@given(
    st.lists(
        st.tuples(st.integers(100, 3500), st.integers(2, 800), st.integers(0, 4), st.booleans(), st.floats(0.1, 40)),
        min_size=1,
        max_size=5,
    )
)
def test_any_transfers_conserve_load_and_leave_nothing_impossible(quiet, restore, drawn):
    rows = [
        (start, start + stamps if stamps < 700 else None, "abcdef"[at + back], ("abcdef"[at + 1 - back],), mw)
        for start, stamps, at, back, mw in drawn
    ]
    result = restore(quiet, *rows)
    for power in (result.normal_power, result.current_power):
        assert np.allclose(power.sum(axis=1), quiet.sum(axis=1), atol=0.01)
        assert power.min(axis=None) >= 0
    untouched = result.flags == "measured"
    assert result.normal_power[untouched].equals(result.study.power[untouched])


def test_peaks_follow_the_studys_year_and_seasons(chain, quiet, restore):
    power = chain.moved(chain.moved(quiet, 20 * DAY, 22 * DAY, "a", "b", 0.8), 70 * DAY, None, "d", "e", 0.5)
    power.iloc[40 * DAY : 47 * DAY, 5] = np.nan
    moves = (20 * DAY, 22 * DAY, "a", ("b",), UNSIZED), (70 * DAY, None, "d", ("e",), UNSIZED)
    peaks = restore(power, *moves, year_starts=2, seasons={"summer": (12, 1), "late": (2,)}).peaks
    assert peaks[["year", "season"]].drop_duplicates().to_numpy().tolist() == [
        ["2021/2022", "summer"],
        ["2022/2023", "late"],
    ]
    summer, january = peaks[peaks.season == "summer"].set_index("substation"), quiet.loc["2022-01"]
    assert summer.measured_time.b == power.b.loc["2022-01"].idxmax()
    assert summer.normal_peak.b == pytest.approx(january.b.max(), rel=0.02)
    assert summer.normal_shifts.b == summer.current_shifts.b == ("20220121-a-known",)
    assert summer.current_peak.d == pytest.approx(january.d.max() / 2, rel=0.04)
    assert summer.current_low.d < january.d.max() / 2 < summer.current_high.d
    assert (summer.normal_shifts.d, summer.current_shifts.d) == ((), ("20220312-d-known",))
    assert summer.normal_low.c == summer.normal_peak.c == summer.normal_high.c
    assert peaks.query("substation == 'f'").share_read.tolist() == pytest.approx([31 / 62, 21 / 28])


def test_outages_and_masked_readings_are_flagged_and_set_no_peak(chain, quiet):
    power, top = quiet.copy(), int(quiet.a.argmax())
    power.iloc[top - 20 : top + 20, 0] = 0
    power.iloc[2000:2003, 2], power.iloc[2500, 2] = 9000, np.nan
    result = screen(chain.study(power))
    assert [result.flags.a.iloc[top], *result.flags.c.iloc[[2001, 2500]]] == ["outage", "masked", "missing"]
    assert result.peaks.normal_peak[[0, 2]].tolist() == pytest.approx([power.a.max(), quiet.c.max()])


@pytest.mark.parametrize(("ids", "kind"), [(list("123456"), "int32"), (["01", *"23456"], "large_string")])
def test_switched_power_is_stamped_at_the_end_with_whole_numbers_as_ids(chain, quiet, restore, tmp_path, ids, kind):
    power = chain.moved(quiet, 1000, 1200, "a", "b", 0.3).set_axis(ids, axis=1)
    write_screen(restore(power, (1000, 1200, ids[0], (ids[1],), UNSIZED)), tmp_path)
    table = pq.read_table(tmp_path / "switched_power.parquet")
    assert [str(table.schema.field(f"{side}_time_series_id").type) for side in ("donor", "recipient")] == [kind] * 2
    assert table["time"].to_pandas().tolist() == power.index[1001:1201].tolist()


def test_what_is_switched_now_is_printed_and_written(chain, quiet, tmp_path):
    result = screen(chain.study(chain.moved(quiet, 88 * DAY, None, "a", "b", 0.3)))
    write_screen(result, tmp_path)
    assert "MW from a to b, since 2022-03-30 00:00 UTC" in in_force_text(result)
    assert pd.read_csv(tmp_path / "in_force.csv").id.tolist() == ["20220330-a"]
    assert len(pd.read_parquet(tmp_path / "current_power.parquet")) == quiet.size


def test_the_log_brings_out_a_faint_shift_and_invents_none(chain, quiet):
    spans = [(start, start + 150) for start in range(300, 4000, 400)]
    power = quiet
    for start, end in spans[::2]:
        power = chain.moved(power, start, end, "a", None, 0.025)
    rows = [(f"C{n}", n, "a", "", *quiet.index[list(span)]) for n, span in enumerate(spans)]
    blind = screen(chain.study(power))
    logged = screen(replace(blind.study, closures=pd.DataFrame(rows, columns=CLOSURE_COLUMNS)))
    assert set(logged.shifts.events.closure) <= {f"C{n}" for n in range(0, len(spans), 2)}
    assert (logged.shifts.events.source == "log").sum() == len(logged.shifts) - len(blind.shifts) > 0
    pd.testing.assert_frame_equal(logged.screener.candidates.events, blind.screener.candidates.events)


def error_mwh(result, quiet):
    return (result.normal_power - quiet).abs().sum(axis=None) / 2


def test_one_known_day_leaves_the_other_days_of_a_daily_move(chain, quiet, known_transfers):
    power, starts = quiet, range(1000, 1000 + 4 * DAY, DAY)
    for start in starts:
        power = chain.moved(power, start, start + 16, "a", "b", 0.3)
    known = known_transfers((*power.index[[1048, 1064]], "a", ("b",), UNSIZED, False))
    shifts = screen(chain.study(power, known_transfers=known)).shifts.events.sort_values("start")
    assert shifts.source.tolist() == ["readings", "known transfers", "readings", "readings"]


def test_a_transfer_known_by_its_dates_takes_its_hours_from_the_readings(chain, quiet, known_transfers):
    power = chain.moved(quiet, 20 * DAY + 25, 23 * DAY + 30, "a", "b", 0.3)
    known = known_transfers((*power.index[[20 * DAY, 23 * DAY]], "a", ("b",), UNSIZED, False))
    (row,) = screen(chain.study(power, known_transfers=known)).shifts.events.itertuples()
    assert [row.start, row.end] == power.index[[20 * DAY + 25, 23 * DAY + 30]].tolist()


def test_a_transfer_in_force_at_the_first_reading_is_not_undone_backwards(chain, quiet, known_transfers):
    power, span = chain.moved(quiet, 0, 30 * DAY + 9, "a", "b", 0.3), ("2021-12-01 10:00Z", quiet.index[30 * DAY + 9])
    told = screen(chain.study(power, known_transfers=known_transfers((*span, "a", ("b",), UNSIZED, False))))
    assert error_mwh(told, quiet) < 0.15 * (power - quiet).abs().sum(axis=None) / 2
    log = pd.DataFrame([("C1", 1, "a", "b", *map(pd.Timestamp, span))], columns=CLOSURE_COLUMNS)
    logged = screen(chain.study(power, closures=log))
    assert np.allclose(logged.current_power.a, quiet.a, rtol=0.06)


def test_a_stated_total_is_shared_out_by_the_readings(chain, restore):
    # Among very few peers, one receiver's gain would pass into the other's usual power.
    quiet = chain.readings(90, count=12)
    power = chain.moved(chain.moved(quiet, 1000, 1300, "b", "a", 0.3), 1000, 1300, "b", "c", 0.1)
    moved = (power - quiet).iloc[1000:1300].mean()
    legs = restore(power, (1000, 1300, "b", ("a", "c"), -moved.b)).history.moves[0].shares
    assert legs * -moved.b == pytest.approx(moved[["b", "a", "c"]].tolist(), abs=0.2)


def test_a_known_transfer_with_no_readings_has_no_size_and_one_yet_to_end_is_in_force(chain, quiet, known_transfers):
    power = chain.moved(quiet, 88 * DAY + 5, None, "e", "f", 0.3)
    power.iloc[900:1300, :2] = np.nan
    planned = (power.index[88 * DAY + 5], pd.Timestamp("2023-01-01", tz="UTC"), "e", ("f",), UNSIZED, False)
    known = known_transfers((*power.index[[1001, 1201]], "a", ("b",), UNSIZED, False), planned)
    result = screen(chain.study(power, known_transfers=known))
    assert result.shifts.events.moved_mw.isna().tolist() == [True, False]
    assert result.in_force.events.id.tolist() == ["20220330-e-known"]


def test_seasons_with_no_readings_give_an_empty_table(chain, quiet, tmp_path):
    write_screen(screen(chain.study(quiet, seasons={"summer": (6, 7)})), tmp_path)
    assert pd.read_csv(tmp_path / "peaks.csv").normal_peak.empty


@pytest.mark.parametrize(("days", "start", "end"), [(150, 2 * DAY + 9, 5 * DAY), (10, 3 * DAY + 9, 5 * DAY + 9)])
def test_the_calendar_does_not_absorb_a_transfer_on_days_that_it_sees_once(chain, days, start, end):
    (row,) = (
        screen(chain.study(chain.moved(chain.readings(days), start, end, "b", "c", 0.3))).shifts.rows().itertuples()
    )
    assert (row.donor, row.moved_mw) == ("b", pytest.approx(3.6, rel=0.2))


def test_a_revised_result_follows_each_decision_as_a_fresh_screen_does(chain, quiet, tmp_path):
    power = chain.moved(chain.moved(quiet, 1000, 1500, "b", "a", 0.3), 1200, 1700, "b", "c", 0.3)
    study = replace(chain.study(chain.moved(power, 3000, 3300, "e", "f", 0.4)), folder=tmp_path)
    first = result = screen(study)
    assert len(first.shifts) == 3
    for row, status in ((0, "rejected"), (1, "rejected"), (2, "accepted"), (0, "unreviewed"), (1, "unreviewed")):
        record_decision(study, status, first.shifts.where(np.arange(3) == row))
        result, fresh = revised(result, result.threshold), screen(study)
        pd.testing.assert_frame_equal(result.candidates.events, fresh.candidates.events, rtol=0.01)
        pd.testing.assert_frame_equal(result.normal_power, fresh.normal_power, atol=0.02)
        assert result.flags.equals(fresh.flags)
    assert revised(result, np.inf).normal_power.equals(screen(study, threshold=np.inf).normal_power)


def test_a_new_threshold_reaches_each_substation_when_it_is_wanted(chain, quiet, monkeypatch):
    monkeypatch.setattr("lsc_helpers.history.versions.MOST_CHANGES_AT_ONCE", 1)
    study = chain.study(chain.moved(chain.moved(quiet, 1000, 1500, "b", "a", 0.3), 3000, 3300, "e", "f", 0.4))
    first = screen(study)
    partly = revised(first, np.inf, wanted=["a"])
    assert not len(partly.shifts)
    assert set(partly.history.waiting.substation) == {"e", "f"}
    assert partly.normal_power[["a", "b"]].equals(study.power[["a", "b"]])
    assert partly.normal_power.e.equals(first.normal_power.e)
    assert caught_up(partly, ["f"]).normal_power.equals(study.power)
    back = revised(partly, first.threshold, wanted=[])
    assert back.history.waiting.empty
    pd.testing.assert_frame_equal(back.normal_power, first.normal_power, atol=0.02)


def test_a_long_record_is_searched_for_odd_spans_as_a_whole_one_would_be():
    rng, times = np.random.default_rng(0), np.arange(300)
    covariance = np.exp(-np.abs(times[:, None] - times) / 5) + 0.1 * np.eye(300)
    levels = rng.multivariate_normal(np.zeros(300), covariance)
    levels[[0, 63, 64, 299]] += 8
    expected = []
    for span in times:
        others = times != span
        pull = np.linalg.solve(covariance[np.ix_(others, others)], covariance[others, span])
        error, variance = levels[span] - pull @ levels[others], covariance[span, span] - pull @ covariance[others, span]
        expected.append(max(error**2 / 4 - variance, 0))
    assert excess_variance(levels, covariance) == pytest.approx(expected, abs=1e-6)
