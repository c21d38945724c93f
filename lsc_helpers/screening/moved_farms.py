"""Feeders that carry a farm. Their steps are load by night and generation by day, so they need a search of their own.

It finds the days on which a donor lacks its generation, and then the half-hours that best begin and end them.
"""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from lsc_helpers.expected.blocks import is_worth_processes
from lsc_helpers.expected.generation.moved import Answer, answer_to
from lsc_helpers.expected.noise import NoiseModel, Site
from lsc_helpers.expected.scales import typical_size
from lsc_helpers.expected.smoothing import running_totals
from lsc_helpers.runtime.parallel import local_map
from lsc_helpers.study.time import DAY

# The search supposes that this part of the generation moved, and that a single receiver took this share of it.
PART, MAIN_SHARE = 0.7, 0.7
# One day at one substation counts for at most so many log-odds.
MOST_A_DAY = 5
# Days are tried from these log-odds. They are as likely a move as not at the second, and each third adds 1 to a score.
LEAST_EVIDENCE, EVEN_EVIDENCE, EVIDENCE_PER_SCORE, MOST_SCORE = 6, 9, 3, 5
# A receiver, or the donor's load, must show by so many standard errors. A farm that only stops gets this score at most.
CLEAR_Z, STOPPED_SCORE = 3.0, -1.0
# The donor must lack between these parts of its generation, by so many standard errors. More is a change of load.
LEAST_PART, MOST_PART, DONOR_Z = 0.3, 1.8, 4.5
# A receiver has at least this share of that part. Together they show a transfer if they have the second.
LEAST_SHARE, LEAST_TOGETHER = 0.08, 0.25
# Each edge is looked for this far either side. Levels outside are taken over the second.
EDGE_REACH, FLANK = 3 * DAY // 2, 4 * DAY
# The part of one half-hour's noise that the next repeats.
MEMORY = 0.8
# A feeder's load is taken to be at least this share of its donor's.
LEAST_LOAD = 0.01


class MovedFarm(NamedTuple):
    """columns: the donor, then the receivers. shares: each one's signed MW per MW moved. mw: the load that moved."""

    start: int
    end: int
    columns: list[int]
    shares: list[float]
    mw: float
    score: float


class _Effect(NamedTuple):
    """At one site: the residual less its level outside, and what the move adds to that while it is in force."""

    site: Site
    seen: np.ndarray
    added: np.ndarray
    load_change: float


def find_moved_farms(noise: NoiseModel) -> list[MovedFarm]:
    generation = {donor: noise.sites[donor].generation for donor in noise.searched.tolist()}
    outputs = {donor: own.output for donor, own in generation.items() if own is not None}
    is_large = is_worth_processes(len(outputs) * len(noise.covariates.slot))
    return list(chain(*local_map(lambda donor: _moved_from(noise, donor, outputs[donor]), list(outputs), is_large)))


def _moved_from(noise: NoiseModel, donor: int, output: np.ndarray) -> list[MovedFarm]:
    columns = [donor, *noise.linked[donor].tolist()]
    sites = [noise.sites[column] for column in columns]
    answers = [answer_to(output, site) for site in sites]
    found: list[MovedFarm] = []
    for first, last, evidence in _days_without(answers):
        days = slice(first * DAY, min(last * DAY, len(output)))
        found += _timed(days, evidence, columns, sites, answers, output)
    return found


def _days_without(answers: list[Answer]) -> Iterator[tuple[int, int, float]]:
    """Runs of days with their log-odds, likeliest first. The farm goes to no neighbour, to one, or to all alike."""

    def by_day(answer: Answer, part: float) -> np.ndarray:
        return np.clip(part * answer.score - part**2 * answer.information / 2, -MOST_A_DAY, MOST_A_DAY)

    donor, neighbours = by_day(answers[0], PART), answers[1:]
    to_one = [donor + by_day(answer, -PART * MAIN_SHARE) for answer in neighbours]
    to_all = donor + sum(by_day(answer, -PART / len(neighbours)) for answer in neighbours)
    routes = np.array([donor, to_all, *to_one])
    while True:
        totals = np.array([running_totals(route) for route in routes])
        gains = totals - np.minimum.accumulate(totals, axis=1)
        route, last = np.unravel_index(gains.argmax(), gains.shape)
        if gains[route, last] < LEAST_EVIDENCE:
            return
        first = int(totals[route, : last + 1].argmin())
        yield first, int(last), float(gains[route, last])
        routes[:, max(first - 1, 0) : last + 1] = -2 * MOST_A_DAY * len(answers)


