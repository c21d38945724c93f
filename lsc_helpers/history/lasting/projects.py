"""A project: load that moved for good, with its size, its shape and the part that had moved at each half-hour."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import isotonic_regression

from lsc_helpers.expected.smoothing import by_stamp
from lsc_helpers.history.lasting.level import Change, Level, Span
from lsc_helpers.history.lasting.partners import LevelLeg, Route
from lsc_helpers.history.moves import Move
from lsc_helpers.study.time import DAY

# The legs are made to balance if they do so within so many standard errors, or within this share.
CONSERVED_ERRORS, CONSERVED_SHARE = 2.0, 0.12
# Before its swing is seen: the part of a moved load that follows usual power, and the SD of that part.
FOLLOWS_BETWEEN_NEIGHBOURS, FOLLOWS_ALONE = (0.95, 0.15), (0.7, 1.0)
LEAST_FOLLOWS_ALONE, MOST_FOLLOWS = 0.4, 1.2
# Shifts explain a change if each step has one within so many days, and their sum is within these errors or this share.
SAME_STEP_DAYS, EXPLAINED_ERRORS, EXPLAINED_SHARE = 10, 2.5, 0.15
# A shift lasts if the levels show this share of it. A project returns one that is within this factor of its size.
LEAST_LASTING, RETURN_FACTOR = 0.5, 1.25
# To explain a neighbour's change, it must show this share at its own first substation.
LEAST_AT_FIRST = 0.2


@dataclass(frozen=True)
class Project:
    """columns: its substations, the donor first if that is metered. shares: each one's signed MW per MW moved.

    mw: the mean load moved, with its standard `error`. swing: the MW that follow usual power. The rest is flat.
    on: the part that had moved, at each stamp from `start`. It is all of it after them.
    host_level: the level at its first substation before it began. empties_donor: that one has closed.
    opens: a receiver had no load before. shifts: the ids of the permanent shifts that it stands for.
    """

    columns: np.ndarray
    shares: np.ndarray
    mw: float
    error: float
    swing: float
    start: int
    on: np.ndarray
    host_level: float
    empties_donor: bool = False
    opens: bool = False
    shifts: tuple[str, ...] = ()

    @property
    def has_donor(self) -> bool:
        return bool(self.shares[0] < 0)

    @property
    def stop(self) -> int:
        return self.start + len(self.on)

    @property
    def span(self) -> Span:
        return Span(self.start // DAY, self.stop // DAY + 1)


def from_levels(route: Route, levels: Sequence[Level], power: Mapping[int, np.ndarray]) -> Project:
    """`power` holds the series that the route's levels were made from."""
    legs, columns = route.legs, np.array([leg.column for leg in route.legs])
    mw, errors = np.array([(leg.change.mw, leg.change.error) for leg in legs]).T
    mw = _balanced(mw, errors)
    moved, shares = abs(mw[0]), mw / abs(mw[0])
    error = float((shares**2 / errors**2).sum() ** -0.5)
    rows = slice(route.span.first * DAY, min(route.span.last * DAY, len(power[columns[0]])))
    on = _staircase(legs, rows, levels, power)
    return Project(
        columns, shares, moved, error, _swing(legs, shares, moved, levels), rows.start, on, legs[0].change.before
    )


def from_move(move: Move, levels: Sequence[Level]) -> Project:
    """A permanent shift at the size and with the edge that it was given."""
    legs, mw = _move_legs(move, levels), _move_mw(move, levels)
    on = move.on[: move.start + move.reach[0] - move.rows.start]
    swing = _swing(legs, move.shares, mw, levels)
    host_level = legs[0].change.before or levels[legs[0].column].site.load
    return Project(
        move.columns, move.shares, mw, move.doubt * mw, swing, move.rows.start, on, host_level, shifts=(move.id,)
    )


def lasts(move: Move, levels: Sequence[Level]) -> bool:
    """Whether the months around a permanent shift bear it out. If not, restating it would make a step."""
    mw, errors = np.array([(leg.change.mw, leg.change.error) for leg in _move_legs(move, levels)]).T
    weights = move.shares / errors**2
    return bool(weights @ mw >= LEAST_LASTING * _move_mw(move, levels) * (weights @ move.shares))


def shows_at_first_substation(move: Move, levels: Sequence[Level]) -> bool:
    """A customer that connects at a quiet substation must not be taken from a noisy neighbour that lost nothing."""
    change = _move_legs(move, levels)[0].change
    return bool(np.isinf(change.error) or change.mw / move.shares[0] >= LEAST_AT_FIRST * _move_mw(move, levels))


