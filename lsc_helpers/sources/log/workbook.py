"""A control room's workbook: a sheet for each pair of substations, and a row for each switching step."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from lsc_helpers.sources.cells.clocks import event_times
from lsc_helpers.sources.cells.dates import read_stamps
from lsc_helpers.sources.cells.ids import IdMatcher
from lsc_helpers.sources.cells.table import Table, name_key
from lsc_helpers.sources.findings import counted

STEP_COLUMNS = ["job", "recorded time", "operator", "manual time", "state", "action", "location", "circuit"]
STEP_HEADINGS = [name_key(name) for name in STEP_COLUMNS]
_NEEDED = ("recordedtime", "manualtime", "state", "action", "location")

CLOSE, OPEN, EARTH = "close", "open", "earth"

_ACTIONS = {
    EARTH: re.compile(r"earth"),
    CLOSE: re.compile(r"^\W*close|\bclose to (?:make|energi[sz]e)|\bconfirm(?:ed)? closed\b"),
    OPEN: re.compile(r"^\W*open|\bopen to (?:break|de-? ?energi[sz]e)|\bconfirm(?:ed)? open(?:ed)?\b"),
}
# Four or more letters and digits, two of them digits, that are not a rating such as 11kV or 400A.
_ASSET_CODE = re.compile(
    r"(?<![\w/.-])(?![\d/.]+ ?(?:KV|KVA|MVA|V|A)\b)(?=(?:[A-Z/-]*\d){2})[A-Z0-9][A-Z0-9/-]{2,}[A-Z0-9]\b"
)


def sheet_closures(table: Table, matcher: IdMatcher) -> pd.DataFrame:
    """A sheet's closures: id, switch, side_a, side_b, start, end. Other rows are counted with their reason."""
    table = _with_step_names(table)
    side_a, side_b = _sides(table, matcher)
    steps = _steps(table)

    def drop(rows: pd.Series, reason: str) -> pd.DataFrame:
        table.source.findings.dropped(table, reason, steps.row[rows])
        return steps[~rows]

    steps = drop(steps.is_note, "a note on the row above")
    steps = drop(~steps.has_time, "no time")
    steps = drop(steps.time.isna(), "a time that the clocks skipped, or that cannot be real")
    steps = drop(steps.state != "confirmed", "its state is not Confirmed")
    steps = drop(steps.kind == EARTH, "earthing")
    steps = drop(steps.kind == "", "neither a close nor an open")
    steps = drop(steps.duplicated(["switch", "kind", "time"]), "a duplicate")
    steps = drop(pd.Series(not (side_a or side_b), steps.index), "neither side is metered")
    steps = steps.sort_values("time", kind="stable").sort_values("switch", kind="stable")
    # A switch is normally open, so each step is news only if it differs from the one before.
    closes = steps.kind == CLOSE
    was_closed = closes.groupby(steps.switch).shift(fill_value=False)
    steps = drop(closes & was_closed, "a close of a switch that is already closed")
    steps = drop(~(closes | was_closed)[steps.index], "an open of a switch that is already open")
    steps = drop((steps.kind == CLOSE) & ~steps.duplicated("switch", keep="last"), "a close that is never reopened")
    closing, opening = steps.iloc[::2].reset_index(), steps.iloc[1::2].reset_index()
    closures = closing.rename(columns={"job": "id", "time": "start"})[["id", "switch", "start"]]
    return closures.assign(side_a=side_a, side_b=side_b, end=opening.time)


def _with_step_names(table: Table) -> Table:
    """Columns go by their names if they have the usual ones, and otherwise by their order."""
    if all(table.find([name]) is not None for name in _NEEDED):
        return table
    filled = [column for column, name in enumerate(table.names) if name or table.sample(column)]
    first = filled[0] if filled else 0
    if len(table.names) - first < len(STEP_COLUMNS) - 1:
        raise table.error(
            f"is neither a table of closures (side_a, side_b, start, end) nor a control-room sheet "
            f"({', '.join(STEP_COLUMNS)}). Rename its columns, or list the log's sheets under 'sheet'."
        )
    names = [*[""] * first, *STEP_COLUMNS, *[""] * len(table.names)]
    return replace(table, names=names[: len(table.names)])


def _steps(table: Table) -> pd.DataFrame:
    recorded, manual, state, action, location = (table.required([name]) for name in _NEEDED)
    has_recorded, has_manual = (~np.isnat(read_stamps(table, column).times) for column in (recorded, manual))
    if unread := int((has_recorded & ~has_manual & (table.text(manual) != "")).sum()):
        table.note(f"used the recorded time in {counted(unread, 'row')} whose manual time is not a date and time")
    jobs = table.text(table.find(["job"]))
    return pd.DataFrame(
        {
            "row": table.rows,
            "job": jobs,
            "is_note": (jobs != "") & (table.filled_cells() == 1),
            "has_time": has_recorded | has_manual,
            "time": event_times(table, manual).where(has_manual, event_times(table, recorded)),
            "state": table.text(state).map(name_key),
            "kind": table.text(action).map(action_kind),
            "switch": table.text(location).map(switch_key),
        }
    )


def _sides(table: Table, matcher: IdMatcher) -> tuple[str, str]:
    """The ids in a name such as 7-12. An id may hold a hyphen, so the split that finds most of them wins."""
    name = table.sheet or table.path.name.partition(".")[0]
    hyphens = re.finditer("[-\N{EN DASH}]", name)
    splits = [*((name[: at.start()].strip(), name[at.end() :].strip()) for at in hyphens), (name.strip(), "")]
    sides = max(splits, key=lambda pair: sum(len(side) for side in pair if matcher.candidates(side)))
    # Where meters are numbered, a side that is named in words has none.
    worded = [side for side in sides if not side.isdigit()] if all(own.isdigit() for own in matcher.ids) else []
    ids = matcher.match(table, worded, "taken to be unmetered", is_problem=False)
    ids |= matcher.match(table, [side for side in sides if side not in worded], "taken to be unmetered")
    return ids[sides[0]], ids[sides[1]]


def action_kind(text: str) -> str:
    """CLOSE, OPEN, EARTH, or "" for any other action. Where two apply, the one that is said first wins."""
    text = " ".join(text.casefold().split())
    if _ACTIONS[EARTH].search(text):
        return EARTH
    said = [(found.start(), kind) for kind in (CLOSE, OPEN) if (found := _ACTIONS[kind].search(text))]
    return min(said)[1] if said else ""


def switch_key(location: str) -> str:
    """The asset code in a location, or else the text before its first comma."""
    location = " ".join(location.upper().split())
    code = _ASSET_CODE.search(location)
    return code[0] if code else location.partition(",")[0].strip()
