"""`screen(study)`: every load shift in a study's readings, and the readings without them."""

import reprlib
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from html import escape
from numbers import Real
from pathlib import Path

import numpy as np
import pandas as pd

from lsc_helpers.history import normal
from lsc_helpers.history.changes import carry_ids
from lsc_helpers.history.decisions import apply_decisions
from lsc_helpers.runtime.errors import LscError
from lsc_helpers.screening.screener import Screener, fit_screener
from lsc_helpers.shifts.log import explaining_closures
from lsc_helpers.shifts.tables import TRANSFER, Shifts, among
from lsc_helpers.sources.load import load_study
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY

LEAST_DAYS = 7
SHIFTS_DISPLAYED = 10
# An edge this recent has too few readings after it to be final.
PROVISIONAL = pd.Timedelta(days=14)
# Each refit moves scores a little. A standing alarm is withdrawn only this far below the threshold.
HYSTERESIS = 2.0
KEPT_STATUSES = ["accepted", "corrected", "permanent", "added"]


@dataclass(frozen=True, repr=False)
class Screen:
    """What the screen found. docs/outputs.md describes every column.

    candidates: every event, ranked. shifts: those that raise an alarm, or that an analyst kept.
    """

    study: Study
    screener: Screener
    threshold: float
    candidates: Shifts
    shifts: Shifts

    def __repr__(self) -> str:
        return (
            f"Screen of {self.study.name}: {len(self.shifts):,} of {len(self.candidates):,} candidates raise an alarm, "
            f"at a threshold of {self.threshold:.1f}"
        )

    def _repr_html_(self) -> str:
        """JupyterLab's display: the leading shifts, and where the rest is."""
        rows = self.shifts.rows().head(SHIFTS_DISPLAYED).set_index("id")
        rows = rows.assign(receivers=rows.receivers.map(", ".join))
        rows = rows[["start", "end", "donor", "receivers", "moved_mw", "kind", "score"]]
        table = rows.to_html(float_format="{:.2f}".format).replace("<td>NaT</td>", "<td>in force</td>")
        return (
            f"<p>{escape(repr(self))}.</p>{table if len(rows) else ''}<p>All are in <code>.shifts.rows()</code>, "
            "and the readings without them are in <code>.normal_power</code>.</p>"
        )

    @property
    def links(self) -> pd.DataFrame:
        return self.screener.links

    @cached_property
    def expected(self) -> pd.DataFrame:
        """MW that each substation would usually read, learnt from the times outside its shifts."""
        return normal.expected_outside(self.study, self.shifts.where(self.shifts.events.undone))

    @cached_property
    def _loads(self) -> list[normal.Moved]:
        return normal.moved_loads(self.study, self.expected, self.shifts.where(self.shifts.events.undone))

    @cached_property
    def _undone(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        return normal.undo(self.study, self._loads)

    @property
    def normal_power(self) -> pd.DataFrame:
        """The readings as they would have been with no shift."""
        return self._undone[0]

    @cached_property
    def flags(self) -> pd.DataFrame:
        """Whether each value of `normal_power` is "measured", "corrected" or "missing"."""
        codes = self._undone[1]
        columns = {
            name: pd.Categorical.from_codes(column, normal.FLAGS, validate=False) for name, column in codes.items()
        }
        return pd.DataFrame(columns, codes.index)

    @property
    def switched_power(self) -> pd.DataFrame:
        """The moved load by donor, recipient and half-hour. Outages move none."""
        return normal.switched_power(self.study, [load for load in self._loads if not load.is_fault])


def screen(
    study: Study | str | Path,
    budget: float | None = None,
    threshold: float | None = None,
    previous: Screen | Shifts | None = None,
) -> Screen:
    """Find the load shifts of a study, or of a study file. By default the alarm threshold follows the evidence.

    budget: raise this many alarms per substation-year instead. threshold: or every candidate above this score.
    previous: an earlier result, or its candidates. Their ids are kept, and at the default threshold so are their
        alarms, unless a score has fallen well below it.
    """
    for name, value in {"budget": budget, "threshold": threshold}.items():
        if isinstance(value, bool) or not isinstance(value, Real | None):
            raise LscError(f"The {name} is {reprlib.repr(value)}, which is not a number. Give one, as in {name}=3.")
    previous = previous.candidates if isinstance(previous, Screen) else previous
    if previous is not None and not (isinstance(previous, Shifts) and "alarm" in previous.events):
        raise LscError("`previous` is not an earlier result. Give what `screen` returned, or its `candidates`.")
    if budget is not None and threshold is not None:
        raise LscError("Give an alarm budget or a threshold, not both.")
    if budget is not None and not 0 <= budget < np.inf:
        raise LscError(f"The alarm budget is {budget}. Give alarms per substation-year, as a number from 0 up.")
    if threshold is not None and np.isnan(threshold):
        raise LscError("The threshold is not a number. Give a score, such as 0.")
    study = load_study(study) if isinstance(study, str | Path) else study
    if not isinstance(study, Study):
        raise LscError(
            f"`screen` takes a study or the path of a study file, not a {type(study).__name__}. For readings in a "
            "DataFrame, call `screen(make_study(power, timezone))`."
        )
    if (most := study.power.count().max()) < LEAST_DAYS * DAY:
        raise LscError(
            f"The screen needs {LEAST_DAYS} days of usable readings at a substation, and the most is {most / DAY:.1f}. "
            "Gaps and stuck meters do not count; `lsc check` lists them."
        )
    screener = fit_screener(study)
    candidates = screener.candidates if previous is None else carry_ids(previous, screener.candidates, study)
    if budget is not None:
        scores = np.r_[candidates.events.score, -np.inf]
        threshold = float(scores[min(round(budget * study.substation_years), len(candidates))])
    standing = [] if previous is None or threshold is not None else previous.events.id[previous.events.alarm]
    threshold = screener.threshold if threshold is None else threshold
    candidates = _annotated(apply_decisions(candidates, study), study, threshold, standing)
    return Screen(study, screener, threshold, candidates, candidates.where(candidates.events.alarm))


def _annotated(candidates: Shifts, study: Study, threshold: float, standing: Collection[str] = ()) -> Shifts:
    events, legs = candidates.events, candidates.legs
    is_raised = events.score > threshold - HYSTERESIS * events.id.isin(standing)
    alarm = (is_raised & (events.status == "unreviewed")) | events.status.isin(KEPT_STATUSES)
    # A lone step that never returns may be a lost customer, unless an analyst says otherwise.
    may_be_for_good = events.end.isna() & (events.kind != TRANSFER) & (events.status == "unreviewed")
    events = events.assign(
        approximate=among(events.id, legs.id[legs.substation.isin(study.ids[study.is_mva])]),
        closure=explaining_closures(candidates, study),
        provisional=events.end.fillna(events.start) > study.times[-1] - PROVISIONAL,
        alarm=alarm,
        undone=alarm & ~may_be_for_good & (events.status != "permanent"),
    )
    return Shifts(events, legs.assign(share=legs.mw.abs() / legs.id.map(events.set_index("id").moved_mw).astype(float)))
