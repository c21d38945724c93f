"""The real readings that the models are trained on, with the links along which transfers are planted."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from lsc_helpers.expected.noise import fit_noise
from lsc_helpers.expected.peers import most_alike
from lsc_helpers.runtime.errors import LscError
from lsc_helpers.screening.links import as_links, find_links
from lsc_helpers.sources.load import load_study
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import HOUR

DOWNLOADED = Path("data/nz/study.yml")
# A grid exit point is used if it is read this often, has this median load, and is at zero no more often than this.
# The rest are small, or have generation behind them that the published readings show only as zeros.
LEAST_READ, LEAST_MW, MOST_ZERO = 0.99, 1.0, 0.07
NEAREST = 3
# Transfers are planted along links, so with fewer the models would learn that load seldom has a receiver.
LEAST_LINKED, LEAST_LINKED_SHARE = 4, 0.5


def training_study(study_file: Path | None) -> Study:
    """The study, or by default New Zealand's steady points, with links."""
    if study_file is None and not DOWNLOADED.exists():
        raise LscError(f"{DOWNLOADED}: is not there. Run `lsc download-nz {DOWNLOADED.parent}`, or give STUDY=file.")
    study = with_links(load_study(study_file) if study_file else steady_points(load_study(DOWNLOADED)))
    linked = sum(1 for neighbours in study.linked if len(neighbours))
    if linked < max(LEAST_LINKED, LEAST_LINKED_SHARE * len(study.ids)):
        raise LscError(
            f"{study_file or DOWNLOADED}: only {linked} of its {len(study.ids)} substations have a neighbour. Training "
            f"needs at least {LEAST_LINKED}, and half of all. Add links, or leave out `neighbours` to have them found."
        )
    return study


def steady_points(study: Study) -> Study:
    power = study.power
    is_steady = (power.notna().mean() >= LEAST_READ) & (power.median() >= LEAST_MW) & ((power <= 0).mean() <= MOST_ZERO)
    return study.subset(study.ids[is_steady])


def with_links(study: Study) -> Study:
    """Mirror steps show only the few pairs that were switched. Each substation is then also linked to those that stray
    from their calendar most like it does, which share its weather and so are mostly its nearest."""
    links, source = find_links(study)
    if source == "mirror steps":
        residuals = np.array([site.residual for site in fit_noise(study, study.linked, use_peers=False).sites])
        changes = residuals[:, 3 * HOUR :] - residuals[:, : -3 * HOUR]
        alike = most_alike(changes, study.linked, NEAREST)
        pairs = np.array([(own, other) for own, others in enumerate(alike) for other in others], int).reshape(-1, 2)
        links = pd.concat([links, as_links(pairs, study.ids)]).drop_duplicates(ignore_index=True)
    return replace(study, neighbours=links)
