"""Work through the queue, and decide on each shift."""

import getpass
from collections.abc import Callable
from functools import partial
from html import escape

import ipywidgets as widgets
import numpy as np
import pandas as pd

from lsc_helpers.history.decision_log import OWN_FIGURES, StaleDecisionError
from lsc_helpers.runtime.errors import LscError, suggestion
from lsc_helpers.shifts.tables import Shifts, hours_in_force
from lsc_helpers.sources.decision_file import Status
from lsc_helpers.workbench.controls import Panel, row, sized
from lsc_helpers.workbench.entry import box_texts, typed_shift
from lsc_helpers.workbench.form import AUTHOR, FIGURE_BOXES, NOTE, Form
from lsc_helpers.workbench.queue import Queue
from lsc_helpers.workbench.viewer import Viewer

# An accepted shift may be applied at a size that differs by this share without a word.
SAME_SIZE = 0.1
_VERDICTS = ("accepted", "rejected", "permanent")
_STATUSES: dict[str, Status | None] = {
    "Accept": "accepted",
    "Reject": "rejected",
    "Mark permanent": "permanent",
    "Save correction": "corrected",
    "Add as a new shift": "added",
    "Save note": None,
    "Clear decision": "unreviewed",
}
_UNDO = "Undo"
_STYLES = {**dict.fromkeys([*_STATUSES, _UNDO], ""), "Accept": "primary", "Reject": "warning"}


