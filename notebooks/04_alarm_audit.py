# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Alarm audit
#
# Nobody knows every shift on a real network, so nobody can simply count the false alarms. Demanding an exact match
# with a labelled shift misses many real ones. Accepting any alarm near an entry in the switching log is too kind,
# because the log is busy enough to explain many by luck. This page measures that luck and takes it off, as Open
# Climate Fix's experiment 254 did for NGED. It then checks the method itself, which private data did not allow.

# %% tags=["parameters"]
# `...` keeps the value in params/04_alarm_audit.yml, which says what each means.
study_file = None
most_substations = ...
seed = ...
screen_budgets = ...
logistic_budget = ...
training_transfers = ...
shifts_files = ...
window_hours = ...
other_window_hours = ...
shifts = ...
shift_weeks = ...
same_season_weeks = ...
resamples = ...
least_months = ...
prediction = ...
random_draws = ...
missing_shares = ...
thinning_draws = ...
overrides = {}
depends_on = ["03_labeller_gate"]

# %%
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import AfterValidator, Field, NonNegativeInt, PositiveFloat, PositiveInt

import lsc_helpers as lsc
from lsc_helpers import show
from lsc_helpers.detectors.single_series import past_only_steps
from lsc_helpers.evaluation.budget import scaled_budget
from lsc_helpers.evaluation.chance import nearness, review_list, week_shifts
from lsc_helpers.experiments.audit.checks import random_excesses, thinned_log_estimates
from lsc_helpers.experiments.audit.classes import BALANCED, CALENDAR, CLASSES, FAULT, NEAR, STRICT, Classifier
from lsc_helpers.experiments.audit.figures import calibration_figure, chance_figure, class_figure
from lsc_helpers.experiments.audit.precision import Audit, Evidence
from lsc_helpers.experiments.audit.sources import (
    Source,
    at_budget,
    logistic_source,
    pair_source,
    screen_events,
    sure_source,
)
from lsc_helpers.experiments.labelling.study_labels import study_labels
from lsc_helpers.figures.readings import substation_labels
from lsc_helpers.pages.prose import count, listing, number, percent, plain
from lsc_helpers.shifts.log import closure_edges
from lsc_helpers.shifts.matching import is_real
from lsc_helpers.shifts.tables import lasting_over
from lsc_helpers.sources.shift_table import read_shift_table
from lsc_helpers.study.time import DAY, HOUR

Share = Annotated[float, Field(ge=0, le=1)]
Weeks = Annotated[list[PositiveInt], Field(min_length=2, max_length=2), AfterValidator(sorted)]


class Prediction(lsc.NotebookParameters):
    screen_budget: PositiveInt
    least_near_share: Share
    least_excess: Share
    most_false_per_match: PositiveFloat
    above_shifts: Share


class Parameters(lsc.NotebookParameters):
    most_substations: PositiveInt
    seed: NonNegativeInt
    screen_budgets: list[PositiveInt]
    logistic_budget: PositiveInt
    training_transfers: PositiveInt
    shifts_files: dict[str, str]
    window_hours: PositiveInt
    other_window_hours: list[PositiveInt]
    shifts: PositiveInt
    shift_weeks: Weeks
    same_season_weeks: Weeks
    resamples: Annotated[int, Field(ge=2)]
    least_months: PositiveInt
    prediction: Prediction
    random_draws: PositiveInt
    missing_shares: Annotated[list[Share], Field(min_length=1)]
    thinning_draws: PositiveInt


params = Parameters.load("04_alarm_audit", overrides, globals())
simulation = lsc.load_simulation(study_file)
whole_study = simulation.study if simulation else lsc.load_study(study_file)
show.context(whole_study, params)
study = lsc.sample_substations(whole_study, params.most_substations)
own_tables = {
    name: lsc.shifts_from_rows(read_shift_table(whole_study.folder / Path(file).expanduser(), whole_study))
    for name, file in params.shifts_files.items()
}
labels = study_labels(whole_study, "03_labeller_gate")

# %% [markdown]
# ## The alarms
#
# The **screen** raises one alarm per event, however many substations it touches. The published detectors raise one
# at every substation that steps, and again when the load returns. To compare like with like, the screen is also
# counted **per substation** in that way, and held to two fixed **budgets** of unexplained alarms. The screen is
# blind to the log here, and was not trained on this network's log. The **logistic score** is the best published score
# of a step and its neighbours' steps. The **pair alarm** needs two neighbours to mirror each other within 4 hours.

