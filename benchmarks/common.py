"""What every benchmark shares: the seeds kept out of development, and the table of targets."""

import os
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lsc_helpers.evaluation.intervals import Estimate

UNSEEN_SEEDS = (601, 602, 603, 604, 605)
# The process that measures is small, since a child's peak memory starts from its parent's.
_MEASURE = """
import contextlib, os, subprocess, sys, threading, time, psutil
started, together = time.perf_counter(), [0]
child = subprocess.Popen([sys.executable, *sys.argv[1:]], stdout=subprocess.DEVNULL)

def watch():
    while not time.sleep(1):
        with contextlib.suppress(psutil.Error):
            if len(family := psutil.Process().children(recursive=True)) > 1:
                sizes = [each.memory_full_info() for each in family]
                together.append(sum(getattr(size, "pss", size.uss) for size in sizes))

threading.Thread(target=watch, daemon=True).start()
_, status, usage = os.wait4(child.pid, 0)
peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, max(peak, *together))
sys.exit(bool(status))
"""


class Row(NamedTuple):
    """A measured figure and the bounds that it should lie in. With neither bound it is only reported."""

    name: str
    measured: Estimate | float
    at_least: float = -np.inf
    at_most: float = np.inf
    spec: str = ".3f"


def print_targets(title: str, rows: Iterable[Row]) -> None:
    print(f"\n### {title}\n\n| Figure | Measured | Target | Met |\n|---|---|---|---|")
    for row in rows:
        value = row.measured.value if isinstance(row.measured, Estimate) else row.measured
        bounds = {"at least": row.at_least, "at most": row.at_most}
        target = " and ".join(f"{word} {bound:g}" for word, bound in bounds.items() if np.isfinite(bound))
        met = ("yes" if row.at_least <= value <= row.at_most else "no") if target else ""
        print(f"| {row.name} | {row.measured:{row.spec}} | {target} | {met} |", flush=True)


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_gb: float
    messages: str


def cost_of(command: Sequence[str | Path], cache: Path | None = None, folder: Path | None = None) -> Cost:
    """Run Python with these arguments as a new process. Peak memory counts its workers too, sampled each second."""
    environment = os.environ | ({"LSC_CACHE": str(cache)} if cache else {})
    run = subprocess.run(
        [sys.executable, "-c", _MEASURE, *command], cwd=folder, env=environment, capture_output=True, text=True
    )
    if run.returncode:
        raise RuntimeError(run.stderr)
    seconds, cpu_seconds, peak = map(float, run.stdout.split())
    return Cost(seconds, cpu_seconds, peak / 1e9, run.stderr)
