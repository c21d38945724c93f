"""Estimates with their intervals, one row per label."""

from collections.abc import Mapping, Sequence
from textwrap import wrap
from typing import Any

import numpy as np
import plotly.graph_objects as go

from lsc_helpers.evaluation.intervals import Estimate
from lsc_helpers.figures.theme import GREY, INK, PALETTE, plot_text

_FRAME_PIXELS = 120
_ROW_PIXELS = 22
_SERIES_PIXELS = 12
_SPREAD = 0.6
_LONGEST_LINE = 18


def interval_figure(
    series: Mapping[str, Mapping[str, Estimate]],
    title: str,
    spec: str = ".2f",
    bar: float | None = None,
    log_from: float | None = None,
) -> go.Figure:
    """A dot and a whisker for each estimate, given as {series: {row label: estimate}}.

    A line break in a label is kept. `spec` formats the axis, and `bar` draws a dashed line, such as a target.
    log_from: use a log axis, and draw anything smaller than this at it.
    """
    labels = list(dict.fromkeys(label for estimates in series.values() for label in estimates))
    traces = []
    for place, (name, estimates) in enumerate(series.items()):
        value, low, high = np.array(list(estimates.values()), float).reshape(-1, 3).T.clip(log_from or -np.inf)
        offset = _SPREAD * ((place + 0.5) / len(series) - 0.5)
        colour = GREY if name == "Published" else PALETTE[place % len(PALETTE)]
        traces.append(
            go.Scatter(
                name=plot_text(name),
                x=value,
                y=[labels.index(label) + offset for label in estimates],
                mode="markers",
                cliponaxis=False,
                marker={"color": colour, "size": 9, "symbol": ["circle", "diamond", "square"][place % 3]},
                error_x={"array": _reach(value, high), "arrayminus": _reach(low, value), "width": 0, "color": colour},
                hovertext=[f"{plot_text(label)}: {estimate:{spec}}" for label, estimate in estimates.items()],
                hoverinfo="text+name",
            )
        )
    layout = {
        "height": _FRAME_PIXELS + (_ROW_PIXELS + _SERIES_PIXELS * len(series)) * len(labels),
        "xaxis": {"title": {"text": title}, "tickformat": spec, "rangemode": "tozero"},
        "yaxis": row_axis(labels),
        "showlegend": len(series) > 1,
    }
    figure = go.Figure(traces, layout)
    if log_from:
        figure.update_xaxes(type="log", tickformat="~g", dtick="D2")
    if bar is not None:
        line = {"color": INK, "dash": "dash", "width": 1}
        figure.add_shape(type="line", x0=bar, x1=bar, y0=0, y1=1, yref="paper", line=line)
    return figure


def row_axis(labels: Sequence[str]) -> dict[str, Any]:
    """A y axis that names rows 0, 1, ... from the top, in lines short enough for a phone."""
    lines = [[line for part in label.split("\n") for line in wrap(part, _LONGEST_LINE)] for label in labels]
    return {
        "tickvals": list(range(len(labels))),
        "ticktext": ["<br>".join(map(plot_text, label[:2])) + ("…" if len(label) > 2 else "") for label in lines],
        "range": [len(labels) - 0.5, -0.5],
        "zeroline": False,
    }


def _reach(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """A whisker's length. One without an end is not drawn; its hover text says so."""
    with np.errstate(invalid="ignore"):
        return np.nan_to_num(high - low, posinf=0).clip(0)
