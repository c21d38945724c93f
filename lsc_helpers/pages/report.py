"""Build the report: run the notebooks whose inputs changed, then replace the pages."""

import json
import re
import sys
import time
from collections.abc import Iterator, Sequence
from functools import reduce
from html import unescape
from pathlib import Path
from typing import Any

import yaml

from lsc_helpers.pages.blocks import Block
from lsc_helpers.pages.cells import declared_dependencies
from lsc_helpers.pages.inputs import data_fingerprint, page_fingerprint, screen_fingerprint
from lsc_helpers.pages.parameters import overridden
from lsc_helpers.pages.parts import FOLDER, SCRIPT_START, Records, linked_substations
from lsc_helpers.pages.render import site_files
from lsc_helpers.runtime.cache import cached
from lsc_helpers.runtime.errors import LscError
from lsc_helpers.runtime.folders import replacing_together
from lsc_helpers.runtime.parallel import in_threads, worker_count
from lsc_helpers.runtime.project import current_project, full_name, published_notebooks
from lsc_helpers.runtime.settings import read_mapping
from lsc_helpers.sources.study_file import study_path

# A second notebook fills the cores that the first leaves idle. Each holds the study in memory, so a study with more
# readings than this gets one at a time.
AT_ONCE, MOST_READINGS_TO_SHARE = 2, 20_000_000
# Every release's pages have this.
_OUR_PAGE = b"<dt>Data fingerprint</dt>"
_STUDY_NAME = re.compile(r"<dt>Study</dt>\s*<dd>(.*?)\. Times are in", re.DOTALL)
# In an executed notebook's metadata: the study that the report ran it on.
_RECORD = "lsc_report"
_Run = tuple[list[Block], dict[str, Any]]


def build_report(
    study_file: Path | None,
    out: Path,
    standalone: bool = False,
    only: Sequence[str] = (),
    overrides_folder: Path | None = None,
    settings: Sequence[str] = (),
    project: Path | None = None,
    replace: bool = False,
) -> Path:
    """Write every page, or `only` some, to `out`, and return the first. Nothing there changes unless all succeed.

    replace: go ahead although `out` holds another study's pages.
    """
    project = (project or current_project()).absolute()
    notebooks = published_notebooks(project)
    chosen = {full_name(name, list(notebooks)) for name in only} or set(notebooks)
    overrides = _overrides(list(notebooks), overrides_folder, settings)
    study_file = study_path(study_file)
    data = data_fingerprint(study_file)
    out.mkdir(parents=True, exist_ok=True)
    pages, executed, record = {}, {}, {"study_file": str(study_file), "data": data}
    names = [name for name in notebooks if name in chosen]

    def run(name: str) -> _Run:
        used = [name, *(full_name(other, list(notebooks)) for other in declared_dependencies(notebooks[name]))]
        sys.stderr.write(f"[{names.index(name) + 1}/{len(names)}] {name}\n")
        return _page(notebooks[name], study_file, {other: overrides[other] for other in used})

    def runs() -> Iterator[_Run]:
        """The first runs alone. It tells the study's size, and the others would only wait for its screen."""
        yield (first := run(names[0]))
        is_large = _context(first[0]).get("readings", 0) > MOST_READINGS_TO_SHARE
        yield from in_threads(run, names[1:], 1 if is_large else min(worker_count(), AT_ONCE))

    for name, (blocks, notebook) in zip(names, runs(), strict=True):
        pages[name] = blocks
        executed[f"{name}.ipynb"] = json.dumps(notebook | {"metadata": notebook["metadata"] | {_RECORD: record}})
        if name == names[0] and not replace:
            _refuse_another_study(out, list(notebooks), blocks, record)
    kept = {name: text.encode() for name, text in executed.items()}
    records = _records(str(study_file), screen_fingerprint(study_file)) if linked_substations(pages) else None
    _write_changed(out, site_files(pages, notebooks, data, standalone, records) | kept, is_whole=not only)
    return out / f"{next(iter(pages))}.html"


def _context(blocks: list[Block]) -> Block:
    return next((block for block in blocks if block["kind"] == "context"), {})


