"""`lsc init`: an analyst's own copy of the notebooks and params, with a study file to fill in."""

import shutil
from pathlib import Path

from lsc_helpers.runtime.outputs import replacing
from lsc_helpers.runtime.project import BUNDLED
from lsc_helpers.sources.study_file import STUDY_FILE_NAME

TEMPLATES = Path(__file__).with_name("templates")


def init_folder(folder: Path) -> tuple[list[Path], list[Path]]:
    """The files written, and those kept because they were there already."""
    patterns = ("notebooks/*.py", "notebooks/*.toml", "params/*.py", "params/**/*.yml")
    originals = {file.relative_to(BUNDLED): file for pattern in patterns for file in sorted(BUNDLED.glob(pattern))}
    originals[Path(STUDY_FILE_NAME)] = TEMPLATES / STUDY_FILE_NAME
    written: list[Path] = []
    kept: list[Path] = []
    for name, original in originals.items():
        (written if copy_if_absent(original, folder / name) else kept).append(folder / name)
    return written, kept


def copy_if_absent(original: Path, copy: Path) -> bool:
    """The user may have edited an earlier copy, so it is never replaced."""
    if copy.exists():
        return False
    with replacing(copy) as scratch:
        shutil.copyfile(original, scratch)
    return True
