"""Openings and closings. A record that begins late or ends early may only lack a meter, so they need a partner."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression

from lsc_helpers.expected.noise import NoiseModel, Site
from lsc_helpers.expected.smoothing import bridged
from lsc_helpers.history.lasting.level import Change, Level, Span
from lsc_helpers.history.lasting.partners import Route
from lsc_helpers.history.lasting.projects import Project
from lsc_helpers.screening.rules import CUT_OVER, LEAST_ABSENCE
from lsc_helpers.study.time import DAY, YEAR

# The other side must take up this share of the load.
LEAST_MIRRORED = 0.7


class Absence(NamedTuple):
    """The rows before a substation's first load, or after its last."""

    column: int
    rows: slice

    @property
    def is_opening(self) -> bool:
        return bool(self.rows.start == 0)

    @property
    def day(self) -> int:
        return int(self.rows.stop if self.is_opening else self.rows.start) // DAY


def with_a_years_shape(column: int, noise: NoiseModel) -> Site:
    """A substation with under a year of load has no usual power for the other seasons, so its neighbours' stands in."""
    site, neighbours = noise.sites[column], [noise.sites[other] for other in noise.linked[column]]
    longer = [other for other in neighbours if _stamps_loaded(other) >= YEAR]
    if _stamps_loaded(site) >= YEAR or not longer:
        return site
    usual = np.sum([np.maximum(other.load * other.usual - other.offset, other.load / 10) for other in longer], axis=0)
    return replace(site, usual=usual / usual.mean(), offset=0.0, load=site.load - site.offset)


def _stamps_loaded(site: Site) -> int:
    return int(np.count_nonzero(np.abs(site.power) > 0))


def absences(column: int, power: np.ndarray) -> list[Absence]:
    (loaded,) = np.nonzero(np.abs(power) > 0)
    if not len(loaded):
        return []
    ends = slice(0, int(loaded[0])), slice(int(loaded[-1]) + 1, len(power))
    return [Absence(column, rows) for rows in ends if rows.stop - rows.start >= LEAST_ABSENCE]


def service_change(level: Level, absence: Absence) -> Change:
    """The opening or closing with all of its stages. `level` takes the absence for a time of no load."""
    sign = 1 if absence.is_opening else -1
    change = Change(Span(absence.day - 1, absence.day + 2), sign, (absence.day,))
    for each in level.changes[::sign]:
        apart = max(each.span.first - change.span.last, change.span.first - each.span.last)
        if each.sign != sign or apart * DAY > CUT_OVER:
            break
        change = change.joined(each)
    return change


def is_mirrored(absence: Absence, route: Route) -> bool:
    """Whether the route holds the absence's edge, and its other side takes up most of that substation's change."""
    own = sum(leg.change.mw for leg in route.legs if leg.column == absence.column)
    others = sum(leg.change.mw for leg in route.legs if leg.change.mw * own < 0)
    is_held = route.span.first <= absence.day <= route.span.last and (own > 0) == absence.is_opening
    return is_held and abs(others) > LEAST_MIRRORED * abs(own)


def stated_replacement(old: int, new: int, old_level: Level, power: Sequence[np.ndarray]) -> Project:
    """All of the old substation's load goes to the new one, however little of it has moved so far."""
    old_power = power[old]
    stop = int(np.flatnonzero(np.abs(old_power) > 0).max(initial=0)) + 1
    start = int(np.flatnonzero(np.abs(power[new]) > 0).min(initial=stop - 1))
    before = old_level.measure(Span(start // DAY, start // DAY + 1)).before or old_level.site.load
    mw = max(before - old_level.site.offset, old_level.site.least_noise)
    # Its stages are the old substation's own steps down.
    left = np.nan_to_num(bridged(old_level.site.residual_of(old_power))[start:stop] + old_level.site.load - before) / mw
    on = np.clip(isotonic_regression(-left).x, 0, 1).astype("float32")
    return Project(np.array([old, new]), np.array([-1.0, 1.0]), mw, 0.0, mw, start, on, before, True, True)
