"""Work through the marked peaks, and sign each."""

from collections.abc import Callable
from functools import partial
from html import escape

import ipywidgets as widgets
import pandas as pd

from lsc_helpers.history.bridge import peak_bridge
from lsc_helpers.history.signing import peak_ids, record_peak
from lsc_helpers.runtime.errors import LscError
from lsc_helpers.workbench.controls import Panel, row, sized
from lsc_helpers.workbench.entry import typed_size
from lsc_helpers.workbench.form import AUTHOR, PEAK_BOXES, PEAK_MW, REASON, Form
from lsc_helpers.workbench.viewer import Viewer

ACCEPT, SET, CLEAR = "Accept peak", "Set peak", "Clear peak"


class Peaks(Panel):
    def __init__(self, viewer: Viewer, author: Callable[[], str]) -> None:
        super().__init__()
        self.viewer, self.session, self._author = viewer, viewer.session, author
        self.marked_only = widgets.Checkbox(True, description="Marked only", indent=False, **sized("10em"))
        self.listing = widgets.Select(rows=4, layout={"width": "99%"})
        self.working = widgets.HTML()
        actions = {ACCEPT: "primary", SET: "", CLEAR: ""}
        self.form = Form([], actions, lambda *click: self.handle(partial(self._act, *click)), PEAK_BOXES)
        self.widget = widgets.VBox([row(self.marked_only, self.message), self.listing, self.form, self.working])
        self.watch(self.refresh, self.marked_only)
        self.watch(self._show, self.listing)

    def refresh(self, stay_at: int = 0) -> None:
        """List the peaks, which waits until the tab is opened, since a fleet's take a while."""
        self.session.catch_up()
        peaks = self.session.result.peaks
        self._peaks = peaks[peaks.review != ""] if self.marked_only.value else peaks
        labels = [
            f"{self.viewer.labels[peak.substation]}, {peak.season} {peak.year}: {peak.current_peak:,.4g} "
            f"({peak.review or peak.status})"
            for peak in self._peaks.itertuples()
        ]
        with self.quietly():
            self.listing.options = list(zip(labels, peak_ids(self._peaks), strict=True))
            self.listing.index = min(stay_at, len(labels) - 1) if labels else None
        self._show()

    @property
    def peak(self) -> pd.DataFrame:
        return self._peaks[peak_ids(self._peaks) == self.listing.value]

    def _show(self) -> None:
        self.working.value = "No peak is marked."
        self.form.fill({PEAK_MW: "", REASON: "", AUTHOR: self._author()})
        for peak in self.peak.itertuples():
            steps = peak_bridge(self.session.result.history, self.peak)
            self.working.value = "<br>".join(
                escape(f"{step.step.capitalize()} {step.id}: {step.mw:,.3f}") for step in steps.itertuples()
            )
            self.viewer.look_around(peak.substation, peak.current_time)

    def _act(self, action: str, texts: dict[str, str]) -> None:
        if self.peak.empty:
            raise LscError("There is no peak to decide on. Untick Marked only to list them all.")
        if (action == SET) != bool(texts[PEAK_MW].strip()):
            raise LscError(f"{PEAK_MW}: fill this in to set a peak, and leave it empty to accept or clear one.")
        mw, name = typed_size(texts[PEAK_MW], PEAK_MW) if action == SET else None, self.listing.value
        author = texts[AUTHOR].strip() or self._author()
        record_peak(self.session.study, self.peak, mw, texts[REASON], author, clears=action == CLEAR)
        self.refresh(self.listing.index)
        self.message.value = escape(f"Saved {name}.")
