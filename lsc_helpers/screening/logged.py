"""The switching log as evidence: a proposal at a logged time needs far less from the readings."""

import numpy as np
import pandas as pd

from lsc_helpers.screening.table import Table
from lsc_helpers.study.closures import closure_sides
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import HOUR, to_stamps

# How much likelier a transfer is within so many stamps of both of a closure's times than at any like pair of times.
# About one closure in eight moves load visibly. Unprompted, a pair of times has odds of about one in 20,000.
LIFTS = ((3 * HOUR + 1, np.log(50)), (HOUR + 1, np.log(1500)))


def log_lift(proposals: Table, study: Study) -> np.ndarray:
    """What each proposal's log-odds gain from a closure on one of its substations."""
    sides, reach = closure_sides(study), LIFTS[0][0]
    logged = pd.DataFrame(
        {
            "column": study.ids.get_indexer(sides.substation),
            **{edge: to_stamps(sides[edge], study.times) for edge in ("start", "end")},
        }
    )
    # A brief parallel moves nothing.
    logged = logged[logged.end - logged.start >= HOUR]
    rows, places = np.nonzero(proposals["members"] >= 0)
    proposed = pd.DataFrame(
        {"row": rows, "column": proposals["members"][rows, places], "stamp": proposals["start"][rows]}
    )
    pairs = proposed.merge(pd.concat(logged.assign(stamp=logged.start + off) for off in range(-reach, reach + 1)))
    off = np.maximum((pairs.stamp - pairs.start).abs(), (proposals["end"][pairs.row] - pairs.end).abs())
    lift = np.zeros(len(proposals["start"]), "float32")
    for stamps, gain in LIFTS:
        lift[pairs.row[off <= stamps]] = gain
    return lift
