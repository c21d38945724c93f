"""Show a notebook's results, alike in JupyterLab and on its page. Text is Markdown; put users' text in `plain`."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from html import escape
from typing import Any, Literal

import pandas as pd
import plotly.graph_objects as go
from IPython.display import display
from pydantic import BaseModel

from lsc_helpers.figures.series import thinned_hours
from lsc_helpers.figures.theme import CONFIG
from lsc_helpers.pages.blocks import BLOCK_TYPE, PLOTLY_TYPE, REPORT_VARIABLE
from lsc_helpers.pages.packing import packed
from lsc_helpers.pages.prose import plain, to_html
from lsc_helpers.pages.tables import table_html, with_joined_lists
from lsc_helpers.runtime.errors import LscError
from lsc_helpers.runtime.outputs import csv_text
from lsc_helpers.study.model import Study

MAX_ROWS = 200
DEFAULT_HEIGHT = 400

_timezone = "UTC"


def _emit(kind: str, in_lab: str, **block: Any) -> None:
    in_lab = re.sub(r'(href="[\w-]+)\.html[#\w-]*', r"\1.py", in_lab)  # In JupyterLab a page is its notebook.
    display({"text/html": in_lab, BLOCK_TYPE: {"kind": kind, **block}}, raw=True)


def context(study: Study, parameters: BaseModel | None = None) -> None:
    """Name the study and parameters for the page's banner and footer, and set the time zone of its tables."""
    global _timezone
    _timezone = study.timezone
    _emit(
        "context",
        f"<p>Study: <b>{escape(study.name)}</b>{' (simulated data)' * study.simulated}</p>",
        name=study.name,
        simulated=study.simulated,
        timezone=study.timezone,
        credit=study.credit,
        parameters={} if parameters is None else parameters.model_dump(mode="json"),
    )


def answer(
    question: str,
    text: str,
    verdict: str = "",
    tone: Literal["yes", "no", "unclear"] = "unclear",
    published: str = "",
    agrees: bool | None = None,
) -> None:
    """The page's question and answer, with a verdict of a few words. They go first on the page, and on the index.

    published: what the published experiment found, in a sentence. agrees: None if the two cannot be compared.
    """
    if published:
        relation = "cannot be compared with" if agrees is None else "agrees with" if agrees else "differs from"
        text += f"\n\n**This {relation} the published result.** {published}"
    question, text, verdict = to_html(question, inline=True), to_html(text), to_html(verdict, inline=True)
    in_lab = f"<blockquote><p><b>{question}</b> <i>{verdict}</i></p>{text}</blockquote>"
    _emit("answer", in_lab, question=question, html=text, verdict=verdict, tone=tone)


def say(text: str) -> None:
    """Computed prose."""
    _emit("html", to_html(text), html=to_html(text))


def left_out(text: str) -> None:
    """Say what could not be done on this study, and why."""
    html = f'<p class="left-out"><b>Left out.</b> {to_html(text, inline=True)}</p>'
    _emit("html", html, html=html)


def require(is_met: object, text: str, question: str = "") -> None:
    """Unless `is_met`, end the notebook and its page here with `text`: as the answer to `question`, if one is given."""
    if is_met:
        return
    if question:
        answer(question, text, "Not tested")
    else:
        left_out(text)
    # papermill takes an error of this name for a clean end. Python's own would have IPython warn about quitting.
    raise type("SystemExit", (Exception,), {"_render_traceback_": lambda _: ["The notebook ends here."]})


def headlines(figures: Mapping[str, str]) -> None:
    """A row of large figures under the answer, as {what it is: the figure}."""
    items = "".join(f"<li><b>{escape(value)}</b> {escape(label)}</li>" for label, value in figures.items())
    _emit("headlines", f"<ul>{items}</ul>", html=items)


def figure(plot: go.Figure, caption: str, key: bool = False) -> None:
    """A captioned figure. The one `key` figure also stands beside the notebook's answer on the index."""
    spec = _spec(plot)
    caption_html = to_html(caption + _thinning_note([spec]), inline=True)
    block = {"kind": "figure", "spec": spec, "caption": caption_html, "key": key}
    display({PLOTLY_TYPE: spec, BLOCK_TYPE: block}, raw=True)
    _emit("lab only", f"<p><i>{caption_html}</i></p>")


