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
# found such an engine with a hidden Markov model but could not trust it once the readings turned jumpy. It puts a
# second model, built for that failure, through the same tests.

# %% tags=["parameters"]
# params/05_engine_hmm.yml has the parameters. To change one for this run, set it here by name.
study_file = None
overrides = {}

# %%
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import plotly.graph_objects as go

import lsc_helpers as lsc
from lsc_helpers import DAY, HOUR, WEEK, beside, count, day, listing, number, percent, plain, show
from lsc_helpers.runtime.errors import suggestion

# %%
QUESTION = "Can a model find an engine hidden behind a meter, and know when not to trust itself?"
params = lsc.load_parameters("05_engine_hmm", globals())
simulation = lsc.load_simulation(study_file)
study = simulation.study if simulation else lsc.load_study(study_file)
hidden = simulation.engine if simulation else None
show.context(study, params)
if params.substation not in (None, *study.ids):
    raise lsc.LscError(f"The study has no substation '{params.substation}'. {suggestion(params.substation, study.ids)}")
study

# %% [markdown]
# ## Engines in this study
#
# Our model starts afresh at every substation, as `lsc engines` does, and gives each month a verdict. Nothing is
# injected in this section. The rest of the page tests how far those verdicts can be believed.

# %%
from lsc_helpers.experiments.engines import figures
from lsc_helpers.experiments.engines.scan import scan_engines
from lsc_helpers.experiments.engines.verdicts import CANNOT_TELL, ENGINE, NONE, SURE_CHANCE

# %%
scan = scan_engines(study)
with_engine = list(scan.months.substation[scan.months.verdict == ENGINE].unique())
scan.months

# %%
finding = f"Our model scans {count(len(study.ids), 'substation')} and finds " + (
    f"an engine at {listing(map(show.substation, with_engine))}." if with_engine else "no engine."
)
show.say(finding + (f" The simulator hid one at {show.substation(hidden.substation)}." if hidden else ""))


# %%
def runs_plot(site: str) -> go.Figure:
    months = scan.months[scan.months.substation == site].set_index("month")
    is_unsure = (months.verdict == ENGINE) & (months.units_chance < SURE_CHANCE)
    doubts = ("untrusted: " + months.reason).where(months.verdict == CANNOT_TELL)
    doubts = doubts.mask(is_unsure, "trusted, but the count of units is unsure").dropna()
    return figures.runs_figure(scan.flagged[site], study.times, doubts, study.timezone)


show.gallery(
    {study.substations.name[site]: runs_plot(site) for site in with_engine},
    "Each engine's runs, by day and hour. Shaded months carry the doubt in the key, and the flags of untrusted ones are"
    " left out of engines.csv. Drag to zoom.",
    "engine",
)

# %%
runs = scan.runs().set_axis(["Substation", "Start", "End", "Most units", "MWh", "Chance of the count"], axis=1)
show.table(runs, "Every run in a trusted month.", {"MWh": ",.1f"}, empty="")

# %%
by_site = scan.months.groupby("substation", sort=False)
sites = pd.crosstab(scan.months.substation, scan.months.verdict).reindex(study.ids)
sites = sites.reindex(columns=[ENGINE, NONE, CANNOT_TELL], fill_value=0).add_prefix("Months: ")
sites["Unit (MW)"] = by_site.unit_mw.max()
sites["Smallest visible (MW)"] = by_site.smallest_visible_mw.median()
sites["Usual doubt"] = scan.months.query("reason != ''").groupby("substation").reason.agg(lambda each: each.mode()[0])
untrusted = scan.months[scan.months.verdict == CANNOT_TELL]
show.table(
    untrusted[["substation", "month", "reason"]].astype("str").rename(columns=str.capitalize),
    "Every month that is not trusted. Its flags are left out of engines.csv.",
    empty="Every month is trusted.",
)
show.table(
    sites.sort_values(f"Months: {ENGINE}", ascending=False, kind="stable").rename_axis("Substation"),
    "Each substation's verdicts. A verdict of none speaks only of units above the smallest visible size.",
)
show.export(scan.running, "engines.csv", "Units running and their MW in each flagged half-hour of a trusted month.")
show.export(scan.months, "engine_months.csv", "The verdict on each substation and local month, and what it rests on.")

# %% [markdown]
# ## A test with a known answer
#
# Nobody meters a hidden engine, so we take a record of one engine's output and subtract it from a substation's own
# readings: once where it happened (K1), and again at other places in the history (K2). A model is then scored on how
# many of the running half-hours it finds (recall) and how many of its flags are right (precision).

# %%
from lsc_helpers.experiments.engines import trials
from lsc_helpers.sources.power.read import read_record
from lsc_helpers.sources.simulator.engine import engine_output

