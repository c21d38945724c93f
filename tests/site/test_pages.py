"""Every page of a small report, in a real browser with the network off."""

import csv
import itertools
import re
import shutil
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from playwright.sync_api import expect

from lsc_helpers.figures.series import series_trace
from lsc_helpers.history.screen import screen
from lsc_helpers.pages import show
from lsc_helpers.pages.blocks import BLOCK_TYPE, REPORT_VARIABLE
from lsc_helpers.pages.render import site_files
from lsc_helpers.runtime.project import published_notebooks

pytestmark = pytest.mark.xdist_group("site")

PAGES = list(published_notebooks(Path(__file__).parents[2]))
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}
DESKTOP = {"viewport": {"width": 1100, "height": 800}}
ODD_NAME = "<b>St *Mary's*</b>"
MARKS = ".trace path, .trace .point, .hm image"
ZONE = "Europe/London"
BOXES = "all => all.map(each => each.getBoundingClientRect().toJSON())"
SEEN_WHOLE = "each => each.closest('.scroll') || each.getBoundingClientRect().right <= innerWidth"
expect.set_options(timeout=60_000)


@contextmanager
def opened(browser, file, absent=(), **options):
    """The drawn page. Leaving checks that it reported no error and asked for nothing outside its own folder."""
    problems = []
    # The reader's own time zone must not move a reading.
    with browser.new_context(offline=True, timezone_id="America/Denver", **options) as context:
        page = context.new_page()
        page.set_default_timeout(120_000)
        allowed = (file.parent.as_uri(), "data:", "blob:", *absent)
        page.on("request", lambda request: request.url.startswith(allowed) or problems.append(request.url))
        page.on("console", lambda message: message.type != "error" or absent or problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error))
        page.goto(file.as_uri())
        page.wait_for_selector("body[data-drawn-ms]")
        yield page
    assert problems == []


@pytest.fixture(scope="module", params=[PHONE, DESKTOP], ids=["phone", "desktop"])
def device(request):
    return request.param


@pytest.fixture(scope="module")
def planning(browser, site, device):
    with opened(browser, site / "planning.html", **device) as page:
        yield page


@pytest.fixture(scope="module")
def result(site, small_study_file):
    return screen(small_study_file)


@contextmanager
def view(page):
    """The plot of the view that has just been asked for. Leaving closes it."""
    page.wait_for_function("location.hash && document.querySelector('dialog').dataset.drawn === location.hash")
    try:
        yield page.locator("dialog .plot")
    finally:
        page.get_by_role("button", name="Close", exact=True).click()
        page.wait_for_function("!location.hash")


def drawn(plot, name):
    """The points of the first trace of that name, by local time."""
    x, y = plot.evaluate("(plot, name) => (({x, y}) => [x, y])(plot.data.find(each => each.name === name))", name)
    return pd.Series(y, pd.to_datetime(x), float)


def by_clock(series):
    local = series.tz_convert(ZONE).tz_localize(None)
    return local[~local.index.duplicated(keep=False)]


def column(table, name):
    place = [text.strip() for text in table.locator("th").all_text_contents()].index(name) + 1
    return table.locator(f"tbody td:nth-child({place})").all_text_contents()


def downloaded(page, table):
    with page.expect_download() as download:
        table.get_by_text("Download CSV").click()
    return pd.DataFrame(csv.DictReader(download.value.path().read_text().splitlines()))


