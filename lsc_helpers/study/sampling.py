"""A connected sample of a large fleet, for experiments that need not see all of it."""

import numpy as np

from lsc_helpers.study.model import Study


def sample_substations(study: Study, most: int, seed: int = 0) -> Study:
    """The study itself if it has at most `most` substations, or else linked clusters grown from random roots."""
    if len(study.ids) <= most:
        return study
    chosen: dict[int, None] = {}
    for root in np.random.default_rng(seed).permutation(len(study.ids)):
        waiting = [root]
        while waiting and len(chosen) < most:
            column = int(waiting.pop(0))
            if column not in chosen:
                chosen[column] = None
                waiting.extend(study.linked[column])
    return study.subset(study.ids[sorted(chosen)])
