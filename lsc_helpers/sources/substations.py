"""The table of substations: names, units and places."""

import numpy as np
import pandas as pd

from lsc_helpers.runtime.errors import LscError
from lsc_helpers.sources.cells.ids import IdMatcher
from lsc_helpers.sources.cells.numbers import required_numbers
from lsc_helpers.sources.cells.read import read_lists
from lsc_helpers.sources.cells.table import Source, Table, name_key
from lsc_helpers.sources.findings import counted, listed

# In order of preference.
ID_NAMES = [
    *("substationid", "timeseriesid", "siteid", "substation", "zonesubstation", "site", "poc", "pointofconnection"),
    *("gxp", "station", "seriesid", "series", "meterid", "meter", "substationname", "sitename", "id", "name"),
]
NAME_NAMES = ["name", "substationname", "timeseriesname", "sitename", "substation", "site"]
UNIT_NAMES = ["unit", "units", "unitmeasure", "unitofmeasure", "uom"]
LATITUDE_NAMES = ["latitude", "lat"]
LONGITUDE_NAMES = ["longitude", "lon", "long", "lng"]
_HEADINGS = {*ID_NAMES, *NAME_NAMES, *UNIT_NAMES, *LATITUDE_NAMES, *LONGITUDE_NAMES}


def read_substations(source: Source, matcher: IdMatcher) -> pd.DataFrame | None:
    """Name, unit, latitude and longitude by id, for the substations that have readings."""
    parts = [_described(table, matcher) for table in read_lists(source, lambda name: name_key(name) in _HEADINGS)]
    if not parts:
        return None
    described = pd.concat(parts).query("id != ''").groupby("id", sort=False)
    for column, conflicts in described.nunique().gt(1).items():
        if conflicts.any():
            text = f"{listed([conflicts.idxmax()])} has more than one {column}. Keep one row for it."
            raise LscError(f"{source.files[0]}: {text}")
    source.findings.note(source.files[0], f"describes {counted(described.ngroups, 'substation')}")
    if missing := [own for own in matcher.ids if own not in described.groups]:
        source.findings.note(source.files[0], f"has no row for {listed(missing)}")
    return described.first()


def _described(table: Table, matcher: IdMatcher) -> pd.DataFrame:
    id_column = table.required(["id", *ID_NAMES])
    table = table.dropping(table.text(id_column).str.casefold().isin(["total", "grand total"]), "a total")
    columns = {
        "name": table.find(NAME_NAMES, [id_column]),
        "unit": table.find(UNIT_NAMES),
        "latitude": table.find(LATITUDE_NAMES),
        "longitude": table.find(LONGITUDE_NAMES),
    }
    if unread := [name for c, name in enumerate(table.names) if name and c not in (id_column, *columns.values())]:
        table.note(f"not read: {listed(unread)}")
    (ids,) = matcher.match_columns(table, [id_column], "its row was left out")
    table, ids = table.where(ids != ""), ids[ids != ""].reset_index(drop=True)
    units = table.text(columns["unit"]).map(name_key).astype("str").str.upper()
    if columns["unit"] is not None and (wrong := ~units.isin(["MW", "MVA", ""])).any():
        fix = "is not MW or MVA. For readings in another unit, add `unit:` under 'power' in the study file."
        raise table.cell_error(wrong, columns["unit"], fix)
    described = pd.DataFrame({"id": ids, "name": table.text(columns["name"]), "unit": units})
    described[["name", "unit"]] = described[["name", "unit"]].replace("", None)
    for name, most in (("latitude", 90), ("longitude", 180)):
        described[name] = required_numbers(table, column := columns[name])
        if column is not None and (wrong := np.abs(described[name]) > most).any():
            raise table.cell_error(wrong, column, f"is not a {name} in degrees. Correct it or leave it empty.")
    return described
