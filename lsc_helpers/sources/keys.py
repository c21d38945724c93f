"""The keys of a study file. docs/your-data.md explains each one."""

import codecs
import re
from datetime import date
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from lsc_helpers.runtime.errors import suggestion
from lsc_helpers.runtime.settings import Settings
from lsc_helpers.sources.seasons import month_number, named_seasons, refuse_cut_seasons, season_months

# The largest study that is accepted. Each limit is checked before the memory for it is taken.
MAX_SUBSTATIONS = 10_000
MAX_YEARS = 40
MAX_READINGS = 1_000_000_000
# The keys that shape the restored history. Each is a field of `Study` too.
HISTORY_KEYS = ("permanent_after_days", "settles_after_days", "year_starts", "seasons")


def _listed(value: Any) -> Any:
    """Python callers may give an id or a marker as a number."""
    items = value if isinstance(value, list | tuple) else [value]
    return [str(item) if type(item) in (int, float) else item for item in items]


def _lower(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


def _zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        zones = {zone.lower(): zone for zone in sorted(available_timezones())}
    if name.lower() in zones:
        return zones[name.lower()]
    cities = [zone for zone in zones.values() if zone.lower().endswith(f"/{name.lower()}")]
    hint = suggestion(cities[0] if cities else name, zones.values())
    raise ValueError(f"'{name}' is not a time zone. {hint if '?' in hint else 'Give a name such as Europe/London.'}")


def _zone_or_offset(name: str) -> str:
    if offset := re.fullmatch(r"(?:UTC|GMT)?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?", name.upper().replace(" ", "")):
        return f"UTC{offset[1]}{int(offset[2]):02}:{offset[3] or '00'}"
    return _zone(name)


def _holiday_region(region: str) -> str:
    """The code as the `holidays` library spells it. Most of its regions are in capitals, but Augsburg is not."""
    import holidays

    country, _, part = (text.strip() for text in region.partition("-"))
    try:
        calendar = holidays.country_holidays(country.upper())
    except (NotImplementedError, TypeError):
        hint = suggestion(country, holidays.list_supported_countries(include_aliases=False))
        raise ValueError(f"'{region}' is not a code such as NZ or GB-ENG. {hint}") from None
    codes = [f"{calendar.country}-{name}" for name in calendar.subdivisions]
    if not part:
        if calendar.country == "GB":
            raise ValueError(f"Easter Monday and the August holiday depend on the region. Give {' or '.join(codes)}.")
        return str(calendar.country)
    names = {**{name: name for name in calendar.subdivisions}, **calendar.subdivisions_aliases}
    if found := [code for name, code in names.items() if name.casefold() == part.casefold()]:
        return f"{calendar.country}-{found[0]}"
    raise ValueError(f"'{region}' is not a region. {suggestion(region, [*codes, calendar.country])}")


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError(f"'{name}' is not an encoding. Usual ones are utf-8, cp1252 and utf-16.") from None
    return codecs.lookup(name).name


def _template(text: str) -> str:
    if text.count("{id}") != 1:
        raise ValueError("it must hold {id} once, as in '{id}_*.csv'.")
    return text


Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]
AnyCase = BeforeValidator(_lower)
Months = Annotated[tuple[int, ...], BeforeValidator(season_months)]


class TableKeys(Settings):
    """Where a table is, and whatever its files do not settle about how it is written."""

    files: Annotated[Names, Field(min_length=1)]
    sheet: Names = ()
    header: Annotated[tuple[Annotated[int, Field(ge=0, le=100_000)], ...], BeforeValidator(_listed)] = ()
    encoding: Annotated[str, AfterValidator(_encoding)] = "utf-8"
    where: dict[str, Names] = Field(default_factory=dict)
    decimal: Annotated[Literal["point", "comma"] | None, AnyCase] = None
    dates: Annotated[Literal["day-first", "month-first"] | None, AnyCase] = None
    timezone: Annotated[str, AfterValidator(_zone_or_offset)] | None = None
    missing: Names = ()

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, value: Any) -> Any:
        return {"files": value} if isinstance(value, str | list) else value


