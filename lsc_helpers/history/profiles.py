"""Each shift's load by the half-hour: how much had moved at its edges, and how it rose and fell in between."""

from math import ceil

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.optimize import isotonic_regression

from lsc_helpers.expected.noise import Site
from lsc_helpers.expected.scales import typical_size
from lsc_helpers.expected.smoothing import bridged
from lsc_helpers.history.moves import EDGE_REACH, Move, Remainder
from lsc_helpers.screening.pairing import LEVEL_NOISE_STAMPS
from lsc_helpers.study.time import DAY

# The SD of the part that has moved, in a half-hour at an edge, before the readings are seen.
EDGE_DOUBT = 0.3
# The screen's edge is a best guess, so the half-hours either side are first taken to be this far towards half moved.
SOFTENING = 0.3
# The hour's noise may put the level outside an edge this far from none, and the step across it within these bounds.
OUTSIDE_NOISE, STEP_BOUNDS = 0.25, (0.7, 1.5)
# A part within this of none or all is rounded to it.
LEAST_PART = 0.08
# A person's times stand unless the readings differ by this many standard errors.
PLAINLY_DIFFERENT = 3

# A series is split into three bands: its level by the day, its habit by the hour of the day, and the rest.
LEVEL, HABIT, REST = range(3)
HABIT_DAYS = 7
# The share by which a feeder strays from its donor's profile, in each band.
STRAYS = np.array([0.12, 0.12, 0.05])
# A stray beyond so many SDs is taken to be of a kind that is this many times as large. None exceeds this share.
UNUSUAL_SDS, LARGE_STRAY, MOST_STRAY = 3, 4, 1.0
MOST_OF_DONOR = 0.95
# A leg that is read for less of the time than this says nothing, as if its noise were so many times the shift.
LEAST_READ, UNREAD_NOISE = 0.3, 1e4


def fit_profiles(moves: list[Move], remainder: Remainder, baselines: dict[int, np.ndarray]) -> None:
    """Shape the moves in place. Each takes from the readings as much as stands clear of its substations' noise."""
    noise = remainder.by_column(
        lambda column: _band_noise(remainder.series[column]) + remainder.sites[column].least_noise, list(baselines)
    )
    for move in moves:
        excess = remainder.excess(move, baselines)
        with remainder.changing(move), move.keeping_stated_size():
            move.on = _parts_moved(move, excess, np.array([noise[column] for column in move.columns]))
    for move in moves:
        excess, site = remainder.excess(move, baselines), remainder.sites[move.columns[0]]
        with remainder.changing(move), move.keeping_stated_size():
            _fit_strays(move, excess, np.array([noise[column] for column in move.columns]), site)