# %%
SCREEN, PER_SUBSTATION, LOGISTIC, PAIR = "Screen", "Screen, per substation", "Logistic score", "Pair alarm"
prediction = params.prediction
PREDICTED = f"Screen, budget {prediction.screen_budget}"

steps = past_only_steps(study)
raised, candidates = screen_events(study)
sources = {
    SCREEN: Source(raised, "events"),
    PER_SUBSTATION: Source(raised, "legs"),
    **{
        f"Screen, budget {budget}": at_budget(study, candidates, scaled_budget(study, budget))
        for budget in sorted({*params.screen_budgets, prediction.screen_budget})
    },
    LOGISTIC: logistic_source(
        study, steps, scaled_budget(study, params.logistic_budget), labels.shifts, params.training_transfers
    ),
    PAIR: pair_source(study, steps),
    **{f"Table: {name}": Source(shifts, "events") for name, shifts in own_tables.items()},
}

counted = lasting_over(study, labels.scored, 0).events.id
every_source = {name: source.alarms(study, labels.shifts, counted) for name, source in sources.items()}
alarms = {name: table for name, table in every_source.items() if len(table)}

edges = closure_edges(study)
window = params.window_hours * HOUR
shifts = week_shifts(study, params.shifts, params.shift_weeks, params.seed)


def evidence_of(table: pd.DataFrame, window: int = window, shifts: np.ndarray = shifts) -> Evidence:
    return Evidence(table, nearness(study, table, edges, shifts, window))


evidence = {name: evidence_of(table) for name, table in alarms.items()}
has_log = bool(edges.stamp.between(0, len(study.times)).any())
can_audit = has_log and bool(shifts.size) and bool(alarms)

if len(study.ids) < len(whole_study.ids):
    show.say(f"This page uses a sample of {len(study.ids):,} of the {len(whole_study.ids):,} substations.")
if (scaled := scaled_budget(study, prediction.screen_budget)) != prediction.screen_budget:
    show.say(
        f"Budgets are named for the published network. Scaled to this study, one of {prediction.screen_budget} allows"
        f" {count(scaled, 'unexplained alarm')} in odd months."
    )
if silent := [plain(name) for name in sources if name not in alarms]:
    show.say(f"No alarm is raised by: {'; '.join(silent)}.")

# %% [markdown]
# ## What lies behind each alarm
#
# Each alarm gets the first class that applies. A *strict match* agrees with a labelled shift on both its start and
# its end. *Near a closure* means that a logged closure on the same or a neighbouring substation starts or ends close
# by. The other classes are clues only: a *balanced opposite step* next door suggests a shift that was never logged,
# while a *holiday or clock change* or a *meter fault* suggests a false alarm.

# %%
classify = Classifier(study, steps)
classes = {name: classify(each.alarms, each.near[:, 0]) for name, each in evidence.items()}
shown = [name for name in CLASSES if (name != NEAR or has_log) and (name != STRICT or len(labels.shifts))]

if alarms:
    class_counts = pd.DataFrame({name: each.value_counts() for name, each in classes.items()}).T[shown]
    first = class_counts.iloc[0]
    show.say(
        f"{plain(first.name)}: the classes of its {count(first.sum(), 'alarm')} are "
        + listing(f"*{name.lower()}* ({amount:,})" for name, amount in first.items() if amount)
        + "."
        + f" Strict matches are against {labels.source}." * bool(len(labels.shifts))
    )
    show.figure(class_figure(class_counts), "The class of each alarm, by source.", key=not can_audit)
    classed = pd.concat(
        table[["id", "substation", "score"]].assign(
            time=study.times[table.stamp], source=name, alarm_class=classes[name]
        )
        for name, table in alarms.items()
    )
    show.export(classed, "alarms.csv", "every alarm with its source and class.")
if not len(labels.shifts):
    show.left_out("Strict matches, and false alarms per matched shift. The study has no labelled shifts.")
if not has_log:
    show.left_out(
        "Every estimate of precision. The study has no logged closure of 2 hours to 60 days within its readings. With"
        " a `switching_log` in the study file, this page would say how many alarms are real, how that varies by"
        " substation, and which alarms to review against the log."
    )
elif not shifts.size:
    show.left_out("Every estimate of precision. Under two weeks of readings leave no way to measure chance.")

