"""One round of expectation-maximisation for our model."""

from dataclasses import replace

import numpy as np

from lsc_helpers.expected.scales import nearby_sum
from lsc_helpers.experiments.engines.background import centre, measure_noise
from lsc_helpers.experiments.engines.model import CHANGES_UNITS, EngineModel, Metered, flow_without_engine, tally
from lsc_helpers.experiments.engines.moves import MOVES, Rate
from lsc_helpers.experiments.engines.switching_filter import EnginePosterior

# Where fitting starts, and what the pseudo-counts pull towards.
FIRST_CHANGES = np.array(
    [[0, 0.5, 0.3, 0.2], [0.06, 0.9, 0.03, 0.01], [0.05, 0.04, 0.89, 0.02], [0.05, 0.02, 0.04, 0.89]]
)
FIRST_PARTS = np.array([0.5, 0.25, 0.25])
FIRST_RETURNING = 0.1
PSEUDO_COUNTS = 20
PSEUDO_STARTS = 5
SEASON_DAYS = 91
RATES = (1e-4, 0.2)
# Blocks are brief. One that could last for days would pass an engine's rests off as upward blocks.
RETURNING = (0.08, 0.4)
MOST_DOWN_PER_UP = 4
# Only the larger jumps are sure, which leaves their measured size about this too large.
BLOCK_BIAS = 1.12
# Of smaller steps only the larger ones are found, which would bias the unit size upward.
SURE_STEP_SCALES = 8
MOST_SIZE_CHANGE = 1.5


def local_rate(events: np.ndarray, exposure: np.ndarray) -> np.ndarray:
    """The month's rate, drawn towards the season's where it rests on few events."""
    season = np.maximum(nearby_sum(events, SEASON_DAYS) / (nearby_sum(exposure, SEASON_DAYS) + PSEUDO_COUNTS), RATES[0])
    return np.clip((nearby_sum(events) + PSEUDO_COUNTS) / (nearby_sum(exposure) + PSEUDO_COUNTS / season), *RATES)


def demand(series: Metered, model: EngineModel, posterior: EnginePosterior) -> np.ndarray:
    """Signed MW with neither the engine nor the blocks."""
    return flow_without_engine(series, posterior) - model.block_mw * tally(posterior, "blocks")


def relearn(
    series: Metered, model: EngineModel, posterior: EnginePosterior, expected: np.ndarray, most_offset_mw: float
) -> EngineModel:
    """The model that suits the posterior, re-centred on `expected`. Rates are local, so an engine can come and go.

    Re-centring uses every stamp with its expected output put back. Keeping only those that look idle would drop the
    low errors and so bias the centre upward.
    """
    seen = np.isfinite(series.flow + model.expected)
    residual = demand(series, model, posterior) - expected
    offset = centre(residual, most_offset_mw)
    steady = tally(posterior, "steady") * (1 - np.roll(tally(posterior, "part"), 1))
    up, down, leap = (local_rate(tally(posterior, name), seen) for name in ("up", "down", "leap"))
    returns, block_stamps = posterior.counts @ (MOVES.background == Rate.RETURN), posterior.counts @ MOVES.blocks
    returning = float(np.clip((returns + 1) / (block_stamps + 1 / FIRST_RETURNING), *RETURNING))
    error, blocks = residual - offset, tally(posterior, "blocks")
    noise = measure_noise(error, steady)
    learnt = replace(
        model,
        expected=expected + offset,
        noise=replace(noise, memory=np.minimum(noise.memory, model.most_memory)),
        up=up,
        down=down,
        leap=leap,
        returning=returning,
    )
    if not model.start.any():
        return learnt
    with_blocks = error + model.block_mw * blocks
    # Beside an engine, the upward blocks set the downward ones' size and limit, or those would pass for it.
    return replace(
        _relearn_engine(series, learnt, posterior),
        unit_mw=_size(
            posterior.output - error,
            tally(posterior, "units"),
            model,
            model.unit_mw,
            margin=1,
            least_scales=SURE_STEP_SCALES,
        ),
        block_mw=_size(with_blocks / BLOCK_BIAS, np.where(blocks > -0.2, blocks, np.nan), model, model.block_mw),
        down=np.minimum(down, MOST_DOWN_PER_UP * up),
    )


def _relearn_engine(series: Metered, model: EngineModel, posterior: EnginePosterior) -> EngineModel:
    changes = PSEUDO_COUNTS * FIRST_CHANGES
    np.add.at(changes, (MOVES.was, MOVES.now), posterior.counts * (MOVES.engine != Rate.IDLE))
    parts = np.bincount(MOVES.part, posterior.counts * CHANGES_UNITS) + PSEUDO_COUNTS * FIRST_PARTS
    starts, idle = tally(posterior, "start"), tally(posterior, "idle")
    overall = local_rate(starts, idle)
    found, due = (np.bincount(series.context, values) + PSEUDO_STARTS for values in (starts, overall * idle))
    return replace(
        model,
        changes=changes / changes.sum(axis=1, keepdims=True),
        parts=parts / parts.sum(),
        start=np.minimum(overall * (found / due)[series.context], 0.5),
    )


def _size(
    mw: np.ndarray, count: np.ndarray, model: EngineModel, before: float, margin: int = 0, least_scales: float = 0
) -> float:
    """MW per count, from steps between stamps where the count is sure and did not change within `margin` stamps."""
    whole = np.round(count)
    sure = np.isfinite(mw) & (np.abs(count - whole) < 0.2)
    at = np.flatnonzero(sure & (whole == np.roll(whole, margin)) & (whole == np.roll(whole, -margin)))
    steps, rises = np.diff(whole[at]), np.diff(mw[at])
    scale = model.noise.scale[at[1:]]
    weight = (np.diff(at) <= 2 * margin + 2) * (np.abs(steps) * before >= least_scales * scale) / scale**2
    # One step's worth of the last value keeps a series with no steps where it was.
    prior = 1 / model.noise.scale.mean() ** 2
    size = (np.sum(weight * steps * rises) + prior * before) / (np.sum(weight * steps**2) + prior)
    return float(np.clip(size, before / MOST_SIZE_CHANGE, before * MOST_SIZE_CHANGE))
