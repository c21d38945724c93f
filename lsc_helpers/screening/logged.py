"""The switching log as evidence: an event at a logged time needs far less from the readings, and others need more."""

import numpy as np
import pandas as pd

from lsc_helpers.expected.edges import WITH_LEVEL
from lsc_helpers.screening.table import Table
from lsc_helpers.study.closures import closure_sides
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import HOUR, to_stamps

# How much likelier a transfer is within so many stamps of both of a closure's times than at any like pair of times.
# About one closure in eight moves load visibly. Unprompted, a pair of times has odds of about one in 20,000.
LIFTS = ((3 * HOUR + 1, np.log(50)), (HOUR + 1, np.log(1500)))
# At the logged times themselves nothing was searched for, so the Bayes factor serves. Heavy tails discount it.
# These were set on simulator seeds 0 to 2.
EVIDENCE_KEPT, LOGGED_ODDS, MOST_LOGGED_ODDS = 0.7, -1.0, 2.2
COUNTED_ODDS = 2.0


def logged_spans(study: Study) -> pd.DataFrame:
    """The column, start and end of each side of each closure, but for brief parallels, which move nothing."""
    sides = closure_sides(study)
    edges = {edge: to_stamps(sides[edge], study.times).clip(None, len(study.times)) for edge in ("start", "end")}
    spans = pd.DataFrame({"column": study.ids.get_indexer(sides.substation), **edges})
    return spans[(spans.end - spans.start > HOUR) & (spans.end > 0)].drop_duplicates()


def logged_proposals(spans: np.ndarray) -> Table:
    """Like `propose`, from rows of start and end."""
    ramps, ones = np.full(len(spans), WITH_LEVEL), np.ones(len(spans))
    table = {"start": spans[:, 0], "end": spans[:, 1], "start_ramp": ramps, "end_ramp": ramps}
    return table | {"hours_prominence": ones, "day_prominence": ones, "pair_fit": 0 * ones, "pair_margin": 0 * ones}


def logged_odds(weighed: Table) -> np.ndarray:
    return np.minimum(LOGGED_ODDS + EVIDENCE_KEPT * weighed["evidence"], MOST_LOGGED_ODDS)


def with_log(proposals: Table, blind: Table, spans: pd.DataFrame) -> Table:
    """The proposals with the log's `lift` to their log-odds. `blind` holds the events chosen without it.

    The sure ones show what share of real shifts the log lacks, and unlogged events within its span fall by that.
    """

    def in_span(table: Table) -> np.ndarray:
        return np.asarray((spans.start.min() <= table["start"]) & (table["start"] <= spans.start.max()))

    is_sure = (blind["pooled_odds"] > COUNTED_ODDS) & in_span(blind)
    unlogged = (np.sum(is_sure & (log_lift(blind, spans) == 0)) + 3) / (is_sure.sum() + 3)
    lift = log_lift(proposals, spans)
    odds = proposals["odds"] + lift * ~proposals["at_log"]
    # The end of a closure that began before the readings is a return to normal.
    earlier = spans[spans.start <= 0]
    at_end = np.abs(proposals["start"][:, None] - earlier.end.to_numpy()) <= LIFTS[0][0]
    is_return = (at_end & (proposals["members"][:, :, None] == earlier.column.to_numpy()).any(axis=1)).any(axis=1)
    return proposals | {
        "odds": odds,
        "is_return": is_return,
        "lift": np.where(lift > 0, lift, np.log(unlogged) * in_span(proposals)),
    }


def log_lift(proposals: Table, spans: pd.DataFrame) -> np.ndarray:
    """What each proposal's log-odds gain from a closure on one of its substations."""
    reach, (rows, places) = LIFTS[0][0], np.nonzero(proposals["members"] >= 0)
    legs = {"row": rows, "column": proposals["members"][rows, places], "stamp": proposals["start"][rows]}
    pairs = pd.DataFrame(legs).merge(
        pd.concat(spans.assign(stamp=spans.start + off) for off in range(-reach, reach + 1))
    )
    off = np.maximum((pairs.stamp - pairs.start).abs(), (proposals["end"][pairs.row] - pairs.end).abs())
    lift = np.zeros(len(proposals["start"]), "float32")
    for stamps, gain in LIFTS:
        lift[pairs.row[off <= stamps]] = gain
    return lift
