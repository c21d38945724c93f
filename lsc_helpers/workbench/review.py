"""Step through the screen's ranked shifts and decide on each."""

import getpass
from functools import partial
from html import escape

import ipywidgets as widgets
import numpy as np
import pandas as pd

from lsc_helpers.figures.shift import UNMETERED, shift_labels
from lsc_helpers.history.decisions import decisions_file
from lsc_helpers.runtime.errors import LscError
from lsc_helpers.shifts.tables import Shifts, shifts_from_rows
from lsc_helpers.sources.decision_file import Status
from lsc_helpers.workbench.controls import Panel, clock_text, read_clock, row, sized
from lsc_helpers.workbench.viewer import Viewer

# A menu of every candidate in a fleet would take seconds to send. It lists the ranks around the chosen one.
_MENU_REACH = 100
_ACTIONS: tuple[tuple[str, Status, str], ...] = (
    ("Accept", "accepted", "primary"),
    ("Reject", "rejected", "warning"),
    ("Mark permanent", "permanent", ""),
    ("Save correction", "corrected", ""),
    ("Add as a new shift", "added", ""),
    ("Undo decision", "unreviewed", ""),
)


class Review(Panel):
    def __init__(self, viewer: Viewer) -> None:
        super().__init__()
        self.viewer, self.session = viewer, viewer.session
        self.summary = widgets.HTML()
        self.choice = widgets.Dropdown(description="Shift", **sized("48em"))
        sites = list(zip(viewer.labels, self.session.study.ids, strict=True))
        self.start = widgets.Text(description="Start", placeholder="2024-03-05 09:30", **sized("14em"))
        self.end = widgets.Text(description="End", placeholder="still in force", **sized("14em"))
        self.donor = widgets.Dropdown(options=[(UNMETERED, ""), *sites], description="Donor", **sized("15em"))
        self.receivers = widgets.TagsInput(
            allowed_tags=list(viewer.labels),
            allow_duplicates=False,
            placeholder="add one",
            layout={"min_width": "10em"},
        )
        self.moved_mw = widgets.FloatText(description="Moved MW", step=0.1, **sized("12em"))
        self.note = widgets.Text(description="Note", **sized("40em"))
        self.author = widgets.Text(getpass.getuser(), description="Author", **sized("15em"))
        self.watch(self.show, self.choice)
        actions = [self.button(label, partial(self._decide, status), style) for label, status, style in _ACTIONS]
        self.widget = widgets.VBox(
            [
                row(
                    self.button("Previous", partial(self._step, -1)),
                    self.button("Next", partial(self._step, 1)),
                    self.choice,
                ),
                self.summary,
                row(self.start, self.end, self.donor, widgets.Label("Receivers"), self.receivers, self.moved_mw),
                row(self.note, self.author),
                row(*actions),
                self.message,
            ]
        )
        self._shown_form = self._form_values()
        self._list(0)

    @property
    def shift(self) -> Shifts:
        candidates = self.session.result.candidates
        return candidates.where(candidates.events.id == self.choice.value)

    def show(self) -> None:
        """Put the chosen shift in the form and on the chart."""
        shift, zone = self.shift, self.session.study.timezone
        for event in shift.rows().itertuples():
            self.start.value, self.end.value = clock_text(event.start, zone), clock_text(event.end, zone)
            self.donor.value, self.receivers.value = event.donor, list(self.viewer.labels[list(event.receivers)])
            self.moved_mw.value, self.note.value = round(event.moved_mw, 3), event.note
        self._shown_form = self._form_values()
        self.describe()
        self.viewer.focus("Under review", shift)

    def describe(self) -> None:
        self.summary.value = "The screen has no candidate. You can still add a shift."
        for event in self.shift.events.itertuples():
            score = "no score" if np.isnan(event.score) else f"score {event.score:.2f}"
            facts = [event.id, event.kind, score, "an alarm" if event.alarm else "not an alarm"]
            facts += [f"log: {event.closure}"] if event.closure else []
            self.summary.value = f"Status: <b>{event.status}</b>. {escape(', '.join(facts))}."

    def _rank(self, name: str | None) -> int | None:
        found = np.flatnonzero(self.session.result.candidates.events.id == name)
        return int(found[0]) if len(found) else None

    def _list(self, rank: int) -> None:
        """Fill the menu around `rank`, counted from 0, and choose it."""
        candidates = self.session.result.candidates
        rank = min(max(rank, 0), len(candidates) - 1)
        near = candidates.where(np.abs(np.arange(len(candidates)) - rank) <= _MENU_REACH)
        first = max(rank - _MENU_REACH, 0)
        labels = shift_labels(self.session.study, near, first + 1)
        marks = ["" if status == "unreviewed" else f" ({status})" for status in near.events.status]
        with self.quietly():
            self.choice.options = [
                (label + mark, name) for label, mark, name in zip(labels, marks, near.events.id, strict=True)
            ]
            self.choice.index = rank - first if len(near) else None

    def _step(self, direction: int) -> None:
        self._list((self._rank(self.choice.value) or 0) + direction)
        self.show()

    def _decide(self, status: Status) -> None:
        shown, is_edited = self.shift, self._form_values() != self._shown_form
        if status != "added" and not len(shown):
            raise LscError("There is no shift to decide on. Fill in the boxes and add one.")
        if status in ("accepted", "permanent") and is_edited:
            raise LscError(
                "The boxes no longer match this shift. Save the correction first, or choose the shift again."
            )
        if status in ("corrected", "added") and not is_edited:
            raise LscError("Nothing was changed. First put the shift's times, substations and size in the boxes.")
        shift = self._from_form(shown) if status in ("corrected", "added") else shown
        rank = self._rank(self.choice.value) or 0
        name = self.session.decide(
            status, shift, shown if status == "corrected" else None, self.note.value, self.author.value
        )
        # A verdict moves on to the next shift. An edit stays, so that the analyst can see its effect.
        moves_on = status in ("accepted", "rejected", "permanent")
        new_rank = self._rank(name)
        self._list(rank if new_rank is None else new_rank + moves_on)
        self.show()
        self.message.value = escape(f"Saved {name} as {status} in {decisions_file(self.session.study)}.")

    def _form_values(self) -> list[object]:
        return [self.start.value, self.end.value, self.donor.value, list(self.receivers.value), self.moved_mw.value]

    def _from_form(self, shown: Shifts) -> Shifts:
        zone, ids = self.session.study.timezone, pd.Series(self.viewer.labels.index, self.viewer.labels)
        start = read_clock(self.start.value, zone, "Start")
        end = read_clock(self.end.value, zone, "End") if self.end.value.strip() else pd.NaT
        receivers = tuple(ids[list(self.receivers.value)])
        if not self.viewer.record[0] <= start < self.viewer.record[1]:
            raise LscError(f"Start: {self.start.value} is outside the readings.")
        if self.donor.value in receivers:
            raise LscError("The donor cannot also be a receiver.")
        fields = {"start": start, "end": end, "donor": self.donor.value, "receivers": receivers}
        shift = shifts_from_rows(pd.DataFrame([{**fields, "moved_mw": self.moved_mw.value}]))
        if not len(shown) or self._form_values()[2:4] != self._shown_form[2:4]:
            return shift
        # The same substations keep the shares that they had.
        scale = self.moved_mw.value / shown.events.moved_mw.iloc[0]
        return Shifts(shift.events, shown.legs.assign(id=shift.events.id.iloc[0], mw=shown.legs.mw * scale))
