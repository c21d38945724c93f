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

from lsc_helpers.history.bridge import peak_bridge
from lsc_helpers.history.decisions import apply_decisions
from lsc_helpers.history.farms import generation_table
from lsc_helpers.history.identity import like_pairs
from lsc_helpers.history.known import with_known
from lsc_helpers.history.lasting.tables import growth_table, project_stages, project_table
from lsc_helpers.history.listing import as_applied, meters_and_closures, with_alarms, with_sources
from lsc_helpers.history.memory import from_listing, read_memory, recalled, to_remember
from lsc_helpers.history.normal import History
from lsc_helpers.history.peaks import seasonal_peaks
from lsc_helpers.history.restored import FLAGS
from lsc_helpers.history.signing import find_peak, record_peak, with_signatures
from lsc_helpers.history.switched import switched_power
from lsc_helpers.runtime.errors import LscError, suggestion
from lsc_helpers.screening.explanation import explain
from lsc_helpers.screening.screener import THRESHOLD, Screener, fit_screener, links_noise
from lsc_helpers.screening.table import take
from lsc_helpers.shifts.tables import CUSTOMER, SCALING, Shifts, places
from lsc_helpers.sources.load import load_study
from lsc_helpers.study.model import UNSEARCHED, Study
from lsc_helpers.study.time import DAY

LEAST_DAYS = 7
SHIFTS_DISPLAYED = 10


