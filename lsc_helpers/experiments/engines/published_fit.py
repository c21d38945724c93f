"""Fit and apply the published engine model: its noise, unit size, transitions and re-centring."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from lsc_helpers.detectors.steps import LEAST_UNIT_MW
from lsc_helpers.expected.scales import MAD_TO_SD, mad_sd
from lsc_helpers.experiments.engines.detection import Detection, week_parts
from lsc_helpers.experiments.engines.meter import REACTIVE_FLOOR_MVA, active_power, usable
from lsc_helpers.experiments.engines.published import (
    LEVELS,
    Emissions,
    PublishedPosterior,
    Readings,
    Transitions,
    emissions,
    posterior,
)
from lsc_helpers.runtime.cache import cached
from lsc_helpers.runtime.parallel import parallel_map
from lsc_helpers.study.time import DAY, HOUR, WEEK, in_odd_month, month_numbers

EM_ITERATIONS = 8
RECENTRINGS = 2
MEDIAN_STAMPS = 30 * DAY + 1
IDLE_CHANCE = 0.9
LEAST_IDLE_STAMPS = 100
FLAG_CHANCE = 0.5
LOAD_BANDS = 5
MOST_RHO = 0.995
MULTIPLIERS = (0.5, 4)


@dataclass(frozen=True)
class PublishedNoise:
    """The innovation scale is `scale_mw` at `load_mw`, and a line in load that stops at a quarter of that."""

    rho: float
    scale_mw: float
    slope: float
    load_mw: float


@dataclass(frozen=True)
class Published:
    """`profile` is the log-likelihood by unit size, and `levels` the output of each state in units.

    With `multiplier_days`, the noise is multiplied by how far it stands above its clean value over those days.
    """

    unit_mw: float
    transitions: Transitions
    profile: pd.Series
    levels: tuple[float, ...] = tuple(range(LEVELS))
    multiplier_days: int = 0


def fit_published_noise(power: pd.Series, expected: np.ndarray, is_mva: bool) -> PublishedNoise:
    """From the odd months of engine-free readings, or from all where those hold too few."""
    residual = pd.Series(usable(power) - expected, power.index)
    odd = residual.where(in_odd_month(power.index))
    residual = odd if odd.count() >= LEAST_IDLE_STAMPS else residual
    residual -= residual.groupby(month_numbers(power.index)).transform("mean")
    load = active_power(expected, REACTIVE_FLOOR_MVA if is_mva else None)
    rows = pd.DataFrame({"now": residual, "before": residual.shift(), "load": load}).dropna()
    rho = float(np.clip(rows.now @ rows.before / max(rows.before @ rows.before, 1e-12), 0, MOST_RHO))
    bands = rows.assign(innovation=rows.now - rho * rows.before).groupby(
        np.ceil(rows.load.rank(method="first", pct=True) * LOAD_BANDS)
    )
    scales, centre = bands.innovation.agg(mad_sd), float(rows.load.median())
    line = np.linalg.lstsq(np.column_stack([np.ones(len(scales)), bands.load.median() - centre]), scales)[0]
    return PublishedNoise(rho, max(line[0], LEAST_UNIT_MW), line[1], centre)


def prepare(power: pd.Series, expected: np.ndarray, is_mva: bool, noise: PublishedNoise) -> Readings:
    reactive, times = REACTIVE_FLOOR_MVA if is_mva else None, power.index
    scale = noise.scale_mw + noise.slope * (active_power(expected, reactive) - noise.load_mw)
    context = week_parts(times.hour * HOUR, times.day_of_week, 4 * HOUR)
    return Readings(usable(power), expected, reactive, context, noise.rho, np.maximum(scale, noise.scale_mw / 4))


def best_size(profile: pd.Series, prior_mw: float, prior_sd_mw: float) -> float:
    return float((profile - 0.5 * ((profile.index - prior_mw) / prior_sd_mw) ** 2).idxmax())


@cached
def fit_published(
    readings: Readings, times: pd.DatetimeIndex, sizes: np.ndarray, prior: tuple[float, float], profile_weeks: int
) -> Published:
    """Choose the unit size and the transitions, re-centre, and repeat. `prior` is a mean and a standard deviation.

    For speed both are fitted on the `profile_weeks` in which the residual falls furthest below its centre.
    """
    offset = _rolling_median(readings)
    week, depth = np.arange(len(times)) // WEEK, np.fmax(offset + readings.expected - readings.values, 0)
    rows = np.flatnonzero(np.isin(week, np.argsort(-np.bincount(week, depth), kind="stable")[:profile_weeks]))
    part = replace(readings, **{name: getattr(readings, name)[rows] for name in ("expected", "context", "scale")})
    # A gap at each join keeps it from reading as a step.
    part = replace(part, values=np.where(np.diff(rows, prepend=-1) > 1, np.nan, readings.values[rows]))
    for turn in range(RECENTRINGS + 1):
        found = [emissions(part, size * np.arange(LEVELS), offset[rows]) for size in sizes]
        learnt = list(parallel_map(lambda one: _learn(one, part.context), found, "Unit sizes"))
        profile = pd.Series([one.log_likelihood for one in learnt], sizes)
        unit_mw = best_size(profile, *prior)
        model = Published(unit_mw, learnt[profile.index.get_loc(unit_mw)].relearnt, profile)
        if turn < RECENTRINGS:
            offset = _recentre(readings, times, _infer(readings, model, offset), offset)
    return model


def detect_published(readings: Readings, times: pd.DatetimeIndex, model: Published) -> Detection:
    offset = _rolling_median(readings)
    if model.multiplier_days:
        error = pd.Series(readings.values - readings.expected - offset)
        size = (error - readings.rho * error.shift()).abs() * MAD_TO_SD / readings.scale
        multiplier = size.rolling(model.multiplier_days * DAY, center=True, min_periods=1).median().fillna(1)
        readings = replace(readings, scale=readings.scale * multiplier.clip(*MULTIPLIERS).to_numpy())
    for _ in range(RECENTRINGS):
        offset = _recentre(readings, times, _infer(readings, model, offset), offset)
    found, seen = _infer(readings, model, offset), np.isfinite(readings.values + readings.expected)
    flagged = seen & (1 - found.smoothed[:, 0] > FLAG_CHANCE)
    output = flagged * np.array(model.levels)[1 + found.smoothed[:, 1:].argmax(axis=1)]
    units = np.maximum(output.round(), flagged).astype(np.int8)
    chance, live = flagged * found.smoothed[:, 1:].max(axis=1), seen & (1 - found.filtered[:, 0] > FLAG_CHANCE)
    return Detection(model.unit_mw, units, model.unit_mw * output, chance, live)


def _infer(readings: Readings, model: Published, offset: np.ndarray) -> PublishedPosterior:
    levels_mw = model.unit_mw * np.array(model.levels)
    return posterior(emissions(readings, levels_mw, offset), readings.context, model.transitions)


def _learn(found: Emissions, context: np.ndarray) -> PublishedPosterior:
    latest = posterior(found, context, Transitions())
    for _ in range(EM_ITERATIONS - 1):
        latest = posterior(found, context, latest.relearnt)
    return latest


def rolling_median(residual: np.ndarray) -> np.ndarray:
    """Over 30 days, centred."""
    return pd.Series(residual).rolling(MEDIAN_STAMPS, center=True, min_periods=1).median().fillna(0).to_numpy()


def _rolling_median(readings: Readings) -> np.ndarray:
    return rolling_median(readings.values - readings.expected)


def _recentre(readings: Readings, times: pd.DatetimeIndex, found: PublishedPosterior, offset: np.ndarray) -> np.ndarray:
    """A monthly mean and a profile by hour and type of day, from stamps that look idle. With too few, `offset`."""
    idle = pd.Series(readings.values - readings.expected).where(found.smoothed[:, 0] > IDLE_CHANCE)
    months = month_numbers(times)
    means = idle.groupby(months).mean()[idle.groupby(months).count() >= LEAST_IDLE_STAMPS]
    if means.empty:
        return offset
    level = means.reindex(np.unique(months), method="nearest")[months].to_numpy()
    profile = (idle - level).groupby(week_parts(times.hour * HOUR, times.day_of_week, HOUR)).transform("mean")
    return np.asarray(level + (profile - profile.mean()).fillna(0))
