import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

from lsc_helpers.shifts.tables import shifts_from_rows
from lsc_helpers.sources.simulator.simulate import simulate
from lsc_helpers.study.model import CLOSURE_COLUMNS, build_study

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"

settings.register_profile("seeded", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def isolated_cache(tmp_path_factory):
    os.environ["LSC_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def small_simulation(isolated_cache):
    return simulate(seed=1, substations=6, years=1.0)


@pytest.fixture(scope="session")
def small_study(small_simulation):
    return small_simulation.study


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the real readings in ../shared/data are not part of the project and are absent here")
    return SHARED_DATA


@pytest.fixture(scope="session")
def logged_chain():
    """Makes a study of a - b - c from 1 January 2023, with closures given as (side a, side b, start, end)."""

    def make(*closures, days=120, **parts):
        times = pd.date_range("2023-01-01", periods=days * 48, freq="30min", tz="UTC")
        power = pd.DataFrame(np.random.default_rng(0).normal(10, 0.1, (len(times), 3)), times, list("abc"))
        rows = [
            (f"C{number}", number, a, b, pd.Timestamp(start, tz="UTC"), pd.Timestamp(end, tz="UTC"))
            for number, (a, b, start, end) in enumerate(closures, start=1)
        ]
        log = pd.DataFrame(rows, columns=CLOSURE_COLUMNS) if rows else None
        links = pd.DataFrame({"a": ["a", "b"], "b": ["b", "c"]})
        return build_study(power, "Europe/London", neighbours=links, closures=log, **parts)

    return make


@pytest.fixture(scope="session")
def shifts_of():
    """Makes shifts from (id, start, end, donor, receivers as one string of letters, score)."""

    def make(*events):
        rows = pd.DataFrame(events, columns=["id", "start", "end", "donor", "receivers", "score"])
        times = {edge: pd.to_datetime(rows[edge], utc=True, format="ISO8601") for edge in ("start", "end")}
        return shifts_from_rows(rows.assign(**times, receivers=rows.receivers.map(tuple), moved_mw=1.0))

    return make
