"""decisions.csv: a row is appended for each thing that an analyst does, and the rows are replayed to read it."""

import getpass
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
from filelock import FileLock

from lsc_helpers.history.identity import like_pairs
from lsc_helpers.runtime.errors import LscError
from lsc_helpers.screening.events import lasting_ids
from lsc_helpers.shifts.limits import size_fault
from lsc_helpers.shifts.tables import Shifts, make_shifts
from lsc_helpers.sources.decision_file import COLUMNS, UNDO, Status, append_decision_row, read_decision_rows
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import STAMP

# These statuses put the analyst's times and sizes in the place of the screen's.
OWN_FIGURES = ("corrected", "added")
FIGURES = ["start", "end", "moved_mw", "legs"]
AS_SCREENED = ["screen_start", "screen_end", "screen_legs"]
# The id of a decision about a peak begins so. That of a shift begins with its date.
PEAK = "peak "


class StaleDecisionError(LscError):
    """Someone else has decided on the shift since it was shown."""


def decisions_file(study: Study) -> Path | None:
    return None if study.folder is None else study.folder / "decisions.csv"


def study_key(study: Study) -> str:
    """What tells a study's rows from those of others in its folder."""
    return study.file.name if study.file else study.name


def folder_log(study: Study) -> pd.DataFrame:
    """Every row, oldest first. `is_own` marks this study's, and those that name none."""
    rows = read_decision_rows(decisions_file(study), study.timezone)
    return rows.assign(is_own=rows.study.str.casefold().isin(["", study_key(study).casefold()]))


def read_log(study: Study) -> pd.DataFrame:
    return folder_log(study).query("is_own").reset_index(drop=True)


def standing_decisions(log: pd.DataFrame, of_peaks: bool = False) -> pd.DataFrame:
    """One row for each shift, or each peak, that has a status or a note, newest first.

    `edited`: the figures are the analyst's. `was_permanent`: it has been marked so since it was last cleared.
    """
    log = log[log.id.str.startswith(PEAK) == of_peaks].reset_index(drop=True)
    statuses, found = log.status.tolist(), []
    for stack in filter(None, _rows_in_effect(log).values()):
        cleared = max((place for place in stack if statuses[place] == "unreviewed"), default=-1)
        since = [place for place in stack if place > cleared]
        edits = [place for place in since if statuses[place] in OWN_FIGURES]
        found.append((stack[-1], (edits or stack)[-1], bool(edits), "permanent" in [statuses[each] for each in since]))
    last, source, edited, was_permanent = np.array(sorted(found, reverse=True), int).reshape(-1, 4).T
    rows = log.iloc[last].reset_index(drop=True).assign(edited=edited > 0, was_permanent=was_permanent > 0)
    # A peak's latest row is whole, but a shift keeps the figures of its last edit.
    rows[FIGURES + AS_SCREENED] = log.iloc[last if of_peaks else source][FIGURES + AS_SCREENED].reset_index(drop=True)
    # When 0.1.0 cleared a decision, it named no study and repeated the old note.
    return rows[(rows.status != "unreviewed") | ((rows.note != "") & (rows.study != ""))].reset_index(drop=True)


def _rows_in_effect(log: pd.DataFrame) -> dict[str, list[int]]:
    """By id, the places of its rows that have not been undone."""
    stacks: dict[str, list[int]] = {}
    for place, (name, status) in enumerate(zip(log.id, log.status, strict=True)):
        stacks[name] = stacks.get(name, [])[:-1] if status == UNDO else [*stacks.get(name, []), place]
    return stacks


def as_decided(rows: pd.DataFrame) -> Shifts:
    return make_shifts(rows[["id", "start", "end", "moved_mw"]], _legs(rows.id, rows.legs))


def as_screened(rows: pd.DataFrame) -> Shifts:
    """The shifts as the screen had them when they were decided on."""
    sizes = [json.loads(text).values() for text in rows.screen_legs]
    moved_mw = [max(-min(legs, default=0), sum(mw for mw in legs if mw > 0)) or np.nan for legs in sizes]
    events = rows[["id"]].assign(start=rows.screen_start, end=rows.screen_end, moved_mw=moved_mw)
    return make_shifts(events, _legs(rows.id, rows.screen_legs))


