import gc
import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

from lsc_helpers.pages import show
from lsc_helpers.pages.blocks import BLOCK_TYPE
from lsc_helpers.pages.cells import run_cells
from lsc_helpers.shifts.tables import shifts_from_rows
from lsc_helpers.sources.simulator.simulate import simulate
from lsc_helpers.study.model import CLOSURE_COLUMNS, build_study

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"

settings.register_profile("seeded", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    """Spares each search for garbage the libraries and the tests themselves."""
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def isolated_cache(tmp_path_factory):
    os.environ["LSC_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def small_simulation(isolated_cache):
    return simulate(seed=1, substations=6, years=1.0)


@pytest.fixture(scope="session")
def small_study(small_simulation):
    return small_simulation.study


@pytest.fixture
def answer_of(monkeypatch):
    """The answer that a notebook's cells tagged `verdict` give, on tables made up in place of its results."""

    def answer(notebook, **tables):
        shown = []
        monkeypatch.setattr(show, "display", lambda output, **_: shown.append(output.get(BLOCK_TYPE, {})))
        run_cells(notebook, "verdict", **tables)
        (block,) = (block for block in shown if block.get("kind") == "answer")
        return block

    return answer


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the real readings in ../shared/data are not part of the project and are absent here")
    return SHARED_DATA


@pytest.fixture(scope="session")
def first_release():
    """Copies a small study to a folder, with or without the decisions and results that 0.1.0 wrote for it.

    It has four clear shifts in January 2024: Ash to Birch on the 4th, Cedar to Elm on the 10th, Birch to Cedar on the
    16th and Elm to Cedar on the 22nd.
    """

    def copy(folder, whole=False):
        left_out = None if whole else shutil.ignore_patterns("decisions.csv", "results")
        shutil.copytree(Path(__file__).parent / "history/first_release", folder, ignore=left_out, dirs_exist_ok=True)
        return folder / "study.yml"

    return copy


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


@pytest.fixture(scope="session")
def known_transfers():
    """Makes a study's table from (start, end, donor, receivers, MW or NaN, whether permanent)."""

    def make(*rows):
        table = pd.DataFrame(rows, columns=["start", "end", "donor", "receivers", "moved_mw", "permanent"])
        return table.assign(**{edge: pd.to_datetime(table[edge], utc=True) for edge in ("start", "end")})

    return make


@pytest.fixture(scope="session")
def chain():
    """Makes the readings of a chain of substations a - b - c ... that share their weather, and a study of readings."""

    class Chain:
        @staticmethod
        def readings(days, count=8, seed=0, noise=0.01):
            rng, stamps = np.random.default_rng(seed), np.arange(days * 48)
            slow = pd.DataFrame(rng.normal(size=(len(stamps), count + 1))).ewm(alpha=0.05).mean().to_numpy() * 6
            hours = 1 + 0.25 * np.sin((stamps[:, None] + 2 * np.arange(count)) * 2 * np.pi / 48)
            own = noise * (slow[:, 1:] + 0.4 * rng.normal(size=hours.shape))
            power = (10 + np.arange(count) % 3 * 2) * hours * (1 + 0.04 * slow[:, :1] + own)
            times = pd.date_range("2022-01-01", periods=len(stamps), freq="30min", tz="UTC")
            return pd.DataFrame(power, times, list("abcdefghijkl"[:count])).round(3)

        @staticmethod
        def moved(power, start, end, donor, receiver, share):
            """With a share of the donor's load moved on rows [start, end). Either side may be None."""
            power = power.copy()
            mw = share * power[donor or receiver].iloc[start:end]
            for name, sign in ((donor, -1), (receiver, 1)):
                if name:
                    power.loc[mw.index, name] += sign * mw
            return power

        @staticmethod
        def study(power, **parts):
            links = pd.DataFrame({"a": power.columns[:-1], "b": power.columns[1:]})
            return build_study(power, "UTC", neighbours=links, **parts)

    return Chain
