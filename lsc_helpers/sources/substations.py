"""The table of substations: names, units, places and dates. And the periods when their readings are bad."""

import numpy as np
import pandas as pd

from lsc_helpers.runtime.errors import LscError
from lsc_helpers.sources.cells.clocks import END_NAMES, START_NAMES, checked_times, event_times
from lsc_helpers.sources.cells.ids import IdMatcher
from lsc_helpers.sources.cells.numbers import required_numbers
from lsc_helpers.sources.cells.read import read_lists
from lsc_helpers.sources.cells.table import Source, Table, name_key, words
from lsc_helpers.sources.findings import counted, listed
from lsc_helpers.sources.keys import SiteKeys
from lsc_helpers.study.model import GENERATOR, ROLES, SUBSTATION, SUPPLY_POINT

# In order of preference.
ID_NAMES = [
    *("substationid", "timeseriesid", "siteid", "substation", "zonesubstation", "site", "poc", "pointofconnection"),
    *("gxp", "station", "seriesid", "series", "meterid", "meter", "substationname", "sitename", "id", "name"),
]
NAME_NAMES = ["name", "substationname", "timeseriesname", "sitename", "substation", "site"]
UNIT_NAMES = ["unit", "units", "unitmeasure", "unitofmeasure", "uom"]
LATITUDE_NAMES = ["latitude", "lat"]
LONGITUDE_NAMES = ["longitude", "lon", "long", "lng"]
ROLE_NAMES = ["role", "substationtype"]
_ROLES = {
    **dict.fromkeys(["substation", "primary", "secondary", "zone"], SUBSTATION),
    **dict.fromkeys(["supplypoint", "bsp", "gsp"], SUPPLY_POINT),
    **dict.fromkeys(["generator", "ehvcustomer", "hvcustomer"], GENERATOR),
}
_HEADINGS = {*ID_NAMES, *NAME_NAMES, *UNIT_NAMES, *LATITUDE_NAMES, *LONGITUDE_NAMES, *START_NAMES, *END_NAMES}


def read_substations(source: Source, keys: SiteKeys, matcher: IdMatcher) -> pd.DataFrame | None:
    """The columns of `Study.substations` that it gives, by id, for the substations that have readings."""
    parts = [_described(table, keys, matcher) for table in read_lists(source, _is_heading)]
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


def _is_heading(name: str) -> bool:
    return name_key(name) in _HEADINGS


def _id_column(table: Table, keys: SiteKeys, matcher: IdMatcher) -> int:
    """A column with a usual name that holds some of the study's ids, or else the one column that does."""
    if keys.substation:
        return table.named(keys.substation, "substation")
    found = {c: [matcher.candidates(cell) for cell in table.text(c)] for c in range(len(table.names))}
    counts = {column: len({own for ids in cells for own in ids}) for column, cells in found.items()}
    likely = [column for column, count in counts.items() if 2 * count > max(counts.values())]
    named = table.find(["id", *ID_NAMES], without=[c for c in counts if likely and not counts[c]])
    if named is not None:
        return named
    if not likely or any(found[column] != found[likely[0]] for column in likely):
        fix = table.source.add("substation: COLUMN")
        raise table.error(f"it is not clear which of {listed(table.names, 8)} holds the substations' ids. {fix}")
    return likely[0]


