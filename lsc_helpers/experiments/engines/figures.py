"""Figures for the engine models."""

from itertools import cycle

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from lsc_helpers.experiments.engines.detection import MOST_UNITS, Detection
from lsc_helpers.figures.series import local_clock, series_trace, time_title
from lsc_helpers.figures.theme import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, SKY, VERMILION, translucent
from lsc_helpers.study.time import DAY

PUBLISHED, OURS = "Published model", "Our model"
COLOURS = {PUBLISHED: ORANGE, OURS: BLUE}
UNIT_COLOURS = ("white", SKY, BLUE, INK)
DOUBT_COLOURS = (ORANGE, GREEN, PURPLE, GREY, VERMILION)


def week_figure(readings: pd.Series, truth: pd.Series, estimates: pd.DataFrame, timezone: str) -> go.Figure:
    """The meter, and under it each model's estimate over the true output."""
    plot = make_subplots(rows=1 + len(estimates.columns), shared_xaxes=True, vertical_spacing=0.04)
    plot.add_trace(series_trace(readings, timezone, "Meter", INK), 1, 1)
    plot.update_yaxes(title="Meter", row=1)
    for row, (name, estimate) in enumerate(estimates.items(), 2):
        shaded: dict = {"fill": "tozeroy", "fillcolor": translucent(GREY, 0.35), "line": {"width": 0, "shape": "hv"}}
        plot.add_trace(
            series_trace(truth, timezone, "Truth", showlegend=row == 2, legendgroup="truth", **shaded), row, 1
        )
        line = {"width": 1.4, "shape": "hv", "color": COLOURS[name]}
        plot.add_trace(series_trace(estimate.round(2), timezone, name, line=line), row, 1)
        plot.update_yaxes(title="Engine (MW)", matches="y2" if row > 2 else None, row=row)
    plot.update_xaxes(title=time_title(timezone), row=1 + len(estimates.columns))
    return plot.update_layout(height=520, hovermode="x")


def profile_figure(profile: pd.Series, true_mw: float, ours_mw: float) -> go.Figure:
    """The published model's log-likelihood by unit size, with the true size and our continuous estimate."""
    drop = (profile - profile.max()).round(1)
    plot = go.Figure(go.Scatter(x=drop.index, y=drop, name=PUBLISHED, mode="lines+markers", line_color=ORANGE))
    for name, size, colour, dash in (("True size", true_mw, GREEN, "solid"), ("Our estimate", ours_mw, BLUE, "dash")):
        if np.isfinite(size):
            plot.add_scatter(
                x=[round(size, 3)] * 2, y=[drop.min(), 0], name=name, mode="lines", line={"color": colour, "dash": dash}
            )
    return plot.update_layout(height=340, xaxis_title="Unit size (MW)", yaxis_title="Log-likelihood, less the best")


def runs_figure(found: Detection, times: pd.DatetimeIndex, doubts: pd.Series, timezone: str) -> go.Figure:
    """Units running by local day and hour. `doubts` has the reason for each month, such as "2024-03", to be shaded."""
    clock = local_clock(times, timezone)
    day = np.asarray((clock.normalize() - clock[0].normalize()).days)
    units = np.zeros((DAY, day[-1] + 1), np.int8)
    units[clock.hour * 2 + clock.minute // 30, day] = found.units
    scale = [(edge / len(UNIT_COLOURS), colour) for k, colour in enumerate(UNIT_COLOURS) for edge in (k, k + 1)]
    grid: dict = {"x0": f"{clock[0]:%Y-%m-%d} 12:00", "dx": 86_400_000, "y0": 0.25, "dy": 0.5}
    colours: dict = {"colorscale": scale, "zmin": -0.5, "zmax": MOST_UNITS + 0.5}
    bar, hover = {"title": "Units", "dtick": 1, "thickness": 12}, "%{x|%d %b %Y}: %{z} running<extra></extra>"
    plot = go.Figure(go.Heatmap(z=units, colorbar=bar, hovertemplate=hover, **grid, **colours))
    for (reason, months), colour in zip(doubts.groupby(doubts), cycle(DOUBT_COLOURS)):
        corners = [str(pd.Period(month) + step) for month in months.index for step in (0, 0, 1, 1, 0)]
        fill: dict = {"fill": "toself", "fillcolor": translucent(colour, 0.2), "mode": "none", "hoverinfo": "skip"}
        plot.add_scatter(x=corners, y=[0, 24, 24, 0, None] * len(months), name=str(reason).capitalize(), **fill)
    xaxis = {"type": "date", "range": [str(clock[0]), str(clock[-1])]}
    yaxis = {"title": f"Hour ({timezone})", "range": [0, 24], "dtick": 6}
    return plot.update_layout(height=400, xaxis=xaxis, yaxis=yaxis, showlegend=True)


def monthly_figure(shares: pd.DataFrame) -> go.Figure:
    """`shares` has a row per month, a column per model and any others to compare with."""
    plot = go.Figure()
    for name, share in shares.round(4).items():
        style: dict = {"line": {"color": COLOURS.get(name, GREY), "dash": "solid" if name in COLOURS else "dot"}}
        if name == "Truth":
            style = {"line": {"width": 0}, "fill": "tozeroy", "fillcolor": translucent(GREY, 0.25)}
        plot.add_scatter(x=shares.index, y=share, name=name, mode="lines", **style)
    yaxis = {"title": "Share of half-hours", "tickformat": ".1~%", "rangemode": "tozero"}
    return plot.update_layout(height=400, yaxis=yaxis, xaxis={"type": "date", "hoverformat": "%B %Y"})
