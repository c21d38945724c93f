# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Hidden engines
#
# A gas engine behind a substation's meter lowers the reading by one, two or three equal steps whenever it runs. That
# looks like load moving away, and it hides demand. This page repeats Open Climate Fix's experiment 196 for NGED, which
# found such an engine with a hidden Markov model but could not trust it once the readings turned jumpy. It then puts
# a second model, built for that failure, through the same tests.

# %% tags=["parameters"]
# `...` keeps the value in params/05_engine_hmm.yml, which says what each means.
study_file = None
substation = ...
unit_mw = ...
record = ...
record_days = ...
copies = ...
further_copies = ...
seed = ...
most_substations = ...
published_controls = ...
published = ...
step_levels = ...
block_level = ...
spell_rates = ...
floors_mva = ...
power_factors = ...
added_noise_mw = ...
upward_shares = ...
lowered_mw = ...
published_bars = ...
our_bars = ...
stress_bars = ...
overrides = {}

# %%
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

import lsc_helpers as lsc
from lsc_helpers import show
from lsc_helpers.experiments.engines import scores, trials
from lsc_helpers.experiments.engines.figures import OURS, PUBLISHED, monthly_figure, profile_figure, week_figure
from lsc_helpers.experiments.engines.published_fit import best_size, fit_published
from lsc_helpers.experiments.engines.scan import find_engines, gather
from lsc_helpers.experiments.engines.scores import score, value
from lsc_helpers.experiments.engines.verdicts import CANNOT_TELL, ENGINE, NONE
from lsc_helpers.pages.prose import UNKNOWN, count, day, listing, number, percent, plain
from lsc_helpers.runtime.errors import suggestion
from lsc_helpers.runtime.parallel import parallel_map
from lsc_helpers.sources.power.read import read_record
from lsc_helpers.sources.simulator.engine import UNIT_MW, engine_output, jumpy_noise
from lsc_helpers.study.time import DAY, WEEK

Share = Annotated[float, Field(ge=0, le=1)]


class Record(lsc.NotebookParameters):
    file: str
    column: str
    unit_mw: PositiveFloat


class PublishedModel(lsc.NotebookParameters):
    smallest_unit_mw: PositiveFloat
    largest_unit_mw: PositiveFloat
    unit_step_mw: PositiveFloat
    design_prior_sd_mw: PositiveFloat
    wide_prior_mw: PositiveFloat
    wide_prior_sd_mw: PositiveFloat
    plausible_unit_mw: tuple[PositiveFloat, PositiveFloat]
    profile_days: PositiveInt
    deep_mw: PositiveFloat
    positive_spell_mw: PositiveFloat


class Bars(lsc.NotebookParameters):
    recall_at_2_or_3: Share
    recall_at_1: Share
    precision: Share
    energy_error: Share
    unit_error: Share
    flagged_share: Share
    active_days_a_month: NonNegativeFloat


class StressBars(lsc.NotebookParameters):
    noisy_recall: Share
    noisy_precision: Share
    jumpy_flagged_share: Share
    jumpy_trusted_share: Share
    jumpy_recall: Share
    jumpy_precision: Share


class Parameters(lsc.NotebookParameters):
    substation: str | None
    unit_mw: PositiveFloat | None
    record: Record | None
    record_days: PositiveInt
    copies: PositiveInt
    further_copies: PositiveInt
    seed: NonNegativeInt
    most_substations: PositiveInt
    published_controls: NonNegativeInt
    published: PublishedModel
    step_levels: dict[PositiveInt, tuple[PositiveFloat, PositiveFloat]]
    block_level: PositiveFloat
    spell_rates: list[PositiveFloat]
    floors_mva: list[NonNegativeFloat]
    power_factors: list[Share]
    added_noise_mw: NonNegativeFloat
    upward_shares: list[Share]
    lowered_mw: list[NonNegativeFloat]
    published_bars: Bars
    our_bars: Bars
    stress_bars: StressBars


params = Parameters.load("05_engine_hmm", overrides, globals())
simulation = lsc.load_simulation(study_file)
whole = simulation.study if simulation else lsc.load_study(study_file)
show.context(whole, params)
rng = np.random.default_rng(params.seed)
MODELS = (OURS, PUBLISHED)