class SiteKeys(TableKeys):
    substation: str | None = None


class SeriesKeys(TableKeys):
    time: Annotated[Names, Field(max_length=5)] = ()
    columns: Names = ()
    ignore: Names = ()
    duplicates: Annotated[Literal["first", "last", "mean"] | None, AnyCase] = None


class PowerKeys(SeriesKeys):
    substation: str | None = None
    id: str | None = None
    id_from: Annotated[str, AfterValidator(_template)] | None = None
    value: Names = ()
    unit: Annotated[Literal["mw", "kw", "w", "mwh", "kwh", "wh", "mva", "kva"] | None, AnyCase] = None
    stamps: Annotated[Literal["start", "end"] | None, AnyCase] = None
    negative_import: Annotated[bool | Names | None, Field(union_mode="left_to_right")] = None
    parts: Names = ()
    parts_may_change: bool = False
    subtract: Names | None = None
    good: Names = ()
    hold: bool | None = None
    cumulative: bool | None = None
    sum: dict[str, Annotated[Names, Field(min_length=1)]] = Field(default_factory=dict)
    since: date | None = None
    before: date | None = None


class SimulateKeys(Settings):
    seed: Annotated[int, Field(ge=0)] = 0
    substations: Annotated[int, Field(ge=1, le=MAX_SUBSTATIONS)] = 16
    years: Annotated[float, Field(gt=0, le=MAX_YEARS)] = 4.5
    transfers: bool = True
    lasting_changes: bool = False
    generation: bool = False
    meter_faults: bool = False


def _power_sources(value: Any) -> Any:
    """A list of paths is one source; a list that holds a mapping is a source for each item."""
    return value if isinstance(value, list) and any(isinstance(item, dict) for item in value) else [value]


class StudyKeys(Settings):
    name: str | None = None
    timezone: Annotated[str, AfterValidator(_zone)] = "UTC"
    holidays: Annotated[str, AfterValidator(_holiday_region)] | None = None
    credit: str | None = None
    permanent_after_days: Annotated[int, Field(ge=30, le=730)] = 365
    settles_after_days: Annotated[int, Field(ge=14, le=730)] = 45
    year_starts: Annotated[int, BeforeValidator(month_number)] = 1
    seasons: Annotated[dict[str, Months], BeforeValidator(named_seasons)] = Field(default_factory=dict)
    simulated: bool = False
    simulate: SimulateKeys | None = None
    power: Annotated[tuple[PowerKeys, ...], BeforeValidator(_power_sources)] = ()
    neighbours: TableKeys | None = None
    weather: SeriesKeys | None = None
    substations: SiteKeys | None = None
    bad_periods: SiteKeys | None = None
    switching_log: TableKeys | None = None
    labelled_shifts: TableKeys | None = None
    known_transfers: TableKeys | None = None
    unmetered: Names = ()

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self.simulate:
            if clashes := sorted(self.model_fields_set - {"name", "simulate", *HISTORY_KEYS}):
                raise ValueError(f"a simulated study makes its own '{clashes[0]}'. Remove it, or remove 'simulate'.")
        elif not self.power:
            raise ValueError("the key 'power' is missing. Add a line such as `power: readings.csv`.")
        elif "timezone" not in self.model_fields_set:
            raise ValueError("the key 'timezone' is missing. Add a line such as `timezone: Europe/London`.")
        return self

    @model_validator(mode="after")
    def _keeps_seasons_whole(self) -> Self:
        refuse_cut_seasons(self.seasons, self.year_starts)
        return self

    def history_settings(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in HISTORY_KEYS}

    def other_tables(self) -> dict[str, TableKeys]:
        """The tables other than power, by key."""
        return {key: value for key, value in self if isinstance(value, TableKeys)}
