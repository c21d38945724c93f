"""The one figure theme. Colours are Okabe and Ito's, which stay distinct under the common forms of colour blindness."""

from html import escape
from typing import Any

import plotly.graph_objects as go
import plotly.io as pio

BLUE = "#0072B2"
ORANGE = "#E69F00"
GREEN = "#009E73"
VERMILION = "#D55E00"
SKY = "#56B4E9"
PURPLE = "#CC79A7"
GREY = "#7A828A"
INK = "#1F2933"
GRID = "#E6E9EC"
PALETTE = [BLUE, ORANGE, GREEN, VERMILION, SKY, PURPLE, GREY, INK]

MEASURED, EXPECTED, RESIDUAL = BLUE, ORANGE, INK
NORMAL, CURRENT = GREEN, PURPLE
SHIFT, CLOSURE = VERMILION, SKY

# `showSendToCloud` is the "Share chart" button, which would upload the readings.
CONFIG: dict[str, Any] = {
    "showSendToCloud": False,
    "displaylogo": False,
    "responsive": True,
    "modeBarButtonsToRemove": ["select2d", "lasso2d", "autoScale2d"],
}

_AXIS = {
    "gridcolor": GRID,
    "zerolinecolor": "#B8BFC6",
    "automargin": True,
    "ticklabelstandoff": 4,
    "title": {"standoff": 8, "font": {"size": 13}},
}
_LAYOUT: dict[str, Any] = {
    "font": {"family": "system-ui, sans-serif", "size": 13, "color": INK},
    "colorway": PALETTE,
    "colorscale": {"sequential": "Cividis"},
    "paper_bgcolor": "white",
    "plot_bgcolor": "white",
    "margin": {"l": 10, "r": 10, "t": 30, "b": 10},
    "legend": {"orientation": "h", "x": 0, "y": 1, "yref": "container", "yanchor": "top"},
    "hoverlabel": {"namelength": -1},
    "xaxis": _AXIS,
    "yaxis": _AXIS,
}
pio.templates["lsc"] = go.layout.Template(layout=_LAYOUT)
pio.templates.default = "lsc"
pio.renderers["plotly_mimetype"].config = CONFIG


def plot_text(text: object) -> str:
    """A user's text for a trace name, label or hover, where plotly would read tags and `%{...}` in it."""
    return escape(str(text), quote=False).replace("%{", "%&#123;").replace("$", "&#36;")


def translucent(colour: str, opacity: float) -> str:
    """A `#RRGGBB` colour for bands and shading."""
    red, green, blue = bytes.fromhex(colour.removeprefix("#"))
    return f"rgba({red},{green},{blue},{opacity})"
