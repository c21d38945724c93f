"""Search a block of substations for events."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from lsc_helpers.expected.blocks import with_neighbours
from lsc_helpers.expected.edges import measure_edges
from lsc_helpers.expected.noise import Covariates, NoiseModel, Site
from lsc_helpers.expected.scales import LEAST_SIZE
from lsc_helpers.screening.logged import logged_proposals
from lsc_helpers.screening.models import Network
from lsc_helpers.screening.neighbourhood import Neighbourhood, Tracks
from lsc_helpers.screening.proposals import propose
from lsc_helpers.screening.rules import odds_at_logged_times
from lsc_helpers.screening.selection import LEAST_ODDS, select
from lsc_helpers.screening.table import Table, stack, take
from lsc_helpers.screening.weighing import weigh_events

FIRST_ROUND, SECOND_ROUND = 0, 1
# The block of a proposal that the log made. It belongs to no search, so it yields to either round's events.
NO_BLOCK = -1
# The first round keeps the events above these log-odds. Those down to the second compete with them for their steps.
SURE_ODDS, RIVAL_ODDS = 0.7, -3.3
# An edge that is less than this share larger than the other is put down to drift, and not to another stage.
LEAST_LEFT = 0.15
# With this share of an edge left, an event is plainly one stage of several.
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

    def members(self, donor: int) -> list[int]:
        return [donor, *self.linked[donor]]


def make_block(noise: NoiseModel, donors: np.ndarray, spans: pd.DataFrame | None = None) -> Block:
    columns = with_neighbours(donors, noise.linked)
    place = {column: position for position, column in enumerate(columns)}
    linked = {place[donor]: np.array([place[other] for other in noise.linked[donor]], int) for donor in donors}
    logged = {}
    if spans is not None:
        for column, rows in spans[spans.column.isin(donors) & (spans.start > 0)].groupby("column"):
            logged[place[column]] = rows[["start", "end"]].to_numpy()
    return Block(columns, linked, {place[column]: noise.sites[column] for column in columns}, noise.covariates, logged)


def search(block: Block, horizon: int, ranker: Network | None, rounds: int = 2) -> Table:
    """The block's proposed events, weighed. `horizon` is the most stamps that a temporary one lasts.

    Training has no ranker at first, and then gets every proposal of a single round.
    """
    tracks = {place: make_tracks(site, block.covariates) for place, site in block.sites.items()}
    if ranker is None:
        return _from_readings(block, _neighbourhoods(block, tracks), horizon)
    return search_tracks(block, tracks, horizon, ranker, rounds)


def make_tracks(site: Site, covariates: Covariates) -> Tracks:
    return Tracks(site, measure_edges(site, covariates.slot))


def search_tracks(block: Block, tracks: dict[int, Tracks], horizon: int, ranker: Network, rounds: int = 2) -> Table:
    """The first round keeps the sure events that end. The second searches what is left without them, where they no
    longer hide their neighbours or bend the levels. Rows also have `columns.SEARCHED`."""
    searched, parts = int(block.columns[0]), []
    if rounds > 1:
        plain = _from_readings(block, _neighbourhoods(block, tracks), horizon, at_a_glance=True)
        sure = _sure(_marked(plain, ranker(plain), searched, FIRST_ROUND), len(block.covariates.slot))
        _take_out(block, tracks, sure)
        parts.append(sure)
    arounds = _neighbourhoods(block, tracks)
    proposals = _from_readings(block, arounds, horizon)
    # It goes first, since the stack has the columns of its first part.
    parts.insert(0, _marked(proposals, ranker(proposals), searched, SECOND_ROUND))
    if block.logged:
        logged = _from_log(block, arounds, horizon)
        parts.append(_marked(logged, odds_at_logged_times(logged), NO_BLOCK, SECOND_ROUND))
    return stack(parts)


def _marked(table: Table, odds: np.ndarray, block: int, search_round: int) -> Table:
    """The rows that are worth keeping."""
    marks = {"block": block, "round": search_round, "at_log": block == NO_BLOCK}
    table = (
        table | {"first_odds": odds, "odds": odds} | {name: np.full(len(odds), mark) for name, mark in marks.items()}
    )
    return take(table, odds > LEAST_ODDS)


def _sure(proposals: Table, length: int) -> Table:
    """The chosen events that are likely, have ended, and have two sharp edges."""
    chosen = select(take(proposals, proposals["odds"] > RIVAL_ODDS), length, len(proposals["odds"]))
    return take(chosen, (chosen["odds"] > SURE_ODDS) & (chosen["end"] < length) & (chosen["gradual_edges"] == 0))


def _take_out(block: Block, tracks: dict[int, Tracks], sure: Table) -> None:
    """Replace the tracks, one at a time to save memory, by those without the sure events."""
    spans, smaller_edge = np.column_stack([sure["start"], sure["end"]]), sure["edge_mw"].min(axis=1, keepdims=True)
    left = 1 - smaller_edge / np.maximum(sure["edge_mw"], LEAST_SIZE)
    left = np.where(left > LEAST_LEFT, np.minimum(left, 1), 0)
    # A stage's first estimate lies between its two edges, but only the smaller edge is all its own.
    own_part = np.where(left.max(axis=1) > PLAIN_STAGE, np.minimum(sure["onset_size"], sure["return_size"]), 1)
    mw = sure["legs"] / sure["usual"][:, None] * own_part[:, None]
    for place, own in tracks.items():
        rows, legs = np.nonzero(sure["members"] == block.columns[place])
        tracks[place] = own.without(spans[rows], mw[rows, legs], left[rows])


def _neighbourhoods(block: Block, tracks: dict[int, Tracks]) -> dict[int, Neighbourhood]:
    return {
        donor: Neighbourhood([tracks[place] for place in block.members(donor)], block.covariates)
        for donor in block.linked
    }


def _from_readings(block: Block, arounds: dict[int, Neighbourhood], horizon: int, at_a_glance: bool = False) -> Table:
    return stack(
        weigh_events(around, propose(around, horizon, at_a_glance), block.columns[block.members(donor)], horizon)
        for donor, around in arounds.items()
    )


def _from_log(block: Block, arounds: dict[int, Neighbourhood], horizon: int) -> Table:
    return stack(
        weigh_events(arounds[donor], logged_proposals(spans), block.columns[block.members(donor)], horizon)
        for donor, spans in block.logged.items()
    )
