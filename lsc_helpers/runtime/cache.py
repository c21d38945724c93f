"""The one disk cache. An entry's key covers the arguments' content, the code and the libraries."""

import inspect
import os
import pickle
import time
import zlib
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar
from zipfile import BadZipFile, ZipFile

from filelock import FileLock
from platformdirs import user_cache_path

from lsc_helpers.runtime.fingerprint import code_fingerprint, fingerprint
from lsc_helpers.runtime.outputs import replacing

DEFAULT_LIMIT_GB = 5.0
# No write takes this long, so a scratch file of this age is a killed run's.
ABANDONED_SECONDS = 3600
_MEMBER = "result.pickle"

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def cache_folder() -> Path:
    """LSC_CACHE, or else the user's cache folder."""
    return Path(os.environ.get("LSC_CACHE") or user_cache_path("lsc"))


def cached(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Keep a pure module-level function's results on disk."""
    signature = inspect.signature(function)
    # Read at import, so that the key describes the code that runs even if its file is edited later.
    code = code_fingerprint(Path(inspect.getfile(function)))

    @wraps(function)
    def recalled(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        call = signature.bind(*args, **kwargs)
        call.apply_defaults()
        key = fingerprint([function.__qualname__, code, call.arguments])
        entry = cache_folder() / "results" / f"{function.__name__}-{key}.zip"
        with _turn(f"{function.__name__}-{key[:3]}"):
            # Damage to a zip's own headers can raise any of these.
            with suppress(OSError, EOFError, BadZipFile, KeyError, ValueError, RuntimeError, zlib.error):
                stored: Result = _load(entry)
                return stored
            result = function(*args, **kwargs)
            # A full or read-only disk costs the saving, not the result.
            with suppress(OSError):
                _store(entry, result)
            return result

    return recalled


def _turn(name: str) -> ExitStack:
    """Wait for any run that is working out the same result. A short name bounds the number of lock files."""
    held = ExitStack()
    with suppress(OSError, NotImplementedError):
        (folder := cache_folder() / "locks").mkdir(parents=True, exist_ok=True, mode=0o700)
        held.enter_context(FileLock(folder / name))
    return held


def _load(entry: Path) -> Any:
    """An entry is a zip for its checksum: a damaged pickle may load, and hold wrong numbers."""
    with ZipFile(entry) as archive:
        if archive.testzip():
            raise BadZipFile(entry)
        with archive.open(_MEMBER) as file:
            result = pickle.load(file)
    with suppress(OSError):
        os.utime(entry)
    return result


def _store(entry: Path, result: object) -> None:
    entry.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    with (
        replacing(entry) as scratch,
        ZipFile(scratch, "w") as archive,
        archive.open(_MEMBER, "w", force_zip64=True) as file,
    ):
        pickle.dump(result, file, protocol=pickle.HIGHEST_PROTOCOL)
    _evict(entry.parent, float(os.environ.get("LSC_CACHE_GB") or DEFAULT_LIMIT_GB) * 1e9)


def _evict(folder: Path, limit_bytes: float) -> None:
    """Drop the least recently used files beyond the limit, and what killed runs left."""
    total = 0
    for file, status in sorted(((file, file.stat()) for file in folder.iterdir()), key=lambda pair: -pair[1].st_mtime):
        total += status.st_size
        if total > limit_bytes or (file.suffix == ".part" and status.st_mtime < time.time() - ABANDONED_SECONDS):
            file.unlink(missing_ok=True)
