"""Addresses of the views that every page can open. In a plot, a point whose `customdata` is one leads there."""

from collections.abc import Iterable
from urllib.parse import quote

import pandas as pd

from lsc_helpers.figures.series import local_clock


def clock_text(times: pd.Series, timezone: str) -> pd.Series:
    """UTC times as local text to the minute, or "" where there is none."""
    return local_clock(times, timezone).dt.strftime("%Y-%m-%d %H:%M").fillna("")


def substation_link(substation: str) -> str:
    return f"#substation={quote(substation, safe='')}"


def plot_link(substations: Iterable[str], start: str, end: str) -> str:
    """The readings around a period in `clock_text`. An `end` of "" is the end of the record."""
    period = f"start={start}&end={end}".replace(" ", "T")
    return "&".join([f"#{period}", *(substation_link(name)[1:] for name in substations)])


def shift_links(rows: pd.DataFrame, timezone: str) -> pd.Series:
    """The plot of each of `Shifts.rows`, by id."""
    sides = [filter(None, [donor, *receivers]) for donor, receivers in zip(rows.donor, rows.receivers, strict=True)]
    links = map(plot_link, sides, clock_text(rows.start, timezone), clock_text(rows.end, timezone))
    return pd.Series(list(links), rows.id, dtype="str")
