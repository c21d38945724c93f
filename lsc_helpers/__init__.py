"""Load Shift Screen: find load moved between substations in half-hourly power readings."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lsc_helpers.history.screen import screen
    from lsc_helpers.runtime.errors import LscError
    from lsc_helpers.sources.load import load_study
    from lsc_helpers.study.model import Study

__all__ = ["LscError", "Study", "load_study", "screen"]

_HOMES = {
    "LscError": "runtime.errors",
    "Study": "study.model",
    "load_study": "sources.load",
    "screen": "history.screen",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `lsc --help` does not wait for pandas."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
