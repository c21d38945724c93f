"""A card as a language model reads it. It holds none of the study's own text: no name, id or remark."""

import numpy as np
import pandas as pd

from lsc_helpers.experiments.labelling.cards import SEARCH, Card
from lsc_helpers.experiments.labelling.excess import MARGIN, CardExcess, Excess, step_window
from lsc_helpers.experiments.labelling.features import card_features, card_quantiles, series_names
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY, HOUR, STAMP

LONGEST_SHOWN_WHOLE = 3 * DAY
SHOWN_AT_EACH_END = 2 * DAY
DAILY_MEANS = 20
CLOCK = "%a %Y-%m-%d %H:%M"


def card_text(study: Study, excess: Excess, quantiles: np.ndarray, card: Card) -> str:
    """Markdown. Stamps count half-hours from the logged close."""
    measured = excess.of(card)
    closed, opened = (time.tz_convert(study.timezone).strftime(CLOCK) for time in (card.closed, card.opened))
    units = np.where(study.is_mva[card.columns], "MVA", "MW")
    series = ", ".join(f"{name} ({unit})" for name, unit in zip(series_names(card), units, strict=True))
    header = [
        f"Logged close: {closed}, in stamp 0. Logged open: {opened}, in stamp {card.stamps}.",
        f"Series: {series}." + (" Side B is not metered." if len(card.sides) == 1 else ""),
        f"Step window: {step_window(card.stamps)} stamps.",
    ]
    tables = card_features(study, excess, measured, quantiles) | _values(study, measured, quantiles)
    parts = [
        f"### {title}\n" + table.to_csv(index=False, float_format="%.3f", lineterminator="\n")
        for title, table in tables.items()
        if len(table)
    ]
    return "\n".join([*header, "", *parts])


def _values(study: Study, measured: CardExcess, quantiles: np.ndarray) -> dict[str, pd.DataFrame]:
    card, shown = measured.card, slice(SEARCH, -SEARCH)
    readings, bands = card.window(study.power.to_numpy(), MARGIN), card_quantiles(card, quantiles)
    names = series_names(card)[: len(card.sides)]
    columns: dict[str, np.ndarray] = {}
    for side, name in enumerate(names):
        columns |= {f"{name}_observed": readings[:, side], f"{name}_reference": measured.reference[:, side]}
        columns |= {f"{name}_q{level}": bands[:, side, place] for place, level in enumerate((10, 50, 90))}
    stamps = np.arange(-MARGIN, card.stamps + MARGIN)
    hourly = pd.DataFrame(columns)[shown].groupby(stamps[shown] // HOUR * HOUR).mean()
    times = study.times[0] + (card.start + hourly.index) * STAMP
    hourly.insert(0, "clock", times.tz_convert(study.timezone).strftime("%a %H:%M"))
    tables = {"Hourly means": hourly}
    if card.stamps > LONGEST_SHOWN_WHOLE:
        first, last = SHOWN_AT_EACH_END, card.stamps - SHOWN_AT_EACH_END
        between = (stamps >= first) & (stamps < last)
        daily = pd.DataFrame(measured.excess[between, : len(names)], columns=names).add_suffix("_excess")
        daily = daily.groupby(stamps[between] // DAY * DAY).mean()
        tables["Hourly means"] = hourly[(hourly.index < first) | (hourly.index >= last)]
        tables["Daily means in between"] = daily.iloc[:: max(1, round(len(daily) / DAILY_MEANS))]
    return {title: table.rename_axis("stamp").reset_index() for title, table in tables.items()}
