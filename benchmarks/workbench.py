"""How long each workbench action takes in the kernel, on the demo: `python -m benchmarks.workbench`."""

import time
from collections.abc import Callable
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.common import Row, print_targets
from lsc_helpers.sources.load import load_study
from lsc_helpers.workbench.app import Workbench
from lsc_helpers.workbench.session import SCREEN

REPEATS = 7
TARGET_SECONDS = 0.3


def setter(control: Any, values: Any) -> Callable[[], None]:
    upcoming = cycle(values)
    return lambda: setattr(control, "value", next(upcoming))


def seconds(action: Callable[[], None]) -> float:
    times = []
    for _ in range(REPEATS):
        started = time.process_time()
        action()
        times.append(time.process_time() - started)
    return median(times)


def main() -> None:
    with TemporaryDirectory() as folder:
        study = replace(load_study(), folder=Path(folder))
        bench = Workbench(study)
        viewer, form, threshold = bench.viewer, bench.review.form, bench.session.threshold
        actions = {
            "Change substation": setter(viewer.substation, study.ids),
            "Show the whole record": viewer.buttons["All"].click,
            "Change substation, whole record": setter(viewer.substation, study.ids),
            "Move the threshold": setter(viewer.threshold, [threshold - 2, threshold]),
            "Change detector": setter(viewer.detector, [*viewer.detector.options[1:] * 3, SCREEN]),
            "Next shift": bench.review.buttons["Next"].click,
            "Accept a shift": lambda: form.receive({"action": "Accept", **form.shown}),
            "Move a what-if slider": setter(bench.what_if.share, [0.2, 0.4]),
            "Change the what-if donor": setter(bench.what_if.donor, study.ids[1:]),
        }
        rows = [Row(name, seconds(action), at_most=TARGET_SECONDS) for name, action in actions.items()]
    print_targets(f"Workbench redraws (CPU seconds in the kernel, median of {REPEATS})", rows)


if __name__ == "__main__":
    main()
