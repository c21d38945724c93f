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
# neighbours and raises an alarm at any large step. It seems obvious that a mirror image next door should help. This
# page tests that, by adding known transfers to the data and counting how much of the moved load each detector finds
# for the same number of false alarms. It repeats Open Climate Fix's experiment 65 for NGED, and then answers the
# question which that experiment left open.

# %% tags=["parameters"]
# `...` keeps the value in params/02_neighbour_scores.yml, which says what each means.
study_file = None
most_substations = ...
seed = ...
transfers = ...
budget = ...
budget_curve = ...
veto_units = ...
post_hoc_veto_units = ...
end_rule = ...
resamples = ...
least_months = ...
planned = ...
follow_up = ...
overrides = {}
depends_on = ["03_labeller_gate"]

# %%
from dataclasses import replace
from functools import partial
from typing import Annotated

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

import lsc_helpers as lsc
from lsc_helpers import show
from lsc_helpers.detectors.fitted_scores import SAME_SIGN_FEATURES, fit_logistic, fit_lookup
from lsc_helpers.detectors.neighbours import candidate_features, gated_step, own_step, scored_shifts, vetoed_step
from lsc_helpers.detectors.single_series import END_RULES, EndRule, past_only_steps
from lsc_helpers.evaluation.budget import THRESHOLD_GRID, charge, scaled_budget, unexplained_counts
from lsc_helpers.evaluation.injection_set import (
    BANDS,
    HEADLINE_BAND,
    batch_injections,
    donor_steps,
    draw_batches,
    fit_profile_shares,
)
from lsc_helpers.evaluation.recall import gain_verdict, recall_by_band
from lsc_helpers.evaluation.step_trials import hold_to_budget, run_step_trial, training_examples
from lsc_helpers.experiments.labelling.study_labels import study_labels
from lsc_helpers.pages.prose import count, listing, number, percent
from lsc_helpers.runtime.errors import suggestion
from lsc_helpers.shifts.matching import ONSET_ONLY
from lsc_helpers.shifts.tables import lasting_over
from lsc_helpers.study.time import DAY, month_numbers

Level = Annotated[float, Field(gt=0, lt=1)]
Names = Annotated[list[str], Field(min_length=1)]


class Transfers(lsc.NotebookParameters):
    training: PositiveInt
    scored: PositiveInt
    each_other_band: NonNegativeInt


class Planned(lsc.NotebookParameters):
    scores: Names
    baselines: Names
    must_also_beat: list[str]
    least_gain: float
    level: Level


class FollowUp(lsc.NotebookParameters):
    score: str
    least_gain: float
    level: Level


class Parameters(lsc.NotebookParameters):
    most_substations: PositiveInt
    seed: NonNegativeInt
    transfers: Transfers
    budget: PositiveFloat
    budget_curve: list[PositiveFloat]
    veto_units: PositiveFloat
    post_hoc_veto_units: PositiveFloat
    end_rule: EndRule
    resamples: PositiveInt
    least_months: PositiveInt
    planned: Planned
    follow_up: FollowUp


params = Parameters.load("02_neighbour_scores", overrides, globals())
whole_study = lsc.load_study(study_file)
show.context(whole_study, params)
study = lsc.sample_substations(whole_study, params.most_substations)
labels = study_labels(whole_study, "03_labeller_gate")
has_links = any(len(linked) for linked in study.linked)

SINGLE, GATE, VETO, STRONG_VETO = "Single series", "Neighbour gate", "Neighbour veto", "Stronger veto"
LOOKUP, LOGISTIC, SAME_SIGN = "Lookup", "Logistic", "Logistic with same-sign count"

