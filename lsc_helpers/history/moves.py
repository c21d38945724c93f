"""Shifts as load on the half-hourly grid, and the residuals that are left once that load is taken out."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np

from lsc_helpers.expected.blocks import is_worth_processes
from lsc_helpers.expected.noise import Site
from lsc_helpers.expected.scales import NORMAL_80
from lsc_helpers.runtime.parallel import local_map
from lsc_helpers.shifts.tables import ANALYST, KNOWN, Shifts
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import HOUR, to_stamps

Result = TypeVar("Result")

# The stamps either side of a listed edge in which its switching may have been under way.
EDGE_REACH = 5
# A shift with no size is first guessed at this share of its donor. One with no interval has this SD, as a share.
UNSIZED_SHARE, USUAL_DOUBT = 0.1, 0.3


@dataclass(eq=False)
class Move:
    """One shift's load. `start` and `end` are its listed rows, and the arrays cover `rows`, which reach past them.

    reach: how far past each. columns: each leg's substation, the donor first.
    shares: each leg's signed MW per MW moved. The first is the substation whose profile the load follows.
    full: the MW that would move at each row. on: the part of that which had moved.
    doubt: the SD of its size, as a share. is_stated: a person gave the size, so it stays. error: the SD of `full`.
    is_found: the screen gave its route, so more receivers may be added. is_guessed: its size or shares are
    placeholders. is_generation: it is the output of a farm that went with the shift of this id, so its signs are
    the other way round.
    """

    id: str
    start: int
    end: int
    reach: tuple[int, int]
    rows: slice
    columns: np.ndarray
    shares: np.ndarray
    full: np.ndarray
    on: np.ndarray
    doubt: float
    is_permanent: bool
    is_stated: bool
    error: float = 0.0
    is_found: bool = False
    is_guessed: bool = False
    is_generation: bool = False

    @property
    def mw(self) -> np.ndarray:
        return self.full * self.on

    @property
    def mean_mw(self) -> float:
        return float(self.mw.sum(dtype=float) / (self.end - self.start))

    @property
    def has_donor(self) -> bool:
        """Whether the substation that lost the load is metered."""
        return bool(self.shares[0] < 0)

    @contextmanager
    def keeping_stated_size(self) -> Iterator[None]:
        """However the block reshapes it, a size that a person gave stays its mean."""
        stated_mw = self.mean_mw
        yield
        if self.is_stated:
            self.full *= np.float32(stated_mw / max(self.mean_mw, 1e-9))


class Leg(NamedTuple):
    move: Move
    share: float


def moves_of(shifts: Shifts, study: Study, sites: list[Site]) -> list[Move]:
    """The shifts that lie in the record, largest first, each following its donor's usual power at its listed size."""
    events, length = shifts.events, len(study.times)
    starts, ends = (to_stamps(events[edge], study.times).clip(0, length) for edge in ("start", "end"))
    legs = shifts.legs.groupby("id").indices
    columns, sizes = study.ids.get_indexer(shifts.legs.substation), shifts.legs.mw.to_numpy()
    moves = []
    for event, start, end in zip(events.itertuples(), starts.tolist(), ends.tolist(), strict=True):
        if start < end:
            own = legs[event.id]
            donor_then_largest = own[np.argsort(np.where(sizes[own] < 0, -np.inf, -sizes[own]))]
            moves.append(_move(event, start, end, columns[donor_then_largest], sizes[donor_then_largest], sites))
    return sorted(moves, key=lambda move: -move.full.mean())


