"""The candidates that the analyst means to review: which, in what order, and how far they have got."""

import json
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from pathlib import Path

import ipywidgets as widgets
import numpy as np
import pandas as pd
from traitlets import TraitError

from lsc_helpers.figures.series import local_clock
from lsc_helpers.figures.shift import shift_labels
from lsc_helpers.history.decision_log import study_key
from lsc_helpers.runtime.cache import cache_folder
from lsc_helpers.runtime.fingerprint import fingerprint
from lsc_helpers.runtime.outputs import replacing
from lsc_helpers.shifts.tables import (
    CUSTOMER,
    FAULT,
    ONE_SIDED,
    SCALING,
    TRANSFER,
    Shifts,
    among,
    hours_in_force,
    places,
)
from lsc_helpers.sources.decision_file import STATUSES, UNDO
from lsc_helpers.workbench.controls import Panel, row, sized
from lsc_helpers.workbench.session import Session
from lsc_helpers.workbench.viewer import Viewer

ANY = ("any", "")
# The list is sent again after each verdict, so it shows at least this many places either side of the current one.
LIST_REACH = 200
# What each order sorts by, largest first.
_ORDERS: dict[str, Callable[[Session, pd.DataFrame], pd.Series]] = {
    "Score": lambda _, events: events.score.mask(events.status == "added").fillna(np.inf),
    "Effect on a peak": lambda session, events: events.id.map(session.peak_effects),
    "MW moved": lambda _, events: events.moved_mw,
    "Energy moved": lambda session, events: events.moved_mw * hours_in_force(events, session.study),
    "Latest first": lambda _, events: events.start,
    "Earliest first": lambda _, events: -events.start.astype("int64"),
}


