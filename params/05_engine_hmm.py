"""The types and limits of the values in 05_engine_hmm.yml."""

from typing import Self

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from lsc_helpers import NotebookParameters, PublishedFigure, Share


class Record(NotebookParameters):
    file: str
    column: str
    unit_mw: PositiveFloat


class PublishedModel(NotebookParameters):
    smallest_unit_mw: PositiveFloat
    largest_unit_mw: PositiveFloat
    unit_step_mw: PositiveFloat
    design_prior_sd_mw: PositiveFloat
    wide_prior_mw: PositiveFloat
    wide_prior_sd_mw: PositiveFloat
    plausible_unit_mw: tuple[PositiveFloat, PositiveFloat]
    profile_weeks: PositiveInt
    multiplier_days: PositiveInt
    deep_mw: PositiveFloat
    positive_spell_mw: PositiveFloat

    @model_validator(mode="after")
    def _has_sizes(self) -> Self:
        if self.largest_unit_mw < self.smallest_unit_mw:
            raise ValueError("largest_unit_mw must be at least smallest_unit_mw.")
        return self


class PublishedResult(NotebookParameters):
    source: str
    recall_at_2_or_3: PublishedFigure
    recall_at_1: PublishedFigure
    precision: PublishedFigure
    energy_error: PublishedFigure
    best_detector_recall: PublishedFigure
    clean_flagged: PublishedFigure
    even_months_flagged: PublishedFigure
    jumpy_flagged: PublishedFigure
    multiplier_flagged: PublishedFigure
    controls: PositiveInt
    controls_failed: NonNegativeInt


class Bars(NotebookParameters):
    recall_at_2_or_3: Share
    recall_at_1: Share
    precision: Share
    energy_error: Share
    unit_error: Share
    flagged_share: Share
    active_days_a_month: NonNegativeFloat


class StressBars(NotebookParameters):
    noisy_recall: Share
    noisy_precision: Share
    jumpy_flagged_share: Share
    jumpy_trusted_share: Share
    jumpy_recall: Share
    jumpy_precision: Share


class Parameters(NotebookParameters):
    substation: str | None
    unit_mw: PositiveFloat | None
    record: Record | None
    record_days: PositiveInt
    copies: PositiveInt
    further_copies: PositiveInt
    draws: PositiveInt
    seed: NonNegativeInt
    controls: NonNegativeInt
    replay_substations: NonNegativeInt | None
    replay_days: PositiveInt
    replay_sizes: list[PositiveFloat]
    published_model: PublishedModel
    step_levels: dict[PositiveInt, tuple[PositiveFloat, PositiveFloat]]
    block_level: PositiveFloat
    spell_rates: list[PositiveFloat]
    floors_mva: list[NonNegativeFloat]
    power_factors: list[Share]
    two_sizes: tuple[PositiveFloat, PositiveFloat]
    battery_mw: PositiveFloat
    added_noise_mw: NonNegativeFloat
    upward_shares: list[Share]
    lowered_mw: list[NonNegativeFloat]
    published: PublishedResult
    published_bars: Bars
    our_bars: Bars
    stress_bars: StressBars
    trust_bar: Share
