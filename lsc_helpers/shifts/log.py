"""Which logged closure, if any, lies behind each shift."""

import numpy as np
import pandas as pd

from lsc_helpers.shifts.tables import Shifts
from lsc_helpers.study.closures import closure_sides
from lsc_helpers.study.model import Study

UNLOGGED = "unlogged"
# Log entries can be hours off.
SLACK = pd.Timedelta(hours=6)


def explaining_closures(shifts: Shifts, study: Study) -> pd.Series:
    """For each event, the id of the closure on one of its substations that best shares an edge and its span.

    "unlogged" where there is none, and empty where the study has no log.
    """
    if study.closures is None:
        return pd.Series("", shifts.events.index, dtype="str")
    legs = shifts.timed_legs().fillna({"end": study.times[-1]})[["id", "substation", "start", "end"]]
    pairs = legs.merge(closure_sides(study).drop(columns="operation"), on="substation", suffixes=("", "_log"))
    gaps = [(pairs[edge] - pairs[f"{edge}_log"]).abs() for edge in ("start", "end")]
    common = np.minimum(pairs.end, pairs.end_log) - np.maximum(pairs.start, pairs.start_log)
    # Load can stay moved after a brief parallel, so one matching edge is enough if the closure is not elsewhere in time.
    explains = (np.minimum(*gaps) <= SLACK) & (common > -SLACK)
    best = pairs.assign(gap=gaps[0] + gaps[1])[explains].sort_values("gap", kind="stable").drop_duplicates("id")
    return shifts.events.id.map(best.set_index("id").id_log).astype("str").fillna(UNLOGGED)
