"""Which peaks a planner should look at before signing, and why. Each doubt comes with the peak that it would give."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from lsc_helpers.expected.scales import typical_size
from lsc_helpers.history.lasting.level import Level
from lsc_helpers.history.moves import Leg, legs_by_column, moves_of
from lsc_helpers.history.normal import History
from lsc_helpers.history.restored import OUTAGE
from lsc_helpers.shifts.tables import FAULT, READINGS, TRANSFER
from lsc_helpers.study.runs import daily
from lsc_helpers.study.time import DAY, YEAR

# A doubt counts if it would move the peak by this share.
MATTERS = 0.045
# Plans rest most on the seasons in so many stamps before the record ends.
PLANNED_FROM = 4 * YEAR
# A season is well read from this share of its half-hours.
WELL_READ = 0.8
# A candidate that raised no alarm counts from the first chance, and an alarm is doubtful below the second.
POSSIBLE, DOUBTFUL = 0.15, 0.8
# A peak stands out if it is this share above the mean of so many other high days.
ABOVE_OTHERS, OTHER_DAYS = 0.15, 3
# Power may pass its expected value by as much as it does on so many high days, plus so many SDs of that.
HIGH_DAYS, ALLOWED_SDS = 30, 2.5


class Doubt(NamedTuple):
    """kind: "normal" or "current". other_peak: what that peak would be, or NaN."""

    reason: str
    kind: str
    other_peak: float


class Doubts:
    def __init__(self, history: History) -> None:
        self.history, events = history, history.candidates.events
        is_open = events.status.eq("unreviewed") & (events.kind != FAULT)
        left_in = is_open & ~events.undone & ~events.permanent & (events.chance > POSSIBLE)
        self.left_in = legs_by_column(moves_of(history.candidates.where(left_in), history.study, history.sites))
        is_unsure = (events.chance < DOUBTFUL) | events.permanent_chance.between(1 - DOUBTFUL, DOUBTFUL)
        is_lone = (events.kind != TRANSFER) & (events.source == READINGS)
        self.words = dict.fromkeys(events.id[is_open & is_lone], "one-sided") | dict.fromkeys(
            events.id[is_open & is_unsure], "doubtful"
        )
        projects = zip(history.lasting.ids, history.lasting.projects, strict=True)
        self.under_way = {name: slice(each.start, each.stop + 1) for name, each in projects}
        self.project_of = {move: name for name, move in zip(history.lasting.ids, history.lasting.reverses, strict=True)}

    def at(self, column: int, seasons: list[tuple[np.ndarray, float]]) -> Iterator[list[Doubt]]:
        """For each season, given as its rows and the share of it that was read."""
        history = self.history
        is_outage = history.normal.flags[column] == OUTAGE
        normal, current = (
            np.where(is_outage, np.nan, each.power[column]) for each in (history.normal, history.current)
        )
        expected = history.sites[column].expected(current)
        for rows, share_read in seasons:
            doubts = []
            if share_read < WELL_READ:
                doubts.append(Doubt(f"only {share_read:.0%} of the season was read", "current", np.nan))
            if np.isfinite(normal[rows]).any():
                doubts += self._from_shifts(column, normal, rows)
            if np.isfinite(current[rows]).any():
                doubts += _from_shape(current[rows], expected[rows])
                doubts += self._from_projects(column, current, rows)
                doubts += _from_later_changes(history.lasting.levels[column], float(np.nanmax(current[rows])), rows)
            yield doubts

    def _from_shifts(self, column: int, normal: np.ndarray, rows: np.ndarray) -> Iterator[Doubt]:
        for leg in self.left_in.get(column, []):
            if (other := _peak_with(normal, rows, leg, -1)) is not None:
                yield Doubt(f"undoing the candidate {leg.move.id} would change it", "normal", other)
        for leg in self.history.normal.legs_at.get(column, []):
            if leg.move.id in self.words and (other := _peak_with(normal, rows, leg, 1)) is not None:
                yield Doubt(f"it rests on the {self.words[leg.move.id]} shift {leg.move.id}", "normal", other)

    def _from_projects(self, column: int, current: np.ndarray, rows: np.ndarray) -> Iterator[Doubt]:
        """While load is moving, the part that has moved is least sure, and above all where only one side shows it."""
        for leg in self.history.current.legs_at.get(column, []):
            during = self.under_way.get(self.project_of.get(leg.move, ""))
            is_then = during is not None and during.start <= rows[-1] and rows[0] < during.stop
            if is_then and len(leg.move.columns) == 1 and (other := _peak_with(current, rows, leg, 1)) is not None:
                yield Doubt(f"it rests on the one-sided change {self.project_of[leg.move]}", "current", other)


def _from_later_changes(level: Level, peak: float, rows: np.ndarray) -> Iterator[Doubt]:
    """Changes of level that current power leaves in, as too faint or too new. They matter to the latest seasons."""
    for change in level.changes:
        is_later = len(level.site.power) - PLANNED_FROM < rows[-1] and rows[0] < change.span.first * DAY
        if is_later and abs(mw := level.measure(change.span).mw) > MATTERS * abs(peak):
            way = "risen" if mw > 0 else "fallen"
            yield Doubt(f"the load has since {way} by {abs(mw):,.2g}, which is not restated", "current", peak + mw)


def _peak_with(power: np.ndarray, rows: np.ndarray, leg: Leg, sign: int) -> float | None:
    """The season's peak with this leg added (1) or taken out (-1), if that matters."""
    move = leg.move
    first, last = rows.searchsorted([move.rows.start, move.rows.stop])
    if first == last:
        return None
    season = power[rows]
    peak = np.nanmax(season)
    season[first:last] += sign * leg.share * move.mw[rows[first:last] - move.rows.start]
    other = float(np.nanmax(season))
    return other if abs(other - peak) > MATTERS * abs(peak) else None