def _parts_moved(move: Move, excess: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Switching only ever goes one way at an edge, so the part that has moved is fitted as a staircase (isotonic
    regression). `excess` is by leg and row, and `noise` by leg and band."""
    quick_noise = np.hypot(noise[:, HABIT], noise[:, REST])[:, None]
    leg_weights = np.where(np.isfinite(excess), move.shares[:, None] / quick_noise**2, 0)
    information = move.shares @ leg_weights
    weight = information * move.full**2
    seen = move.on + (leg_weights * np.nan_to_num(excess)).sum(axis=0) * move.full / (weight + 1e-12)

    first, last = move.start - move.rows.start, move.end - move.rows.start
    half, on = (last - first) // 2, move.on.copy()
    # Each edge is walked from outside the shift inwards.
    for edge, reach, inwards in ((first, move.reach[0], 1), (last - 1, move.reach[1], -1)):
        if not 0 <= edge - inwards < len(on):
            continue
        rows = edge + inwards * np.arange(-reach, min(reach, half))
        rows = rows[(rows >= 0) & (rows < len(on))]
        parts = seen[rows]
        if reach == EDGE_REACH and half >= reach:
            # The level just outside is none, and just inside is all, whatever the hour's noise makes of them.
            outside = np.clip(parts[0], -OUTSIDE_NOISE, OUTSIDE_NOISE)
            parts = (parts - outside) / np.clip(parts[-1] - parts[0], *STEP_BOUNDS)
        # A slow edge's half-hours share their noise, so its distances count for less.
        distance = (np.abs((rows - edge) * inwards + 0.5) - 0.5) * EDGE_REACH / reach
        on[rows] = _staircase(parts, weight[rows], on[rows], distance, move.is_stated)
    return on


def _staircase(
    parts: np.ndarray, weight: np.ndarray, listed: np.ndarray, distance: np.ndarray, is_stated: bool
) -> np.ndarray:
    """The listed edge is a prior, the stronger the further from it."""
    prior_weight, prior = ((1 + distance) / EDGE_DOUBT) ** 2, listed
    if not is_stated:
        prior = np.where(distance < 1, listed + (0.5 - listed) * SOFTENING, listed)
    mixed = (weight * parts + prior_weight * prior) / (weight + prior_weight)
    fitted = np.clip(isotonic_regression(mixed, weights=weight + prior_weight).x, 0, 1)
    fitted = np.where(np.minimum(fitted, 1 - fitted) < LEAST_PART, fitted.round(), fitted)
    if is_stated:
        return np.where(np.abs(fitted - listed) * np.sqrt(weight) < PLAINLY_DIFFERENT, listed, fitted)
    return fitted


def _fit_strays(move: Move, excess: np.ndarray, noise: np.ndarray, site: Site) -> None:
    """The moved load is a share of the donor's actual load, and strays from that. Both show at donor and receivers."""
    mean, (rows,) = float(move.full.mean()), np.nonzero(move.on)
    move.error = move.doubt * mean
    if move.is_permanent or not len(rows):
        return
    during = slice(rows[0], rows[-1] + 1)
    share = min(mean / (site.load * site.usual[move.rows].mean()), MOST_OF_DONOR) if move.has_donor else 0.0
    bands = np.array([_bands(bridged(series[during])) for series in excess])
    # The longer the shift, the further the level may be from its baseline.
    noise = noise * [(1 + (move.end - move.start) / LEVEL_NOISE_STAMPS) ** 0.25, 1, 1]
    noise = np.where(
        np.isfinite(excess[:, during]).mean(axis=1, keepdims=True) > LEAST_READ, noise, UNREAD_NOISE * mean
    )

    stray, variance = np.zeros(during.stop - during.start), 0.0
    for band, sizes, prior in zip(bands.transpose(1, 0, 2), noise.T, STRAYS * mean, strict=True):
        gain, left = _stray_gain(move.shares, share, sizes, prior)
        # Now and then a stray is far larger than usual, as when one feeder goes back for a few hours.
        eager_gain, _ = _stray_gain(move.shares, share, sizes, LARGE_STRAY * prior)
        usual, large = gain @ band, eager_gain @ band
        unusual = usual**2 / (usual**2 + UNUSUAL_SDS**2 * (prior**2 + left))
        stray += usual + unusual * (large - usual)
        variance += left
    full = move.full[during]
    move.full[during] = full + np.clip(stray, -MOST_STRAY * full, MOST_STRAY * full)
    move.error = float(np.sqrt(move.error**2 + variance))


def _stray_gain(shares: np.ndarray, share: float, sizes: np.ndarray, prior: float) -> tuple[np.ndarray, float]:
    """The Wiener weight of each leg's excess in the stray, and the variance that is left.

    The unknowns are each substation's own noise, of `sizes`, and the stray. A `share` of the donor's moves too.
    """
    moved = np.zeros(len(sizes) + 1)
    moved[0], moved[-1] = share * sizes[0], prior
    effects = np.eye(len(sizes), len(moved)) * sizes[:, None] + shares[:, None] * moved
    gain = np.linalg.solve(effects @ effects.T, effects @ moved)
    return gain, max(float(moved @ moved - gain @ effects @ moved), 0)


def _bands(series: np.ndarray) -> list[np.ndarray]:
    level = uniform_filter1d(series, DAY + 1) if len(series) > DAY else np.full_like(series, series.mean())
    # The departures and a count of them, padded to whole days.
    padded = np.zeros((2, ceil(len(series) / DAY) * DAY), series.dtype)
    padded[0, : len(series)], padded[1, : len(series)] = series - level, 1
    totals, counts = uniform_filter1d(padded.reshape(2, -1, DAY), HABIT_DAYS, axis=1, mode="constant")
    habit = uniform_filter1d((totals / np.maximum(counts, 1e-6)).ravel()[: len(series)], 3)
    return [level, habit, series - level - habit]


def _band_noise(series: np.ndarray) -> np.ndarray:
    """MW. The level's noise is its change over three days, which is about how far it is from a baseline. A brief
    shift's habit rests on fewer days than the record's does, and so is half as noisy again."""
    known = np.isfinite(series)
    level, habit, rest = _bands(bridged(series))
    parts = level - np.roll(level, 3 * DAY), 1.5 * habit, rest
    return np.array([typical_size(part[known]) for part in parts])
