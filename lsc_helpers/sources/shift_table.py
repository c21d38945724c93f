"""A user's table of shifts: their labels, their known transfers, or a `shifts.csv` that `lsc screen` wrote."""

import re
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from lsc_helpers.sources.cells.clocks import END_NAMES, START_NAMES, checked_times
from lsc_helpers.sources.cells.ids import IdMatcher
from lsc_helpers.sources.cells.numbers import required_numbers
from lsc_helpers.sources.cells.read import read_lists
from lsc_helpers.sources.cells.table import Source, Table, name_key
from lsc_helpers.sources.findings import Findings, counted, listed
from lsc_helpers.sources.keys import TableKeys
from lsc_helpers.sources.known_checks import checked_known
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import TIME_TYPE

_RECEIVER_NAMES = ["receivers", "receiver"]
_SIZE_NAMES = ["movedmw", "mw"]
_HEADINGS = {*START_NAMES, *END_NAMES, "donor", *_RECEIVER_NAMES, *_SIZE_NAMES}
_ANSWERS = dict.fromkeys(["yes", "y", "true", "1"], True) | dict.fromkeys(["no", "n", "false", "0", ""], False)
_TYPES = {"start": TIME_TYPE, "end": TIME_TYPE, "donor": "str", "receivers": object, "moved_mw": float}


def read_shift_table(path: str | Path, study: Study) -> pd.DataFrame:
    """Columns start, end, donor ("" if unmetered), receivers (a tuple of ids) and moved_mw, and any of id, kind and
    score that the file has. `shifts_from_rows` makes `Shifts` of it. Ids that match nothing are logged."""
    path, findings = Path(path).expanduser(), Findings()
    source = Source(None, TableKeys(files=(str(path),)), [path], study.timezone, findings)
    shifts = read_shifts(source, IdMatcher(study.ids, names=study.substations.name.to_dict()))
    findings.warn()
    return shifts


def read_shifts(source: Source, matcher: IdMatcher) -> pd.DataFrame:
    return _read(source, lambda table: _shifts(table, matcher, table.required(END_NAMES)))


def read_known_transfers(source: Source, matcher: IdMatcher, study: Study) -> pd.DataFrame:
    """The columns of `read_shifts`, and whether each row is said to be `permanent`. Slips are mended and reported."""
    known = _read(source, lambda table: _known_transfers(table, matcher))
    return checked_known(known, study, source.findings) if len(known) else known


def _read(source: Source, read_table: Callable[[Table], pd.DataFrame]) -> pd.DataFrame:
    parts = [read_table(table) for table in read_lists(source, lambda name: name_key(name) in _HEADINGS)]
    shifts = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=list(_TYPES))
    if "id" in shifts and (shifts.id.duplicated().any() or (shifts.id.fillna("") == "").any()):
        shifts = shifts.drop(columns="id")
    source.findings.note(source.files[0], counted(len(shifts), "shift"))
    return shifts.astype(_TYPES)


def _known_transfers(table: Table, matcher: IdMatcher) -> pd.DataFrame:
    table = _with_starts(table)
    end, stated = table.find(map(name_key, END_NAMES)), table.find(["permanent"])
    answers = table.text(stated).str.casefold().map(_ANSWERS)
    if stated is not None and answers.isna().any():
        raise table.cell_error(answers.isna(), stated, "is neither yes nor no. Write one of those, or leave it empty.")
    known = _shifts(table, matcher, end)
    known["permanent"] = answers.astype(bool)[known.index]
    kept = table.where(answers.index.isin(known.index))
    known["place"] = [f"{table}, row {row}" for row in kept.rows]
    if end is None:
        table.note("has no column named 'end', so every transfer is taken to be still in force")
    elif (ended := known.permanent & known.end.notna()).any():
        raise kept.cell_error(ended, end, "ends a permanent transfer. Empty it, or write no under 'permanent'.")
    if (circular := pd.Series([row.donor in row.receivers for row in known.itertuples()])).any():
        raise kept.cell_error(circular, table.required(["donor"]), "is also a receiver. Remove it from one of the two.")
    return known


def _with_starts(table: Table) -> Table:
    return table.dropping(checked_times(table, table.required(START_NAMES)).isna(), "no start")


def _shifts(table: Table, matcher: IdMatcher, end: int | None) -> pd.DataFrame:
    """Indexed by position among the table's rows that have a start."""
    table, start = _with_starts(table), table.required(START_NAMES)
    donor, receivers = table.required(["donor"]), table.required(_RECEIVER_NAMES)
    shifts = pd.DataFrame({"start": checked_times(table, start)})
    shifts["end"] = pd.Series(index=shifts.index, dtype=TIME_TYPE) if end is None else checked_times(table, end)
    if end is not None and (backwards := shifts.end <= shifts.start).any():
        raise table.cell_error(
            backwards, end, "is not after the start. Correct it, or leave it empty if still in force."
        )
    donors, names = table.text(donor), [_split(cell, table, matcher) for cell in table.text(receivers)]
    ids = matcher.match(table, [*donors, *(name for cell in names for name in cell)], "it was taken to be unmetered")
    shifts["donor"] = donors.map(ids).astype("str")
    shifts["receivers"] = pd.Series(
        [tuple(dict.fromkeys(ids[n] for n in cell if ids[n])) for cell in names], dtype=object
    )
    shifts["moved_mw"] = abs(required_numbers(table, table.find(_SIZE_NAMES)))
    for name in ("id", "kind", "score"):
        if (column := table.find([name])) is not None:
            shifts[name] = required_numbers(table, column) if name == "score" else table.text(column).replace("", None)
    is_metered = (shifts.donor != "") | shifts.receivers.astype(bool)
    table.dropping(~is_metered, "no metered substation")
    return shifts[is_metered]


def _split(cell: str, table: Table, matcher: IdMatcher) -> list[str]:
    """The names in a list joined by `;` or a comma. The longest run that is an id wins, so `a;b` can be one."""
    tokens, names = re.split(r"([;,])", cell), []
    while tokens:
        runs = ("".join(tokens[:length]).strip() for length in range(min(len(tokens), 15), 0, -2))
        name, *shorter = [run for run in runs if matcher.candidates(run)] or [tokens[0].strip()]
        if shorter:
            text = f"{listed([name])} was taken as one receiver, though {listed(shorter[-1:])} is a substation too"
            table.source.findings.problem(table, text)
        names.append(name)
        tokens = tokens[len(re.split(r"([;,])", name)) + 1 :]
    return names
