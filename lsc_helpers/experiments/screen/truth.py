"""The screen against a simulated network's own transfers."""

import numpy as np
import pandas as pd

from lsc_helpers.history.peaks import seasons
from lsc_helpers.history.screen import Screen, screen
from lsc_helpers.shifts.matching import match, true_pairs
from lsc_helpers.shifts.tables import Shifts, switching
from lsc_helpers.sources.simulator.simulate import Simulation
from lsc_helpers.study.model import Study


def graded_alarms(alarms: Shifts, truth: Shifts, record_end: pd.Timestamp) -> pd.DataFrame:
    """The transfer alarms with `is_true`, and for those with both edges right, `true_mw` and `covered`."""
    alarms = switching(alarms)
    exact = match(alarms, truth, record_end).merge(truth.events, left_on="known_id", right_on="id")
    events = alarms.events.assign(true_mw=alarms.events.id.map(exact.groupby("found_id").moved_mw.max()).astype(float))
    return events.assign(
        is_true=events.id.isin(true_pairs(alarms, truth, record_end).found_id),
        covered=events.true_mw.between(events.moved_mw_low, events.moved_mw_high),
    )


def demand_errors(result: Screen, simulation: Simulation) -> tuple[float, float]:
    """MWh by which the readings, and then normal power, differ from the true demand with no shift."""
    truth = simulation.normal_power
    readings, normal = (np.nansum(np.abs(each - truth)) / 2 for each in (result.study.power, result.normal_power))
    return float(readings), float(normal)


def corrected_peaks(study: Study, simulation: Simulation) -> pd.DataFrame:
    """The normal peaks that differ from the measured ones, with whether their interval `covered` the true peak."""
    result = screen(study)
    truth = simulation.normal_power.where(result.flags.isin(["measured", "corrected"]))
    true_peaks = pd.concat({(year, season): truth.iloc[rows].max() for year, season, rows, _ in seasons(study)})
    peaks = result.peaks.join(true_peaks.rename("true_peak"), ["year", "season", "substation"])
    peaks = peaks[(peaks.normal_peak - peaks.measured_peak).abs() > 0]
    # The truth and the readings are rounded apart.
    is_covered = peaks.true_peak.between(peaks.normal_low - 1e-3, peaks.normal_high + 1e-3)
    return peaks.assign(start=peaks.normal_time, covered=is_covered)
