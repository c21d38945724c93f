"""Explain the terms of docs/glossary.md where a page first uses them."""

import re
from functools import cache
from html import escape

from markupsafe import Markup

from lsc_helpers.runtime.project import BUNDLED

# Tags, and elements whose text is no place for an explanation.
_NOT_PROSE = r"<(a|code|pre|table|script|style|h\d)\b.*?</\1>|<[^>]*>"


@cache
def _entries() -> list[tuple[str, str]]:
    text = (BUNDLED / "docs" / "glossary.md").read_text(encoding="utf-8")
    return re.findall(r"^\| (.+?) \| (.+\.) \|$", text, re.MULTILINE)


class Explainer:
    """Marks each term once. One explainer serves one page, from top to bottom."""

    def __init__(self) -> None:
        self.used: dict[str, str] = {}
        self._by_spelling = {word.lower(): entry for entry in _entries() for word in entry[0].split(", ")}
        longest_first = "|".join(map(re.escape, sorted(self._by_spelling, key=len, reverse=True)))
        self._pattern = re.compile(rf"{_NOT_PROSE}|(?<![\w-])({longest_first})s?(?![\w-])", re.I | re.S | re.A)

    def __call__(self, html: str) -> Markup:
        return Markup(self._pattern.sub(self._marked, html))

    def _marked(self, found: re.Match[str]) -> str:
        if found[2] is None:
            return found[0]
        term, meaning = self._by_spelling[found[2].lower()]
        if term in self.used:
            return found[0]
        self.used[term] = meaning
        return f'<dfn tabindex="0" data-meaning="{escape(meaning)}">{found[0]}</dfn>'
