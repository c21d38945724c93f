"""One table of power readings as pieces: each meter's MW over known UTC periods."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from lsc_helpers.sources.cells.clocks import (
    END_NAMES,
    START_NAMES,
    is_placeholder,
    other_clock_fix,
    refuse_mislabelled_clock,
)
from lsc_helpers.sources.cells.dates import Stamps, read_stamps
from lsc_helpers.sources.cells.table import Table, is_text, name_key
from lsc_helpers.sources.cells.timed import DAY_MINUTES, MINUTE, Timed, all_midnight, timed_rows
from lsc_helpers.sources.cells.units import SCALES, SPELLINGS, named_unit
from lsc_helpers.sources.findings import counted, listed
from lsc_helpers.sources.keys import PowerKeys
from lsc_helpers.sources.power.periods import LONGEST_STEP, Periods, as_times, to_minutes, to_periods, usual_step
from lsc_helpers.sources.power.resampling import as_period_means, refuse_holes
from lsc_helpers.sources.power.shapes import Series, table_series
from lsc_helpers.sources.substations import ID_NAMES, UNIT_NAMES

MOST_CODE_COLUMNS = 10
_KNOWN = {*ID_NAMES, *UNIT_NAMES}


@dataclass(frozen=True)
class Piece:
    """`unit` is what the file or the study file said that the readings were in; `values` are in MW or MVA.

    text_columns: the table's columns of codes, which may be what tells two readings for one time apart.
    wall_zone: the zone that stamps were taken to be in, if they could show it to be wrong by repeating no hour.
    is_revisable: it is from NGED's feed, in which a later reading for the same time replaces the earlier.
    """

    id: str
    part: tuple[str, ...]
    unit: str | None
    periods: Periods
    values: np.ndarray
    place: str
    is_named_by_file: bool
    facts: dict[str, object]
    text_columns: list[str]
    wall_zone: str | None
    is_revisable: bool


def table_pieces(table: Table, keys: PowerKeys, among_sheets: bool = False) -> list[Piece]:
    timed = _within_dates(timed_rows(table, keys), keys)
    table = timed.table
    if not len(table):
        return []
    shape, all_series = table_series(timed, keys, among_sheets)
    if not all_series:
        return []
    all_series = [as_period_means(series, table, keys) for series in all_series]
    longest = max(all_series, key=lambda series: len(series.values))
    step = _table_step(timed, longest.stamps)
    side = _side(table, keys, longest, step)
    is_by_day = all_midnight(timed.stamps)
    if not (is_by_day or longest.is_resampled):
        refuse_mislabelled_clock(table, longest.stamps)
    pieces, previous, skipped, codes = [], None, 0, _code_columns(table)
    is_feed = ".json" in table.path.suffixes and table.find(["timeseriesid"]) is not None
    for series in all_series:
        # Meters mostly share their stamps, and then share their periods too.
        if previous is None or not _same_stamps(series.stamps, previous):
            own_step = usual_step(series.stamps)
            own_step = own_step if 1 <= own_step <= LONGEST_STEP and len(series.values) > 10 else step
            previous, periods = (
                series.stamps,
                to_periods(series.stamps, int(own_step), side == "end" and not series.is_resampled, table.source.zone),
            )
            refuse_holes(series, periods, table, keys)
        values = series.values[periods.rows]
        if len(values) < len(series.values):
            skipped += _skipped_readings(table, series, periods)
        if len(values):
            values = _in_mw(values, series.unit, periods)
            place, by_file = str(table), series.is_named_by_file
            # A row for each day has no room to repeat an hour, on any clock.
            zone = None if series.stamps.is_utc.all() or is_by_day else table.source.zone
            pieces.append(
                Piece(
                    series.id,
                    series.part,
                    series.unit,
                    periods,
                    values,
                    place,
                    by_file,
                    series.facts,
                    codes,
                    zone,
                    is_feed,
                )
            )
    units = {SPELLINGS[series.unit] if series.unit else _unstated_unit(table) for series in all_series}
    table.note(f"{shape}; in {listed(sorted(units), quote='')}")
    table.note(f"{timed.description}, every {counted(int(step), 'minute')}, at the {side} of each period")
    if skipped:
        table.note(f"dropped {counted(skipped, 'reading')}: in an hour that the clocks skipped")
    return pieces


def _code_columns(table: Table) -> list[str]:
    names = table.names[:MOST_CODE_COLUMNS]
    textual = [column for column in range(len(names)) if is_text(table.columns[column])]
    return [
        names[c]
        for c in textual
        if any(cell[0].isalpha() for cell in table.sample(c)) and name_key(names[c]) not in _KNOWN
    ]


def _same_stamps(these: Stamps, those: Stamps) -> bool:
    return these is those or (np.array_equal(these.times, those.times) and np.array_equal(these.is_utc, those.is_utc))


def _within_dates(timed: Timed, keys: PowerKeys) -> Timed:
    """The rows from `since` until `before`. A time that cannot be real is refused before anything is sized by it."""

    def midnight(day: date) -> np.ndarray:
        source = timed.table.source
        time = pd.Timestamp(day).tz_localize(keys.timezone or source.timezone, True, "shift_forward")
        utc, wall = (time.tz_convert(zone).tz_localize(None).to_datetime64() for zone in ("UTC", source.zone))
        return np.where(timed.stamps.is_utc, utc, wall)

    if keys.since or keys.before:
        keep = np.ones(len(timed.table), bool)
        keep &= timed.stamps.times >= midnight(keys.since) if keys.since else True
        keep &= timed.stamps.times < midnight(keys.before) if keys.before else True
        timed.table.note(f"dropped {counted(int((~keep).sum()), 'row')}: outside 'since' and 'before'")
        timed = timed.where(keep)
    if (wrong := is_placeholder(timed.stamps)).any():
        fix = timed.table.source.add("since: FIRST DAY", "before: DAY AFTER THE LAST")
        raise timed.table.cell_error(wrong, timed.used[0], f"cannot be the time of a reading. Correct it. Or: {fix}")
    return timed


def _table_step(timed: Timed, stamps: Stamps) -> float:
    table, step = timed.table, usual_step(stamps)
    # A feed's file may hold a reading or two, too few to show the step, but says when each starts and ends.
    start, end = table.find(START_NAMES), table.find(END_NAMES)
    if not step <= LONGEST_STEP and start is not None and end is not None:
        length = np.median((read_stamps(table, end).times - read_stamps(table, start).times) / MINUTE)
        step = float(length) if length > 0 else step
    if np.isnan(step):
        raise table.error("has readings at only one time, so their step is unknown. Export a longer period.")
    if not 1 <= step <= LONGEST_STEP:
        fix = (
            table.source.add("time: [DATE COLUMN, CLOCK COLUMN]")
            if step == DAY_MINUTES
            else f"If rows are logged only when the value changes: {table.source.add('hold: true')}"
        )
        raise table.error(f"its readings are {step:,.4g} minutes apart, but the step must be an hour or less. {fix}")
    return step


def _side(table: Table, keys: PowerKeys, series: Series, step: float) -> str:
    """Stamps mark the start unless something says otherwise. Whole days that end on midnight cast doubt on that."""
    if stated := keys.stamps or series.side:
        return stated
    ends = np.array([series.stamps.times.min() - int(step) * MINUTE, series.stamps.times.max()])
    clocks = [ends]
    if series.stamps.is_utc.all() or table.source.stated_zone == "UTC":
        zone = table.source.keys.timezone or table.source.timezone
        clocks.append(pd.DatetimeIndex(ends, tz="UTC").tz_convert(zone).tz_localize(None).to_numpy())
    if any(not (to_minutes(clock) % DAY_MINUTES).any() for clock in clocks):
        fix = table.source.add("stamps: end", "stamps: start")
        raise table.error(f"runs from just after midnight to midnight, so its stamps may mark each period's end. {fix}")
    return "start"


def _skipped_readings(table: Table, series: Series, periods: Periods) -> int:
    """A real reading in an hour that never was means that the file keeps another clock than the study."""
    skipped = np.nan_to_num(series.values) != 0
    skipped[periods.rows] = False
    if skipped.any() and not table.source.keys.timezone:
        zone, when = table.source.zone, pd.Timestamp(as_times(to_minutes(series.stamps.times[skipped]))[0])
        raise table.error(
            f"has a reading at {when:%Y-%m-%d %H:%M}, which the clocks skipped in {zone}, so it may keep another "
            f"clock. {other_clock_fix(table.source, zone)}"
        )
    return int(skipped.sum())


def _unstated_unit(table: Table) -> str:
    if (unit := named_unit(table.title)) and unit != "mw":
        fix = table.source.add(f"unit: {SPELLINGS[unit]}", "unit: MW")
        raise table.error(f"its title mentions {SPELLINGS[unit]}, but its columns give no unit. {fix}")
    return "MW (no unit is given)"


def _in_mw(values: np.ndarray, unit: str | None, periods: Periods) -> np.ndarray:
    if unit in (None, "mw", "mva"):
        return values.astype(np.float32, copy=False)
    per_hour = 60 / periods.minutes.astype(float) if unit.endswith("h") else 1.0
    return np.asarray(values.astype(float) * SCALES[unit] * per_hour, np.float32)
