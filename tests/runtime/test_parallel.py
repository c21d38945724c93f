import os
import signal
import subprocess
import sys
from functools import partial

import distributed
import pandas as pd
import psutil
import pytest

from lsc_helpers.runtime import cluster
from lsc_helpers.runtime.errors import LscError
from lsc_helpers.runtime.parallel import parallel_map
from lsc_helpers.screening.screener import fit_screener


def fitted_afresh(study, monkeypatch, folder):
    monkeypatch.setenv("LSC_CACHE", str(folder))
    return fit_screener(study).candidates.events


@pytest.fixture(scope="module")
def address():
    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as local:
        yield local.scheduler_address
        cluster._client(local.scheduler_address).close()
        cluster._client.cache_clear()


@pytest.mark.xdist_group("cluster")
def test_the_screen_is_the_same_on_one_worker_on_three_and_on_a_cluster(small_study, address, monkeypatch, tmp_path):
    study, results = small_study.subset(small_study.ids[:3], slice(48 * 60)), []
    for name, value in (("LSC_WORKERS", "1"), ("LSC_WORKERS", "3"), ("LSC_SCHEDULER", address)):
        monkeypatch.setenv(name, value)
        results.append(fitted_afresh(study, monkeypatch, tmp_path / str(len(results))))
    assert len(results[0]) > 5
    for other in results[1:]:
        pd.testing.assert_frame_equal(results[0], other, check_exact=True)


@pytest.mark.xdist_group("cluster")
def test_a_worker_that_dies_loses_nothing(address, monkeypatch, tmp_path):
    def square(marker, parent, number):
        assert os.getpid() != parent
        if number == 3 and not marker.exists():
            marker.touch()
            os._exit(1)
        return number**2

    monkeypatch.setenv("LSC_SCHEDULER", address)
    squares = parallel_map(partial(square, tmp_path / "died", os.getpid()), range(8), "Squares")
    assert list(squares) == [0, 1, 4, 9, 16, 25, 36, 49]
    assert (tmp_path / "died").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux forks")
@pytest.mark.parametrize("start", ["", "threading.Thread(target=time.sleep, args=[99], daemon=True).start()"])
def test_the_screen_is_the_same_in_forked_or_new_processes(start, tmp_path):
    script = f"""
import os, threading, time
from lsc_helpers.expected import blocks
from lsc_helpers.runtime.parallel import parallel_map
from lsc_helpers.history.screen import screen
from lsc_helpers.sources.simulator.simulate import simulate
from dataclasses import replace
os.environ["LSC_WORKERS"] = "1"
study = simulate(0, 6, 0.3).study
study = replace(study, neighbours=study.neighbours.head(2))
alone = screen(study, budget=20)
peaks = alone.peaks
{start}
os.environ["LSC_WORKERS"], blocks.READINGS_FOR_PROCESSES = "2", 0
os.environ["LSC_CACHE"] += "/again"
shared = screen(study, budget=20)
assert len(alone.shifts) and shared.candidates.events.equals(alone.candidates.events)
assert shared.normal_power.equals(alone.normal_power) and shared.peaks.equals(peaks)
assert str(os.getpid()) not in parallel_map(os.readlink, ["/proc/self"] * 2, "", in_processes=True)
"""
    subprocess.run([sys.executable, "-c", script], check=True, env=os.environ | {"LSC_CACHE": str(tmp_path)})


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux forks")
@pytest.mark.parametrize("killed", ["parent", "worker"])
def test_no_worker_outlives_a_killed_run(killed):
    script = """
import time
from lsc_helpers.runtime.parallel import parallel_map
for _ in parallel_map(time.sleep, [0, 99, 99], "", in_processes=True):
    print(flush=True)
"""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "env": os.environ | {"LSC_WORKERS": "2"}}
    run = psutil.Popen([sys.executable, "-c", script], text=True, **options)
    run.stdout.readline()
    (run if killed == "parent" else run.children()[0]).send_signal(signal.SIGKILL)
    # The pipes close only when every worker has gone.
    assert ("lack of memory" in run.communicate(timeout=60)[1]) == (killed == "worker")


@pytest.mark.parametrize(("name", "value"), [("LSC_WORKERS", "many"), ("LSC_SCHEDULER", "nonsense://127.0.0.1")])
def test_a_bad_setting_is_named(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(LscError, match=value):
        list(parallel_map(abs, [1], "Nothing"))
