"""Which logged closure, if any, lies behind each shift."""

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
    sides = closure_sides(study).drop(columns="operation")
    # Load can stay moved after a brief parallel, so one edge in common is enough.
    pairs = pd.concat([_near(legs, sides, edge) for edge in ("start", "end")])
    gap = (pairs.start - pairs.start_log).abs() + (pairs.end - pairs.end_log).abs()
    best = pairs.assign(gap=gap).sort_values("gap", kind="stable").drop_duplicates("id")
    return shifts.events.id.map(best.set_index("id").id_log).astype("str").fillna(UNLOGGED)


def _near(legs: pd.DataFrame, sides: pd.DataFrame, edge: str) -> pd.DataFrame:
    """Legs and closures of one substation whose `edge` is within the slack. A join on days keeps it linear."""
    days = [sides.assign(day=(sides[edge] + slip).dt.floor("D")) for slip in (-SLACK, SLACK)]
    pairs = legs.assign(day=legs[edge].dt.floor("D")).merge(
        pd.concat(days), on=["substation", "day"], suffixes=("", "_log")
    )
    return pairs[(pairs[edge] - pairs[f"{edge}_log"]).abs() <= SLACK]
