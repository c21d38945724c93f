"""The parallel maps."""

import multiprocessing
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from typing import Any, TypeVar

from joblib import Parallel, cpu_count, delayed
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from lsc_helpers.runtime.errors import LscError

Item = TypeVar("Item")
Result = TypeVar("Result")

QUIET_SECONDS = 3
BATCHES_EACH = 8
# A worker keeps its memory for as long as it waits for more work.
IDLE_SECONDS = 4
# Its watching thread would outlive the bar, and a process with other threads cannot safely fork.
tqdm.monitor_interval = 0
# joblib replaces a worker that has grown by 300 MB, as any does on a fleet. No work is lost.
warnings.filterwarnings("ignore", "A worker stopped while some jobs were given to the executor")
_inherited: list[Callable[[Any], Any]] = []


def worker_count() -> int:
    """LSC_WORKERS, or else every core."""
    setting = os.environ.get("LSC_WORKERS") or str(cpu_count())
    if not setting.isdecimal() or not int(setting):
        raise LscError(f"LSC_WORKERS is '{setting}'. Set it to a whole number from 1 up, or leave it unset.")
    return int(setting)


def parallel_map(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    label: str,
    total: int | None = None,
    in_processes: bool = False,
) -> Iterator[Result]:
    """Yield `function(item)` in order, with a progress bar on standard error once the work proves long.

    Workers are threads, which suits work that sits in XGBoost or compiled code. Many short NumPy calls hold the
    interpreter lock, and need `in_processes`. Each item carries its own data and seed, which keeps the results the same
    for any number of workers and lets the cluster at LSC_SCHEDULER run them.
    """
    if total is None:
        items = list(items)
        total = len(items)
    results = _results(function, items, min(worker_count(), max(total, 1)), in_processes)
    with _naming_a_lost_worker():
        yield from tqdm(results, desc=label, total=total, delay=QUIET_SECONDS, leave=False, disable=None)


@contextmanager
def _naming_a_lost_worker() -> Iterator[None]:
    try:
        yield
    except BrokenExecutor as error:
        raise LscError("A worker was stopped, most likely for lack of memory. Set LSC_WORKERS=1.") from error


def _results(
    function: Callable[[Item], Result], items: Iterable[Item], workers: int, in_processes: bool
) -> Iterator[Result]:
    if address := os.environ.get("LSC_SCHEDULER"):
        from lsc_helpers.runtime.cluster import cluster_map, is_worker

        if not is_worker():
            yield from cluster_map(address, partial(_on_one_core, function), items)
            return
    with _libraries().limit(limits=1, user_api="blas"):
        if not in_processes or workers == 1 or multiprocessing.parent_process():
            yield from in_threads(function, items, workers)
        elif _can_fork():
            yield from _in_forks(function, items, workers)
        else:
            tasks = map(delayed(partial(_on_one_core, function)), items)
            pool = Parallel(workers, "loky", "generator", max_nbytes=None, idle_worker_timeout=IDLE_SECONDS)
            yield from pool(tasks)


def in_threads(function: Callable[[Item], Result], items: Iterable[Item], workers: int) -> Iterator[Result]:
    """Always on this machine, for work that needs its files."""
    yield from Parallel(workers, prefer="threads", return_as="generator")(map(delayed(function), items))


def local_map(function: Callable[[Item], Result], items: Sequence[Item], is_large: bool) -> list[Result]:
    """For brief tasks on data that is too large to send. They run on this machine, and must change nothing.

    Large work is shared among forks, which can read this process's memory. Where there can be none, threads do it.
    """
    workers = min(worker_count(), max(len(items), 1)) if is_large else 1
    with _libraries().limit(limits=1, user_api="blas"), _naming_a_lost_worker():
        if workers > 1 and _can_fork():
            return list(_in_forks(function, items, workers, len(items) // (BATCHES_EACH * workers) + 1))
        return list(in_threads(function, items, workers))


def _can_fork() -> bool:
    """Another Python thread may hold a lock that a fork would wait on for ever."""
    return sys.platform == "linux" and threading.active_count() == 1 and not multiprocessing.parent_process()


def _in_forks(
    function: Callable[[Item], Result], items: Iterable[Item], workers: int, batch: int = 1
) -> Iterator[Result]:
    """A fork starts at once, where a new process spends a second on imports."""
    with ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _start_fork, (function,)) as pool:
        yield from pool.map(_in_fork, items, chunksize=batch)


def _start_fork(function: Callable[[Any], Any]) -> None:
    """A fork inherits its function, which so need not be picklable. It ends quietly with its parent, or at Ctrl-C."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    _inherited.append(function)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=wait, daemon=True).start()


def _in_fork(item: Any) -> Any:
    return _inherited[0](item)


def _on_one_core(function: Callable[[Item], Result], item: Item) -> Result:
    """A worker in another process stays limited, since its other threads may be running tasks too."""
    _libraries().limit(limits=1, user_api="blas")
    return function(item)


@cache
def _libraries() -> ThreadpoolController:
    """BLAS threads would fight the workers for cores, and would sum in an order that depends on their number."""
    return ThreadpoolController()
