import subprocess
import sys

import pytest

from lsc_helpers.runtime.errors import LscError
from lsc_helpers.sources.load import load_simulation, load_study
from lsc_helpers.sources.study_file import study_inputs

PLAIN = "timezone: UTC\npower: power.csv\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PLAIN + "neighbors: n.csv", "unknown key 'neighbors'. Did you mean 'neighbours'?"),
        ("timezone: UTC\npowr: power.csv", "unknown key 'powr'. Did you mean 'power'?"),
        ("timezone: UTC\npower: {files: power.csv, units: kW}", "unknown key 'power.units'. Did you mean 'unit'?"),
        ("timezone: UTC\npower: {files: power.csv, unit: amps}", "'power.unit' should be 'mw', 'kw'"),
        ("timezone: UTC\npower: {unit: kW}", "the key 'power.files' is missing"),
        ("timezone: UTC\npower: {files: power.csv, since: soon}", "'power.since' should be a date such as"),
        (PLAIN + "name: [a, b]", "'name' should be a valid string"),
        (PLAIN + "power: other.csv", "line 3: the key 'power' is given twice"),
        (PLAIN + "holidays: GB-ENGLAND1", "Did you mean 'GB-ENG'?"),
        (PLAIN + "holidays: GB", "Give GB-ENG or GB-NIR or GB-SCT or GB-WLS"),
        (PLAIN + "holidays: uk", "Give GB-ENG"),
        (PLAIN + "holidays: Atlantis", "is not a code such as NZ"),
        (PLAIN + "simulate: {seed: 1}", "a simulated study makes its own 'power'"),
        ("simulate: {years: many}", "'simulate.years' should be a valid number"),
        ("simulate: {substations: 9000, years: 30}", "past the limit"),
        ("power: power.csv", "the key 'timezone' is missing"),
        ("", "the key 'power' is missing"),
        ("timezone: London\npower: power.csv", "Did you mean 'Europe/London'?"),
        ("timezone: UTC\npower: pwer.csv", "Did you mean 'power.csv'?"),
        ("timezone: UTC\npower: *.csv", "line 2"),
        ("- a\n- b", "is not a YAML file of `key: value` lines"),
    ],
)
def test_mistake_is_named(folder, text, message):
    with pytest.raises(LscError) as refused:
        load_study(folder.write("study.yml", text))
    assert message in str(refused.value)
    assert "study.yml" in str(refused.value)


def test_values_are_not_retyped_by_yaml(folder):
    folder.write("power.csv", "time,MW\n2024-01-15T00:00Z,1\n2024-01-15T00:30Z,2\n")
    text = "name: 2024\ntimezone: europe/oslo\nholidays: NO\nweather:\npower: {files: power.csv, id: 010}"
    study = load_study(folder.write("study.yml", text))
    assert (study.name, study.timezone, study.holidays, list(study.ids)) == ("2024", "Europe/Oslo", "NO", ["010"])


def test_only_power_and_timezone_are_needed(folder):
    study = folder.load(credit="An operator")
    assert (study.neighbours, study.weather, study.closures, study.labelled_shifts) == (None,) * 4
    assert (study.folder, study.credit, study.simulated) == (folder.path, "An operator", False)
    assert load_simulation(folder.path) is None


def test_simulated_study_comes_with_its_truth(folder, small_simulation):
    simulation = load_simulation(
        folder.write("study.yml", "name: Trial\nsimulate: {seed: 1, substations: 6, years: 1}")
    )
    assert (simulation.study.name, simulation.study.folder) == ("Trial", folder.path)
    assert simulation.shifts.events.equals(small_simulation.shifts.events)


def test_inputs_are_the_files_that_are_read(folder):
    for name in ("links.csv", "2024/b.CSV", ".hidden.csv", "~$open.xlsx", "README.txt", "decisions.csv"):
        folder.write(name, "")
    inputs = study_inputs(folder.study_file(power=".", neighbours="links.csv"))
    names = [file.relative_to(folder.path).as_posix() for file in inputs]
    assert names == ["study.yml", "2024/b.CSV", "power.csv", "links.csv"]


def test_listing_inputs_does_not_import_pandas():
    code = "import sys, lsc_helpers.sources.study_file as s; s.study_inputs(); sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("region", "day"), [("DE-Augsburg", "08-08"), ("de-augsburg", "08-08"), ("gb-England", "08-26"), ("nz", "02-06")]
)
def test_region_in_any_spelling_has_its_own_holidays(folder, region, day):
    folder.write("power.csv", f"time,A\n2024-{day} 12:00,1\n2024-{day} 12:30,2\n")
    assert folder.load(holidays=region).calendar.holiday.all()
