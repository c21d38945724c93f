"""Analysts' decisions: appended to decisions.csv beside the study file, and the last word on a shift."""

import getpass
import json
import os
from pathlib import Path

import pandas as pd

from lsc_helpers.history.changes import same_shifts
from lsc_helpers.runtime.errors import LscError
from lsc_helpers.runtime.outputs import csv_text
from lsc_helpers.screening.events import lasting_ids
from lsc_helpers.shifts.tables import ANALYST, Shifts, concat_shifts, make_shifts
from lsc_helpers.sources.decision_file import COLUMNS, Status, read_decision_rows
from lsc_helpers.study.model import Study

# These statuses put the analyst's times and sizes in the place of the screen's.
OWN_FIGURES = ("corrected", "added")


def decisions_file(study: Study) -> Path | None:
    return None if study.folder is None else study.folder / "decisions.csv"


def record_decision(
    study: Study,
    status: Status,
    shift: Shifts,
    replaces: Shifts | None = None,
    note: str = "",
    author: str | None = None,
) -> str:
    """Append one decision about the single event in `shift`, and return its id. "unreviewed" takes decisions back.

    For "corrected", `shift` holds the right figures and `replaces` the shift as it was shown. For "added", the id is
    made here.
    """
    path = decisions_file(study)
    if path is None:
        raise LscError("Decisions are kept beside the study file, and this study has none. Load it with load_study.")
    event, shown = shift.events.iloc[0], shift if replaces is None else replaces
    if event.end <= event.start or not event.moved_mw > 0 or not len(shift.legs):
        raise LscError("A shift needs a substation, a positive size, and an end that is after its start or empty.")
    earlier = read_decisions(study).events
    name = shown.events.id.iloc[0]
    if status == "added" and name not in set(earlier.id):
        stem = f"{shift.legs.substation.iloc[shift.legs.mw.argmin()]}-added"
        (name,) = lasting_ids(shift.events.start, [stem], study.timezone, earlier.id)
    row = {"time": pd.Timestamp.now("UTC"), "author": author or getpass.getuser(), "status": status, "id": name}
    row |= {"legs": _legs_text(shift), "screen_start": shown.events.start.iloc[0], "screen_legs": _legs_text(shown)}
    # A second decision about a corrected shift still refers to what the screen first found.
    for previous in earlier[earlier.id == name].itertuples():
        row |= {"screen_start": previous.screen_start, "screen_legs": previous.screen_legs}
    _append(path, shift.events.head(1).assign(**row, note=note).round({"moved_mw": 4})[COLUMNS])
    return str(name)


def read_decisions(study: Study) -> Shifts:
    """The last decision about each id, as shifts with the file's other columns. `edited` marks an id whose figures
    the analyst gave."""
    path = decisions_file(study)
    rows = read_decision_rows(path, study) if path is not None and path.exists() else pd.DataFrame(columns=COLUMNS)
    since_reset = (rows.status == "unreviewed")[::-1].groupby(rows.id).cumsum()[::-1] == 0
    rows = rows.assign(edited=rows.id.isin(rows.id[rows.status.isin(OWN_FIGURES) & since_reset]))
    rows = rows.drop_duplicates("id", keep="last")
    return make_shifts(rows.drop(columns="legs"), _legs(rows.id, rows.legs, study))


def apply_decisions(candidates: Shifts, study: Study) -> Shifts:
    """The candidates with a `status` and `note`. A shift that an analyst kept stays even if the screen loses it."""
    decided = read_decisions(study)
    decided = decided.where((decided.events.status != "unreviewed") & decided.events.id.isin(decided.legs.id))
    rows = decided.events
    if not len(rows):
        return Shifts(candidates.events.assign(status="unreviewed", note=""), candidates.legs)
    as_found = make_shifts(rows[["id"]].assign(start=rows.screen_start), _legs(rows.id, rows.screen_legs, study))
    found_as = same_shifts(as_found, candidates, study)
    screened = candidates.events.set_index("id").reindex(rows.id.map(found_as)).reset_index(drop=True)
    # An accepted shift follows the screen, so that it can still end; the analyst's own figures never move.
    follows = rows.id.isin(found_as.index) & ~rows.edited
    figures = ["start", "end", "kind", "moved_mw"]
    events = pd.concat([screened[follows], rows.loc[~follows, figures].assign(source=ANALYST)])
    events = events.assign(id=rows.id, score=screened.score, chance=screened.chance)
    followed = candidates.legs.merge(rows.id[follows].to_frame("new").assign(id=rows.id.map(found_as)), on="id")
    legs = [followed.assign(id=followed.new).drop(columns="new"), decided.where(~follows).legs]
    reviewed = make_shifts(events.assign(status=rows.status, note=rows.note), pd.concat(legs))
    others = candidates.where(~candidates.events.id.isin([*found_as, *rows.id]))
    unreviewed = Shifts(others.events.assign(status="unreviewed", note=""), others.legs)
    return concat_shifts([unreviewed, reviewed]).ranked()


def _legs_text(shift: Shifts) -> str:
    return json.dumps(dict(zip(shift.legs.substation, shift.legs.mw.round(4), strict=True)), ensure_ascii=False)


def _legs(ids: pd.Series, texts: pd.Series, study: Study) -> list[dict]:
    """Legs at substations that are not in this study are unmetered as far as it can tell."""
    legs = ((name, *leg) for name, text in zip(ids, texts, strict=True) for leg in json.loads(text).items())
    return [
        {"id": name, "substation": substation, "mw": mw} for name, substation, mw in legs if substation in study.ids
    ]


def _append(path: Path, row: pd.DataFrame) -> None:
    """One write to the end of the file, so that two analysts' rows cannot interleave."""
    with path.open("a+b", buffering=0) as file:
        file.seek(0)
        before = file.read()
        if before.strip() and not before.removeprefix(b"\xef\xbb\xbf").startswith(",".join(COLUMNS).encode()):
            raise LscError(f"{path}: its first line must be {','.join(COLUMNS)}. Save it as CSV with commas again.")
        gap = "\n" if before and not before.endswith(b"\n") else ""
        file.write((gap + csv_text(row, header=not before.strip())).encode())
        os.fsync(file.fileno())
