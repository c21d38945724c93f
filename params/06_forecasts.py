"""The types and limits of the values in 06_forecasts.yml."""

from pydantic import PositiveFloat, PositiveInt

from lsc_helpers import NotebookParameters


class Parameters(NotebookParameters):
    substations_tried: PositiveInt
    cuts: PositiveInt
    days_ahead: tuple[PositiveInt, PositiveInt]
    least_days: PositiveInt
    recent_days: PositiveInt
    peak_share: PositiveFloat
    published_gain: float