# %% [markdown]
# ## Nearer to the log than chance?
#
# Move all of a substation's alarms by a whole number of weeks. They keep their weekday and hour, but lose any link
# with the log. The share that still lands near a closure is what luck alone explains.

# %%
sure_alarms = sure_source(raised).alarms(study, labels.shifts)
sure = evidence_of(sure_alarms)
sure = sure.where(np.full(len(sure_alarms), sure_alarms.month.nunique() >= params.least_months))


def audit(each: Evidence, sure: Evidence | None = None) -> Audit:
    return Audit(each, sure, params.resamples, params.least_months)


def rate(estimate: lsc.Estimate) -> str:
    """A resample with no matched shift leaves the rate without an upper end."""
    return f"{estimate:.2f}".replace(" to inf", " or more")


def table_row(each: Evidence) -> dict:
    checked = audit(each)
    return {
        "Alarms": len(each.alarms),
        "Strict": each.alarms.strict.sum(),
        "Matched shifts": each.matched,
        "Near": checked.value("near_share"),
        "By chance": checked.value("chance_share"),
        "Excess": f"{checked['excess']:z.0%}",
        "Corrected precision": f"{checked['precision']:.0%}",
        "False per match": rate(checked["false_per_match"]),
    }


SHARES = {"Near": ".0%", "By chance": ".0%"}
results = {
    name: {figure: audit(each)[figure] for figure in ("near_share", "excess", "precision", "false_per_match")}
    | {"rescaled": audit(each, sure)["rescaled"]}
    for name, each in evidence.items()
    if can_audit
}
with_others = [name for name in results if len(evidence[name].shifted_shares)]

if with_others:
    name = PREDICTED if PREDICTED in with_others else with_others[0]
    show.say(
        f"{plain(name)}: of the alarms that are not strict matches, {percent(results[name]['near_share'].value, 1)} lie"
        f" within {params.window_hours} hours of a closure's start or end, against"
        f" {percent(evidence[name].shifted_shares.mean(), 1)} by chance. The excess is {results[name]['excess']:z.1%}."
        " All intervals on this page are 95%."
    )
    show.figure(
        chance_figure(
            {name: results[name]["near_share"].value for name in with_others},
            {name: evidence[name].shifted_shares for name in with_others},
        ),
        f"Alarms that are not strict matches, as raised and after each of {params.shifts:,} week shifts of"
        f" {np.abs(shifts).min()} to {count(np.abs(shifts).max(), 'week')}.",
    )
else:
    show.left_out("This needs a log, two weeks of readings, and alarms that are not strict matches.")

# %% [markdown]
# ## How many are real?
#
# The published estimator counts as real the strict matches and the excess over chance. That gives a *corrected
# precision*, and the false alarms paid for each labelled shift that is matched.

# %%
# Open Climate Fix's experiment 254: the counterpart of each source, its alarms, precision and false alarms per match.
PUBLISHED = {
    "Screen, budget 20": ("LR_b20", 102.3, lsc.Estimate(0.453, 0.333, 0.555), lsc.Estimate(2.66, 1.67, 4.86)),
    "Screen, budget 80": ("LR_b80", 245.3, lsc.Estimate(0.281, 0.197, 0.371), lsc.Estimate(7.35, 4.77, 12.50)),
    LOGISTIC: ("RO_b80", 296.0, lsc.Estimate(0.249, 0.166, 0.332), lsc.Estimate(11.70, 7.34, 21.18)),
    PAIR: ("PG_g70", 85.0, lsc.Estimate(0.181, 0.028, 0.340), lsc.Estimate(23.22, 9.61, 80.02)),
}