def _from_shape(power: np.ndarray, expected: np.ndarray) -> Iterator[Doubt]:
    """Expected power follows the weather and the other substations, so a heatwave does not stand out from it."""
    highs, expected_highs = daily(np.fmax, power), daily(np.fmax, expected)
    read = np.flatnonzero(np.isfinite(highs))
    peak, day = float(np.nanmax(highs)), int(np.nanargmax(highs))
    if len(read) < HIGH_DAYS or peak <= 0:
        return
    high_days = read[np.argsort(-expected_highs[read])[:HIGH_DAYS]]
    excess = (highs - expected_highs)[high_days]
    usual = float(np.median(excess))
    allowed = usual + ALLOWED_SDS * typical_size(excess - usual)
    if (held := float(np.nanmax(np.minimum(highs, expected_highs + allowed)))) < (1 - MATTERS) * peak:
        suggested = expected_highs[day] + usual
        size = f"{peak / suggested - 1:.0%} " if 0 < suggested < peak else "far "
        yield Doubt(f"it is {size}above what the weather and other substations suggest", "current", held)

    others = read[np.argsort(-highs[read])[1 : 1 + OTHER_DAYS]]
    lead, expected_lead = peak - highs[others].mean(), expected_highs[day] - expected_highs[others].mean()
    if lead > ABOVE_OTHERS * peak and expected_lead < lead / 3:
        yield Doubt(f"it is {lead:,.3g} above the season's next highest days", "current", float(highs[others[0]]))

    unread = daily(np.fmax, np.where(np.isnan(power), expected, np.nan))
    if (missed := float(np.fmax.reduce(unread)) + usual) > (1 + MATTERS) * peak:
        yield Doubt("the hours when a higher peak was likely were not read", "current", missed)


def with_review(peaks: pd.DataFrame, doubts: list[list[Doubt]]) -> pd.DataFrame:
    """With `review`, and intervals that reach each doubt's peak. A doubt about one kind moves the other alike."""
    bounds = {name: peaks[name].to_numpy().copy() for name in peaks if name.endswith(("_low", "_high"))}
    values = {kind: peaks[f"{kind}_peak"].to_numpy() for kind in ("normal", "current")}
    for row, own in enumerate(doubts):
        for doubt in own:
            ratio = doubt.other_peak / (values[doubt.kind][row] or np.nan)
            for kind, peak in values.items():
                other = ratio * peak[row]
                bounds[f"{kind}_low"][row] = np.fmin(bounds[f"{kind}_low"][row], other)
                bounds[f"{kind}_high"][row] = np.fmax(bounds[f"{kind}_high"][row], other)
    reasons = ["; ".join(dict.fromkeys(doubt.reason for doubt in own)) for own in doubts]
    return peaks.assign(**bounds, review=pd.array(reasons, "str"))
