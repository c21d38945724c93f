"""Write a simulated study out as the files that an operator would have. Reading them gives the same study."""

import re
from pathlib import Path
from typing import Literal

import pandas as pd
import yaml
from openpyxl import Workbook

from lsc_helpers.runtime.outputs import replacing, write_csv
from lsc_helpers.sources.keys import HISTORY_KEYS
from lsc_helpers.sources.log.workbook import STEP_COLUMNS
from lsc_helpers.sources.simulator.simulate import Simulation
from lsc_helpers.sources.study_file import STUDY_FILE_NAME

CLOSE_WORDS = ("Close to make parallel", "CLOSE switch", "Confirm closed", "Close to energise")
OPEN_WORDS = ("Open to break parallel", "open", "Confirm opened", "Open to de-energise")
# One step in this many is written up later with a manual time, and one closure in this many has rows around it.
LATE_ENTRY_EVERY = 5
CLUTTER_EVERY = 7
LONGEST_SHEET_NAME = 31


def export_study(
    simulation: Simulation,
    folder: Path,
    power: Literal["parquet", "csv"] = "parquet",
    log: Literal["workbook", "table"] = "workbook",
) -> Path:
    """Write the readings with their faults, and every other table but the truth. Returns the study file."""
    study = simulation.study
    tables = {
        "power": (f"power.{power}", simulation.readings.rename_axis("time").reset_index()),
        "weather": (f"weather.{power}", None if study.weather is None else study.weather.reset_index()),
        "substations": ("substations.csv", study.substations.reset_index()),
        "neighbours": ("neighbours.csv", study.neighbours),
        "switching_log": ("log.xlsx" if log == "workbook" else "log.csv", study.closures),
    }
    keys = {"name": study.name, "simulated": True, "timezone": study.timezone, "holidays": study.holidays}
    keys |= {key: getattr(study, key) for key in HISTORY_KEYS}
    for key, (name, table) in tables.items():
        if table is None or table.empty:
            continue
        keys[key] = name
        if name.endswith(".csv"):
            write_csv(table, folder / name)
            continue
        with replacing(folder / name) as scratch:
            if name.endswith(".xlsx"):
                _workbook(table, study.timezone).save(scratch)
            else:
                table.to_parquet(scratch, index=False)
    with replacing(folder / STUDY_FILE_NAME) as scratch:
        scratch.write_text(yaml.safe_dump(keys, sort_keys=False, allow_unicode=True), encoding="utf-8")
    return folder / STUDY_FILE_NAME


def _workbook(closures: pd.DataFrame, timezone: str) -> Workbook:
    book = Workbook(write_only=True)
    book.create_sheet("Info").append(["Simulated switching log. Each sheet is one pair of substations."])
    # Among a pair's steps, a close that is never reopened is taken for a switch that is normally closed.
    if len(in_force := closures[closures.end.isna()]):
        sheet = book.create_sheet("In force")
        sheet.append(["id", "side_a", "side_b", "start", "end"])
        for closure in in_force.itertuples():
            sheet.append([closure.id, closure.side_a, closure.side_b, _local(closure.start, timezone)])
    for sides, pair in closures.drop(in_force.index).groupby(["side_a", "side_b"], sort=False):
        name = "-".join(side or "unknown" for side in sides)
        if len(name) > LONGEST_SHEET_NAME or re.search(r"[\\/*?:\[\]]", name):
            raise ValueError(f"Excel allows no sheet named {name!r}: export the log as a table.")
        sheet = book.create_sheet(name)
        sheet.append([heading.capitalize() for heading in STEP_COLUMNS])
        for number, closure in pair.iterrows():
            for row in _steps(number, closure, timezone):
                sheet.append(row)
    return book


def _steps(number: int, closure: pd.Series, timezone: str) -> list[list[object]]:
    """A closure's close and open, among the kinds of row that a real log holds and that make no closure."""

    def step(time: pd.Timestamp, action: str, state: str = "Confirmed", switch: str = "SW") -> list[object]:
        is_late = number % LATE_ENTRY_EVERY == 0
        recorded, manual = (time + pd.Timedelta("3h"), _local(time, timezone)) if is_late else (time, None)
        location = f"11kV open point, {switch}{number + 1000}"
        return [closure.id, _local(recorded, timezone), "Control", manual, state, action, location, "11kV feeder"]

    close = step(closure.start, CLOSE_WORDS[number % len(CLOSE_WORDS)])
    reopen = step(closure.end, OPEN_WORDS[number % len(OPEN_WORDS)])
    if number % CLUTTER_EVERY:
        return [close, reopen]
    return [
        step(closure.start - pd.Timedelta("1D"), "Close to make parallel", state="Cancelled"),
        close,
        close,
        ["Customers told of the work"],
        step(closure.start, "Open earth switch"),
        step(closure.start, "Apply lock and notice"),
        step(closure.start, "Close", switch="NP"),
        reopen,
    ]


def _local(time: pd.Timestamp, timezone: str) -> object:
    """The wall clock. Excel has no way to say that a time is the second of two, so that one is text."""
    local = time.tz_convert(timezone).to_pydatetime()
    return (
        local.isoformat(" ") if local.utcoffset() != local.replace(fold=0).utcoffset() else local.replace(tzinfo=None)
    )