@pytest.mark.parametrize("name", PAGES)
def test_a_page_draws_every_figure_and_fits_a_phone_and_a_laptop(browser, site, name):
    file = site / f"{name}.html"
    with opened(browser, file, **PHONE) as page:
        plots = page.locator(".plot").all()
        assert plots
        assert all(plot.locator(MARKS).count() for plot in plots)
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        assert page.locator("main > h1 + .simulated + .answer").count() == 1
        assert page.locator(".brand span").inner_text() == "North <b>& South</b> </script>"
        assert not re.search(r"\b(nan|NaN|NaT|inf)\b", page.locator("main").inner_text())
        assert page.evaluate(f"[...document.querySelectorAll('.xtitle, td')].every({SEEN_WHOLE})")
        assert {"Method", "Limits"} <= set(page.locator("h2").all_inner_texts())
        assert not page.locator("[data-title*=Share], [aria-label*=Share]").count()
        targets = page.eval_on_selector_all("a[href]", "links => links.map(link => link.getAttribute('href'))")
        for table in page.locator("figure.table").all():
            names = set(table.locator("th").all_text_contents())
            if "Start" in names and names & {"Donor", "Substation"} and "njected" not in table.inner_text():
                assert table.locator("tbody tr:not(:has(a[href^='#start=']))").count() == 0
        page.set_viewport_size(DESKTOP["viewport"])
        assert page.evaluate("document.documentElement.scrollWidth") <= 1100
        for table in page.locator(".scroll:has(th:has-text('Kind'))").all():
            assert table.evaluate("table => table.scrollWidth <= table.clientWidth")
    local = {target.partition("#")[0] for target in targets if ":" not in target}
    assert [target for target in local if not (site / target).exists()] == []
    assert file.stat().st_size < 3e6


def test_the_answers_on_every_card_fit_a_phone(browser, site):
    with opened(browser, site / "03_labeller_gate.html", **PHONE) as page:
        gallery = page.locator("figure", has_text="Cards of each kind")
        for place in range(gallery.locator("option").count()):
            gallery.locator("select").select_option(index=place)
            expect(gallery.locator(".annotation-text").filter(has_text="Truth")).to_be_visible()
            assert max(box["right"] for box in gallery.locator(".annotation-text").evaluate_all(BOXES)) <= 390


def test_an_alarm_is_listed_once_and_its_view_gives_its_class_and_evidence(browser, site):
    with opened(browser, site / "04_alarm_audit.html", **DESKTOP) as page:
        table = page.locator("figure.table", has_text="Every alarm")
        rows = downloaded(page, table)
        assert not rows.duplicated(["Substation", "Time", "Class"]).any()
        assert rows.Sources.str.contains(";").any()
        table.locator("a[href^='#start=']").first.click()
        with view(page):
            said = f"Class: {rows.Class[0]}. Evidence: {rows.Evidence[0]}."
            expect(page.locator("dialog .content")).to_contain_text(said)


def test_the_index_has_every_experiments_question_and_key_figure(browser, site):
    with opened(browser, site / "index.html") as page:
        cards = page.locator(".card")
        assert [link.get_attribute("href") for link in cards.locator("> p:last-child a").all()] == [
            f"{name}.html" for name in PAGES[1:]
        ]
        assert cards.locator(".plot").count() == cards.filter(has_not_text="Not tested").count()
        page.locator(".answer a[href='#how-sure-we-are']").click()
        expect(page.get_by_role("heading", name="How sure we are")).to_be_in_viewport()


def test_headline_counts_and_energy_agree_across_pages_and_with_the_tables(browser, site, result):
    with opened(browser, site / "planning.html") as page:
        rows = downloaded(page, page.locator("figure.table", has_text="Every shift, likeliest"))
        peaks = downloaded(page, page.locator("figure.table", has_text="Each substation's peak"))
        unlogged = downloaded(page, page.locator("figure.table", has_text="ask the control room"))
    assert sorted(rows.Shift) == sorted(result.shifts.events.id)
    temporary = rows[rows.Kind == "temporary"]
    permanent, summaries = (rows.Kind == "permanent").sum(), {"index", "planning", "01_load_shift_screen"}
    changes, covered = (peaks[name].astype(float) for name in ("Peak change", "Period covered"))
    assert len(unlogged) == (temporary.Closure == "unlogged").sum()
    two_sided = (temporary[["Donor", "Receivers"]] != "unmetered").all(axis=1).sum()
    # Each figure, wherever it stands, and the pages that must give it.
    figures = [
        (r"(\d[\d,]*) temporary shifts", len(temporary), summaries),
        (r"(\d[\d,]*) permanent move", permanent, {"index"} if permanent else set()),
        (r"moved (\d[\d,]*) MWh", round(temporary["Energy (MWh)"].astype(float).sum()), {"index"}),
        (r"No log entry explains (\d+)", len(unlogged), summaries),
        (r"(\d+) of them match no log entry", len(unlogged), {"index"}),
        (r"(\d+) of them are seen on both", two_sided, {"index"}),
        (r"In (\d+) of the \d+ temporary", two_sided, {"index"}),
        (
            r"changes (\w+) of the \d+ peaks",
            (changes[covered >= 0.5].abs() > 0.02).sum() or "none",
            {"index", "planning"},
        ),
    ]
    texts = {
        name: re.sub(r"<script.*?</script>|<[^>]*>", "", (site / f"{name}.html").read_text(), flags=re.S)
        for name in PAGES
    }
    for pattern, value, pages in figures:
        found = {(name, text.replace(",", "")) for name in PAGES for text in re.findall(pattern, texts[name])}
        assert {text for _, text in found} <= {str(value)}, (pattern, found)
        assert {name for name, _ in found} >= pages, pattern


