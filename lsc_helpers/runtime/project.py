"""Find the notebooks and their parameter files."""

from pathlib import Path

from lsc_helpers.runtime.errors import LscError, suggestion

_PACKAGE = Path(__file__).parents[1]
BUNDLED = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent
DEMO_STUDY = BUNDLED / "params" / "studies" / "demo.yml"


INDEX = "index"
WORKBENCH = "workbench"


def is_project(folder: Path) -> bool:
    """Whether `folder` has a notebook in notebooks/ with its parameter file in params/."""
    return any((folder / "notebooks" / f"{file.stem}.py").is_file() for file in folder.glob("params/*.yml"))


def current_project() -> Path:
    """The project that the current folder is, or is the notebooks/ of; or else the built-in one."""
    here = Path.cwd()
    folder = here.parent if here.name == "notebooks" else here
    return folder if is_project(folder) else BUNDLED


def published_notebooks(project: Path) -> dict[str, Path]:
    """The notebooks that become pages, by name, in reading order: the index, other summaries, then numbered ones."""
    files = [file for file in project.glob("notebooks/[!_.]*.py") if file.stem != WORKBENCH]
    if not files:
        raise LscError(f"{project} has no notebooks/*.py. Make a copy of the notebooks with `lsc init DIR`.")
    files.sort(key=lambda file: (file.stem != INDEX, file.stem[0].isdigit(), file.stem))
    return {file.stem: file for file in files}


def full_name(short_name: str, names: list[str]) -> str:
    """The notebook that a user means by `02`, `02_neighbour_scores` or its path."""
    stem = Path(short_name).stem
    matches = [stem] if stem in names else [name for name in names if name.startswith(stem)]
    if len(matches) != 1:
        raise LscError(f"'{short_name}' does not name one notebook. {suggestion(stem, matches or names)}")
    return matches[0]
