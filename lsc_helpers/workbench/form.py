"""The review's boxes and buttons.

They are one widget because ipywidgets holds back typed text while the kernel is busy, and sends clicks at once. A
note could then arrive after its click, and a second click after the first had moved on to an unseen shift.
"""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from anywidget import AnyWidget
from traitlets import Dict, List

START, END, DONOR, RECEIVERS, MW, NOTE, AUTHOR = "Start", "End", "Donor", "Receivers", "Moved MW", "Note", "Author"
FIGURE_BOXES = (START, END, DONOR, RECEIVERS, MW)
# By line: the label, what an empty box means, and the width in em.
_BOXES = (
    (
        (START, "2024-03-05 09:30", 12),
        (END, "still in force", 12),
        (DONOR, "unmetered", 11),
        (RECEIVERS, "unmetered", 16),
    ),
    ((MW, "as read", 10), (NOTE, "", 32), (AUTHOR, "", 10)),
)
PEAK_MW, REASON = "Peak", "Reason"
PEAK_BOXES = (((PEAK_MW, "as it is", 10), (REASON, "", 32), (AUTHOR, "", 10)),)


class Form(AnyWidget):
    _esm = Path(__file__).with_suffix(".js")
    _css = Path(__file__).with_suffix(".css")
    boxes: List = List().tag(sync=True)
    names: List = List().tag(sync=True)
    actions = Dict().tag(sync=True)
    shown: "Dict[str, Any]" = Dict({"turn": 0, "values": {}}).tag(sync=True)

    def __init__(
        self,
        names: Sequence[str],
        actions: Mapping[str, str],
        on_action: Callable[[str, dict[str, str]], None],
        lines: Sequence[Sequence[tuple[str, str, int]]] = _BOXES,
    ) -> None:
        """`actions` has each button's style by its label."""
        boxes = [
            [
                {"label": label, "placeholder": empty, "width": width, "suggests": label in (DONOR, RECEIVERS)}
                for label, empty, width in line
            ]
            for line in lines
        ]
        super().__init__(boxes=boxes, names=list(names), actions=dict(actions))
        self._on_action = on_action
        self.has_typing = False
        self.on_msg(lambda _, content, __: self.receive(content))

    def fill(self, values: Mapping[str, str]) -> None:
        self.shown = {"turn": self.shown["turn"] + 1, "values": dict(values)}
        self.has_typing = False

    def receive(self, click: Mapping[str, Any]) -> None:
        """A click from an earlier turn was aimed at something that is no longer on show."""
        if click["turn"] != self.shown["turn"]:
            return
        if "typed" in click:
            self.has_typing = click["typed"]
        else:
            self._on_action(click["action"], click["values"])
