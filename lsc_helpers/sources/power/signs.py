"""Import and export that are metered apart. Net power is the one less the other."""

from collections.abc import Iterable

from lsc_helpers.sources.cells.table import words
from lsc_helpers.sources.keys import PowerKeys

_IMPORT_WORDS = {"import", "imp", "imported", "delivered", "del", "forward", "consumption", "ai"}
_EXPORT_WORDS = {"export", "exp", "exported", "received", "rec", "reverse", "generation", "ae"}


def unsigned(name: str) -> str:
    return name.removeprefix("-").strip()


def subtracted(keys: PowerKeys) -> list[str]:
    """The columns, parts and meters that the study file takes away. `value: [a, -b]` is short for `subtract: b`."""
    return [*(keys.subtract or ()), *(unsigned(name) for name in keys.value if name.startswith("-"))]


def import_and_export(names: Iterable[str]) -> tuple[str, str] | None:
    """Two of the names that differ only in that one says import and the other export."""
    imports, exports = {}, {}
    for name in names:
        said = set(words(name))
        if said & _IMPORT_WORDS:
            imports[frozenset(said - _IMPORT_WORDS)] = name
        elif said & _EXPORT_WORDS:
            exports[frozenset(said - _EXPORT_WORDS)] = name
    return next(((name, exports[rest]) for rest, name in imports.items() if rest in exports), None)
