"""Training worlds: the study's own readings with known transfers injected, and the examples that they give."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from lsc_helpers.screening.events import as_shifts
from lsc_helpers.screening.search import Block, search
from lsc_helpers.screening.table import Table, take
from lsc_helpers.shifts.injection import Injection, inject, injected_shifts
from lsc_helpers.shifts.matching import match
from lsc_helpers.shifts.placing import Mix, TransferKind, scatter
from lsc_helpers.study.time import DAY, HOUR

EXACT_STAMPS = 4
TRAINING_MIX = Mix(
    (
        TransferKind(0.12, (2 * HOUR, DAY), (0.15, 0.6)),
        TransferKind(0.62, (DAY, 14 * DAY), (0.03, 0.5)),
        TransferKind(0.07, (DAY // 2, 14 * DAY), (0.5, 1.0)),
        TransferKind(0.18, (14 * DAY, 100 * DAY), (0.07, 0.5)),
        TransferKind(0.01, (100 * DAY, 400 * DAY), (0.1, 0.5)),
    ),
    spacing=21 * DAY,
    clearance=4 * DAY,
    still_open=TransferKind(0.5, (DAY // 2, 120 * DAY), (0.07, 0.5)),
    unmetered_donors=0.04,
)


def world_examples(times: pd.DatetimeIndex, block: Block, world: int) -> Table:
    """Proposed events that are an injected transfer (`true_mw` is positive) or that use an injected edge wrongly."""
    power = np.array([site.power for site in block.sites.values()]).T
    injections = scatter(power, block.linked, TRAINING_MIX, [world])
    is_mva = np.array([site.is_mva for site in block.sites.values()])
    table = search_injected(block, inject(power, injections, is_mva).T, edge_mask(power, injections))
    ids = pd.Index(map(str, block.sites))
    truth = injected_shifts(pd.DataFrame(power, times, ids, copy=False), injections)
    pairs = match(as_shifts(table, times, ids), truth, times[-1])
    found, known = pairs.found_id.to_numpy(int), pd.Index(truth.events.id).get_indexer(pairs.known_id)
    # Several proposals may be near enough. The example is the one with both edges right and the best route.
    ends, sizes = np.array([(each.end, abs(each.moved_mw)) for each in injections]).reshape(-1, 2).T
    order = np.lexsort((-table["evidence"][found], np.abs(table["end"][found] - ends[known]) > EXACT_STAMPS))
    best = order[np.unique(known[order], return_index=True)[1]]
    true_mw, is_example = np.zeros(len(table["start"]), "float32"), np.ones(len(table["start"]), bool)
    true_mw[found[best]] = sizes[known[best]]
    is_example[found] = true_mw[found] > 0
    return take(table | {"true_mw": true_mw}, is_example)


def edge_mask(power: np.ndarray, injections: Sequence[Injection]) -> np.ndarray:
    """Substations by stamps: true around each injected edge."""
    mask = np.zeros(power.shape[::-1], bool)
    for injection in injections:
        for edge in (injection.start, injection.end)[: 1 + (injection.end < len(power))]:
            mask[injection.route.columns, max(edge - EXACT_STAMPS, 0) : edge + EXACT_STAMPS + 1] = True
    return mask


def search_injected(block: Block, readings: np.ndarray, at_edges: np.ndarray) -> Table:
    """The proposals that touch an injected edge. Both arrays are the block's sites by stamps."""
    sites = {column: site.with_readings(readings[column]) for column, site in block.sites.items()}
    return search(replace(block, sites=sites), at_edges)
