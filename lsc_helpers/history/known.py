"""The transfers that the user knows of take the place of the screen's readings of them."""

import numpy as np

from lsc_helpers.screening.events import lasting_ids
from lsc_helpers.shifts.matching import LEAST_OVERLAP, ONSET_ONLY, Tolerance, match, overlaps
from lsc_helpers.shifts.tables import KNOWN, Shifts, concat_shifts, shifts_from_rows
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY

SAME_DAY = Tolerance(onset_stamps=DAY, end_stamps=DAY, end_share_of_duration=0)
# Above any that the screen gives.
KNOWN_SCORE = 99.0
# A leg with no size still needs a sign, also once it is rounded.
LEAST_LEG_MW = 1e-6


def with_known(candidates: Shifts, study: Study) -> Shifts:
    """The known transfers that touch the record, and the candidates that are not one of them."""
    rows, last = study.known_transfers, study.times[-1]
    if rows is None:
        return candidates
    rows = rows[(rows.start <= last) & ~(rows.end <= study.times[0])].reset_index(drop=True)
    if rows.empty:
        return candidates
    stems = [f"{row.donor or row.receivers[0]}-known" for row in rows.itertuples()]
    rows = rows[["start", "end", "donor", "receivers", "moved_mw", "permanent"]]
    rows = rows.assign(id=lasting_ids(rows.start, stems, study.timezone), end=rows.end.where(rows.end <= last))
    known = shifts_from_rows(rows.assign(source=KNOWN, chance=1.0, score=KNOWN_SCORE))
    mw = np.sign(known.legs.mw) * known.legs.mw.abs().clip(lower=LEAST_LEG_MW)
    known = Shifts(known.events, known.legs.assign(mw=mw))
    timed = _timed(known, candidates, study)
    alike = overlaps(candidates.directed(), timed.directed(), last).query(f"overlap >= {LEAST_OVERLAP}")
    alike = alike.merge(match(candidates.directed(), timed.directed(), last, Tolerance(DAY, np.inf)))
    # A return whose onset the readings do not show reads as a move the other way that never ends.
    unreturned = candidates.where(candidates.events.end.isna())
    mirrored = match(unreturned.directed(), _returns(timed).directed(), last, ONSET_ONLY)
    replaced = [*alike.found_id, *mirrored.found_id, *_between_known_edges(candidates, timed, study)]
    return concat_shifts([candidates.where(~candidates.events.id.isin(replaced)), timed])


def _between_known_edges(candidates: Shifts, known: Shifts, study: Study) -> set[str]:
    """Events that begin with one known transfer and end with another, as when load is passed on along a chain."""
    begun, finished = (
        set(match(each.directed(), known.directed(), study.times[-1], ONSET_ONLY).found_id)
        for each in (candidates, _returns(candidates))
    )
    return begun & finished


def _returns(shifts: Shifts) -> Shifts:
    """Each end, as the start of a move the other way."""
    ended = shifts.where(shifts.events.end.notna())
    return Shifts(ended.events.assign(start=ended.events.end), ended.legs.assign(mw=-ended.legs.mw))


def _timed(known: Shifts, candidates: Shifts, study: Study) -> Shifts:
    """A time at midnight is only a date. It takes the hour of the likeliest event on those days, or a day of slack."""
    events, found = known.events.set_index("id"), candidates.where(candidates.events.chance > 0.1)
    pairs = match(found.directed(), known.directed(), study.times[-1], SAME_DAY)
    pairs = pairs.merge(found.events, left_on="found_id", right_on="id")
    on_the_day = pairs.start >= pairs.known_id.map(events.start).astype(events.start.dtype)
    best = pairs[on_the_day].sort_values("score").drop_duplicates("known_id", keep="last").set_index("known_id")
    for edge in ("start", "end"):
        local = events[edge].dt.tz_convert(study.timezone).dt.tz_localize(None)
        is_date, hour = local == local.dt.normalize(), best[edge].reindex(events.index)
        events[f"{edge}_slack_hours"] = np.where(is_date & hour.isna(), 24.0, 0.0)
        events[edge] = events[edge].mask(is_date & hour.notna(), hour)
    return Shifts(events.reset_index(), known.legs)
