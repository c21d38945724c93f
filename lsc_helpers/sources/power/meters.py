"""Join pieces into meters, and add meters up into substations."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd

from lsc_helpers.runtime.errors import LscError, suggestion
from lsc_helpers.sources.cells.ids import IdMatcher, id_key
from lsc_helpers.sources.cells.table import Source, name_key
from lsc_helpers.sources.cells.timed import without_repeats
from lsc_helpers.sources.findings import counted, listed
from lsc_helpers.sources.keys import PowerKeys
from lsc_helpers.sources.power.periods import Periods, as_times, half_hourly
from lsc_helpers.sources.power.pieces import Piece
from lsc_helpers.sources.power.signs import import_and_export, subtracted

# A second export of one meter may revise its readings, but not most of them by this much.
REVISED_WITHIN = 0.02
FEWEST_TO_COMPARE = 24
# A file with revised readings has more times than this share of its rows.
REVISED_SHARE = 0.6
_YEAR_IN_NAME = re.compile(r"[-_ ]*(?:fy)?(?:19|20)\d\d[-_\d]*", re.I)


@dataclass(frozen=True)
class Meter:
    """Half-hourly values from the half-hour numbered `first`."""

    first: int
    values: np.ndarray
    is_mva: bool
    facts: dict[str, object]

    @property
    def stop(self) -> int:
        return self.first + len(self.values)


def substation_meters(pieces: list[Piece], source: Source, keys: PowerKeys) -> dict[str, Meter]:
    _refuse_years_as_substations(pieces, source)
    pieces = _signed(pieces, source, keys)
    ids = _one_spelling_each(pieces, source)
    grouped: dict[str, dict[tuple[str, ...], list[Piece]]] = defaultdict(lambda: defaultdict(list))
    for piece in pieces:
        grouped[ids[piece.id]][tuple(map(id_key, piece.part))].append(piece)
    repeats: list[int] = []
    meters = {own: [_joined(part, source, keys, repeats) for part in parts.values()] for own, parts in grouped.items()}
    if repeats:
        source.findings.note(source.key, f"{counted(sum(repeats), 'reading')} given more than once, and taken once")
    matcher = IdMatcher(meters)
    if keys.negative_import:
        flipped = meters if keys.negative_import is True else _ids(keys.negative_import, matcher, "negative_import")
        for own in list(flipped):
            meters[own] = [meter if meter.is_mva else replace(meter, values=0 - meter.values) for meter in meters[own]]
    sums = {total: _ids(names, matcher, "sum") for total, names in keys.sum.items()}
    members = [own for names in sums.values() for own in names]
    if twice := {own for own in members if members.count(own) > 1} | {own for own in sums if own in meters} - {
        *members
    }:
        raise LscError(f"'sum' in the study file uses {listed(sorted(twice))} twice. Give each meter one place.")
    summed = {total: [meter for own in names for meter in meters.pop(own)] for total, names in sums.items()}
    return {own: _summed(own, parts, source, keys) for own, parts in (meters | summed).items()}


def _signed(pieces: list[Piece], source: Source, keys: PowerKeys) -> list[Piece]:
    """With export negated. Export that the study file says nothing of would be added, or pass for a substation."""
    names = list(dict.fromkeys(name for piece in pieces for name in (piece.id, *piece.part)))
    taken_away = {name_key(name) for name in subtracted(keys)}
    for name in subtracted(keys):
        if name_key(name) not in map(name_key, names):
            hint = suggestion(name, names)
            raise LscError(f"'subtract' in the study file names '{name}', which is no column, part or meter. {hint}")
    if keys.subtract is None and not taken_away and (pair := import_and_export(names)):
        exports = [piece for piece in pieces if pair[1] in (piece.id, *piece.part)]
        if any(np.nansum(piece.values) > 0 for piece in exports):
            together = " `sum:` then joins each substation's two meters." if pair[1] == exports[0].id else ""
            raise LscError(
                f"{exports[0].place}: {listed(pair)} look like import and export, and net power is the one less the "
                f"other. {source.add(f'subtract: [{pair[1]}]')}{together} If they are not, add `subtract: []`."
            )
    return (
        [
            replace(piece, values=0 - piece.values)
            if taken_away & set(map(name_key, (piece.id, *piece.part)))
            else piece
            for piece in pieces
        ]
        if taken_away
        else pieces
    )


def _ids(names: tuple[str, ...], matcher: IdMatcher, key: str) -> list[str]:
    for name in names:
        if len(matcher.candidates(name)) != 1:
            hint = suggestion(name, matcher.ids)
            raise LscError(
                f"'{key}' in the study file names '{name}', which is not one meter of the power files. {hint}"
            )
    return [matcher.candidates(name)[0] for name in names]


def _shared(these: Piece, those: Piece) -> tuple[np.ndarray, np.ndarray]:
    """The two pieces' readings at the times that both have one."""
    if these.periods.start[0] > those.periods.start[-1] or those.periods.start[0] > these.periods.start[-1]:
        return np.empty(0), np.empty(0)
    _, here, there = np.intersect1d(these.periods.start, those.periods.start, return_indices=True)
    known = np.isfinite(these.values[here]) & np.isfinite(those.values[there])
    return these.values[here][known], those.values[there][known]


