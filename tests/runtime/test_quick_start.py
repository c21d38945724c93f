"""The processes that LSC starts leave out a slow import."""

import subprocess
import sys

import pytest

CHECK = """
import sys, nbformat
print("lark" in sys.modules, nbformat.validator.isvalid(nbformat.v4.new_notebook() | {"metadata": {"kernelspec": 2}}))
"""


@pytest.mark.parametrize("first", ["lsc_helpers.runtime.quick_start", "lsc_helpers.pages.widgets"])
def test_no_grammar_is_built_and_notebooks_are_still_checked(first):
    run = subprocess.run([sys.executable, "-c", f"import {first}{CHECK}"], capture_output=True, text=True)
    assert run.stdout == "False False\n", run.stderr
