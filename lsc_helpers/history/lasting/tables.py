"""What a planner reads of the lasting changes: a row for each project, its stages, and each substation's growth."""

from collections.abc import Iterator
from statistics import median
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from lsc_helpers.expected.own_season import YEAR_DAYS
from lsc_helpers.expected.scales import NORMAL_80
from lsc_helpers.expected.smoothing import running_totals
from lsc_helpers.history.lasting.level import STAGE_DAYS, Level
from lsc_helpers.history.lasting.projects import Project
from lsc_helpers.history.lasting.segments import best_cuts
from lsc_helpers.screening.events import lasting_ids
from lsc_helpers.shifts.tables import Shifts, make_shifts
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY, to_times

PROJECT, REPLACEMENT, OPENING, FLAT_CUSTOMER = "project", "replacement", "opening", "flat load"
# A stage is this share of its project and this many standard errors, and holds for about so many days.
LEAST_STAGE, STAGE_ERRORS, STAGE_HOLDS_DAYS = 0.06, 4, 2
LEAST_GROWTH_YEARS = 1.5
# Growth is the trend of up to so many of the latest years.
GROWTH_YEARS = 5


class Stage(NamedTuple):
    stamp: int
    part: float


def project_ids(projects: list[Project], study: Study) -> list[str]:
    """Each one's row in the table. Those that move a substation's load the same way within some months share one."""
    pairs = [(place, place) for place in range(len(projects))]
    latest: dict[tuple[int, bool], int] = {}
    for place in sorted(range(len(projects)), key=lambda place: projects[place].start):
        project = projects[place]
        for leg in zip(project.columns.tolist(), (project.shares > 0).tolist(), strict=True):
            if leg in latest and project.start - projects[latest[leg]].stop <= STAGE_DAYS * DAY:
                pairs.append((latest[leg], place))
            latest[leg] = place
    if not pairs:
        return []
    _, groups = connected_components(coo_array((np.ones(len(pairs)), np.transpose(pairs))), directed=False)
    parts = pd.DataFrame({"group": groups, "stamp": [stages(project)[0].stamp for project in projects]})
    parts["name"] = [f"{study.ids[project.columns[0]]}-project" for project in projects]
    firsts = parts.sort_values("stamp", kind="stable").drop_duplicates("group")
    ids = lasting_ids(pd.Series(to_times(firsts.stamp, study.times)), firsts.name, study.timezone)
    return list(parts.group.map(dict(zip(firsts.group, ids, strict=True))))