# %% tags=["testbed", "verdict"]
K1, K2, CLEAN, EVEN = "K1, in place", "K2, elsewhere", "No engine", "No engine, even months"
NOISY, JUMPY, JUMPY_CLEAN = "Added noise", "Jumpy", "Jumpy, no engine"
CONTROLS, REPLAYS = "Worst other substation", "Replays at other substations"
TWO_SIZES, BATTERY, BOTH = "Two unit sizes together", "A battery, no engine", "A battery beside the engine"
MULTIPLIED = "Published, noise multiplier"
NAMES = {
    "recall": "Recall",
    "recall_at_2_or_3": "Recall, 2 or 3 units",
    "recall_at_1": "Recall, 1 unit",
    "live_recall": "Recall, live",
    "precision": "Precision",
    "right_units": "Found with the right count",
    "energy_error": "Energy error",
    "unit_error": "Unit size error",
    "flagged_share": "Flagged",
    "false_share": "Falsely flagged",
    "mirrored_share": "Flagged when mirrored",
    "active_days_a_month": "Active days a month",
    "trusted_share": "Share trusted",
    "trusted_false_share": "Falsely flagged and trusted",
    "trusted_recall": "Recall if trusted",
    "trusted_precision": "Precision if trusted",
    "trusted_right_units": "Count right if trusted",
    "exported_recall": "Recall of engines.csv",
    "sure_share": "Count called sure",
    "sure_right_units": "Count right if called sure",
}

# %% tags=["verdict"]
GROUPS = (params.published_bars, params.our_bars, params.stress_bars)
BARS = {params.trust_bar, *(bar for group in GROUPS for bar in group.model_dump().values())}
SPECS = dict.fromkeys(["flagged_share", "false_share", "trusted_false_share", "mirrored_share", "unit_error"], ".1%")
SPECS |= {"energy_error": "+z.1%", "check": "z.3f"}


def shown(value: float | lsc.Estimate, key: str = "precision") -> str:
    """A score as the whole page writes it, with enough digits that rounding never carries it onto or over a bar."""
    return max((beside(value, sign * bar, SPECS.get(key, ".2f")) for bar in BARS for sign in (1, -1)), key=len)


FORMATS = {name: partial(shown, key=key) for key, name in NAMES.items()}
shown(0.7996)