def record_decision(
    study: Study,
    status: Status | None,
    shift: Shifts,
    replaces: Shifts | None = None,
    note: str | None = None,
    author: str | None = None,
    seen: int | None = None,
) -> str:
    """Append one decision about the single event in `shift`, and return its id.

    status: "unreviewed" clears every decision on it, and None saves only the note. For "corrected", `shift` holds the
        right figures and `replaces` the shift as it was shown. For "added", the id is made here.
    note: None keeps the one that it has.
    seen: how many rows `read_log` had when the shift was shown. A later row about it stops this one.
    """
    shown = shift if replaces is None else replaces
    if status in OWN_FIGURES:
        check_figures(shift, study)
        _refuse_size(shift, study)
    with holding(study) as (path, log):
        standing, name = standing_decisions(log), shown.events.id.iloc[0]
        if status == "added":
            stem = f"{shift.legs.substation.iloc[shift.legs.mw.argmin()]}-added"
            (name,) = lasting_ids(shift.events.start, [stem], study.timezone, log.id)
        elif seen is not None:
            unseen = log.iloc[seen:].drop_duplicates("id", keep="last")
            unseen = unseen[~unseen.id.str.startswith(PEAK)]
            strangers = unseen[~unseen.id.isin(log.id.iloc[:seen]) & (name not in set(standing.id))]
            twins = like_pairs(as_screened(strangers), shown, study).earlier
            _refuse_stale(unseen[unseen.id.isin([name, *twins])], study)
        if status in OWN_FIGURES:
            kept = standing[~standing.status.isin(["rejected", "unreviewed"]) & (standing.id != name)]
            refuse_double(shift, as_decided(kept if status == "added" else kept[kept.edited]), study)
        event, screened = shift.events.iloc[0], shown.events.iloc[0]
        row = {"id": name, "status": "unreviewed", "note": "", "legs": _legs_text(shift)}
        row |= {"start": event.start, "end": event.end, "moved_mw": _rounded(event.moved_mw)}
        row |= {"screen_start": screened.start, "screen_end": screened.end, "screen_legs": _legs_text(shown)}
        for before in standing[standing.id == name].to_dict("records"):
            row |= {key: before[key] for key in _carried_over(status, before["edited"])}
        row |= {key: value for key, value in {"status": status, "note": note}.items() if value is not None}
        append_row(path, study, row, author)
    return str(name)


def _carried_over(status: Status | None, was_edited: bool) -> list[str]:
    """What a new row takes from the shift's standing decision."""
    carried = ["status"] if status == "unreviewed" else ["status", "note"]
    if was_edited:
        # It still refers to what the screen first found, and only another edit changes its figures.
        carried += AS_SCREENED if status in OWN_FIGURES else AS_SCREENED + FIGURES
    return carried


def undo_decision(study: Study, name: str, place: int, author: str | None = None) -> None:
    """Take back the row at `place` in `read_log`, which must still be the last word on the shift `name`."""
    with holding(study) as (path, log):
        if _rows_in_effect(log).get(name, [])[-1:] != [place]:
            _refuse_stale(log[log.id == name], study)
            raise StaleDecisionError(f"Not saved: {name} is no longer in {path}.")
        append_row(path, study, {**log.iloc[place], "status": UNDO, "note": ""}, author)


def check_figures(shift: Shifts, study: Study) -> None:
    """Refuse times and substations that the study rules out."""
    event, first, last = shift.events.iloc[0], study.times[0], study.times[-1] + STAMP
    record = " to ".join(f"{time.tz_convert(study.timezone):%Y-%m-%d %H:%M}" for time in (first, last))
    if not len(shift.legs):
        raise LscError("A shift needs a substation. Give a donor or a receiver that is metered.")
    if not first <= event.start < last:
        raise LscError(f"Start: it is outside the readings, which run from {record}.")
    if event.end <= event.start:
        raise LscError("End: a shift must end at least half an hour after its start.")
    if event.end > last:
        raise LscError(f"End: it is outside the readings, which run from {record}. Leave it empty if still in force.")
    if event.moved_mw <= 0:
        raise LscError("Moved MW: give a positive size. The donor is the substation that lost it.")
    if unknown := set(shift.legs.substation) - set(study.ids):
        raise LscError(f"'{min(unknown)}' is not a substation of this study.")


def _refuse_size(shift: Shifts, study: Study) -> None:
    if fault := size_fault(shift, study):
        raise LscError(f"Moved MW: {fault}. Check the size and the substations, or leave the size empty.")


def refuse_double(shift: Shifts, others: Shifts, study: Study) -> None:
    for name in like_pairs(shift, others, study).later.head(1):
        raise LscError(f"That shift is already there, as {name}, and would count twice. Correct or reject that one.")


@contextmanager
def holding(study: Study) -> Iterator[tuple[Path, pd.DataFrame]]:
    """The file and the study's rows, with other analysts kept waiting."""
    if (path := decisions_file(study)) is None:
        raise LscError("Decisions are kept beside the study file, and this study has none. Load it with load_study.")
    with FileLock(path.with_name(f".{path.name}.lock")):
        yield path, read_log(study)


def _refuse_stale(unseen: pd.DataFrame, study: Study) -> None:
    for row in unseen.tail(1).itertuples():
        when = f"{row.time.tz_convert(study.timezone):%Y-%m-%d %H:%M}" if pd.notna(row.time) else "a later time"
        raise StaleDecisionError(f"Not saved: {row.author} marked {row.id} as {row.status} at {when}.")


def append_row(path: Path, study: Study, row: dict, author: str | None) -> None:
    stamp = {"time": pd.Timestamp.now("UTC"), "author": author or getpass.getuser(), "study": study_key(study)}
    append_decision_row(path, pd.DataFrame([row | stamp])[COLUMNS], study.timezone)


def _legs_text(shift: Shifts) -> str:
    return json.dumps(dict(zip(shift.legs.substation, map(_rounded, shift.legs.mw), strict=True)), ensure_ascii=False)


def _rounded(mw: float) -> float:
    """To significant figures, since a leg that was rounded to zero would lose its direction."""
    return float(f"{mw:.6g}")


def _legs(ids: pd.Series, texts: pd.Series) -> list[dict]:
    legs = ((name, *leg) for name, text in zip(ids, texts, strict=True) for leg in json.loads(text).items())
    return [{"id": name, "substation": substation, "mw": mw} for name, substation, mw in legs]
