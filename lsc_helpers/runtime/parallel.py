"""The one parallel map."""

import os
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from joblib import Parallel, cpu_count, delayed
from tqdm import tqdm

Item = TypeVar("Item")
Result = TypeVar("Result")

QUIET_SECONDS = 3


def worker_count() -> int:
    """LSC_WORKERS, or else every core."""
    return int(os.environ.get("LSC_WORKERS") or cpu_count())


def parallel_map(
    function: Callable[[Item], Result], items: Iterable[Item], label: str, total: int | None = None
) -> Iterator[Result]:
    """Yield `function(item)` in order, with a progress bar on standard error once the work proves long.

    Workers are threads, so the work should sit in NumPy, XGBoost or `nogil` numba. Each item carries its own data
    and seed, which keeps the results the same for any number of workers and lets a cluster run the same map.
    """
    if total is None:
        items = list(items)
        total = len(items)
    results = Parallel(n_jobs=worker_count(), prefer="threads", return_as="generator")(map(delayed(function), items))
    yield from tqdm(results, desc=label, total=total, delay=QUIET_SECONDS, leave=False)
