"""Peaks on unseen simulated networks with meters' faults and projects: python -m benchmarks.peaks [SEED ...]"""

import sys
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.common import UNSEEN_SEEDS, Row, print_targets
from lsc_helpers.evaluation.intervals import Estimate, ratio_interval
from lsc_helpers.history.peak_review import WELL_READ
from lsc_helpers.history.peaks import seasons
from lsc_helpers.history.screen import screen
from lsc_helpers.pages.cells import run_cells
from lsc_helpers.sources.simulator.simulate import simulate

SEASONS = {"winter": (11, 12, 1, 2, 3), "summer": (5, 6, 7, 8, 9)}
# A peak is wrong if it misses the true one by more than this share. That of an emptied substation is held
# against this share of its measured peak.
WRONG, LEAST_OF_MEASURED = 0.05, 0.2


def measure(seed: int) -> pd.DataFrame:
    """The well-read peaks as the planning notebook has them, each with the truth."""
    simulation = simulate(seed, lasting_changes=True, meter_faults=True)
    study = replace(simulation.study, year_starts=4, seasons=SEASONS)
    peaks = run_cells("planning", "outlook", study=study, result=screen(study))["corrected"]
    truth = pd.concat(
        {(year, name): simulation.current_power.iloc[rows].max() for year, name, rows, _ in seasons(study)}
    )
    peaks = peaks.join(truth.rename("true_peak"), ["year", "season", "substation"])
    return peaks[peaks.share_read >= WELL_READ].assign(block=lambda rows: rows.substation + f" {seed}")


def main(seeds: Sequence[int] = UNSEEN_SEEDS) -> None:
    peaks = pd.concat(map(measure, seeds), ignore_index=True)
    allowed = WRONG * np.maximum(peaks.true_peak, LEAST_OF_MEASURED * peaks.measured_peak)
    is_wrong = (peaks.current_peak - peaks.true_peak).abs() > allowed
    is_marked, is_corrected = peaks.review != "", peaks.peak_50.notna()

    def share(is_so: pd.Series, among: pd.Series | bool = True) -> Estimate:
        return ratio_interval(is_so & among, among * 1, peaks.block)

    rows = [
        Row(f"Of {len(peaks):,} well-read current peaks, those within 5% of the truth", share(~is_wrong), 0.95),
        Row("The same for the measured peaks", share((peaks.measured_peak - peaks.true_peak).abs() <= allowed)),
        Row("Peaks that are marked", share(is_marked)),
        Row(f"Of the {is_wrong.sum():,} that are over 5% wrong, those marked", share(is_marked, is_wrong), 0.9),
        Row(
            "True peaks within the 80% interval",
            share(peaks.true_peak.between(peaks.current_low - 1e-3, peaks.current_high + 1e-3)),
        ),
        Row("Years that exceed the 50% peak", share(peaks.true_peak > peaks.peak_50, is_corrected), 0.4, 0.6),
        Row("Years that exceed the 10% peak", share(peaks.true_peak > peaks.peak_10, is_corrected), 0.05, 0.15),
    ]
    print_targets(f"Peaks, simulator seeds {', '.join(map(str, seeds))}", rows)


if __name__ == "__main__":
    main([int(seed) for seed in sys.argv[1:]] or UNSEEN_SEEDS)
