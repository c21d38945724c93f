"""Known-answer tests for the engine models: a generator's record replayed into one substation's own history."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from lsc_helpers.expected.fit import expected_power
from lsc_helpers.experiments.engines.detection import MOST_UNITS, Detection
from lsc_helpers.experiments.engines.expectation import peer_loads
from lsc_helpers.experiments.engines.meter import REACTIVE_FLOOR_MVA, active_power, reading, usable
from lsc_helpers.experiments.engines.published import Readings
from lsc_helpers.experiments.engines.published_fit import Published, detect_published, fit_published_noise, prepare
from lsc_helpers.experiments.engines.scan import find_engine
from lsc_helpers.runtime.cache import cached
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY, WEEK

LEAST_HISTORY = 2 * WEEK
LEAST_REST = 2 * DAY
# The demo's unit, in innovations of its host.
UNIT_SCALES = 9.5


@dataclass(frozen=True)
class Testbed:
    """An engine-free stretch at one substation, which is the first column of `study`; its neighbours follow.

    expected: out-of-fold XGBoost, fitted before any injection as the published model's was. Ours does not use it.
    peers: what ours is told of the other substations, from `peer_loads`.
    record: MW of the engine over one window. in_place, elsewhere: the first stamps of the windows.
    """

    study: Study
    expected: pd.DataFrame
    peers: np.ndarray
    unit_mw: float
    record: np.ndarray
    in_place: int
    elsewhere: np.ndarray

    def shortened(self, windows: int) -> "Testbed":
        """Only as much of the history as the first few windows need."""
        elsewhere = self.elsewhere[:windows]
        rows = slice(0, elsewhere[-1] + len(self.record) + LEAST_REST)
        study, expected = self.study.subset(rows=rows), self.expected.iloc[rows]
        return replace(self, study=study, expected=expected, peers=self.peers[:, rows], elsewhere=elsewhere)


@dataclass(frozen=True)
class Replay:
    """What the meter shows, the truth in MW, and the number of each stamp's window (-1 where it is not scored)."""

    bed: Testbed
    readings: np.ndarray
    output: np.ndarray
    window: np.ndarray


def testable_substations(study: Study, least_share: float = 0) -> list[str]:
    """Those that vary for two weeks and have `least_share` of the most readings, by the size of their steps."""
    sizes = ((name, power.where(power != 0).diff().abs()) for name, power in study.power.items())
    steps = pd.DataFrame([(name, size.median(), size.count()) for name, size in sizes], columns=["id", "size", "read"])
    steps = steps[(steps["size"] > 0) & (steps.read >= 0.9 * LEAST_HISTORY)]
    return list(steps[steps.read >= least_share * steps.read.max()].sort_values("size").id)


def unit_for_noise(study: Study, substation: str) -> float:
    """MW, to two figures: as far above the substation's noise as the demo's unit is."""
    site = study.subset([substation])
    noise = fit_published_noise(
        site.power.iloc[:, 0], expected_power(site).iloc[:, 0].to_numpy(float), bool(site.is_mva[0])
    )
    return float(f"{UNIT_SCALES * noise.scale_mw:.2g}")


def with_readings(study: Study, substation: str, readings: np.ndarray | pd.Series) -> Study:
    """The study with one substation's readings replaced. Its gaps and faults stay missing."""
    power = study.power.copy()
    power[substation] = np.where(power[substation].isna(), np.nan, readings).astype("float32")
    return replace(study, power=power)