def _one_spelling_each(pieces: list[Piece], source: Source) -> dict[str, str]:
    """Spellings such as 7 and 007 are one substation, unless they have different readings at the same times."""

    def are_two(these: Piece, those: Piece) -> bool:
        if these.id == those.id or these.part != those.part:
            return False
        here, there = _shared(these, those)
        differ = ~np.isclose(here, there, rtol=REVISED_WITHIN, atol=0)
        if these.place == those.place:
            return bool(len(here))
        return len(here) >= (1 if these.is_named_by_file else FEWEST_TO_COMPARE) and differ.mean() > 0.5

    by_key = defaultdict(list)
    for piece in pieces:
        by_key[id_key(piece.id)].append(piece)
    ids: dict[str, str] = {}
    for alike in by_key.values():
        spellings = list(dict.fromkeys(piece.id for piece in alike))
        apart = len(spellings) > 1 and any(are_two(*pair) for pair in combinations(alike, 2))
        # An id such as 7.0 is a whole number that passed through a column of floats.
        shared = re.sub(r"^(\d+)\.0$", r"\1", spellings[0])
        ids |= {spelling: spelling if apart else shared for spelling in spellings}
        if len(spellings) > 1:
            source.findings.note(source.key, f"{listed(spellings)} are {'kept apart' if apart else 'one substation'}")
    return ids


def _refuse_years_as_substations(pieces: list[Piece], source: Source) -> None:
    """`alder_2023.csv` and `alder_2024.csv` would pass for two substations."""
    first_seen: dict[str, Piece] = {}
    for piece in pieces:
        if piece.is_named_by_file:
            other = first_seen.setdefault(id_key(_YEAR_IN_NAME.sub("", piece.id)), piece)
            if id_key(other.id) != id_key(piece.id) and 2 * len(_shared(piece, other)[0]) < len(piece.values):
                fix = source.add("id_from: '{id}_*'", "id: NAME")
                raise LscError(f"{piece.place}: {listed([other.id, piece.id])} may be one substation's periods. {fix}")


def _joined(pieces: list[Piece], source: Source, keys: PowerKeys, repeats: list[int]) -> Meter:
    """One meter's pieces as half-hours. The number of repeated readings is added to `repeats`."""
    head = pieces[0]
    if len(kinds := {piece.unit.endswith("va"): piece for piece in pieces if piece.unit}) > 1:
        fix = source.add("where: {UNIT COLUMN: MW}", "ignore: [COLUMN, ...]")
        raise LscError(f"{kinds[True].place}: {listed([head.id])} is given both in MVA and in MW. Keep one. {fix}")
    periods, values = head.periods, head.values
    if len(pieces) > 1:
        start = np.concatenate([piece.periods.start for piece in pieces])
        order = np.argsort(start, kind="stable")
        periods = Periods(start[order], np.concatenate([piece.periods.minutes for piece in pieces])[order], order)
        values = np.concatenate([piece.values for piece in pieces])[order]
    if periods.has_repeats:
        rule = keys.duplicates or ("last" if head.is_revisable else None)
        rows, single, conflicts = without_repeats(periods.start, values, rule)
        if conflicts.any() and not rule:
            raise _conflict(pieces, int(periods.start[rows[conflicts.argmax()]]), source)
        repeats.append(len(values) - len(rows))
        periods, values = Periods(periods.start[rows], periods.minutes[rows], rows), single.astype(np.float32)
    return Meter(*half_hourly(periods, values), any(kinds), head.facts)


def _conflict(pieces: list[Piece], minute: int, source: Source) -> LscError:
    given = [(piece.place, value) for piece in pieces for value in piece.values[piece.periods.start == minute]]
    places = list(dict.fromkeys(place for place, _ in given))
    when = pd.Timestamp(as_times(np.array([minute]))[0])
    values = listed((f"{value:g}" for _, value in given), 4, "")
    fix = (
        f"If one export corrects another: {source.add('duplicates: last')} If they are two substations, see 'id_from'."
    )
    if len(places) < len(given):
        piece = max(pieces, key=lambda piece: np.count_nonzero(piece.periods.start == minute))
        columns = f" Its other columns are {listed(piece.text_columns)}." if piece.text_columns else ""
        fix = (
            f"If they are several substations: {source.add('substation: COLUMN')} Or add `parts: COLUMN` to add up "
            f"transformers or traders, or `where:` to keep some rows.{columns}"
        )
        # Where most times repeat, the file holds several series, and keeping the last would mix them.
        if len(np.unique(piece.periods.start)) > REVISED_SHARE * len(piece.values):
            fix += " If one reading corrects another, add `duplicates: last`."
    text = f"{listed([pieces[0].id])} has different readings for {when:%Y-%m-%d %H:%M} UTC ({values} MW)"
    return LscError(f"{' and '.join(places[:2])}: {text}. {fix}")


def _summed(own: str, parts: list[Meter], source: Source, keys: PowerKeys) -> Meter:
    """A half-hour that lacks a part is a gap. With `parts_may_change`, a part is owed only within its own record."""
    if len(parts) == 1:
        return parts[0]
    if len({part.is_mva for part in parts}) > 1:
        raise LscError(f"{source.files[0]}: {listed([own])} would add MVA to MW. Give its parts in one unit.")
    first = min(part.first for part in parts)
    total = np.zeros(max(part.stop for part in parts) - first)
    owed, present = np.zeros(len(total), int), np.zeros(len(total), int)
    for part in parts:
        span = slice(part.first - first, part.stop - first)
        total[span] += part.values
        present[span] += np.isfinite(part.values)
        owed[span if keys.parts_may_change else slice(None)] += 1
    total[(present < owed) | (owed == 0)] = np.nan
    if lost := int(((present > 0) & (present < owed)).sum()):
        text = f"{listed([own])} lacks one of its {len(parts)} parts in {counted(lost, 'half-hour')}, which are gaps"
        if 2 * lost > len(total):
            source.findings.problem(source.key, f"{text}. If parts come and go, add `parts_may_change: true`")
        else:
            source.findings.note(source.key, text)
    return Meter(first, total.astype(np.float32), parts[0].is_mva, parts[0].facts)