# Open Climate Fix's experiment 65, on 16 of NGED's substations: each arm's code, and its recall with the tracked end
# and with the strongest opposite step.
PUBLISHED_ARMS = {
    SINGLE: ("D0M", 0.455, 0.646),
    GATE: ("D1", 0.389, 0.550),
    VETO: ("D2", 0.459, 0.658),
    LOOKUP: ("LR", 0.460, 0.651),
    LOGISTIC: ("LOGIT", 0.466, 0.665),
    STRONG_VETO: ("D2, post hoc", 0.466, 0.666),
    SAME_SIGN: ("LOGIT, post hoc", 0.479, 0.681),
}
PUBLISHED_GAINS = {
    (LOOKUP, SINGLE): lsc.Estimate(0.005, -0.010, 0.014),
    (LOOKUP, GATE): lsc.Estimate(0.101, 0.043, 0.176),
    (LOOKUP, VETO): lsc.Estimate(-0.007, -0.036, 0.008),
    (LOGISTIC, SINGLE): lsc.Estimate(0.019, -0.011, 0.062),
    (LOGISTIC, GATE): lsc.Estimate(0.116, 0.050, 0.231),
    (LOGISTIC, VETO): lsc.Estimate(0.008, -0.028, 0.042),
    (SAME_SIGN, SINGLE): lsc.Estimate(0.034, 0.013, 0.091),
}

# %% [markdown]
# ## What a detector sees
#
# Each month a model of expected power is refitted on earlier readings alone. A substation's *step* is its mean
# residual over the next 24 hours less that over the last 24, in noise units. Every peak above 2.5 noise units is a
# candidate. To test the detectors, transfers of 25% to 40% of the receiving load, lasting over a day, are injected
# at quiet times.

# %%
steps = past_only_steps(study)
profile_shares = fit_profile_shares(steps, labels.shifts)
draw = partial(draw_batches, study, steps, profile_shares=profile_shares)
batches = draw({HEADLINE_BAND: params.transfers.scored}, params.seed)
trial = run_step_trial(study, steps, batches, END_RULES)
injected = trial.truth.events.assign(donor_step=donor_steps(trial.truth, steps))
can_score = bool(injected.moved_mw.sum() > 0.001 * len(injected))

if len(study.ids) < len(whole_study.ids):
    show.say(f"This page uses a sample of {len(study.ids):,} of the {len(whole_study.ids):,} substations.")
if not can_score:
    show.left_out(
        "Every figure of recall. No transfer could be injected: that needs a month of readings to learn from, and then"
        " a quiet stretch with some load in an even month."
    )
