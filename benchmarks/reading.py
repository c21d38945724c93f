"""CPU time and peak memory of loading a study, each in a new process, for each layout of power."""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from benchmarks.common import Row, cost_of, print_targets
from lsc_helpers.study.time import STAMP, YEAR

TIMEZONE = "Europe/London"


def readings(substations: int, years: float) -> pd.DataFrame:
    times = pd.date_range("2016-01-01", periods=int(years * YEAR), freq=STAMP, tz="UTC", name="time")
    values = 4 + np.random.default_rng(0).random((substations, len(times)), np.float32)
    values[:, ::1009] = np.nan
    return pd.DataFrame(values.round(3).T, times).add_prefix("S")


def local_text(times: pd.DatetimeIndex) -> pd.Index:
    return times.tz_convert(TIMEZONE).strftime("%d/%m/%Y %H:%M")


def write_text(table: pd.DataFrame, path: Path) -> None:
    pyarrow.csv.write_csv(pa.Table.from_pandas(table, preserve_index=False), path)


def wide_parquet(power: pd.DataFrame, folder: Path) -> None:
    power.reset_index().to_parquet(folder / "power.parquet", compression="zstd")


def wide_csv(power: pd.DataFrame, folder: Path) -> None:
    write_text(power.reset_index(), folder / "power.csv")


def long_csv(power: pd.DataFrame, folder: Path) -> None:
    table = power.set_axis(local_text(power.index).rename("time")).reset_index()
    write_text(table.melt("time", var_name="substation", value_name="MW"), folder / "power.csv")


def file_each(power: pd.DataFrame, folder: Path) -> None:
    times = local_text(power.index)
    for name, series in power.items():
        write_text(pd.DataFrame({"time": times, "MW": series.to_numpy()}), folder / f"{name}.csv")


CASES: list[tuple[str, Callable[[pd.DataFrame, Path], None], int, float]] = [
    ("Wide Parquet", wide_parquet, 16, 4.5),
    ("Wide Parquet", wide_parquet, 1161, 4.5),
    ("Wide Parquet", wide_parquet, 1161, 10),
    ("Wide CSV", wide_csv, 160, 4.5),
    ("Long CSV, local clock", long_csv, 160, 4.5),
    ("A CSV each, local clock", file_each, 160, 4.5),
]


def measured(only: str) -> Iterator[Row]:
    for layout, write, substations, years in CASES:
        name = f"{layout}, {substations:,} substations, {years:g} years"
        if only not in name:
            continue
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            write(readings(substations, years), folder)
            (folder / "study.yml").write_text(f"timezone: {TIMEZONE}\npower: .\n")
            cost = cost_of(["-c", "import lsc_helpers; lsc_helpers.load_study('.')"], folder=folder)
        yield Row(f"{name}: CPU seconds", cost.cpu_seconds, spec=".1f")
        yield Row(f"{name}: peak GB", cost.peak_gb, spec=".2f")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="run the cases whose name holds this text")
    print_targets("Loading a study, imports included", measured(parser.parse_args().only))
