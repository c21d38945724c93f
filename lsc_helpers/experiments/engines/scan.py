"""Look for an engine at every substation of a study."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from lsc_helpers.experiments.engines.background import usual_day
from lsc_helpers.experiments.engines.detection import Detection, nothing_found, week_parts
from lsc_helpers.experiments.engines.expectation import expectation, peer_loads
from lsc_helpers.experiments.engines.fit import whole_fit
from lsc_helpers.experiments.engines.meter import REACTIVE_FLOOR_MVA, active_power, usable
from lsc_helpers.experiments.engines.model import Metered
from lsc_helpers.experiments.engines.starts import large_steps
from lsc_helpers.experiments.engines.verdicts import ENGINE, LEAST_READINGS, engine_unit, flags, judge_months
from lsc_helpers.runtime.cache import cached
from lsc_helpers.runtime.folders import replacing_together
from lsc_helpers.runtime.outputs import write_csv
from lsc_helpers.runtime.parallel import parallel_map
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import HOUR, STAMP, month_numbers

SUNDAY = 6


@dataclass(frozen=True)
class Scan:
    """running: each flagged half-hour in a trusted month. months: the verdicts. flagged: those with any flags."""

    running: pd.DataFrame
    months: pd.DataFrame
    flagged: dict[str, Detection]

    def summary(self) -> str:
        found = self.months[self.months.verdict == ENGINE].groupby("substation", sort=False).unit_mw
        lines = [f"Substations with an engine: {found.ngroups:,} of {self.months.substation.nunique():,}."]
        lines += [f"  {name}: units of {sizes.iloc[0]:.2f} MW; months trusted: {len(sizes)}" for name, sizes in found]
        verdicts = ", ".join(f"{count:,} {verdict}" for verdict, count in self.months.verdict.value_counts().items())
        return "\n".join([*lines, f"Verdicts by substation and month: {verdicts}."])

    def runs(self) -> pd.DataFrame:
        """One row per unbroken run of `running`."""
        rows = self.running.assign(end=self.running.time + STAMP, mwh=self.running.mw / HOUR)
        begins = (rows.time != rows.end.shift()) | (rows.substation != rows.substation.shift())
        parts = {"substation": "first", "time": "first", "end": "last", "units": "max", "mwh": "sum"}
        return rows.groupby(begins.cumsum().to_numpy()).agg(parts | {"units_chance": "mean"})

    def write(self, folder: Path) -> None:
        with replacing_together(folder) as scratch:
            write_csv(self.running, scratch("engines.csv"))
            write_csv(self.months, scratch("engine_months.csv"))


def find_engine(study: Study, column: int = 0, peers: np.ndarray | None = None) -> tuple[Detection, pd.DataFrame]:
    """Our model at one substation: every flag, and a verdict for each local month. `peers` stands for `peer_loads`."""
    folds, calendar = bool(study.is_mva[column]), study.calendar
    flow = active_power(usable(study.power.iloc[:, column]), REACTIVE_FLOOR_MVA if folds else None)
    weekday = np.where(calendar.holiday, SUNDAY, calendar.weekday)
    half_hour = week_parts(calendar.slot, weekday, stamps=1)
    series = Metered(flow, folds, week_parts(calendar.slot, weekday, 2 * HOUR))
    steps, fit = large_steps(flow - usual_day(flow, half_hour)), None
    if np.isfinite(steps.residual).sum() >= LEAST_READINGS and (unit := engine_unit(series, steps)):
        peers = peer_loads(study, column) if peers is None else peers
        fit = whole_fit(series, steps, *unit, expectation(study, peers, half_hour))
    found, local = flags(fit) if fit else nothing_found(len(flow)), study.times.tz_convert(study.timezone)
    _, first_stamps, month_of = np.unique(month_numbers(local), return_index=True, return_inverse=True)
    months = judge_months(month_of, steps, found, fit)
    months.insert(0, "month", local[first_stamps].strftime("%Y-%m"))
    months.insert(0, "substation", study.ids[column])
    return replace(found, trusted=(months.verdict == ENGINE).to_numpy()[month_of]), months


@cached
def scan_engines(study: Study) -> Scan:
    running, months = [], []
    flagged: dict[str, Detection] = {}
    results = parallel_map(partial(find_engine, study), range(len(study.ids)), "Engines")
    for name, (found, verdicts) in zip(study.ids, results, strict=True):
        rows = found.trusted & found.flagged
        columns = {column: getattr(found, column)[rows] for column in ("units", "mw", "units_chance")}
        running.append(pd.DataFrame({"time": study.times[rows], "substation": name, **columns}))
        months.append(verdicts)
        flagged |= {name: found} if found.flagged.any() else {}
    return Scan(
        pd.concat(running, ignore_index=True).round({"mw": 3, "units_chance": 2}),
        pd.concat(months, ignore_index=True).astype({"flagged_in_mirror": "Int64"}).round(3),
        flagged,
    )
