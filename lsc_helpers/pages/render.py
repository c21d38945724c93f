"""Lay the notebooks' blocks out as a site."""

import json
import re
from base64 import b64encode
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from platform import python_version

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from lsc_helpers.pages.blocks import Block
from lsc_helpers.pages.glossary import Explainer
from lsc_helpers.runtime.project import INDEX

PLOTLY_FILE = "plotly.min.js"
# Has Chromium compile the file in the background as it loads, which takes about half a second off each page.
_COMPILE_HINT = "//# allFunctionsCalledOnLoad\n"
_LARGEST_EMBEDDED = 300_000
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
    blocks: Mapping[str, list[Block]], notebooks: Mapping[str, Path], data_fingerprint: str, standalone: bool
) -> dict[str, bytes]:
    """Every file of the site, by its path within the output folder."""
    pages = [_page(name, page_blocks) for name, page_blocks in blocks.items()]
    plotly = (files("plotly") / "package_data" / PLOTLY_FILE).read_text(encoding="utf-8")
    shared = {
        "navigation": {name: _menu_label(name) for name in notebooks},
        "standalone": standalone,
        "plotly": plotly,
        "plotly_version": re.findall(r"plotly\.js v([\d.]+)", plotly[:200])[0],
        "data_fingerprint": data_fingerprint[:12],
        "versions": {"Python": python_version(), **{name: version(name) for name in _SHOWN_VERSIONS}},
    }
    template = _environment().get_template("page.html")
    texts = {} if standalone else {PLOTLY_FILE: _COMPILE_HINT + plotly}
    for page in pages:
        others = [other for other in pages if page.name == INDEX and other.name != INDEX and other.first("answer")]
        download = partial(_download, None if standalone else texts, page.name)
        html = template.render(page=page, others=others, explain=Explainer(), download=download, **shared)
        texts[f"{page.name}.html"] = _LINK_TO_PAGE.sub(r"\1", html) if standalone else html
    return {name: text.encode() for name, text in texts.items()}


def _download(beside: dict[str, str] | None, page: str, file_name: str, text: str, is_export: bool = False) -> str:
    """A download's address. Exports and large tables are added to the files `beside` the page, if it may have any."""
    if beside is None or not (is_export or len(text) > _LARGEST_EMBEDDED):
        return f"data:text/csv;charset=utf-8;base64,{b64encode(text.encode()).decode()}"
    beside[f"{page}/{file_name}"] = text
    return f"{page}/{file_name}"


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
