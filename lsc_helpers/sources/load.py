"""Make a `Study` from a study file."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from lsc_helpers.sources.study_file import read_study_file, study_path
from lsc_helpers.study.model import Study, make_study
from lsc_helpers.study.time import STAMP

if TYPE_CHECKING:
    from lsc_helpers.sources.simulator.simulate import Simulation


def load_simulation(path: str | Path | None = None) -> "Simulation | None":
    """A simulated study with its truth, or None if the study is real. Without a path, the demo."""
    path = study_path(path)
    keys = read_study_file(path)
    if keys.simulate is None:
        return None
    from lsc_helpers.sources.simulator.simulate import simulate

    simulation = simulate(**keys.simulate.model_dump())
    study = replace(simulation.study, name=keys.name or simulation.study.name, folder=path.parent)
    return replace(simulation, study=study)


def load_study(path: str | Path | None = None) -> Study:
    """The study that a study file describes. Without a path, the simulated demo."""
    if simulation := load_simulation(path):
        return simulation.study
    path = study_path(path)
    keys = read_study_file(path)
    power = _series(path.parent / str(keys.power))
    power = power.asfreq(STAMP)
    weather = _series(path.parent / keys.weather).resample(STAMP).mean().interpolate() if keys.weather else None
    return make_study(
        power,
        keys.timezone,
        pd.read_csv(path.parent / keys.substations, dtype={"id": str}).set_index("id") if keys.substations else None,
        name=keys.name or path.stem,
        holidays=keys.holidays,
        neighbours=pd.read_csv(path.parent / keys.neighbours, dtype=str) if keys.neighbours else None,
        weather=None if weather is None else weather.reindex(power.index),
        credit=keys.credit,
        folder=path.parent,
    )


def _series(file: Path) -> pd.DataFrame:
    table = pd.read_parquet(file) if file.suffix == ".parquet" else pd.read_csv(file)
    return table.set_index(pd.to_datetime(table.pop(table.columns[0]), utc=True))
