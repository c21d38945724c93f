"""Each workbench action's time in the kernel, on simulated networks: python -m benchmarks.workbench [SIZE ...]."""

import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import cycle
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.common import UNSEEN_SEEDS, Row, print_targets
from lsc_helpers.sources.simulator.simulate import simulate
from lsc_helpers.workbench.app import Workbench
from lsc_helpers.workbench.session import SCREEN

REPEATS = 7
TARGET_SECONDS = {29: 0.3, 1161: 1.0}


def setter(control: Any, values: Any) -> Callable[[], None]:
    upcoming = cycle(values)

    def change() -> None:
        before, control.value = control.value, next(value for value in upcoming if value != control.value)
        if control.value == before:
            raise RuntimeError(f"{control.description} did not change, so there is nothing to time.")

    return change


def decide(bench: Workbench, action: str) -> None:
    """Until it is saved. The first press may only say that the shift's size will change."""
    form, saved = bench.review.form, len(bench.session.log)
    for _ in range(2):
        form.receive({"action": action, **form.shown})
        if len(bench.session.log) > saved:
            return
    raise RuntimeError(bench.review.message.value)


def seconds(action: Callable[[], None]) -> float:
    times = []
    for _ in range(REPEATS):
        started = time.perf_counter()
        action()
        times.append(time.perf_counter() - started)
    return median(times)


def main(substations: int) -> None:
    with TemporaryDirectory() as folder:
        study = replace(simulate(UNSEEN_SEEDS[0], substations).study, folder=Path(folder))
        bench = Workbench(study)
        viewer, threshold = bench.viewer, bench.session.threshold
        actions = {
            "Change substation": setter(viewer.substation, study.ids),
            "Show the whole record": viewer.buttons["All"].click,
            "Change substation, whole record": setter(viewer.substation, study.ids),
            "Move the threshold": setter(viewer.threshold, [threshold - 2, threshold]),
            "Change detector": setter(viewer.detector, [*viewer.detector.options[1:] * 3, SCREEN]),
            "Next shift": bench.review.buttons["Next"].click,
            "Accept a shift": partial(decide, bench, "Accept"),
            "Reject a shift": partial(decide, bench, "Reject"),
            "Move a what-if slider": setter(bench.what_if.share, [20, 40]),
            "Change the what-if donor": setter(bench.what_if.donor, study.ids[1:]),
        }
        rows = [Row(name, seconds(action), at_most=TARGET_SECONDS[substations]) for name, action in actions.items()]
    print_targets(f"Workbench, {substations:,} substations: median seconds of {REPEATS}", rows)


if __name__ == "__main__":
    for size in sys.argv[1:] or TARGET_SECONDS:
        main(int(size))
