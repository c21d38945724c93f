"""Wall time and peak memory of whole commands, each from an empty cache: python -m benchmarks.speed [PART ...]"""

import re
import shutil
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import distributed
import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.common import UNSEEN_SEEDS, Cost, Row, cost_of, print_targets
from lsc_helpers.sources.simulator.export import export_study
from lsc_helpers.sources.simulator.simulate import simulate

LSC = ["-m", "lsc_helpers"]
SEED, YEARS, FLEET, WHOLE_OPERATOR = UNSEEN_SEEDS[0], 4.5, 1161, 2500
MOST_GROWTH, MOST_OPERATOR_GROWTH = 11, 2.3
MOST_DRAW_SECONDS = 2


def study_file(folder: Path, substations: int, years: float = YEARS) -> Path:
    """A simulated network as Parquet files. Another process holds it, so that it is not in memory while timing."""
    place = folder / f"{substations}-{years}"
    if not place.exists():
        cost_of(["-m", "benchmarks.speed", "export", str(substations), str(years), place], folder / "export-cache")
    return place / "study.yml"


def rows(name: str, cost: Cost, most_seconds: float = np.inf, most_gb: float = np.inf) -> Iterator[Row]:
    yield Row(f"{name}: seconds", cost.seconds, at_most=most_seconds, spec=".1f")
    yield Row(f"{name}: peak GB", cost.peak_gb, at_most=most_gb, spec=".2f")


def screen_cost(folder: Path, substations: int, years: float = YEARS) -> Cost:
    study = study_file(folder, substations, years)
    return cost_of([*LSC, "screen", study, "--out", study.parent / "out"], study.parent / "cache")


def screen(folder: Path) -> Iterator[Row]:
    yield Row("`lsc --help`: seconds", cost_of([*LSC, "--help"]).seconds, at_most=0.3)
    call = "import sys, lsc_helpers as lsc; lsc.screen(lsc.load_study(sys.argv[1]))"
    yield from rows(
        "`screen(load_study(...))`, 16 substations", cost_of(["-c", call, study_file(folder, 16)], folder / "call")
    )
    yield from growth(folder, (16, YEARS), (160, YEARS))


def long_record(folder: Path) -> Iterator[Row]:
    """From a little under 4 years, since a study may span at most 40."""
    yield from growth(folder, (16, 3.9), (16, 39))


def growth(folder: Path, usual: tuple[int, float], tenfold: tuple[int, float]) -> Iterator[Row]:
    small, large = screen_cost(folder, *usual), screen_cost(folder, *tenfold)
    name = "`lsc screen`, {} substations for {} years"
    yield from rows(name.format(*usual), small)
    yield from rows(
        name.format(*tenfold), large, round(MOST_GROWTH * small.seconds), round(MOST_GROWTH * small.peak_gb, 1)
    )


def report_rows(name: str, cost: Cost, out: Path, most_seconds: float, most_gb: float = np.inf) -> Iterator[Row]:
    yield from rows(name, cost, most_seconds, most_gb)
    for notebook, seconds in re.findall(r"(\w+) ran in (\d+) s", cost.messages):
        yield Row(f"{name}, {notebook}: seconds", float(seconds), spec=".0f")
    largest = max(page.stat().st_size for page in out.glob("*.html"))
    yield Row(f"{name}: largest page, MB", largest / 1e6, at_most=3, spec=".1f")


def report(folder: Path) -> Iterator[Row]:
    out, cache = folder / "demo", folder / "demo-cache"
    command = [*LSC, "report", "--out", out]
    yield from report_rows("Demo report, cold", cost_of(command, cache), out, 150)
    yield from rows("Demo report, nothing changed", cost_of(command, cache), 3)
    changed = cost_of([*command, "--set", "00.clear_step_units=5"], cache)
    yield Row("Notebooks rerun after one parameter changes", changed.messages.count("ran in"), 1, 1, "d")


def fleet_screen(folder: Path) -> Iterator[Row]:
    fleet, operator = screen_cost(folder, FLEET), screen_cost(folder, WHOLE_OPERATOR)
    yield from rows(f"`lsc screen`, {FLEET:,} substations", fleet, 120, 3)
    yield from rows(
        f"`lsc screen`, {WHOLE_OPERATOR:,} substations", operator, round(MOST_OPERATOR_GROWTH * fleet.seconds), 6
    )


def fleet_cluster(folder: Path) -> Iterator[Row]:
    local = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": "127.0.0.1:0"}
    command = [*LSC, "screen", study_file(folder, FLEET), "--out", folder / "cluster"]
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster:
        cost = cost_of([*command, "--scheduler", cluster.scheduler_address], folder / "cluster-cache")
    yield Row(f"`lsc screen`, {FLEET:,} substations, on two local Dask workers: seconds", cost.seconds, spec=".1f")


def fleet_check(folder: Path) -> Iterator[Row]:
    cost = cost_of([*LSC, "check", study_file(folder, FLEET)], folder / "check-cache")
    yield from rows(f"`lsc check`, {FLEET:,} substations", cost, 30)


def fleet_engines(folder: Path) -> Iterator[Row]:
    cost = cost_of([*LSC, "engines", study_file(folder, FLEET), "--out", folder / "engines"], folder / "engines-cache")
    yield from rows(f"`lsc engines`, {FLEET:,} substations", cost, 300)


def fleet_report(folder: Path) -> Iterator[Row]:
    out = folder / "fleet"
    cost = cost_of([*LSC, "report", study_file(folder, FLEET), "--out", out], folder / "fleet-cache")
    yield from report_rows(f"`lsc report`, {FLEET:,} substations", cost, out, 900, 4)
    if chromium := shutil.which("chromium"):
        yield from draw_rows(out / "index.html", chromium)


def draw_rows(index: Path, chromium: str) -> Iterator[Row]:
    """Until every plot of the index is drawn, and from a click on a substation until its record is."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        started = time.perf_counter()
        page.goto(index.as_uri())
        page.wait_for_selector("body[data-drawn-ms]")
        yield Row("Its index draws: seconds", time.perf_counter() - started, at_most=MOST_DRAW_SECONDS, spec=".1f")
        started = time.perf_counter()
        page.locator("td a[href^='#substation=']").first.click()
        page.wait_for_function("location.hash && document.querySelector('dialog').dataset.drawn === location.hash")
        yield Row("A substation draws: seconds", time.perf_counter() - started, at_most=MOST_DRAW_SECONDS, spec=".1f")


PARTS = {
    part.__name__: part
    for part in (screen, long_record, report, fleet_screen, fleet_cluster, fleet_check, fleet_engines, fleet_report)
}

if __name__ == "__main__":
    if sys.argv[1:2] == ["export"]:
        substations, years, place = sys.argv[2:]
        export_study(simulate(SEED, int(substations), float(years)), Path(place), "parquet", "table")
    else:
        with TemporaryDirectory() as scratch:
            for name in sys.argv[1:] or PARTS:
                print_targets(f"Speed: {name.replace('_', ' ')}", PARTS[name](Path(scratch)))
