"""Nearby substations in blocks of bounded size, so that no work grows with the square of the fleet."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import reverse_cuthill_mckee


def split_fleet(linked: Sequence[np.ndarray], most: int) -> list[np.ndarray]:
    """Blocks of at most `most` columns, cut from an ordering that keeps linked substations together."""

    def halve(columns: np.ndarray) -> list[np.ndarray]:
        if len(columns) <= most:
            return [np.sort(columns)]
        place = {column: position for position, column in enumerate(columns)}
        pairs = [(place[a], place[b]) for a in columns for b in [a, *linked[a]] if b in place]
        graph = coo_array((np.ones(len(pairs)), np.transpose(pairs))).tocsr()
        first, second = np.array_split(columns[reverse_cuthill_mckee(graph, symmetric_mode=True)], 2)
        return halve(first) + halve(second)

    return halve(np.arange(len(linked)))


def with_neighbours(columns: np.ndarray, linked: Sequence[np.ndarray]) -> np.ndarray:
    """The columns, followed by those outside them that they are linked to."""
    return np.r_[columns, np.setdiff1d(np.concatenate([linked[column] for column in columns]), columns)].astype(int)
