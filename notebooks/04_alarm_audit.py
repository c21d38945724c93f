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
# params/04_alarm_audit.yml has the parameters. To change one for this run, set it here by name.
study_file = None
overrides = {}
depends_on = ["03_labeller_gate"]

# %%
from pathlib import Path

import numpy as np
import pandas as pd

import lsc_helpers as lsc
from lsc_helpers import DAY, HOUR, beside, count, listing, percent, plain, show

# %%
params = lsc.load_parameters("04_alarm_audit", globals())
simulation = lsc.load_simulation(study_file)
whole_study = simulation.study if simulation else lsc.load_study(study_file)
show.context(whole_study, params)

# %% [markdown]
# ## The alarms
#
# The **screen** raises one alarm per event, however many substations it touches. The published detectors raise one
# at every substation that steps, and again when the load returns. To compare like with like, the screen is also
# counted **per substation** in that way, and held to two fixed **budgets** of unexplained alarms. The screen is
# blind to the log here, and was not trained on this network's log. So its alarms are not the shifts that the
# other pages count: those use the log as evidence too, and include outages and customers' stops.
#
# The **logistic score** is the best published score of a step and its neighbours' steps. The **pair alarm** needs two
# neighbours to mirror each other within 4 hours. Both read the residual of a regression that, like the screen, has
# seen the months after each alarm as well as those before.

# %%
from lsc_helpers.detectors.fitted_scores import SAME_SIGN_FEATURES
from lsc_helpers.detectors.neighbours import PAIR_WINDOW, candidate_features, pair_alarm, scored_shifts
from lsc_helpers.evaluation.chance import nearness, week_shifts
from lsc_helpers.evaluation.injection_set import fit_profile_shares
from lsc_helpers.expected.models import Ridge
from lsc_helpers.experiments.audit.precision import LogEvidence
from lsc_helpers.experiments.audit.sources import AlarmSource, screen_events
from lsc_helpers.shifts.log import closure_edges
from lsc_helpers.shifts.tables import lasting_over
from lsc_helpers.sources.shift_table import read_shift_table

# %% tags=["audit", "verdict"]
bars = params.prediction
QUESTION = f"Does the log bear out the screen's alarms, at under {bars.most_false_per_match:g} false ones per shift?"
SCREEN, PREDICTED = "Screen, per event", f"Screen, budget {bars.screen_budget}"
# The two ways to count, by how many half-hours a labelled shift must outlast to be matched.
AS_PUBLISHED, ANY_LENGTH = "Over a day, as published", "Any length, post hoc"
WAYS = {AS_PUBLISHED: DAY, ANY_LENGTH: 0}


def rate(estimate: lsc.Estimate) -> str:
    """False alarms per matched shift. A resample with no matched shift leaves them without an upper end."""
    return beside(estimate, bars.most_false_per_match).replace(" to inf", " or more")


bars.model_dump()

# %% tags=["audit"]
study = lsc.sample_substations(whole_study, params.most_substations)
labels = lsc.study_labels(whole_study, "03_labeller_gate")
raised, candidates = screen_events(study)
raised.rows().drop(columns="score")


# %% tags=["audit"]
def screen_at(budget: int) -> AlarmSource:
    """The screen's best candidates, with each substation's start and return charged to the budget."""
    threshold = lsc.budget_threshold(lsc.charged_alarms(study, candidates), lsc.scaled_budget(study, budget))
    return AlarmSource(candidates.where(candidates.events.score > threshold), "legs")


def logistic_score(budget: int) -> AlarmSource:
    """With the same-sign count and the first-return end."""
    shares = fit_profile_shares(steps, labels.shifts)
    examples = lsc.training_examples(study, steps, params.training_transfers, profile_shares=shares)
    real = lsc.charge(study, candidate_features(study, steps))
    arm = lsc.hold_to_budget(real, lsc.fit_logistic(*examples, SAME_SIGN_FEATURES), lsc.scaled_budget(study, budget))
    return AlarmSource(scored_shifts(steps, real[arm.score(real) > arm.threshold], arm.score), "steps")


