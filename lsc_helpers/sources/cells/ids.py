"""Match substation ids across files, however each file types them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping

import pandas as pd

from lsc_helpers.runtime.errors import suggestion
from lsc_helpers.sources.cells.table import Table
from lsc_helpers.sources.cells.units import without_unit
from lsc_helpers.sources.findings import listed

UNMETERED_WORDS = ("", "unknown", "unmetered", "none", "n/a", "-", "?")
SUGGESTIONS = 3


def id_key(text: str) -> str:
    """What is left of an id without its case, stray spaces, closing full stop, leading zeros and `.0`."""
    key = " ".join(unicodedata.normalize("NFKC", text).casefold().split()).removesuffix(".")
    whole = re.fullmatch(r"0*(\d+)(?:[.,]0+)?", key)
    return whole[1] if whole else key


class IdMatcher:
    """Finds the study's id for a typed one: the same text, else the only id with its key, else the only such name."""

    def __init__(
        self, ids: Iterable[str], unmetered: Iterable[str] = (), names: Mapping[str, str] | None = None
    ) -> None:
        self.ids = dict.fromkeys(ids)
        self._unmetered = {id_key(name) for name in (*UNMETERED_WORDS, *unmetered)}
        by_key, by_name = defaultdict(list), defaultdict(list)
        for own in self.ids:
            by_key[id_key(own)].append(own)
        for own, name in (names or {}).items():
            by_name[id_key(name)].append(own)
        self._by_key = dict(by_name | by_key)

    def candidates(self, text: str) -> list[str]:
        if text in self.ids:
            return [text]
        return self._by_key.get(id_key(text)) or self._by_key.get(id_key(without_unit(text)), [])

    def match(self, table: Table, texts: Iterable[str], outcome: str, is_problem: bool = True) -> dict[str, str]:
        """The id for each text, or "" if there is none. Those that match nothing are named, with their `outcome`."""
        found = {text: self.candidates(text) for text in texts}
        for text, ids in found.items():
            if len(ids) > 1:
                raise table.error(f"{listed([text])} could be any of {listed(ids)}. Spell it as the power files do.")
        if unknown := [text for text, ids in found.items() if not ids and id_key(text) not in self._unmetered]:
            hints = [suggestion(text, self.ids) for text in unknown[:SUGGESTIONS]] if is_problem else []
            hint = next((hint for hint in hints if hint.endswith("?")), "")
            fix = f". Correct it, or list it under the key 'unmetered'. {hint}".rstrip() if is_problem else ""
            report = table.source.findings.problem if is_problem else table.source.findings.note
            report(table, f"no power readings match {listed(unknown, len(unknown))}: {outcome}{fix}")
        return {text: ids[0] if ids else "" for text, ids in found.items()}

    def match_columns(
        self, table: Table, columns: Iterable[int | None], outcome: str, rows: pd.Series | None = None
    ) -> list[pd.Series]:
        """Columns of ids. Those outside `rows` are taken to be empty."""
        texts = [table.text(column) if rows is None else table.text(column).where(rows, "") for column in columns]
        ids = self.match(table, pd.concat(texts).unique(), outcome)
        return [text.map(ids).astype("str") for text in texts]
