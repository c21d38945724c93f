"""The clock that a file states, and the one that its stamps show."""

import json

import numpy as np
import pandas as pd
import pytest

from lsc_helpers.runtime.errors import LscError

AUCKLAND = "Pacific/Auckland"


def readings(first, clock, heading="time", days=2):
    """Half-hours from a UTC midnight, written by some clock."""
    times = pd.date_range(first, periods=days * 48, freq="30min", tz="UTC")
    return pd.DataFrame({heading: times.tz_convert(clock).tz_localize(None), "A": 1 + np.arange(len(times)) / 64})


@pytest.mark.parametrize(
    ("title", "heading", "clock"),
    [
        ("", "Time (NZST)", "UTC+12:00"),
        ("", "time_nzst", "UTC+12:00"),
        ("", "dateTimeUTC", "UTC"),
        ("", "Date/Time (UTC+5:30)", "UTC+05:30"),
        ("", "Time (AEST)", "UTC+10:00"),
        ("", "Time (America/New_York)", "America/New_York"),
        ("", "Time (NZST/NZDT)", AUCKLAND),
        ("", "START", AUCKLAND),
        ("Time zone:,GMT-3\n", "time", "UTC-03:00"),
        ("All times are in NZST\n", "time", "UTC+12:00"),
        ("All times are in NZST\n", "Local time", AUCKLAND),
        ("Export time 10:00 UTC\n", "time", AUCKLAND),
    ],
)
def test_stated_clock(folder, title, heading, clock):
    text = title + readings("2024-01-15", clock, heading).to_csv(index=False)
    assert folder.power(text, zone=AUCKLAND).index[0] == pd.Timestamp("2024-01-15T00:00Z")
    assert folder.power(zone="UTC", timezone=clock).index[0] == pd.Timestamp("2024-01-15T00:00Z")


def test_clock_stated_in_a_column_and_in_a_log(folder):
    folder.write("power.csv", readings("2024-01-15", "UTC").assign(timezone="UTC"))
    folder.write("log.csv", "a,b,start (UTC),end\nA,,2024-01-15 06:00,2024-01-15 21:00\n")
    study = folder.load(timezone=AUCKLAND, switching_log="log.csv")
    assert [time.hour for time in (study.times[0], study.closures.start[0], study.closures.end[0])] == [0, 6, 8]


def test_abbreviation_with_several_meanings(folder):
    assert "'CST', which could be several clocks" in folder.refusal(readings("2024-01-15", "UTC", "Time (CST)"))


@pytest.mark.parametrize("first", ["2024-04-06", "2024-09-28"])
def test_header_that_the_stamps_contradict(folder, first):
    assert folder.power(readings(first, "UTC+12:00", "Time (NZST)"), zone=AUCKLAND).A.count() == 96
    assert f"`timezone: {AUCKLAND}`" in folder.refusal(readings(first, AUCKLAND, "Time (NZST)"), zone=AUCKLAND)
    assert folder.power(zone=AUCKLAND, timezone=AUCKLAND).A.count() == 96


def test_autumn_with_no_repeated_hour(folder):
    reason = folder.refusal(readings("2024-04-06", "UTC+12:00"), zone=AUCKLAND)
    assert "no hour is repeated on 2024-04-07" in reason
    assert "`timezone: UTC+12:00`" in reason
    assert folder.power(zone=AUCKLAND, timezone="UTC+12:00").index[0] == pd.Timestamp("2024-04-06T00:00Z")
    assert folder.power(zone=AUCKLAND, timezone=AUCKLAND).A.isna().sum() == 2
    folder.write("weather.csv", readings("2024-04-06", "UTC"))
    with pytest.raises(LscError, match=r"weather\.csv: no hour is repeated"):
        folder.load(timezone=AUCKLAND, power={"files": "power.csv", "timezone": "UTC"}, weather="weather.csv")


def test_spring_in_another_file_shows_the_clock_to_be_local(folder):
    folder.write("out/april.csv", readings("2024-04-06", AUCKLAND).drop_duplicates("time"))
    folder.write("out/september.csv", readings("2024-09-28", AUCKLAND))
    assert folder.power(files="out", zone=AUCKLAND).A.count() == 2 * 96 - 2


@pytest.mark.parametrize("name", ["weather.csv", "weather.json"])
@pytest.mark.parametrize("width", [1, 5, 8])
def test_open_meteo_keeps_its_one_offset(folder, name, width):
    """Asked in summer for January, it gives summer time under the name of the zone."""
    about = {"latitude": 51.5, "longitude": 0.1, "elevation": 9.0, "utc_offset_seconds": 3600}
    about |= {"timezone": "Europe/London", "timezone_abbreviation": "GMT+1"}
    hourly = {"time": [f"2024-01-15T0{hour}:00" for hour in range(3)]} | {f"v{n}": [0, 2, 4] for n in range(width)}
    tables = (pd.DataFrame([about]), pd.DataFrame(hourly))
    folder.write("weather.csv", "\n".join(table.to_csv(index=False) for table in tables))
    blocks = {"hourly_units": dict.fromkeys(hourly, "x"), "hourly": hourly, "daily": {"time": ["2024-01-15"]}}
    folder.write("weather.json", json.dumps(about | blocks))
    assert folder.load(weather=name).weather.to_dict("list") == {f"v{n}": [2, 3] for n in range(width)}
