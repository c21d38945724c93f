"""The one matcher: which found shifts agree with which known ones."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from lsc_helpers.shifts.log import nearest_edge
from lsc_helpers.shifts.tables import Shifts
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import STAMP, to_stamps


@dataclass(frozen=True)
class Tolerance:
    """How far off a match may be. The defaults are the published "found" rule."""

    onset_stamps: float = 4
    end_stamps: float = 12
    end_share_of_duration: float = 0.1


FOUND = Tolerance()
ONSET_ONLY = Tolerance(end_stamps=np.inf)
LEAST_OVERLAP = 0.5


def match(found: Shifts, known: Shifts, record_end: pd.Timestamp, tolerance: Tolerance = FOUND) -> pd.DataFrame:
    """Every pair (found_id, known_id) that shares a substation and agrees on both edges. Signs are not checked.

    Open ends count as `record_end`.
    """
    pairs = _sharing_a_substation(found, known, record_end, tolerance.onset_stamps)
    duration = (pairs.known_end - pairs.known_start) / STAMP
    end_slack = np.maximum(tolerance.end_stamps, tolerance.end_share_of_duration * duration)
    onset_agrees = (pairs.found_start - pairs.known_start).abs() / STAMP <= tolerance.onset_stamps
    end_agrees = (pairs.found_end - pairs.known_end).abs() / STAMP <= end_slack
    return pairs.loc[onset_agrees & end_agrees, ["found_id", "known_id"]].reset_index(drop=True)


def overlaps(found: Shifts, known: Shifts, record_end: pd.Timestamp) -> pd.DataFrame:
    """Every pair (found_id, known_id) that shares a substation and some time. `overlap` is their common time as a
    share of the time that either covers."""
    pairs = _sharing_a_substation(found, known, record_end)
    starts, ends = pairs[["found_start", "known_start"]], pairs[["found_end", "known_end"]]
    common = (ends.min(axis=1) - starts.max(axis=1)) / (ends.max(axis=1) - starts.min(axis=1))
    return pairs.assign(overlap=common).loc[common > 0, ["found_id", "known_id", "overlap"]].reset_index(drop=True)


def true_pairs(found: Shifts, truth: Shifts, record_end: pd.Timestamp) -> pd.DataFrame:
    """The pairs (found_id, known_id) that make an alarm true: a match, or half of the time that either covers."""
    shared = overlaps(found, truth, record_end)
    pairs = pd.concat([match(found, truth, record_end), shared[shared.overlap >= LEAST_OVERLAP]])
    return pairs[["found_id", "known_id"]].drop_duplicates(ignore_index=True)


def is_real(study: Study, alarms: pd.DataFrame, truth: Shifts, window: int) -> np.ndarray:
    """The rule for single steps (`stamp`, `column`), which have no end for `true_pairs` to check: whether a true
    transfer starts or ends on each one's substation within `window` stamps."""
    legs = truth.timed_legs().melt("substation", ["start", "end"], value_name="time")
    stamps = to_stamps(pd.to_datetime(legs.time, utc=True), study.times)
    edges = pd.DataFrame({"column": study.ids.get_indexer(legs.substation), "stamp": stamps})
    edges = edges[edges.stamp.between(0, len(study.times) - 1) & (edges.column >= 0)].sort_values(["column", "stamp"])
    return np.asarray(nearest_edge(edges, alarms.stamp.to_numpy(int), alarms.column.to_numpy(int))[1] <= window)


def is_found(found: Shifts, known: Shifts, record_end: pd.Timestamp, tolerance: Tolerance = FOUND) -> np.ndarray:
    """For each known event, whether any found one matches it."""
    return np.asarray(known.events.id.isin(match(found, known, record_end, tolerance).known_id))


def _sharing_a_substation(
    found: Shifts, known: Shifts, record_end: pd.Timestamp, onset_stamps: float = np.inf
) -> pd.DataFrame:
    """Pairs of events with their edges. Those whose onsets are further apart than `onset_stamps` may be left out."""
    sides = [
        shifts.timed_legs().fillna({"end": record_end})[["substation", "id", "start", "end"]]
        for shifts in (found, known)
    ]
    keys = ["substation"]
    if np.isfinite(onset_stamps):
        # Joining on coarse spans of time too keeps a long record from pairing everything with everything.
        reach, keys = (onset_stamps + 1) * STAMP, ["substation", "span"]
        sides[0]["span"] = sides[0].start.dt.floor(2 * reach)
        sides[1] = pd.concat(
            [sides[1].assign(span=(sides[1].start + slip).dt.floor(2 * reach)) for slip in (-reach, reach)]
        )
    left, right = (
        side.set_index(keys).add_prefix(prefix).reset_index()
        for side, prefix in zip(sides, ("found_", "known_"), strict=True)
    )
    return left.merge(right, on=keys).drop_duplicates(["found_id", "known_id"]).reset_index(drop=True)
