"""Search a block of substations for events."""

from dataclasses import dataclass

import numpy as np

from lsc_helpers.expected.blocks import with_neighbours
from lsc_helpers.expected.noise import Covariates, NoiseModel, Site
from lsc_helpers.screening.evidence import weigh_events
from lsc_helpers.screening.neighbourhood import Neighbourhood, Tracks, make_tracks
from lsc_helpers.screening.proposals import propose
from lsc_helpers.screening.table import Table, stack, take


@dataclass(frozen=True)
class Block:
    """All that one worker needs. Sites are numbered within the block, the donors to try first.

    columns: each site's column in the study. linked: each donor's neighbours.
    """

    columns: np.ndarray
    linked: dict[int, np.ndarray]
    sites: dict[int, Site]
    covariates: Covariates


def make_block(noise: NoiseModel, donors: np.ndarray) -> Block:
    columns = with_neighbours(donors, noise.linked)
    place = {column: position for position, column in enumerate(columns)}
    linked = {place[donor]: np.array([place[other] for other in noise.linked[donor]], int) for donor in donors}
    return Block(columns, linked, {place[column]: noise.sites[column] for column in columns}, noise.covariates)


def in_study_columns(table: Table, block: Block) -> Table:
    columns = np.r_[block.columns, -1]
    return table | {name: columns[table[name]] for name in ("seed", "lead", "members")}


def search(block: Block, wanted: np.ndarray | None = None) -> Table:
    """Every proposed event of the block's donors, weighed.

    wanted: sites by stamps. Only events with an edge where it is true for the donor or a neighbour are weighed.
    """
    tracks = {column: make_tracks(site, block.covariates) for column, site in block.sites.items()}
    neighbourhoods = (np.r_[donor, linked] for donor, linked in block.linked.items())
    return stack(search_donor(tracks, columns, block.covariates, wanted) for columns in neighbourhoods)


def search_donor(
    tracks: dict[int, Tracks], columns: np.ndarray, covariates: Covariates, wanted: np.ndarray | None = None
) -> Table:
    """`columns` holds the donor and then its neighbours."""
    around = Neighbourhood([tracks[column] for column in columns], covariates)
    proposals = propose(around)
    if wanted is not None:
        nearby = np.r_[wanted[columns].any(axis=0), False]
        proposals = take(proposals, nearby[proposals["start"]] | nearby[proposals["end"]])
    return weigh_events(around, proposals, columns)
