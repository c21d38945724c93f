from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from lsc_helpers import make_study
from lsc_helpers.evaluation.chance import logged_by_chance
from lsc_helpers.experiments.network import ordinary_fortnight
from lsc_helpers.experiments.planning.tables import (
    PlanningParameters,
    counted_peaks,
    energy_by_link,
    energy_by_substation,
    seasonal_figures,
)
from lsc_helpers.history.screen import screen
from lsc_helpers.pages.cells import run_cells
from lsc_helpers.shifts.tables import make_shifts
from lsc_helpers.study.model import build_study

HOUR = pd.Timedelta("1h")
TIMES = pd.date_range("2023-12-30", "2024-01-03", freq="30min", tz="UTC", inclusive="left")
NORMAL = pd.DataFrame(10 + np.arange(len(TIMES))[:, None] % 2 * np.ones(3), TIMES, ["A", "B", "C"])
SHIFTS = make_shifts(
    [
        {"id": "new year", "start": "2023-12-31 12:00", "end": "2024-01-01 06:00", "moved_mw": 2},
        {"id": "open", "start": "2024-01-02 14:00", "end": None, "moved_mw": 1},
    ],
    [
        {"id": "new year", "substation": "B", "mw": -2},
        {"id": "new year", "substation": "A", "mw": 2},
        {"id": "open", "substation": "A", "mw": -1},
    ],
)


def study_with():
    power = NORMAL.copy()
    for leg in SHIFTS.timed_legs().itertuples():
        power.loc[(leg.start <= TIMES) & ~(leg.end <= TIMES), leg.substation] += leg.mw
    return build_study(power, "UTC")


def test_energy_counts_an_open_shift_to_the_end_of_the_readings():
    assert energy_by_substation(SHIFTS, study_with()).to_dict() == {"A": 46, "B": 36, "C": 0}
    assert energy_by_link(SHIFTS, study_with()).to_dict("records") == [{"a": "A", "b": "B", "mwh": 36}]


def test_seasonal_figures_split_a_shift_at_new_year_and_name_it(known_transfers):
    power = pd.DataFrame(10.0, pd.date_range("2023-03-01", periods=48 * 120, freq="30min", tz="UTC"), ["A", "B", "C"])
    power += np.random.default_rng(0).normal(0, 0.001, power.shape)
    power.loc["2023-04-30 12:00":"2023-05-01 05:30", ["A", "B"]] += [2, -2]
    known = known_transfers(("2023-04-30 12:00", "2023-05-01 06:00", "B", ("A",), 2.0, False))
    yearly = seasonal_figures(screen(build_study(power, "UTC", known_transfers=known, year_starts=5), threshold=99))
    assert set(yearly.substation[:2]) == {"A"}
    yearly = yearly.sort_index()
    assert yearly.peak_change[:2].tolist() == pytest.approx([-2 / 12] * 2, abs=0.001)
    assert yearly.period.tolist() == ["2022/2023", "2023/2024"] * 3
    assert (yearly.measured_mwh - yearly.normal_mwh).tolist() == pytest.approx([24, 12, -24, -12, 0, 0], abs=0.1)
    assert yearly.measured_peak.tolist() == pytest.approx([12, 12, 10, 10, 10, 10], abs=0.01)
    assert yearly.normal_peak.tolist() == pytest.approx([10] * 6, abs=0.01)
    assert yearly.peak_shift[[0, 1, 4, 5]].tolist() == ["20230430-B-known"] * 2 + [""] * 2
    assert yearly.energy_shift.tolist() == ["20230430-B-known"] * 4 + [""] * 2
    assert yearly.share_read[4:].tolist() == pytest.approx([61 / 365, 59 / 366])


