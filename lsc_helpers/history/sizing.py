"""Size all shifts together: one least-squares problem over every leg, against each substation's level.

Each substation's spans say something about its legs, and conservation ties the legs of one shift to each other. So a
shift is sized by its edges where it stands alone, and by how far the level is from normal where shifts crowd.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from lsc_helpers.history.moves import Move, Remainder, legs_by_column
from lsc_helpers.history.spans import fit_spans
from lsc_helpers.study.time import HOUR

# The first sizes came from the same readings, so their errors are widened this many times.
PRIOR_WIDTH = 2.5
# The SD of a stated size and of a guessed one, as shares of it; and the most that may be left for it to count as read.
STATED_DOUBT, GUESS_DOUBT, MOST_LEFT = 1e-4, 25.0, 3.0
# What receivers do not gain is put down to noise if it is under this share, or this many standard errors.
CONSERVED_SHARE, CONSERVED_ERRORS = 0.12, 2.0
# The SD to which such a shift is then made to balance, and the imbalance under which it counts as balanced.
CONSERVED_TO, BALANCED = 3e-4, 0.01
# No leg shrinks below this share of its size, and no receiver is named for less.
LEAST_SIZE = 0.05
# A neighbour is tried at this share, with this prior SD, and is named if it has this many standard errors.
TRIED_SHARE, TRIED_DOUBT, NAMING_ERRORS = 0.01, 0.5, 4.0
SAME_TIME = 6 * HOUR


class _Sizes(NamedTuple):
    """By leg of one move: its fitted size and standard error, as multiples of its present size."""

    size: np.ndarray
    error: np.ndarray


class _Problem:
    """The normal equations. Each unknown is a leg's change, as a share of its present size, in the moves' order.

    on_trial: by leg, those that are only being tried, and so are not in the remainder yet.
    """

    def __init__(self, moves: list[Move], remainder: Remainder, on_trial: np.ndarray) -> None:
        self.moves, self.on_trial = moves, on_trial
        self.firsts = np.cumsum([0, *(len(move.columns) for move in moves)])
        legs_at = legs_by_column(moves)
        self.fits = remainder.by_column(
            lambda column: fit_spans(remainder.sites[column], remainder.steadied(column), legs_at[column]),
            list(legs_at),
        )
        columns = np.concatenate([move.columns for move in moves])
        self.unknowns_at = {column: np.flatnonzero(columns == column) for column in legs_at}

        prior = np.concatenate([_prior_variance(move) for move in moves])
        prior = np.where(on_trial, (TRIED_DOUBT / TRIED_SHARE) ** 2, prior)
        order = np.argsort(np.concatenate(list(self.unknowns_at.values())))
        from_readings = sparse.block_diag([fit.information for fit in self.fits.values()], "csr")[order][:, order]
        self.information = sparse.csc_array(from_readings + sparse.diags_array(1 / prior))
        self.score = np.concatenate([fit.score for fit in self.fits.values()])[order]
        self.variances = np.empty(len(columns))
        for column, own in self.unknowns_at.items():
            self.variances[own] = np.linalg.inv(self.fits[column].information + np.diag(1 / prior[own])).diagonal()

    def free_changes(self) -> np.ndarray:
        return np.atleast_1d(spsolve(self.information, self.score))

    def conserving_changes(self) -> np.ndarray:
        """With load conserved wherever it nearly is."""
        shares = np.concatenate([move.shares for move in self.moves])
        balance = sparse.csr_array((shares, np.arange(len(shares)), self.firsts))
        lost = -balance @ (1 + self.free_changes())
        is_near = lost < np.maximum(CONSERVED_SHARE, CONSERVED_ERRORS * np.sqrt(balance**2 @ self.variances))
        may_balance = [move.has_donor and len(move.shares) > 1 and not move.is_stated for move in self.moves]
        tied = balance[np.flatnonzero(is_near & may_balance)] / CONSERVED_TO
        information = sparse.csc_array(self.information + tied.T @ tied)
        return np.atleast_1d(spsolve(information, self.score - tied.T @ tied.sum(axis=1)))

    def bounded(self, changes: np.ndarray) -> np.ndarray:
        return np.where(self.on_trial, changes, np.maximum(changes, LEAST_SIZE - 1))

    def sizes(self, changes: np.ndarray) -> list[_Sizes]:
        sizes, cuts = np.where(self.on_trial, changes, 1 + changes), self.firsts[1:-1]
        return list(map(_Sizes, np.split(sizes, cuts), np.split(np.sqrt(self.variances), cuts)))

    def baselines(self, changes: np.ndarray, length: int) -> dict[int, np.ndarray]:
        found = {}
        for column, fit in self.fits.items():
            by_span = fit.baseline @ np.r_[1, -changes[self.unknowns_at[column]]]
            found[column] = np.interp(np.arange(length), fit.middles, by_span).astype("float32")
        return found


def size_together(moves: list[Move], remainder: Remainder, linked: Sequence[np.ndarray]) -> dict[int, np.ndarray]:
    """Resize the moves and their shares in place. Returns each substation's baseline by stamp."""
    _complete_routes(moves, remainder, linked)
    problem = _Problem(moves, remainder, np.zeros(sum(len(move.columns) for move in moves), bool))
    changes = problem.bounded(problem.conserving_changes())
    for move, (size, error) in zip(moves, problem.sizes(changes), strict=True):
        if not move.is_stated:
            with remainder.changing(move):
                is_conserved = move.has_donor and abs(move.shares @ size) < BALANCED * size[0]
                move.doubt = float((error.min() if is_conserved else error[0]) / size[0])
                _resize(move, size, is_conserved)
    return problem.baselines(changes, len(remainder.sites[0].power))


