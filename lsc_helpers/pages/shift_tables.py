"""The screen's shifts as a reader sees them. Every page takes its kinds, counts and energy from here."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from lsc_helpers.history.lasting.tables import project_rows
from lsc_helpers.history.screen import Screen
from lsc_helpers.pages.prose import count, listing, percent
from lsc_helpers.pages.tables import UNMETERED, Format
from lsc_helpers.shifts.log import UNLOGGED
from lsc_helpers.shifts.tables import CUSTOMER, FAULT, SCALING, Shifts, hours_in_force
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import STAMP

TEMPORARY, PERMANENT, OUTAGE, STOP, OPEN_STEP = "temporary", "permanent", "outage", "customer", "open step"
METER = "meter scaling"
# Less than this share of the moved load is within the error, and not an unmetered side.
LEAST_UNMETERED = 0.05
NOUNS = {
    TEMPORARY: ("temporary shift", "temporary shifts"),
    PERMANENT: ("permanent move", "permanent moves"),
    OUTAGE: ("outage or meter fault", "outages or meter faults"),
    METER: ("spell of wrong scale at a meter", "spells of wrong scale at meters"),
    STOP: ("stop of a large customer", "stops of large customers"),
    OPEN_STEP: ("one-sided step that has not ended", "one-sided steps that have not ended"),
}


def shift_kinds(shifts: Shifts) -> pd.Series:
    """Each event's one kind. The temporary ones are what normal power undoes, less its meters' errors."""
    events = shifts.events
    is_open = events.end.isna() & ~events.undone & (events.status != "rejected")
    tests = [events.kind == FAULT, events.kind == SCALING, events.kind == CUSTOMER, events.permanent, is_open]
    return pd.Series(
        np.select(tests, [OUTAGE, METER, STOP, PERMANENT, OPEN_STEP], TEMPORARY), events.index, dtype="str"
    )


def shift_table(study: Study, shifts: Shifts) -> pd.DataFrame:
    """One row per event, in their order, for `show.table`. Closure, Status and Note are there only if any has one."""
    rows, kinds = shifts.rows(), shift_kinds(shifts)
    hours = hours_in_force(rows, study).mask(kinds == PERMANENT)
    # No load moves in these, so they have no other side, not even an unmetered one.
    has_sides = ~kinds.isin([OUTAGE, METER, STOP])
    # What the donor lost that no metered receiver gained.
    left = -rows.id.map(shifts.legs.groupby("id").mw.sum()).astype(float)
    is_partly_unmetered = rows.receivers.astype(bool) & (left > LEAST_UNMETERED * rows.moved_mw)
    receivers = rows.receivers.mask(is_partly_unmetered, rows.receivers.map(lambda names: (*names, UNMETERED)))
    table = pd.DataFrame(
        {
            "Start": rows.start,
            "End": rows.end,
            "Kind": kinds,
            "Donor": rows.donor.where(has_sides | (rows.donor != "")),
            "Receivers": receivers.where(has_sides | rows.receivers.astype(bool)),
            "Moved (MW)": rows.moved_mw,
            "Hours": hours,
            "Energy (MWh)": rows.moved_mw * hours,
            "Chance": rows.chance,
            "Closure": rows.closure,
            "Status": rows.status,
            "Note": rows.note,
            "Shift": rows.id,
        }
    )
    blanks = {"Closure": "", "Status": "unreviewed", "Note": ""}
    return table.drop(columns=[name for name, blank in blanks.items() if (table[name] == blank).all()])


def project_table(result: Screen) -> pd.DataFrame:
    """One row per project, in time order, for `show.table`."""
    rows = project_rows(result.projects)
    columns = {"start": "Start", "end": "End", "kind": "Kind", "donors": "Donor", "receivers": "Receivers"}
    columns |= {"stages": "Stages", "moved_mw": "Moved (MW)", "flat_share": "Flat part", "id": "Project"}
    return rows[list(columns)].rename(columns=columns)


class ShiftTotals(NamedTuple):
    """`both_sides`, `mwh` and `unlogged` are of the temporary shifts. `found` lists every kind, and `log` is a
    sentence, which is empty if there is no log or no temporary shift."""

    temporary: int
    permanent: int
    both_sides: int
    mwh: float
    unlogged: int
    found: str
    log: str


def chance_text(chance: float) -> str:
    """Never "100%", since no estimate is a certainty."""
    return "over 99%" if chance > 0.99 else percent(chance)


SHIFT_FORMATS: dict[str, Format] = {"Hours": ",.1f", "Energy (MWh)": ",.0f", "Chance": chance_text, "Flat part": ".0%"}


def kinds_text(kinds: pd.Series) -> str:
    """Like "3 temporary shifts and 1 permanent move"."""
    amounts = kinds.value_counts()
    return listing(count(amounts[kind], *nouns) for kind, nouns in NOUNS.items() if kind in amounts) or "no shift"


def net_energy(study: Study, shifts: Shifts) -> float:
    """MWh moved. Load that is switched back for a while is less load away, and not a second shift's worth."""
    rows = shifts.rows().dropna(subset="moved_mw")
    receiver = pd.Series([next(iter(names), "") for names in rows.receivers], rows.index, "str")
    is_in_order = rows.donor < receiver
    link = {"a": rows.donor.where(is_in_order, receiver), "b": receiver.where(is_in_order, rows.donor)}
    mw = rows.moved_mw.where(is_in_order, -rows.moved_mw)
    ends = rows.end.fillna(study.times[-1] + STAMP)
    edges = pd.concat(
        [pd.DataFrame({**link, "time": rows.start, "mw": mw}), pd.DataFrame({**link, "time": ends, "mw": -mw})]
    )
    by_link = edges.sort_values("time", ignore_index=True).groupby(["a", "b"])
    return float((by_link.mw.cumsum().abs() * -by_link.time.diff(-1).dt.total_seconds()).sum() / 3600)


def shift_totals(study: Study, shifts: Shifts) -> ShiftTotals:
    """The headline figures, counted from the rows of `shift_table`."""
    table = shift_table(study, shifts)
    is_temporary = table.Kind == TEMPORARY
    temporary = table[is_temporary]
    unlogged = int((shifts.events.closure[is_temporary] == UNLOGGED).sum())
    log = f"No log entry explains {unlogged:,} of the {count(len(temporary), *NOUNS[TEMPORARY])}."
    return ShiftTotals(
        len(temporary),
        int((table.Kind == PERMANENT).sum()),
        int(((temporary.Donor != "") & temporary.Receivers.astype(bool)).sum()),
        net_energy(study, shifts.where(is_temporary)),
        unlogged,
        kinds_text(table.Kind),
        log if study.closures is not None and len(temporary) else "",
    )


def periods(result: Screen) -> pd.Series:
    """For each of the screen's peaks, its year, after its season if the study has several."""
    peaks = result.peaks
    return (peaks.season + " " if result.study.seasons else "") + peaks.year
