"""Join the moved farms to the other events."""

import numpy as np
import pandas as pd
from scipy.special import expit

from lsc_helpers.screening.events import lasting_ids
from lsc_helpers.screening.moved_farms import MovedFarm
from lsc_helpers.shifts.tables import Shifts, concat_shifts, make_shifts
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import HOUR, to_stamps, to_times

# An event that shares this much of a moved farm's time, and its donor, is the same one.
SAME_TIME = 0.8
# An edge this near the farm's days may be its doing.
NEAR = 3 * HOUR
# A feeder's load is known only to within this factor beside its farm.
SIZE_FACTOR = 1.6


def with_farms(shifts: Shifts, farms: list[MovedFarm], study: Study) -> Shifts:
    """The search for steps times a moved farm best, where it found the load. Its other readings of those days go."""
    events, legs, is_kept, added = shifts.events, shifts.legs, np.ones(len(shifts), bool), []
    edges = np.array([to_stamps(events[edge], study.times) for edge in ("start", "end")])
    event_of, column_of = pd.Index(events.id).get_indexer(legs.id), study.ids.get_indexer(legs.substation)
    is_loss, scores = (legs.mw < 0).to_numpy(), events.score.to_numpy()
    for farm in farms:
        rows = np.unique(event_of[np.isin(column_of, farm.columns)])
        starts, ends = edges[:, rows]
        has_donor = np.isin(rows, event_of[is_loss & (column_of == farm.columns[0])])
        has_ended = ends < len(study.times)
        shared = np.minimum(ends, farm.end) - np.maximum(starts, farm.start)
        is_same = shared > SAME_TIME * (np.maximum(ends, farm.end) - np.minimum(starts, farm.start))
        # A farm does not show on dull days, so its own search may see only one end of a long move.
        shares_an_edge = (np.abs(starts - farm.start) <= NEAR) | (np.abs(ends - farm.end) <= NEAR)
        is_same |= shares_an_edge & (shared > SAME_TIME * (farm.end - farm.start)) & has_ended
        is_same &= has_donor & (scores[rows] > min(farm.score, 0))
        if farm.score > 0:
            is_within = (starts > farm.start - NEAR) & (ends < farm.end + NEAR)
            on_an_edge = np.abs(np.subtract.outer([farm.start, farm.end], [starts, ends])).min(axis=(0, 1)) <= NEAR
            is_kept[rows] &= is_same | ~(is_within | (on_an_edge & has_ended))
        if not is_same.any():
            added.append(farm)
    if not added:
        return shifts.where(is_kept)
    return concat_shifts([shifts.where(is_kept), _as_shifts(added, events.id, study)]).ranked()


def _as_shifts(farms: list[MovedFarm], taken: pd.Series, study: Study) -> Shifts:
    table = pd.DataFrame(farms)
    start, end = (to_times(table[edge].to_numpy(), study.times) for edge in ("start", "end"))
    ids = lasting_ids(pd.Series(start), [study.ids[farm.columns[0]] for farm in farms], study.timezone, taken)
    is_open, age = table.end == len(study.times), study.times[-1] - start
    permanent = is_open & (age > pd.Timedelta(days=study.settles_after_days))
    events = {
        **{"id": ids, "start": start, "end": end, "score": table.score, "moved_mw": table.mw},
        **{
            "chance": expit(table.score),
            "permanent": permanent,
            "permanent_chance": permanent.where(is_open).astype(float),
        },
        **{"moved_mw_low": table.mw / SIZE_FACTOR, "moved_mw_high": table.mw * SIZE_FACTOR},
        **{"start_slack_hours": 0.0, "end_slack_hours": 0.0},
    }
    legs = [
        {"id": name, "substation": study.ids[column], "mw": share * farm.mw}
        for name, farm in zip(ids, farms, strict=True)
        for column, share in zip(farm.columns, farm.shares, strict=True)
    ]
    return make_shifts(pd.DataFrame(events), legs)
