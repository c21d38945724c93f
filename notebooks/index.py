# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Load shifts in this network
#
# Operators move load between neighbouring substations, for hours or for weeks, to work on the network or to mend a
# fault. Each load shift leaves one substation looking quieter than its customers are and another busier, and forecasts
# and investment plans inherit the error. This report finds the shifts from the power readings alone.

# %% tags=["parameters"]
# `...` keeps the value in params/index.yml, which says what each means.
study_file = None
substations_shown = ...
overrides = {}

# %%
import numpy as np
import pandas as pd
from pydantic import PositiveInt

import lsc_helpers as lsc
from lsc_helpers import show
from lsc_helpers.evaluation.chance import logged_by_chance
from lsc_helpers.experiments.planning import tables as planning
from lsc_helpers.experiments.planning.figures import timeline_figure
from lsc_helpers.figures.network import has_coordinates, network_figure
from lsc_helpers.pages.prose import count, day, listing, number, percent, plain
from lsc_helpers.shifts.log import UNLOGGED
from lsc_helpers.shifts.matching import true_pairs
from lsc_helpers.shifts.tables import CUSTOMER, FAULT, LOG, TRANSFER


class Parameters(lsc.NotebookParameters):
    substations_shown: PositiveInt


params = Parameters.load("index", overrides, globals())
simulation = lsc.load_simulation(study_file)
study = lsc.load_study(study_file) if simulation is None else simulation.study
show.context(study, params)

result = lsc.screen(study)
shifts = planning.moved_load(result.shifts)
events = shifts.events
hours = planning.hours_in_force(events, study)
total_mwh = (events.moved_mw * hours).sum()
by_substation = planning.energy_by_substation(shifts, study)
by_link = planning.energy_by_link(shifts, study)
names = study.substations.name.map(plain)

# %% [markdown]
# ## Where and when load moved

# %%
busiest = by_substation.sort_values(ascending=False, kind="stable").index[: params.substations_shown]
if len(busiest) < len(study.ids):
    show.left_out(
        f"The map and timeline show the {len(busiest):,} of {len(study.ids):,} substations where the most load moved. "
        "Every count and total covers them all."
    )
if result.screener.links_source != "given":
    show.left_out(
        "The study names no links between substations, so the screen took them from "
        + ("the distances between them." if result.screener.links_source == "coordinates" else "the readings.")
    )
shown = study.subset(busiest, slice(1))
placing = "at their coordinates" if has_coordinates(shown) else "placed by their links, not by geography"
show.figure(
    network_figure(shown, pd.concat([result.links, by_link]), by_substation, "MWh lost or gained"),
    f"Substations, {placing}. The wider an orange link, the more energy moved along it; grey links moved none. A "
    "circle's area is the energy lost or gained there, including to and from unmetered substations.",
)
if len(shifts):
    show.figure(
        timeline_figure(study, shifts, busiest[by_substation[busiest] > 0]),
        "When each substation lost or gained load, with the busiest at the top. Drag to zoom in.",
    )
    show.say("The [planning page](planning.html) lists every shift with its plot, and its effect on peaks.")

# %% [markdown]
# ## How sure we are

# %%
evidence = []
if len(shifts):
    two_sided = (events.kind == TRANSFER).sum()
    sureness = f"Both sides, the strongest sign of a real shift, can be seen in {two_sided:,} of the {len(shifts):,}."
    evidence.append(
        f"**Both sides.** In {two_sided:,} of the {count(len(shifts), 'shift')}, load fell at one substation and rose "
        "at a neighbour together. Any others are one-sided: the other side is unmetered, or too noisy to show, or "
        "the cause was not a shift."
    )
    size_error = ((events.moved_mw_high - events.moved_mw_low) / 2 / events.moved_mw).median()
    if np.isfinite(size_error):
        evidence.append(
            f"**Sizes.** By the screen's own estimate, a typical shift's size is right to within "
            f"{percent(size_error)}, four times in five."
        )
if len(shifts) and study.closures is not None:
    blind = shifts.where(events.source != LOG)
    logged = lsc.wilson((blind.events.closure != UNLOGGED).sum(), len(blind))
    evidence.append(
        f"**The switching log.** A logged closure lines up with {logged:.0%} of the "
        f"{count(len(blind), 'shift')} that the readings show by themselves. "
        f"By chance alone the share would be {percent(logged_by_chance(blind, study))}. "
        f"The log's times brought out {len(shifts) - len(blind):,} more."
    )
