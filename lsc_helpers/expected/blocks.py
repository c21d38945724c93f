"""Nearby substations in blocks of bounded size, so that no work grows with the square of the fleet."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components, reverse_cuthill_mckee

# With fewer, starting them costs more than it saves.
READINGS_FOR_PROCESSES = 1_000_000


def split_fleet(linked: Sequence[np.ndarray], most: int, among: np.ndarray | None = None) -> list[np.ndarray]:
    """Blocks of at most `most` columns, from `among` or from all. Linked substations are kept together."""

    def halve(columns: np.ndarray) -> list[np.ndarray]:
        if len(columns) <= most:
            return [np.sort(columns)]
        first, second = np.array_split(columns[reverse_cuthill_mckee(_graph(columns, linked), symmetric_mode=True)], 2)
        return halve(first) + halve(second)

    return halve(np.arange(len(linked)) if among is None else among)


def split_islands(blocks: list[np.ndarray], linked: Sequence[np.ndarray]) -> list[np.ndarray]:
    """The blocks cut again between the parts of the network that no chain of links joins."""
    _, island = connected_components(_graph(np.arange(len(linked)), linked), directed=False)
    return [block[island[block] == each] for block in blocks for each in np.unique(island[block])]


def is_worth_processes(readings: int) -> bool:
    return readings > READINGS_FOR_PROCESSES


def _graph(columns: np.ndarray, linked: Sequence[np.ndarray]) -> csr_array:
    place = {column: position for position, column in enumerate(columns)}
    pairs = [(place[a], place[b]) for a in columns for b in [a, *linked[a]] if b in place]
    return coo_array((np.ones(len(pairs)), np.transpose(pairs))).tocsr()


def with_neighbours(columns: np.ndarray, linked: Sequence[np.ndarray]) -> np.ndarray:
    """The columns, followed by those outside them that they are linked to."""
    return np.r_[columns, np.setdiff1d(np.concatenate([linked[column] for column in columns]), columns)].astype(int)
