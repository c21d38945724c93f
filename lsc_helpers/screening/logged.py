"""The switching log as evidence: an event at a logged time needs far less from the readings, and others need more."""

import numpy as np
import pandas as pd

from lsc_helpers.expected.ramps import WITH_LEVEL
from lsc_helpers.screening.table import Table
from lsc_helpers.study.closures import closure_sides
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import HOUR, to_stamps

# How much likelier a transfer is within so many stamps of both of a closure's times than at any like pair of times.
# About one closure in eight moves load visibly. Unprompted, a pair of times has odds of about one in 20,000.
NEAR_STAMPS, NEAR_LIFT = 3 * HOUR + 1, np.log(50)
EXACT_STAMPS, EXACT_LIFT = HOUR + 1, np.log(1500)
# An event chosen without the log is sure above these odds. The log is first taken to lack this many sure ones.
SURE_BLIND_ODDS, PRIOR_UNLOGGED = 2.0, 3


def logged_spans(study: Study) -> pd.DataFrame:
    """The column, start and end of each side of each closure, but for brief parallels, which move nothing."""
    sides = closure_sides(study)
    edges = {edge: to_stamps(sides[edge], study.times).clip(None, len(study.times)) for edge in ("start", "end")}
    spans = pd.DataFrame({"column": study.ids.get_indexer(sides.substation), **edges})
    return spans[(spans.end - spans.start > HOUR) & (spans.end > 0)].drop_duplicates()


def logged_proposals(spans: np.ndarray) -> Table:
    """Like `propose`, from rows of start and end."""
    ramps, ones, zeros = np.full(len(spans), WITH_LEVEL), np.ones(len(spans)), np.zeros(len(spans))
    table = {"start": spans[:, 0], "end": spans[:, 1], "start_ramp": ramps, "end_ramp": ramps}
    return table | {"hours_prominence": ones, "day_prominence": ones, "pair_fit": zeros, "pair_margin": zeros}


def lifted_odds(proposals: Table, spans: pd.DataFrame) -> np.ndarray:
    """Those at a closure's own times have the log in their odds already."""
    return np.where(proposals["at_log"], proposals["odds"], proposals["odds"] + log_lift(proposals, spans))


def with_log(events: Table, blind: Table, spans: pd.DataFrame) -> Table:
    """The events that were chosen with the log, with `columns.LOGGED`. `blind` holds those chosen without it.

    If the log holds nine in ten of the sure events, one that it lacks has a tenth of the odds.
    """
    is_sure = (blind["pooled_odds"] > SURE_BLIND_ODDS) & _is_while_logged(blind, spans)
    is_lacking = is_sure & (log_lift(blind, spans) == 0)
    share_lacking = (is_lacking.sum() + PRIOR_UNLOGGED) / (is_sure.sum() + PRIOR_UNLOGGED)
    lift = log_lift(events, spans)
    fall = np.where(_is_while_logged(events, spans), np.log(share_lacking), 0)
    return events | {"is_return": _ends_earlier_closure(events, spans), "lift": np.where(lift > 0, lift, fall)}


def log_lift(proposals: Table, spans: pd.DataFrame) -> np.ndarray:
    """What each proposal's log-odds gain from a closure on one of its substations."""
    rows, places = np.nonzero(proposals["members"] >= 0)
    legs = pd.DataFrame({"row": rows, "column": proposals["members"][rows, places], "stamp": proposals["start"][rows]})
    near_starts = pd.concat(spans.assign(stamp=spans.start + off) for off in range(-NEAR_STAMPS, NEAR_STAMPS + 1))
    pairs = legs.merge(near_starts)
    off = np.maximum((pairs.stamp - pairs.start).abs(), (proposals["end"][pairs.row] - pairs.end).abs())
    lift = np.zeros(len(proposals["start"]), "float32")
    lift[pairs.row[off <= NEAR_STAMPS]] = NEAR_LIFT
    lift[pairs.row[off <= EXACT_STAMPS]] = EXACT_LIFT
    return lift


def _is_while_logged(table: Table, spans: pd.DataFrame) -> np.ndarray:
    return np.asarray((spans.start.min() <= table["start"]) & (table["start"] <= spans.start.max()))


def _ends_earlier_closure(proposals: Table, spans: pd.DataFrame) -> np.ndarray:
    """The end of a closure that began before the readings is a return to normal."""
    earlier = spans[spans.start <= 0]
    is_at_its_end = np.abs(proposals["start"][:, None] - earlier.end.to_numpy()) <= NEAR_STAMPS
    is_on_its_side = (proposals["members"][:, :, None] == earlier.column.to_numpy()).any(axis=1)
    return np.asarray((is_at_its_end & is_on_its_side).any(axis=1))
