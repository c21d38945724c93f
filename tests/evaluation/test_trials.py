from dataclasses import replace

import numpy as np

from lsc_helpers.evaluation.trials import run_trials
from lsc_helpers.shifts.injection import Route, injected_shifts, make_injection
from lsc_helpers.shifts.tables import make_shifts


def test_each_transfer_gets_each_arms_score_from_its_own_world(small_study):
    power, rng = small_study.power.to_numpy(), np.random.default_rng(0)
    early, late = (make_injection(rng, power, Route(0), start, start + 48, 0.2) for start in (100, 900))

    def detect(injections):
        first = injected_shifts(small_study.power, injections[:1])
        return {"first": replace(first, events=first.events.assign(score=2.0)), "blind": make_shifts()}

    truth, scores = run_trials(small_study, [[early, late], [], [late]], detect)
    assert truth.events.id.tolist() == ["world0-1", "world0-2", "world2-1"]
    assert scores.to_dict("list") == {"first": [2, -np.inf, 2], "blind": [-np.inf] * 3}
