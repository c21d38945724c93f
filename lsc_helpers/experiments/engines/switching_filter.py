"""Forward-backward for a hidden Markov model whose error has a memory.

The error is a wandering level, plus the excess of any blocks over their usual size, plus white noise. Each state
carries a Kalman estimate of the level and the excess, merged over the moves that lead to it (Kim, 1994). Where the
error is the level alone, the last reading fixes it and the result is exact.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from lsc_helpers.experiments.engines.detection import MOST_UNITS

# Student-t degrees of freedom, as published. At 5 the density needs no logarithm.
FREEDOM = 5
DENSITY_PEAK = 8 / (3 * np.pi * np.sqrt(FREEDOM))
# A move this much less likely than the best is dropped, unless it is an escape.
NEGLIGIBLE = 1e-3
UNCOUNTED = 1e-5
NEGLIGIBLE_ESCAPE = 1e-12

_compiled = njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "arcp", "reassoc"})


class Moves(NamedTuple):
    """One entry per move between states, sorted by source, with staying put first. The series starts in state 0.

    rates: two columns of `FilterInputs.rates`, which multiply `chance`.
    output, block: MW that the move takes from, and adds to, the flow. The output varies by `output_variance`.
    leap_variance: added to the level's.
    excess_kept, excess_variance: what the move does to the excess.
    escape: the move can put a wrong state right, so it is followed even when very unlikely.
    tallies: moves by anything whose expected value is wanted at each stamp.
    """

    source: np.ndarray
    target: np.ndarray
    chance: np.ndarray
    rates: np.ndarray
    output: np.ndarray
    output_variance: np.ndarray
    block: np.ndarray
    leap_variance: np.ndarray
    excess_kept: np.ndarray
    excess_variance: np.ndarray
    escape: np.ndarray
    tallies: np.ndarray


class FilterInputs(NamedTuple):
    """One entry per reading. With `folds`, the sign of `flow` is unknown. `memory` is the level's autocorrelation."""

    flow: np.ndarray
    expected: np.ndarray
    memory: np.ndarray
    wander_variance: np.ndarray
    white_variance: np.ndarray
    rates: np.ndarray
    folds: bool


class EnginePosterior(NamedTuple):
    """Per stamp: the reading's log-likelihood; the chance that the engine runs given the readings so far (`filtered`);
    given them all, the chance of each number of `units`, the expected MW, the chance of reverse flow and the tallies.
    Per move: its expected `counts`."""

    log_likelihood: np.ndarray
    filtered: np.ndarray
    units: np.ndarray
    output: np.ndarray
    reversed: np.ndarray
    tallies: np.ndarray
    counts: np.ndarray

    @property
    def running(self) -> np.ndarray:
        return np.asarray(self.units[:, 1:].sum(axis=1))


def forward_backward(moves: Moves, stamps: FilterInputs, unit_mw: float) -> EnginePosterior:
    """Each half-hour's mean output counts as the nearest whole number of units."""
    log_likelihood, filtered, *trail = _forward(moves, stamps, unit_mw)
    return EnginePosterior(log_likelihood, filtered, *_backward(moves, unit_mw, *trail))


