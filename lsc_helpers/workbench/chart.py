"""The workbench's one chart: power, residual and the neighbours' residuals on one time axis."""

from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from lsc_helpers.figures import theme
from lsc_helpers.figures.series import local_clock, panel_axis, series_points, stacked_layout

MOST_NEIGHBOURS = len(theme.PALETTE)
_MAX_POINTS = 3000
_HEADINGS = ["<b>Power</b>", "<b>Residual</b>: measured less expected", "<b>Neighbours' residuals</b>"]
# Each line's colour and panel.
_LINES = {
    "Expected": (theme.EXPECTED, 0),
    "Corrected": (theme.GREEN, 0),
    "Measured": (theme.MEASURED, 0),
    "Residual": (theme.RESIDUAL, 1),
}
_OUTLINE = {"line": {"color": theme.INK, "width": 1, "dash": "dot"}, "fillcolor": "rgba(0,0,0,0)"}
_SHADES: dict[str, dict[str, Any]] = {
    **{
        name: {
            "fillcolor": theme.translucent(colour, 0.2),
            "fillrule": "nonzero",
            "line": {"color": colour, "width": 0.5},
        }
        for name, colour in {"Logged closure": theme.CLOSURE, "Alarm": theme.SHIFT}.items()
    },
    "Under review": _OUTLINE,
    "What-if": _OUTLINE,
}
_NO_LINE = {"visible": False, "x0": 0, "dx": 1, "y": [], "meta": {"thinned_hours": 0}}


class Chart:
    """Its traces and shapes are made once and refilled, since adding them to a live figure is slow."""

    def __init__(self, timezone: str, on_zoom: Callable[[pd.Timestamp, pd.Timestamp], None]) -> None:
        self._timezone, self._on_zoom, self._drawing = timezone, on_zoom, False
        styles = [*_LINES.values(), *((colour, 2) for colour in theme.PALETTE)]
        traces = [
            go.Scatter(
                mode="lines",
                line={"color": colour, "width": 1.2},
                yaxis=panel_axis(panel),
                yhoverformat=".2f",
                showlegend=panel != 1,
                legend="legend2" if panel == 2 else "legend",
            )
            for colour, panel in styles
        ]
        layout = stacked_layout(_HEADINGS, ["MW"] * len(_HEADINGS), timezone)
        layout["legend2"] = {"orientation": "h", "x": 0, "y": 0, "yref": "container", "yanchor": "bottom"}
        shade = {"type": "path", "xref": "x", "yref": "paper", "layer": "below", "showlegend": True}
        layout["shapes"] = [{"name": name, **shade, **style} for name, style in _SHADES.items()]
        self.widget = go.FigureWidget(traces, {**layout, "height": 520})
        self.widget.update_yaxes(fixedrange=True)
        # A double click would reset to whichever period was drawn first.
        buttons = [*theme.CONFIG["modeBarButtonsToRemove"], "resetScale2d"]
        self.widget._config = {
            **theme.CONFIG,
            "doubleClick": False,
            "showTips": False,
            "modeBarButtonsToRemove": buttons,
        }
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
        named = [*((name, lines.get(name)) for name in _LINES), *neighbours.items()]
        named += [("", None)] * (len(self.widget.data) - len(named))
        contents = [{"name": theme.plot_text(name), **self._line(series)} for name, series in named]
        layout: dict[str, Any] = {"xaxis.range": [str(local_clock(edge, self._timezone)) for edge in period]}
        layout |= {"yaxis.title.text": unit, "yaxis2.title.text": unit}
        for place, name in enumerate(_SHADES):
            path = self._path(shades[name]) if name in shades else ""
            layout |= {f"shapes[{place}].path": path, f"shapes[{place}].visible": bool(path)}
        self._drawing = True
        try:
            # Every trace gets every property: the browser resets any that a batched update leaves out.
            self.widget.plotly_update({key: [content[key] for content in contents] for key in contents[0]}, layout)
        finally:
            self._drawing = False
        return float(max(content["meta"]["thinned_hours"] for content in contents))

    def _line(self, series: pd.Series | None) -> dict[str, Any]:
        if series is None or series.isna().all():
            return _NO_LINE
        return {"visible": True, **series_points(series, self._timezone, _MAX_POINTS)}

    def _path(self, periods: pd.DataFrame) -> str:
        """One outline for all the periods. In a path, plotly wants an underscore between date and time."""
        edges = (local_clock(periods[edge], self._timezone).dt.strftime("%Y-%m-%d_%H:%M") for edge in ("start", "end"))
        return "".join(f"M{start},0L{start},1L{end},1L{end},0Z" for start, end in zip(*edges, strict=True))

    def _zoomed(self, _: object, edges: tuple[str, str] | None) -> None:
        if edges and not self._drawing:
            self._on_zoom(*map(pd.Timestamp, edges))
