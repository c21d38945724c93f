"""Search a practice world, and mark which of the proposed events are the injected ones."""

from dataclasses import replace

import numpy as np
import pandas as pd

from lsc_helpers.screening.events import as_shifts
from lsc_helpers.screening.evidence import Table
from lsc_helpers.screening.practice import draw_practice
from lsc_helpers.screening.search import Block, search, take
from lsc_helpers.shifts.injection import Injection, inject, injected_shifts
from lsc_helpers.shifts.matching import FOUND, Tolerance, match

EXACT = Tolerance(onset_stamps=3, end_stamps=4, end_share_of_duration=0.0)


def block_power(block: Block) -> np.ndarray:
    return np.array([site.power for site in block.sites.values()]).T


def with_injections(block: Block, power: np.ndarray, injections: list[Injection]) -> Block:
    changed = inject(power, injections).T
    return replace(block, sites={column: site.with_readings(changed[column]) for column, site in block.sites.items()})


def practise(times: pd.DatetimeIndex, block: Block, world: int) -> Table:
    """Proposed events that are an injected transfer (`true_mw` is positive) or that use an injected edge wrongly."""
    power = block_power(block)
    injections = draw_practice(block, power, world)
    table = search(with_injections(block, power, injections))
    ids = pd.Index(np.arange(power.shape[1]).astype(str))
    truth = injected_shifts(pd.DataFrame(power, times, ids, copy=False), injections)
    proposed = as_shifts(table, times, ids)
    pairs = match(proposed, truth, times[-1], EXACT).astype({"found_id": int})
    pairs = pairs.iloc[np.argsort(-table["evidence"][pairs.found_id], kind="stable")].drop_duplicates("known_id")
    known = truth.events.set_index("id").loc[pairs.known_id]
    true_mw = np.zeros(len(proposed), "float32")
    true_mw[pairs.found_id] = known.moved_mw.abs()
    touched = np.zeros(power.shape, bool)
    for injection in injections:
        for edge in (injection.start, injection.end)[: 1 + (injection.end < len(power))]:
            touched[max(edge - 4, 0) : edge + 5, injection.route.columns] = True
    near = np.array([touched[:, [donor, *block.linked[donor]]].any(axis=1) for donor in block.linked])
    misused = near[table["seed"], table["start"]] | near[table["seed"], np.minimum(table["end"], len(power) - 1)]
    misused[match(proposed, truth, times[-1], FOUND).found_id.astype(int)] = False
    return take(table | {"true_mw": true_mw}, misused | (true_mw > 0))
