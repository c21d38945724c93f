"""The screen on unseen simulated networks: python -m benchmarks.screen [SEED ...]"""

import sys
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.common import UNSEEN_SEEDS, Row, print_targets
from lsc_helpers.evaluation.injection_set import HEADLINE_BAND
from lsc_helpers.evaluation.intervals import Estimate, ratio_interval, wilson
from lsc_helpers.experiments.screen.truth import corrected_peaks, demand_errors, graded_alarms
from lsc_helpers.history.screen import screen
from lsc_helpers.pages.cells import run_cells
from lsc_helpers.shifts.injection import duration_band, size_band
from lsc_helpers.shifts.matching import is_found
from lsc_helpers.shifts.tables import switching
from lsc_helpers.sources.simulator.simulate import simulate
from lsc_helpers.study.time import DAY, month_numbers

PROTOCOL = {"headline_injections": 620, "most_batches": 6, "injections_per_band": 0}
QUARTERS = {f"Q{quarter + 1}": tuple(range(3 * quarter + 1, 3 * quarter + 4)) for quarter in range(4)}
SETTLED = pd.Timedelta(days=60)


def measure(seed: int) -> dict[str, pd.DataFrame]:
    simulation = simulate(seed)
    study, truth, end = simulation.study, simulation.shifts, simulation.study.times[-1]
    result, unlogged = screen(study), screen(replace(study, closures=None))
    blind = unlogged.shifts
    quiet = screen(replace(simulate(seed, transfers=False).study, closures=None))
    earlier = screen(study.subset(rows=slice(-30 * DAY)))
    settled = earlier.shifts.events[earlier.shifts.events.start < earlier.study.times[-1] - SETTLED]
    later = screen(study, previous=earlier.candidates)
    transfers = truth.events.assign(found=is_found(blind, truth, end))
    size, duration = size_band(transfers.share_of_receiving), duration_band(transfers.stamps)
    readings_error, logged_error = demand_errors(result, simulation)
    totals = {
        "start": end,
        "quiet_alarms": len(switching(quiet.shifts)),
        "years": quiet.study.substation_years,
        "readings_error": readings_error,
        "logged_error": logged_error,
        "blind_error": demand_errors(unlogged, simulation)[1],
    }
    page = run_cells("01", "comparison", "promptness", "restoration", overrides=PROTOCOL | {"seed": seed}, study=study)
    tables = {
        "injected": page["injected"].join(page["found"]).assign(at_default=page["at_default"]),
        "fresh": page["fresh"],
        "soon": page["soon"].assign(start=end, checks=page["checks"]),
        "planted": page["errors"],
        "large": transfers[(size == HEADLINE_BAND[0]) & (duration == HEADLINE_BAND[1])],
        "alarms": graded_alarms(blind, truth, end),
        "candidates": graded_alarms(unlogged.candidates, truth, end),
        "peaks": corrected_peaks(replace(study, seasons=QUARTERS), simulation),
        "settled": settled.assign(kept=settled.id.isin(later.shifts.events.id)),
        "totals": pd.DataFrame([totals]),
    }
    return {name: table.assign(block=month_numbers(table.start) + seed * 10**6) for name, table in tables.items()}


def main(seeds: Sequence[int] = UNSEEN_SEEDS) -> None:
    measured = [measure(seed) for seed in seeds]
    pooled = (pd.concat(each[name] for each in measured) for name in measured[0])
    injected, fresh, soon, planted, large, alarms, candidates, peaks, settled, totals = pooled
    exact = alarms[alarms.true_mw.notna()]

    def recall(events: pd.DataFrame, arm: str) -> Estimate:
        return ratio_interval(events[arm] * events.moved_mw, events.moved_mw, events.block)

    def removed(error: pd.Series) -> Estimate:
        return ratio_interval(totals.readings_error - error, totals.readings_error, totals.block)

    aimed, plain, *rivals = injected.columns[injected.columns.get_loc("Screen") - 1 : -2]
    strongest = max(rivals, key=lambda arm: recall(injected, arm).value)
    injected["gain"] = injected[plain] * 1.0 - injected[strongest]
    injected["aimed_gain"] = injected[aimed] * 1.0 - injected[strongest]
    false_alarms = soon.groupby("Hours after the start")[["False alarms", "checks"]].sum()
    fifths = candidates.groupby(np.minimum(candidates.chance * 5, 4).astype(int))
    rows = [
        Row("MW-weighted recall of the aimed screen, published protocol", recall(injected, aimed), at_least=0.88),
        *(Row(f"The same for {arm}", recall(injected, arm)) for arm in (plain, *rivals)),
        Row(f"The plain screen's gain over the strongest, {strongest}", recall(injected, "gain"), spec="+.3f"),
        Row("The aimed screen's gain over it", recall(injected, "aimed_gain"), spec="+.3f"),
        *(
            Row(f"Transfers known {hours} hours after their start", ratio_interval(own.found, 1, own.block))
            for hours, own in fresh.groupby("hours")
        ),
        *(
            Row(f"False alarms per check of a substation, up to {hours} hours old", wilson(*totals_then))
            for hours, totals_then in false_alarms.iterrows()
        ),
        Row(
            "Share of planted energy left, at the transfers' own substations and times",
            ratio_interval(planted.left_mwh, planted.planted_mwh, planted.block),
        ),
        Row("Large, long MW found at the default threshold: the network's own", recall(large, "found"), at_least=0.8),
        Row("Large, long MW found at the default threshold: injected", recall(injected, "at_default"), at_least=0.8),
        Row("Transfer alarms that are true", ratio_interval(alarms.is_true, 1, alarms.block), at_least=0.9),
        Row(
            "Transfer alarms per substation-year with transfers off",
            ratio_interval(totals.quiet_alarms, totals.years, totals.block),
            at_most=0.5,
        ),
        Row("Coverage of the 80% MW interval", ratio_interval(exact.covered, 1, exact.block), 0.7, 0.9),
        *(
            Row(
                f"True share less mean chance, of {len(rows):,} events with chance {fifth / 5} to {(fifth + 1) / 5}",
                ratio_interval(rows.is_true - rows.chance, 1, rows.block),
                -0.1,
                0.1,
            )
            for fifth, rows in fifths
        ),
        Row("Share of the readings' error that normal power removes", removed(totals.blind_error), at_least=0.65),
        Row("The same with the log", removed(totals.logged_error), at_least=0.75),
        Row(
            f"Coverage of the 80% interval, of {len(peaks):,} corrected quarterly peaks",
            ratio_interval(peaks.covered, 1, peaks.block),
            0.7,
            0.9,
        ),
        Row(
            "Settled alarms that keep their id a month on",
            ratio_interval(settled.kept, 1, settled.block),
            at_least=0.95,
        ),
    ]
    print_targets(f"Load shift screen, simulator seeds {', '.join(map(str, seeds))}", rows)


if __name__ == "__main__":
    main([int(seed) for seed in sys.argv[1:]] or UNSEEN_SEEDS)
