from html import escape
from math import nan

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from lsc_helpers.evaluation.intervals import Estimate
from lsc_helpers.pages.glossary import Explainer
from lsc_helpers.pages.prose import (
    beside,
    close_calls,
    count,
    listing,
    near_a_line,
    number,
    percent,
    plain,
    spec_beside,
    to_html,
    with_interval,
)


@given(st.text(st.characters(min_codepoint=32, max_codepoint=0x24F, exclude_categories=["Cc"]), min_size=1))
@example("*St* _Mary's_ [x](index.html) <b> &amp; `a` \\")
def test_a_users_text_reads_back_exactly(text):
    assert to_html(plain(text), inline=True) == escape(" ".join(text.split()), quote=False).replace('"', "&quot;")


@pytest.mark.parametrize(
    "text", ["<b>bold</b>", "![a](picture.png)", "[a](https://example.org)", "<https://example.org>"]
)
def test_even_unescaped_text_makes_no_tag(text):
    assert "<" not in to_html(text, inline=True)


def test_links_within_the_site_work():
    assert to_html("[a](planning.html#shift-2)", inline=True) == '<a href="planning.html#shift-2">a</a>'


def test_numbers_read_well_and_never_as_nan():
    assert [number(1234.567, 1), number(-0.001), percent(0.256)] == ["1,234.6", "0.00", "26%"]
    assert {number(np.nan), percent(np.inf), with_interval(np.nan, 0, 1)} == {"not known"}
    assert [with_interval(0.3, 0.2, 0.4), with_interval(0.3, np.nan, np.nan)] == ["0.30 (0.20 to 0.40)", "0.30"]
    assert [count(1, "shift"), count(1200, "shift")] == ["1 shift", "1,200 shifts"]
    assert [listing("ABC"[:length]) for length in range(4)] == ["", "A", "A and B", "A, B and C"]


def test_a_term_is_explained_once_and_only_in_prose():
    explain = Explainer()
    first = explain('<h2>The residual</h2><p title="residual"><code>residual</code> Residuals, a residual.</p>')
    assert first.count("<dfn") == 1
    assert ">Residuals</dfn>" in first
    assert "<dfn" not in explain("<p>Another residual.</p>")
    assert list(explain.used) == ["residual"]


def test_rounding_never_carries_a_number_to_its_bar():
    assert beside(0.7996, 0.8, ".0%") == "79.96%"
    assert beside(0.0504, 0.05) == "0.0504"
    assert [beside(value, 0.8, ".0%") for value in (0.8, 0.764, float("nan"))] == ["80%", "76%", "not known"]
    assert beside(Estimate(0.01, 0.0004, 0.0197), (0, 0.02), "+.0%") == "+1.00% (+0.04% to +1.97%)"


def test_a_table_of_bars_gets_the_decimals_that_its_closest_miss_needs():
    assert spec_beside([0.7996, 22 / 37, float("nan")], [0.8, 22 / 37, float("nan")]) == "z.4f"
    assert spec_beside([0.8, 0.5], [0.8, 0.8]) == "z.2f"


def test_a_close_call_is_one_whose_interval_holds_its_bar():
    checks = [("clear", (0.9, 0.85, 0.95), 0.8), ("close", (0.82, 0.78, 0.86), 0.8), ("none", (0.8, nan, nan), 0.8)]
    assert "interval for “close”, so another seed" in close_calls(checks)
    assert close_calls(checks[::2]) == ""


def test_an_interval_that_ends_within_a_standard_error_of_a_line_is_near_it():
    estimate = (0.012, 0.006, 0.021)
    assert [bool(near_a_line(estimate, line)) for line in (0, 0.003, 0.013, 0.02, 0.03)] == [0, 1, 0, 1, 0]