def test_a_shift_is_one_click_from_its_true_half_hours(planning, result):
    rows = result.shifts.rows().query("donor != '' and end == end")
    longest = rows.loc[(rows.end - rows.start).idxmax()]
    start = longest.start.tz_convert(ZONE).tz_localize(None)
    table = planning.locator("figure.table", has_text="Every shift, likeliest")
    table.get_by_role("searchbox").fill(longest.id)
    table.get_by_role("link", name=f"{start:%Y-%m-%d %H:%M}").first.click()
    with view(planning) as plot:
        assert longest.id in planning.locator("dialog").inner_text()
        assert plot.evaluate("plot => plot.layout.shapes[0].x0") == f"{start:%Y-%m-%d %H:%M}"
        planning.locator("dialog").get_by_role("button", name="All", exact=True).click()
        expect(planning.locator("dialog .zoom")).to_contain_text("lowest and highest")
        true = by_clock(result.study.power[longest.donor])
        thinned = drawn(plot, "Measured").dropna()
        thinned = thinned[thinned.index.isin(true.index)]
        np.testing.assert_allclose(thinned, true[thinned.index], atol=0.0051)
        assert thinned.max() == pytest.approx(true.max(), abs=0.0051)
        planning.locator("dialog").get_by_role("button", name="Start", exact=True).click()
        expect(planning.locator("dialog .zoom")).to_contain_text("Every half-hour")
        near = slice(start - pd.Timedelta("12h"), start + pd.Timedelta("12h"))
        np.testing.assert_allclose(drawn(plot, "Measured")[near], true[near], atol=0.0051)
        planning.locator("dialog p a").first.click()
        expect(planning.locator("dialog h3").first).to_have_text("Shifts, newest first")
    table.get_by_role("searchbox").fill("")


def test_search_opens_a_substations_normal_power_shifts_and_peaks(planning, result):
    name = result.shifts.legs.substation.mode()[0]
    planning.get_by_label("Find a substation").fill(result.study.substations.name[name][:-2].upper())
    planning.keyboard.press("Enter")
    with view(planning) as plot:
        shown, normal = drawn(plot, "Normal").dropna(), by_clock(result.normal_power[name])
        shown = shown[shown.index.isin(normal.index)]
        np.testing.assert_allclose(shown, normal[shown.index], atol=0.0051)
        assert (shown - by_clock(result.study.power[name])[shown.index]).abs().max() > 0.1
        peaks = result.peaks[result.peaks.substation == name].set_index("measured_time").measured_peak
        assert drawn(plot, "Peak").to_dict() == pytest.approx(by_clock(peaks).to_dict(), abs=0.001)
        listed = column(planning.locator("dialog figure.table").first, "Shift")
        assert sorted(listed) == sorted(result.shifts.legs.id[result.shifts.legs.substation == name])
        assert planning.locator("dialog").evaluate("view => view.scrollWidth <= view.clientWidth")


def test_the_map_has_no_overprinted_name_and_leads_to_a_substation(browser, site, device):
    with opened(browser, site / "index.html", **device) as page:
        chart = page.locator(".chart", has_text="Substations, ").locator(".plot")
        # Crowds the names, as a large network does.
        chart.evaluate("plot => Plotly.restyle(plot, {'textfont.size': 45}, plot.data.length - 1)")
        names = chart.locator(".textpoint text:visible").evaluate_all(BOXES)
        assert len(names) > 1
        for a, b in itertools.combinations(names, 2):
            assert (
                a["right"] <= b["left"] or b["right"] <= a["left"] or a["bottom"] <= b["top"] or b["bottom"] <= a["top"]
            )
        circle, name = chart.locator(".trace").last.locator(".point").first, chart.locator(".textpoint").first
        circle.scroll_into_view_if_needed()
        (circle.tap if device is PHONE else circle.click)(force=True)
        with view(page):
            assert page.locator("dialog h2").inner_text() == name.text_content()


