"""Search a block of substations for events."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from lsc_helpers.expected.blocks import with_neighbours
from lsc_helpers.expected.edges import measure_edges
from lsc_helpers.expected.noise import Covariates, NoiseModel, Site
from lsc_helpers.screening.evidence import weigh_events
from lsc_helpers.screening.logged import logged_odds, logged_proposals
from lsc_helpers.screening.models import Network
from lsc_helpers.screening.neighbourhood import Neighbourhood, Tracks
from lsc_helpers.screening.proposals import propose
from lsc_helpers.screening.selection import LEAST_ODDS, select
from lsc_helpers.screening.table import Table, stack, take

SURE_ODDS = 0.7
# An edge that is less than this share larger than the other is put down to drift, and not to another stage.
LEAST_LEFT = 0.15
PLAIN_STAGE = 0.3


@dataclass(frozen=True)
class Block:
    """All that one worker needs. Sites are numbered within the block, the donors to try first.

    columns: each site's column in the study. linked: each donor's neighbours.
    logged: the start and end of each closure, for the donors that have any.
    """

    columns: np.ndarray
    linked: dict[int, np.ndarray]
    sites: dict[int, Site]
    covariates: Covariates
    logged: dict[int, np.ndarray]


def make_block(noise: NoiseModel, donors: np.ndarray, spans: pd.DataFrame | None = None) -> Block:
    columns = with_neighbours(donors, noise.linked)
    place = {column: position for position, column in enumerate(columns)}
    linked = {place[donor]: np.array([place[other] for other in noise.linked[donor]], int) for donor in donors}
    own = () if spans is None else spans[spans.column.isin(donors) & (spans.start > 0)].groupby("column")
    logged = {place[column]: rows[["start", "end"]].to_numpy() for column, rows in own}
    return Block(columns, linked, {place[column]: noise.sites[column] for column in columns}, noise.covariates, logged)


def search(block: Block, horizon: int, ranker: Network | None, rounds: int = 2) -> Table:
    """The block's proposed events, weighed. `horizon` is the most stamps that a temporary one lasts."""
    tracks = {place: make_tracks(site, block.covariates) for place, site in block.sites.items()}
    return search_tracks(block, tracks, horizon, ranker, rounds) if ranker else _propose(block, tracks, horizon)


def make_tracks(site: Site, covariates: Covariates) -> Tracks:
    return Tracks(site, measure_edges(site, covariates.slot))


def search_tracks(block: Block, tracks: dict[int, Tracks], horizon: int, ranker: Network, rounds: int = 2) -> Table:
    """The first round keeps the sure events that end. The second searches what is left without them, where they no
    longer hide their neighbours or bend the levels.

    Rows also have the ranker's `odds`, `round` (0 if kept by the first, else 1), `block` (the first donor's column),
    and `at_log`, which marks those that the log proposed. They have no block, so they yield to either round's.
    """

    def marked(table: Table, odds: np.ndarray, at_log: bool = False) -> Table:
        marks = {"round": 1, "block": -1 if at_log else block.columns[0], "at_log": at_log}
        table = table | {"odds": odds} | {name: np.full(len(odds), mark) for name, mark in marks.items()}
        return take(table, odds > LEAST_ODDS)

    length, parts = len(block.covariates.slot), []
    if rounds > 1:
        proposals = _propose(block, tracks, horizon, at_a_glance=True)
        first = marked(proposals, ranker(proposals))
        sure = select(take(first, first["odds"] > SURE_ODDS - 4), length, len(first["odds"]))
        sure = take(sure, (sure["odds"] > SURE_ODDS) & (sure["end"] < length) & (sure["gradual"] == 0))
        _peel(block, tracks, sure)
        parts.append(sure | {"round": 0 * sure["round"]})
    proposals = _propose(block, tracks, horizon)
    parts.insert(0, marked(proposals, ranker(proposals)))
    if block.logged:
        proposals = _propose(block, tracks, horizon, at_log=True)
        parts.append(marked(proposals, logged_odds(proposals), at_log=True))
    return stack(parts)


def _peel(block: Block, tracks: dict[int, Tracks], sure: Table) -> None:
    """Replace the tracks, one at a time to save memory, by those without the sure events."""
    spans, smaller = np.column_stack([sure["start"], sure["end"]]), sure["edge_mw"].min(axis=1, keepdims=True)
    left = 1 - smaller / np.maximum(sure["edge_mw"], 1e-6)
    left = np.where(left > LEAST_LEFT, np.minimum(left, 1), 0)
    # A stage's first estimate lies between its two edges.
    mw = (
        sure["legs"]
        / np.exp(sure["in_season"] / 4)[:, None]
        * np.where(left.max(axis=1) > PLAIN_STAGE, np.minimum(sure["onset_size"], sure["return_size"]), 1)[:, None]
    )
    for place, own in tracks.items():
        rows, legs = np.nonzero(sure["members"] == block.columns[place])
        tracks[place] = own.without(spans[rows], mw[rows, legs], left[rows])


def _propose(
    block: Block, tracks: dict[int, Tracks], horizon: int, at_log: bool = False, at_a_glance: bool = False
) -> Table:
    tables = []
    for donor in block.logged if at_log else block.linked:
        places = [donor, *block.linked[donor]]
        around = Neighbourhood([tracks[place] for place in places], block.covariates)
        proposals = logged_proposals(block.logged[donor]) if at_log else propose(around, horizon, at_a_glance)
        tables.append(weigh_events(around, proposals, block.columns[places], horizon))
    return stack(tables)
