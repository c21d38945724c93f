"""Every page of a small report, in a real browser with the network off."""

import csv
import re
import shutil
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lsc_helpers.expected.fit import expected_power
from lsc_helpers.runtime.project import published_notebooks
from lsc_helpers.sources.load import load_study

pytestmark = pytest.mark.xdist_group("site")

PAGES = list(published_notebooks(Path(__file__).parents[2]))
PHONE = {"width": 390, "height": 800}
ODD_NAME = "<b>St *Mary's*</b>"
MARKS = ".trace path, .trace .point, .hm image"


@contextmanager
def opened(browser, file, **options):
    """The drawn page. Leaving checks that it reported no error and asked for nothing but plotly.js beside it."""
    problems = []
    with browser.new_context(offline=True, **options) as context:
        page = context.new_page()
        page.set_default_timeout(120_000)
        allowed = (file.as_uri(), file.with_name("plotly.min.js").as_uri(), "data:", "blob:")
        page.on("request", lambda request: request.url.startswith(allowed) or problems.append(request.url))
        page.on("console", lambda message: message.type != "error" or problems.append(message.text))
        page.on("pageerror", problems.append)
        page.goto(file.as_uri())
        page.wait_for_selector("body[data-drawn-ms]")
        yield page
    assert problems == []


@pytest.mark.parametrize("name", PAGES)
def test_a_page_draws_every_figure_and_fits_a_phone(browser, site, name):
    file = site / f"{name}.html"
    with opened(browser, file, viewport=PHONE) as page:
        plots = page.locator(".plot").all()
        assert plots
        assert all(plot.locator(MARKS).count() for plot in plots)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
        assert page.locator("main > h1 + .simulated + .answer").count() == 1
        assert page.locator(".brand span").inner_text() == "North <b>& South</b> </script>"
        assert not re.search(r"\b(nan|NaN|NaT|inf)\b", page.locator("main").inner_text())
        assert {"Method", "Limits"} <= set(page.locator("h2").all_inner_texts())
        assert not page.locator("[data-title*=Share], [aria-label*=Share]").count()
        targets = page.eval_on_selector_all("a[href]", "links => links.map(link => link.getAttribute('href'))")
    local = {target.partition("#")[0] for target in targets if ":" not in target}
    assert [target for target in local if not (site / target).exists()] == []
    assert file.stat().st_size < 3e6


def test_the_index_has_every_experiments_question_and_key_figure(browser, site):
    with opened(browser, site / "index.html") as page:
        cards = page.locator(".card")
        assert [link.get_attribute("href") for link in cards.locator("> p:last-child a").all()] == [
            f"{name}.html" for name in PAGES[1:]
        ]
        assert cards.locator(".plot").count() == len(PAGES) - 1


def test_a_table_sorts_downloads_and_leads_to_a_shifts_plot(browser, site):
    with opened(browser, site / "planning.html") as page:
        table = page.locator("figure.table", has_text="Every shift")
        column = [text.strip() for text in table.locator("th").all_text_contents()].index("Moved (MW)") + 1
        for descending in (False, True):
            table.get_by_role("button", name="Moved (MW)").click()
            sizes = [float(text) for text in table.locator(f"td:nth-child({column})").all_inner_texts()]
            assert sizes == sorted(sizes, reverse=descending)
        assert len(set(sizes)) > 1
        with page.expect_download() as download:
            table.get_by_text("Download CSV").click()
        rows = list(csv.DictReader(download.value.path().read_text().splitlines()))
        assert max(float(row["Moved (MW)"]) for row in rows) == pytest.approx(sizes[0], abs=0.006)

        link = table.locator("tbody a").last
        start = link.locator("xpath=ancestor::tr").locator(".time").first.inner_text()
        link.click()
        plot = page.locator(".chart:has([data-name=shift]) .plot")
        page.wait_for_function(
            "([plot, start]) => plot.layout.shapes[0].x0.startsWith(start)", arg=[plot.element_handle(), start]
        )


def test_the_residual_on_the_page_is_every_half_hour_of_the_real_one(browser, site, small_study_file):
    study = load_study(small_study_file)
    before_the_clocks_change = 80 * 48
    residual = (study.power - expected_power(study)).iloc[:before_the_clocks_change, 0]
    with opened(browser, site / "00_network.html") as page:
        shown = page.locator(".chart:has([data-name=residual]) .plot").evaluate("plot => [...plot.data[0].y]")
    np.testing.assert_allclose(np.array(shown[:before_the_clocks_change], float), residual, atol=0.0051)


def test_a_standalone_page_needs_no_other_file(browser, build, site, small_study_file, tmp_path):
    out = build(small_study_file, "--standalone")
    assert {file.name for file in out.iterdir()} == {
        ".lsc-lock",
        *(f"{name}.{kind}" for name in PAGES for kind in ("html", "ipynb")),
    }
    for file in out.glob("*.html"):
        assert not re.search(r'<a [^>]*href="[\w./-]+(#[\w-]*)?"', file.read_text().partition("</main>")[0])
    with opened(browser, Path(shutil.copy(out / "index.html", tmp_path))) as page:
        assert all(plot.locator(MARKS).count() for plot in page.locator(".plot").all())


@pytest.fixture(scope="module")
def odd_study_file(tmp_path_factory):
    """Two weeks over a clock change: one odd name with a shift, one flat meter, one silent one, and nothing else."""
    folder = tmp_path_factory.mktemp("odd")
    times = pd.date_range("2024-03-20", periods=14 * 48, freq="30min", tz="UTC", name="time")
    load = 5 + np.sin(np.arange(len(times)) * 2 * np.pi / 48) + np.random.default_rng(0).normal(0, 0.1, len(times))
    load[300:400] -= 2
    pd.DataFrame({ODD_NAME: load, "=Flat": 3.0, "Silent": np.nan}, times).to_csv(folder / "power.csv")
    (folder / "study.yml").write_text("timezone: Europe/London\npower: power.csv")
    return folder / "study.yml"


def test_every_page_copes_with_a_short_odd_study(browser, build, odd_study_file):
    out = build(odd_study_file)
    for name in PAGES:
        html = re.sub(r"<script.*?</script>", "", (out / f"{name}.html").read_text(), flags=re.DOTALL)
        assert 'class="answer' in html, name
        assert "Left out." in html, name
        assert not re.search(r"<b>St \*|<em>Mary|[ >(](nan|NaN|NaT|inf)\b", html), name
    with opened(browser, out / "00_network.html") as page:
        assert ODD_NAME in page.locator(".ytick").all_text_contents()
        assert ODD_NAME in page.locator("td").all_text_contents()


def test_a_build_from_nothing_gives_identical_pages(build, odd_study_file, tmp_path, monkeypatch):
    only = ["--only", "00", "--only", "planning"]
    first = build(odd_study_file, *only)
    monkeypatch.setenv("LSC_CACHE", str(tmp_path))
    second = build(odd_study_file, *only)
    for name in ("00_network.html", "planning.html"):
        assert (first / name).read_bytes() == (second / name).read_bytes()