def gallery(plots: Mapping[str, go.Figure], caption: str, name: str) -> None:
    """Many figures in one place, chosen by their plain-text label. `#<name>-1` links to the first, and so on."""
    specs = [_spec(plot) for plot in plots.values()]
    if not specs:
        return
    caption_html = to_html(caption + _thinning_note(specs), inline=True)
    if os.environ.get(REPORT_VARIABLE):
        height, small = specs[0]["layout"]["height"], list(map(packed, specs))
        _emit("gallery", "", packed=small, height=height, labels=list(plots), caption=caption_html, name=name)
    else:
        _browse(list(plots), specs)
        _emit("lab only", f"<p><i>{caption_html}</i></p>")


def _browse(labels: list[str], specs: list[dict[str, Any]]) -> None:
    # Imported here because only JupyterLab needs widgets.
    from ipywidgets import Dropdown, interactive_output

    choice = Dropdown(options=[(label, place) for place, label in enumerate(labels)], layout={"width": "auto"})
    display(choice, interactive_output(lambda place: display({PLOTLY_TYPE: specs[place]}, raw=True), {"place": choice}))


def answers() -> None:
    """On the index, the place for every other page's question, verdict and key figure."""
    _emit("answers", "<p><i>The report puts each experiment's answer here.</i></p>")


def table(
    rows: pd.DataFrame,
    caption: str,
    formats: Mapping[str, str] | None = None,
    links: Mapping[str, Sequence[str | None]] | None = None,
    max_rows: int = MAX_ROWS,
) -> None:
    """A sortable table of the first `max_rows` rows, which downloads whole as CSV. A named index is shown.

    formats: a format per column, such as ".0%"; other floats get two decimals.
    links: per column, where each row's cell leads, such as "#shift-3".
    """
    rows = with_joined_lists(rows.reset_index(drop=not any(rows.index.names)))
    if any(isinstance(kind, pd.DatetimeTZDtype) for kind in rows.dtypes):
        caption += f" Times are in {plain(_timezone)}, and in UTC in the download."
    if len(rows) > max_rows:
        caption += f" The first {max_rows:,} of {len(rows):,} rows are shown; the download has them all."
    html = table_html(rows.head(max_rows), _timezone, formats or {}, links or {})
    caption_html = to_html(caption, inline=True)
    in_lab = f'<p><i>{caption_html}</i></p><div style="max-height: 30em; overflow: auto">{html}</div>'
    _emit("table", in_lab, html=html, caption=caption_html, csv=csv_text(rows))


def export(content: pd.DataFrame | str, file_name: str, description: str) -> None:
    """Have the report write a table (as CSV) or text to `<notebook>/<file_name>` beside the page, and link to it."""
    if not re.fullmatch(r"\w[\w.-]*", file_name):
        raise LscError(f"Cannot export '{file_name}': use a plain file name such as labels.csv.")
    text = content if isinstance(content, str) else csv_text(with_joined_lists(content))
    html = to_html(description, inline=True)
    _emit("export", f"<p>The report writes <code>{file_name}</code>: {html}</p>", name=file_name, text=text, html=html)


def _spec(plot: go.Figure) -> dict[str, Any]:
    spec = json.loads(plot.to_json())
    spec["layout"].setdefault("height", DEFAULT_HEIGHT)
    for trace in spec["data"]:
        # plotly does not guess a date axis from `x0` when the trace is empty or shares its axis.
        if thinned_hours(trace) is not None:
            spec["layout"].setdefault(trace.get("xaxis", "x").replace("x", "xaxis"), {})["type"] = "date"
    return {**spec, "config": CONFIG}


def _thinning_note(specs: list[dict[str, Any]]) -> str:
    hours = max((thinned_hours(trace) or 0 for spec in specs for trace in spec["data"]), default=0)
    if not hours:
        return ""
    return (
        f" Long series are thinned to the lowest and highest reading in each span of up to {hours:g} hours, also when"
        " zoomed in, so every step and spike still shows."
    )