# %% tags=["testbed"]
rng = np.random.default_rng(params.seed)
typical = [site for site in trials.testable_substations(study, 0.9) if site not in with_engine]
name = params.substation or (hidden.substation if hidden else typical[len(typical) // 2] if typical else None)
is_host = bool(hidden and name == hidden.substation)


def testbed() -> trials.Testbed | None:
    """At the simulator's host, the quiet history without its engine; elsewhere the readings as they are."""
    history = study
    if is_host:
        quiet = slice(0, study.times.get_loc(hidden.jumpy_from))
        history = trials.with_readings(study, name, hidden.readings_without).subset(rows=quiet)
    unit = params.unit_mw or (hidden.unit_mw if is_host else trials.unit_for_noise(history, name))
    if params.record:
        file = (study.folder or Path()) / params.record.file
        units = read_record(file, params.record.column, history) / params.record.unit_mw
    elif is_host:
        units = hidden.output_mw[history.times] / hidden.unit_mw
    else:
        units = pd.Series(engine_output(rng, history.times, 1), history.times)
    return trials.make_testbed(history, name, unit * units, unit, params.record_days, params.copies)


bed = testbed() if name in trials.testable_substations(study) else None
show.require(
    bed,
    f"{finding} The models are not tested here. That takes a substation with no engine of its own, two weeks of"
    " readings that vary, and a record that runs during them.",
    question=QUESTION,
)

# %%
source = f"the metered output {plain(params.record.column)}" if params.record else "a simulated engine"
show.say(
    f"The test substation is {show.substation(name)}, on {'an MVA' if bed.study.is_mva[0] else 'a signed MW'} meter,"
    f" from {day(bed.study.times[0], study.timezone)} to {day(bed.study.times[-1], study.timezone)}."
    f" The record is {count(len(bed.record) // DAY, 'day')} of {source}, with units of {number(bed.unit_mw)} MW. It"
    f" runs {percent(np.mean(bed.record >= bed.unit_mw / 2))} of the time and is replayed at"
    f" {count(len(bed.elsewhere), 'other place')}. "
    + (
        "The simulator hides its engine here, so the test uses the readings as they would have been without it."
        if is_host
        else "The test assumes that this substation has no engine of its own."
    )
)

# %% [markdown]
# ### The models
#
# The published model is fitted once, on K2, where it tries unit sizes on a grid. Ours is fitted afresh in every test,
# and estimates the size from the steps themselves.

# %%
from lsc_helpers.experiments.engines import scores
from lsc_helpers.experiments.engines.figures import OURS, PUBLISHED
from lsc_helpers.experiments.engines.published_fit import Published, best_size, fit_published
from lsc_helpers.experiments.engines.scores import score
from lsc_helpers.runtime.parallel import parallel_map
from lsc_helpers.sources.simulator.engine import UNIT_MW

# %% tags=["testbed"]
plan, scale = params.published_model, bed.unit_mw / UNIT_MW
sizes = scale * np.arange(plan.smallest_unit_mw, plan.largest_unit_mw + plan.unit_step_mw / 2, plan.unit_step_mw)
tests = {K1: trials.replay(bed, [bed.in_place]), K2: trials.replay(bed, bed.elsewhere), CLEAN: trials.replay(bed, [])}


def fitted_on(test: trials.Replay) -> Published:
    prior = (bed.unit_mw, scale * plan.design_prior_sd_mw)
    return fit_published(trials.published_readings(test), test.bed.study.times, sizes, prior, plan.profile_weeks)


fitted = fitted_on(tests[K2])
fitted.profile

# %% [markdown] tags=["working"]
# A model is a function from a `Replay` to a `Detection`. Add one to `models` and it takes this section's tests.
# The controls, the replays and the verdict are about the first two.

# %%
models = {OURS: trials.our_model, PUBLISHED: partial(trials.published_model, model=fitted)}
found, days = {}, {}


def run(*draws: dict[str, trials.Replay], arms: dict = models) -> pd.DataFrame:
    """Each arm on each draw of some tests. `found` gets the first draw's flags, and `days` every draw's counts."""
    tests.update(draws[0])
    pairs = [(test, arm) for test in draws[0] for arm in arms]
    jobs = [(arms[arm], draw[test]) for test, arm in pairs for draw in draws]
    results = iter(list(parallel_map(lambda job: job[0](job[1]), jobs, "Engine tests")))
    for test, arm in pairs:
        detections = list(islice(results, len(draws)))
        found[test, arm] = detections[0]
        days[test, arm] = scores.pooled(list(map(scores.trial_counts, [draw[test] for draw in draws], detections)))
    return pd.DataFrame({pair: scores.values(days[pair]) for pair in pairs}).T


def score_table(labels: list[str], *keys: str, arm: str | None = None) -> pd.DataFrame:
    pairs = [pair for label in labels for pair in days if pair[0] == label and arm in (None, pair[1])]
    rows = [[*pair, *(score(days[pair], key) for key in keys)] for pair in pairs]
    return pd.DataFrame(rows, columns=["Test", "Model", *(NAMES[key] for key in keys)])


run(dict(tests))

# %%
our_unit = found[K2, OURS].unit_mw
wide_unit = best_size(fitted.profile, scale * plan.wide_prior_mw, scale * plan.wide_prior_sd_mw)
is_plausible = plan.plausible_unit_mw[0] <= fitted.unit_mw / scale <= plan.plausible_unit_mw[1]
show.say(
    f"The true unit is {number(bed.unit_mw)} MW. On K2 the published model chooses {number(fitted.unit_mw)} MW with"
    f" a prior centred on the truth, and {number(wide_unit)} MW with a wide one. "
    + ("" if is_plausible else "That is outside the range at which its plan would stop, so it counts as failing. ")
    + (f"Ours, with no prior, finds {number(our_unit)} MW." if np.isfinite(our_unit) else "Ours finds no engine.")
)
show.figure(
    figures.profile_figure(fitted.profile, bed.unit_mw, our_unit), "The published model's likelihood by unit size."
)

# %% [markdown]
# ### On quiet history

# %%
GATE = ["recall_at_2_or_3", "recall_at_1", "precision", "energy_error"]
show.table(
    score_table([K1, K2], *GATE, "right_units", "live_recall"),
    "The models on the replayed record, with 95% intervals from resampling whole days. Live flags use only the"
    " readings up to each half-hour, though the models were fitted on them all.",
    FORMATS,
)
reported = params.published
show.say(
    f"On its own K2, {plain(reported.source)} reported a recall of {reported.recall_at_2_or_3:.2f} at 2 or 3 units and"
    f" {reported.recall_at_1:.2f} at 1 unit, a precision of {reported.precision:.2f} and an energy error of"
    f" {reported.energy_error:+.1%}."
)


# %%
def week_plot(test: str) -> go.Figure:
    rows = slice(bed.elsewhere[0], bed.elsewhere[0] + min(WEEK, len(bed.record)))
    series = {"Meter": tests[test].readings, "Truth": tests[test].output}
    series |= {model: found[test, model].mw for model in (OURS, PUBLISHED)}
    week = pd.DataFrame({label: values[rows] for label, values in series.items()}, bed.study.times[rows])
    return figures.week_figure(week.Meter, week.Truth, week[[OURS, PUBLISHED]], study.timezone)


show.figure(week_plot(K2), "The first days of K2: the meter, and each model's estimate over the injected output.")

# %%
windows = pd.DataFrame(
    {
        (bed.study.times[start], model): scores.values(
            scores.trial_counts(tests[K2], found[K2, model], tests[K2].window == place)
        )[["recall", "precision"]].rename(NAMES)
        for place, start in enumerate(bed.elsewhere)
        for model in models
    }
).T.rename_axis(["Window from", "Model"])
show.table(windows, "K2 window by window, since a good total can hide a bad season.", FORMATS)

# %% [markdown]
# ### False alarms
#
# With no engine, every flag is false. The published model's noise is fitted on odd months, so even months are the
# fairer test of it. Other substations are taken to have no engine, as in the published experiment.

# %%
from lsc_helpers.experiments.engines.detection import Detection, nothing_found
from lsc_helpers.study.time import in_odd_month

# %%
for model in models:
    days[EVEN, model] = scores.trial_counts(tests[CLEAN], found[CLEAN, model], ~in_odd_month(bed.study.times))
show.table(
    score_table([CLEAN, EVEN], "flagged_share", "active_days_a_month"),
    "Flags at the test substation, before any month is set aside. An active day has four or more. The published"
    f" experiment flagged {reported.clean_flagged:.1%} of half-hours, and {reported.even_months_flagged:.3%} in even"
    " months.",
    FORMATS,
)

# %%
is_read = study.power.fillna(0) != 0
testable = set(trials.testable_substations(study)) - {name, hidden and hidden.substation}
others = [site for site in rng.permutation(study.ids).tolist() if site in testable]


def own_flags(site: str, clean_stamps: int | None = None) -> tuple[dict[str, Detection], np.ndarray]:
    """Both models on a substation's own readings, and the published model's residual."""
    theirs, residual = trials.published_at(study.subset([site]), fitted, clean_stamps)
    return {OURS: scan.flagged.get(site) or nothing_found(len(study.times)), PUBLISHED: theirs}, residual


chosen = others[: params.controls]
rows = [
    [site, model, *scores.values(scores.daily_counts(flags, study.times, is_read[site].to_numpy()))]
    for site, (both, _) in zip(chosen, parallel_map(own_flags, chosen, "Controls"), strict=True)
    for model, flags in both.items()
]
at_controls = pd.DataFrame(rows, columns=["Substation", "Model", *scores.SCORES]).set_index(["Substation", "Model"])
show.table(
    at_controls[["flagged_share", "active_days_a_month"]].rename(columns=NAMES),
    "Flags at other substations, drawn at random. All count as false, so a real engine at one of them counts against"
    " both models. The published model looks for the test's unit size at each.",
    FORMATS,
    empty="The study has no other substation to count them at.",
)

# %% [markdown]
# ### Would a step detector do?
#
# The detectors that look for load shifts get generous terms here: one alarm within two hours of a spell's start is
# credited with the whole spell. The gated ones also ask that the neighbours step the other way.

# %%
recalls = {}
for test in (K1, K2):
    detectors = scores.step_detector_counts(tests[test], params.step_levels, params.block_level)
    methods = {model: days[test, model] for model in models} | detectors
    recalls[test] = {method: score(counts, "recall") for method, counts in methods.items()}
pd.DataFrame(recalls).map(shown)

# %%
show.figure(lsc.interval_figure(recalls, "Recall"), "The share of running half-hours found by each method.")
best = max(recalls[test][method].value for test in recalls for method in detectors)
show.say(
    f"The best recall of any detector on either test is {shown(best)}. In the published experiment it was"
    f" {reported.best_detector_recall:.2f}."
)
show.left_out("The gated detectors, because the test substation has no neighbours.", when=len(bed.study.ids) == 1)

# %% [markdown]
# ### Other habits, meters and machines
#
# Next the record's spells are drawn again at other rates. An MVA meter also reads reactive power, for which both
# models assume a small fixed floor, so we inject through other floors and power factors without telling them.

# %%
from lsc_helpers.experiments.engines.detection import spells

# %%
short = bed.shortened(params.further_copies)
starts, length, is_mva = short.elsewhere, len(short.study.times), bool(bed.study.is_mva[0])


def resampled(rate: float) -> np.ndarray:
    """The record's spells drawn again, `rate` times as many, each on a random day but at its own hour."""
    begins, ends = spells(bed.record > 0)
    output = np.zeros(len(bed.record))
    for spell in rng.integers(len(begins), size=round(rate * len(begins))):
        mw = bed.record[begins[spell] : ends[spell]]
        places = rng.permutation(np.arange(begins[spell] % DAY, len(output) - len(mw) + 1, DAY))
        for place in [place for place in places if not output[max(place - 1, 0) : place + len(mw) + 1].any()][:1]:
            output[place : place + len(mw)] = mw
    return output


habits = {
    f"Spells at {rate:g} times the rate": trials.replay(short, starts, [resampled(rate) for _ in starts])
    for rate in params.spell_rates
}
for floor in params.floors_mva * is_mva:
    habits[f"Floor of {number(scale * floor, 1)} MVA"] = trials.replay(short, starts, floor_mva=scale * floor)
for factor in params.power_factors * is_mva:
    habits[f"Power factor {factor:.2f}"] = trials.replay(short, starts, power_factor=factor)
run(habits)

# %%
caption = f"Further tests, on the first {count(len(starts), 'window')} of K2."
show.table(score_table(list(habits), *GATE), caption, FORMATS, empty="")
show.left_out("The floors and power factors, because the test substation has a signed MW meter.", when=not is_mva)

# %% [markdown]
# Two engines of different sizes may share a meter. Both models assume one size, so the published one also runs with
# its four states set to the true sizes and their sum. A battery is no engine, but it discharges in exact steps at
# about the hours that an engine runs. Only its charging gives it away.


# %%
def battery() -> np.ndarray:
    """MW added to the load. On two days in three it charges for two hours at night and gives that back at the peak."""
    mw = np.zeros(length)
    for midnight in np.flatnonzero(short.study.calendar.slot == 0):
        for sign, first, last in [(1, 0, 4), (-1, 15, 20)] if rng.random() < 2 / 3 else []:
            start = midnight + rng.integers(first * HOUR, last * HOUR)
            mw[start : start + 2 * HOUR] = sign * scale * params.battery_mw
    return mw


pairs = [sum(size * np.minimum(resampled(1), bed.unit_mw) for size in params.two_sizes) for _ in starts]
told = replace(fitted, unit_mw=bed.unit_mw, levels=(0, *sorted(params.two_sizes), sum(params.two_sizes)))
told_arm = {"Published, told both sizes": partial(trials.published_model, model=told)}
run({TWO_SIZES: trials.replay(short, starts, pairs)}, arms=models | told_arm)
stored = battery()
run({BATTERY: trials.replay(short, [], added_mw=stored), BOTH: trials.replay(short, starts, added_mw=stored)})

# %%
show.table(
    score_table([TWO_SIZES, BATTERY, BOTH], "recall", "precision", "energy_error", "trusted_false_share"),
    f"Units of {listing(number(size * bed.unit_mw) for size in params.two_sizes)} MW, and a simulated battery of"
    f" {number(scale * params.battery_mw)} MW. The published model trusts every month.",
    FORMATS,
)

# %% [markdown]
# ## When the readings turn jumpy
#
# The published model passed its tests on quiet history, then flagged far too much once the real readings began to
# jump in both directions. It has only one explanation for a fall, and multiplying its noise by the recent level did
# not help. Ours has a second explanation, a passing jump, and learns what those look like from the upward ones, which
# no engine can cause. Here we add plain noise, and then simulated jumps that match the published statistics.

# %%
from lsc_helpers.sources.simulator.engine import jumpy_noise

# %%
all_jumps = [scale * jumpy_noise(rng, length) for _ in range(params.draws)]
jumps = all_jumps[0]


def stress(jumps: np.ndarray) -> dict[str, trials.Replay]:
    return {
        NOISY: trials.replay(short, starts, added_mw=scale * params.added_noise_mw * rng.standard_normal(length)),
        JUMPY: trials.replay(short, starts, added_mw=jumps),
        JUMPY_CLEAN: trials.replay(short, [], added_mw=jumps),
    }


multiplied = {MULTIPLIED: partial(trials.published_model, model=replace(fitted, multiplier_days=plan.multiplier_days))}
run({K2: tests[K2]}, arms=multiplied)
run(*map(stress, all_jumps), arms=models | multiplied)

# %%
side_by_side = {
    arm: {
        f"{test}: {key}": score(days[test, arm], key) for test in (K2, NOISY, JUMPY) for key in ("precision", "recall")
    }
    for arm in models | multiplied
}
show.figure(
    lsc.interval_figure(side_by_side, "Share (higher is better)"),
    "Precision is the share of flags that are right, and recall the share of running half-hours that are found.",
    key=True,
)
flagged = {arm: shown(score(days[JUMPY_CLEAN, arm], "flagged_share").value, "flagged_share") for arm in side_by_side}
show.say(
    f"These figures pool {count(params.draws, 'draw')} of the noise and the jumps."
    f" The added noise is {number(scale * params.added_noise_mw)} MW, drawn afresh each half-hour. With jumps and no"
    f" engine, the published model flags {flagged[PUBLISHED]} of half-hours, or {flagged[MULTIPLIED]} with its noise"
    f" multiplier, and ours {flagged[OURS]}. In the published experiment's jumpy months the multiplier took"
    f" {reported.jumpy_flagged:.0%} to {reported.multiplier_flagged:.0%}."
)
show.figure(week_plot(JUMPY), "The same days with jumps added, which both models can mistake for a unit.")

# %% [markdown]
# Do jumps pull the published unit size off? As published, we fit it on a history whose later part is jumpy, and again
# with the window cut where the jumps begin.

# %%
cut = bed.shortened(max(len(starts) // 2, 1))
later_jumps = jumps * (np.arange(length) >= len(cut.study.times))
refits = {"Whole": trials.replay(short, starts, added_mw=later_jumps), "Cut": trials.replay(cut, cut.elsewhere)}
refits = pd.Series({window: fitted_on(test).unit_mw for window, test in refits.items()})
refits

# %%
show.say(f"It is {number(refits.Whole)} MW on the whole window and {number(refits.Cut)} MW on the cut one.")

# %% [markdown]
# ### Can our model tell when it is wrong?
#
# An engine only lowers the load. So we take the estimated engine out, turn what is left upside down and run the same
# model again. Flags in that mirrored residual are false, and their number estimates the false flags in the original.
# That assumes that jumps go up as often as down. We test it where they do not, and on an MVA meter whose flow often
# reverses. A month is trusted only if the mirror is quiet, and the engine also beats downward jumps and other unit
# sizes as an account of it.

# %%
harder = {}
for share in params.upward_shares:
    added = scale * jumpy_noise(rng, length, share)
    harder[f"{share:.0%} of jumps upward"] = trials.replay(short, starts, added_mw=added)
    harder |= (
        {f"{share:.0%} of jumps upward, no engine": trials.replay(short, [], added_mw=added)} if share < 0.5 else {}
    )
for lowered in params.lowered_mw * is_mva:
    label = f"Jumpy, folding with {number(scale * lowered, 1)} MW less load"
    harder[label] = trials.replay(short, starts, added_mw=jumps - scale * lowered)
run(harder, arms={OURS: models[OURS]})

# %%
TRUST = ["trusted_precision", "trusted_right_units", "sure_share", "sure_right_units"]
doubtful = [K2, TWO_SIZES, BATTERY, BOTH, JUMPY, *harder]
trust = score_table(doubtful, "false_share", "mirrored_share", "trusted_share", *TRUST, arm=OURS)
show.table(
    trust.drop(columns="Model").set_index("Test").map(lambda estimate: estimate.value),
    "Our model's false flags against the mirror's estimate, and what the verdicts let through. A count of units is"
    f" called sure where its chance is {SURE_CHANCE:.0%} or more.",
    FORMATS,
)

# %% [markdown]
# ### Does trust hold at other substations?
#
# Each substation has noise of its own kind. We replay a simulated engine into others, with units of the usual size
# for their noise and smaller, and run the scan on each. The engine starts a third of the way in, so there are months
# to be wrongly trusted.

# %% tags=["replays"]
recent = study.subset(rows=slice(-params.replay_days * DAY, None))
can_test = set(trials.testable_substations(recent))
hosts = [site for site in others if site in can_test][: params.replay_substations]


def replayed(site: str) -> list[pd.DataFrame]:
    """Counts by day, for each size of unit."""
    units = engine_output(np.random.default_rng([params.seed, hosts.index(site)]), recent.times, 1)
    units[: len(units) // 3] = 0
    seen, counts = recent.power[site].fillna(0).to_numpy() != 0, []
    for unit in trials.unit_for_noise(recent, site) * np.array(params.replay_sizes):
        flags = trials.replay_into(recent, site, unit * units)
        counts.append(scores.daily_counts(flags, recent.times, seen, unit * units, unit))
    return counts


replays = {
    (site, size): counts
    for site, by_size in zip(hosts, parallel_map(replayed, hosts, "Replays"), strict=True)
    for size, counts in zip(params.replay_sizes, by_size, strict=True)
}
rows = [[*pair, *scores.values(counts)] for pair, counts in replays.items()]
by_replay = pd.DataFrame(rows, columns=["Substation", "Unit, share of usual", *scores.SCORES])
by_replay.sort_values("trusted_precision")

# %%
days |= {(REPLAYS, OURS): pd.concat(replays.values())} if replays else {}
worst_first = by_replay.sort_values("trusted_precision").set_index(["Substation", "Unit, share of usual"])
show.table(
    score_table([REPLAYS], "exported_recall", *TRUST).drop(columns="Model"), "All replays, pooled.", FORMATS, empty=""
)
show.table(
    worst_first[["exported_recall", *TRUST]].rename(columns=NAMES),
    "Each replay, the least precise first.",
    FORMATS,
    empty="The study has no other substation to replay into.",
)

# %% [markdown]
# ## Both models on the test substation's own readings
#
# This is the comparison that showed the published failure: flags that far outnumber the deep residuals, in a period
# when steps have grown and spells above the usual level are common.

# %%
here, residual = own_flags(name, study.times.get_loc(hidden.runs_from) if is_host else None)
local, seen = study.times.tz_convert(study.timezone), is_read[name].to_numpy()
marks = {"Truth": trials.true_units(hidden.output_mw.to_numpy(), hidden.unit_mw) > 0} if is_host else {}
marks[f"Below -{number(scale * plan.deep_mw, 1)} MW"] = residual < -scale * plan.deep_mw
marks = pd.DataFrame(marks | {model: flags.flagged for model, flags in here.items()}, local).astype(float)
marks[~seen] = np.nan
by_month = marks.groupby(local.strftime("%Y-%m-15")).mean()
by_month

# %%
show.figure(
    figures.monthly_figure(by_month),
    f"The share of half-hours flagged at {show.substation(name)} by month, and the share with a deep residual.",
)

# %%
STAGES = np.array(["Before the engine", "Engine, quiet", "Engine, jumpy"])
period = STAGES[1 * (local >= hidden.runs_from) + (local >= hidden.jumpy_from)] if is_host else local.year.astype(str)
periods = marks.groupby(np.asarray(period), sort=False).mean().rename_axis("Period")
shares = dict.fromkeys(periods, ".1%")
for label in periods.index:
    within = (period == label) & seen
    periods.loc[label, "Median step (MW)"] = pd.Series(residual).diff().abs()[within].median()
    height = scale * plan.positive_spell_mw
    periods.loc[label, "Positive spells in 100 days"] = scores.positive_spells_per_100_days(residual, within, height)
show.table(
    periods,
    f"Shares of half-hours by period. A positive spell is two hours or more at over {number(height, 1)} MW above the"
    " rolling median, which an engine cannot cause.",
    shares | {"Positive spells in 100 days": ".1f"},
)

# %% [markdown]
# ## Verdict
#
# Each model is held to its own bars on quiet history, ours to the stricter ones. Both face the same bars under stress.
# Only ours sets months aside, so only ours is checked on what its trust means.

# %%
from lsc_helpers.pages.prose import UNKNOWN, close_calls

# %%
results = pd.DataFrame({pair: scores.values(counts) for pair, counts in days.items()}).T.sort_index()
for model, worst in at_controls.groupby("Model").max().iterrows():
    results.loc[(CONTROLS, model), :] = worst
their_precision = score(days[K2, PUBLISHED], "precision")
results.loc[(K2, OURS), "unit_error"] = abs(our_unit / bed.unit_mw - 1)
results.loc[(K2, PUBLISHED), "unit_error"] = abs(fitted.unit_mw / bed.unit_mw - 1) if is_plausible else np.nan
results


# %% tags=["verdict"]
def bars_for(model: str) -> list[tuple[str, str, str, float]]:
    """Each check's group, test, score and bar."""
    quiet, stress = params.our_bars if model == OURS else params.published_bars, params.stress_bars
    gate = ["recall_at_2_or_3", "recall_at_1", "precision", "energy_error"]
    alarms = ["flagged_share", "active_days_a_month"]
    trust = [
        ("Trust", JUMPY, "trusted_share", stress.jumpy_trusted_share),
        ("Trust", JUMPY, "sure_right_units", params.trust_bar),
        ("Trust", BATTERY, "trusted_false_share", quiet.flagged_share),
        ("Trust", REPLAYS, "trusted_precision", params.trust_bar),
        ("Trust", REPLAYS, "sure_right_units", params.trust_bar),
    ]
    return [
        *(("Known answer", test, key, getattr(quiet, key)) for test in (K1, K2) for key in gate),
        ("Known answer", K2, "unit_error", quiet.unit_error),
        *(("False alarms", test, key, getattr(quiet, key)) for test in (CLEAN, CONTROLS) for key in alarms),
        ("Stress", NOISY, "recall", stress.noisy_recall),
        ("Stress", NOISY, "precision", stress.noisy_precision),
        ("Stress", JUMPY_CLEAN, "flagged_share", stress.jumpy_flagged_share),
        ("Stress", JUMPY, "trusted_recall", stress.jumpy_recall),
        ("Stress", JUMPY, "trusted_precision", stress.jumpy_precision),
        *(trust if model == OURS else []),
    ]


# %% tags=["verdict"]
AT_MOST = ["energy_error", "unit_error", "flagged_share", "trusted_false_share", "active_days_a_month"]
checks = pd.DataFrame(
    [
        (model, group, test, key, results.loc[(test, model), key], bar)
        for model in (OURS, PUBLISHED)
        for group, test, key, bar in bars_for(model)
        if (test, model) in results.index
    ],
    columns=["model", "group", "test", "key", "value", "bar"],
)
# A record that never runs one unit, or never two, has no such recall. Any other missing score is a miss.
checks = checks[checks.value.notna() | ~checks.key.str.startswith("recall_at")]
checks["met"] = np.where(checks.key.isin(AT_MOST), checks.value.abs() <= checks.bar, checks.value >= checks.bar)
checks

# %%
check_table = checks[["model", "test"]].rename(columns=str.capitalize).assign(Score=checks.key.map(NAMES))
check_table["Measured"] = checks.value
check_table["Must be"] = np.select(
    [checks.key == "energy_error", checks.key.isin(AT_MOST)], ["within", "at most"], "at least"
)
check_table["Bar"] = checks.bar
check_table["Result"] = checks.met.map({True: "met", False: "MISSED"})
show.table(
    check_table.sort_values("Result", kind="stable"),
    "Every check, with the misses first.",
    {"Measured": partial(shown, key="check")},
)

# %% tags=["verdict"]
ours, theirs = (checks[checks.model == model] for model in (OURS, PUBLISHED))
passes_gate = theirs.met[theirs.group == "Known answer"].all()
alarms_falsely = not theirs.met[theirs.group == "False alarms"].all()
fails_on_jumps = not theirs.met[theirs.test == JUMPY_CLEAN].all()
repeated = (
    f"{plain(params.published.source)} found that its model passes the known-answer test, fails the false-alarm bar"
    f" (at {params.published.controls_failed} of {params.published.controls} other substations) and flags far too much"
    f" on jumpy readings. Here that model {'passes' if passes_gate else 'fails'} the known-answer test,"
    f" {'fails' if alarms_falsely else 'meets'} the false-alarm bar and"
    f" {'flags too much' if fails_on_jumps else 'stays quiet'} on jumpy readings."
)
missed = [f"“{check.test}: {NAMES[check.key].lower()}”" for check in ours[~ours.met].itertuples()]
unchecked = results.xs(OURS, level=1).trusted_precision.drop(ours.test, errors="ignore").drop(EVEN, errors="ignore")
misled = [f"“{test}” ({shown(value)})" for test, value in unchecked[unchecked < params.trust_bar].items()]
energy_errors = results.energy_error.abs().unstack().filter(regex="Power factor|Floor", axis="index")
is_worse = energy_errors[OURS] > energy_errors[PUBLISHED].clip(lower=params.our_bars.energy_error)
worse = [f"“{test}” ({row[OURS]:.1%} against {row[PUBLISHED]:.1%})" for test, row in energy_errors[is_worse].iterrows()]
close = close_calls(
    (f"{check.test}: {NAMES[check.key].lower()}", score(days[check.test, OURS], check.key), check.bar)
    for check in ours.itertuples()
    if (check.test, OURS) in days and check.key in scores.SCORES
)
missed, misled, worse, close


# %% tags=["verdict"]
def result(test: str, model: str, key: str) -> str:
    return shown(results.loc[(test, model), key], key)


show.answer(
    QUESTION,
    f"On quiet readings our model finds a planted engine with a recall of {result(K2, OURS, 'recall')}, and the"
    f" published model with {result(K2, PUBLISHED, 'recall')}. When the readings jump but there is no engine, the"
    f" published model flags {result(JUMPY_CLEAN, PUBLISHED, 'flagged_share')} of half-hours, or"
    f" {result(JUMPY_CLEAN, MULTIPLIED, 'flagged_share')} with its noise multiplier, and ours"
    f" {result(JUMPY_CLEAN, OURS, 'flagged_share')}. "
    + (f"Ours misses the bar for {listing(missed)}. " if missed else "")
    + (f"In harder tests, trusted months fall short of the precision bar in {listing(misled)}. " if misled else "")
    + (f"Our energy error is larger than the published model's at {listing(worse)}. " if worse else "")
    + finding
    + close,
    f"Ours passes {ours.met.sum()} of {len(ours)} checks",
    "yes" if not missed else "unclear" if len(missed) <= len(ours) / 4 else "no",
    published=repeated,
    agrees=params.published.precision.agrees_with(their_precision),
    compared="the published model's precision on quiet readings",
)
headlines = {
    "our precision on quiet readings": result(K2, OURS, "precision"),
    "our precision on jumpy readings": result(JUMPY, OURS, "precision"),
    "the published model's there, at its best": shown(results.precision[JUMPY][[PUBLISHED, MULTIPLIED]].max()),
}
show.headlines({label: figure for label, figure in headlines.items() if figure != UNKNOWN})

# %% [markdown] tags=["always"]
# ## Method
#
# **The published model** has 0 to 3 units and a slow flag for active periods. It reads them through the meter, with
# an autoregressive Student-t error whose scale follows the load, and learns by time of day how often units switch. It
# keeps one unit size everywhere. Its expected power is XGBoost, fitted before the engine is injected, and its noise is
# fitted on engine-free odd months. hmmlearn runs its forward-backward pass.
#
# **Our model** is given only the readings, the calendar and any weather. It adds passing jumps in both directions,
# half-hours run in part, noise and rates that change from month to month, and a unit of any size. It refits expected
# power from alike substations with the engine taken out. A substation gets no flags at all unless its steps repeat one
# exact size. Its thresholds were chosen post hoc on simulated seeds, the demo's among them, and on real readings;
# `make bench` measures it on seeds and months kept out of development.
#
# ## Limits
#
# - The jumps are simulated, and our model's idea of a jump has the same form. Real ones may be harder.
# - A single unit cannot be told from a downward jump of the same size. Among jumps, one-unit spells are the first to
#   be lost and the count of units is often wrong, so read `units_chance` beside it.
# - An engine that only ever pauses for a few hours cannot be told from a load that switches on, and is not reported.
# - Any load that switches off in equal steps, such as a pump or controlled water heating, reads as an engine. So can
#   a load shift of about one unit at a substation that has an engine.
# - A real MVA meter reads more reactive power than the floor, which hides part of a run that nearly cancels the load.
# - Intervals resample days, or whole draws where there are several. They leave out the differences between substations.
