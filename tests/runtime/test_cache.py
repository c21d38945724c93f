import importlib.util
import os
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lsc_helpers.runtime import cache, fingerprint

MODULE = """
from lsc_helpers.runtime.cache import cached
calls = []
@cached
def scaled(values, factor=2):
    calls.append(factor)
    return values * factor + {offset}
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setenv("LSC_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("sys.dont_write_bytecode", True)

    def loaded(offset=0):
        (tmp_path / "module.py").write_text(MODULE.format(offset=offset))
        spec = importlib.util.spec_from_file_location("module", tmp_path / "module.py")
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module

    return loaded


def entries():
    return sorted((cache.cache_folder() / "results").iterdir())


def test_a_result_is_reused_until_data_parameters_or_code_change(load):
    module, values = load(), np.arange(3.0)
    assert module.scaled(values).tolist() == module.scaled(values, factor=2).tolist() == [0, 2, 4]
    assert module.calls == [2]
    values[1] = 5
    assert module.scaled(values).tolist() == [0, 10, 4]
    assert module.scaled(values, 3).tolist() == [0, 15, 6]
    assert load(offset=1).scaled(values).tolist() == [1, 11, 5]


def test_code_that_a_module_reaches_counts_and_other_code_does_not(tmp_path, monkeypatch):
    package = tmp_path / "lsc_helpers"
    package.mkdir()
    monkeypatch.setattr(fingerprint, "PACKAGE", package)
    sources = {
        "top": "import lsc_helpers.near",
        "near": "def f():\n from lsc_helpers import far",
        "far": "",
        "other": "",
    }
    for name, source in sources.items():
        (package / f"{name}.py").write_text(source)
    first = fingerprint.code_fingerprint(package / "top.py")
    (package / "other.py").write_text("x = 1")
    assert fingerprint.code_fingerprint(package / "top.py") == first
    (package / "far.py").write_text("x = 1")
    assert fingerprint.code_fingerprint(package / "top.py") != first


@pytest.mark.parametrize(
    ("source", "reached"),
    [
        ("from lsc_helpers import *", "__init__.py"),
        ("from lsc_helpers.shifts import \\\n    log, programmes", "shifts/programmes.py"),
        ("import os, lsc_helpers", "__init__.py"),
        ("from lsc_helpers.shifts import (  # (all)\n    programmes,\n)", "shifts/programmes.py"),
    ],
)
def test_every_spelling_of_an_import_is_followed(source, reached):
    assert fingerprint.PACKAGE / reached in fingerprint._named_files(source)


def test_a_cut_off_entry_is_made_again(load):
    module = load()
    module.scaled(np.ones(100))
    entries()[0].write_bytes(entries()[0].read_bytes()[:50])
    assert module.scaled(np.ones(100)).sum() == 200


def test_an_entry_that_is_damaged_anywhere_is_made_again(load):
    module = load()
    module.scaled(np.ones(20))
    (entry,), whole = entries(), entries()[0].read_bytes()
    for place in range(len(whole)):
        entry.write_bytes(whole[:place] + bytes([whole[place] ^ 0x5A]) + whole[place + 1 :])
        assert module.scaled(np.ones(20)).tolist() == [2] * 20


def test_what_a_killed_run_left_is_cleared_up(load):
    module = load()
    module.scaled(np.ones(2))
    (left := entries()[0].with_name(".scaled.part")).touch()
    os.utime(left, (0, 0))
    module.scaled(np.ones(3))
    assert not left.exists()


def test_a_full_disk_costs_the_saving_but_not_the_result(load, monkeypatch):
    def full(*_, **__):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(cache.pickle, "dump", full)
    assert load().scaled(np.ones(2)).tolist() == [2, 2]
    assert entries() == []


def test_the_least_recently_used_entry_goes_at_the_limit(load, monkeypatch):
    monkeypatch.setenv("LSC_CACHE_GB", "0.00002")
    module, values = load(), np.ones(1000)
    for factor in (1, 2):
        module.scaled(values, factor)
    for entry in entries():
        os.utime(entry, (0, 0))
    for factor in (1, 3, 1, 2):
        module.scaled(values, factor)
    assert module.calls == [1, 2, 3, 2]


def test_two_runs_at_once_leave_one_whole_entry(load):
    module = load()
    with ThreadPoolExecutor(4) as pool:
        assert [part.sum() for part in pool.map(module.scaled, [np.ones(10**5)] * 8)] == [2e5] * 8
    assert len(entries()) == 1


@given(st.lists(st.integers(0, 5), min_size=1, max_size=6), st.lists(st.integers(0, 5), min_size=1, max_size=6))
def test_tables_have_one_fingerprint_exactly_when_they_are_equal(first, second):
    a, b = (pd.DataFrame({"mw": values, "name": list(map(str, values))}) for values in (first, second))
    assert (fingerprint.fingerprint(a) == fingerprint.fingerprint(b)) == (first == second)


def test_a_function_cannot_be_a_key():
    with pytest.raises(TypeError, match="Cannot fingerprint"):
        fingerprint.fingerprint(len)


def test_runs_that_want_the_same_result_work_it_out_once(load):
    class Slow(list):
        def append(self, factor):
            time.sleep(0.2)
            super().append(factor)

    module = load()
    module.calls = Slow()
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(module.scaled, [4] * 3)) == [8] * 3
    assert module.calls == [2]
