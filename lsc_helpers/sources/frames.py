"""Make a `Study` from DataFrames that are already in memory, through the readers that files go through."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from lsc_helpers.runtime.errors import LscError
from lsc_helpers.runtime.settings import validated
from lsc_helpers.sources.cells.table import Source
from lsc_helpers.sources.findings import Findings
from lsc_helpers.sources.keys import StudyKeys
from lsc_helpers.sources.load import read_sources
from lsc_helpers.study.model import Study

Frame: TypeAlias = pd.DataFrame | pd.Series | Mapping[str, Any]


def make_study(
    power: Frame,
    timezone: str | None = None,
    *,
    neighbours: Frame | None = None,
    substations: Frame | None = None,
    bad_periods: Frame | None = None,
    weather: Frame | None = None,
    switching_log: Frame | None = None,
    labelled_shifts: Frame | None = None,
    known_transfers: Frame | None = None,
    holidays: str | None = None,
    permanent_after_days: int = 365,
    settles_after_days: int = 45,
    year_starts: int | str = 1,
    seasons: Mapping[str, Collection[int | str]] | None = None,
    unmetered: Sequence[str] = (),
    name: str | None = None,
    credit: str | None = None,
    simulated: bool = False,
    folder: str | Path | None = None,
    **power_keys: Any,
) -> Study:
    """A study from tables in memory, which are checked as files are and never changed.

    The arguments are the keys of a study file. `timezone` is required, and times without a zone are on its clock.
    Each table is a DataFrame in any layout that a file may have; its index counts as a column. To say more about one,
    give a dict such as `{"table": frame, "timezone": "UTC"}`. Keys of `power`, such as `unit="kW"`, may stand alone.
    `folder` is where `decisions.csv` is kept.
    """
    if timezone is None:
        raise LscError('make_study: give the network\'s time zone, as in make_study(power, "Europe/London").')
    tables = {
        "neighbours": neighbours,
        "substations": substations,
        "bad_periods": bad_periods,
        "weather": weather,
        "switching_log": switching_log,
        "labelled_shifts": labelled_shifts,
        "known_transfers": known_transfers,
    }
    frames, given = {}, {}
    for key, table in ({"power": power} | {key: table for key, table in tables.items() if table is not None}).items():
        frames[key], given[key] = _frame_and_keys(key, table)
    given["power"] |= power_keys
    facts: dict[str, Any] = {
        "name": name,
        "credit": credit,
        "simulated": simulated,
        "holidays": holidays,
        "unmetered": unmetered,
    }
    facts |= {"permanent_after_days": permanent_after_days, "settles_after_days": settles_after_days}
    facts |= {"year_starts": year_starts, "seasons": seasons or {}}
    keys, findings = validated(StudyKeys, given | facts | {"timezone": str(timezone)}, "make_study"), Findings()
    table_keys = {"power": keys.power[0], **keys.other_tables()}
    study = read_sources(
        keys, [Source(key, table_keys[key], [Path(key)], keys.timezone, findings, frames[key]) for key in frames]
    )
    findings.warn()
    return replace(study, folder=None if folder is None else Path(folder).expanduser().absolute())


def _frame_and_keys(key: str, table: object) -> tuple[pd.DataFrame, dict[str, Any]]:
    keys = dict(table) if isinstance(table, Mapping) else {"table": table}
    frame = keys.pop("table", table)
    if isinstance(frame, pd.Series):
        frame = frame.to_frame(key if frame.name is None else frame.name)
    if not isinstance(frame, pd.DataFrame):
        raise LscError(
            f"make_study: '{key}' is a {type(frame).__name__}. Give a DataFrame, or a dict that holds one under "
            "'table'. To read files, list them in a study file and call load_study."
        )
    return frame, keys | {"files": key}
