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
# shift undone. Current power also restates the time before each lasting change, as if today's arrangement had always
# held. A period is a year, or a season if the study names them.

# %% tags=["parameters"]
# `...` keeps the value in params/planning.yml, which says what each means.
study_file = None
distorted_share = ...
least_coverage = ...
whole_coverage = ...
peaks_shown = ...
overrides = {}

# %%
import lsc_helpers as lsc
from lsc_helpers import show
from lsc_helpers.experiments.planning import tables as planning
from lsc_helpers.experiments.planning.figures import peaks_figure
from lsc_helpers.figures.links import shift_links
from lsc_helpers.history.files import readable
from lsc_helpers.pages.prose import count, percent, plain
from lsc_helpers.pages.shift_tables import SHIFT_FORMATS, TEMPORARY, project_table, shift_table, shift_totals
from lsc_helpers.shifts.log import UNLOGGED

params = planning.PlanningParameters.load("planning", overrides, globals())
study = lsc.load_study(study_file)
show.context(study, params)

# %%
result = lsc.screen(study)
result

# %% [markdown]
# ## Peaks and energy
#
# Each period's peak and energy are taken twice: as measured, and from normal power. Choose a substation to see its
# whole record with every peak marked, or a time or a shift to see the readings then.

# %%
yearly = planning.seasonal_figures(result)
counted = planning.counted_peaks(yearly, params)
counted[["substation", "period", "measured_peak", "normal_peak", "peak_change", "distorted"]].head()

# %%
changed = counted[counted.peak_change.abs() > 0]
show.figure(
    peaks_figure(study, (changed if len(changed) else counted).head(params.peaks_shown)),
    "The peaks that change the most, in proportion." if len(changed) else "Some peaks. None changes.",
    key=True,
)
show.left_out(
    "No substation has most of a period's readings, so these figures are for part of one.",
    when=(yearly.share_read < params.least_coverage).all(),
)
show.left_out(
    f"{count(len(yearly) - len(counted), 'period')} with under {percent(params.least_coverage)} of the readings: in "
    "the tables, but not in the plot or the answer.",
    when=len(counted) < len(yearly),
)

# %%
plot_of = shift_links(result.shifts.rows(), study.timezone)
PEAK_COLUMNS = {
    "substation": "Substation",
    "period": "Period",
    "measured_peak": "Measured peak (MW)",
    "measured_time": "Measured time",
    "normal_peak": "Normal peak (MW)",
    "normal_time": "Normal time",
    "peak_change": "Peak change",
    "peak_shift": "Shift at the peak",
    "current_peak": "Current peak (MW)",
    "share_read": "Period covered",
}
show.table(
    yearly[list(PEAK_COLUMNS)].rename(columns=PEAK_COLUMNS),
    "Each substation's peak in each period, with the largest change first.",
    formats={"Peak change": "z.1%", "Period covered": ".0%"},
    links={"Shift at the peak": yearly.peak_shift.map(plot_of)},
)
show.export(readable(result.peaks), "peaks.csv", "Every peak with its time and its 80% interval.")

# %%
by_energy = yearly.sort_values("energy_change", key=abs, ascending=False, kind="stable")
ENERGY_COLUMNS = {
    "substation": "Substation",
    "period": "Period",
    "measured_mwh": "Measured (MWh)",
    "normal_mwh": "Normal (MWh)",
    "energy_change": "Energy change",
    "energy_shift": "Shift with most energy",
    "share_read": "Period covered",
}
show.table(
    by_energy[list(ENERGY_COLUMNS)].rename(columns=ENERGY_COLUMNS),
    "Each substation's energy in each period. In part of a period, one shift makes a larger share.",
    formats={"Measured (MWh)": ",.0f", "Normal (MWh)": ",.0f", "Energy change": "z.1%", "Period covered": ".0%"},
    links={"Shift with most energy": by_energy.energy_shift.map(plot_of)},
)

# %% [markdown]
# ## Lasting change
#
# A project is load that moved for good, in one stage or several. Current power restates the time before it, so that a
# trend in current power is growth and not a rebuild of the network. A large customer that comes or goes is restated
# too, as a flat load.

# %%
show.table(
    project_table(result),
    "Each project, from its first stage to its last. The flat part is the share of its load that does not follow the "
    "hours and the seasons.",
    SHIFT_FORMATS,
    empty="The levels show no lasting change.",
)
show.export(readable(result.stages), "stages.csv", "Each stage of each project, with the MW at each substation.")

# %% [markdown]
# ## Every shift
#
# Beside temporary shifts and permanent moves, the screen knows three kinds of event in which no load need have moved.
# An *outage* is a fall to zero with no receiver, which may also be a meter fault. A *customer* is a step that keeps
# recurring at a like size. An *open step* is one-sided and has not ended.

# %%
totals = shift_totals(study, result.shifts)
shifts = shift_table(study, result.shifts)
totals._asdict()

# %%
show.table(
    shifts,
    f"Every shift, likeliest first: {totals.found}. One with no end is permanent, or in force at the last reading. "
    "Chance is the screen's probability that it is real. Choose a start to see the shift as its donor and receivers "
    "did: in a real one their residuals step in opposite directions.",
    SHIFT_FORMATS,
    empty="The screen found no shift.",
)

# %% [markdown] tags=["working"]
# In JupyterLab, name any shift here to plot it.

# %% tags=["working"]
for shift_id in shifts.Shift.head(1):
    show.figure(lsc.shift_figure(study, result.expected, result.shifts, shift_id), plain(shift_id))

# %%
rejected = result.candidates.where(result.candidates.events.status == "rejected")
show.table(
    shift_table(study, rejected), "Candidates that an analyst rejected. They change no figure.", SHIFT_FORMATS, empty=""
)
show.unplaced(result)

# %% [markdown]
# ## Shifts that no log entry explains

# %%
unlogged = shifts[(shifts.Kind == TEMPORARY) & (result.shifts.events.closure == UNLOGGED)]
show.left_out(
    "The study has no switching log, so none of its shifts can be checked against one.", when=study.closures is None
)
show.table(
    unlogged.drop(columns=["Closure", "Kind"], errors="ignore"),
    f"{totals.log} These are the ones to ask the control room about: each is switching that went unlogged, or "
    "something else that looks like it.",
    SHIFT_FORMATS,
    empty="" if study.closures is None else "There are none among the temporary shifts.",
)

# %% tags=["verdict"]
whole = by_energy[(by_energy.share_read >= params.whole_coverage) & (by_energy.energy_change.abs() > 0)].head(1)
whole[["substation", "period", "energy_change", "share_read"]]

# %% tags=["verdict"]
energy = "".join(
    f" The largest change in a whole period's energy is {row.energy_change:+.1%}, at "
    f"{show.substation(row.substation)} in {plain(row.period)}."
    for row in whole.itertuples()
)
show.answer(
    "Do shifts distort the peaks and energy that plans rest on?",
    f"{planning.peaks_text(counted, params)}{energy} {totals.log}",
    f"Yes: {count(counted.distorted.sum(), 'peak')}" if counted.distorted.any() else "Not the peaks",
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
