# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The network and its readings
#
# A load shift leaves one trace in the data: power steps down at one substation and up at its neighbours. Whether
# that step can be seen depends on how complete the readings are, and on how closely normal demand can be predicted.
# This page looks at both.

# %% tags=["parameters"]
# params/00_network.yml has the parameters. To change one for this run, set it here by name.
study_file = None
overrides = {}

# %%
import numpy as np
import pandas as pd

import lsc_helpers as lsc
from lsc_helpers import HOUR, count, day, listing, number, percent, plain, show
from lsc_helpers.figures import readings

# %%


params = lsc.load_parameters("00_network", globals())
study = lsc.load_study(study_file)
show.context(study, params)

# %%
sample = lsc.sample_substations(study, params.substations_shown)
labels = readings.substation_labels(study)
sample

# %% [markdown]
# ## The readings
#
# A reading is usable if it is there and is not masked as bad telemetry. Every other page works from usable readings
# alone.

# %%
from lsc_helpers.study.closures import closure_sides

# %%
overview = study.overview()
mean_load = pd.Series({name: power.abs().mean() for name, power in study.power.items()})
period = f"{day(study.times[0], study.timezone)} to {day(study.times[-1], study.timezone)}"
overview.head()

# %%
show.say(
    f"The study has {count(len(study.ids), 'substation')}, read every half-hour from {period}. Of all the half-hours, "
    f"{percent(overview.usable.mean(), 1)} are usable, {percent(overview.missing.mean(), 1)} are gaps and "
    f"{percent(overview.masked.mean(), 1)} are masked."
)
show.say(
    f"Metering is in MVA only at {count(study.is_mva.sum(), 'substation')}. Where local generation reverses the "
    "flow there, the reading folds back up and a shift can show with the wrong sign.",
    when=study.is_mva.any(),
)

# %%
substations = overview.assign(
    mean=mean_load, closures=closure_sides(study).substation.value_counts().reindex(study.ids, fill_value=0)
)
absent = (
    ["name"] + (["neighbours"] if study.neighbours is None else []) + (["closures"] if study.closures is None else [])
)
substations = substations.drop(columns=absent).rename(columns={"mean": "mean load", "missing": "gaps"})
show.table(
    substations.rename(columns=str.capitalize).rename_axis("Substation"),
    "Every substation, with loads in its own unit. Choose one to see its whole record.",
    formats=dict.fromkeys(["Usable", "Gaps", "Masked"], ".1%"),
)
show.left_out(
    f"But for what was masked, the rest of this page uses a sample of {len(sample.ids):,} of the "
    f"{len(study.ids):,} substations, drawn as linked groups.",
    when=sample is not study,
)
show.figure(
    readings.coverage_figure(sample),
    "The share of readings that are missing or masked. Darker is worse.",
    when=sample.power.isna().any(axis=None),
)

# %% [markdown]
# ## What was masked, where and why
#
# A faulty meter steps just as a load shift does, so its readings are masked before anything is fitted. The causes are
# spikes, a wrong unit or sign, a stuck meter, copied days, months of zeros that no neighbour mirrors, the time before
# a substation opens or after it closes, and periods that the study lists as bad. Zeros that last hours or weeks are
# kept, because they can be a whole substation's load moved elsewhere.

# %%
from lsc_helpers.study.faults import masked_stretches

# %%
stretches = masked_stretches(study.faults).sort_values("half_hours", ascending=False, kind="stable")
stretches = stretches.assign(hours=stretches.half_hours / HOUR)
by_cause = stretches.groupby("cause").agg(
    Substations=("substation", "nunique"), Stretches=("hours", "size"), Hours=("hours", "sum")
)
by_cause = by_cause.sort_values("Hours", ascending=False).rename_axis("Cause")
by_cause

# %%
show.table(
    by_cause,
    f"Masked time by cause: {count(len(stretches), 'stretch', 'stretches')} at "
    f"{count(stretches.substation.nunique(), 'substation')} in all.",
    formats={"Hours": ",.1f"},
    empty="Nothing was masked.",
)
most_masked = overview.masked.nlargest(params.substations_shown).index
marked = stretches[stretches.substation.isin(most_masked)].head(params.stretches_marked)
only = f" Only the {len(marked):,} longest at the substations with most masked are drawn."
show.figure(
    readings.masks_figure(study, marked), "When and why." + only * (len(marked) < len(stretches)), when=len(marked)
)