@pytest.fixture(scope="module")
def made_up_site(tmp_path_factory, result):
    """A long table, a plot, and a gallery with a long label, straight from `show`."""
    blocks, study = [], result.study
    rows = pd.DataFrame(
        {
            "Start": study.times[:: 7 * 7][:300],
            "Donor": study.ids[0],
            "Change": np.r_[-0.07, -0.23, -0.26, np.nan, np.linspace(0.02, 0.6, 296)],
            **{f"Note {place}": "some words" for place in range(4)},
        }
    )
    plot = go.Figure(series_trace(study.power.iloc[:500, 0], ZONE, "A very long name " * 6), {"hovermode": "x"})
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(REPORT_VARIABLE, "{}")
        patch.setattr(show, "display", lambda output, **_: blocks.append(output[BLOCK_TYPE]))
        show.context(study)
        show.gallery({"A long label, " * 8: plot, "Second": plot}, "Plots.", "plot")
        show.table(rows, "Rows.", {"Change": ".0%", "Start": "%d %b %Y"})
    folder = tmp_path_factory.mktemp("made-up")
    for name, content in site_files({"page": blocks}, {"page": Path()}, "0" * 64, standalone=False).items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def test_a_table_holds_every_row_and_sorts_searches_and_filters(browser, made_up_site, device):
    with opened(browser, made_up_site / "page.html", **device) as page:
        table = page.locator("figure.table")
        changes, status = table.locator("tbody td:nth-child(3)"), table.get_by_role("status")
        table.get_by_role("button", name="Change").click()
        expect(changes.first).to_have_text("-26%")
        assert changes.all_text_contents()[:4] == ["-26%", "-23%", "-7%", "2%"]
        for _ in range(2):
            table.get_by_role("button", name="Start").click()
            table.get_by_role("button", name="Show more").click()
        expect(status).to_have_text("300 of 300 rows")
        assert pd.to_datetime(column(table, "Start")).is_monotonic_decreasing
        table.get_by_role("searchbox").fill("FEB words")
        expect(status).to_contain_text("27 rows that match")
        table.get_by_role("searchbox").fill("")
        table.get_by_role("button", name="Filter by column").click()
        table.get_by_label("Filter Change").fill("< -7")
        expect(changes).to_have_text(["-26%", "-23%"])
        table.get_by_role("button", name="Change").click()
        expect(changes.first).to_have_text("-26%")
        assert downloaded(page, table).Change.astype(float).tolist() == [-0.26, -0.23]
        table.get_by_label("Filter Change").fill("")
        expect(status).to_contain_text("of 300 rows")
        assert len(downloaded(page, table)) == 300


def test_filters_compare_exact_values_and_say_what_they_cannot_read(browser, made_up_site):
    with opened(browser, made_up_site / "page.html") as page:
        table = page.locator("figure.table")
        status = table.get_by_role("status")
        table.get_by_role("button", name="Filter by column").click()
        # 59.8% and 59.6% are shown as 60%.
        for text, rows in {"> 59.7": 2, ">= 60": 1, "= 60": 3, "= -7": 1}.items():
            table.get_by_label("Filter Change").fill(text)
            expect(status).to_contain_text(re.compile(f"{rows} rows? that match"))
        table.get_by_label("Filter Start").fill("> soon")
        expect(status).to_contain_text("The filter on Start cannot be read")
        assert table.locator("tbody tr").count() == 0


def test_a_tap_reads_out_its_own_time_and_keeps_the_zoom(browser, made_up_site):
    with opened(browser, made_up_site / "page.html", **PHONE) as page:
        plot = page.locator(".plot")
        plot.evaluate("plot => Plotly.relayout(plot, {'xaxis.range': [plot.data[0].x[100], plot.data[0].x[120]]})")
        zoom = plot.evaluate("plot => plot.layout.xaxis.range")
        for _ in range(2):
            plot.tap()
        expect(page.locator(".readout")).to_contain_text(re.compile(r"\d\.\d\d"))
        assert plot.evaluate("plot => plot.layout.xaxis.range") == zoom