if len(shifts) and simulation is not None:
    truth = simulation.shifts.where(~simulation.shifts.events.permanent)
    pairs = true_pairs(shifts, truth, study.times[-1])
    real = lsc.wilson(events.id.isin(pairs.found_id).sum(), len(events))
    true_mwh = truth.events.moved_mw * planning.hours_in_force(truth.events, study)
    found_share = true_mwh[truth.events.id.isin(pairs.known_id)].sum() / true_mwh.sum() if len(truth) else np.nan
    carried = f", and those carried {percent(found_share)} of the energy that truly moved" if len(truth) else ""
    sureness += f" By the simulator's own record, {real.value:.0%} are real{carried}."
    evidence.append(
        f"**The truth.** This network is simulated, so it is known: {real:.0%} of the shifts are real{carried}."
    )
statuses = result.candidates.events.status.value_counts().drop("unreviewed", errors="ignore")
evidence.append(
    "**Review.** "
    + (
        "Analysts' decisions override the screen on every page: "
        + ", ".join(f"{amount:,} {status}" for status, amount in statuses.items())
        + "."
        if len(statuses)
        else "No analyst has accepted or rejected a shift yet."
    )
)
found = result.shifts.events
left_in = found[~found.permanent & ~found.id.isin(events.id)].kind
if found.permanent.any():
    evidence.append(
        f"**Moved for good.** Beside the temporary shifts, the screen found "
        f"{count(found.permanent.sum(), 'permanent one')}. "
        "Current power restates the time before each."
    )
others = {
    ("outage or meter fault", "outages or meter faults"): (left_in == FAULT).sum(),
    ("stop of a large customer", "stops of large customers"): (left_in == CUSTOMER).sum(),
    ("one-sided step that has not ended", "one-sided steps that have not ended"): (
        ~left_in.isin([FAULT, CUSTOMER])
    ).sum(),
}
if also_found := listing(count(amount, *words) for words, amount in others.items() if amount):
    evidence.append(f"**Not counted.** The screen also found {also_found}, which need not be load that moved.")
show.say("\n".join(f"- {line}" for line in evidence))
if study.closures is None:
    show.left_out("The study has no switching log to check the shifts against.")

# %%
question = "How much load moved, where, and how sure are we?"
scope = (
    f"At {count(len(study.ids), 'substation')} from {day(study.times[0], study.timezone)} to "
    f"{day(study.times[-1], study.timezone)}"
)
if len(shifts):
    if len(by_link):
        link = by_link.iloc[0]
        ends = f"{names[link.a]} and {names[link.b]}"
        where = f"The busiest link, between {ends}, carried {percent(link.mwh / total_mwh)} of it."
    else:
        where = f"The most was at {names[busiest[0]]}."
    show.answer(
        question,
        f"{scope}, the screen found **{count(len(shifts), 'temporary shift')}**, "
        f"moving **{number(total_mwh, 0)} MWh** in all. "
        f"{where} {sureness} Shifts too small to stand out from the noise are not counted.",
    )
    show.headlines(
        {
            "temporary shifts found": f"{len(shifts):,}",
            "moved by a typical shift": f"{number(events.moved_mw.median(), 1)} MW",
            "is how long one typically lasts": f"{number(hours.median(), 0)} hours",
            "of substations were touched": percent((by_substation > 0).mean()),
            **(
                {"shifts match no log entry": f"{(events.closure == UNLOGGED).sum():,}"}
                if study.closures is not None
                else {}
            ),
        }
    )
else:
    show.answer(
        question, f"{scope}, the screen found **no temporary shift**. Any that took place were too small to stand out."
    )

# %% [markdown]
# ## What each page found

# %%
show.answers()

# %% [markdown]
# ## Method
#
# The screen learns each substation's expected power, looks for steps in the residual that start and later end, and
# checks whether its neighbours stepped the other way. Models that were trained on transfers planted in New
# Zealand and simulated readings give each candidate its chance. Energy is a shift's mean MW times its hours. Ranges in
# brackets are 95% Wilson intervals. On a simulated network, a shift counts as real if a true one at one of its
# substations agrees on both edges, or shares at least half of their combined time.
#
# ## Limits
#
# - Small or brief shifts hide in the noise, so the totals are likely to be too low.
# - Readings cannot say why load moved. A one-sided step may be a large customer or a generator.
# - The other pages' experiments use their own test shifts, so their counts differ from the ones here.
