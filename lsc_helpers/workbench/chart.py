"""The workbench's chart: a row for each substation, with its power on the left and its residual on the right."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import plotly.io as pio
from anywidget import AnyWidget
from plotly.offline import get_plotlyjs
from traitlets import Unicode

from lsc_helpers.figures import theme
from lsc_helpers.figures.series import local_clock, series_points

MOST_NEIGHBOURS = len(theme.PALETTE)
_MAX_POINTS = 1500
# In pixels. The chart and the controls fit a window 800 high, unless a shift has over four substations.
_HEIGHT, _LEAST_ROW, _HEADING, _MARGIN = 340, 68, 20, {"l": 40, "r": 8, "t": 26, "b": 38}
_COLUMNS = ([0, 0.55], [0.61, 1])
_POWER_COLOURS = {"Expected": theme.EXPECTED, "Corrected": theme.GREEN, "Measured": theme.MEASURED}
_SHADE_COLOURS = {"Logged closure": theme.CLOSURE, "Alarm": theme.SHIFT}
_OUTLINE = {"line": {"color": theme.INK, "width": 1, "dash": "dot"}}
# A double click would reset to whichever period was drawn first, and the mode bar would hide the headings.
_CONFIG = {**theme.CONFIG, "doubleClick": False, "showTips": False, "displayModeBar": False}


@dataclass(frozen=True)
class Row:
    """One substation. `power` has some of the lines in `_POWER_COLOURS`, and each of `shades` a start and an end."""

    substation: str
    label: str
    role: str
    unit: str
    power: Mapping[str, pd.Series]
    shades: Mapping[str, pd.DataFrame]

    @property
    def residual(self) -> pd.Series:
        return self.power["Measured"] - self.power["Expected"]


class Chart(AnyWidget):
    """Its state is the whole figure. Plotly's own widget sends only changes, which a late or reloaded view misses."""

    _esm = Path(__file__).with_suffix(".js")
    library = Unicode().tag(sync=True)
    figure = Unicode("{}").tag(sync=True)

    def __init__(
        self,
        timezone: str,
        on_zoom: Callable[[pd.Timestamp, pd.Timestamp], None],
        on_click: Callable[[str, pd.Timestamp], None],
    ) -> None:
        super().__init__(library=get_plotlyjs())
        self._timezone, self._on_zoom, self._on_click = timezone, on_zoom, on_click
        self.on_msg(lambda _, content, __: self.receive(content))

    def receive(self, content: Mapping[str, Any]) -> None:
        """What the analyst did in the browser, in local clock time."""
        if "zoom" in content:
            self._on_zoom(*map(pd.Timestamp, content["zoom"]))
        elif "click" in content:
            self._on_click(content["click"][0], pd.Timestamp(content["click"][1]))

    def draw(self, period: tuple[pd.Timestamp, pd.Timestamp], rows: Sequence[Row], neighbours: Sequence[Row]) -> float:
        """Returns the span in hours that the lines were thinned to."""
        counts = len(rows), len(rows) + bool(neighbours)
        height = max(_HEIGHT, counts[1] * _LEAST_ROW)
        layout: dict[str, Any] = {
            "template": pio.templates["lsc"].to_plotly_json(),
            "height": height,
            "margin": {**_MARGIN, "autoexpand": False},
            "font": {"size": 11},
            "hovermode": "x",
            "annotations": [],
            "shapes": [],
        }
        traces: list[dict[str, Any]] = []

        def panel(column: int, place: int, heading: str) -> dict[str, str]:
            number = len(layout["annotations"]) + 1
            axes = {"xaxis": ("x", "x2")[column], "yaxis": f"y{number}" if number > 1 else "y"}
            top = 1 - place / counts[column] - _HEADING / (height - _MARGIN["t"] - _MARGIN["b"])
            domain = [1 - (place + 1) / counts[column], top]
            layout["yaxis" + axes["yaxis"][1:]] = {"domain": domain, "anchor": axes["xaxis"], "fixedrange": True}
            corner = {"x": _COLUMNS[column][0], "y": top, "xanchor": "left", "yanchor": "bottom"}
            layout["annotations"].append(
                {"text": heading, "showarrow": False, "xref": "paper", "yref": "paper", **corner}
            )
            return axes

        for place, row in enumerate(rows):
            label = theme.plot_text(row.label)
            left = panel(0, place, f"<b>{label}</b> {row.role or f'power, {row.unit}'}")
            right = panel(1, place, f"{label}: measured less expected, {row.unit}")
            for name, colour in _POWER_COLOURS.items():
                if name in row.power and row.power[name].notna().any():
                    traces.append(self._line(row, row.power[name], name, colour) | left | {"legendgroup": name})
            traces.append(self._line(row, row.residual, "Residual", theme.RESIDUAL) | right)
            for name, periods in row.shades.items():
                layout["shapes"] += [self._shade(name, periods, axes) for axes in (left, right) if len(periods)]
        if neighbours:
            axes = panel(1, len(rows), "Other neighbours' residuals: point for names")
            traces += [
                self._line(row, row.residual, theme.plot_text(row.label), colour) | axes
                for row, colour in zip(neighbours, theme.PALETTE, strict=False)
            ]
        listed = {None}
        for item in [*traces, *layout["shapes"]]:
            item["showlegend"] = item.get("legendgroup") not in listed
            listed.add(item.get("legendgroup"))
        span = [str(local_clock(edge, self._timezone)) for edge in period]
        time_axis = {"type": "date", "range": span, "anchor": "free", "position": 0}
        layout["xaxis"] = {**time_axis, "domain": _COLUMNS[0]}
        layout["xaxis2"] = {**time_axis, "domain": _COLUMNS[1], "matches": "x"}
        self.figure = pio.json.to_json_plotly({"data": traces, "layout": layout, "config": _CONFIG})
        return float(max(trace["meta"]["thinned_hours"] for trace in traces))

    def _line(self, row: Row, series: pd.Series, name: str, colour: str) -> dict[str, Any]:
        points = series_points(series, self._timezone, _MAX_POINTS)
        points |= {"y": points["y"].astype(float).round(4), "meta": {**points["meta"], "substation": row.substation}}
        return {"name": name, "mode": "lines", "line": {"color": colour, "width": 1.1}, "yhoverformat": ".2f", **points}

    def _shade(self, name: str, periods: pd.DataFrame, axes: Mapping[str, str]) -> dict[str, Any]:
        """One outline for all the periods. In a path, plotly wants an underscore between date and time."""
        edges = (local_clock(periods[edge], self._timezone).dt.strftime("%Y-%m-%d_%H:%M") for edge in ("start", "end"))
        path = "".join(f"M{start},0L{start},1L{end},1L{end},0Z" for start, end in zip(*edges, strict=True))
        style: dict[str, Any] = _OUTLINE
        if colour := _SHADE_COLOURS.get(name):
            fill = {"fillcolor": theme.translucent(colour, 0.15), "fillrule": "nonzero"}
            style = {**fill, "line": {"color": colour, "width": 0.5}}
        place = {"xref": axes["xaxis"], "yref": f"{axes['yaxis']} domain", "layer": "below"}
        return {"type": "path", "path": path, "name": name, "legendgroup": name, **place, **style}
