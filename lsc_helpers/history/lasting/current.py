"""Current power: normal power with each lasting change carried back, earliest first.

Permanent shifts give a change its size where they explain all of it. Where they explain only part, or none, the daily
levels do. After each project its substations' levels are worked out afresh, so nothing is restated twice.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from heapq import heappop, heappush

import numpy as np
import pandas as pd

from lsc_helpers.expected.noise import NoiseModel, Site
from lsc_helpers.history.lasting.level import STAGE_DAYS, Change, Level, Span
from lsc_helpers.history.lasting.partners import Route, find_route
from lsc_helpers.history.lasting.projects import (
    Project,
    from_levels,
    from_move,
    is_explained,
    lasts,
    return_scale,
    shows_at_first_substation,
)
from lsc_helpers.history.lasting.restating import carried_back
from lsc_helpers.history.lasting.service import (
    Absence,
    absences,
    is_mirrored,
    service_change,
    stated_replacement,
    with_a_years_shape,
)
from lsc_helpers.history.lasting.tables import project_ids
from lsc_helpers.history.moves import Move
from lsc_helpers.history.restored import OUTAGE, RESTATED, Restored, correct_totals, undo
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY, to_stamps

# A change with no partner must have lasted this many times as long as one with.
ALONE_TIMES = 2
# One that leaves under this share of the load, with no partner, may be a failed meter.
EMPTIED = 0.15
# A change may have several donors, each found in turn. Changes are told apart by the four weeks that they begin in.
MOST_TRIES, TRY_DAYS = 3, 28
# A rejected shift keeps a change from being restated if it has this share of its size.
REJECTED_SHARE = 0.5


@dataclass(frozen=True)
class Lasting:
    """current: with a move for each project, after those of normal power. ids: each project's row in the table.

    levels: each substation's, in current power. reverses: each project's move.
    """

    current: Restored
    projects: list[Project]
    ids: list[str]
    levels: list[Level]
    reverses: list[Move]


def restate(study: Study, noise: NoiseModel, normal: Restored, moves: list[Move], rejected: pd.DataFrame) -> Lasting:
    """`moves` are the sized alarms. `rejected` holds the legs, with their `start`, of the open shifts that an analyst
    has rejected."""
    # Load that moves for good is a share of demand, so the work is done with the generation put back.
    as_demand = replace(noise, sites=[site.as_demand() for site in noise.sites])
    demands = [
        uncorrected.power if power is site.power else site.demand_of(power)
        for site, uncorrected, power in zip(noise.sites, as_demand.sites, normal.power, strict=True)
    ]
    work = _Restating(study, as_demand, replace(normal, power=demands), moves, rejected)
    work.stated_replacements()
    work.openings_and_closings()
    work.changes()
    ids = project_ids(work.projects, study)
    reverses = [replace(reverse, id=reverse.id or name) for reverse, name in zip(work.reverses, ids, strict=True)]
    power = list(map(_net_power, noise.sites, normal.power, demands, work.power))
    current = Restored(power, work.flags, normal.moves + reverses, normal.totals)
    correct_totals(current, noise.sites, RESTATED)
    for total in current.totals:
        work.levels[total] = Level(work.sites[total], current.power[total])
    return Lasting(current, work.projects, ids, work.levels, reverses)


def _net_power(site: Site, normal: np.ndarray, demand: np.ndarray, restated: np.ndarray) -> np.ndarray:
    """Restated demand less its generation. Wherever nothing was restated, that is normal power to the last digit."""
    if restated is demand:
        return normal
    if site.generation is None:
        return restated
    return np.where(restated == demand, normal, restated - site.generation.output)


class _Restating:
    """left_in: the open shifts that normal power leaves in. moves: the permanent ones that are not restated yet.

    reverses: each project, carried back. places_at: by column, the places of its projects in `projects`.
    waiting: a heap of every change that a searched level has had, earliest first.
    """

    def __init__(
        self, study: Study, noise: NoiseModel, normal: Restored, moves: list[Move], rejected: pd.DataFrame
    ) -> None:
        self.study, self.linked, self.searched = study, noise.linked, noise.searched.tolist()
        self.sites = [with_a_years_shape(column, noise) for column in range(len(noise.sites))]
        self.power, self.flags = list(normal.power), list(normal.flags)
        undone = {move.id for move in normal.moves}
        self.left_in = [move for move in moves if move.end == len(study.times) and move.id not in undone]
        self.moves = [move for move in self.left_in if move.is_permanent]
        days = to_stamps(rejected.start, study.times) // DAY
        self.rejected = list(zip(study.ids.get_indexer(rejected.substation), days, rejected.mw, strict=True))
        self.projects: list[Project] = []
        self.reverses: list[Move] = []
        self.places_at: dict[int, list[int]] = defaultdict(list)
        self.waiting: list[tuple[Span, int, Change]] = []
        self.levels = [self._level(column) for column in range(len(self.sites))]
        self._queue(self.searched)

    def stated_replacements(self) -> None:
        for old, new in self.study.replacements:
            empty = [each for column in (old, new) for each in absences(column, self.power[column])]
            empty = [each for each in empty if each.is_opening == (each.column == new)]
            project = stated_replacement(old, new, self.levels[old], self.power)
            self._fill(empty)
            self._apply(project)

    def openings_and_closings(self) -> None:
        unexplained = [absence for column in self.searched for absence in absences(column, self.power[column])]
        for absence in list(unexplained):
            if absence not in unexplained:
                continue
            beside = [each for each in unexplained if each.column in self.linked[absence.column]]
            pairs = [[absence, other] for other in beside if other.is_opening != absence.is_opening]
            for empty in [*pairs, [absence]]:
                if self._try_absences(empty):
                    unexplained = [each for each in unexplained if each not in empty]
                    break
        for absence in unexplained:
            if not absence.is_opening and self.sites[absence.column].in_service.stop < len(self.study.times):
                self._try_absences([absence], is_sure=True)

    def changes(self) -> None:
        tries: Counter[tuple[int, int]] = Counter()
        waiting = self.waiting

        def is_due(span: Span, column: int, change: Change) -> bool:
            return change in self.levels[column].changes and tries[column, span.first // TRY_DAYS] < MOST_TRIES

        while True:
            while waiting and not is_due(*waiting[0]):
                heappop(waiting)
            move = min(self.moves, key=lambda move: move.start, default=None)
            if move and (not waiting or move.start < waiting[0][0].first * DAY):
                self.moves.remove(move)
                if not move.is_found or lasts(move, self.levels):
                    self._apply(from_move(move, self.levels))
            elif waiting:
                _, column, change = waiting[0]
                may_be_more = self._try_change(column, change)
                tries[column, change.span.first // TRY_DAYS] += 1 if may_be_more else MOST_TRIES
            else:
                return

    def _try_absences(self, empty: list[Absence], is_sure: bool = False) -> bool:
        """Restate the first of these as an opening or a closing, if its neighbours mirror it. A second is its opposite.

        is_sure: the substation is known to have closed, so nothing need mirror that.
        """
        levels = list(self.levels)
        for absence in empty:
            levels[absence.column] = self._level(absence.column, empty)
        change, *opposites = (service_change(levels[absence.column], absence) for absence in empty)
        for opposite in opposites:
            if not opposite.span.overlaps(change.span):
                return False
            change = change.joined(opposite)
        route = find_route(empty[0].column, change, levels, self.linked)
        closes = not all(absence.is_opening for absence in empty)
        if is_sure:
            is_due = route.legs[0].change.mw < 0
        else:
            # A meter that has been off for a few weeks, while its load is elsewhere, may yet come back.
            has_lasted = not closes or self._age(route.span.first) >= self.study.settles_after_days
            is_due = has_lasted and all(is_mirrored(absence, route) for absence in empty)
        if is_due:
            project = from_levels(route, levels, {leg.column: self._seen(leg.column, empty) for leg in route.legs})
            self._fill(empty)
            self._apply(replace(project, empties_donor=closes, opens=any(absence.is_opening for absence in empty)))
        return is_due

    def _try_change(self, column: int, change: Change) -> bool:
        """Restate it if it is due. Returns whether some of it may be left for another partner."""
        during = [move for move in self.moves if _is_during(move, [column], change.span)]
        during = [move for move in during if not move.is_found or shows_at_first_substation(move, self.levels)]
        given = during
        if not is_explained(column, change, during, self.levels):
            # What a person gave is restated as they gave it, and the levels then show what is left.
            given = [move for move in during if not move.is_found]
        for move in sorted(given, key=lambda move: move.start):
            self.moves.remove(move)
            self._apply(from_move(move, self.levels))
        if given:
            return True
        route = find_route(column, change, self.levels, self.linked)
        if not (route.is_clear and self._has_lasted(route, change)) or self._is_rejected(route):
            return False
        self._apply(from_levels(route, self.levels, {leg.column: self._seen(leg.column) for leg in route.legs}))
        return len(route.legs) > 1

    def _has_lasted(self, route: Route, change: Change) -> bool:
        age, settled = self._age(self._began(route, change)), self.study.settles_after_days
        if len(route.legs) > 1:
            return age >= settled
        measured, offset = route.legs[0].change, self.sites[route.legs[0].column].offset
        is_emptied = measured.before + measured.mw - offset < EMPTIED * (measured.before - offset)
        return age >= ALONE_TIMES * settled and not is_emptied and measured.mw != 0

    def _began(self, route: Route, change: Change) -> int:
        """The day of the change's first step, or of the project of which it is a further stage."""
        column, measured = route.legs[0]
        began = change.steps[0]
        for project, _ in self._earlier([column]):
            goes_the_same_way = (project.shares[project.columns == column] * measured.mw > 0).any()
            if goes_the_same_way and project.span.first < began <= project.span.last + STAGE_DAYS:
                began = project.span.first
        return began

    def _is_rejected(self, route: Route) -> bool:
        sizes = {leg.column: leg.change.mw for leg in route.legs}
        during = [(column, mw) for column, day, mw in self.rejected if route.span.first <= day < route.span.last]
        return any(
            sum(mw for at, mw in during if at == column) / size > REJECTED_SHARE for column, size in sizes.items()
        )

    def _age(self, day: int) -> float:
        return len(self.study.times) / DAY - day

    def _seen(self, column: int, empty: Sequence[Absence] = ()) -> np.ndarray:
        """Its power so far, without outages, and with no load in any of its absences that are taken to be `empty`."""
        power = np.where(self.flags[column] == OUTAGE, np.nan, self.power[column])
        for absence in empty:
            if absence.column == column:
                power[absence.rows] = 0
        return power

    def _level(self, column: int, empty: Sequence[Absence] = ()) -> Level:
        return Level(self.sites[column], self._seen(column, empty))

    def _fill(self, empty: Sequence[Absence]) -> None:
        for column, rows in empty:
            self.power[column], self.flags[column] = self.power[column].copy(), self.flags[column].copy()
            self.power[column][rows], self.flags[column][rows] = 0, RESTATED

    def _apply(self, project: Project) -> None:
        first, columns = project.columns[0], project.columns.tolist()
        reverse = carried_back(project, self.sites[first], self.power[first])
        if not project.shifts:
            covered = [move for move in self.left_in if _is_during(move, columns, project.span)]
            self.moves = [move for move in self.moves if not _is_during(move, columns, project.span)]
            project = replace(project, shifts=tuple(move.id for move in covered))
        # Load that went away and came back leaves the time before it went as it was.
        for earlier, its_reverse in self._earlier(columns):
            if scale := return_scale(project, earlier):
                reverse.full[: earlier.start] = scale * its_reverse.full[: earlier.start]
                break
        undo(Restored(self.power, self.flags, [reverse]), self.sites, RESTATED, columns)
        for column in columns:
            self.levels[column] = self._level(column)
            self.places_at[column].append(len(self.projects))
        self.projects.append(project)
        self.reverses.append(reverse)
        self._queue([column for column in columns if column in self.searched])

    def _queue(self, columns: Sequence[int]) -> None:
        for column in columns:
            for change in self.levels[column].changes:
                heappush(self.waiting, (change.span, column, change))

    def _earlier(self, columns: Sequence[int]) -> list[tuple[Project, Move]]:
        """The projects so far at any of these substations, each with its reverse, latest first."""
        places = sorted({place for column in columns for place in self.places_at[column]}, reverse=True)
        return [(self.projects[place], self.reverses[place]) for place in places]


def _is_during(move: Move, columns: Sequence[int], span: Span) -> bool:
    return span.first <= move.start // DAY < span.last and not set(columns).isdisjoint(move.columns.tolist())
