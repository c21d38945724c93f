# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Peaks, energy and every shift
#
# Reinforcement is planned on each substation's yearly peak. If that peak came while the substation was carrying a
# neighbour's load, its own customers need less than the record says. Normal power is the record with every temporary
# shift undone. Current power also restates the time before each permanent shift, as if today's arrangement had always
# held. A period is a year, or a season if the study names them.

# %% tags=["parameters"]
# `...` keeps the value in params/planning.yml, which says what each means.
study_file = None
distorted_share = ...
least_coverage = ...
peaks_shown = ...
most_plots = ...
overrides = {}

# %%
import pandas as pd
from pydantic import NonNegativeFloat, PositiveInt

import lsc_helpers as lsc
from lsc_helpers import show
from lsc_helpers.experiments.planning import tables as planning
from lsc_helpers.experiments.planning.figures import peaks_figure
from lsc_helpers.figures.shift import shift_figures
from lsc_helpers.history.files import readable
from lsc_helpers.pages.prose import count, number, percent, plain
from lsc_helpers.pages.shift_tables import shift_table
from lsc_helpers.shifts.log import UNLOGGED


class Parameters(lsc.NotebookParameters):
    distorted_share: NonNegativeFloat
    least_coverage: NonNegativeFloat
    peaks_shown: PositiveInt
    most_plots: PositiveInt


params = Parameters.load("planning", overrides, globals())
study = lsc.load_study(study_file)
show.context(study, params)

result = lsc.screen(study)
shifts = result.shifts
yearly = planning.seasonal_figures(result)
yearly["peak_change"] = (yearly.normal_peak - yearly.measured_peak) / yearly.measured_peak.abs().where(
    lambda mw: mw > 0
)
yearly["energy_change"] = (yearly.normal_mwh - yearly.measured_mwh) / yearly.measured_mwh.abs().where(
    lambda mwh: mwh > 0
)
yearly = yearly.sort_values(["peak_change", "energy_change"], key=abs, ascending=False, kind="stable")

