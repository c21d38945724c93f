"""The screen's files. docs/outputs.md describes them."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from lsc_helpers.history.changes import list_changes
from lsc_helpers.history.normal import FLAGS
from lsc_helpers.history.screen import Screen
from lsc_helpers.runtime.errors import LscError
from lsc_helpers.runtime.outputs import csv_text, escape_text, replacing, unescape_text
from lsc_helpers.shifts.tables import Shifts, make_shifts

FILE_STEMS = ("candidates", "shifts", "legs", "changes", "normal_power", "switched_power")


def readable(rows: pd.DataFrame) -> pd.DataFrame:
    """Rows as the CSV files show them: receivers joined by `;`, and MW to the kW."""
    joined = {
        name: [";".join(cell) if isinstance(cell, tuple) else "" for cell in rows[name]]
        for name in rows.columns[rows.columns.str.endswith("receivers")]
    }
    return rows.assign(**joined).round(dict.fromkeys(rows.select_dtypes(float), 3))


def refuse_overwriting(inputs: Iterable[Path], folder: Path) -> None:
    """Stop before a file that the study reads, such as labels called shifts.csv, would be replaced."""
    for path in inputs:
        if path.stem.lower() in FILE_STEMS and path.resolve().parent == folder.resolve():
            raise LscError(f"{path}: the study reads this file, and the screen would replace it. Choose another --out.")


def read_previous(folder: Path) -> Shifts | None:
    """The candidates that an earlier run left in `folder`, if any."""
    paths = folder / "candidates.csv", folder / "legs.csv"
    if not all(path.exists() for path in paths):
        return None
    try:
        events, legs = (pd.read_csv(path, dtype=str, keep_default_na=False).apply(unescape_text) for path in paths)
        times = {edge: pd.to_datetime(events[edge], utc=True, format="ISO8601") for edge in ("start", "end")}
        events = events[["id", "moved_mw"]].assign(**times, alarm=events.alarm.str.lower() == "true")
        return make_shifts(events.drop_duplicates("id"), legs[["id", "substation", "mw"]])
    except (ValueError, KeyError, AttributeError) as error:
        raise LscError(
            f"{folder}: candidates.csv or legs.csv is not as `lsc screen` wrote it, so ids cannot be kept. "
            "Restore them, move them away, or choose another --out."
        ) from error


def write_screen(result: Screen, folder: Path, previous: Shifts | None = None, local_csv: bool = False) -> pd.DataFrame:
    """Write every table, and return the changes since `previous`. No file is replaced until all are written."""
    before = make_shifts() if previous is None else previous.where(previous.events.alarm)
    changes = list_changes(before, result.shifts)
    tables = {
        "candidates.csv": result.candidates.rows(),
        "shifts.csv": result.shifts.rows().drop(columns="alarm"),
        "legs.csv": result.candidates.legs,
        "changes.csv": changes,
    }
    with ExitStack() as stack:

        def scratch(name: str) -> Path:
            return stack.enter_context(replacing(folder / name))

        for name, table in tables.items():
            scratch(name).write_text(csv_text(readable(table)), encoding="utf-8")
        result.switched_power.to_parquet(scratch("switched_power.parquet"), index=False)
        _write_normal_parquet(result, scratch("normal_power.parquet"))
        if local_csv or (folder / "normal_power.csv").exists():
            _write_normal_csv(result, scratch("normal_power.csv"))
    return changes


def _normal_by_substation(result: Screen) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    for name in result.study.ids:
        yield name, result.normal_power[name].to_numpy(), result.flags[name].cat.codes.to_numpy()


def _write_normal_parquet(result: Screen, path: Path) -> None:
    """Long form, a substation to a row group, so that a fleet never has to be in memory twice."""
    times = pa.array(result.study.times)
    text = pa.dictionary(pa.int32(), pa.string())
    schema = pa.schema({"time": times.type, "substation": text, "power": pa.float32(), "flag": text})
    encoding = {"use_dictionary": ["substation", "flag"], "column_encoding": {"time": "DELTA_BINARY_PACKED"}}
    with pq.ParquetWriter(path, schema, write_statistics=["substation"], **encoding) as writer:
        for name, power, flags in _normal_by_substation(result):
            labels = (np.zeros(len(times), "int32"), [name]), (flags.astype("int32"), FLAGS)
            substation, flag = (pa.DictionaryArray.from_arrays(*label) for label in labels)
            writer.write_table(pa.table([times, substation, pa.array(power, from_pandas=True), flag], schema=schema))


def _write_normal_csv(result: Screen, path: Path) -> None:
    """Local time with its offset, which tells the two passes through a clock change apart."""
    local = result.study.times.tz_convert(result.study.timezone).astype(str)
    with path.open("w", encoding="utf-8", newline="") as file:
        for number, (name, power, flags) in enumerate(_normal_by_substation(result)):
            columns = {
                "substation": escape_text(pd.Series([name]))[0],
                "power": power.round(3),
                "flag": np.array(FLAGS)[flags],
            }
            pd.DataFrame({"time": local, **columns}).to_csv(file, header=not number, index=False, lineterminator="\n")
