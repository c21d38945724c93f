"""One small simulated report and one browser, shared by the tests of the site."""

import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from lsc_helpers.cli import main

CHECKOUT = Path(__file__).parents[2]
BROWSERS = ("chromium", "chromium-browser", "google-chrome", "chrome")
SMALL_STUDY = """name: "North <b>& South</b> </script>"
simulate: {seed: 1, substations: 6, years: 1.0}
"""


@pytest.fixture(scope="session")
def checkout():
    return CHECKOUT


@pytest.fixture(scope="session")
def small_study_file(tmp_path_factory):
    file = tmp_path_factory.mktemp("study") / "study.yml"
    file.write_text(SMALL_STUDY)
    return file


@pytest.fixture(scope="session")
def build(isolated_cache, tmp_path_factory):
    """Builds a study's report into a new folder, with the tests' quick parameters."""

    def built(study_file, *options):
        out = tmp_path_factory.mktemp("site")
        quick = ["--project", str(CHECKOUT), "--params", str(CHECKOUT / "tests/params")]
        assert main(["report", str(study_file), "--out", str(out), *quick, *options]) == 0
        return out

    return built


@pytest.fixture(scope="session")
def site(build, small_study_file):
    return build(small_study_file)


@pytest.fixture(scope="module")
def browser():
    """LSC_CHROMIUM, or a Chromium on the PATH, or Playwright's own."""
    with sync_playwright() as playwright:
        choices = [os.environ.get("LSC_CHROMIUM", ""), *BROWSERS, playwright.chromium.executable_path]
        path = next(filter(None, map(shutil.which, choices)), None)
        if path is None:
            (pytest.fail if os.environ.get("CI") else pytest.skip)("install Chromium, or set LSC_CHROMIUM to its path")
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])
