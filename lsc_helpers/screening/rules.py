"""Every rule that overrides the models, each with its reason. docs/screen.md lists them all.

A rule is for what the models cannot learn from planted transfers: the switching log, what a planner means by a word,
and what a person has said. Mend a model before adding one.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from lsc_helpers.expected.noise import Site
from lsc_helpers.expected.own_season import SLIP_DAYS
from lsc_helpers.screening.table import Table, is_one_sided
from lsc_helpers.shifts.tables import CUSTOMER, READINGS, TRANSFER
from lsc_helpers.study.time import DAY, HOUR

# Rules for the score. `SCORE_RULES` gives their order.

# At a closure's own times the odds are these, plus this share of the log Bayes factor, up to a limit.
# Set on simulator seeds 0 to 2.
LOGGED_ODDS, EVIDENCE_KEPT, MOST_LOGGED_ODDS = -1.0, 0.7, 2.2
# A donor with no receiver that reads next to nothing for this share of an event is off or unread.
DEAD_TIME = 0.4
# One that does so for more of its record than this may simply export.
RARELY_EMPTY = 0.02
# An outage has even odds when its weaker edge has this z, and gains 1 with each unit up to the second.
EVEN_OUTAGE_Z, SURE_OUTAGE_Z = 5, 10
# An event has at most these odds if other years show this share of both edges, and no second substation has this z.
OWN_SEASON_ODDS, YEARLY_SHARE, MIRRORED_Z = -2.0, 0.6, 3
# An open proposal is one edge of a pair if their sizes are within this factor. It ranks this far below.
SAME_SIZE, JUST_BELOW = 2, 0.01


def odds_at_logged_times(weighed: Table) -> np.ndarray:
    """The ranker doubts any pair of edges, since it knows how many were searched. At a closure's own times nothing was
    searched for, so the Bayes factor serves in its place, discounted for heavy tails."""
    return np.minimum(LOGGED_ODDS + EVIDENCE_KEPT * weighed["evidence"], MOST_LOGGED_ODDS)


def return_comes_first(proposals: Table) -> np.ndarray:
    """The ranker judges each proposal alone. So either edge of a likely, long shift may rank higher as a step that
    never returns, and the shift is then read as two moves for good. Such a step ranks just below the pair."""
    odds, start, end, mw = proposals["odds"].copy(), proposals["start"], proposals["end"], proposals["mw"]
    (opens,) = np.nonzero(proposals["is_open"])
    donors, receivers = proposals["members"][:, 0], proposals["members"][opens, 1:]
    is_long_pair = (proposals["is_open"] == 0) & (end - start > SHORTEST_SEASON) & (donors >= 0)
    for pair in np.flatnonzero(is_long_pair & (odds > 0)):
        is_onset = (np.abs(start[opens] - start[pair]) <= DAY) & (donors[opens] == donors[pair])
        is_return = (np.abs(start[opens] - end[pair]) <= DAY) & (receivers == donors[pair]).any(axis=1)
        rows = opens[(is_onset | is_return) & (mw[opens] < SAME_SIZE * mw[pair]) & (mw[pair] < SAME_SIZE * mw[opens])]
        odds[rows] = np.minimum(odds[rows], odds[pair] - JUST_BELOW)
    return odds


def own_season_stays(events: Table) -> np.ndarray:
    """A change that most other years show on about the same dates is the substation's own load, such as a harvest,
    unless a neighbour mirrors it. The models have learnt that, but one miss would remove a whole season's peak.

    An event that is shorter than a season may slip can meet its like in another year by chance."""
    is_yearly = np.minimum(events["yearly_onset"], events["yearly_return"]) > YEARLY_SHARE
    is_yearly &= events["end"] - events["start"] > SLIP_DAYS * DAY
    is_own = is_yearly & (events["second_edge"] < MIRRORED_Z) & ~is_dead(events)
    return np.where(is_own, np.minimum(events["score"], OWN_SEASON_ODDS), events["score"])


def log_is_evidence(events: Table) -> np.ndarray:
    """The calibrator was trained without a switching log, and doubts odds that the readings alone do not bear out. So
    an event that a closure explains keeps at least its lifted odds, and one that a good log lacks loses odds."""
    score = events["score"]
    if "lift" not in events:
        return score
    by_log = np.where(events["lift"] > 0, np.maximum(score, events["odds"]), score + events["lift"])
    return np.where(events["at_log"], events["odds"], by_log)


def outage_is_listed(events: Table) -> np.ndarray:
    """A sharp fall to zero, where zeros are rare, is read straight off the meter. No transfer is claimed, so there is
    nothing for the calibrator to doubt."""
    is_outage = is_dead(events) & (events["often_empty"] ** 2 < RARELY_EMPTY)
    by_edges = np.minimum(events["weaker_edge"], SURE_OUTAGE_Z) - EVEN_OUTAGE_Z
    return np.where(is_outage, np.maximum(events["score"], by_edges), events["score"])


def late_return_is_listed(events: Table) -> np.ndarray:
    """The models doubt an open step that only undoes an earlier one, since in training the two are one shift. Once
    that shift has outlasted the study's horizon they cannot be, and a clearly mirrored return is as likely as it."""
    score, donors, receivers, mw = (
        events["score"].copy(),
        events["members"][:, 0],
        events["members"][:, 1],
        events["mw"],
    )
    is_open_transfer = (events["is_open"] > 0) & (donors >= 0) & (receivers >= 0)
    (likely,) = np.nonzero(is_open_transfer & (score > 0))
    for row in np.flatnonzero(is_open_transfer & (score <= 0) & (events["second_edge"] > SURE_MIRROR_Z)):
        is_undone = (donors[likely] == receivers[row]) & (receivers[likely] == donors[row])
        is_undone &= events["start"][likely] < events["start"][row] - SHORTEST_SEASON
        is_undone &= (mw[likely] < SAME_SIZE * mw[row]) & (mw[row] < SAME_SIZE * mw[likely])
        score[row] = score[likely[is_undone]].max(initial=score[row])
    return score


