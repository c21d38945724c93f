"""Floors on the screen's quality, on switching planted in a simulated network. Each is close to what it scores."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import lsc_helpers as lsc
from lsc_helpers.experiments.screen.ablation import MIX
from lsc_helpers.experiments.screen.truth import graded_alarms
from lsc_helpers.shifts.placing import scatter

pytestmark = pytest.mark.xdist_group("quality")


@pytest.fixture(scope="module")
def quiet():
    return replace(lsc.simulate(seed=11, substations=16, years=3, transfers=False).study, closures=None)


@pytest.fixture(scope="module")
def world(quiet):
    power = quiet.power.to_numpy()
    transfers = scatter(power, dict(enumerate(quiet.linked)), replace(MIX, spacing=60 * 48), [11])
    study = replace(quiet, power=pd.DataFrame(lsc.inject(power, transfers, quiet.is_mva), quiet.times, quiet.ids))
    return lsc.screen(study), lsc.injected_shifts(quiet.power, transfers)


def test_recall(world):
    result, truth = world
    found = lsc.is_found(result.shifts, truth, result.study.times[-1])
    assert len(truth) > 150
    assert np.average(found, weights=truth.events.moved_mw) > 0.71


def test_precision_and_sizes(world):
    result, truth = world
    alarms = graded_alarms(result.shifts, truth, result.study.times[-1])
    assert alarms.is_true.mean() > 0.85
    assert (alarms.moved_mw / alarms.true_mw - 1).abs().median() < 0.135


def test_restoration(world, quiet):
    result, _ = world
    planted, left = ((power - quiet.power).abs().sum(axis=None) for power in (result.study.power, result.normal_power))
    assert left / planted < 0.345


def test_a_network_with_no_switching_is_left_nearly_alone(quiet):
    changed = (lsc.screen(quiet).normal_power - quiet.power).abs().sum(axis=None) / quiet.power.abs().sum(axis=None)
    assert changed < 0.001
