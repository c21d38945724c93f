"""The parallel map on a Dask cluster, for fleets that outgrow a machine."""

import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from typing import Any, TypeVar

from lsc_helpers.runtime.allocator import reuse_freed_memory
from lsc_helpers.runtime.errors import LscError

try:
    import distributed
except ImportError as error:
    raise LscError("A scheduler needs Dask. Install the project with its `cluster` extra.") from error

Item = TypeVar("Item")
Result = TypeVar("Result")

WAIT_SECONDS = 20


def is_worker() -> bool:
    try:
        distributed.get_worker()
    except ValueError:
        return False
    return True


def cluster_map(address: str, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Results in order. Each task carries its own data, so the scheduler can repeat it if its worker dies.

    joblib's Dask backend would scatter large arguments instead, and scattered data dies with the worker that holds it.
    """
    client = _client(address)
    ahead = 2 * sum(client.nthreads().values())
    running: deque[Any] = deque()
    try:
        for item in items:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                running.append(client.submit(partial(_on_worker, function, item), pure=False))
            if len(running) > ahead:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    except distributed.KilledWorker as error:
        raise LscError(f"{address}: one task killed several workers. Give each worker at least 2 GB.") from error


def _on_worker(function: Callable[[Item], Result], item: Item) -> Result:
    reuse_freed_memory()
    return function(item)


@cache
def _client(address: str) -> Any:
    try:
        client = distributed.Client(address, timeout=WAIT_SECONDS, set_as_default=False)
        client.wait_for_workers(1, timeout=WAIT_SECONDS)
    except (OSError, ValueError) as error:
        raise LscError(f"{address}: no Dask scheduler with a worker answers there. Check the address.") from error
    return client
