"""Hold a table of known transfers against the readings, so that a slip in it never reaches a peak."""

import numpy as np
import pandas as pd

from lsc_helpers.shifts.limits import size_fault
from lsc_helpers.shifts.tables import Shifts, shifts_from_rows
from lsc_helpers.sources.findings import Findings
from lsc_helpers.study.model import Study

# Two rows are one transfer if their times are this close, and their sizes within this share.
SAME_TIME, SAME_SIZE = pd.Timedelta(days=1), 0.01


def checked_known(known: pd.DataFrame, study: Study, findings: Findings) -> pd.DataFrame:
    """Without repeated rows and impossible sizes. Each row's `place` in its file is used up in the findings."""
    first, last, known = study.times[0], study.times[-1], known.reset_index(drop=True)
    is_outside = (known.start > last) | (known.end <= first)
    for place in known.place[is_outside]:
        findings.note(place, "lies outside the readings, so it changes nothing")

    is_old = known.end.isna() & ~known.permanent & (known.start < first)
    is_old &= last - known.start > pd.Timedelta(days=study.permanent_after_days)
    for place in known.place[is_old]:
        findings.problem(place, "began before the readings and never ends, so it was taken as permanent. Give its end")

    is_repeat = _repeats(known)
    for place in known.place[is_repeat]:
        findings.problem(place, "repeats another row, so it was left out")

    sizes = known.moved_mw.copy()
    for row in known.index[(sizes > 0) & ~is_outside & ~is_old & ~is_repeat]:
        if fault := size_fault(_as_checked(known.loc[[row]]), study):
            findings.problem(known.place[row], f"{fault}. The readings give its size until that is corrected")
            sizes[row] = np.nan
    known = known.assign(moved_mw=sizes, permanent=known.permanent | is_old)
    return known[~is_repeat].drop(columns="place").reset_index(drop=True)


def _as_checked(row: pd.DataFrame) -> Shifts:
    """The table gives no shares, so several receivers, of which some may be unmetered, are not held to any."""
    shift = shifts_from_rows(row)
    if len(row.receivers.iloc[0]) > 1:
        return Shifts(shift.events, shift.legs.assign(mw=shift.legs.mw.clip(upper=0)))
    return shift


def _repeats(known: pd.DataFrame) -> pd.Series:
    """Of two rows for one transfer, the later is the repeat, unless it alone has a size."""
    rows = known.assign(receivers=known.receivers.map(frozenset), rank=known.index + len(known) * known.moved_mw.isna())
    pairs = rows.reset_index().merge(rows, on=["donor", "receivers"], suffixes=("", "_kept")).query("rank > rank_kept")
    ends_alike = ((pairs.end - pairs.end_kept).abs() < SAME_TIME) | (pairs.end.isna() & pairs.end_kept.isna())
    overlap = ~(pairs.start >= pairs.end_kept) & ~(pairs.start_kept >= pairs.end)
    sizes_differ = (pairs.moved_mw / pairs.moved_mw_kept - 1).abs() > SAME_SIZE
    is_same = ((pairs.start - pairs.start_kept).abs() < SAME_TIME) & ends_alike & overlap & ~sizes_differ
    return known.index.to_series().isin(pairs["index"][is_same])
