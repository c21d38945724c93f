"""Current power: each permanent move is carried back as the share of its donor's load that it took, earliest first."""

from dataclasses import replace

import numpy as np

from lsc_helpers.expected.noise import Site
from lsc_helpers.expected.smoothing import bridged, daily_means
from lsc_helpers.history.moves import Move
from lsc_helpers.history.restored import RESTATED, Restored, undo
from lsc_helpers.study.time import DAY

# A move's share is taken against its donor's level over this many days before it.
SHARE_DAYS = 45
# How far a feeder's share of its donor's load drifts over the years before it moved for good.
SHARE_DRIFT = 0.1


def restate(normal: Restored, moves: list[Move], sites: list[Site]) -> Restored:
    permanent = [move for move in moves if move.is_permanent and move.end == len(sites[0].power)]
    if not permanent:
        return normal
    power, flags, reverses = list(normal.power), list(normal.flags), []
    for move in sorted(permanent, key=lambda move: move.start):
        reverse = _carried_back(move, sites[move.columns[0]], power[move.columns[0]])
        reverses.append(reverse)
        for column in move.columns[1:] if move.has_donor else []:
            # A substation that opened by taking this load would have carried it all along.
            opening = sites[column].in_service.start
            if opening > 0 and move.start < opening + DAY + move.reach[0]:
                power[column], flags[column] = power[column].copy(), flags[column].copy()
                flags[column][:opening], power[column][:opening] = RESTATED, 0
        undo(Restored(power, flags, [reverse]), sites, RESTATED, set(reverse.columns.tolist()))
    return Restored(power, flags, normal.moves + reverses)


def _carried_back(move: Move, site: Site, power: np.ndarray) -> Move:
    """The reverse of the move, in force until it happened. `site` and `power` are those of its first leg."""
    stop = min(move.start + move.reach[0], len(site.usual))
    moved = np.zeros(stop, "float32")
    moved[move.rows.start :] = move.on[: stop - move.rows.start]
    size = move.full[0] / site.usual[move.rows.start]
    load = site.residual_of(power)[:stop] + site.load - moved * size * move.shares[0]
    days = daily_means(load)
    level = np.median(days[np.isfinite(days)][-SHARE_DAYS:]) if np.isfinite(days).any() else 0.0
    load = bridged(load)
    load[: site.in_service.start] = 0
    # A small load says too little about the profile of a large one that it took on.
    follows = np.clip(level / size, 0, 1)
    shape = follows * np.clip(load / max(level, 1e-6), 0, None) + 1 - follows
    return replace(
        move,
        start=0,
        end=stop,
        reach=(0, 0),
        rows=slice(0, stop),
        shares=-move.shares,
        full=(size * site.usual[:stop] * shape).astype("float32"),
        on=1 - moved,
        error=float(np.hypot(move.doubt, SHARE_DRIFT) * size),
    )