if can_audit:
    show.table(
        pd.DataFrame({"Source": name, **table_row(each)} for name, each in evidence.items()),
        "The published estimator. Near, chance and excess are shares of the alarms that are not strict matches."
        f" Matched shifts are out of {len(counted):,} labelled ones that may score a detector.",
        SHARES,
    )
    matching = [name for name in results if evidence[name].matched]
    if matching:
        show.figure(
            lsc.interval_figure(
                {
                    "This study": {name: results[name]["false_per_match"] for name in matching},
                    "Published": {name: PUBLISHED[name][3] for name in matching if name in PUBLISHED},
                },
                "False alarms per matched shift",
                ".2f",
                bar=prediction.most_false_per_match,
                log_from=0.1,
            ),
            "False alarms per matched shift, on a log scale, with the pre-registered bar dashed. The published"
            " counterparts, on NGED's readings, are a neural re-ranker at the two budgets and the same logistic score"
            " and pair alarm.",
        )
    if not matching:
        show.say("No source matches a labelled shift that may score a detector, so there is no rate per match to give.")
    elif unmatched := [plain(name) for name in results if name not in matching]:
        show.say(f"No shift is matched, so there is no rate to give, for: {'; '.join(unmatched)}.")
    show.table(
        pd.DataFrame(
            [
                (name, code, total, f"{precision:.0%}", f"{false:.2f}")
                for name, (code, total, precision, false) in PUBLISHED.items()
            ],
            columns=["In the place of", "Published source", "Alarms", "Corrected precision", "False per match"],
        ),
        "For reference, Open Climate Fix's figures for 16 of NGED's substations over 4.5 years.",
        {"Alarms": ".1f"},
    )
else:
    show.left_out("This needs a log, two weeks of readings, and an alarm.")

# %% [markdown]
# ## The pre-registered prediction
#
# The bars are the published ones, and apply to the screen at the tight budget, with its alarms counted in the
# published way. The published audit matched only labelled shifts of over a day. The screen finds shorter ones too,
# so this page counts those as well. That choice is post hoc, so the verdict has to hold both ways.

# %%
long_labels = lasting_over(study, labels.scored, DAY)


def against_long_labels(name: str) -> Evidence:
    return evidence_of(sources[name].alarms(study, long_labels, long_labels.events.id))


def judged(each: Evidence) -> list[tuple]:
    """For each bar: the figure, the bar, and whether the estimate and the whole interval meet it."""
    share, excess, false = (audit(each)[figure] for figure in ("near_share", "excess", "false_per_match"))
    luck = np.quantile(each.shifted_shares, prediction.above_shifts)

    def at_least(name: str, estimate: lsc.Estimate, bar: float) -> tuple:
        return name, f"{estimate:z.1%}", f"at least {bar:.0%}", estimate.value >= bar, estimate.low >= bar

    most = prediction.most_false_per_match
    return [
        at_least("Share near a closure", share, prediction.least_near_share),
        ("Share against the week shifts", f"{share:.1%}", f"over {luck:.1%}", share.value > luck, share.low > luck),
        at_least("Excess over chance", excess, prediction.least_excess),
        ("False alarms per match", rate(false), f"under {most:g}", false.value < most, false.high < most),
    ]


verdict = "not tested"
if PREDICTED in with_others and evidence[PREDICTED].matched:
    ways = {"Of any length": evidence[PREDICTED], "Over a day": against_long_labels(PREDICTED)}
    bars = pd.DataFrame(
        [(way, *row) for way, each in ways.items() if each.matched for row in judged(each)],
        columns=["Labels", "Figure", "Measured", "Bar", "Met", "By the whole interval"],
    )
    holds = bars.groupby("Labels").Met.all()
    verdict = "supported" if holds.all() else "partly supported" if holds.any() else "not supported"
    missed = [figure.lower() for figure in bars.Figure[~bars.Met].unique()]
    show.say(
        f"**The prediction is {verdict}.** Of the {len(bars)} tests, the point estimates meet {bars.Met.sum()} and the"
        f" whole intervals meet {bars['By the whole interval'].sum()}."
        + f" The misses are in {listing(missed)}."
        * bool(missed)
    )
    if len(alarms[PREDICTED]) < len(every_source[PER_SUBSTATION]):
        rescaled = results[PREDICTED]["rescaled"]
        show.say(
            f"This budget is tighter than the screen's default, with {count(len(alarms[PREDICTED]), 'alarm')} against"
            f" {len(every_source[PER_SUBSTATION]):,}. A real shift that is missing from the log spends the budget at"
            " every substation and both edges, and is then counted as that many false alarms."
            + f" Allowing for such shifts, as below, {rescaled:.0%} of these alarms are real."
            * int(np.isfinite(rescaled.value))
        )
    show.table(bars, f"The bars for the screen at a budget of {prediction.screen_budget}.")
else:
    show.left_out("The verdict. It needs a log, a matched shift, and an alarm that is not a strict match.")

# %% [markdown]
# ## Does it hold up?
#
# The window, the week shifts and the months are all choices. The budgets were set on odd months, by counting alarms
# that the log does not explain, so even months are the cleaner test.

