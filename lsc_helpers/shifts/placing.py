"""The one placer of injections: where a record has room for a transfer, and whole worlds of random ones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from lsc_helpers.shifts.injection import Injection, Route, Shape, make_injection, spread_route
from lsc_helpers.shifts.operations import UNMETERED_SHARE
from lsc_helpers.shifts.programmes import PlannedMove, Programme, log_uniform, single
from lsc_helpers.study.time import DAY

# The published limit on the share of a transfer's readings that may be missing.
MOST_MISSING = 0.2
LEAST_USUAL_LOAD = 0.1
# A longer transfer leaves room for others inside it.
LONGEST_ALONE = 30 * DAY
LONGEST_RAMP = 4
# The SD of the moved load's log drift: over a whole transfer, and the most in one stamp.
WHOLE_DRIFT, MOST_DRIFT = (0.02, 0.6), 0.03


class Room:
    """Where transfers may go, and what each of several worlds already holds. Masks are stamps by substations."""

    def __init__(self, missing: np.ndarray, barred: np.ndarray | None = None, worlds: int = 1) -> None:
        self._missing, self._barred = (
            np.pad(mask.cumsum(axis=0, dtype="int32"), ((1, 0), (0, 0)))
            for mask in (missing, np.zeros_like(missing) if barred is None else barred)
        )
        self._worlds, self._taken = worlds, [np.empty((0, 3), int)] * missing.shape[1]

    def quiet(self, columns: Sequence[int], starts: np.ndarray, length: int, margin: int = 0) -> np.ndarray:
        """The starts from which `length` stamps, and `margin` either side, lie in the record with none barred and
        few missing at any of the columns."""
        starts = starts[(starts >= margin) & (starts + length + margin < len(self._missing))]
        first, last = starts[:, None] - margin, starts[:, None] + length + margin
        missing, barred = (total[last, columns] - total[first, columns] for total in (self._missing, self._barred))
        return np.asarray(starts[((barred == 0) & (missing <= MOST_MISSING * (last - first))).all(axis=1)])

    def free(self, columns: Sequence[int], starts: np.ndarray, length: int) -> np.ndarray:
        """Worlds by starts: whether `length` stamps from there are still untaken at all of the columns."""
        world, first, last = np.concatenate([self._taken[column] for column in columns]).T
        clashes, onsets = np.nonzero((starts < last[:, None]) & (starts + length > first[:, None]))
        free = np.ones((self._worlds, len(starts)), bool)
        free[world[clashes], onsets] = False
        return free

    def take(self, columns: Sequence[int], first: int, last: int, world: int = 0) -> None:
        for column in columns:
            self._taken[column] = np.vstack([self._taken[column], [world, first, last]])


@dataclass(frozen=True)
class TransferKind:
    """Its chance, and the bounds of its stamps and of its share of the DONOR's load. Both are log-uniform.

    slowest: the most stamps that an edge may take.
    """

    chance: float
    stamps: tuple[int, int]
    shares: tuple[float, float]
    programme: Programme = single
    slowest: int = LONGEST_RAMP


@dataclass(frozen=True)
class Mix:
    """What a world holds. Each donor tries one of `kinds` in every `spacing` stamps, `clearance` from other edges.

    still_open: a transfer in force at the record's end, which each donor tries first.
    unmetered_donors: the share of all transfers that are a gain from an unmetered donor. Their moved MW is negative.
    may_run_on: a transfer may outlast the record, and is then cut at its end.
    """

    kinds: tuple[TransferKind, ...]
    spacing: int
    clearance: int
    still_open: TransferKind | None = None
    unmetered_donors: float = 0.0
    shapes: tuple[Shape, ...] = ("fitted mix",)
    may_run_on: bool = False


def scatter(power: np.ndarray, linked: Mapping[int, np.ndarray], mix: Mix, seed: Sequence[int]) -> list[Injection]:
    """One world of transfers from the donors in `linked` to their neighbours, wherever there is room.

    Each has its own seed, so a longer record repeats the draws of a shorter one.
    """
    length, missing = len(power), np.isnan(power)
    room, injections = Room(missing), []
    usual = np.nansum(np.abs(power), axis=0) / np.maximum((~missing).sum(axis=0), 1)
    chances = np.cumsum([kind.chance for kind in mix.kinds])
    for period in range(-1 if mix.still_open else 0, -(-length // mix.spacing)):
        for donor in np.random.default_rng([*seed, period + 1]).permutation(list(linked)):
            rng = np.random.default_rng([*seed, period + 1, donor])
            kind = mix.kinds[np.searchsorted(chances[:-1], rng.random() * chances[-1])]
            start = period * mix.spacing + int(rng.integers(mix.spacing))
            stamps = round(log_uniform(rng, *kind.stamps))
            if period < 0 and mix.still_open:
                kind = mix.still_open
                start = length - (stamps := round(log_uniform(rng, *kind.stamps)))
                if rng.random() > kind.chance:
                    continue
            route, moves = _route(rng, int(donor), linked[donor]), kind.programme(rng, stamps)
            spans = np.array([(start + move.start, min(start + move.start + move.stamps, length)) for move in moves])
            first, last = int(spans.min()), int(spans.max())
            held = (
                [(edge, edge) for edge in spans.flat if edge < length]
                if last - first > LONGEST_ALONE
                else [(first, last)]
            )
            if not (
                first >= DAY
                and (mix.may_run_on or period < 0 or last < length)
                and (spans[:, 1] - spans[:, 0] > 1).all()
                and len(room.quiet(route.columns, np.array([first]), last - first))
                and all(room.free(route.columns, np.array([a]), b - a).all() for a, b in held)
                and not missing[np.ix_((spans - [0, 1]).ravel(), route.columns)].any()
                and np.nanmean(power[first:last, donor]) > LEAST_USUAL_LOAD * usual[donor]
            ):
                continue
            is_gain = not route.receivers and rng.random() < mix.unmetered_donors / UNMETERED_SHARE
            share = log_uniform(rng, *kind.shares) * (-1 if is_gain else 1)
            injections += planned_injections(rng, power, route, start, moves, share, kind.slowest, mix.shapes)
            for a, b in held:
                room.take(route.columns, a - mix.clearance, b + mix.clearance)
    return injections


def planned_injections(
    rng: np.random.Generator,
    power: np.ndarray,
    route: Route,
    start: int,
    moves: Sequence[PlannedMove],
    share: float,
    slowest: int = LONGEST_RAMP,
    shapes: Sequence[Shape] = ("fitted mix",),
) -> list[Injection]:
    """A programme's transfers, with ramped edges. They partly follow the donor's profile; wholly, if they take most of
    its load or last for months. A move the other way is made by the first receiver, or is a gain if there is none."""
    follows, injections = rng.random(), []
    shape: Shape = "fitted mix" if abs(share) > 0.5 else shapes[int(rng.integers(len(shapes)))]
    for move in moves:
        first, last = start + move.start, min(start + move.start + move.stamps, len(power))
        own, own_share = route, share * move.part
        if own_share < 0 and route.receivers:
            own, own_share = Route(route.receivers[0], (route.donor,), (1.0,)), -own_share
        ramps = np.maximum(rng.uniform(-0.125, 1, 2) * min(slowest, (last - first) / 4), 0)
        injection = make_injection(
            rng,
            power,
            own,
            first,
            last,
            abs(own_share),
            shape,
            follows=1 if abs(share) > 0.5 else follows ** (0.3 if last - first > LONGEST_ALONE else 0.7),
            drift=min(
                log_uniform(rng, *WHOLE_DRIFT) / np.sqrt(max(last - first, (last - first) ** 2 / (60 * DAY))),
                MOST_DRIFT,
            ),
            ramps=(ramps[0], ramps[1] if last < len(power) else 0),
            most_of_donor=1.0,
        )
        injections.append(replace(injection, change=injection.change * np.sign(own_share)))
    return injections


def _route(rng: np.random.Generator, donor: int, linked: np.ndarray) -> Route:
    if not len(linked) or rng.random() < UNMETERED_SHARE:
        return Route(donor)
    return spread_route(rng, donor, int(rng.choice(linked)), linked)
