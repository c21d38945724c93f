"""Make a `Study` from a study file."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from lsc_helpers.runtime.errors import LscError, refuse_above
from lsc_helpers.sources.cells.ids import IdMatcher
from lsc_helpers.sources.cells.table import Source, name_key
from lsc_helpers.sources.findings import Findings, listed
from lsc_helpers.sources.keys import MAX_READINGS, StudyKeys
from lsc_helpers.sources.neighbours import read_neighbours
from lsc_helpers.sources.power.read import read_power
from lsc_helpers.sources.shift_table import read_known_transfers, read_shifts
from lsc_helpers.sources.study_file import memory_file, read_study_file, study_files, study_path
from lsc_helpers.sources.substations import read_bad_periods, read_substations
from lsc_helpers.sources.weather import read_weather
from lsc_helpers.study.model import Study, build_study
from lsc_helpers.study.time import YEAR

if TYPE_CHECKING:
    from lsc_helpers.sources.simulator.simulate import Simulation


def load_study(path: str | Path | None = None) -> Study:
    """The study that a study file describes. Without a path, the simulated demo.

    Problems that leave the study usable, such as an id that matches nothing, are logged as warnings.
    """
    findings = Findings()
    study = read_study(study_path(path), findings)
    findings.warn()
    return study


def load_simulation(path: str | Path | None = None) -> "Simulation | None":
    """A simulated study with its truth, or None if the study is read from files. Without a path, the demo."""
    path = study_path(path)
    keys = read_study_file(path)
    if keys.simulate is None:
        return None
    from lsc_helpers.sources.simulator.simulate import simulate

    size = keys.simulate.substations * keys.simulate.years * YEAR
    refuse_above(MAX_READINGS, size, "half-hourly values", path, "Simulate fewer substations or years.")
    simulation = simulate(**keys.simulate.model_dump())
    study = replace(
        simulation.study,
        name=keys.name or simulation.study.name,
        folder=path.parent,
        file=path,
        **keys.history_settings(),
    )
    return replace(simulation, study=study)


def read_study(path: Path, findings: Findings, keep_going: bool = False) -> Study:
    """Like `load_study`, with all that is found left in `findings`. With `keep_going`, an error in a table other than
    power is left there too."""
    keys = read_study_file(path)
    if keys.simulate and (simulation := load_simulation(path)):
        return simulation.study
    power_files, other_files = study_files(path, keys)
    sources = [
        *(
            Source("power", table, files, keys.timezone, findings)
            for table, files in zip(keys.power, power_files, strict=True)
        ),
        *(Source(key, getattr(keys, key), files, keys.timezone, findings) for key, files in other_files.items()),
    ]
    name = keys.name or (path.parent.resolve().name if path.stem == "study" else path.stem)
    study = read_sources(keys, sources, keep_going)
    return replace(study, name=name, folder=path.parent, file=path, memory=memory_file(path))


def read_sources(keys: StudyKeys, sources: list[Source], keep_going: bool = False) -> Study:
    """The study in these files or frames. Those of `keys.power` come first, in its order."""
    findings, others = sources[0].findings, {source.key: source for source in sources[len(keys.power) :]}
    readings, described = read_power(zip(sources, keys.power, strict=False))

    def optional(key: str, read: Any, *context: object) -> Any:
        if key not in others:
            return None
        try:
            return read(others[key], *context)
        except LscError as error:
            if not keep_going:
                raise
            findings.error(key, str(error))
            return None

    described = _described(
        described, optional("substations", read_substations, keys.substations, _matcher(described, keys))
    )
    matcher = _matcher(described, keys)
    labels = optional("labelled_shifts", read_shifts, matcher)
    weather, climate = optional("weather", read_weather, keys.weather, readings.index.rename("time")) or (None, None)
    study = build_study(
        readings,
        keys.timezone,
        described,
        optional("bad_periods", read_bad_periods, keys.bad_periods, matcher),
        name=keys.name or "Study",
        holidays=keys.holidays,
        neighbours=optional("neighbours", read_neighbours, matcher),
        weather=weather,
        climate=climate,
        closures=optional("switching_log", _read_closures, matcher, readings.index),
        labelled_shifts=None if labels is None or labels.empty else labels,
        simulated=keys.simulated,
        credit=keys.credit or "",
        **keys.history_settings(),
    )
    if len(unread := study.ids[study.power.isna().all().to_numpy()]) == len(study.ids):
        raise LscError(f"{sources[0].files[0]}: every reading is missing. Check the export and the 'value' key.")
    if len(unread):
        findings.problem("power", f"no readings at all for {listed(unread)}")
    _note_totals(study, findings)
    seasons = {name_key(season) for season in study.seasons}
    for name in study.substations.filter(regex="rating .").columns:
        if name.partition("rating ")[2] not in seasons:
            findings.problem("substations", f"'{name}' names no season of the study, so it was left out")
    known = optional("known_transfers", read_known_transfers, matcher, study)
    return replace(study, known_transfers=None if known is None or known.empty else known)


def _read_closures(source: Source, matcher: IdMatcher, times: pd.DatetimeIndex) -> pd.DataFrame | None:
    # Imported here, so that a study with no log does not wait for SciPy.
    from lsc_helpers.sources.log.read import read_closures

    return read_closures(source, matcher, times)


def _matcher(described: pd.DataFrame, keys: StudyKeys) -> IdMatcher:
    return IdMatcher(described.index, keys.unmetered, described["name"].dropna().to_dict())


def _described(from_power: pd.DataFrame, from_table: pd.DataFrame | None) -> pd.DataFrame:
    """The table of substations has the last word, except that readings which say they are MVA are."""
    if from_table is None:
        return from_power
    stated = from_table.reindex(from_power.index).astype(object)
    unit = from_power.unit.where(from_power.unit.notna(), stated.unit)
    return stated.where(stated.notna(), from_power).assign(unit=unit)


def _note_totals(study: Study, findings: Findings) -> None:
    for total, parts in study.totals.items():
        if total not in set(study.substations.fed_by):
            what = "a copy of" if len(parts) == 1 else "the sum of"
            findings.note("power", f"{listed([total])} is {what} {listed(parts)}, so it is corrected but not searched")
