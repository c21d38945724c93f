"""A study's readings and residuals."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from lsc_helpers.figures.links import substation_link
from lsc_helpers.figures.series import local_clock, panel_axis, series_trace, shading, stacked_layout, time_title
from lsc_helpers.figures.theme import (
    BLUE,
    EXPECTED,
    GREEN,
    GREY,
    GRID,
    INK,
    MEASURED,
    ORANGE,
    PURPLE,
    RESIDUAL,
    SKY,
    VERMILION,
    plot_text,
)
from lsc_helpers.study.faults import Fault
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import STAMP

_LONGEST_TICK = 18
_FAULT_COLOURS = {
    Fault.SPIKE: VERMILION,
    Fault.STUCK: ORANGE,
    Fault.MISSCALED: PURPLE,
    Fault.COPIED: GREEN,
    Fault.UNOPENED: SKY,
    Fault.CLOSED: BLUE,
    Fault.DEAD: INK,
    Fault.LISTED: GREY,
    # Each of these shares the colour of the fault that it is most like.
    Fault.DRAWN: ORANGE,
    Fault.FALSE_ZERO: VERMILION,
    Fault.MISCOUNTED: PURPLE,
}


def substation_labels(study: Study) -> pd.Series:
    """Each substation's name, with its id where two share one."""
    names = study.substations.name
    return names.mask(names.duplicated(keep=False), names + " (" + names.index + ")")


def substation_axis(study: Study, ids: pd.Index) -> dict:
    """A y axis for rows 0, 1, ... that names `ids` from the top, briefly enough for a phone."""
    names = substation_labels(study)[ids]
    ticks = [plot_text(name if len(name) <= _LONGEST_TICK else name[: _LONGEST_TICK - 1] + "…") for name in names]
    return {"tickvals": list(range(len(ids))), "ticktext": ticks, "range": [len(ids) - 0.5, -0.5], "zeroline": False}


def rows_height(rows: int) -> int:
    return max(200, 100 + 20 * rows)


def coverage_figure(study: Study) -> go.Figure:
    """The share of each substation's readings that are missing or masked, by week, or by day in a short record."""
    days = local_clock(study.times, study.timezone).normalize()
    periods = days if len(days.unique()) <= 120 else days - pd.to_timedelta(days.day_of_week, unit="D")
    missing = study.power.isna().groupby(periods).mean()
    heatmap = go.Heatmap(
        x=missing.index.strftime("%Y-%m-%d"),
        z=np.ceil(100 * missing.to_numpy().T).astype("uint8"),
        zmin=0,
        zmax=100,
        ygap=2,
        colorscale=[[0, GRID], [0.05, "#A9CFE5"], [1, "#003A5C"]],
        colorbar={"ticksuffix": "%", "thickness": 10, "outlinewidth": 0},
        hovertemplate="%{y}, from %{x}<br>%{z}% unusable<extra></extra>",
    )
    layout = {
        "height": rows_height(len(study.ids)),
        "xaxis": {"title": {"text": time_title(study.timezone)}, "showgrid": False},
        "yaxis": {**substation_axis(study, study.ids), "showgrid": False},
    }
    return go.Figure(heatmap, layout)


def masks_figure(study: Study, stretches: pd.DataFrame) -> go.Figure:
    """When each of some `masked_stretches` falls, one row per substation, coloured by cause."""
    ids = study.ids[study.ids.isin(stretches.substation)]
    traces = []
    for fault, own in stretches.groupby("fault"):
        edges = [local_clock(times, study.timezone).astype(str) for times in (own.start, _ends(study, own))]
        row, colour, breaks = ids.get_indexer(own.substation), _FAULT_COLOURS[Fault(fault)], np.full(len(own), None)
        traces.append(
            go.Scatter(
                x=np.column_stack([*edges, breaks]).ravel(),
                y=np.column_stack([row, row, breaks]).ravel(),
                name=Fault(fault).phrase,
                mode="lines+markers",
                line={"width": 6, "color": colour},
                # The marks keep a short stretch in sight, and spikes show above the rest.
                marker={"symbol": "line-ns", "size": 9, "line": {"width": 2, "color": colour}},
                zorder=int(fault == Fault.SPIKE),
                hovertemplate="%{y}, %{x|%Y-%m-%d %H:%M}",
            )
        )
    span = local_clock(study.times[[0, -1]], study.timezone).astype(str)
    layout = {
        "height": rows_height(len(ids)) + 30,
        "showlegend": True,
        "xaxis": {"type": "date", "range": list(span), "title": {"text": time_title(study.timezone)}},
        "yaxis": substation_axis(study, ids),
    }
    return go.Figure(traces, layout)


def stretch_figure(study: Study, stretches: pd.DataFrame, row: int) -> go.Figure:
    """One of `masked_stretches` and the days around it: usable readings above, and what the meter said below."""
    name, start, end = stretches.substation[row], stretches.start[row], _ends(study, stretches)[row]
    margin = max(pd.Timedelta("3D"), (end - start) / 5)
    usable = study.power[name][start - margin : end + margin]
    zone, unit, colour = study.timezone, study.substations.unit[name], _FAULT_COLOURS[Fault(stretches.fault[row])]
    traces = [series_trace(usable, zone, "Usable", MEASURED)]
    if study.rejected is not None:
        said = study.rejected[study.rejected.substation == name].set_index("time").power.reindex(usable.index)
        dots = {"mode": "markers", "marker": {"size": 4, "color": colour}, "yaxis": panel_axis(1)}
        traces.append(series_trace(said, zone, "Masked", colour, **dots))
    layout = stacked_layout(["<b>Usable readings</b>", "<b>Masked readings</b>"], [unit, unit], zone)
    span = local_clock(usable.index[[0, -1]], zone).astype(str)
    layout["xaxis"]["range"] = list(span)
    return go.Figure(traces, {**layout, "showlegend": False, "shapes": [shading(start, end, zone, colour)]})


def _ends(study: Study, stretches: pd.DataFrame) -> pd.Series:
    return stretches.end.fillna(study.times[-1] + STAMP)


def expected_figure(study: Study, expected: pd.Series, rows: slice) -> go.Figure:
    """One substation's measured and expected power over some rows, and the residual below."""
    measured, expected = study.power[expected.name].iloc[rows], expected.iloc[rows]
    zone, unit = study.timezone, study.substations.unit[expected.name]
    traces = [
        series_trace(expected, zone, "Expected", EXPECTED),
        series_trace(measured, zone, "Measured", MEASURED),
        series_trace(measured - expected, zone, "Residual", RESIDUAL, yaxis=panel_axis(1)),
    ]
    return go.Figure(traces, stacked_layout(["<b>Power</b>", "<b>Residual</b>"], [unit, unit], zone))


def substation_bars(study: Study, values: pd.Series, title: str) -> go.Figure:
    """One horizontal bar per substation, in the order of `values`."""
    bars = go.Bar(
        x=values.to_numpy(),
        orientation="h",
        marker_color=BLUE,
        hovertemplate="%{y}: %{x:,.2f}<extra></extra>",
        customdata=list(map(substation_link, values.index)),
    )
    axes = {"xaxis": {"title": {"text": title}}, "yaxis": substation_axis(study, values.index)}
    return go.Figure(bars, {"height": rows_height(len(values)), **axes})
