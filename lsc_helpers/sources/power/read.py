"""All of a study's power files as one half-hourly table."""

from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from lsc_helpers.runtime.errors import LscError, refuse_above
from lsc_helpers.sources.cells.clocks import refuse_fixed_clock
from lsc_helpers.sources.cells.ids import IdMatcher
from lsc_helpers.sources.cells.read import read_tables
from lsc_helpers.sources.cells.table import Source
from lsc_helpers.sources.cells.timed import DAY_MINUTES, series_heading
from lsc_helpers.sources.findings import Findings, listed
from lsc_helpers.sources.keys import MAX_READINGS, MAX_SUBSTATIONS, MAX_YEARS, PowerKeys
from lsc_helpers.sources.power.meters import Meter, substation_meters
from lsc_helpers.sources.power.periods import HALF_HOUR, as_times
from lsc_helpers.sources.power.pieces import Piece, table_pieces
from lsc_helpers.study.model import GENERATOR, Study
from lsc_helpers.study.scaling import KILO
from lsc_helpers.study.time import STAMP

# No distribution substation carries this much, so readings that usually do are in kW, or are not power.
IMPLAUSIBLE_MW = 1_000
# Up to two days of readings, a year or more from all others, have a mistyped date.
STRAY_DAYS = 2
STRAY_DISTANCE_DAYS = 360
# Arrow keeps freed memory for itself unless asked, which would double the peak while columns are copied out of it.
RELEASE_EVERY = 50
_NARROW = "Under 'power' in the study file, `since:` and `before:` keep a period and `where:` keeps some rows."


