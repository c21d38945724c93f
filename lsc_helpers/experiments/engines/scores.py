"""Score an engine model against the truth, by half-hour, with intervals from resampling whole days or draws."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from lsc_helpers.detectors.blocks import block_shifts
from lsc_helpers.detectors.neighbours import neighbour_gate
from lsc_helpers.detectors.single_series import measure_steps, single_series
from lsc_helpers.evaluation.intervals import Estimate, block_bootstrap
from lsc_helpers.experiments.engines.detection import Detection, spells
from lsc_helpers.experiments.engines.published_fit import rolling_median
from lsc_helpers.experiments.engines.trials import Replay, true_units, with_readings
from lsc_helpers.experiments.engines.verdicts import SURE_CHANCE
from lsc_helpers.shifts.tables import Shifts
from lsc_helpers.study.time import DAY, HOUR, YEAR, to_stamps

# Published: flagged stamps that make a day active, how near a spell's start an alarm must be, and a positive spell.
ACTIVE_STAMPS = 4
ALARM_REACH = 4
POSITIVE_SPELL_STAMPS = 4

# Each score as the column of `daily_counts` on top and the one underneath.
SCORES = {
    "recall": ("hits", "running"),
    "recall_at_1": ("hits_at_1", "running_at_1"),
    "recall_at_2_or_3": ("hits_at_2_or_3", "running_at_2_or_3"),
    "live_recall": ("live_hits", "running"),
    "right_units": ("right_units", "running"),
    "precision": ("hits", "flagged"),
    "energy_error": ("excess_mw", "true_mw"),
    "flagged_share": ("flagged", "stamps"),
    "active_days_a_month": ("active", "months"),
    "false_share": ("false", "stamps"),
    "mirrored_share": ("mirrored", "stamps"),
    "trusted_share": ("trusted_stamps", "stamps"),
    "trusted_false_share": ("trusted_false", "stamps"),
    "trusted_recall": ("trusted_hits", "trusted_running"),
    "trusted_precision": ("trusted_hits", "trusted_flagged"),
    "trusted_right_units": ("trusted_right_units", "trusted_flagged"),
    "exported_recall": ("trusted_hits", "running"),
    "sure_share": ("trusted_sure", "trusted_flagged"),
    "sure_right_units": ("trusted_sure_right_units", "trusted_sure"),
}


def daily_counts(
    found: Detection, times: pd.DatetimeIndex, scored: np.ndarray, output: np.ndarray | float = 0, unit_mw: float = 1
) -> pd.DataFrame:
    """Totals over the `scored` stamps of each UTC day, which the scores are ratios of. `output` is the truth in MW."""
    units, flagged = true_units(np.broadcast_to(output, len(times)), unit_mw), found.flagged
    kinds = {"": units > 0, "_at_1": units == 1, "_at_2_or_3": units > 1}
    is_right, is_sure = flagged & (found.units == units), found.units_chance >= SURE_CHANCE
    columns = {
        "stamps": True,
        "flagged": flagged,
        **{f"running{kind}": rows for kind, rows in kinds.items()},
        **{f"hits{kind}": rows & flagged for kind, rows in kinds.items()},
        "false": flagged & (units == 0),
        "right_units": is_right,
        "sure": is_sure,
        "sure_right_units": is_sure & is_right,
    }
    columns |= {f"trusted_{name}": found.trusted & rows for name, rows in columns.items()}
    columns |= {"live_hits": found.live & (units > 0), "mirrored": found.mirrored}
    columns |= {"true_mw": output, "excess_mw": found.mw - output}
    days = pd.DataFrame(columns)[scored].astype(float).groupby(times[scored].floor("D")).sum()
    return days.assign(active=days.flagged >= ACTIVE_STAMPS, months=days.stamps * 12 / YEAR)


def trial_counts(trial: Replay, found: Detection, within: np.ndarray | bool = True) -> pd.DataFrame:
    scored = (trial.window >= 0) & np.isfinite(trial.readings) & within
    return daily_counts(found, trial.bed.study.times, scored, trial.output, trial.bed.unit_mw)


def pooled(draws: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """The `daily_counts` of some draws, as the rows that `score` should resample.

    A draw's days share one fit, and go wrong together if it does. So several draws make a row each.
    """
    return draws[0] if len(draws) == 1 else pd.DataFrame([days.sum() for days in draws])


def score(days: pd.DataFrame, name: str, resamples: int = 1000) -> Estimate:
    """One of `SCORES`, with its 95% interval."""
    top, bottom = SCORES[name]
    return block_bootstrap(
        days[[top, bottom]],
        np.arange(len(days)),
        lambda total: total[top] / total[bottom].where(total[bottom] > 0),
        resamples,
    )


def values(days: pd.DataFrame) -> pd.Series:
    """All of `SCORES` without intervals; NaN where there is nothing to count."""
    total = days.sum()
    return pd.Series({name: total[top] / (total[bottom] or np.nan) for name, (top, bottom) in SCORES.items()})


def step_detector_counts(
    trial: Replay, step_levels: dict[int, tuple[float, float]], block_level: float
) -> dict[str, pd.DataFrame]:
    """`daily_counts` of each baseline, when an alarm near a spell's start is credited with the whole spell.

    step_levels: for each window in hours, the threshold alone and with the neighbour gate, which needs neighbours.
    """
    bed = trial.bed
    name = bed.study.ids[0]
    residual = with_readings(bed.study, name, trial.readings).power - bed.expected
    alarms = {}
    for hours, (alone, gated) in step_levels.items():
        steps = measure_steps(residual, bed.expected, window=hours * HOUR)
        alarms[f"{hours}-hour step"] = single_series(steps), alone
        if len(bed.study.ids) > 1:
            alarms[f"{hours}-hour step, gated"] = neighbour_gate(bed.study, steps), gated
    alarms["Block detector"] = block_shifts(residual[[name]], block_level), block_level
    return {
        label: trial_counts(trial, _credited(trial, shifts.where(shifts.events.score > level)))
        for label, (shifts, level) in alarms.items()
    }


def _credited(trial: Replay, alarms: Shifts) -> Detection:
    study, legs = trial.bed.study, alarms.timed_legs()
    raised = to_stamps(legs.start[legs.substation == study.ids[0]], study.times)
    units = true_units(trial.output, trial.bed.unit_mw)
    for start, end in zip(*spells(units > 0), strict=True):
        units[start:end] *= (np.abs(raised - start) <= ALARM_REACH).any()
    return Detection(trial.bed.unit_mw, units, trial.output * (units > 0), 0 * trial.output, units > 0)


def positive_spells_per_100_days(residual: np.ndarray, rows: np.ndarray, height_mw: float) -> float:
    """Stretches well above the rolling median, which no engine can cause."""
    starts, ends = spells(rows & (residual - rolling_median(residual) > height_mw))
    days = np.isfinite(residual[rows]).sum() / DAY
    return float(100 * np.sum(ends - starts >= POSITIVE_SPELL_STAMPS) / days) if days else np.nan
