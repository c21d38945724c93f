"""What a page depends on. A notebook runs again only when this changes."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from lsc_helpers.runtime.fingerprint import code_fingerprint, fingerprint
from lsc_helpers.runtime.settings import read_mapping
from lsc_helpers.sources.study_file import memory_file, study_inputs


def data_fingerprint(study_file: Path) -> str:
    """Covers the study file and every file that it names, wherever they are kept."""
    return _files_fingerprint(study_inputs(study_file))


def screen_fingerprint(study_file: Path) -> str:
    """Covers the data, the decisions and the study's memory."""
    beside = study_file.with_name("decisions.csv"), memory_file(study_file)
    return _files_fingerprint([*study_inputs(study_file), *beside])


def page_fingerprint(notebook: Path, study_file: Path, overrides: Mapping[str, Any]) -> str:
    """Covers the data, the decisions, the notebook, the code that it reaches, parameters and files they name.

    overrides: the changed parameters of each notebook whose parameters or cells this one uses, itself included.
    """
    parameters = [overrides, *(read_mapping(notebook.parents[1] / "params" / f"{name}.yml") for name in overrides)]
    named = [folder / text for text in _texts(parameters) for folder in (study_file.parent, notebook.parent)]
    others = [notebook.with_stem(name) for name in overrides if name != notebook.stem]
    types = filter(Path.is_file, (notebook.parents[1] / "params" / f"{name}.py" for name in overrides))
    code = [code_fingerprint(module) for module in (notebook, *others, *types, *sorted(notebook.parent.glob("_*.py")))]
    files = [screen_fingerprint(study_file), _files_fingerprint(named)]
    return fingerprint([files, code, version("plotly"), version("networkx"), parameters])


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _texts(item)


def _files_fingerprint(files: Iterable[Path]) -> str:
    # Unlike Path.is_file, os.path.isfile takes any text, however long, as a name.
    statuses = {file: file.stat() for file in filter(os.path.isfile, files)}
    return fingerprint([(file.name, _digest(file, now.st_size, now.st_mtime_ns)) for file, now in statuses.items()])


@cache
def _digest(file: Path, size: int, modified: int) -> str:
    """Size and time are in the key so that a file is read once a run, unless it changes."""
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
