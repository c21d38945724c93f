"""Size all shifts together: one least-squares problem over every leg, against each substation's level.

A substation's residual is cut into spans at its shifts' edges. The spans' levels are the legs in force, plus a
baseline that wanders as that substation's does elsewhere. So a shift is sized by its edges where it stands alone, and
by how far the level is from normal where shifts crowd.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from lsc_helpers.expected.noise import Site
from lsc_helpers.expected.scales import LEAST_NOISE_MW, typical_size
from lsc_helpers.expected.smoothing import daily_means, running_totals
from lsc_helpers.history.moves import Move, Remainder
from lsc_helpers.runtime.parallel import parallel_map
from lsc_helpers.study.time import DAY

# Spans end this far from each edge, and every `LONGEST_SPAN` besides.
CUTS = np.array([2, 8, DAY, 4 * DAY, 14 * DAY])
LONGEST_SPAN = 45 * DAY
# A span is predicted from at least this many on either side. From all, the work would grow with their cube.
NEIGHBOURING_SPANS = 32
# The baseline is a sum of wanders that last these many stamps. The first is too quick to be part of it.
LASTING = np.array([3, DAY // 2, 4 * DAY, 30 * DAY, 300 * DAY])
# The moved load drifts by these shares over the same times.
DRIFT = np.array([0.03, 0.08, 0.08, 0.08, 0.0])
# The first sizes came from the same readings, so they count for little here.
PRIOR_WIDTH = 2.5
# What receivers do not gain is put down to noise if it is under this share, or this many standard errors.
CONSERVED_SHARE, CONSERVED_ERRORS = 0.12, 2.0
CONSERVED_TO = 3e-4
LEAST_SIZE = 0.05
TRIED_SHARE, NAMING_ERRORS = 0.01, 4.0
# The SD of a guessed size, as a multiple of it; and the most that may be left for it to count as read.
GUESS_DOUBT, MOST_LEFT = 25.0, 3.0


@dataclass
class _Spans:
    """What one substation says about the changes to its legs, as shares of their present sizes.

    baseline: by span, its baseline with no change, then how far each leg's change lowers that.
    """

    middles: np.ndarray
    information: np.ndarray
    score: np.ndarray
    baseline: np.ndarray


def size_together(moves: list[Move], remainder: Remainder, linked: Sequence[np.ndarray]) -> dict[int, np.ndarray]:
    """Resize the moves and their shares in place. Returns each substation's baseline by stamp.

    A first fit tries each donor's other neighbours for the load that its receivers do not account for. Weeks of
    levels can show a receiver that two edges did not.
    """
    named, listed = [len(move.columns) for move in moves], [move.mean_mw for move in moves]
    edges_at: dict[int, list[int]] = defaultdict(list)
    for move in moves:
        for column in move.columns.tolist():
            edges_at[column] += [move.start, move.end]
    for move in moves:
        if move.shares[0] < 0 and -move.shares.sum() > CONSERVED_SHARE and move.is_found:
            # A neighbour that switches at the same time is already explained, and could not be told apart.
            free = [c for c in linked[move.columns[0]] if all(abs(at - move.start) > DAY // 4 for at in edges_at[c])]
            move.columns = np.r_[move.columns, free].astype(int)
            move.shares = np.r_[move.shares, np.full(len(free), TRIED_SHARE)]
    _, sizes, errors = _fit(moves, remainder, named)
    for move, count, mw, size, error in zip(moves, named, listed, sizes, errors, strict=True):
        remainder.add(replace(move, columns=move.columns[:count], shares=move.shares[:count]), 1)
        unexplained = -move.shares[:count].sum()
        legs = np.where(np.arange(len(size)) < count, 0, size * move.shares)
        is_shown = (
            (size > NAMING_ERRORS * error)
            & (legs > LEAST_SIZE)
            & (legs < unexplained + NAMING_ERRORS * error * TRIED_SHARE)
        )
        kept = is_shown | (np.arange(len(size)) < count)
        move.columns, move.shares = move.columns[kept], np.where(is_shown, legs, move.shares)[kept]
        if move.is_guessed and error.min() < MOST_LEFT:
            _resize(move, np.maximum(size, LEAST_SIZE), move.is_stated and move.shares[0] < 0)
            move.full *= np.float32(mw / move.mean_mw if move.is_stated else 1)
        # What is still a guess has no readings to go by.
        move.is_guessed &= error.min() >= MOST_LEFT and not move.is_stated
        remainder.add(move, -1)
    baselines, sizes, errors = _fit(moves, remainder, None)
    for move, size, error in zip(moves, sizes, errors, strict=True):
        if not move.is_stated:
            remainder.add(move, 1)
            is_conserved = move.shares[0] < 0 and abs(move.shares @ size) < 0.01 * size[0]
            move.doubt = float((error.min() if is_conserved else error[0]) / size[0])
            _resize(move, size, is_conserved)
            remainder.add(move, -1)
    return baselines


def _fit(
    moves: list[Move], remainder: Remainder, named: list[int] | None
) -> tuple[dict[int, np.ndarray], list[np.ndarray], list[np.ndarray]]:
    """The baselines, and by move each leg's size and its standard error, as multiples of its present size.

    named: how many of each move's legs are in the remainder already; the rest are on trial. If None, all are, and
        load is conserved wherever it nearly is.
    """
    firsts = np.cumsum([0, *(len(move.columns) for move in moves)])
    legs_at: dict[int, list[tuple[int, Move, float]]] = defaultdict(list)
    for move, first in zip(moves, firsts, strict=False):
        for place, column in enumerate(move.columns.tolist()):
            legs_at[column].append((first + place, move, move.shares[place]))
    # The busiest first, so that the workers finish together.
    legs_at = dict(sorted(legs_at.items(), key=lambda item: -len(item[1])))
    jobs = [(remainder.sites[c], remainder.series[c], [leg[1:] for leg in legs]) for c, legs in legs_at.items()]
    spans = dict(zip(legs_at, parallel_map(_spans, jobs, "Sizing"), strict=True))
    numbers = {column: np.array([leg[0] for leg in legs]) for column, legs in legs_at.items()}
    # Each unknown is a leg's change, as a share of its present size.
    order = np.argsort(np.concatenate(list(numbers.values())))
    blocks = [each.information for each in spans.values()]
    score = np.concatenate([each.score for each in spans.values()])[order]
    counts = named or np.diff(firsts)
    on_trial = np.concatenate([np.arange(len(move.shares)) >= n for move, n in zip(moves, counts, strict=True)])
    prior = np.where(on_trial, (0.5 / TRIED_SHARE) ** 2, np.concatenate([_prior_variance(move) for move in moves]))
    information = sparse.csc_array(sparse.block_diag(blocks, "csr")[order][:, order] + sparse.diags_array(1 / prior))
    variances = np.concatenate(
        [
            np.linalg.inv(block + np.diag(1 / prior[own])).diagonal()
            for block, own in zip(blocks, numbers.values(), strict=True)
        ]
    )[order]
    shares = np.concatenate([move.shares for move in moves])
    balance = sparse.csr_array((shares, np.arange(len(shares)), firsts))
    lost = -balance @ (1 + np.atleast_1d(spsolve(information, score)))
    is_conserved = lost < np.maximum(CONSERVED_SHARE, CONSERVED_ERRORS * np.sqrt(balance**2 @ variances))
    is_conserved &= np.array([move.shares[0] < 0 and len(move.shares) > 1 and not move.is_stated for move in moves])
    is_conserved &= named is None
    tied = balance[np.flatnonzero(is_conserved)] / CONSERVED_TO
    change = np.atleast_1d(spsolve(sparse.csc_array(information + tied.T @ tied), score - tied.T @ tied.sum(axis=1)))
    change = np.where(on_trial, change, np.maximum(change, LEAST_SIZE - 1))
    baselines = {
        column: np.interp(
            np.arange(len(remainder.series[column])),
            each.middles,
            each.baseline @ np.r_[1, -change[numbers[column]]],
        ).astype("float32")
        for column, each in (spans.items() if named is None else ())
    }
    return baselines, np.split(change + ~on_trial, firsts[1:-1]), np.split(np.sqrt(variances), firsts[1:-1])


def _prior_variance(move: Move) -> np.ndarray:
    """A small leg is the less sure, for its size."""
    doubt = GUESS_DOUBT if move.is_guessed else 1e-4 if move.is_stated else PRIOR_WIDTH * move.doubt
    return np.asarray(doubt**2 / np.abs(move.shares))


def _resize(move: Move, factors: np.ndarray, is_conserved: bool) -> None:
    legs = move.shares * factors
    size, gained = (-legs[0] if legs[0] < 0 else legs.sum()), legs[legs > 0].sum()
    move.shares = np.where(legs < 0, -1, legs / (gained if is_conserved else max(gained, size)))
    move.full = move.full * np.float32(size)


def _spans(job: tuple[Site, np.ndarray, list[tuple[Move, float]]]) -> _Spans:
    site, series, legs = job
    length, known = len(series), np.isfinite(series)
    edges = np.unique([edge for move, _ in legs for edge in (move.start, move.end) if edge < length])
    # Cuts that would fall beyond the next edge are that edge's business.
    room = np.diff(edges, prepend=-np.inf, append=np.inf)[:, None] / 2
    near = [(edges[:, None] - CUTS)[room[:-1] >= CUTS], (edges[:, None] + CUTS)[room[1:] >= CUTS], edges]
    cuts = np.unique(np.clip(np.concatenate([*near, np.arange(0, length, LONGEST_SPAN)]), 0, length - 1))
    # The half-hours at an edge are part switched.
    known[np.clip(edges[:, None] + np.arange(-CUTS[0], CUTS[0]), 0, length - 1)] = False
    counts = np.add.reduceat(known, cuts, dtype=int)
    stops, is_read = np.r_[cuts[1:], length], counts > 0
    is_read[0] |= not is_read.any()

    bounds = np.r_[cuts, length]

    def means(values: np.ndarray, first: int = 0) -> np.ndarray:
        totals = running_totals(np.where(known[first : first + len(values)], values, 0))
        return np.asarray(np.diff(totals.take(bounds - first, mode="clip")) / np.maximum(counts, 1))

    levels, daily = means(series), daily_means(np.where(known, series, np.nan))
    for span in np.flatnonzero(counts > 6 * DAY):
        # A shift that nobody found would move a mean.
        days = daily[-(-cuts[span] // DAY) : stops[span] // DAY]
        levels[span] = median(days[np.isfinite(days)].tolist() or [levels[span]])
    effects = np.column_stack([means(move.mw * share / site.usual[move.rows], move.rows.start) for move, share in legs])
    middles, levels, effects, counts = (
        each[is_read] for each in ((cuts + stops) / 2, levels, effects, np.maximum(counts, 1))
    )
    apart, variances = np.abs(np.subtract.outer(middles, middles, dtype="f4")), _wander_variances(series, daily)
    temporary = effects[:, [not move.is_permanent for move, _ in legs]]
    moved = temporary @ temporary.T
    baseline, drifting = np.zeros((2, len(levels), len(levels)), "float32")
    blur = np.add.outer(counts, counts, dtype="float32") / 8
    for lasting, variance, drift in np.array([LASTING, variances, DRIFT], "float32").T[::-1]:
        # A span's mean keeps only part of a wander that is briefer than the span.
        kept = (1 + counts / (2.5 * lasting)).astype("float32") ** -0.5
        # Without a floor, the far corners hold numbers so small that the processor slows tenfold.
        correlation = np.exp(np.maximum(-apart / (lasting + blur), -40)) * np.outer(kept, kept)
        drifting += drift**2 * correlation
        baseline += variance * (lasting > LASTING[0]) * correlation
    covariance = baseline + drifting * moved + variances[0] * correlation
    kept = (1 + counts / (2.5 * LASTING[-1])) ** -0.5
    level = np.float64(site.load) ** 2
    covariance += level + np.diag(0.05 * (covariance.diagonal() - variances[-1] * kept**2) + LEAST_NOISE_MW**2)
    covariance += np.diag(_excess_variance(levels, covariance + PRIOR_WIDTH**2 * 0.01 * effects @ effects.T))
    pulls = np.linalg.solve(covariance, np.column_stack([levels, effects]))
    return _Spans(middles, effects.T @ pulls[:, 1:], effects.T @ pulls[:, 0], (baseline + level) @ pulls)


def _excess_variance(levels: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """A span that its neighbours cannot predict holds something else, and is trusted less."""
    excess = np.empty(len(levels))
    for first in range(0, len(levels), 2 * NEIGHBOURING_SPANS):
        near = slice(max(first - NEIGHBOURING_SPANS, 0), first + 3 * NEIGHBOURING_SPANS)
        weights = np.linalg.inv(covariance[near, near])
        surprise = (weights @ levels[near]) ** 2 / weights.diagonal()
        excess[first : near.stop] = (np.maximum(surprise / 4 - 1, 0) / weights.diagonal())[first - near.start :]
    return excess


def _wander_variances(series: np.ndarray, daily: np.ndarray) -> np.ndarray:
    """By `LASTING`, from how much more the residual changes over each time than over the one before."""
    changes = [series[4:] - series[:-4], *(daily[days:] - daily[:-days] for days in (1, 7, 45, 300))]
    hours, *days = (
        typical_size(each[np.isfinite(each)]) ** 2 / 2 if np.isfinite(each).any() else 0 for each in changes
    )
    least = 0.1 * max(days[0], hours / 4) + LEAST_NOISE_MW**2
    return np.maximum([0.7 * hours, 1.5 * days[0], *np.diff(np.maximum.accumulate(days))], least)
