"""Jobs that are more than one move and its return: staged, daily and permanent ones. Upstream gives no rates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from lsc_helpers.shifts import programmes
from lsc_helpers.shifts.injection import Injection, Route, draw_route
from lsc_helpers.shifts.operations import plausible_operations
from lsc_helpers.shifts.placing import LONGEST_RAMP, planned_injections
from lsc_helpers.shifts.programmes import FOR_GOOD, PlannedMove, log_uniform
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY, HOUR, STAMP, TIME_TYPE, YEAR, to_stamps

PERMANENT = "permanent"
# Each programme, its jobs per substation-year, and the bounds of its scale in stamps.
PROGRAMMES = {
    PERMANENT: (programmes.permanent, 4 / 72, (7 * DAY, 90 * DAY)),
    "staged": (programmes.staged, 4 / 72, (DAY // 2, 7 * DAY)),
    "daily": (programmes.daily, 3 / 72, (4 * HOUR, 10 * HOUR)),
}
LOGGED_SHARE = 0.7
MOST_OF_DONOR = 0.5
SPARE_OPERATIONS = 20


@dataclass(frozen=True)
class Job:
    """Moves on one route, counted from the row `start`, in which the log has them begin at `time`."""

    programme: str
    time: pd.Timestamp
    start: int
    route: Route
    moves: list[PlannedMove]
    logged: bool


def plan_jobs(rng: np.random.Generator, network: Study) -> list[Job]:
    """Jobs that end within the record. A permanent one has a year after its last stage, which is what makes it so."""
    jobs = []
    for name, (programme, rate, scale) in PROGRAMMES.items():
        for _ in range(round(rate * network.power.size / YEAR)):
            moves = programme(rng, round(log_uniform(rng, *scale)))
            reach = max(move.start + (YEAR if name == PERMANENT else move.stamps) for move in moves)
            places = plausible_operations(network, SPARE_OPERATIONS, rng)
            places = places.assign(row=to_stamps(places.start, network.times))
            if len(places := places[places.row.between(DAY, len(network.times) - reach - 1)]):
                place = places.iloc[rng.integers(len(places))]
                side_a, side_b = network.ids.get_indexer([place.side_a, place.side_b])
                route = draw_route(rng, side_a, side_b, network.linked)
                jobs.append(Job(name, place.start, int(place.row), route, moves, rng.random() < LOGGED_SHARE))
    return sorted(jobs, key=lambda job: job.start)


def job_operations(jobs: Sequence[Job], ids: pd.Index) -> pd.DataFrame:
    """A row for each move, with the columns of `plausible_operations`, its programme, and whether it is logged."""
    types = {"id": "str", "start": TIME_TYPE, "end": TIME_TYPE, "side_a": "str", "side_b": "str"}
    types |= {"programme": "str", "logged": "bool"}
    rows = [
        (
            f"job-{number}-{stage}",
            job.time + move.start * STAMP,
            None if job.programme == PERMANENT else job.time + (move.start + move.stamps) * STAMP,
            ids[job.route.donor],
            ids[job.route.receivers[0]] if job.route.receivers else "",
            job.programme,
            job.logged,
        )
        for number, job in enumerate(jobs)
        for stage, move in enumerate(job.moves)
    ]
    return pd.DataFrame(rows, columns=list(types), dtype=object).astype(types)


def temporary_moves(rng: np.random.Generator, demand: np.ndarray, job: Job, move_mw: float) -> list[Injection]:
    """The job's transfers, of about `move_mw` each."""
    last = job.start + max(move.start + move.stamps for move in job.moves)
    share = donor_share(demand[job.start : last], job, move_mw)
    return planned_injections(rng, demand, job.route, job.start, job.moves, share)


def permanent_moves(
    rng: np.random.Generator, demand: np.ndarray, job: Job, share: float
) -> tuple[list[Injection], list[Injection]]:
    """The job's transfers, and the same feeders' load as if they had moved before the record began."""
    from_the_first = [PlannedMove(0, FOR_GOOD, move.part) for move in job.moves]
    always = planned_injections(rng, demand, job.route, 0, from_the_first, share, slowest=0)
    made = []
    for move, whole in zip(job.moves, always, strict=True):
        start = job.start + move.start
        ramp = np.interp(np.arange(len(demand) - start), [-1, rng.uniform(0, LONGEST_RAMP)], [0, 1])
        made.append(replace(whole, start=start, change=whole.change[start:] * ramp[:, None]))
    return made, always


def donor_share(demand: np.ndarray, job: Job, move_mw: float) -> float:
    part = np.mean([move.part for move in job.moves])
    return float(min(MOST_OF_DONOR, move_mw / part / demand[:, job.route.donor].mean()))
