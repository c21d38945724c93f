"""Each shift in a few sentences that a control engineer can check against its plot."""

from typing import Any

import numpy as np
import pandas as pd

from lsc_helpers.figures.readings import substation_labels
from lsc_helpers.history.identity import same_shifts
from lsc_helpers.history.screen import Screen
from lsc_helpers.pages import shift_tables
from lsc_helpers.pages.prose import listing
from lsc_helpers.shifts.log import UNLOGGED
from lsc_helpers.shifts.tables import ANALYST, KNOWN, hours_in_force

_GIVEN_BY = {KNOWN: "The study lists it as a known transfer.", ANALYST: "An analyst gave its figures."}


def shift_stories(result: Screen) -> list[str]:
    """Plain text, in the order of `result.shifts`."""
    events, labels = result.shifts.events, substation_labels(result.study).to_dict()
    events = events.assign(shown=shift_tables.shift_kinds(result.shifts), hours=hours_in_force(events, result.study))
    noise_units = _noise_units(result)
    legs: dict[str, list[tuple[str, float, float]]] = {name: [] for name in events.id}
    for leg in result.shifts.legs.itertuples():
        legs[leg.id].append((labels[leg.substation], leg.mw, noise_units.get((leg.id, leg.substation), np.nan)))
    return [
        " ".join(filter(None, [_size(event), _why(event, legs[event.id]), _log(event)]))
        for event in events.itertuples()
    ]


def _noise_units(result: Screen) -> dict[tuple[str, str], float]:
    """By shift and substation, its step over its usual noise."""
    table, ids = result.screener.table, result.study.ids.to_numpy()
    found_as = same_shifts(result.shifts, result.screener.with_log, result.study)
    rows = pd.Index(table["id"]).get_indexer(found_as)
    return {
        (name, ids[column]): abs(float(z))
        for name, row in zip(found_as.index[rows >= 0], rows[rows >= 0], strict=True)
        for column, z in zip(table["members"][row], table["leg_z"][row], strict=True)
        if column >= 0
    }


def _size(event: Any) -> str:
    text = f"{shift_tables.NOUNS[event.shown][0].capitalize()} {event.id}"
    if np.isfinite(event.moved_mw):
        text += f": {event.moved_mw:,.2f} MW"
    if np.isfinite(event.moved_mw_low):
        text += f" (80% interval {event.moved_mw_low:,.2f} to {event.moved_mw_high:,.2f})"
    if np.isfinite(event.moved_mw) and not event.permanent:
        text += f", or {event.moved_mw * event.hours:,.0f} MWh"
    if np.isfinite(event.chance):
        text += f", with a chance of {shift_tables.chance_text(event.chance)}"
    return f"{text}."


def _why(event: Any, legs: list[tuple[str, float, float]]) -> str:
    steps = [
        f"{label} {'fell' if mw < 0 else 'rose'} by {abs(mw):,.2f} MW"
        + (f" ({z:.1f} times its usual noise)" if z > 0 else "")
        for label, mw, z in legs
    ]
    lost, gained = -sum(min(mw, 0) for _, mw, _ in legs), sum(max(mw, 0) for _, mw, _ in legs)
    if not (lost and gained):
        balance = "No metered neighbour mirrors it."
    elif gained < (1 - shift_tables.LEAST_UNMETERED) * lost:
        balance = f"The other {lost - gained:,.2f} MW shows at no metered neighbour."
    else:
        balance = "The two sides balance."
    farm = f" About {event.generation_mw:,.2f} MW of generation went with it." if event.generation_mw else ""
    return f"{_GIVEN_BY.get(event.source, '')} {listing(steps)}. {balance}{farm}".strip()


def _log(event: Any) -> str:
    if not event.closure:
        return ""
    return (
        "No log entry is near it." if event.closure == UNLOGGED else f"It matches closure {event.closure} in the log."
    )
