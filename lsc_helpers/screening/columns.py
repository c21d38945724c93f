"""Every column of the proposals and events, with its unit and meaning, in the order in which the steps add them.

To add a feature: compute it in `features/`, declare it in `RANKER_FEATURES`, and run `make models`.

The lead is the substation that shows an event most clearly. z is a step over its standard error. A level in "moved MW"
is the members' levels along the route, over the MW moved, so that a true transfer raises it by 1. An open event has
its onset in the place of its return.
"""

from typing import NamedTuple

from lsc_helpers.screening.features.context import LEVEL_WINDOWS
from lsc_helpers.screening.features.levels import WINDOWS
from lsc_helpers.study.time import HOUR


class Column(NamedTuple):
    unit: str
    meaning: str


# From `proposals.propose`. The last four go on to be features.
PROPOSED = {
    "start": Column("stamp", "The onset: the first row in which the load is moved"),
    "end": Column("stamp", "The return: the first row in which it is back, or the record's length if it is not"),
    "start_ramp": Column("code", "How the onset arrived, from expected/ramps.py"),
    "end_ramp": Column("code", "How the return arrived"),
    "hours_prominence": Column("ratio", "The less prominent edge's z, over that of its best rival within 6 hours"),
    "day_prominence": Column("ratio", "The less prominent edge's z, over that of its best rival within 36 hours"),
    "pair_fit": Column("log-odds", "The shortlist's rough score for pairing these two edges"),
    "pair_margin": Column("log-odds", "The shortlist's score, less the best for any pairing of either edge"),
}

# From `weighing.weigh_events`, which also adds the features.
WEIGHED = {
    "start": PROPOSED["start"],
    "end": PROPOSED["end"],
    "mw": Column("MW", "The mean power moved"),
    "edge_mw": Column("MW, by edge", "What the onset alone says was moved, and what the return alone says"),
    "edge_z": Column("z, by edge", "Those two in standard errors"),
    "usual": Column("ratio", "The donor's usual power during the event, over its mean"),
    "blur": Column("stamps, by edge", "How far off each edge may be, because it lies in a gap or took days"),
    "lead": Column("column", "The lead substation"),
    "members": Column("column, by leg", "The donor, then the named receivers, largest first. -1 is unmetered, or none"),
    "legs": Column("MW, by leg", "What each of those gained, which is negative at the donor"),
    "leg_z": Column("z, by leg", "Each one's own step, from its edges and levels"),
    "has_receiver": Column("0 or 1", "At least one receiver is named"),
}