# %%
if can_audit:
    season_shifts = week_shifts(study, params.shifts, params.same_season_weeks, params.seed)

    def variants(name: str) -> dict[str, Evidence]:
        table, main = alarms[name], evidence[name]
        return {
            "As above": main,
            **{f"Within {hours} hours": evidence_of(table, hours * HOUR) for hours in params.other_window_hours},
            "Keeping the season": evidence_of(table, shifts=season_shifts),
            "Odd months": main.where(table.month % 2 == 1),
            "Even months": main.where(table.month % 2 == 0),
            "Labels of over a day": against_long_labels(name),
        }

    examined = [name for name in (SCREEN, PREDICTED) if name in alarms] or list(alarms)[:1]
    robustness = pd.DataFrame(
        {"Source": name, "Variant": variant, **table_row(each)}
        for name in alarms
        for variant, each in variants(name).items()
    )
    for name in examined:
        show.table(
            robustness[robustness.Source == name].drop(columns=["Source", "Strict", "Matched shifts"]),
            f"{plain(name)}: the same audit under other choices.",
            SHARES,
        )
    show.export(robustness, "robustness.csv", "the same table for every source.")
else:
    show.left_out("These checks, which need the estimates above.")

# %% [markdown]
# ## Substation by substation
#
# One noisy meter can supply most of a network's false alarms, and one busy pair most of its real ones.

# %%
if can_audit:
    names = substation_labels(study)

    def substation_row(each: Evidence, substation: str) -> dict:
        here = each.alarms.substation == substation
        alone, without = audit(each.where(here)), audit(each.where(~here))
        return {
            "Substation": names[substation],
            "Alarms": here.sum(),
            "Excess": alone["excess"],
            "Corrected precision": alone["precision"],
            "Excess without it": without.value("excess"),
            "False per match without it": without.value("false_per_match"),
        }

    by_substation = pd.DataFrame(
        {"Source": name, **substation_row(evidence[name], substation)}
        for name in alarms
        for substation in alarms[name].substation.unique()
    )
    readable = by_substation.assign(
        **{column: by_substation[column].map("{:z.0%}".format) for column in ("Excess", "Corrected precision")}
    )
    focus = by_substation[by_substation.Source == examined[-1]]
    excesses, rates = focus["Excess without it"].dropna(), focus["False per match without it"].dropna()
    over_bar = focus.Substation[focus["False per match without it"] >= prediction.most_false_per_match]
    clear = focus.Substation[[estimate.low > 0 for estimate in focus.Excess]]
    show.say(
        f"{plain(examined[-1])}: the excess is clearly above zero at {len(clear)} of the"
        f" {count(len(focus), 'substation')} with alarms."
        + f" Leaving out one substation at a time keeps the excess between {percent(excesses.min(), 1)} and"
        f" {percent(excesses.max(), 1)}."
        * bool(len(excesses))
        + f" False alarms per matched shift stay between {number(rates.min())} and {number(rates.max())}, and reach the"
        f" bar of {prediction.most_false_per_match:g} in {len(over_bar)} of those {len(rates)} cases."
        * bool(len(rates))
    )
    precisions = zip(
        focus.Substation + " (" + focus.Alarms.astype("str") + ")", focus["Corrected precision"], strict=True
    )
    show.figure(
        lsc.interval_figure(
            {examined[-1]: dict(sorted(precisions, key=lambda pair: -pair[1].value))},
            "Corrected precision",
            ".0%",
        ),
        f"{plain(examined[-1])}: corrected precision at each substation, with its number of alarms. Those with"
        f" alarms in fewer than {params.least_months} months get no interval, and the others' are rough.",
    )
    show.table(
        readable[readable.Source == examined[-1]].drop(columns="Source"),
        f"{plain(examined[-1])}: each substation alone, and the rest of the network without it.",
        {"Excess without it": "z.0%"},
    )
    show.export(readable, "by_substation.csv", "the same table for every source.")
else:
    show.left_out("This breakdown, which needs the estimates above.")

# %% [markdown]
# ## Is the estimator right?
#
# There are two reasons to expect it to read low. It takes the chance share off *all* the alarms that are not strict,
# although only the false ones can be near a closure by luck. And a real shift that was never logged counts as false.
#
# A **rescaled** estimator, which is post hoc, repairs both. Some alarms are all but certain without the log: those
# where the screen sees load leave one substation and arrive at another. The share of those that the log explains
# shows how complete the log is, and every source's estimate is divided by that share.

