"""Cards, and the set of labels made from them."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from lsc_helpers.experiments.labelling.excess import MARGIN, CardExcess
from lsc_helpers.figures.series import panel_axis, stacked_layout
from lsc_helpers.figures.theme import BLUE, CLOSURE, GREY, ORANGE, translucent
from lsc_helpers.study.time import HOUR


def cards_figure(cards: Mapping[str, CardExcess]) -> go.Figure:
    """One panel per heading, all on one scale: the excess power of each series, with the logged closure shaded."""
    layout = stacked_layout(list(cards), ["Excess, MW"] * len(cards), "UTC")
    layout["xaxis"] |= {"type": "linear", "title": {"text": "Hours from the logged close"}, "zeroline": False}
    layout |= {"height": 100 + 180 * len(cards), "shapes": []}
    traces: list[go.Scatter] = []
    for panel, measured in enumerate(cards.values()):
        axis = panel_axis(panel)
        sides = len(measured.card.sides)
        lines = [("Side A", BLUE), ("Side B", ORANGE)][:sides] + [("Neighbours", GREY)] * len(measured.card.columns)
        for place, excess in reversed(list(enumerate(measured.excess.T.astype("float32")))):
            name, colour = lines[place]
            line = {"width": 1.8 if place < sides else 0.7, "color": colour}
            listed = any(trace.name == name for trace in traces)
            legend = {"name": name, "legendgroup": name, "showlegend": not listed, "legendrank": place + 1}
            points = {"x0": -MARGIN / HOUR, "dx": 1 / HOUR, "y": excess, "yhoverformat": ".2f", "yaxis": axis}
            traces.append(go.Scatter(mode="lines", line=line, **legend, **points))
        span = {"x0": 0, "x1": measured.card.stamps / HOUR, "y0": 0, "y1": 1, "yref": f"{axis} domain"}
        layout["shapes"].append(
            {"fillcolor": translucent(CLOSURE, 0.2), "line": {"width": 0}, "layer": "below", **span}
        )
        if panel:
            layout[axis.replace("y", "yaxis")]["matches"] = "y"
    return go.Figure(traces, layout)


def labelled_set_figure(events: pd.DataFrame) -> go.Figure:
    """Each labelled shift by its duration and its share of the receiving load."""
    traces = [
        go.Scatter(
            name=name,
            x=np.asarray(rows.stamps / HOUR),
            y=np.asarray(rows.share_of_receiving),
            customdata=np.asarray(rows.moved_mw),
            mode="markers",
            marker={"color": colour, "symbol": symbol, "size": 9},
            hovertemplate="%{customdata:.2f} MW for %{x} hours, %{y:.0%} of the receiving load",
        )
        for name, rows, colour, symbol in (
            ("Scores detectors", events[~events.dont_care], BLUE, "circle"),
            ("Don't care", events[events.dont_care], GREY, "circle-open"),
        )
    ]
    hours = {"title": {"text": "Duration, hours"}, "type": "log", "tickvals": [2, 6, 24, 72, 168, 720]}
    shares = {"title": {"text": "Share of the receiving load"}, "type": "log", "tickformat": ".0%"}
    ticks = {"tickvals": [0.01, 0.05, 0.1, 0.25, 0.5, 1, 2]}
    return go.Figure(traces, {"xaxis": hours, "yaxis": {**shares, **ticks}, "showlegend": True})
