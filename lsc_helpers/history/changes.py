"""From one run to the next: shifts keep their ids, and what changed is listed."""

import pandas as pd

from lsc_helpers.history.identity import same_shifts
from lsc_helpers.screening.events import lasting_ids, with_ids
from lsc_helpers.shifts.tables import Shifts
from lsc_helpers.study.model import Study

CHANGED_HOURS = 2
CHANGED_SIZE = 0.25


def carry_ids(previous: Shifts, candidates: Shifts, study: Study) -> Shifts:
    """The candidates under the ids that they had before. A new one never takes an id that meant another shift."""
    later_ids = same_shifts(previous, candidates, study)
    kept = candidates.events.id.map(pd.Series(later_ids.index, later_ids.to_numpy(), dtype="str")).astype("str")
    ids = kept.fillna(candidates.events.id)
    return renumbered(candidates, ids, kept.isna() & ids.isin(previous.events.id), previous.events.id, study)


def renumbered(shifts: Shifts, ids: pd.Series, clash: pd.Series, taken: pd.Series, study: Study) -> Shifts:
    """The shifts under `ids`. Those that `clash` get the next id that is neither there nor `taken`."""
    ids = ids.copy()
    if clash.any():
        stems = [row.donor or row.receivers[0] for row in shifts.where(clash).rows().itertuples()]
        ids.loc[clash] = lasting_ids(shifts.events.start[clash], stems, study.timezone, [*ids, *taken])
    return with_ids(shifts, list(ids))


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