# %%
true_precision = {}
if simulation:
    true_precision = {name: is_real(study, table, simulation.shifts, window).mean() for name, table in alarms.items()}

if can_audit:
    excesses = random_excesses(
        study, 100, params.random_draws, params.shifts, params.shift_weeks, window, params.resamples
    )
    covering = sum(estimate.low <= 0 <= estimate.high for estimate in excesses)
    log_share = audit(sure, sure)["log_share"]
    show.say(
        f"First, a check that needs no truth. Of {count(len(excesses), 'set')} of 100 alarms thrown at random,"
        f" {percent(covering / len(excesses), 1)} give an excess whose interval covers zero, where 95% should. "
        + (
            f"Judged by {count(len(sure_alarms), 'sure alarm')}, the log holds {log_share:.0%} of the real shifts."
            if log_share.value > 0
            else f"The rescaled estimator needs sure alarms in {params.least_months} months or more, and nearer to"
            " the log than chance. This study does not have them."
        )
    )
    estimators = {
        "Corrected, as published": {name: result["precision"] for name, result in results.items()},
        "Rescaled": {name: result["rescaled"] for name, result in results.items()},
        "True (simulated)": {name: lsc.Estimate(value, np.nan, np.nan) for name, value in true_precision.items()},
    }
    show.figure(
        lsc.interval_figure(
            {name: rows for name, rows in estimators.items() if any(np.isfinite(row.value) for row in rows.values())},
            "Share of alarms that are real",
            ".0%",
        ),
        "Precision by each estimator."
        + f" Truly real means that a simulated transfer on the alarm's substation starts or ends within"
        f" {params.window_hours} hours." * bool(simulation),
        key=True,
    )

if can_audit and simulation and len(simulation.shifts):
    thinned = thinned_log_estimates(
        study,
        simulation.shifts,
        sources,
        sure_source(raised),
        params.missing_shares,
        params.thinning_draws,
        shifts,
        window,
        params.resamples,
    )
    accuracy = thinned.groupby(["estimator", "missing"]).agg(
        Bias=("error", "mean"), Error=("error", lambda errors: errors.abs().mean()), Coverage=("covers", "mean")
    )
    sentences = []
    for estimator, rows in accuracy.groupby("estimator"):
        fullest, thinnest = rows.iloc[0], rows.iloc[-1]
        leaning = "reads low" if rows.Bias.mean() < -0.05 else "reads high" if rows.Bias.mean() > 0.05 else "is close"
        sentences.append(
            f"**The {estimator.lower()} estimator {leaning}.** Its mean error is {100 * fullest.Bias:+z.0f} points with"
            f" {fullest.name[1]:.0%} of the log missing and {100 * thinnest.Bias:+z.0f} with {thinnest.name[1]:.0%}."
            f" Its intervals cover the truth in {fullest.Coverage:.0%} and {thinnest.Coverage:.0%} of cases."
        )
    show.say(
        "This network is simulated, so every transfer is known. Its log is first completed, and then operations are"
        " dropped from it at random, along with their labels.\n\n" + "\n\n".join(sentences)
    )
    show.figure(
        calibration_figure(thinned),
        "Estimated against true precision. Each column of dots is one source, and dots shrink as more of the log goes"
        " missing.",
    )
    show.table(
        accuracy.rename(columns={"Error": "Mean size of error"}).rename_axis(["Estimator", "Log missing"]),
        f"Over every source and up to {params.thinning_draws} thinned logs. All come from one network, so coverage is"
        " only a rough guide.",
        {"Log missing": ".1%", "Bias": "+.1%", "Mean size of error": ".1%", "Coverage": ".0%"},
    )
else:
    show.left_out(
        "The comparison with the truth, which needs a simulated study with transfers, a log and alarms. The demo"
        " report has it."
    )

# %% [markdown]
# ## Alarms to review
#
# An alarm near a closure that is not a strict match is either luck, or a real shift whose label is missing or has
# other times. Someone who knows the network can tell which.

# %%
to_review = [
    review_list(study, alarms[name][classes[name] == NEAR], edges).assign(source=name) for name in alarms if has_log
]
if sum(map(len, to_review)):
    review = pd.concat(to_review, ignore_index=True)
    listed = review[review.source == review.source.iloc[0]]
    show.table(
        listed.drop(columns=["source", "id"]).rename(columns=lambda name: name.replace("_", " ").capitalize()),
        f"{plain(review.source.iloc[0])}: {count(len(listed), 'alarm')} to review, strongest first, each with the"
        " nearest closure.",
        {"Hours apart": ".1f"},
        max_rows=25,
    )
    show.export(review, "review.csv", f"all {len(review):,} such alarms, from every source.")
