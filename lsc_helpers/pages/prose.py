"""Words and numbers for computed prose."""

import math
import re
from collections.abc import Iterable

import pandas as pd
from markdown_it import MarkdownIt

UNKNOWN = "not known"


class _ComputedMarkdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """Only links within the site, so that no name in a study can point elsewhere."""
        return bool(re.fullmatch(r"([\w-]+\.html)?(#[\w%&=:.~-]+)?", url))


_MARKDOWN = _ComputedMarkdown("commonmark", {"html": False}).enable("table").disable(["image", "autolink"])


def to_html(markdown: str, inline: bool = False) -> str:
    """Computed Markdown as HTML. Raw HTML, images and outside links stay text."""
    return str(_MARKDOWN.renderInline(markdown) if inline else _MARKDOWN.render(markdown))


def plain(text: object) -> str:
    """A user's text, such as a substation's name, made to show exactly as written inside Markdown."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(str(text).split()))


def heading(name: str) -> str:
    """With a capital first, and the rest as it is: `str.capitalize` would spoil "MW"."""
    return name[:1].upper() + name[1:]


def number(value: float, digits: int = 2) -> str:
    """`digits` decimals with thousands separated, or "not known" for NaN."""
    return f"{value:z,.{digits}f}" if math.isfinite(value) else UNKNOWN


def percent(share: float, digits: int = 0) -> str:
    return f"{share:z.{digits}%}" if math.isfinite(share) else UNKNOWN


def with_interval(value: float, low: float, high: float, digits: int = 2) -> str:
    """Like "0.31 (0.25 to 0.38)". The interval is left off where it could not be computed."""
    has_interval = math.isfinite(value + low + high)
    return number(value, digits) + (f" ({number(low, digits)} to {number(high, digits)})" if has_interval else "")


def beside(value: float | tuple[float, ...], bar: float | tuple[float, ...], spec: str = ".2f") -> str:
    """A number or `Estimate` in a format like ".0%", with more decimals if rounding would reach or pass a bar."""
    parts = [part for part in (value if isinstance(value, tuple) else [value]) if math.isfinite(part)]
    if not (parts or isinstance(value, tuple)):
        return UNKNOWN
    head, _, tail = spec.rpartition(".")
    scale, digits = 100 if tail.endswith("%") else 1, int(tail[:-1])

    def side(amount: float) -> list[int]:
        bars = [each * scale for each in (bar if isinstance(bar, tuple) else [bar])]
        return [0 if math.isclose(amount, each, rel_tol=1e-12) else 1 if amount > each else -1 for each in bars]

    while digits < 12 and any(side(round(part * scale, digits)) != side(part * scale) for part in parts):
        digits += 1
    return f"{value:{head}.{digits}{tail[-1]}}"


def spec_beside(values: Iterable[float], bars: Iterable[float], digits: int = 2) -> str:
    """One format for a table of values and their bars, with enough decimals to tell each value from its bar."""
    pairs = [(value, bar) for value, bar in zip(values, bars, strict=True) if not math.isclose(value, bar)]
    while digits < 12 and any(math.isfinite(a) and f"{a:.{digits}f}" == f"{b:.{digits}f}" for a, b in pairs):
        digits += 1
    return f"z.{digits}f"


def count(amount: int, singular: str, plural: str | None = None) -> str:
    """Like "1 shift" or "1,200 shifts"."""
    return f"{amount:,} {singular if amount == 1 else plural or singular + 's'}"


def listing(items: Iterable[str]) -> str:
    """Like "A, B and C"."""
    words = list(items)
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def day(time: pd.Timestamp, timezone: str) -> str:
    """Like "3 March 2024", on the local calendar."""
    local = time.tz_convert(timezone)
    return f"{local.day} {local:%B %Y}"


def close_calls(checks: Iterable[tuple[str, tuple[float, ...], float]]) -> str:
    """A sentence to end an answer, if a bar is inside its interval. A check is a name, an `Estimate` and a bar."""
    close = [f"“{name}”" for name, (_, low, high), bar in checks if low <= bar <= high]
    if not close:
        return ""
    return (
        f" The bar is inside the interval for {listing(dict.fromkeys(close))}, so another seed may change the verdict."
    )


def near_a_line(estimate: tuple[float, ...], line: float) -> str:
    """The same for a verdict that rests on an interval's ends, if one is within about a standard error of the line."""
    _, low, high = estimate
    if any(abs(end - line) < (high - low) / 4 for end in (low, high)):
        return " The interval ends near the line, so another seed may change the verdict."
    return ""
