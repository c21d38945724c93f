"""Both engine models on unseen simulator seeds, and ours on real readings. Give other seeds as arguments."""

import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import UNSEEN_SEEDS, Row, cost_of, notebook_values, print_targets
from lsc_helpers.evaluation.intervals import Estimate, wilson
from lsc_helpers.experiments.engines import trials
from lsc_helpers.experiments.engines.scan import find_engine, find_engines
from lsc_helpers.experiments.engines.scores import daily_counts, score, trial_counts, value
from lsc_helpers.experiments.engines.verdicts import ENGINE
from lsc_helpers.runtime.settings import read_mapping
from lsc_helpers.sources.simulator.simulate import simulate
from lsc_helpers.study.model import build_study
from lsc_helpers.study.time import STAMP

ROOT = Path(__file__).parents[1]
REAL_DATA = ROOT.parent / "shared" / "data"
PARAMS = read_mapping(ROOT / "params" / "05_engine_hmm.yml")
PEAKER_UNIT_MW = 48
# For `lsc engines` to grow linearly, ten times the substations may take this much longer each.
MOST_SLOWDOWN = 1.25


def measure(seed: int, days: dict[tuple[str, str], list[pd.DataFrame]], figures: dict[str, list[float]]) -> None:
    """Add one network's daily counts, by model and test, and its other figures."""
    page = notebook_values("05_engine_hmm", seed, "published")
    study, engine, bed, published = page.whole, page.hidden, page.bed, page.published
    host, times, truth = engine.substation, study.times, engine.output_mw.to_numpy()
    is_jumpy = times >= engine.jumpy_from
    without = trials.with_readings(study.subset([host]), host, engine.readings_without)
    noise = PARAMS["added_noise_mw"] * np.random.default_rng(seed).standard_normal(len(bed.study.times))
    tests = {"quiet": page.tests[page.K2], "noisy": trials.replay(bed, bed.elsewhere, added_mw=noise)}
    for name, test in tests.items():
        theirs, ours = trials.run_models(test, published)
        for model, found in (("published", theirs), ("ours", ours.detection)):
            days[model, name].append(trial_counts(test, found))
            figures[f"{model} {name} unit"].append(abs(found.unit_mw / engine.unit_mw - 1))

    findings = dict(zip(study.ids, find_engines(study), strict=True))
    seen, clean_stamps = study.power[host].fillna(0).to_numpy() != 0, times.get_loc(engine.runs_from)
    stopped = trials.with_readings(without, host, np.where(is_jumpy, engine.readings_without, study.power[host]))
    for name, site, output in (("jumpy", study.subset([host]), truth), ("never", without, 0), ("stopped", stopped, 0)):
        ours = findings[host] if name == "jumpy" else find_engine(site)
        for model, found, rows in (
            ("published", trials.published_at(site, published, clean_stamps)[0], is_jumpy),
            ("ours", ours.detection, is_jumpy & ours.trusted if name == "jumpy" else is_jumpy),
        ):
            days[model, name].append(daily_counts(found, times, rows & seen, output, engine.unit_mw))
    months = findings[host].months
    figures["trusted"] += list(months.verdict[months.month > f"{engine.jumpy_from:%Y-%m}"] == ENGINE)
    for name in study.ids.drop(host):
        rows = study.power[name].notna().to_numpy()
        theirs = trials.published_at(study.subset([name]), published)[0]
        for model, found in (("published", theirs), ("ours", findings[name].detection)):
            figures[f"{model} active"].append(value(daily_counts(found, times, rows), "active_days_a_month"))


