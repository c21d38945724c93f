"""Whose files are in a results folder. The screen replaces only what an earlier run of the same study wrote."""

import json
from collections.abc import Iterable, Mapping
from math import ceil
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from lsc_helpers.runtime.errors import LscError
from lsc_helpers.runtime.outputs import file_digest
from lsc_helpers.runtime.parallel import in_threads, worker_count
from lsc_helpers.sources.cells.ids import IdMatcher
from lsc_helpers.study.model import Study

RECORD = ".lsc-screen.json"
SUBSTATIONS_COMPARED = 9
# Readings that differ by less than this share, at the median, are the same readings.
SAME_READINGS = 0.01
_SHIFT_COLUMNS = {"id", "moved_mw_low", "provisional", "status", "undone"}
_POWER_COLUMNS = {"time", "substation", "power", "flag"}
# Every file that the screen writes. Where there is no record, as 0.1.0 left none, these columns identify it.
_COLUMNS = {
    **dict.fromkeys(["candidates.csv", "shifts.csv", "in_force.csv"], _SHIFT_COLUMNS),
    **{f"{kind}_power.{form}": _POWER_COLUMNS for kind in ("normal", "current") for form in ("parquet", "csv")},
    "legs.csv": {"id", "substation", "mw", "share"},
    "changes.csv": {"change", "id", "previous_start"},
    "peaks.csv": {"substation", "share_read", "normal_shifts"},
    "peak_bridge.csv": {"substation", "step", "mw"},
    "run.json": {"{"},
    "projects.csv": {"id", "donors", "stages"},
    "stages.csv": {"id", "time", "substation", "mw"},
    "growth.csv": {"substation", "growth_low"},
    "generation.csv": {"substation", "solar_mw", "wind_mw"},
    "switched_power.parquet": {"donor_time_series_id", "switched_power_MW_mean"},
    "unplaced_decisions.csv": {"id", "status", "author", "reason"},
}


def record_text(study: Study, files: Mapping[str, Path]) -> str:
    """The content of `RECORD` for a run that wrote these files."""
    digests = dict(zip(files, in_threads(file_digest, files.values(), worker_count()), strict=True))
    return json.dumps({"study": study.name, "study_file": _study_file(study), "files": digests}, indent=1)


def refuse_replacing_inputs(inputs: Iterable[Path], folder: Path) -> None:
    """Stop before a file that the study reads, such as labels called shifts.csv, would be replaced."""
    for path in inputs:
        if path.name.lower() in _COLUMNS and path.resolve().parent == folder.resolve():
            raise LscError(f"{path}: the study reads this file, and the screen would replace it. Choose another --out.")


def refuse_others_files(study: Study, folder: Path) -> None:
    present = [folder / name for name in _COLUMNS if (folder / name).exists()]
    record, readings = _read_record(folder), folder / "normal_power.parquet"
    for file in present:
        is_ours = (
            file.is_file() and record["files"].get(file.name) == file_digest(file)
            if record
            else readings.exists() and _COLUMNS[file.name] <= _columns_of(file)
        )
        if not is_ours:
            raise LscError(
                f"{file}: `lsc screen` did not write this file, or it has been edited since, so it is not replaced. "
                "Move it away, or choose another --out."
            )
    if present and not _is_same_study(study, record, readings):
        whose = f"another study, '{record['study']}'" if record else "another study"
        raise LscError(f"{folder}: holds the results of {whose}. Choose another --out, or move them away.")


def _is_same_study(study: Study, record: dict, readings: Path) -> bool:
    """It has the same study file and some of its substations, or else mostly the same substations and readings."""
    is_same_file = bool(record) and record["study_file"] == _study_file(study) and study.file is not None
    if not readings.exists():
        return is_same_file
    if record and study.file and not is_same_file and record["study"] != study.name:
        other = Path(record["study_file"])
        if other.parent == study.file.resolve().parent and other.exists():
            return False
    with pq.ParquetFile(readings) as file:
        # Each row group is one substation.
        names = [
            next(file.iter_batches(1, [group], ["substation"]))[0][0].as_py() for group in range(file.num_row_groups)
        ]
        matcher = IdMatcher(study.ids)
        shared = [(group, ids[0]) for group, name in enumerate(names) if (ids := matcher.candidates(name))]
        if is_same_file or 2 * len(shared) <= max(len(names), len(study.ids)):
            return is_same_file and bool(shared)
        agrees = []
        for group, name in shared[:: ceil(len(shared) / SUBSTATIONS_COMPARED)]:
            before = file.read_row_group(group).to_pandas().query("flag == 'measured'").set_index("time").power
            if len(differences := (before - study.power[name]).abs().dropna()):
                agrees.append(differences.median() <= SAME_READINGS * before.abs().median())
    return bool(agrees and np.mean(agrees) >= 0.5)


def _study_file(study: Study) -> str:
    return str(study.file.resolve()) if study.file else ""


def _read_record(folder: Path) -> dict:
    """Empty if there is none that can be read."""
    try:
        record = json.loads((folder / RECORD).read_text(encoding="utf-8"))
        return {key: record[key] for key in ("study", "study_file", "files")}
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return {}


def _columns_of(file: Path) -> set[str]:
    try:
        return set(pq.read_schema(file).names if file.suffix == ".parquet" else pd.read_csv(file, nrows=0).columns)
    except ValueError:
        return set()