# %% [markdown]
# ## A test with a known answer
#
# Nobody meters a hidden engine, so we take a record of one engine's output and subtract it from a substation's own
# readings: once where it happened (K1), and again at other places in the history (K2). A model is then scored on how
# many of the running half-hours it finds (recall) and how many of its flags are right (precision).

# %%
if params.substation is not None and params.substation not in whole.ids:
    raise lsc.LscError(f"The study has no substation '{params.substation}'. {suggestion(params.substation, whole.ids)}")
hidden = simulation.engine if simulation else None
sample = lsc.sample_substations(whole, params.most_substations, params.seed)
name = params.substation or (hidden.substation if hidden else trials.typical_substation(sample))
is_host = bool(hidden and name == hidden.substation)
bed = None

if name is not None:
    history = whole.subset([name, *whole.ids[whole.linked[whole.ids.get_loc(name)]]])
    if is_host:
        quiet_rows = slice(0, whole.times.get_loc(hidden.jumpy_from))
        history = trials.with_readings(history, name, hidden.readings_without).subset(rows=quiet_rows)
    unit_mw = params.unit_mw or (hidden.unit_mw if is_host else trials.unit_for_noise(history))
    scale = unit_mw / UNIT_MW
    if params.record:
        record_file = (whole.folder or Path()) / params.record.file
        units = read_record(record_file, params.record.column, history) / params.record.unit_mw
    elif is_host:
        units = hidden.output_mw.iloc[quiet_rows] / hidden.unit_mw
    else:
        units = pd.Series(engine_output(rng, history.times, 1), history.times)
    bed = trials.make_testbed(history, name, unit_mw * units, unit_mw, params.record_days, params.copies)

if bed:
    K1, K2, CLEAN = "K1, in place", "K2, elsewhere", "No engine"
    tests = {
        K1: trials.replay(bed, [bed.in_place]),
        K2: trials.replay(bed, bed.elsewhere),
        CLEAN: trials.replay(bed, []),
    }
    source = f"the metered output {plain(params.record.column)}" if params.record else "a simulated engine"
    show.say(
        f"The test substation is **{plain(name)}**, on {'an MVA' if bed.study.is_mva[0] else 'a signed MW'} meter,"
        f" from {day(bed.study.times[0], whole.timezone)} to {day(bed.study.times[-1], whole.timezone)}."
        f" The record is {count(len(bed.record) // DAY, 'day')} of {source}, with units of {number(unit_mw)} MW. It"
        f" runs {percent(np.mean(bed.record >= unit_mw / 2))} of the time and is replayed at"
        f" {count(len(bed.elsewhere), 'other place')}. "
        + (
            "The simulator hides its engine here, so the test uses the readings as they would have been without it."
            if is_host
            else "The test assumes that this substation has no engine of its own."
        )
    )
else:
    show.left_out(
        "Every test with a known answer, and the published model, which is fitted on one. They need two weeks of"
        " readings that vary, at a substation, and a record that runs during them."
    )

# %% [markdown]
# ### How large is a unit?
#
# The published model tries sizes on a grid. Ours estimates the size from the steps themselves.

# %%
if bed:
    plan = params.published
    sizes = scale * np.arange(plan.smallest_unit_mw, plan.largest_unit_mw + plan.unit_step_mw / 2, plan.unit_step_mw)
    if not len(sizes):
        raise lsc.LscError("published.largest_unit_mw must be at least published.smallest_unit_mw.")
    design_prior = (unit_mw, scale * plan.design_prior_sd_mw)
    readings = trials.published_readings(tests[K2])
    published = fit_published(readings, bed.study.times, sizes, design_prior, plan.profile_days)
    found, findings, counts = {}, {}, {}

    def run(new_tests: dict[str, trials.Replay]) -> None:
        """Both models on each test."""
        results = parallel_map(lambda test: trials.run_models(test, published), new_tests.values(), "Engine tests")
        for (label, test), (theirs, ours) in zip(new_tests.items(), results, strict=True):
            tests[label], findings[label], found[label] = test, ours, {OURS: ours.detection, PUBLISHED: theirs}
            counts[label] = {model: scores.trial_counts(test, found[label][model]) for model in MODELS}

    run(dict(tests))
    our_unit = found[K2][OURS].unit_mw
    wide_unit = best_size(published.profile, scale * plan.wide_prior_mw, scale * plan.wide_prior_sd_mw)
    is_plausible = plan.plausible_unit_mw[0] <= published.unit_mw / scale <= plan.plausible_unit_mw[1]
    show.say(
        f"The true unit is {number(unit_mw)} MW. On K2 the published model chooses {number(published.unit_mw)} MW with"
        f" a prior centred on the truth, and {number(wide_unit)} MW with a wide one. "
        + ("" if is_plausible else "That is outside the range at which its plan would stop, so it counts as failing. ")
        + (f"Ours, with no prior, finds {number(our_unit)} MW." if np.isfinite(our_unit) else "Ours finds no engine.")
    )
    show.figure(profile_figure(published.profile, unit_mw, our_unit), "The published model's likelihood by unit size.")

