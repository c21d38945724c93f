from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from lsc_helpers.experiments.labelling.cards import make_card
from lsc_helpers.pages.parameters import load_parameters
from lsc_helpers.study.model import CLOSURE_COLUMNS, build_study


@pytest.fixture(scope="session")
def gate_params():
    """The gate notebook's parameters, with some changed."""
    return lambda overrides: load_parameters("03_labeller_gate", {"overrides": overrides})


@pytest.fixture(scope="session")
def plain_study():
    """200 days of a - b - c, and a lone d: one daily shape on the local clock, with white noise of 0.05 MW."""
    times = pd.date_range("2023-01-02", periods=200 * 48, freq="30min", tz="UTC")
    local = times.tz_convert("Europe/London")
    shape = 10 + 2 * np.sin(2 * np.pi * np.asarray(local.hour + local.minute / 60) / 24)
    noise = np.random.default_rng(0).normal(0, 0.05, (len(times), 4))
    power = pd.DataFrame(shape[:, None] + noise, times, ["Ashby", "Brook", "Calder", "Dunmow"])
    links = pd.DataFrame({"a": ["Ashby", "Brook"], "b": ["Brook", "Calder"]})
    return build_study(power, "Europe/London", neighbours=links)


@pytest.fixture(scope="session")
def card_with(plain_study):
    """Makes a study with MW added by column on some rows, and the card of an operation logged at `logged`."""

    def make(changes, rows=(4000, 4100), logged=None, sides=(1, 0), study=plain_study):
        power = study.power.copy()
        for column, mw in changes.items():
            power.iloc[slice(*rows), column] += np.float32(mw)
        closed, opened = study.times[list(logged or rows)]
        names = [*study.ids[list(sides)], ""][:2]
        log = pd.DataFrame([["C1", 1, *names, closed, opened]], columns=CLOSURE_COLUMNS)
        study = replace(study, power=power, closures=log)
        return study, make_card(study, "C1", closed, opened, sides)

    return make
