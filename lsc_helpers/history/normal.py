"""The restored history: normal power, current power, and the load that was switched."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from lsc_helpers.expected.noise import NoiseModel, Site
from lsc_helpers.expected.smoothing import bridged, daily_means
from lsc_helpers.history.moves import Move, Remainder, make_moves
from lsc_helpers.history.profiles import fit_profiles
from lsc_helpers.history.sizing import size_together
from lsc_helpers.screening.table import stack
from lsc_helpers.shifts.tables import FAULT, Shifts
from lsc_helpers.study.faults import Fault
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY, STAMP

FLAGS = ["measured", "corrected", "missing", "masked", "outage", "restated"]
MEASURED, CORRECTED, MISSING, MASKED, OUTAGE, RESTATED = range(len(FLAGS))
# A substation that is below zero for less of the time than this does not export.
EXPORTING_SHARE = 0.001
LEVEL_DAYS = 45
LEAST_SUPPORT = 0.2
# How far a feeder's share of its donor's load drifts over the years before it moved for good.
SHARE_DRIFT = 0.1


@dataclass(frozen=True)
class Restored:
    """Substations by stamps. moves: the load added at each leg is `-share * mw` over `rows`."""

    power: np.ndarray
    flags: np.ndarray
    moves: list[Move]

    @cached_property
    def legs_at(self) -> dict[int, list[tuple[Move, float]]]:
        legs = defaultdict(list)
        for move in self.moves:
            for column, share in zip(move.columns.tolist(), move.shares, strict=True):
                legs[column].append((move, share))
        return legs


class History:
    """A study's readings with some shifts taken out.

    shifts: the alarms, with the columns of shifts.csv.
    doubted: those to drop if, once all are sized together, they are left with next to no load. They are then listed in
        `unsupported`.
    """

    def __init__(self, study: Study, noise: NoiseModel, shifts: Shifts, doubted: Collection[str] = ()) -> None:
        sites, events = noise.sites, shifts.events
        self.study, self.sites = study, sites
        is_outage = events.kind == FAULT
        self.outages = make_moves(study, sites, shifts.where(is_outage))
        self._undone = set(events.id[events.undone])
        # An alarm that is left in is still fitted, or its step would be put down to the others.
        self.moves = make_moves(study, sites, shifts.where(~is_outage))
        self.unsupported: list[str] = []
        if self.moves:
            remainder = Remainder(sites, self.moves, self.outages)
            listed = [move.mean_mw for move in self.moves]
            baselines = size_together(self.moves, remainder, noise.linked)
            for move, mw in zip(self.moves, listed, strict=True):
                self.unsupported += [move.id] * (move.id in doubted and move.mean_mw < LEAST_SUPPORT * mw)
                if move.is_guessed or move.id in self.unsupported:
                    remainder.add(move, 1)
            self.moves = [move for move in self.moves if not (move.is_guessed or move.id in self.unsupported)]
            fit_profiles(self.moves, remainder, baselines)
        self.normal = self._normal()

    def _normal(self) -> Restored:
        power = np.array([site.power for site in self.sites])
        codes = self.study.faults.to_numpy().T
        flags = np.where(
            np.isnan(power), np.where(codes > Fault.GAP, np.int8(MASKED), np.int8(MISSING)), np.int8(MEASURED)
        )
        normal = Restored(power, flags, [move for move in self.moves if move.id in self._undone])
        _undo(normal, self.sites, CORRECTED)
        for move in self.outages:
            column, site = move.columns[0], self.sites[move.columns[0]]
            rows = slice(max(move.start - 1, 0), move.end + 1)
            is_read = np.isfinite(power[column, rows])
            flags[column, rows][is_read] = OUTAGE
            if move.id in self._undone:
                power[column, rows] = np.nan
                filled = (bridged(site.residual_of(power[column]))[rows] + site.load) * site.usual[rows] - site.offset
                power[column, rows] = np.where(is_read, np.maximum(filled, site.power[rows]), np.nan)
        return normal

    @cached_property
    def current(self) -> Restored:
        """Each permanent move is carried back as the share of its donor's load that it took, earliest first."""
        permanent = sorted(
            (move for move in self.moves if move.is_permanent and move.end == len(self.study.times)),
            key=lambda move: move.start,
        )
        if not permanent:
            return self.normal
        power, flags, earlier = self.normal.power.copy(), self.normal.flags.copy(), []
        for move in permanent:
            earlier.append(back := self._carried_back(move, power))
            for column in move.columns[1:] if move.shares[0] < 0 else []:
                # A substation that opened by taking this load would have carried it all along.
                if (opening := self.sites[column].in_service.start) > 0 and move.start < opening + DAY + move.reach[0]:
                    flags[column, :opening], power[column, :opening] = RESTATED, 0
            _undo(Restored(power, flags, [back]), self.sites, RESTATED)
        return Restored(power, flags, self.normal.moves + earlier)

    def _carried_back(self, move: Move, power: np.ndarray) -> Move:
        """The reverse of the move, in force until it happened."""
        column, site = move.columns[0], self.sites[move.columns[0]]
        stop = min(move.start + move.reach[0], len(site.usual))
        moved = np.zeros(stop, "float32")
        moved[move.rows.start :] = move.on[: stop - move.rows.start]
        size = move.full[0] / site.usual[move.rows.start]
        load = site.residual_of(power[column])[:stop] + site.load - moved * size * move.shares[0]
        days = daily_means(load)
        level = np.median(days[np.isfinite(days)][-LEVEL_DAYS:]) if np.isfinite(days).any() else 0.0
        load = bridged(load) * (np.arange(stop) >= site.in_service.start)
        # A small load says too little about the profile of a large one that it took on.
        follows = np.clip(level / size, 0, 1)
        shape = follows * np.clip(load / max(level, 1e-6), 0, None) + 1 - follows
        full = (size * site.usual[:stop] * shape).astype("float32")
        error = float(np.hypot(move.doubt, SHARE_DRIFT) * size)
        return Move(
            move.id,
            0,
            stop,
            (0, 0),
            slice(0, stop),
            move.columns,
            -move.shares,
            full,
            1 - moved,
            move.doubt,
            True,
            move.is_stated,
            error,
        )