# %% [markdown]
# ### On quiet history

# %%
HEADINGS = {
    "recall_at_2_or_3": "Recall, 2 or 3 units",
    "recall_at_1": "Recall, 1 unit",
    "precision": "Precision",
    "energy_error": "Energy error",
}


def score_table(labels: list[str], headings: dict[str, str] = HEADINGS) -> pd.DataFrame:
    def cells(days: pd.DataFrame) -> dict[str, str]:
        return {
            heading: format(score(days, key), "+z.0%" if key == "energy_error" else ".2f")
            for key, heading in headings.items()
        }

    return pd.DataFrame(
        [{"Test": label, "Model": model, **cells(counts[label][model])} for label in labels for model in MODELS]
    )


if bed:
    show.table(
        score_table([K1, K2], HEADINGS | {"right_units": "Right number of units", "live_recall": "Recall, live"}),
        "Both models on the replayed record, with 95% intervals from resampling whole days. Live flags use only the"
        " readings up to each half-hour, though the models were fitted on them all.",
    )
    week = slice(bed.elsewhere[0], bed.elsewhere[0] + min(WEEK, len(bed.record)))

    def show_week(label: str, caption: str) -> None:
        def part(values: np.ndarray) -> pd.Series:
            return pd.Series(values[week], bed.study.times[week])

        estimates = {model: part(found[label][model].mw) for model in MODELS}
        plot = week_figure(part(tests[label].readings), part(tests[label].output), estimates, whole.timezone)
        show.figure(plot, caption)

    show_week(K2, "The first days of K2: the meter, and each model's estimate over the injected output.")
    windows = []
    for place, start in enumerate(bed.elsewhere):
        row = {"Window from": day(bed.study.times[start], whole.timezone)}
        for model in MODELS:
            days = scores.trial_counts(tests[K2], found[K2][model], tests[K2].window == place)
            row |= {f"{model}: {key}": value(days, key) for key in ("recall", "precision")}
        windows.append(row)
    show.table(pd.DataFrame(windows), "K2 window by window, since a good total can hide a bad season.")

# %% [markdown]
# ### Would a step detector do?
#
# The detectors that look for load shifts get generous terms here: one alarm within two hours of a spell's start is
# credited with the whole spell. The gated ones also ask that the neighbours step the other way.

# %%
if bed:
    recalls = {}
    for label in (K1, K2):
        baselines = scores.step_detector_counts(tests[label], params.step_levels, params.block_level)
        recalls[label] = {method: score(days, "recall") for method, days in (counts[label] | baselines).items()}
    show.figure(
        lsc.interval_figure(recalls, "Share of running half-hours found"), "The engine models and the detectors."
    )
    best = max(baselines, key=lambda method: recalls[K2][method].value)
    show.say(
        f"On K2 the best detector ({best.lower()}) covers {percent(recalls[K2][best].value)} of the running half-hours."
        f" The published model finds {percent(recalls[K2][PUBLISHED].value)} and ours"
        f" {percent(recalls[K2][OURS].value)}."
    )
    if len(bed.study.ids) == 1:
        show.left_out("The gated detectors, because the test substation has no neighbours.")

# %% [markdown]
# ### Other running habits and other meters
#
# Next the record's spells are drawn again at other rates. An MVA meter also reads reactive power, for which both
# models assume a small fixed floor, so we inject through other floors and power factors without telling them.