# Where plots are too many for one page, the shifts behind the worst peaks come before the best scores.
wanted = pd.concat([yearly.peak_shift.head(params.most_plots // 2), shifts.events.id]).drop_duplicates()
plotted = shifts.where(shifts.events.id.isin(wanted[wanted != ""].head(params.most_plots)))
plot_links = {name: f"#shift-{place}" for place, name in enumerate(plotted.events.id, start=1)}

# %% [markdown]
# ## Peaks and energy

# %%
is_covered = yearly.share_read >= params.least_coverage
counted = yearly[is_covered] if is_covered.any() else yearly
changed = counted[counted.peak_change.abs() > 0]
distorted = changed[changed.peak_change.abs() > params.distorted_share]
show.figure(
    peaks_figure(study, (changed if len(changed) else counted).head(params.peaks_shown)),
    "The peaks that change the most, in proportion." if len(changed) else "Some peaks. None changes.",
    key=True,
)
if not is_covered.any():
    show.left_out("No substation has most of a period's readings, so these figures are for part of one.")
elif not is_covered.all():
    show.left_out(
        f"Periods with under {percent(params.least_coverage)} of their readings are in the table, but not in the plot "
        "or the answer."
    )
show.table(
    pd.DataFrame(
        {
            "Substation": yearly.substation.map(study.substations.name),
            "Period": yearly.period,
            "Measured peak (MW)": yearly.measured_peak.round(3),
            "Normal peak (MW)": yearly.normal_peak.round(3),
            "Current peak (MW)": yearly.current_peak.round(3),
            "Peak change": yearly.peak_change.round(4),
            "Shift at the peak": yearly.peak_shift,
            "Measured energy (MWh)": yearly.measured_mwh.round(1),
            "Normal energy (MWh)": yearly.normal_mwh.round(1),
            "Energy change": yearly.energy_change.round(4),
            "Shift with most energy": yearly.energy_shift,
            "Period covered": yearly.share_read.round(3),
        }
    ),
    "Each substation and period, in local time. Choose a shift to see its plot, or a heading to sort.",
    formats={
        **dict.fromkeys(["Peak change", "Energy change"], "z.1%"),
        **dict.fromkeys(["Measured energy (MWh)", "Normal energy (MWh)"], ",.0f"),
        "Period covered": ".0%",
    },
    links={
        "Shift at the peak": yearly.peak_shift.map(plot_links),
        "Shift with most energy": yearly.energy_shift.map(plot_links),
    },
)


show.export(readable(result.peaks), "peaks.csv", "Every peak with its time and its 80% interval")

# %% [markdown]
# ## Shifts that no log entry explains
#
# These are the ones to ask the control room about. Each is either switching that went unlogged, or something else
# that looks like it.


# %%
def show_shifts(rows: pd.DataFrame, caption: str) -> None:
    links = {"Shift": rows.Shift.map(plot_links)}
    show.table(rows, caption, {"Hours": ",.1f", "Chance": ".0%"}, links, max_rows=params.most_plots)


moved = planning.moved_load(shifts)
unlogged = moved.where(moved.events.closure == UNLOGGED)
if study.closures is None:
    show.left_out("The study has no switching log, so none of its shifts can be checked against one.")
elif len(unlogged):
    show_shifts(shift_table(study, unlogged).drop(columns="Closure"), "Shifts with no closure near their start or end.")
else:
    show.say("There are none.")

# %% [markdown]
# ## Every shift

# %%
if len(shifts):
    show_shifts(
        shift_table(study, shifts),
        "Every shift and outage, likeliest first. One with no end is permanent, or in force at the last reading.",
    )
    if len(plotted) < len(shifts):
        show.left_out(f"Only {len(plotted):,} of the {len(shifts):,} are plotted. The workbench can show any of them.")
    show.gallery(
        shift_figures(study, result.expected, plotted),
        "One shift, shaded, as its donor and receivers saw it. In a real one their residuals step in opposite "
        "directions.",
        "shift",
    )
else:
    show.say("The screen found no shift.")
rejected = result.candidates.where(result.candidates.events.status == "rejected")
if len(rejected):
    show_shifts(shift_table(study, rejected), "Candidates that an analyst rejected. They change no figure.")

# %%
question = "Do shifts distort the peaks and energy that plans rest on?"
margin = f"by more than {100 * params.distorted_share:g}%"
energy = f"The largest change in a period's energy is {percent(counted.energy_change.abs().fillna(0).max(), 1)}."
log = "" if study.closures is None else f" No log entry explains {len(unlogged):,} of the {count(len(moved), 'shift')}."
if len(distorted):
    worst = distorted.iloc[0]
    show.answer(
        question,
        f"Undoing the temporary shifts changes **{len(distorted):,} of {count(len(counted), 'peak')}** {margin}. The "
        f"largest change is at {plain(study.substations.name[worst.substation])} in {plain(worst.period)}, "
        f"from a measured {number(worst.measured_peak, 1)} MW to **{number(worst.normal_peak, 1)} MW**. {energy}{log}",
        f"Yes: {count(len(distorted), 'peak')}",
    )
else:
    show.answer(
        question,
        f"Undoing the temporary shifts changes none of the {count(len(counted), 'peak')} {margin}. {energy}{log}",
        "Not the peaks",
    )

# %% [markdown]
# ## Method
#
# Each shift's load is estimated half-hour by half-hour, given back to its donor and taken from its receivers. Outages
# are filled in too. The shift at the peak is the largest one in force at the measured or the normal peak. A shift is
# explained by the log if a closure at one of its substations starts or ends within six hours of it.
#
# ## Limits
#
# - Peaks and energy cover the usable readings only. Gaps are not filled, so check how much of the period is covered.
# - A normal or current peak is an estimate, and a shift that the screen missed is still in it.
# - A one-sided step that has not ended and a customer's recurring stops are left in, until an analyst accepts them.
# - Readings in MVA are treated as MW.