def make_testbed(
    study: Study, substation: str, output: pd.Series, unit_mw: float, record_days: int, copies: int
) -> Testbed | None:
    """The record is `output` from the first day that it runs. Its copies lie whole weeks away, as near as they fit.

    None if the history is too short or the engine does not run in it.
    """
    seen = np.flatnonzero(np.isfinite(usable(study.power[substation])))
    mw = np.clip(np.nan_to_num(output.to_numpy(float)), 0, None)
    runs = seen[mw[seen] >= unit_mw / 2]
    if not len(runs) or seen[-1] + 1 - seen[0] < LEAST_HISTORY:
        return None
    first, end = seen[0], seen[-1] + 1
    length = min(record_days, (end - first) // (3 * DAY)) * DAY
    start = int(np.clip(runs[0] // DAY * DAY, first, end - length))
    places = start + np.arange(-copies, copies + 1) * -(-(length + LEAST_REST) // WEEK) * WEEK
    places = places[(places >= first) & (places + length <= end) & (places != start)]
    places = np.sort(places[np.argsort(np.abs(places - start), kind="stable")[:copies]])
    if not len(places):
        return None
    first = min(start, places[0])
    rows = slice(first, min(max(start, places[-1]) + length + LEAST_REST, end))
    around = study.subset([substation, *study.ids[study.linked[study.ids.get_loc(substation)]]])
    expected, record = expected_power(around).iloc[rows], mw[start : start + length]
    peers = peer_loads(study, study.ids.get_loc(substation))[:, rows]
    return Testbed(around.subset(rows=rows), expected, peers, unit_mw, record, start - first, places - first)


def replay(
    bed: Testbed,
    starts: list[int] | np.ndarray,
    records: list[np.ndarray] | None = None,
    added_mw: float | np.ndarray = 0,
    floor_mva: float = REACTIVE_FLOOR_MVA,
    power_factor: float = 1,
) -> Replay:
    """The record, or one of `records`, taken from the flow at each start. With no starts every stamp is scored.

    On an MVA meter the reactive power is the floor, or what the power factor gives the load if that is more.
    """
    before = usable(bed.study.power.iloc[:, 0])
    output, window = np.zeros(len(before)), np.full(len(before), -1 if len(starts) else 0)
    for number, start in enumerate(starts):
        rows = slice(start, start + len(bed.record))
        output[rows], window[rows] = bed.record if records is None else records[number], number
    reactive = np.maximum(floor_mva, before * np.sqrt(1 - power_factor**2)) if bed.study.is_mva[0] else None
    return Replay(bed, reading(active_power(before, reactive) + added_mw - output, reactive), output, window)


def true_units(output: np.ndarray, unit_mw: float) -> np.ndarray:
    return np.clip(np.floor(output / unit_mw + 0.5), 0, MOST_UNITS).astype(int)


def published_readings(trial: Replay) -> Readings:
    """The trial as the published model sees it, with its noise fitted before the injection."""
    clean, expected = trial.bed.study.power.iloc[:, 0], trial.bed.expected.iloc[:, 0].to_numpy(float)
    is_mva = bool(trial.bed.study.is_mva[0])
    return prepare(
        pd.Series(trial.readings, clean.index), expected, is_mva, fit_published_noise(clean, expected, is_mva)
    )


@cached
def published_model(trial: Replay, model: Published) -> Detection:
    return detect_published(published_readings(trial), trial.bed.study.times, model)


@cached
def our_model(trial: Replay) -> Detection:
    """It starts from nothing but the readings, the trial's and its peers'."""
    study = trial.bed.study
    return find_engine(with_readings(study, study.ids[0], trial.readings), peers=trial.bed.peers)[0]


def replay_into(study: Study, substation: str, output_mw: np.ndarray) -> Detection:
    """What `lsc engines` finds at a substation once `output_mw` has been taken from its flow."""
    column = study.ids.get_loc(substation)
    reactive = REACTIVE_FLOOR_MVA if study.is_mva[column] else None
    readings = reading(active_power(usable(study.power[substation]), reactive) - output_mw, reactive)
    return find_engine(with_readings(study, substation, readings), column)[0]


@cached
def published_at(site: Study, published: Published, clean_stamps: int | None = None) -> tuple[Detection, np.ndarray]:
    """The published model at one substation, with its noise from the first `clean_stamps`; and the residual."""
    power, expected = site.power.iloc[:, 0], expected_power(site).iloc[:, 0].to_numpy(float)
    noise = fit_published_noise(power.iloc[:clean_stamps], expected[:clean_stamps], bool(site.is_mva[0]))
    readings = prepare(power, expected, bool(site.is_mva[0]), noise)
    return detect_published(readings, site.times, published), readings.values - expected
