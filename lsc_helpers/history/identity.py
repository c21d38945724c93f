"""Which shift of a later screen is the same event as an earlier one, after revised readings or a new release."""

import numpy as np
import pandas as pd

from lsc_helpers.shifts.matching import FOUND, LEAST_OVERLAP, Tolerance, match
from lsc_helpers.shifts.tables import Shifts, among
from lsc_helpers.sources.cells.ids import IdMatcher
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY, STAMP, WEEK

SIZE_FACTOR = 3.0
# An onset may move by this share of the shift's length, within these stamps.
SLIP_SHARE, LEAST_SLIP, MOST_SLIP = 0.1, DAY, WEEK


def in_study(shifts: Shifts, study: Study) -> Shifts:
    """With the legs' substations spelt as the study spells them, and without those that it does not have."""
    matcher = IdMatcher(study.ids)
    own = {name: ids[0] for name in shifts.legs.substation.unique() if len(ids := matcher.candidates(name)) == 1}
    legs = shifts.legs.assign(substation=shifts.legs.substation.map(own).astype("str"))
    return Shifts(shifts.events, legs.dropna(subset="substation").reset_index(drop=True))


def like_pairs(earlier: Shifts, later: Shifts, study: Study, least_slip: int = LEAST_SLIP) -> pd.DataFrame:
    """Every pair of ids (earlier, later) that could be one event, the most alike first.

    They have the same donor, or a receiver in common and at most one donor. They have the very same times, or else a
    like size and either the same onset or much the same period, with onsets that may be `least_slip` stamps apart.
    """
    if not (len(earlier) and len(later)):
        return pd.DataFrame({"earlier": [], "later": []}, dtype="str")
    earlier, record_end, near = in_study(earlier, study), study.times[-1] + STAMP, Tolerance(MOST_SLIP, np.inf)
    later = later.where(among(later.events.id, later.legs.id[among(later.legs.substation, earlier.legs.substation)]))
    donors, receivers = (match(_side(later, sign), _side(earlier, sign), record_end, near) for sign in (-1, 1))
    pairs = donors.assign(donor=1).merge(receivers.assign(receiver=1), how="outer")
    old, new = _facts(earlier, pairs.known_id, record_end), _facts(later, pairs.found_id, record_end)
    # A shift that was open may have ended since.
    old_end = old.end.mask(old.is_open, new.end)
    slip, end_slip = (new.start - old.start).abs() / STAMP, (new.end - old_end).abs() / STAMP
    common = (np.minimum(old_end, new.end) - np.maximum(old.start, new.start)) / STAMP
    overlap = common / (common + slip + end_slip)
    size_gap = np.log(new.moved_mw / old.moved_mw).abs().fillna(0)
    has_other_donor = pairs.donor.isna() & old.has_donor & new.has_donor
    has_other_receivers = pairs.receiver.isna() & old.has_receiver & new.has_receiver
    is_same_period = (
        (slip <= (SLIP_SHARE * common).clip(least_slip, MOST_SLIP))
        & ((overlap >= LEAST_OVERLAP) | ((end_slip <= FOUND.onset_stamps) & (common > 0) & ~old.is_open))
        & ~has_other_receivers
    )
    is_exact = (slip == 0) & (end_slip == 0) & (old.is_open == new.is_open)
    is_like = is_exact | ((size_gap <= np.log(SIZE_FACTOR)) & ((slip <= FOUND.onset_stamps) | is_same_period))
    distance = size_gap + 1 - overlap + slip / DAY
    # Other receivers count as much as a day's slip. With the very same times, size only breaks ties.
    distance = distance.mask(has_other_receivers, distance + 1).mask(is_exact, size_gap / 10)
    pairs = pairs.assign(distance=distance.round(2), place=old.place)[is_like & ~has_other_donor]
    pairs = pairs.sort_values(["distance", "place"], kind="stable", ignore_index=True)
    return pd.DataFrame({"earlier": pairs.known_id, "later": pairs.found_id})


def one_to_one(pairs: pd.DataFrame) -> pd.Series:
    """The later id of each earlier one, taking pairs in their order."""
    later_ids: dict[str, str] = {}
    taken: set[str] = set()
    for earlier, later in pairs[["earlier", "later"]].to_numpy():
        if earlier not in later_ids and later not in taken:
            later_ids[earlier] = later
            taken.add(later)
    return pd.Series(list(later_ids.values()), pd.Index(later_ids, dtype="str"), dtype="str")


def same_shifts(earlier: Shifts, later: Shifts, study: Study) -> pd.Series:
    """The later id of each earlier shift that is still there. Those that were alarms choose first."""
    pairs = like_pairs(earlier, later, study)
    if "alarm" in earlier.events:
        was_alarm = among(pairs.earlier, earlier.events.id[earlier.events.alarm])
        pairs = pd.concat([pairs[was_alarm], pairs[~was_alarm]])
    return one_to_one(pairs)


def _side(shifts: Shifts, sign: int) -> Shifts:
    return Shifts(shifts.events, shifts.legs[sign * shifts.legs.mw > 0])


def _facts(shifts: Shifts, ids: pd.Series, record_end: pd.Timestamp) -> pd.DataFrame:
    events, legs = shifts.events, shifts.legs
    facts = events[["start", "moved_mw"]].assign(
        end=events.end.fillna(record_end),
        is_open=events.end.isna(),
        has_donor=among(events.id, legs.id[legs.mw < 0]),
        has_receiver=among(events.id, legs.id[legs.mw > 0]),
        place=np.arange(len(events)),
    )
    return facts.iloc[pd.Index(events.id).get_indexer(ids)].reset_index(drop=True)
