"""Digests of data and code, which change whenever a result made from them could."""

import dataclasses
import datetime
import hashlib
import re
import sys
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
NUMERIC_LIBRARIES = ("numpy", "pandas", "scipy", "scikit-learn", "hmmlearn", "holidays", "numba")
# A module's dotted name, and anything that is imported from it.
_MENTION = re.compile(rf"({PACKAGE.name}(?:\.\w+)*)(?:\s+import\s*(\([^)]*\)|.*))?")
_PLAIN = (str, bytes, int, float, bool, type(None), datetime.date, datetime.timedelta)


def fingerprint(value: object) -> str:
    """A digest of a value's content. Values whose content cannot be read, such as functions and paths, are refused."""
    digest = hashlib.sha256()
    _feed(digest, value)
    return digest.hexdigest()


def _feed(digest: "hashlib._Hash", value: object) -> None:
    digest.update(f"<{type(value).__name__}>".encode())
    if isinstance(value, _PLAIN):
        digest.update(repr(value).encode())
    elif isinstance(value, Mapping):
        _feed(digest, list(value.items()))
    elif isinstance(value, list | tuple | range):
        for item in value:
            _feed(digest, item)
    elif dataclasses.is_dataclass(value):
        _feed(digest, [getattr(value, field.name) for field in dataclasses.fields(value) if field.compare])
    else:
        _feed_array(digest, value)
    digest.update(b"</>")


def _feed_array(digest: "hashlib._Hash", value: object) -> None:
    # Imported here so that the report can check for changes without waiting for pandas.
    import numpy as np
    import pandas as pd

    if isinstance(value, pd.DataFrame):
        _feed(digest, [value.index, value.columns, *(pd.Index(column) for _, column in value.items())])
    elif isinstance(value, pd.Series):
        _feed(digest, [value.name, value.index, pd.Index(value)])
    elif isinstance(value, pd.DatetimeIndex):
        _feed(digest, [str(value.dtype), value.asi8])
    elif isinstance(value, pd.Index):
        _feed(digest, [str(value.dtype), value.to_numpy()])
    elif isinstance(value, np.ndarray | np.generic):
        _feed(digest, [str(value.dtype), value.shape])
        digest.update(repr(value.tolist()).encode() if value.dtype == object else value.tobytes())
    else:
        raise TypeError(f"Cannot fingerprint a {type(value).__name__}: pass plain data, arrays, tables or dataclasses.")


@cache
def _named_files(source: str) -> frozenset[Path]:
    """The package's files that this source imports or names. Parsing it would take a tenth of a small screen's time."""
    code, modules = re.sub(r"#.*|\\\n", "", source), set()
    for module, names in _MENTION.findall(code):
        modules.update([module, *(f"{module}.{name}" for name in re.findall(r"\w+", names))])
    stems = [PACKAGE.parent.joinpath(*name.split(".")) for name in modules]
    return frozenset(
        file for stem in stems for file in (stem.with_suffix(".py"), stem / "__init__.py") if file.exists()
    )


def code_fingerprint(file: Path) -> str:
    """A digest of a Python file, of every package module that it reaches, and of the libraries' versions.

    A module's fitted models, named like `<module>.<name>.json`, count as part of it.
    """
    sources: dict[Path, str] = {}
    waiting = {file}
    while waiting:
        reached = waiting.pop()
        sources[reached] = reached.read_text(encoding="utf-8")
        waiting |= _named_files(sources[reached]) - sources.keys()
    data = sorted(each.read_bytes() for module in sources for each in module.parent.glob(f"{module.stem}.*.json"))
    return fingerprint([sorted(sources.values()), data, _library_versions()])


@cache
def _library_versions() -> list[str]:
    xgboost = "xgboost" if sys.platform == "darwin" else "xgboost-cpu"
    return [sys.version, *map(version, [*NUMERIC_LIBRARIES, xgboost])]
