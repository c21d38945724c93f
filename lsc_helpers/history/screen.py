"""`screen(study)`: every load shift in a study's readings, and the readings without them."""

import reprlib
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from html import escape
from numbers import Real
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import logit

from lsc_helpers.history.changes import carry_ids
from lsc_helpers.history.decisions import apply_decisions
from lsc_helpers.history.known import with_known
from lsc_helpers.history.moves import NORMAL_80
from lsc_helpers.history.normal import FLAGS, History, switched_power
from lsc_helpers.history.peaks import seasonal_peaks
from lsc_helpers.runtime.errors import LscError
from lsc_helpers.screening.screener import THRESHOLD, Screener, fit_screener, links_noise
from lsc_helpers.shifts.log import UNLOGGED, explaining_closures
from lsc_helpers.shifts.matching import true_pairs
from lsc_helpers.shifts.tables import (
    ANALYST,
    BOTH,
    CUSTOMER,
    KNOWN,
    LEG_TYPES,
    LOG,
    READINGS,
    TRANSFER,
    Shifts,
    among,
    places,
)
from lsc_helpers.sources.load import load_study
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY

LEAST_DAYS = 7
SHIFTS_DISPLAYED = 10
# An edge this recent has too few readings after it to be final.
PROVISIONAL = pd.Timedelta(days=14)
# More readings move every chance a little. A standing alarm is withdrawn only below this, and a settled event
# that raised none is raised only as far above.
STANDING = 0.1
SETTLED = pd.Timedelta(days=365)
# Of an event whose load, once all are sized together, other alarms turn out to account for.
UNSUPPORTED_CHANCE = 0.3
KEPT_STATUSES = ["accepted", "corrected", "permanent", "added"]


@dataclass(frozen=True, repr=False)
class Screen:
    """What the screen found. docs/outputs.md describes every column.

    candidates: every event, ranked. shifts: those that raise an alarm, or that an analyst kept.
    undecided: the candidates before any decision or threshold.
    unplaced: the decisions that fit none of the screen's candidates, each with the reason.
    """

    study: Study
    screener: Screener
    threshold: float
    candidates: Shifts
    shifts: Shifts
    history: History
    unplaced: pd.DataFrame
    undecided: Shifts

    def __repr__(self) -> str:
        return (
            f"Screen of {self.study.name}: {len(self.shifts):,} of {len(self.candidates):,} candidates raise an alarm, "
            f"at a threshold of {self.threshold:.1f}"
        )

    def _repr_html_(self) -> str:
        """JupyterLab's display: the leading shifts, and where the rest is."""
        rows = self.shifts.rows().head(SHIFTS_DISPLAYED).set_index("id")
        rows = rows.assign(receivers=rows.receivers.map(", ".join))
        rows = rows[["start", "end", "donor", "receivers", "moved_mw", "kind", "chance"]]
        table = rows.to_html(float_format="{:.2f}".format).replace("<td>NaT</td>", "<td>in force</td>")
        return (
            f"<p>{escape(repr(self))}.</p>{table if len(rows) else ''}<p>All are in <code>.shifts.rows()</code>, "
            "and the readings without them are in <code>.normal_power</code>.</p>"
        )

    @property
    def links(self) -> pd.DataFrame:
        return self.screener.links

    @cached_property
    def normal_power(self) -> pd.DataFrame:
        """Demand under the normal arrangement of its own day: temporary shifts undone, permanent ones left in."""
        return self._table(self.history.normal.power)

    @cached_property
    def current_power(self) -> pd.DataFrame:
        """Demand as if today's normal arrangement had always held: the time before each permanent shift is restated."""
        return self._table(self.history.current.power)

    @cached_property
    def flags(self) -> pd.DataFrame:
        """Where each value of `normal_power` came from: one of `history.normal.FLAGS`."""
        codes = zip(self.study.ids, self.history.normal.flags, strict=True)
        return pd.DataFrame({name: pd.Categorical.from_codes(own, FLAGS) for name, own in codes}, self.study.times)

    @cached_property
    def expected(self) -> pd.DataFrame:
        """MW that each substation would usually read, at the level that it keeps outside temporary shifts."""
        sites = zip(self.history.sites, self.history.normal.power, strict=True)
        return self._table([site.expected(power) for site, power in sites])

    @cached_property
    def peaks(self) -> pd.DataFrame:
        """By substation and season: the measured, normal and current peak."""
        return seasonal_peaks(self.history)

    @property
    def in_force(self) -> Shifts:
        """What is switched now: the temporary shifts that have not ended by the last reading."""
        events = self.shifts.events
        return self.shifts.where(events.end.isna() & ~events.permanent & (events.kind != CUSTOMER))

    @property
    def switched_power(self) -> pd.DataFrame:
        """The load that normal power puts back, by donor, recipient and half-hour. Outages move none."""
        return switched_power(self.study, self.history.normal.moves)

    def _table(self, values: list[np.ndarray]) -> pd.DataFrame:
        return pd.DataFrame(np.array(values).T, self.study.times, self.study.ids, copy=False)


