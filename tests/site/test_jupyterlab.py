"""The workbench in real JupyterLab, started as `make lab` starts it."""

import json
import os
import shutil
import subprocess
import sys
import time

import jupytext
import pandas as pd
import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.xdist_group("site")

PATIENCE_MS = 180_000


@pytest.fixture
def lab(checkout, small_study_file, tmp_path):
    """The address of a server on this machine, for a copy of the notebooks and the small study."""
    for folder in ("notebooks", "params"):
        shutil.copytree(checkout / folder, tmp_path / folder, ignore=shutil.ignore_patterns("*.ipynb"))
    shutil.copy(small_study_file, tmp_path / "study.yml")
    own_folders = ("JUPYTER_RUNTIME_DIR", "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR")
    environment = {**os.environ, **{name: str(tmp_path / name) for name in own_folders}}
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"]
    command = [sys.executable, "-m", "lsc_helpers", "lab", "study.yml", "--jupyter", *options]
    with subprocess.Popen(command, cwd=tmp_path, env=environment) as server:
        try:
            info = tmp_path / "JUPYTER_RUNTIME_DIR" / f"jpserver-{server.pid}.json"
            while not (info.exists() and info.stat().st_size):
                assert server.poll() is None
                time.sleep(0.2)
            yield "{url}?token={token}".format(**json.loads(info.read_text()))
        finally:
            server.terminate()


def choose(page, menu, command):
    page.get_by_role("menuitem", name=menu, exact=True).click()
    page.locator(".lm-Menu").get_by_text(command, exact=True).click()


def test_a_decision_outlives_the_kernel(browser, lab, tmp_path):
    expect.set_options(timeout=PATIENCE_MS)
    with browser.new_context(viewport={"width": 1400, "height": 1600}) as context:
        page = context.new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.goto(lab)
        page.get_by_text("| Idle").wait_for()
        choose(page, "Run", "Run All Cells")
        expect(page.get_by_text("Status: unreviewed")).to_be_visible()

        chart = page.locator(".js-plotly-plot").element_handle()
        measured = "chart => String(chart._fullData.find(trace => trace.name === 'Measured').y)"
        first_readings, substation = chart.evaluate(measured), page.get_by_label("Substation", exact=True)
        other = substation.locator("option:not(:checked)").first.inner_text()
        substation.select_option(label=other)
        expect(page.get_by_text(f"at {other},")).to_be_visible()
        page.wait_for_function(f"([chart, first]) => ({measured})(chart) !== first", arg=[chart, first_readings])
        assert not page.locator("[data-title*=Share]").count()

        page.get_by_label("Note", exact=True).fill("Seen in the control room's diary")
        page.get_by_role("button", name="Accept", exact=True).click()
        expect(page.get_by_text("as accepted in")).to_be_visible()
        (decision,) = pd.read_csv(tmp_path / "decisions.csv").itertuples()
        assert decision.status == "accepted"

        choose(page, "Kernel", "Restart Kernel and Clear Outputs of All Cells…")
        page.get_by_role("button", name="Confirm Kernel Restart").click()
        expect(page.locator(".js-plotly-plot")).to_have_count(0)
        page.get_by_text("| Idle").wait_for()
        choose(page, "Run", "Run All Cells")
        expect(page.get_by_text(f"Status: accepted. {decision.id},")).to_be_visible()
        expect(page.get_by_label("Note", exact=True)).to_have_value(decision.note)


def test_every_notebook_names_its_kernel_and_is_saved_back_unchanged(checkout):
    config = jupytext.config.load_jupytext_config(str(checkout / "notebooks/workbench.py"))
    assert config.formats == ["ipynb,py:percent"]
    for file in checkout.glob("notebooks/[!_]*.py"):
        notebook = jupytext.read(file, config=config)
        assert notebook.metadata.get("kernelspec", {}).get("name") == "python3", file.name
        assert jupytext.writes(notebook, "py:percent", config=config) == file.read_text(), file.name
