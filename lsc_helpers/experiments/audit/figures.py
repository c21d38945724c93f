"""Figures of the alarm audit."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from lsc_helpers.experiments.audit.classes import CLASSES
from lsc_helpers.figures.intervals import row_axis
from lsc_helpers.figures.series import local_clock, series_trace, shading, stacked_layout
from lsc_helpers.figures.theme import (
    BLUE,
    CLOSURE,
    EXPECTED,
    GREEN,
    GREY,
    INK,
    MEASURED,
    ORANGE,
    PURPLE,
    SKY,
    VERMILION,
    plot_text,
    translucent,
)
from lsc_helpers.study.closures import closure_sides
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY, STAMP

_CLASS_COLOURS = dict(zip(CLASSES, [BLUE, SKY, GREEN, ORANGE, PURPLE, "#C9CED3"], strict=True))
_ROW_PIXELS = 44
_IN_VIEW = 3 * DAY


def class_figure(counts: pd.DataFrame) -> go.Figure:
    """A bar per source, split by class. `counts` has sources as rows and classes as columns."""
    shares = counts.div(counts.sum(axis=1), axis=0)
    bars = [
        go.Bar(
            name=name,
            x=shares[name],
            y=np.arange(len(counts)),
            orientation="h",
            marker={"color": _CLASS_COLOURS[name]},
            text=counts[name].astype("str"),
            hovertemplate="%{text} alarms, %{x:.0%}",
        )
        for name in counts
    ]
    layout = {
        "barmode": "stack",
        "height": 170 + _ROW_PIXELS * len(counts),
        "legend": {"traceorder": "normal"},
        "uniformtext": {"minsize": 11, "mode": "hide"},
        "xaxis": {"title": {"text": "Share of alarms"}, "tickformat": ".0%", "range": [0, 1]},
        "yaxis": row_axis(list(counts.index)),
    }
    return go.Figure(bars, layout).update_traces(textposition="inside", textangle=0)


def closures_in_view(study: Study, column: int, stamp: int) -> pd.DataFrame:
    """Those that start or end within `_IN_VIEW` of an alarm, at its substation or next door."""
    closures, time = closure_sides(study), study.times[stamp]
    is_near = ((closures.start - time).abs() <= _IN_VIEW * STAMP) | ((closures.end - time).abs() <= _IN_VIEW * STAMP)
    return closures[is_near & closures.substation.isin(study.ids[[column, *study.linked[column]]])].drop_duplicates(
        "id"
    )


def alarm_figure(study: Study, expected: pd.DataFrame, column: int, stamp: int) -> go.Figure:
    """Three days either side of an alarm: its substation, then the residuals there and next door, closures shaded."""
    rows, columns = slice(max(stamp - _IN_VIEW, 0), stamp + _IN_VIEW), [column, *study.linked[column]]
    power, usual, zone = study.power.iloc[rows, columns], expected.iloc[rows, columns], study.timezone
    own, names, (first, last) = study.ids[column], study.substations.name.map(plot_text), power.index[[0, -1]]
    traces = [
        series_trace(usual[own], zone, "Expected", EXPECTED),
        series_trace(power[own], zone, "Measured", MEASURED),
    ]
    for name, residual in (power - usual).items():
        style = {"colour": INK} if name == own else {"opacity": 0.55}
        traces.append(series_trace(residual, zone, names[name], yaxis="y2", **style))
    spans = closures_in_view(study, column, stamp).fillna({"end": last})
    shapes = [shading(max(row.start, first), min(row.end, last), zone, CLOSURE) for row in spans.itertuples()]
    at = str(local_clock(study.times[stamp], zone))
    shapes.append({"type": "line", "x0": at, "x1": at, "yref": "paper", "y0": 0, "y1": 1})
    shapes[-1]["line"] = {"color": VERMILION, "dash": "dash", "width": 1.5}
    headings = [f"<b>{names[own]}</b>", "<b>Residual</b>, here and at the neighbours"]
    layout = stacked_layout(headings, [study.substations.unit[own]] * 2, zone)
    return go.Figure(traces, layout | {"shapes": shapes, "height": 460})


def chance_figure(observed: Mapping[str, float], shifted: Mapping[str, np.ndarray]) -> go.Figure:
    """For each source, its share near a closure and the cloud of shares after each shift."""
    rows = np.repeat(np.arange(len(observed)), [len(shifted[name]) for name in observed])
    cloud = go.Scatter(
        name="Moved by whole weeks",
        x=np.concatenate([shifted[name] for name in observed]).astype("float32"),
        y=(rows + np.random.default_rng(0).uniform(-0.25, 0.25, len(rows))).astype("float32"),
        marker={"color": translucent(GREY, 0.4), "size": 5},
    )
    marker = {"color": VERMILION, "size": 13, "symbol": "diamond"}
    seen = go.Scatter(name="As raised", x=list(observed.values()), y=np.arange(len(observed)), marker=marker)
    layout = {
        "height": 120 + _ROW_PIXELS * len(observed),
        "xaxis": {"title": {"text": "Share near a closure"}, "tickformat": ".0%", "range": [0, 1]},
        "yaxis": row_axis(list(observed)),
    }
    return go.Figure([cloud, seen], layout).update_traces(mode="markers", cliponaxis=False, hovertemplate="%{x:.1%}")


def calibration_figure(estimates: pd.DataFrame) -> go.Figure:
    """Mean estimated against true precision, from `thinned_log_estimates`. Dots shrink as the log thins."""
    means = estimates.groupby(["estimator", "source", "missing"], sort=False)[["true", "value"]].mean().reset_index()
    line = {"color": INK, "dash": "dash", "width": 1}
    traces = [go.Scatter(name="No error", x=[0, 1], y=[0, 1], mode="lines", line=line, hoverinfo="skip")]
    styles = [(BLUE, "circle"), (ORANGE, "diamond")]
    for (name, rows), (colour, symbol) in zip(means.groupby("estimator", sort=False), styles, strict=False):
        marker = {"color": colour, "symbol": symbol, "size": 15 - 20 * rows.missing.clip(upper=0.5)}
        traces.append(
            go.Scatter(
                name=f"{name} estimator",
                x=rows.true,
                y=rows.value,
                mode="markers",
                marker=marker,
                cliponaxis=False,
                text=[f"{plot_text(row.source)}<br>{row.missing:.0%} of the log missing" for row in rows.itertuples()],
                hovertemplate="%{text}<br>estimated %{y:.0%}, true %{x:.0%}<extra></extra>",
            )
        )
    axis = {"tickformat": ".0%", "range": [0, 1.02]}
    layout = {
        "height": 480,
        "xaxis": {"title": {"text": "True precision"}, **axis},
        "yaxis": {"title": {"text": "Estimated precision"}, **axis},
    }
    return go.Figure(traces, layout)