# %%
if bed:
    short = bed.shortened(params.further_copies)
    starts, length = short.elsewhere, len(short.study.times)
    variations = {
        f"Spells at {rate:g} times the rate": trials.replay(
            short, starts, [trials.resampled_spells(rng, bed.record, rate) for _ in starts]
        )
        for rate in params.spell_rates
    }
    if bed.study.is_mva[0]:
        for floor in params.floors_mva:
            variations[f"Floor of {number(scale * floor, 1)} MVA"] = trials.replay(
                short, starts, floor_mva=scale * floor
            )
        for factor in params.power_factors:
            variations[f"Power factor {factor:.2f}"] = trials.replay(short, starts, power_factor=factor)
    run(variations)
    if variations:
        show.table(score_table(list(variations)), f"Further tests, on the first {count(len(starts), 'window')} of K2.")
    if not bed.study.is_mva[0]:
        show.left_out("The floors and power factors, because the test substation has a signed MW meter.")

# %% [markdown]
# ## When the readings turn jumpy
#
# The published model passed its tests on quiet history, then flagged about 40% of half-hours once the real readings
# began to jump by about one unit in both directions. It has only one explanation for a fall. Ours has a second, a
# passing jump, and learns what those look like from the upward ones, which no engine can cause. Here we add plain
# noise, and then simulated jumps that match the published statistics.

# %%
if bed:
    NOISY, JUMPY, JUMPY_CLEAN = "Added noise", "Jumpy", "Jumpy, no engine"
    noise, jumps = scale * params.added_noise_mw * rng.standard_normal(length), scale * jumpy_noise(rng, length)
    run(
        {
            NOISY: trials.replay(short, starts, added_mw=noise),
            JUMPY: trials.replay(short, starts, added_mw=jumps),
            JUMPY_CLEAN: trials.replay(short, [], added_mw=jumps),
        }
    )
    conditions = {"Quiet": K2, NOISY: NOISY, JUMPY: JUMPY}
    side_by_side = {
        model: {
            f"{condition}: {key}": score(counts[label][model], key)
            for condition, label in conditions.items()
            for key in ("precision", "recall")
        }
        for model in MODELS
    }
    show.figure(
        lsc.interval_figure(side_by_side, "Share (higher is better)"),
        "Precision is the share of flags that are right, and recall the share of running half-hours that are found.",
        key=True,
    )
    false_share = {model: value(counts[JUMPY_CLEAN][model], "flagged_share") for model in MODELS}
    show.say(
        f"The added noise is {number(scale * params.added_noise_mw)} MW, drawn afresh each half-hour. With jumps and no"
        f" engine at all, the published model flags {percent(false_share[PUBLISHED], 1)} of half-hours and ours"
        f" {percent(false_share[OURS], 1)}, counted before any month is set aside."
    )
    show_week(JUMPY, "The same days with jumps added. A jump of about one unit is what both models can mistake.")

# %% [markdown]
# ### Can the model tell when it is wrong?
#
# An engine only lowers the load. So we take the estimated engine out, turn what is left upside down and run the same
# model again. Flags in that mirror image are false, and their number estimates the false flags in the original.
# That assumes that jumps go up as often as down. We test it where they do not, and on an MVA meter whose flow often
# reverses. A month is trusted only if the mirror is quiet, and the engine also beats downward jumps and other unit
# sizes as an account of it.

# %%
if bed:
    skewed = {}
    for share in params.upward_shares:
        added = scale * jumpy_noise(rng, length, share)
        skewed[f"{share:.0%} of jumps upward"] = trials.replay(short, starts, added_mw=added)
        if share < 0.5:
            skewed[f"{share:.0%} of jumps upward, no engine"] = trials.replay(short, [], added_mw=added)
    for lowered in params.lowered_mw if bed.study.is_mva[0] else []:
        label = f"Jumpy, folding with {number(scale * lowered, 1)} MW less load"
        skewed[label] = trials.replay(short, starts, added_mw=jumps - scale * lowered)
    run(skewed)
    harder = [JUMPY, *skewed]
    mirror = pd.DataFrame({label: scores.mirror_check(tests[label], findings[label]) for label in [K2, *harder]})
    mirror = mirror.T.rename_axis("Test")
    show.table(
        mirror,
        "Our model's false flags over the whole history, against the mirror's estimate, and what the verdicts let"
        " through. There is no mirror where the model finds no engine.",
        dict.fromkeys(mirror.columns[:-1], ",.0f"),
    )
    seen = mirror["Flags in the mirror"] / mirror["False flags"].where(mirror["False flags"] > 0)
    blind = [f"“{label}”" for label in harder if seen[label] < 0.5]
    misled = [
        f"“{label}”" for label in harder if mirror["Precision if trusted"][label] < params.stress_bars.jumpy_precision
    ]
    show.say(
        (f"The mirror shows under half of the false flags in {listing(blind)}. " if blind else "")
        + (
            f"Trusted months fall short of a precision of {number(params.stress_bars.jumpy_precision)} in"
            f" {listing(misled)}. There a verdict of engine means that one is running, not that each flag is right."
            if misled
            else "In none of these harder tests do trusted months fall short of the precision bar."
        )
    )

