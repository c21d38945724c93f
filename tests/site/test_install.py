"""The wheel, used from outside the checkout."""

import os
import subprocess
import sys

import pytest
import yaml

pytestmark = pytest.mark.xdist_group("install")


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_an_installed_wheel_reports_and_screens(checkout, tmp_path):
    installed, work = tmp_path / "installed", tmp_path / "work"
    offline = ["--no-deps", "--no-build-isolation", "--no-index"]
    run(sys.executable, "-m", "pip", "install", *offline, "--target", installed, checkout)
    bundled = installed / "lsc_helpers/bundled"
    assert {file.name for file in bundled.glob("notebooks/*.py")} == {
        file.name for file in checkout.glob("notebooks/*.py")
    }
    assert not [*bundled.rglob("*.ipynb"), *bundled.rglob("decisions.csv")]

    work.mkdir()
    (work / "study.yml").write_text("simulate: {substations: 3, years: 0.2}")
    outside = {"cwd": work, "env": {**os.environ, "PYTHONPATH": str(installed)}}
    assert str(installed) in run(sys.executable, "-c", "import lsc_helpers; print(lsc_helpers.__file__)", **outside)
    run(installed / "bin/lsc", "report", "study.yml", "--out", "pages", "--only", "00", **outside)
    assert "The study has 3 " in (work / "pages/00_network.html").read_text()
    run(installed / "bin/lsc", "screen", "study.yml", "--out", "tables", **outside)
    assert len((work / "tables/candidates.csv").read_text().splitlines()) > 1


def test_conda_takes_its_libraries_from_the_one_list(checkout):
    *tools, from_pip = yaml.safe_load((checkout / "environment.yml").read_text())["dependencies"]
    assert {tool.partition("=")[0] for tool in tools} == {"python", "make", "pip"}
    assert from_pip == {"pip": ["--editable .[dev]"]}


@pytest.mark.parametrize(
    ("study", "arguments"),
    [
        ("", "--out|published|"),
        ("my data/study.yml", "my data/study.yml|--out|reports/my data|"),
        ("my data/it's.yml", "my data/it's.yml|--out|reports/my data-it's|"),
    ],
)
def test_make_sends_only_the_demo_to_published(checkout, tmp_path, study, arguments):
    (tmp_path / "my data").mkdir()
    echo = ["RUN=printf '%s|'", "INSTALLED=installed", "--old-file=installed"]
    printed = run("make", "-s", "-f", checkout / "Makefile", "report", f"STUDY={study}", "OUT=", *echo, cwd=tmp_path)
    assert printed == f"lsc_helpers|report|{arguments}"