_EDGE_FEATURES = {
    "evidence": Column("log-odds", "The log Bayes factor of a transfer on any route, against noise"),
    "joint_z": Column("z", "The moved MW, from both edges at all members"),
    "weaker_edge": Column("z", "The moved MW, from the less clear edge alone"),
    "stronger_edge": Column("z", "The moved MW, from the clearer edge alone"),
    "edge_mismatch": Column("z", "The difference between the two edges' MW, against what noise and drift allow"),
    "onset_size": Column("ratio", "The onset's MW over the moved MW"),
    "return_size": Column("ratio", "The return's MW over the moved MW"),
    "lead_edge": Column("z", "The lead's own weaker edge"),
    "edge_over_tail": Column("ratio", "The lead's weaker edge, over the z that its own steps pass about once a month"),
    "mw_over_tail": Column("ratio", "The lead's weaker edge, over the MW that its own steps pass about once a month"),
    "tail_z": Column("z", "What the lead's own steps pass about once a month: how jumpy it is"),
    "weekly_z": Column("z", "What the lead's own steps pass about once a week"),
    "donor_z": Column("z", "The donor's own step, from its edges and levels"),
    "donor_edge": Column("z", "The donor's own weaker edge"),
    "second_z": Column("z", "The step at the second clearest substation on the route; 0 if one-sided"),
    "second_edge": Column("z", "The weaker edge at the second clearest substation on the route; 0 if one-sided"),
    "receiver_odds": Column("log-odds", "That the donor and a receiver are both metered"),
    "gains_alone": Column("0 or 1", "The substation gained load from an unmetered donor"),
    "misfit": Column("z", "The largest gap between a member's step and what the route says that it should be"),
    "same_way": Column("z", "The largest step the lead's way at a member that should not go that way"),
}
_SETTING_FEATURES = {
    "log_share": Column("log ratio", "The moved MW over the donor's load just before"),
    "log_lead_share": Column("log ratio", "The lead's own step over its mean load"),
    "log_days": Column("log days", "The length, up to the time after which a shift is permanent"),
    "under_a_day": Column("0 or 1", "It lasts under 23 hours"),
    "is_open": Column("0 or 1", "It has not returned"),
    "ramp_hours": Column("hours", "The time that its sharp edges took, together"),
    "edges_by_level": Column("edges", "Its edges that show best with the help of the daily level"),
    "gradual_edges": Column("edges", "Its edges that took days"),
    "hourly": Column("yes or no", "Its donor is read only once an hour, so its edges are softer"),
    "blurred": Column("log(1 + stamps)", "How far off its less certain edge may be"),
    "holiday_edges": Column("edges", "Its edges on or near a holiday"),
    "fleet_share": Column("ratio", "The whole fleet's step at its edges, over the lead's, each as a share of load"),
    "in_season": Column("4 x log ratio", "The donor's usual power during it, over its mean"),
    "edge_hours": Column("2 x log ratio", "The product, over both edges, of usual power there over that during it"),
}
_LEVEL_FEATURES = {
    **{
        f"{name}_{part}": Column(unit, f"{meaning}, over {window.stamps // HOUR:,} hours")
        for name, window in WINDOWS.items()
        for part, unit, meaning in (
            ("in", "moved MW", "The rise of the level at the onset"),
            ("out", "moved MW", "The fall of the level at the return; if open, the latest level less that before"),
            ("noise", "log moved MW", "The noise of a change of level"),
            ("z", "z", "The smaller of the level's rise at the onset and its fall at the return"),
        )
    },
    "held": Column("moved MW", "The mean level of its six parts, above a line from the days before to the days after"),
    "least_held": Column("moved MW", "The lowest level of its six parts"),
    "next_least_held": Column("moved MW", "The second lowest level of its six parts"),
    "most_held": Column("moved MW", "The highest level of its six parts"),
    "lead_week": Column("ratio", "The lead's own change of level over five days, over what the route gives it"),
    "donor_week": Column("ratio", "The donor's own change of level over five days, over the moved MW"),
    "before_off_normal": Column("moved MW", "The five days before, less the year before"),
    "after_off_normal": Column("moved MW", "The five days after, less the year after; 0 if open"),
    "inside_off_year_before": Column("moved MW", "The level during it, less the year before"),
    "inside_off_year_after": Column("moved MW", "The level during it, less the year after; 0 if open"),
    "inside_off_normal": Column("moved MW", "The level during it, less the year around it"),
    "emptied": Column("share", "Of its time, how much the donor read next to nothing"),
    "from_empty": Column("share", "Of its load, how much went to receivers that read next to nothing just before"),
    "often_empty": Column("root of share", "Of the whole record, how much the lead read next to nothing"),
    "days_before": Column("log(1 + days)", "The lead's record before it, up to a year"),
    "days_after": Column("log(1 + days)", "The lead's record after it, up to a year; 0 if open"),
}
_RIVAL_FEATURES = {
    "return_inside": Column("ratio", "The z of the lead's strongest step back inside it, over its weaker edge's"),
    "onset_inside": Column("ratio", "The z of the lead's strongest further step inside it, over its weaker edge's"),
    "rival_nearby": Column("ratio", "The z of the lead's strongest step within a week of it, over its weaker edge's"),
    "rival_hours": Column("ratio", "The z of the lead's strongest step within 12 hours of it, over its weaker edge's"),
    "busy": Column("log(1 + steps)", "The lead's strong steps within 15 days of the onset"),
    "daily_repeat": Column("ratio", "The three strongest like steps at those hours in a week, over its weaker edge"),
    "quick": Column("noise units", "The lead's plain two-hour step, at the weaker edge"),
    "next_day": Column("noise units", "The larger two-hour step at those hours, on the day before or after"),
    "second_day": Column("noise units", "The second largest two-hour step at those hours, within two days"),
    "habit": Column("noise units", "The mean two-hour step at those hours, from one to two weeks off"),
    "clear_edges": Column("edges", "Its edges that are clear steps at the lead"),
    "clear_inside": Column("ratio", "The net MW of clear steps inside it, over its own edge's plus a monthly one's"),
    "clear_nearby": Column("log(1 + steps)", "The lead's clear steps within 15 days of the onset"),
}
_OWN_LOAD_FEATURES = {
    "yearly_onset": Column("ratio", "The part of the lead's onset that most other years show around the same date"),
    "yearly_return": Column("ratio", "The part of the lead's return that most other years show around the same date"),
    "yearly_inside": Column("ratio", "The lead's own season during it, over the lead's step"),
    "calm_edges": Column("0 to 1", "How free of solar and wind the lead is at the two edges"),
    "generation": Column("ratio", "The lead's solar and wind capacity, over its load"),
    "years_read": Column("years", "The length of the lead's record, up to 3"),
    "swing_change": Column("ratio", "The change in the lead's daily swing over its step: 0 for a flat load, 1 a share"),
}
# What the ranker and the sizers read.
RANKER_FEATURES = {
    **{name: PROPOSED[name] for name in ("pair_fit", "pair_margin", "hours_prominence", "day_prominence")},
    **_EDGE_FEATURES,
    **_SETTING_FEATURES,
    **_LEVEL_FEATURES,
    **_RIVAL_FEATURES,
    **_OWN_LOAD_FEATURES,
}

