# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The load shift screen
#
# When load is moved, power steps down at the donor and up at its receivers, and later both step back. The screen
# looks for that whole pattern in the power readings, and for steps that never return. It then tests itself on this
# network, by hiding transfers of known size in the readings and counting how many it finds.

# %% tags=["parameters"]
# `...` keeps the value in params/01_load_shift_screen.yml, which says what each means.
study_file = None
budget = ...
shifts_plotted = ...
substations_tried = ...
residual_points = ...
seed = ...
headline_injections = ...
injections_per_band = ...
most_batches = ...
sensitivity = ...
ablation = ...
least_recall = ...
overrides = {}

# %%
import numpy as np
import pandas as pd
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from scipy.special import expit

from lsc_helpers.evaluation.injection_set import BANDS, HEADLINE_BAND
from lsc_helpers.evaluation.intervals import Estimate, wilson
from lsc_helpers.evaluation.recall import recall_by_band, weighted_recall
from lsc_helpers.experiments.screen import truth as screen_truth
from lsc_helpers.experiments.screen.ablation import WHOLE
from lsc_helpers.experiments.screen.ablation import ablation as run_ablation
from lsc_helpers.experiments.screen.protocol import LOGISTIC, SCREEN, SCREEN_DEFAULT, SINGLE_SERIES, protocol_trial
from lsc_helpers.experiments.screen.sensitivity import sensitivity_trials, smallest_found
from lsc_helpers.figures.intervals import interval_figure
from lsc_helpers.figures.readings import residual_figure, substation_labels
from lsc_helpers.figures.shift import shift_figures
from lsc_helpers.history.files import readable
from lsc_helpers.history.screen import screen
from lsc_helpers.pages import show
from lsc_helpers.pages.parameters import NotebookParameters
from lsc_helpers.pages.prose import count, listing, number, percent
from lsc_helpers.pages.shift_tables import shift_table
from lsc_helpers.shifts.log import UNLOGGED
from lsc_helpers.shifts.matching import is_found
from lsc_helpers.shifts.tables import CUSTOMER, FAULT, ONE_SIDED, TRANSFER, switching
from lsc_helpers.sources.load import load_simulation, load_study
from lsc_helpers.study.model import sample_substations
from lsc_helpers.study.time import HOUR


class Sensitivity(NotebookParameters):
    hours: list[PositiveInt]
    chance: PositiveFloat
    worlds: PositiveInt


class Ablation(NotebookParameters):
    worlds: PositiveInt
    alarms_a_year: PositiveFloat


class Parameters(NotebookParameters):
    budget: NonNegativeFloat | None
    shifts_plotted: PositiveInt
    substations_tried: PositiveInt
    residual_points: PositiveInt
    seed: int
    headline_injections: PositiveInt
    injections_per_band: PositiveInt
    most_batches: PositiveInt
    sensitivity: Sensitivity
    ablation: Ablation
    least_recall: PositiveFloat


params = Parameters.load("01_load_shift_screen", overrides, globals())
study, simulation = load_study(study_file), load_simulation(study_file)
show.context(study, params)

result = screen(study, params.budget)
shifts, sample = result.shifts, sample_substations(study, params.substations_tried)
labels = substation_labels(study)

# %% [markdown]
# ## The shifts
#
# A conserved transfer shows at a donor and at least one receiver. A one-sided step shows at one substation only: its
# partner is not metered, or it is a customer rather than switching. One that keeps recurring at a like size is listed
# as a large customer's. A reading that falls to zero with no
# receiver is listed as an outage or meter fault.

# %%
kinds = shifts.events.kind.value_counts().reindex([TRANSFER, ONE_SIDED, CUSTOMER, FAULT], fill_value=0)
found_text = listing(
    [
        count(kinds[TRANSFER], "conserved transfer"),
        count(kinds[ONE_SIDED], "one-sided step"),
        count(kinds[CUSTOMER], "stop of a large customer", "stops of large customers"),
        count(kinds[FAULT], "outage or meter fault", "outages or meter faults"),
    ]
)
rule = (
    f"is a chance of {percent(expit(result.threshold))}"
    if params.budget is None
    else f"allows {params.budget:g} alarms per substation-year"
)
show.say(
    f"Of {count(len(result.candidates), 'candidate')} in {number(study.substation_years, 1)} substation-years, "
    f"{len(shifts):,} raise an alarm: {found_text}. The threshold {rule}. "
    f"Of these alarms {shifts.events.permanent.sum():,} are permanent, "
    f"and {len(result.in_force):,} in force at the last reading."
)
if study.closures is None:
    show.left_out("The study has no switching log, so no shift is matched to a closure.")
elif len(shifts):
    show.say(f"The log has no closure for {(shifts.events.closure == UNLOGGED).sum():,} of the {len(shifts):,}.")
if result.screener.links_source != "given":
    show.left_out(
        f"The study lists no neighbours, so the screen took {count(len(result.links), 'link')} from "
        f"{result.screener.links_source}. A receiver that is not linked to its donor cannot be named."
    )

