"""Inject a made-up transfer with sliders, and see whether the screen catches it."""

from html import escape

import ipywidgets as widgets
import numpy as np
import pandas as pd

from lsc_helpers.figures.series import local_clock
from lsc_helpers.figures.shift import UNMETERED, shift_labels
from lsc_helpers.runtime.errors import LscError
from lsc_helpers.shifts.injection import Route, make_injection
from lsc_helpers.study.time import DAY, HOUR, STAMP
from lsc_helpers.workbench.controls import Panel, clock_text, from_clock, row, sized
from lsc_helpers.workbench.session import SCREEN, WhatIfResult
from lsc_helpers.workbench.viewer import Viewer

_HOURS = (2, 4, 6, 12)
_DAYS = (1, 2, 3, 5, 7, 14, 30, 60)


class WhatIf(Panel):
    def __init__(self, viewer: Viewer) -> None:
        super().__init__()
        self.viewer, self.session, study = viewer, viewer.session, viewer.session.study
        self._trial: WhatIfResult | None = None
        self._clock = local_clock(study.times[[0, len(study.times) // 2, -1]], study.timezone)
        lengths = {f"{hours} hours": hours * HOUR for hours in _HOURS}
        lengths |= {f"{length} day{'s' if length > 1 else ''}": length * DAY for length in _DAYS}
        slider = {"continuous_update": False, **sized("26em")}
        self.donor = widgets.Dropdown(options=viewer.substation.options, description="Donor", **sized("19em"))
        self.receiver = widgets.Dropdown(description="Receiver", **sized("19em"))
        # In whole percent, since a slider of fractions reads a typed "10%" as 10.
        self.share = widgets.IntSlider(value=25, min=1, max=100, description="Share of donor's load (%)", **slider)
        self.length = widgets.SelectionSlider(
            options=list(lengths.items()), value=2 * DAY, description="Length", **slider
        )
        self.day = widgets.DatePicker(value=self._clock[1].date(), description="Date", **sized("14em"))
        times = {f"{stamp // HOUR:02}:{stamp % HOUR * 30:02}": stamp for stamp in range(DAY)}
        self.hour = widgets.SelectionSlider(options=list(times.items()), value=9 * HOUR, description="Time", **slider)
        self.watch(self._change_donor, self.donor)
        self.watch(self.show, self.receiver, self.share, self.length, self.day, self.hour)
        self.widget = widgets.VBox(
            [row(self.donor, self.receiver), row(self.share, self.length), row(self.day, self.hour), self.message]
        )
        self._list_receivers()

    def show(self) -> None:
        study, self._trial = self.session.study, None
        start = self._start()
        end = min(start + self.length.value, len(study.times))
        receivers = (study.ids.get_loc(self.receiver.value),) if self.receiver.value else ()
        route = Route(study.ids.get_loc(self.donor.value), receivers, (1.0,) * len(receivers))
        if not (study.power[self.donor.value].iloc[start:end] > 0).any():
            raise LscError("The donor has no load to move then. Choose another donor or day.")
        # With no drift, the same sliders always give the same transfer, and the generator is never felt.
        rng = np.random.default_rng(0)
        injection = make_injection(
            rng, study.power.to_numpy(), route, start, end, self.share.value / 100, drift=0, most_of_donor=1
        )
        self._trial = self.session.try_out(injection)
        self.viewer.focus("What-if", self._trial.truth, self._trial.readings)
        self.describe()

    def describe(self) -> None:
        if self._trial is None:
            return
        study, threshold, found = self.session.study, self.session.thresholds[SCREEN], self._trial.found
        verdict = "<b>missed</b>. No candidate has its start, end and size."
        if self._trial.score_without > threshold:
            verdict = "<b>no verdict</b>. A real shift raises this alarm without it. Choose another date."
        elif len(found):
            score, seen = found.events.score.iloc[0], escape(shift_labels(study, found)[0].removeprefix("1. "))
            verdict = (
                f"<b>{'caught' if score > threshold else 'missed'}</b>, with a score of {score:.2f} against the "
                f"screen's threshold of {threshold:.2f}. It was seen as {seen}."
            )
        event = self._trial.truth.events.iloc[0]
        self.message.value = (
            f"Moving {event.moved_mw:,.2f} MW from {clock_text(event.start, study.timezone)}: {verdict}"
        )

    def _start(self) -> int:
        study, day, (first, _, last) = self.session.study, self.day.value, self._clock
        if day is None or not first <= (clock := pd.Timestamp(day) + self.hour.value * STAMP) <= last:
            raise LscError(f"Date: choose a time from {first:%Y-%m-%d %H:%M} to {last:%Y-%m-%d %H:%M}.")
        return int(study.times.searchsorted(from_clock(clock, study.timezone)))

    def _list_receivers(self) -> None:
        neighbours = self.session.neighbours(self.donor.value)
        with self.quietly():
            self.receiver.options = [*zip(self.viewer.labels[neighbours], neighbours, strict=True), (UNMETERED, "")]
            self.receiver.index = 0

    def _change_donor(self) -> None:
        self._list_receivers()
        self.show()
