"""The types and limits of the values in 01_load_shift_screen.yml."""

from typing import Annotated

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from lsc_helpers import NotebookParameters, PublishedFigure, Share

PositiveShare = Annotated[Share, Field(gt=0)]


class Aim(NotebookParameters):
    least_hours: PositiveFloat
    large_share: PositiveShare
    sharpness: PositiveFloat
    length_exponent: NonNegativeFloat


class Promptness(NotebookParameters):
    hours: Annotated[list[PositiveInt], Field(min_length=1)]
    looks: PositiveInt
    history_days: Annotated[int, Field(ge=14)]
    shares: tuple[PositiveShare, PositiveShare]


class Restoration(NotebookParameters):
    spacing_days: PositiveInt
    shares: tuple[PositiveShare, PositiveShare]


class Sensitivity(NotebookParameters):
    hours: Annotated[list[PositiveInt], Field(min_length=1)]
    chance: PositiveShare
    worlds: PositiveInt


class Ablation(NotebookParameters):
    years: Annotated[float, Field(ge=0.1)]
    worlds: PositiveInt
    alarms_a_year: PositiveFloat


class Published(NotebookParameters):
    source: str
    best_recall: PublishedFigure
    xgboost_recall: PublishedFigure
    hours_late: dict[str, PositiveInt]


class Parameters(NotebookParameters):
    budget: NonNegativeFloat | None
    substations_tried: PositiveInt
    seed: NonNegativeInt
    headline_injections: PositiveInt
    injections_per_band: NonNegativeInt
    most_batches: PositiveInt
    aim: Aim
    least_recall: PositiveShare
    least_months: PositiveInt
    promptness: Promptness
    restoration: Restoration
    sensitivity: Sensitivity
    ablation: Ablation
    published: Published
