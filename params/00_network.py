"""The types and limits of the values in 00_network.yml."""

from pydantic import PositiveFloat, PositiveInt

from lsc_helpers import NotebookParameters


class Bars(NotebookParameters):
    autocorrelation_30_minutes: PositiveFloat
    autocorrelation_1_day: PositiveFloat
    noise_and_tails: PositiveFloat


class Published(NotebookParameters):
    source: str
    medians: dict[str, float]


class Parameters(NotebookParameters):
    substations_shown: PositiveInt
    stretches_marked: PositiveInt
    examples_per_cause: PositiveInt
    use_weather: bool
    clear_step_units: PositiveFloat
    bars: Bars
    published: Published
