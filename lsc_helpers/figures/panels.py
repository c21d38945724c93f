"""Panels stacked on one time axis."""

from collections.abc import Sequence
from typing import Any

from lsc_helpers.figures.series import time_title

_PANEL_PIXELS = 140
_FRAME_PIXELS = 100
_GAP = 0.2


def panel_axis(panel: int) -> str:
    """The `yaxis` of a trace in a panel, counted from 0 at the top."""
    return f"y{panel + 1}" if panel else "y"


def stacked_layout(headings: Sequence[str], units: Sequence[str], timezone: str) -> dict[str, Any]:
    """A layout with one panel per heading. Headings are plotly text, so put users' names in `plot_text`."""
    count = len(headings)
    layout: dict[str, Any] = {
        "height": _FRAME_PIXELS + _PANEL_PIXELS * count,
        "hovermode": "x",
        "xaxis": {"type": "date", "title": {"text": time_title(timezone)}, "anchor": panel_axis(count - 1)},
        "annotations": [],
    }
    for panel, (heading, unit) in enumerate(zip(headings, units, strict=True)):
        bottom, top = 1 - (panel + 1) / count, 1 - (panel + _GAP) / count
        axis = {"domain": [round(bottom, 3), round(top, 3)], "title": {"text": unit}}
        layout[panel_axis(panel).replace("y", "yaxis")] = axis
        place = {"xref": "paper", "yref": "paper", "x": 0, "y": round(top, 3), "xanchor": "left", "yanchor": "bottom"}
        layout["annotations"].append({"text": heading, "showarrow": False, **place})
    return layout
