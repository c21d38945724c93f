"""The published card features, F1 to F7, as small tables. Substations go by letters, never by their names."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from lsc_helpers.experiments.labelling.cards import Card, rows_between
from lsc_helpers.experiments.labelling.excess import MARGIN, CardExcess, Edge, Excess, step_window
from lsc_helpers.experiments.labelling.hindsight import hindsight_z
from lsc_helpers.study.model import Study

LEAST_FIT_POINTS = 6
FLEET_SDS = 2


def series_names(card: Card) -> list[str]:
    """A and B for the sides, and N1, N2 and so on for their neighbours."""
    return [*"AB"[: len(card.sides)], *(f"N{number + 1}" for number in range(len(card.columns) - len(card.sides)))]


def card_quantiles(card: Card, quantiles: np.ndarray) -> np.ndarray:
    """The hindsight quantiles of the card's sides, on the rows of its `CardExcess`."""
    return rows_between(quantiles, card.start - MARGIN, card.end + MARGIN, card.sides)


def card_features(study: Study, excess: Excess, measured: CardExcess, quantiles: np.ndarray) -> dict[str, pd.DataFrame]:
    """Each feature's table, by its title."""
    card = measured.card
    readings = card.window(excess.power, MARGIN)[:, : len(card.sides)]
    return {
        "F1: step at the close": _edge(measured, measured.close),
        "F2: step at the open": _edge(measured, measured.open),
        "F3 and F4: pairs": _pairs(measured, study.linked),
        "F5: balance around side A": _balance(measured, study.linked),
        "F6: the rest of the network": _fleet(measured, excess.fleet_steps(card)),
        "F7: hindsight z": _hindsight(card, hindsight_z(readings, card_quantiles(card, quantiles))),
    }


def _edge(measured: CardExcess, edge: Edge) -> pd.DataFrame:
    columns = {
        "series": series_names(measured.card),
        "step_mw": edge.mw,
        "percentile": edge.percentile,
        "quiet_sd_mw": edge.quiet_sd,
        "reference_mw": [_mean(values) for values in measured.inside(measured.reference).T],
    }
    return pd.DataFrame(columns)


def _pairs(measured: CardExcess, linked: Sequence[np.ndarray]) -> pd.DataFrame:
    card, close, names = measured.card, measured.close, series_names(measured.card)
    excess, reference = measured.inside(measured.excess), measured.inside(measured.reference)
    pairs = [(side, card.place(other)) for side, column in enumerate(card.sides) for other in linked[column]]
    pairs += [(0, 1)] * (len(card.sides) - 1)
    rows, half = [], card.stamps // 2
    for side, other in sorted({(side, other) for side, other in pairs if other > side}):
        x, y, profile = excess[:, side], excess[:, other], reference[:, side]
        early, late = _line(profile[:half], y[:half])[0], _line(profile[half:], y[half:])[0]
        rows.append(
            {
                "pair": f"{names[side]}-{names[other]}",
                "first_step_mw": close.mw[side],
                "second_step_mw": close.mw[other],
                "second_percentile": close.percentile[other],
                "transfer_mw": _mean(y - x) / 2,
                "common_mw": _mean(x + y) / 2,
                **dict(zip(["mirror_slope", "mirror_r2"], _line(-x, y), strict=True)),
                **dict(zip(["profile_slope", "profile_r2"], _line(profile, y), strict=True)),
                "late_over_early": late / early if early else np.nan,
            }
        )
    return pd.DataFrame(rows)


def _balance(measured: CardExcess, linked: Sequence[np.ndarray]) -> pd.DataFrame:
    card = measured.card
    steps = pd.Series(measured.close.mw[[0, *map(card.place, linked[card.sides[0]])]])
    total, largest = steps.sum(min_count=1), steps.abs().max()
    ratio = abs(total) / largest if largest else np.nan
    return pd.DataFrame([{"summed_step_mw": total, "largest_step_mw": largest, "sum_over_largest": ratio}])


def _fleet(measured: CardExcess, off_card: np.ndarray) -> pd.DataFrame:
    close = measured.close
    steps = np.r_[(close.mw / close.quiet_sd)[len(measured.card.sides) :], off_card] * np.sign(close.mw[0])
    return pd.DataFrame([{"share_stepping_with_a": _mean(steps[np.isfinite(steps)] > FLEET_SDS)}])


def _hindsight(card: Card, z: np.ndarray) -> pd.DataFrame:
    window = step_window(card.stamps)
    rows = [
        {
            "series": name,
            "z_step": _mean(side[MARGIN : MARGIN + window]) - _mean(side[MARGIN - window : MARGIN]),
            "z_inside": _mean(side[MARGIN:-MARGIN]),
        }
        for name, side in zip(series_names(card), z.T, strict=False)
    ]
    return pd.DataFrame(rows)


def _mean(values: np.ndarray) -> float:
    present = values[np.isfinite(values)]
    return float(present.mean()) if len(present) else np.nan


def _line(x: np.ndarray, y: np.ndarray) -> tuple[float, float]:
    """The slope and R2 of y on x."""
    present = np.isfinite(x + y)
    if present.sum() < LEAST_FIT_POINTS:
        return np.nan, np.nan
    (xx, xy), (_, yy) = np.cov(x[present], y[present])
    return (xy / xx, xy**2 / (xx * yy)) if xx > 0 and yy > 0 else (np.nan, np.nan)