# Outages are plain to see, so they are plotted only where there is nothing else.
is_wanted = (shifts.events.kind != FAULT) | (kinds[FAULT] == len(shifts))
leading = shifts.where(is_wanted & (is_wanted.cumsum() <= params.shifts_plotted))
plot_links = {name: f"#shift-{place}" for place, name in enumerate(leading.events.id, start=1)}
if len(shifts):
    show.gallery(
        shift_figures(study, result.expected, leading),
        "The leading shifts, shaded: measured and expected power at each substation, then the residuals.",
        "shift",
    )
    show.table(
        shift_table(study, shifts),
        "The shifts, likeliest first. Choose a leading one to see its plot.",
        {"Hours": ",.1f", "Chance": ".0%"},
        {"Shift": [plot_links.get(name) for name in shifts.events.id]},
    )
    show.export(readable(shifts.rows()), "shifts.csv", "The shifts with every column, as `lsc screen` writes them")

# %% [markdown]
# ## The residuals
#
# The screen works on what is left of each reading once expected power is taken away. A shift shows as a block.

# %%
show.gallery(
    {
        labels[name]: residual_figure(
            study, study.power[name] - result.expected[name], params.residual_points // len(sample.ids)
        )
        for name in sample.ids
    },
    "Each substation's residual. Drag to zoom.",
    "residual",
)
if sample is not study:
    show.left_out(
        f"These plots and the trials below use a sample of {len(sample.ids)} of the {len(study.ids):,} substations, "
        "screened on their own. The shifts above are the whole network's."
    )

# %% [markdown]
# ## Against the published detectors
#
# All three detectors get the same injected transfers, which start in even months, and the same budget of alarms that
# the log does not explain, set on odd months. As published, each substation's onset and return is charged as an
# alarm of its own. Sizes here are shares of the receiving load.

# %%
ARMS = [SCREEN, LOGISTIC, SINGLE_SERIES]
counts = dict.fromkeys(BANDS, params.injections_per_band) | {HEADLINE_BAND: params.headline_injections}
trial = protocol_trial(sample, counts, params.most_batches, params.seed)
headline = (
    trial[(trial.size_band == HEADLINE_BAND[0]) & (trial.duration_band == HEADLINE_BAND[1])] if len(trial) else trial
)
if len(headline):
    recall = {arm: weighted_recall(headline, headline[arm]) for arm in [*ARMS, SCREEN_DEFAULT]}
    rival = max(ARMS[1:], key=lambda arm: recall[arm].value)
    gain = weighted_recall(headline, headline[SCREEN] * 1.0 - headline[rival])
    by_band = {
        arm: {
            f"{band.size_band}\n{band.duration_band}": Estimate(band.value, band.low, band.high)
            for band in recall_by_band(trial, trial[arm].to_numpy()).itertuples()
        }
        for arm in ARMS
    }
    show.figure(
        interval_figure(by_band, "Share of the moved MW found"),
        f"Recall of {count(len(trial), 'injected transfer')} by size and duration, with 95% intervals.",
        key=True,
    )
    show.say(
        f"Of the MW in {count(len(headline), 'large transfer')} lasting over a day, the screen finds "
        f"{recall[SCREEN]:.2f}, the logistic neighbour score {recall[LOGISTIC]:.2f} and the single series "
        f"{recall[SINGLE_SERIES]:.2f}. The screen's gain over the better of those is {gain:+.2f}. At its default "
        f"threshold, with no budget, it finds {recall[SCREEN_DEFAULT]:.2f}. Open Climate Fix's best published figure, "
        "on NGED's readings, is 0.794."
    )
else:
    show.left_out("The record has no room for the published protocol, which needs past months to learn from.")

# %% [markdown]
# ## The smallest shift found at each substation
#
# Losses of load of many sizes are injected into each substation's own readings, with no metered receiver to help. A
# shift that a neighbour mirrors is found at a much smaller size. The losses come only a few times a year, since the
# screen puts frequent ones down to a large customer.

# %%
durations = {f"{hours} hours (MW)": hours * HOUR for hours in params.sensitivity.hours}
tries = sensitivity_trials(sample, durations, params.sensitivity.worlds, params.seed)
smallest = pd.DataFrame(np.nan, sample.ids, list(durations))
for (name, duration), rows in tries.groupby(["substation", "duration"]):
    smallest.loc[name, duration] = smallest_found(
        rows.moved_mw.to_numpy(), rows.found.to_numpy(), params.sensitivity.chance
    )
if smallest.notna().any(axis=None):
    smallest.insert(0, "Mean load (MW)", sample.power.abs().mean().astype(float))
    show.table(
        smallest.set_axis(pd.Index(labels[sample.ids], name="Substation")),
        f"The smallest shift that raises an alarm {percent(params.sensitivity.chance)} of the time at the default "
        f"threshold, from {count(len(tries), 'injection')}. A dash means that no size up to the whole load reached "
        "that, or that there was room for too few tries.",
    )
else:
    show.left_out("The record has room for too few injections to measure this.")

