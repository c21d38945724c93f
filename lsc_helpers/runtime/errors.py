"""Errors that are the user's to fix."""

from collections.abc import Iterable
from difflib import get_close_matches

OUT_OF_MEMORY = (
    "This computer ran out of memory. Close other programs, set LSC_WORKERS=1, or study fewer substations or years. "
    "Earlier outputs are whole."
)


class LscError(Exception):
    """Bad input or a refused request. The message names the file, the place and the fix."""

    def _render_traceback_(self) -> list[str]:
        """IPython's hook: a notebook shows the message alone."""
        return [f"LscError: {self}"]


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence that names the nearest choice, or lists the first few when none is near."""
    names = [str(choice) for choice in choices]
    by_lower_case = {name.lower(): name for name in names}
    if nearest := get_close_matches(str(word).lower(), by_lower_case, n=1):
        return f"Did you mean '{by_lower_case[nearest[0]]}'?"
    return f"Choose from: {', '.join(names[:20])}{', ...' if len(names) > 20 else ''}."


def refuse_above(limit: int, amount: float, what: str, source: object, fix: str) -> None:
    if amount > limit:
        raise LscError(f"{source}: {amount:,.0f} {what} is past the limit of {limit:,}. {fix}")
