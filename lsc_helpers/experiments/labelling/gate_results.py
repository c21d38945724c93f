"""Put each labeller through the gate, and choose the best."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import get_args

import pandas as pd
from pydantic import Field, NonNegativeInt, PositiveInt

from lsc_helpers.evaluation.intervals import Estimate
from lsc_helpers.experiments.labelling.cards import Card, Label
from lsc_helpers.experiments.labelling.deck import CardSets, Deck
from lsc_helpers.experiments.labelling.gate import Bars, Verdict, judge, kappa, measure, outcomes, verdict
from lsc_helpers.experiments.labelling.hindsight import Hindsight
from lsc_helpers.experiments.labelling.known_cards import KnownCard
from lsc_helpers.experiments.labelling.language_model import LanguageModel, Reading, read_cards, second_reading_sample
from lsc_helpers.experiments.labelling.learned import learned_labels, train_labeller
from lsc_helpers.experiments.labelling.rules import rules_labels
from lsc_helpers.runtime.settings import Settings
from lsc_helpers.study.model import Study

Labeller = Callable[[Sequence[Card]], list[Label]]

RULES, LEARNED, LANGUAGE_MODEL = "rules", "learned", "language-model"


class GateDesign(Settings):
    """params/03_labeller_gate.yml explains each setting."""

    seed: NonNegativeInt
    most_substations: PositiveInt
    cards: CardSets
    bars: Bars
    leakage_level: float = Field(gt=0, lt=1)
    training_placebo_rate: float = Field(ge=0, lt=1)
    hindsight: Hindsight
    language_model: LanguageModel


@dataclass(frozen=True)
class GateResult:
    """One labeller's results: `outcomes` for each set of cards, and the `judged` checks on the test set.

    readings, visible_kappa: the language model's two passes, and their agreement on visible against not.
    """

    name: str
    labeller: Labeller
    development: pd.DataFrame
    test: pd.DataFrame
    unfamiliar: pd.DataFrame
    judged: pd.DataFrame
    readings: list[Reading] = field(default_factory=list)
    visible_kappa: Estimate | None = None

    @property
    def verdict(self) -> Verdict:
        return verdict(self.judged)


def run_gate(study: Study, deck: Deck, design: GateDesign) -> list[GateResult]:
    """The rules; the learned labeller, if there was enough to learn from; and the language model, if asked for."""
    results = [gate_result(RULES, partial(rules_labels, study), deck, design.bars)]
    rules_f1 = results[0].judged.value["event_f1"]
    if learned := train_labeller(study, deck.training, design.training_placebo_rate):
        results.append(gate_result(LEARNED, partial(learned_labels, study, learned), deck, design.bars, rules_f1))
    if design.language_model.run and deck.test:
        results.append(_language_model(study, deck, design, rules_f1))
    return results


def gate_result(name: str, labeller: Labeller, deck: Deck, bars: Bars, rules_f1: float = 0) -> GateResult:
    """Any function from cards to labels can go through the gate."""
    sets = [deck.development, deck.test, deck.unfamiliar]
    development, test, unfamiliar = _scored(sets, labeller([known.card for cards in sets for known in cards]))
    return GateResult(name, labeller, development, test, unfamiliar, judge(measure(test), bars, rules_f1))


def best_result(results: Sequence[GateResult]) -> GateResult:
    """The best verdict, and among equals the highest event F1."""
    return min(results, key=lambda each: (get_args(Verdict).index(each.verdict), -each.judged.value["event_f1"]))


def _scored(sets: Sequence[Sequence[KnownCard]], labels: Sequence[Label]) -> list[pd.DataFrame]:
    waiting = iter(labels)
    return [outcomes(cards, [next(waiting) for _ in cards]) for cards in sets]


def _language_model(study: Study, deck: Deck, design: GateDesign, rules_f1: float) -> GateResult:
    """It never trained on any shape, so it is spared the cost of the unfamiliar cards."""
    read = partial(read_cards, study, design.hindsight.quantiles(study), settings=design.language_model)
    first = read([known.card for known in [*deck.development, *deck.test]])
    development, test, unfamiliar = _scored([deck.development, deck.test, []], first.labels)
    test_labels = first.labels[len(deck.development) :]
    sample = second_reading_sample(test_labels, design.seed)
    second = read([deck.test[place].card for place in sample], labeller=2)
    runs = [[test_labels[place] for place in sample], second.labels]
    measured = measure(test)
    measured.loc["kappa", list(Estimate._fields)] = kappa(*([label.visibility for label in run] for run in runs))
    return GateResult(
        LANGUAGE_MODEL,
        lambda cards: read(cards).labels,
        development,
        test,
        unfamiliar,
        judge(measured, design.bars, rules_f1),
        [first, second],
        kappa(*([label.visible for label in run] for run in runs)),
    )
