"""An IPython extension for the report's kernel. A page has no Python behind it, so a FigureWidget becomes a figure."""

import json
from collections.abc import Iterator
from typing import Any

from IPython.display import display, update_display

import lsc_helpers.runtime.quick_start  # noqa: F401
from lsc_helpers.pages.blocks import PLOTLY_TYPE


def load_ipython_extension(shell: Any) -> None:
    drawn: dict[str, Any] = {}

    def draw(widget: Any) -> None:
        for figure in _figures_in(widget):
            drawn[display(_bundle(figure), raw=True, display_id=True).display_id] = figure

    def redraw(_: object) -> None:
        """A widget may be filled after it is displayed."""
        for display_id, figure in drawn.items():
            update_display(_bundle(figure), raw=True, display_id=display_id)

    shell.display_formatter.ipython_display_formatter.for_type_by_name("ipywidgets.widgets.widget", "Widget", draw)
    shell.events.register("post_run_cell", redraw)


def _figures_in(widget: Any) -> Iterator[Any]:
    if hasattr(widget, "to_plotly_json"):
        yield widget
    for child in getattr(widget, "children", ()):
        yield from _figures_in(child)


def _bundle(figure: Any) -> dict[str, Any]:
    return {PLOTLY_TYPE: json.loads(figure.to_json())}
