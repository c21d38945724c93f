"""The types and limits of the values in 02_neighbour_scores.yml."""

from typing import Annotated

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from lsc_helpers import NotebookParameters, PublishedFigure
from lsc_helpers.detectors.single_series import EndRule

Level = Annotated[float, Field(gt=0, lt=1)]


Names = Annotated[list[str], Field(min_length=1)]


class Transfers(NotebookParameters):
    training: PositiveInt
    scored: PositiveInt
    each_other_band: NonNegativeInt


class Planned(NotebookParameters):
    scores: Names
    baselines: Names
    must_also_beat: list[str]
    least_gain: float
    level: Level


class FollowUp(NotebookParameters):
    score: str
    without_count: str
    least_gain: float
    level: Level


class Published(NotebookParameters):
    source: str
    recall: dict[str, dict[EndRule, float]]
    odd_month_recall: float
    gains: dict[str, dict[str, PublishedFigure]]
    verdicts: dict[str, str]
    coefficients: dict[str, float]
    metered_share: float
    donor_step: dict[str, float]
    threshold: float
    candidates_per_alarm: float
    labelled: dict[str, int]


class Parameters(NotebookParameters):
    most_substations: PositiveInt
    seed: NonNegativeInt
    transfers: Transfers
    draws: PositiveInt
    budget: PositiveFloat
    budget_curve: list[PositiveFloat]
    veto_units: PositiveFloat
    post_hoc_veto_units: PositiveFloat
    end_rule: EndRule
    resamples: PositiveInt
    least_months: PositiveInt
    planned: Planned
    follow_up: FollowUp
    published: Published
