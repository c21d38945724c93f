"""Find and read the study file, and list the files that it names. Nothing here waits for pandas."""

import glob
import os
from collections.abc import Collection
from pathlib import Path

from lsc_helpers.runtime.errors import LscError, refuse_above, suggestion
from lsc_helpers.runtime.project import DEMO_STUDY
from lsc_helpers.runtime.settings import read_mapping, validated
from lsc_helpers.sources.keys import StudyKeys, TableKeys

MAX_FILES = 200_000
STUDY_FILE_NAME = "study.yml"
MEMORY_SUFFIX = ".memory"
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET_SUFFIXES = (".parquet", ".pq")
TABLE_SUFFIXES = (".csv", ".tsv", ".json", ".gz", *WORKBOOK_SUFFIXES, *PARQUET_SUFFIXES)


def study_path(path: str | Path | None) -> Path:
    """The study file itself, given it, its folder, or None for the demo."""
    if not isinstance(path, str | os.PathLike | None):
        raise LscError(
            f"A {type(path).__name__} is not the path of a study file. For readings that are already in memory, "
            'call make_study(power, timezone="Europe/London") with the network\'s own time zone.'
        )
    path = Path(path or DEMO_STUDY).expanduser().absolute()
    return path / STUDY_FILE_NAME if path.is_dir() else path


def memory_file(study_file: Path) -> Path:
    return study_file.with_suffix(MEMORY_SUFFIX)


def read_study_file(path: Path) -> StudyKeys:
    if path.suffix.lower() in TABLE_SUFFIXES and path.suffix.lower() != ".json":
        raise LscError(f"{path}: is not a study file. Write a study.yml with `power: {path.name}` and `timezone:`.")
    mapping = read_mapping(path, scalars_as_text=True)
    if "simulate" in mapping and mapping["simulate"] is None:
        mapping["simulate"] = {}
    # A key with nothing after it is not given, unless it is misspelt.
    given = {key: value for key, value in mapping.items() if value is not None or key not in StudyKeys.model_fields}
    return validated(StudyKeys, given, path)


def study_files(path: Path, keys: StudyKeys) -> tuple[list[list[Path]], dict[str, list[Path]]]:
    """The files of each power source, and those of each other table by its key."""
    others = {key: _named_files(path, key, table) for key, table in keys.other_tables().items()}
    taken = {path, path.with_name("decisions.csv"), *(file for files in others.values() for file in files)}
    return [_named_files(path, "power", source, taken) for source in keys.power], others


def study_inputs(path: str | Path | None = None) -> list[Path]:
    """The study file and every file that it reads."""
    path = study_path(path)
    power, others = study_files(path, read_study_file(path))
    return [path, *(file for files in [*power, *others.values()] for file in files)]


def _named_files(study: Path, key: str, table: TableKeys, taken: Collection[Path] = ()) -> list[Path]:
    """A folder or a glob leaves out hidden files, Excel's lock files, memories, and those that are `taken`."""
    files: list[Path] = []
    for name in table.files:
        named = study.parent / Path(name.replace("\\", "/")).expanduser()
        if named.is_file():
            files.append(named)
            continue
        if named.is_dir():
            matches = [file for file in _matches("**/*", named) if file.suffix.lower() in TABLE_SUFFIXES]
        else:
            matches = _matches(str(Path(name.replace("\\", "/")).expanduser()), study.parent)
        matches = [file for file in matches if file not in taken and not file.name.startswith("~$")]
        matches = [file for file in matches if file.suffix != MEMORY_SUFFIX]
        if not matches:
            hint = suggestion(named.name, [file.name for file in _matches("*", named.parent)])
            fix = hint if "?" in hint and not named.is_dir() else "Paths are relative to the study file."
            raise LscError(f"{study}: '{key}' names {name}, but no table is there. {fix}")
        files += matches
    refuse_above(MAX_FILES, len(files), "files", study, f"Narrow '{key}'.")
    return list(dict.fromkeys(files))


def _matches(pattern: str, folder: Path) -> list[Path]:
    # Unlike Path.glob, this takes absolute patterns and skips hidden files.
    found = (folder / name for name in glob.iglob(pattern, root_dir=folder, recursive=True))  # noqa: PTH207
    return sorted(file for file in found if file.is_file())
