"""The study file: its keys, and the files that it names."""

from pathlib import Path

from lsc_helpers.sources.bundled import DEMO_STUDY
from lsc_helpers.sources.settings import Settings, read_mapping, validated


class Simulate(Settings):
    seed: int = 0
    substations: int = 16
    years: float = 4.5
    transfers: bool = True


class StudyFile(Settings):
    name: str | None = None
    timezone: str = "UTC"
    holidays: str | None = None
    credit: str = ""
    simulate: Simulate | None = None
    power: str | None = None
    neighbours: str | None = None
    weather: str | None = None
    substations: str | None = None
    switching_log: str | None = None
    labelled_shifts: str | None = None


def study_path(path: str | Path | None) -> Path:
    return Path(path or DEMO_STUDY).absolute()


def read_study_file(path: Path) -> StudyFile:
    return validated(StudyFile, read_mapping(path, scalars_as_text=True), path)


def study_inputs(path: str | Path | None = None) -> list[Path]:
    """The study file and every file that it reads."""
    path = study_path(path)
    keys = read_study_file(path)
    return [path, *(path.parent / name for name in (keys.power, keys.neighbours, keys.weather) if name)]