def _move(event: Any, start: int, end: int, columns: np.ndarray, leg_mw: np.ndarray, sites: list[Site]) -> Move:
    """`event` is a row of shifts.csv."""
    is_sized, is_given = bool(event.moved_mw > 0), event.source in (KNOWN, ANALYST)
    site = next((sites[column] for column in columns if sites[column].has_readings), sites[columns[0]])
    slack = np.nan_to_num([event.start_slack_hours, event.end_slack_hours]) * HOUR
    before, after = (int(max(EDGE_REACH, each)) for each in slack)
    rows = slice(max(start - before, 0), min(end + after, len(site.power)))
    on = np.zeros(rows.stop - rows.start, "float32")
    on[start - rows.start : end - rows.start] = 1
    if is_sized:
        mw, shares = event.moved_mw, leg_mw / event.moved_mw
    else:
        mw, shares = UNSIZED_SHARE * site.load, leg_mw / max(-leg_mw.min(), leg_mw.sum())
    doubt = np.log(event.moved_mw_high / event.moved_mw_low) / (2 * NORMAL_80)
    # A table of known transfers names the receivers, but not their shares.
    lacks_shares = event.source == KNOWN and len(leg_mw[leg_mw > 0]) > 1
    return Move(
        id=event.id,
        start=start,
        end=end,
        reach=(before, after),
        rows=rows,
        columns=columns,
        shares=shares,
        full=site.usual[rows] * np.float32(mw / site.usual[start:end].mean()),
        on=on,
        doubt=float(np.nan_to_num(doubt, nan=USUAL_DOUBT)),
        is_permanent=event.permanent,
        is_stated=is_sized and is_given,
        is_guessed=lacks_shares or not is_sized,
        is_found=not is_given and (event.undone or event.permanent),
    )


def legs_by_column(moves: Iterable[Move]) -> dict[int, list[Leg]]:
    legs = defaultdict(list)
    for move in moves:
        for column, share in zip(move.columns.tolist(), move.shares.tolist(), strict=True):
            legs[column].append(Leg(move, share))
    return legs


class _Residuals(dict[int, np.ndarray]):
    """By column, each made when it is first wanted. A substation out of service has no load, and outages are gaps."""

    def __init__(self, sites: list[Site], outages: list[Move], settled: list[Move]) -> None:
        self.sites, self.outages, self.settled = sites, legs_by_column(outages), legs_by_column(settled)

    def __missing__(self, column: int) -> np.ndarray:
        site = self.sites[column]
        self[column] = series = site.residual
        series[: site.in_service.start] = series[site.in_service.stop :] = site.empty_residual
        for outage, _ in self.outages[column]:
            series[outage.rows] = np.nan
        for move, share in self.settled[column]:
            self.add(column, move, -share)
        return series

    def add(self, column: int, move: Move, share: float) -> None:
        self[column][move.rows] += move.mw * np.float32(share) / self.sites[column].usual[move.rows]


class Remainder:
    """The residual of each substation that has one of `moves`, with those and the `settled` ones taken out."""

    def __init__(self, sites: list[Site], moves: list[Move], outages: list[Move], settled: list[Move]) -> None:
        self.sites, self.series = sites, _Residuals(sites, outages, settled)
        for move in moves:
            self.take_out(move)

    def by_column(self, function: Callable[[int], Result], columns: list[int]) -> dict[int, Result]:
        """In parallel, so the function may only read."""
        is_large = is_worth_processes(len(columns) * len(self.sites[0].power))
        return dict(zip(columns, local_map(function, columns, is_large), strict=True))

    def steadied(self, column: int) -> np.ndarray:
        return self.sites[column].steadied(self.series[column])

    def take_out(self, move: Move) -> None:
        for column, share in zip(move.columns.tolist(), move.shares, strict=True):
            self.series.add(column, move, -share)

    def put_back(self, move: Move) -> None:
        for column, share in zip(move.columns.tolist(), move.shares, strict=True):
            self.series.add(column, move, share)

    @contextmanager
    def changing(self, move: Move) -> Iterator[None]:
        """Keep up with whatever the block does to the move."""
        self.put_back(move)
        yield
        self.take_out(move)

    def excess(self, move: Move, baselines: dict[int, np.ndarray]) -> np.ndarray:
        """Legs by rows: the MW above each substation's baseline."""
        rows = move.rows
        return np.array(
            [(self.series[each][rows] - baselines[each][rows]) * self.sites[each].usual[rows] for each in move.columns]
        )
