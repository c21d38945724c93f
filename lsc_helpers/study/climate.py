"""Each day's highest and lowest temperature, from whatever a weather table holds."""

import re
from collections.abc import Mapping

import pandas as pd

_TEMPERATURE = re.compile(r"temp|celsius|fahrenheit|°[cf]|deg_?[cf]|\bt(2m|max|min)\b", re.I)
_NOT_OF_THE_AIR = re.compile(r"dew|wet|soil|sea|ground|grass", re.I)


def daily_temperatures(weather: Mapping[str, pd.Series], timezone: str) -> pd.DataFrame | None:
    """Columns `highest` and `lowest` by local date, or None if no series is a temperature. Times are UTC."""
    chosen = [
        series for name, series in weather.items() if _TEMPERATURE.search(name) and not _NOT_OF_THE_AIR.search(name)
    ]
    readings = pd.concat(chosen).dropna() if chosen else pd.Series()
    if readings.empty:
        return None
    dates = pd.to_datetime(readings.index, utc=True).tz_convert(timezone).tz_localize(None).normalize()
    return readings.groupby(dates).agg(highest="max", lowest="min").rename_axis("date")
