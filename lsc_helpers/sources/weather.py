"""Weather at any step, on the study's half-hours."""

from collections import defaultdict

import numpy as np
import pandas as pd

from lsc_helpers.runtime.errors import LscError, suggestion
from lsc_helpers.sources.cells.clocks import is_placeholder, other_clock_fix, refuse_fixed_clock, to_utc
from lsc_helpers.sources.cells.numbers import read_numbers, required_numbers
from lsc_helpers.sources.cells.read import read_tables
from lsc_helpers.sources.cells.table import Source, name_key, words
from lsc_helpers.sources.cells.timed import Timed, series_heading, timed_rows, without_repeats
from lsc_helpers.sources.findings import listed
from lsc_helpers.sources.keys import SeriesKeys
from lsc_helpers.study.climate import daily_temperatures
from lsc_helpers.study.time import STAMP

LONGEST_BRIDGE = np.timedelta64(6, "h")
# A column whose name ends in one of these is about the station or the record, and not the weather.
_CLERICAL_ENDS = {
    *("station", "number", "no", "id", "code", "wmo", "index", "quality", "flag", "status", "version", "count"),
    *("latitude", "longitude", "lat", "lon", "elevation", "altitude", "year", "month", "day", "days"),
}


def read_weather(
    source: Source, keys: SeriesKeys, times: pd.DatetimeIndex
) -> tuple[pd.DataFrame | None, pd.DataFrame | None]:
    """Each numeric column on `times`, with NaN where it is not known, or None if it never is. And each day's
    temperatures over the files' whole span."""
    parts: dict[str, list[pd.Series]] = defaultdict(list)
    spellings: dict[str, str] = {}
    records, headings = [], []
    for table in filter(len, read_tables(source, series_heading(keys))):
        timed = timed_rows(table, keys)
        timed = timed.where(~is_placeholder(timed.stamps))
        own_times = to_utc(timed.stamps, zone := timed.table.source.zone, in_sequence=True)
        if np.isnat(own_times).any() and not keys.timezone:
            text = f"was skipped by the clocks in {zone}. {other_clock_fix(source, zone)}"
            raise timed.table.cell_error(np.isnat(own_times), timed.used[-1], text)
        if not timed.stamps.is_utc.all():
            records.append((str(table), zone, own_times))
        headings += table.names
        for name, values in _columns(timed, keys):
            parts[spellings.setdefault(name.casefold(), name)].append(
                pd.Series(values, own_times)[~np.isnat(own_times)]
            )
    refuse_fixed_clock(source, records)
    for key, name in [*(("columns", name) for name in keys.columns), *(("ignore", name) for name in keys.ignore)]:
        if headings and name_key(name) not in map(name_key, headings):
            hint = suggestion(name, headings)
            raise LscError(f"{source.files[0]}: '{key}' names the column '{name}', which is not there. {hint}")
    whole = {name: _single(name, pd.concat(series), source, keys) for name, series in parts.items()}
    columns = {name: _on_grid(series, times) for name, series in whole.items()}
    weather = pd.DataFrame(columns, times).dropna(axis="columns", how="all")
    if weather.empty:
        source.findings.problem(source.files[0], "has no weather within the period of the readings, so it was left out")
        return None, None
    share = weather.notna().all(axis="columns").mean()
    source.findings.note(
        source.files[0], f"weather from {listed(weather.columns)}, known for {share:.1%} of the period"
    )
    return weather, daily_temperatures(whole, source.timezone)


def _columns(timed: Timed, keys: SeriesKeys) -> list[tuple[str, np.ndarray]]:
    table = timed.table
    # One file may hold the highest temperature and another the lowest, so a name need not be in each.
    ignored, named = ([table.find([name_key(name)]) for name in names] for names in (keys.ignore, keys.columns))
    if keys.columns:
        numbers = {column: required_numbers(table, column) for column in named if column is not None}
    else:
        used = [*timed.used, *ignored, *(table.named(name, "where") for name in keys.where)]
        rest = [column for column in range(len(table.names)) if column not in used]
        if clerical := [column for column in rest if _is_clerical(table.names[column])]:
            table.note(f"not read as weather: {listed(table.names[column] for column in clerical)}")
        numbers = read_numbers(table, [column for column in rest if column not in clerical], np.float64)
    table.note(timed.description)
    return [(table.names[column], values) for column, values in numbers.items()]


def _is_clerical(name: str) -> bool:
    said = words(name)
    if name_key(name) in ("", "unnamed0") or {"days", "accumulation"} <= {*said}:
        return True
    return said[-1] in _CLERICAL_ENDS and {"degree", "uv", "heat"}.isdisjoint(said)


def _single(name: str, series: pd.Series, source: Source, keys: SeriesKeys) -> pd.Series:
    """The known values, one for each time."""
    series = series[np.isfinite(series)].sort_index(kind="stable")
    if series.index.is_unique:
        return series
    rows, values, conflicts = without_repeats(series.index.to_numpy(), series.to_numpy(), keys.duplicates)
    if conflicts.any() and not keys.duplicates:
        when, fix = series.index[rows[conflicts.argmax()]], source.add("duplicates: mean", "where: {COLUMN: STATION}")
        raise LscError(f"{source.files[0]}: {listed([name])} has different values for {when:%Y-%m-%d %H:%M} UTC. {fix}")
    return pd.Series(values, series.index[rows])


def _on_grid(series: pd.Series, times: pd.DatetimeIndex) -> np.ndarray:
    """Finer steps are averaged and coarser ones interpolated, across no more than a few hours or one step."""
    if len(series) < 2:
        return np.full(len(times), np.nan)
    step = np.median(np.diff(series.index.to_numpy()))
    if step < STAMP:
        series, step = series.groupby(series.index.floor(STAMP)).mean(), STAMP.to_numpy()
    known, wanted = series.index.to_numpy("datetime64[us]"), times.tz_localize(None).to_numpy("datetime64[us]")
    before = known[(np.searchsorted(known, wanted, side="right") - 1).clip(0)]
    after = known[np.searchsorted(known, wanted).clip(max=len(known) - 1)]
    is_near = (
        (after - before <= max(LONGEST_BRIDGE, 1.5 * step)) & (wanted > known[0] - step) & (wanted < known[-1] + step)
    )
    return np.where(is_near, np.interp(wanted.astype(float), known.astype(float), series.to_numpy()), np.nan)