def test_a_shifts_view_says_why_and_a_peaks_gives_its_value(planning, result):
    shift = result.shifts.rows().query("donor != '' and source != 'log'").iloc[0]
    table = planning.locator("figure.table", has_text="Every shift, likeliest")
    table.get_by_role("searchbox").fill(shift.id)
    table.locator("tbody a").first.click()
    with view(planning):
        story = planning.locator("dialog .content").inner_text()
        assert f"{shift.moved_mw:.2f} MW (80% interval {shift.moved_mw_low:.2f} to {shift.moved_mw_high:.2f})" in story
        assert re.search(r"fell by [\d.]+ MW \([\d.]+ times its usual noise\)", story)
    table.get_by_role("searchbox").fill("")
    peaks = planning.locator("figure.table", has_text="Each substation's peak")
    peaks.locator("tbody a[href^='#start=']").first.click()
    with view(planning):
        value = re.search(r"Measured peak, .*?: ([\d.]+) MV?[AW]", planning.locator("dialog .content").inner_text())[1]
        assert value in {f"{peak:.2f}" for peak in result.peaks.measured_peak}


def test_a_substations_table_downloads_its_own_share_and_back_keeps_its_sort(planning, result):
    name = result.shifts.legs.substation.mode()[0]
    planning.evaluate("name => location.hash = `substation=${name}`", name)
    with view(planning):
        table = planning.locator("dialog figure.table").first
        table.get_by_role("button", name="Change here").click()
        rows = downloaded(planning, table)
        own = result.shifts.legs.query("substation == @name").mw
        np.testing.assert_allclose(rows["Change here (MW)"].astype(float), np.sort(own), rtol=1e-5)
        table.locator("tbody a").first.click()
        expect(planning.locator("dialog")).to_contain_text("Shaded:")
        planning.go_back()
        expect(planning.locator("dialog h3").first).to_have_text("Shifts, newest first")
        assert column(table, "Shift") == rows.Shift.tolist()


def test_the_search_list_follows_the_keyboard_and_a_damaged_link_says_so(planning, result):
    planning.get_by_label("Find a substation").fill("e")
    second = planning.locator(".find ul a").nth(1).inner_text()
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        planning.keyboard.press(key)
    with view(planning):
        assert planning.locator("dialog h2").inner_text() == second
    planning.evaluate("name => location.hash = `start=2022-99&substation=${name}`", result.study.ids[0])
    with view(planning):
        assert "This link is damaged" in planning.locator("dialog").inner_text()


@pytest.mark.parametrize("arrives", [True, False])
def test_plotly_comes_from_the_fallback_or_the_page_says_that_it_never_did(browser, made_up_site, site, arrives):
    """The fallback's address is answered here, with the site's own copy or with silence."""
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.clock.install()
        page.route("**/plotly.min.js", lambda route: route.abort())
        page.route("https://cdn.plot.ly/**", lambda route: arrives and route.fulfill(path=site / "plotly.min.js"))
        with page.expect_request("https://cdn.plot.ly/**"):
            page.goto((made_up_site / "page.html").as_uri(), wait_until="commit")
        if arrives:
            expect(page.locator(".plot").locator(MARKS).first).to_be_attached()
        else:
            page.clock.fast_forward(30_000)
            expect(page.locator(".plot")).to_contain_text("plotly.min.js is not beside the page")


def test_on_a_phone_nothing_is_cut_off_and_a_swipe_over_a_plot_scrolls(browser, made_up_site):
    with opened(browser, made_up_site / "page.html", **PHONE) as page:
        fits = "each => each.scrollWidth <= each.clientWidth && each.getBoundingClientRect().right <= innerWidth"
        assert page.locator(".chooser label").evaluate(fits)
        assert page.locator(".chosen").inner_text().count("A long label") == 8
        plot = page.locator(".plot")
        plot.tap()
        expect(page.locator(".readout")).to_contain_text(re.compile(r"\d\.\d\d"))
        assert page.locator(".readout").evaluate(fits)

        box, before = plot.bounding_box(), page.evaluate("scrollY")
        touch = page.context.new_cdp_session(page)
        for kind, rise in [("touchStart", 0), *(("touchMove", 20 * step) for step in range(1, 8))]:
            point = {"x": 200, "y": box["y"] + box["height"] / 2 - rise}
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
        touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        page.wait_for_function("before => scrollY > before + 50", arg=before)

        first, second = (page.locator(f"tbody td:nth-child({place})").first for place in (1, 2))
        left = first.bounding_box()["x"]
        page.locator(".scroll").evaluate("table => table.scrollLeft = 150")
        assert second.bounding_box()["x"] < left == pytest.approx(first.bounding_box()["x"], abs=1)