def simulated_rows(model: str, days: dict, figures: dict) -> Iterator[Row]:
    def pooled(test: str, name: str) -> Estimate:
        return score(pd.concat(days[model, test]), name)

    bars, stress = PARAMS["our_bars" if model == "ours" else "published_bars"], PARAMS["stress_bars"]
    for name in ("recall_at_2_or_3", "recall_at_1", "precision"):
        yield Row(f"Quiet: {name.replace('_', ' ')}", pooled("quiet", name), bars[name])
    yield Row("Quiet: energy error", pooled("quiet", "energy_error"), -bars["energy_error"], bars["energy_error"])
    yield Row("Quiet: unit size error, worst seed", np.max(figures[f"{model} quiet unit"]), at_most=bars["unit_error"])
    for name in ("recall", "precision"):
        yield Row(f"Added noise: {name}", pooled("noisy", name), stress[f"noisy_{name}"])
    for test, words in (("never", "never an engine"), ("stopped", "engine stopped")):
        yield Row(f"Jumpy, {words}: flagged", pooled(test, "flagged_share"), at_most=stress["jumpy_flagged_share"])
    if model == "ours":
        trusted = wilson(sum(figures["trusted"]), len(figures["trusted"]))
        yield Row("Jumpy, engine: months trusted", trusted, stress["jumpy_trusted_share"])
    for name in ("recall", "precision"):
        yield Row(f"Jumpy, engine: {name} in trusted months", pooled("jumpy", name), stress[f"jumpy_{name}"])
    active = figures[f"{model} active"]
    yield Row(f"False active days a month, worst of {len(active)}", np.max(active), at_most=bars["active_days_a_month"])


def real_rows() -> Iterator[Row]:
    def read(name: str) -> pd.DataFrame:
        table = pd.read_csv(REAL_DATA / name, index_col=0)
        return table.set_index(pd.to_datetime(table.index, utc=True))

    demand = read("stentaway/demand.csv").asfreq(STAMP)
    weather = read("stentaway/weather.csv").resample(STAMP).mean().interpolate().reindex(demand.index)
    study = build_study(demand, "Europe/London", holidays="GB-ENG", weather=weather)
    name, times = study.ids[0], study.times
    readings = study.power[name].to_numpy()
    seen = np.nan_to_num(readings) != 0
    for plant, record in read("nz-peakers.csv").items():
        output = np.pad(record.to_numpy() / PEAKER_UNIT_MW, (0, len(times) - len(record)))
        finding = find_engine(trials.with_readings(study, name, np.where(seen, readings - output, readings)))
        days = daily_counts(finding.detection, times, seen, output)
        for figure in ("recall", "precision"):
            yield Row(f"{plant}: {figure}", score(days, figure), 0.9)
        exported = daily_counts(finding.detection, times, seen & finding.trusted, output)
        yield Row(f"{plant}: recall of engines.csv", exported.hits.sum() / days.running.sum())
    days = daily_counts(find_engine(study).detection, times, seen)
    yield Row("No engine: flagged", score(days, "flagged_share"), at_most=0.01)


def speed_rows() -> Iterator[Row]:
    each = []
    for substations in (16, 160):
        simulation = simulate(UNSEEN_SEEDS[0], substations)
        free = simulation.study.subset(simulation.study.ids.drop(simulation.engine.substation))
        began = time.process_time()
        scanned = sum(1 for _ in find_engines(free))
        each.append((time.process_time() - began) / scanned)
        yield Row(f"CPU seconds per engine-free substation of 4.5 years, among {substations}", each[-1], spec=".2f")
    yield Row("Their ratio", each[1] / each[0], at_most=MOST_SLOWDOWN, spec=".2f")
    with tempfile.TemporaryDirectory() as folder:
        cost = cost_of(["-m", "lsc_helpers", "report", "--only", "05", "--out", folder], Path(folder, "cache"))
        yield Row("Seconds to build the demo's page from an empty cache", cost.seconds, at_most=60, spec=".0f")


def accuracy(seeds: Sequence[int]) -> None:
    days, figures = defaultdict(list), defaultdict(list)
    for seed in seeds:
        measure(seed, days, figures)
    for model, title in (("ours", "Our"), ("published", "The published")):
        print_targets(f"{title} engine model, simulated seeds {list(seeds)}", simulated_rows(model, days, figures))


if __name__ == "__main__":
    accuracy([int(seed) for seed in sys.argv[1:]] or UNSEEN_SEEDS)
    if REAL_DATA.is_dir():
        print_targets("Our engine model: New Zealand peakers replayed into Stentaway", real_rows())
    else:
        print("\nThe real readings are absent, so the engine test on them is left out.")
    print_targets("Engine speed", speed_rows())
