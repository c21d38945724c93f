"""The network as a map, or as a diagram where the study gives no coordinates."""

import networkx as nx
import numpy as np
import pandas as pd
import plotly.graph_objects as go
from scipy.sparse.csgraph import shortest_path

from lsc_helpers.figures.links import substation_link
from lsc_helpers.figures.theme import BLUE, SHIFT, plot_text
from lsc_helpers.study.model import Study

_IDLE_LINK = "#C5CBD1"
_WIDEST_LINK = 11
_LARGEST_NODE = 26
# How far apart unlinked groups lie, as a share of the widest group.
_GROUP_SPACING = 0.75


def has_coordinates(study: Study) -> bool:
    return bool(study.substations[["latitude", "longitude"]].notna().all(axis=None))


def positions(study: Study, links: pd.DataFrame) -> pd.DataFrame:
    """x and y for each substation: its place, or else one that keeps linked substations near each other."""
    if has_coordinates(study):
        sites = study.substations
        return pd.DataFrame({"x": sites.longitude * np.cos(np.radians(sites.latitude.mean())), "y": sites.latitude})
    count = len(study.ids)
    linked = np.zeros((count, count))
    linked[study.ids.get_indexer(links.a), study.ids.get_indexer(links.b)] = 1
    hops = shortest_path(linked, directed=False, unweighted=True)
    hops[np.isinf(hops)] = max(2, _GROUP_SPACING * hops[np.isfinite(hops)].max())
    # Started from a circle, as by default, the layout often ends with links crossed.
    start = nx.spring_layout(nx.from_numpy_array(linked + linked.T), seed=0)
    distances = {column: dict(enumerate(row)) for column, row in enumerate(hops)}
    layout = nx.kamada_kawai_layout(nx.empty_graph(count), distances, start)
    return pd.DataFrame(list(layout.values()), study.ids, ["x", "y"]).round(3)


def network_figure(study: Study, links: pd.DataFrame, sizes: pd.Series, size_label: str) -> go.Figure:
    """Substations with areas in proportion to `sizes`, such as "MW mean load", and the links (a, b) between them.

    Links with a positive `mwh` column are drawn as wide as the energy that they moved.
    """
    links = links.reindex(columns=["a", "b", "mwh"]).fillna({"mwh": 0.0})
    links = links[links.a.isin(study.ids) & links.b.isin(study.ids)]
    places, names = positions(study, links), study.substations.name.map(plot_text)
    # A trace for each width, not for each link: plotly is slow with many. The widest come last, and so on top.
    widths = (1.5 + (_WIDEST_LINK - 1.5) * links.mwh / links.mwh.max()).round().where(links.mwh > 0, 1)
    lines, middles = [], []
    for width, alike in links.groupby(widths):
        x, y = (
            np.c_[place[alike.a], place[alike.b], np.full(len(alike), np.nan)].ravel() for _, place in places.items()
        )
        line = {"width": width, "color": SHIFT if width > 1 else _IDLE_LINK}
        lines.append(go.Scatter(x=x, y=y, mode="lines", line=line, hoverinfo="skip"))
    for link in links[links.mwh > 0].itertuples():
        middle = places.loc[[link.a, link.b]].mean()
        middles.append((*middle, f"{names[link.a]} and {names[link.b]}<br>{link.mwh:,.0f} MWh moved"))
    hovers = pd.DataFrame(middles, columns=["x", "y", "text"])
    # Largest first: where names would overprint, a page keeps the earlier one.
    sizes = sizes.reindex(study.ids).fillna(0).abs().sort_values(ascending=False, kind="stable")
    places, names = places.loc[sizes.index], names[sizes.index]
    nodes = go.Scatter(
        x=places.x,
        y=places.y,
        mode="markers+text",
        text=names,
        customdata=list(map(substation_link, sizes.index)),
        textposition="top center",
        textfont={"size": 11, "shadow": "auto"},
        cliponaxis=False,
        hovertext=[f"{name}<br>{size:,.1f} {size_label}" for name, size in zip(names, sizes, strict=True)],
        hoverinfo="text",
        marker={
            "size": np.maximum(6, _LARGEST_NODE * np.sqrt(sizes / (sizes.max() or 1))),
            "color": BLUE,
            "opacity": 1,
        },
    )
    link_hovers = go.Scatter(x=hovers.x, y=hovers.y, hovertext=hovers.text, hoverinfo="text", mode="markers", opacity=0)
    layout = {
        "height": 480,
        "meta": {"is_map": True},
        "showlegend": False,
        "margin": {"l": 25, "r": 25},
        "xaxis": {"visible": False},
        "yaxis": {"visible": False, "scaleanchor": "x" if has_coordinates(study) else False},
    }
    return go.Figure([*lines, link_hovers, nodes], layout)
