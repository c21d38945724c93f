"""The one `Study`. It never holds the simulator's truth, so no detector can see it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lsc_helpers.study.calendar import local_calendar
from lsc_helpers.study.climate import daily_temperatures
from lsc_helpers.study.faults import Fault, rejected_readings
from lsc_helpers.study.masking import mask_faults
from lsc_helpers.study.time import STAMP, TIME_TYPE, YEAR
from lsc_helpers.study.totals import Totals, find_totals

CLOSURE_COLUMNS = ["id", "operation", "side_a", "side_b", "start", "end"]
SUBSTATION_COLUMNS = ["name", "unit", "latitude", "longitude", "opened", "closed", "replaced_by", "fed_by", "role"]
# Load moves only between meters of one role, and never to or from a generator.
SUBSTATION, SUPPLY_POINT, GENERATOR = ROLES = ("substation", "supply point", "generator")
UNSEARCHED = ""
WHOLE_YEAR = "year"


@dataclass(frozen=True)
class Study:
    """One network. Substation ids are text, and times are UTC.

    power: float32 MW (or MVA) by stamp and substation on a complete half-hourly grid; NaN for gaps and faults.
    faults: why each value of `power` is missing, as `Fault` codes.
    substations: indexed like the columns of `power`; name, unit (MW or MVA), latitude and longitude (NaN if
        unknown), and the times at which the user says that it opened and closed (NaT if unknown), and the id of
        the substation that it is `replaced_by` (NaN if none), that of the meter that it is `fed_by`, and its
        `role`, which is one of `ROLES`. Any ratings follow: see `ratings`.
    climate: `highest` and `lowest` temperature by local date, over the weather files' whole span.
    totals: for each meter that feeds others, or is a sum or a copy of them, their ids.
    neighbours: columns a and b, each pair once.
    weather: numeric columns on the index of `power`.
    closures: the switching log, with `CLOSURE_COLUMNS`. An unmetered side is "", and sides carry no direction.
        `end` is NaT for a closure that is still in force.
    labelled_shifts: the user's labels; start, end, donor ("" if unmetered), receivers (a tuple of ids), moved_mw.
    known_transfers: transfers that the restored history must include; the columns of `labelled_shifts`, with NaN
        where no size is given, and `permanent`. A permanent one has no end.
    permanent_after_days: a shift that is still in force after this long is permanent.
    settles_after_days: one that has lasted this long is as likely permanent as not.
    year_starts: the local month in which a year of peaks begins.
    seasons: local months by name, with none cut in two by the year's start. Empty means the whole year is one season.
    rejected: what the meters said where `power` is masked; time, substation, power.
    folder: where the study file is, and so where `decisions.csv` is kept. file: the study file, if it has one.
    memory: the file that keeps its shifts' ids and standing alarms from month to month, if it has one.
    """

    name: str
    timezone: str
    power: pd.DataFrame = field(repr=False)
    faults: pd.DataFrame = field(repr=False)
    substations: pd.DataFrame = field(repr=False)
    holidays: str | None = None
    neighbours: pd.DataFrame | None = field(default=None, repr=False)
    weather: pd.DataFrame | None = field(default=None, repr=False)
    closures: pd.DataFrame | None = field(default=None, repr=False)
    labelled_shifts: pd.DataFrame | None = field(default=None, repr=False)
    simulated: bool = False
    credit: str = ""
    permanent_after_days: int = 365
    settles_after_days: int = 45
    year_starts: int = 1
    seasons: dict[str, tuple[int, ...]] = field(default_factory=dict)
    known_transfers: pd.DataFrame | None = field(default=None, repr=False)
    climate: pd.DataFrame | None = field(default=None, repr=False)
    totals: Totals = field(default_factory=dict, repr=False)
    memory: Path | None = field(default=None, compare=False)
    folder: Path | None = field(default=None, compare=False)
    file: Path | None = field(default=None, compare=False)
    rejected: pd.DataFrame | None = field(default=None, repr=False, compare=False)

    @property
    def times(self) -> pd.DatetimeIndex:
        return self.power.index

    @property
    def ids(self) -> pd.Index:
        return self.power.columns

    @property
    def is_mva(self) -> np.ndarray:
        """Which meters give only the magnitude of the flow."""
        return np.asarray(self.substations.unit == "MVA")

    @cached_property
    def tiers(self) -> np.ndarray:
        """By column, the role among whose meters its load can move, or `UNSEARCHED` for a generator or a total."""
        return _tiers(self.substations, self.totals)

    @property
    def temperatures(self) -> pd.DataFrame | None:
        """Each day's `highest` and `lowest`, by local date, for as many years as the weather gives."""
        if self.climate is not None or self.weather is None:
            return self.climate
        return daily_temperatures(dict(self.weather.items()), self.timezone)

    @property
    def ratings(self) -> pd.DataFrame:
        """Columns substation, season, rating and export_rating, where either is given. A season's own wins."""
        parts = []
        for season in self.seasons or [WHOLE_YEAR]:
            key, sides = "".join(filter(str.isalnum, season.casefold())), {}
            for side in ("rating", "export rating"):
                given = self.substations.reindex(columns=[f"{side} {key}", side]).astype(float)
                sides[side.replace(" ", "_")] = given.bfill(axis=1).iloc[:, 0]
            parts.append(pd.DataFrame(sides).dropna(how="all").assign(season=season))
        table = pd.concat(parts).rename_axis("substation").reset_index()
        return table[["substation", "season", "rating", "export_rating"]]

    @property
    def total_columns(self) -> dict[int, list[int]]:
        return {self.ids.get_loc(total): self.ids.get_indexer(parts).tolist() for total, parts in self.totals.items()}

    @cached_property
    def calendar(self) -> pd.DataFrame:
        return local_calendar(self.times, self.timezone, self.holidays)

    @cached_property
    def substation_years(self) -> float:
        return float(self.power.count()[self.tiers != UNSEARCHED].sum() / YEAR)

    @cached_property
    def linked(self) -> list[np.ndarray]:
        """For each column of `power`, the columns of its neighbours."""
        return linked_columns(self.neighbours, self.ids)

    @property
    def replacements(self) -> list[tuple[int, int]]:
        """The columns of each substation that the user says is replaced, and of its successor, in a chain's order."""
        successor = self.ids.get_indexer(self.substations.replaced_by)

        def successors(column: int) -> int:
            return 0 if successor[column] < 0 else 1 + successors(successor[column])

        olds = sorted(np.flatnonzero(successor >= 0).tolist(), key=successors, reverse=True)
        return [(old, int(successor[old])) for old in olds]

    def overview(self) -> pd.DataFrame:
        """One row per substation: its mean and peak load, and the shares of half-hours usable, missing and masked."""
        codes = self.faults.to_numpy()
        usable, missing = ((codes == fault).mean(axis=0) for fault in (Fault.NONE, Fault.GAP))
        return self.substations[["name", "unit"]].assign(
            mean=[power.mean() for _, power in self.power.items()],
            peak=[power.max() for _, power in self.power.items()],
            usable=usable,
            missing=missing,
            masked=(codes > Fault.GAP).mean(axis=0),
            neighbours=[len(linked) for linked in self.linked],
        )

    def _repr_html_(self) -> str:
        first, last = self.times[[0, -1]].tz_convert(self.timezone)
        parts = ("holidays", "neighbours", "weather", "closures", "labelled_shifts", "known_transfers")
        given = ", ".join(part for part in parts if getattr(self, part) is not None)
        heading = " (simulated)" if self.simulated else ""
        heading += ": 1 substation" if len(self.ids) == 1 else f": {len(self.ids):,} substations"
        heading += f", half-hourly from {first:%Y-%m-%d} to {last:%Y-%m-%d} ({self.timezone})"
        heading += f", with {given}." if given else "."
        shares = dict.fromkeys(["usable", "missing", "masked"], "{:.1%}".format)
        table = self.overview().to_html(max_rows=12, float_format="{:,.2f}".format, formatters=shares, border=0)
        return f"<p><b>{escape(self.name)}</b>{escape(heading)}</p>{table}"

    def subset(self, ids: Sequence[str] | None = None, rows: slice = slice(None)) -> "Study":
        """The same study with fewer substations or stamps. Sides that are left out become unmetered."""
        kept = list(self.ids if ids is None else ids)
        neighbours, closures = self.neighbours, self.closures
        if neighbours is not None:
            neighbours = neighbours[neighbours.a.isin(kept) & neighbours.b.isin(kept)].reset_index(drop=True)
        if closures is not None:
            sides = {side: closures[side].where(closures[side].isin(kept), "") for side in ("side_a", "side_b")}
            closures = closures.assign(**sides).query("side_a != '' or side_b != ''").reset_index(drop=True)
        rejected = self.rejected
        if rejected is not None:
            rejected = rejected[rejected.substation.isin(kept) & rejected.time.isin(self.times[rows])]
        totals = {total: tuple(filter(set(kept).__contains__, parts)) for total, parts in self.totals.items()}
        return replace(
            self,
            totals={total: parts for total, parts in totals.items() if parts and total in kept},
            memory=None,
            rejected=rejected,
            power=self.power.iloc[rows][kept],
            faults=self.faults.iloc[rows][kept],
            substations=self.substations.loc[kept],
            weather=None if self.weather is None else self.weather.iloc[rows],
            neighbours=neighbours,
            closures=closures,
            labelled_shifts=_shifts_among(self.labelled_shifts, kept),
            known_transfers=_shifts_among(self.known_transfers, kept),
        )


