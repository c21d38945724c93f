"""Switching operations: the times and sides that injections borrow."""

import numpy as np
import pandas as pd

from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY, HOUR, STAMP

# Durations in stamps, and how many of NGED's labelled operations had them.
DURATION_MIX = {(2 * HOUR, 6 * HOUR): 240, (6 * HOUR, DAY): 144, (DAY, 15.6 * DAY): 128, (15.6 * DAY, 60 * DAY): 25}
UNMETERED_SHARE = 1 / 3


def logged_operations(study: Study) -> pd.DataFrame:
    """The log's operations of 2 hours to 60 days, each stood for by its longest closure. Empty without a log.

    Columns: id (the closure's), start, end, side_a (always metered), side_b ("" if unmetered).
    """
    columns = ["id", "start", "end", "side_a", "side_b"]
    if study.closures is None:
        return pd.DataFrame(columns=columns)
    closures = study.closures.assign(stamps=(study.closures.end - study.closures.start) / STAMP)
    in_record = (closures.start >= study.times[0]) & (closures.end <= study.times[-1])
    usable = closures[
        closures.stamps.between(2 * HOUR, 60 * DAY) & in_record & (closures.side_a + closures.side_b != "")
    ]
    longest = usable.sort_values("stamps", kind="stable").drop_duplicates("operation", keep="last")
    metered = longest.side_a != ""
    longest = longest.assign(
        side_a=longest.side_a.where(metered, longest.side_b), side_b=longest.side_b.where(metered, "")
    )
    return longest.sort_values("start", kind="stable", ignore_index=True)[columns]


def plausible_operations(study: Study, count: int, rng: np.random.Generator) -> pd.DataFrame:
    """Invented operations like `logged_operations`: NGED's mix of durations, mostly in working hours.

    Those that would outlast the record are left out.
    """
    bounds, weights = np.array(list(DURATION_MIX)), np.array(list(DURATION_MIX.values()))
    low, high = bounds[rng.choice(len(bounds), count, p=weights / weights.sum())].T
    # Squaring favours a band's short end, which gives about the published mean duration.
    stamps = low * (high / low) ** (rng.random(count) ** 2)
    calendar = study.calendar
    working = (calendar.slot.between(14, 34) & (calendar.weekday < 5) & ~calendar.holiday).to_numpy()
    odds = np.where(working, 8.0, 1.0)
    start = study.times[rng.choice(len(odds), count, p=odds / odds.sum())]
    start += pd.to_timedelta(rng.integers(30, size=count), unit="min")
    end = start + pd.to_timedelta(np.ceil(stamps * 30).astype(int), unit="min")
    sides = rng.integers(len(study.ids), size=count)
    others = [
        study.ids[rng.choice(study.linked[side])] if len(study.linked[side]) and rng.random() > UNMETERED_SHARE else ""
        for side in sides
    ]
    operations = pd.DataFrame(
        {"start": start, "end": end, "side_a": study.ids[sides], "side_b": pd.array(others, "str")}
    )
    operations = operations[operations.end <= study.times[-1]].sort_values("start", ignore_index=True)
    operations.insert(0, "id", pd.array([f"plausible-{number + 1}" for number in operations.index], "str"))
    return operations
