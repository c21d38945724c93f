"""Pick a substation, a period, a detector and a threshold, and see them on the chart."""

from collections.abc import Callable
from datetime import date
from functools import partial
from html import escape

import ipywidgets as widgets
import numpy as np
import pandas as pd

from lsc_helpers.figures.readings import substation_labels
from lsc_helpers.figures.series import local_clock
from lsc_helpers.figures.shift import shift_window
from lsc_helpers.pages.prose import count
from lsc_helpers.shifts.tables import Shifts
from lsc_helpers.study.time import STAMP
from lsc_helpers.workbench.chart import MOST_NEIGHBOURS, Chart, Row
from lsc_helpers.workbench.controls import Panel, from_clock, row, sized
from lsc_helpers.workbench.session import SCREEN, Session

_DAY = pd.Timedelta("1D")
_LENGTHS = {"Day": 1, "Week": 7, "Month": 31, "Year": 366}
# A shift with no end has one edge to look at.
_OPEN_MARGIN = 30 * _DAY
_THRESHOLD_STEP = 0.05


class Viewer(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, study = session, session.study
        self.labels = substation_labels(study)
        self.record = (study.times[0], study.times[-1] + STAMP)
        self.period = (study.times[0], min(study.times[0] + _LENGTHS["Month"] * _DAY, self.record[1]))
        self.on_new_threshold: Callable[[], None] = lambda: None
        self.on_click: Callable[[str, pd.Timestamp], None] = lambda *_: None
        self.heading = ""
        self._marked: dict[str, Shifts] = {}
        self._changed_readings = pd.DataFrame()
        self._typed_day: date | None = None

        self.chart = Chart(study.timezone, self._zoom, lambda name, clock: self.on_click(name, self._from_clock(clock)))
        options = list(zip(self.labels, study.ids, strict=True))
        self.substation = widgets.Dropdown(options=options, description="Substation", **sized("16em"))
        self.first_day = widgets.DatePicker(description="From", **sized("13em"))
        self.detector = widgets.Dropdown(options=list(session.thresholds), description="Detector", **sized("24em"))
        self.threshold = widgets.FloatSlider(
            step=_THRESHOLD_STEP, description="Threshold", continuous_update=False, **sized("26em")
        )
        self.watch(self.draw, self.substation)
        self.watch(self._go_to_day, self.first_day)
        self.watch(self._change_detector, self.detector)
        self.watch(self._change_threshold, self.threshold)
        moves = [
            self.button("Earlier", lambda: self._slide(-1)),
            self.button("Later", lambda: self._slide(1)),
            *(self.button(label, partial(self._resize, days * _DAY)) for label, days in _LENGTHS.items()),
            self.button("All", lambda: self._show_period(*self.record)),
        ]
        self.widget = widgets.VBox(
            [
                row(self.substation, self.first_day, widgets.HBox(moves)),
                self.message.add_class("lsc-status"),
                self.chart,
            ]
        )
        self.alarm_controls = row(self.detector, self.threshold)
        self._fit_slider()

    def focus(self, label: str, shift: Shifts, changed_readings: pd.DataFrame | None = None) -> None:
        """Go to one shift, outline it as `label`, and show any readings that a what-if changed."""
        self._marked, self._typed_day = {label: shift}, None
        self._changed_readings = pd.DataFrame() if changed_readings is None else changed_readings
        if len(shift):
            event = shift.events.iloc[0]
            start, end = shift_window(event.start, event.end, self.session.study)
            if pd.isna(event.end) and end - event.start > 2 * _OPEN_MARGIN:
                start, end = event.start - _OPEN_MARGIN, event.start + _OPEN_MARGIN
            self.period = self._within_record(start, end)
            with self.quietly():
                self.substation.value = shift.legs.substation.iloc[shift.legs.mw.argmin()]
        self.draw()

    def look_around(self, substation: str, time: pd.Timestamp) -> None:
        """Go to the fortnight around one reading."""
        self._marked, self._changed_readings, self._typed_day = {}, pd.DataFrame(), None
        with self.quietly():
            self.substation.value = substation
        self._show_period(time - 7 * _DAY, time + 7 * _DAY)

    def shows(self, shift: Shifts) -> bool:
        """Whether some of the shift is on the chart."""
        return bool(len(self._in_view(shift.timed_legs(), self.substation.value)))

    def draw(self) -> None:
        """The chosen substation, with the others of the marked shift if it is one of them."""
        session, name, roles = self.session, self.substation.value, self._roles()
        roles = roles if name in roles else {name: ""}
        session.look_at(roles)
        alarms = session.alarms
        periods = {label: shifts.timed_legs() for label, shifts in {"Alarm": alarms, **self._marked}.items()}
        periods["Logged closure"] = session.closures
        rows = {each: self._row(each, role, periods) for each, role in roles.items()}
        around = [other for other in session.neighbours(name) if other not in roles]
        neighbours = [self._row(other, "", {}) for other in around[:MOST_NEIGHBOURS]]
        hours = self.chart.draw(self.period, list(rows.values()), neighbours)
        with self.quietly():
            self.first_day.value = self._typed_day or local_clock(self.period[0], session.study.timezone).date()
        self.message.value = (
            f"{self.heading} <b>{count(len(alarms), 'alarm')}</b>: {(alarms.legs.substation == name).sum():,} at "
            f"{escape(self.labels[name])}, {len(rows[name].shades['Alarm']):,} in view. {session.study.timezone} time."
            + (f" Thinned to {hours:g}-hour extremes: drag to zoom." if hours else "")
            + (f" {MOST_NEIGHBOURS} of {len(around)} neighbours." if len(around) > MOST_NEIGHBOURS else "")
        )

    def _roles(self) -> dict[str, str]:
        """What each substation of the marked shift did: the donor first, then the largest receiver."""
        units = self.session.study.substations.unit
        legs = [leg for shift in self._marked.values() for leg in shift.legs.itertuples()]
        return {
            leg.substation: f"{'donor, lost' if leg.mw < 0 else 'receiver, gained'} {abs(leg.mw):,.2f} "
            + units[leg.substation]
            for leg in sorted(legs, key=lambda leg: (leg.mw > 0, -leg.mw))
        }

    def _row(self, name: str, role: str, periods: dict[str, pd.DataFrame]) -> Row:
        session, rows = self.session, slice(*self.period)
        measured = self._changed_readings.get(name, session.study.power[name]).loc[rows]
        power = {"Measured": measured, "Expected": session.expected[name].loc[rows]}
        if periods and session.detector == SCREEN and self._changed_readings.empty:
            corrected = session.corrected(name).loc[rows]
            power["Corrected"] = corrected.where(corrected != measured)
        shades = {label: self._in_view(table, name) for label, table in periods.items()}
        return Row(name, self.labels[name], role, session.study.substations.unit[name], power, shades)

    def _in_view(self, periods: pd.DataFrame, name: str) -> pd.DataFrame:
        own = periods[periods.substation == name].fillna({"end": self.record[1]})
        return own[(own.end > self.period[0]) & (own.start < self.period[1])]

    def _within_record(self, start: pd.Timestamp, end: pd.Timestamp) -> tuple[pd.Timestamp, pd.Timestamp]:
        length = min(max(end - start, 4 * STAMP), self.record[1] - self.record[0])
        start = min(max(start, self.record[0]), self.record[1] - length)
        return start.floor(STAMP), (start + length).ceil(STAMP)

    def _show_period(self, start: pd.Timestamp, end: pd.Timestamp) -> None:
        self.period = self._within_record(start, end)
        self.draw()

    def _slide(self, direction: int) -> None:
        """By the local clock, so that days go on starting at midnight."""
        start, end = (local_clock(edge, self.session.study.timezone) for edge in self.period)
        self._typed_day, step = None, direction * (end - start)
        self._show_period(self._from_clock(start + step), self._from_clock(end + step))

    def _resize(self, length: pd.Timedelta) -> None:
        midnight = pd.Timestamp(self._typed_day or local_clock(self.period[0], self.session.study.timezone).date())
        start = max(self._from_clock(midnight), self.record[0])
        self._show_period(start, min(self._from_clock(midnight + length), self.record[1]))

    def _go_to_day(self) -> None:
        # A year that is still being typed, such as 0202, is not yet a request.
        if (
            self.first_day.value is not None
            and self.record[0].year - 1 <= self.first_day.value.year <= self.record[1].year
        ):
            first, last = (local_clock(edge, self.session.study.timezone) for edge in self.period)
            start = pd.Timestamp(self.first_day.value)
            # A long period may have to begin earlier to fit, and the typed day is kept for the next length.
            self._typed_day = (
                self.first_day.value if self.record[0] <= self._from_clock(start) < self.record[1] else None
            )
            self._show_period(self._from_clock(start), self._from_clock(start + (last - first)))

    def _zoom(self, start: pd.Timestamp, end: pd.Timestamp) -> None:
        self._typed_day = None
        self.handle(lambda: self._show_period(self._from_clock(start), self._from_clock(end)))

    def _from_clock(self, clock: pd.Timestamp) -> pd.Timestamp:
        return from_clock(clock, self.session.study.timezone)

    def _change_detector(self) -> None:
        self.session.detector = self.detector.value
        self._fit_slider()
        self.draw()

    def _change_threshold(self) -> None:
        self.session.set_threshold(self.threshold.value)
        self.on_new_threshold()
        self.draw()

    def _fit_slider(self) -> None:
        scores = np.r_[self.session.candidates.events.score.dropna(), self.session.threshold]
        with self.quietly(), self.threshold.hold_trait_notifications():
            self.threshold.min, self.threshold.max = np.floor(scores.min()), np.floor(scores.max()) + 1
            self.threshold.value = self.session.threshold
