"""Build the report: run the notebooks whose inputs changed, then replace the pages."""

import sys
import time
from collections.abc import Sequence
from functools import reduce
from pathlib import Path
from typing import Any

import yaml

from lsc_helpers.pages.blocks import Block
from lsc_helpers.pages.inputs import data_fingerprint, page_fingerprint
from lsc_helpers.pages.parameters import overridden
from lsc_helpers.pages.render import site_files
from lsc_helpers.runtime.cache import cached
from lsc_helpers.runtime.errors import LscError
from lsc_helpers.runtime.folders import replacing_together
from lsc_helpers.runtime.project import INDEX, current_project, full_name, published_notebooks
from lsc_helpers.runtime.settings import read_mapping
from lsc_helpers.sources.study_file import study_path

# Every release's pages have this.
_OUR_PAGE = b"<dt>Data fingerprint</dt>"


def build_report(
    study_file: Path | None,
    out: Path,
    standalone: bool = False,
    only: Sequence[str] = (),
    overrides_folder: Path | None = None,
    settings: Sequence[str] = (),
    project: Path | None = None,
) -> Path:
    """Write every page, or `only` some, to `out`, and return the first. Nothing there changes unless all succeed."""
    project = (project or current_project()).absolute()
    notebooks = published_notebooks(project)
    chosen = {full_name(name, list(notebooks)) for name in only} or set(notebooks)
    overrides = _overrides(list(notebooks), overrides_folder, settings)
    study_file = study_path(study_file)
    data = data_fingerprint(study_file)
    out.mkdir(parents=True, exist_ok=True)
    pages = {}
    for place, name in enumerate((name for name in notebooks if name in chosen), start=1):
        print(f"[{place}/{len(chosen)}] {name}", file=sys.stderr)
        source = notebooks[name].read_text(encoding="utf-8")
        used = {other: overrides[other] for other in notebooks if other == name or _quotes(source, other)}
        pages[name] = _page_blocks(notebooks[name], study_file, used)
    _write_changed(out, site_files(pages, notebooks, data, standalone))
    return out / f"{next(iter(pages))}.html"


def _quotes(source: str, name: str) -> bool:
    """A notebook that has another's name in quotes is taken to use its parameters."""
    return name != INDEX and (f'"{name}"' in source or f"'{name}'" in source)


def _overrides(names: list[str], folder: Path | None, settings: Sequence[str]) -> dict[str, dict[str, Any]]:
    """For each notebook, the parameters that `--params` and `--set` change."""
    overrides: dict[str, dict[str, Any]] = {name: {} for name in names}
    if folder is not None:
        for file in sorted(file for file in folder.iterdir() if file.suffix in (".yml", ".yaml")):
            overrides[full_name(file.stem, names)] = read_mapping(file)
    for setting in settings:
        path, equals, text = setting.partition("=")
        notebook, *keys = path.split(".")
        if not (equals and keys):
            raise LscError(f"--set {setting}: write NOTEBOOK.NAME=VALUE, such as 00.substations_shown=8.")
        try:
            value = yaml.safe_load(text)
        except yaml.YAMLError:
            raise LscError(f"--set {setting}: write the value as in a parameter file, such as 3 or [1, 2].") from None
        name = full_name(notebook, names)
        overrides[name] = overridden(overrides[name], reduce(lambda inner, key: {key: inner}, reversed(keys), value))
    return overrides


class _InputsChangedError(Exception):
    """Carries the blocks of a run whose inputs changed under it past the cache, which must not keep them."""


def _page_blocks(file: Path, study_file: Path, overrides: dict[str, Any]) -> list[Block]:
    try:
        return _run(str(file), str(study_file), overrides, page_fingerprint(file, study_file, overrides))
    except _InputsChangedError as changed:
        print("      its inputs changed while it ran, so the next report will run it again", file=sys.stderr)
        return list(changed.args[0])


@cached
def _run(file: str, study_file: str, overrides: dict[str, Any], inputs: str) -> list[Block]:
    # Imported here so that a report with nothing to rerun does not wait for Jupyter.
    from lsc_helpers.pages.execute import run_notebook

    started = time.monotonic()
    blocks = run_notebook(Path(file), Path(study_file), overrides)
    print(f"      ran in {time.monotonic() - started:.0f} s", file=sys.stderr)
    if page_fingerprint(Path(file), Path(study_file), overrides) != inputs:
        raise _InputsChangedError(blocks)
    return blocks


def _write_changed(out: Path, files: dict[str, bytes]) -> None:
    with replacing_together(out) as scratch:
        for name, content in files.items():
            if name.endswith(".html") and (out / name).is_file() and _OUR_PAGE not in (out / name).read_bytes():
                raise LscError(f"{out / name}: `lsc report` did not write this page. Move it, or choose another --out.")
            if not ((out / name).is_file() and (out / name).read_bytes() == content):
                scratch(name).write_bytes(content)
