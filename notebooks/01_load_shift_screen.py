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
# network, by hiding transfers of known size in the readings: how many does it find, how soon, and how well does it
# take them out again?

# %% tags=["parameters"]
# params/01_load_shift_screen.yml has the parameters. To change one for this run, set it here by name.
study_file = None
overrides = {}

# %%
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from scipy.special import expit

import lsc_helpers as lsc
from lsc_helpers import DAY, HOUR, beside, count, listing, number, percent, show

# %%
QUESTION = "Does the screen find more of the large, long shifts than the best published method?"
SCREEN, XGBOOST, REGRESSION = "Screen", "RO-NC on the XGBoost residual", "RO-NC on a regression's residual"
AIMED = "Screen, aimed at large, long shifts"
params = lsc.load_parameters("01_load_shift_screen", globals())

# %%
study, simulation = lsc.load_study(study_file), lsc.load_simulation(study_file)
show.context(study, params)
result = lsc.screen(study, params.budget)
result

# %% [markdown]
# ## The shifts
#
# A temporary shift shows at a donor and its receivers, or at one substation only where its partner is not metered. A
# one-sided step that keeps recurring at a like size is listed as a large customer's. A reading that falls to zero with
# no receiver is listed as an outage or meter fault.

# %%
from lsc_helpers.history.files import readable
from lsc_helpers.pages.shift_tables import SHIFT_FORMATS, shift_table, shift_totals

# %%
totals = shift_totals(study, result.shifts)
rule = (
    f"is a chance of {percent(expit(result.threshold))}"
    if params.budget is None
    else f"allows {params.budget:g} alarms per substation-year"
)
show.say(
    f"Among {count(len(result.candidates), 'candidate')} in {number(study.substation_years, 1)} substation-years, the"
    f" screen found {totals.found}. The threshold {rule}. {totals.log}"
)
show.left_out("The study has no switching log, so no shift is matched to a closure.", when=study.closures is None)
show.left_out(
    f"The study lists no neighbours, so the screen took {count(len(result.links), 'link')} from"
    f" {result.screener.links_source}. A receiver that is not linked to its donor cannot be named.",
    when=result.screener.links_source != "given",
)

# %%
show.table(
    shift_table(study, result.shifts),
    "All that the screen found, likeliest first. Choose a start to see its plot, or a substation to see its record.",
    SHIFT_FORMATS,
    empty="",
)
show.export(readable(result.shifts.rows()), "shifts.csv", "The shifts with every column, as `lsc screen` writes them")
show.unplaced(result)

# %% [markdown]
# ## Against the best published method
#
# That method is RO-NC: the [logistic neighbour score](02_neighbour_scores.py) with the same-sign count, ended at the
# first return, and free to raise an alarm at a monthly refit. How well it does depends on the residual that it reads,
# so it is given three, and the screen is compared with the strongest:
#
# - the published **XGBoost** residual, refitted each month on earlier readings;
# - a **regression's**, which stands in for the published GAM, and which like the screen's may learn from later months;
# - the **screen's own**, which also follows the weather through peers.
#
# On the last it is also tried with upstream's **re-ranker**, a small neural network that was its best on real events.
# All get the same injected transfers, which start in even months, and the same budget of alarms that the log does not
# explain, set on odd months. As published, each substation's onset and return is charged as an alarm of its own.

# %%
from lsc_helpers.detectors.fitted_scores import SAME_SIGN_FEATURES
from lsc_helpers.detectors.neighbours import neighbour_features
from lsc_helpers.detectors.reranker import fit_reranker, reranker_features
from lsc_helpers.detectors.single_series import candidate_steps
from lsc_helpers.evaluation.injection_set import BANDS, HEADLINE_BAND, batch_injections, draw_batches, set_truth
from lsc_helpers.evaluation.recall import recall_by_band
from lsc_helpers.expected.models import Ridge
from lsc_helpers.experiments.screen.protocol import screen_trials
from lsc_helpers.pages.prose import near_a_line
from lsc_helpers.screening.screener import THRESHOLD
from lsc_helpers.shifts.injection import HEADLINE_SHAPES
from lsc_helpers.study.time import month_numbers

