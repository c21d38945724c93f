"""Real readings hold transfers that nobody listed. They must not be taught as noise.

The bounds here were set by eye on the New Zealand readings. The labels that they make are model-labelled.
"""

import numpy as np

from lsc_helpers.screening.selection import SAME_EDGE
from lsc_helpers.screening.table import Table


def is_unlisted(table: Table) -> np.ndarray:
    """It is in real readings, and owes nothing to what was planted."""
    return np.asarray(table["is_real"] & ~table["is_planted"] & ~table["is_true"])


def is_unmistakable(table: Table) -> np.ndarray:
    is_mirrored = table["second_edge"] > 4.5
    is_far_beyond_habit = (table["edge_over_tail"] > 1.5) & (table["lead_edge"] > 6) & (table["least_held"] > 0.5)
    is_outage = (table["emptied"] > 0.5) & (table["often_empty"] < 0.15)
    lasts_months = (table["log_days"] > np.log(30)) & (np.minimum(table["month_z"], table["season_z"]) > 3.5)
    is_large_and_held = (table["least_held"] > 0.4) & (table["log_lead_share"] > -2.5)
    return np.asarray(is_mirrored | is_far_beyond_habit | is_outage | (lasts_months & is_large_and_held))


def without_edges_of(table: Table, may_be_real: np.ndarray) -> Table:
    """The table with no unlisted proposal as an example if it shares an edge with one of these, at the same lead."""
    stamps = np.array([table["start"], np.where(table["is_open"], table["start"], table["end"])])
    leads = np.broadcast_to(table["lead"], stamps.shape)
    is_doubted = np.zeros((leads.max(initial=0) + 1, stamps.max(initial=0) + 1), bool)
    chosen = may_be_real & is_unlisted(table)
    for slip in range(-SAME_EDGE, SAME_EDGE + 1):
        is_doubted[leads[:, chosen], np.clip(stamps[:, chosen] + slip, 0, is_doubted.shape[1] - 1)] = True
    shares_an_edge = is_unlisted(table) & is_doubted[leads, stamps].any(axis=0)
    return table | {"is_example": table["is_example"] & ~shares_an_edge}


def with_plain_transfers(table: Table, odds: np.ndarray) -> Table:
    """The real transfers that leave no doubt become examples, since their load has shapes that no injection has."""
    is_mirrored = (table["second_edge"] > 6) & (table["is_open"] == 0) & (table["from_empty"] < 0.5)
    edges_match = np.abs(table["onset_size"] - table["return_size"]) < 0.4
    holds = (np.minimum(table["hours_in"], table["hours_out"]) > 0.6) & (table["inside_off_normal"] > 0.5)
    stands_alone = (np.maximum(table["return_inside"], table["onset_inside"]) < 0.4) & (table["rival_hours"] < 1)
    is_plain = is_unlisted(table) & is_mirrored & edges_match & holds & stands_alone & (odds > -4)
    return table | {"is_right": table["is_right"] | is_plain, "is_example": table["is_example"] | is_plain}
