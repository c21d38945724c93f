"""What a labeller says about one card."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

Visibility = Literal["conserved", "one_sided", "not_visible", "unassessable"]
Confidence = Literal["low", "medium", "high"]


@dataclass(frozen=True)
class Label:
    """Positions are rows and columns of `study.power`. Everything after `confidence` is given only when visible.

    start, end: the transfer is on rows [start, end), give or take `uncertainty` stamps at each.
    donor: None if it is not metered.
    receivers: each metered receiver's share of the moved load.
    moved_mw: the 10th, 50th and 90th percentiles.
    """

    visibility: Visibility
    confidence: Confidence = "medium"
    start: int = 0
    end: int = 0
    uncertainty: tuple[float, float] = (np.nan, np.nan)
    donor: int | None = None
    receivers: dict[int, float] = field(default_factory=dict)
    moved_mw: tuple[float, ...] = (np.nan, np.nan, np.nan)

    @property
    def visible(self) -> bool:
        return self.visibility in ("conserved", "one_sided")
