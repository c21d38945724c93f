"""What a study remembers from month to month: its candidates' ids, and which were alarms at the default threshold.

It is one file beside the study file. `lsc screen` writes it, and every way in reads it. It holds nothing of a run's
options, of known transfers or of decisions, so none of those can change a later run.
"""

import numpy as np
import pandas as pd

from lsc_helpers.history.changes import carry_ids
from lsc_helpers.runtime.errors import LscError
from lsc_helpers.runtime.outputs import replacing
from lsc_helpers.screening import rules
from lsc_helpers.screening.screener import THRESHOLD
from lsc_helpers.shifts.tables import KNOWN, LEG_TYPES, Shifts, make_shifts
from lsc_helpers.study.model import Study

_EVENT_COLUMNS = ["id", "start", "end", "moved_mw", "alarm"]
# Events that are held just over or under the threshold keep their order, within this much of it.
_HELD_WITHIN = 1e-6


def read_memory(study: Study) -> Shifts | None:
    if study.memory is None or not study.memory.exists():
        return None
    try:
        legs = pd.read_parquet(study.memory)
        return make_shifts(legs[_EVENT_COLUMNS].drop_duplicates("id"), legs[list(LEG_TYPES)])
    except (ValueError, KeyError) as error:
        raise LscError(
            f"{study.memory}: is not as `lsc screen` wrote it. Restore it, or delete it and run `lsc screen` into the "
            "latest results folder, which has the same ids."
        ) from error


def write_memory(memory: Shifts, study: Study) -> None:
    if study.memory is not None:
        with replacing(study.memory) as scratch:
            memory.timed_legs("moved_mw", "alarm").to_parquet(scratch, index=False)


def from_listing(candidates: Shifts) -> Shifts:
    """The memory in a table of candidates, as a results folder has it. Only the screen's own default verdicts count."""
    events = candidates.events.reindex(columns=[*_EVENT_COLUMNS, "chance", "status", "source"])
    is_screens = events.chance.notna() & (events.status == "unreviewed") & (events.source != KNOWN)
    raised, passed_over = events.chance[is_screens & events.alarm], events.chance[is_screens & ~events.alarm]
    # Alarms that are just the likeliest events owe nothing to earlier runs, and may be of any threshold.
    is_plain_cut = not raised.min() < passed_over.max()
    alarm = (events.chance > 0.5 if is_plain_cut else events.alarm).astype("boolean").where(is_screens)
    return Shifts(events[_EVENT_COLUMNS].assign(alarm=alarm), candidates.legs)


def recalled(candidates: Shifts, memory: Shifts | None, study: Study) -> Shifts:
    """The candidates under their earlier ids, each with its `standing`: the score that a threshold is held against."""
    if memory is None:
        return Shifts(candidates.events.assign(standing=candidates.events.score), candidates.legs)
    candidates = carry_ids(memory, candidates, study)
    events, before, verdicts = candidates.events, memory.events.id, memory.events.alarm.astype("boolean")
    is_kept = rules.keeps_standing(events, before[verdicts.fillna(False)])
    is_held_back = rules.stays_passed_over(events, before[~verdicts.fillna(True)], study.times[-1])
    standing = events.score.mask(is_kept, np.maximum(events.score, THRESHOLD + _HELD_WITHIN * events.chance))
    standing = standing.mask(is_held_back, np.minimum(events.score, THRESHOLD - _HELD_WITHIN * (1 - events.chance)))
    return Shifts(events.assign(standing=standing), candidates.legs)


def to_remember(candidates: Shifts) -> Shifts:
    """`candidates` are from `recalled`."""
    events = candidates.events
    return Shifts(events.assign(alarm=events.standing > THRESHOLD)[_EVENT_COLUMNS], candidates.legs)
