"""Which substations can exchange load: as given, from coordinates, or learnt from mirror steps."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from scipy.special import pdtrc

from lsc_helpers.expected.blocks import is_worth_processes
from lsc_helpers.expected.edges import NOTABLE_UNITS, measure_edges, tail_size
from lsc_helpers.expected.noise import Site, fit_noise
from lsc_helpers.expected.ramps import ANY_RAMP
from lsc_helpers.expected.smoothing import notable
from lsc_helpers.runtime.parallel import parallel_map
from lsc_helpers.study.model import UNSEARCHED, Study, within_tiers
from lsc_helpers.study.time import HOUR

NEAREST = 4
MOST_LINKS = 12
# A large step has this z, and this share of the z that the substation passes so many times a year.
LARGE_UNITS, LARGE_SHARE_OF_TAIL, TAIL_A_YEAR = 4.5, 0.6, 30
# Mirrored steps are within a stamp of each other, and the smaller is this share of the larger.
SLIPS, LEAST_MIRROR_RATIO = (-1, 0, 1), 0.2
LEAST_MIRRORS = 2
# Steps bunch at certain hours, so they coincide this many times as often as if they fell at random.
BUNCHING = 3
FALSE_LINKS_PER_SUBSTATION = 0.2
# More steps than this at one stamp are the whole fleet's.
MOST_STEPS_AT_ONCE = 30


def find_links(study: Study) -> tuple[pd.DataFrame, str]:
    """Columns a and b, and where they came from: "given", "coordinates" or "mirror steps".

    A substation is always linked to the one that replaces it.
    """
    stated = np.array(study.replacements, int).reshape(-1, 2)
    if study.neighbours is not None:
        unlinked = [pair for pair in stated if pair[1] not in study.linked[pair[0]]]
        more = [as_links(np.array(unlinked), study.ids)] if unlinked else []
        return within_tiers(pd.concat([study.neighbours, *more]), study.tiers, study.ids), "given"
    tiers = [np.flatnonzero(study.tiers == tier) for tier in np.unique(study.tiers) if tier != UNSEARCHED]
    if study.substations.loc[study.tiers != UNSEARCHED, ["latitude", "longitude"]].notna().all(axis=None):
        pairs, source = [tier[_nearest_pairs(study.substations.iloc[tier])] for tier in tiers], "coordinates"
    else:
        pairs, source = [_mirror_pairs(study)], "mirror steps"
    return within_tiers(as_links(np.vstack([*pairs, stated]), study.ids), study.tiers, study.ids), source


def as_links(pairs: np.ndarray, ids: pd.Index) -> pd.DataFrame:
    """Rows of two columns as links, each once."""
    pairs = np.unique(np.sort(pairs[pairs[:, 0] != pairs[:, 1]], axis=1), axis=0)
    return pd.DataFrame({"a": ids[pairs[:, 0]], "b": ids[pairs[:, 1]]})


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
    jobs = [(noise.sites[column], noise.covariates.slot) for column in noise.searched]
    found = parallel_map(_large_steps, jobs, "Learning links", in_processes=is_worth_processes(study.power.size))
    steps = pd.concat(list(found), keys=range(len(jobs)), names=["column"]).reset_index("column")
    counts = np.bincount(steps.column, minlength=len(jobs))
    pairs, mirrors = np.unique(_mirrored_columns(steps), axis=0, return_counts=True)
    # Half of the steps that coincide are opposite.
    expected = BUNCHING * len(SLIPS) / 2 * counts[pairs].prod(axis=1) / len(study.times)
    false_links = pdtrc(mirrors - 1, expected) * len(jobs)
    return np.asarray(noise.searched[pairs[(mirrors >= LEAST_MIRRORS) & (false_links < FALSE_LINKS_PER_SUBSTATION)]])


def _mirrored_columns(steps: pd.DataFrame) -> np.ndarray:
    """The two substations of each fall and rise that mirror each other, in order."""
    steps = steps[steps.groupby("stamp").column.transform("size") <= MOST_STEPS_AT_ONCE]
    falls, rises = steps[steps.mw < 0], steps[steps.mw > 0]
    slipped = pd.concat([rises.assign(stamp=rises.stamp + slip) for slip in SLIPS])
    both = falls.merge(slipped, on="stamp", suffixes=("_fall", "_rise"))
    smaller, larger = np.sort(both[["mw_fall", "mw_rise"]].abs().to_numpy(), axis=1).T
    columns = np.sort(both[["column_fall", "column_rise"]].to_numpy(int), axis=1)
    return np.asarray(columns[smaller > LEAST_MIRROR_RATIO * larger])


def _large_steps(job: tuple[Site, np.ndarray]) -> pd.DataFrame:
    site, slot = job
    edges = measure_edges(site, slot)
    size = np.abs(edges.strongest())
    stamps = notable(size, NOTABLE_UNITS, reach=2 * HOUR)
    tail = tail_size(size[stamps], edges.known.sum(), TAIL_A_YEAR)
    stamps = stamps[size[stamps] > max(LARGE_UNITS, LARGE_SHARE_OF_TAIL * tail)]
    return pd.DataFrame({"stamp": stamps, "mw": (edges.z * edges.error)[ANY_RAMP, stamps] * site.usual[stamps]})