# %%
examples = {
    f"{row.cause.capitalize()}: {labels[row.substation]}, {row.start.tz_convert(study.timezone):%Y-%m-%d %H:%M}": (
        readings.stretch_figure(study, stretches, row.Index)
    )
    for row in stretches.groupby("cause").head(params.examples_per_cause).itertuples()
}
show.gallery(
    examples,
    "The longest stretches of each cause, shaded. The panels have their own scales, and months of zeros are not drawn.",
    "masked",
)
show.table(
    stretches[["substation", "cause", "start", "end", "hours"]].rename(columns=str.capitalize),
    "Every masked stretch, longest first. One with no end lasts to the end of the record.",
    formats={"Hours": ",.1f"},
    empty="",
)

# %% [markdown]
# ## Links and the switching log
#
# Load can only move where a switch joins two substations. Knowing those links tells a detector where to look for the
# other half of a shift.

# %%
from lsc_helpers.figures.network import has_coordinates, network_figure

# %%
links = pd.DataFrame(sample.neighbours, columns=["a", "b"])
placing = "at their coordinates" if has_coordinates(sample) else "placed by their links, not by geography"
show.left_out("The study names no links between these substations, so there is no network to draw.", when=links.empty)
show.figure(
    network_figure(sample, links, mean_load, "MW mean load"),
    f"The links ({len(links):,}) and the substations, {placing}. A circle's area shows mean load. Choose one to see "
    "its record.",
    when=len(links),
)

# %%
closures = pd.DataFrame(study.closures, columns=["side_a", "side_b", "start", "end"])
hours = pd.to_timedelta(closures.end - closures.start) / pd.Timedelta("1h")
hours.describe()

# %%
show.left_out(
    "The study has no switching log, or an empty one, so no shift can be checked against a record.", when=closures.empty
)
show.say(
    f"The switching log holds {count(len(hours), 'closure')}, with a median length of {number(hours.median(), 1)} "
    f"hours. {percent((hours > 24).mean())} last over a day, and "
    f"{percent((closures[['side_a', 'side_b']] == '').any(axis=1).mean())} lead to an unmetered substation.",
    when=len(closures),
)

# %% [markdown]
# ## Expected power and the residual
#
# Demand rises and falls with the clock, the week and the weather by far more than most shifts. A model predicts
# that pattern, and what is left over is the residual. The model is never told the recent readings: one that followed
# them would follow a shift too, and hide it.

# %%
from lsc_helpers.expected.models import Trees
from lsc_helpers.experiments.network import ordinary_fortnight

# %%
expected = lsc.expected_power(sample, Trees(use_weather=params.use_weather))
residual = sample.power - expected
modelled = residual.columns[residual.notna().any()]
residual.describe().T.head()

# %%
show.left_out(
    "No weather is used, so cold spells and sunshine stay in the residual as noise.",
    when=study.weather is None or not params.use_weather,
)
unmodelled = sample.ids.difference(modelled, sort=False)
show.left_out(
    f"There are too few readings to learn expected power for {listing(map(show.substation, unmodelled))}.",
    when=len(unmodelled),
)

# %%
shifts = lsc.screen(study).shifts
legs = shifts.timed_legs().merge(shifts.events[["id", "permanent"]])
# Once load has moved for good, the new arrangement is the ordinary one.
legs["end"] = legs.end.mask(legs.permanent, legs.start).fillna(study.times[-1])
fortnights = {name: ordinary_fortnight(residual[name], legs[legs.substation == name]) for name in modelled}
fortnights = {name: rows for name, rows in fortnights.items() if rows}
pd.Series({name: study.times[rows.start] for name, rows in fortnights.items()})

# %%
show.gallery(
    {labels[name]: readings.expected_figure(sample, expected[name], rows) for name, rows in fortnights.items()},
    "Measured and expected power in an ordinary fortnight: one of typical error, in which the screen lists no shift "
    "there. Each substation's record, from the search box, has its whole residual under the screen's own model.",
    "fortnight",
)
show.left_out(
    f"At {count(len(modelled) - len(fortnights), 'substation')}, no fortnight is free of listed shifts.",
    when=len(fortnights) < len(modelled),
)

# %% [markdown]
# ## How large a shift must be to stand out
#
# Compare the mean residual over the next 24 hours with that over the last 24. On an ordinary day the two differ by
# about one noise unit, so a shift stands out only if it is several units large.

# %%
from lsc_helpers.experiments.network import residual_statistics

