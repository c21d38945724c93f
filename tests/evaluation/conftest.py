import numpy as np
import pandas as pd
import pytest

from lsc_helpers.shifts.tables import shifts_from_rows
from lsc_helpers.study.model import CLOSURE_COLUMNS, make_study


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
        return make_study(power, "Europe/London", neighbours=links, closures=log, **parts)

    return make


@pytest.fixture(scope="session")
def shifts_of():
    """Makes shifts from (id, start, end, donor, receivers as one string of letters, score)."""

    def make(*events):
        rows = pd.DataFrame(events, columns=["id", "start", "end", "donor", "receivers", "score"])
        times = {edge: pd.to_datetime(rows[edge], utc=True, format="ISO8601") for edge in ("start", "end")}
        return shifts_from_rows(rows.assign(**times, receivers=rows.receivers.map(tuple), moved_mw=1.0))

    return make