def _described(table: Table, keys: SiteKeys, matcher: IdMatcher) -> pd.DataFrame:
    id_column = _id_column(table, keys, matcher)
    table = table.dropping(table.text(id_column).str.casefold().isin(["total", "grand total"]), "a total")
    columns = {
        "name": table.find(NAME_NAMES, [id_column]),
        "unit": table.find(UNIT_NAMES),
        "latitude": table.find(LATITUDE_NAMES),
        "longitude": table.find(LONGITUDE_NAMES),
        "opened": table.find(["opened"]),
        "closed": table.find(["closed"]),
        "replaced_by": table.find(["replacedby"]),
        "fed_by": table.find(["fedby"]),
        "role": table.find(ROLE_NAMES),
    }
    ratings = {name: column for column, heading in enumerate(table.names) if (name := _rating_name(heading))}
    columns |= ratings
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
    for name in ("opened", "closed"):
        described[name] = event_times(table, columns[name])
        if len(unread := list(table.text(columns[name])[described[name].isna()].replace("", None).dropna())):
            text = f"'{name}' was left empty where it is no date since 1950, like 2024-01-31: {listed(unread, 3)}"
            table.source.findings.problem(table, text)
    if columns["closed"] is not None and (wrong := described.closed <= described.opened).any():
        raise table.cell_error(wrong, columns["closed"], "is not after 'opened'. Correct one of them.")
    for name, rating in ratings.items():
        described[name] = abs(required_numbers(table, rating))
    others = {name: _other_substation(table, columns[name], ids, matcher) for name in ("replaced_by", "fed_by")}
    return described.assign(role=read_roles(table, columns["role"]), **others)


def _rating_name(heading: str) -> str | None:
    """`rating` or `export rating`, and then any season: `Summer import rating (MW)` is `rating summer`."""
    said = [word for word in words(heading) if word not in ("import", "mw", "mva")]
    if "rating" not in said:
        return None
    season = "".join(word for word in said if word not in ("rating", "export"))
    return f"{'export ' if 'export' in said else ''}rating {season}".strip()


def read_roles(table: Table, column: int | None) -> pd.Series:
    """One of `ROLES` for each row, or NaN. NGED's types of substation are known too."""
    cells = table.text(column)
    roles = cells.map({cell: _ROLES.get(name_key(cell)) for cell in cells.unique()}).astype("str")
    if column is not None and (unknown := cells[roles.isna() & (cells != "")].unique()).size:
        text = f"{listed(unknown, 3)} under {listed([table.names[column]])} is none of {listed(ROLES)}"
        table.source.findings.problem(table, f"{text}, so it was taken for a substation")
    return roles


def _other_substation(table: Table, column: int | None, ids: pd.Series, matcher: IdMatcher) -> pd.Series:
    """A column in which a row names another substation. No chain of them may lead back to its start."""
    if column is None:
        return pd.Series(index=ids.index, dtype="str")
    (others,) = matcher.match_columns(table, [column], "the cell was left empty")
    following = dict(zip(ids, others, strict=True))

    def loops(own: str) -> bool:
        seen = set()
        while own and own not in seen:
            seen.add(own)
            own = following.get(own, "")
        return bool(own)

    if (is_loop := ids.map(loops)).any():
        raise table.cell_error(is_loop, column, "leads back to a substation that it came from. Empty one of the cells.")
    return others.replace("", None)


def read_bad_periods(source: Source, keys: SiteKeys, matcher: IdMatcher) -> pd.DataFrame | None:
    """Columns substation ("" for all), start and end (NaT for no end)."""
    parts = [_bad_periods(table, keys, matcher) for table in filter(len, read_lists(source, _is_heading))]
    source.findings.note(source.files[0], counted(sum(map(len, parts)), "bad period"))
    return pd.concat(parts, ignore_index=True) if parts else None


def _bad_periods(table: Table, keys: SiteKeys, matcher: IdMatcher) -> pd.DataFrame:
    site = _id_column(table, keys, matcher)
    start, end = table.required([*START_NAMES, "from"]), table.required([*END_NAMES, "to"])
    periods = pd.DataFrame({"start": checked_times(table, start), "end": checked_times(table, end)})
    if periods.start.isna().any():
        raise table.cell_error(periods.start.isna(), start, "is not a time. Give one like 2024-01-31 13:30.")
    if (backwards := periods.end <= periods.start).any():
        text = "is not after the start. A date alone is the midnight that begins it, so end a bad day with the next."
        raise table.cell_error(backwards, end, text)
    (ids,) = matcher.match_columns(table, [site], "its period was left out")
    # An id that matches nothing must not pass for an empty cell, which stands for every substation.
    return periods.assign(substation=ids)[(ids != "") | (table.text(site) == "")]
