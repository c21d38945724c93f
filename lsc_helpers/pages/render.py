"""Lay the notebooks' blocks out as a site."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from platform import python_version

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from lsc_helpers.pages.blocks import Block
from lsc_helpers.pages.glossary import Explainer
from lsc_helpers.pages.parts import FOLDER, Attachments, Records, linked_substations
from lsc_helpers.runtime.project import INDEX

PLOTLY_FILE = "plotly.min.js"
# Has Chromium compile the file in the background as it loads, which takes about half a second off each page.
_COMPILE_HINT = "//# allFunctionsCalledOnLoad\n"
_SHOWN_VERSIONS = ("load-shift-screen", "numpy", "pandas", "plotly")
_LINK_TO_PAGE = re.compile(r'<a href="[\w-]+\.html[#\w-]*">(.*?)</a>', re.DOTALL)
_HEADING = re.compile(r"<h1>(.*?)</h1>", re.DOTALL)


@dataclass(frozen=True)
class Page:
    name: str
    title: str
    blocks: list[Block]

    def first(self, kind: str) -> Block | None:
        return next((block for block in self.blocks if block["kind"] == kind), None)

    @property
    def key_figure(self) -> Block | None:
        figures = [block for block in self.blocks if block["kind"] == "figure"]
        return max(figures, key=lambda figure: figure["key"], default=None)


def site_files(
    blocks: Mapping[str, list[Block]],
    notebooks: Mapping[str, Path],
    data_fingerprint: str,
    standalone: bool,
    records: Records | None = None,
) -> dict[str, bytes]:
    """Every file of the site, by its path within the output folder."""
    pages = [_page(name, page_blocks) for name, page_blocks in blocks.items()]
    plotly = (files("plotly") / "package_data" / PLOTLY_FILE).read_text(encoding="utf-8")
    shared = {
        "navigation": {name: _menu_label(name) for name in notebooks},
        "standalone": standalone,
        "has_views": records is not None,
        "folder": FOLDER,
        "plotly": plotly,
        "plotly_version": re.findall(r"plotly\.js v([\d.]+)", plotly[:200])[0],
        "data_fingerprint": data_fingerprint[:12],
        "versions": {"Python": python_version(), **{name: version(name) for name in _SHOWN_VERSIONS}},
    }
    template = _environment().get_template("page.html")
    texts = {} if standalone else {PLOTLY_FILE: _COMPILE_HINT + plotly}
    for page in pages:
        others = [other for other in pages if page.name == INDEX and other.name != INDEX and other.first("answer")]
        attached = Attachments(page.name, standalone)
        # Pages in a folder share one copy.
        if records and (standalone or page is pages[0]):
            attached.add_records(records, linked_substations(page.blocks) if standalone else [])
        html = template.render(page=page, others=others, explain=Explainer(), attached=attached, **shared)
        texts |= {f"{page.name}.html": _LINK_TO_PAGE.sub(r"\1", html) if standalone else html, **attached.beside}
    return {name: text.encode() for name, text in texts.items()}


def _page(name: str, blocks: list[Block]) -> Page:
    """The notebook's first top heading becomes the page's title."""
    for place, block in enumerate(blocks):
        if block["kind"] == "html" and (heading := _HEADING.search(block["html"])):
            untitled = {**block, "html": block["html"].replace(heading[0], "", 1)}
            return Page(name, Markup(heading[1]).striptags(), [*blocks[:place], untitled, *blocks[place + 1 :]])
    return Page(name, _menu_label(name), blocks)


def _menu_label(name: str) -> str:
    label = "summary" if name == INDEX else re.sub(r"^\d+_", "", name).replace("_", " ")
    return label.capitalize().replace(" hmm", " HMM")


def _parameter_lines(values: Mapping[str, object], group: str = "") -> Iterator[str]:
    for name, value in values.items():
        if isinstance(value, Mapping):
            yield from _parameter_lines(value, f"{group}{name}.")
        else:
            yield f"{group}{name}: {json.dumps(value, ensure_ascii=False)}"


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("lsc_helpers.pages"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"sort_keys": True, "separators": (",", ":")}
    environment.filters["parameter_lines"] = _parameter_lines
    return environment
