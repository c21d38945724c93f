import json

import pytest

from lsc_helpers.pages.blocks import REPORT_VARIABLE
from lsc_helpers.pages.parameters import NotebookParameters
from lsc_helpers.runtime.errors import LscError


class Bars(NotebookParameters):
    recall: float
    precision: float


class Parameters(NotebookParameters):
    rate: float
    rounds: int
    bars: Bars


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
    assert loaded.model_dump() == {"rate": 0.001, "rounds": 5, "bars": {"recall": 1.0, "precision": 0.8}}


def test_another_notebooks_parameters_carry_the_reports_changes(monkeypatch):
    monkeypatch.setenv(REPORT_VARIABLE, json.dumps({"07_try": {"rounds": 9}}))
    assert Parameters.load("07_try").rounds == 9


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"ronds": 3}, "'ronds'. Did you mean 'rounds'"),
        ({"bars": {"recal": 1}}, "'bars.recal'. Did you mean 'recall'"),
        ({"rounds": 2.5}, "'rounds'.*integer"),
        ({"rate": "fast"}, "'rate'.*number"),
        ({"rate": True}, "'rate'.*number"),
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