def _refuse_another_study(out: Path, names: list[str], blocks: list[Block], record: dict[str, str]) -> None:
    """Pages are another study's if they bear another name, or came from another study file that has other data."""
    ours = _context(blocks).get("name")
    for page in filter(Path.is_file, (out / f"{name}.html" for name in names)):
        named = _STUDY_NAME.search(page.read_text(encoding="utf-8", errors="replace"))
        earlier = _record_in(page.with_suffix(".ipynb"))
        if named and ours and unescape(named[1]) != ours and earlier.get("study_file") != record["study_file"]:
            whose = f"'{unescape(named[1])}'"
        elif earlier and all(earlier[key] != record[key] for key in record) and Path(earlier["study_file"]).exists():
            whose = earlier["study_file"]
        else:
            continue
        raise LscError(f"{out}: holds the pages of another study, {whose}. Choose another --out, or add --replace.")


def _record_in(notebook: Path) -> dict[str, str]:
    """Empty unless the report wrote this file."""
    try:
        return dict(json.loads(notebook.read_bytes())["metadata"][_RECORD])
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return {}


def _overrides(names: list[str], folder: Path | None, settings: Sequence[str]) -> dict[str, dict[str, Any]]:
    """For each notebook, the parameters that `--params` and `--set` change."""
    overrides: dict[str, dict[str, Any]] = {name: {} for name in names}
    if folder is not None:
        for file in sorted(file for file in folder.iterdir() if file.suffix in (".yml", ".yaml")):
            overrides[full_name(file.stem, names)] = read_mapping(file)
    for setting in settings:
        path, equals, text = setting.partition("=")
        notebook, *keys = path.split(".")
        if not (equals and keys and text.strip()):
            raise LscError(f"--set {setting}: write NOTEBOOK.NAME=VALUE, such as 00.substations_shown=8.")
        try:
            value = yaml.safe_load(text)
        except yaml.YAMLError:
            raise LscError(f"--set {setting}: write the value as in a parameter file, such as 3 or [1, 2].") from None
        name = full_name(notebook, names)
        overrides[name] = overridden(overrides[name], reduce(lambda inner, key: {key: inner}, reversed(keys), value))
    return overrides


class _InputsChangedError(Exception):
    """Carries a run whose inputs changed under it past the cache, which must not keep them."""


def _page(file: Path, study_file: Path, overrides: dict[str, Any]) -> _Run:
    try:
        return _run(str(file), str(study_file), overrides, page_fingerprint(file, study_file, overrides))
    except _InputsChangedError as changed:
        sys.stderr.write(f"      {file.stem}: its inputs changed while it ran, so the next report will run it again\n")
        return changed.args


@cached
def _run(file: str, study_file: str, overrides: dict[str, Any], inputs: str) -> _Run:
    # Imported here so that a report with nothing to rerun does not wait for Jupyter.
    from lsc_helpers.pages.execute import run_notebook

    started = time.monotonic()
    run = run_notebook(Path(file), Path(study_file), overrides)
    sys.stderr.write(f"      {Path(file).stem} ran in {time.monotonic() - started:.0f} s\n")
    if page_fingerprint(Path(file), Path(study_file), overrides) != inputs:
        raise _InputsChangedError(*run)
    return run


@cached
def _records(study_file: str, inputs: str) -> Records:
    # Made here and not in a notebook, since a fleet's are too large to pass through Jupyter.
    from lsc_helpers.history.screen import screen
    from lsc_helpers.pages.records import substation_records

    print("      writing each substation's record", file=sys.stderr)
    return substation_records(screen(study_file))


def _is_users_own(file: Path) -> bool:
    if file.suffix == ".ipynb":
        return not _record_in(file)
    if file.suffix == ".js" and file.parent.name == FOLDER:
        return not file.read_bytes().startswith(SCRIPT_START.encode())
    return file.suffix == ".html" and _OUR_PAGE not in file.read_bytes()


def _write_changed(out: Path, files: dict[str, bytes], is_whole: bool) -> None:
    with replacing_together(out) as scratch:
        for name, content in files.items():
            if (out / name).is_file() and _is_users_own(out / name):
                raise LscError(f"{out / name}: `lsc report` did not write this file. Move it, or choose another --out.")
            if not ((out / name).is_file() and (out / name).read_bytes() == content):
                scratch(name).write_bytes(content)
    # An earlier report's readings must not travel on with this one.
    for file in out.glob(f"{FOLDER}/*.js") if is_whole else ():
        if f"{FOLDER}/{file.name}" not in files and not _is_users_own(file):
            file.unlink(missing_ok=True)
