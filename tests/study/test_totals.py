"""Copies and parent meters are noticed, change nobody else's answer, and are corrected through their parts."""

import numpy as np
import pandas as pd
import pytest

import lsc_helpers as lsc
from lsc_helpers.study.time import DAY


@pytest.fixture(scope="module")
def readings(quiet):
    power = quiet(120).drop(columns="f")
    power.iloc[30 * DAY + 9 : 34 * DAY + 3, [0, 1]] += [-3, 3]
    power.iloc[70 * DAY + 9 : 75 * DAY + 3, [1, 2]] += [-2.5, 2.5]
    return power


def screened(power, **tables):
    links = pd.DataFrame({"a": [*"abcd", *power.columns[5:]], "b": [*"bcde", *"a" * len(power.columns[5:])]})
    return lsc.screen(lsc.make_study(power, "UTC", neighbours=links, **tables))


def test_a_copy_and_a_sum_are_noticed_and_change_nothing_else(readings):
    losses = np.random.default_rng(0).normal(1.01, 0.0003, len(readings))
    plain, result = (
        screened(readings),
        screened(readings.assign(copy=readings.c, parent=(readings.a + readings.b) * losses)),
    )
    assert result.study.totals == {"parent": ("a", "b"), "copy": ("c",)}
    assert plain.study.totals == {}
    pd.testing.assert_frame_equal(result.shifts.rows(), plain.shifts.rows())
    pd.testing.assert_frame_equal(result.current_power[list(readings)], plain.current_power)
    normal = result.normal_power
    np.testing.assert_allclose(normal["copy"], normal.c, atol=1e-3)
    np.testing.assert_allclose(normal.parent, (normal.a + normal.b) * losses, atol=0.1)
    assert (result.flags.parent.iloc[: 60 * DAY] == "measured").all()


def test_a_stated_parent_is_no_neighbour_or_receiver_of_its_children(readings, quiet):
    power = readings.assign(parent=readings.b + quiet(120, seed=1).f)
    result = screened(power, substations=pd.DataFrame({"id": ["b"], "fed_by": ["parent"]}))
    assert "parent" not in {*result.links.a, *result.links.b, *result.candidates.legs.substation}
    change = result.normal_power - result.study.power
    np.testing.assert_allclose(change.parent, change.b, atol=1e-3)


def test_load_moves_only_between_meters_of_one_role(readings):
    roles = pd.DataFrame({"id": [*"bc"], "role": ["Generator", "BSP"]})
    result = screened(readings, substations=roles)
    assert result.links.to_numpy().tolist() == [["d", "e"]]
    assert "b" not in set(result.candidates.legs.substation)