def _complete_routes(moves: list[Move], remainder: Remainder, linked: Sequence[np.ndarray]) -> None:
    """A first fit tries each donor's other neighbours for the load that its receivers do not account for. Weeks of
    levels can show a receiver that two edges did not. It also gives a size to each move that has only a guess."""
    trials = _with_neighbours_on_trial(moves, linked)
    on_trial = [np.arange(len(trial.columns)) >= len(move.columns) for move, trial in zip(moves, trials, strict=True)]
    problem = _Problem(trials, remainder, np.concatenate(on_trial))
    fitted = problem.sizes(problem.bounded(problem.free_changes()))
    for move, trial, is_tried, (size, error) in zip(moves, trials, on_trial, fitted, strict=True):
        gained, unexplained = size * trial.shares, -move.shares.sum()
        is_named = is_tried & (size > NAMING_ERRORS * error) & (gained > LEAST_SIZE)
        is_named &= gained < unexplained + NAMING_ERRORS * error * TRIED_SHARE
        is_kept = is_named | ~is_tried
        with remainder.changing(move):
            move.columns, move.shares = trial.columns[is_kept], np.where(is_named, gained, trial.shares)[is_kept]
            if move.is_guessed:
                _replace_guess(move, size, error)


def _with_neighbours_on_trial(moves: list[Move], linked: Sequence[np.ndarray]) -> list[Move]:
    edges_at: dict[int, list[int]] = defaultdict(list)
    for move in moves:
        for column in move.columns.tolist():
            edges_at[column] += [move.start, move.end]
    trials = []
    for move in moves:
        free = []
        if move.is_found and move.has_donor and -move.shares.sum() > CONSERVED_SHARE:
            # A neighbour that switches at the same time is already explained, and could not be told apart.
            neighbours = linked[move.columns[0]]
            free = [each for each in neighbours if all(abs(edge - move.start) > SAME_TIME for edge in edges_at[each])]
        columns, shares = np.r_[move.columns, free].astype(int), np.r_[move.shares, np.full(len(free), TRIED_SHARE)]
        trials.append(replace(move, columns=columns, shares=shares))
    return trials


def _replace_guess(move: Move, size: np.ndarray, error: np.ndarray) -> None:
    """A stated size stays, and only its shares change. What is still a guess afterwards has no readings to go by."""
    is_read = error.min() < MOST_LEFT
    if is_read:
        with move.keeping_stated_size():
            _resize(move, np.maximum(size, LEAST_SIZE), move.is_stated and move.has_donor)
    move.is_guessed = not (is_read or move.is_stated)


def _prior_variance(move: Move) -> np.ndarray:
    """By leg. A small leg is the less sure, for its size."""
    if move.is_guessed:
        doubt = GUESS_DOUBT
    elif move.is_stated:
        doubt = STATED_DOUBT
    else:
        doubt = PRIOR_WIDTH * move.doubt
    return np.asarray(doubt**2 / np.abs(move.shares))


def _resize(move: Move, factors: np.ndarray, is_conserved: bool) -> None:
    legs = move.shares * factors
    moved, gained = (-legs[0] if legs[0] < 0 else legs.sum()), legs[legs > 0].sum()
    move.shares = np.where(legs < 0, -1, legs / (gained if is_conserved else max(gained, moved)))
    move.full = move.full * np.float32(moved)
