"""Cards, and the set of labels made from them."""

from textwrap import wrap

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from lsc_helpers.experiments.labelling.excess import MARGIN, CardExcess
from lsc_helpers.figures.series import local_clock, series_trace, shading, stacked_layout
from lsc_helpers.figures.shift import UNMETERED
from lsc_helpers.figures.theme import BLUE, CLOSURE, GREY, INK, plot_text
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import HOUR, STAMP

# As many as fit across a phone.
PHONE_LETTERS = 38


def card_figure(study: Study, measured: CardExcess, answers: pd.DataFrame) -> go.Figure:
    """The excess power on a card, its logged closure shaded, and under it a bar for each of `answers`.

    answers: a row for the truth or a labeller, by its name, with the columns of `answer_table`.
    """
    card, zone, names = measured.card, study.timezone, study.substations.name.map(plot_text)
    times = pd.date_range(study.times[0] + (card.start - MARGIN) * STAMP, periods=len(measured.excess), freq=STAMP)
    traces = [
        series_trace(pd.Series(excess, times), zone, names.iloc[column], opacity=1 if column in card.sides else 0.45)
        for column, excess in zip(card.columns, measured.excess.T, strict=True)
    ]
    layout = stacked_layout(["", ""], ["Excess, MW", ""], zone)
    for place, row in enumerate(answers.itertuples()):
        text = row.answer.replace("_", " ")
        if row.visible:
            gained = ", ".join(names[list(row.receivers)]) or UNMETERED
            route = wrap(f"{names.get(row.donor, UNMETERED)} → {gained}", PHONE_LETTERS, break_long_words=False)
            text += "<br>".join([f", {row.moved_mw:.2f} MW", *route])
            bar = {"x": local_clock(pd.Series([row.start, row.end]), zone), "y": [place + 0.88] * 2, "yaxis": "y2"}
            traces.append(
                go.Scatter(line={"color": INK, "width": 5}, mode="lines", hoverinfo="x", showlegend=False, **bar)
            )
        at = {"xref": "paper", "x": 0, "xanchor": "left", "yref": "y2", "y": place + 0.42, "showarrow": False}
        layout["annotations"].append({"text": f"<b>{plot_text(row.Index)}</b>: {text}", "align": "left", **at})
    # The lower axis is drawn only if a trace uses it.
    traces.append(go.Scatter(x=[], y=[], yaxis="y2", showlegend=False))
    layout["yaxis"] |= {"domain": [0.6, 1]}
    layout["yaxis2"] |= {"range": [len(answers), 0], "visible": False, "domain": [0, 0.57]}
    shapes = [shading(card.closed, card.opened, zone, CLOSURE)]
    return go.Figure(traces, layout | {"height": 280 + 125 * len(answers), "shapes": shapes})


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
