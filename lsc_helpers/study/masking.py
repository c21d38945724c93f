"""Find every unusable reading. docs/usable-readings.md gives the rules."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from lsc_helpers.study.faults import Fault
from lsc_helpers.study.mirror import Mirror
from lsc_helpers.study.miscounts import miscounted_stretches, rare_steps, sudden_steps
from lsc_helpers.study.repeats import COARSE_DIGITS, copied_stretches, drawn_stretches, is_too_coarse, stuck_stretches
from lsc_helpers.study.runs import daily, resolution
from lsc_helpers.study.scaling import reversed_stretches, shrunk_stretches, too_large_a_unit
from lsc_helpers.study.service import idle_stretches
from lsc_helpers.study.spikes import blips, false_zeros, impossible_stretches, surges
from lsc_helpers.study.time import DAY

# A substation that is switched out still meters its own auxiliaries.
IDLE_SHARE_OF_PEAK = 0.01
LOADED_TIMES_IDLE = 5
FLEET_SIZE_RATIO = 50
FEWEST_DAYS = 14


def mask_faults(
    readings: pd.DataFrame,
    linked: list[np.ndarray] | None = None,
    stated: Iterable[tuple[int | slice, slice, Fault]] = (),
    timezone: str = "UTC",
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The readings with NaN at every fault, and the `Fault` code of each value.

    `linked` holds each column's neighbours; one that has none may exchange load with any other. `stated` holds the
    columns, rows and code of each fault that is known beforehand."""
    values = np.array(readings.to_numpy("float32").T, order="C")
    codes = np.where(np.isfinite(values), np.int8(Fault.NONE), np.int8(Fault.GAP))
    for columns, rows, fault in stated:
        codes[columns, rows] = fault
    values[codes > 0] = np.nan
    if len(readings) >= DAY:
        _mask_found_faults(values, codes, linked, _midnights(readings.index, timezone))
    return (
        pd.DataFrame(values.T, readings.index, readings.columns, copy=False),
        pd.DataFrame(codes.T, readings.index, readings.columns, copy=False),
    )


def _midnights(times: pd.DatetimeIndex, timezone: str) -> np.ndarray:
    """Where a day begins, on the local clock or in standard time, which many meters keep all year."""
    local, utc = times.tz_convert(timezone).tz_localize(None), times.tz_localize(None)
    standard = utc + (local - utc).min()
    return np.asarray((local == local.normalize()) | (standard == standard.normalize()))


def _mask_found_faults(
    values: np.ndarray, codes: np.ndarray, linked: list[np.ndarray] | None, is_midnight: np.ndarray
) -> None:
    """Changes `values` and `codes`, both substations by stamps, in place. The first cause found for a reading stays."""
    peaks = _usual_peaks(values)
    idle_below = np.where(np.isnan(peaks), np.inf, IDLE_SHARE_OF_PEAK * peaks)
    judged = np.flatnonzero(~np.isnan(peaks))
    largest_peak = peaks[judged].max(initial=0)

    def mask(column: int, stretches: Iterable[slice], fault: Fault) -> None:
        # Absence of load is known even where there is no reading.
        replaced = Fault.GAP if fault in (Fault.UNOPENED, Fault.CLOSED) else Fault.NONE
        for rows in list(stretches):
            codes[column, rows][codes[column, rows] <= replaced] = fault
            values[column, rows] = np.nan

    def mask_excess(column: int, stretches: Iterable[slice]) -> None:
        for rows in list(stretches):
            mask(column, [rows], Fault.MISSCALED if too_large_a_unit(values[column], rows) else Fault.SPIKE)

    # What a meter alone gives away goes first, so that it cannot pass for a neighbour's step.
    for column in judged.tolist():
        mask_excess(column, impossible_stretches(values[column], peaks[column], largest_peak))
        mask(column, reversed_stretches(values[column]), Fault.MISSCALED)
    digits = [resolution(series) for series in values]
    fine = {column for column in judged.tolist() if not is_too_coarse(values[column], digits[column])}
    for column in fine:
        mask(column, copied_stretches(values[column]), Fault.COPIED)
    for column, rows in list(stuck_stretches(values, idle_below)):
        if column in fine:
            mask(column, [rows], Fault.STUCK)
    for column in fine:
        mask(column, drawn_stretches(values[column], digits[column], peaks[column]), Fault.DRAWN)

    least_loads = np.maximum(LOADED_TIMES_IDLE * idle_below, COARSE_DIGITS * np.array(digits))
    steps = rare_steps(list(map(sudden_steps, values, least_loads)), is_midnight)
    for column in judged.tolist():
        series, peak, idle = values[column], peaks[column], idle_below[column]
        partners = linked[column] if linked and len(linked[column]) else judged[judged != column]
        mirror = Mirror(values, column, partners)
        mask(column, shrunk_stretches(series, idle, mirror), Fault.MISSCALED)
        for rows, fault in list(idle_stretches(series, peak, idle, mirror)):
            mask(column, [rows], fault)
        mask_excess(column, surges(series, peak, mirror))
        mask(column, false_zeros(series, least_loads[column], mirror), Fault.FALSE_ZERO)
        mask(column, blips(series, digits[column], mirror), Fault.SPIKE)
        mask(column, miscounted_stretches(series, steps[column], is_midnight, mirror), Fault.MISCOUNTED)


def _usual_peaks(values: np.ndarray) -> np.ndarray:
    """Each substation's median daily peak in either direction, or NaN if its reading never changes.

    Days of a size foreign to the fleet are left out where others remain, as most of a record may be idle or in kW."""
    by_day = []
    for series in values:
        high, low = daily(np.fmax, series), daily(np.fmin, series)
        by_day.append(np.maximum(high, -low)[high > low])
    medians = np.array([np.median(days) if len(days) else np.nan for days in by_day], "float32")
    if not np.isnan(medians).all():
        fleet = np.nanquantile(medians, 0.5, method="lower")
        for column, days in enumerate(by_day):
            likely = days[(days > fleet / FLEET_SIZE_RATIO) & (days < fleet * FLEET_SIZE_RATIO)]
            if len(likely) >= FEWEST_DAYS:
                medians[column] = np.median(likely)
    return medians
