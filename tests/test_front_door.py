"""`import lsc_helpers as lsc`, and what the docs promise of the Python interface."""

import ast
import re
import shutil
from pathlib import Path
from pkgutil import resolve_name

import pytest

import lsc_helpers as lsc
from lsc_helpers.cli import main
from lsc_helpers.runtime import fingerprint

PACKAGE = Path(lsc.__file__).parent
DOCS = PACKAGE.parent / "docs"
RELEASED_NAMES = {
    ".experiments.labelling.study_labels": "study_labels",
    "": "LscError Study load_study screen",
    ".sources.load": "load_study load_simulation",
    ".sources.simulator.export": "export_study",
    ".pages.parameters": "NotebookParameters",
    ".pages.show": "context answer headlines say left_out figure gallery table export",
    ".pages.prose": "plain number percent with_interval count listing day",
    ".figures.theme": "PALETTE BLUE ORANGE translucent plot_text",
    ".figures.series": "series_trace local_clock time_title shading",
    ".evaluation.injection_set": "draw_batches",
    ".evaluation.budget": "charged_alarms budget_threshold",
    ".evaluation.recall": "best_scores",
}
FIRST_RELEASE_EXAMPLE = """# %% tags=["parameters"]
study_file, overrides = None, {}
# %%
from lsc_helpers.pages import parameters, show
from lsc_helpers.sources.load import load_study
class Parameters(parameters.NotebookParameters):
    quantile: float
show.context(study := load_study(study_file), params := Parameters.load("07_peaks", overrides))
peaks = study.power.quantile(params.quantile)
show.answer("How high do the peaks go?", f"The highest is {peaks.max():.1f} MW.")
"""


def examples(page, language="python"):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.S)


def test_the_page_lists_exactly_the_names_on_offer():
    first_cells = re.findall(r"^\| (`.*?) \|", (DOCS / "python.md").read_text(encoding="utf-8"), re.M)
    documented = re.findall(r"`(\w+)", " ".join(first_cells))
    assert sorted(documented) == sorted(lsc.__all__) == dir(lsc)


def test_each_name_is_the_one_that_editors_and_fingerprints_see():
    block = next(node for node in ast.parse(Path(lsc.__file__).read_text()).body if isinstance(node, ast.If))
    seen = {alias.name: resolve_name(f"{node.module}.{alias.name}") for node in block.body for alias in node.names}
    assert seen == {name: getattr(lsc, name) for name in lsc.__all__}


@pytest.mark.parametrize("source", ["import lsc_helpers as lsc", "from lsc_helpers import screen"])
def test_code_behind_the_front_door_is_fingerprinted(source, tmp_path, monkeypatch):
    copy = shutil.copytree(PACKAGE, tmp_path / PACKAGE.name, ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(fingerprint, "PACKAGE", copy)
    monkeypatch.setattr(fingerprint, "_named_files", fingerprint._named_files.__wrapped__)
    (notebook := tmp_path / "notebook.py").write_text(source)
    before = fingerprint.code_fingerprint(notebook)
    with (copy / "expected" / "scales.py").open("a") as module:
        module.write("CHANGED = True\n")
    assert fingerprint.code_fingerprint(notebook) != before


def test_the_pages_examples_find_the_transfer_that_they_inject(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("study.yml").write_text("simulate: {seed: 1, substations: 3, years: 0.25}\n")
    exec("\n".join(examples("python.md")), names := {})
    assert names["noticed"].tolist() == [True]


def test_every_name_in_a_releases_docs_is_still_there():
    missing = [
        (module, name)
        for module, names in RELEASED_NAMES.items()
        for name in names.split()
        if not hasattr(resolve_name(f"lsc_helpers{module}"), name)
    ]
    assert not missing


@pytest.mark.parametrize(
    "notebook", [FIRST_RELEASE_EXAMPLE, examples("adding-an-experiment.md")[0]], ids=["first release", "current"]
)
def test_the_example_experiment_builds_its_page(notebook, tmp_path):
    files = {
        "notebooks/07_peaks.py": notebook,
        "params/07_peaks.py": examples("adding-an-experiment.md")[1],
        "params/07_peaks.yml": examples("adding-an-experiment.md", "yaml")[0],
        "study.yml": "timezone: UTC\npower: power.csv\n",
        "power.csv": "time,A\n2024-01-01 00:00,1\n2024-01-01 00:30,11\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    arguments = [tmp_path / "study.yml", "--only", "07", "--out", tmp_path / "out", "--project", tmp_path]
    assert main(["report", *map(str, arguments)]) == 0
    assert "The highest is 10.9 MW." in (tmp_path / "out" / "07_peaks.html").read_text(encoding="utf-8")
