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
# and investment plans inherit the error. This report finds the shifts in the power readings.

# %% tags=["parameters"]
# params/index.yml has the parameters. To change one for this run, set it here by name.
study_file = None
depends_on = ["planning"]
overrides = {}

# %%
import numpy as np
import pandas as pd

import lsc_helpers as lsc
from lsc_helpers import count, day, listing, number, percent, plain, show
from lsc_helpers.pages import shift_tables
from lsc_helpers.pages.shift_tables import shift_kinds

# %%


params = lsc.load_parameters("index", globals())
simulation = lsc.load_simulation(study_file)
study = lsc.load_study(study_file) if simulation is None else simulation.study
show.context(study, params)

# %%
result = lsc.screen(study)
kinds = shift_kinds(result.shifts)
temporary, permanent = (result.shifts.where(kinds == kind) for kind in (shift_tables.TEMPORARY, shift_tables.PERMANENT))
totals = shift_tables.shift_totals(study, result.shifts)
totals._asdict()


# %% [markdown]
# ## Switched now, and moved for good

# %%
from lsc_helpers.figures.links import shift_links
from lsc_helpers.pages.shift_tables import SHIFT_FORMATS, shift_table


# %%
def show_open(shifts: lsc.Shifts, without: list[str], caption: str, empty: str) -> None:
    table = shift_table(study, shifts).sort_values("Moved (MW)", ascending=False, kind="stable")
    links = {"Start": table.Shift.map(plot_of)}
    caption += (
        " Choose a substation to see its whole record, or a start to see the readings around it. Chance is the screen's"
        " probability that the shift is real."
    )
    show.table(table.drop(columns=["End", *without]), caption, SHIFT_FORMATS, links, empty=empty)


plot_of = shift_links(result.shifts.rows(), study.timezone)
last_day = day(study.times[-1], study.timezone)
show_open(
    result.in_force,
    [],
    f"In force at the last reading, on {last_day}, largest first.",
    f"The screen sees nothing switched at the last reading, on {last_day}.",
)
show_open(
    permanent,
    ["Kind", "Hours", "Energy (MWh)"],
    "Permanent moves, largest first. One with an unmetered side may instead be a large customer lost or won.",
    "The screen found no permanent move.",
)

# %% [markdown]
# ## Peaks that change

# %%
from lsc_helpers.experiments.planning import tables as planning

# %%
peak_rules = planning.PlanningParameters.load("planning")
peaks = planning.counted_peaks(planning.seasonal_figures(result), peak_rules)
distorted = peaks[peaks.distorted]
distorted[["substation", "period", "measured_peak", "normal_peak", "peak_change"]]

# %%
COLUMNS = {
    "substation": "Substation",
    "period": "Period",
    "measured_peak": "Measured peak",
    "normal_peak": "Normal peak",
    "unit": "Unit",
    "peak_change": "Peak change",
    "peak_shift": "Shift at the peak",
    "share_read": "Period covered",
}
margin = f"by more than {100 * peak_rules.distorted_share:g}%"
show.table(
    distorted[list(COLUMNS)].rename(columns=COLUMNS),
    f"Peaks that change {margin} once the temporary shifts are undone. The [planning page](planning.html) has every "
    "peak and every shift.",
    formats={"Peak change": "z.1%", "Period covered": ".0%"},
    links={"Shift at the peak": distorted.peak_shift.map(plot_of)},
    empty=f"None changes {margin}. The [planning page](planning.html) has every peak and every shift.",
)

# %% [markdown]
# ## Where and when load moved

# %%
from lsc_helpers.experiments.planning.figures import timeline_figure
from lsc_helpers.figures.network import has_coordinates, network_figure

# %%
by_substation = planning.energy_by_substation(temporary, study).sort_values(ascending=False, kind="stable")
by_link = planning.energy_by_link(temporary, study)
busiest = by_substation.head(params.substations_shown)
by_link.head()

# %%
show.left_out(
    f"The map and timeline show the {len(busiest):,} of {len(study.ids):,} substations where the most load moved. "
    "Every count and total covers them all, and so does the search.",
    when=len(busiest) < len(study.ids),
)
show.left_out(
    "The study names no links between substations, so the screen took them from "
    + ("the distances between them." if result.screener.links_source == "coordinates" else "the readings."),
    when=result.screener.links_source != "given",
)
shown = study.subset(busiest.index, slice(1))
placing = "at their coordinates" if has_coordinates(shown) else "placed by their links, not by geography"
show.figure(
    network_figure(shown, pd.concat([result.links, by_link]), by_substation, "MWh lost or gained"),
    f"Substations, {placing}. Choose one to see its record. The wider an orange link, the more energy the temporary "
    "shifts moved along it; grey links moved none. A circle's area is the energy lost or gained there, including to "
    "and from unmetered substations.",
)
show.figure(
    timeline_figure(study, temporary, busiest.index[busiest > 0]),
    "The temporary shifts at each substation, with the busiest at the top. Choose the start of one to plot it.",
    when=len(temporary),
)

# %% [markdown]
# ## How sure we are

# %%
from lsc_helpers.evaluation.chance import logged_by_chance
from lsc_helpers.figures.shift import shift_routes
from lsc_helpers.pages.shift_tables import kinds_text
from lsc_helpers.shifts.log import UNLOGGED
from lsc_helpers.shifts.matching import true_pairs
from lsc_helpers.shifts.tables import LOG, hours_in_force

