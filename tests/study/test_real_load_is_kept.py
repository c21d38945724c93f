"""Odd but real load is not masked, and a blackout is listed wherever it fell."""

import numpy as np
import pandas as pd
import pytest

import lsc_helpers
from lsc_helpers.shifts.tables import FAULT
from lsc_helpers.study.time import DAY


@pytest.mark.parametrize(("level", "digit"), [(10, 0.1), (1, 1)])
def test_a_coarse_meter_on_a_flat_load(quiet, chain, level, digit):
    power = quiet()
    drift = pd.Series(np.random.default_rng(0).normal(size=len(power))).ewm(alpha=0.002, adjust=False).mean().to_numpy()
    drift = drift - drift[0] * 0.998 ** np.arange(len(drift))
    power["a"] = ((level + 0.35 * digit * drift / drift.std()) / digit).round() * digit
    assert chain(power).power.a.notna().all()


@pytest.mark.parametrize("days", [365, 900])
def test_a_ski_fields_off_season(quiet, chain, days):
    power = quiet(days)
    power.loc[~power.index.month.isin([6, 7, 8, 9]), "a"] = 0
    assert chain(power).power.a.notna().all()


@pytest.mark.parametrize("hours", [(0, 24), (17, 23)])
def test_a_four_day_festival(quiet, chain, hours):
    power = quiet()
    days = power.index[100 * DAY + 20 : 104 * DAY + 20]
    busy = days[(days.hour >= hours[0]) & (days.hour < hours[1])]
    power.loc[busy, "a"] += 45 + 15 * np.cos(2 * np.pi * (busy.hour + busy.minute / 60 - 20) / 24)
    assert chain(power).power.a.notna().all()


def test_a_blackout_of_the_whole_region_is_listed_at_every_substation(small_study):
    power = small_study.power.copy()
    power.iloc[200 * DAY + 18 : 200 * DAY + 34] = 0
    shifts = lsc_helpers.screen(
        lsc_helpers.make_study(power, small_study.timezone, neighbours=small_study.neighbours)
    ).shifts
    rows = shifts.rows()[(shifts.events.start - power.index[200 * DAY + 18]).abs() <= pd.Timedelta("1h")]
    assert sorted(rows.donor[rows.kind == FAULT]) == sorted(power)
