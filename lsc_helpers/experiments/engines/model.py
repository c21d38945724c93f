"""Our engine model: its parameters, and one pass over a series."""

from dataclasses import dataclass

import numpy as np

from lsc_helpers.experiments.engines.background import LocalNoise
from lsc_helpers.experiments.engines.moves import MOVES, PARTS, Rate
from lsc_helpers.experiments.engines.switching_filter import EnginePosterior, FilterInputs, Moves, forward_backward

# Standard deviations: a unit's output as a share of itself, a block as a share of the usual block, and a leap, which
# is a jump that never comes back, in units.
OUTPUT_SPREAD = 0.045
BLOCK_SPREAD = 0.2
LEAP_UNITS = 1.5
# Published: the share of jumps that take two stamps.
SLOW_SHARE = 0.35

CHANGES_UNITS = MOVES.was != MOVES.now
_TALLIES = {
    "idle": MOVES.was == 0,
    "start": MOVES.engine == Rate.START,
    "up": MOVES.background == Rate.UP,
    "down": MOVES.background == Rate.DOWN,
    "leap": MOVES.background == Rate.LEAP,
    "steady": (MOVES.background == Rate.CALM) & ~CHANGES_UNITS,
    "part": (MOVES.part > 0) | MOVES.slow,
    "units": MOVES.now,
    "blocks": MOVES.net,
}
_TALLY_TABLE = np.column_stack(list(_TALLIES.values())).astype(float)


@dataclass(frozen=True)
class Metered:
    """One substation. `flow` is MW, without its sign if the meter `folds`; `context` is the part of the week."""

    flow: np.ndarray
    folds: bool
    context: np.ndarray


@dataclass(frozen=True)
class EngineModel:
    """expected: signed MW with no engine and no block.
    changes: the chance of each number of units after each other; from 0, given that the engine starts.
    parts: the share of changes in each row of `PARTS`.
    start, up, down, leap: the chance of each at every stamp. returning: the chance that a block ends.
    most_memory: the limit on the noise's memory. A low one makes the level count, and not only its steps.
    """

    unit_mw: float
    block_mw: float
    expected: np.ndarray
    noise: LocalNoise
    changes: np.ndarray
    parts: np.ndarray
    start: np.ndarray
    up: np.ndarray
    down: np.ndarray
    leap: np.ndarray
    returning: float
    most_memory: float


def infer(series: Metered, model: EngineModel) -> EnginePosterior:
    """The posterior at every stamp, which is zero at gaps."""
    seen = np.flatnonzero(np.isfinite(series.flow + model.expected))
    found = forward_backward(_moves(model), _stamps(series, model, seen), model.unit_mw)

    def on_grid(values: np.ndarray) -> np.ndarray:
        whole = np.zeros((len(series.flow), *values.shape[1:]))
        whole[seen] = values
        return whole

    return EnginePosterior._make([*map(on_grid, found[:-1]), found.counts])


def tally(posterior: EnginePosterior, name: str) -> np.ndarray:
    return posterior.tallies[:, list(_TALLIES).index(name)]


def flow_without_engine(series: Metered, posterior: EnginePosterior) -> np.ndarray:
    """Signed MW had the engine not run."""
    return np.where(posterior.reversed > 0.5, -series.flow, series.flow) + posterior.output


def _moves(model: EngineModel) -> Moves:
    share, spread = PARTS[MOVES.part].T
    output = model.unit_mw * (MOVES.was + share * (MOVES.now - MOVES.was))
    returns, leaps = MOVES.background == Rate.RETURN, MOVES.background == Rate.LEAP
    chance = np.where(MOVES.engine == Rate.IDLE, 1, model.changes[MOVES.was, MOVES.now])
    chance *= np.where(CHANGES_UNITS, model.parts[MOVES.part], 1)
    jumps = np.isin(MOVES.background, [Rate.UP, Rate.DOWN])
    chance *= np.where((jumps | returns) & ~CHANGES_UNITS, np.where(MOVES.slow, SLOW_SHARE, 1 - SLOW_SHARE), 1)
    chance *= np.where(returns, model.returning * MOVES.could_return, 1 - model.returning * MOVES.blocks)
    # One of n blocks takes its share of the excess away, which leaves the rest less sure.
    excess_kept = np.where(returns, 1 - 1 / np.maximum(MOVES.blocks, 1), 1)
    excess_added = np.where(returns, excess_kept, jumps)
    stays_or_leaps = np.where(CHANGES_UNITS, leaps & (MOVES.part == 0), MOVES.background == Rate.CALM)
    return Moves(
        source=MOVES.source,
        target=MOVES.target,
        chance=chance,
        rates=np.column_stack([MOVES.engine, MOVES.background]),
        output=output,
        output_variance=(model.unit_mw * spread * (MOVES.now - MOVES.was)) ** 2 + (OUTPUT_SPREAD * output) ** 2,
        block=model.block_mw * MOVES.net,
        leap_variance=leaps * (LEAP_UNITS * model.unit_mw) ** 2,
        excess_kept=excess_kept,
        excess_variance=excess_added * (BLOCK_SPREAD * model.block_mw) ** 2,
        escape=stays_or_leaps & (MOVES.blocks == 0),
        tallies=_TALLY_TABLE,
    )


def _stamps(series: Metered, model: EngineModel, seen: np.ndarray) -> FilterInputs:
    start, up, down, leap = (chances[seen] for chances in (model.start, model.up, model.down, model.leap))
    always = np.ones(len(seen))
    rates = np.column_stack([1 - start, start, always, 1 - up - down - leap, up, down, leap, always])
    variance, white, memory = model.noise.scale[seen] ** 2, model.noise.white_share[seen], model.noise.memory[seen]
    # Over a gap the level wanders for longer, and before the first reading for ever.
    carried = memory ** np.diff(seen, prepend=-np.inf)
    wander = variance * (1 - 2 * white) * (1 - carried**2) / (1 - memory**2)
    return FilterInputs(series.flow[seen], model.expected[seen], carried, wander, variance * white, rates, series.folds)
