"""The restored history: the alarms are sized together, shaped, and taken out of the readings."""

from collections.abc import Collection
from functools import cached_property

import numpy as np
import pandas as pd

from lsc_helpers.expected.noise import NoiseModel, Site
from lsc_helpers.expected.smoothing import bridged
from lsc_helpers.history.farms import carried_generation
from lsc_helpers.history.lasting.current import Lasting, restate
from lsc_helpers.history.moves import Move, Remainder, moves_of
from lsc_helpers.history.profiles import fit_profiles
from lsc_helpers.history.restored import (
    CORRECTED,
    MASKED,
    MEASURED,
    MISSING,
    OUTAGE,
    SIGNED,
    Restored,
    correct_totals,
    undo,
)
from lsc_helpers.history.sizing import size_together
from lsc_helpers.history.versions import Due, as_last_sized, due_for_sizing, versions
from lsc_helpers.shifts.tables import FAULT, Shifts, among
from lsc_helpers.study.faults import Fault
from lsc_helpers.study.model import Study


class History:
    """A study's readings with some shifts taken out.

    candidates: with the columns of candidates.csv. Its `shifts` are their alarms.
    earlier: the history of nearly the same shifts. Only those that differ, and any beside them, are then sized again.
    wanted: where many differ, size only those at these substations. The rest are `waiting`, for a later history.
    """

    def __init__(
        self,
        study: Study,
        noise: NoiseModel,
        candidates: Shifts,
        earlier: "History | None" = None,
        wanted: Collection[str] | None = None,
    ) -> None:
        self.study, self.noise, self.sites, events = study, noise, noise.sites, candidates.events
        self.shifts = shifts = candidates.where(events.alarm)
        self.rejected = candidates.where((events.status == "rejected") & events.end.isna()).timed_legs()
        self.candidates = candidates
        self.outages: list[Move] = []
        self.moves: list[Move] = []
        self.farms: list[Move] = []
        self._sized: pd.DataFrame = versions(shifts)
        due = Due(set(shifts.events.id.tolist()), shifts.legs[:0])
        if earlier:
            due = due_for_sizing(earlier._sized, self._sized, earlier.waiting, wanted)
            self.outages = [move for move in earlier.outages if move.id not in due.now]
            self.moves = [move for move in earlier.moves if move.id not in due.now]
            self.farms = [move for move in earlier.farms if move.id not in due.now]
            self._sized = as_last_sized(self._sized, earlier._sized, due.waiting)
        self.waiting: pd.DataFrame = due.waiting

        self._size(shifts.where(among(shifts.events.id, pd.Index(due.now))))
        self.normal: Restored = self._restore(earlier, due.now)

    @cached_property
    def lasting(self) -> Lasting:
        return restate(self.study, self.noise, self.normal, self.moves, self.rejected)

    @property
    def current(self) -> Restored:
        return self.lasting.current

    def _size(self, fresh: Shifts) -> None:
        """Add these shifts to `moves`, sized and shaped beside the others, but for any that no readings can size."""
        is_outage = fresh.events.kind == FAULT
        self.outages += moves_of(fresh.where(is_outage), self.study, self.sites)
        # An alarm that is left in is still fitted, or its step would be put down to the others.
        moves = moves_of(fresh.where(~is_outage), self.study, self.sites)
        if not moves:
            return
        self.farms += carried_generation(moves, self.sites)
        remainder = Remainder(self.sites, moves, self.outages, self.moves + self.farms)
        baselines, kept = size_together(moves, remainder, self.noise.linked), []
        for move in moves:
            if move.is_guessed:
                remainder.put_back(move)
            else:
                kept.append(move)
        fit_profiles(kept, remainder, baselines)
        self.moves += kept

    def _restore(self, earlier: "History | None", resized: set[str]) -> Restored:
        """Normal power. Substations that none of the `resized` shifts touches keep the `earlier` history's series."""
        undone, codes = set(self.shifts.events.id[self.shifts.events.undone].tolist()), self.study.faults.to_numpy().T
        power, flags, columns = [site.power for site in self.sites], list(codes), set(range(len(codes)))
        if earlier:
            power, flags = list(earlier.normal.power), list(earlier.normal.flags)
            both = self.moves + self.outages + earlier.moves + earlier.outages
            columns = {column for move in both if move.id in resized for column in move.columns.tolist()}
        totals = self.study.total_columns
        for column in columns | totals.keys():
            power[column] = self.sites[column].power
            flags[column] = _flags_as_read(power[column], codes[column])
            if self.sites[column].is_mva:
                flags[column][power[column] < 0] = SIGNED
        normal = Restored(power, flags, [move for move in self.moves + self.farms if move.id in undone], totals)
        undo(normal, self.sites, CORRECTED, columns - totals.keys())
        correct_totals(normal, self.sites, CORRECTED)

        for outage in self.outages:
            column, rows = outage.columns[0], slice(max(outage.start - 1, 0), outage.end + 1)
            if column in columns:
                flags[column][rows][np.isfinite(power[column][rows])] = OUTAGE
                if outage.id in undone:
                    power[column] = _with_usual_power(self.sites[column], power[column], rows)
        return normal


def _flags_as_read(power: np.ndarray, faults: np.ndarray) -> np.ndarray:
    flags, (lost,) = np.full(len(power), MEASURED, "int8"), np.nonzero(np.isnan(power))
    flags[lost] = np.where(faults[lost] > Fault.GAP, MASKED, MISSING)
    return flags


def _with_usual_power(site: Site, power: np.ndarray, rows: slice) -> np.ndarray:
    """A copy in which the readings on `rows` are raised to usual power, at the level on either side."""
    is_read, power = np.isfinite(power[rows]), power.copy()
    power[rows] = np.nan
    usual = site.power_at(bridged(site.residual_of(power)))[rows]
    power[rows] = np.where(is_read, np.maximum(usual, site.power[rows]), np.nan)
    return power