def _timed(
    days: slice, evidence: float, columns: list[int], sites: list[Site], answers: list[Answer], output: np.ndarray
) -> Iterator[MovedFarm]:
    """Nothing if the donor lacks too little or too much, or did so from the first reading."""
    parts, errors = np.array([answer.part(days.start, days.stop) for answer in answers]).T
    if not max(LEAST_PART, DONOR_Z * errors[0]) < parts[0] < MOST_PART or days.start == 0:
        return
    is_receiver = (-parts > CLEAR_Z * errors) & (-parts > LEAST_SHARE * parts[0])
    members = [0, *np.flatnonzero(is_receiver).tolist()]
    rows = slice(max(days.start - FLANK, 0), min(days.stop + FLANK, len(output)))
    inside = slice(days.start - rows.start, days.stop - rows.start)
    effects = [_effect(sites[member], parts[member] * output, rows, inside) for member in members]

    half = (inside.stop - inside.start) // 2
    start = rows.start + _edge(effects, rows, inside.start - EDGE_REACH, inside.start + min(EDGE_REACH, half), 1)
    end = rows.start + _edge(effects, rows, inside.stop - min(EDGE_REACH, half), inside.stop + EDGE_REACH, -1)
    end = len(output) if days.stop == len(output) else end
    lost = -effects[0].load_change
    gains = -parts[members[1:]]
    is_switching = gains.sum() > LEAST_TOGETHER * parts[0] or lost > CLEAR_Z * _level_noise(sites[0])
    score = min((evidence - EVEN_EVIDENCE) / EVIDENCE_PER_SCORE, MOST_SCORE if is_switching else STOPPED_SCORE)
    shares = [-1.0, *(gains / max(gains.sum(), parts[0])).tolist()]
    if start < end:
        yield MovedFarm(
            start, end, [columns[each] for each in members], shares, max(lost, LEAST_LOAD * sites[0].load), score
        )


def _effect(site: Site, output: np.ndarray, rows: slice, inside: slice) -> _Effect:
    residual, generation = site.residual[rows], (output / site.usual)[rows]
    calm = np.where(np.isfinite(residual), 1 if site.generation is None else site.generation.calm[rows], 0)
    is_inside = np.zeros(len(residual), bool)
    is_inside[inside] = True

    def level(values: np.ndarray, where: np.ndarray) -> float:
        weight = calm * where
        return float(np.nansum(values * weight) / weight.sum()) if weight.any() else 0.0

    seen = residual - level(residual, ~is_inside)
    load_change = level(seen - generation, is_inside)
    return _Effect(site, seen, generation + load_change, load_change)


def _edge(effects: list[_Effect], rows: slice, first: int, last: int, inwards: int) -> int:
    """The likeliest place in [first, last) for an onset (1) or a return (-1), under noise with a short memory."""
    first, last = max(first, 1), min(last, rows.stop - rows.start)
    fit = np.zeros(last - first)
    for site, seen, added, _ in effects:
        news, added_news = (each[1:] - MEMORY * each[:-1] for each in (seen, added))
        calm = 1 if site.generation is None else site.generation.calm[rows][1:] ** 0.5
        weight = calm / (typical_size((news * calm**0.5)[np.isfinite(news)]) + site.least_noise) ** 2
        at_edge = added[1:] if inwards > 0 else -MEMORY * added[:-1]
        in_force, switching = (
            np.nan_to_num(weight * (news * each - each**2 / 2))[first - 1 : last - 1] for each in (added_news, at_edge)
        )
        so_far = running_totals(in_force)
        fit += switching + (-so_far[1:] if inwards > 0 else so_far[:-1])
    return first + int(fit.argmax())


def _level_noise(site: Site) -> float:
    """MW: how far the level usually moves in three days."""
    steady = site.steadied(site.residual)[::DAY]
    changes = steady[3:] - steady[:-3]
    return typical_size(changes[np.isfinite(changes)])