@_compiled
def _forward(moves: Moves, stamps: FilterInputs, unit_mw: float) -> tuple:
    """The trail that it leaves is the last belief and, stamp after stamp, the moves kept: each with its share of its
    target's belief, its output and whether the flow was reversed."""
    source, target, chance, rate_of, output, output_variance, block, leap_variance, kept_share, added, escape, _ = moves
    flow, expected, memory, wander, white, rates, folds = stamps
    length, states = len(flow), source[-1] + 1
    first_move, bar = np.searchsorted(source, np.arange(states + 1)), np.where(escape, NEGLIGIBLE_ESCAPE, NEGLIGIBLE)
    room = 64 * length + len(source)
    kept, values = np.empty(room, np.int16), np.empty((room, 3), np.float32)
    first_kept = np.zeros(length + 1, np.int64)
    log_likelihood, filtered = np.zeros(length), np.zeros(length)
    # By state: the means of the level and the excess, then their variances and covariance.
    belief, moments = np.zeros(states), np.zeros((states, 5))
    weights, sums = np.zeros(states), np.zeros((states, 5))
    belief[0] = 1
    likeliest = end = 0
    for t in range(length):
        if end + len(source) > len(kept):
            kept, values = np.concatenate((kept, np.empty_like(kept))), np.concatenate((values, np.empty_like(values)))
        weights[:], sums[:] = 0, 0
        best = total = 0.0
        densest = 1 / np.sqrt(wander[t] + white[t])
        for turn in range(states):
            # The likeliest state goes first, so that the bar for the others is high from the start.
            state = likeliest if turn == 0 else 0 if turn == likeliest else turn
            has_faded = belief[state] * densest <= NEGLIGIBLE * best
            level = memory[t] * moments[state, 0]
            for move in range(first_move[state], first_move[state] + 1 if has_faded else first_move[state + 1]):
                weight = belief[state] * chance[move] * rates[t, rate_of[move, 0]] * rates[t, rate_of[move, 1]]
                if weight * densest <= bar[move] * best:
                    continue
                excess = kept_share[move] * moments[state, 1]
                predicted = expected[t] + level + excess + block[move] - output[move]
                is_reversed = folds and predicted < 0
                innovation = (-flow[t] if is_reversed else flow[t]) - predicted
                level_variance = memory[t] ** 2 * moments[state, 2] + wander[t] + leap_variance[move]
                excess_variance = kept_share[move] ** 2 * moments[state, 3] + added[move]
                covariance = memory[t] * kept_share[move] * moments[state, 4]
                to_level, to_excess = level_variance + covariance, excess_variance + covariance
                precision = 1 / (to_level + to_excess + white[t] + output_variance[move])
                weight *= np.sqrt(precision) / (1 + innovation**2 * precision / FREEDOM) ** 3
                if weight <= bar[move] * best:
                    continue
                best, total, to = max(best, weight), total + weight, target[move]
                new_level = level + to_level * precision * innovation
                new_excess = excess + to_excess * precision * innovation
                weights[to] += weight
                sums[to, 0] += weight * new_level
                sums[to, 1] += weight * new_excess
                sums[to, 2] += weight * (new_level**2 + level_variance - to_level**2 * precision)
                sums[to, 3] += weight * (new_excess**2 + excess_variance - to_excess**2 * precision)
                sums[to, 4] += weight * (new_level * new_excess + covariance - to_level * to_excess * precision)
                mw = max(output[move] - output_variance[move] * precision * innovation, 0)
                filtered[t] += weight * (mw >= unit_mw / 2)
                kept[end], values[end, 0], values[end, 1], values[end, 2] = move, weight, mw, is_reversed
                end += 1
        first_kept[t + 1] = end
        log_likelihood[t] = np.log(DENSITY_PEAK * total)
        filtered[t] /= total
        for entry in range(first_kept[t], end):
            values[entry, 0] /= weights[target[kept[entry]]]
        for state in range(states):
            belief[state] = weights[state] / total
            if weights[state] > 0:
                level, excess = sums[state, 0] / weights[state], sums[state, 1] / weights[state]
                moments[state, 0], moments[state, 1] = level, excess
                moments[state, 2] = max(sums[state, 2] / weights[state] - level**2, 0)
                moments[state, 3] = max(sums[state, 3] / weights[state] - excess**2, 0)
                moments[state, 4] = sums[state, 4] / weights[state] - level * excess
        likeliest = int(np.argmax(belief))
    return log_likelihood, filtered, belief, first_kept, kept, values


@_compiled
def _backward(
    moves: Moves, unit_mw: float, belief: np.ndarray, first_kept: np.ndarray, kept: np.ndarray, values: np.ndarray
) -> tuple:
    source, target, tally_of = moves.source, moves.target, moves.tallies
    length = len(first_kept) - 1
    units, output, reversals = np.zeros((length, MOST_UNITS + 1)), np.zeros(length), np.zeros(length)
    tallies, counts, before = np.zeros((length, tally_of.shape[1])), np.zeros(len(source)), np.zeros(len(belief))
    for t in range(length - 1, -1, -1):
        before[:] = 0
        for entry in range(first_kept[t], first_kept[t + 1]):
            move = kept[entry]
            chance = values[entry, 0] * belief[target[move]]
            before[source[move]] += chance
            if chance > UNCOUNTED:
                counts[move] += chance
                units[t, min(int(values[entry, 1] / unit_mw + 0.5), MOST_UNITS)] += chance
                output[t] += chance * values[entry, 1]
                reversals[t] += chance * values[entry, 2]
                for column in range(tallies.shape[1]):
                    tallies[t, column] += chance * tally_of[move, column]
        total = before.sum()
        for state in range(len(belief)):
            belief[state] = before[state] / total if before[state] > NEGLIGIBLE_ESCAPE else 0
    return units, output, reversals, tallies, counts
