"""How clear an event's two edges are, and how well its substations agree."""

import numpy as np

from lsc_helpers.screening.evidence import Evidence
from lsc_helpers.screening.neighbourhood import Neighbourhood
from lsc_helpers.screening.pairing import size_tolerance
from lsc_helpers.screening.routes import Step, along_route
from lsc_helpers.screening.table import Table


def edge_features(around: Neighbourhood, evidence: Evidence, onset: Step, back: Step) -> Table:
    """`onset` and `back` are the moved MW that each edge alone gives."""
    mw, route, lead, tails = evidence.mw, evidence.route, evidence.lead, around.tails
    member_z, member_edge, direction = evidence.member_z, evidence.member_edge, evidence.direction
    allowed = np.sqrt(onset.error**2 + back.error**2 + (size_tolerance(evidence.spans.length) * mw) ** 2)
    lead_edge = evidence.at_lead(member_edge)
    lead_mw = np.minimum(
        evidence.at_lead(evidence.onset.mw) * direction, evidence.at_lead(evidence.back.mw) * direction
    )
    to_unmetered, from_unmetered = evidence.chances[:, 0], evidence.chances[:, -1]
    both_metered = (1 - to_unmetered - from_unmetered).clip(0)
    should_not_follow_lead = route * direction[:, None] <= 0
    return {
        "evidence": evidence.log_factor,
        "joint_z": along_route(evidence.edges, route, around.inverse_correlation).z,
        "weaker_edge": np.minimum(onset.z, back.z),
        "stronger_edge": np.maximum(onset.z, back.z),
        "edge_mismatch": np.abs(onset.mw - back.mw) / allowed,
        "onset_size": onset.mw / mw,
        "return_size": back.mw / mw,
        "lead_edge": lead_edge,
        "edge_over_tail": lead_edge / tails.monthly_z[lead],
        "mw_over_tail": lead_mw / tails.monthly_mw[lead],
        "tail_z": tails.monthly_z[lead],
        "weekly_z": tails.weekly_z[lead],
        "donor_z": member_z[:, 0],
        "donor_edge": member_edge[:, 0],
        "second_z": _second_largest(np.where(evidence.on_route, member_z, 0)),
        "second_edge": _second_largest(np.where(evidence.on_route, member_edge, 0)),
        "receiver_odds": np.log(both_metered + 1e-6) - np.log(to_unmetered + from_unmetered + 1e-6),
        "gains_alone": evidence.gains_alone,
        "misfit": np.abs((evidence.step.mw - route * mw[:, None]) / evidence.step.error).max(axis=1),
        "same_way": np.where(should_not_follow_lead, evidence.step.z * direction[:, None], 0).max(axis=1),
    }


def _second_largest(by_member: np.ndarray) -> np.ndarray:
    """A zero is added to each row, so that a substation with no neighbours has one."""
    return np.sort(np.pad(by_member, ((0, 0), (0, 1))), axis=1)[:, -2]
