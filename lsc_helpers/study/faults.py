"""Why a reading is unusable, and the stretches that are masked."""

from enum import IntEnum

import numpy as np
import pandas as pd

from lsc_helpers.study.time import to_times


class Fault(IntEnum):
    """Why a reading is unusable. `UNOPENED` and `CLOSED` mean that there is no load; the rest, that it is unknown."""

    NONE = 0
    GAP = 1
    SPIKE = 2
    STUCK = 3
    MISSCALED = 4
    COPIED = 5
    UNOPENED = 6
    CLOSED = 7
    DEAD = 8
    LISTED = 9
    DRAWN = 10
    FALSE_ZERO = 11
    MISCOUNTED = 12

    @property
    def phrase(self) -> str:
        return _PHRASES[self]


_PHRASES = {
    Fault.NONE: "usable",
    Fault.GAP: "no reading",
    Fault.SPIKE: "spike",
    Fault.STUCK: "stuck meter",
    Fault.MISSCALED: "wrong unit or sign",
    Fault.COPIED: "copy of an earlier day",
    Fault.UNOPENED: "not yet open",
    Fault.CLOSED: "closed for good",
    Fault.DEAD: "dead meter",
    Fault.LISTED: "listed as bad",
    Fault.DRAWN: "straight line",
    Fault.FALSE_ZERO: "false zero",
    Fault.MISCOUNTED: "scaled or offset",
}


def masked_stretches(faults: pd.DataFrame) -> pd.DataFrame:
    """One row for each unbroken stretch of a study's `faults` with one cause, gaps aside: substation, start, end (UTC;
    NaT if it lasts to the end of the record), half_hours, fault (the code) and cause (its phrase)."""
    found = [np.zeros((4, 0), int)]
    for column, codes in enumerate(faults.to_numpy().T):
        edges = np.r_[0, np.flatnonzero(codes[1:] != codes[:-1]) + 1, len(codes)]
        stretches = np.array([np.full(len(edges) - 1, column), edges[:-1], edges[1:], codes[edges[:-1]]])
        found.append(stretches[:, stretches[3] > Fault.GAP])
    columns, firsts, stops, causes = np.hstack(found)
    return pd.DataFrame(
        {
            "substation": faults.columns[columns],
            "start": to_times(firsts, faults.index),
            "end": to_times(stops, faults.index),
            "half_hours": stops - firsts,
            "fault": causes,
            "cause": pd.array([Fault(code).phrase for code in causes], "str"),
        }
    )


def rejected_readings(readings: pd.DataFrame, faults: pd.DataFrame) -> pd.DataFrame:
    """The time, substation and power of each masked reading, but for the months of zeros of an idle meter."""
    codes = faults.to_numpy().T
    columns, rows = np.divmod(np.flatnonzero(codes > Fault.GAP), codes.shape[1])
    power = readings.to_numpy()[rows, columns]
    idle = (power == 0) & np.isin(codes[columns, rows], [Fault.UNOPENED, Fault.CLOSED, Fault.DEAD])
    kept = np.isfinite(power) & ~idle
    return pd.DataFrame(
        {"time": readings.index[rows[kept]], "substation": readings.columns[columns[kept]], "power": power[kept]}
    )