def test_a_log_that_closes_every_week_explains_a_shift_by_chance(small_study):
    starts = pd.date_range(small_study.times[0], small_study.times[-1], freq="7D")
    sides = {"side_a": small_study.ids[0], "side_b": ""}
    closures = pd.DataFrame({"id": starts.astype(str), "operation": 1, **sides, "start": starts, "end": starts + HOUR})
    events = [{"id": f"day {day}", "start": starts[20] + day * 24 * HOUR, "moved_mw": 1} for day in (0, 3)]
    legs = [{"id": event["id"], "substation": sides["side_a"], "mw": -1} for event in events]
    shifts = make_shifts([{**event, "end": event["start"] + HOUR} for event in events], legs)
    assert logged_by_chance(shifts, replace(small_study, closures=closures)) == 0.5


def test_no_shifts(small_study):
    study, none = study_with(), make_shifts()
    assert energy_by_link(none, study).empty
    assert set(seasonal_figures(screen(small_study, threshold=99)).peak_shift) == {""}


def test_an_ordinary_fortnight_holds_no_listed_shift():
    times = pd.date_range("2024-01-01", periods=5 * 672, freq="30min", tz="UTC")
    residual = pd.Series(np.repeat([1.0, 2, 3, 4, 5], 672), times)

    def chosen(*periods):
        return ordinary_fortnight(
            residual, pd.DataFrame([times[list(rows)] for rows in periods], columns=["start", "end"])
        )

    assert chosen((0, 1), (3000, 3001)) == slice(2 * 672, 3 * 672)
    assert chosen((600, 1400), (2800, 2801)) == slice(3 * 672, 4 * 672)
    assert chosen((0, 3000)) is None


@pytest.mark.parametrize(("change", "verdict"), [(-0.03, "Yes: 1 peak"), (-0.01, "Not the peaks")])
def test_the_answer_quotes_no_part_years_energy_and_counts_no_barely_read_peak(answer_of, change, verdict):
    figures = pd.DataFrame(
        {
            "substation": ["Scant", "Half", "Whole"],
            "share_read": [0.1, 0.6, 0.99],
            "peak_change": [-0.5, change, 0],
            "energy_change": [0.3, 0.2, 0.011],
        }
    ).assign(period="2024", unit="MW", measured_peak=10, normal_peak=9, current_change=0)
    counted = counted_peaks(figures, PlanningParameters.load("planning"))
    answer = answer_of("planning", by_energy=figures, counted=counted, totals=SimpleNamespace(log=""), rated=[])
    assert answer["verdict"] == verdict
    assert "energy is +1.1%" in answer["html"]
    assert ("60% of which was read" in answer["html"]) == (change == -0.03)


def test_the_outlook_finds_growth_the_severe_peak_and_the_year_that_headroom_runs_out(chain):
    """Load grows 5% a year, and 2% for each degree over 20. Thirty summers' hottest days are 21 to 50 degrees."""
    days = pd.date_range("1996-01-01", "2025-12-31")
    highest = pd.Series(15 + np.random.default_rng(0).uniform(0, 8, len(days)), days)
    highest[(days.month == 7) & (days.day == 15)] = np.random.default_rng(1).permutation(np.arange(21.0, 51))
    power = chain.readings(4 * 365, 5, noise=0.002)
    heat = 1.02 ** (highest.reindex(power.index.tz_localize(None).normalize()).to_numpy() - 20).clip(0)
    level = 10 * 1.05 ** (np.arange(len(power)) / 48 / 365.25)
    power = 0.02 * power + (level * heat)[:, None]
    study = make_study(
        power,
        "UTC",
        weather=pd.DataFrame({"temperature": highest.set_axis(days + pd.Timedelta("12h"))}),
        substations=pd.DataFrame({"id": ["a"], "rating": [23]}),
    )
    plan = run_cells("planning", "outlook", study=study, result=screen(study, threshold=99))["plans"].iloc[0]
    now = 10 * 1.05**3.55
    assert plan.growth.value == pytest.approx(0.05, abs=0.005)
    assert [plan.peak_50, plan.peak_10] == pytest.approx([now * 1.02**15.5, now * 1.02**27], rel=0.06)
    assert plan.runs_out == 2025 + np.ceil(np.log(23 / plan.peak_10) / np.log1p(plan.growth.value)) > 2025
