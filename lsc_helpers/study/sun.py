"""Where the sun stands over a study."""

import re
from functools import cache
from importlib.resources import files

import numpy as np
import pandas as pd


def sun_height(times: pd.DatetimeIndex, latitude: float, longitude: float) -> np.ndarray:
    """The sine of the sun's elevation at mid-stamp, floored at zero. It is good to about 20 minutes."""
    declination = np.radians(-23.44) * np.cos(2 * np.pi * (times.day_of_year + 10) / 365.25)
    hour_angle = 2 * np.pi * ((times.hour + (times.minute + 15) / 60) / 24 - 0.5) + np.radians(longitude)
    north = np.radians(latitude)
    sine = np.sin(north) * np.sin(declination) + np.cos(north) * np.cos(declination) * np.cos(hour_angle)
    return np.maximum(np.asarray(sine), 0)


def study_place(substations: pd.DataFrame, timezone: str) -> tuple[float, float]:
    """Latitude and longitude: the middle of its substations, or else the chief city of its time zone."""
    placed = substations[["latitude", "longitude"]].dropna()
    if len(placed):
        return float(placed.latitude.median()), float(placed.longitude.median())
    return _zone_place(timezone)


@cache
def _zone_place(timezone: str) -> tuple[float, float]:
    """A zone with no city, such as UTC, is put on the equator below its clock."""
    table = files("tzdata.zoneinfo").joinpath("zone.tab").read_text(encoding="utf-8")
    found = re.search(rf"\t([+-]\d\d)\d+([+-]\d\d\d)\d+\t{re.escape(timezone)}\s", table)
    if found:
        return float(found[1]), float(found[2])
    return 0.0, 15 * pd.Timestamp("2024-01-01", tz=timezone).utcoffset() / pd.Timedelta("1h")
