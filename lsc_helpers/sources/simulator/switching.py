"""The switching log, and the load that its operations and the unlogged ones move."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from lsc_helpers.shifts.injection import Injection, draw_route, duration_band, inject, injected_shifts, make_injection
from lsc_helpers.shifts.operations import plausible_operations
from lsc_helpers.shifts.tables import Shifts
from lsc_helpers.sources.simulator.jobs import (
    PERMANENT,
    donor_share,
    job_operations,
    permanent_moves,
    plan_jobs,
    temporary_moves,
)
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


class Switching(NamedTuple):
    """The log, the truth about the transfers, and gross demand under each arrangement of the network."""

    closures: pd.DataFrame
    truth: Shifts
    switched: np.ndarray
    normal: np.ndarray
    current: np.ndarray


def make_switching(rng: np.random.Generator, network: Study, transfers: bool) -> Switching:
    """`network.power` is gross demand with nothing moved. The log is drawn first, so `transfers` cannot change it."""
    jobs = plan_jobs(rng, network)
    closures, singles, stages = _plan(rng, network, job_operations(jobs, network.ids))
    if not transfers:
        jobs, singles, stages = [], singles.head(0), stages.head(0)
    # Permanent moves come first, since the others take a share of the load that those leave.
    normal = current = network.power.to_numpy()
    made = {}
    for number, job in enumerate(jobs):
        if job.programme == PERMANENT:
            share = donor_share(current, job, _size(rng, VISIBLE_MW))
            made[number], always = permanent_moves(rng, current, job, share)
            normal, current = inject(normal, made[number], None), inject(current, always, None)
    temporary = _transfers(rng, network, normal, singles)
    injections = temporary.copy()
    for number, job in enumerate(jobs):
        if job.programme != PERMANENT:
            made[number] = temporary_moves(rng, normal, job, _size(rng, VISIBLE_MW))
            temporary += made[number]
        injections += made[number]
    truth = _truth(network, injections, pd.concat([singles, stages]))
    return Switching(closures, truth, inject(normal, temporary, None), normal.copy("K"), current.copy("K"))


def _plan(
    rng: np.random.Generator, network: Study, stages: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The log, the single moves, and the jobs' `stages`. Each move has its `closure` ("" if unlogged) and `visible`.

    Stages take the place of visible single moves, so that the published counts hold.
    """
    years, in_log = network.power.size / YEAR, stages[stages.logged]
    logged = plausible_operations(network, max(0, round(OPERATIONS * years) - len(in_log)), rng)
    closures = _closures(rng, network, logged, in_log)
    shares = _visible_share(logged)
    # As a multiple of each operation's share: the visible ones that the whole log should hold, less the stages.
    due = 1 + len(in_log) / max(len(logged), 1)
    left = max(0, due - len(in_log) / max(shares.sum(), 1))
    luck = rng.random(len(logged)) / shares
    logged = logged.assign(visible=luck < left)[luck < left + due]
    pool = plausible_operations(network, round(20 * UNLOGGED * years), rng)
    unlogged = pool[rng.random(len(pool)) < _visible_share(pool)].sample(frac=1, random_state=rng)
    unlogged = unlogged.head(max(0, round(UNLOGGED * years) - (~stages.logged).sum())).assign(id="", visible=True)
    singles = pd.concat([logged, unlogged]).assign(programme="single")
    closure_of = closures[closures.source != ""].set_index("source").id
    singles, stages = (
        moves.assign(closure=moves.id.map(closure_of).astype("str").fillna(""))
        for moves in (singles, stages.assign(visible=True))
    )
    return closures[CLOSURE_COLUMNS], singles, stages


def _truth(network: Study, injections: list[Injection], moves: pd.DataFrame) -> Shifts:
    """In order of start. `moves` has a row for each injection."""
    order = np.argsort([each.start for each in injections], kind="stable")
    truth = injected_shifts(network.power, [injections[row] for row in order], "true")
    facts = moves.iloc[order][["closure", "visible", "programme"]].reset_index(drop=True)
    return replace(truth, events=truth.events.join(facts.assign(permanent=facts.programme == PERMANENT)))


def _size(rng: np.random.Generator, sizes: tuple[float, float]) -> float:
    median, spread = sizes
    return float(median * np.exp(spread * rng.standard_normal()))


def _visible_share(operations: pd.DataFrame) -> np.ndarray:
    return VISIBLE_SHARES[duration_band((operations.end - operations.start) / STAMP).codes]


def _closures(rng: np.random.Generator, network: Study, operations: pd.DataFrame, stages: pd.DataFrame) -> pd.DataFrame:
    """A closure for each operation and stage, some second switches, and brief parallels that move nothing."""

    def minutes(count: int, low: int, high: int) -> pd.TimedeltaIndex:
        return pd.to_timedelta(rng.integers(low, high, count), unit="min")

    second = operations[rng.random(len(operations)) < SECOND_CLOSURE_SHARE]
    second = second.assign(id="", start=second.start + minutes(len(second), 1, 30))
    brief = plausible_operations(network, round(BRIEF_CLOSURES * network.power.size / YEAR), rng)
    brief = brief.assign(id="", end=brief.start + minutes(len(brief), 2, 110))
    closures = pd.concat([operations, stages, second, brief]).sort_values("start", kind="stable", ignore_index=True)
    ids = pd.array([f"C{number + 1}" for number in closures.index], "str")
    return closures.assign(source=closures.id, id=ids, operation=number_operations(closures))


def _transfers(
    rng: np.random.Generator, network: Study, demand: np.ndarray, operations: pd.DataFrame
) -> list[Injection]:
    starts, ends = (to_stamps(operations[edge], network.times) for edge in ("start", "end"))
    sides = np.column_stack([network.ids.get_indexer(operations[side]) for side in ("side_a", "side_b")])
    injections = []
    for start, end, (side_a, side_b), visible in zip(starts, ends, sides, operations.visible, strict=True):
        # Some entries were written up hours from the event.
        slip = rng.integers(-6, 7) * (rng.random() < LATE_ENTRY_SHARE)
        start, end = np.array([start, end]) + np.clip(slip, -start, len(demand) - 1 - end)
        route = draw_route(rng, side_a, side_b, network.linked)
        share = _size(rng, VISIBLE_MW if visible else FAINT_MW) / demand[start:end, route.donor].mean()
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
