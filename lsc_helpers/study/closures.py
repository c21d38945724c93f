"""Where the switching log says that load may have been moved."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY, to_stamps


def closure_sides(study: Study) -> pd.DataFrame:
    """One row per closure and metered side: id, operation, substation, start, end. Empty without a log."""
    if study.closures is None:
        no_times = pd.Series(study.times[:0])
        no_text = pd.Series(dtype="str")
        return pd.DataFrame({"id": no_text, "operation": 0, "substation": no_text, "start": no_times, "end": no_times})
    sides = study.closures.melt(["id", "operation", "start", "end"], ["side_a", "side_b"], value_name="substation")
    return sides.loc[sides.substation.isin(study.ids), ["id", "operation", "substation", "start", "end"]]


def during_closure(study: Study, padding: int = DAY) -> np.ndarray:
    """Stamps by substations: true from `padding` stamps before each of a substation's closures to as many after.

    A closure that has become permanent is the normal arrangement, so only its start counts.
    """
    sides = closure_sides(study)
    mask = np.zeros(study.power.shape, bool)
    starts, ends = to_stamps(sides.start, study.times), to_stamps(sides.end, study.times)
    is_permanent = sides.end.isna().to_numpy() & (ends - starts >= study.permanent_after_days * DAY)
    firsts, lasts = starts - padding, np.where(is_permanent, starts, ends) + padding
    for first, last, column in zip(firsts, lasts, study.ids.get_indexer(sides.substation), strict=True):
        mask[max(first, 0) : max(last + 1, 0), column] = True
    return mask


def number_operations(closures: pd.DataFrame) -> np.ndarray:
    """Closures that share a substation and start within 2 hours, transitively, are one operation. Counts from 1."""
    sides = closures.assign(row=np.arange(len(closures))).melt(["row", "start"], ["side_a", "side_b"])
    sides = sides[sides.value != ""].sort_values(["value", "start"])
    joined = ((sides.value == sides.value.shift()) & (sides.start.diff() <= pd.Timedelta("2h"))).to_numpy()
    rows = sides.row.to_numpy()
    links = coo_array((np.ones(joined.sum()), (rows[joined], np.roll(rows, 1)[joined])), shape=(len(closures),) * 2)
    return np.asarray(connected_components(links, directed=False)[1] + 1, int) if len(closures) else rows
