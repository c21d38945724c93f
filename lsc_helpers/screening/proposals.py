"""Propose events for one donor: brief ones, long ones, and those that have not returned."""

import numpy as np

from lsc_helpers.expected.levels import DAY_NOISE
from lsc_helpers.screening.neighbourhood import Neighbourhood
from lsc_helpers.screening.pairing import Pairs, Reach, pair_edges
from lsc_helpers.screening.route_edges import RouteEdges, find_edges, route_noise
from lsc_helpers.screening.table import Table, stack, take
from lsc_helpers.study.time import DAY, YEAR

SHORTEST = 3
# By length of shift, how many of a year's edges are tried. Long shifts have a shortlist of their own.
BRIEF_REACHES = (Reach(400, SHORTEST, 16 * DAY),)
LONG_REACHES = (Reach(90, 16 * DAY, 95 * DAY), Reach(60, 95 * DAY, 10**9))
# How many of each kind a year of readings may propose. A shorter record than this counts as this long.
BRIEF_A_YEAR, LONG_A_YEAR, OPEN_A_YEAR = 100, 34, 6
LEAST_YEARS = 0.25
# Gains from an unmetered donor get this share of as many places.
GAINS_SHARE = 0.15
# A glance tries only the edges of so many units, and this share of the usual number of pairs.
GLANCE_UNITS, GLANCE_SHARE = 3.0, 0.35
# The latest onsets have had little time to return or to be borne out, so each of these spans has places of its own.
RECENT = (45 * DAY, 3 * DAY)
# An onset is borne out as far as this share of the following months' change reaches.
BORNE_OUT = 0.7
READ_WITHIN = 2 * DAY


def propose(around: Neighbourhood, horizon: int, at_a_glance: bool = False) -> Table:
    """A table of `columns.PROPOSED`. An event that does not return within `horizon` stamps ends at the record's
    length. A glance is quicker, and sees only the plain events."""
    if at_a_glance:
        falls, rises = find_edges(around, GLANCE_UNITS)
        years = max(around.length / YEAR, 1) * GLANCE_SHARE
    else:
        falls, rises = find_edges(around, 0)
        years = max(around.length / YEAR, LEAST_YEARS)
    brief_reaches, long_reaches = (_scaled(reaches, years, horizon) for reaches in (BRIEF_REACHES, LONG_REACHES))
    level_noise, parts = route_noise(around, DAY_NOISE), []
    for onsets, returns, share in ((falls, rises, 1.0), (rises.as_gains(), falls.as_gains(), GAINS_SHARE)):
        long_onsets, long_returns = onsets.as_lasting(), returns.as_lasting()
        brief = pair_edges(onsets, returns, brief_reaches, level_noise, round(BRIEF_A_YEAR * years * share))
        long = pair_edges(long_onsets, long_returns, long_reaches, level_noise, round(LONG_A_YEAR * years * share))
        unreturned = _unreturned(long_onsets, around.length, round(OPEN_A_YEAR * years * share**0.5))
        pairs = Pairs(*map(np.concatenate, zip(brief, long, unreturned, strict=True)))
        parts.append(_as_table(onsets, returns, pairs, around.length))
    table = stack(parts)
    return take(table, _is_donor_read(around, table["start"]) | _is_donor_read(around, table["end"]))


def _is_donor_read(around: Neighbourhood, stamps: np.ndarray) -> np.ndarray:
    """With no readings near either edge, any substation would do as the donor of a neighbour's gain."""
    read = np.flatnonzero(around.members[0].edges.known)
    is_near = read.searchsorted(stamps - READ_WITHIN) < read.searchsorted(stamps + READ_WITHIN)
    return np.asarray(is_near & (stamps < around.length))


def _scaled(reaches: tuple[Reach, ...], years: float, horizon: int) -> list[Reach]:
    """For a record of so many years, in which no temporary shift outlasts the horizon."""
    return [
        Reach(round(edges * years), nearest, max(min(furthest, horizon), nearest))
        for edges, nearest, furthest in reaches
    ]


def _unreturned(onsets: RouteEdges, length: int, most: int) -> Pairs:
    """The record's strongest onsets, those that the next months bear out best, and the strongest recent ones."""
    ranked = onsets.ranked
    borne_out = np.minimum(onsets.z, BORNE_OUT * onsets.months / onsets.error).max(axis=1)
    recent = [ranked[onsets.stamp[ranked] > length - stamps][:OPEN_A_YEAR] for stamps in RECENT]
    rows = np.unique(np.concatenate([ranked[:most], np.argsort(-borne_out, kind="stable")[:most], *recent]))
    rows = rows[onsets.stamp[rows] <= length - SHORTEST]
    zeros = np.zeros(len(rows))
    return Pairs(rows, np.full(len(rows), -1), onsets.z[rows].argmax(axis=1), zeros, zeros)


def _as_table(onsets: RouteEdges, returns: RouteEdges, pairs: Pairs, length: int) -> Table:
    has_ended = pairs.back >= 0
    back = pairs.back[has_ended]
    end, end_ramp = np.full(len(has_ended), length), onsets.ramp[pairs.onset]
    end[has_ended], end_ramp[has_ended] = returns.stamp[back], returns.ramp[back]
    prominence = onsets.prominence(pairs.onset, pairs.route)
    prominence[:, has_ended] = np.minimum(prominence[:, has_ended], returns.prominence(back, pairs.route[has_ended]))
    return {
        "start": onsets.stamp[pairs.onset],
        "end": end,
        "start_ramp": onsets.ramp[pairs.onset],
        "end_ramp": end_ramp,
        "hours_prominence": prominence[0],
        "day_prominence": prominence[1],
        "pair_fit": pairs.fit,
        "pair_margin": pairs.margin,
    }