def read_power(sources: Iterable[tuple[Source, PowerKeys]]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Raw readings on a complete UTC grid, and what the files say about each substation (unit, name, place)."""
    meters: dict[str, Meter] = {}
    for source, keys in sources:
        matcher = IdMatcher(meters)
        for own, meter in _source_meters(source, keys).items():
            same = next(iter(matcher.candidates(own)), own)
            meters[same] = _continued(same, meters[same], meter, source) if same in meters else meter
    first, stop = min(meter.first for meter in meters.values()), max(meter.stop for meter in meters.values())
    _refuse_size(len(meters), stop - first, source.files[0])
    facts = [{**meter.facts, "unit": "MVA" if meter.is_mva else None} for meter in meters.values()]
    described = pd.DataFrame(facts, list(meters), ["name", "unit", "latitude", "longitude", "role"], object).replace(
        "", None
    )
    values = np.empty((len(meters), stop - first), np.float32)
    for number, (series, own) in enumerate(zip(values, described.index, strict=True)):
        if number % RELEASE_EVERY == 0:
            pa.default_memory_pool().release_unused()
        meter = meters.pop(own)
        series[:] = np.nan
        series[meter.first - first : meter.stop - first] = meter.values
    del meter
    pa.default_memory_pool().release_unused()
    times = pd.date_range(as_times(np.array([first * HALF_HOUR]))[0], periods=stop - first, freq=STAMP, tz="UTC")
    return pd.DataFrame(values.T, times, described.index, copy=False), described


def _source_meters(source: Source, keys: PowerKeys) -> dict[str, Meter]:
    pieces: list[Piece] = []
    for _, of_one_file in groupby(read_tables(source, series_heading(keys)), key=lambda table: table.path):
        tables = list(filter(len, of_one_file))
        pieces += [piece for table in tables for piece in table_pieces(table, keys, len(tables) > 1)]
        del tables
    if not pieces:
        narrowed = " that 'where', 'since' and 'before' keep" if keys.where or keys.since or keys.before else ""
        raise LscError(f"{source.files[0]}: has no readings below its header{narrowed}. Check the export.")
    distinct = list({id(piece.periods): piece for piece in pieces}.values())
    _refuse_span(distinct, len({piece.id for piece in pieces}), source)
    refuse_fixed_clock(source, ((p.place, p.wall_zone, as_times(p.periods.start)) for p in distinct if p.wall_zone))
    meters = substation_meters(pieces, source, keys)
    _refuse_doubtful_sign_or_unit(meters, source, keys)
    return meters


def _refuse_size(substations: int, stamps: int, place: object) -> None:
    refuse_above(MAX_YEARS, np.ceil(stamps / 48 / 365.25), "years of readings", place, _NARROW)
    refuse_above(MAX_SUBSTATIONS, substations, "substations", place, "Screen one region at a time.")
    refuse_above(MAX_READINGS, substations * stamps, "half-hourly values", place, _NARROW)


def _refuse_span(distinct: list[Piece], substations: int, source: Source) -> None:
    """Refuse stray dates and too large a table, before a grid is made to hold them."""
    days = np.unique(np.concatenate([pd.unique(piece.periods.start // DAY_MINUTES) for piece in distinct]))
    runs = np.split(days, np.flatnonzero(np.diff(days) > STRAY_DISTANCE_DAYS) + 1)
    stray = min(runs[0], runs[-1], key=len)
    if len(stray) <= STRAY_DAYS and len(runs) > 1:
        place = next(piece.place for piece in distinct if stray[0] in piece.periods.start // DAY_MINUTES)
        day = np.datetime64(int(stray[0]), "D")
        raise LscError(
            f"{place}: a reading on {day} (UTC) is a year or more from the rest. Correct its date. {_NARROW}"
        )
    _refuse_size(substations, int(days[-1] - days[0]) * 48, source.files[0])


def _refuse_doubtful_sign_or_unit(meters: dict[str, Meter], source: Source, keys: PowerKeys) -> None:
    """The wrong sign would swap donors and receivers, and the wrong unit would make every size a thousandfold."""
    levels, vast = {}, {}
    for own, meter in meters.items():
        # An odd stride visits every time of day.
        sample = meter.values[:: len(meter.values) // 1_000 * 6 + 1]
        if (sample := sample[np.isfinite(sample)]).any():
            # Output is positive at some operators and negative at others.
            levels[own] = 0 if meter.facts.get("role") == GENERATOR else float(np.median(sample[sample != 0]))
            if abs(usual := float(np.median(sample))) > IMPLAUSIBLE_MW:
                vast[own] = usual
    if vast and keys.unit not in ("mw", "mva", "mwh"):
        own = max(vast, key=lambda own: abs(vast[own]))
        is_watts = keys.unit or abs(vast[own]) > IMPLAUSIBLE_MW * KILO
        fix = (
            source.add("unit: W", "unit: Wh")
            if is_watts
            else source.add("unit: kW", "unit: kWh", "unit: W", "unit: MW")
        )
        if 2 * len(vast) <= len(levels):
            fix = (
                f"If it is no substation: {source.add('ignore: COLUMN')} If it is in kW, put (kW) after its name. "
                "`missing:` lists values that stand for a gap, and `unit: MW` says that it is right."
            )
        raise LscError(
            f"{source.files[0]}: {listed([own])} usually reads {vast[own]:,.0f}, which is too much to be MW. {fix}"
        )
    negative = [own for own, level in levels.items() if level < 0]
    if 2 * len(negative) > np.count_nonzero(list(levels.values())) and keys.negative_import is None:
        fix = source.add("negative_import: true", "negative_import: false")
        raise LscError(f"{source.files[0]}: most readings are negative, which may be import or export. {fix}")
    if negative:
        text = f"mostly negative, so taken to export: {listed(negative)}. If that is import, see 'negative_import'"
        (source.findings.problem if keys.negative_import is True else source.findings.note)(source.key, text)


def _continued(own: str, earlier: Meter, later: Meter, source: Source) -> Meter:
    """One substation from two sources, such as exports from before and after a change of system."""
    first, stop = min(earlier.first, later.first), max(earlier.stop, later.stop)
    _refuse_size(1, stop - first, source.files[0])
    old, new = (np.pad(m.values, (m.first - first, stop - m.stop), constant_values=np.nan) for m in (earlier, later))
    if earlier.is_mva != later.is_mva or (np.abs(old - new) > 1e-3 * np.abs(old)).any():
        raise LscError(
            f"{source.files[0]}: {listed([own])} has other readings or another unit in an earlier item of 'power'. "
            "Give the items `before:` and `since:` so that they do not overlap, or an `id:` each."
        )
    return Meter(first, np.where(np.isnan(old), new, old), earlier.is_mva, later.facts | earlier.facts)


def read_record(path: str | Path, column: str, study: Study) -> pd.Series:
    """The column in MW on the study's half-hours, with NaN where the file has no reading.

    It is read like a power file, but faults are not masked: a generator may hold one output for days.
    """
    path = Path(path).expanduser()
    keys = PowerKeys(files=(str(path),), value=(column,), id=column, negative_import=False)
    readings, _ = read_power([(Source(None, keys, [path], study.timezone, Findings()), keys)])
    return readings[column].reindex(study.times)
