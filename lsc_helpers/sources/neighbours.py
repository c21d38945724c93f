"""The pairs of substations that can exchange load."""

import pandas as pd

from lsc_helpers.sources.cells.ids import IdMatcher
from lsc_helpers.sources.cells.read import read_lists
from lsc_helpers.sources.cells.table import Source, Table, name_key
from lsc_helpers.sources.findings import counted, listed

SIDE_NAMES = [
    ("a", "b"),
    *((f"{noun}{a}", f"{noun}{b}") for noun in ("side", "substation", "site", "id") for a, b in ("ab", "12")),
    *(("from", "to"), ("source", "target"), ("donor", "receiver")),
    *((one, other) for one in ("substation", "id") for other in ("neighbour", "neighbor")),
]
_HEADINGS = {name for pair in SIDE_NAMES for name in pair}


def side_columns(table: Table, without: tuple[int, ...] = ()) -> tuple[int, int] | None:
    """The two columns that name a pair of substations."""
    for names in SIDE_NAMES:
        a, b = (table.find([name], without) for name in names)
        if a is not None and b is not None:
            return a, b
    return None


def read_neighbours(source: Source, matcher: IdMatcher) -> pd.DataFrame | None:
    """Columns a and b, with each pair of metered substations once. None if there is no such pair."""
    tables = read_lists(source, lambda name: name_key(name) in _HEADINGS)
    pairs = [pair for table in tables for pair in _pairs(table, matcher)]
    links: dict[frozenset[str], tuple[str, str]] = {}
    for a, b in pairs:
        if a and b and a != b:
            links.setdefault(frozenset((a, b)), (a, b))
    source.findings.note(source.files[0], counted(len(links), "link"))
    if len(pairs) > len(links):
        dropped = counted(len(pairs) - len(links), "row")
        source.findings.note(source.files[0], f"dropped {dropped}: a repeat, or not two metered substations")
    return pd.DataFrame(list(links.values()), columns=["a", "b"], dtype="str") if links else None


def _pairs(table: Table, matcher: IdMatcher) -> list[tuple[str, str]]:
    columns = side_columns(table) or [column for column, name in enumerate(table.names) if name]
    if len(columns) != 2:
        raise table.error(f"needs two columns named 'a' and 'b', but its header has {listed(table.names)}.")
    if not side_columns(table) and any(map(matcher.candidates, table.names)):
        table = table.without_header()
    a, b = matcher.match_columns(table, columns, "its links were left out")
    return list(zip(a, b, strict=True))
