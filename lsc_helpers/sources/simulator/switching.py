"""The switching log, and the load that its operations and the unlogged ones move."""

from dataclasses import replace

import numpy as np
import pandas as pd

from lsc_helpers.shifts.injection import Injection, draw_route, duration_band, injected_shifts, make_injection
from lsc_helpers.shifts.operations import plausible_operations
from lsc_helpers.shifts.tables import Shifts
from lsc_helpers.study.closures import number_operations
from lsc_helpers.study.model import CLOSURE_COLUMNS, Study
from lsc_helpers.study.time import STAMP, YEAR, to_stamps

# NGED's counts over 72 substation-years, as rates.
OPERATIONS = 540 / 72
UNLOGGED = 25 / 72
BRIEF_CLOSURES = 310 / 72
SECOND_CLOSURE_SHARE = 92 / 537
# The share of operations that move load visibly, by duration band. As many again move too little to see.
VISIBLE_SHARES = np.array([0.07, 0.11, 0.24])
# Medians and log standard deviations, before ramps. Visible sizes then have about the published median of 1 MW.
VISIBLE_MW = (1.12, 0.58)
FAINT_MW = (0.1, 0.5)
CLEAN_EDGE_SHARE = 0.15
LONGEST_RAMP = 4
LATE_ENTRY_SHARE = 0.1
DRIFT_PER_STAMP = 0.015


def make_switching(
    rng: np.random.Generator, network: Study, transfers: bool
) -> tuple[pd.DataFrame, list[Injection], Shifts]:
    """The log, the transfers, and the truth about them. `network.power` is gross demand.

    The truth's events also name their `closure` ("" if unlogged) and say whether they were sized to be `visible`.
    """
    years = network.power.size / YEAR
    logged = plausible_operations(network, round(OPERATIONS * years), rng)
    closures = _closures(rng, network, logged)
    logged = logged.merge(closures[["id", "source"]].rename(columns={"id": "closure", "source": "id"}), on="id")
    luck = rng.random(len(logged)) / _visible_share(logged)
    logged = logged.assign(visible=luck < 1)[luck < 2]
    pool = plausible_operations(network, round(20 * UNLOGGED * years), rng)
    unlogged = pool[rng.random(len(pool)) < _visible_share(pool)].sample(frac=1, random_state=rng)
    moving = pd.concat([logged, unlogged.head(round(UNLOGGED * years)).assign(closure="", visible=True)])
    moving = moving.sort_values("start", ignore_index=True).head(len(moving) if transfers else 0)
    injections = _transfers(rng, network, moving)
    truth = injected_shifts(network.power, injections, "true")
    truth = replace(truth, events=truth.events.assign(closure=moving.closure, visible=moving.visible))
    return closures[CLOSURE_COLUMNS], injections, truth


def _visible_share(operations: pd.DataFrame) -> np.ndarray:
    return VISIBLE_SHARES[duration_band((operations.end - operations.start) / STAMP).codes]


def _closures(rng: np.random.Generator, network: Study, operations: pd.DataFrame) -> pd.DataFrame:
    """Each operation's closure, second switches for some, and brief parallels that move nothing."""

    def minutes(count: int, low: int, high: int) -> pd.TimedeltaIndex:
        return pd.to_timedelta(rng.integers(low, high, count), unit="min")

    second = operations[rng.random(len(operations)) < SECOND_CLOSURE_SHARE]
    second = second.assign(id="", start=second.start + minutes(len(second), 1, 30))
    brief = plausible_operations(network, round(BRIEF_CLOSURES * network.power.size / YEAR), rng)
    brief = brief.assign(id="", end=brief.start + minutes(len(brief), 2, 110))
    closures = pd.concat([operations, second, brief]).sort_values("start", kind="stable", ignore_index=True)
    ids = pd.array([f"C{number + 1}" for number in closures.index], "str")
    return closures.assign(source=closures.id, id=ids, operation=number_operations(closures))


def _transfers(rng: np.random.Generator, network: Study, operations: pd.DataFrame) -> list[Injection]:
    demand = network.power.to_numpy()
    starts, ends = (to_stamps(operations[edge], network.times) for edge in ("start", "end"))
    sides = np.column_stack([network.ids.get_indexer(operations[side]) for side in ("side_a", "side_b")])
    injections = []
    for start, end, (side_a, side_b), visible in zip(starts, ends, sides, operations.visible, strict=True):
        # Some entries were written up hours from the event.
        slip = rng.integers(-6, 7) * (rng.random() < LATE_ENTRY_SHARE)
        start, end = np.array([start, end]) + np.clip(slip, -start, len(demand) - 1 - end)
        route = draw_route(rng, side_a, side_b, network.linked)
        median, spread = VISIBLE_MW if visible else FAINT_MW
        share = median * np.exp(spread * rng.standard_normal()) / demand[start:end, route.donor].mean()
        ramp_in, ramp_out = rng.uniform(0, min(LONGEST_RAMP, (end - start) / 4), 2) * (rng.random(2) > CLEAN_EDGE_SHARE)
        follows = rng.uniform(0.3, 1.0)
        injections.append(
            make_injection(
                rng,
                demand,
                route,
                start,
                end,
                share,
                "fitted mix",
                follows=follows,
                drift=DRIFT_PER_STAMP,
                ramps=(ramp_in, ramp_out),
            )
        )
    return injections
