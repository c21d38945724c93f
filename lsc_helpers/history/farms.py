"""The generation that moves with a shift, and the table of each substation's capacity."""

from collections.abc import Iterator
from dataclasses import asdict, replace

import numpy as np
import pandas as pd

from lsc_helpers.expected.generation.capacity import Capacity, looks_reversed
from lsc_helpers.expected.generation.moved import Answer, answer_to
from lsc_helpers.expected.generation.references import study_sun
from lsc_helpers.expected.noise import Site
from lsc_helpers.history.moves import Move
from lsc_helpers.study.model import GENERATOR, Study
from lsc_helpers.study.time import DAY

# Generation is taken to have moved from this many standard errors, and is shrunk by half at the second.
LEAST_Z, HALF_Z = 2.5, 1.5
MOST_PART = 1.1


def carried_generation(moves: list[Move], sites: list[Site]) -> Iterator[Move]:
    """For each temporary move whose donor has generation, the part of that which went with it, if any shows."""
    answers: dict[tuple[int, int], Answer] = {}
    for move in moves:
        donor = int(move.columns[0])
        generation = sites[donor].generation
        if generation is None or not move.has_donor or move.is_permanent or move.end - move.start < DAY:
            continue
        for column in move.columns.tolist():
            if (donor, column) not in answers:
                answers[donor, column] = answer_to(generation.output, sites[column])
        parts, errors = np.array([answers[donor, each].part(move.start, move.end) for each in move.columns]).T
        information = (move.shares**2 / errors**2).sum()
        z = (-move.shares * parts / errors**2).sum() / information**0.5 if information else 0
        if z > LEAST_Z:
            part = min(z / information**0.5 * z**2 / (z**2 + HALF_Z**2), MOST_PART)
            full = np.float32(part) * generation.output[move.rows]
            yield replace(
                move,
                shares=-move.shares,
                full=full,
                on=move.on.copy(),
                error=float(full.mean() / z),
                is_generation=True,
            )


def generation_table(study: Study, sites: list[Site]) -> pd.DataFrame:
    """A row for each meter but a generator's own. docs/generation.md describes the columns."""
    sun, rows = study_sun(study), []
    for name, role, site in zip(study.ids, study.substations.role, sites, strict=True):
        if role == GENERATOR:
            continue
        row = {"substation": name}
        for kind in ("solar", "wind"):
            capacity = asdict(Capacity() if site.generation is None else getattr(site.generation, kind))
            row |= {f"{kind}_{part}": mw for part, mw in capacity.items()}
        row["sign_restored"] = np.count_nonzero(site.power < 0) if site.is_mva else 0
        rows.append(row | {"sign_looks_reversed": site.generation is None and looks_reversed(site.power, sun)})
    return pd.DataFrame(rows)
