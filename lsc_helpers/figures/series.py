"""Half-hourly series on a local time axis."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from lsc_helpers.figures.theme import translucent
from lsc_helpers.study.time import STAMP

_STAMP_MS = STAMP // pd.Timedelta("1ms")


def local_clock(time: Any, timezone: str) -> Any:
    """A UTC timestamp, index or column as local clock time, which is what every time axis shows."""
    if isinstance(time, pd.Series):
        return time.dt.tz_convert(timezone).dt.tz_localize(None)
    return time.tz_convert(timezone).tz_localize(None)


def time_title(timezone: str) -> str:
    return f"Time ({timezone})"


def thin(values: np.ndarray, bucket: int) -> np.ndarray:
    """The lowest and highest of each `bucket` values, in the order that they came, so spikes and steps survive."""
    rows = np.pad(values, (0, -len(values) % bucket), constant_values=np.nan).reshape(-1, bucket)
    missing = np.isnan(rows)
    extremes = [np.where(missing, np.inf, rows).argmin(axis=1), np.where(missing, -np.inf, rows).argmax(axis=1)]
    return np.take_along_axis(rows, np.sort(np.column_stack(extremes)), axis=1).ravel()


def series_points(series: pd.Series, timezone: str, max_points: int | None = None) -> dict[str, Any]:
    """A trace's `x0`, `dx`, `y` and `meta` for a series on the half-hourly UTC grid, thinned beyond `max_points`."""
    if series.empty:
        return {"y": np.empty(0, np.float32), "meta": {"thinned_hours": 0}}
    values = on_clock_grid(series.to_numpy(np.float32), clock_slots(series.index, timezone))
    bucket = 0 if max_points is None or len(values) <= max_points else -(-len(values) // (max_points // 2))
    return {
        "x0": str(local_clock(series.index, timezone).min()),
        "dx": _STAMP_MS * bucket / 2 if bucket else _STAMP_MS,
        "y": thin(values, bucket) if bucket else values,
        "meta": {"thinned_hours": bucket / 2},
    }


def is_series(trace: dict[str, Any]) -> bool:
    """Whether a trace holds `series_points`."""
    return isinstance(trace.get("meta"), dict) and "thinned_hours" in trace["meta"]


def clock_slots(times: pd.DatetimeIndex, timezone: str) -> np.ndarray:
    """Each time's place on an even grid of local clock half-hours."""
    clock = local_clock(times, timezone)
    return np.asarray((clock - clock.min()) // STAMP)


def on_clock_grid(values: np.ndarray, slots: np.ndarray) -> np.ndarray:
    """An even grid needs no x values. The hour that the clocks repeat shows the more extreme of its two readings."""
    lowest, highest = np.full((2, slots.max() + 1), np.nan, np.float32)
    values = values.astype(np.float32)
    np.fmin.at(lowest, slots, values)
    np.fmax.at(highest, slots, values)
    for slot in np.flatnonzero(highest > lowest):
        level = np.nanmedian(lowest[max(slot - 4, 0) : slot + 5])
        if level - lowest[slot] > highest[slot] - level:
            highest[slot] = lowest[slot]
    return highest


def series_trace(series: pd.Series, timezone: str, name: str, colour: str | None = None, **style: Any) -> go.Scatter:
    """A line for one series. It holds every half-hour, and a page draws as many as it has room for."""
    defaults = {"mode": "lines", "line": {"width": 1.2, "color": colour}, "yhoverformat": ".2f"}
    return go.Scatter(name=name, **series_points(series, timezone), **{**defaults, **style})


def shading(start: pd.Timestamp, end: pd.Timestamp, timezone: str, colour: str, **style: Any) -> dict[str, Any]:
    """A layout shape that shades one period over the figure's whole height."""
    return {
        "type": "rect",
        "xref": "x",
        "yref": "paper",
        "x0": str(local_clock(start, timezone)),
        "x1": str(local_clock(end, timezone)),
        "y0": 0,
        "y1": 1,
        "fillcolor": translucent(colour, 0.16),
        "line": {"width": 0},
        "layer": "below",
        **style,
    }


_PANEL_PIXELS = 140
_FRAME_PIXELS = 100
_GAP = 0.2


def panel_axis(panel: int) -> str:
    """The `yaxis` of a trace in a panel, counted from 0 at the top."""
    return f"y{panel + 1}" if panel else "y"


def stacked_layout(headings: Sequence[str], units: Sequence[str], timezone: str) -> dict[str, Any]:
    """A layout with one panel per heading. Headings are plotly text, so put users' names in `plot_text`."""
    count = len(headings)
    layout: dict[str, Any] = {
        "height": _FRAME_PIXELS + _PANEL_PIXELS * count,
        "hovermode": "x",
        "xaxis": {"type": "date", "title": {"text": time_title(timezone)}, "anchor": panel_axis(count - 1)},
        "annotations": [],
    }
    for panel, (heading, unit) in enumerate(zip(headings, units, strict=True)):
        bottom, top = 1 - (panel + 1) / count, 1 - (panel + _GAP) / count
        axis = {"domain": [round(bottom, 3), round(top, 3)], "title": {"text": unit}}
        layout[panel_axis(panel).replace("y", "yaxis")] = axis
        place = {"xref": "paper", "yref": "paper", "x": 0, "y": round(top, 3), "xanchor": "left", "yanchor": "bottom"}
        layout["annotations"].append({"text": heading, "showarrow": False, **place})
    return layout
