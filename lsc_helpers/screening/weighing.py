"""Turn one donor's proposals into weighed events: who took part, how much moved, and the features for the models."""

import numpy as np

from lsc_helpers.screening.evidence import Evidence, edge_blur, gather_evidence, moved_at_edges, usual_during
from lsc_helpers.screening.features.edges import edge_features
from lsc_helpers.screening.features.levels import level_features
from lsc_helpers.screening.features.own_load import own_load_features
from lsc_helpers.screening.features.rivals import rival_features
from lsc_helpers.screening.features.setting import setting_features
from lsc_helpers.screening.neighbourhood import Neighbourhood
from lsc_helpers.screening.routes import route_table
from lsc_helpers.screening.table import Table

MOST_RECEIVERS = 4
UNMETERED = -1
# A receiver is named if it is this likely to be one, and steps the right way by this many standard errors.
NAMING_CHANCE, NAMING_UNITS = 0.65, 1
# A receiver whose step is this clear is given that step, and not its share of the route.
OWN_SIZE_UNITS = 4


def weigh_events(around: Neighbourhood, proposals: Table, columns: np.ndarray, horizon: int) -> Table:
    """A table of `columns.WEIGHED` and `columns.RANKER_FEATURES`. `columns` are the members' columns in the study."""
    evidence = gather_evidence(around, proposals)
    spans = evidence.spans
    onset, back = moved_at_edges(around, evidence)
    blur, usual = edge_blur(around, evidence), usual_during(around, spans)
    features = {
        **{name: proposals[name] for name in ("pair_fit", "pair_margin", "hours_prominence", "day_prominence")},
        **edge_features(around, evidence, onset, back),
        **setting_features(around, evidence, blur, usual, horizon),
        **level_features(around, evidence, horizon),
        **rival_features(around, evidence),
        **own_load_features(around, evidence),
    }
    # An open event has no return, so the level that it has held stands in for one.
    last_mw = np.where(spans.is_open, np.clip(features["held"], 0, 1) * onset.mw, back.mw)
    members, legs, leg_z = _legs(evidence, columns)
    return {
        "start": spans.start,
        "end": spans.end,
        "mw": evidence.mw * usual,
        "edge_mw": np.column_stack([onset.mw, last_mw]).astype("float32"),
        "edge_z": np.column_stack([onset.z, back.z]).astype("float32"),
        "usual": usual.astype("float32"),
        "blur": blur,
        "lead": columns[evidence.lead],
        "members": members,
        "has_receiver": members[:, 1] != UNMETERED,
        "legs": (legs * usual[:, None]).astype("float32"),
        "leg_z": leg_z.astype("float32"),
        **{name: np.asarray(values, "float32") for name, values in features.items()},
    }


def _legs(evidence: Evidence, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The donor and then the named receivers, largest first: their columns, their signed MW and their z."""
    routes, _ = route_table(len(columns) - 1)
    receiving_chance, member_z = evidence.chances @ (routes > 0), evidence.member_z
    is_named = (receiving_chance > NAMING_CHANCE) & (member_z > NAMING_UNITS)
    is_named[:, 0] = evidence.gains_alone
    if_it_received = evidence.route * evidence.mw[:, None] / np.maximum(receiving_chance, 1e-6)
    gains = np.where(is_named, np.where(member_z > OWN_SIZE_UNITS, evidence.step.mw, if_it_received), 0)

    # Padding gives every event the same number of legs, however few neighbours its donor has.
    gains, padded_columns = np.pad(gains, ((0, 0), (0, MOST_RECEIVERS))), np.pad(columns, (0, MOST_RECEIVERS))
    largest = np.argsort(-gains, axis=1, kind="stable")[:, :MOST_RECEIVERS]
    gains = np.take_along_axis(gains, largest, axis=1)
    receivers = np.where(gains > 0, padded_columns[largest], UNMETERED)
    donor, lost = np.where(evidence.gains_alone, UNMETERED, columns[0]), np.where(evidence.gains_alone, 0, -evidence.mw)
    receiver_z = np.take_along_axis(np.pad(member_z, ((0, 0), (0, MOST_RECEIVERS))), largest, axis=1)
    members = np.column_stack([donor, receivers])
    z = np.where(members == UNMETERED, 0, np.column_stack([member_z[:, 0], receiver_z]))
    return members, np.column_stack([lost, gains]), z
