import errno
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from lsc_helpers.runtime.errors import LscError
from lsc_helpers.runtime.folders import held, replacing_together

OLD = {"a.csv": "old", "c.csv": "old", "mine.part": "mine"}
KILLED_MID_SWAP = """
import os, signal, sys
from pathlib import Path
from lsc_helpers.runtime.folders import replacing_together
replace = Path.replace
Path.replace = lambda file, to: os.kill(os.getpid(), signal.SIGTERM) if to.name == "c.csv" else replace(file, to)
with replacing_together(Path(sys.argv[1])) as scratch:
    for name in ("a.csv", "b.csv", "c.csv"):
        scratch(name).write_text("new")
"""


@pytest.fixture
def folder(tmp_path):
    for name, text in OLD.items():
        (tmp_path / name).write_text(text)
    return tmp_path


def contents(folder):
    return {file.name: file.read_text() for file in folder.iterdir() if file.name != ".lsc-lock"}


def write_all(folder):
    with replacing_together(folder) as scratch:
        for name in ("a.csv", "b.csv", "c.csv"):
            scratch(name).write_text("new")


@pytest.mark.parametrize("refused", ["open", "replace"])
def test_a_locked_file_is_named_and_the_old_set_is_left_whole(folder, monkeypatch, refused):
    allowed = getattr(Path, refused)

    def locked(*arguments, **options):
        if folder / "c.csv" in arguments:
            raise PermissionError(errno.EACCES, "Permission denied")
        return allowed(*arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Path, refused, locked)
        with pytest.raises(LscError, match="close it") as error:
            write_all(folder)
    assert str(error.value).startswith(f"{folder / 'c.csv'}: ")
    assert contents(folder) == OLD


def test_the_next_run_undoes_a_swap_that_was_killed(folder):
    assert subprocess.run([sys.executable, "-c", KILLED_MID_SWAP, folder]).returncode == -signal.SIGTERM
    assert (folder / "a.csv").read_text() == "new"
    with held(folder):
        assert contents(folder) == OLD


def test_the_first_releases_scratch_files_are_cleared_up(folder):
    (folder / f".a.csv.{'0f' * 16}.part").write_text("half")
    write_all(folder)
    assert contents(folder) == {"a.csv": "new", "b.csv": "new", "c.csv": "new", "mine.part": "mine"}
