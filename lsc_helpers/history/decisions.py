"""Analysts' decisions are the last word on a shift. Each follows its event from one screen to the next."""

import numpy as np
import pandas as pd

from lsc_helpers.history.changes import renumbered
from lsc_helpers.history.decision_log import as_decided, as_screened, folder_log, standing_decisions
from lsc_helpers.history.identity import in_study, like_pairs, one_to_one
from lsc_helpers.screening.events import with_ids
from lsc_helpers.shifts.limits import size_fault
from lsc_helpers.shifts.tables import ANALYST, FAULT, KNOWN, ONE_SIDED, Shifts, concat_shifts
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import WEEK

UNPLACED_COLUMNS = ["id", "status", "author", "time", "note", "reason"]


def apply_decisions(candidates: Shifts, study: Study) -> tuple[Shifts, pd.DataFrame]:
    """The candidates with a `status` and `note`, and the decisions that could not be placed, each with its `reason`.

    A shift that an analyst decided on stays even if the screen loses it.
    """
    log = folder_log(study)
    rows = standing_decisions(log[log.is_own])
    candidates = Shifts(candidates.events.assign(status="unreviewed", note=""), candidates.legs)
    unplaced = _orphans(log[~log.is_own], study)
    if not len(rows):
        return candidates, unplaced
    named = as_decided(rows)
    decided = in_study(named, study)
    has_no_leg = ~rows.id.isin(decided.legs.id)
    is_outside = (rows.start > study.times[-1]) | (rows.end <= study.times[0])
    is_kept = ~rows.status.isin(["rejected", "unreviewed"])
    is_repeat = rows.assign(is_kept=is_kept).duplicated(["start", "end", "legs", "edited", "is_kept"]) & rows.edited
    is_impossible = pd.Series(False, rows.index)
    for row in rows.index[rows.edited & is_kept & ~has_no_leg & ~is_outside]:
        is_impossible[row] = size_fault(decided.where(rows.index == row), study) is not None
    usable = rows[~(has_no_leg | is_outside | is_repeat | is_impossible)]
    # The screen may have come round to a correction, so that is tried where the first finding is gone.
    versions = as_screened(usable), as_decided(usable[usable.edited])
    pairs = pd.concat([like_pairs(version, candidates, study) for version in versions])
    found_as = one_to_one(pairs)
    is_found = rows.id.isin(found_as.index)
    is_repeat |= ~is_found & ~rows.edited & rows.id.isin(pairs.earlier)
    is_applied = rows.id.isin(usable.id) & ~is_repeat
    is_known_too, known_twins = _known_too(decided, is_applied & is_kept, candidates, found_as, study)
    was_added = rows.id.isin(log.id[log.is_own & (log.status == "added")])
    reasons = {
        "not applied: none of its substations is in this study": has_no_leg,
        "not applied: it lies outside the readings": is_outside,
        "not applied: another decision is about the same shift": is_repeat,
        "not applied: the readings rule out its size": is_impossible,
        "a known transfer is the same shift, and is left out": is_known_too,
        "the screen no longer finds this shift, so it stands as it was decided": ~is_found & ~was_added,
        "one of its substations is not in this study, and counts as unmetered": (
            rows.id.map(named.legs.id.value_counts()) > rows.id.map(decided.legs.id.value_counts())
        ),
    }
    reported = rows.assign(reason=np.select(list(reasons.values()), list(reasons), ""))
    unplaced = pd.concat([reported.loc[reported.reason != "", UNPLACED_COLUMNS], unplaced], ignore_index=True)

    found = candidates.where(candidates.events.id.isin(found_as))
    found = with_ids(found, list(found.events.id.map(dict(zip(found_as, found_as.index, strict=True)))))
    # An accepted shift follows the screen, so that it can still end; the analyst's own figures never move.
    follows = is_found & ~rows.edited
    own = _with_own_figures(decided.where(is_applied & ~follows), rows, found)
    reviewed = concat_shifts([found.where(found.events.id.isin(rows.id[follows])), own])
    verdicts = {name: reviewed.events.id.map(rows.set_index("id")[name]) for name in ("status", "note")}
    others = candidates.where(~candidates.events.id.isin([*found_as, *known_twins]))
    # A decision keeps its id, even where the screen has given that id to another shift.
    if (clash := others.events.id.isin(rows.id)).any():
        others = renumbered(others, others.events.id, clash, rows.id, study)
    merged = concat_shifts([others, Shifts(reviewed.events.assign(**verdicts), reviewed.legs)])
    columns = merged.events.columns.union(candidates.events.columns, sort=False)
    return Shifts(merged.events.reindex(columns=columns), merged.legs).ranked(), unplaced


def _known_too(
    decided: Shifts, is_kept: pd.Series, candidates: Shifts, found_as: pd.Series, study: Study
) -> tuple[pd.Series, list[str]]:
    """The decisions that a known transfer would double, and those transfers' ids. A table's dates can be days out."""
    known = candidates.where((candidates.events.source == KNOWN) & ~candidates.events.id.isin(found_as))
    are_known = found_as.index[found_as.isin(candidates.events.id[candidates.events.source == KNOWN])]
    twins = one_to_one(like_pairs(decided.where(is_kept & ~decided.events.id.isin(are_known)), known, study, WEEK))
    return decided.events.id.isin(twins.index), list(twins)


def _with_own_figures(decided: Shifts, rows: pd.DataFrame, found: Shifts) -> Shifts:
    """These shifts as the analyst left them, with what still holds of the screen's view."""
    events = decided.events
    screened, rows = (each.set_index("id").reindex(events.id).reset_index() for each in (found.events, rows))
    is_permanent = events.end.isna() & (rows.was_permanent | screened.permanent.eq(True))
    # An outage is filled with usual power, so it stays one only while its size is left alone.
    is_outage = (screened.kind == FAULT) & (events.kind == ONE_SIDED)
    is_outage &= np.isclose(events.moved_mw, as_screened(rows).events.moved_mw, rtol=0.001, atol=0)
    events = events.assign(
        kind=events.kind.mask(is_outage, FAULT),
        permanent=is_permanent.astype("boolean").where(is_permanent),
        source=ANALYST,
        score=screened.score,
        chance=screened.chance,
    )
    return Shifts(events, decided.legs)


def _orphans(others: pd.DataFrame, study: Study) -> pd.DataFrame:
    """Decisions of study files that have left the folder, perhaps because they were renamed."""
    parts = [others.iloc[:0].assign(reason="")]
    for name, log in others.groupby("study"):
        if study.folder and name.lower().endswith((".yml", ".yaml", ".json")) and not (study.folder / name).exists():
            reason = f"not applied: it was made for {name}. If that was renamed, change `study` in decisions.csv"
            parts.append(standing_decisions(log).assign(reason=reason))
    return pd.concat(parts, ignore_index=True)[UNPLACED_COLUMNS]
