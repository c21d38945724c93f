"""The three shapes of a power table: a column for each substation, a row for each reading, or a row for each day."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import translate

import numpy as np
import pandas as pd

from lsc_helpers.runtime.errors import LscError, refuse_above
from lsc_helpers.sources.cells.dates import Stamps
from lsc_helpers.sources.cells.numbers import read_numbers, required_numbers
from lsc_helpers.sources.cells.table import Table, name_key, words
from lsc_helpers.sources.cells.timed import Timed, all_midnight
from lsc_helpers.sources.cells.units import (
    SCALES,
    named_unit,
    names_a_quantity,
    names_another_quantity,
    without_unit,
)
from lsc_helpers.sources.findings import counted, listed
from lsc_helpers.sources.keys import MAX_SUBSTATIONS, PowerKeys
from lsc_helpers.sources.power.days import day_columns, unrolled
from lsc_helpers.sources.power.quality import flag_columns, without_flagged
from lsc_helpers.sources.power.signs import import_and_export, subtracted, unsigned
from lsc_helpers.sources.substations import (
    ID_NAMES,
    LATITUDE_NAMES,
    LONGITUDE_NAMES,
    NAME_NAMES,
    ROLE_NAMES,
    UNIT_NAMES,
    read_roles,
)

_NOT_SUBSTATIONS = {
    *("", "#", "total", "grandtotal", "index", "idx", "unnamed0", "row", "rowid", "rowno", "rownum", "rownumber", "no"),
    *("record", "year", "month", "week", "day", "weekday", "dayofweek", "hour", "minute", "holiday", "period"),
}
# A first column that counts up by one for this long numbers the rows.
FEWEST_COUNTED_ROWS = 4


@dataclass(frozen=True)
class Series:
    """The readings of one meter in one table, as written. `part` tells the meters of one substation apart."""

    id: str
    part: tuple[str, ...]
    unit: str | None
    stamps: Stamps
    values: np.ndarray
    side: str | None
    is_named_by_file: bool = False
    facts: dict[str, object] = field(default_factory=dict)
    is_resampled: bool = False


def table_series(timed: Timed, keys: PowerKeys, among_sheets: bool) -> tuple[str, list[Series]]:
    """The table's shape in words, and its series. `among_sheets`: the workbook has other tables too."""
    table = timed.table
    parts = [table.named(name, "parts") for name in keys.parts]
    used = [*timed.used, *parts, *(table.named(name, "ignore") for name in keys.ignore)]
    substation = table.named(keys.substation, "substation") if keys.substation else None
    if substation is None and not keys.columns:
        substation = _substation_column(table, used)
    unit = table.find(UNIT_NAMES)
    periods = (
        day_columns(table, [*used, substation])
        if all_midnight(timed.stamps) and not (keys.value or keys.columns)
        else None
    )
    filters = [table.named(name, "where") for name in keys.where]
    chosen = [table.named(unsigned(name), "value") for name in keys.value]
    flags = flag_columns(table, [*used, *filters, *chosen, substation])
    readings: dict[str, tuple[np.ndarray, str | None]]
    if periods:
        shape = f"a row for each day, with {len(periods.columns)} periods"
        numbers = without_flagged(table, _numbers(table, periods.columns), flags, keys)
        readings = {"": (np.column_stack(list(numbers.values())), None)}
    else:
        numbers = _value_columns(timed, keys, [*used, *filters, *flags, substation, unit], substation is not None)
        numbers = without_flagged(table, numbers, flags, keys)
        names = [table.names[column] for column in numbers]
        is_one_meter = keys.value or keys.id or keys.id_from or all(map(names_a_quantity, names)) or _is_unnamed(names)
        if substation is None and (keys.columns or not is_one_meter):
            shape = f"a column for each of {counted(len(names), 'substation')}"
            return shape, list(_wide_series(timed, keys, numbers, parts, unit))
        if len(names) > 1 and not keys.value:
            raise _several_values(table, names)
        shape = f"a row for each reading, with values from {listed(names)}"
        readings = {
            table.names[column] if len(names) > 1 or subtracted(keys) else "": (values, _column_unit(timed, column))
            for column, values in numbers.items()
        }

    series = []
    facts = _fact_columns(table, substation)
    for (own_id, own_unit, *part), rows in _groups(table, [substation, unit, *parts]):
        if substation is not None and not own_id:
            table.dropping(np.isin(np.arange(len(table)), rows), "no substation")
            continue
        for value_name, (values, header_unit) in readings.items():
            stamps, own_values, side = timed.stamps[rows], values[rows], timed.side
            if periods:
                stamps, own_values, side = unrolled(stamps, own_values, periods, table)
            series.append(
                Series(
                    keys.id or own_id or _file_id(table, keys, among_sheets),
                    (*part, value_name),
                    keys.unit or _cell_unit(table, unit, own_unit) or header_unit,
                    stamps,
                    own_values,
                    side,
                    is_named_by_file=not (keys.id or own_id or keys.id_from),
                    facts={fact: cells[rows[0]] for fact, cells in facts.items()},
                )
            )
    named_by = "the file's or sheet's name" if substation is None else listed([table.names[substation]])
    return f"{shape}; substation from {'the study file' if keys.id else named_by}", series