# %% tags=["comparison"]
sample = lsc.sample_substations(study, params.substations_tried)
steps, allowed = lsc.past_only_steps(sample), lsc.scaled_budget(sample)
counts = dict.fromkeys(BANDS, params.injections_per_band) | {HEADLINE_BAND: params.headline_injections}
batches = draw_batches(sample, steps, counts, params.seed, most_per_batch=8 * len(sample.ids))[: params.most_batches]
injected = set_truth(sample, batches).events
is_large = (injected.size_band == HEADLINE_BAND[0]) & (injected.duration_band == HEADLINE_BAND[1])
show.require(
    injected.moved_mw[is_large].sum() > 0.001 * is_large.sum(),
    "The record has no room for the trials, which need a month to learn from and then quiet days in an even month.",
    QUESTION,
)
injected

# %%
show.say(
    f"The trials use a sample of {len(sample.ids)} of the {len(study.ids):,} substations, screened on their own. The"
    " shifts above are the whole network's.",
    when=sample is not study,
)
if sample is not study and simulation is None:
    del result  # The trials need the memory that a fleet's restored history takes.

# %% [markdown]
# The screen ranks events of every size and length by their chance, so its budget can go on outages and on short
# shifts, which RO-NC does not look for. The verdict rests on the **aimed** screen, which spends it as the question
# asks: on candidates of about a day or more that are a large share of the receiving load. They are ranked by chance
# times MW for each alarm that they cost, and the shorter first, since most switching is short. The rivals learn those
# preferences from injections in odd months, and are also tried with the same weights for MW and share.


# %% tags=["comparison"]
weights, loads = params.aim, sample.power.abs().mean()


def largeness(share_of_receiving: np.ndarray) -> np.ndarray:
    """From 0 to 1, rising through the share at which a transfer may count as large."""
    return 1 - 1 / (1 + (share_of_receiving / weights.large_share) ** weights.sharpness)


def by_expected_mw(candidates: lsc.Shifts) -> lsc.Shifts:
    events, legs = candidates.events, candidates.legs
    # As published, an unmetered receiver is taken to have half the donor's load.
    leg_load = legs.substation.map(loads)
    gaining, giving = (leg_load[side].groupby(legs.id).sum() for side in (legs.mw > 0, legs.mw < 0))
    receiving = events.id.map(gaining).fillna(events.id.map(giving) / 2)
    hours = (events.end.fillna(sample.times[-1]) - events.start) / pd.Timedelta("1h")
    worth = events.chance * events.moved_mw * largeness(events.moved_mw / receiving) / hours**weights.length_exponent
    score = (worth / events.id.map(legs.id.value_counts())).where(hours >= weights.least_hours, 0)
    return lsc.Shifts(events.assign(score=score.fillna(0)), legs)


screened = lsc.screen(sample)
rankings = {"screen": screened.screener.candidates, "aimed": by_expected_mw(screened.screener.candidates)}
thresholds = pd.Series(
    {name: lsc.budget_threshold(lsc.charged_alarms(sample, own), allowed) for name, own in rankings.items()}
)
thresholds

# %% tags=["comparison"]
# The screen pays a pass over the record for each batch, so a batch takes just one of the three published shapes.
shapes = np.arange(len(batches)) % len(HEADLINE_SHAPES)
worlds = [batch_injections(sample, batch, HEADLINE_SHAPES[shape]) for batch, shape in zip(batches, shapes, strict=True)]
_, scores = screen_trials(sample, worlds, aimed=by_expected_mw)
at_default = scores.screen > THRESHOLD
scores


# %% tags=["comparison"]
def published_methods(expected: pd.DataFrame, fits: dict) -> dict[str, np.ndarray]:
    """Which transfers each rival finds on this residual, plain and aimed. Each is trained and held to the budget."""
    own = lsc.measure_steps(sample.power - expected, expected)
    is_ours = expected is screened.expected
    examples = lsc.training_examples(sample, own, for_reranker=is_ours)
    real = lsc.charge(
        sample, (reranker_features if is_ours else neighbour_features)(sample, own, *candidate_steps(own))
    )
    trial = lsc.run_step_trial(sample, own, batches, ["first return"], for_reranker=is_ours)

    def finds(score: Callable) -> np.ndarray:
        best = trial.best(score, "first return")[injected.index, np.repeat(shapes, list(map(len, batches)))]
        return best > lsc.hold_to_budget(real, score, allowed).threshold

    def aimed(odds: Callable, rows: pd.DataFrame) -> np.ndarray:
        mw = rows.own_step.to_numpy() * own.unit[rows.column]
        return expit(odds(rows)) * mw * largeness(mw / (loads.to_numpy()[rows.column] / 2))

    odds = {name: fit(*examples) for name, fit in fits.items()}
    arms = odds | {f"{name}, aimed": partial(aimed, each) for name, each in odds.items() if is_ours}
    return {name: finds(score) for name, score in arms.items()}


