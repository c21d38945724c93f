import json
import subprocess
import sys
from symtable import symtable

import jupytext
import pytest

from lsc_helpers.pages import show
from lsc_helpers.pages.blocks import REPORT_VARIABLE
from lsc_helpers.pages.parameters import NotebookParameters, PublishedFigure, load_parameters
from lsc_helpers.runtime.errors import LscError
from lsc_helpers.runtime.project import BUNDLED, published_notebooks
from lsc_helpers.runtime.settings import read_mapping


class Bars(NotebookParameters):
    recall: float
    precision: float


class Parameters(NotebookParameters):
    rate: float
    rounds: int
    bars: Bars
    budget: float | None = None
    hours: list[int] | None = None
    levels: dict[str, list[float]] | None = None


@pytest.fixture(autouse=True)
def values(tmp_path, monkeypatch):
    for folder in ("notebooks", "params"):
        (tmp_path / folder).mkdir()
    (tmp_path / "notebooks/07_try.py").touch()
    (file := tmp_path / "params/07_try.yml").write_text("rate: 1e-3\nrounds: 5\nbars: {recall: 0.9, precision: 0.8}")
    monkeypatch.chdir(tmp_path / "notebooks")
    return file


def test_overrides_change_only_what_they_name():
    loaded = Parameters.load("07_try", {"bars": {"recall": 1}})
    assert loaded.model_dump(exclude_none=True) == {
        "rate": 0.001,
        "rounds": 5,
        "bars": {"recall": 1.0, "precision": 0.8},
    }


def test_another_notebooks_parameters_carry_the_reports_changes(monkeypatch):
    monkeypatch.setenv(REPORT_VARIABLE, json.dumps({"07_try": {"rounds": 9}}))
    assert Parameters.load("07_try").rounds == 9
    monkeypatch.setenv(REPORT_VARIABLE, json.dumps({"08_other": {}}))
    with pytest.raises(LscError, match=r'depends_on = \["07_try"\]'):
        Parameters.load("07_try")


def test_the_parameters_cell_changes_the_file_and_overrides_change_both():
    cell = {"rate": ..., "rounds": 7, "bars": {"recall": 0.5}, "unrelated": 1}
    loaded = Parameters.load("07_try", {"rounds": 8}, cell)
    assert loaded.model_dump(exclude_none=True) == {
        "rate": 0.001,
        "rounds": 8,
        "bars": {"recall": 0.5, "precision": 0.8},
    }


PLAIN = """# %% tags=["parameters"]
rate = ...
rounds = ...
bars = ...
overrides = {}
# %%
from lsc_helpers.pages.parameters import NotebookParameters
class Parameters(NotebookParameters):
    rate: float
    rounds: int
    bars: dict
params = Parameters.load("07_try", overrides, globals())
print(params.rate * params.rounds)
"""


@pytest.mark.parametrize(("name", "status", "said"), [("rounds", 0, "0.009"), ("ronds", 1, "Did you mean 'rounds'")])
def test_plain_papermill_changes_the_run(values, name, status, said):
    jupytext.write(jupytext.reads(PLAIN, "py:percent"), "in.ipynb")
    options = ["-k", "python3", "-l", "python", "-f", values, "-p", name, "9"]
    run = subprocess.run([sys.executable, "-m", "papermill", "in.ipynb", "out.ipynb", *options], capture_output=True)
    assert run.returncode == status
    assert said in str(jupytext.read("out.ipynb").cells[-1].outputs)


@pytest.mark.parametrize("file", published_notebooks(BUNDLED).values(), ids=lambda file: file.stem)
def test_no_notebook_has_a_variable_that_a_second_run_would_take_for_a_parameter(file):
    names = {each.get_name() for each in symtable(file.read_text(), file.name, "exec").get_symbols()}
    assert "params" in names
    assert not names & read_mapping(BUNDLED / "params" / f"{file.stem}.yml").keys()


def test_the_types_may_stand_beside_the_values(values):
    with pytest.raises(LscError, match=r"07_try.py: should hold `class Parameters"):
        load_parameters("07_try")
    values.with_suffix(".py").write_text(
        "import lsc_helpers as lsc\nclass Parameters(lsc.NotebookParameters):\n"
        "    rate: lsc.Share\n    rounds: int\n    bars: dict\n"
    )
    loaded = load_parameters("07_try", {"rounds": 7, "overrides": {"bars": {"recall": 0.5, "precision": 0.8}}})
    assert (loaded.rate, loaded.rounds, loaded.changed_names) == (0.001, 7, ["rounds", "bars.recall"])
    with pytest.raises(LscError, match=r"'rate'.*less than or equal to 1"):
        load_parameters("07_try", {"rate": 2})


@pytest.mark.parametrize(("overrides", "is_post_hoc"), [({"rounds": 5}, False), ({"rounds": 6}, True)])
def test_a_changed_design_is_called_post_hoc(monkeypatch, small_study, overrides, is_post_hoc):
    shown = []
    monkeypatch.setattr(show, "display", lambda output, **_: shown.append(output["text/html"]))
    show.context(small_study, Parameters.load("07_try", overrides))
    show.answer("Does it?", "It does.", published="It did.")
    show.context(small_study)
    assert ("post hoc.</strong> It changes rounds" in shown[1]) == is_post_hoc


def test_a_published_figure_agrees_where_the_intervals_meet():
    ranged, bare = PublishedFigure(value=0.4, low=0.3, high=0.5), PublishedFigure.model_validate(0.4)
    assert (f"{ranged:.0%}", f"{bare:.2f}") == ("40% (30% to 50%)", "0.40")
    estimates = [(0.6, 0.45, 0.7), (0.6, 0.55, 0.7), (0.2, 0.1, 0.25), (0.4, float("nan"), float("nan"))]
    assert [ranged.agrees_with(estimate) for estimate in estimates] == [True, False, False, None]
    assert bare.agrees_with(estimates[0]) is False


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"ronds": 3}, "'ronds'. Did you mean 'rounds'"),
        ({"bars": {"recal": 1}}, "'bars.recal'. Did you mean 'recall'"),
        ({"rounds": 2.5}, "'rounds'.*integer"),
        ({"rate": "fast"}, "'rate'.*number"),
        ({"rate": True}, "'rate'.*number"),
        ({"budget": False}, "'budget' should be a number, but is a yes or no"),
        ({"hours": [4, True]}, "'hours'.*yes or no"),
        ({"levels": {"day": [False]}}, "'levels.day'.*yes or no"),
        ({"bars": {"recall": True}}, "'bars.recall'.*yes or no"),
        ({"rate": float("nan")}, "'rate'.*finite"),
    ],
)
def test_a_wrong_parameter_is_named(overrides, message):
    with pytest.raises(LscError, match=message):
        Parameters.load("07_try", overrides)


def test_a_misspelling_in_the_file_itself_is_named(values):
    values.write_text(values.read_text().replace("rounds", "round"))
    with pytest.raises(LscError, match=r"07_try.yml: .*'round'. Did you mean 'rounds'"):
        Parameters.load("07_try", {})
