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
# params/planning.yml has the parameters. To change one for this run, set it here by name.
study_file = None
overrides = {}

# %%
import numpy as np
import pandas as pd
from scipy import stats

import lsc_helpers as lsc
from lsc_helpers import count, percent, plain, show
from lsc_helpers.experiments.planning import tables as planning

params = planning.PlanningParameters.load("planning", overrides, globals())
study = lsc.load_study(study_file)
show.context(study, params)

# %% tags=["screen"]
result = lsc.screen(study)
result

# %% tags=["outlook"]
# The method behind the next tables is here, for an analyst to read and change. The page's last section describes it.
temperatures = study.temperatures
CHANCES = {"peak_50": 0.5, "peak_10": 0.1}


def weather_terms(days: pd.DataFrame) -> pd.DataFrame:
    """What a day's peak follows. Heat and cold are counted from the record's own quantiles, so any unit will do."""
    mean = (days.highest + days.lowest) / 2
    lately = mean.ewm(span=3).mean()
    season = 2 * np.pi * days.index.day_of_year / 365.25
    terms = {"weekend": days.index.day_of_week >= 5, "holidays": (days.index.day_of_year + 8) % 365 < 12}
    terms |= {f"{wave.__name__} {k}": wave(k * season) for k in (1, 2) for wave in (np.sin, np.cos)}
    for name, series in {"highest": days.highest, "lately": lately}.items():
        terms |= {f"{name} over {q}": (series - series.quantile(q)).clip(0) for q in (0.6, 0.9)}
        terms |= {f"{name} under {q}": (series.quantile(q) - series).clip(0) for q in (0.4, 0.1)}
    return pd.DataFrame(terms, days.index, dtype=float).dropna()