class Queue(Panel):
    def __init__(self, viewer: Viewer, on_choice: Callable[[str | None], None]) -> None:
        super().__init__()
        self.session = viewer.session
        self.current: str | None = None
        self.author = ""
        statuses = [(status, status) for status in STATUSES if status != UNDO]
        kinds = [(kind, kind) for kind in (TRANSFER, ONE_SIDED, CUSTOMER, FAULT, SCALING)]
        self.substation = widgets.Dropdown(options=[ANY, *viewer.substation.options], description="At", **sized("13em"))
        self.first_day = widgets.DatePicker(description="In force from", **sized("17em"))
        self.last_day = widgets.DatePicker(description="to", **sized("12em"))
        self.kind = widgets.Dropdown(options=[ANY, *kinds], description="Kind", **sized("15em"))
        self.status = widgets.Dropdown(options=[ANY, *statuses], description="Status", **sized("13em"))
        self.order = widgets.Dropdown(options=list(_ORDERS), description="Order", **sized("16em"))
        self.alarms_only = widgets.Checkbox(description="Alarms only", indent=False, **sized("9em"))
        self.listing = widgets.Select(rows=7, layout={"width": "99%"})
        self.progress = widgets.HTML()
        names = ("substation", "first_day", "last_day", "kind", "status", "order", "alarms_only")
        self._settings = {name: getattr(self, name) for name in names}
        self.widget = widgets.VBox(
            [
                row(self.substation, self.first_day, self.last_day, self.kind),
                row(self.status, self.order, self.alarms_only, self.progress, self.message),
                self.listing,
            ]
        )
        self._recall()
        self.refresh()

        def start_again() -> None:
            self.refresh()
            on_choice(self.first())

        self.watch(start_again, *self._settings.values())
        self.watch(lambda: on_choice(self.listing.value), self.listing)

    def refresh(self) -> None:
        """Filter and order the session's candidates again."""
        candidates, zone = self.session.result.candidates, self.session.study.timezone
        events, legs = candidates.events, candidates.legs
        keep = events.alarm | (events.status != "unreviewed") | (not self.alarms_only.value)
        if self.substation.value:
            keep &= among(events.id, legs.id[legs.substation == self.substation.value])
        if self.first_day.value:
            keep &= ~(local_clock(events.end, zone) <= pd.Timestamp(self.first_day.value))
        if self.last_day.value:
            keep &= local_clock(events.start, zone).dt.normalize() <= pd.Timestamp(self.last_day.value)
        if self.kind.value:
            keep &= events.kind == self.kind.value
        key = _ORDERS[self.order.value](self.session, events)
        self._ordered = events.loc[key.sort_values(ascending=False, kind="stable").index, ["id", "status"]]
        done, total = (events.status[keep] != "unreviewed").sum(), keep.sum()
        self.progress.value = f"<b>{done:,} done, {total - done:,} left</b>"
        if self.status.value:
            keep &= events.status == self.status.value
        self._is_queued = keep[self._ordered.index].to_numpy()
        self.ids = pd.Index(self._ordered.id[self._is_queued])
        self._listed = pd.Index([None])

    def first(self) -> str | None:
        """The first that is unreviewed, or else the first."""
        return self.after(None, unreviewed=True) or self.after(None)

    def after(self, name: str | None, direction: int = 1, unreviewed: bool = False) -> str | None:
        """The next in the queue from a shift, which need not be in it. The search for an unreviewed one wraps round."""
        ids = self._ordered.id.array
        here = next(iter(np.flatnonzero(self._ordered.id == name)), -1)
        queued = np.flatnonzero(
            self._is_queued & ((self._ordered.status == "unreviewed").to_numpy() | (not unreviewed))
        )
        ahead = queued[queued > here] if direction > 0 else queued[queued < here][::-1]
        return next(iter(ids[(np.r_[ahead, queued[queued < here]] if unreviewed else ahead)[:1]]), None)

    def move_to(self, name: str | None) -> None:
        self.current = name
        place = self.ids.get_loc(name) if name in self.ids else 0
        first = max(place // LIST_REACH - 1, 0) * LIST_REACH
        listed = self.ids[first : first + 3 * LIST_REACH]
        with self.quietly():
            if not listed.equals(self._listed):
                self.listing.options, self._listed = list(zip(self._labels(listed, first), listed, strict=True)), listed
            self.listing.value = name if name in listed else None
        self._remember()

    def _labels(self, ids: pd.Index, first: int) -> list[str]:
        candidates = self.session.result.candidates
        events = candidates.events.iloc[places(ids, candidates.events.id)].reset_index(drop=True)
        labels = shift_labels(
            self.session.study, Shifts(events, candidates.legs[among(candidates.legs.id, ids)]), first + 1
        )
        if self.order.value == "Effect on a peak":
            effects = self.session.peak_effects[ids]
            labels = [f"{label}, moves a peak by {mw:,.2f} MW" for label, mw in zip(labels, effects, strict=True)]
        marks = events.status.mask((events.status == "unreviewed") & events.alarm, "alarm, unreviewed")
        return [f"{label} ({mark})" for label, mark in zip(labels, marks, strict=True)]

    @property
    def _place_file(self) -> Path:
        """In the user's own cache, since each analyst has their own place."""
        study = self.session.study
        return cache_folder() / "places" / f"{fingerprint([str(study.folder), study_key(study)])}.json"

    def _remember(self) -> None:
        place = {name: control.value for name, control in self._settings.items()}
        with suppress(OSError), replacing(self._place_file) as scratch:
            text = json.dumps({**place, "current": self.current, "author": self.author}, default=str)
            scratch.write_text(text, encoding="utf-8")

    def _recall(self) -> None:
        with suppress(OSError, ValueError, KeyError, TraitError):
            place = json.loads(self._place_file.read_text(encoding="utf-8"))
            self.current, self.author = place["current"], place["author"]
            for name, control in self._settings.items():
                is_day = isinstance(control, widgets.DatePicker) and place[name]
                control.value = date.fromisoformat(place[name]) if is_day else place[name]
