"""The simulator beside the published input statistics: python -m benchmarks.calibration [SEED ...]"""

import sys
from collections.abc import Sequence

import pandas as pd

from benchmarks.common import UNSEEN_SEEDS, Row, print_targets
from lsc_helpers.expected.fit import expected_power
from lsc_helpers.experiments.network import calibration_bounds, residual_statistics
from lsc_helpers.sources.simulator.simulate import simulate


def main(seeds: Sequence[int] = UNSEEN_SEEDS) -> None:
    studies = (simulate(seed).study for seed in seeds)
    pooled = pd.concat(residual_statistics(study, study.power - expected_power(study)) for study in studies).median()
    rows = [Row(name, median, *calibration_bounds().get(name, ())) for name, median in pooled.items()]
    print_targets(f"Simulator: medians over the substations of seeds {', '.join(map(str, seeds))}", rows)


if __name__ == "__main__":
    main([int(seed) for seed in sys.argv[1:]] or UNSEEN_SEEDS)
