"""Show a notebook's results, alike in JupyterLab and on its page. Text is Markdown; put users' text in `plain`."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from html import escape
from typing import Any, Literal

import pandas as pd
import plotly.graph_objects as go
from IPython.display import display
from pydantic import BaseModel

from lsc_helpers.figures.links import substation_link
from lsc_helpers.figures.readings import substation_labels
from lsc_helpers.figures.series import is_series
from lsc_helpers.figures.theme import CONFIG
from lsc_helpers.history.screen import Screen
from lsc_helpers.pages.blocks import BLOCK_TYPE, PLOTLY_TYPE, REPORT_VARIABLE
from lsc_helpers.pages.packing import packed
from lsc_helpers.pages.parts import csv_address
from lsc_helpers.pages.prose import listing, plain, to_html
from lsc_helpers.pages.tables import Format, download_text, plot_links, table_cells
from lsc_helpers.runtime.errors import LscError
from lsc_helpers.study.model import Study

# A table's later rows are loaded only when the reader sorts, searches or asks for more.
FIRST_ROWS = 100
DEFAULT_HEIGHT = 400

_timezone = "UTC"
_labels: dict[str, str] = {}
_changed: list[str] = []


def _emit(kind: str, in_lab: str, **block: Any) -> None:
    # In JupyterLab a page is its notebook, and a link that needs the page's script is plain text.
    in_lab = re.sub(r'(href="[\w-]+)\.html[#\w-]*', r"\1.py", in_lab)
    in_lab = re.sub(r'<a href="#[^"]*">(.*?)</a>', r"\1", in_lab)
    display({"text/html": in_lab, BLOCK_TYPE: {"kind": kind, **block}}, raw=True)


def context(study: Study, parameters: BaseModel | None = None) -> None:
    """Name the study and parameters for the page's banner and footer, and set its tables' time zone and names."""
    global _timezone, _labels, _changed
    _changed = getattr(parameters, "changed_names", [])
    _timezone, _labels = study.timezone, substation_labels(study).to_dict()
    _emit(
        "context",
        f"<p>Study: <b>{escape(study.name)}</b>{' (simulated data)' if study.simulated else ''}</p>",
        name=study.name,
        readings=int(study.power.size),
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
    compared: str = "",
) -> None:
    """The page's question and answer, with a verdict of a few words. They go first on the page, and on the index.

    published: what the published experiment found, in a sentence. compared: the figure that is held against it.
    agrees: whether the two intervals overlap, or None if they cannot be compared.
    """
    if published and _changed:
        names = listing(map(plain, _changed))
        text += f"\n\n**This run is post hoc.** It changes {names} from the parameter file's pre-registered design."
    if published:
        relation = "cannot be compared with" if agrees is None else "agrees with" if agrees else "differs from"
        overlap = "overlap" if agrees else "do not overlap"
        rule = f" on {compared}, where the intervals {overlap}" if compared and agrees is not None else ""
        text += f"\n\n**This {relation} the published result**{rule}. {published}"
    question, text, verdict = to_html(question, inline=True), to_html(text), to_html(verdict, inline=True)
    in_lab = f"<blockquote><p><b>{question}</b> <i>{verdict}</i></p>{text}</blockquote>"
    _emit("answer", in_lab, question=question, html=text, verdict=verdict, tone=tone)


def substation(substation_id: str) -> str:
    """Markdown for a substation's name, linked to its record."""
    return f"[{plain(_labels.get(substation_id, substation_id))}]({substation_link(substation_id)})"


def say(text: str, when: object = True) -> None:
    """Computed prose."""
    if when:
        _emit("html", to_html(text), html=to_html(text))


def left_out(text: str, when: object = True) -> None:
    """Say what could not be done on this study, and why."""
    html = f'<p class="left-out"><b>Left out.</b> {to_html(text, inline=True)}</p>'
    if when:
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


def figure(plot: go.Figure, caption: str, key: bool = False, when: object = True) -> None:
    """A captioned figure. The one `key` figure also stands beside the notebook's answer on the index."""
    if not when:
        return
    spec, caption_html = _spec(plot), to_html(caption, inline=True)
    block = {"kind": "figure", "spec": packed(spec), "caption": caption_html, "key": key}
    display({PLOTLY_TYPE: spec, BLOCK_TYPE: block}, raw=True)
    _emit("lab only", f"<p><i>{caption_html}</i></p>")


