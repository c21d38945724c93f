"""The workbench: one chart, over a tab for reviewing shifts and a tab for what-if transfers."""

from html import escape

import ipywidgets as widgets
from IPython.display import display

from lsc_helpers.study.model import Study
from lsc_helpers.workbench.review import Review
from lsc_helpers.workbench.session import Session
from lsc_helpers.workbench.viewer import Viewer
from lsc_helpers.workbench.what_if import WhatIf


class Workbench:
    def __init__(self, study: Study) -> None:
        self.session = Session(study)
        self.session.prepare_trials()
        self.viewer = Viewer(self.session)
        self.review, self.what_if = Review(self.viewer), WhatIf(self.viewer)
        self.tabs = widgets.Tab([self.review.widget, self.what_if.widget], titles=["Review shifts", "What if"])
        self.tabs.observe(lambda _: self._show_tab(), "selected_index")
        self.viewer.on_new_threshold = self._follow_threshold
        heading = widgets.HTML(f"<b>{escape(study.name)}</b>{' (simulated data)' * study.simulated}")
        self.widget = widgets.VBox([heading, self.viewer.widget, self.tabs])
        self._show_tab()

    def _show_tab(self) -> None:
        panel = self.what_if if self.tabs.selected_index else self.review
        panel.handle(panel.show)

    def _follow_threshold(self) -> None:
        self.review.describe()
        self.what_if.describe()

    def _ipython_display_(self) -> None:
        display(self.widget)