expected = lsc.expected_power(study, Ridge())
steps = lsc.measure_steps(study.power - expected, expected)
pd.Series(steps.unit, study.ids, name="noise unit, MW")

# %% [markdown] tags=["working"]
# **To audit another detector**, add its shifts to `sources`. `AlarmSource?` says how they can be counted.

# %% tags=["audit"]
sources = {
    SCREEN: AlarmSource(raised, "events"),
    "Screen, per substation": AlarmSource(raised, "legs"),
    **{f"Screen, budget {each}": screen_at(each) for each in sorted({*params.screen_budgets, bars.screen_budget})},
    "Logistic score": logistic_score(params.logistic_budget),
    "Pair alarm": AlarmSource(
        pair_alarm(study, lsc.measure_steps(steps.residual, expected, window=PAIR_WINDOW)), "steps"
    ),
}
for name, file in params.shifts_files.items():
    rows = read_shift_table(whole_study.folder / Path(file).expanduser(), whole_study)
    sources[f"Table: {name}"] = AlarmSource(lsc.shifts_from_rows(rows), "events")
pd.Series({name: len(source.shifts) for name, source in sources.items()}, name="shifts")

# %% tags=["audit"]
edges, window = closure_edges(study), params.window_hours * HOUR
moves = week_shifts(study, params.shifts, params.shift_weeks, params.seed)
counted = {way: lasting_over(study, labels.scored, least).events.id for way, least in WAYS.items()}


def against_log(alarms: pd.DataFrame, window: int = window, moves: np.ndarray = moves) -> LogEvidence:
    return LogEvidence(alarms, nearness(study, alarms, edges, moves, window))


def alarms_of(source: AlarmSource, way: str) -> pd.DataFrame:
    return source.alarms(study, lasting_over(study, labels.shifts, WAYS[way]), counted[way])


by_way = {way: {name: against_log(alarms_of(source, way)) for name, source in sources.items()} for way in WAYS}
evidence = {name: each for name, each in by_way[AS_PUBLISHED].items() if len(each.alarms)}
by_way[AS_PUBLISHED][PREDICTED].alarms

# %%
NO_COMPARISON = f"The published verdict, {params.published.verdict}, cannot be compared with anything here."
has_log, scaled = edges.stamp.between(0, len(study.times)).any(), lsc.scaled_budget(study, bars.screen_budget)
silent = [plain(name) for name in sources if name not in evidence]
show.left_out(
    f"This page uses a sample of {len(study.ids):,} of the {len(whole_study.ids):,} substations.",
    when=study is not whole_study,
)
show.left_out("Strict matches, and false alarms per matched shift: no shift is labelled.", when=not len(labels.shifts))
show.require(evidence, f"No source raises an alarm on this study. {NO_COMPARISON}", QUESTION)
show.say(
    f"Budgets are named for the published network. Scaled to this study, one of {bars.screen_budget} allows "
    f"{count(scaled, 'unexplained alarm')} in odd months.",
    when=scaled != bars.screen_budget,
)
show.say(f"No alarm is raised by: {'; '.join(silent)}.", when=silent)

# %% [markdown]
# ## What lies behind each alarm
#
# Each alarm gets the first class that applies. A *strict match* agrees with a labelled shift of over a day on both its
# start and its end. *Near a closure* means that a logged closure on the same or a neighbouring substation starts or
# ends close by. The other classes are clues only: a *balanced opposite step* next door suggests a shift that was never
# logged, while a *holiday or clock change* or a *meter fault* suggests a false alarm. A regional holiday is known only
# if the study's `holidays` key names that region.

# %%
from lsc_helpers.experiments.audit.classes import BALANCED, CALENDAR, FAULT, NEAR, STRICT, Classifier
from lsc_helpers.experiments.audit.figures import alarm_figure, class_figure, closures_in_view
from lsc_helpers.pages.shift_tables import chance_text

