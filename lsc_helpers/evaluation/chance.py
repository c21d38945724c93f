"""Whether alarms lie near logged closures, as they are and after moving them by whole weeks."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from lsc_helpers.study.closures import closure_sides
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY, HOUR, STAMP, WEEK, to_stamps

CLOSURE_STAMPS = (2 * HOUR, 60 * DAY)
# Keeps one substation's stamps apart from the next one's on a single number line.
_COLUMN_SPAN = 2**32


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


def review_list(study: Study, alarms: pd.DataFrame, edges: pd.DataFrame) -> pd.DataFrame:
    """Alarms that are near a closure, strongest first, each with the closure that is nearest."""
    assert study.closures is not None
    rows, apart = nearest_edge(edges, alarms.stamp.to_numpy(int), alarms.column.to_numpy(int))
    closures = study.closures.set_index("id").loc[edges.id.iloc[rows]]
    columns = {
        "id": alarms.id.array,
        "substation": alarms.substation.array,
        "time": study.times[alarms.stamp],
        "score": alarms.score.array,
        "closure": closures.index,
        "between": [
            " and ".join(side or "unmetered" for side in sides) for sides in closures[["side_a", "side_b"]].to_numpy()
        ],
        "closed": closures.start.array,
        "opened": closures.end.array,
        "hours_apart": apart / HOUR,
    }
    return pd.DataFrame(columns).sort_values("score", ascending=False, kind="stable", ignore_index=True)


def week_shifts(study: Study, count: int, weeks: Sequence[int], seed: int = 0) -> np.ndarray:
    """Substations by `count` independent shifts, in whole weeks either way. A record of under 2 weeks has none.

    No shift exceeds half the record, since wrapping would bring a longer one back towards where it started.
    """
    longest = min(weeks[1], len(study.times) // WEEK // 2)
    if longest < 1:
        return np.empty((len(study.ids), 0), int)
    shortest = min(weeks[0], (longest + 1) // 2) if longest < weeks[1] else weeks[0]
    rng, shape = np.random.default_rng(seed), (len(study.ids), count)
    return np.asarray(rng.integers(shortest, longest + 1, shape) * rng.choice([-1, 1], shape))


def nearness(study: Study, alarms: pd.DataFrame, edges: pd.DataFrame, shifts: np.ndarray, window: int) -> np.ndarray:
    """Alarms by 1 + shifts: whether an edge is within `window` stamps of each, as it is and after each shift.

    Shifts wrap on the record's whole weeks, so an alarm keeps its weekday and its time of day in UTC.
    """
    stamps, columns = alarms.stamp.to_numpy(int)[:, None], alarms.column.to_numpy(int)
    moved = (stamps + shifts[columns] * WEEK) % (max(len(study.times) // WEEK, 1) * WEEK)
    return np.asarray(nearest_edge(edges, np.hstack([stamps, moved]), columns[:, None])[1] <= window)
