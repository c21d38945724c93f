"""Shifts as load on the half-hourly grid, and the residuals that are left once that load is taken out."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from lsc_helpers.expected.noise import Site
from lsc_helpers.shifts.tables import ANALYST, KNOWN, Shifts
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import HOUR, to_stamps

# The stamps either side of a listed edge in which its switching may have been under way.
EDGE_REACH = 5
UNSIZED_SHARE = 0.1
USUAL_DOUBT = 0.3
NORMAL_80 = 1.28


@dataclass
class Move:
    """One shift's load. `start` and `end` are its listed rows, and the arrays cover `rows`, which reach past them.

    shares: each leg's signed MW per MW moved. The first is the substation whose profile the load follows.
    full: the MW that would move at each row. on: the part of that which had moved.
    doubt: the SD of its size, as a share. is_stated: a person gave the size, so it stays. error: the SD of `full`.
    is_found: the screen gave its route, so more receivers may be added. is_guessed: its size or shares are
    placeholders.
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

    @property
    def mw(self) -> np.ndarray:
        return self.full * self.on

    @property
    def mean_mw(self) -> float:
        return float(self.mw.sum(dtype=float) / (self.end - self.start))


def make_moves(study: Study, sites: list[Site], shifts: Shifts) -> list[Move]:
    """The shifts that lie in the record, largest first, each following its donor's usual power at its listed size."""
    events, length = shifts.events, len(study.times)
    starts, ends = (to_stamps(events[edge], study.times).clip(0, length) for edge in ("start", "end"))
    legs = shifts.legs.groupby("id").indices
    columns, sizes = study.ids.get_indexer(shifts.legs.substation), shifts.legs.mw.to_numpy()
    moves = []
    for event, start, end in zip(events.itertuples(), starts.tolist(), ends.tolist(), strict=True):
        if end <= start:
            continue
        own = legs[event.id][np.argsort(np.where(sizes[legs[event.id]] < 0, -np.inf, -sizes[legs[event.id]]))]
        is_sized, is_given = bool(event.moved_mw > 0), event.source in (KNOWN, ANALYST)
        site = next((sites[c] for c in columns[own] if np.isfinite(sites[c].power).any()), sites[columns[own[0]]])
        slack = np.nan_to_num([event.start_slack_hours, event.end_slack_hours]) * HOUR
        before, after = (int(max(EDGE_REACH, each)) for each in slack)
        rows = slice(max(start - before, 0), min(end + after, length))
        on = np.zeros(rows.stop - rows.start, "float32")
        on[start - rows.start : end - rows.start] = 1
        mw = event.moved_mw if is_sized else UNSIZED_SHARE * site.load
        doubt = np.log(event.moved_mw_high / event.moved_mw_low) / (2 * NORMAL_80)
        moves.append(
            Move(
                event.id,
                start,
                end,
                (before, after),
                rows,
                columns[own],
                shares=sizes[own] / (event.moved_mw if is_sized else max(-sizes[own].min(), sizes[own].sum())),
                full=site.usual[rows] * np.float32(mw / site.usual[start:end].mean()),
                on=on,
                doubt=float(np.nan_to_num(doubt, nan=USUAL_DOUBT)),
                is_permanent=event.permanent,
                is_stated=is_sized and is_given,
                # A table of known transfers names the receivers, but not their shares.
                is_guessed=not is_sized or (event.source == KNOWN and int((sizes[own] > 0).sum()) > 1),
                is_found=not is_given and (event.undone or event.permanent),
            )
        )
    return sorted(moves, key=lambda move: -move.full.mean())


def legs_by_column(moves: Iterable[Move]) -> dict[int, list[tuple[Move, float]]]:
    legs = defaultdict(list)
    for move in moves:
        for column, share in zip(move.columns.tolist(), move.shares.tolist(), strict=True):
            legs[column].append((move, share))
    return legs


class _Residuals(dict[int, np.ndarray]):
    """By column, each made when it is first wanted. A substation out of service has no load, and outages are gaps."""

    def __init__(self, sites: list[Site], outages: list[Move], settled: list[Move]) -> None:
        self.sites, self.outages, self.settled = sites, legs_by_column(outages), legs_by_column(settled)

    def __missing__(self, column: int) -> np.ndarray:
        site = self.sites[column]
        self[column] = series = site.residual
        series[: site.in_service.start] = series[site.in_service.stop :] = site.offset - site.load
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
            self.add(move, -1)

    def add(self, move: Move, sign: int) -> None:
        for column, share in zip(move.columns.tolist(), move.shares, strict=True):
            self.series.add(column, move, sign * share)

    def excess(self, move: Move, baselines: dict[int, np.ndarray]) -> np.ndarray:
        """Legs by rows: the MW above each substation's baseline."""
        return np.array(
            [
                (self.series[c][move.rows] - baselines[c][move.rows]) * self.sites[c].usual[move.rows]
                for c in move.columns
            ]
        )