# %% tags=["comparison"]
logistic = partial(lsc.fit_logistic, features=SAME_SIGN_FEATURES)
on_ours = {"RO-NC on the screen's residual": logistic, "The re-ranker on the screen's residual": fit_reranker}
found = pd.DataFrame(
    {AIMED: scores.aimed > thresholds.aimed, SCREEN: scores.screen > thresholds.screen}
    | published_methods(steps.expected, {XGBOOST: logistic})
    | published_methods(lsc.expected_power(sample, Ridge()), {REGRESSION: logistic})
    | published_methods(screened.expected, on_ours)
)
found

# %% tags=["verdict"]
large, hits = injected[is_large], found[is_large].astype(float)
recall = {arm: lsc.weighted_recall(large, hits[arm]) for arm in found}
gains = {arm: lsc.weighted_recall(large, hits[AIMED] - hits[arm]) for arm in found if arm not in (SCREEN, AIMED)}
rival = max(gains, key=lambda arm: recall[arm].value)
rival

# %%
references = {XGBOOST: params.published.xgboost_recall.estimate, REGRESSION: params.published.best_recall.estimate}
columns = {"Recall": recall, "Aimed screen's gain": gains, "Published recall": references}
table = pd.concat({name: pd.Series(column, dtype=object) for name, column in columns.items()}, axis=1)
show.table(
    table.rename_axis("Arm"),
    f"The share of the MW found in {count(len(large), 'transfer')} of 25% or more of the receiving load, lasting over"
    f" a day, with 95% intervals. The published figures are from {params.published.source}.",
    {"Recall": ".1%", "Aimed screen's gain": "+.1%", "Published recall": ".1%"},
)

# %%
receiver = np.where(large.metered_receiver, "Metered receiver", "Unmetered receiver")
by_receiver = hits.mul(large.moved_mw, axis=0).groupby(receiver).sum().T / large.moved_mw.groupby(receiver).sum()
show.table(
    by_receiver.rename_axis("Arm"),
    "The same recall by receiver. The published protocol makes a transfer to an unmetered one much smaller.",
    dict.fromkeys(by_receiver, ".1%"),
)

# %%
by_band = {arm: recall_by_band(injected, found[arm]) for arm in (SCREEN, rival)}
show.figure(
    lsc.interval_figure(by_band, "Share of the moved MW found", ".0%"),
    f"The screen and its strongest rival on {count(len(injected), 'injected transfer')}, by duration and by size as a"
    " share of the receiving load, with 95% intervals. RO-NC calls no end within a day, so it misses the shortest.",
    key=True,
)

# %% tags=["verdict"]
gain, ours = gains[rival], recall[AIMED].value
verdict, tone = ("Yes", "yes") if gain.low > 0 else ("No", "no") if gain.high < 0 else ("Not clearly", "unclear")
has_months = len(set(month_numbers(large.start))) >= params.least_months
verdict, tone = (verdict, tone) if has_months else ("Too few months to tell", "unclear")
unbudgeted = np.average(at_default[is_large], weights=large.moved_mw)
standing = "meets" if ours >= params.least_recall else "is under"
others = lsc.weighted_recall(injected[~is_large], found[SCREEN][~is_large] * 1.0 - found[rival][~is_large])
plain_gain = lsc.weighted_recall(large, hits[SCREEN] - hits[rival])
beyond = (f" Without that aim it finds {recall[SCREEN].value:.1%}, a gain of {beside(plain_gain, 0, '+.1%')}.") + (
    f" On smaller or shorter transfers, which RO-NC was not built for, the plain screen gains"
    f" {beside(others, 0, '+.1%')}."
    if np.isfinite(others.value)
    else ""
)
without_log = (
    " The study has no switching log, so its real shifts spend the budget. That favours an arm that passes them over."
    if study.closures is None
    else ""
)
verdict

