"""The screen on unseen simulated networks: python -m benchmarks.screen [SEED ...]"""

import sys
from collections.abc import Sequence

import pandas as pd

from benchmarks.common import UNSEEN_SEEDS, Row, print_targets
from lsc_helpers.evaluation.injection_set import HEADLINE_BAND
from lsc_helpers.evaluation.intervals import Estimate, ratio_interval
from lsc_helpers.experiments.screen.protocol import LOGISTIC, SCREEN, SCREEN_DEFAULT, SINGLE_SERIES, protocol_trial
from lsc_helpers.experiments.screen.truth import demand_errors, graded_alarms, transfer_alarms
from lsc_helpers.history.screen import screen
from lsc_helpers.shifts.injection import duration_band, size_band
from lsc_helpers.shifts.matching import is_found
from lsc_helpers.sources.simulator.simulate import simulate
from lsc_helpers.study.time import DAY, month_numbers

INJECTIONS, BATCHES = 620, 6
SETTLED = pd.Timedelta(days=60)


def measure(seed: int) -> dict[str, pd.DataFrame]:
    simulation = simulate(seed)
    study, truth, end = simulation.study, simulation.shifts, simulation.study.times[-1]
    result = screen(study)
    quiet = screen(simulate(seed, transfers=False).study)
    earlier = screen(study.subset(rows=slice(-30 * DAY)))
    settled = earlier.shifts.events[earlier.shifts.events.start < earlier.study.times[-1] - SETTLED]
    later = screen(study, previous=earlier.candidates)
    transfers = truth.events.assign(found=is_found(result.shifts, truth, end))
    size, duration = size_band(transfers.share_of_receiving), duration_band(transfers.stamps)
    readings_error, normal_error = demand_errors(result, simulation)
    totals = {
        "start": end,
        "quiet_alarms": len(transfer_alarms(quiet.shifts)),
        "years": quiet.study.substation_years,
        "readings_error": readings_error,
        "normal_error": normal_error,
    }
    tables = {
        "injected": protocol_trial(study, {HEADLINE_BAND: INJECTIONS}, BATCHES, seed),
        "large": transfers[(size == HEADLINE_BAND[0]) & (duration == HEADLINE_BAND[1])],
        "alarms": graded_alarms(result.shifts, truth, end),
        "settled": settled.assign(kept=settled.id.isin(later.shifts.events.id)),
        "totals": pd.DataFrame([totals]),
    }
    return {name: table.assign(block=month_numbers(table.start) + seed * 10**6) for name, table in tables.items()}


def main(seeds: Sequence[int] = UNSEEN_SEEDS) -> None:
    measured = [measure(seed) for seed in seeds]
    injected, large, alarms, settled, totals = (pd.concat(each[name] for each in measured) for name in measured[0])
    exact = alarms[alarms.true_mw.notna()]

    def recall(events: pd.DataFrame, arm: str) -> Estimate:
        return ratio_interval(events[arm] * events.moved_mw, events.moved_mw, events.block)

    closer = ratio_interval(totals.readings_error - totals.normal_error, totals.readings_error, totals.block)
    rows = [
        Row("MW-weighted recall, neighbour-scores protocol", recall(injected, SCREEN), at_least=0.9),
        Row("The same for the logistic neighbour score", recall(injected, LOGISTIC)),
        Row("The same for the single series", recall(injected, SINGLE_SERIES)),
        Row("Large, long MW found at the default threshold: the network's own", recall(large, "found"), at_least=0.8),
        Row("Large, long MW found at the default threshold: injected", recall(injected, SCREEN_DEFAULT), at_least=0.8),
        Row("Transfer alarms that are true", ratio_interval(alarms.is_true, 1, alarms.block), at_least=0.9),
        Row(
            "Transfer alarms per substation-year with transfers off",
            ratio_interval(totals.quiet_alarms, totals.years, totals.block),
            at_most=0.5,
        ),
        Row("Coverage of the 80% MW interval", ratio_interval(exact.covered, 1, exact.block), 0.7, 0.9),
        Row("Share of the readings' error that normal power removes", closer, at_least=0.6),
        Row(
            "Settled alarms that keep their id a month on",
            ratio_interval(settled.kept, 1, settled.block),
            at_least=0.95,
        ),
    ]
    print_targets(f"Load shift screen, simulator seeds {', '.join(map(str, seeds))}", rows)


if __name__ == "__main__":
    main([int(seed) for seed in sys.argv[1:]] or UNSEEN_SEEDS)