elif not has_log:
    show.left_out("The review list, which needs a log.")
else:
    show.say("No alarm is near a closure without being a strict match, so there is nothing to review.")

# %%
QUESTION = "How many of the screen's alarms are real load shifts?"
total = len(every_source[SCREEN])
truly = ""
if SCREEN in true_precision:
    truly = f" The simulator's truth puts it at {percent(true_precision[SCREEN])}."

if SCREEN in results:
    result = results[SCREEN]
    has_rescaled, has_rate = (np.isfinite(result[figure].value) for figure in ("rescaled", "false_per_match"))
    estimates = dict.fromkeys(
        map(percent, sorted([result["precision"].value, *[result["rescaled"].value] * int(has_rescaled)]))
    )
    show.answer(
        QUESTION,
        f"The published method, which counts unlogged shifts as false, puts the real share of {count(total, 'alarm')}"
        f" at {result['precision']:.0%}"
        + f"; allowing for them gives {result['rescaled']:.0%}"
        * int(has_rescaled)
        + f".{truly} The pre-registered prediction, that at a tight budget the alarms lie nearer to the log than chance"
        f" and cost under {prediction.most_false_per_match:g} false ones per matched shift, is {verdict}.",
        f"An estimated {' to '.join(estimates)}",
    )
    headlines = {"alarms at the default threshold": f"{total:,}"}
    headlines["real, by the published estimator"] = percent(result["precision"].value)
    if np.isfinite(result["rescaled"].low):
        headlines["real, allowing for gaps in the log"] = " to ".join(map(percent, result["rescaled"][1:]))
    if has_rate:
        headlines["false alarms per matched shift"] = number(result["false_per_match"].value)
    show.headlines(headlines)
elif total:
    tally = class_counts.loc[SCREEN].reindex(CLASSES, fill_value=0)
    show.answer(
        QUESTION,
        f"That cannot be estimated without {'two weeks of readings' if has_log else 'a switching log'}. The screen"
        f" raises {count(total, 'alarm')}. Other evidence, such as a balanced opposite step at a neighbour, supports"
        f" {tally[[STRICT, NEAR, BALANCED]].sum():,}. Of the rest, a holiday, a clock change or a meter fault could"
        f" explain {tally[[CALENDAR, FAULT]].sum():,}.{truly}",
        "Not estimated",
    )
elif not len(candidates):
    show.answer(QUESTION, "The readings are too few, or too flat, for the screen to find any candidate.", "No alarms")
else:
    show.answer(QUESTION, "The screen raises no alarm on this study at its default threshold.", "No alarms")

# %% [markdown]
# ## Method
#
# The screen's alarms are taken before any analyst's decision, and without those that it calls a meter fault itself.
# A strict match starts within 2 hours of a labelled shift that shares a substation, and ends within 6 hours or a
# tenth of its length. A label in a don't-care band makes an alarm strict, but is not counted as a matched shift. When
# alarms are counted per substation, those within a day of each other merge, and a return step is never strict. A
# meter fault is a gap, spike, stuck reading or zero within 2 hours.
#
# The log's closures of 2 hours to 60 days are used. Each substation gets its own week shifts, which wrap on the
# record's whole weeks and never exceed half of it. Intervals resample whole calendar months and also the week shifts,
# whose noise the published intervals leave out.
#
# If a share `f` of some alarms are logged shifts and the rest are near a closure with chance `c`, then
# `f + (1 - f) c` of them lie near one. The rescaled precision is `f` for the source divided by `f` for the sure
# alarms, kept between the share of strict matches and 1.
#
# ## Limits
#
# - An alarm far from any closure is not proved false, and one near a closure is not proved real.
# - Labels made from the log share its gaps, and a labeller's mistakes pass into the strict matches.
# - The rescaled estimator assumes that the sure alarms are all real, and that they are logged as often as other
#   shifts. It reads high if some are false, and it cannot test the sure alarms themselves.
# - A fixed budget forces false alarms on any detector, however good, so those rows say little about the default.
# - The screen's threshold is set on the same readings, though never with the log or the labels.
