import os
from pathlib import Path

import pytest
from hypothesis import settings

from lsc_helpers.sources.simulator.simulate import simulate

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
