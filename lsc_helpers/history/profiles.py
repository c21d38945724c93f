"""Each shift's load by the half-hour: how much had moved at its edges, and how it rose and fell in between."""

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.optimize import isotonic_regression

from lsc_helpers.expected.scales import LEAST_NOISE_MW, typical_size
from lsc_helpers.expected.smoothing import bridged
from lsc_helpers.history.moves import EDGE_REACH, Move, Remainder
from lsc_helpers.study.time import DAY

# The share by which a feeder strays from its donor's profile: over days, by the hour of the day, at random.
STRAYS = np.array([0.12, 0.12, 0.05])
LARGE_STRAY = 4
MOST_STRAY = 1.0
HABIT_DAYS = 7
# The SD of the part that has moved, in a half-hour at an edge, before the readings are seen.
EDGE_DOUBT = 0.3
LEAST_PART = 0.08


def fit_profiles(moves: list[Move], remainder: Remainder, baselines: dict[int, np.ndarray]) -> None:
    """Shape the moves in place. Each takes from the readings as much as stands clear of its substations' noise."""
    noise = {column: _band_noise(series) for column, series in remainder.series.items()}
    for fit in (_fit_edges, _fit_profile):
        for move in moves:
            excess, stated_mw = remainder.excess(move, baselines), move.mean_mw
            remainder.add(move, 1)
            fit(move, excess, np.array([noise[column] for column in move.columns]), remainder)
            if move.is_stated:
                move.full *= np.float32(stated_mw / max(move.mean_mw, 1e-9))
            remainder.add(move, -1)


def _fit_edges(move: Move, excess: np.ndarray, noise: np.ndarray, remainder: Remainder) -> None:
    """Switching only ever goes one way at an edge, so the part that has moved is fitted as a staircase."""
    pull = move.shares[:, None] / np.hypot(noise[:, 1], noise[:, 2])[:, None] ** 2 * np.isfinite(excess)
    information = move.shares @ pull
    seen = move.on + (pull * np.nan_to_num(excess)).sum(axis=0) / (information + 1e-12) / move.full
    weight = information * move.full**2
    first, last = move.start - move.rows.start, move.end - move.rows.start
    inside, on = (last - first) // 2, move.on.copy()
    for edge, reach, step in ((first, move.reach[0], 1), (last - 1, move.reach[1], -1)):
        if not 0 <= edge - step < len(on):
            continue
        rows = edge + step * np.arange(-reach, min(reach, inside))
        rows = rows[(rows >= 0) & (rows < len(on))]
        parts = seen[rows]
        if reach == EDGE_REACH and inside >= reach:
            # The level just outside is none, and just inside is all, whatever the hour's noise makes of them.
            parts = (parts - np.clip(parts[0], -0.25, 0.25)) / np.clip(parts[-1] - parts[0], 0.7, 1.5)
        # The listed time is a prior, the stronger the further from it. A slow edge's half-hours share their noise.
        off = (np.abs((rows - edge) * step + 0.5) - 0.5) * EDGE_REACH / reach
        prior = ((1 + off) / EDGE_DOUBT) ** 2
        listed = on[rows] + (0.5 - on[rows]) * 0.3 * (off < 1) * (not move.is_stated)
        mixed = (weight[rows] * parts + prior * listed) / (weight[rows] + prior)
        fitted = np.clip(isotonic_regression(mixed, weights=weight[rows] + prior).x, 0, 1)
        fitted = np.where(np.minimum(fitted, 1 - fitted) < LEAST_PART, fitted.round(), fitted)
        # A person's times stand unless the readings plainly differ.
        stands = move.is_stated & (np.abs(fitted - on[rows]) * np.sqrt(weight[rows]) < 3)
        on[rows] = np.where(stands, on[rows], fitted)
    move.on = on


def _fit_profile(move: Move, excess: np.ndarray, noise: np.ndarray, remainder: Remainder) -> None:
    """The moved load is a share of the donor's actual load, and strays from that. Both show at donor and receivers."""
    mean = float(move.full.mean())
    move.error = move.doubt * mean
    if move.is_permanent:
        return
    site, (rows,) = remainder.sites[move.columns[0]], np.nonzero(move.on)
    if not len(rows):
        return
    during = slice(rows[0], rows[-1] + 1)
    share = min(mean / (site.load * site.usual[move.rows].mean()), 0.95) * (move.shares[0] < 0)
    bands = np.array([_bands(bridged(series[during])) for series in excess])
    noise = noise * [(1 + (move.end - move.start) / (10 * DAY)) ** 0.25, 1, 1]
    noise = np.where(np.isfinite(excess[:, during]).mean(axis=1, keepdims=True) > 0.3, noise, 1e6)
    stray, variance = np.zeros(during.stop - during.start), 0.0
    for band, sizes, prior in zip(bands.transpose(1, 0, 2), noise.T, STRAYS * mean, strict=True):
        (gain, doubt), (eager, _) = (
            _stray_gain(move.shares, share, sizes, each) for each in (prior, LARGE_STRAY * prior)
        )
        # Now and then a stray is far larger than usual, as when one feeder goes back for a few hours.
        usual, large = gain @ band, eager @ band
        unusual = usual**2 / (usual**2 + 9 * (prior**2 + doubt))
        stray += usual + unusual * (large - usual)
        variance += doubt
    full = move.full[during]
    move.full[during] = full + np.clip(stray, -MOST_STRAY * full, MOST_STRAY * full)
    move.error = float(np.sqrt(move.error**2 + variance))


def _stray_gain(shares: np.ndarray, share: float, sizes: np.ndarray, prior: float) -> tuple[np.ndarray, float]:
    """The weight of each leg's excess in the stray, and the variance that is left.

    The unknowns are each substation's own noise, of `sizes`, and the stray. A `share` of the donor's moves too.
    """
    moved = np.zeros(len(sizes) + 1)
    moved[0], moved[-1] = share * sizes[0], prior
    effects = np.eye(len(sizes), len(moved)) * sizes[:, None] + shares[:, None] * moved
    gain = np.linalg.solve(effects @ effects.T, effects @ moved)
    return gain, max(float(moved @ moved - gain @ effects @ moved), 0)


def _bands(series: np.ndarray) -> list[np.ndarray]:
    """A series as the sum of its level by the day, its habit by the hour of the day, and the rest."""
    slow = uniform_filter1d(series, DAY + 1) if len(series) > DAY else np.full_like(series, series.mean())
    both = np.zeros((2, -(-len(series) // DAY) * DAY), series.dtype)
    both[0, : len(series)], both[1, : len(series)] = series - slow, 1
    totals, counts = uniform_filter1d(both.reshape(2, -1, DAY), HABIT_DAYS, axis=1, mode="constant")
    habit = uniform_filter1d((totals / np.maximum(counts, 1e-6)).ravel()[: len(series)], 3)
    return [slow, habit, series - slow - habit]


def _band_noise(series: np.ndarray) -> np.ndarray:
    """MW. The level's noise is its change over three days, which is about how far it is from a baseline."""
    known = np.isfinite(series)
    slow, habit, rest = _bands(bridged(series))
    parts = slow - np.roll(slow, 3 * DAY), 1.5 * habit, rest
    return np.array([typical_size(part[known]) + LEAST_NOISE_MW for part in parts])