def _undo(restored: Restored, sites: list[Site], flag: int) -> None:
    """Take the moves out of `restored.power`. They shrink wherever a substation would give back more than it had."""
    power, legs_at = restored.power, restored.legs_at
    floors = {}
    for column in legs_at:
        site = sites[column]
        exports = np.count_nonzero(site.power < 0) > EXPORTING_SHARE * len(site.power)
        floors[column] = np.fmin(power[column], np.nanmin(site.power) if exports else 0)

    def add(move: Move, mw: np.ndarray) -> None:
        power[move.columns, move.rows] += np.outer(move.shares, mw).astype("float32")

    for move in restored.moves:
        add(move, -move.mw)
    # Shrinking a move lowers its donor, which may have received load in turn.
    for _ in range(4):
        for column, legs in legs_at.items():
            for move, share in legs if (power[column] < floors[column] - 1e-4).any() else []:
                short = np.fmax(floors[column][move.rows] - power[column, move.rows], 0)
                cut = np.minimum(short / share, move.mw) if share > 0 else 0 * short
                add(move, cut)
                move.full -= (cut / np.maximum(move.on, 1e-6)).astype("float32")
    for column, legs in legs_at.items():
        np.maximum(power[column], floors[column], out=power[column])
        for move, _ in legs:
            flags = restored.flags[column, move.rows]
            flags[(move.on > 0) & (flags != OUTAGE) & np.isfinite(power[column, move.rows])] = flag


def switched_power(study: Study, moves: list[Move]) -> pd.DataFrame:
    """NGED's form: a row per donor, recipient and half-hour, stamped at its END. An unmetered side's id is null."""
    parts = [{name: np.zeros(0, int) for name in ("donor", "recipient", "stamp", "mean", "variance")}]
    for move in moves:
        gains, (rows,) = move.shares > 0, np.nonzero(move.mw > 0)
        recipients = dict(zip(move.columns[gains], move.shares[gains], strict=True))
        if (unmetered := 1 - sum(recipients.values())) > 0.01:
            recipients[-1] = unmetered
        for recipient, share in recipients.items():
            sides = {
                "donor": np.full(len(rows), -1 if gains[0] else move.columns[0]),
                "recipient": np.full(len(rows), recipient),
            }
            sizes = {"mean": move.mw[rows] * share, "variance": (move.error * move.on[rows] * share) ** 2}
            parts.append({**sides, "stamp": rows + move.rows.start, **sizes})
    summed = pd.DataFrame(stack(parts)).groupby(["donor", "recipient", "stamp"], as_index=False).sum()
    is_number = study.ids.str.fullmatch(r"0|[1-9][0-9]{0,9}").all() and study.ids.astype("int64").max() < 2**31
    ids = study.ids.astype("int64").astype("Int32").array if is_number else study.ids.array
    return pd.DataFrame(
        {
            "donor_time_series_id": ids.take(summed.donor.to_numpy(), allow_fill=True),
            "recipient_time_series_id": ids.take(summed.recipient.to_numpy(), allow_fill=True),
            "time": study.times[summed.stamp] + STAMP,
            "switched_power_MW_mean": summed["mean"].astype("float32"),
            "switched_power_MW_std": np.sqrt(summed.variance).astype("float32"),
        }
    )
