# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Neighbour scores
#
# When load moves, one substation steps down and its neighbours step up. The simplest detector ignores the
# neighbours and raises an alarm at any large step. It seems obvious that an opposite step next door should help. This
# page tests that, by adding known transfers to the data and counting how much of the moved load each detector finds
# for the same number of false alarms. It repeats Open Climate Fix's experiment 65 for NGED, and then answers the
# question which that experiment left open.

# %% tags=["parameters"]
# params/02_neighbour_scores.yml has the parameters. To change one for this run, set it here by name.
study_file = None
overrides = {}
depends_on = ["03_labeller_gate"]

# %%
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import plotly.graph_objects as go

import lsc_helpers as lsc
from lsc_helpers import DAY, beside, count, listing, number, percent, plain, show

# %%
QUESTION = "Do neighbours' steps find more of the moved load than a substation's own step?"
SINGLE = "Single series"
params = lsc.load_parameters("02_neighbour_scores", globals())

# %%
whole_study = lsc.load_study(study_file)
show.context(whole_study, params)
study = lsc.sample_substations(whole_study, params.most_substations)
show.require(any(map(len, study.linked)), "The study lists no links, so there are no neighbours to ask.", QUESTION)
show.say(
    f"This page uses a sample of {len(study.ids):,} of the {len(whole_study.ids):,} substations.",
    when=study is not whole_study,
)
study

# %% [markdown]
# ## What a detector sees
#
# Each month a model of expected power is refitted on earlier readings alone. A substation's *step* is its mean
# residual over the next 24 hours less that over the last 24, in noise units. Every peak above 2.5 noise units is a
# candidate. To test the detectors, transfers of 25% to 40% of the receiving load, lasting over a day, are injected
# at quiet times.

# %%
from lsc_helpers.detectors.neighbours import candidate_features
from lsc_helpers.detectors.single_series import END_RULES
from lsc_helpers.evaluation import injection_set
from lsc_helpers.evaluation.injection_set import HEADLINE_BAND

# %% tags=["experiment"]
steps = lsc.past_only_steps(study)
real = lsc.charge(study, candidate_features(study, steps))
real

# %% tags=["experiment"]
labels = lsc.study_labels(whole_study, "03_labeller_gate")
profile_shares = injection_set.fit_profile_shares(steps, labels.shifts)
draw = partial(injection_set.draw_batches, study, steps, profile_shares=profile_shares)
# Each seed has its own run of draws, and one more for the other sizes and durations.
*seeds, other_seed = params.seed * (params.draws + 1) + np.arange(params.draws + 1)
drawn = [draw({HEADLINE_BAND: params.transfers.scored}, each) for each in seeds]
batches = [batch for each in drawn for batch in each]
len(batches)

# %% tags=["experiment"]
trial = lsc.run_step_trial(study, steps, batches, END_RULES)
injected = trial.truth.events.assign(
    donor_step=injection_set.donor_steps(trial.truth, steps),
    draw=np.repeat(np.arange(params.draws) + 1, [sum(map(len, each)) for each in drawn]),
)
show.require(
    injected.moved_mw.sum() > 0.001 * len(injected),
    "No transfer could be injected. That needs a month of readings to learn from, and then a quiet stretch with some"
    " load in an even month.",
    QUESTION,
)
injected

# %%
show.say(
    f"{count(len(injected), 'transfer')} were injected into even months, in {count(params.draws, 'independent draw')}"
    f" of up to {params.transfers.scored:,}. They are added in batches, so that none is within a week of another on"
    " the same substation."
)

