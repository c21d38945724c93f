"""Who decided what and when, and the decisions that could not be placed."""

from collections.abc import Callable
from html import escape

import ipywidgets as widgets

from lsc_helpers.history.decision_log import decisions_file
from lsc_helpers.pages.prose import count
from lsc_helpers.workbench.controls import Panel, clock_text
from lsc_helpers.workbench.session import Session


class DecisionList(Panel):
    def __init__(self, session: Session, on_choice: Callable[[str], None]) -> None:
        super().__init__()
        self.session = session
        self.summary = widgets.HTML()
        self.listing = widgets.Select(rows=8, layout={"width": "99%"})
        self.watch(lambda: on_choice(self.listing.value[1]), self.listing)
        self.widget = widgets.VBox([self.summary, self.listing, self.message])

    def refresh(self) -> None:
        session, zone = self.session, self.session.study.timezone
        unplaced = session.result.unplaced
        lines = [
            (f"Unplaced: {row.id}, {row.status} by {row.author}: {row.reason}", row.id) for row in unplaced.itertuples()
        ]
        lines += [
            (f"{clock_text(row.time, zone)}, {row.author}: {row.id} {row.status}. {row.note}", row.id)
            for row in session.log[::-1].itertuples()
        ]
        with self.quietly():
            # Numbered, because the browser tells options apart by their text.
            self.listing.options = [
                (f"{len(lines) - place}. {text}", (place, name)) for place, (text, name) in enumerate(lines)
            ]
            self.listing.index = None
        self.summary.value = escape(
            f"{count(len(session.log), 'row')} in {decisions_file(session.study)}, newest first. "
            f"{count(len(unplaced), 'decision')} could not be placed."
        )
