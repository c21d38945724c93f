"""Small pieces that the workbench's panels share."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from html import escape
from typing import Any

import ipywidgets as widgets
import pandas as pd

from lsc_helpers.figures.series import local_clock
from lsc_helpers.figures.theme import VERMILION
from lsc_helpers.runtime.errors import OUT_OF_MEMORY, LscError
from lsc_helpers.study.time import STAMP

CLOCK_FORMAT = "%Y-%m-%d %H:%M"


def sized(width: str) -> dict[str, Any]:
    """Options for a widget whose label is never cut short."""
    return {"layout": {"width": width}, "style": {"description_width": "initial"}}


def row(*children: widgets.Widget) -> widgets.HBox:
    return widgets.HBox(children, layout={"flex_flow": "row wrap", "align_items": "center", "grid_gap": "2px 10px"})


class Panel:
    """Controls whose handlers run one at a time, and show any mistake in `message`."""

    widget: widgets.Widget

    def __init__(self) -> None:
        self.message = widgets.HTML()
        self.buttons: dict[str, widgets.Button] = {}
        self._busy, self._error = False, ""

    @contextmanager
    def quietly(self) -> Iterator[None]:
        """Set controls from code without setting off their handlers."""
        was_busy, self._busy = self._busy, True
        try:
            yield
        finally:
            self._busy = was_busy

    def watch(self, handler: Callable[[], None], *controls: widgets.Widget) -> None:
        for control in controls:
            control.observe(lambda _: self.handle(handler), "value")

    def button(self, label: str, handler: Callable[[], None], style: str = "") -> widgets.Button:
        button = self.buttons[label] = widgets.Button(description=label, button_style=style, layout={"width": "auto"})
        button.on_click(lambda _: self.handle(handler))
        return button

    def handle(self, handler: Callable[[], None]) -> None:
        if self._busy:
            return
        with self.quietly():
            if self.message.value == self._error:
                self.message.value = ""
            try:
                handler()
            # JupyterLab would put an uncaught error in its log console, where nobody looks.
            except (LscError, OSError, MemoryError) as error:
                text = OUT_OF_MEMORY if isinstance(error, MemoryError) else str(error)
                self.message.value = self._error = f'<b style="color: {VERMILION}">{escape(text)}</b>'


def from_clock(clock: pd.Timestamp, timezone: str) -> pd.Timestamp:
    """UTC for a local time that was pointed at and not typed, so that a clock change need not be asked about."""
    return clock.tz_localize(timezone, ambiguous=True, nonexistent="shift_forward").tz_convert("UTC")


def clock_text(time: pd.Timestamp, timezone: str) -> str:
    """Local time, with its offset only in the hour that the clocks repeat. An open end is empty."""
    if pd.isna(time):
        return ""
    is_repeated = pd.isna(local_clock(time, timezone).tz_localize(timezone, ambiguous="NaT"))
    return str(time.tz_convert(timezone).strftime(CLOCK_FORMAT + ("%z" if is_repeated else "")))


def read_clock(text: str, timezone: str, label: str) -> pd.Timestamp:
    """The inverse of `clock_text`, as the UTC start of the half-hour."""
    time = pd.to_datetime(text.strip(), format="ISO8601", errors="coerce")
    if pd.isna(time) or not re.match(r"\d{4}-?\d\d?-?\d", text.strip()) or len(text.strip()) < len("2024-3-5"):
        raise LscError(f"{label}: '{text}' is not a time. Write it like 2024-03-05 09:30.")
    if time.tz is None:
        first, second = (time.tz_localize(timezone, ambiguous=summer, nonexistent="NaT") for summer in (True, False))
        if pd.isna(first):
            raise LscError(f"{label}: the clocks in {timezone} skip {text.strip()}. Give a time before or after.")
        if first != second:
            choices = " or ".join(f"{each:{CLOCK_FORMAT}%z}" for each in sorted([first, second]))
            raise LscError(f"{label}: the clocks repeat {text.strip()}. Add the offset from UTC: {choices}.")
        time = first
    time = time.tz_convert("UTC")
    if time != time.floor(STAMP):
        choices = " or ".join(clock_text(each, timezone) for each in (time.floor(STAMP), time.ceil(STAMP)))
        raise LscError(f"{label}: readings are half-hourly, so give {choices}.")
    return time
