"""From one run to the next: shifts keep their ids, and what changed is listed."""

import pandas as pd

from lsc_helpers.screening.events import lasting_ids, with_ids
from lsc_helpers.shifts.matching import ONSET_ONLY, match
from lsc_helpers.shifts.tables import Shifts
from lsc_helpers.study.model import Study

CHANGED_HOURS = 2
CHANGED_SIZE = 0.25


def same_shifts(earlier: Shifts, later: Shifts, study: Study) -> pd.Series:
    """The later id of each earlier shift that begins at the same substation, time and direction. One to one."""
    pairs = match(later.directed(), earlier.directed(), study.times[-1], ONSET_ONLY)
    ends = [
        ids.map(each.events.set_index("id").end.fillna(study.times[-1])).astype(each.events.end.dtype)
        for ids, each in ((pairs.found_id, later), (pairs.known_id, earlier))
    ]
    # Stages of one shift may share an onset, so equal ids pair first and then the nearest ends.
    pairs = pairs.assign(differs=pairs.found_id != pairs.known_id, gap=(ends[0] - ends[1]).abs())
    later_ids: dict[str, str] = {}
    taken: set[str] = set()
    for found, known in pairs.sort_values(["differs", "gap"], kind="stable")[["found_id", "known_id"]].to_numpy():
        if known not in later_ids and found not in taken:
            later_ids[known] = found
            taken.add(found)
    return pd.Series(later_ids, dtype="str")


def carry_ids(previous: Shifts, candidates: Shifts, study: Study) -> Shifts:
    """The candidates under the ids that they had before. A new one never takes an id that meant another shift."""
    later_ids = same_shifts(previous, candidates, study)
    kept = candidates.events.id.map(pd.Series(later_ids.index, later_ids.to_numpy(), dtype="str")).astype("str")
    ids = kept.fillna(candidates.events.id)
    clash = kept.isna() & ids.isin(previous.events.id)
    stems = ids[clash].str.split("-", n=1).str[1]
    ids[clash] = lasting_ids(candidates.events.start[clash], stems, study.timezone, [*ids, *previous.events.id])
    return with_ids(candidates, list(ids))


def list_changes(previous: Shifts, current: Shifts) -> pd.DataFrame:
    """Alarms that are new, ended, changed or withdrawn, each with its latest figures and what it was before."""
    columns = ["start", "end", "donor", "receivers", "moved_mw"]
    before, now = (each.rows().set_index("id")[columns] for each in (previous, current))
    both = now.join(before.add_prefix("previous_"), how="inner")
    hours = pd.Timedelta(hours=CHANGED_HOURS)
    ended = both.previous_end.isna() & both.end.notna()
    changed = (
        ((both.start - both.previous_start).abs() > hours)
        | ((both.end - both.previous_end).abs() > hours)
        | (both.end.isna() != both.previous_end.isna())
        | (both.donor != both.previous_donor)
        | (both.receivers.map(frozenset) != both.previous_receivers.map(frozenset))
        | ((both.moved_mw / both.previous_moved_mw - 1).abs() > CHANGED_SIZE)
    )
    parts = {
        "new": now[~now.index.isin(before.index)],
        "ended": both[ended],
        "changed": both[changed & ~ended],
        "withdrawn": before[~before.index.isin(now.index)],
    }
    return pd.concat(parts, names=["change", "id"]).reindex(columns=both.columns).reset_index()
