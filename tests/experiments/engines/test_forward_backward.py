"""Both models' posteriors against the sum over every path, written out from the definitions."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import t as student

from lsc_helpers.experiments.engines import published
from lsc_helpers.experiments.engines.background import LocalNoise
from lsc_helpers.experiments.engines.learning import FIRST_CHANGES, FIRST_PARTS
from lsc_helpers.experiments.engines.model import EngineModel, Metered, _moves, infer
from lsc_helpers.experiments.engines.moves import MOVES, Rate
from lsc_helpers.experiments.engines.switching_filter import FilterInputs, Moves, forward_backward

seeds = st.integers(0, 10_000)


def published_paths(readings, unit_mw, offset, transitions):
    """Every path of (flag, units), and its joint probability with the readings."""
    paths = np.array(list(product(range(8), repeat=len(readings.values))))
    flags, units = np.divmod(paths, 4)
    q = readings.reactive
    if q is None:
        means = readings.expected - units * unit_mw
    else:
        means = np.sqrt((np.sqrt(readings.expected**2 - q**2) - units * unit_mw) ** 2 + q**2)
    errors = readings.values - means - offset
    chance = published.FIRST_FLAG[flags[:, 0]] * published.FIRST_UNITS[units[:, 0]]
    for t, value in enumerate(readings.values):
        if t:
            chance = chance * transitions.flag[flags[:, t - 1], flags[:, t]]
            chance = chance * transitions.units[readings.context[t], flags[:, t], units[:, t - 1], units[:, t]]
        if np.isfinite(value) and t and np.isfinite(readings.values[t - 1]):
            chance = chance * student.pdf(errors[:, t], 5, readings.rho * errors[:, t - 1], readings.scale[t])
        elif np.isfinite(value):
            chance = chance * student.pdf(errors[:, t], 5, 0, readings.scale[t] / np.sqrt(1 - readings.rho**2))
    return flags, units, chance


@given(seeds, st.sampled_from([None, 0.14]), st.sampled_from([None, 0, 2, 3]))
def test_published_model_agrees_with_enumeration(seed, reactive, gap):
    rng = np.random.default_rng(seed)
    values, expected, offset = rng.uniform(0.2, 7, 4), rng.uniform(4, 7, 4), rng.normal(0, 0.2, 4)
    if gap is not None:
        values[gap] = np.nan
    context, scale = rng.integers(12, size=4), rng.uniform(0.2, 0.6, 4)
    transitions = published.Transitions(rng.dirichlet([2, 2], 2), rng.dirichlet([2] * 4, (12, 2, 4)))
    readings = published.Readings(values, expected, reactive, context, 0.9, scale)

    found = published.posterior(published.emissions(readings, 2.0 * np.arange(4), offset), context, transitions)

    flags, units, chance = published_paths(readings, 2.0, offset, transitions)
    assert found.log_likelihood == pytest.approx(np.log(chance.sum()))
    chance = chance / chance.sum()
    assert found.smoothed == pytest.approx(np.einsum("p,ptk->tk", chance, np.eye(4)[units]), abs=1e-9)
    head = published.Readings(values[:2], expected[:2], reactive, context[:2], 0.9, scale[:2])
    _, early_units, early = published_paths(head, 2.0, offset[:2], transitions)
    assert found.filtered[1] == pytest.approx(np.bincount(early_units[:, 1], early) / early.sum(), abs=1e-9)
    flag_counts, unit_counts = 200 * published.FIRST_FLAG_CHANGES, 20 * published.Transitions().units
    for t in range(1, 4):
        np.add.at(flag_counts, (flags[:, t - 1], flags[:, t]), chance)
        np.add.at(unit_counts[context[t]], (flags[:, t], units[:, t - 1], units[:, t]), chance)
    assert found.relearnt.flag == pytest.approx(flag_counts / flag_counts.sum(axis=-1, keepdims=True))
    assert found.relearnt.units == pytest.approx(unit_counts / unit_counts.sum(axis=-1, keepdims=True))


def test_published_model_survives_a_huge_spike():
    values = np.r_[np.full(5, 7.0), 1e6, np.full(5, 7.0)]
    readings = published.Readings(values, np.full(11, 7.0), None, np.zeros(11, int), 0.9, np.full(11, 0.01))
    found = published.posterior(
        published.emissions(readings, 2.0 * np.arange(4), np.zeros(11)), readings.context, published.Transitions()
    )
    assert found.smoothed[:, 0] == pytest.approx(1, abs=0.01)


@given(seeds)
def test_our_filter_is_exact_when_the_error_is_the_level_alone(seed):
    rng, length = np.random.default_rng(seed), 5
    changes, flow, scale = rng.dirichlet([2] * 4, 4), rng.uniform(0, 7, length), rng.uniform(0.3, 0.8, length)
    source, target = np.repeat(np.arange(4), 4), (np.repeat(np.arange(4), 4) + np.tile(np.arange(4), 4)) % 4
    zero, one = np.zeros(16), np.ones(16)
    moves = Moves(
        source, target, changes[source, target], np.zeros((16, 2), int), 2.0 * target, zero, zero, zero, one, zero,
        one > 0, np.eye(4)[target],
    )  # fmt: skip
    stamps = FilterInputs(
        flow, np.full(length, 7.0), np.full(length, 0.9), scale**2, 0 * scale, np.ones((length, 1)), False
    )

    found = forward_backward(moves, stamps, 2.0)

    units = np.array(list(product(range(4), repeat=length)))
    errors = flow - 7 + 2 * units
    units_before, errors_before = (np.pad(values[:, :-1], ((0, 0), (1, 0))) for values in (units, errors))
    chance = np.prod(changes[units_before, units] * student.pdf(errors, 5, 0.9 * errors_before, scale), axis=1)
    assert found.log_likelihood.sum() == pytest.approx(np.log(chance.sum()), abs=1e-3)
    assert found.tallies == pytest.approx(np.einsum("p,ptk->tk", chance / chance.sum(), np.eye(4)[units]), abs=1e-3)


def whole_model(length):
    def each(value):
        return np.full(length, value)

    noise = LocalNoise(each(0.3), each(0.1), each(0.9))
    return EngineModel(
        2.0, 1.7, each(7.0), noise, FIRST_CHANGES, FIRST_PARTS, each(0.03), each(0.03), each(0.02), each(0.01), 0.15, 1
    )


def our_paths(model, flow):
    """The chance of running at each stamp, from a Kalman filter on every path of moves with nothing merged."""
    moves = _moves(model)
    rates = np.array([0.97, 0.03, 1, 0.94, 0.03, 0.02, 0.01, 1])[moves.rates].prod(axis=1)
    state, chance, mean, variance, runs = (
        np.zeros(1, int),
        np.ones(1),
        np.zeros((1, 2)),
        np.zeros((1, 2, 2)),
        np.zeros((1, 0)),
    )
    for t, value in enumerate(flow):
        path, move = np.nonzero(state[:, None] == moves.source)
        keep = np.column_stack([np.full(len(move), 0.9), moves.excess_kept[move]])
        wander = 0.09 * 0.8 / (1 if t else 1 - 0.81)
        added = np.column_stack([wander + moves.leap_variance[move], moves.excess_variance[move]])
        mean, variance = (
            keep * mean[path],
            keep[:, :, None] * variance[path] * keep[:, None] + added[:, None] * np.eye(2),
        )
        total = variance.sum(axis=(1, 2)) + 0.009 + moves.output_variance[move]
        innovation = value - (7 + mean.sum(axis=1) + moves.block[move] - moves.output[move])
        chance = chance[path] * moves.chance[move] * rates[move] * student.pdf(innovation, 5, 0, np.sqrt(total))
        gain = variance.sum(axis=2) / total[:, None]
        mean, variance = (
            mean + gain * innovation[:, None],
            variance - gain[:, :, None] * gain[:, None] * total[:, None, None],
        )
        output = moves.output[move] - moves.output_variance[move] * innovation / total
        state, runs = moves.target[move], np.column_stack([runs[path], output >= 1])
    return chance @ runs / chance.sum()


@pytest.mark.parametrize("flow", [[7, 5, 7], [7, 3, 3], [7.2, 9, 7], [7, 4.5, 1], [6.9, 7, 7.1]])
def test_merging_paths_changes_our_whole_model_little(flow):
    model = whole_model(3)
    found = infer(Metered(np.array(flow, float), False, np.zeros(3, int)), model)
    assert found.running == pytest.approx(our_paths(model, flow), abs=0.05)


def test_our_moves_from_a_state_with_room_for_a_block_are_a_distribution():
    moves = _moves(whole_model(1))
    rates = {Rate.IDLE: 0.97, Rate.START: 0.03, Rate.CALM: 0.94, Rate.UP: 0.03, Rate.DOWN: 0.02, Rate.LEAP: 0.01}
    chance = moves.chance * np.array([rates.get(rate, 1) for rate in Rate])[moves.rates].prod(axis=1)
    assert np.bincount(moves.source, chance)[np.unique(MOVES.source[MOVES.blocks < 2])] == pytest.approx(1)
