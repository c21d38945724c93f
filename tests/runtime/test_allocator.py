"""A cluster's worker reuses the memory of its arrays."""

import os
import platform
import subprocess
import sys

import pytest

COUNT_FAULTS = """
import resource, numpy
from lsc_helpers.runtime.cluster import _on_worker

def faults(arrays):
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    for _ in range(arrays):
        numpy.ones(100_000)
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before

print(faults(200), _on_worker(faults, 200))
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="the settings are glibc's")
def test_a_worker_does_not_map_each_array_afresh():
    as_dask_starts_it = os.environ | {"MALLOC_TRIM_THRESHOLD_": "65536"}
    run = subprocess.run([sys.executable, "-c", COUNT_FAULTS], env=as_dask_starts_it, capture_output=True, check=True)
    as_started, on_worker = map(int, run.stdout.split())
    assert on_worker < as_started / 20
