"""Replace a set of files in a folder: all of them, or none."""

import json
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from lsc_helpers.runtime.errors import LscError

_LOCK, _PENDING = ".lsc-lock", ".lsc-pending"
# Lists the files that are being swapped. While it exists, the swap is unfinished.
_JOURNAL = "swapping.json"
# What `replacing` leaves if it is killed.
_SCRATCH_NAME = re.compile(r"\..+\.[0-9a-f]{32}\.part")


@contextmanager
def held(folder: Path) -> Iterator[None]:
    """Keep other runs out of `folder`, and first undo whatever a killed one left half done."""
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / _LOCK):
        _roll_back(folder)
        yield


@contextmanager
def replacing_together(folder: Path) -> Iterator[Callable[[str], Path]]:
    """Yield a function that gives a scratch path for each file's name. They all take their places at the end."""
    names: list[str] = []

    def scratch(name: str) -> Path:
        names.append(name)
        return _with_parent(folder / _PENDING / "new" / name)

    with held(folder):
        try:
            yield scratch
            if names:
                _swap(folder, names)
        finally:
            _roll_back(folder)


def _swap(folder: Path, names: list[str]) -> None:
    pending = folder / _PENDING
    for name in names:
        if (folder / name).exists():
            with _naming(folder / name):
                # Windows refuses this for a file that a spreadsheet has open.
                (folder / name).open("r+b").close()
                _keep_copy(folder / name, _with_parent(pending / "old" / name))
    (pending / "names").write_text(json.dumps({name: (folder / name).exists() for name in names}), encoding="utf-8")
    (pending / "names").replace(pending / _JOURNAL)
    for name in names:
        with _naming(folder / name):
            (pending / "new" / name).replace(_with_parent(folder / name))
    (pending / _JOURNAL).unlink()
    for parent in {(folder / name).parent for name in names}:
        for file in parent.glob(".*.part"):
            if _SCRATCH_NAME.fullmatch(file.name):
                file.unlink(missing_ok=True)


def _roll_back(folder: Path) -> None:
    pending = folder / _PENDING
    if (pending / _JOURNAL).exists():
        for name, existed in json.loads((pending / _JOURNAL).read_text(encoding="utf-8")).items():
            if (pending / "new" / name).exists():
                continue
            if not existed:
                (folder / name).unlink(missing_ok=True)
            elif (pending / "old" / name).exists():
                (pending / "old" / name).replace(folder / name)
        (pending / _JOURNAL).unlink()
    shutil.rmtree(pending, ignore_errors=True)


def _keep_copy(file: Path, copy: Path) -> None:
    try:
        os.link(file, copy)
    except OSError:
        # Some shared drives have no hard links.
        shutil.copy2(file, copy)


def _with_parent(file: Path) -> Path:
    file.parent.mkdir(parents=True, exist_ok=True)
    return file


@contextmanager
def _naming(file: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise LscError(
            f"{file}: cannot be replaced ({error.strerror}). If it is open, as in Excel, close it and run again. "
            "The earlier files are as they were."
        ) from error
