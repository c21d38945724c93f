"""The transfers that the user knows of take the place of the screen's readings of them."""

import numpy as np

from lsc_helpers.screening.events import lasting_ids
from lsc_helpers.shifts.matching import Tolerance, match
from lsc_helpers.shifts.tables import KNOWN, Shifts, concat_shifts, shifts_from_rows
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY

# People often know the day and not the hour.
SAME_TRANSFER = Tolerance(onset_stamps=DAY, end_stamps=np.inf)


def with_known(candidates: Shifts, study: Study) -> Shifts:
    """The known transfers that touch the record, and the candidates that are not one of them."""
    rows = study.known_transfers
    if rows is None:
        return candidates
    rows = rows[(rows.start <= study.times[-1]) & ~(rows.end <= study.times[0])].reset_index(drop=True)
    stems = [f"{row.donor or row.receivers[0]}-known" for row in rows.itertuples()]
    rows = rows[["start", "end", "donor", "receivers", "moved_mw", "permanent"]]
    known = shifts_from_rows(rows.assign(id=lasting_ids(rows.start, stems, study.timezone), source=KNOWN, chance=1.0))
    same = match(candidates.directed(), known.directed(), study.times[-1], SAME_TRANSFER)
    return concat_shifts([known, candidates.where(~candidates.events.id.isin(same.found_id))])