SCORE_RULES = (own_season_stays, late_return_is_listed, log_is_evidence, outage_is_listed)


def receivers_gain_no_more_than_moved(legs: np.ndarray, mw: np.ndarray) -> np.ndarray:
    """A clear receiver is sized by its own step, so noise can take the receivers' total past what the donor lost."""
    gained = legs[:, 1:].sum(axis=1)
    return np.column_stack([legs[:, 0], legs[:, 1:] / np.maximum(gained / mw, 1)[:, None]])


# Rules for what is no shift at all.

LONGEST_REGULAR_LOAD = 12 * HOUR
# The stamps around an edge in which the readings' bends are compared with the usual ones.
AROUND_EDGE = np.arange(-3 * HOUR, 3 * HOUR)


def is_meter_starting_or_stopping(events: Table, sites: Sequence[Site]) -> np.ndarray:
    """A substation's opening or closing is a step to its meter, but is no shift unless a neighbour mirrors it."""
    return np.asarray(is_one_sided(events) & _is_at_service_edge(events, sites))


def is_regular_load_missing(events: Table, sites: Sequence[Site]) -> np.ndarray:
    """When off-peak water heating fails to come on, the residual has two steps but the readings have none. Switching
    would leave steps in the readings. Post hoc, set on the Sydney readings."""
    start, end = events["start"], events["end"]
    found = is_one_sided(events) & (end - start < LONGEST_REGULAR_LOAD) & (end < len(sites[0].power))
    (rows,) = np.nonzero(found)
    near_edges = np.column_stack([start, end])[rows, :, None] + AROUND_EDGE
    load, usual = np.empty((2, *near_edges.shape))
    for place, column in enumerate(events["members"][rows].max(axis=1)):
        site = sites[column]
        load[place] = site.demand_of(site.power).take(near_edges[place], mode="clip") + site.offset
        usual[place] = site.usual.take(near_edges[place], mode="clip")
    bends, usual_bends = ((np.diff(each, 2) ** 2).sum(axis=(1, 2)) for each in (load, usual))
    level, usual_level = (each.sum(axis=(1, 2)) ** 2 for each in (load, usual))
    found[rows] = bends * usual_level < usual_bends * level
    return np.asarray(found)


