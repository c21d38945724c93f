"""The tables that one key of the study file stands for."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from tqdm import tqdm

from lsc_helpers.runtime.errors import LscError
from lsc_helpers.sources.cells.formats import read_file
from lsc_helpers.sources.cells.header import IsHeading
from lsc_helpers.sources.cells.ids import id_key
from lsc_helpers.sources.cells.table import Source, Table
from lsc_helpers.sources.findings import counted, listed

QUIET_SECONDS = 3


def read_tables(source: Source, is_heading: IsHeading, every_sheet: bool = False) -> Iterator[Table]:
    """Each table, cut to the rows that the `where` key keeps. One file is in memory at a time.

    A sheet with no known heading is skipped where another has one, unless the caller wants `every_sheet`.
    """
    for path in tqdm(source.files, "Reading", unit="file", delay=QUIET_SECONDS, mininterval=1, leave=False):
        yield from _file_tables(source, path, is_heading, every_sheet or bool(source.keys.sheet))


def _file_tables(source: Source, path: Path, is_heading: IsHeading, every_sheet: bool) -> Iterator[Table]:
    tables = read_file(source, path, is_heading)
    if not any(table.names for table in tables):
        if len(source.files) == 1:
            raise LscError(f"{path}: is empty. Export it again, or take it out of the study file.")
        source.findings.problem(path, "is empty, so it was left out")
        return
    headed = [table for table in tables if any(map(is_heading, table.names)) and sum(map(bool, table.names)) > 1]
    for table in tables:
        if headed and not every_sheet and not any(table is other for other in headed):
            table.note("skipped: it has no header that suits this key")
        elif table.names:
            if table.title:
                table.note(f"skipped above the header: {listed([table.title])}")
            if not len(table):
                table.note("has no rows below its header")
            yield _filtered(table) if len(table) else table


def read_lists(source: Source, is_heading: IsHeading, every_sheet: bool = False) -> Iterator[Table]:
    """Like `read_tables` for short tables of text, with their empty rows taken out."""
    for table in read_tables(source, is_heading, every_sheet):
        yield table.where(table.filled_cells() > 0)


def _filtered(table: Table) -> Table:
    for name, wanted in table.source.keys.where.items():
        codes, labels = table.labels(table.named(name, "where"))
        keys = {id_key(value) for value in wanted}
        keep = np.array([id_key(label) in keys for label in labels], bool)[codes]
        if not keep.any() and len(table.source.files) == 1:
            raise table.error(f"'where' keeps no row: column '{name}' holds {listed(labels)}, not {listed(wanted)}.")
        table.note(f"dropped {counted(int((~keep).sum()), 'row')}: '{name}' is not {listed(wanted)}")
        table = table.where(keep)
    return table