# %% [markdown]
# ## The study's own readings
#
# Nothing is injected from here on. Our model starts afresh at each substation, as `lsc engines` does.

# %%
scanned = whole.subset(list(dict.fromkeys([*([] if name is None else [name]), *sample.ids]))[: params.most_substations])
by_site = dict(zip(scanned.ids, find_engines(scanned), strict=True))
scan = gather(scanned, by_site.values())
with_engine = list(scan.months.substation[scan.months.verdict == ENGINE].unique())
is_read = {site: (scanned.power[site].fillna(0) != 0).to_numpy() for site in scanned.ids}
own_days = {site: {OURS: scores.daily_counts(by_site[site].detection, whole.times, is_read[site])} for site in by_site}
others = [site for site in scanned.ids[1:] if not (hidden and site == hidden.substation)]

if bed:
    compared = [site for site in others if scanned.power[site].count() >= trials.LEAST_HISTORY]
    compared = [name, *compared[: params.published_controls]]
    clean_stamps = {name: whole.times.get_loc(hidden.runs_from)} if is_host else {}

    def published_at(site: str) -> tuple:
        return trials.published_at(whole.subset([site]), published, clean_stamps.get(site))

    theirs = dict(zip(compared, parallel_map(published_at, compared, "Published model"), strict=True))
    for site in compared:
        own_days[site][PUBLISHED] = scores.daily_counts(theirs[site][0], whole.times, is_read[site])

verdicts = pd.crosstab(scan.months.substation, scan.months.verdict).reindex(columns=[ENGINE, NONE, CANNOT_TELL])
sites = verdicts.reindex(scanned.ids).fillna(0).astype(int).add_prefix("Months: ").rename_axis("Substation")
sites["Unit (MW)"] = scan.months.groupby("substation").unit_mw.max()
sites["Smallest visible (MW)"] = scan.months.groupby("substation").smallest_visible_mw.median()
for model, word in zip(MODELS, ("ours", "published"), strict=True):
    for key, heading in (("flagged_share", "Flagged"), ("active_days_a_month", "Active days a month")):
        sites[f"{heading}, {word}"] = {
            site: value(days[model], key) for site, days in own_days.items() if model in days
        }
scope = count(len(scanned.ids), "substation")
scope = scope if len(scanned.ids) == len(whole.ids) else f"a sample of {scope} out of {len(whole.ids):,}"
finding_text = f"In {scope}, our model finds " + (
    f"an engine at {listing(map(plain, with_engine))}." if with_engine else "no engine."
)
show.say(finding_text + (f" The simulator hid one at {plain(hidden.substation)}." if hidden else ""))
show.table(
    sites,
    "Each substation's verdicts and flags. An active day has four or more flagged half-hours, counted before any month"
    " is set aside. A verdict of none speaks only of units above the smallest visible size."
    + " The published model looks for the test's unit size everywhere, and at a few substations only."
    * bool(bed),
    {"Flagged, ours": ".1%", "Flagged, published": ".1%"},
)
show.export(
    scan.running, "engines.csv", "Units running and estimated MW for each flagged half-hour of a trusted month."
)
show.export(scan.months, "engine_months.csv", "The verdict on each substation and month, and what it rests on.")

