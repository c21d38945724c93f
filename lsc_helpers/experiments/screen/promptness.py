"""How soon a new shift is known: screen a record that ends a few hours after transfers began."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from lsc_helpers.expected.blocks import is_worth_processes
from lsc_helpers.history.screen import screen
from lsc_helpers.runtime.cache import cached
from lsc_helpers.runtime.parallel import parallel_map
from lsc_helpers.screening.screener import fit_screener
from lsc_helpers.shifts.injection import Injection, inject, injected_shifts
from lsc_helpers.shifts.matching import FOUND, ONSET_ONLY, is_found, is_real
from lsc_helpers.shifts.placing import Mix, TransferKind, scatter
from lsc_helpers.shifts.tables import Shifts, concat_shifts, switching
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import HOUR, to_stamps


@cached
def early_looks(
    study: Study, hours: Sequence[int], looks: int, history: int, shares: tuple[float, float], seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`looks` times, screen afresh `history` stamps that end while transfers are each one of `hours` old.

    shares: the bounds of a transfer's share of its donor's load.
    Returns each transfer with `hours` and `found`, and each alarm's age in hours with its `look` and `is_false`.
    """
    history = min(history, len(study.times) * 2 // 3)
    ends = np.random.default_rng(seed).integers(history, len(study.times) + 1, looks)
    look = partial(_look, replace(study, closures=None), screen(study).shifts, history, hours, shares)
    is_large = is_worth_processes(looks * history * len(study.ids))
    transfers, alarms = zip(*parallel_map(look, ends, "Early looks", in_processes=is_large), strict=True)
    return pd.concat(transfers, ignore_index=True), pd.concat(alarms, keys=range(looks), names=["look", None])


def _in_force(study: Study, hours: Sequence[int], shares: tuple[float, float], seed: int) -> list[Injection]:
    """Transfers that last to the record's end and share no substation. Their ages take turns, since many steps at one
    moment would look like a single event across the network."""
    power, chosen, used = study.power.to_numpy(), list[Injection](), set[int]()
    for donor in np.random.default_rng(seed).permutation(len(study.ids)):
        kind = TransferKind(1, (hours[(seed + len(chosen)) % len(hours)] * HOUR,) * 2, shares)
        for each in scatter(power, {donor: study.linked[donor]}, Mix((kind,), len(power), 0, kind), [seed]):
            if each.end == len(power) and used.isdisjoint(each.route.columns):
                chosen.append(each)
                used.update(each.route.columns)
    return chosen


def _look(
    study: Study, hindsight: Shifts, history: int, hours: Sequence[int], shares: tuple[float, float], end: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    recent = study.subset(rows=slice(end - history, end))
    injections = _in_force(recent, hours, shares, end)
    truth = injected_shifts(recent.power, injections)
    readings = pd.DataFrame(inject(recent.power.to_numpy(), injections, study.is_mva), recent.times, study.ids)
    alarms = fit_screener(replace(recent, power=readings)).alarms
    legs = switching(alarms).timed_legs()
    legs = legs.assign(stamp=to_stamps(legs.start, recent.times), column=study.ids.get_indexer(legs.substation))
    # A step that the whole record confirms was in the readings already, so it is no false alarm.
    real = is_real(recent, legs, concat_shifts([truth, hindsight]), int(FOUND.onset_stamps))
    raised = legs.assign(age=(history - legs.stamp) / HOUR, is_false=~real).groupby("id")[["age", "is_false"]].min()
    found = is_found(alarms, truth, recent.times[-1], ONSET_ONLY)
    return truth.events.assign(hours=truth.events.stamps // HOUR, found=found), raised
