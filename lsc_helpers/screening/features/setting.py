"""An event's size, length and timing, and what the rest of the fleet did then."""

import numpy as np

from lsc_helpers.expected.ramps import GRADUAL, WITH_LEVEL
from lsc_helpers.screening.evidence import Evidence
from lsc_helpers.screening.neighbourhood import Neighbourhood
from lsc_helpers.screening.table import Table
from lsc_helpers.study.time import DAY, HOUR


def setting_features(
    around: Neighbourhood, evidence: Evidence, blur: np.ndarray, usual: np.ndarray, horizon: int
) -> Table:
    """`blur` and `usual` are from `edge_blur` and `usual_during`."""
    spans, mw = evidence.spans, evidence.mw
    ramps, edges = np.array([spans.start_ramp, spans.end_ramp]), np.array([spans.start, spans.last])
    lead_mw, lead_load = evidence.at_lead(evidence.route) * mw, around.loads[evidence.lead]
    fleet_in, fleet_out = around.covariates.fleet_step[edges]
    fleet_step = (fleet_in + np.where(spans.is_open, fleet_in, -fleet_out)) / 2
    usual_in, usual_out = around.members[0].site.usual[edges]
    return {
        "log_share": np.log(mw / evidence.load),
        "log_lead_share": np.log(np.abs(lead_mw) / lead_load + 1e-4),
        "log_days": np.log(np.minimum(spans.length, horizon) / DAY),
        "under_a_day": spans.length < DAY - HOUR,
        "is_open": spans.is_open,
        # The first three ramps are numbered by the hours that they take.
        "ramp_hours": np.where(ramps < WITH_LEVEL, ramps, 0).sum(axis=0),
        "edges_by_level": np.count_nonzero(ramps == WITH_LEVEL, axis=0),
        "gradual_edges": np.count_nonzero(ramps == GRADUAL, axis=0),
        "blurred": np.log1p(blur.max(axis=1)),
        "hourly": around.members[0].edges.is_hourly[spans.start],
        "holiday_edges": np.count_nonzero(around.covariates.holiday[edges], axis=0),
        "fleet_share": fleet_step * lead_load / lead_mw,
        "in_season": 4 * np.log(usual),
        "edge_hours": 2 * np.log(usual_in * usual_out / usual**2),
    }
