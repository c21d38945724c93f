import pandas as pd
import pytest

from lsc_helpers import LscError
from lsc_helpers.cli import main
from lsc_helpers.history import files as outputs
from lsc_helpers.history.changes import list_changes
from lsc_helpers.history.files import read_previous, write_screen
from lsc_helpers.history.screen import screen
from lsc_helpers.screening.events import with_ids
from lsc_helpers.shifts.tables import Shifts

pytestmark = pytest.mark.xdist_group("screen")


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_the_files_keep_the_public_contract(study, result, tmp_path):
    write_screen(result, tmp_path, local_csv=True)
    shifts = pd.read_csv(tmp_path / "shifts.csv").set_index("id")
    transfer = shifts.loc["20240121-=1+1"]
    assert transfer[["start", "donor", "receivers"]].tolist() == ["2024-01-21T10:00:00Z", "'=1+1", "a;b;C"]
    assert shifts.end.isna().sum() == 2
    assert shifts.score.is_monotonic_decreasing
    normal = pd.read_parquet(tmp_path / "normal_power.parquet")
    wide = normal.pivot(index="time", columns="substation", values="power")[study.ids]
    assert (wide.fillna(-1).to_numpy() == result.normal_power.fillna(-1).to_numpy()).all()
    assert pd.read_csv(tmp_path / "normal_power.csv").flag.tolist() == normal.flag.tolist()
    assert read_previous(tmp_path).legs.substation.tolist() == result.candidates.legs.substation.tolist()


def test_a_month_on_ids_are_kept_and_changes_are_listed(study, tmp_path):
    write_screen(screen(study.subset(rows=slice(65 * 48))), tmp_path)
    # An id that no fresh run would give shows that ids are carried, not recomputed.
    previous = read_previous(tmp_path)
    previous = with_ids(previous, list(previous.events.id.str.replace("20240121-", "20240120-")))
    later = screen(study, previous=previous)
    changes = write_screen(later, tmp_path, previous).set_index("id").change
    assert "20240120-=1+1" in set(later.shifts.events.id) - set(changes.index)
    assert changes["20240220-E"] == "ended"
    assert changes.value_counts().to_dict() == {"new": 8, "ended": 1}


def test_changed_and_withdrawn_shifts_are_listed(result):
    events = result.shifts.events
    now = Shifts(events.assign(moved_mw=events.moved_mw.mask(events.index == 0, 99)), result.shifts.legs)
    changes = list_changes(result.shifts, now.where(events.index != 1))
    assert changes[["change", "id"]].to_numpy().tolist() == [["changed", events.id[0]], ["withdrawn", events.id[1]]]


def test_a_full_disk_leaves_the_earlier_tables_as_they_were(study, result, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    write_screen(result, tmp_path)
    before = contents(tmp_path)
    monkeypatch.setattr(outputs, "_write_power_parquet", full)
    with pytest.raises(OSError, match="No space"):
        write_screen(screen(study, budget=1), tmp_path)
    assert contents(tmp_path) == before


def test_foreign_tables_in_the_folder_are_refused_not_overwritten(tmp_path):
    for name in ("candidates.csv", "legs.csv"):
        (tmp_path / name).write_text("mine\n1\n")
    with pytest.raises(LscError, match="not as `lsc screen` wrote it"):
        read_previous(tmp_path)


def test_the_command_will_not_replace_a_file_that_the_study_reads(study, tmp_path, capsys):
    study.power.reset_index().to_parquet(tmp_path / "power.parquet")
    (tmp_path / "shifts.csv").write_text("start,end,donor,receivers\n")
    (tmp_path / "study.yml").write_text("timezone: UTC\npower: power.parquet\nlabelled_shifts: shifts.csv\n")
    assert main(["screen", str(tmp_path / "study.yml"), "--out", str(tmp_path)]) == 1
    assert "shifts.csv: the study reads this file" in capsys.readouterr().err
