# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Does a corrected history pay?
#
# The record is cut at several dates, and only what was known then is screened. One simple forecaster then learns from
# the readings, and again from current power. Both are scored against the readings that followed.

# %% tags=["parameters"]
# params/06_forecasts.yml has the parameters. To change one for this run, set it here by name.
study_file = None
overrides = {}

# %%
import numpy as np
import pandas as pd

import lsc_helpers as lsc
from lsc_helpers import show

QUESTION = "Are forecasts better when they learn from current power?"
params = lsc.load_parameters("06_forecasts", globals())
HORIZONS = {f"{days} days": days for days in params.days_ahead}

# %%
whole = lsc.load_study(study_file)
show.context(whole, params)
study = lsc.sample_substations(whole, params.substations_tried)
days = study.power.resample("D").size().index
show.require(
    len(days) > params.least_days + max(HORIZONS.values()),
    f"The record needs {params.least_days} days to learn from, and {max(params.days_ahead)} after them.",
    QUESTION,
)
dates = days[np.linspace(params.least_days, len(days) - max(HORIZONS.values()), params.cuts).astype(int)].unique()
dates

# %%
season = 2 * np.pi * days.day_of_year.to_numpy() / 365.25
terms = np.column_stack(
    [np.eye(7)[days.day_of_week], *(wave(k * season) for k in (1, 2, 3) for wave in (np.sin, np.cos))]
)


def forecasts(history: pd.Series) -> dict[str, pd.Series]:
    """For every day, from its weekday and season: as fitted to the last two years, and rescaled to recent weeks."""
    known = history.dropna().tail(730)
    fitted = pd.Series(terms @ np.linalg.lstsq(terms[days.get_indexer(known.index)], known, rcond=None)[0], days)
    recent = known.tail(params.recent_days)
    # A ratio would be wild where solar takes the mean near zero, so it is held within reason.
    scale = np.clip(recent.mean() / fitted[recent.index].mean(), 0.2, 5)
    return {"plain": fitted, "rescaled": fitted * scale}


def errors_at(cut: pd.Timestamp) -> list[tuple]:
    past = study.subset(rows=slice(study.times.searchsorted(cut)))
    histories, rows = {"readings": past.power, "current": lsc.screen(past).current_power}, []
    for measure, reduce in {"Daily mean": "mean", "Near the peak": "max"}.items():
        daily = {name: power.resample("D").agg(reduce) for name, power in histories.items()}
        for substation, actual in study.power.resample("D").agg(reduce)[cut:].items():
            if daily["readings"][substation].count() < 0.8 * params.least_days:
                continue
            made = {(name, way): each for name in daily for way, each in forecasts(daily[name][substation]).items()}
            for horizon, length in HORIZONS.items():
                scored = actual[:length].dropna()
                scored = scored if reduce == "mean" else scored.nlargest(int(np.ceil(params.peak_share * length)))
                size = study.power[substation].abs().mean()
                rows += [
                    (horizon, measure, substation, cut, *arm, (scored - each).abs().mean() / size)
                    for arm, each in made.items()
                ]
    return rows


columns = ["horizon", "measure", "substation", "cut", "history", "way", "error"]
errors = pd.DataFrame([row for cut in dates for row in errors_at(cut)], columns=columns).dropna()
show.require(len(errors), "No substation has enough readings on both sides of a cut.", QUESTION)
errors.pivot_table("error", ["horizon", "measure"], ["history", "way"])

# %% [markdown]
# ## The forecasts' errors
#
# Each history is given the better of its two forecasts. Rescaling to recent weeks is the readings' strongest simple
# cure, since it follows any lasting change of level.

# %%
rows = {}
for case, own in errors.groupby(["horizon", "measure"], sort=False):
    table = own.pivot_table("error", ["substation", "cut"], ["history", "way"]).dropna()
    readings, current = (table[name][table[name].mean().idxmin()] for name in ("readings", "current"))
    gain = lsc.ratio_interval(readings - current, readings, table.index.codes[0])
    rows[case] = readings.mean(), readings.name, current.mean(), current.name, gain
headings = ["Error on the readings", "Their best forecast", "Error on current power", "Its best forecast", "Gain"]
table = pd.DataFrame(rows.values(), pd.MultiIndex.from_tuples(rows, names=["Ahead", "Measure"]), headings)
show.table(
    table,
    f"Mean errors as a share of the load, at {errors.substation.nunique()} substations and {len(dates)} cuts. The"
    " gain is the share of the error that current power removes, with a 95% interval from resampling the substations.",
    {headings[0]: ".1%", headings[2]: ".1%", "Gain": "+.1%"},
)
gains = {ahead: table.Gain[ahead].to_dict() for ahead in HORIZONS}
show.figure(lsc.interval_figure(gains, "Share of the error removed", ".0%"), "The same gains.", key=True)

# %%
near, far = (f"{own['Daily mean']:+.1%} of the error over {ahead}" for ahead, own in gains.items())
better, worse = sum(gain.low > 0 for gain in table.Gain), sum(gain.high < 0 for gain in table.Gain)
verdict = ("Sometimes worse", "no") if worse else ("In some cases", "yes") if better else ("Not clearly", "unclear")
show.answer(
    QUESTION,
    f"Of {len(table)} comparisons, current power is clearly better in {better or 'none'} and clearly worse in "
    f"{worse or 'none'}. For daily means it removes {near}, and {far}. Open Climate Fix found that even a perfect "
    f"detector improved its forecasts by only {params.published_gain:.2%}, so a small gain is to be expected.",
    *verdict,
)

# %% [markdown] tags=["always"]
# ## Method
#
# The forecaster is a regression of each day's mean, or its peak, on the weekday and the season, fitted to the last two
# years. Its error is the mean absolute one over the days ahead, as a share of the substation's load. "Near the peak"
# scores only the days with the highest peaks.
#
# ## Limits
#
# - The forecaster knows the weekday and the season, but not the weather. A better one would leave less error, of which
#   switching would be a larger share.
# - The readings that followed hold shifts of their own, which no history can foresee.
# - Each history's better forecast is chosen with hindsight, for both alike.