# %%
classify = Classifier(study, steps)


def described(name: str) -> pd.DataFrame:
    """Only the screen gives an alarm a chance of being real."""
    alarms, events = evidence[name].alarms, sources[name].shifts.events.set_index("id")
    chance = alarms.id.map(events.get("chance", {})).astype(float)
    near = evidence[name].near[:, 0]
    clues = classify.clues(alarms, near)
    said = [listing(clues.columns[row].str.lower()) or "no clue" for row in clues.to_numpy()]
    time = study.times[alarms.stamp]
    return alarms.assign(source=name, time=time, chance=chance, alarm_class=classify(alarms, near), evidence=said)


classed = pd.concat(map(described, evidence), ignore_index=True)
class_counts = pd.crosstab(classed.source, classed.alarm_class).loc[list(evidence)]
class_counts

# %%
first = class_counts.iloc[0]
show.say(
    f"{plain(first.name)}: the classes of its {count(first.sum(), 'alarm')} are "
    + listing(f"*{name.lower()}* ({amount:,})" for name, amount in first.items() if amount)
    + "."
    + (f" Strict matches are against {plain(labels.source)}." if len(labels.shifts) else "")
)
show.figure(class_figure(class_counts), "The class of each alarm, by source.", key=not (has_log and moves.size))