# %%
clearest = injected[injected.metered_receiver == injected.metered_receiver.max()].sort_values("donor_step")
typical = clearest.iloc[len(clearest) // 2]
alone = injection_set.batch_injections(study, [[each for batch in batches for each in batch][typical.name]])
power = pd.DataFrame(lsc.inject(study.power.to_numpy(), alone, study.is_mva), study.times, study.ids)
show.figure(
    lsc.shift_figure(replace(study, power=power), steps.expected, trial.truth, typical.id),
    f"One injected transfer, of the median size for those {'with' if typical.metered_receiver else 'without'} a"
    f" metered receiver. Its donor steps by {number(typical.donor_step, 1)} noise units.",
)

# %% [markdown]
# ## The detectors, on one budget
#
# All arms share the same candidates and differ only in how they score them.
#
# - **Single series** (D0M): the substation's own step.
# - **Neighbour gate** (D1): the own step, kept only if neighbours step the other way by about as many MW.
# - **Neighbour veto** (D2): the own step, dropped if neighbours step the *same* way, as in a cold snap. The **stronger
#   veto** needs a smaller step from them.
# - **Lookup** (LR): two tables of how much likelier a transfer is than noise, given the own and the opposite step.
# - **Logistic** (LOGIT): a regression on those two steps, the number of neighbours and whether one is metered in MVA.
#   A further version adds the **same-sign count** of neighbours.
#
# The lookup and the logistic scores learn from odd months only. There, too, each arm's threshold is set to leave the
# same number of alarms that the switching log does not explain.

# %%
from lsc_helpers.detectors.fitted_scores import SAME_SIGN_FEATURES, fit_lookup
from lsc_helpers.detectors.neighbours import gated_step, own_step, vetoed_step
from lsc_helpers.evaluation.budget import THRESHOLD_GRID, unexplained_counts

# %% tags=["experiment"]
positives, negatives = lsc.training_examples(study, steps, params.transfers.training, params.seed, profile_shares)
FEATURES = [*SAME_SIGN_FEATURES, "partner_ratio", "common_step"]
pd.DataFrame({"At injected onsets": positives[FEATURES].mean(), "Unexplained": negatives[FEATURES].mean()})

# %% [markdown] tags=["working"]
# **To add an arm**, add a line to `scores`. A score takes a table of candidates with the columns in `FEATURES`, and
# gives one number for each, higher for a likelier transfer. `neighbour_features` says what each column means.
# For example:
#
#     "Sum of steps": lambda rows: rows.own_step + rows.opposite_step,
#     "Two-feature logistic": lsc.fit_logistic(positives, negatives, ["own_step", "partner_ratio"]),
#
# It then gets a threshold, a row in the tables of alarms and recall, and a gain over the single series.
# To have it judged by the same rule, post hoc, name it in the parameters cell:
# `planned = {"scores": ["Logistic", "Sum of steps"]}`.

# %% tags=["experiment"]
scores = {
    SINGLE: own_step,
    "Neighbour gate": gated_step,
    "Neighbour veto": partial(vetoed_step, level=params.veto_units),
    "Stronger veto": partial(vetoed_step, level=params.post_hoc_veto_units),
    "Lookup": fit_lookup(positives, negatives),
    "Logistic": lsc.fit_logistic(positives, negatives),
    "Logistic with same-sign count": lsc.fit_logistic(positives, negatives, SAME_SIGN_FEATURES),
}
# As published, these thresholds are rounded up to a grid.
ON_GRID = [SINGLE, "Neighbour gate", "Neighbour veto", "Stronger veto"]
pd.DataFrame({name: score(real) for name, score in scores.items()})


# %% tags=["experiment"]
def arms_at(allowed: int) -> dict:
    grids = dict.fromkeys(ON_GRID, THRESHOLD_GRID)
    return {name: lsc.hold_to_budget(real, score, allowed, grids.get(name)) for name, score in scores.items()}


allowed = lsc.scaled_budget(study, params.budget)
arms = arms_at(allowed)
thresholds = pd.Series({name: arm.threshold for name, arm in arms.items()}).replace(-np.inf, np.nan)
thresholds

# %%
alarm_counts = pd.DataFrame(
    [unexplained_counts(real.assign(score=arm.score(real)), arm.threshold) for arm in arms.values()],
    pd.Index(arms, name="Arm"),
    ["Unexplained, odd months", "Unexplained, even months"],
)
show.say(
    f"The budget for this study is {count(allowed, 'unexplained alarm')} in odd months, counted per substation with"
    " return steps included."
)
show.say("There is no switching log, so every alarm is unexplained, real shifts too.", when=study.closures is None)
show.table(
    alarm_counts.assign(Threshold=thresholds),
    "Alarms on the readings with nothing injected. Even months set no threshold, so they show whether an arm buys"
    " recall with extra alarms. A dash means that the arm stays within the budget with no threshold at all.",
)
show.left_out(
    "Learning the scores. The odd months hold too few examples, so they rank by the steps' sum.",
    when=positives.empty or negatives.empty,
)

# %% [markdown]
# ## How much load is found?
#
# A transfer is found if an alarm on its donor or a receiver starts within 2 hours of it, and ends within 6 hours or
# a tenth of its length. There are three ways to call the end: *track* the level day by day until it fades, take the
# *strongest opposite step* of the next 14 days, or take the *first return* of at least half the size.

# %% [markdown] tags=["working"]
# For each transfer, the share of its three shapes that each arm finds:

# %%
from lsc_helpers.detectors.single_series import EndRule

# %% tags=["experiment"]
found = pd.DataFrame({name: trial.found(arm, params.end_rule) for name, arm in arms.items()})
found


# %%
def share_found(arm: object, rule: EndRule | None = params.end_rule) -> float:
    return np.average(trial.found(arm, rule), weights=injected.moved_mw)


RULES = {rule.capitalize(): rule for rule in END_RULES} | {"Start only": None}
by_rule = pd.DataFrame(
    {label: [share_found(arm, rule) for arm in arms.values()] for label, rule in RULES.items()}, arms
)
by_rule

# %%
as_published = pd.DataFrame(params.published.recall).T.rename(columns=lambda rule: f"{rule.capitalize()}, published")
recall_table = by_rule.join(as_published).rename_axis("Arm")
show.say(
    f"With the {params.end_rule} as the end, the single series finds"
    f" {lsc.weighted_recall(injected, found[SINGLE]):.1%} of the moved MW (95% interval). If only the start had to be"
    f" right it would find {by_rule.loc[SINGLE, 'Start only']:.1%}."
)
show.table(
    recall_table,
    f"MW-weighted recall by end rule. The published figures are from {params.published.source}.",
    dict.fromkeys(recall_table, ".1%"),
)

# %% [markdown]
# ## Do the neighbours help?
#
# The parameter file pre-registers the contrasts, the budget and the rule. Each contrast is a gain in recall on the same
# transfers, as a share of all their MW, and its interval is widened to allow for there being several. Pooling
# several draws of transfers was decided post hoc.

# %%
from lsc_helpers.evaluation.recall import gain_verdict
from lsc_helpers.pages.parameters import check_names
from lsc_helpers.pages.prose import near_a_line
from lsc_helpers.study.time import month_numbers

# %% tags=["verdict"]
plan, follow = params.planned, params.follow_up
named = [*plan.scores, *plan.baselines, *plan.must_also_beat, follow.score, follow.without_count]
check_names(named, found.columns, "arm", "02_neighbour_scores")
contrasts = [(score, baseline) for score in plan.scores for baseline in plan.baselines]
level = 1 - (1 - plan.level) / len(contrasts)


def gain(score: str, baseline: str = SINGLE, level: float = level) -> lsc.Estimate:
    return lsc.weighted_recall(injected, found[score] - found[baseline], params.resamples, level)


gains = {pair: gain(*pair) for pair in contrasts}
pd.DataFrame(gains, lsc.Estimate._fields).T

# %% tags=["verdict"]
months = len(set(month_numbers(injected.start)))


def judge(over_single: lsc.Estimate, over_others: list[lsc.Estimate], least_gain: float) -> str:
    verdict = gain_verdict(over_single, over_others, least_gain)
    # By the rule of three, so few transfers could all miss a gain of that size, and resampling them cannot show it.
    is_blind = verdict == "refuted" and len(injected) * least_gain < 3
    return "inconclusive" if is_blind or months < params.least_months else verdict


def gain_text(estimate: lsc.Estimate, least_gain: float = plan.least_gain) -> str:
    return beside(estimate, (0, least_gain), "+.1%")


verdicts = {
    score: judge(gain(score), [gain(score, other) for other in plan.must_also_beat], plan.least_gain)
    for score in plan.scores
}
verdicts

# %%
theirs = {(score, other): each for score, row in params.published.gains.items() for other, each in row.items()}
row_labels = {pair: f"{pair[0]}\nv. {pair[1].lower()}" for pair in contrasts}
both = {
    "This study": {row_labels[pair]: gains[pair] for pair in contrasts},
    "Published": {row_labels[pair]: theirs[pair].estimate for pair in contrasts if pair in theirs},
}
show.figure(
    lsc.interval_figure(both, "Gain in share of MW found", "+.1%", bar=plan.least_gain),
    f"The planned contrasts, with {level:.2%} intervals from {params.resamples:,} resamples of whole months. The"
    " dashed line is the gain over the single series that counts as useful.",
    key=True,
)

# %%
show.say(
    f"A score is *supported* if it gains at least {plan.least_gain:.1%} over the single series, with intervals above"
    f" zero against the {listing(name.lower() for name in [SINGLE, *plan.must_also_beat])}. It is *refuted* if its"
    f" interval against the single series lies below {plan.least_gain:.1%}, even where the gain is above zero."
    f" That takes at least {np.ceil(3 / plan.least_gain):,.0f} transfers, or such a gain could go unseen."
)
show.say(f"Transfers fall in only {count(months, 'month')}, too few for either.", when=months < params.least_months)
show.say("\n".join(f"- **{plain(name)}: {verdicts[name]}.** It gains {gain_text(gain(name))}." for name in verdicts))
show.say(
    "The experiment takes the most favourable of these verdicts, a choice that the intervals do not allow for. The"
    " published verdicts were "
    + listing(f"{verdict} for the {name.lower()} score" for name, verdict in params.published.verdicts.items())
    + "."
)

# %%
unjudged = [name for name in arms if name not in (SINGLE, follow.score, *plan.scores)]
show.table(
    pd.DataFrame({"Arm": unjudged, "Gain": [gain(name, level=0.95) for name in unjudged]}),
    "Post hoc: each other arm's gain over the single series, with a 95% interval and no verdict.",
    {"Gain": "+.1%"},
    empty="",
)

# %% [markdown]
# ## The open question
#
# The published experiment added the same-sign count only after seeing its results, and asked for a proper test: does a
# score with the own step, the opposite step and that count beat the single series? Here that one contrast is
# pre-registered. It credits the whole score, so a second contrast, added post hoc, isolates the count: the same
# logistic score with and without it.

# %% tags=["verdict"]
whole_gain = gain(follow.score, SINGLE, follow.level)
count_gain = gain(follow.score, follow.without_count, follow.level)
follow_verdict = judge(whole_gain, [], follow.least_gain)
count_effect = "helps" if count_gain.low > 0 else "harms" if count_gain.high < 0 else "makes no clear difference"
if (count_gain.low > 0 or count_gain.high < 0) and abs(count_gain.value) < follow.least_gain / 10:
    count_effect = "makes next to no difference"
count_effect = count_effect if months >= params.least_months else "cannot be judged on so few months"
follow_text = (
    f"The claim that the {follow.score.lower()} gains {follow.least_gain:.1%} over the single series is"
    f" **{follow_verdict}**: it gains {gain_text(whole_gain, follow.least_gain)}. Against the"
    f" {follow.without_count.lower()} score, the count itself {count_effect}, at"
    f" {gain_text(count_gain, follow.least_gain)}."
)

# %%
post_hoc = [f"{each:+.1%} over the {other.lower()}" for (name, other), each in theirs.items() if name == follow.score]
show.say(f"{follow_text} These are {follow.level:.0%} intervals.")
show.say(f"In the published experiment, post hoc, it gained {listing(post_hoc)} score.", when=post_hoc)

# %% [markdown]
# One draw of transfers is too few to settle gains this small, which is why every figure on this page pools the draws.

# %%
pairs = [*((score, SINGLE) for score in (*plan.scores, follow.score)), (follow.score, follow.without_count)]
extra_mw = pd.DataFrame({f"{a} against {b.lower()}": (found[a] - found[b]) * injected.moved_mw for a, b in pairs})
by_draw = extra_mw.groupby(injected.draw).sum().div(injected.groupby("draw").moved_mw.sum(), axis=0)
show.table(by_draw.rename_axis("Draw"), "The gains in each draw alone.", dict.fromkeys(by_draw, "+.2%"))

# %% tags=["verdict"]
recall = found.apply(np.average, weights=injected.moved_mw)
best = max(verdicts, key=lambda name: (["refuted", "inconclusive", "supported"].index(verdicts[name]), recall[name]))
headline, tone, meaning = {
    "supported": ("Yes", "yes", "That passes the rule, which asks for"),
    "refuted": ("No useful gain", "no", "That is clearly under the bar of"),
    "inconclusive": ("Inconclusive", "unclear", "The rule can neither confirm nor rule out a gain of"),
}[verdicts[best]]
if verdicts[best] == "inconclusive" and judge(gain(best), [], plan.least_gain) == "supported":
    rivals = listing(plain(name.lower()) for name in plan.must_also_beat)
    meaning = f"It does not clearly beat the {rivals}, which the rule asks for beside a gain of"
reference = params.published.gains.get(best, {}).get(SINGLE)
is_comparable = reference is not None and months >= params.least_months and params.end_rule == "strongest opposite step"
recall

# %% tags=["verdict"]
show.answer(
    QUESTION,
    f"A substation's own step finds {recall[SINGLE]:.1%} of the load in {count(len(injected), 'injected transfer')}."
    f" The {plain(best.lower())} score finds {recall[best]:.1%}, a change of"
    f" {gain_text(gain(best))}. {meaning} {plan.least_gain:.1%}.{near_a_line(gain(best), plan.least_gain)}"
    f"\n\n{follow_text}{near_a_line(whole_gain, follow.least_gain)}",
    headline,
    tone,
    published=f"On NGED's readings the {best.lower()} score gained {reference:+.1%} over the single series, and the"
    f" verdict was {params.published.verdicts.get(best, 'left open')}."
    if reference
    else f"The {plain(best.lower())} score was not tried there.",
    agrees=reference.agrees_with(gain(best)) if is_comparable else None,
    compared="that score's gain",
)

# %%
show.headlines(
    {
        "of moved MW found by the own step": percent(recall[SINGLE], 1),
        f"by the {best.lower()} score": percent(recall[best], 1),
        "is each arm's budget of unexplained odd-month alarms": f"{allowed:,}",
    }
)

# %% [markdown]
# ## Where the gain sits
#
# Neighbours matter where a step is in doubt. A very large one raises an alarm anyway, and one under 2.5 noise units is
# seldom a candidate at all.

# %%
from lsc_helpers.evaluation.injection_set import BANDS
from lsc_helpers.evaluation.recall import recall_by_band

# %%
compared = list(dict.fromkeys([SINGLE, follow.score]))
step_bands = ["under 2.5", "2.5 to 4", "4 to 6", "6 or more"]
groups = {
    "Receiver": np.where(injected.metered_receiver, "Metered", "Unmetered"),
    "Donor step (noise units)": pd.cut(injected.donor_step, [0, 2.5, 4, 6, np.inf], right=False, labels=step_bands),
}
grouped = found[compared].assign(**groups).groupby(list(groups))
by_step = grouped.size().to_frame("Transfers").join(grouped.mean())
extra = by_step["Further transfers found"] = (by_step[follow.score] - by_step[SINGLE]) * by_step.Transfers
extra

# %%
receiver, size = most = extra.idxmax()
show.say(
    f"The {follow.score.lower()} finds most further transfers where the receiver is {receiver.lower()} and the"
    f" donor's step is {size}: it finds {by_step.loc[most, follow.score]:.0%} of those transfers,"
    f" against {by_step.loc[most, SINGLE]:.0%}.",
    when=extra.max() >= 1,
)
show.table(
    by_step,
    "The share of transfers found, by count, and by the size of the donor's step.",
    dict.fromkeys(compared, ".0%") | {"Further transfers found": "+.0f"},
)

# %%
other_batches = draw(dict.fromkeys(BANDS[:-1], params.transfers.each_other_band), other_seed)
others = lsc.run_step_trial(study, steps, other_batches, [params.end_rule])
every_band = pd.concat([others.truth.events, trial.truth.events])
pd.crosstab(every_band.size_band.to_numpy(), every_band.duration_band.to_numpy())

# %%
lines = {name: (arms[name], params.end_rule) for name in compared} | {"Single, start only": (arms[SINGLE], None)}
by_band = {
    name: recall_by_band(every_band, np.r_[others.found(*how), trial.found(*how)]) for name, how in lines.items()
}
show.figure(
    lsc.interval_figure(by_band, "Share of MW found", ".0%"),
    "Recall by duration and by size, as a share of the receiving load, with 95% intervals. No end rule calls an end"
    " sooner than a day after the start, so much shorter transfers cannot be found.",
)

# %% [markdown]
# ## What more alarms would buy

# %%
budgets = sorted({allowed, *(lsc.scaled_budget(study, each) for each in params.budget_curve)})
curves = pd.DataFrame({each: {name: share_found(arm) for name, arm in arms_at(each).items()} for each in budgets})
curves

# %%
fewest, most_alarms = curves.iloc[:, 0], curves.iloc[:, -1]
show.say(
    f"As the budget goes from {budgets[0]:,} to {count(budgets[-1], 'alarm')}, "
    + listing(f"the {name.lower()} goes from {fewest[name]:.1%} to {most_alarms[name]:.1%}" for name in compared)
    + f". The verdict uses the budget of {allowed:,}."
)
plot = go.Figure([go.Scatter(name=name, x=budgets, y=curve, mode="lines+markers") for name, curve in curves.iterrows()])
plot.update_xaxes(type="log", tickvals=budgets, title="Unexplained alarms allowed in odd months")
plot.update_yaxes(title="Share of MW found", tickformat=".0%", hoverformat=".1%")
show.figure(
    plot.update_layout(height=460, hovermode="x unified"),
    "Recall against the alarm budget. A flat line has run out of candidates.",
)

# %% [markdown]
# ## What the scores learned

# %%
FEATURE_NAMES = {
    "own_step": "Own step",
    "opposite_step": "Largest opposite step",
    "neighbours": "Number of neighbours",
    "mva_neighbour": "A neighbour is in MVA",
    "same_sign_count": "Same-sign count",
}
coefficients = {name: score.coefficients for name, score in scores.items() if hasattr(score, "coefficients")}
coefficients = pd.concat(coefficients | {"Published": pd.Series(params.published.coefficients)}, axis=1)
show.say(
    f"The scores learned from {count(len(positives), 'candidate')} at injected onsets and"
    f" {count(len(negatives), 'unexplained candidate')}, all in odd months."
)
show.table(
    coefficients.rename(FEATURE_NAMES).rename_axis("Feature"),
    "Logistic coefficients, per standard deviation of each feature. A feature that never varies gets zero.",
)

# %%
show.table(
    pd.DataFrame(scores["Lookup"].tables).sort_index().rename(columns=FEATURE_NAMES).rename_axis("From (noise units)"),
    "The lookup tables: the log of how much likelier a step of each size is at a transfer than in noise. A dash"
    " means that no bin starts there.",
    {"From (noise units)": "g"},
)

# %% [markdown]
# ## Why the figures differ from the published ones
#
# The method departs a little from the published one, and NGED's readings are private. Recall depends most on how large
# a transfer is in noise units, on whether its receiver is metered, and on how high the noise pushes the threshold.

# %%
there, metered = params.published, injected.metered_receiver
inputs = {
    "Share of transfers with a metered receiver": (metered.mean(), there.metered_share),
    "Median donor step with one (noise units)": (injected.donor_step[metered].median(), there.donor_step["metered"]),
    "Median donor step without (noise units)": (injected.donor_step[~metered].median(), there.donor_step["unmetered"]),
    "Single-series threshold (noise units)": (thresholds[SINGLE], there.threshold),
    "Unexplained candidates per alarm allowed": (len(negatives) / allowed, there.candidates_per_alarm),
}
show.table(
    pd.DataFrame(inputs, ["This study", "Published"]).T.rename_axis("Input"),
    f"What recall depends on, here and in {there.source}.",
)

# %%
STRONGEST = "strongest opposite step"
alike = trial.found(replace(arms[SINGLE], threshold=there.threshold), STRONGEST)
mix = np.where(metered, there.metered_share, 1 - there.metered_share) / metered.map(metered.value_counts())
reweighted = np.average(alike, weights=injected.moved_mw * mix)
show.say(
    f"With the {STRONGEST}, the single series finds {share_found(arms[SINGLE], STRONGEST):.1%} here and found"
    f" {there.recall[SINGLE][STRONGEST]:.1%} there. At the published threshold it would find"
    f" {np.average(alike, weights=injected.moved_mw):.1%}"
    + (
        f", and with the published share of metered receivers as well, {reweighted:.1%}"
        if metered.nunique() > 1
        else ""
    )
    + ". What remains is the size of the steps, the pattern of the noise, and chance: the published figure was itself"
    f" {there.odd_month_recall:.1%} when scored on odd months."
)

# %%
signs = ["same_sign_count", "partner_ratio"]
in_noise, at_onsets = ((examples[signs] > 0).mean().map(percent) for examples in (negatives, positives))
show.say(
    "The gains depend on what the noise looks like. A same-sign count can help only as far as noise is shared between"
    f" neighbours and transfers are not. Here a neighbour steps the same way at {in_noise.same_sign_count} of"
    f" unexplained candidates and at {at_onsets.same_sign_count} of injected onsets. A neighbour steps the opposite"
    f" way at {in_noise.partner_ratio} and {at_onsets.partner_ratio} of them.",
    when=len(positives) and len(negatives),
)

# %% [markdown]
# ## Labelled shifts
#
# Injected transfers have square edges and sit in quiet weeks. Labelled shifts are a harder test, but there are few.

# %%
from lsc_helpers.detectors.neighbours import scored_shifts
from lsc_helpers.shifts.matching import FOUND, ONSET_ONLY
from lsc_helpers.shifts.tables import lasting_over

# %%
known = lasting_over(study, labels.scored, DAY)
show.require(len(known) and len(real), "This test needs labelled shifts of over a day, and candidates to compare.")
known.rows()


# %%
def labelled_found(arm: object, rule: EndRule | None) -> int:
    alarms = scored_shifts(steps, real[arm.score(real) > arm.threshold], arm.score, rule or "tracked")
    return lsc.is_found(alarms, known, study.times[-1], FOUND if rule else ONSET_ONLY).sum()


labelled = pd.DataFrame(
    {label: [labelled_found(arm, rule) for arm in arms.values()] for label, rule in RULES.items()}, arms
)
hits = labelled[params.end_rule.capitalize()]
hits

# %%
show.say(
    f"Among {labels.source}, {len(known):,} last over a day. With the {params.end_rule} as the end, the single series"
    f" finds {hits[SINGLE]}, and the arms range from {hits.min()} to {hits.max()}. In the published experiment the"
    f" single series found {there.labelled['single_series']} of {there.labelled['shifts']} and the scores"
    f" {there.labelled['fewest']} to {there.labelled['most']}, too few to rank them."
)
show.table(labelled.rename_axis("Arm"), f"How many of the {len(known):,} are found, in odd and even months together.")

# %% [markdown] tags=["always"]
# ## Method
#
# Transfers take their durations and substations from the switching log, or from NGED's published mix where the log
# has too few. They keep a week clear of logged closures and two days clear of large real steps, and are added to the
# residual without refitting the model. Each is scored in three shapes: constant MW, following the receivers' load,
# and a mix of constant and following the donor's. Recall is the mean over the shapes, weighted by MW moved. As
# published, every arm ignores steps within a day of a monthly refit, since a change of model looks like a shift.
# [The screen's page](01_load_shift_screen.py) lifts that bar. An alarm is unexplained if no closure on its own
# substation is logged within a day of it. A gain agrees with the published one if their intervals overlap.
#
# ## Limits
#
# - The scores learn from the same kind of injection that they are tested on, so they may do worse on real shifts.
# - Each draw has new transfers but the same readings, so more draws do not test the noise afresh.
# - The intervals cover which months were scored. They leave out the luck of the training months and the threshold.
# - A real shift that is not in the log uses up the budget, which hurts most the arms that are best at finding them.
# - Two of the end rules look up to 14 days ahead, so they suit cleaning history and not live forecasts.