@dataclass(frozen=True, repr=False)
class Screen:
    """What the screen found. docs/outputs.md describes every column.

    candidates: every event, ranked. shifts: those that raise an alarm, or that an analyst kept.
    undecided: the candidates before any decision or threshold.
    unplaced: the decisions that fit none of the screen's candidates, each with the reason.
    memory: what a later run should remember of this one.
    """

    study: Study
    screener: Screener
    threshold: float
    candidates: Shifts
    shifts: Shifts
    history: History
    unplaced: pd.DataFrame
    undecided: Shifts
    memory: Shifts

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
        """Where each value of `normal_power` came from: one of `history.restored.FLAGS`."""
        codes = zip(self.study.ids, self.history.normal.flags, strict=True)
        return pd.DataFrame({name: pd.Categorical.from_codes(own, FLAGS) for name, own in codes}, self.study.times)

    @cached_property
    def expected(self) -> pd.DataFrame:
        """MW that each substation would usually read, at the level that it keeps outside temporary shifts."""
        sites = zip(self.history.sites, self.history.normal.power, strict=True)
        return self._table([site.expected(power) for site, power in sites])

    @cached_property
    def _unsigned_peaks(self) -> pd.DataFrame:
        return seasonal_peaks(self.history)

    @property
    def peaks(self) -> pd.DataFrame:
        """By substation and season: the measured, normal and current peak, and any reason to look at it."""
        return with_signatures(self._unsigned_peaks, self.study)

    @property
    def bridge(self) -> pd.DataFrame:
        """For each peak, the steps from the highest reading to the current peak."""
        return peak_bridge(self.history, self.peaks)

    def sign_peak(
        self,
        substation: str,
        year: str | int,
        season: str | None = None,
        mw: float | None = None,
        note: str = "",
        author: str | None = None,
    ) -> None:
        """Accept a current peak, or set it to `mw` for the reason in `note`. It is kept in decisions.csv."""
        record_peak(self.study, find_peak(self.peaks, substation, year, season), mw, note, author)

    @cached_property
    def projects(self) -> Shifts:
        """The lasting changes that current power restates. Each runs from its first stage to its last."""
        return project_table(self.history.lasting.projects, self.history.lasting.ids, self.study)

    @cached_property
    def stages(self) -> pd.DataFrame:
        """For each stage of each project, the MW that each substation gained."""
        return project_stages(self.history.lasting.projects, self.history.lasting.ids, self.study)

    @cached_property
    def growth(self) -> pd.DataFrame:
        """Each substation's underlying growth a year, in current power."""
        return growth_table(self.history.lasting.levels, self.study)

    @cached_property
    def generation(self) -> pd.DataFrame:
        """Each substation's estimated solar and wind capacity."""
        return generation_table(self.study, self.history.sites)

    @property
    def in_force(self) -> Shifts:
        """What is switched now: the temporary shifts that have not ended by the last reading."""
        events = self.shifts.events
        is_open = events.end.isna() & ~events.permanent & ~events.kind.isin([CUSTOMER, SCALING])
        restated = [name for project in self.history.lasting.projects for name in project.shifts]
        return self.shifts.where(is_open & ~events.id.isin(restated))

    @property
    def switched_power(self) -> pd.DataFrame:
        """The load that normal power puts back, by donor, recipient and half-hour. Meters' errors move none."""
        not_load = set(self.shifts.events.id[self.shifts.events.kind == SCALING])
        return switched_power(
            self.study,
            [move for move in self.history.normal.moves if move.id not in not_load and not move.is_generation],
        )

    def explain(self, shift_id: str) -> pd.DataFrame:
        """Why a candidate got its score: what stepped, the path to the score, and each feature, weightiest first.

        `ranker` and `calibrator` are the log-odds that each model would lose if that feature alone were average.
        """
        ids = self.candidates.events.id
        if shift_id not in set(ids):
            raise LscError(f"There is no candidate '{shift_id}'. {suggestion(shift_id, ids)}")
        as_found = self.undecided.where(self.undecided.events.id == shift_id)
        found_ids = like_pairs(as_found, self.screener.with_log, self.study).later
        if found_ids.empty:
            raise LscError(f"The screen did not find '{shift_id}'. It is a known transfer, or an analyst's.")
        row = places(found_ids[:1], pd.Index(self.screener.table["id"]))
        if row[0] < 0:
            raise LscError(f"No model scored '{shift_id}'. It was found as days on which its donor lacks a farm.")
        return explain(take(self.screener.table, row), self.study.ids)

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
    previous: an earlier result, or its candidates, to go by in the place of the study's memory. Their ids are kept,
        and so are their alarms, unless one has become unlikely.
    """
    _check_alarm_setting(budget, threshold)
    study = _screenable(study)
    memory = _memory(previous, study)
    screener = fit_screener(study)
    found = recalled(with_sources(screener, study), memory, study)
    if budget is not None:
        ranked = np.r_[np.sort(found.events.standing)[::-1], -np.inf]
        threshold = float(ranked[min(round(budget * study.substation_years), len(found))])
    undecided = with_known(found, study)
    undecided = Shifts(undecided.events.assign(**meters_and_closures(undecided, study)), undecided.legs)
    return _decided(study, screener, to_remember(found), undecided, THRESHOLD if threshold is None else threshold)


def _memory(previous: Screen | Shifts | None, study: Study) -> Shifts | None:
    if previous is None:
        return read_memory(study)
    if isinstance(previous, Screen):
        return previous.memory
    if isinstance(previous, Shifts) and "alarm" in previous.events:
        return from_listing(previous)
    raise LscError("`previous` is not an earlier result. Give what `screen` returned, or its `candidates`.")


def _check_alarm_setting(budget: float | None, threshold: float | None) -> None:
    for name, value in {"budget": budget, "threshold": threshold}.items():
        if isinstance(value, bool) or not isinstance(value, Real | None):
            raise LscError(f"The {name} is {reprlib.repr(value)}, which is not a number. Give one, as in {name}=3.")
    if budget is not None and threshold is not None:
        raise LscError("Give an alarm budget or a threshold, not both.")
    if budget is not None and not 0 <= budget < np.inf:
        raise LscError(f"The alarm budget is {budget}. Give alarms per substation-year, as a number from 0 up.")
    if threshold is not None and np.isnan(threshold):
        raise LscError("The threshold is not a number. Give a score, such as 0.")


def _screenable(study: Study | str | Path) -> Study:
    study = load_study(study) if isinstance(study, str | Path) else study
    if not isinstance(study, Study):
        raise LscError(
            f"`screen` takes a study or the path of a study file, not a {type(study).__name__}. For readings in a "
            "DataFrame, call `screen(make_study(power, timezone))`."
        )
    if (study.tiers == UNSEARCHED).all():
        raise LscError("Every meter of this study is a generator, so there is no load to move. Check their `role`.")
    if (most := study.power.count().max()) < LEAST_DAYS * DAY:
        raise LscError(
            f"The screen needs {LEAST_DAYS} days of usable readings at a substation, and the most is {most / DAY:.1f}. "
            "Gaps and stuck meters do not count; `lsc check` lists them."
        )
    return study


def revised(result: Screen, threshold: float, wanted: Collection[str] | None = None) -> Screen:
    """The result at this threshold, under the decisions as they now stand. It is quick, as little is sized again.

    wanted: the only substations whose history must follow a new threshold at once. By default all do.
    """
    return _decided(result.study, result.screener, result.memory, result.undecided, threshold, result.history, wanted)


def caught_up(result: Screen, wanted: Collection[str]) -> Screen:
    """With the shifts that `revised` left waiting at these substations sized too."""
    now = result.history
    history = History(result.study, now.noise, now.candidates, now, wanted)
    candidates = as_applied(result.candidates, history)
    return replace(result, candidates=candidates, shifts=candidates.where(candidates.events.alarm), history=history)


def _decided(
    study: Study,
    screener: Screener,
    memory: Shifts,
    undecided: Shifts,
    threshold: float,
    earlier: History | None = None,
    wanted: Collection[str] | None = None,
) -> Screen:
    candidates, unplaced = apply_decisions(undecided, study)
    candidates = with_alarms(candidates, study, threshold)
    noise = earlier.noise if earlier else links_noise(study, screener.links)
    history = History(study, noise, candidates, earlier, wanted)
    candidates = as_applied(candidates, history)
    alarms = candidates.where(candidates.events.alarm)
    return Screen(study, screener, threshold, candidates, alarms, history, unplaced, undecided, memory)