def test_without_plotly_or_its_data_a_page_says_why(browser, site, tmp_path, device):
    with opened(
        browser, Path(shutil.copy(site / "planning.html", tmp_path)), ("https://cdn.plot.ly/",), **device
    ) as page:
        assert "plotly.min.js is not beside the page" in page.locator(".plot").inner_text()
        page.locator("tbody a").first.click()
        with view(page):
            assert "data/substations.js, which is not beside the page" in page.locator("dialog").inner_text()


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
        page.locator(".answer a[href^='#start=']").first.click()
        with view(page) as plot:
            assert plot.locator(MARKS).count()


@pytest.fixture(scope="module")
def odd_study_file(tmp_path_factory):
    """Two weeks over a clock change: one odd name with a shift, a flat meter, a silent one, and a stray decision."""
    folder = tmp_path_factory.mktemp("odd")
    times = pd.date_range("2024-03-20", periods=14 * 48, freq="30min", tz="UTC", name="time")
    load = 5 + np.sin(np.arange(len(times)) * 2 * np.pi / 48) + np.random.default_rng(0).normal(0, 0.1, len(times))
    load[300:400] -= 2
    pd.DataFrame({ODD_NAME: load, "=Flat": 3.0, "Silent": np.nan}, times).to_csv(folder / "power.csv")
    (folder / "study.yml").write_text("timezone: Europe/London\npower: power.csv")
    (folder / "decisions.csv").write_text(
        "time,author,status,id,start,end,moved_mw,legs,screen_start,screen_legs,note\n"
        '2024-05-01T00:00:00Z,analyst,added,gone,2024-03-22T10:00:00Z,2024-03-23T10:00:00Z,1,"{""Gone"": -1}",'
        '2024-03-22T10:00:00Z,"{""Gone"": -1}",\n'
    )
    return folder / "study.yml"


def test_every_page_copes_with_a_short_odd_study(browser, build, odd_study_file):
    out = build(odd_study_file)
    for name in PAGES:
        html = re.sub(r"<script.*?</script>", "", (out / f"{name}.html").read_text(), flags=re.DOTALL)
        assert 'class="answer' in html, name
        assert "Left out." in html or "Not tested" in html, name
        assert not re.search(r"<b>St \*|<em>Mary|[ >(](nan|NaN|NaT|inf)\b", html), name
        if name in ("index", "planning"):
            assert "none of its substations is in this study" in html
    with opened(browser, out / "00_network.html") as page:
        assert ODD_NAME in page.locator(".ytick").all_text_contents()
        assert ODD_NAME in page.locator("td").all_text_contents()
        page.get_by_role("link", name=ODD_NAME).first.click()
        with view(page):
            assert page.locator("dialog h2").inner_text() == ODD_NAME


def test_an_earlier_reports_readings_go_and_a_users_file_stays(build, odd_study_file):
    out = build(odd_study_file)
    shutil.copy(out / "data/substation-0.js", out / "data/substation-9.js")
    (out / "data/mine.js").write_text("alert(1)")
    build(odd_study_file, "--out", str(out))
    assert sorted(file.stem for file in out.glob("data/[ms]*.js")) == [
        "mine",
        *(f"substation-{n}" for n in range(3)),
        "substations",
    ]


def test_a_build_from_nothing_gives_identical_pages(build, odd_study_file, tmp_path, monkeypatch):
    only = ["--only", "00", "--only", "planning"]
    first = build(odd_study_file, *only)
    monkeypatch.setenv("LSC_CACHE", str(tmp_path))
    second = build(odd_study_file, *only)
    for name in ("00_network.html", "planning.html", "data/substation-0.js"):
        assert (first / name).read_bytes() == (second / name).read_bytes()