# %%
if bed:
    times, (published_found, residual) = whole.times, theirs[name]
    here = {OURS: by_site[name].detection, PUBLISHED: published_found}
    deep = f"Below -{number(scale * plan.deep_mw, 1)} MW"
    marks = {"Truth": trials.true_units(hidden.output_mw.to_numpy(), hidden.unit_mw) > 0} if is_host else {}
    marks |= {deep: residual < -scale * plan.deep_mw} | {model: here[model].flagged for model in MODELS}
    marks = pd.DataFrame(marks, times).astype(float)
    marks[~is_read[name]] = np.nan
    show.figure(
        monthly_figure(marks.groupby(times.strftime("%Y-%m-15")).mean(), by_site[name].months.verdict),
        f"The share of half-hours flagged at {plain(name)} by month, and the share with a deep residual. The marks are"
        " our model's verdicts.",
    )
    regime = pd.Series(times.tz_convert(whole.timezone).year.astype(str))
    if is_host:
        stage = 1 * (times >= hidden.runs_from) + (times >= hidden.jumpy_from)
        regime = pd.Series(np.array(["Before the engine", "Engine, quiet", "Engine, jumpy"])[stage])
    regimes = marks.groupby(regime.to_numpy(), sort=False).mean().rename_axis("Period")
    formats = dict.fromkeys(regimes, ".1%") | {"Positive spells in 100 days": ".1f"}
    for period in regimes.index:
        rows = (regime == period).to_numpy() & is_read[name]
        regimes.loc[period, "Median step (MW)"] = pd.Series(residual).diff().abs()[rows].median()
        spells = scores.positive_spells_per_100_days(residual, rows, scale * plan.positive_spell_mw)
        regimes.loc[period, "Positive spells in 100 days"] = spells
        for model in MODELS if is_host else ():
            days = scores.daily_counts(here[model], times, rows, hidden.output_mw.to_numpy(), hidden.unit_mw)
            regimes.loc[period, f"{model}: precision"] = value(days, "precision")
    show.table(
        regimes,
        f"Shares of half-hours by period at {plain(name)}. A positive spell is two hours or more at over"
        f" {number(scale * plan.positive_spell_mw, 1)} MW above the rolling median, which an engine cannot cause.",
        formats,
    )

# %% [markdown]
# ## Verdict
#
# Each model is held to its own bars on quiet history, ours to the stricter ones. Both face the same bars under stress.

# %%
QUESTION = "Can a model find an engine hidden behind a meter, and know when not to trust itself?"


def checks(model: str, bars: Bars) -> list[tuple[str, str, float, str, float]]:
    """Each check's group, name, figure, direction and bar."""
    stress, rows = params.stress_bars, []
    for label in (K1, K2):
        for key, heading in HEADINGS.items():
            side = "at most" if key == "energy_error" else "at least"
            figure = abs(value(counts[label][model], key))
            # A record that never runs two units has no such recall to check.
            if key == "precision" or np.isfinite(figure):
                rows.append(("Quiet", f"{label[:2]}: {heading.lower()}", figure, side, getattr(bars, key)))
    unit_error = abs(found[K2][model].unit_mw / unit_mw - 1) if model == OURS or is_plausible else np.nan
    rows.append(("Quiet", "Unit size error", unit_error, "at most", bars.unit_error))
    # Only the simulator knows that the other substations have no engine.
    free = [counts[CLEAN][model], *(own_days[site][model] for site in others if hidden and model in own_days[site])]
    for key, heading in (("flagged_share", "Share flagged"), ("active_days_a_month", "Active days a month")):
        worst = np.nanmax([value(days, key) for days in free])
        rows.append(("Quiet", f"{heading} with no engine, at worst", worst, "at most", getattr(bars, key)))
    trusted = findings[JUMPY].trusted if model == OURS else np.ones(length, bool)
    jumpy = scores.trial_counts(tests[JUMPY], found[JUMPY][model], trusted)
    trusted_share = jumpy.stamps.sum() / counts[JUMPY][model].stamps.sum()
    return [
        *rows,
        ("Stress", "Noisy: recall", value(counts[NOISY][model], "recall"), "at least", stress.noisy_recall),
        ("Stress", "Noisy: precision", value(counts[NOISY][model], "precision"), "at least", stress.noisy_precision),
        ("Stress", "Jumpy: share flagged with no engine", false_share[model], "at most", stress.jumpy_flagged_share),
        ("Stress", "Jumpy: share trusted", trusted_share, "at least", stress.jumpy_trusted_share),
        ("Stress", "Jumpy: recall if trusted", value(jumpy, "recall"), "at least", stress.jumpy_recall),
        ("Stress", "Jumpy: precision if trusted", value(jumpy, "precision"), "at least", stress.jumpy_precision),
    ]


