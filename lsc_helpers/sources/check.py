"""`lsc check`: what was understood from each file of a study, and what is wrong with it."""

import os
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

from lsc_helpers.sources.findings import Findings, counted, listed, printable
from lsc_helpers.sources.load import read_study
from lsc_helpers.sources.study_file import study_path
from lsc_helpers.study.faults import Fault
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY, STAMP


def check_study(path: str | Path | None) -> tuple[str, int]:
    """The report as text, and the number of problems in it."""
    path, findings = study_path(path), Findings()
    study = read_study(path, findings, keep_going=True)
    summary = substation_summary(study)
    if len(flat := summary.index[summary.lowest == summary.highest]):
        findings.problem("power", f"every reading is the same for {listed(flat)}, so no shift can be seen there")
    problems = list(dict.fromkeys(findings.problems))
    sections = [
        _overview(study),
        *_file_notes(findings),
        _substation_lines(summary),
        "\n  ".join([f"{counted(len(problems), 'problem')}:", *(printable(f"{p.source}: {p.text}") for p in problems)])
        if problems
        else "No problems found.",
    ]
    return "\n\n".join(sections).replace(f"{path.parent}{os.sep}", ""), len(problems)


def substation_summary(study: Study) -> pd.DataFrame:
    """Each substation's unit, first and last reading, faults in half-hours between those, and range."""
    rows = []
    for own, unit in study.substations.unit.items():
        codes, values = study.faults[own].to_numpy(), study.power[own].to_numpy()
        row = {"unit": unit, "first": pd.NaT, "last": pd.NaT, "lowest": np.nan, "highest": np.nan}
        if len(read := np.flatnonzero(codes != Fault.GAP)):
            codes = codes[read[0] : read[-1] + 1]
            row |= {"first": study.times[read[0]], "last": study.times[read[-1]]}
        if len(sound := values[np.isfinite(values)]):
            row |= {"lowest": sound.min(), "mean": sound.mean(dtype=float), "highest": sound.max()}
        counts = np.bincount(codes, minlength=len(Fault))
        rows.append(row | {"gaps": counts[Fault.GAP], "spikes": counts[Fault.SPIKE], "stuck": counts[Fault.STUCK]})
    columns = ["unit", "first", "last", "gaps", "spikes", "stuck", "lowest", "mean", "highest"]
    return pd.DataFrame(rows, study.ids, columns)


def _overview(study: Study) -> str:
    first, stop = study.times[0], study.times[-1] + STAMP
    parts = {
        "neighbours": study.neighbours,
        "weather": study.weather,
        "switching log": study.closures,
        "labelled shifts": study.labelled_shifts,
        "holidays": study.holidays,
    }
    absent = [name for name, part in parts.items() if part is None]
    return (
        f"{printable(study.name)}{' (simulated)' if study.simulated else ''}: {counted(len(study.ids), 'substation')}, "
        f"{len(study.times) / DAY:,.1f} days from {first:%Y-%m-%d %H:%M} to {stop:%Y-%m-%d %H:%M} UTC. "
        f"Local time is {study.timezone}." + (f"\nWithout: {', '.join(absent)}." if absent else "")
    )


def _file_notes(findings: Findings) -> list[str]:
    notes: dict[str, dict[str, None]] = defaultdict(dict)
    for finding in findings.found:
        if not finding.is_problem:
            notes[finding.source][finding.text] = None
    return ["\n  ".join(map(printable, [source, *texts])) for source, texts in notes.items()]


def _substation_lines(summary: pd.DataFrame) -> str:
    times = {edge: pd.to_datetime(summary[edge], utc=True).dt.strftime("%Y-%m-%d %H:%M") for edge in ("first", "last")}
    table = summary.assign(**times).rename(index=printable).rename_axis(columns="substation")
    text = table.to_string(na_rep="-", float_format="{:,.3f}".format)
    return f"Times are UTC. Gaps, spikes and stuck readings are counted in half-hours.\n{text}"
