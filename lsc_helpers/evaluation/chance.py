"""Whether alarms lie near logged closures, as they are and after moving them by whole weeks."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from lsc_helpers.shifts.log import UNLOGGED, explaining_closures, nearest_edge
from lsc_helpers.shifts.tables import Shifts
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import HOUR, STAMP, WEEK, to_stamps

# How many times, and by how many weeks, a list of shifts is moved.
MOVES, MOVE_WEEKS = 12, (3, 8)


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
    """Alarms by 1 + shifts: whether an edge is within `window` stamps of each, as it is and after each shift."""
    stamps, columns = alarms.stamp.to_numpy(int)[:, None], alarms.column.to_numpy(int)
    moved = _moved(study, stamps, shifts[columns])
    return np.asarray(nearest_edge(edges, np.hstack([stamps, moved]), columns[:, None])[1] <= window)


def logged_by_chance(shifts: Shifts, study: Study) -> float:
    """The share of shifts that the log would seem to explain anyway: as it does when they are moved by whole weeks."""
    events = shifts.events
    columns = study.ids.get_indexer(events.id.map(shifts.legs.groupby("id").substation.first()))
    stamps, shares = to_stamps(events.start, study.times), []
    for weeks in week_shifts(study, MOVES, MOVE_WEEKS)[columns].T:
        offset = pd.Series((_moved(study, stamps, weeks) - stamps) * STAMP, events.index)
        moved = Shifts(events.assign(start=events.start + offset, end=events.end + offset), shifts.legs)
        shares.append((explaining_closures(moved, study) != UNLOGGED).mean())
    return float(np.mean(shares)) if shares else np.nan


def _moved(study: Study, stamps: np.ndarray, weeks: np.ndarray) -> np.ndarray:
    """Moves wrap on the record's whole weeks, so a stamp keeps its weekday and its time of day in UTC."""
    return np.asarray((stamps + weeks * WEEK) % (max(len(study.times) // WEEK, 1) * WEEK))
