"""The workbench in real JupyterLab, started as `make lab` starts it."""

import json
import os
import re
import subprocess
import sys
import time

import jupytext
import pandas as pd
import pytest
from playwright.sync_api import expect

from lsc_helpers.sources.starter import init_folder

pytestmark = pytest.mark.xdist_group("lab")

PATIENCE_MS = 180_000
LINES = ".js-plotly-plot .scatterlayer .js-line"


SLOW_SAVES = """
import time
from lsc_helpers.workbench.session import Session
quick = Session._screen_again
Session._screen_again = lambda session: (time.sleep(2), quick(session))
"""


@pytest.fixture(scope="module")
def folder(first_release, tmp_path_factory):
    """As `lsc init` makes it, with a small study, and with a kernel that is slow to save."""
    folder = first_release(tmp_path_factory.mktemp("lab")).parent
    init_folder(folder)
    notebook = folder / "notebooks/workbench.py"
    notebook.write_text(notebook.read_text().replace("import os\n", f"import os{SLOW_SAVES}"))
    return folder


@pytest.fixture(scope="module")
def lab(folder):
    """The address of a server on this machine."""
    own_folders = ("JUPYTER_RUNTIME_DIR", "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR")
    environment = {**os.environ, **{name: str(folder / name) for name in own_folders}}
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"]
    command = [sys.executable, "-m", "lsc_helpers", "lab", "study.yml", "--jupyter", *options]
    with subprocess.Popen(command, cwd=folder, env=environment) as server:
        try:
            info = folder / "JUPYTER_RUNTIME_DIR" / f"jpserver-{server.pid}.json"
            while not (info.exists() and info.stat().st_size):
                assert server.poll() is None
                time.sleep(0.2)
            yield "{url}?token={token}".format(**json.loads(info.read_text()))
        finally:
            server.terminate()


def choose(page, menu, command):
    page.get_by_role("menuitem", name=menu, exact=True).click()
    page.locator(".lm-Menu").get_by_text(command, exact=True).click()


@pytest.fixture(scope="module")
def page(browser, lab):
    """The running workbench, started in a browser that is short of processor time."""
    expect.set_options(timeout=PATIENCE_MS)
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        page = context.new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.goto(lab)
        page.get_by_text("| Idle").wait_for()
        tools = context.new_cdp_session(page)
        tools.send("Emulation.setCPUThrottlingRate", {"rate": 2})
        choose(page, "Run", "Run All Cells")
        expect(page.locator(LINES).first).to_be_attached()
        tools.send("Emulation.setCPUThrottlingRate", {"rate": 1})
        yield page


def box(page, label):
    return page.get_by_label(label, exact=True)


def button(page, label):
    return page.get_by_role("button", name=label, exact=True)


def find(page, name):
    box(page, "Find").fill(name)
    box(page, "Find").press("Enter")
    expect(page.get_by_text(f". {name}, ")).to_be_visible()
    expect(box(page, "Start")).to_have_value(re.compile(f"2024-01-{name[6:8]}"))


def saved(folder):
    return pd.read_csv(folder / "decisions.csv", keep_default_na=False)


def test_the_evidence_and_the_buttons_fit_one_window(page):
    find(page, "20240104-Ash")
    box(page, "Substation").evaluate("menu => menu.scrollIntoView({block: 'start'})")
    for part in (page.locator(".js-plotly-plot"), button(page, "Accept"), button(page, "Undo")):
        expect(part).to_be_in_viewport(ratio=1)
    for heading in (r"Ash donor, lost \d\.\d\d MW", r"Birch receiver, gained \d\.\d\d MW"):
        expect(page.locator(".annotation-text").filter(has_text=re.compile(heading))).to_be_visible()
    assert not page.locator("[data-title*=Share]").count()


def test_keys_in_a_list_stay_there_and_the_buttons_stay_put(page):
    find(page, "20240104-Ash")
    places = [button(page, "Accept").bounding_box()["y"] - box(page, "Substation").bounding_box()["y"]]
    prose = page.locator(".jp-MarkdownCell").count()
    box(page, "Substation").focus()
    first = box(page, "Substation").input_value()
    page.keyboard.press("ArrowDown")
    expect(box(page, "Substation")).not_to_have_value(first, timeout=10_000)
    page.keyboard.type("mlg")
    find(page, "20240116-Birch")
    assert page.locator(".jp-MarkdownCell").count() == prose
    assert [button(page, "Accept").bounding_box()["y"] - box(page, "Substation").bounding_box()["y"]] == places


