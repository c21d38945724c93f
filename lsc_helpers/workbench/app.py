"""The workbench: one chart, over tabs for the review, its queue, decisions, what-if transfers, alarms and peaks."""

from html import escape

import ipywidgets as widgets
import pandas as pd
from IPython.display import display

from lsc_helpers.study.model import Study
from lsc_helpers.workbench.decision_list import DecisionList
from lsc_helpers.workbench.peaks import Peaks
from lsc_helpers.workbench.review import Review
from lsc_helpers.workbench.session import Session
from lsc_helpers.workbench.viewer import Viewer
from lsc_helpers.workbench.what_if import WhatIf

REVIEW, QUEUE, DECISIONS, WHAT_IF, ALARMS, PEAKS = range(6)
_TITLES = ("Review", "Queue", "Decisions", "What if", "Alarms", "Peaks")


class Workbench:
    def __init__(self, study: Study) -> None:
        self.session = Session(study)
        self.viewer = Viewer(self.session)
        self.review, self.what_if = Review(self.viewer, self._list_decisions), WhatIf(self.viewer)
        self.decisions = DecisionList(self.session, self.review.open)
        panels = [self.review, self.review.queue, self.decisions, self.what_if]
        self.peaks = Peaks(self.viewer, lambda: self.review.queue.author)
        tabs = [*(panel.widget for panel in panels), self.viewer.alarm_controls, self.peaks.widget]
        self.tabs = widgets.Tab(tabs, titles=_TITLES)
        self.tabs.add_class("lsc-tabs").observe(lambda change: self._change_tab(change.old), "selected_index")
        self.viewer.on_new_threshold, self.viewer.on_click = self._follow_threshold, self._open_clicked
        self.viewer.heading = f"<b>{escape(study.name)}</b>{' (simulated data)' if study.simulated else ''}."
        self.widget = widgets.VBox([self.viewer.widget, self.tabs]).add_class("lsc-workbench")
        self._list_decisions()
        self.viewer.draw()

    def _change_tab(self, before: int) -> None:
        if self.tabs.selected_index == WHAT_IF:
            self.what_if.handle(self.what_if.show)
        elif self.tabs.selected_index == PEAKS:
            self.peaks.handle(self.peaks.refresh)
        elif before in (WHAT_IF, PEAKS):
            self.review.handle(self.review.show)

    def _open_clicked(self, substation: str, time: pd.Timestamp) -> None:
        if self.tabs.selected_index not in (WHAT_IF, PEAKS):
            self.review.handle(lambda: self.review.open_at(substation, time))

    def _list_decisions(self) -> None:
        self.decisions.refresh()
        unplaced = len(self.session.result.unplaced)
        self.tabs.set_title(DECISIONS, _TITLES[DECISIONS] + (f" ({unplaced:,} unplaced)" if unplaced else ""))

    def _follow_threshold(self) -> None:
        self.review.queue.refresh()
        self.review.queue.move_to(self.review.queue.current)
        self.review.describe()
        self.what_if.describe()
        self._list_decisions()

    def _ipython_display_(self) -> None:
        display(self.widget)
