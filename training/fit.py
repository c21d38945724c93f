"""Fit the four networks to marked proposals."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from joblib import Parallel, delayed
from sklearn.neural_network import MLPClassifier, MLPRegressor

from lsc_helpers.screening.models import Network
from lsc_helpers.screening.screener import choose, sure_rate
from lsc_helpers.screening.selection import POOLED_REACH, SAME_EDGE
from lsc_helpers.screening.table import Table, stack, take
from training.examples import MARKS, Marked

NOT_FEATURES = ("start", "end", "mw", "edge_mw", "blur", "lead", "members", "legs", *MARKS)
CALIBRATOR_FEATURES = [
    *("odds", "pooled_odds", "rival_odds", "stage", "nearby", "host", "same_hours", "recurs", "cancelled", "rate"),
    *("round", "day_left", "week_left", "month_left", "season_left", "month_z", "season_z", "before_off_normal"),
    *("stamps", "is_open", "gradual", "gains_alone", "second_z", "joint_z", "weaker_edge", "edge_over_tail", "tail_z"),
    *("week_z", "held", "share", "fleet_share", "holiday", "inside_off_normal"),
    *("emptied", "from_empty", "often_empty", "second_edge", "edge_mismatch", "days_before", "lead_share"),
]
LARGEST_SIZE_ERROR = 1.0
# No feature counts for more beyond about 30: an edge of 30 standard errors is as sure as one of 300.
WIDEST = 4.1
LEAST_OF_LARGEST = 0.5
HOPELESS, THINNING = -5.5, 8


def fit_ranker(tables: Sequence[Table]) -> Network:
    features, rng = _features(tables[0]), np.random.default_rng(0)
    # Real readings hold transfers that nobody listed. A first, small ranker finds them, so that they teach nothing.
    tables = [_without(table, _is_unmistakable(table)) for table in tables]
    sample = stack(take(table, table["is_example"]) for table in tables[::3])
    first, parts = fit_network(sample, sample["is_right"], features, (32,), 4, 1), []
    for table in tables:
        odds = first(table)
        table = _with_plain(_without(table, odds > 0), odds)
        # Most proposals are hopeless, and a few can stand for them all.
        weight = np.where((odds < HOPELESS) & ~table["is_right"], THINNING, 1)
        parts.append(take(table | {"weight": weight}, table["is_example"] & (rng.random(len(odds)) * weight < 1)))
    examples = stack(parts)
    return fit_network(examples, examples["is_right"], features, (128, 64), 24, 2)


def fit_calibrator(worlds: Sequence[Marked]) -> Network:
    """`worlds` were searched with the ranker."""
    chosen = []
    for table, stamps, years in worlds:
        events = choose(table, stamps, years)
        events["rate"] = np.full(len(events["start"]), np.log(sure_rate(events, years)))
        is_true = _are_true(events, table)
        may_be_real = _unlisted(events) & ~is_true & (_is_unmistakable(events) | (events["pooled_odds"] > 0))
        chosen.append(take(events | {"is_true": is_true}, ~may_be_real))
    events = stack(chosen)
    return fit_network(events, events["is_true"], CALIBRATOR_FEATURES, (48,), 40, 6)


def _are_true(events: Table, table: Table) -> np.ndarray:
    """Which chosen events are worth an alarm: each is a transfer, and does not only count part of one again."""
    transfer, is_true = events["transfer"].copy(), events["is_true"].copy()
    lasting = take(table, (table["true_mw"] > 0) & (table["is_open"] > 0))
    # A move that never returns is much the same move a few days out.
    for row in np.flatnonzero((events["is_open"] > 0) & ~is_true):
        place = np.abs(events["legs"][row]).argmax()
        legs = (lasting["members"] == events["members"][row, place]) * lasting["legs"]
        ratio = legs.sum(axis=1) / events["legs"][row, place]
        near = (np.abs(lasting["start"] - events["start"][row]) <= POOLED_REACH) & (ratio > 0.4) & (ratio < 2.5)
        if near.any():
            transfer[row], is_true[row] = lasting["transfer"][near][0], True
    largest, likeliest = np.full((2, table["transfer"].max(initial=0) + 2), -np.inf)
    np.maximum.at(largest, transfer, events["mw"])
    np.maximum.at(likeliest, transfer, events["odds"])
    is_own = np.where(
        events["is_open"], events["odds"] == likeliest[transfer], events["mw"] > LEAST_OF_LARGEST * largest[transfer]
    )
    return np.asarray(is_true & is_own)


def fit_sizers(tables: Sequence[Table]) -> tuple[Network, Network]:
    found, features = stack(take(table, table["true_mw"] > 0) for table in tables), _features(tables[0])
    error = np.clip(np.log(found["true_mw"] / found["mw"]), -LARGEST_SIZE_ERROR, LARGEST_SIZE_ERROR)
    sizer = fit_network(found, error, features, (48, 16), 40, 2)
    return sizer, fit_network(found, np.abs(error - sizer(found)), features, (12,), 30, 2)


def _features(table: Table) -> list[str]:
    return [name for name in table if name not in NOT_FEATURES]


def fit_network(
    table: Table, target: np.ndarray, features: list[str], hidden: tuple[int, ...], epochs: int, members: int
) -> Network:
    """A classifier for a yes-or-no target, and otherwise a regression."""
    scaling = []
    for name in features:
        values = np.arcsinh(table[name].astype(float))
        values = np.clip(values, *np.clip(np.quantile(values, [0.0005, 0.9995]), -WIDEST, WIDEST))
        scaling.append([values.min(), values.mean(), values.max(), max(values.std(), 0.05)])
    network = Network(features, np.array(scaling, "float32"), [])
    inputs = network.inputs(table)
    jobs = (delayed(_fit_member)(inputs, target, table.get("weight"), hidden, epochs, seed) for seed in range(members))
    return replace(network, members=Parallel(min(members, 2))(jobs))


def _fit_member(
    inputs: np.ndarray, target: np.ndarray, weight: np.ndarray | None, hidden: tuple[int, ...], epochs: int, seed: int
) -> list[np.ndarray]:
    """Adam in three runs, each with a smaller rate."""
    is_class = target.dtype == bool
    kind = MLPClassifier if is_class else MLPRegressor
    model = kind(
        hidden_layer_sizes=hidden,
        alpha=0.03,
        batch_size=512,
        random_state=np.random.RandomState(seed),
        warm_start=True,
        tol=0,
    )
    for rate, share in ((3e-3, 0.55), (8e-4, 0.3), (1.5e-4, 0.15)):
        model.set_params(learning_rate_init=rate, max_iter=max(round(share * epochs), 1), n_iter_no_change=epochs)
        model.fit(inputs, target if is_class else target.astype("float32"), sample_weight=weight)
    return [np.vstack(layer) for layer in zip(model.coefs_, model.intercepts_, strict=True)]


def _unlisted(table: Table) -> np.ndarray:
    return np.asarray(table["is_real"] & ~table["is_planted"] & ~table["is_true"])


def _is_unmistakable(table: Table) -> np.ndarray:
    """Two substations mirror each other at both edges, or one steps far beyond its habit, for months or to zero."""
    alone = (table["edge_over_tail"] > 1.5) & (table["lead_edge"] > 6) & (table["least_held"] > 0.5)
    is_outage = (table["emptied"] > 0.5) & (table["often_empty"] < 0.15)
    months = np.minimum(table["month_z"], table["season_z"])
    lasts = (table["stamps"] > np.log(30)) & (months > 3.5) & (table["least_held"] > 0.4) & (table["lead_share"] > -2.5)
    return np.asarray((table["second_edge"] > 4.5) | alone | is_outage | lasts)


def _without(table: Table, real: np.ndarray) -> Table:
    """The table with nothing as an example that shares an edge with these rows, unless it was planted."""
    edges = table["lead"] * 2**32 + np.array([table["start"], np.where(table["is_open"], table["start"], table["end"])])
    near = (edges[:, real & _unlisted(table), None] + np.arange(-SAME_EDGE, SAME_EDGE + 1)).ravel()
    doubtful = table.get("may_be_real", False) | (_unlisted(table) & np.isin(edges, near).any(axis=0))
    return table | {"may_be_real": doubtful, "is_example": table["is_example"] & ~doubtful}


def _with_plain(table: Table, odds: np.ndarray) -> Table:
    """The real transfers that leave no doubt become examples, since their load has shapes that no injection has."""
    mirrored = _unlisted(table) & (table["second_edge"] > 6) & (table["is_open"] == 0) & (table["from_empty"] < 0.5)
    matched = np.abs(table["onset_size"] - table["return_size"]) < 0.4
    held = (np.minimum(table["hours_in"], table["hours_out"]) > 0.6) & (table["inside_off_normal"] > 0.5)
    whole = np.maximum(table["return_inside"], table["onset_inside"]) < 0.4
    is_plain = mirrored & matched & held & whole & (table["rival_hours"] < 1) & (odds > -4)
    return table | {"is_right": table["is_right"] | is_plain, "is_example": table["is_example"] | is_plain}