def test_next_warns_before_it_wipes_a_typed_note(page):
    find(page, "20240104-Ash")
    box(page, "Note").press_sequentially("ask")
    button(page, "Next").click()
    expect(page.get_by_text("What you typed is not saved")).to_be_visible()
    expect(box(page, "Note")).to_have_value("ask")
    button(page, "Next").click()
    expect(box(page, "Note")).to_have_value("")


def test_a_click_on_the_chart_opens_that_shift_and_a_drag_zooms(page):
    find(page, "20240104-Ash")
    button(page, "All").click()
    page.wait_for_function("() => document.querySelector('.js-plotly-plot').layout.xaxis.range[1] > '2024-01-28'")
    birch = page.locator('.nsewdrag[data-subplot="xy3"]')
    birch.hover(position={"x": birch.bounding_box()["width"] * 16.5 / 28, "y": 20})
    expect(page.locator(".hovertext").first).to_be_attached()
    page.mouse.down()
    page.mouse.up()
    expect(page.get_by_text(". 20240116-Birch, ")).to_be_visible()
    expect(box(page, "From")).to_have_value("2024-01-14")
    area = birch.bounding_box()
    page.mouse.move(area["x"] + area["width"] * 0.55, area["y"] + 20)
    page.mouse.down()
    page.mouse.move(area["x"] + area["width"] * 0.9, area["y"] + 20, steps=4)
    page.mouse.up()
    expect(box(page, "From")).to_have_value("2024-01-17")


def test_repeated_clicks_on_a_slow_kernel_decide_only_the_shift_on_show(page, folder):
    find(page, "20240110-Cedar")
    box(page, "Note").press_sequentially("in the diary")
    page.get_by_role("tab", name="What if").click()
    page.get_by_role("tab", name="Review").click()
    button(page, "Accept").dblclick()
    button(page, "Accept").click()
    expect(page.get_by_text("Saved 20240110-Cedar as accepted")).to_be_visible()
    # The second click of a double click that a quick kernel has overtaken.
    button(page, "Accept").evaluate("button => button.dispatchEvent(new MouseEvent('click', {detail: 2}))")
    find(page, "20240110-Cedar")
    assert saved(folder)[["id", "status", "note"]].to_numpy().tolist() == [
        ["20240110-Cedar", "accepted", "in the diary"]
    ]


def test_the_chart_and_the_buttons_work_after_a_reload(page, folder):
    find(page, "20240122-Elm")
    with page.expect_response(lambda response: response.request.method == "PUT" and "workbench.py" in response.url):
        page.locator('.jp-NotebookPanel-toolbar [data-command="docmanager:save"]').click()
    page.reload()
    expect(page.locator(".annotation-text").filter(has_text="Elm donor")).to_be_attached()
    expect(page.locator(LINES).first).to_be_attached()
    box(page, "Note").fill("meter work")
    button(page, "Save note").click()
    expect(page.get_by_text("Saved the note on 20240122-Elm")).to_be_visible()
    assert saved(folder).note.iloc[-1] == "meter work"


def test_a_decision_and_the_place_outlive_the_kernel(page):
    find(page, "20240116-Birch")
    box(page, "Moved MW").fill("2.25")
    button(page, "Save correction").click()
    expect(page.get_by_text("Saved 20240116-Birch as corrected")).to_be_visible()
    choose(page, "Kernel", "Restart Kernel and Clear Outputs of All Cells…")
    page.get_by_role("button", name="Confirm Kernel Restart").click()
    expect(page.locator(".js-plotly-plot")).to_have_count(0)
    page.get_by_text("| Idle").wait_for()
    choose(page, "Run", "Run All Cells")
    expect(page.get_by_text("Status: corrected. 20240116-Birch,")).to_be_visible()
    expect(page.locator(".annotation-text").filter(has_text="Birch donor, lost 2.25 MW")).to_be_attached()


def test_every_notebook_names_its_kernel_and_is_saved_back_unchanged(checkout):
    config = jupytext.config.load_jupytext_config(str(checkout / "notebooks/workbench.py"))
    assert config.formats == ["ipynb,py:percent"]
    for file in checkout.glob("notebooks/[!_]*.py"):
        notebook = jupytext.read(file, config=config)
        assert notebook.metadata.get("kernelspec", {}).get("name") == "python3", file.name
        assert jupytext.writes(notebook, "py:percent", config=config) == file.read_text(), file.name