def stages(project: Project) -> list[Stage]:
    """The staircase's larger steps. Each is timed where half of it had moved."""
    on = np.r_[np.zeros(STAGE_HOLDS_DAYS * DAY), project.on, np.ones(STAGE_HOLDS_DAYS * DAY)]
    totals = running_totals(on)[::DAY]
    daily = np.diff(totals) / DAY
    least = max(LEAST_STAGE, STAGE_ERRORS * project.error / project.mw)
    cuts = best_cuts(daily, STAGE_HOLDS_DAYS * least**2)
    cuts = cuts or [len(daily) // 2]
    plateaus = np.array([np.median(piece) for piece in np.split(daily, cuts)])
    plateaus[[0, -1]] = 0, 1
    # A step within a day makes that day a plateau of its own, so steps a day apart are one stage.
    is_kept = np.r_[True, np.diff(cuts) > 1, True] & np.r_[True, np.diff(plateaus) > min(least, 1) / 2]
    is_kept[-1] = True
    plateaus = plateaus[is_kept]
    stamps = project.start + np.searchsorted(project.on, (plateaus[:-1] + plateaus[1:]) / 2)
    return [Stage(int(stamp), float(part)) for stamp, part in zip(stamps, np.diff(plateaus), strict=True)]


def project_stages(projects: list[Project], ids: list[str], study: Study) -> pd.DataFrame:
    """A row for each stage and substation: id, time, substation, and the MW that it gained."""
    rows = [
        (name, min(stage.stamp, len(study.times) - 1), study.ids[column], stage.part * share * project.mw)
        for project, name in zip(projects, ids, strict=True)
        for stage in stages(project)
        for column, share in zip(project.columns, project.shares, strict=True)
    ]
    table = pd.DataFrame(rows, columns=["id", "time", "substation", "mw"]).astype({"id": "str", "substation": "str"})
    table = table.assign(time=to_times(table.time, study.times), mw=table.mw.astype(float))
    return table.groupby(["id", "time", "substation"], as_index=False).sum().sort_values("time", kind="stable")


def project_table(projects: list[Project], ids: list[str], study: Study) -> Shifts:
    """One event for each project, from its first stage to its last. docs/outputs.md describes the columns."""
    by_stage = project_stages(projects, ids, study)
    legs = by_stage.groupby(["id", "substation"], as_index=False, sort=False).mw.sum()
    events = [
        _project_row(name, [project for project, its in zip(projects, ids, strict=True) if its == name], own)
        for name, own in by_stage.groupby("id", sort=False)
    ]
    more = ["stages", "moved_mw_low", "moved_mw_high", "flat_share", "shifts"]
    return make_shifts(pd.DataFrame(events, columns=["id", "start", "end", "kind", "moved_mw", *more]), legs)


def project_rows(projects: Shifts) -> pd.DataFrame:
    """As in projects.csv. Unlike a shift, a project can have several donors."""
    rows = projects.rows().drop(columns="score").rename(columns={"donor": "donors"})
    donors = projects.legs[projects.legs.mw < 0].sort_values("mw").groupby("id").substation.agg(tuple)
    return rows.assign(donors=pd.Series([donors.get(name, ()) for name in rows.id], rows.index, object))


def _project_row(name: str, parts: list[Project], by_stage: pd.DataFrame) -> dict:
    mw, error = sum(part.mw for part in parts), float(np.linalg.norm([part.error for part in parts]))
    following = min(sum(part.swing for part in parts) / mw, 1)
    if any(part.empties_donor for part in parts):
        kind = REPLACEMENT
    elif any(part.opens for part in parts):
        kind = OPENING
    elif by_stage.substation.nunique() == 1 and not following:
        kind = FLAT_CUSTOMER
    else:
        kind = PROJECT
    return {
        "id": name,
        "start": by_stage.time.min(),
        "end": by_stage.time.max(),
        "kind": kind,
        "moved_mw": mw,
        "stages": by_stage.time.nunique(),
        "moved_mw_low": max(mw - NORMAL_80 * error, 0),
        "moved_mw_high": mw + NORMAL_80 * error,
        "flat_share": 1 - following,
        "shifts": tuple(shift for part in parts for shift in part.shifts),
    }


def growth_table(levels: list[Level], study: Study) -> pd.DataFrame:
    """Each substation's trend in current power, where it has the years for one. docs/outputs.md has the columns."""
    columns = ["substation", "years", "mean_mw", "mw_a_year", "growth", "growth_low", "growth_high"]
    rows = [(name, *row) for name, level in zip(study.ids, levels, strict=True) for row in _growth(level)]
    return pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(columns[1:], float) | {"substation": "str"})


def _growth(level: Level) -> Iterator[tuple[float, ...]]:
    """The median change between days that are a whole number of years apart, which no season can bend (Sen, 1968)."""
    daily = level.as_read[-GROWTH_YEARS * YEAR_DAYS :] - level.site.offset
    (read,) = np.nonzero(np.isfinite(daily))
    years = len(read) / YEAR_DAYS
    if years < LEAST_GROWTH_YEARS or (mean := np.median(daily[read[-YEAR_DAYS:]])) <= 0:
        return
    slopes = [(daily[apart * YEAR_DAYS :] - daily[: -apart * YEAR_DAYS]) / apart for apart in range(1, GROWTH_YEARS)]
    if not np.isfinite(np.concatenate(slopes)).any():
        return
    slope = float(np.nanmedian(np.concatenate(slopes)))
    # Each year's change is taken as one draw, with the spread that the record's year-on-year changes show.
    yearly = slopes[0][np.isfinite(slopes[0])]
    months = np.array_split(yearly, max(len(yearly) // 30, 1))
    monthly = [median(month.tolist()) for month in months] if len(yearly) else [0]
    reach = NORMAL_80 * max(float(np.std(monthly)), level.noise) / np.sqrt(years - 1)
    yield years, mean, slope, slope / mean, (slope - reach) / mean, (slope + reach) / mean