# Rules for an event's kind.

# A like one-sided event on more than this many other occasions, within a year either side, is a customer's.
CUSTOMER_OCCASIONS = 3
# Midnight in standard time is up to so many stamps later on the summer clock.
MIDNIGHT_SLIP = HOUR
# A publisher's season is at least this long. A neighbour that steps by this z shows that load did move.
SHORTEST_SEASON, SURE_MIRROR_Z = 28 * DAY, 6
# A level that has lasted this many times as long as the record before it is the normal one.
NEW_NORMAL = 4
# The odds that an open shift is permanent start here, and grow as its age to this power. They follow the shares of
# the shifts in Sydney and New Zealand that had not returned within a year: about 0.1 at once, 0.6 at 60 days and 0.95
# at 180.
LEAST_PERMANENT_ODDS, AGE_EXPONENT = 0.12, 2
# A shift this soon after an open one that goes the same way is its next stage.
NEXT_STAGE = 100 * DAY
# A substation is new if the record begins with this long without its load. It may go on taking load for this long.
LEAST_ABSENCE, CUT_OVER = 14 * DAY, 270 * DAY


def is_dead(events: Table) -> np.ndarray:
    """A donor that reads next to nothing, with no receiver, is an outage or a meter fault."""
    return np.asarray(~events["has_receiver"] & (events["emptied"] > DEAD_TIME))


def is_recurring_customer(events: Table) -> np.ndarray:
    """A loss of one size, again and again with no receiver, is a large customer that stops."""
    return np.asarray(events["recurs"] > CUSTOMER_OCCASIONS)


def is_meter_scaling(events: Table, calendar: pd.DataFrame) -> np.ndarray:
    """Switching is done in working hours, but a meter's factor changes with the date. That is the likelier cause of a
    lone step from one midnight to another, and of a long one on the stroke of a month."""
    edges = np.minimum([events["start"], events["end"]], len(calendar) - 1)
    is_open, length = events["end"] == len(calendar), events["end"] - events["start"]
    slot, is_first = calendar.slot.to_numpy()[edges], calendar.day_of_month.to_numpy()[edges] == 1
    is_by_day = (slot <= MIDNIGHT_SLIP).all(axis=0) & ~is_open & (length >= DAY - MIDNIGHT_SLIP) & is_one_sided(events)
    on_the_month = (slot == 0) & is_first
    is_by_season = (on_the_month[0] | (on_the_month[1] & ~is_open)) & (length >= SHORTEST_SEASON)
    return np.asarray(is_by_day | (is_by_season & (events["second_edge"] < SURE_MIRROR_Z)))


def chance_of_permanence(events: Table, sites: Sequence[Site], horizon: int, settled: int) -> np.ndarray:
    """An open shift grows permanent with age, and has even odds `settled` stamps after its first stage. Each like shift
    that did return counts against that. It is certain once it outlasts the horizon or most of the record, belongs to
    an opening or a closing, or ends a closure that began before the readings."""
    length = len(sites[0].power)
    is_open, age = events["end"] == length, length - events["start"]
    settling = (length - _first_stages(events, is_open)) / settled
    odds = settling**AGE_EXPONENT + LEAST_PERMANENT_ODDS * np.maximum(1 - settling, 0)
    odds /= 1 + _like_returns(events, is_open, age)
    # A lone fall to zero that is taken as the new normal would hide an outage or a dead meter.
    odds = np.where(is_dead(events), LEAST_PERMANENT_ODDS, odds)

    has_lasted = (age >= horizon) | (age > NEW_NORMAL * DAY * np.expm1(events["days_before"]))
    is_certain = has_lasted | _is_cut_over(events, sites) | events.get("is_return", False)
    return np.where(is_open, np.where(is_certain, 1, odds / (1 + odds)), np.nan)