# %% tags=["verdict"]
show.answer(
    QUESTION,
    f"When large transfers of over a day are hidden in these readings, the aimed screen finds"
    f" {beside(ours, params.least_recall, '.1%')} of their MW. That {standing} the bar of {params.least_recall:.1%} set"
    f" beforehand. Its strongest rival ({rival}) finds {recall[rival].value:.1%} on the same alarm budget, so the"
    f" screen's gain is {beside(gain, 0, '+.1%')}.{near_a_line(gain, 0)}{beyond}"
    " At its default threshold, with no budget, the"
    f" screen finds {beside(unbudgeted, params.least_recall, '.1%')} of the large ones.{without_log}",
    verdict,
    tone,
    published=f"RO-NC found {params.published.best_recall:.1%} on NGED's readings, and on the nearest residual it finds"
    f" {recall[REGRESSION]:.1%} here.",
    agrees=params.published.best_recall.agrees_with(recall[REGRESSION]) if has_months else None,
    compared="RO-NC's recall",
)

# %% [markdown]
# ## How soon is a new shift known?
#
# The comparison above has hindsight. Here the record is cut a few hours after some transfers begin, while they are
# still in force, and what is left is screened afresh, blind to the log, at the default threshold. A transfer is known
# if an alarm on one of its substations starts within 2 hours of it. An alarm is false if neither an injected transfer
# nor the screen of the whole record has a step there.

# %%
from lsc_helpers.experiments.screen.promptness import early_looks

# %% tags=["promptness"]
plan = params.promptness
fresh, raised = early_looks(sample, plan.hours, plan.looks, plan.history_days * DAY, plan.shares, params.seed)
fresh.pivot_table("found", "hours", "metered_receiver", "mean")

# %% tags=["promptness"]
checks = plan.looks * len(sample.ids)
known = {hours: fresh.found[fresh.hours == hours] for hours in plan.hours}
false_alarms = {hours: int((raised.is_false & (raised.age <= hours)).sum()) for hours in plan.hours}
soon = pd.DataFrame(
    {
        "Hours after the start": plan.hours,
        "Transfers": [len(each) for each in known.values()],
        "Known": [lsc.wilson(each.sum(), len(each)) for each in known.values()],
        "False alarms": list(false_alarms.values()),
        "False alarms per check": [lsc.wilson(min(each, checks), checks) for each in false_alarms.values()],
    }
)
soon

# %%
late = params.published.hours_late
show.table(
    soon,
    f"The share known of transfers that move {plan.shares[0]:.0%} to {plan.shares[1]:.0%} of the donor's load, and the"
    f" false alarms that began within so many hours of the cut, in {checks:,} checks of a substation."
    " Intervals are 95%.",
    {"Known": ".0%", "False alarms per check": ".1%"},
)
show.say(
    f"As published, RO-NC knows of a shift {late['best']} hours after its start, and the neural re-ranker after"
    f" {late['reranker']}. The pair alarm takes {late['pair']}, but needs a metered receiver. Each look here has"
    f" at most {plan.history_days} days of readings to learn from."
)

# %% [markdown]
# ## How much of the distortion is taken out?
#
# Finding a shift is only half the job. Transfers are planted in the readings, with no entry in the log, and everything
# is fitted and screened afresh. Normal power is then compared with that of the untouched readings, so that real shifts
# cancel out. What is *left* is the share of the planted energy that remains: 0% is perfect, 100% is doing nothing, and
# more is harm. The published experiments stop at alarms, so there is no figure to compare.

# %%
from lsc_helpers.experiments.screen.restoration import errors_by_transfer, restoration_errors
from lsc_helpers.figures.series import series_trace, time_title
from lsc_helpers.figures.theme import BLUE, GREY, ORANGE
from lsc_helpers.shifts import programmes
from lsc_helpers.shifts.placing import Mix, TransferKind, scatter