def _shifts_among(shifts: pd.DataFrame | None, kept: list[str]) -> pd.DataFrame | None:
    if shifts is None:
        return None
    shifts = shifts.assign(
        donor=shifts.donor.where(shifts.donor.isin(kept), ""),
        receivers=[tuple(name for name in names if name in kept) for names in shifts.receivers],
    )
    return shifts[(shifts.donor != "") | shifts.receivers.astype(bool)].reset_index(drop=True)


def _tiers(substations: pd.DataFrame, totals: Totals) -> np.ndarray:
    is_searched = (substations.role != GENERATOR) & ~substations.index.isin(totals)
    return np.where(is_searched, substations.role.to_numpy(str), UNSEARCHED)


def within_tiers(links: pd.DataFrame, tiers: np.ndarray, ids: pd.Index) -> pd.DataFrame:
    """The links along which load can move."""
    a, b = tiers[ids.get_indexer(links.a)], tiers[ids.get_indexer(links.b)]
    return links[(a == b) & (a != UNSEARCHED)].reset_index(drop=True)


def linked_columns(links: pd.DataFrame | None, ids: pd.Index) -> list[np.ndarray]:
    """For each id, the sorted positions of the ids that `links` (columns a and b) pairs it with."""
    found: list[set[int]] = [set() for _ in ids]
    if links is not None:
        for a, b in zip(ids.get_indexer(links.a), ids.get_indexer(links.b), strict=True):
            found[a].add(b)
            found[b].add(a)
    return [np.array(sorted(columns), int) for columns in found]


