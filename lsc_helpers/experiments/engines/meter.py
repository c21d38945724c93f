"""How a meter sees an engine. An MVA meter gives the magnitude of the flow, so reverse flow folds."""

import numpy as np
from numpy.typing import ArrayLike

# The reactive power that never goes away, from the published model.
REACTIVE_FLOOR_MVA = 0.14


def active_power(readings: np.ndarray, reactive: float | np.ndarray | None) -> np.ndarray:
    """MW behind each reading, without its sign on an MVA meter. `reactive` is None for a signed MW meter."""
    return readings if reactive is None else np.sqrt(np.maximum(readings**2 - reactive**2, 0))


def reading(flow: np.ndarray, reactive: float | np.ndarray | None) -> np.ndarray:
    """What the meter shows for a signed flow in MW."""
    return flow if reactive is None else np.hypot(flow, reactive)


def usable(readings: ArrayLike) -> np.ndarray:
    """Readings with exact zeros as gaps. They mark a fault or a whole substation's transfer, never an engine."""
    values = np.asarray(readings, float)
    return np.where(values == 0, np.nan, values)
