"""Both engine models on unseen simulator seeds, and ours on real readings. Give other seeds as arguments."""

import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import Row, cost_of, print_targets
from lsc_helpers.evaluation.intervals import Estimate, ratio_interval, wilson
from lsc_helpers.experiments.engines import trials
from lsc_helpers.experiments.engines.scan import find_engine
from lsc_helpers.experiments.engines.scores import SCORES, daily_counts, pooled, score, trial_counts, values
from lsc_helpers.experiments.engines.verdicts import ENGINE
from lsc_helpers.pages.cells import run_cells
from lsc_helpers.runtime.parallel import parallel_map
from lsc_helpers.runtime.settings import read_mapping
from lsc_helpers.sources.load import load_study
from lsc_helpers.sources.simulator.simulate import simulate
from lsc_helpers.study.model import Study, build_study
from lsc_helpers.study.time import STAMP

# The model was last changed after the other benchmarks' seeds had been scored.
UNSEEN_SEEDS = (801, 802, 803, 804, 805)
ROOT = Path(__file__).parents[1]
REAL_DATA = ROOT.parent / "shared" / "data"
PARAMS = read_mapping(ROOT / "params" / "05_engine_hmm.yml")
PEAKER_UNIT_MW = 48
PEAKER_FOUND = 0.9
# 1,161 substations in 5 minutes on 2 cores.
MOST_CPU_SECONDS = 0.5


def is_read(study: Study, name: str) -> np.ndarray:
    return np.asarray(study.power[name].fillna(0) != 0)


def measure(seed: int, days: dict[tuple[str, str], list[pd.DataFrame]], figures: dict[str, list[float]]) -> None:
    """Add one network's daily counts, by model and test, and its other figures."""
    simulation = simulate(seed)
    study, engine = simulation.study, simulation.engine
    page = run_cells("05", "testbed", study=study, hidden=engine, with_engine=[], finding="")
    bed, published = page["bed"], page["fitted"]
    noise = PARAMS["added_noise_mw"] * np.random.default_rng(seed).standard_normal(len(bed.study.times))
    for name, added in (("quiet", 0), ("noisy", noise)):
        test = trials.replay(bed, bed.elsewhere, added_mw=added)
        for model, found in (("published", trials.published_model(test, published)), ("ours", trials.our_model(test))):
            days[model, name].append(trial_counts(test, found))
            figures[f"{model} {name} unit"].append(abs(found.unit_mw / engine.unit_mw - 1))

    host, times, truth = engine.substation, study.times, engine.output_mw.to_numpy()
    is_jumpy = times >= engine.jumpy_from
    never = trials.with_readings(study, host, engine.readings_without)
    stopped = trials.with_readings(study, host, np.where(is_jumpy, engine.readings_without, study.power[host]))
    for name, changed, output in (("jumpy", study, truth), ("never", never, 0), ("stopped", stopped, 0)):
        ours, months = find_engine(changed, study.ids.get_loc(host))
        theirs = trials.published_at(changed.subset([host]), published, times.get_loc(engine.runs_from))[0]
        for model, found in (("published", theirs), ("ours", ours)):
            days[model, name].append(
                daily_counts(found, times, is_jumpy & is_read(study, host), output, engine.unit_mw)
            )
        figures[f"{name} trusted"] += list(months.verdict[months.month > f"{engine.jumpy_from:%Y-%m}"] == ENGINE)
    for place, name in enumerate(study.ids.drop(host)):
        flags = {"ours": find_engine(study, study.ids.get_loc(name))[0]}
        if place < PARAMS["controls"]:
            flags["published"] = trials.published_at(study.subset([name]), published)[0]
        for model, found in flags.items():
            counts = daily_counts(found, times, is_read(study, name))
            figures[f"{model} active"].append(values(counts).active_days_a_month)


def simulated_rows(model: str, days: dict, figures: dict) -> Iterator[Row]:
    def scored(test: str, name: str) -> Estimate:
        return score(pooled(days[model, test]), name)

    bars, stress = PARAMS["our_bars" if model == "ours" else "published_bars"], PARAMS["stress_bars"]
    for name in ("recall_at_2_or_3", "recall_at_1", "precision"):
        yield Row(f"Quiet: {name.replace('_', ' ')}", scored("quiet", name), bars[name])
    yield Row("Quiet: energy error", scored("quiet", "energy_error"), -bars["energy_error"], bars["energy_error"])
    yield Row("Quiet: unit size error, worst seed", np.max(figures[f"{model} quiet unit"]), at_most=bars["unit_error"])
    for name in ("recall", "precision"):
        yield Row(f"Added noise: {name}", scored("noisy", name), stress[f"noisy_{name}"])
    for test, words in (("never", "never an engine"), ("stopped", "engine stopped")):
        yield Row(f"Jumpy, {words}: flagged", scored(test, "flagged_share"), at_most=stress["jumpy_flagged_share"])
    for name in ("recall", "precision"):
        yield Row(f"Jumpy: {name} in trusted months", scored("jumpy", f"trusted_{name}"), stress[f"jumpy_{name}"])
    yield Row("Jumpy: count right in trusted months", scored("jumpy", "trusted_right_units"))
    if model == "ours":
        for test, bar in (("jumpy", stress["jumpy_trusted_share"]), ("stopped", -np.inf)):
            trusted = figures[f"{test} trusted"]
            yield Row(f"{test.capitalize()}: months trusted", wilson(sum(trusted), len(trusted)), bar)
        yield Row("Jumpy: count called sure", scored("jumpy", "sure_share"))
        yield Row("Jumpy: count right if called sure", scored("jumpy", "sure_right_units"), PARAMS["trust_bar"])
    active = figures[f"{model} active"]
    yield Row(f"False active days a month, worst of {len(active)}", np.max(active), at_most=bars["active_days_a_month"])