def build_study(
    readings: pd.DataFrame,
    timezone: str,
    substations: pd.DataFrame | None = None,
    bad_periods: pd.DataFrame | None = None,
    **parts: Any,
) -> Study:
    """A study from raw readings on a complete half-hourly UTC grid: flags and masks faults, and fills in defaults.

    `bad_periods` has the columns substation ("" for all), start and end (UTC, NaT for no end)."""
    readings = readings.astype("float32").rename_axis(index="time", columns=None)
    readings.index = readings.index.as_unit("us")
    described = pd.DataFrame() if substations is None else substations
    ratings = [name for name in described if "rating" in name]
    described = described.reindex(index=readings.columns, columns=[*SUBSTATION_COLUMNS, *ratings])
    described = described.astype(dict.fromkeys(ratings, float))
    described = described.astype(
        {"name": "str", "unit": "str", "replaced_by": "str", "fed_by": "str", "role": "str"}
        | {"latitude": float, "longitude": float}
    )
    described = described.fillna(
        {"name": readings.columns.to_series().astype(str), "unit": "MW", "role": SUBSTATION}
    ).rename_axis("id")
    for date in ("opened", "closed"):
        described[date] = pd.to_datetime(described[date], utc=True).astype(TIME_TYPE)
    parts["totals"] = find_totals(readings, described.fed_by.dropna().to_dict())
    if parts.get("neighbours") is not None:
        parts["neighbours"] = within_tiers(parts["neighbours"], _tiers(described, parts["totals"]), readings.columns)
    linked = linked_columns(parts.get("neighbours"), readings.columns)
    power, faults = mask_faults(readings, linked, _stated_faults(readings.index, described, bad_periods), timezone)
    parts = {"name": "Study", "rejected": rejected_readings(readings, faults), **parts}
    return Study(timezone=timezone, power=power, faults=faults, substations=described, **parts)


def _stated_faults(
    times: pd.DatetimeIndex, substations: pd.DataFrame, bad_periods: pd.DataFrame | None
) -> Iterator[tuple[int | slice, slice, Fault]]:
    """The columns, rows and code of each fault that the user states. Any half-hour that it touches is masked."""

    def rows(start: pd.Timestamp, end: pd.Timestamp) -> slice:
        first = 0 if pd.isna(start) else max(0, (start - times[0]) // STAMP)
        return slice(first, None if pd.isna(end) else max(0, -((times[0] - end) // STAMP)))

    for period in () if bad_periods is None else bad_periods.itertuples():
        columns = substations.index.get_loc(period.substation) if period.substation else slice(None)
        yield columns, rows(period.start, period.end), Fault.LISTED
    for column, site in enumerate(substations.itertuples()):
        if pd.notna(site.opened):
            yield column, rows(pd.NaT, site.opened), Fault.UNOPENED
        if pd.notna(site.closed):
            yield column, rows(site.closed, pd.NaT), Fault.CLOSED


def sample_substations(study: Study, most: int, seed: int = 0) -> Study:
    """The searched substations if there are at most `most`, or else linked clusters grown from random roots."""
    if (study.tiers == UNSEARCHED).any() and (study.tiers != UNSEARCHED).any():
        study = study.subset(study.ids[study.tiers != UNSEARCHED])
    if len(study.ids) <= most:
        return study
    chosen: dict[int, None] = {}
    for root in np.random.default_rng(seed).permutation(len(study.ids)):
        waiting = [root]
        while waiting and len(chosen) < most:
            column = int(waiting.pop(0))
            if column not in chosen:
                chosen[column] = None
                waiting.extend(study.linked[column])
    return study.subset(study.ids[sorted(chosen)])
