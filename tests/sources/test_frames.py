import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lsc_helpers.runtime.errors import LscError
from lsc_helpers.sources.frames import make_study
from lsc_helpers.sources.load import load_study

ZONE = "Europe/London"
TIMES = pd.date_range("2024-07-15 11:00", periods=3, freq="30min", tz="UTC")
WIDE = pd.DataFrame({"7": [1.0, 2, 3], "12": [4.0, 5, 6]}, TIMES)
LOCAL = WIDE.tz_convert(ZONE).tz_localize(None)
LONG = WIDE.rename_axis(index="time", columns="site").stack().rename("MW")


@pytest.mark.parametrize(
    "power",
    [
        WIDE,
        LOCAL,
        LOCAL.to_period("30min"),
        LOCAL.set_axis(LOCAL.index.astype(str)),
        WIDE.tz_convert("Asia/Tokyo").iloc[::-1],
        WIDE.rename(columns=int).astype("Int64"),
        WIDE.astype(object).reset_index(names="time").set_axis([5, 9, 2]),
        WIDE.set_axis(pd.Index([TIMES[0].tz_convert("Asia/Tokyo"), LOCAL.index[1], TIMES[2]], object)),
        pd.concat({"kW": WIDE * 1000}, axis=1).swaplevel(axis=1),
        {"table": WIDE.tz_localize(None) * 1000, "timezone": "UTC", "unit": "kW"},
        LONG,
        LONG.reset_index().astype({"site": "category"}),
    ],
)
def test_any_layout_of_frame(power):
    read = make_study(power, ZONE).power
    assert (list(read.index), read.to_dict("list")) == (list(TIMES), {"7": [1, 2, 3], "12": [4, 5, 6]})


def test_parts_of_a_study_make_that_study_and_stay_unchanged(small_study):
    labels = pd.DataFrame({"start": small_study.times[:2], "end": pd.NaT, "donor": small_study.ids[0], "moved_mw": 1.0})
    labels["receivers"] = [tuple(small_study.ids[1:3]), ()]
    parts = {name: getattr(small_study, name) for name in ("neighbours", "substations", "weather")}
    parts |= {"power": small_study.power, "switching_log": small_study.closures, "labelled_shifts": labels}
    before = {name: part.copy() for name, part in parts.items()}
    made = make_study(timezone=ZONE, holidays="gb-eng", **parts)
    for name in ("neighbours", "substations", "weather", "closures"):
        pd.testing.assert_frame_equal(getattr(made, name), getattr(small_study, name), obj=name)
    pd.testing.assert_frame_equal(made.power, small_study.power.where(made.power.notna()))
    assert made.power.count().sum() > 0.999 * small_study.power.count().sum()
    assert (list(made.labelled_shifts.receivers), made.holidays) == (list(labels.receivers), "GB-ENG")
    assert all(parts[name].equals(before[name]) for name in parts)


@pytest.mark.parametrize(
    ("power", "keys", "message"),
    [
        (WIDE * 5000, {}, "Give make_study `power={'table': frame, 'unit': 'kW'}`"),
        (-WIDE, {}, "'negative_import': True"),
        (WIDE.reset_index(drop=True), {}, "no column of times"),
        (pd.DataFrame(), {}, "power: is empty"),
        (WIDE.iloc[:0], {}, "no readings"),
        (pd.concat([WIDE, WIDE + 1]), {}, "different readings"),
        (WIDE.assign(x=[1, "about 2", 3]), {}, "power, row 2, column 'x': 'about 2' is not a number"),
        (np.ones((3, 2)), {}, "'power' is a ndarray"),
        (WIDE, {"weather": "weather.csv"}, "call load_study"),
        (WIDE, {"units": "kW"}, "Did you mean 'unit'?"),
        (WIDE, {"timezone": None}, "give the network's time zone"),
        (WIDE, {"timezone": "London"}, "Did you mean 'Europe/London'?"),
    ],
)
def test_mistake_is_named(power, keys, message):
    with pytest.raises(LscError, match=re.escape(message)):
        make_study(power, **{"timezone": ZONE} | keys)


def test_id_that_matches_nothing_is_warned_of(caplog):
    links = pd.DataFrame({"a": [7, 7], "b": [12, 13]})
    assert make_study(WIDE, ZONE, neighbours=links).neighbours.to_numpy().tolist() == [["7", "12"]]
    assert "no power readings match '13'" in caplog.text


def test_load_study_sends_a_frame_to_make_study():
    with pytest.raises(LscError, match=r"A DataFrame is not the path .* make_study\(power"):
        load_study(WIDE)


def test_documented_example():
    page = (Path(__file__).parents[2] / "docs" / "your-data.md").read_text(encoding="utf-8")
    names = {}
    exec(re.search(r"## Tables in memory.*?```python\n(.*?)```", page, re.S)[1], names)
    assert names["study"].power.Alder["2024-06-30 23:00Z"] == pytest.approx(4.1)