class Review(Panel):
    def __init__(self, viewer: Viewer, on_new_decisions: Callable[[], None]) -> None:
        super().__init__()
        self.viewer, self.session, self._on_new_decisions = viewer, viewer.session, on_new_decisions
        self.queue = Queue(viewer, self._choose)
        self.queue.author = self.queue.author or getpass.getuser()
        self.summary = widgets.HTML().add_class("lsc-status")
        self._added_at: dict[str, str | None] = {}
        self.find = widgets.Text(
            description="Find", placeholder="id or place", continuous_update=False, **sized("17em")
        )
        self.watch(self._find, self.find)
        self.form = Form(list(viewer.labels), _STYLES, lambda *click: self.handle(partial(self._act, *click)))
        steps = [
            self.button("Previous", partial(self._step, -1)),
            self.button("Next", partial(self._step, 1)),
            self.button("Next unreviewed", partial(self._step, 1, True)),
        ]
        self.widget = widgets.VBox([row(*steps, self.find, self.queue.progress), self.summary, self.form, self.message])
        self.go_to(self.queue.current if len(self.shift) else self.queue.first())

    @property
    def shift(self) -> Shifts:
        candidates = self.session.result.candidates
        return candidates.where(candidates.events.id == self.queue.current)

    def go_to(self, name: str | None) -> None:
        """Put a shift on the chart and then in the form, so that no click is taken for one that is not yet drawn."""
        self.queue.move_to(name)
        self.message.value = ""
        self.show()
        self._shown, self._seen, self._was_warned = self.shift, len(self.session.log), False
        self.form.fill({**box_texts(self._shown, self.session.study), AUTHOR: self.queue.author})

    def leave_for(self, name: str | None) -> None:
        """Like `go_to`, but the first try stops at unsaved text."""
        if self.form.has_typing:
            self.form.has_typing = False
            raise LscError("What you typed is not saved. Save it, or do that again to leave it behind.")
        self.go_to(name)

    def _choose(self, name: str | None) -> None:
        try:
            self.leave_for(name)
        except LscError:
            self.queue.move_to(self.queue.current)
            raise

    def show(self) -> None:
        """Leaves the boxes as they are."""
        self.describe()
        self.viewer.focus("Under review", self.shift)

    def describe(self) -> None:
        self.summary.value = "No shift is in the queue. Widen its filters, or add one."
        ids, log = self.queue.ids, self.session.log
        for event in self.shift.events.itertuples():
            place = f"{ids.get_loc(event.id) + 1:,} of {len(ids):,}" if event.id in ids else "outside the queue"
            score = "no score" if np.isnan(event.score) else f"score {event.score:.2f}"
            facts = [event.id, place, ("permanent " if event.permanent else "") + event.kind, score]
            facts += [
                "an alarm" if event.alarm else "not an alarm",
                *([f"log: {event.closure}"] if event.closure else []),
            ]
            facts += [f"last saved by {author}" for author in log.author[log.id == event.id].tail(1)]
            self.summary.value = f"Status: <b>{event.status}</b>. {escape(', '.join(facts))}."

    def open(self, name: str) -> None:
        """Go to a shift by its id, in any case, whatever the queue's filters."""
        ids = self.session.result.candidates.events.id
        found = [*ids[ids == name], *ids[ids.str.casefold() == name.casefold()]]
        if not found:
            raise LscError(f"No shift has the id '{name}'. {suggestion(name, ids)}")
        self.leave_for(found[0])

    def open_at(self, substation: str, time: pd.Timestamp) -> None:
        """Go to the shift in force there and then: a shaded one if there is one, and the shortest."""
        candidates = self.session.result.candidates
        events = candidates.events
        there = events.id.isin(candidates.legs.id[candidates.legs.substation == substation])
        under = events[there & (events.start <= time) & ~(events.end < time)]
        under = under.assign(hours=hours_in_force(under, self.session.study))
        for name in under.sort_values(["alarm", "hours"], ascending=[False, True]).id.head(1):
            if name != self.queue.current:
                self.leave_for(name)

    def _find(self) -> None:
        text, ids = self.find.value.strip(), self.queue.ids
        self.find.value = ""
        if text:
            self.open(ids[int(text) - 1] if text.isdecimal() and 0 < int(text) <= len(ids) else text)

    def _step(self, direction: int, unreviewed: bool = False) -> None:
        # A shift that was just added sorts elsewhere, so the queue goes on from where it was added.
        here = self._added_at.get(self.queue.current or "", self.queue.current)
        if name := self.queue.after(here, direction, unreviewed):
            self.leave_for(name)
            self._added_at = {}
        else:
            self.message.value = "No other shift in the queue is unreviewed." if unreviewed else "The queue ends here."

    def _act(self, action: str, texts: dict[str, str]) -> None:
        self.queue.author = texts[AUTHOR].strip() or self.queue.author
        try:
            if action == _UNDO:
                name = self.session.undo(self.queue.author)
                self._follow_decisions(name)
                self.message.value = escape(f"Took back your last change to {name}.")
            else:
                self._decide(_STATUSES[action], texts)
        except StaleDecisionError as error:
            self._follow_decisions(self.queue.current)
            is_new_note = texts[NOTE] not in ("", self.form.shown["values"][NOTE])
            own_note = f" Your note was: {texts[NOTE]}" if is_new_note else ""
            raise LscError(f"{error} The workbench is now up to date, so decide again.{own_note}") from None

    def _decide(self, status: Status | None, texts: dict[str, str]) -> None:
        shown, before = self._shown, self.form.shown["values"]
        is_edited = any(texts[box].strip() != before[box].strip() for box in FIGURE_BOXES)
        # A box cannot hold a line break, so a note that was left alone is not saved again from it.
        note = None if texts[NOTE] == before[NOTE].replace("\n", "").replace("\r", "") else texts[NOTE].strip()
        if status != "added" and not len(shown):
            raise LscError("There is no shift to decide on. Fill in the boxes and add one.")
        if status in _VERDICTS and not self.viewer.shows(shown):
            self.show()
            raise LscError("Not saved, as that shift was not on the chart. It is now, so decide again.")
        if status == "permanent" and shown.events.end.notna().all():
            raise LscError(
                "This shift has ended, so it is not permanent. If it has not, empty End and save that first."
            )
        if status in ("accepted", "permanent", None) and is_edited:
            raise LscError("The boxes no longer match this shift. Save the correction first, or find the shift again.")
        if status in OWN_FIGURES and not is_edited and not (status == "corrected" and self._was_warned):
            raise LscError("Nothing was changed. First put the shift's times, substations and size in the boxes.")
        if status is None and note is None:
            raise LscError("The note is as it was. Type one first.")
        if status == "unreviewed" and (shown.events.status.iloc[0], before[NOTE]) == ("unreviewed", ""):
            raise LscError("This shift has no decision to clear. Undo takes back the last one that you made.")
        if status in ("accepted", "permanent") and not self._was_warned:
            self._warn_of_other_size(shown)
        replaces = shown if status == "corrected" else None
        shift = typed_shift(texts, replaces, self.session) if status in OWN_FIGURES else shown
        name = self.session.decide(status, shift, replaces, note, self.queue.author, self._seen)
        if status == "added":
            self._added_at = {name: self.queue.current}
        self._follow_decisions(name, moves_on=status in _VERDICTS)
        saved = f"Saved {name} as {status}." if status else f"Saved the note on {name}."
        self.message.value = escape(saved + self._shortfall(name))

    def _warn_of_other_size(self, shown: Shifts) -> None:
        size, applied = shown.events.moved_mw.iloc[0], self.session.size_if_accepted(shown)
        if abs(applied - size) > SAME_SIZE * size:
            self._was_warned = True
            raise LscError(
                f"Not saved yet. Beside the other alarms, the readings give this shift {applied:,.3g} MW and not "
                f"{size:,.3g}. Press the same button again to take that, or Save correction to keep {size:,.3g}."
            )

    def _follow_decisions(self, name: str | None, moves_on: bool = False) -> None:
        """A verdict moves on to the next unreviewed shift. An edit stays, so that the analyst can see its effect."""
        self.queue.refresh()
        if not (self.session.result.candidates.events.id == name).any():
            name = self.queue.first()
        elif moves_on:
            name = self.queue.after(name, unreviewed=True) or name
        self.go_to(name)
        self._on_new_decisions()

    def _shortfall(self, name: str) -> str:
        events = self.session.result.candidates.events
        for move in self.session.result.history.normal.moves:
            if (
                move.id == name
                and not move.is_generation
                and move.mean_mw < 0.99 * events.moved_mw[events.id == name].iloc[0]
            ):
                return f" Normal power applies {move.mean_mw:,.2f} MW, as a receiver metered too little."
        return ""
