"""The one parallel map."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from typing import TypeVar

from joblib import Parallel, cpu_count, delayed
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from lsc_helpers.runtime.errors import LscError

Item = TypeVar("Item")
Result = TypeVar("Result")

QUIET_SECONDS = 3


def worker_count() -> int:
    """LSC_WORKERS, or else every core."""
    setting = os.environ.get("LSC_WORKERS") or str(cpu_count())
    if not setting.isdecimal() or not int(setting):
        raise LscError(f"LSC_WORKERS is '{setting}'. Set it to a whole number from 1 up, or leave it unset.")
    return int(setting)


def parallel_map(
    function: Callable[[Item], Result], items: Iterable[Item], label: str, total: int | None = None
) -> Iterator[Result]:
    """Yield `function(item)` in order, with a progress bar on standard error once the work proves long.

    Workers are threads, so the work should sit in NumPy, XGBoost or compiled code. Each item carries its own data
    and seed, which keeps the results the same for any number of workers and lets the cluster at LSC_SCHEDULER run them.
    """
    if total is None:
        items = list(items)
        total = len(items)
    yield from tqdm(_results(function, items), desc=label, total=total, delay=QUIET_SECONDS, leave=False)


def _results(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    if address := os.environ.get("LSC_SCHEDULER"):
        from lsc_helpers.runtime.cluster import cluster_map, is_worker

        if not is_worker():
            return cluster_map(address, partial(_on_one_core, function), items)
    return _in_threads(function, items)


def _in_threads(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    with _libraries().limit(limits=1, user_api="blas"):
        yield from Parallel(worker_count(), prefer="threads", return_as="generator")(map(delayed(function), items))


def _on_one_core(function: Callable[[Item], Result], item: Item) -> Result:
    """A cluster's worker stays limited, since its other threads are running tasks too."""
    _libraries().limit(limits=1, user_api="blas")
    return function(item)


@cache
def _libraries() -> ThreadpoolController:
    """BLAS threads would fight the workers for cores, and would sum in an order that depends on their number."""
    return ThreadpoolController()