def gallery(plots: Mapping[str, go.Figure], caption: str, name: str) -> None:
    """Many figures in one place, chosen by their plain-text label. `#<name>-1` links to the first, and so on."""
    specs, caption_html = [_spec(plot) for plot in plots.values()], to_html(caption, inline=True)
    if not specs:
        return
    if os.environ.get(REPORT_VARIABLE):
        block = {
            "kind": "gallery",
            "specs": packed(specs),
            "labels": list(plots),
            "caption": caption_html,
            "name": name,
        }
        display({PLOTLY_TYPE: specs[0], BLOCK_TYPE: block}, raw=True)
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
    formats: Mapping[str, Format] | None = None,
    links: Mapping[str, Iterable[str | None]] | None = None,
    plots: bool = True,
    empty: str | None = None,
) -> None:
    """A table that the reader can search, filter, sort and download. A named index is shown.

    Ids in a column called Substation, Donor or Receivers lead to that substation's record. With `plots`, a time in
    one called Start, or ending in Time, leads to their readings then.
    formats: per column, such as ".0%", "%b %Y" or a function; other floats get two decimals.
    links: per column, where each row's cell leads, such as "#shift-3".
    empty: what to say instead if there are no rows.
    """
    if not len(rows):
        say(f"{caption} There are none." if empty is None else empty, when=empty != "")
        return
    rows = rows.reset_index(drop=not any(rows.index.names))
    if any(isinstance(kind, pd.DatetimeTZDtype) for kind in rows.dtypes):
        caption += f" Times are in {plain(_timezone)}."
    targets = {**(plot_links(rows, _timezone, _labels) if plots else {}), **(links or {})}
    cells = table_cells(rows, _timezone, _labels, formats or {}, targets)
    html, rest = cells.html(range(min(len(rows), FIRST_ROWS))), "".join(cells.rows[FIRST_ROWS:])
    caption_html, csv = to_html(caption, inline=True), download_text(rows, _timezone, _labels)
    in_lab = (
        f"<p><i>{caption_html}</i> {f'The first {FIRST_ROWS} of {len(rows):,} rows. ' if rest else ''}"
        f'{_download("table.csv", csv)}</p><div style="max-height: 30em; overflow: auto">{html}</div>'
    )
    _emit("table", in_lab, html=html, rest=rest, rows=len(rows), caption=caption_html, csv=csv)


def unplaced(result: Screen) -> None:
    """The analysts' decisions that could not be placed on the screen's candidates, if there are any."""
    rows = result.unplaced.rename(columns=str.capitalize).rename(columns={"Id": "Shift", "Time": "Decided"})
    table(rows, "Analysts' decisions that could not be placed as they were made, and what became of each.", empty="")


def export(content: pd.DataFrame | str, file_name: str, description: str) -> None:
    """Have the report write a table (as CSV) or text to `<notebook>/<file_name>` beside the page, and link to it."""
    if not re.fullmatch(r"\w[\w.-]*", file_name):
        raise LscError(f"Cannot export '{file_name}': use a plain file name such as labels.csv.")
    text = content if isinstance(content, str) else download_text(content, _timezone, {})
    html = to_html(description, inline=True)
    _emit("export", f"<p>{_download(file_name, text)}: {html}</p>", name=file_name, text=text, html=html)


def _download(file_name: str, text: str) -> str:
    return f'<a download="{file_name}" href="{csv_address(text)}">Download {file_name}</a>'


def _spec(plot: go.Figure) -> dict[str, Any]:
    spec = json.loads(plot.to_json())
    spec["layout"].setdefault("height", DEFAULT_HEIGHT)
    for trace in filter(is_series, spec["data"]):
        # plotly does not guess a date axis from `x0` when the trace is empty or shares its axis.
        spec["layout"].setdefault(trace.get("xaxis", "x").replace("x", "xaxis"), {})["type"] = "date"
    return {**spec, "config": CONFIG}
