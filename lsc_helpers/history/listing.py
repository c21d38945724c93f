"""What the tables add to the screen's events: where each came from, whether it is an alarm, and its applied size."""

import numpy as np
import pandas as pd

from lsc_helpers.expected.scales import NORMAL_80
from lsc_helpers.history.normal import History
from lsc_helpers.screening import rules
from lsc_helpers.screening.screener import THRESHOLD, Screener
from lsc_helpers.shifts.log import UNLOGGED, explaining_closures
from lsc_helpers.shifts.matching import true_pairs
from lsc_helpers.shifts.tables import (
    ANALYST,
    BOTH,
    KNOWN,
    LEG_TYPES,
    LOG,
    READINGS,
    SCALING,
    TRANSFER,
    Shifts,
    among,
    places,
)
from lsc_helpers.study.model import Study

# An edge this recent has too few readings after it to be final.
PROVISIONAL = pd.Timedelta(days=14)
KEPT_STATUSES = ["accepted", "corrected", "permanent", "added"]


def with_sources(screener: Screener, study: Study) -> Shifts:
    candidates = screener.with_log
    source = np.full(len(candidates), READINGS, object)
    if study.closures is not None:
        is_blind = candidates.events.id.isin(true_pairs(candidates, screener.alarms, study.times[-1]).found_id)
        is_logged = explaining_closures(candidates, study) != UNLOGGED
        source[is_logged] = np.where(is_blind | (candidates.events.score <= THRESHOLD), BOTH, LOG)[is_logged]
    return Shifts(candidates.events.assign(source=pd.array(source, "str")), candidates.legs)


def meters_and_closures(shifts: Shifts, study: Study) -> pd.DataFrame:
    """The columns `approximate` and `closure`."""
    at_mva_meters = shifts.legs.id[shifts.legs.substation.isin(study.ids[study.is_mva])]
    closure = explaining_closures(shifts, study)
    return pd.DataFrame({"approximate": among(shifts.events.id, at_mva_meters), "closure": closure})


def with_alarms(candidates: Shifts, study: Study, threshold: float) -> Shifts:
    """With `permanent`, `provisional`, `alarm` and `undone`. They take the place of `standing`."""
    events, last = candidates.events, study.times[-1]
    is_raised = (events.standing > threshold) | (events.source == KNOWN)
    alarm = (is_raised & (events.status == "unreviewed")) | events.status.isin(KEPT_STATUSES)
    is_old = events.end.isna() & (events.start <= last - pd.Timedelta(days=study.permanent_after_days))
    permanent = events.permanent.astype("boolean").fillna(is_old).astype(bool) | (events.status == "permanent")
    # The screen's chance stands unless a person, or the lack of any, has decided.
    is_as_screened = (events.permanent_chance >= 0.5) == permanent
    is_as_screened &= events.permanent_chance.notna() & (events.status != "permanent")
    permanent_chance = events.permanent_chance.where(is_as_screened, permanent.astype(float)).where(events.end.isna())
    context = events[["approximate", "closure"]]
    if (is_analysts := events.source == ANALYST).any():
        own = meters_and_closures(candidates.where(is_analysts), study).set_axis(events.index[is_analysts])
        context = pd.concat([context[~is_analysts], own])
    events = events.drop(columns=[*context.columns, "standing"]).assign(
        permanent=permanent,
        permanent_chance=permanent_chance,
        **context.astype({"approximate": bool, "closure": "str"}),
        provisional=events.end.fillna(events.start) > last - PROVISIONAL,
        alarm=alarm,
        undone=alarm & ~permanent & ~rules.is_left_in(events),
    )
    return Shifts(events, candidates.legs)


def as_applied(candidates: Shifts, history: History) -> Shifts:
    """The tables with the sizes that the history applies, and each leg's share."""
    events, ids = candidates.events.copy(), history.study.ids.to_numpy()
    moves = [move for move in history.moves if not move.is_stated]
    names, mw = pd.Index([move.id for move in moves], "str"), np.array([move.mean_mw for move in moves])
    rows = places(names, events.id)
    width = np.sqrt(events.moved_mw_high / events.moved_mw_low).to_numpy()[rows]
    width = np.where(np.isnan(width), np.exp(NORMAL_80 * np.minimum([move.doubt for move in moves], 1)), width)
    events.loc[rows, ["moved_mw", "moved_mw_low", "moved_mw_high"]] = np.column_stack([mw, mw / width, mw * width])
    has_both_sides = np.array([move.has_donor and len(move.columns) > 1 for move in moves], bool)
    events.loc[rows[has_both_sides & (events.kind.to_numpy()[rows] != SCALING)], "kind"] = TRANSFER

    generation = pd.Series({move.id: move.mean_mw for move in history.farms}, dtype=float)
    events["generation_mw"] = events.id.map(generation).fillna(0.0)

    applied = [
        (move.id, substation, share * size)
        for move, size in zip(moves, mw.tolist(), strict=True)
        for substation, share in zip(ids[move.columns], move.shares.tolist(), strict=True)
    ]
    others = candidates.legs[~among(candidates.legs.id, names)]
    legs = pd.concat([pd.DataFrame(applied, columns=list(LEG_TYPES)).astype(LEG_TYPES), others])
    owners = places(legs.id, events.id)
    legs = legs.assign(share=legs.mw.abs() / events.moved_mw.to_numpy()[owners]).iloc[np.argsort(owners, kind="stable")]
    return Shifts(events, legs.reset_index(drop=True)).ranked()
