"""Local clock and holidays for each stamp."""

import holidays
import numpy as np
import pandas as pd


def local_calendar(times: pd.DatetimeIndex, timezone: str, region: str | None) -> pd.DataFrame:
    """Per stamp: `slot` (local half-hour, 0 to 47), `weekday` (Monday is 0), `day_of_year`, `day_of_month`, `holiday`,
    and `days_from_christmas` (signed, to the nearest 25 December). `region` is like NZ or GB-ENG."""
    local = times.tz_convert(timezone).tz_localize(None)
    dates = local.normalize()
    days_off: list[object] = []
    if region:
        country, _, subdivision = region.partition("-")
        days_off = list(holidays.country_holidays(country, subdiv=subdivision or None, years=set(local.year)))
    day_of_year = np.asarray(local.day_of_year)
    days_in_year = 365 + np.asarray(local.is_leap_year)
    columns = {
        "slot": local.hour * 2 + local.minute // 30,
        "weekday": local.day_of_week,
        "day_of_year": day_of_year,
        "day_of_month": local.day,
        "holiday": dates.isin(pd.to_datetime(days_off)),
        "days_from_christmas": np.where(day_of_year < 180, day_of_year + 6, day_of_year - days_in_year + 6),
    }
    return pd.DataFrame({name: np.asarray(column) for name, column in columns.items()}, index=times)
