"""`lsc check`: what was understood from each file of a study, and what is wrong with it."""

import os
from pathlib import Path
from textwrap import shorten

import numpy as np
import pandas as pd

from lsc_helpers.sources.findings import Finding, Findings, by_cause, counted, listed, printable
from lsc_helpers.sources.load import read_study
from lsc_helpers.sources.study_file import study_path
from lsc_helpers.study.faults import Fault
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY, STAMP, WEEK

LINES_SHOWN = 15
SUBSTATIONS_SHOWN = 16
NOTE_LETTERS = 200
# A substation has lost much if this share of its readings is masked, or a week of them.
MUCH_MASKED = 0.01
_MASKS = [fault for fault in Fault if fault not in (Fault.NONE, Fault.GAP)]


def check_study(path: str | Path | None, detail: bool = False) -> tuple[str, int]:
    """The report as text, and the number of problems in it. Without `detail` it fits a screen or two."""
    path, findings = study_path(path), Findings()
    study = read_study(path, findings, keep_going=True)
    summary = _substation_summary(study)
    if len(flat := summary.index[summary.lowest == summary.highest]):
        findings.problem("power", f"every reading is the same for {listed(flat)}, so no shift can be seen there")

    def lines(found: list[Finding]) -> list[str]:
        texts = [str(finding) for finding in found] if detail else by_cause(found)
        texts = [text.replace(f"{path.parent}{os.sep}", "") for text in texts]
        hidden = 0 if detail else max(len(texts) - LINES_SHOWN, 0)
        return texts[: len(texts) - hidden] + ([f"and {hidden:,} more"] if hidden else [])

    problems = findings.problems
    notes = [note if detail else shorten(note, NOTE_LETTERS) for note in lines(findings.notes)]
    sections = [
        _overview(study),
        _section(f"{counted(len(problems), 'problem')}:", lines(problems)),
        _section("Masked readings, in half-hours:", _masked_lines(study, summary)),
        _section("How the files were read:", notes),
        _substation_lines(summary, detail),
        _verdict(summary, len(problems)) + ("" if detail else " `--detail` lists every file and substation."),
    ]
    return "\n\n".join(filter(None, sections)), len(problems)


def _section(heading: str, lines: list[str]) -> str:
    return "\n  ".join([heading, *lines]) if lines else ""


def _substation_summary(study: Study) -> pd.DataFrame:
    """Each substation's unit, first and last reading, range, and half-hours with each `Fault` between those two."""
    rows = []
    for own, unit in study.substations.unit.items():
        codes, values = study.faults[own].to_numpy(), study.power[own].to_numpy()
        row = {"unit": unit, "first": pd.NaT, "last": pd.NaT, "lowest": np.nan, "mean": np.nan, "highest": np.nan}
        if len(read := np.flatnonzero(codes != Fault.GAP)):
            codes = codes[read[0] : read[-1] + 1]
            row |= {"first": study.times[read[0]], "last": study.times[read[-1]]}
        if len(sound := values[np.isfinite(values)]):
            row |= {"lowest": sound.min(), "mean": sound.mean(dtype=float), "highest": sound.max()}
        counts = np.bincount(codes, minlength=max(Fault) + 1)
        row |= {"usable": counts[Fault.NONE], "gaps": counts[Fault.GAP], "masked": counts[_MASKS].sum()}
        rows.append(row | {fault.phrase: counts[fault] for fault in _MASKS})
    return pd.DataFrame(rows, study.ids)


def _masked_lines(study: Study, summary: pd.DataFrame) -> list[str]:
    lines = []
    for fault in sorted(_MASKS, key=lambda fault: -summary[fault.phrase].sum()):
        if (counts := summary[fault.phrase]).any():
            worst = counts.idxmax()
            first, last = study.times[np.flatnonzero(study.faults[worst] == fault)[[0, -1]]]
            lines.append(
                f"{fault.phrase}: {counts.sum():,} at {counted((counts > 0).sum(), 'substation')}; most at "
                f"{listed([worst])} ({counts[worst]:,} between {first:%Y-%m-%d} and {last:%Y-%m-%d})"
            )
    return lines


def _verdict(summary: pd.DataFrame, problems: int) -> str:
    if problems:
        return f"{counted(problems, 'problem')} to put right, listed above."
    is_much = summary.masked > np.minimum(MUCH_MASKED * (summary.masked + summary.usable), WEEK)
    if len(much := summary.masked[is_much].sort_values(ascending=False).index):
        return f"The files can be read, but many readings are masked at {listed(much, 5)}."
    return "No problems found."


def _overview(study: Study) -> str:
    first, stop = study.times[0], study.times[-1] + STAMP
    parts = {
        "neighbours": study.neighbours,
        "weather": study.weather,
        "switching log": study.closures,
        "labelled shifts": study.labelled_shifts,
        "known transfers": study.known_transfers,
        "holidays": study.holidays,
    }
    absent = [name for name, part in parts.items() if part is None]
    return (
        f"{printable(study.name)}{' (simulated)' if study.simulated else ''}: {counted(len(study.ids), 'substation')}, "
        f"{len(study.times) / DAY:,.1f} days from {first:%Y-%m-%d %H:%M} to {stop:%Y-%m-%d %H:%M} UTC. "
        f"Local time is {study.timezone}." + (f"\nWithout: {', '.join(absent)}." if absent else "")
    )


def _substation_lines(summary: pd.DataFrame, detail: bool) -> str:
    heading = "Times are UTC. Gaps and masked readings are counted in half-hours."
    kinds = [fault.phrase for fault in _MASKS if detail and summary[fault.phrase].any()]
    if not detail and len(summary) > SUBSTATIONS_SHOWN:
        summary = summary.loc[(summary.gaps + summary.masked).nlargest(SUBSTATIONS_SHOWN).index]
        heading = f"The {SUBSTATIONS_SHOWN} substations that lack most readings. {heading}"
    times = {edge: pd.to_datetime(summary[edge], utc=True).dt.strftime("%Y-%m-%d %H:%M") for edge in ("first", "last")}
    table = summary.assign(**times)[["unit", "first", "last", "gaps", "masked", *kinds, "lowest", "mean", "highest"]]
    table = table.rename(index=printable).rename_axis(index=None, columns="substation")
    return f"{heading}\n{table.to_string(na_rep='-', float_format='{:,.3f}'.format)}"