def _is_cut_over(events: Table, sites: Sequence[Site]) -> np.ndarray:
    """Whether each is at a substation that has since closed, or goes to one that has only lately had its first load."""
    found = _is_at_service_edge(events, sites)
    for column, site in enumerate(sites):
        if site.in_service.stop < len(site.power):
            found |= (events["members"] == column).any(axis=1)
        if not (np.abs(site.power[:LEAST_ABSENCE]) > 0).any():
            is_new = events["start"] - np.argmax(np.abs(site.power) > 0) < CUT_OVER
            found |= is_new & (events["members"][:, 1:] == column).any(axis=1)
    return found


def _like_returns(events: Table, is_open: np.ndarray, age: np.ndarray) -> np.ndarray:
    """For each open event, the likely ones at its lead that returned, and had at least half its age and its size."""
    counts, lengths = np.zeros(len(age)), events["end"] - events["start"]
    returned = np.flatnonzero(~is_open & (events["score"] > 0))
    for lead in np.unique(events["lead"][is_open]):
        own, others = np.flatnonzero(is_open & (events["lead"] == lead)), returned[events["lead"][returned] == lead]
        is_like = (2 * lengths[others] > age[own, None]) & (2 * events["mw"][others] > events["mw"][own, None])
        counts[own] = np.count_nonzero(is_like, axis=1)
    return counts


def _first_stages(events: Table, is_open: np.ndarray) -> np.ndarray:
    """Each event's start or, if it is open, that of the earliest likely open one that it continues."""
    first = events["start"].copy()
    # By substation and whether it gains: the start of its latest stage, and of the first.
    latest: dict[tuple[int, bool], tuple[int, int]] = {}
    for row in sorted(np.flatnonzero(is_open).tolist(), key=lambda row: events["start"][row]):
        start = events["start"][row]
        legs = zip(events["members"][row].tolist(), events["legs"][row].tolist(), strict=True)
        own = [(column, mw > 0) for column, mw in legs if column >= 0]
        for leg in own:
            if leg in latest and start - latest[leg][0] <= NEXT_STAGE:
                first[row] = min(first[row], latest[leg][1])
        if events["score"][row] > 0:
            latest |= dict.fromkeys(own, (start, first[row]))
    return first


def _is_at_service_edge(events: Table, sites: Sequence[Site]) -> np.ndarray:
    """Whether each starts within a day of the opening or closing of one of its substations."""
    found = np.zeros(len(events["start"]), bool)
    for column, site in enumerate(sites):
        for edge in (site.in_service.start, site.in_service.stop):
            if 0 < edge < len(site.power):
                is_near = np.abs(events["start"] - edge) <= DAY + events["blur"][:, 0]
                found |= is_near & (events["members"] == column).any(axis=1)
    return found


# Rules for the alarms and the history. These read the columns of candidates.csv.

# More readings move every chance a little. A standing alarm is withdrawn only below this, and a settled event
# that raised none is raised only as far above.
STANDING_CHANCE = 0.1
SETTLED = pd.Timedelta(days=365)


def keeps_standing(events: pd.DataFrame, earlier_alarms: pd.Series) -> pd.Series:
    """An alarm near the threshold would otherwise come and go from month to month."""
    return events.id.isin(earlier_alarms) & (events.chance > STANDING_CHANCE)


def stays_passed_over(events: pd.DataFrame, passed_over: pd.Series, last_reading: pd.Timestamp) -> pd.Series:
    """A month's readings say little about an old event, so one that raised no alarm then needs to be sure now."""
    is_settled = events.start < last_reading - SETTLED
    return events.id.isin(passed_over) & is_settled & (events.chance < 1 - STANDING_CHANCE)


def is_left_in(events: pd.DataFrame) -> pd.Series:
    """A customer's stop, and a lone step that has not returned, may be real demand. Undoing them could make real load
    wrong, so that waits for a person or the log."""
    may_be_demand = (events.end.isna() & (events.kind != TRANSFER)) | (events.kind == CUSTOMER)
    return may_be_demand & (events.status == "unreviewed") & (events.source == READINGS)
