"""The screen's files. docs/outputs.md describes them."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from lsc_helpers.history.audit import run_record
from lsc_helpers.history.changes import list_changes
from lsc_helpers.history.lasting.tables import project_rows
from lsc_helpers.history.ownership import RECORD, record_text, refuse_others_files
from lsc_helpers.history.restored import FLAGS, Restored
from lsc_helpers.history.screen import Screen
from lsc_helpers.runtime.errors import LscError
from lsc_helpers.runtime.folders import held, replacing_together
from lsc_helpers.runtime.outputs import csv_text, escape_text, unescape_text
from lsc_helpers.shifts.tables import FAULT, Shifts, make_shifts
from lsc_helpers.sources.findings import printable
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import thinning

IN_FORCE_PRINTED = 10
_NUMBERS = [
    "score",
    "chance",
    "permanent_chance",
    "moved_mw",
    "moved_mw_low",
    "moved_mw_high",
    "generation_mw",
    "start_slack_hours",
    "end_slack_hours",
]
_TRUTHS = ["permanent", "approximate", "provisional", "alarm", "undone"]


def mw_decimals(study: Study) -> int:
    """To the kW, or to four figures of the usual load where that is under a MW."""
    usual = np.nanmedian(study.power.iloc[:: thinning(len(study.times))].abs().mean())
    return int(np.clip(3 - np.floor(np.log10(usual)), 3, 9)) if usual > 0 else 3


def readable(rows: pd.DataFrame, decimals: int = 3) -> pd.DataFrame:
    """Rows as the CSV files show them: receivers and shifts joined by `;`, and numbers to `decimals` places."""
    joined = {
        name: [";".join(cell) if isinstance(cell, tuple) else "" for cell in rows[name]]
        for name in rows.columns[rows.columns.str.endswith(("donors", "receivers", "shifts"))]
    }
    return rows.assign(**joined).round(
        {name: decimals + 1 if name.startswith("growth") else decimals for name in rows.select_dtypes(float)}
    )


def in_force_text(result: Screen) -> str:
    """What is switched at the last reading, largest first, for a terminal."""
    rows, zone = result.in_force.rows().sort_values("moved_mw", ascending=False), result.study.timezone
    lines = [f"In force at the last reading: {len(rows) or 'none'}."]
    for row in rows.head(IN_FORCE_PRINTED).itertuples():
        route = f"from {row.donor or 'unmetered'} to {', '.join(row.receivers) or 'unmetered'}"
        what = f"lost at {row.donor}" if row.kind == FAULT else route
        lines.append(
            f"  {row.moved_mw:,.1f} MW {what}, since {row.start.tz_convert(zone):%Y-%m-%d %H:%M %Z} ({row.id})"
        )
    if len(rows) > IN_FORCE_PRINTED:
        lines.append("  The rest are in in_force.csv.")
    return "\n".join(map(printable, lines))


def earlier_run(study: Study, folder: Path) -> Shifts | None:
    """`read_previous`, once it is sure that this study may write to `folder`."""
    if not folder.exists():
        return None
    with held(folder):
        refuse_others_files(study, folder)
        return read_previous(folder)


def read_previous(folder: Path) -> Shifts | None:
    """The candidates that an earlier run left in `folder`, if any, with every column that it wrote.

    `donor` and `receivers` are in the legs, and `Shifts.rows` gives them back.
    """
    paths = folder / "candidates.csv", folder / "legs.csv"
    if not all(path.exists() for path in paths):
        return None
    try:
        events, legs = (_read_typed(path) for path in paths)
        times = {edge: pd.to_datetime(events[edge], utc=True, format="ISO8601") for edge in ("start", "end")}
        events = events.assign(**times, alarm=events.alarm).drop(columns=["donor", "receivers"])
        return make_shifts(events.drop_duplicates("id"), legs)
    except (ValueError, KeyError, AttributeError) as error:
        raise LscError(
            f"{folder}: candidates.csv or legs.csv is not as `lsc screen` wrote it, so ids cannot be kept. "
            "Restore them, move them away, or choose another --out."
        ) from error


def _read_typed(path: Path) -> pd.DataFrame:
    table = pd.read_csv(path, dtype=str, keep_default_na=False).apply(unescape_text)
    numbers = {
        name: table[name].replace("", "nan").astype(float) for name in [*_NUMBERS, "mw", "share"] if name in table
    }
    return table.assign(**numbers, **{name: table[name].str.lower() == "true" for name in _TRUTHS if name in table})


def write_screen(result: Screen, folder: Path, previous: Shifts | None = None, local_csv: bool = False) -> pd.DataFrame:
    """Write every table, and return the changes since `previous`. All are replaced, or none is."""
    before = make_shifts() if previous is None else previous.where(previous.events.alarm)
    changes = list_changes(before, result.shifts)
    written: dict[str, Path] = {}
    with replacing_together(folder) as pending, ThreadPoolExecutor() as aside:
        refuse_others_files(result.study, folder)

        def scratch(name: str) -> Path:
            return written.setdefault(name, pending(name))

        # This takes much memory for a moment, so it goes before current power is made.
        result.switched_power.to_parquet(scratch("switched_power.parquet"), index=False)
        histories = {"normal_power": result.history.normal, "current_power": result.history.current}
        # Before any thread starts, or the work could not be shared among forks.
        peaks = result.peaks
        # Arrow writes without the interpreter lock, so the tables are made meanwhile.
        paths = [scratch(f"{name}.parquet") for name in histories]
        writing = aside.map(partial(_write_power_parquet, result.study), histories.values(), paths)
        tables = {
            "candidates.csv": result.candidates.rows(),
            "shifts.csv": result.shifts.rows().drop(columns="alarm"),
            "legs.csv": result.candidates.legs,
            "changes.csv": changes,
            "in_force.csv": result.in_force.rows().drop(columns="alarm"),
            "peaks.csv": peaks,
            "peak_bridge.csv": result.bridge,
            "projects.csv": project_rows(result.projects),
            "stages.csv": result.stages,
            "growth.csv": result.growth,
            "generation.csv": result.generation,
            "unplaced_decisions.csv": result.unplaced,
        }
        decimals = mw_decimals(result.study)
        for name, table in tables.items():
            scratch(name).write_text(csv_text(readable(table, decimals)), encoding="utf-8", newline="")
        scratch("run.json").write_text(run_record(result), encoding="utf-8")
        for name, restored in histories.items():
            if local_csv or (folder / f"{name}.csv").exists():
                _write_power_csv(result.study, restored, scratch(f"{name}.csv"))
        list(writing)
        pending(RECORD).write_text(record_text(result.study, written), encoding="utf-8")
    return changes


def _write_power_parquet(study: Study, restored: Restored, path: Path) -> None:
    """Long form, a substation to a row group, so that a fleet never has to be in memory twice."""
    times = pa.array(study.times)
    text = pa.dictionary(pa.int32(), pa.string())
    schema = pa.schema({"time": times.type, "substation": text, "power": pa.float32(), "flag": text})
    encoding = {"use_dictionary": ["substation", "flag"], "column_encoding": {"time": "DELTA_BINARY_PACKED"}}
    with pq.ParquetWriter(
        path, schema, write_statistics=["substation"], write_batch_size=len(times), **encoding
    ) as writer:
        for name, power, flags in zip(study.ids, restored.power, restored.flags, strict=True):
            labels = (np.zeros(len(times), "int32"), [name]), (flags.astype("int32"), FLAGS)
            substation, flag = (pa.DictionaryArray.from_arrays(*label) for label in labels)
            writer.write_table(pa.table([times, substation, pa.array(power, from_pandas=True), flag], schema=schema))


def _write_power_csv(study: Study, restored: Restored, path: Path) -> None:
    """Local time with its offset, which tells the two passes through a clock change apart."""
    local, decimals = study.times.tz_convert(study.timezone).astype(str), mw_decimals(study)
    with path.open("w", encoding="utf-8", newline="") as file:
        for number, (name, power, flags) in enumerate(zip(study.ids, restored.power, restored.flags, strict=True)):
            columns = {
                "substation": escape_text(pd.Series([name]))[0],
                "power": power.round(decimals),
                "flag": np.array(FLAGS)[flags],
            }
            pd.DataFrame({"time": local, **columns}).to_csv(file, header=not number, index=False, lineterminator="\n")
