"""The runner, on notebooks of a few lines that note each time they run."""

import errno
import gzip
import re
import signal
import subprocess
import sys
import time
from base64 import b64decode
from pathlib import Path

import nbformat
import psutil
import pytest

from lsc_helpers.cli import main
from lsc_helpers.pages import execute
from lsc_helpers.runtime.settings import read_mapping

EXECUTED = {"metadata": {}}
NOTEBOOK = """# %% [markdown]
# # Title of {name}

# %% tags=["parameters"]
study_file = None
overrides = {{}}

# %%
print("shown", overrides)  # hidden code
{more}
"""


class Project:
    def __init__(self, folder):
        self.folder, self.out = folder, folder / "out"
        for name in ("notebooks", "params"):
            (folder / name).mkdir()
        self.write("study.yml", "timezone: UTC\npower: power.csv\n")
        self.write("power.csv", "time,A\n2024-01-01 00:00,1\n")
        self.add("01_first")

    def write(self, name, text):
        (self.folder / name).write_text(text)

    def add(self, name, more=""):
        self.write(f"notebooks/{name}.py", NOTEBOOK.format(name=name, more=more))
        self.write(f"params/{name}.yml", "size: 1\n")

    def arguments(self, *more):
        return ["report", str(self.folder / "study.yml"), "--out", str(self.out), "--project", str(self.folder), *more]

    def start(self):
        return subprocess.Popen(
            [sys.executable, "-m", "lsc_helpers", *self.arguments()],
            stderr=subprocess.PIPE,
            text=True,
            # Tests that run in the background inherit an ignored Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    def files(self):
        return {file.name: file.read_bytes() for file in self.out.iterdir()}


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def rerun(project, monkeypatch):
    """Builds with a stand-in for the kernel, and returns the notebooks that ran."""
    ran = []

    def run_notebook(file, study_file, overrides):
        ran.append(file.stem)
        name = read_mapping(study_file).get("name", "Study")
        context = {"name": name, "simulated": False, "timezone": "UTC", "credit": "", "parameters": {}}
        return [{"kind": "context", **context}, {"kind": "html", "html": f"<p>{time.monotonic_ns()}</p>"}], EXECUTED

    def build(*more):
        ran.clear()
        assert main(project.arguments(*more)) == 0
        return sorted(ran)

    monkeypatch.setattr(execute, "run_notebook", run_notebook)
    return build


def test_only_the_affected_notebooks_run_again(project, rerun):
    project.add("02_second")
    project.add("03_borrower", 'depends_on = ["02_second"]')
    project.add("04_mention", 'print("02_second")')
    everything = ["01_first", "02_second", "03_borrower", "04_mention"]
    assert rerun() == everything
    assert rerun() == rerun("--standalone") == []
    project.write("params/01_first.yml", "size: 1  # a comment changes nothing\n")
    assert rerun() == []
    project.write("params/01_first.yml", "size: 2\nrecord: meter.csv\n")
    assert rerun() == ["01_first"]
    project.write("meter.csv", "a file that a parameter names")
    assert rerun() == ["01_first"]
    project.write("params/02_second.yml", "size: 2\n")
    assert rerun() == rerun("--set", "02.size=3") == ["02_second", "03_borrower"]
    project.add("03_borrower", "print(1)")
    assert rerun() == ["03_borrower"]
    for changed in ("power.csv", "decisions.csv", "notebooks/_shared.py"):
        project.write(changed, "changed")
        assert rerun() == everything


@pytest.mark.parametrize(("readings", "most_at_once"), [(1_000_000, 2), (90_000_000, 1)])
def test_a_large_studys_notebooks_run_one_at_a_time(project, monkeypatch, readings, most_at_once):
    running, counts = set(), []
    context = {"name": "Study", "simulated": False, "timezone": "UTC", "credit": "", "parameters": {}}

    def run_notebook(file, study_file, overrides):
        running.add(file)
        time.sleep(0.4)
        counts.append(len(running))
        running.remove(file)
        return [{"kind": "context", "readings": readings, **context}], EXECUTED

    monkeypatch.setattr(execute, "run_notebook", run_notebook)
    monkeypatch.setenv("LSC_WORKERS", "2")
    project.add("02_second")
    project.add("03_third")
    assert main(project.arguments()) == 0
    assert max(counts) == most_at_once


def test_a_page_whose_inputs_changed_while_it_ran_is_not_kept(project, rerun, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(
            execute, "run_notebook", lambda *_: project.write("decisions.csv", "made meanwhile") or ([], EXECUTED)
        )
        rerun()
    (project.folder / "decisions.csv").unlink()
    assert rerun() == ["01_first"]


def test_a_full_disk_leaves_every_earlier_page(project, rerun, monkeypatch, capsys):
    project.add("02_second")
    rerun()
    before, write_bytes = project.files(), Path.write_bytes

    def fill_up(file, content):
        write_bytes(file, content[:100] if "02_second" in file.name else content)
        if "02_second" in file.name:
            raise OSError(errno.ENOSPC, "No space left on device")

    project.write("power.csv", "changed")
    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", fill_up)
        assert main(project.arguments()) == 1
    assert capsys.readouterr().err.endswith("No space left on device\n")
    assert project.files() == before
    assert rerun() == []
    assert project.files() != before


def test_a_locked_page_is_named_and_leaves_every_earlier_page(project, rerun, monkeypatch, capsys):
    project.add("02_second")
    rerun()
    before, replace = project.files(), Path.replace

    def locked(file, target):
        if target == project.out / "02_second.html":
            raise PermissionError(errno.EACCES, "Permission denied", str(file))
        return replace(file, target)

    project.write("power.csv", "changed")
    monkeypatch.setattr(Path, "replace", locked)
    assert main(project.arguments()) == 1
    assert f"{project.out / '02_second.html'}: cannot be replaced" in capsys.readouterr().err
    assert project.files() == before


@pytest.mark.parametrize("name", ["01_first.html", "01_first.ipynb"])
def test_a_users_own_file_is_not_replaced(project, rerun, capsys, name):
    project.out.mkdir()
    project.write(f"out/{name}", "<p>Mine</p>")
    assert main(project.arguments()) == 1
    assert f"{name}: `lsc report` did not write" in capsys.readouterr().err
    assert (project.out / name).read_text() == "<p>Mine</p>"


@pytest.mark.parametrize(("name", "is_executed_kept"), [("South", True), ("South", False), ("Study", True)])
def test_another_studys_pages_are_replaced_only_on_request(project, rerun, capsys, name, is_executed_kept):
    rerun()
    if not is_executed_kept:
        (project.out / "01_first.ipynb").unlink()
    before = project.files()
    project.write("other.yml", f"name: {name}\ntimezone: UTC\npower: power.csv\n")
    arguments = ["report", str(project.folder / "other.yml"), *project.arguments()[2:]]
    assert main(arguments) == 1
    assert "holds the pages of another study" in capsys.readouterr().err
    assert project.files() == before
    assert main([*arguments, "--replace"]) == 0
    project.write("other.yml", "name: Renamed\ntimezone: UTC\npower: power.csv\n")
    assert main(arguments) == 0


ANALYSIS = """
# %% [markdown]
# See [the other](02_other.py).
# %%
import plotly.graph_objects as go
from ipywidgets import VBox
from lsc_helpers import show
"bare " + "value"
# %% tags=["working"]
print("tagged " + "working")
# %%
go.FigureWidget(go.Scatter(name="alone"))
# %%
display(VBox([boxed := go.FigureWidget()]))
boxed.add_scatter(name="filled later");
# %%
show.require(True, "Never said.")
show.require(False, "There is no log.", question="Is it so?")
# %% [markdown]
# After the end.
# %%
1 / 0
# %% [markdown] tags=["always"]
# The limits.
"""


def test_the_page_leaves_out_the_working_which_the_executed_notebook_keeps(project, capfd):
    project.add("01_first", ANALYSIS)
    assert main(project.arguments()) == 0
    assert len(capfd.readouterr().err.splitlines()) == 2
    page = (project.out / "01_first.html").read_text()
    page += "".join(gzip.decompress(b64decode(part)).decode() for part in re.findall(r'data-part=".*">(.*)<', page))
    for shown in ("02_other.html", "alone", "filled later", "Is it so?", "There is no log.", "The limits."):
        assert shown in page
    for hidden in ("bare value", "tagged working", "Never said", "After the end"):
        assert hidden not in page
    nbformat.validate(executed := nbformat.read(project.out / "01_first.ipynb", 4))
    assert "bare value" in str(executed)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--only", "01_frist"], "Did you mean '01_first'?"),
        (["--set", "size=2"], "NOTEBOOK.NAME=VALUE"),
        (["--set", "01.size=[1"], "write the value as in a parameter file"),
        (["--set", "01.size="], "NOTEBOOK.NAME=VALUE"),
        (["--params", "no such folder"], "no such folder: No such file"),
    ],
)
def test_a_wrong_option_is_one_line(project, capsys, arguments, message):
    assert main(project.arguments(*arguments)) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


