"""Read decisions.csv, however a spreadsheet has saved it, and add a row to it."""

import json
import os
import shutil
from codecs import BOM_UTF8
from functools import lru_cache
from pathlib import Path
from typing import Literal, get_args

import numpy as np
import pandas as pd

from lsc_helpers.runtime.errors import LscError, suggestion
from lsc_helpers.runtime.outputs import csv_text, replacing
from lsc_helpers.sources.cells.clocks import checked_times
from lsc_helpers.sources.cells.numbers import required_numbers
from lsc_helpers.sources.cells.read import read_lists
from lsc_helpers.sources.cells.table import Source, name_key
from lsc_helpers.sources.findings import Findings
from lsc_helpers.sources.keys import TableKeys
from lsc_helpers.study.time import TIME_TYPE

Status = Literal["unreviewed", "accepted", "rejected", "corrected", "permanent", "added"]
# A row with this status takes back the latest row about its shift.
UNDO = "undo"
STATUSES = (*get_args(Status), UNDO)
_REQUIRED = [
    "time",
    "author",
    "status",
    "id",
    "start",
    "end",
    "moved_mw",
    "legs",
    "screen_start",
    "screen_legs",
    "note",
]
COLUMNS = [*_REQUIRED, "screen_end", "study"]
_TIMES = ("time", "start", "end", "screen_start", "screen_end")


def read_decision_rows(path: Path | None, timezone: str) -> pd.DataFrame:
    """No rows if there is no file."""
    return _decision_rows(path, timezone, path.read_bytes() if path is not None and path.exists() else b"").copy()


@lru_cache(1)
def _decision_rows(path: Path | None, timezone: str, content: bytes) -> pd.DataFrame:
    """One verdict reads the file three times, so it is parsed again only when its `content` changes."""
    tables = []
    if path is not None and content.strip():
        source = Source(None, TableKeys(files=(str(path),)), [path], timezone, Findings())
        tables = list(read_lists(source, lambda name: name_key(name) in map(name_key, COLUMNS)))
    for table in filter(len, tables):
        given = set(map(name_key, table.names))
        at = {name: table.required([name]) for name in COLUMNS if name in _REQUIRED or name_key(name) in given}
        # 0.1.0 wrote neither of the last two columns.
        at.setdefault("screen_end", at["end"])
        rows = pd.DataFrame({name: table.text(at.get(name)) for name in COLUMNS})
        rows = rows.assign(
            **{name: checked_times(table, at[name]) for name in _TIMES},
            moved_mw=required_numbers(table, at["moved_mw"]),
            status=rows.status.str.lower(),
        )
        if (unknown := ~rows.status.isin(STATUSES)).any():
            hint = suggestion(rows.status[unknown].iloc[0], STATUSES)
            raise table.cell_error(unknown, at["status"], f"is not a status. {hint}")
        for name in ("start", "screen_start"):
            if rows[name].isna().any():
                raise table.cell_error(rows[name].isna(), at[name], "is empty. Give a time, or delete the row.")
        for name in ("legs", "screen_legs"):
            if (wrong := ~np.array([_is_legs(text) for text in rows[name]], bool)).any():
                raise table.cell_error(wrong, at[name], 'should look like {"Donor": -1.2, "Receiver": 1.2}.')
        return rows
    return pd.DataFrame(columns=COLUMNS, dtype="str").astype({**dict.fromkeys(_TIMES, TIME_TYPE), "moved_mw": float})


def append_decision_row(path: Path, row: pd.DataFrame, timezone: str) -> None:
    """The caller holds the lock. A file in another form is first copied aside, and then rewritten in ours."""
    try:
        before = path.read_bytes() if path.exists() else b""
        if before.strip() and not before.removeprefix(BOM_UTF8).startswith(",".join(COLUMNS).encode()):
            before = csv_text(read_decision_rows(path, timezone)).encode()
            shutil.copy2(path, path.with_name(f"{path.name}.{pd.Timestamp.now('UTC'):%Y%m%dT%H%M%S}.bak"))
            with replacing(path) as scratch:
                scratch.write_bytes(before)
                shutil.copymode(path, scratch)
        gap = "\n" if before and not before.endswith(b"\n") else ""
        with path.open("ab", buffering=0) as file:
            text = (gap + csv_text(row, header=not before.strip())).encode()
            if file.write(text) < len(text):
                file.truncate(len(before))
                raise LscError(f"{path}: the disk is full, so the decision was not saved.")
            os.fsync(file.fileno())
    except PermissionError as error:
        raise LscError(f"{path}: cannot be written. If it is open, as in Excel, close it and try again.") from error


def _is_legs(text: str) -> bool:
    try:
        return all(isinstance(mw, int | float) for mw in json.loads(text).values())
    except (ValueError, AttributeError):
        return False