else:
    show.say(
        f"{count(len(injected), 'transfer')} were injected into even months, in"
        f" {count(len(batches), 'batch', 'batches')} so that none is within a week of another on the same substation."
        + f" There was no room for the rest of the {params.transfers.scored:,} planned."
        * (len(injected) < params.transfers.scored)
    )
    clear = injected[injected.metered_receiver == injected.metered_receiver.max()].sort_values("donor_step")
    typical = clear.iloc[len(clear) // 2]
    alone = batch_injections(study, [[each for batch in batches for each in batch][typical.name]])
    power = pd.DataFrame(lsc.inject(study.power.to_numpy(), alone, study.is_mva), study.times, study.ids)
    show.figure(
        lsc.shift_figure(replace(study, power=power), steps.expected, trial.truth, typical.id),
        f"One injected transfer, of the median size for those {'with' if typical.metered_receiver else 'without'} a"
        f" metered receiver. Its donor steps by {number(typical.donor_step, 1)} noise units.",
    )

# %% [markdown]
# ## Seven detectors, one budget
#
# All arms share the same candidates and differ only in how they score them.
#
# - **Single series**: the substation's own step.
# - **Neighbour gate**: the own step, kept only if neighbours step the other way by about as many MW.
# - **Neighbour veto**: the own step, dropped if neighbours step the *same* way, as in a cold snap. The **stronger
#   veto** needs a smaller step from them.
# - **Lookup**: two tables of how much likelier a transfer is than noise, given the own and the opposite step.
# - **Logistic**: a regression on those two steps, the number of neighbours and whether one is metered in MVA. A
#   further version adds the **same-sign count** of neighbours.
#
# The lookup and the logistic scores learn from odd months only. There, too, each arm's threshold is set to leave the
# same number of alarms that the switching log does not explain.

# %%
positives, negatives = training_examples(study, steps, params.transfers.training, params.seed, profile_shares)
rules_of_thumb = {
    SINGLE: own_step,
    GATE: gated_step,
    VETO: partial(vetoed_step, level=params.veto_units),
    STRONG_VETO: partial(vetoed_step, level=params.post_hoc_veto_units),
}
fitted = {
    LOOKUP: fit_lookup(positives, negatives),
    LOGISTIC: fit_logistic(positives, negatives),
    SAME_SIGN: fit_logistic(positives, negatives, SAME_SIGN_FEATURES),
}
scores = rules_of_thumb | fitted
planned, follow_up = params.planned, params.follow_up
for name in [*planned.scores, *planned.baselines, *planned.must_also_beat, follow_up.score]:
    if name not in scores:
        raise lsc.LscError(
            f"The parameters of 02_neighbour_scores name an unknown arm, '{name}'. {suggestion(name, scores)}"
        )

real = charge(study, candidate_features(study, steps))


def arms_at(budget: int) -> dict:
    return {
        name: hold_to_budget(real, score, budget, THRESHOLD_GRID if name in rules_of_thumb else None)
        for name, score in scores.items()
    }


budget = scaled_budget(study, params.budget)
arms = arms_at(budget)
found = {name: trial.found(arm, params.end_rule) for name, arm in arms.items()}
recall = {name: lsc.weighted_recall(injected, found[name], params.resamples) for name in arms}

if can_score:
    alarm_counts = pd.DataFrame(
        [unexplained_counts(real.assign(score=arm.score(real)), arm.threshold) for arm in arms.values()],
        pd.Index(arms, name="Arm"),
        ["Unexplained, odd months", "Unexplained, even months"],
    )
    thresholds = [arm.threshold if np.isfinite(arm.threshold) else np.nan for arm in arms.values()]
    under_budget = [name.lower() for name, arm in arms.items() if not np.isfinite(arm.threshold)]
    show.say(
        f"The budget for this study is {count(budget, 'unexplained alarm')} in odd months, counted per substation with"
        " return steps included."
        + " There is no switching log, so every alarm counts as unexplained, real shifts too."
        * (study.closures is None)
        + f" Some arms stay within it with no threshold at all: the {listing(under_budget)}." * bool(under_budget)
    )
    show.table(
        alarm_counts.assign(Threshold=thresholds),
        "Alarms on the readings with nothing injected. Even months set no threshold, so they show whether an arm buys"
        " recall with extra alarms. A dash means that no threshold was needed.",
    )
    if not has_links:
        show.left_out("Any use of neighbours. The study has no links, so the arms have only the own step to go on.")
    elif positives.empty or negatives.empty:
        show.left_out("Learning the scores. The odd months hold too few examples, so they rank by the steps' sum.")

# %% [markdown]
# ## How much load is found?
#
# A transfer is found if an alarm on its donor or a receiver starts within 2 hours of it, and ends within 6 hours or
# a tenth of its length. There are three ways to call the end: *track* the level day by day until it fades, take the
# *strongest opposite step* of the next 14 days, or take the *first return* of at least half the size.

# %%
if can_score:
    by_rule = {
        rule: {name: lsc.weighted_recall(injected, trial.found(arm, rule)).value for name, arm in arms.items()}
        for rule in (*END_RULES, None)
    }
    published = pd.DataFrame(PUBLISHED_ARMS, ["code", "tracked", "strongest"]).T.reindex(list(arms))
    recall_table = pd.DataFrame(
        {
            "Code": published.code,
            "Tracked": by_rule["tracked"],
            "Tracked, published": published.tracked.astype(float),
            "Strongest step": by_rule["strongest opposite step"],
            "Strongest step, published": published.strongest.astype(float),
            "First return": by_rule["first return"],
            "Start only": by_rule[None],
        }
    ).rename_axis("Arm")
    best_rule = max(END_RULES, key=lambda rule: by_rule[rule][SINGLE])
    show.say(
        f"With the {params.end_rule} as the end, the single series finds {recall[SINGLE]:.3f} of the moved MW (95%"
        f" interval). Its best end rule is the {best_rule} one, at {number(by_rule[best_rule][SINGLE], 3)}. If only"
        f" the start had to be right it would find {number(by_rule[None][SINGLE], 3)}."
    )
    show.table(
        recall_table,
        "MW-weighted recall by end rule. The published figures are Open Climate Fix's, on NGED's readings.",
        dict.fromkeys(recall_table.columns[1:], ".3f"),
    )

# %% [markdown]
# ## Do the neighbours help?
#
# The contrasts and the rule for the verdict were pre-registered. Each contrast is a gain in recall on the same
# transfers, and its interval is widened to allow for there being several.

# %%
contrasts = [(score, baseline) for score in planned.scores for baseline in planned.baselines]
level = 1 - (1 - planned.level) / len(contrasts)


def gain(score: str, baseline: str) -> lsc.Estimate:
    return lsc.weighted_recall(injected, found[score] - found[baseline], params.resamples, level)


scored_months = len(set(month_numbers(injected.start)))


def judge(over_single: lsc.Estimate, over_others: list[lsc.Estimate], least_gain: float) -> str:
    enough = scored_months >= params.least_months
    return gain_verdict(over_single, over_others, least_gain) if enough else "inconclusive"


gains = {pair: gain(*pair) for pair in contrasts}
verdicts = {
    score: judge(gain(score, SINGLE), [gain(score, other) for other in planned.must_also_beat], planned.least_gain)
    for score in planned.scores
}
best_score = max(
    planned.scores,
    key=lambda score: (["refuted", "inconclusive", "supported"].index(verdicts[score]), recall[score].value),
)
can_compare = can_score and has_links

if can_compare:
    row_label = {pair: f"{pair[0]} against\n{pair[1].lower()}" for pair in contrasts}
    show.figure(
        lsc.interval_figure(
            {
                "This study": {row_label[pair]: gains[pair] for pair in contrasts},
                "Published": {row_label[pair]: PUBLISHED_GAINS[pair] for pair in contrasts if pair in PUBLISHED_GAINS},
            },
            "Gain in share of MW found",
            "+.3f",
            bar=planned.least_gain,
        ),
        f"The planned contrasts, with {level:.2%} intervals from {params.resamples:,} resamples of whole months. The"
        " dashed line is the gain over the single series that counts as useful.",
        key=True,
    )
    show.say(
        f"A score is *supported* if it gains at least {planned.least_gain:g} over the single series, with intervals"
        f" above zero against the {listing(name.lower() for name in [SINGLE, *planned.must_also_beat])}. It is"
        f" *refuted* if its interval against the single series lies below {planned.least_gain:g}."
        + f" Transfers fall in only {count(scored_months, 'month')}, too few for either."
        * (scored_months < params.least_months)
        + "\n\n"
        + "\n".join(f"- **{score}: {verdicts[score]}.** It gains {gain(score, SINGLE):+.3f}." for score in verdicts)
        + "\n\nThe experiment takes the most favourable of these verdicts, a choice that the intervals do not allow"
        " for. The published verdicts were refuted for the lookup and inconclusive for the logistic score. Two arms"
        " were added post hoc there, and their gains here are "
        + listing(f"{gain(name, SINGLE):+.3f} for the {name.lower()}" for name in (STRONG_VETO, SAME_SIGN))
        + "."
    )
else:
    show.left_out("The contrasts, which need links between substations and injected transfers.")

# %% [markdown]
# ## The open question
#
# The published experiment added the same-sign count only after seeing its results, and asked for a proper test. Here
# that one contrast is pre-registered, and scored on a fresh draw of injections that nothing above has used.

# %%
if can_compare:
    fresh_batches = draw({HEADLINE_BAND: params.transfers.scored}, params.seed + 1)
    fresh = run_step_trial(study, steps, fresh_batches, [params.end_rule])
    fresh_found = {name: fresh.found(arms[name], params.end_rule) for name in (follow_up.score, SINGLE)}
    fresh_gain = lsc.weighted_recall(
        fresh.truth.events, fresh_found[follow_up.score] - fresh_found[SINGLE], params.resamples, follow_up.level
    )
    fresh_verdict = judge(fresh_gain, [], follow_up.least_gain)
    show.say(
        f"**{fresh_verdict.capitalize()}.** On {count(len(fresh.truth), 'fresh transfer')}, the"
        f" {follow_up.score.lower()} gains {fresh_gain:+.3f} over the single series ({follow_up.level:.0%} interval),"
        f" where the bar is {follow_up.least_gain:+g}. The single series finds"
        f" {lsc.weighted_recall(fresh.truth.events, fresh_found[SINGLE]):.3f} of this draw. The published"
        f" post hoc gain was {PUBLISHED_GAINS[SAME_SIGN, SINGLE]:+.3f}."
    )
else:
    show.left_out("The follow-up, for the same reason.")

# %% [markdown]
# ## Where the gain sits
#
# Neighbours matter where a step is in doubt. A very large one raises an alarm anyway, and one under 2.5 noise units is
# seldom a candidate at all.

# %%
compared = list(dict.fromkeys([SINGLE, follow_up.score] if has_links else [SINGLE]))
if can_score:
    groups = {
        "Receiver": np.where(injected.metered_receiver, "Metered", "Unmetered"),
        "Donor step (noise units)": pd.cut(
            injected.donor_step, [0, 2.5, 4, 6, np.inf], right=False, labels=["under 2.5", "2.5 to 4", "4 to 6", "6 up"]
        ),
    }
    grouped = pd.DataFrame({name: found[name] for name in compared} | groups).groupby(list(groups))
    by_step = grouped.size().to_frame("Transfers").join(grouped.mean())
    extra = (by_step[compared[-1]] - by_step[SINGLE]) * by_step.Transfers
    if extra.max() >= 1:
        receiver, size = extra.idxmax()
        show.say(
            f"The {compared[-1].lower()} adds most where the receiver is {receiver.lower()} and the donor's step is"
            f" {size}: it finds {percent(by_step.loc[(receiver, size), compared[-1]])} of those transfers, against"
            f" {percent(by_step.loc[(receiver, size), SINGLE])}."
        )
    show.table(by_step, "The share of transfers found, by count, and by the size of the donor's step.")

    other_batches = draw(dict.fromkeys(BANDS[:-1], params.transfers.each_other_band), params.seed + 2)
    others = run_step_trial(study, steps, other_batches, [params.end_rule])
    every_band = pd.concat([others.truth.events, trial.truth.events])

    def by_band(name: str, rule: EndRule | None) -> dict[str, lsc.Estimate]:
        table = recall_by_band(every_band, np.r_[others.found(arms[name], rule), trial.found(arms[name], rule)])
        return {
            f"{row.duration_band},\n{row.size_band}": lsc.Estimate(row.value, row.low, row.high)
            for row in table.sort_values("duration_band", kind="stable").itertuples()
        }

    show.figure(
        lsc.interval_figure(
            {name: by_band(name, params.end_rule) for name in compared} | {"Single, start only": by_band(SINGLE, None)},
            "Share of MW found",
            ".0%",
        ),
        "Recall by duration and by size, as a share of the receiving load, with 95% intervals. No end rule calls an end"
        " sooner than a day after the start, so much shorter transfers cannot be found.",
    )

# %% [markdown]
# ## What more alarms would buy

# %%
if can_score:
    budgets = sorted({budget, *(scaled_budget(study, published_size) for published_size in params.budget_curve)})
    curves = pd.DataFrame(
        {
            each: {
                name: np.average(trial.found(arm, params.end_rule), weights=injected.moved_mw)
                for name, arm in arms_at(each).items()
            }
            for each in budgets
        }
    )
    curve_figure = go.Figure(
        [go.Scatter(name=name, x=budgets, y=curve, mode="lines+markers") for name, curve in curves.iterrows()],
        {
            "height": 460,
            "hovermode": "x unified",
            "xaxis": {
                "type": "log",
                "tickvals": budgets,
                "title": {"text": "Unexplained alarms allowed in odd months"},
            },
            "yaxis": {"title": {"text": "Share of MW found"}, "tickformat": ".0%", "hoverformat": ".1%"},
        },
    )
    show.say(
        f"As the budget goes from {budgets[0]:,} to {count(budgets[-1], 'alarm')}, the single series goes from"
        f" {percent(curves.loc[SINGLE].iloc[0])} to {percent(curves.loc[SINGLE].iloc[-1])} of the moved MW."
        + (
            f" The {follow_up.score.lower()} goes from {percent(curves.loc[follow_up.score].iloc[0])} to"
            f" {percent(curves.loc[follow_up.score].iloc[-1])}. Only the budget of {budget:,} was pre-registered."
        )
        * has_links
    )
    show.figure(curve_figure, "Recall against the alarm budget. A flat line has run out of candidates.")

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
PUBLISHED_COEFFICIENTS = dict(zip(FEATURE_NAMES, [2.59, 2.95, -1.11, 0.0, -0.85], strict=True))

if can_score and len(positives) and len(negatives):
    show.say(
        f"The scores learned from {count(len(positives), 'candidate')} at injected onsets and"
        f" {count(len(negatives), 'unexplained candidate')}, all in odd months."
    )
    coefficients = pd.DataFrame(
        {name: fitted[name].coefficients for name in (SAME_SIGN, LOGISTIC)} | {"Published": PUBLISHED_COEFFICIENTS}
    )
    show.table(
        coefficients.loc[list(FEATURE_NAMES), [LOGISTIC, SAME_SIGN, "Published"]]
        .rename(FEATURE_NAMES)
        .rename_axis("Feature"),
        "Logistic coefficients, per standard deviation of each feature. A feature that never varies gets zero.",
    )
    show.table(
        pd.DataFrame(fitted[LOOKUP].tables)
        .sort_index()
        .rename(columns=FEATURE_NAMES)
        .rename_axis("From (noise units)"),
        "The lookup tables: the log of how much likelier a step of each size is at a transfer than in noise. A dash"
        " means that no bin starts there.",
        {"From (noise units)": "g"},
    )
else:
    show.left_out("The fitted scores, which need injected transfers and unexplained candidates in odd months.")

# %% [markdown]
# ## Labelled shifts
#
# Injected transfers have square edges and sit in quiet weeks. Labelled shifts are a harder test, but there are few.

# %%
known, record_end = lasting_over(study, labels.scored, DAY), study.times[-1]

if len(known) and len(real):
    labelled = {}
    for name, arm in arms.items():
        raised = real[arm.score(real) > arm.threshold]
        alarms = {rule: scored_shifts(steps, raised, arm.score, rule) for rule in END_RULES}
        labelled[name] = {rule.capitalize(): lsc.is_found(alarms[rule], known, record_end).sum() for rule in END_RULES}
        labelled[name]["Start only"] = lsc.is_found(alarms["tracked"], known, record_end, ONSET_ONLY).sum()
    labelled_table = pd.DataFrame(labelled).T.rename_axis("Arm")
    hits = labelled_table[params.end_rule.capitalize()]
    show.say(
        f"Among {labels.source}, {len(known):,} last over a day. With the {params.end_rule} as the end, the single"
        f" series finds {hits[SINGLE]}, and the arms range from {hits.min()} to {hits.max()}. In the published"
        " experiment the single series found 7 of 35 and the scores 6 to 8, too few to rank them."
    )
    show.table(labelled_table, f"How many of the {len(known):,} are found, in odd and even months together.")
else:
    show.left_out("This test needs labelled shifts of over a day and candidates to compare them with.")

# %% [markdown]
# ## Why the figures differ from the published ones
#
# The method is the same, but the readings are not: NGED's are private. Recall depends above all on how large a
# transfer is in noise units, on whether its receiver is metered, and on how high the noise pushes the threshold.

# %%
PUBLISHED_METERED_SHARE = 346 / 620

if can_score:
    metered = injected.metered_receiver.to_numpy()
    median_step = injected.groupby("metered_receiver").donor_step.median()
    inputs = pd.DataFrame(
        {
            "Share of transfers with a metered receiver": (metered.mean(), PUBLISHED_METERED_SHARE),
            "Median donor step with one (noise units)": (median_step.get(True, np.nan), 8.9),
            "Median donor step without (noise units)": (median_step.get(False, np.nan), 3.3),
            "Single-series threshold (noise units)": (thresholds[0], 4.0),
            "Unexplained candidates per alarm allowed": (len(negatives) / budget, 507 / 80),
        },
        ["This study", "Published"],
    ).T.rename_axis("Input")
    show.table(inputs, "What recall depends on, here and in Open Climate Fix's experiments 58 and 65.")

    strongest = "strongest opposite step"
    ours, theirs = by_rule[strongest][SINGLE], PUBLISHED_ARMS[SINGLE][2]
    mix = np.where(metered, PUBLISHED_METERED_SHARE, 1 - PUBLISHED_METERED_SHARE) / np.where(
        metered, metered.mean(), 1 - metered.mean()
    )
    at_published_threshold = trial.found(replace(arms[SINGLE], threshold=4.0), strongest)
    show.say(
        f"With the strongest opposite step, the single series finds {number(ours, 3)} here and found {theirs} there."
        " At the published threshold of 4.0 it would find"
        f" {number(np.average(at_published_threshold, weights=injected.moved_mw), 3)}"
        + (
            ", and with the published share of metered receivers as well,"
            f" {number(np.average(at_published_threshold, weights=injected.moved_mw * mix), 3)}"
        )
        * bool(0 < metered.mean() < 1)
        + ". What remains is the size of the steps, the pattern of the noise, and chance: the published figure was"
        " itself 0.491 when scored on odd months."
    )
    if has_links and len(positives) and len(negatives):
        show.say(
            "The gains depend on what the noise looks like. A same-sign count can help only as far as noise is shared"
            " between neighbours and transfers are not. Here a neighbour steps the same way at"
            f" {percent((negatives.same_sign_count > 0).mean())} of unexplained candidates and at"
            f" {percent((positives.same_sign_count > 0).mean())} of injected onsets."
            f" A neighbour steps the opposite way at {percent((negatives.partner_ratio > 0).mean())} and"
            f" {percent((positives.partner_ratio > 0).mean())} of them."
        )

# %%
QUESTION = "Do neighbours' steps find more of the moved load than a substation's own step?"
if can_compare:
    verdict = verdicts[best_score]
    wording = {
        "supported": ("Yes", "yes", "enough to pass the pre-registered rule"),
        "refuted": (
            "No useful gain",
            "no",
            f"the gain is clearly under the {planned.least_gain:g} that counts as useful",
        ),
        "inconclusive": (
            "Inconclusive",
            "unclear",
            "the pre-registered rule can neither confirm nor rule out a useful gain",
        ),
    }
    headline, tone, meaning = wording[verdict]
    show.answer(
        QUESTION,
        f"A substation's own step finds {percent(recall[SINGLE].value, 1)} of the load in"
        f" {count(len(injected), 'injected transfer')}, and the {best_score.lower()} score, which adds its neighbours'"
        f" steps, finds {percent(recall[best_score].value, 1)}. That is a change of {gain(best_score, SINGLE):+.3f}:"
        f" {meaning}. On fresh injections, the claim that also counting same-sign neighbours gains"
        f" {follow_up.least_gain:g} is {fresh_verdict}, at {fresh_gain:+.3f}.",
        headline,
        tone,
    )
    show.headlines(
        {
            "of moved MW found by the own step": percent(recall[SINGLE].value, 1),
            f"by the {best_score.lower()} score": percent(recall[best_score].value, 1),
            "unexplained odd-month alarms allowed each": f"{budget:,}",
        }
    )
elif can_score:
    show.answer(
        QUESTION,
        "The study has no links between substations, so there are no neighbours to ask. A substation's own step finds"
        f" {recall[SINGLE]:.0%} of the load in {count(len(injected), 'injected transfer')}.",
        "Not tested",
    )
else:
    show.answer(QUESTION, "The study has too few usable readings to inject transfers into.", "Not tested")

# %% [markdown]
# ## Method
#
# Transfers take their durations and substations from the switching log, or from NGED's published mix where the log
# has too few. They keep a week clear of logged closures and two days clear of large real steps, and are added to the
# residual without refitting the model. Each is scored in three shapes: constant MW, following the receivers' load,
# and a mix of constant and following the donor's. Recall is the mean over the shapes, weighted by MW moved. Steps
# within a day of a monthly refit are ignored, since a change of model looks like a shift. An alarm is unexplained if
# no closure on its own substation is logged within a day of it.
#
# ## Limits
#
# - The scores learn from the same kind of injection that they are tested on, so they may do worse on real shifts.
# - The fresh draw has new transfers but the same readings, so it does not test the noise afresh.
# - The intervals cover which months were scored. They leave out the luck of the training months and the threshold.
# - A real shift that is not in the log uses up the budget, which hurts most the arms that are best at finding them.
# - Two of the end rules look up to 14 days ahead, so they suit cleaning history and not live forecasts.
