"""Every set of cards that the gate uses."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from lsc_helpers.experiments.labelling.alarm_cards import alarm_cards
from lsc_helpers.experiments.labelling.known_cards import (
    LONG_STAMPS,
    Dealer,
    Kind,
    KnownCard,
    Transfers,
    borrowed_operations,
)
from lsc_helpers.runtime.cache import cached
from lsc_helpers.runtime.settings import Settings
from lsc_helpers.shifts.injection import Shape
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import STAMP

Count = Annotated[int, Field(ge=0, le=20_000)]
Ramp = Annotated[float, Field(ge=0, le=48)]


class CardSet(Settings):
    """How many cards of each kind, and what is injected into them."""

    injected: Count
    placebo: Count
    jittered: Count
    large: Count
    alarm: Count = 0
    shapes: list[Shape] = Field(min_length=1)
    ramps: tuple[Ramp, Ramp]

    @property
    def counts(self) -> dict[Kind, int]:
        """Of the kinds that borrow an operation."""
        return {"injected": self.injected, "placebo": self.placebo, "jittered": self.jittered, "large": self.large}


class CardSets(Settings):
    development: CardSet
    test: CardSet
    training: CardSet
    unfamiliar: CardSet

    @model_validator(mode="after")
    def _unfamiliar_is_never_trained_on(self) -> Self:
        if set(self.unfamiliar.shapes) & set(self.training.shapes):
            raise ValueError("a shape is both unfamiliar and trained on. Take it out of one list.")
        if min(self.unfamiliar.ramps) <= max(self.training.ramps):
            raise ValueError("the unfamiliar ramps must all be longer than those trained on.")
        return self


@dataclass(frozen=True)
class Deck:
    """Training cards come from other weeks than the rest. `from_log` is false where the operations are invented."""

    development: list[KnownCard]
    test: list[KnownCard]
    training: list[KnownCard]
    unfamiliar: list[KnownCard]
    from_log: bool


def deal_deck(study: Study, sets: CardSets, seed: int) -> Deck:
    return _dealt(study, sets.model_dump(), seed)


@cached
def _dealt(study: Study, sets: Mapping[str, Any], seed: int) -> Deck:
    operations, from_log = borrowed_operations(study, seed)
    # A ramp takes at most a quarter of a transfer, so only a long one has room for an unfamiliar ramp.
    long = operations[operations.end - operations.start >= LONG_STAMPS * STAMP]
    cards = {}
    for stream, (name, values) in enumerate(sets.items()):
        wanted = CardSet(**values)
        dealer = Dealer(study, long if name == "unfamiliar" else operations, training=name == "training")
        transfers = Transfers(wanted.shapes, (min(wanted.ramps), max(wanted.ramps)))
        cards[name] = dealer.deal(wanted.counts, [seed, stream], transfers)
        cards[name] += alarm_cards(study, wanted.alarm, name == "training", seed)
    return Deck(**cards, from_log=from_log)