def site_rows(title: str, days: dict[str, pd.DataFrame], bars: dict[str, float], worst_by: str) -> Iterator[Row]:
    """Scores pooled over substations, with intervals from resampling them, and the worst five."""
    totals = pd.DataFrame({name: counts.sum() for name, counts in days.items()}).T
    for name, bar in bars.items():
        top, bottom = (totals[column] for column in SCORES[name])
        yield Row(f"{title}, {len(totals)} pooled: {name}", ratio_interval(top, bottom, totals.index), bar)
    each = pd.Series({name: values(counts)[worst_by] for name, counts in days.items()})
    yield Row(f"{title}: substations under the bar", (each < bars[worst_by]).sum(), spec=".0f")
    yield Row(f"{title}: substations with no month trusted", (totals.trusted_flagged == 0).sum(), spec=".0f")
    yield from (Row(f"{title}, {name}: {worst_by}", figure) for name, figure in each.nsmallest(5).items())


def replay_rows() -> Iterator[Row]:
    """The notebook's replays, into every substation. Its last days were kept out of development."""
    study = load_study(REAL_DATA / "nz-country" / "study.yml")
    page = run_cells("05", "replays", overrides={"replay_substations": None}, study=study, others=list(study.ids))
    bars = dict.fromkeys(["trusted_precision", "trusted_right_units", "sure_right_units"], PARAMS["trust_bar"])
    for size in PARAMS["replay_sizes"]:
        days = {name: counts for (name, share), counts in page["replays"].items() if share == size}
        yield from site_rows(f"Size {size:g}", days, bars | {"exported_recall": -np.inf}, "trusted_precision")


def read_real(name: str) -> pd.DataFrame:
    table = pd.read_csv(REAL_DATA / name, index_col=0)
    return table.set_index(pd.to_datetime(table.index, utc=True))


def peaker_counts(study: Study, name: str, record: pd.Series, unit_mw: float) -> pd.DataFrame:
    output = unit_mw * np.pad(record.fillna(0) / PEAKER_UNIT_MW, (0, len(study.times) - len(record)))
    return daily_counts(trials.replay_into(study, name, output), study.times, is_read(study, name), output, unit_mw)


def peaker_rows() -> Iterator[Row]:
    """The zones take the two plants in turn."""
    plants = read_real("nz-peakers.csv")
    zones = load_study(REAL_DATA / "ausgrid-north" / "study.yml").subset(rows=slice(-len(plants), None))
    names = sorted(trials.testable_substations(zones))

    def at_zone(name: str) -> pd.DataFrame:
        return peaker_counts(zones, name, plants.iloc[:, names.index(name) % 2], trials.unit_for_noise(zones, name))

    days = dict(zip(names, parallel_map(at_zone, names, "Zones"), strict=True))
    bars = dict.fromkeys(["exported_recall", "trusted_precision"], PEAKER_FOUND) | {"trusted_right_units": 0.8}
    yield from site_rows("Ausgrid zones", days, bars, "exported_recall")
    demand = read_real("stentaway/demand.csv").asfreq(STAMP)
    weather = read_real("stentaway/weather.csv").resample(STAMP).mean().interpolate().reindex(demand.index)
    alone = build_study(demand, "Europe/London", holidays="GB-ENG", weather=weather)
    for plant, record in plants.items():
        counts = peaker_counts(alone, alone.ids[0], record, 1)
        yield from (Row(f"Stentaway, {plant}: {name}", score(counts, name), bar) for name, bar in bars.items())


def speed_rows() -> Iterator[Row]:
    study = simulate().study
    began = time.process_time()
    for column in range(len(study.ids)):
        find_engine(study, column)
    each = (time.process_time() - began) / len(study.ids)
    yield Row("CPU seconds per substation of the demo, its host included", each, at_most=MOST_CPU_SECONDS, spec=".2f")
    with tempfile.TemporaryDirectory() as folder:
        cost = cost_of(["-m", "lsc_helpers", "report", "--only", "05", "--out", folder], Path(folder, "cache"))
        yield Row("CPU seconds for the demo's page from an empty cache", cost.cpu_seconds, at_most=60, spec=".0f")


def accuracy(seeds: Sequence[int]) -> None:
    days, figures = defaultdict(list), defaultdict(list)
    for seed in seeds:
        measure(seed, days, figures)
    for model, title in (("ours", "Our"), ("published", "The published")):
        print_targets(f"{title} engine model, simulated seeds {list(seeds)}", simulated_rows(model, days, figures))


if __name__ == "__main__":
    accuracy([int(seed) for seed in sys.argv[1:]] or UNSEEN_SEEDS)
    if REAL_DATA.is_dir():
        print_targets("A simulated engine replayed into every nz-country substation", replay_rows())
        print_targets("New Zealand peakers replayed into real substations", peaker_rows())
    else:
        print("\n../shared/data is absent, and no part of the project, so the engine test on them is left out.")
    print_targets("Engine speed", speed_rows())