def is_explained(column: int, change: Change, moves: Sequence[Move], levels: Sequence[Level]) -> bool:
    """Whether these permanent shifts make each step of the change, and about all of its size."""
    days = np.array([move.start // DAY for move in moves])
    if not all((np.abs(days - step) <= SAME_STEP_DAYS).any() for step in change.steps):
        return False
    measured = levels[column].measure(change.span)
    total = sum(_move_mw(move, levels) * move.shares[move.columns == column].sum() for move in moves)
    return bool(abs(total - measured.mw) < max(EXPLAINED_ERRORS * measured.error, EXPLAINED_SHARE * abs(measured.mw)))


def return_scale(project: Project, earlier: Project) -> float:
    """If it undoes the earlier one, however long after: its MW that cancel one of that one's. Otherwise zero."""
    if project.empties_donor or project.start < earlier.stop:
        return 0
    # Load that goes on to a third substation has not come back.
    if min(len(project.columns), len(earlier.columns)) > 1 and np.isin(project.columns, earlier.columns).sum() < 2:
        return 0
    for column, share in zip(project.columns, project.shares, strict=True):
        for scale in -earlier.shares[earlier.columns == column] / share:
            if 1 / RETURN_FACTOR < scale * earlier.mw / project.mw < RETURN_FACTOR:
                return float(scale)
    return 0


def _move_legs(move: Move, levels: Sequence[Level]) -> list[LevelLeg]:
    span = Span(max(move.rows.start // DAY, 0), (move.start + move.reach[0]) // DAY + 1)
    return [LevelLeg(column, levels[column].measure(span)) for column in move.columns.tolist()]


def _move_mw(move: Move, levels: Sequence[Level]) -> float:
    """At mean load."""
    return float(move.full[0] / levels[move.columns[0]].site.usual[move.rows.start])


def _balanced(mw: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """The least change to the legs that conserves the load, if it nearly is or if the receivers gain too much."""
    if len(mw) == 1:
        return mw
    lost = -mw.sum()
    if lost > max(CONSERVED_ERRORS * np.linalg.norm(errors), -CONSERVED_SHARE * mw[0]):
        return mw
    if -lost > CONSERVED_ERRORS * np.linalg.norm(errors):
        # The receivers gained from elsewhere too.
        return np.r_[mw[0], mw[1:] * -mw[0] / mw[1:].sum()]
    return np.asarray(mw + lost * errors**2 / (errors**2).sum())


def _swing(legs: list[LevelLeg], shares: np.ndarray, moved: float, levels: Sequence[Level]) -> float:
    """A data centre is flat, and a feeder of homes is a share. The change in the daily swing tells them apart."""
    site, first = levels[legs[0].column].site, legs[0].change
    level = max(first.before, first.before + first.mw)
    # Usual power is counted from below zero at some substations, and so swings less than their load does.
    whole = moved / max(1 - site.offset / max(level, site.load / 3), 1 / 3)
    follows, doubt = FOLLOWS_BETWEEN_NEIGHBOURS if len(legs) > 1 else FOLLOWS_ALONE
    swings, errors = np.array([(leg.change.swing, leg.change.swing_error) for leg in legs]).T
    swings, errors = np.nan_to_num(swings), np.where(np.isnan(swings), np.inf, errors)
    weights = np.r_[(doubt * whole) ** -2, shares**2 / errors**2]
    swing = np.average(np.r_[follows * whole, swings / shares], weights=weights)
    # A change at one substation alone is mostly a customer, which is flat, or feeders, which are not.
    if len(legs) == 1 and swing < LEAST_FOLLOWS_ALONE * whole:
        return 0.0
    return float(np.clip(swing, 0, MOST_FOLLOWS * whole))


def _staircase(
    legs: list[LevelLeg], rows: slice, levels: Sequence[Level], power: Mapping[int, np.ndarray]
) -> np.ndarray:
    """Load only ever goes one way in a project, so the part that has moved is an isotonic regression."""
    seen, weight = np.zeros((2, rows.stop - rows.start))
    for column, change in legs:
        level = levels[column]
        site, season = level.site, by_stamp(level.season, len(level.site.usual))[rows]
        own = (power[column][rows] + site.offset) / site.usual[rows] - season
        own = np.where(power[column][rows] == 0, site.offset, own)
        part = (own - change.before - level.growth * np.arange(len(own)) / DAY) / change.mw
        is_read = np.isfinite(part)
        seen[is_read] += change.z**2 * np.clip(part[is_read], -0.5, 1.5)
        weight[is_read] += change.z**2
    # Where nothing was read, a faint straight line stands in.
    faint = 1e-6 * weight.max(initial=1e-6)
    seen, weight = seen + faint * np.linspace(0, 1, len(seen)), weight + faint
    return np.clip(isotonic_regression(seen / weight, weights=weight).x, 0, 1).astype("float32")
