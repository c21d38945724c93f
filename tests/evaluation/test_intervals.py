import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

from lsc_helpers.evaluation.intervals import Estimate, block_bootstrap, ratio_interval


def test_two_blocks_give_the_three_totals_that_can_be_drawn():
    rows, blocks = pd.DataFrame({"x": [1, 2, 10]}), ["a", "a", "b"]
    # Totals of 6, 13 and 20 have chances of a quarter, a half and a quarter.
    assert block_bootstrap(rows, blocks, lambda total: total.x, level=0.6) == (13, 6, 20)
    assert block_bootstrap(rows, blocks, lambda total: total.x, level=0.4) == (13, 13, 13)


@pytest.mark.parametrize("level", [0.95, 1 - 0.05 / 6])
def test_blocks_of_hits_and_misses_give_the_binomial_interval(level):
    rows = pd.DataFrame({"hit": np.repeat(np.arange(27) < 9, 50)})
    estimate = block_bootstrap(rows, np.arange(27 * 50) // 50, lambda total: total.hit / 50, 200_000, level)
    assert estimate == (9, *binom.interval(level, 27, 1 / 3))


def test_a_ratio_is_of_totals_and_undefined_resamples_are_dropped():
    assert ratio_interval([1, 3, 0], [2, 6, 0], [1, 2, 3]) == (0.5, 0.5, 0.5)
    assert ratio_interval([1, 0], [1, 9], [1, 2]).value == 0.1


def test_one_block_or_none_reads_plainly():
    assert f"{ratio_interval([1, 0], 1, [7, 7]):.1f}" == "0.5 (no interval)"
    assert f"{ratio_interval([], 1, []):.1f}" == "not measurable"
    assert f"{Estimate(0.5, 0.25, 0.75):.0%}" == "50% (25% to 75%)"
