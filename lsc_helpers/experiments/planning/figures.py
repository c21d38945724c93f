"""Shifts across the network and the years."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from lsc_helpers.figures.links import clock_text, shift_links, substation_link
from lsc_helpers.figures.readings import rows_height, substation_axis
from lsc_helpers.figures.series import local_clock, time_title
from lsc_helpers.figures.theme import BLUE, GREY, MEASURED, NORMAL, VERMILION, plot_text
from lsc_helpers.shifts.tables import Shifts
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import STAMP

_LANE = 0.17


def timeline_figure(study: Study, shifts: Shifts, ids: pd.Index) -> go.Figure:
    """A row for each of `ids`, with a bar for as long as it had lost or gained load."""
    legs = shifts.timed_legs().fillna({"end": study.times[-1] + STAMP})
    legs = legs[legs.substation.isin(ids)]
    traces, links = [], shift_links(shifts.rows(), study.timezone)
    for label, sign, colour in (("Gained load", 1, BLUE), ("Lost load", -1, VERMILION)):
        side = legs[sign * legs.mw > 0]
        edges = [clock_text(side[edge], study.timezone) for edge in ("start", "end")]
        rows = ids.get_indexer(side.substation) - sign * _LANE
        names = study.substations.name[side.substation].map(plot_text)
        hovers = [
            f"{name}: {mw:+,.2f} MW<br>{start} to {end}"
            for name, mw, start, end in zip(names, side.mw, *edges, strict=True)
        ]
        breaks = [None] * len(side)
        style = {"name": label, "legendgroup": label, "line": {"color": colour, "width": 6}}
        x, y = (np.array(points, object).T.ravel().tolist() for points in ([*edges, breaks], [rows, rows, breaks]))
        traces.append(go.Scatter(x=x, y=y, mode="lines", hoverinfo="skip", **style))
        # A mark at each start keeps a shift of a few hours visible among years.
        marker = {"symbol": "line-ns", "size": 6, "line": {"color": colour, "width": 2}}
        traces.append(
            go.Scatter(
                x=edges[0],
                y=rows,
                mode="markers",
                marker=marker,
                hovertext=hovers,
                customdata=links[side.id].tolist(),
                hoverinfo="text",
                showlegend=False,
                **style,
            )
        )
    period = [str(local_clock(time, study.timezone)) for time in study.times[[0, -1]]]
    layout = {
        "height": rows_height(len(ids)) + 30,
        "xaxis": {"type": "date", "range": period, "title": {"text": time_title(study.timezone)}},
        "yaxis": substation_axis(study, ids),
    }
    return go.Figure(traces, layout)


def peaks_figure(study: Study, yearly: pd.DataFrame) -> go.Figure:
    """Measured against normal peak, for rows of `seasonal_figures`."""
    axis = substation_axis(study, pd.Index(yearly.substation))
    axis["ticktext"] = [f"{name} {year}" for name, year in zip(axis["ticktext"], yearly.period, strict=True)]
    rows, breaks = axis["tickvals"], [None] * len(yearly)
    x, y = (
        np.array(points, object).T.ravel().tolist()
        for points in ([yearly.normal_peak, yearly.measured_peak, breaks], [rows, rows, breaks])
    )
    traces = [go.Scatter(x=x, y=y, mode="lines", line={"color": GREY}, hoverinfo="skip", showlegend=False)]
    for label, peaks, marker in (
        ("Normal", yearly.normal_peak, {"color": NORMAL, "symbol": "diamond", "size": 10}),
        ("Measured", yearly.measured_peak, {"color": MEASURED, "size": 10}),
    ):
        pointed = {
            "hovertemplate": "%{y}: %{x:,.2f} %{text}",
            "text": yearly.unit,
            "customdata": list(map(substation_link, yearly.substation)),
        }
        traces.append(go.Scatter(x=peaks, y=rows, name=label, mode="markers", marker=marker, **pointed))
    layout = {
        "xaxis": {"title": {"text": f"Peak ({' or '.join(yearly.unit.unique())})"}, "rangemode": "tozero"},
        "yaxis": axis,
    }
    return go.Figure(traces, {"height": rows_height(len(rows)) + 30, **layout})
