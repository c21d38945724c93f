"""The months and seasons of a study file."""

from collections.abc import Collection, Mapping
from typing import Any

# Not from `calendar`, whose names follow the machine's language.
MONTHS: tuple[str, ...] = ("January", "February", "March", "April", "May", "June")
MONTHS += ("July", "August", "September", "October", "November", "December")


def month_number(value: Any) -> int:
    """From a number, an English name, or three or more of its first letters."""
    text = str(value).strip().casefold()
    for number, name in enumerate(MONTHS, start=1):
        if text in (f"{number}", f"{number:02}") or (len(text) >= 3 and name.casefold().startswith(text)):
            return number
    raise ValueError(f"'{value}' is not a month. Give a number from 1 to 12, or a name such as April.")


def season_months(value: Any) -> tuple[int, ...]:
    """From one month or a list of them."""
    listed = value if isinstance(value, Collection) and not isinstance(value, str) else [value]
    if value is None or not len(listed):
        raise ValueError("it has no months. List each one, as in [Dec, Jan, Feb].")
    try:
        return tuple(dict.fromkeys(map(month_number, listed)))
    except ValueError as error:
        raise ValueError(f"{error} List each month of a season, as in [Dec, Jan, Feb].") from None


def named_seasons(value: Any) -> Any:
    if not isinstance(value, Mapping):
        raise ValueError("give each season a name and its months, as in {summer: [Dec, Jan, Feb]}.")
    return value


def refuse_cut_seasons(seasons: Mapping[str, Collection[int]], year_starts: int) -> None:
    """A season that runs across the year's start would take its peak from parts of two summers or winters."""

    def cut_by(first: int) -> list[str]:
        across = {first, (first - 2) % 12 + 1}
        return [name for name, months in seasons.items() if across <= set(months) and len(months) < 12]

    if cut := cut_by(year_starts):
        starts = [name for month, name in enumerate(MONTHS, start=1) if not cut_by(month)]
        fix = (
            f"Set 'year_starts' to a month that cuts no season: {', '.join(starts)}."
            if starts
            else "Every month cuts some season, so split or shorten one."
        )
        raise ValueError(f"a year that starts in {MONTHS[year_starts - 1]} cuts the season '{cut[0]}' in two. {fix}")
