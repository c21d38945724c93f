"""The workbench's one chart: power, residual and the neighbours' residuals on one time axis."""

from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from lsc_helpers.figures.panels import panel_axis, stacked_layout
from lsc_helpers.figures.series import local_clock, series_points
from lsc_helpers.figures.theme import (
    CLOSURE,
    CONFIG,
    EXPECTED,
    GREEN,
    GREY,
    MEASURED,
    PALETTE,
    PURPLE,
    RESIDUAL,
    SHIFT,
    plot_text,
    translucent,
)

MOST_NEIGHBOURS = len(PALETTE)
_MAX_POINTS = 3000
_HEADINGS = ["<b>Power</b>", "<b>Residual</b>: measured less expected", "<b>Neighbours' residuals</b>"]
_SHADE_COLOURS = {"Logged closure": CLOSURE, "Alarm": SHIFT, "Under review": GREY, "What-if": PURPLE}
_LINE_STYLES = {
    "Expected": (EXPECTED, 0),
    "Corrected": (GREEN, 0),
    "Measured": (MEASURED, 0),
    "Residual": (RESIDUAL, 1),
}
_SHADE_AXIS = panel_axis(len(_HEADINGS))


class Chart:
    """Its traces are made once and refilled, since adding traces or shapes to a live figure is slow."""

    def __init__(self, timezone: str, on_zoom: Callable[[pd.Timestamp, pd.Timestamp], None]) -> None:
        self._timezone, self._on_zoom, self._drawing = timezone, on_zoom, False
        line = {"mode": "lines", "yhoverformat": ".2f"}
        shade = {"mode": "lines", "fill": "toself", "yaxis": _SHADE_AXIS, "hoverinfo": "skip"}
        traces = [
            *(
                go.Scatter(
                    name=name,
                    fillcolor=translucent(colour, 0.16),
                    line={"color": translucent(colour, 0.5), "width": 1},
                    **shade,
                )
                for name, colour in _SHADE_COLOURS.items()
            ),
            *(
                go.Scatter(
                    name=name,
                    line={"color": colour, "width": 1.2},
                    yaxis=panel_axis(panel),
                    showlegend=panel == 0,
                    **line,
                )
                for name, (colour, panel) in _LINE_STYLES.items()
            ),
            *(
                go.Scatter(line={"color": colour, "width": 1}, yaxis=panel_axis(2), legend="legend2", **line)
                for colour in PALETTE
            ),
        ]
        layout = stacked_layout(_HEADINGS, ["MW"] * len(_HEADINGS), timezone)
        for panel in range(len(_HEADINGS)):
            layout[panel_axis(panel).replace("y", "yaxis")]["fixedrange"] = True
        layout[_SHADE_AXIS.replace("y", "yaxis")] = {"range": [0, 1], "visible": False, "fixedrange": True}
        layout["legend2"] = {"orientation": "h", "x": 0, "y": 0, "yref": "container", "yanchor": "bottom"}
        self.widget = go.FigureWidget(traces, {**layout, "height": 560})
        self.widget._config = {**self.widget._config, **CONFIG}
        self.widget.layout.xaxis.on_change(self._zoomed, "range")

    def draw(
        self,
        period: tuple[pd.Timestamp, pd.Timestamp],
        unit: str,
        lines: Mapping[str, pd.Series],
        neighbours: Mapping[str, pd.Series],
        shades: Mapping[str, pd.DataFrame],
    ) -> float:
        """Refill the chart, and return the span in hours that it was thinned to. `shades` have a start and an end."""
        contents = [
            *(self._shade(shades.get(name)) for name in _SHADE_COLOURS),
            *(self._line(lines.get(name)) for name in _LINE_STYLES),
            *({"name": plot_text(name), **self._line(series)} for name, series in neighbours.items()),
            *[self._line(None)] * MOST_NEIGHBOURS,
        ]
        self._drawing = True
        try:
            with self.widget.batch_update():
                for trace, content in zip(self.widget.data, contents, strict=False):
                    trace.update(content)
                self.widget.layout.xaxis.range = [str(local_clock(edge, self._timezone)) for edge in period]
                self.widget.layout.yaxis.title.text = self.widget.layout.yaxis2.title.text = unit
        finally:
            self._drawing = False
        return float(max(content.get("meta", {}).get("thinned_hours", 0) for content in contents))

    def _line(self, series: pd.Series | None) -> dict[str, Any]:
        if series is None:
            return {"visible": False}
        return {"visible": True, **series_points(series, self._timezone, _MAX_POINTS)}

    def _shade(self, periods: pd.DataFrame | None) -> dict[str, Any]:
        if periods is None or periods.empty:
            return {"visible": False}
        starts, ends = (
            local_clock(periods[edge], self._timezone).dt.strftime("%Y-%m-%d %H:%M") for edge in ("start", "end")
        )
        corners = [time for start, end in zip(starts, ends, strict=True) for time in (start, start, end, end, None)]
        return {"visible": True, "x": corners, "y": [0, 1, 1, 0, None] * len(periods)}

    def _zoomed(self, _: object, edges: tuple[str, str] | None) -> None:
        if edges and not self._drawing:
            self._on_zoom(*map(pd.Timestamp, edges))
