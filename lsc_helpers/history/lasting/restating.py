"""Carry a project back: the load that it moved, at each stamp before that load had moved."""

import numpy as np

from lsc_helpers.expected.noise import Site
from lsc_helpers.expected.smoothing import bridged, by_stamp, daily_means, running_median
from lsc_helpers.history.lasting.projects import Project
from lsc_helpers.history.moves import Move

# How far a feeder's load drifts from its estimate over the years before it moved for good, as a share.
SHARE_DRIFT = 0.1
# A donor that keeps under this share of its load cannot show the load that it has already lost.
LEAST_KEPT = 0.02
# A departure from the level of so many days is weather, up to this share.
SEASON_DAYS, MOST_WEATHER = 91, 0.15


def carried_back(project: Project, site: Site, power: np.ndarray) -> Move:
    """The reverse of the project, in force until it happened. `site` and `power` are those of its first substation.

    It has the id of the shift that it was made from, if any.
    """
    stop = project.stop
    moved = np.r_[np.zeros(project.start, "float32"), project.on]
    waiting = 1 - moved
    if project.empties_donor:
        full, waiting = _without_gaps(site, power, stop), np.ones(stop, "float32")
    elif project.has_donor:
        full = _share_of_donor(project, _without_gaps(site, power, stop) + site.offset, moved)
    else:
        full = _like_receiver(project, site, _without_gaps(site, power, stop) + site.offset, moved)
    return Move(
        id=project.shifts[0] if project.shifts else "",
        start=0,
        end=stop,
        reach=(0, 0),
        rows=slice(0, stop),
        columns=project.columns,
        shares=-project.shares,
        full=np.asarray(full if project.empties_donor else np.maximum(full, 0), "float32"),
        on=waiting,
        doubt=project.error / project.mw,
        is_permanent=True,
        is_stated=False,
        error=0.0 if project.empties_donor else float(np.hypot(project.error, SHARE_DRIFT * project.mw)),
    )


def _share_of_donor(project: Project, load: np.ndarray, moved: np.ndarray) -> np.ndarray:
    """A flat part, plus a share of what the donor would have carried had nothing moved yet."""
    flat, share = project.mw - project.swing, min(project.swing / project.host_level, 1)
    whole = (load + flat * moved) / np.maximum(1 - share * moved, LEAST_KEPT)
    return np.asarray(flat + share * whole)


def _like_receiver(project: Project, site: Site, load: np.ndarray, moved: np.ndarray) -> np.ndarray:
    """Load from an unmetered donor had its receiver's weather, but not its accidents, such as a missed shift."""
    usual = site.usual[: len(load)]
    ratio = load / usual / np.maximum(project.host_level + project.mw * moved, LEAST_KEPT * project.mw)
    level = by_stamp(running_median(daily_means(ratio), SEASON_DAYS), len(ratio))
    weather = np.clip(ratio / np.maximum(level, LEAST_KEPT), 1 - MOST_WEATHER, 1 + MOST_WEATHER)
    return np.asarray(project.mw + project.swing * (usual * weather - 1))


def _without_gaps(site: Site, power: np.ndarray, stop: int) -> np.ndarray:
    """A receiver may have been read where its donor was not."""
    usual = (bridged(site.residual_of(power))[:stop] + site.load) * site.usual[:stop] - site.offset
    return np.where(np.isnan(power[:stop]), usual, power[:stop])
