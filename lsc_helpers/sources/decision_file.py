"""Read decisions.csv, however a spreadsheet has saved it."""

import json
from pathlib import Path
from typing import Literal, get_args

import numpy as np
import pandas as pd

from lsc_helpers.runtime.errors import suggestion
from lsc_helpers.sources.cells.clocks import checked_times
from lsc_helpers.sources.cells.numbers import required_numbers
from lsc_helpers.sources.cells.read import read_lists
from lsc_helpers.sources.cells.table import Source, name_key
from lsc_helpers.sources.findings import Findings
from lsc_helpers.sources.keys import TableKeys
from lsc_helpers.study.model import Study

Status = Literal["unreviewed", "accepted", "rejected", "corrected", "permanent", "added"]
STATUSES = get_args(Status)
COLUMNS = ["time", "author", "status", "id", "start", "end", "moved_mw", "legs", "screen_start", "screen_legs", "note"]


def read_decision_rows(path: Path, study: Study) -> pd.DataFrame:

    source = Source(None, TableKeys(files=(str(path),)), [path], study.timezone, Findings())
    tables = read_lists(source, lambda name: name_key(name) in map(name_key, COLUMNS)) if path.stat().st_size else []
    for table in tables:
        at = {name: table.required([name]) for name in COLUMNS}
        rows = pd.DataFrame({name: table.text(column) for name, column in at.items()})
        rows = rows.assign(
            **{name: checked_times(table, at[name]) for name in ("time", "start", "end", "screen_start")},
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
    return pd.DataFrame(columns=COLUMNS)


def _is_legs(text: str) -> bool:
    try:
        return all(isinstance(mw, int | float) for mw in json.loads(text).values())
    except (ValueError, AttributeError):
        return False
