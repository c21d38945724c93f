"""Published files, against a calculation that shares no code with the reader."""

import numpy as np
import pandas as pd
import pytest

from lsc_helpers.sources.load import load_study
from lsc_helpers.study.faults import Fault


def test_monthly_files_agree_with_the_country_study(folder, shared_data):
    keys = {"where": {"Generation_Type": "GN"}, "parts": ["Nwk_Code", "Trader"]}
    study = folder.load(timezone="Pacific/Auckland", power={"files": str(shared_data / "nz-monthly"), **keys})
    country = pd.read_parquet(shared_data / "nz-country" / "power.parquet").set_index("time")
    local = country.index.tz_convert("Pacific/Auckland")
    months = country[(local.year == 2024) & local.month.isin([4, 9])]
    faults = study.faults.loc[months.index, months.columns]
    assert len(months) == 60 * 48
    assert not (faults == Fault.GAP).any(axis=None)
    masked = months.where(faults == Fault.NONE)
    np.testing.assert_allclose(study.power.loc[months.index, months.columns], masked, rtol=0, atol=0.001)


@pytest.mark.parametrize(
    ("name", "column", "keys"),
    [
        ("aberaeron-primary-transformer-flows", "MW Inst", {"value": "MW Inst", "negative_import": True}),
        ("abington-primary-transformer-flows", "MVA", {}),
        ("milford-haven-grid", "value", {"negative_import": False}),
    ],
)
def test_five_minute_flows(folder, shared_data, name, column, keys):
    file = shared_data / "formats" / f"{name}.csv"
    study = folder.load(power={"files": str(file), "stamps": "end", **keys})
    means = pd.read_csv(file)[column].to_numpy().reshape(-1, 6).mean(axis=1)
    np.testing.assert_allclose(study.power.iloc[:, 0], -means if keys.get("negative_import") else means, atol=1e-5)
    assert study.is_mva[0] == (column == "MVA")


def test_one_substation_with_weather(folder, shared_data):
    power, weather = (
        {"files": str(shared_data / "stentaway" / f"{name}.csv"), "timezone": "UTC"} for name in ("demand", "weather")
    )
    study = folder.load(power=power, weather=weather)
    assert study.power.shape == (46_704, 1)
    np.testing.assert_allclose(
        study.power.iloc[:, 0].dropna(),
        pd.read_csv(power["files"]).demand_MW[study.power.iloc[:, 0].notna().to_numpy()],
        atol=1e-5,
    )
    hourly = pd.read_csv(weather["files"], index_col=0)
    np.testing.assert_allclose(study.weather.loc["2019-07-01 12:00Z"], hourly.loc["2019-07-01 12:00:00"], atol=1e-3)


@pytest.mark.parametrize(("name", "substations", "links"), [("nz-cities", 29, 59), ("nz-country", 125, 248)])
def test_ready_studies(shared_data, name, substations, links):
    study = load_study(shared_data / name / "study.yml")
    assert (study.power.shape, len(study.neighbours)) == ((45_266, substations), links)
