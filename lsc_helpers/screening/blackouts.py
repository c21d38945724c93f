"""A region's blackout. The search doubts a step that the whole fleet takes, so this is read straight off the meters."""

import numpy as np
import pandas as pd
from scipy.special import expit

from lsc_helpers.expected.noise import NoiseModel
from lsc_helpers.screening.events import lasting_ids
from lsc_helpers.shifts.tables import FAULT, Shifts, concat_shifts, make_shifts
from lsc_helpers.study.model import Study
from lsc_helpers.study.runs import true_runs
from lsc_helpers.study.time import HOUR, WEEK, to_stamps, to_times

# At least so many meters, and this share of them, fall under this share of their load within an hour.
LEAST_METERS, LEAST_OF_FLEET, OFF_SHARE = 3, 1 / 3, 0.02
# Each had this share of its load just before and just after.
ON_SHARE = 0.2
SCORE = 5.0


def find_blackouts(noise: NoiseModel) -> pd.DataFrame:
    """Each meter's part in one: its `column`, `start` and `end`, and the `mw` that it would usually have carried."""
    rows = []
    for column in noise.searched.tolist():
        site = noise.sites[column]
        size = np.pad(np.abs(site.power) / site.load, HOUR, constant_values=np.nan)
        for first, stop in zip(*true_runs(size < OFF_SHARE), strict=True):
            if HOUR <= stop - first < WEEK and size[first - HOUR] > ON_SHARE and size[stop + HOUR - 1] > ON_SHARE:
                during = slice(first - HOUR, stop - HOUR)
                rows.append((column, during.start, during.stop, float(site.load * site.usual[during].mean())))
    off = pd.DataFrame(rows, columns=["column", "start", "end", "mw"])
    starts = np.sort(off.start)
    together = starts.searchsorted(off.start + HOUR, "right") - starts.searchsorted(off.start - HOUR)
    return off[together >= max(LEAST_METERS, LEAST_OF_FLEET * len(noise.searched))]


def with_blackouts(shifts: Shifts, off: pd.DataFrame, study: Study) -> Shifts:
    """They take the place of the events that the search began or ended at their edges."""
    if off.empty:
        return shifts
    legs = shifts.timed_legs().assign(column=lambda rows: study.ids.get_indexer(rows.substation))
    edges = pd.concat([legs.assign(stamp=to_stamps(legs[edge], study.times)) for edge in ("start", "end")])
    pairs = edges[["id", "column", "stamp"]].merge(off)
    is_at_an_edge = np.minimum(abs(pairs.stamp - pairs.start), abs(pairs.stamp - pairs.end)) <= HOUR
    kept = shifts.where(~shifts.events.id.isin(pairs.id[is_at_an_edge]))

    start, end = (to_times(off[edge].to_numpy(), study.times) for edge in ("start", "end"))
    names, mw = study.ids[off.column], off.mw.to_numpy()
    ids = list(lasting_ids(pd.Series(start), list(names), study.timezone, kept.events.id))
    events = {"id": ids, "start": start, "end": end, "kind": FAULT, "score": SCORE, "chance": expit(SCORE)}
    events |= {"moved_mw": mw, "permanent": False, "start_slack_hours": 0.0, "end_slack_hours": 0.0}
    outages = make_shifts(pd.DataFrame(events), pd.DataFrame({"id": ids, "substation": names, "mw": -mw}))
    return concat_shifts([kept, outages]).ranked()