# %% tags=["restoration"]
sizes = params.restoration.shares
kinds = (
    TransferKind(0.2, (4 * HOUR, DAY), sizes),
    TransferKind(0.45, (DAY, 14 * DAY), sizes),
    TransferKind(0.2, (14 * DAY, 120 * DAY), sizes),
    TransferKind(0.15, (2 * DAY, 30 * DAY), sizes, programmes.staged),
)
mix = Mix(kinds, min(params.restoration.spacing_days * DAY, len(sample.times) // 3), clearance=4 * DAY)
planted = scatter(sample.power.to_numpy(), dict(enumerate(sample.linked)), mix, [params.seed])
added, left = restoration_errors(sample, planted)
errors = errors_by_transfer(planted, added, left)
errors

# %%
groups = {
    "All": errors,
    "Under a day": errors[errors.stamps < DAY],
    "1 to 14 days": errors[errors.stamps.between(DAY, 14 * DAY)],
    "Over 14 days": errors[errors.stamps > 14 * DAY],
    "Metered receiver": errors[errors.metered_receiver],
    "Unmetered receiver": errors[~errors.metered_receiver],
}
shares_left = {
    name: lsc.ratio_interval(rows.left_mwh, rows.planted_mwh, month_numbers(rows.start))
    for name, rows in groups.items()
    if rows.planted_mwh.sum()
}
pd.DataFrame(shares_left, lsc.Estimate._fields).T

# %%
show.require(shares_left, "The remaining trials. The record has no room for their transfers.")
elsewhere = max(left.abs().sum().sum() / HOUR - errors.left_mwh.sum(), 0) / errors.planted_mwh.sum()
show.say(
    f"Of the distortion from {count(len(errors), 'planted transfer')}, {shares_left['All']:.1%} is left at their own"
    f" substations and times. Planting them also changes normal power elsewhere, by a further {elsewhere:.1%}, so that"
    f" in all {shares_left['All'].value + elsewhere:.1%} is left."
)
show.figure(
    lsc.interval_figure({"Left": shares_left}, "Share of the planted energy that is left", ".0%", bar=1),
    f"Transfers of {sizes[0]:.0%} to {sizes[1]:.0%} of the donor's load, with 95% intervals. The dashed line is doing"
    " nothing.",
)

# %%
longer = errors[errors.stamps >= min(DAY, errors.stamps.max())]
typical = planted[(longer.left_mwh / longer.planted_mwh).sort_values().index[len(longer) // 2]]
donor, rows = sample.ids[typical.route.donor], slice(max(typical.start - 2 * DAY, 0), typical.end + 2 * DAY)
lines = {
    "Read, with the transfer": (sample.power + added, GREY),
    "Restored": (screened.normal_power + left, ORANGE),
    "Without the transfer": (screened.normal_power, BLUE),
}
plot = go.Figure(
    [series_trace(mw[donor].iloc[rows], study.timezone, name, colour) for name, (mw, colour) in lines.items()]
)
show.figure(
    plot.update_xaxes(title=time_title(study.timezone)).update_yaxes(title=sample.substations.unit[donor]),
    f"The donor, {show.substation(donor)}, of a planted transfer that was restored with the median success.",
)

# %% [markdown]
# ## The smallest shift that the screen finds at each substation
#
# Losses of load of many sizes are injected into each substation's own readings, with no metered receiver to help. A
# shift that a neighbour mirrors is found at a much smaller size. The losses come only a few times a year, since the
# screen puts frequent ones down to a large customer. These sizes are measured on the screen itself. Those on
# [the network page](00_network.py) are another thing: the step at which the published detector raises an alarm.

# %%
from lsc_helpers.experiments.screen.sensitivity import sensitivity_trials, smallest_found

# %%
durations = {f"{hours} hours (MW)": hours * HOUR for hours in params.sensitivity.hours}
tries = sensitivity_trials(sample, durations, params.sensitivity.worlds, params.seed)
tries

# %%
smallest = pd.DataFrame(np.nan, sample.ids.rename("Substation"), list(durations))
for cell, own in tries.groupby(["substation", "duration"]):
    smallest.loc[cell] = smallest_found(own.moved_mw.to_numpy(), own.found.to_numpy(), params.sensitivity.chance)
smallest.insert(0, "Mean load (MW)", sample.power.abs().mean().astype(float))
show.table(
    smallest,
    f"The smallest shift that raises an alarm {params.sensitivity.chance:.0%} of the time at the default threshold,"
    f" from {count(len(tries), 'injection')}. A dash means that no size up to the whole load reached that, or that"
    " there was room for too few tries.",
)
never = [name.removesuffix(" (MW)") for name in durations if smallest[name].isna().all()]
show.say(f"No substation has such a size for losses of {listing(never)}.", when=never)

# %% [markdown]
# ## What each ingredient earns
#
# The shipped screen is run with one ingredient left out, and tried on fresh injections of every size and duration.
#
# - **Peers:** noise shared with substations that are not neighbours, mostly weather, is taken out.
# - **Links:** a donor is judged together with its neighbours. They also name the receivers, which is not counted here.
# - **The second round:** the sure events are taken out, and what is left is searched again.

# %%
from lsc_helpers.experiments.screen.ablation import Ingredients, ablation_trial
from lsc_helpers.study.time import YEAR

# %%
without = {
    "Peers": Ingredients(peers=False),
    "Links": Ingredients(links=False),
    "The second round": Ingredients(rounds=1),
}
latest = sample.subset(rows=slice(-round(params.ablation.years * YEAR), None))
tried = ablation_trial(
    latest, {SCREEN: Ingredients(), **without}, params.ablation.worlds, params.ablation.alarms_a_year
)
show.require(len(tried), "The remaining trials. The record has no room for their transfers.")
earned = {name: lsc.weighted_recall(tried, tried[SCREEN] * 1.0 - tried[name]) for name in without}
pd.DataFrame(earned, lsc.Estimate._fields).T

# %%
show.figure(
    lsc.interval_figure({"Earned": earned}, "Share of the moved MW that is lost without it", ".0%", bar=0),
    f"What each ingredient earns on {count(len(tried), 'injected transfer')} in the last"
    f" {len(latest.times) / YEAR:.1f} years, with 95% intervals, at {params.ablation.alarms_a_year:g} alarms per"
    " substation-year in the uninjected readings.",
)
unproven = [name.lower() for name, estimate in earned.items() if not estimate.low > 0]
show.say(
    f"With everything in, the screen finds {lsc.weighted_recall(tried, tried[SCREEN]):.0%} of this MW. "
    + (f"This study does not show a clear gain from {listing(unproven)}." if unproven else "Each one earns its place.")
)

# %% [markdown]
# ## Against the truth

# %%
from lsc_helpers.experiments.screen import truth as screen_truth
from lsc_helpers.shifts.tables import switching

# %%
show.require(
    simulation is not None,
    "Only a simulated network has a full list of true transfers. The [alarm audit](04_alarm_audit.html) estimates how"
    " many alarms are real.",
)
blind, record_end = switching(result.screener.alarms), study.times[-1]
graded = screen_truth.graded_alarms(blind, simulation.shifts, record_end)
graded[["start", "end", "chance", "moved_mw", "true_mw", "is_true"]]

# %%
exact, visible = graded[graded.true_mw.notna()], simulation.shifts.where(simulation.shifts.events.visible)
readings_error, normal_error = screen_truth.demand_errors(result, simulation)
show.say(
    f"The simulator made {count(len(visible), 'transfer')} of a visible size, and the screen never saw that list. Blind"
    " to the log, the share of their MW that raised an alarm with both edges right is"
    f" {lsc.weighted_recall(visible.events, lsc.is_found(blind, visible, record_end)):.0%}. The share of transfer"
    f" alarms that are true is {lsc.wilson(graded.is_true.sum(), len(graded)):.0%}, and the 80% interval holds the true"
    f" MW in {lsc.wilson(exact.covered.sum(), len(exact)):.0%} of those with both edges right. The readings differ"
    f" from the true demand with no shift by {number(readings_error, 0)} MWh in all, and normal power, which uses the"
    f" log, by {number(normal_error, 0)} MWh."
)

# %% [markdown] tags=["always"]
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
# - As in the published protocol, no arm refits expected power after an injection. The early looks and the
#   restoration trial do.
# - RO-NC as published covers each refit with a second model. Here the bar on refits is simply lifted, which the
#   published work found to do as well.
# - Load that is moved over many hours, but under a few days, is often missed or mistimed.
# - On an MVA meter the moved MW is approximate, and reverse flow can hide a shift or turn it over.
