"""The neighbours that mirror a lasting change."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lsc_helpers.history.lasting.level import Change, Level, Measured, Span

# A neighbour is a partner if it changes the other way by so many standard errors, and by this share of the change.
PARTNER_Z, LEAST_PARTNER_SHARE = 3.5, 0.1
# A change is clear if its legs together are so many standard errors.
CLEAR_Z = 4.5


class LevelLeg(NamedTuple):
    column: int
    change: Measured


class Route(NamedTuple):
    """The donor and then its receivers, or one substation alone; and a span that holds all of their steps."""

    legs: list[LevelLeg]
    span: Span

    @property
    def is_clear(self) -> bool:
        return bool(np.linalg.norm([leg.change.z for leg in self.legs]) >= CLEAR_Z)


def find_route(column: int, change: Change, levels: Sequence[Level], linked: Sequence[np.ndarray]) -> Route:
    alone = Route([LevelLeg(column, levels[column].measure(change.span))], change.span)
    if change.sign < 0:
        route = _from_donor(column, change.span, levels, linked, None)
        return route if len(route.legs) > 1 else alone
    for donor in _opposite(alone.legs[0].change, change.span, linked[column], levels):
        route = _from_donor(donor.column, change.span, levels, linked, column)
        if column in [leg.column for leg in route.legs]:
            return route
    return alone


def _from_donor(
    donor: int, span: Span, levels: Sequence[Level], linked: Sequence[np.ndarray], receiver: int | None
) -> Route:
    """`receiver` is tried first. The span is found again once the partners are known, so that it holds only theirs."""
    span = _widened(span, levels[donor], -1)
    widest = span
    for column in linked[donor].tolist():
        widest = widest.joined(_widened(span, levels[column], 1))
    for column in [leg.column for leg in _legs(donor, widest, levels, linked, receiver)[1:]]:
        span = _widened(span, levels[column], 1)
    span = _widened(span, levels[donor], -1)
    return Route(_legs(donor, span, levels, linked, receiver), span)


def _legs(
    donor: int, span: Span, levels: Sequence[Level], linked: Sequence[np.ndarray], receiver: int | None
) -> list[LevelLeg]:
    """Each further receiver must bring the gains nearer to the loss, or it is changing for a reason of its own."""
    loss = levels[donor].measure(span)
    legs, left = [LevelLeg(donor, loss)], -loss.mw
    if left > 0:
        for leg in sorted(_opposite(loss, span, linked[donor], levels), key=lambda leg: leg.column != receiver):
            if leg.column == receiver or abs(left - leg.change.mw) < abs(left):
                legs.append(leg)
                left -= leg.change.mw
    return legs


def _widened(span: Span, level: Level, sign: int) -> Span:
    """To hold the changes of this sign that the substation makes during it."""
    for change in level.changes:
        if change.sign == sign and change.span.overlaps(span):
            span = span.joined(change.span)
    return span


def _opposite(own: Measured, span: Span, neighbours: np.ndarray, levels: Sequence[Level]) -> list[LevelLeg]:
    """The neighbours that change the other way, largest first."""
    legs = [LevelLeg(column, levels[column].measure(span)) for column in neighbours.tolist()]
    opposite, least = -np.sign(own.mw), LEAST_PARTNER_SHARE * abs(own.mw)
    legs = [leg for leg in legs if opposite * leg.change.z > PARTNER_Z and abs(leg.change.mw) > least]
    return sorted(legs, key=lambda leg: -abs(leg.change.mw))
