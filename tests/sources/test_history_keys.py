"""The keys that shape the restored history: the year, its seasons, and known transfers."""

import numpy as np
import pandas as pd
import pytest

from lsc_helpers.runtime.errors import LscError
from lsc_helpers.sources.frames import make_study
from lsc_helpers.sources.load import load_simulation, load_study
from lsc_helpers.sources.simulator.export import export_study

PLAIN = "timezone: UTC\npower: power.csv\n"
SOUTHERN = "permanent_after_days: 90\nyear_starts: April\nseasons: {summer: [dec, January, 2], mild: [04, Sept]}\n"
SOUTHERN_READ = (90, 4, {"summer": (12, 1, 2), "mild": (4, 9)})


def settings(study):
    return study.permanent_after_days, study.year_starts, study.seasons


def test_defaults(folder):
    study = folder.load()
    assert (settings(study), study.known_transfers) == ((365, 1, {}), None)


def test_months_are_numbers_or_names(folder):
    study = load_study(folder.write("study.yml", PLAIN + SOUTHERN))
    assert settings(study) == settings(study.subset(["Birch"])) == SOUTHERN_READ


def test_a_season_may_be_one_month_or_all_of_them(folder):
    seasons = folder.load(seasons={"harvest": "March", "all": list(range(1, 13))}).seasons
    assert seasons == {"harvest": (3,), "all": tuple(range(1, 13))}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("permanent_after_days: 29", "'permanent_after_days' should be greater than or equal to 30"),
        ("permanent_after_days: 731", "'permanent_after_days' should be less than or equal to 730"),
        ("year_starts: 13", "'year_starts': '13' is not a month. Give a number from 1 to 12"),
        ("year_starts: Ju", "'Ju' is not a month"),
        ("seasons: {winter: Jun-Aug}", "'seasons.winter': 'Jun-Aug' is not a month"),
        ("seasons: {winter: []}", "'seasons.winter': it has no months"),
        ("seasons: [6, 7]", "'seasons': give each season a name and its months"),
        (
            "seasons: {summer: [11, 12, 1, 2, 3], winter: [5, 6, 7, 8, 9]}",
            "a year that starts in January cuts the season 'summer' in two. "
            "Set 'year_starts' to a month that cuts no season: April, May, October, November.",
        ),
        ("year_starts: 7\nseasons: {winter: [6, 7]}", "starts in July cuts the season 'winter'"),
        ("seasons: {a: [12, 1, 2, 3, 4, 5, 6], b: [6, 7, 8, 9, 10, 11, 12]}", "split or shorten one"),
    ],
)
def test_mistake_is_named(folder, text, message):
    with pytest.raises(LscError, match=r"study\.yml") as refused:
        load_study(folder.write("study.yml", PLAIN + text))
    assert message in str(refused.value)


def test_known_transfers_with_and_without_sizes(folder):
    folder.write(
        "known.csv",
        """
        start,end,donor,receivers,moved_mw,Permanent
        2024-01-10,,Alder,Birch,,Yes
        2024-01-11,2024-01-12,Birch,,1.5,no
        2024-01-13,,,Alder,1.2,
        """,
    )
    study = folder.load(known_transfers="known.csv")
    known = study.known_transfers
    assert list(known) == ["start", "end", "donor", "receivers", "moved_mw", "permanent"]
    assert (known.permanent.dtype, list(known.permanent)) == (bool, [True, False, False])
    assert list(known.end) == [pd.NaT, pd.Timestamp("2024-01-12", tz="UTC"), pd.NaT]
    np.testing.assert_array_equal(known.moved_mw, [np.nan, 1.5, 1.2])
    assert study.labelled_shifts is None
    kept = study.subset(["Birch"]).known_transfers
    assert kept[["donor", "receivers", "permanent"]].to_numpy().tolist() == [
        ["", ("Birch",), True],
        ["Birch", (), False],
    ]


def test_known_transfers_need_only_a_start_and_a_route(folder):
    folder.write("known.csv", "start,donor,receivers\n2024-01-10,Alder,Birch\n")
    known = folder.load(known_transfers="known.csv").known_transfers
    assert (known.end.isna().all(), known.moved_mw.isna().all(), known.permanent.any()) == (True, True, False)
    assert known.end.dtype == known.start.dtype


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("2024-01-12,Alder,Birch,yes", "row 2, column 'end': '2024-01-12' ends a permanent transfer. Empty it"),
        (",Alder,Birch,maybe", "row 2, column 'permanent': 'maybe' is neither yes nor no"),
        (",Alder,Birch;alder,yes", "row 2, column 'donor': 'Alder' is also a receiver"),
    ],
)
def test_mistake_in_a_known_transfer_is_named(folder, row, message):
    folder.write("known.csv", f"start,end,donor,receivers,permanent\n2024-01-10,{row}\n")
    with pytest.raises(LscError, match=rf"known\.csv, {message}"):
        folder.load(known_transfers="known.csv")


def test_make_study_takes_the_same_keys():
    power = pd.DataFrame({"a": [1.0, 2], "b": [3.0, 4]}, pd.date_range("2024-01-15", periods=2, freq="30min"))
    known = pd.DataFrame({"start": ["2024-01-10"], "donor": "a", "receivers": [("b",)], "permanent": True})
    seasons = {"summer": ("Dec", 1, 2), "mild": np.array([4, 9])}
    study = make_study(
        power, "UTC", permanent_after_days=90, year_starts="April", seasons=seasons, known_transfers=known
    )
    assert settings(study) == SOUTHERN_READ
    assert list(study.known_transfers.permanent) == [True]
    with pytest.raises(LscError, match="make_study: a year that starts in January cuts the season 'summer'"):
        make_study(power, "UTC", seasons=seasons)


def test_a_simulated_study_takes_the_settings_and_exports_them(folder):
    simulation = load_simulation(folder.write("study.yml", SOUTHERN + "simulate: {substations: 3, years: 0.1}"))
    assert settings(simulation.study) == SOUTHERN_READ
    assert settings(load_study(export_study(simulation, folder.path / "out"))) == SOUTHERN_READ