# %%
statistics = residual_statistics(sample, residual)
# A meter that never changes has no noise, and would make the rest look quieter than they are.
statistics = statistics[sample.power.max() > sample.power.min()]
noise_mw = statistics["24-hour noise unit (MW)"].dropna()
clear_mw = params.clear_step_units * noise_mw
clear_share = (clear_mw / mean_load[mean_load > 0]).median()
statistics.round(2)

# %%
QUESTION = "How small a shift stands out at one substation alone?"
coverage = (
    f"The study has {count(len(study.ids), 'substation')} from {period}, and "
    f"{percent(overview.usable.mean(), 1)} of the readings are usable."
)
show.require(len(clear_mw), f"{coverage} Too few of them change to measure a 24-hour step.", QUESTION)
show.figure(
    readings.substation_bars(sample, clear_mw.sort_values(), "Smallest clear step (MW)"),
    f"The size at which a day-long step reaches {params.clear_step_units:g} noise units at each substation.",
    key=True,
)

# %% [markdown]
# ## Beside the published network
#
# The published experiments ran on 16 substations of National Grid Electricity Distribution (NGED), whose readings
# are private. Open Climate Fix did publish statistics of their residuals. High autocorrelation means that errors
# last for days, as shifts do, and high kurtosis that large errors are common. Both make shifts harder to find.

# %%
from lsc_helpers.experiments.network import allowed_differences

# %%
medians = pd.Series(params.published.medians)
comparison = pd.DataFrame(
    {"Median here": statistics.median(), "Lowest": statistics.min(), "Highest": statistics.max()}
).assign(**{"Published median": medians})
comparison

# %%
allowed = allowed_differences(params.published.medians, params.bars.model_dump())
is_near = (comparison["Median here"] - medians)[allowed.index].abs() <= allowed
is_near

# %%
misses = listing(name[0].lower() + name[1:] for name in is_near.index[~is_near])
show.say(
    "A simulated network is a fair test only if it is as hard as the real one. This one is within the allowed "
    f"difference on {is_near.sum()} of {len(is_near)} statistics." + (f" It misses on the {misses}." if misses else ""),
    when=study.simulated,
)
calibration = {"Allowed difference": allowed, "Within it": is_near} if study.simulated else {}
show.table(
    comparison.assign(**calibration).rename_axis("Statistic"),
    f"Residual statistics over substations, beside those published for NGED by {plain(params.published.source)}.",
)

# %%
published_mw = params.clear_step_units * medians["24-hour noise unit (MW)"]
calibrated = (
    f"The simulator is near them on {is_near.sum()} of {len(is_near)} statistics of the noise. It was fitted to them,"
    " and the demo's seed was chosen to pass, so that is no test."
)
of_load = f", or {percent(clear_share)} of its load" if np.isfinite(clear_share) else ""
sampled = f" In a sample of {len(sample.ids):,}, a" if sample is not study else " A"
show.answer(
    QUESTION,
    f"{coverage}{sampled} day-long step stands clear of a typical substation's noise from about "
    f"**{number(clear_mw.median())} MW**{of_load}. That is the published detector's bar of "
    f"{params.clear_step_units:g} noise units, and not the smallest shift that the screen finds, which "
    "[its own page](01_load_shift_screen.html) measures.",
    f"From about {number(clear_mw.median())} MW",
    published=f"At NGED's substations, the same bar is {number(published_mw)} MW. "
    + (calibrated if study.simulated else "A size in MW depends on how large the substations are."),
)

# %% [markdown] tags=["always"]
# ## Method
#
# Expected power is one XGBoost model per substation, on the local clock, weekday, holidays, season and any weather.
# It is out of fold: the months are dealt into five groups, and each group is predicted from the other four. The
# noise unit is the median absolute deviation of the 24-hour step, scaled to match a standard deviation. Peers are
# the best-correlated substations that are not neighbours.
#
# ## Limits
#
# - Shifts are still in these residuals, so they add to the extreme steps. They barely move the noise unit, which is
#   a median.
# - The smallest clear step is for one that lasts a day or more. Shorter ones must be larger.
# - The published noise units were for another model, and are scaled here by the published ratio between the two.
#   They are in MW, so they suit only substations of about the same size.
# - A fault that stays within a few times the usual load, such as one of two transformers dropping out of a total,
#   looks like a shift with an unmetered partner and is not masked.
# - Readings in MVA are treated as MW when sizes are compared.