def _several_values(table: Table, names: list[str]) -> LscError:
    if len(set(names)) < len(names):
        row, above = table.rows[0] - 1, table.title.splitlines()
        # The row that names most things is the likeliest to name the substations.
        named = [len({cell.strip() for cell in line.split("|")} - {""}) for line in above] or [0]
        fix = table.source.add(f"header: [{max(row - len(named) + int(np.argmax(named)), 1)}, {row}]")
        return table.error(
            f"several columns have one name: {listed(dict.fromkeys(names))}. If another row of the header names the "
            f"substations, list both rows, counted from 1. {fix}"
        )
    choices = [f"value: {name}" for name in names[:4]]
    if pair := import_and_export(names):
        choices = [f"value: [{pair[0]}, -{pair[1]}]"]
    return table.error(f"has several columns that could be the power: {listed(names)}. {table.source.add(*choices)}")


def _numbers(table: Table, columns: list[int]) -> dict[int, np.ndarray]:
    """Columns that have to be readings."""
    numbers = read_numbers(table, columns)
    return {column: numbers[column] if column in numbers else required_numbers(table, column) for column in columns}


def _substation_column(table: Table, used: list[int]) -> int | None:
    """A column named like an id, unless it holds readings or merely numbers the rows."""
    while (column := table.find(ID_NAMES, used)) is not None:
        cells = table.sample(column)
        has_fractions = any(re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*", cell) for cell in cells)
        is_counter = name_key(table.names[column]) == "id" and len(table.labels(column)[1]) == len(table) > 1
        if is_counter:
            raise table.error(f"'id' differs on every row. {table.source.add('ignore: id', 'substation: id')}")
        if cells and not has_fractions:
            return column
        used = [*used, column]
    return None


def _value_columns(timed: Timed, keys: PowerKeys, used: list[int | None], is_long: bool) -> dict[int, np.ndarray]:
    table = timed.table
    if keys.value or keys.columns:
        named = [table.named(unsigned(name), "value") for name in keys.value]
        return _numbers(table, named or [table.named(name, "columns") for name in keys.columns])
    rest = [column for column in range(len(table.names)) if column not in used]
    names = table.names
    # `Alder Total` is a place, and so is `<>`, whose name key is empty.
    wanted = [c for c in rest if (name_key(names[c]) or names[c]) not in _NOT_SUBSTATIONS]
    wanted = [column for column in wanted if not _is_unnamed([names[column]]) or table.sample(column)]
    units = timed.unit_row or [""] * len(names)
    wanted = [c for c in wanted if not (names_another_quantity(names[c]) or names_another_quantity(f"({units[c]})"))]
    quantities = [c for c in wanted if names_a_quantity(names[c]) or (is_long and named_unit(names[c]))]
    if is_long:
        wanted = quantities or [
            c for c in wanted if name_key(names[c]) not in (*LATITUDE_NAMES, *LONGITUDE_NAMES, *ID_NAMES)
        ]
    numbers = read_numbers(table, wanted)
    numbers = {c: values for c, values in numbers.items() if c > 0 or not _counts_rows(values)}
    numbers = _one_quantity_each(timed, keys, numbers)
    if not numbers:
        raise table.header_error("has no column of readings.", "value: COLUMN")
    if not is_long and len(numbers) > 1:
        _refuse_doubtful_substations(timed, keys, list(numbers))
    if unread := [names[c] or f"column {c + 1}" for c in rest if c not in numbers and table.sample(c)]:
        table.note(f"not read as power: {listed(unread)}")
    if not is_long and (nameless := [c + 1 for c in rest if c > 0 and not names[c] and table.sample(c)]):
        table.source.findings.problem(table, f"column {nameless[0]} has no name, so it was left out")
    return numbers


def _is_unnamed(names: list[str]) -> bool:
    return all(re.fullmatch(r"column \d+", name) for name in names)


def _counts_rows(values: np.ndarray) -> bool:
    return len(values) >= FEWEST_COUNTED_ROWS and np.array_equal(values, np.round(values[0]) + np.arange(len(values)))


def _one_quantity_each(timed: Timed, keys: PowerKeys, numbers: dict[int, np.ndarray]) -> dict[int, np.ndarray]:
    """Of a place's MW and MVA, the MW unless it is empty or the `unit` key says MVA; and never its amps."""
    names, by_place = timed.table.names, defaultdict(list)
    for column in numbers:
        place = "" if names_a_quantity(names[column]) else without_unit(re.sub(r" *\(A\)$", "", names[column]))
        by_place[place].append(column)

    def merit(column: int) -> tuple[bool, bool]:
        is_apparent = (_column_unit(timed, column) or "").endswith("va")
        return bool(np.isfinite(numbers[column]).any()), is_apparent == (keys.unit or "").endswith("va")

    unwanted = set()
    for columns in by_place.values():
        if len(columns) > 1 and (stated := [column for column in columns if _column_unit(timed, column)]):
            best = max(map(merit, stated))
            unwanted |= {c for c in columns if names[c].endswith("(A)") or (c in stated and merit(c) < best)}
    return {column: values for column, values in numbers.items() if column not in unwanted}


def _refuse_doubtful_substations(timed: Timed, keys: PowerKeys, columns: list[int]) -> None:
    """No list of words knows every other quantity, so columns that are not named alike are asked about."""
    table, names = timed.table, [timed.table.names[column] for column in columns]
    quantities = list(filter(names_a_quantity, names))
    # Reading is also a town.
    is_mixed = 2 * len(quantities) >= len(names) or any("reading" not in name.lower() for name in quantities)
    if (is_mixed and len(quantities) < len(names)) or _is_unnamed(names):
        fix = table.source.add(f"value: {(quantities or names)[0]}", "columns: [SUBSTATION, ...]", "ignore: COLUMN")
        raise table.error(f"{listed(names, 8)} could be one substation's readings or a column for each. {fix}")
    unitless = [table.names[column] for column in columns if not _column_unit(timed, column)]
    # In `Alder MW, Alder tap` and in `Alder P, Alder Q`, the second may be something else at the same place.
    places = {words(without_unit(name)) for name in {*names} - {*unitless}}
    places |= {words(name)[:-1] for name in unitless if words(name)[-1:] == ("p",)}
    beside = [name for name in unitless if words(name)[:-1] in places and words(name)[-1:] != ("p",)]
    doubtful = unitless if 2 * len(unitless) < len(names) and not keys.unit else beside
    if doubtful and not quantities:
        fix = table.source.add(f"ignore: [{', '.join(doubtful[:8])}]", "columns: [SUBSTATION, ...]")
        raise table.error(f"other columns are named as power, but not {listed(doubtful, 8)}. {fix}")


def _wide_series(
    timed: Timed, keys: PowerKeys, numbers: dict[int, np.ndarray], parts: list[int], unit: int | None
) -> Iterator[Series]:
    table = timed.table
    ids = {column: without_unit(table.names[column]) for column in numbers}
    for (own_unit, *part), rows in _groups(table, [unit, *parts]):
        selection = slice(None) if len(rows) == len(table) else rows
        stamps = timed.stamps[selection]
        for column, values in numbers.items():
            stated = keys.unit or _column_unit(timed, column) or _cell_unit(table, unit, own_unit)
            yield Series(ids[column], (*part, ""), stated, stamps, values[selection], timed.side)


def _column_unit(timed: Timed, column: int) -> str | None:
    return named_unit(timed.table.names[column]) or (named_unit(timed.unit_row[column]) if timed.unit_row else None)


def _cell_unit(table: Table, column: int | None, cell: str) -> str | None:
    if column is None or not cell:
        return None
    if (unit := named_unit(cell) or name_key(cell)) in SCALES:
        return unit
    fix = table.source.add(f"where: {{{table.names[column]}: MW}}", "unit: MW")
    raise table.cell_error(table.text(column) == cell, column, f"is not a unit of power or energy. {fix}")


def _groups(table: Table, columns: list[int | None]) -> Iterator[tuple[list[str], np.ndarray]]:
    """The rows for each distinct set of cells in these columns, in the file's order. An absent column gives ""."""
    labelled = {column: table.labels(column) for column in columns if column is not None}
    combined = np.zeros(len(table), np.int32)
    for codes, labels in labelled.values():
        if len(labels) > 1:
            combined = pd.factorize(combined.astype(np.int64) * len(labels) + codes)[0].astype(np.int32)
    sizes = np.bincount(combined)
    refuse_above(10 * MAX_SUBSTATIONS, len(sizes), "meters", table, "Check 'substation' and 'parts'.")
    # NumPy sorts 16-bit codes in linear time.
    order = np.argsort(combined.astype(np.uint16) if len(sizes) <= 1 << 16 else combined, kind="stable")
    for rows in np.split(order, np.cumsum(sizes)[:-1]):
        yield ["" if c is None else labelled[c][1][labelled[c][0][rows[0]]] for c in columns], rows


def _fact_columns(table: Table, substation: int | None) -> dict[str, np.ndarray | pd.Categorical]:
    """What a table of readings also says about its substations, as NGED's JSON does."""
    facts: dict = {}
    if (name := table.find(NAME_NAMES, [substation])) is not None:
        facts["name"] = pd.Categorical.from_codes(*table.labels(name))
    if (role := table.find(ROLE_NAMES)) is not None:
        facts["role"] = read_roles(table, role).to_numpy()
    for fact, names in (("latitude", LATITUDE_NAMES), ("longitude", LONGITUDE_NAMES)):
        if (column := table.find(names)) is not None:
            facts[fact] = required_numbers(table, column)
    return facts


def _file_id(table: Table, keys: PowerKeys, among_sheets: bool) -> str:
    if not keys.id_from:
        stem = re.sub(r"\.\w+(\.gz)?$", "", table.path.name, flags=re.I)
        return (table.sheet if among_sheets and table.sheet else stem).strip()
    before, after = (translate(side).removesuffix(r"\Z").removesuffix(r"\z") for side in keys.id_from.split("{id}"))
    tail = "/".join(table.path.parts[-1 - keys.id_from.count("/") :])
    if not (found := re.fullmatch(f"{before}(?P<id>[^/]+){after}", tail, re.I)):
        raise table.error(f"its name does not fit `id_from: {keys.id_from}`. Use * for the parts that vary.")
    return found["id"].strip()