def in_any_weather(highs: pd.Series, terms: pd.DataFrame, years: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """For each well-read year of one season, its peaks with each of `CHANCES`. `years` holds places in `terms`."""
    logs, inputs = np.log(highs.where(highs > highs.abs().max() / 20).reindex(terms.index).to_numpy()), terms.to_numpy()
    longest = max(map(len, years.values()))
    read = {year: days for year, days in years.items() if np.isfinite(logs[days]).sum() >= params.well_read * longest}
    latest = [days[np.isfinite(logs[days])] for days in list(read.values())[-params.trend_years :]]
    if not latest:
        return {}
    # The weather's effect is fitted to the latest years together, each about its own mean.
    centred = [np.concatenate([each[days] - each[days].mean(axis=0) for days in latest]) for each in (inputs, logs)]
    by_weather = inputs @ np.linalg.lstsq(*centred, rcond=None)[0]
    left = logs - by_weather
    levels = {year: np.nanmedian(left[days]) for year, days in read.items()}
    # Each year's weather meets each year's errors. They are shifted by whole weeks, so that spells stay together.
    errors = [np.resize(left[days] - levels[year], longest) for year, days in read.items()][-params.trend_years :]
    errors = np.array([np.roll(own, 7 * weeks) for own in errors for weeks in (-2, -1, 1, 2)])
    whole = [days for days in years.values() if len(days) >= params.well_read * longest]
    draws = [np.fmax.reduce(by_weather[days] + errors[:, : len(days)], axis=1) for days in whole]
    above_level = np.nanquantile(draws, [1 - chance for chance in CHANCES.values()])
    return {year: np.exp(level + above_level) for year, level in levels.items()}


def weather_corrected(power: pd.DataFrame, peaks: pd.DataFrame) -> pd.DataFrame:
    """`peaks` with each of `CHANCES`. Without temperatures, the peak itself stands in for both."""
    if temperatures is None:
        return peaks.assign(**dict.fromkeys(CHANCES, peaks.peak))
    terms, rows = weather_terms(temperatures), []
    highs = power.groupby(power.index.tz_convert(study.timezone).tz_localize(None).normalize()).max()
    for season, years in planning.season_days(study, terms.index).items():
        for name, own in highs.items():
            rows += [(name, year, season, *found) for year, found in in_any_weather(own, terms, years).items()]
    found = pd.DataFrame(rows, columns=["substation", "year", "season", *CHANCES])
    return peaks.merge(found.astype("str").astype(dict.fromkeys(CHANCES, float)), how="left")


def trend(years: pd.Series, peaks: pd.Series, by_load: pd.DataFrame) -> tuple[float, float, float, float]:
    """The latest peak on the trend, and growth a year with its 80% interval. Under three years, the mean load's."""
    if len(years) < 3:
        return peaks.iloc[-1], *by_load.reindex(columns=["growth", "growth_low", "growth_high"]).mean()
    line = stats.linregress(years - years.max(), np.log(peaks))
    reach = stats.t.ppf(0.9, len(years) - 2) * line.stderr
    return np.exp(line.intercept), *np.expm1([line.slope, line.slope - reach, line.slope + reach])


def outlook(peaks: pd.DataFrame) -> pd.DataFrame:
    """By substation and season: today's peaks, their growth, and the year in which each rating is passed."""
    peaks = peaks[(peaks.share_read >= params.well_read) & (peaks.peak_50 > 0)]
    ahead, rows = np.arange(params.years_ahead + 1), []
    ratings = study.ratings.set_index(["substation", "season"])
    for (name, season), own in peaks.groupby(["substation", "season"], sort=False):
        own = own.tail(params.trend_years)
        years = own.year.str[:4].astype(int)
        now, growth, low, high = trend(years, own.peak_50, result.growth[result.growth.substation == name])
        severe = now * (own.peak_10 / own.peak_50).iloc[-1]
        rating, export_rating = ratings.reindex([(name, season)]).iloc[0]
        export = np.polyval(np.polyfit(years - years.max(), -own.minimum, int(len(own) >= 3)), ahead)
        is_over = (severe * (1 + np.nan_to_num(growth)) ** ahead > rating) | (export > export_rating)
        row = {"substation": name, "season": season, "year": years.max(), "peak_50": now, "peak_10": severe}
        row |= {"growth": lsc.Estimate(growth, low, high), "rating": rating, "headroom": rating - severe}
        row |= {"export_rating": export_rating, "export_headroom": export_rating - max(export[0], 0)}
        never = np.inf if np.isfinite(growth) else np.nan
        rows.append(row | {"runs_out": years.max() + is_over.argmax() if is_over.any() else never})
    return pd.DataFrame(rows, columns=planning.OUTLOOK_COLUMNS)


# %% tags=["outlook"]
peaks = result.peaks
signed = peaks.signed_peak.fillna(peaks.current_peak)
corrected = weather_corrected(result.current_power, peaks.assign(peak=signed, minimum=peaks.current_minimum))
plans = outlook(corrected)
plans.head()

# %% [markdown]
# ## Where the history changes the plan
#
# A substation runs out of headroom in the first year when its severe peak passes its rating, or its export passes its
# export rating. That year is worked out twice: from the readings as they are, and from current power.

# %%
rated = plans.dropna(subset=["rating", "export_rating"], how="all")
changes = rated.assign(as_read=rated.runs_out)[:0]
if len(rated):
    as_read = outlook(
        weather_corrected(study.power, peaks.assign(peak=peaks.measured_peak, minimum=peaks.measured_minimum))
    )
    both = rated.merge(as_read[["substation", "season", "runs_out"]].rename(columns={"runs_out": "as_read"}))
    changes = both[both.runs_out.fillna(np.inf) != both.as_read.fillna(np.inf)].sort_values(["runs_out", "as_read"])
YEAR_FORMATS = dict.fromkeys(
    ["Runs out", "Runs out, as read"], lambda year: "not in sight" if np.isinf(year) else f"{year:.0f}"
)
show.left_out("The substations table gives no `rating`, so there is no headroom to work out.", when=study.ratings.empty)
show.table(
    planning.for_the_page(
        study, changes[["substation", "season", "as_read", "runs_out", "rating", "peak_10", "headroom"]]
    ),
    f"Where correcting the history changes the year in which headroom runs out, within {params.years_ahead} years.",
    YEAR_FORMATS,
    empty="Correcting the history changes no substation's year." if len(rated) else "",
)

# %% [markdown]
# ## Peaks to look at
#
# These should be checked before they are signed. The workbench's Peaks tab takes you through them.

# %%
from lsc_helpers.figures.links import shift_links
from lsc_helpers.pages.shift_tables import periods

# %%
marked = peaks.assign(period=periods(result))[peaks.review != ""].sort_values(
    "share_read", key=lambda share: share < params.well_read, kind="stable"
)
show.table(
    planning.for_the_page(
        study, marked[["substation", "period", "current_peak", "current_low", "current_high", "current_time", "review"]]
    ),
    f"{len(marked):,} of the {count(len(peaks), 'peak')} are marked. Each 80% interval covers its doubts.",
    empty="No peak is marked.",
)

# %%
bridge = result.bridge
is_worked = bridge.groupby(["substation", "year", "season"]).step.transform("size") > 3
plot_of = shift_links(result.shifts.rows(), study.timezone)
show.table(
    bridge[is_worked].rename(columns=str.capitalize).rename(columns={"Id": "Shift or project", "Mw": "MW or MVA"}),
    "The working for each peak that changes. Each peak is the one above it plus the steps between them.",
    links={"Shift or project": bridge.id[is_worked].map(plot_of)},
    empty="",
)

# %% [markdown]
# ## Growth and the coming years

# %%
from lsc_helpers.history.files import readable

# %%
show.left_out(
    "The study has no temperatures, so peaks are not corrected for the weather. Each season's own current peak stands "
    "in for the typical and the severe one, which understates a severe year and makes growth less sure.",
    when=temperatures is None,
)
if temperatures is not None:
    weather_years = len(temperatures) / 365.25
    show.say(
        f"The typical peak has a 50% chance of being exceeded, and the severe peak 10%, in the {weather_years:.1f} "
        "years of weather that the study has."
        + (" Under ten years may hold no severe season." if weather_years < 10 else "")
    )
growth = np.array([each.value for each in plans.growth])
coming = {
    f"Severe peak in {count(years, 'year')}": plans.peak_10 * (1 + growth) ** years
    for years in sorted({1, 5, params.years_ahead})
}
shown = plans.assign(**coming).dropna(axis="columns", how="all")
show.table(
    planning.for_the_page(study, shown if len(rated) else shown.drop(columns="runs_out", errors="ignore")),
    "From current power, as of each substation's last well-read season. Growth has its 80% interval.",
    {"Growth a year": "+.1%", "Year": "d", **YEAR_FORMATS},
    empty="No season is read well enough to plan from.",
)
show.export(
    readable(corrected[["substation", "year", "season", "share_read", "peak", *CHANCES]]),
    "weather_corrected.csv",
    "Each season's current peak, and its typical and severe peak.",
)

# %%
generation = result.generation.query("solar_mw > 0 or wind_mw > 0")
capacities = {
    f"{kind.capitalize()} (MW)": list(
        map(lsc.Estimate, *(generation[f"{kind}_{part}"] for part in ("mw", "low", "high")))
    )
    for kind in ("solar", "wind")
}
show.table(
    pd.DataFrame({"Substation": generation.substation, **capacities}),
    "The solar and wind that the readings show behind each meter, with 80% intervals.",
    dict.fromkeys(capacities, ".1f"),
    empty="",
)

# %% [markdown]
# ## Peaks and energy
#
# Each period's peak and energy are taken twice: as measured, and from normal power. Choose a substation to see its
# whole record with every peak marked, or a time or a shift to see the readings then.

# %%
from lsc_helpers.experiments.planning.figures import peaks_figure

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
PEAK_COLUMNS = {
    "substation": "Substation",
    "period": "Period",
    "unit": "Unit",
    "measured_peak": "Measured peak",
    "measured_time": "Measured time",
    "normal_peak": "Normal peak",
    "normal_time": "Normal time",
    "peak_change": "Peak change",
    "peak_shift": "Shift at the peak",
    "current_peak": "Current peak",
    "current_minimum": "Lowest current power",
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
from lsc_helpers.pages.shift_tables import SHIFT_FORMATS, project_table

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
from lsc_helpers.pages.shift_tables import shift_table, shift_totals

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
from lsc_helpers.pages.shift_tables import TEMPORARY
from lsc_helpers.shifts.log import UNLOGGED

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
headroom = (
    f"Correcting the history changes when headroom runs out at "
    f"**{changes.substation.nunique():,} of the {count(rated.substation.nunique(), 'rated substation')}**. "
    if len(rated)
    else ""
)
show.answer(
    "Do shifts distort the peaks and energy that plans rest on?",
    f"{headroom}{planning.peaks_text(counted, params)}{energy} {totals.log}",
    f"Yes: {count(counted.distorted.sum(), 'peak')}" if counted.distorted.any() else "Not the peaks",
)

# %% [markdown]
# ## Method
#
# Each shift's load is estimated half-hour by half-hour, given back to its donor and taken from its receivers. Outages
# are filled in too. The shift at the peak is the largest one in force at the measured or the normal peak. A shift is
# explained by the log if a closure at one of its substations starts or ends within six hours of it.
#
# The typical and severe peaks follow ACIL Allen's *Connection Point Forecasting* (2013), a method written for the
# Australian Energy Market Operator. Each day's peak is regressed on its temperatures, and the fit is then run through
# every year of the weather record, with its own errors added. The 50% and 10% points of those seasons' peaks are read
# off. Here the latest seasons share one response to the weather, each at its own level. Growth is the trend in the
# typical peak, and the coming years go on at that rate.
#
# ## Limits
#
# - The coming years know nothing of new connections or planned transfers.
# - Peaks and energy cover the usable readings only. Gaps are not filled, so check how much of the period is covered.
# - A normal or current peak is an estimate, and a shift that the screen missed is still in it.
# - A one-sided step that has not ended and a customer's recurring stops are left in, until an analyst accepts them.
# - Sizes and energy at an MVA meter are given as MW and MWh.
