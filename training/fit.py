"""Fit the four networks to marked proposals, and score them on others."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit
from sklearn.metrics import average_precision_score, brier_score_loss

from lsc_helpers.screening.columns import CALIBRATOR_FEATURES, RANKER_FEATURES
from lsc_helpers.screening.models import Models, Network
from lsc_helpers.screening.screener import LAPLACE_80, THRESHOLD, choose, sure_rate, with_rate
from lsc_helpers.screening.selection import POOLED_REACH
from lsc_helpers.screening.table import Table, stack, take
from training.examples import Marked
from training.networks import Shape, fit_network
from training.unlisted import is_unlisted, is_unmistakable, with_plain_transfers, without_edges_of

SHAPES = {
    "first ranker": Shape((32,), 4, 1),
    "ranker": Shape((128, 64), 24, 2),
    "calibrator": Shape((48,), 40, 6),
    "sizer": Shape((48, 16), 40, 2),
    "spread": Shape((12,), 30, 2),
}
# Most proposals are hopeless. Below these odds, one in so many stands for them all.
HOPELESS, THINNING = -5.5, 8
# Of several events that are the same transfer, those with this share of the largest one's MW count as true.
LEAST_OF_LARGEST = 0.5
# An open event is a transfer that starts within `POOLED_REACH` and is within this factor of its size.
SIZE_FACTOR = 2.5
LARGEST_LOG_ERROR = 1.0


def fit_ranker(tables: Sequence[Table]) -> Network:
    """A first, small ranker finds the unlisted real transfers, so that they teach the second nothing wrong."""
    features, rng = list(RANKER_FEATURES), np.random.default_rng(0)
    tables = [without_edges_of(table, is_unmistakable(table)) for table in tables]
    sample = stack(take(table, table["is_example"]) for table in tables[::3])
    first, parts = fit_network(sample, sample["is_right"], features, SHAPES["first ranker"]), []
    for table in tables:
        odds = first(table)
        table = with_plain_transfers(without_edges_of(table, odds > 0), odds)
        weight = np.where((odds < HOPELESS) & ~table["is_right"], THINNING, 1)
        parts.append(take(table | {"weight": weight}, table["is_example"] & (rng.random(len(odds)) * weight < 1)))
    examples = stack(parts)
    return fit_network(examples, examples["is_right"], features, SHAPES["ranker"])


def fit_calibrator(worlds: Sequence[Marked]) -> Network:
    """`worlds` were searched with the ranker."""
    events = stack(map(_chosen_events, worlds))
    return fit_network(events, events["is_true"], CALIBRATOR_FEATURES, SHAPES["calibrator"])


def fit_sizers(tables: Sequence[Table]) -> tuple[Network, Network]:
    """The sizer, and the spread of what it leaves."""
    found, error = _size_errors(tables)
    sizer = fit_network(found, error, list(RANKER_FEATURES), SHAPES["sizer"])
    return sizer, fit_network(found, np.abs(error - sizer(found)), list(RANKER_FEATURES), SHAPES["spread"])


def held_out_scores(models: Models, worlds: Sequence[Marked]) -> dict[str, float]:
    """`worlds` were searched with the ranker, and no model has learnt from what is planted in them."""
    events = stack(map(_chosen_events, worlds))
    odds, is_true = models.calibrator(events), events["is_true"]
    found, error = _size_errors([world.table for world in worlds])
    left = np.abs(error - models.sizer(found))
    scores = {
        "ranker's average precision": average_precision_score(is_true, events["odds"]),
        "calibrator's average precision": average_precision_score(is_true, odds),
        "calibrator's Brier score": brier_score_loss(is_true, expit(odds)),
        "share of alarms that are true": is_true[odds > THRESHOLD].mean(),
        "median log error of MW": np.median(left),
        "coverage of the 80% MW interval": np.mean(left < LAPLACE_80 * models.spread(found)),
    }
    return {name: round(float(score), 4) for name, score in scores.items()}


def _size_errors(tables: Sequence[Table]) -> tuple[Table, np.ndarray]:
    """Each transfer's best proposal, and the log of the true MW over its own."""
    found = stack(take(table, table["true_mw"] > 0) for table in tables)
    return found, np.clip(np.log(found["true_mw"] / found["mw"]), -LARGEST_LOG_ERROR, LARGEST_LOG_ERROR)


def _chosen_events(world: Marked) -> Table:
    """What the calibrator would see, but for the events that may be unlisted real transfers."""
    events = choose(world.table, world.stamps, world.years)
    events = with_rate(events, sure_rate(events, world.years))
    is_true = _are_true(events, world.table)
    may_be_real = is_unlisted(events) & ~is_true & (is_unmistakable(events) | (events["pooled_odds"] > 0))
    return take(events | {"is_true": is_true}, ~may_be_real)


def _are_true(events: Table, proposals: Table) -> np.ndarray:
    """Which chosen events are worth an alarm: each is a transfer, and does not only count part of one again."""
    transfer, is_true = events["transfer"].copy(), events["is_true"].copy()
    lasting = take(proposals, (proposals["true_mw"] > 0) & (proposals["is_open"] > 0))
    # A move that never returns is much the same move a few days out.
    for row in np.flatnonzero((events["is_open"] > 0) & ~is_true):
        place = np.abs(events["legs"][row]).argmax()
        their_mw = np.where(lasting["members"] == events["members"][row, place], lasting["legs"], 0).sum(axis=1)
        ratio = their_mw / events["legs"][row, place]
        is_near = np.abs(lasting["start"] - events["start"][row]) <= POOLED_REACH
        is_near &= (ratio > 1 / SIZE_FACTOR) & (ratio < SIZE_FACTOR)
        if is_near.any():
            transfer[row], is_true[row] = lasting["transfer"][is_near][0], True
    # The last place serves the events of no transfer.
    largest, likeliest = np.full((2, proposals["transfer"].max(initial=0) + 2), -np.inf)
    np.maximum.at(largest, transfer, events["mw"])
    np.maximum.at(likeliest, transfer, events["odds"])
    is_likeliest, is_large = events["odds"] == likeliest[transfer], events["mw"] > LEAST_OF_LARGEST * largest[transfer]
    return np.asarray(is_true & np.where(events["is_open"], is_likeliest, is_large))
