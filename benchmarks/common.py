"""What every benchmark shares: the seeds kept out of development, and the table of targets."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from lsc_helpers.evaluation.bootstrap import Estimate

UNSEEN_SEEDS = (101, 102, 103, 104, 105)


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
