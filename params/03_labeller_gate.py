"""The types and limits of the values in 03_labeller_gate.yml."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from lsc_helpers import NotebookParameters, PublishedFigure, Share
from lsc_helpers.experiments.labelling.deck import CardSets
from lsc_helpers.experiments.labelling.hindsight import Hindsight
from lsc_helpers.experiments.labelling.service import LanguageModel

Counts = tuple[NonNegativeInt, PositiveInt]


class Bars(NotebookParameters):
    placebo_visible: Share
    placebo_conserved: Share
    recall: Share
    onset: Share
    end: Share
    mw_error: NonNegativeFloat
    receivers_named: Share
    receivers_right: Share
    jittered: Share
    kappa: float = Field(ge=-1, le=1)


class Published(NotebookParameters):
    source: str
    verdict: Literal["supported", "partly supported", "not supported"]
    checks: dict[str, dict[str, float]]
    found: dict[str, dict[str, Counts]]
    receivers: dict[str, Counts]
    alarms: Counts
    exclusion_gains: Counts
    clear_exclusion_gains: Counts
    mean_z_beside_closures: PublishedFigure
    outside_band_beside_closures: PublishedFigure
    tokens_per_card: PublishedFigure


class Parameters(NotebookParameters):
    seed: NonNegativeInt
    most_substations: PositiveInt
    cards: CardSets
    bars: Bars
    leakage_level: float = Field(gt=0, lt=1)
    least_cards_in_band: PositiveInt
    training_placebo_rate: float = Field(ge=0, lt=1)
    alarm_margin: float
    hindsight: Hindsight
    language_model: LanguageModel
    published: Published
