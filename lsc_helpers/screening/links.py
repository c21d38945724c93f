"""Which substations can exchange load: as given, from coordinates, or learnt from mirror steps."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from scipy.special import pdtrc

from lsc_helpers.expected.blocks import is_worth_processes
from lsc_helpers.expected.edges import ANY_RAMP, measure_edges, notable, tail_size
from lsc_helpers.expected.noise import Site, fit_noise
from lsc_helpers.runtime.parallel import parallel_map
from lsc_helpers.study.model import Study

NEAREST = 4
MOST_LINKS = 12
MIRROR_UNITS = 4.5
LEAST_MIRROR_RATIO = 0.2
# Steps bunch at certain hours, so they coincide more often than if they fell at random.
BUNCHING = 3
FALSE_LINKS_PER_SUBSTATION = 0.2
MOST_STEPS_AT_ONCE = 30


def find_links(study: Study) -> tuple[pd.DataFrame, str]:
    """Columns a and b, and where they came from: "given", "coordinates" or "mirror steps"."""
    if study.neighbours is not None:
        return study.neighbours, "given"
    if study.substations[["latitude", "longitude"]].notna().all(axis=None):
        pairs, source = _nearest_pairs(study.substations), "coordinates"
    else:
        pairs, source = _mirror_pairs(study), "mirror steps"
    pairs = np.unique(np.sort(pairs[pairs[:, 0] != pairs[:, 1]], axis=1), axis=0)
    return pd.DataFrame({"a": study.ids[pairs[:, 0]], "b": study.ids[pairs[:, 1]]}), source


def bounded(linked: Sequence[np.ndarray]) -> list[np.ndarray]:
    """At most `MOST_LINKS` receivers per donor. A hub keeps the neighbours that have the fewest other links."""
    degree = np.array([len(columns) for columns in linked])
    return [np.sort(columns[np.argsort(degree[columns], kind="stable")[:MOST_LINKS]]) for columns in linked]


def _nearest_pairs(substations: pd.DataFrame) -> np.ndarray:
    latitude, longitude = np.radians(substations[["latitude", "longitude"]].to_numpy().T)
    places = np.column_stack(
        [np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)]
    )
    nearest = KDTree(places).query(places, min(NEAREST + 1, len(places)))[1].reshape(len(places), -1)
    return np.column_stack([np.repeat(np.arange(len(places)), nearest.shape[1]), nearest.ravel()])


def _mirror_pairs(study: Study) -> np.ndarray:
    """Pairs whose large steps are opposite, simultaneous and alike in size more often than chance allows."""
    noise = fit_noise(study, study.linked, use_peers=False)
    jobs = [(site, noise.covariates.slot) for site in noise.sites]
    found = parallel_map(_large_steps, jobs, "Learning links", in_processes=is_worth_processes(study.power.size))
    steps = pd.concat(list(found), keys=range(len(jobs)), names=["column"])
    steps = steps.reset_index("column")
    counts = np.bincount(steps.column, minlength=len(jobs))
    steps = steps[steps.groupby("stamp").column.transform("size") <= MOST_STEPS_AT_ONCE]
    rises = pd.concat(
        [steps[steps.mw > 0].assign(stamp=lambda rise, slip=slip: rise.stamp + slip) for slip in (-1, 0, 1)]
    )
    both = steps[steps.mw < 0].merge(rises, on="stamp")
    sizes = np.sort(both[["mw_x", "mw_y"]].abs().to_numpy(), axis=1)
    columns = np.sort(both[["column_x", "column_y"]].to_numpy(int), axis=1)[
        sizes[:, 0] > LEAST_MIRROR_RATIO * sizes[:, 1]
    ]
    pairs, mirrors = np.unique(columns, axis=0, return_counts=True)
    by_chance = BUNCHING * 1.5 * counts[pairs].prod(axis=1) / len(study.times)
    return np.asarray(pairs[(mirrors >= 2) & (pdtrc(mirrors - 1, by_chance) * len(jobs) < FALSE_LINKS_PER_SUBSTATION)])


def _large_steps(job: tuple[Site, np.ndarray]) -> pd.DataFrame:
    site, slot = job
    edges = measure_edges(site, slot)
    size = np.abs(edges.strongest())
    at = notable(size, reach=4)
    at = at[size[at] > max(MIRROR_UNITS, 0.6 * tail_size(size[at], edges.known.sum(), a_year=30))]
    return pd.DataFrame({"stamp": at, "mw": (edges.z * edges.error)[ANY_RAMP, at] * site.usual[at]})