def screen(
    study: Study | str | Path,
    budget: float | None = None,
    threshold: float | None = None,
    previous: Screen | Shifts | None = None,
) -> Screen:
    """Find the load shifts of a study, or of a study file. By default every likely event is an alarm.

    budget: raise this many alarms per substation-year instead. threshold: or every candidate above this score.
    previous: an earlier result, or its candidates. Their ids are kept, and at the default threshold so are their
        alarms, unless one has become unlikely.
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
    candidates = _with_sources(screener, study)
    candidates = candidates if previous is None else carry_ids(previous, candidates, study)
    if budget is not None:
        scores = np.r_[candidates.events.score, -np.inf]
        threshold = float(scores[min(round(budget * study.substation_years), len(candidates))])
    before = previous.events if previous is not None and threshold is None else None
    undecided = with_known(candidates, study)
    undecided = Shifts(undecided.events.assign(**_context(undecided, study)), undecided.legs)
    return _decided(study, screener, undecided, THRESHOLD if threshold is None else threshold, before)


def revised(result: Screen, threshold: float, wanted: Collection[str] | None = None) -> Screen:
    """The result at this threshold, under the decisions as they now stand. It is quick, as little is sized again.

    wanted: the only substations whose history must follow a new threshold at once. By default all do.
    """
    return _decided(result.study, result.screener, result.undecided, threshold, None, result.history, wanted)


def caught_up(result: Screen, wanted: Collection[str]) -> Screen:
    """With the shifts that `revised` left waiting at these substations sized too."""
    now = result.history
    history = History(result.study, now.noise, now.shifts, now.doubted, now, wanted)
    candidates = _resized(result.candidates, history)
    return replace(result, candidates=candidates, shifts=candidates.where(candidates.events.alarm), history=history)


def _decided(
    study: Study,
    screener: Screener,
    undecided: Shifts,
    threshold: float,
    before: pd.DataFrame | None,
    earlier: History | None = None,
    wanted: Collection[str] | None = None,
) -> Screen:
    candidates, unplaced = apply_decisions(undecided, study)
    candidates = _annotated(candidates, study, threshold, before)
    events = candidates.events
    may_drop = events.alarm & (events.status == "unreviewed") & (events.source != KNOWN) & (threshold == THRESHOLD)
    doubted = set(events.id[may_drop].tolist()) - set([] if before is None else before.id[before.alarm])
    noise = earlier.noise if earlier else links_noise(study, screener.links)
    history = History(study, noise, candidates.where(events.alarm), doubted, earlier, wanted)
    candidates = _resized(candidates, history)
    alarms = candidates.where(candidates.events.alarm)
    return Screen(study, screener, threshold, candidates, alarms, history, unplaced, undecided)


def _context(shifts: Shifts, study: Study) -> pd.DataFrame:
    at_mva_meters = shifts.legs.id[shifts.legs.substation.isin(study.ids[study.is_mva])]
    closure = explaining_closures(shifts, study)
    return pd.DataFrame({"approximate": among(shifts.events.id, at_mva_meters), "closure": closure})


def _with_sources(screener: Screener, study: Study) -> Shifts:
    candidates = screener.with_log
    source = np.full(len(candidates), READINGS, object)
    if study.closures is not None:
        is_blind = candidates.events.id.isin(true_pairs(candidates, screener.alarms, study.times[-1]).found_id)
        is_logged = explaining_closures(candidates, study) != UNLOGGED
        source[is_logged] = np.where(is_blind | (candidates.events.score <= THRESHOLD), BOTH, LOG)[is_logged]
    return Shifts(candidates.events.assign(source=pd.array(source, "str")), candidates.legs)


def _annotated(candidates: Shifts, study: Study, threshold: float, before: pd.DataFrame | None) -> Shifts:
    events = candidates.events
    is_raised = (events.score > threshold) | (events.source == KNOWN)
    if before is not None:
        is_raised |= events.id.isin(before.id[before.alarm]) & (events.chance > STANDING)
        # Only this screen's own earlier verdicts hold an old event back: those have a chance.
        passed_over = before.id[~before.alarm & (before.score <= THRESHOLD)] if "chance" in before else []
        is_settled = events.start < study.times[-1] - SETTLED
        is_raised &= ~(events.id.isin(passed_over) & is_settled & (events.chance < 1 - STANDING))
    is_unreviewed = events.status == "unreviewed"
    alarm = (is_raised & is_unreviewed) | events.status.isin(KEPT_STATUSES)
    is_old = events.end.isna() & (events.start <= study.times[-1] - pd.Timedelta(days=study.permanent_after_days))
    permanent = events.permanent.astype("boolean").fillna(is_old).astype(bool) | (events.status == "permanent")
    # Unless a person says otherwise, a lone step that has not returned may be a customer lost or won.
    is_doubtful = (events.end.isna() & (events.kind != TRANSFER)) | (events.kind == CUSTOMER)
    context = events[["approximate", "closure"]]
    if (is_own := events.source == ANALYST).any():
        own = _context(candidates.where(is_own), study).set_axis(events.index[is_own])
        context = pd.concat([context[~is_own], own])
    events = events.drop(columns=context.columns).assign(
        permanent=permanent,
        **context.astype({"approximate": bool, "closure": "str"}),
        provisional=events.end.fillna(events.start) > study.times[-1] - PROVISIONAL,
        alarm=alarm,
        undone=alarm & ~permanent & ~(is_doubtful & is_unreviewed & (events.source == READINGS)),
    )
    return Shifts(events, candidates.legs)


def _resized(candidates: Shifts, history: History) -> Shifts:
    """The tables with the sizes that the history applies, and each leg's share."""
    events, legs, ids = candidates.events.copy(), candidates.legs, history.study.ids.to_numpy()
    moves = [move for move in history.moves if not move.is_stated]
    names, mw = pd.Index([move.id for move in moves], "str"), np.array([move.mean_mw for move in moves])
    rows, unsupported = places(names, events.id), among(events.id, pd.Index(history.unsupported))
    width = np.sqrt(events.moved_mw_high / events.moved_mw_low).to_numpy()[rows]
    width = np.where(np.isnan(width), np.exp(NORMAL_80 * np.minimum([move.doubt for move in moves], 1)), width)
    events.loc[rows, ["moved_mw", "moved_mw_low", "moved_mw_high"]] = np.column_stack([mw, mw / width, mw * width])
    applied = [
        (move.id, substation, share * size)
        for move, size in zip(moves, mw.tolist(), strict=True)
        for substation, share in zip(ids[move.columns], move.shares.tolist(), strict=True)
    ]
    legs = pd.concat([pd.DataFrame(applied, columns=list(LEG_TYPES)).astype(LEG_TYPES), legs[~among(legs.id, names)]])
    owners = places(legs.id, events.id)
    legs = legs.assign(share=legs.mw.abs() / events.moved_mw.to_numpy()[owners]).iloc[np.argsort(owners, kind="stable")]
    events.loc[rows[[move.shares[0] < 0 < move.shares[-1] for move in moves]], "kind"] = TRANSFER
    events.loc[unsupported, ["alarm", "undone"]] = False
    events.loc[unsupported, ["chance", "score"]] = UNSUPPORTED_CHANCE, logit(UNSUPPORTED_CHANCE)
    return Shifts(events, legs.reset_index(drop=True)).ranked()
