"""How much of a planted distortion is left in the restored history."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from lsc_helpers.history.screen import screen
from lsc_helpers.shifts.injection import Injection, inject, injected_shifts
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY, HOUR


def restoration_errors(study: Study, injections: Sequence[Injection]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """What planting the transfers adds to the readings, and what it adds to normal power once all is screened afresh.

    Both are MW, as differences from the study as it is, so that its real shifts cancel out.
    """
    planted = pd.DataFrame(inject(study.power.to_numpy(), injections, study.is_mva), study.times, study.ids)
    study = replace(study, memory=None)
    left = screen(replace(study, power=planted)).normal_power - screen(study).normal_power
    return planted - study.power, left.where(study.power.notna())


def errors_by_transfer(injections: Sequence[Injection], planted: pd.DataFrame, left: pd.DataFrame) -> pd.DataFrame:
    """Each transfer's truth with `planted_mwh` and `left_mwh`, at its substations from a day before to a day after.

    Where transfers overlap, the shorter one is charged.
    """
    owner = np.zeros(planted.shape, int)
    for place, each in sorted(enumerate(injections, start=1), key=lambda pair: pair[1].start - pair[1].end):
        owner[max(each.start - DAY, 0) : each.end + DAY, each.route.columns] = place
    mwh = {
        name: np.bincount(owner.ravel(), mw.abs().fillna(0).to_numpy().ravel(), len(injections) + 1)[1:] / HOUR
        for name, mw in {"planted_mwh": planted, "left_mwh": left}.items()
    }
    return injected_shifts(planted, injections).events.assign(**mwh)