# %%
is_by_log = classed.alarm_class.isin([STRICT, NEAR])
# A closure in the plot would seem to explain an alarm that is too far from it.
clear = classed[
    [is_by_log[row.Index] or closures_in_view(study, row.column, row.stamp).empty for row in classed.itertuples()]
]
first_source = clear.groupby("alarm_class").source.transform("first")
ranked = clear[clear.source == first_source].sort_values("score", kind="stable")
typical = pd.DataFrame([rows.iloc[len(rows) // 2] for _, rows in ranked.groupby("alarm_class")], columns=ranked.columns)
typical[["alarm_class", "source", "substation", "time"]]

# %%
show.gallery(
    {
        f"{row.alarm_class} ({row.source})": alarm_figure(study, expected, row.column, row.stamp)
        for row in typical.itertuples()
    },
    "An alarm of each class: the one of middle strength, from the first source that has any. Only the first two "
    "classes are drawn beside a closure. The dashed line is the alarm. "
    "Logged closures that start or end in view, here or next door, are shaded.",
    "class",
)


# %%
def each_once(alarms: pd.DataFrame, *described_by: str) -> pd.DataFrame:
    """One row for an alarm, however many sources raise it, headed for the page."""
    same = alarms.groupby(["substation", "time", *described_by], sort=False, dropna=False, observed=True)
    rows = same.agg(chance=("chance", "max"), sources=("source", lambda names: "; ".join(names.unique())))
    return rows.reset_index().rename(columns=lambda name: name.replace("_", " ").capitalize())


show.table(
    each_once(classed.rename(columns={"alarm_class": "class"}), "class", "evidence"),
    "Every alarm, with all the clues that apply and the sources that raise it. Each time opens its plot.",
    {"Chance": chance_text},
)
EXPORTED = ["id", "score", "source", "substation", "time", "alarm_class", "chance", "evidence"]
show.export(classed[EXPORTED], "alarms.csv", "the same alarms, with a row and an id for each source.")

# %%
screens = classed.alarm_class[classed.source == SCREEN]
show.require(
    has_log and moves.size,
    f"That cannot be estimated without {'two weeks of readings' if has_log else 'a switching log'}. The screen raises "
    f"{count(len(screens), 'alarm')}, counted before the sizing and the decisions that give the other pages' shifts. "
    "The published tests for other evidence, such as a balanced opposite step at a neighbour, support "
    f"{screens.isin([STRICT, NEAR, BALANCED]).sum():,}. Of the rest, a holiday, a clock change or a meter fault could "
    f"explain {screens.isin([CALENDAR, FAULT]).sum():,}. {NO_COMPARISON}",
    QUESTION,
)

# %% [markdown]
# ## Nearer to the log than chance?
#
# Move all of a substation's alarms by a whole number of weeks. They keep their weekday and hour, but lose any link
# with the log. The share that still lands near a closure is what luck alone explains.

# %%
from lsc_helpers.experiments.audit.figures import chance_figure
from lsc_helpers.experiments.audit.precision import Audit


# %% tags=["audit"]
def audit(each: LogEvidence, sure: LogEvidence | None = None) -> Audit:
    return Audit(each, sure, params.resamples, params.least_months)


def figures(each: LogEvidence) -> dict:
    checked = audit(each)
    return {
        "Alarms": len(each.alarms),
        "Strict": each.alarms.strict.sum(),
        "Matched shifts": each.matched,
        "Near": checked["near_share"],
        "By chance": checked.value("chance_share"),
        "Excess": checked["excess"],
        "Corrected precision": checked["precision"],
        "False per match": checked["false_per_match"],
    }


results = pd.DataFrame(map(figures, evidence.values()), pd.Index(evidence, name="Source"))
results

# %%
shifted = {name: each.shifted_shares for name, each in evidence.items() if len(each.shifted_shares)}
show.figure(
    chance_figure({name: results.Near[name].value for name in shifted}, shifted),
    f"The share within {params.window_hours} hours of a closure's start or end, among alarms that are not strict "
    f"matches: as raised, and after each of {params.shifts:,} week shifts of {np.abs(moves).min()} to "
    f"{count(np.abs(moves).max(), 'week')}.",
    when=shifted,
)

# %% [markdown]
# ## How many are real?
#
# The published estimator counts as real the strict matches and the excess over chance. That gives a *corrected
# precision*, and the false alarms paid for each labelled shift that is matched. As published, only labelled shifts of
# over a day are matched here. All intervals on this page are 95%.

# %%
FORMATS = {**dict.fromkeys(["Near", "By chance", "Excess", "Corrected precision"], "z.0%"), "False per match": rate}
show.table(
    results,
    "The published estimator. Near, chance and excess are shares of the alarms that are not strict matches. Matched "
    f"shifts are out of {len(counted[AS_PUBLISHED]):,} labelled ones of over a day that may score a detector.",
    FORMATS,
)

# %%
theirs = pd.DataFrame.from_dict({name: dict(each) for name, each in params.published.counterparts.items()}, "index")
for column in ("precision", "false_per_match"):
    theirs[column] = [figure.estimate for figure in theirs[column]]
theirs

# %%
rates = results["False per match"][results["Matched shifts"] > 0]
series = {"This study": dict(rates), "Published": dict(theirs.false_per_match.filter(rates.index))}
show.figure(
    lsc.interval_figure(series, "False alarms per matched shift", bar=bars.most_false_per_match, log_from=0.1),
    "False alarms per matched shift of over a day, on a log scale, with the pre-registered bar dashed. The published "
    "counterparts, on NGED's readings, are a neural re-ranker at the two budgets and the same logistic score and pair "
    "alarm. A source that matches no shift has no rate.",
    key=True,
    when=len(rates),
)
headings = ["Published source", "Published alarms", "Published precision", "Published false per match"]
show.table(
    theirs.set_axis(headings, axis="columns").rename_axis("In the place of"),
    f"For reference: {plain(params.published.source)}.",
    {"Published alarms": ".1f", "Published precision": ".0%"},
)

# %% [markdown]
# ## The pre-registered prediction
#
# The bars are the published ones, and apply to the screen at the tight budget, with its alarms counted in the
# published way. The published audit matched only labelled shifts of over a day. The screen finds shorter ones too,
# so this page also counts those. That choice is post hoc, so it can overturn the verdict but never rescue it: the
# prediction is supported only if every bar is met both ways.

# %%
from lsc_helpers.pages.prose import close_calls, spec_beside
from lsc_helpers.shifts.matching import is_real

# %% tags=["audit"]
tight = {way: by_way[way][PREDICTED] for way in WAYS}
tested = pd.DataFrame(map(figures, tight.values()), list(WAYS)).assign(
    Labelled=[len(counted[way]) for way in WAYS],
    Luck=[pd.Series(each.shifted_shares).quantile(bars.above_shifts) for each in tight.values()],
)
even_precision = audit(tight[AS_PUBLISHED].where(tight[AS_PUBLISHED].alarms.month % 2 == 0))["precision"]
true_precision = {
    name: is_real(study, each.alarms, simulation.shifts, window).mean() for name, each in evidence.items() if simulation
}
tested.T


# %% tags=["audit", "verdict"]
def judged(way: str, row: pd.Series) -> list[tuple]:
    """With no shift matched there is no rate, and that bar is missed."""
    near, excess, false = row.Near, row.Excess, row["False per match"]
    return [
        (way, "Share near a closure", near, "at least", bars.least_near_share, near.value >= bars.least_near_share),
        (way, "Share against the week shifts", near, "over", row.Luck, near.value > row.Luck),
        (way, "Excess over chance", excess, "at least", bars.least_excess, excess.value >= bars.least_excess),
        (
            way,
            "False alarms per match",
            false,
            "under",
            bars.most_false_per_match,
            false.value < bars.most_false_per_match,
        ),
    ]


rows = [bar for way, row in tested.iterrows() for bar in judged(way, row)]
checks = pd.DataFrame(rows, columns=["Labels", "Figure", "Measured", "Must be", "Bar", "Met"])
checks["Bar is inside the interval"] = [
    each.low <= bar <= each.high for each, bar in zip(checks.Measured, checks.Bar, strict=True)
]
main = tested.loc[AS_PUBLISHED]
testable = main.Labelled > 0 and np.isfinite(main.Near.value)
verdict = "not tested" if not testable else "supported" if checks.Met.all() else "not supported"
verdict

# %%
spec = spec_beside([each.value for each in checks.Measured], checks.Bar, digits=3)
show.say(
    f"**The prediction is {verdict}.** The estimates meet {checks.Met.sum()} of the {len(checks)} bars. A real shift "
    "that is missing from the log spends the budget at every substation and both edges, and is then counted as that "
    "many false alarms.",
    when=testable,
)
show.left_out(
    "The verdict. It needs a labelled shift of over a day, and an alarm that is not a strict match.", when=not testable
)
show.table(
    checks,
    f"The bars for the screen at a budget of {bars.screen_budget}.",
    {"Bar": spec, "Measured": lambda each: format(each, spec).replace(" to inf", " or more")},
)

# %% tags=["verdict"]
counterpart = params.published.counterparts.get(PREDICTED)
comparison = f"The published verdict is “{params.published.verdict}”" + (
    f", with {counterpart.false_per_match:.2f} false alarms per matched shift, counted in the same way. That was"
    " another detector, a neural re-ranker, on NGED's readings."
    if counterpart
    else ", at another budget."
)
misses = [
    f"With labels {'of over a day' if way == AS_PUBLISHED else 'of any length'} it misses the bar on "
    f"{listing(rows.Figure.str.lower())}."
    for way, rows in checks[~checks.Met].groupby("Labels", sort=False)
]
outcome = " ".join(misses) if misses else "It meets every bar."
outcome += close_calls(zip(checks.Figure, checks.Measured, checks.Bar, strict=True))
comparison, outcome

# %% tags=["verdict"]
show.answer(
    QUESTION,
    f"At a budget of {bars.screen_budget} the screen raises {count(main.Alarms, 'alarm')}, counted per substation. "
    + (
        "The published estimator, which takes unlogged shifts for false alarms, gives a precision of "
        f"{main['Corrected precision']:.0%}. In even months, which did not set the threshold and are the cleaner "
        f"test, it gives {even_precision:.0%}. "
        if main.Alarms
        else ""
    )
    + (
        f"False alarms per matched shift of over a day: {rate(main['False per match'])}. {outcome}"
        if testable
        else "The bars need a labelled shift of over a day, and an alarm that is not a strict match."
    )
    + (
        f" By the simulator's truth, {percent(true_precision.get(PREDICTED, np.nan))} of these alarms lie within "
        f"{params.window_hours} hours of a real transfer's start or end."
        if PREDICTED in true_precision
        else ""
    ),
    verdict.capitalize(),
    {"supported": "yes", "not supported": "no"}.get(verdict, "unclear"),
    published=comparison,
    agrees=counterpart.false_per_match.agrees_with(main["False per match"]) if testable and counterpart else None,
    compared="false alarms per matched shift",
)
show.headlines(
    {
        f"alarms at a budget of {bars.screen_budget}": f"{main.Alarms:,}",
        "real in even months, by the published estimator": percent(even_precision.value),
        "false alarms per matched shift": beside(main["False per match"].value, bars.most_false_per_match),
    }
)

# %% [markdown]
# ## Does it hold up?
#
# The window, the week shifts and the months are all choices. The budgets were set on odd months, by counting alarms
# that the log does not explain, so even months are the cleaner test.

# %%
season_moves = week_shifts(study, params.shifts, params.same_season_weeks, params.seed)


def variants(name: str) -> dict[str, LogEvidence]:
    each, alarms = evidence[name], evidence[name].alarms
    return {
        "As above": each,
        **{f"Within {hours} hours": against_log(alarms, hours * HOUR) for hours in params.other_window_hours},
        "Keeping the season": against_log(alarms, moves=season_moves),
        "Odd months": each.where(alarms.month % 2 == 1),
        "Even months": each.where(alarms.month % 2 == 0),
        "Labels of any length": by_way[ANY_LENGTH][name],
    }


robustness = pd.DataFrame(
    {"Source": name, "Variant": variant, **figures(each)}
    for name in evidence
    for variant, each in variants(name).items()
)
focus = PREDICTED if PREDICTED in evidence else next(iter(evidence))
show.table(
    robustness[robustness.Source == focus].drop(columns=["Source", "Strict"]),
    f"{plain(focus)}: the same audit under other choices.",
    FORMATS,
)
show.export(robustness, "robustness.csv", "the same table for every source.")

# %% [markdown]
# ## Substation by substation
#
# One noisy meter can supply most of a network's false alarms, and one busy pair most of its real ones.

# %%
from lsc_helpers.figures.readings import substation_labels


# %%
def substation_row(name: str, substation: str) -> dict:
    here = evidence[name].alarms.substation == substation
    alone, without = audit(evidence[name].where(here)), audit(evidence[name].where(~here))
    return {
        **{"Source": name, "Substation": substation, "Alarms": here.sum()},
        **{"Excess": alone["excess"], "Corrected precision": alone["precision"]},
        "Excess without it": without.value("excess"),
        "False per match without it": without.value("false_per_match"),
    }


by_substation = pd.DataFrame(
    substation_row(name, substation)
    for name, each in evidence.items()
    for substation in each.alarms.substation.unique()
)
sites = by_substation[by_substation.Source == focus].drop(columns="Source")
sites.describe()

# %%
excesses, rates, most = (
    sites["Excess without it"].dropna(),
    sites["False per match without it"].dropna(),
    bars.most_false_per_match,
)
show.say(
    f"{plain(focus)}: the excess is clearly above zero at {sum(each.low > 0 for each in sites.Excess)} of the "
    f"{count(len(sites), 'substation')} with alarms."
    + (
        f" Leaving out one at a time keeps it between {percent(excesses.min())} and {percent(excesses.max())}."
        if len(excesses)
        else ""
    )
    + (
        f" False alarms per matched shift stay between {beside(rates.min(), most)} and {beside(rates.max(), most)}, "
        f"and are under the bar of {most:g} in {(rates < most).sum()} of those {len(rates)} cases."
        if len(rates)
        else ""
    )
)
names = substation_labels(study)
precisions = {f"{names[row.Substation]} ({row.Alarms})": row["Corrected precision"] for _, row in sites.iterrows()}
show.figure(
    lsc.interval_figure(
        {focus: dict(sorted(precisions.items(), key=lambda pair: -pair[1].value))}, "Corrected precision", ".0%"
    ),
    f"{plain(focus)}: corrected precision at each substation, with its number of alarms. Those with alarms in fewer "
    f"than {params.least_months} months get no interval, and the others' are rough.",
)
show.table(
    sites,
    f"{plain(focus)}: each substation alone, and the rest of the network without it.",
    FORMATS | {"Excess without it": "z.0%", "False per match without it": lambda each: beside(each, most)},
)
show.export(by_substation, "by_substation.csv", "the same table for every source.")

# %% [markdown]
# ## Alarms to review
#
# An alarm near a closure that matches no labelled shift of any length is either luck, or a real shift whose label is
# missing or has other times. Someone who knows the network can tell which.

# %%
from lsc_helpers.evaluation.chance import review_list


# %%
def to_review(name: str) -> pd.DataFrame:
    each, chances = by_way[ANY_LENGTH][name], sources[name].shifts.events.set_index("id").get("chance", {})
    listed = review_list(study, each.alarms[each.near[:, 0] & ~each.alarms.strict], edges)
    return listed.assign(source=name, chance=listed.id.map(chances).astype(float))


review = pd.concat(map(to_review, evidence), ignore_index=True)
show.table(
    each_once(review, "closure", "closed", "opened", "hours_apart"),
    "The alarms to review, each with the nearest closure. The first source's strongest come first.",
    {"Hours apart": ".1f", "Chance": chance_text},
)
show.export(review, "review.csv", "the same alarms, with their ids and each closure's sides.")

# %% [markdown]
# ## Is the estimator right?
#
# There are two reasons to expect it to read low. It takes the chance share off *all* the alarms that are not strict,
# although only the false ones can be near a closure by luck. And a real shift that was never logged counts as false.
#
# A **rescaled** estimator, which is post hoc, repairs both. It takes some alarms to be *sure* without the log: those
# where the screen sees load leave one substation and arrive at another. The share of those that the log explains
# shows how complete the log is, and a source's estimate is divided by that share. That would assume the answer for the
# screen's own alarms, so only the other sources are rescaled.

# %%
from lsc_helpers.experiments.audit.checks import random_excesses
from lsc_helpers.shifts.tables import TRANSFER

# %% tags=["audit"]
excesses = random_excesses(study, 100, params.random_draws, params.shifts, params.shift_weeks, window, params.resamples)
covers_zero = pd.Series([each.low <= 0 <= each.high for each in excesses])
covers_zero.mean()

# %% tags=["audit"]
sure_source = AlarmSource(raised.where(raised.events.kind == TRANSFER), "legs")
sure = against_log(alarms_of(sure_source, AS_PUBLISHED))
sure = sure.where(np.full(len(sure.alarms), sure.alarms.month.nunique() >= params.least_months))
independent = [name for name in evidence if not sources[name].shifts.events.id.isin(sure_source.shifts.events.id).any()]
rescaled = {name: audit(evidence[name], sure)["rescaled"] for name in independent}
rescaled

# %%
log_share = audit(sure, sure)["log_share"]
show.say(
    f"First, a check that needs no truth. Of {count(len(covers_zero), 'set')} of 100 alarms thrown at random, "
    f"{percent(covers_zero.mean(), 1)} give an excess whose interval covers zero, where 95% should. "
    + (
        f"If the {len(sure_source.shifts)} sure events among the screen's {len(raised)} are all real, the log holds "
        f"{log_share:.0%} of such shifts."
        if log_share.value > 0
        else f"The rescaled estimator needs sure alarms in {params.least_months} months or more, and nearer to the log "
        "than chance. This study does not have them."
    )
)
estimators = {
    "Corrected, as published": dict(results["Corrected precision"]),
    "Rescaled": {name: each for name, each in rescaled.items() if np.isfinite(each.value)},
    "True (simulated)": {name: lsc.Estimate(value, np.nan, np.nan) for name, value in true_precision.items()},
}
show.figure(
    lsc.interval_figure(
        {name: rows for name, rows in estimators.items() if rows}, "Share of alarms that are real", ".0%"
    ),
    "Precision by each estimator."
    + (
        f" Truly real means that a simulated transfer on the alarm's substation starts or ends within "
        f"{params.window_hours} hours."
        if simulation
        else ""
    ),
    key=not results["Matched shifts"].any(),
)
show.require(
    simulation and len(simulation.shifts),
    "The comparison with the truth, which needs a simulated study with transfers. The demo report has it.",
)

# %% [markdown]
# ### Against the simulator's truth
#
# This network is simulated, so every transfer is known. Its log is first completed, and then operations are dropped
# from it at random, along with their labels.

# %%
from lsc_helpers.experiments.audit.checks import thinned_log_estimates
from lsc_helpers.experiments.audit.figures import calibration_figure

# %% tags=["audit"]
thinned = thinned_log_estimates(
    study,
    simulation.shifts,
    sources,
    sure_source,
    params.missing_shares,
    params.thinning_draws,
    moves,
    window,
    params.resamples,
)
thinned = thinned[(thinned.estimator == "Published") | thinned.source.isin(independent)]
accuracy = thinned.groupby(["estimator", "missing"]).agg(
    Bias=("error", "mean"), Error=("error", lambda errors: errors.abs().mean()), Coverage=("covers", "mean")
)
accuracy


# %%
def bias_text(estimator: str, rows: pd.DataFrame) -> str:
    fullest, thinnest = rows.iloc[0], rows.iloc[-1]
    leaning = "reads low" if rows.Bias.mean() < -0.05 else "reads high" if rows.Bias.mean() > 0.05 else "is close"
    return (
        f"**The {estimator.lower()} estimator {leaning}.** Its mean error is {100 * fullest.Bias:+z.0f} points with "
        f"{fullest.name[1]:.0%} of the log missing and {100 * thinnest.Bias:+z.0f} with {thinnest.name[1]:.0%}. "
        f"Its intervals cover the truth in {fullest.Coverage:.0%} and {thinnest.Coverage:.0%} of cases."
    )


show.say("\n\n".join(bias_text(*group) for group in accuracy.groupby("estimator")))
show.figure(
    calibration_figure(thinned),
    "Estimated against true precision. Each column of dots is one source, and dots shrink as the log thins.",
)
show.table(
    accuracy.rename(columns={"Error": "Mean size of error"}).rename_axis(["Estimator", "Log missing"]),
    f"Over each estimator's sources and up to {params.thinning_draws} thinned logs. All come from one network, so "
    "coverage is only a rough guide.",
    {"Log missing": ".1%", "Bias": "+.1%", "Mean size of error": ".1%", "Coverage": ".0%"},
)

# %% [markdown] tags=["always"]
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
# - Only the holidays of the study's `holidays` key are known. A country without a region has no regional ones.
# - Labels made from the log share its gaps, and a labeller's mistakes pass into the strict matches.
# - The rescaled estimator assumes that the sure alarms are all real, and that they are logged as often as other
#   shifts. It reads high if some are false.
# - A fixed budget forces false alarms on any detector, however good, so those rows say little about the default.
# - The budgets' thresholds are set on the same readings, with the log. The screen's default threshold uses neither.