if bed:
    judged = {}
    for model, bars in ((OURS, params.our_bars), (PUBLISHED, params.published_bars)):
        table = pd.DataFrame(checks(model, bars), columns=["Group", "Check", "figure", "side", "bar"])
        met = (table.figure >= table.bar).where(table.side == "at least", table.figure <= table.bar)
        judged[model] = table.assign(met=met).set_index("Check")
    columns = {}
    for model, table in judged.items():
        columns[model] = table.figure
        columns[f"{model}: bar"] = (
            table.side + " " + table.bar.map(number) + table.met.map({True: ": met", False: ": MISSED"})
        )
    show.table(
        pd.DataFrame(columns), "Every check. The published model trusts every month.", dict.fromkeys(MODELS, ".3f")
    )

    def passed(model: str, group: str) -> str:
        met = judged[model].met[judged[model].Group == group]
        return f"{met.sum()} of {len(met)}"

    missed = [f"“{check}”" for check in judged[OURS].index[~judged[OURS].met]]
    supported = judged[PUBLISHED].met[judged[PUBLISHED].Group == "Quiet"].all()
    show.say(
        f"The published claim is **{'supported' if supported else 'not supported'}** here: that model meets"
        f" {passed(PUBLISHED, 'Quiet')} of its pre-registered bars, and {passed(PUBLISHED, 'Stress')} under stress."
        f" Ours meets {passed(OURS, 'Quiet')} and {passed(OURS, 'Stress')}."
        + (f" It misses {listing(missed)}." if missed else "")
    )
    if not hidden:
        show.left_out("False alarms at the other substations, since nobody knows that they have no engine.")
    right = {model: value(counts[JUMPY][model], "precision") for model in MODELS}
    show.answer(
        QUESTION,
        f"On quiet readings our model finds {percent(value(counts[K2][OURS], 'recall'))} of the half-hours in which a"
        f" planted engine runs, and the published model {percent(value(counts[K2][PUBLISHED], 'recall'))}. When the"
        f" readings jump but there is no engine, the published model flags {percent(false_share[PUBLISHED])} of"
        f" half-hours and ours {percent(false_share[OURS])}. {finding_text}",
        f"Passes {judged[OURS].met.sum()} of {len(judged[OURS])} checks",
        "yes" if not missed else "unclear" if len(missed) <= len(judged[OURS]) / 4 else "no",
    )
    headlines = {
        "of our flags are right on quiet readings": percent(value(counts[K2][OURS], "precision"), 1),
        "of our flags are right on jumpy readings": percent(right[OURS], 1),
        "of the published model's are right on jumpy readings": percent(right[PUBLISHED], 1),
    }
    show.headlines({label: figure for label, figure in headlines.items() if figure != UNKNOWN})
else:
    show.left_out("The verdict, since no test could be run.")
    show.answer(QUESTION, f"This study has too little to test on. {finding_text}", "Not tested")

# %% [markdown]
# ## Method
#
# **The published model** has 0 to 3 units and a slow flag for active periods. It reads them through the meter, with
# an autoregressive Student-t error whose scale follows the load, and learns by time of day how often units switch. It
# is fitted once, on K2, and keeps that unit size everywhere. Its expected power is XGBoost, fitted before the engine
# is injected, and its noise is fitted on engine-free odd months.
#
# **Our model** is given the readings alone and is fitted afresh for every test. It adds passing jumps in both
# directions, half-hours run in part, noise and rates that change from month to month, and a unit of any size. It
# refits expected power with the engine taken out. A substation gets no flags at all unless its steps repeat one exact
# size. Its thresholds were chosen post hoc on simulated seeds, the demo's among them, and on real readings;
# `make bench` measures it on seeds kept out of development.
#
# ## Limits
#
# - The jumps are simulated, and our model's idea of a jump has the same form. Real ones may be harder.
# - A single unit cannot be told from a downward jump of the same size, so one-unit spells are the first to be lost.
# - Any load that switches off in equal steps, such as a pump or controlled water heating, reads as an engine. So can
#   a load shift of about one unit at a substation that has an engine.
# - A real MVA meter reads more reactive power than the floor, which hides part of a run that nearly cancels the load.
# - Intervals resample days of one history and one record, so they leave out the differences between substations.
