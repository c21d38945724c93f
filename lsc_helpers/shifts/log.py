"""What the switching log explains. There are three rules, since two of them are published.

`explaining_closures` is the product's, `is_explained` the alarm budget's, and `nearest_edge` the alarm audit's.
"""

import numpy as np
import pandas as pd

from lsc_helpers.shifts.tables import Shifts
from lsc_helpers.study.closures import closure_sides, during_closure
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY, HOUR, STAMP, to_stamps

UNLOGGED = "unlogged"
# Log entries can be hours off.
SLACK = pd.Timedelta(hours=6)
CLOSURE_STAMPS = (2 * HOUR, 60 * DAY)
# Keeps one substation's stamps apart from the next one's on a single number line.
_COLUMN_SPAN = 2**32


def explaining_closures(shifts: Shifts, study: Study) -> pd.Series:
    """For each event, the id of the closure on one of its substations that best shares an edge and its span.

    "unlogged" where there is none, and empty where the study has no log.
    """
    if study.closures is None:
        return pd.Series("", shifts.events.index, dtype="str")
    legs = shifts.timed_legs().fillna({"end": study.times[-1]})[["id", "substation", "start", "end"]]
    sides = closure_sides(study).drop(columns="operation")
    # Load can stay moved after a brief parallel, so one edge in common is enough.
    pairs = pd.concat([_near(legs, sides, edge) for edge in ("start", "end")])
    gap = (pairs.start - pairs.start_log).abs() + (pairs.end - pairs.end_log).abs()
    best = pairs.assign(gap=gap).sort_values("gap", kind="stable").drop_duplicates("id")
    return shifts.events.id.map(best.set_index("id").id_log).astype("str").fillna(UNLOGGED)


def is_explained(study: Study, stamps: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Whether each step lies from a day before a closure on its own substation to a day after."""
    return np.asarray(during_closure(study)[stamps, columns])


def closure_edges(study: Study) -> pd.DataFrame:
    """The start and end of each closure of 2 hours to 60 days, once for each side and each of its neighbours.

    Columns: id (the closure's), operation, column, stamp; in order of column and stamp.
    """
    sides = closure_sides(study)
    sides = sides[((sides.end - sides.start) / STAMP).between(*CLOSURE_STAMPS)]
    reached = [[column, *study.linked[column]] for column in study.ids.get_indexer(sides.substation)]
    sides = sides.assign(column=pd.Series(reached, sides.index, object)).explode("column").astype({"column": int})
    edges = pd.concat([sides.assign(stamp=to_stamps(sides[edge], study.times)) for edge in ("start", "end")])
    return edges[["id", "operation", "column", "stamp"]].drop_duplicates().sort_values(["column", "stamp"])


def nearest_edge(edges: pd.DataFrame, stamps: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each stamp, the row of the nearest edge on its column and how many stamps away it is (vast if none)."""
    line = np.r_[-_COLUMN_SPAN, edges.column.to_numpy("int64") * _COLUMN_SPAN + edges.stamp.to_numpy("int64"), 2**62]
    places = np.asarray(columns, "int64") * _COLUMN_SPAN + stamps
    after = np.searchsorted(line, places)
    nearest = after - (places - line[after - 1] <= line[after] - places)
    return nearest - 1, np.abs(line[nearest] - places)


def _near(legs: pd.DataFrame, sides: pd.DataFrame, edge: str) -> pd.DataFrame:
    """Legs and closures of one substation whose `edge` is within the slack. A join on days keeps it linear."""
    days = [sides.assign(day=(sides[edge] + slip).dt.floor("D")) for slip in (-SLACK, SLACK)]
    pairs = legs.assign(day=legs[edge].dt.floor("D")).merge(
        pd.concat(days), on=["substation", "day"], suffixes=("", "_log")
    )
    return pairs[(pairs[edge] - pairs[f"{edge}_log"]).abs() <= SLACK]
