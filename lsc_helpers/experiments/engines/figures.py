"""Figures for the engine models."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from lsc_helpers.figures.series import series_trace, time_title
from lsc_helpers.figures.theme import BLUE, GREEN, GREY, INK, ORANGE, translucent

PUBLISHED, OURS = "Published model", "Our model"
COLOURS = {PUBLISHED: ORANGE, OURS: BLUE}
VERDICT_MARKS = {"engine": "circle", "none": "circle-open", "cannot tell": "x"}


def week_figure(readings: pd.Series, truth: pd.Series, estimates: Mapping[str, pd.Series], timezone: str) -> go.Figure:
    """The meter, and under it each model's estimate over the true output."""
    plot = make_subplots(rows=1 + len(estimates), shared_xaxes=True, vertical_spacing=0.04)
    plot.add_trace(series_trace(readings, timezone, "Meter", INK), 1, 1)
    plot.update_yaxes(title="Meter", row=1)
    for row, (name, estimate) in enumerate(estimates.items(), 2):
        shaded: dict = {"fill": "tozeroy", "fillcolor": translucent(GREY, 0.35), "line": {"width": 0, "shape": "hv"}}
        plot.add_trace(
            series_trace(truth, timezone, "Truth", showlegend=row == 2, legendgroup="truth", **shaded), row, 1
        )
        line = {"width": 1.4, "shape": "hv", "color": COLOURS[name]}
        plot.add_trace(series_trace(estimate, timezone, name, line=line), row, 1)
        plot.update_yaxes(title="Engine (MW)", matches="y2" if row > 2 else None, row=row)
    plot.update_xaxes(title=time_title(timezone), row=1 + len(estimates))
    return plot.update_layout(height=520, hovermode="x")


def profile_figure(profile: pd.Series, true_mw: float, ours_mw: float) -> go.Figure:
    """The published model's log-likelihood by unit size, with the true size and our continuous estimate."""
    drop = profile - profile.max()
    plot = go.Figure(go.Scatter(x=drop.index, y=drop, name=PUBLISHED, mode="lines+markers", line_color=ORANGE))
    for name, size, colour, dash in (("True size", true_mw, GREEN, "solid"), ("Our estimate", ours_mw, BLUE, "dash")):
        if np.isfinite(size):
            plot.add_scatter(
                x=[size] * 2, y=[drop.min(), 0], name=name, mode="lines", line={"color": colour, "dash": dash}
            )
    return plot.update_layout(height=340, xaxis_title="Unit size (MW)", yaxis_title="Log-likelihood, less the best")


def monthly_figure(shares: pd.DataFrame, verdicts: pd.Series) -> go.Figure:
    """`shares` has a row per month, a column per model and any others to compare with. Marks give our verdicts."""
    plot = go.Figure()
    for name, share in shares.items():
        style: dict = {"line": {"color": COLOURS.get(name, GREY), "dash": "solid" if name in COLOURS else "dot"}}
        if name == "Truth":
            style = {"line": {"width": 0}, "fill": "tozeroy", "fillcolor": translucent(GREY, 0.25)}
        plot.add_scatter(x=shares.index, y=share, name=name, mode="lines", **style)
    for verdict, symbol in VERDICT_MARKS.items():
        marked = shares[OURS][verdicts.to_numpy() == verdict]
        marker = {"symbol": symbol, "color": BLUE, "size": 7}
        plot.add_scatter(x=marked.index, y=marked, name=verdict.capitalize(), mode="markers", marker=marker)
    yaxis = {"title": "Share of half-hours", "tickformat": ".1~%", "rangemode": "tozero"}
    return plot.update_layout(height=400, yaxis=yaxis, xaxis={"type": "date", "hoverformat": "%B %Y"})