def test_a_failed_notebook_names_its_cell_and_leaves_the_earlier_pages(project, capsys):
    assert main(project.arguments("--set", "01.group.size=3")) == 0
    before = project.files()
    page = before["01_first.html"].decode()
    assert "<h1>Title of 01_first</h1>" in page
    assert "shown {&#x27;group&#x27;: {&#x27;size&#x27;: 3}}" in page
    assert "hidden code" not in page
    project.add("01_first", "\n# %%\n1 / 0")
    assert main(project.arguments()) == 1
    assert "01_first.py, cell 4 (line 12) failed with ZeroDivisionError" in capsys.readouterr().err
    assert project.files() == before


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_leaves_the_earlier_pages_and_no_kernel(project, rerun, stop):
    rerun()
    before, started = project.files(), project.folder / "notebooks/started"
    project.add("01_first", "open('started', 'w').close()\nimport time\ntime.sleep(600)")
    with project.start() as run:
        while not started.exists():
            assert run.poll() is None
            time.sleep(0.1)
        kernels = psutil.Process(run.pid).children()
        run.send_signal(stop)
        errors = run.communicate(timeout=120)[1]
    assert run.returncode != 0
    assert "Traceback" not in errors
    assert project.files() == before
    assert kernels
    assert all(kernel.status() == psutil.STATUS_ZOMBIE for kernel in psutil.wait_procs(kernels, timeout=5)[1])
    assert rerun() == ["01_first"]


def test_two_runs_at_once_both_finish_with_whole_pages(project, rerun):
    with project.start() as first, project.start() as second:
        assert [first.wait(), second.wait()] == [0, 0]
    together = project.files()
    assert rerun() == []
    assert project.files() == together
    assert set(together) == {".lsc-lock", "01_first.html", "01_first.ipynb", "plotly.min.js"}


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "lsc_helpers", "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "report" in run.stdout
    assert not [name for name in ("numpy", "pandas", "pydantic", "jinja2") if name in run.stderr]
