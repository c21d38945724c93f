"""The types and limits of the values in 04_alarm_audit.yml."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field, NonNegativeInt, PositiveFloat, PositiveInt

from lsc_helpers import NotebookParameters, PublishedFigure, Share

Weeks = Annotated[list[PositiveInt], Field(min_length=2, max_length=2), AfterValidator(sorted)]


class Prediction(NotebookParameters):
    screen_budget: PositiveInt
    least_near_share: Share
    least_excess: Share
    most_false_per_match: PositiveFloat
    above_shifts: Share


class Counterpart(NotebookParameters):
    code: str
    alarms: PositiveFloat
    precision: PublishedFigure
    false_per_match: PublishedFigure


class Published(NotebookParameters):
    source: str
    verdict: Literal["supported", "not supported"]
    counterparts: dict[str, Counterpart]


class Parameters(NotebookParameters):
    most_substations: PositiveInt
    seed: NonNegativeInt
    screen_budgets: list[PositiveInt]
    logistic_budget: PositiveInt
    training_transfers: PositiveInt
    shifts_files: dict[str, str]
    window_hours: PositiveInt
    other_window_hours: list[PositiveInt]
    shifts: PositiveInt
    shift_weeks: Weeks
    same_season_weeks: Weeks
    resamples: Annotated[int, Field(ge=2)]
    least_months: PositiveInt
    prediction: Prediction
    random_draws: PositiveInt
    missing_shares: Annotated[list[Share], Field(min_length=1)]
    thinning_draws: PositiveInt
    published: Published
