import numpy as np
import pandas as pd
import pytest

from lsc_helpers.detectors.blocks import block_shifts

TIMES = pd.date_range("2024-01-01", periods=3000, freq="30min", tz="UTC")
NOISE = np.random.default_rng(0).normal(0, 0.1, len(TIMES))


def test_a_block_is_found_with_its_edges_and_depth():
    residual = NOISE - 2.0 * np.isin(np.arange(len(TIMES)), range(1000, 1096))
    shifts = block_shifts(pd.DataFrame({"A": residual}, TIMES), 10)
    assert (shifts.events.start[0], shifts.events.end[0]) == (TIMES[1000], TIMES[1096])
    assert shifts.timed_legs().set_index("start").mw[TIMES[1000]] == pytest.approx(-2, abs=0.05)


def test_a_step_that_never_returns_is_no_block():
    assert not len(block_shifts(pd.DataFrame({"A": NOISE + 2.0 * (np.arange(len(TIMES)) >= 1000)}, TIMES), 4.37))
