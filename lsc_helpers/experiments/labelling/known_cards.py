"""Cards with a known answer: an operation moved by whole weeks to a quiet time, with or without a transfer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from lsc_helpers.experiments.labelling.cards import SEARCH, Card, make_card, metered_sides
from lsc_helpers.shifts.injection import Injection, Route, Shape, donor_share, draw_route, inject, make_injection
from lsc_helpers.shifts.operations import logged_operations, plausible_operations
from lsc_helpers.shifts.placing import Room
from lsc_helpers.study.closures import during_closure
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY, HOUR, STAMP, WEEK

Kind = Literal["injected", "placebo", "jittered", "large", "alarm"]

# The published design.
SHARES_OF_RECEIVING = (0.05, 0.40)
LARGE_SHARE, LONG_STAMPS = 0.25, 6 * HOUR
SHORTEST, LONGEST = 2 * HOUR, 30 * DAY
JITTER = (1 * HOUR, 3 * HOUR)
QUIET_STAMPS = WEEK

LEAST_LOGGED_OPERATIONS = 20
PLAUSIBLE_OPERATIONS = 540
# Long enough for the longest card, and no divisor of a year, so that both halves of the record see every season.
LONGEST_BLOCK_WEEKS = 8
TRIES_PER_CARD = 40
MOST_TRIES_FOR_FIRST_CARD = 1000


@dataclass(frozen=True)
class KnownCard:
    """A card and its answer. Only `card` goes to a labeller. A "large" one was drawn until it was large and long."""

    card: Card
    kind: Kind
    injection: Injection | None


@dataclass(frozen=True)
class Transfers:
    """What is injected: one of `shapes`, with each edge ramped over a number of stamps drawn between `ramps`."""

    shapes: Sequence[Shape] = ("donor profile",)
    ramps: tuple[float, float] = (0, 0)


PUBLISHED_TRANSFERS = Transfers()


def is_large_and_long(injection: Injection) -> bool:
    return injection.share_of_receiving >= LARGE_SHARE and injection.end - injection.start >= LONG_STAMPS


def borrowed_operations(study: Study, seed: int) -> tuple[pd.DataFrame, bool]:
    """The operations that lend their times and sides, and whether they are the log's. A thin log gives way to
    plausible ones."""
    operations = logged_operations(study)
    from_log = len(operations) >= LEAST_LOGGED_OPERATIONS
    if not from_log:
        operations = plausible_operations(study, PLAUSIBLE_OPERATIONS, np.random.default_rng(seed))
    return operations[operations.end - operations.start <= LONGEST * STAMP], from_log


def in_training_weeks(stamps: int) -> np.ndarray:
    """Blocks of whole weeks go to training and to testing in turn."""
    block = np.clip(stamps // WEEK // 4, 1, LONGEST_BLOCK_WEEKS) * WEEK
    return np.asarray(np.arange(stamps) // block % 2 == 0)


class Dealer:
    """Draws cards from the training weeks or from the test weeks.

    Test cards keep a week clear of every padded closure. Training cards keep only the padding clear, as real
    operations often have others near them.
    """

    def __init__(self, study: Study, operations: pd.DataFrame, training: bool = False) -> None:
        self.study, self.power = study, study.power.to_numpy()
        self.operations = [
            (row.id, row.start, row.end, metered_sides(study, row.side_a, row.side_b))
            for row in operations.itertuples()
        ]
        other_weeks = in_training_weeks(len(self.power)) != training
        blocked = during_closure(study, 0 if training else QUIET_STAMPS) | other_weeks[:, None]
        self.room = Room(np.isnan(self.power), blocked)
        self.slots = study.calendar.slot.to_numpy(int)

    def deal(
        self, counts: Mapping[Kind, int], seed: Sequence[int], transfers: Transfers = PUBLISHED_TRANSFERS
    ) -> list[KnownCard]:
        """A shuffled set. It holds fewer cards than asked for where the record has too few quiet times."""
        rng = np.random.default_rng(seed)
        dealt = []
        for kind, count in counts.items():
            pool = [each for each in self.operations if kind != "large" or each[2] - each[1] >= LONG_STAMPS * STAMP]
            cards: list[KnownCard] = []
            for tries in range(TRIES_PER_CARD * count if pool else 0):
                if known := self._draw(rng, kind, transfers, *pool[rng.integers(len(pool))]):
                    cards.append(known)
                if len(cards) == count or (not cards and tries > MOST_TRIES_FOR_FIRST_CARD):
                    break
            dealt += cards
        return [dealt[place] for place in rng.permutation(len(dealt))]

    def _draw(
        self,
        rng: np.random.Generator,
        kind: Kind,
        transfers: Transfers,
        operation: str,
        closed: pd.Timestamp,
        opened: pd.Timestamp,
        sides: tuple[int, ...],
    ) -> KnownCard | None:
        # A placebo draws a route too, so that both kinds pass the same tests of quietness.
        route = draw_route(rng, sides[0], sides[1] if len(sides) > 1 else -1, self.study.linked)
        start, end = ((time - self.study.times[0]) // STAMP for time in (closed, opened))
        moves = self._quiet_moves(route, start, end)
        if not len(moves):
            return None
        move = int(rng.choice(moves))
        start, end = start + move, end + move
        if not (np.nansum(self.power[start:end, route.columns], axis=0) > 0).all():
            return None
        injection = None if kind == "placebo" else self._transfer(rng, kind, transfers, route, start, end)
        if injection and kind == "large" and not is_large_and_long(injection):
            return None
        card = make_card(self.study, operation, closed + move * STAMP, opened + move * STAMP, sides)
        return KnownCard(with_transfer(card, injection, self.study.is_mva) if injection else card, kind, injection)

    def _quiet_moves(self, route: Route, start: int, end: int) -> np.ndarray:
        """The moves in stamps, by whole weeks of the local clock, that leave the route quiet for a day either side."""
        starts = np.arange(start % WEEK, len(self.power), WEEK)
        starts -= (self.slots[starts] - self.slots[start] + DAY // 2) % DAY - DAY // 2
        starts = self.room.quiet(route.columns, starts[starts != start], end - start, DAY)
        return np.asarray(starts[self.slots[starts] == self.slots[start]] - start)

    def _transfer(
        self, rng: np.random.Generator, kind: Kind, transfers: Transfers, route: Route, start: int, end: int
    ) -> Injection:
        if kind == "jittered":
            start, end = _jittered(rng, start, end)
        share = donor_share(self.power, route, start, end, rng.uniform(*SHARES_OF_RECEIVING))
        shape = transfers.shapes[int(rng.integers(len(transfers.shapes)))]
        ramp_in, ramp_out = np.minimum(rng.uniform(*transfers.ramps, 2), (end - start) / 4)
        return make_injection(rng, self.power, route, start, end, share, shape, ramps=(ramp_in, ramp_out))


def with_transfer(card: Card, injection: Injection, is_mva: np.ndarray) -> Card:
    """The card with a transfer added to its readings."""
    donor, *receivers = map(card.place, injection.route.columns)
    first = card.start - SEARCH
    route = replace(injection.route, donor=donor, receivers=tuple(receivers))
    local = replace(injection, route=route, start=injection.start - first, end=injection.end - first)
    return replace(card, readings=inject(card.readings, [local], is_mva[card.columns]))


def _jittered(rng: np.random.Generator, start: int, end: int) -> tuple[int, int]:
    """The transfer moves and the log stays, so that the log's times leak nothing."""
    while True:
        early, late = rng.choice([-1, 1], 2) * rng.integers(JITTER[0], JITTER[1] + 1, 2)
        if end + late - (start + early) >= SHORTEST:
            return int(start + early), int(end + late)
