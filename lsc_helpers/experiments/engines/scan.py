"""Look for an engine at every substation of a study."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

from lsc_helpers.expected.fit import fit_expected
from lsc_helpers.expected.models import Ridge
from lsc_helpers.expected.splits import InSample
from lsc_helpers.experiments.engines.background import usual_day
from lsc_helpers.experiments.engines.detection import MOST_UNITS, Detection, nothing_found, week_parts
from lsc_helpers.experiments.engines.fit import Fit, whole_fit
from lsc_helpers.experiments.engines.meter import REACTIVE_FLOOR_MVA, active_power, usable
from lsc_helpers.experiments.engines.model import Series
from lsc_helpers.experiments.engines.starts import large_steps
from lsc_helpers.experiments.engines.verdicts import ENGINE, FLAG_CHANCE, LEAST_READINGS, engine_unit, judge_months
from lsc_helpers.runtime.cache import cached
from lsc_helpers.runtime.folders import replacing_together
from lsc_helpers.runtime.outputs import write_csv
from lsc_helpers.runtime.parallel import parallel_map
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import HOUR, month_numbers

SUNDAY = 6
RIDGE_PENALTY = 30.0
SMOOTHING_STAMPS = 2


@dataclass(frozen=True)
class Finding:
    """One substation: every flag, a verdict for each UTC month, and which stamps lie in months judged "engine"."""

    detection: Detection
    months: pd.DataFrame
    trusted: np.ndarray


@dataclass(frozen=True)
class Scan:
    """running: time, substation, units and mw of each flagged half-hour in a trusted month. months: the verdicts."""

    running: pd.DataFrame
    months: pd.DataFrame

    def summary(self) -> str:
        found = self.months[self.months.verdict == ENGINE].groupby("substation", sort=False).unit_mw
        lines = [f"Substations with an engine: {found.ngroups:,} of {self.months.substation.nunique():,}."]
        lines += [f"  {name}: units of {sizes.iloc[0]:.2f} MW; months trusted: {len(sizes)}" for name, sizes in found]
        verdicts = ", ".join(f"{count:,} {verdict}" for verdict, count in self.months.verdict.value_counts().items())
        return "\n".join([*lines, f"Verdicts by substation and month: {verdicts}."])

    def write(self, folder: Path) -> None:
        with replacing_together(folder) as scratch:
            write_csv(self.running, scratch("engines.csv"))
            write_csv(self.months, scratch("engine_months.csv"))


def find_engine(study: Study, column: int = 0) -> Finding:
    """Our model at one substation."""
    folds, calendar = bool(study.is_mva[column]), study.calendar
    flow = active_power(usable(study.power.iloc[:, column]), REACTIVE_FLOOR_MVA if folds else None)
    weekday = np.where(calendar.holiday, SUNDAY, calendar.weekday)
    half_hour = week_parts(calendar.slot, weekday, stamps=1)
    series = Series(flow, folds, week_parts(calendar.slot, weekday, 2 * HOUR))
    steps = large_steps(flow - usual_day(flow, half_hour))
    # One study serves every refit, so that its calendar is built once.
    rest = replace(study, power=pd.DataFrame(index=study.times))

    def expect(demand: np.ndarray) -> np.ndarray:
        """The usual day, and a regression for the rest. That is fitted slot by slot, so its steps are mostly noise."""
        shape = usual_day(demand, half_hour)
        rest.power["rest"] = (demand - shape).astype("float32")
        fitted = fit_expected(rest, Ridge(RIDGE_PENALTY), InSample())
        return shape + gaussian_filter1d(fitted[:, 0, 0], SMOOTHING_STAMPS)

    fit = None
    if np.isfinite(steps.residual).sum() >= LEAST_READINGS and (unit := engine_unit(series, steps)):
        fit = whole_fit(series, steps, *unit, expect)
    detection = _detection(fit) if fit else nothing_found(len(flow))
    _, first_stamps, month_of = np.unique(month_numbers(study.times), return_index=True, return_inverse=True)
    months = judge_months(month_of, steps, detection, fit)
    months.insert(0, "month", study.times[first_stamps].strftime("%Y-%m"))
    return Finding(detection, months, (months.verdict == ENGINE).to_numpy()[month_of])


def find_engines(study: Study) -> Iterator[Finding]:
    """Each substation's finding in turn."""
    return parallel_map(partial(find_engine, study), range(len(study.ids)), "Engines")


@cached
def scan_engines(study: Study) -> Scan:
    return gather(study, find_engines(study))


def gather(study: Study, findings: Iterable[Finding]) -> Scan:
    running, months = [], []
    for name, finding in zip(study.ids, findings, strict=True):
        rows, found = finding.trusted & finding.detection.flagged, finding.detection
        columns = {"time": study.times[rows], "substation": name, "units": found.units[rows], "mw": found.mw[rows]}
        running.append(pd.DataFrame(columns))
        months.append(finding.months.assign(substation=name)[["substation", *finding.months]])
    return Scan(
        pd.concat(running, ignore_index=True).round({"mw": 3}),
        pd.concat(months, ignore_index=True).astype({"flagged_in_mirror": "Int64"}).round(3),
    )


def _detection(fit: Fit) -> Detection:
    posterior, unit_mw = fit.posterior, fit.model.unit_mw
    flagged = posterior.running > FLAG_CHANCE
    mw = flagged * posterior.output / np.maximum(posterior.running, FLAG_CHANCE)
    units = flagged * np.clip(np.round(mw / unit_mw), 1, MOST_UNITS).astype(np.int8)
    return Detection(unit_mw, units, mw, posterior.filtered > FLAG_CHANCE)
