"""Settings for glibc's memory allocator. Other systems need none."""

import ctypes
import os
import platform
from functools import cache

# From malloc.h.
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8
# Left alone, glibc raises its threshold for mapping as far as this, and that for trimming to twice as much.
LARGEST_REUSED_BYTES = 32 * 2**20


def share_freed_memory() -> None:
    """What one thread has freed is otherwise of no use to another. The variable is for notebooks and workers."""
    _set(M_ARENA_MAX, 1)
    os.environ.setdefault("MALLOC_ARENA_MAX", "1")


@cache
def reuse_freed_memory() -> None:
    """Dask has its workers give back each freed array at once, and mapping them again takes as long as the work."""
    _set(M_MMAP_THRESHOLD, LARGEST_REUSED_BYTES)
    _set(M_TRIM_THRESHOLD, 2 * LARGEST_REUSED_BYTES)


def _set(option: int, value: int) -> None:
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(option, value)