# %%
events, evidence = temporary.events, {}
size_error = ((events.moved_mw_high - events.moved_mw_low) / 2 / events.moved_mw).median()
evidence["Both sides"] = bool(len(events)) * (
    f"In {totals.both_sides:,} of the {count(totals.temporary, 'temporary shift')}, load fell at one substation and "
    "rose at a neighbour together, which is the strongest sign of a real shift. Any others are one-sided: the other "
    "side is unmetered, or too noisy to show, or the cause was not a shift."
)
evidence["Chance"] = bool(events.chance.notna().any()) * (
    f"The screen gives {(events.chance >= 0.9).sum():,} of them a chance of 90% or more."
)
evidence["Sizes"] = bool(np.isfinite(size_error)) * (
    f"By its own estimate, a typical shift's size is right to within {percent(size_error)}, four times in five."
)
evidence


# %%
def against_the_log() -> str:
    blind = temporary.where(events.source != LOG)
    logged = lsc.wilson((blind.events.closure != UNLOGGED).sum(), len(blind))
    return (
        f"{totals.log} The log's times brought out {len(temporary) - len(blind):,}, and the readings show the other "
        f"{len(blind):,} by themselves. A closure lines up with {logged:.0%} of those, where luck alone would give "
        f"{percent(logged_by_chance(blind, study))}."
    )


evidence["The switching log"] = against_the_log() if totals.log else ""
evidence["The switching log"]


# %%
def against_the_truth() -> str:
    truth = simulation.shifts.where(~simulation.shifts.events.permanent)
    pairs = true_pairs(temporary, truth, study.times[-1])
    real = lsc.wilson(events.id.isin(pairs.found_id).sum(), len(events))
    text = f"This network is simulated, so it is known: {real:.0%} of the temporary shifts are real"
    if not len(truth):
        return f"{text}."
    true_mwh = truth.events.moved_mw * hours_in_force(truth.events, study)
    found_share = true_mwh[truth.events.id.isin(pairs.known_id)].sum() / true_mwh.sum()
    return f"{text}, and those carried {percent(found_share)} of the energy that truly moved."


evidence["The truth"] = against_the_truth() if len(temporary) and simulation is not None else ""
evidence["The truth"]

# %%
statuses = result.candidates.events.status.value_counts().drop("unreviewed", errors="ignore")
decided = listing(f"{amount:,} {status}" for status, amount in statuses.items())
evidence["Review"] = (
    f"Analysts' decisions override the screen on every page: {decided}."
    if decided
    else "No analyst's decision applies to these shifts yet."
)
others = kinds[~kinds.isin([shift_tables.TEMPORARY, shift_tables.PERMANENT])]
evidence["Not counted"] = bool(len(others)) * (
    f"The screen also found {kinds_text(others)}, which need not be load that moved."
)
statuses

# %%
show.say("\n".join(f"- **{topic}.** {text}" for topic, text in evidence.items() if text))
show.left_out("The study has no switching log to check the shifts against.", when=study.closures is None)
show.unplaced(result)


# %%
def largest(shifts: lsc.Shifts, sizes: pd.Series, subject: str = "The largest") -> str:
    """A sentence on the shift with the largest of `sizes`, linked to its plot."""
    rows = shifts.rows().loc[sizes.dropna().nlargest(1).index]
    return "".join(
        f" {subject if len(shifts) > 1 else 'It'} is [{plain(route)}]({plot_of[row.id]}): "
        f"{number(row.moved_mw, 1)} MW from {day(row.start, study.timezone)}"
        + (f" to {day(row.end, study.timezone)}" if pd.notna(row.end) else "")
        + (f", with a chance of {shift_tables.chance_text(row.chance)}." if np.isfinite(row.chance) else ".")
        for row, route in zip(rows.itertuples(), shift_routes(study, rows), strict=True)
    )


def listed(shifts: lsc.Shifts) -> str:
    return kinds_text(shift_kinds(shifts)) if len(shifts) else "nothing that the screen can see"


# %%
in_force, hours = result.in_force, hours_in_force(events, study)
moved = f"{count(totals.temporary, 'temporary shift')} moved {number(totals.mwh, 0)} MWh."
findings = {
    f"Switched now, on {last_day}": f"{listed(in_force)}.{largest(in_force, in_force.events.moved_mw)}",
    "Moved for good": f"{listed(permanent)}.{largest(permanent, permanent.events.moved_mw)}",
    "Peaks": planning.peaks_text(peaks, peak_rules),
    "Over the whole record": (moved if len(temporary) else "no temporary shift stands out.")
    + largest(temporary, events.moved_mw * hours, "The largest, by energy,"),
}
findings

# %%
whose = "simulated readings" if study.simulated else "readings"
show.answer(
    "What is switched now, what moved for good, and which peaks change?",
    "\n".join(f"- **{topic}:** {text}" for topic, text in findings.items())
    + f"\n\nThese are the {whose} of {count(len(study.ids), 'substation')} in “{plain(study.name)}”, from "
    f"{day(study.times[0], study.timezone)} to {last_day}."
    + (f" Source: {plain(study.credit.rstrip('.'))}." if study.credit else "")
    + " Shifts too small to stand out from the noise are not counted. See [how sure we are](#how-sure-we-are)."
    + (
        f" **{count(len(result.unplaced), 'decision')} could not be placed**, as listed there."
        if len(result.unplaced)
        else ""
    ),
)
typical = {
    "moved by a typical one": f"{number(events.moved_mw.median(), 1)} MW",
    "is how long one typically lasts": f"{number(hours.median(), 0)} hours",
    "of them are seen on both sides": f"{totals.both_sides:,}",
}
unlogged = {"of them match no log entry": f"{totals.unlogged:,}"} if totals.log else {}
show.headlines({"temporary shifts found": f"{totals.temporary:,}", **(typical if len(events) else {}), **unlogged})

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
# - Pages that try other detectors, or hide test shifts in the readings, count those and not the screen's shifts.