# From `search.search`.
SEARCHED = {
    "first_odds": Column("log-odds", "The ranker's alone, that both edges are right; for one at_log, the evidence's"),
    "odds": Column("log-odds", "The first odds with any lift from the log, for the likeliest route of this event"),
    "block": Column("column", "The first donor of the block whose search proposed it; -1 if the log did"),
    "round": Column("0 or 1", "0 if the quick first search kept it, and 1 if it is from the full search"),
    "at_log": Column("0 or 1", "It was proposed at a logged closure's own times"),
}

# From `logged.with_log`, where the study has a switching log.
LOGGED = {
    "lift": Column("log-odds", "What a closure at its times adds or, if negative, what the lack of one takes away"),
    "is_return": Column("0 or 1", "It starts as a closure that began before the readings ends"),
}

# From `selection.select`.
CHOSEN = {
    "pooled_odds": Column("log-odds", "The odds, with those of much the same event at nearby times added"),
    "rival_odds": Column("log-odds", "The odds of the best other use of either edge, less its own"),
    "stage": Column("events", "Likelier events that share one of its edges"),
}

# From `features.context.with_context`. Other events at its lead count as far as they are likely.
CONTEXT_FEATURES = {
    "nearby": Column("events", "Other events within 30 days"),
    "host": Column("ratio", "The MW of the events that it lies inside, over its own"),
    "same_hours": Column("events", "Like events at the same hours, a day or two off"),
    "recurs": Column("occasions", "Like one-sided, brief events within a year, as a large customer makes"),
    "cancelled": Column("share", "Of its energy, how much is cancelled by events that go the other way"),
    **{f"{name}_left": Column("moved MW", f"{name}_in, less what likelier events explain") for name in LEVEL_WINDOWS},
}

# From `screener.judged`, which also gives `mw` and `legs` the sizer's correction.
JUDGED = {
    "log_rate": Column("log rate", "The study's sure events per substation-year: how busy the network is"),
    "calibrated": Column("log-odds", "The calibrator's: that it is a real shift"),
    "score": Column("log-odds", "The calibrator's, once the rules have had their say"),
    "chance": Column("probability", "The score as a chance"),
    "mw_low": Column("MW", "The lower end of an 80% interval for the moved power"),
    "mw_high": Column("MW", "The upper end"),
}

COLUMNS = WEIGHED | RANKER_FEATURES | SEARCHED | LOGGED | CHOSEN | CONTEXT_FEATURES | JUDGED

CALIBRATOR_FEATURES = [
    *("odds", "round", "log_rate", *CHOSEN, *CONTEXT_FEATURES),
    *("joint_z", "weaker_edge", "edge_mismatch", "edge_over_tail", "tail_z", "second_z", "second_edge", "gains_alone"),
    *("log_share", "log_lead_share", "log_days", "is_open", "gradual_edges", "holiday_edges", "fleet_share"),
    *("week_z", "month_z", "season_z", "held", "before_off_normal", "inside_off_normal"),
    *("emptied", "from_empty", "often_empty", "days_before", "clear_edges", "quick", *_OWN_LOAD_FEATURES),
]
