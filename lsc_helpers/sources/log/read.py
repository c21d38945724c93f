"""The switching log as `Study.closures`."""

import pandas as pd

from lsc_helpers.sources.cells.clocks import END_NAMES, START_NAMES, checked_times
from lsc_helpers.sources.cells.ids import IdMatcher
from lsc_helpers.sources.cells.read import read_lists
from lsc_helpers.sources.cells.table import Source, Table, name_key
from lsc_helpers.sources.findings import counted
from lsc_helpers.sources.log.workbook import STEP_HEADINGS, sheet_closures
from lsc_helpers.sources.neighbours import SIDE_NAMES, side_columns
from lsc_helpers.study.closures import number_operations
from lsc_helpers.study.model import CLOSURE_COLUMNS

_HEADINGS = {*STEP_HEADINGS, *START_NAMES, *END_NAMES, *(name for pair in SIDE_NAMES for name in pair)}
_SAME_CLOSURE = ["id", "switch", "side_a", "side_b", "start", "end"]


def read_closures(source: Source, matcher: IdMatcher, times: pd.DatetimeIndex) -> pd.DataFrame | None:
    """The closures in order of start, with their operations numbered. One still in force has no end.

    None if there is none.
    """
    parts = []
    for table in read_lists(source, lambda name: name_key(name) in _HEADINGS, every_sheet=True):
        if table.sheet is not None and (name_key(table.sheet) == "info" or _is_notes(table)):
            table.note("skipped: it is not a log")
        elif table.find(START_NAMES) is not None:
            parts.append(_plain_closures(table, matcher))
        else:
            parts.append(sheet_closures(table, matcher))
    place = source.files[0]
    if not any(map(len, parts)):
        source.findings.problem(place, "gives no closure, so the study has no switching log")
        return None
    closures = pd.concat(parts, ignore_index=True).astype({"id": "str", "side_a": "str", "side_b": "str"})
    if repeats := int(closures.duplicated(_SAME_CLOSURE).sum()):
        source.findings.note(place, f"dropped {counted(repeats, 'closure')}: a duplicate")
    closures = closures.drop_duplicates(_SAME_CLOSURE).assign(id_length=closures.id.str.len())
    closures = closures.sort_values(["start", "id_length", "id"], kind="stable", ignore_index=True)
    closures = closures.assign(id=_unique_ids(closures.id), operation=number_operations(closures))
    outside = int(((closures.end < times[0]) | (closures.start > times[-1])).sum())
    text = f"{counted(len(closures), 'closure')} in {counted(closures.operation.nunique(), 'operation')}"
    if in_force := int(closures.end.isna().sum()):
        text += f", of which {in_force:,} still in force"
    report = source.findings.problem if outside == len(closures) else source.findings.note
    report(place, f"{text}; {outside:,} outside the period of the readings" if outside else text)
    return closures[CLOSURE_COLUMNS]


def _is_notes(sheet: Table) -> bool:
    return len(sheet.names) < len(STEP_HEADINGS) - 1 and sum(name_key(name) in _HEADINGS for name in sheet.names) < 2


def _plain_closures(table: Table, matcher: IdMatcher) -> pd.DataFrame:
    start, end = table.required(START_NAMES), table.required(END_NAMES)
    sides = side_columns(table) or (table.required(["side_a", "substation"]), None)
    closures = pd.DataFrame({"start": checked_times(table, start), "end": checked_times(table, end)})
    if (backwards := closures.end < closures.start).any():
        raise table.cell_error(backwards, end, "is before the start. Correct one of them.")
    closures = closures.assign(id=table.text(table.find(["id", "job"])), switch=table.text(table.find(["switch"])))
    side_a, side_b = matcher.match_columns(table, sides, "taken to be unmetered", closures.start.notna())
    closures = closures.assign(side_a=side_a, side_b=side_b.mask(side_b == side_a, ""))
    reasons = {
        "no start": closures.start.isna(),
        "neither side is metered": (side_a == "") & (side_b == ""),
    }
    kept = pd.Series(True, closures.index)
    for reason, rows in reasons.items():
        table.dropping(rows & kept, reason)
        kept &= ~rows
    return closures[kept]


def _unique_ids(jobs: pd.Series) -> pd.Series:
    """The log's own job names, numbered where they repeat; C1, C2, ... where there are none."""
    ids = jobs.mask(jobs == "", "C" + (jobs.index + 1).astype("str"))
    while (repeated := ids.duplicated(keep=False)).any():
        ids = ids.mask(repeated, ids + "." + (ids.groupby(ids).cumcount() + 1).astype("str"))
    return ids
