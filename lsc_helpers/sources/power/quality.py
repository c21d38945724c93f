"""Columns that say whether each reading can be trusted."""

from collections.abc import Collection

import numpy as np

from lsc_helpers.sources.cells.table import Table, name_key, words
from lsc_helpers.sources.cells.units import without_unit
from lsc_helpers.sources.findings import counted, listed
from lsc_helpers.sources.keys import PowerKeys

# The last word of a flag column's name. A status may be about something else, so its flags are never asked about.
_SURE_NAMES, _LIKELY_NAMES = {"quality", "qual", "flag", "qc"}, {"status"}
# 192 is good in OPC.
_GOOD = {"", "good", "ok", "valid", "actual", "a", "normal", "measured", "final", "192"}
_BAD_WORDS = {
    *("bad", "invalid", "suspect", "questionable", "uncertain", "error", "fail", "failed", "failure", "fault"),
    *("faulty", "stale", "timeout", "missing", "offline"),
}


def flag_columns(table: Table, used: Collection[int | None]) -> list[int]:
    return [column for column, name in enumerate(table.names) if column not in used and _split(name)[1]]


def without_flagged(
    table: Table, numbers: dict[int, np.ndarray], flags: list[int], keys: PowerKeys
) -> dict[int, np.ndarray]:
    """The columns of readings, with gaps where a flag says that they are bad."""
    numbers = dict(numbers)
    for flag in flags:
        served = _served(table, flag, len(flags), list(numbers))
        if served and (is_bad := _is_bad(table, flag, keys)).any():
            table.note(f"dropped {counted(int(is_bad.sum()), 'reading')}: flagged in {listed([table.names[flag]])}")
            numbers |= {column: np.where(is_bad, np.nan, numbers[column]) for column in served}
    return numbers


def _split(name: str) -> tuple[tuple[str, ...], set[str]]:
    """The words before those that name a flag, and those: `Alder quality code` gives `alder` and `quality`."""
    rest, naming = list(words(name)), set()
    while rest and rest[-1] in {*_SURE_NAMES, *_LIKELY_NAMES, "code", "data"}:
        naming.add(rest.pop())
    return tuple(rest), naming & (_SURE_NAMES | _LIKELY_NAMES)


def _served(table: Table, flag: int, flags: int, columns: list[int]) -> list[int]:
    """The readings that it is named for. Flags with one name serve the column before each. A lone one serves all."""
    place = _split(table.names[flag])[0]
    named = [c for c in columns if place in (words(table.names[c]), words(without_unit(table.names[c])))]
    if place and (named or flags > 1):
        return named
    if table.names.count(table.names[flag]) > 1:
        return [column for column in columns if column < flag][-1:]
    return columns


def _is_bad(table: Table, flag: int, keys: PowerKeys) -> np.ndarray:
    codes, labels = table.labels(flag)
    is_sure = bool(_split(table.names[flag])[1] & _SURE_NAMES)
    stated = {name_key(label) for label in keys.good}
    if stated and (is_sure or stated & set(map(name_key, labels))):
        return np.array([name_key(label) not in {"", *stated} for label in labels])[codes]
    is_bad = np.array([not _BAD_WORDS.isdisjoint(words(label)) for label in labels])
    unknown = [label for label, bad in zip(labels, is_bad, strict=True) if not bad and name_key(label) not in _GOOD]
    if unknown and is_sure and len(labels) > 1:
        commonest = labels[np.bincount(codes).argmax()] or unknown[0]
        fix = table.source.add(f"good: [{commonest}]", f"ignore: {table.names[flag]}")
        raise table.error(f"{listed([table.names[flag]])} holds {listed(labels, 6)}. Which readings are good? {fix}")
    return np.asarray(is_bad[codes])
