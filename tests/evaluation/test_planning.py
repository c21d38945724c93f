import numpy as np
import pandas as pd
import pytest

from lsc_helpers.evaluation.planning import energy_by_link, energy_by_substation, explaining_closure, yearly_figures
from lsc_helpers.shifts.tables import make_shifts
from lsc_helpers.study.model import make_study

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


def study_with(closures=None):
    power = NORMAL.copy()
    for leg in SHIFTS.timed_legs().itertuples():
        power.loc[(leg.start <= TIMES) & ~(leg.end <= TIMES), leg.substation] += leg.mw
    return make_study(power, "UTC", closures=closures)


def test_energy_counts_an_open_shift_to_the_end_of_the_readings():
    assert energy_by_substation(SHIFTS, study_with()).to_dict() == {"A": 46, "B": 36, "C": 0}
    assert energy_by_link(SHIFTS, study_with()).to_dict("records") == [{"a": "A", "b": "B", "mwh": 36}]


def test_yearly_figures_split_a_shift_at_new_year_and_name_it():
    yearly = yearly_figures(study_with(), NORMAL, SHIFTS).set_index(["substation", "year"])
    change = yearly.measured_mwh - yearly.corrected_mwh
    assert change.tolist() == [24, 12 - 10, -24, -12, 0, 0]
    assert yearly.measured_peak.tolist() == [13, 13, 11, 11, 11, 11]
    assert (yearly.corrected_peak == 11).all()
    assert yearly.peak_shift.tolist() == ["new year", "new year", "", "", "", ""]
    assert yearly.energy_shift.tolist() == ["new year"] * 4 + [""] * 2
    assert yearly.coverage["C"].tolist() == pytest.approx([2 / 365, 2 / 366])


@pytest.mark.parametrize(
    ("side", "start", "end", "explained"),
    [
        ("B", "2023-12-31 10:00", "2023-12-31 13:00", ["C1", ""]),
        ("A", "2023-12-30 00:00", "2024-01-01 07:00", ["C1", ""]),
        ("A", "2023-12-30 00:00", "2024-01-03 00:00", ["", ""]),
        ("C", "2023-12-31 12:00", "2024-01-01 06:00", ["", ""]),
    ],
)
def test_a_closure_explains_a_shift_only_at_its_substations_and_near_an_edge(side, start, end, explained):
    edges = {"start": pd.Timestamp(start, tz="UTC"), "end": pd.Timestamp(end, tz="UTC")}
    closures = pd.DataFrame([{"id": "C1", "operation": 1, "side_a": side, "side_b": "", **edges}])
    assert explaining_closure(SHIFTS, study_with(closures), pd.Timedelta("3h")).tolist() == explained


def test_no_shifts_and_no_log():
    study, none = study_with(), make_shifts()
    assert explaining_closure(SHIFTS, study, pd.Timedelta("3h")).tolist() == ["", ""]
    assert explaining_closure(none, study, pd.Timedelta("3h")).empty
    assert energy_by_link(none, study).empty
    assert set(yearly_figures(study, study.power, none).peak_shift) == {""}
