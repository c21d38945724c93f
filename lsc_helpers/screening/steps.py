"""An index of the steps that proposals make, for finding those that would explain the same one."""

from typing import NamedTuple

import numpy as np

from lsc_helpers.screening.table import Table
from lsc_helpers.study.runs import positions_in
from lsc_helpers.study.time import DAY

# No search reaches further than this from a step.
WIDEST_REACH = 8 * DAY
NO_STEP = -1


class Near(NamedTuple):
    """Pairs of proposals with a like step. own: a position among those asked about. apart: stamps between the steps."""

    own: np.ndarray
    other: np.ndarray
    apart: np.ndarray


class StepIndex:
    """Each substation has a timeline for its falls and one for its rises. All are laid end to end with room between,
    so that a step is one position, and like steps have close positions.

    positions: by proposal, edge and leg, with `NO_STEP` for an unmetered side and for an open end.
    """

    def __init__(self, table: Table, length: int) -> None:
        substation, stamp = table["members"][:, None], np.column_stack([table["start"], table["end"]])[:, :, None]
        gains = table["legs"] > 0
        is_rise = np.stack([gains, ~gains], axis=1)
        timeline = np.where(is_rise, 2 * substation + 1, 2 * substation)
        is_step = (substation >= 0) & (stamp < length)
        self.positions = np.where(is_step, timeline * (length + WIDEST_REACH + 1) + stamp, NO_STEP)
        order = np.argsort(self.positions[is_step])
        self._rows, self._sorted = np.nonzero(is_step)[0][order], self.positions[is_step][order]

    def near(self, rows: np.ndarray, reach: np.ndarray, onsets_only: bool = False) -> Near:
        """For each of `rows`, every proposal with a like step within its `reach`: once, at its nearest, in order."""
        positions = self.positions[rows, :1] if onsets_only else self.positions[rows]
        own, positions = np.nonzero(positions != NO_STEP)[0], positions[positions != NO_STEP]
        step, places = positions_in(*self._sorted.searchsorted([positions - reach[own], positions + reach[own] + 1]))
        found = own[step], self._rows[places], np.abs(self._sorted[places] - positions[step])
        # One sort of flat indices, since `np.lexsort` on the three takes ten times as long.
        shape = len(rows) + 1, len(self.positions) + 1, WIDEST_REACH + 1
        own, other, apart = np.unravel_index(np.sort(np.ravel_multi_index(found, shape)), shape)
        is_nearest = (np.diff(own, prepend=-1) != 0) | (np.diff(other, prepend=-1) != 0)
        return Near(own[is_nearest], other[is_nearest], apart[is_nearest])
