"""Weighed events as the shared shifts tables."""

import numpy as np
import pandas as pd

from lsc_helpers.screening.evidence import Table
from lsc_helpers.shifts.tables import Shifts, make_shifts
from lsc_helpers.study.time import to_times


def as_shifts(table: Table, times: pd.DatetimeIndex, ids: pd.Index) -> Shifts:
    """Each event's id is its row number."""
    names = np.arange(len(table["start"])).astype(str)
    edges = {edge: to_times(table[edge], times) for edge in ("start", "end")}
    events = pd.DataFrame({"id": names, **edges, "score": table.get("score", np.nan), "moved_mw": table["mw"]})
    rows, places = np.nonzero(table["members"] >= 0)
    legs = {"id": names[rows], "substation": ids[table["members"][rows, places]], "mw": table["legs"][rows, places]}
    return make_shifts(events, pd.DataFrame(legs))