# %% [markdown]
# ## What each ingredient earns
#
# The shipped screen is run with one ingredient left out, and tried on fresh injections of every size and duration.
#
# - **Peers:** noise shared with substations that are not neighbours, mostly weather, is taken out.
# - **Links:** a donor is judged together with its neighbours. They also name the receivers, which is not counted here.
# - **The second round:** the sure events are taken out, and what is left is searched again.

# %%
tried = run_ablation(sample, params.ablation.worlds, params.ablation.alarms_a_year)
if len(tried):
    ingredients = ["peers", "links", "the second round"]
    earned = {name.capitalize(): weighted_recall(tried, tried[WHOLE] * 1.0 - tried[name]) for name in ingredients}
    show.figure(
        interval_figure({"Earned": earned}, "Share of the moved MW that is lost without it", bar=0),
        f"What each ingredient earns on {count(len(tried), 'injected transfer')}, with 95% intervals, at "
        f"{params.ablation.alarms_a_year:g} alarms per substation-year in the uninjected readings.",
    )
    unproven = [name.lower() for name, estimate in earned.items() if not estimate.low > 0]
    show.say(
        f"With everything in, the screen finds {weighted_recall(tried, tried[WHOLE]):.2f} of this MW. "
        + (
            f"This study does not show a clear gain from {listing(unproven)}."
            if unproven
            else "Each one earns its place."
        )
    )
else:
    show.left_out("The record has no room for these injections.")

# %% [markdown]
# ## Against the truth

# %%
if simulation is None:
    show.left_out(
        "Only a simulated network has a full list of true transfers. The alarm audit estimates how many are real."
    )
else:
    truth, record_end = simulation.shifts, study.times[-1]
    blind = switching(result.screener.alarms)
    graded = screen_truth.graded_alarms(blind, truth, record_end)
    exact, visible = graded[graded.true_mw.notna()], truth.where(truth.events.visible)
    readings_error, normal_error = screen_truth.demand_errors(result, simulation)
    show.say(
        f"The simulator made {count(len(visible), 'transfer')} of a visible size, and the screen never saw that list. "
        f"Blind to the log, the share of their MW that raised an alarm with both edges right is "
        f"{weighted_recall(visible.events, is_found(blind, visible, record_end)):.2f}. The share of transfer alarms "
        f"that are true is {wilson(graded.is_true.sum(), len(graded)):.2f}, and the 80% interval holds the true MW in "
        f"{wilson(exact.covered.sum(), len(exact)):.2f} of those with both edges right. The readings differ from the "
        f"true demand with no shift by {number(readings_error, 0)} MWh in all, and normal power, which uses "
        f"the log, by {number(normal_error, 0)} MWh."
    )

# %%
question = "Which load moved, when, and where to?"
summary = f"The screen found {found_text}."
if len(headline):
    is_met = recall[SCREEN].value >= params.least_recall
    ahead = "Ahead of" if gain.low > 0 else "Behind" if gain.high < 0 else "Not clearly different from"
    show.answer(
        question,
        f"{summary} When large transfers of over a day are hidden in these readings, it finds {recall[SCREEN]:.0%} of "
        f"their MW, where the better published detector finds {recall[rival]:.0%} on the same alarm budget. That "
        f"{'meets' if is_met else 'is under'} the bar of {percent(params.least_recall)} set beforehand.",
        f"{ahead} the published detectors",
        "yes" if gain.low > 0 else "no" if gain.high < 0 else "unclear",
    )
else:
    show.answer(
        question, f"{summary} The record is too short to compare it with the published detectors.", "Not tested"
    )

# %% [markdown]
# ## Method
#
# 1. Usual power comes from the calendar, any weather, and peers that are not neighbours. It is fitted to changes, so
#    that it follows no change of level.
# 2. At every half-hour the step is estimated by generalised least squares, under that substation's own noise for that
#    hour and season. Clear steps are lifted out first. Steps across gaps, and those that take days, come from levels.
# 3. Each fall at a donor is paired with its likeliest returns, from 90 minutes to a year later, or left open. Every way
#    of sharing the load among up to three neighbours is weighed against the steps that they made.
# 4. A small neural network ranks these events. The sure ones are taken out, and what is left is searched again.
# 5. A second network gives each chosen event its chance, in the light of the others. Both were trained once, on
#    transfers planted in New Zealand readings (Electricity Authority, CC BY 4.0) and in other simulated networks.
# 6. The alarms are sized together, against each substation's level, and taken out half-hour by half-hour.
#
# ## Limits
#
# - A large customer that stops only now and then looks like a one-sided step.
# - Injected transfers are cleaner than some real ones, and the models learnt on injections too. The trials use other
#   draws, but they still flatter the screen somewhat, as do the New Zealand readings and the simulator.
# - As in the published protocol, usual power is not refitted after an injection.
# - Load that is moved over many hours, but under a few days, is often missed or mistimed.
# - On an MVA meter the moved MW is approximate, and reverse flow can hide a shift or turn it over.
