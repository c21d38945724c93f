"""The restored history: normal power, current power, and the load that was switched."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from lsc_helpers.expected.noise import NoiseModel, Site
from lsc_helpers.expected.smoothing import bridged, daily_means
from lsc_helpers.history.moves import Move, Remainder, legs_by_column, make_moves
from lsc_helpers.history.profiles import fit_profiles
from lsc_helpers.history.sizing import size_together
from lsc_helpers.screening.table import stack
from lsc_helpers.shifts.tables import FAULT, Shifts, among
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
# A shift is sized by the levels within about this time of it.
NEARBY = pd.Timedelta(days=14)
# More changes than this are a new threshold's doing, and not one decision's.
MOST_CHANGES_AT_ONCE = 40
_SIZED_BY = ("moved_mw", "kind", "source", "permanent", "undone")


@dataclass(frozen=True)
class Restored:
    """A series for each substation, shared with other histories wherever they agree.

    moves: the load added at each leg is `-share * mw` over `rows`.
    """

    power: list[np.ndarray]
    flags: list[np.ndarray]
    moves: list[Move]

    @cached_property
    def legs_at(self) -> dict[int, list[tuple[Move, float]]]:
        return legs_by_column(self.moves)


class History:
    """A study's readings with some shifts taken out.

    shifts: the alarms, with the columns of shifts.csv.
    doubted: those to drop if, once all are sized together, they are left with next to no load. They are then listed in
        `unsupported`.
    earlier: the history of nearly the same shifts. Only those that differ, and any beside them, are then sized again.
    wanted: where many differ, size only those at these substations. The rest are `waiting`, for a later history.
    """

    def __init__(
        self,
        study: Study,
        noise: NoiseModel,
        shifts: Shifts,
        doubted: Collection[str] = (),
        earlier: "History | None" = None,
        wanted: Collection[str] | None = None,
    ) -> None:
        self.study, self.noise, self.sites, self.shifts = study, noise, noise.sites, shifts
        self.doubted = doubted
        self._undone = set(shifts.events.id[shifts.events.undone].tolist())
        stale, self.waiting = earlier._stale(shifts, doubted, wanted) if earlier else (set(), shifts.legs[:0])
        fresh = shifts if earlier is None else shifts.where(among(shifts.events.id, pd.Index(stale)))
        outages, settled = (
            [move for move in moves if move.id not in stale]
            for moves in ((earlier.outages, earlier.moves) if earlier else ([], []))
        )
        is_outage = fresh.events.kind == FAULT
        self.outages: list[Move] = outages + make_moves(study, self.sites, fresh.where(is_outage))
        self._weak: set[str] = earlier._weak - stale if earlier else set()
        # An alarm that is left in is still fitted, or its step would be put down to the others.
        moves = make_moves(study, self.sites, fresh.where(~is_outage))
        self.moves: list[Move] = settled + (moves and self._fitted(moves, settled, doubted))
        self.unsupported = sorted(self._weak.intersection(doubted))
        self.normal: Restored = self._normal(earlier, stale)
        # Each shift as it was when it was last sized.
        self._sized: pd.DataFrame = self._versions(shifts, doubted)
        if earlier and len(self.waiting):
            new, old, ids = self._sized, earlier._sized, self.waiting.id
            self._sized = pd.concat([new[~among(new.id, ids)], old[among(old.id, ids)]])

    def _versions(self, shifts: Shifts, doubted: Collection[str]) -> pd.DataFrame:
        legs = shifts.timed_legs(*_SIZED_BY)
        return legs.assign(is_dropped=among(legs.id, pd.Index(self._weak.intersection(doubted))))

    def _stale(
        self, shifts: Shifts, doubted: Collection[str], wanted: Collection[str] | None
    ) -> tuple[set[str], pd.DataFrame]:
        """Of the shifts that differ from its own, and those at the same substations around the same time: the ids to
        size now, and the legs of those that wait."""
        versions = pd.concat([self._sized, self._versions(shifts, doubted)], ignore_index=True)
        legs = versions[["id", "substation", "start", "end"]]
        changed = legs[among(legs.id, legs.id[~versions.duplicated(keep=False)])]
        is_new = ~among(changed.id, self.waiting.id)
        are_few = changed.id[is_new].nunique() <= MOST_CHANGES_AT_ONCE
        is_wanted = wanted is None or changed.substation.isin(wanted)
        is_due = among(changed.id, changed.id[(is_new & are_few) | is_wanted])
        pairs = changed[is_due].merge(legs, on="substation", suffixes=("", "_other"))
        is_apart = (pairs.start > pairs.end_other + NEARBY) | (pairs.start_other > pairs.end + NEARBY)
        due = pd.concat([pairs.id, pairs.id_other[~is_apart]])
        return set(due.tolist()), changed[~among(changed.id, due)]

    def _fitted(self, moves: list[Move], settled: list[Move], doubted: Collection[str]) -> list[Move]:
        """Those that the readings bear out, sized and shaped."""
        remainder, listed = Remainder(self.sites, moves, self.outages, settled), [move.mean_mw for move in moves]
        baselines, kept = size_together(moves, remainder, self.noise.linked), []
        self._weak |= {move.id for move, mw in zip(moves, listed, strict=True) if move.mean_mw < LEAST_SUPPORT * mw}
        for move in moves:
            if move.is_guessed or (move.id in self._weak and move.id in doubted):
                remainder.add(move, 1)
            else:
                kept.append(move)
        fit_profiles(kept, remainder, baselines)
        return kept

    def _normal(self, earlier: "History | None", stale: set[str]) -> Restored:
        undone, codes = [move for move in self.moves if move.id in self._undone], self.study.faults.to_numpy().T
        power, flags, columns = [site.power for site in self.sites], list(codes), set(range(len(codes)))
        if earlier:
            power, flags = list(earlier.normal.power), list(earlier.normal.flags)
            both = self.moves + self.outages + earlier.moves + earlier.outages
            columns = {column for move in both if move.id in stale for column in move.columns.tolist()}
        for column in columns:
            power[column], flags[column] = self.sites[column].power, np.full(codes.shape[1], MEASURED, "int8")
            (lost,) = np.nonzero(np.isnan(power[column]))
            flags[column][lost] = np.where(codes[column, lost] > Fault.GAP, MASKED, MISSING)
        normal = Restored(power, flags, undone)
        _undo(normal, self.sites, CORRECTED, columns)
        for move in (move for move in self.outages if move.columns[0] in columns):
            column, site = move.columns[0], self.sites[move.columns[0]]
            rows = slice(max(move.start - 1, 0), move.end + 1)
            is_read, power[column] = np.isfinite(power[column][rows]), power[column].copy()
            flags[column][rows][is_read] = OUTAGE
            if move.id in self._undone:
                power[column][rows] = np.nan
                filled = (bridged(site.residual_of(power[column]))[rows] + site.load) * site.usual[rows] - site.offset
                power[column][rows] = np.where(is_read, np.maximum(filled, site.power[rows]), np.nan)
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
        power, flags, earlier = list(self.normal.power), list(self.normal.flags), []
        for move in permanent:
            earlier.append(back := self._carried_back(move, power))
            for column in move.columns[1:] if move.shares[0] < 0 else []:
                # A substation that opened by taking this load would have carried it all along.
                if (opening := self.sites[column].in_service.start) > 0 and move.start < opening + DAY + move.reach[0]:
                    power[column], flags[column] = power[column].copy(), flags[column].copy()
                    flags[column][:opening], power[column][:opening] = RESTATED, 0
            _undo(Restored(power, flags, [back]), self.sites, RESTATED, set(back.columns.tolist()))
        return Restored(power, flags, self.normal.moves + earlier)

    def _carried_back(self, move: Move, power: list[np.ndarray]) -> Move:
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


def _undo(restored: Restored, sites: list[Site], flag: int, columns: set[int]) -> None:
    """Take the moves out of these `columns`. They shrink wherever a substation would give back more than it had."""
    power, legs_at = restored.power, {column: legs for column, legs in restored.legs_at.items() if column in columns}
    floors = {}
    for column, legs in legs_at.items():
        site = sites[column]
        exports = np.count_nonzero(site.power < 0) > EXPORTING_SHARE * len(site.power)
        floors[column] = power[column], np.nanmin(site.power) if exports else 0
        power[column], restored.flags[column] = power[column].copy(), restored.flags[column].copy()
        for move, share in legs:
            power[column][move.rows] -= move.mw * share
    # Shrinking a move lowers its donor, which may have received load in turn.
    for _ in range(4):
        was_short = False
        for column, legs in legs_at.items():
            floor = np.fmin(*floors[column])
            for move, share in legs if (power[column] < floor - 1e-4).any() else []:
                short, was_short = np.fmax(floor[move.rows] - power[column][move.rows], 0), True
                cut = (np.minimum(short / share, move.mw) if share > 0 else 0 * short).astype("float32")
                for other, its_share in zip(move.columns.tolist(), move.shares.tolist(), strict=True):
                    power[other] = power[other] if other in legs_at else power[other].copy()
                    power[other][move.rows] += cut * its_share
                move.full -= cut / np.maximum(move.on, 1e-6)
        if not was_short:
            break
    for column, legs in legs_at.items():
        np.maximum(power[column], np.fmin(*floors[column]), out=power[column])
        for move, _ in legs:
            flags = restored.flags[column][move.rows]
            flags[(move.on > 0) & (flags != OUTAGE) & np.isfinite(power[column][move.rows])] = flag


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
