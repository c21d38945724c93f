# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Labeller gate
#
# A switching log says when a switch was closed, but not whether any load moved. Something has to read the power
# around each entry and say what happened, and nobody knows the right answers to mark it against. So we make some up.
# We add a known transfer to some quiet weeks and nothing to others, give each the log times of an operation, and see
# whether a labeller can tell them apart. Its labels of the log are trusted only if it passes this gate. The page
# repeats Open Climate Fix's experiment 41 for NGED, and adds a labeller of our own.

# %% tags=["parameters"]
# params/03_labeller_gate.yml has the parameters. To change one for this run, set it here by name.
study_file = None
overrides = {}

# %%
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from plotly.graph_objects import Figure

import lsc_helpers as lsc
from lsc_helpers import DAY, WEEK, PublishedFigure, beside, count, listing, percent, plain, show

# %%
QUESTION = "Can a labeller tell, from the readings and the log, when load really moved?"
params = lsc.load_parameters("03_labeller_gate", globals())
whole_study = lsc.load_study(study_file)
show.context(whole_study, params)

# %% [markdown]
# ## The cards
#
# A labeller sees one card at a time: an operation's log times, its two sides, and the readings there and next door.
# Every test card takes an operation's times and sides and moves them by whole weeks to a quiet spell. An injected
# card then gets a transfer, and a placebo gets nothing. On a jittered card the transfer is 1 to 3 hours off the log.
# An alarm card is a harder placebo: nothing is added, but its times are those of an unexplained alarm.

# %% [markdown] tags=["working"]
# The cells tagged `labels` make the labelled set. Notebooks 02 and 04 and the benchmark run them too, so they show
# nothing themselves, and use no name from an untagged cell below this one.

# %%
from lsc_helpers.experiments.labelling import gate
from lsc_helpers.experiments.labelling.deck import deal_deck
from lsc_helpers.experiments.labelling.known_cards import LEAST_LOGGED_OPERATIONS

# %% tags=["labels"]
study = lsc.sample_substations(whole_study, params.most_substations)
deck = deal_deck(study, params.cards, params.seed)
truth = gate.truth_table(study, deck.test).set_axis(range(1, len(deck.test) + 1))
truth.kind.value_counts()

# %%
show.require(
    (truth.kind == "placebo").any() and len(gate.large_and_long(truth)),
    "This record has too few quiet weeks with readings to make placebos and large, long transfers, so no labeller "
    f"could be tested. The published verdict, {params.published.verdict}, cannot be compared with anything here.",
    QUESTION,
)

# %%
planned = [known for known in deck.test if known.kind in ("injected", "placebo", "jittered")]
kinds, weeks = truth.kind.value_counts(), len({known.card.start // WEEK for known in planned})
has_log = deck.from_log
dealt, wanted = (truth.kind != "alarm").sum(), sum(params.cards.test.counts.values())
lack = "no switching log" if study.closures is None else f"fewer than {LEAST_LOGGED_OPERATIONS} usable operations"
show.left_out(
    f"This page uses a linked sample of {len(study.ids)} of the {len(whole_study.ids):,} substations.",
    when=study is not whole_study,
)
show.say(
    f"**This study has {lack}, so the cards borrow from invented operations**, with the published log's mix of "
    "durations, mostly in working hours. A spell counts as quiet although load may really have moved in it.",
    when=not has_log,
)
show.say(
    f"The planned test set has {kinds.get('injected', 0)} injected cards, {count(kinds['placebo'], 'placebo')} and "
    f"{kinds.get('jittered', 0)} jittered cards, which start in {count(weeks, 'distinct week')}. Another "
    f"{kinds.get('large', 0)} are **large and long**: 25% or more of the receiving load, for 6 hours or more. Where no "
    "receiver is metered, the receiving load is taken as half the donor's."
)
show.left_out(f"The record has quiet spells for only {dealt} of the {wanted} test cards.", when=dealt < wanted)

# %% [markdown]
# ### Do the cards give themselves away?
#
# The published experiment had to throw its first test set out, because the minutes of the log time, the hour of the
# day and whether side B had a meter all hinted at the answer. We look for such leakage with a classifier that sees
# everything about a card except the power.

# %%
from lsc_helpers.experiments.labelling.cards import Card, Label, real_cards
from lsc_helpers.experiments.labelling.leakage import Separation, card_metadata, separation

# %%
metadata = card_metadata(study, [known.card for known in planned])
is_placebo = np.array([known.kind == "placebo" for known in planned])
leakage = separation(metadata[~is_placebo], metadata[is_placebo])
metadata.groupby(is_placebo).mean().rename({True: "placebo", False: "injected"}).T


# %%
def separation_text(result: Separation, sets: str, warning: str) -> str:
    if np.isnan(result.auc):
        return f"There are too few operations to try to tell {sets}."
    chance = "under 0.001" if result.p_value < 0.001 else beside(result.p_value, params.leakage_level, ".3f")
    area = f"Its area under the ROC curve is {result.auc:.2f}, where guessing gives 0.50 (p-value {chance})."
    if result.p_value < params.leakage_level:
        return f"**The classifier tells {sets}, so {warning}.** {area} The plainest difference is in “{result.column}”."
    return f"**The classifier does not tell {sets} at the level set, p < {params.leakage_level:g}.** {area}"


show.say(separation_text(leakage, "injected cards from placebos", "the gate may be too easy"))

# %% tags=["labels"]
logged = real_cards(study)
len(logged)

# %%
logged_metadata = card_metadata(study, logged)
likeness = separation(logged_metadata, metadata)
likeness

# %% [markdown]
# ## The labellers
#
# - **The naive labeller** says that load moved if a side reads a tenth less than it did a week before. It shows that
#   the gate can be failed.
# - **The rules** are the published ones, unchanged. A side must step at the close, and step back at the open, by more
#   than it does at that time on nearly all quiet days.
# - **The learned labeller** is ours. It measures each edge against what the substation's own recent past predicts,
#   adds up the odds of a transfer over every donor, size and pair of times near the log, and weighs those with a small
#   model trained on cards from other weeks than the test cards. A second model, trained on those weeks' alarms, asks
#   whether the substation makes such steps by itself. It costs no tokens.
# - **The language model** reads ten cards at a time with a written brief. It sends readings to a paid service or to
#   a server of your own, so it runs only when asked.

# %% [markdown] tags=["working"]
# **To add a labeller**, copy `naive` and list it in `labellers`. A labeller turns a list of cards into as many labels,
# and every table below picks it up. Read power through `card.window`, since an injected transfer is on the card and
# not in the study. `Card?` and `Label?` say what each holds.

# %%
from lsc_helpers.experiments.labelling.known_cards import KnownCard
from lsc_helpers.experiments.labelling.language_model import Reading, read_cards, second_reading_sample
from lsc_helpers.experiments.labelling.learned import train_labeller
from lsc_helpers.experiments.labelling.rules import rules_labels

# %% tags=["labels", "verdict"]
RULES, LEARNED, LANGUAGE_MODEL = "rules", "learned", "language-model"
Labeller = Callable[[Sequence[Card]], list[Label]]


# %% tags=["labels"]
def naive(card: Card) -> Label:
    # A week either side of the logged closure, with a column for each side and then for each neighbour.
    readings = pd.DataFrame(card.window(study.power.to_numpy(), margin=WEEK), columns=card.columns)[list(card.sides)]
    during, week_before = readings[WEEK : WEEK + card.stamps].mean(), readings[: min(card.stamps, WEEK)].mean()
    lost = (week_before - during).dropna()
    if lost.empty:
        return Label("unassessable")
    donor = lost.idxmax()
    if lost[donor] <= 0.1 * abs(week_before[donor]):
        return Label("not_visible")
    receivers = {side: 1.0 for side in card.sides if side != donor}
    times = {"start": card.start, "end": card.end}
    return Label("one_sided", **times, donor=donor, receivers=receivers, moved_mw=(np.nan, lost[donor], np.nan))


[naive(known.card) for known in deck.test[:3]]


# %% tags=["labels"]
def read(cards: Sequence[Card], labeller: int = 1) -> Reading:
    """Replies are kept, so no card is paid for twice."""
    return read_cards(study, params.hindsight.quantiles(study), cards, params.language_model, labeller)


labellers = {
    "naive": lambda cards: [naive(card) for card in cards],
    RULES: partial(rules_labels, study),
    LEARNED: train_labeller(study, deck.training, params.training_placebo_rate, params.alarm_margin),
    LANGUAGE_MODEL: params.language_model.run and (lambda cards: read(cards).labels),
}
labellers = {name: labeller for name, labeller in labellers.items() if labeller}
# A labeller that can answer the same card in two ways needs a second reader, for kappa.
second_readers = {LANGUAGE_MODEL: lambda cards: read(cards, labeller=2).labels}
list(labellers)


# %% tags=["labels"]
def sit(labeller: Labeller, known: Sequence[KnownCard]) -> pd.DataFrame:
    """The labeller sees the cards alone. The truth joins its answers afterwards."""
    return gate.marked(study, known, labeller([each.card for each in known]))


answers = {name: sit(labeller, deck.test) for name, labeller in labellers.items()}
pd.concat({name: pd.crosstab(rows.kind, rows.answer) for name, rows in answers.items()}).fillna(0).astype(int)


# %% tags=["labels"]
def reread(name: str) -> pd.DataFrame:
    """The cards first called visible or with low confidence, and a random quarter of the rest."""
    first = answers[name].iloc[second_reading_sample(answers[name], params.seed)]
    again = sit(second_readers[name], [deck.test[card - 1] for card in first.index])
    return first.join(again[["answer", "visible"]].add_suffix("_again").set_axis(first.index))


rereadings = {name: reread(name) for name in labellers if name in second_readers}
{name: pd.crosstab(both.answer, both.answer_again) for name, both in rereadings.items()}


# %%
def language_model_text() -> str:
    if LANGUAGE_MODEL not in labellers:
        return "The language model has not been run here, so there is no kappa. `language_model.run` turns it on."
    reading, both = read([known.card for known in deck.test]), rereadings[LANGUAGE_MODEL]
    return (
        f"The language model was {plain(params.language_model.model)}. It used {reading.tokens:,.0f} tokens on the "
        f"test cards, or {reading.tokens / len(deck.test):,.0f} a card (published: "
        f"{params.published.tokens_per_card:,.0f}). It gave no usable answer for {count(reading.failed, 'card')}, "
        f"which count as unassessable. A second labeller read {count(len(both), 'card')} again. On visible against "
        f"not, their kappa is {gate.kappa(both.visible, both.visible_again):.2f}."
    )


show.say(language_model_text())
show.left_out("The learned labeller: the record gives too few cards to train it on.", when=LEARNED not in labellers)

# %% [markdown]
# ## The gate
#
# The bars were fixed before any card was scored. A labeller that meets them all is **supported**, and one that misses
# only recall is **partly supported**. The published experiment waived the bar on naming receivers after seeing the
# results. We keep it, and add that the receivers named must be right.

# %%
from lsc_helpers.pages.prose import close_calls, heading, spec_beside

# %% tags=["labels", "verdict"]
CHECKS = {
    "placebo_visible": "Placebos labelled visible",
    "placebo_conserved": "Placebos labelled conserved",
    "recall_planned": "Recall on the planned cards",
    "recall": "Recall of large, long transfers",
    "onset": "Onset within 1 hour",
    "end": "End within 2 hours or 10%",
    "mw_error": "Median relative MW error",
    "receivers_named": "Main receivers named",
    "receivers_right": "Named receivers right",
    "jittered": "Jittered: true onset chosen",
    "event_f1": "Event F1",
    "kappa": "Kappa of two labellers",
}
UPPER_LIMITS = ["placebo_visible", "placebo_conserved", "mw_error"]
VERDICTS = ("supported", "partly supported", "not supported", "not measurable")


def share(hits: pd.Series) -> lsc.Estimate:
    return lsc.wilson(hits.sum(), len(hits))


def tally(hits: pd.Series) -> str:
    return f"{hits.sum()} of {len(hits)}"


def estimates(rows: pd.DataFrame) -> pd.Series:
    return pd.Series(map(lsc.Estimate, rows.value, rows.low, rows.high), rows.index, object)


# %% tags=["labels", "verdict"]
measured = {name: gate.measure(rows) for name, rows in answers.items()}
for name, both in rereadings.items():
    measured[name].loc["kappa", ["value", "low", "high"]] = gate.kappa(both.answer, both.answer_again)
limits = pd.Series(dict(params.bars, recall_planned=params.bars.recall, event_f1=measured[RULES].value["event_f1"]))
values = pd.DataFrame({name: rows.value for name, rows in measured.items()}).reindex(CHECKS)
values.assign(bar=limits)

# %% tags=["labels", "verdict"]
missed = values.lt(limits, axis="index").loc[values.index]
missed.loc[UPPER_LIMITS] = values.gt(limits, axis="index").loc[UPPER_LIMITS]
# Finding none of the cards that are off their logged times is no way to pass that check.
for name, rows in answers.items():
    missed.loc["jittered", name] |= (rows.kind == "jittered").any() and np.isnan(values[name]["jittered"])
missed


# %% tags=["labels", "verdict"]
def verdict(name: str) -> str:
    """A check with no card to judge fails nothing, unless it is the placebos or recall, or nothing was found."""
    misses = set(missed.index[missed[name]])
    if values[name][["placebo_visible", "recall"]].isna().any():
        return "not measurable"
    if misses - {"recall_planned", "recall"} or np.isnan(values[name]["onset"]):
        return "not supported"
    return "partly supported" if misses else "supported"


verdicts = pd.Series({name: verdict(name) for name in answers})
best = min(answers, key=lambda name: (VERDICTS.index(verdicts[name]), -values[name]["event_f1"]))
verdicts, best

# %%
ours = pd.DataFrame({heading(name): estimates(rows) for name, rows in measured.items()}).reindex(CHECKS)
checks = pd.DataFrame({"Check": CHECKS, "Must be": "at least"})
checks.loc[UPPER_LIMITS, "Must be"] = "at most"
checks = checks.assign(Bar=limits).join(ours.dropna(how="all"), how="inner")
spec = spec_beside(values.to_numpy().ravel(), limits[values.index].repeat(len(answers)))
show.table(
    checks.join(pd.DataFrame(params.published.checks).add_prefix("Published ")),
    f"The gate, with 95% intervals. Event F1's bar is the rules' own. Published: {plain(params.published.source)}.",
    dict.fromkeys(["Bar", *ours], spec),
)


# %%
def verdict_line(name: str) -> str:
    judged = ~missed[name][values[name].notna() | missed[name]]
    misses = [f"“{CHECKS[check]}”" for check in judged.index[~judged]]
    line = f"- The {plain(name)} labeller meets {tally(judged)} bars, and is **{verdicts[name]}**."
    return line + (f" It misses {listing(misses)}." if misses else "")


show.say("\n".join(map(verdict_line, answers)))

# %% [markdown]
# ### Card by card
#
# Excess is the reading less the median at that time of the week in the four weeks either side. An MVA meter's summer
# middays are left out.

# %%
from lsc_helpers.experiments.labelling.excess import Excess
from lsc_helpers.experiments.labelling.figures import card_figure
from lsc_helpers.figures.readings import substation_labels

# %%
top = answers[best]
cases = {
    "large, with a metered receiver": top.large & top.metered_receiver,
    "large, where only the donor steps": top.large & ~top.metered_receiver,
    "three metered receivers": top.true_receivers.map(len) == 3,
    "jittered": top.kind == "jittered",
    "placebo": top.kind == "placebo",
    "at an alarm, where load may really have moved": top.kind == "alarm",
    f"missed by the {best} labeller": top.true_mw.notna() & ~top.visible,
    f"nothing added, but seen by the {best} labeller": (top.kind == "placebo") & top.visible,
}
fits_a_plot = top.opened - top.closed <= pd.Timedelta(days=4)
examples = {card: case for case, rows in cases.items() for card in top.index[rows & fits_a_plot][:2]}
top.loc[list(examples)].assign(case=examples)


# %%
def truth_and_answers(card: int) -> pd.DataFrame:
    held = (
        truth.loc[card].filter(like="true_").rename(lambda name: name.removeprefix("true_")).rename({"mw": "moved_mw"})
    )
    injected = pd.notna(held.moved_mw)
    told = {"Truth": {**held, "visible": injected, "answer": "injected" if injected else "nothing added"}}
    return pd.DataFrame.from_dict(told | {name: dict(rows.loc[card]) for name, rows in answers.items()}, "index")


excess = Excess(study)
show.gallery(
    {
        f"Card {card}: {case}": card_figure(study, excess.of(deck.test[card - 1].card), truth_and_answers(card))
        for card, case in examples.items()
    },
    "Cards of each kind. The logged times are shaded, and the sides' lines are darker than their neighbours'. Under "
    "them are the truth and each labeller's answer, with a bar from its start to its end.",
    "card",
)

# %%
HEADINGS = {
    **{"card": "Card", "kind": "Card type", "labeller": "Labeller", "answer": "Answer"},
    **{"true_donor": "True donor", "donor": "Donor", "true_receivers": "True receivers", "receivers": "Receivers"},
    **{"true_mw": "True MW", "moved_mw": "MW", "true_start": "True start", "start": "Start"},
    **{"true_end": "True end", "end": "End"},
}
side_by_side = pd.concat(answers, names=["labeller"]).reset_index().sort_values("card", kind="stable")
side_by_side.loc[~side_by_side.visible, ["donor", "receivers"]] = None
names = substation_labels(study)
side_by_side["answer"] = side_by_side.answer.str.replace("_", " ")
side_by_side["true_donor"] = side_by_side.true_donor.map(names)
side_by_side["true_receivers"] = [", ".join(names[list(ids)]) or "unmetered" for ids in side_by_side.true_receivers]
side_by_side.loc[side_by_side.true_mw.isna(), ["true_donor", "true_receivers"]] = None
side_by_side = side_by_side.sort_values("card", key=lambda cards: ~cards.isin(examples), kind="stable")
places = {card: f"#card-{place}" for place, card in enumerate(examples, start=1)}
show.table(
    side_by_side[list(HEADINGS)].rename(columns=HEADINGS),
    "Every answer on the test cards, beside what was injected. The cards plotted above come first.",
    links={"Card": [places.get(card) for card in side_by_side.card]},
    plots=False,
)

# %% [markdown]
# ### Which transfers are found?
#
# A transfer to a metered receiver shows twice, once as a fall and once as a rise. One that goes to a substation with
# no meter shows only at the donor.

# %%
RECEIVERS = {"All": [True, False], "Metered receiver": [True], "Only the donor steps": [False]}


def with_receivers(rows: pd.DataFrame, which: str) -> pd.DataFrame:
    return rows[rows.metered_receiver.isin(RECEIVERS[which])]


recalls = {
    heading(name): {which: share(with_receivers(gate.large_and_long(rows), which).visible) for which in RECEIVERS}
    for name, rows in answers.items()
}
for name, found in params.published.found.items():
    recalls[f"Published {name}"] = {which: lsc.wilson(*counts) for which, counts in found.items()}
pd.DataFrame(recalls).map("{:.2f}".format)

# %%
show.figure(
    lsc.interval_figure(recalls, "Large, long transfers found", ".0%", params.bars.recall),
    "Recall of large, long transfers, with 95% Wilson intervals. The dashed line is the bar. The published results are "
    "on other readings, so they are references and not rivals. The rules, which ran on both, are the yardstick for "
    "whether these cards are as hard as the published ones.",
    key=True,
)


# %%
def band_figure(which: str) -> Figure:
    bands = {name: estimates(gate.band_recall(with_receivers(rows, which))) for name, rows in answers.items()}
    series = {heading(name): {"\n".join(band): each for band, each in rows.items()} for name, rows in bands.items()}
    return lsc.interval_figure(series, "Transfers found", ".0%", params.bars.recall)


show.gallery(
    {which: band_figure(which) for which in RECEIVERS},
    "Recall by share of the receiving load and by duration. The menu splits it by whether a receiver is metered.",
    "bands",
)

# %% tags=["labels"]
bands = gate.band_recall(answers[best])
passed = verdicts[best] in ("supported", "partly supported")
bands["trusted"] = passed & (bands.value >= params.bars.recall) & (bands.total >= params.least_cards_in_band)
bands

# %%
dont_care = "; ".join(f"{size}, lasting {duration}" for size, duration in bands.index[~bands.trusted])
show.say(
    f"A don't-care band is one where the best labeller, here the {plain(best)} one, misses the bar on recall or had "
    f"fewer than {params.least_cards_in_band} cards. Its labels there never score a detector. "
    + (f"Those bands are: {dont_care or 'none'}." if passed else "It failed the gate, so no band is trusted.")
)

# %% [markdown]
# ### Which receivers are named?
#
# A main receiver gained 30% or more of the moved load. On these cards the other logged side always gets some of the
# load, so naming it is easy. The receivers that the log does not mention are the harder test.


# %%
def named_by_group(rows: pd.DataFrame) -> dict[str, lsc.Estimate]:
    found = rows[(rows.kind == "injected") & rows.visible]
    main = gate.each_receiver(found, "main_receivers", among="receivers")
    in_log = gate.each_receiver(found, "main_receivers", among="sides").is_among
    groups = {
        **{count(number, "metered receiver"): main.true_receivers.map(len) == number for number in (1, 2, 3)},
        **{f"{unit} meter": main.receiver.map(study.substations.unit) == unit for unit in ("MVA", "MW")},
        **{"Called conserved": main.answer == "conserved", "Called one-sided": main.answer == "one_sided"},
        **{"A logged side": in_log, "Not in the log": ~in_log},
    }
    return {group: share(main.is_among[chosen.to_numpy()]) for group, chosen in groups.items()}


named = pd.DataFrame({heading(name): named_by_group(rows) for name, rows in answers.items()})
named["Published Sonnet"] = pd.Series({group: lsc.wilson(*hits) for group, hits in params.published.receivers.items()})
show.table(
    named.rename_axis("Main receivers"),
    "The share of main receivers named, on the injected cards that each labeller found: by the transfer's count of "
    "metered receivers, by the receiver's meter, by the answer, and by whether the log names it.",
)

# %% [markdown]
# ## Placebos timed at alarms
#
# A quiet week is an easy placebo. An alarm picks out the hours in which a substation looks most as if load had moved,
# so a labeller that merely detects steps will agree with it. Each alarm is dealt twice: with side B unmetered, where
# nothing can contradict the step, and with a neighbour as side B. This test is post hoc, and no bar rests on it.

# %% tags=["harder"]
# The learned labeller without its second model shows what that model gains, and what it costs.
compared = dict(answers)
for name in labellers.keys() & {LEARNED}:
    compared[f"{name}, not trained on alarms"] = sit(replace(labellers[name], unlike_alarms=None), deck.test)
list(compared)


# %%
def seen_at_alarms(rows: pd.DataFrame) -> dict[str, lsc.Estimate]:
    alarms = rows[rows.kind == "alarm"]
    alone = alarms.sides.map(len) == 1
    return {
        "Alarm cards labelled visible": share(alarms.visible),
        "Those with side B unmetered": share(alarms.visible[alone]),
        "Those with a neighbour as side B": share(alarms.visible[~alone]),
        CHECKS["recall"]: share(gate.large_and_long(rows).visible),
    }


at_alarms = pd.DataFrame({heading(name): seen_at_alarms(rows) for name, rows in compared.items()})
show.table(
    at_alarms.rename_axis("Share"),
    f"{count(kinds.get('alarm', 0), 'card')} at alarms of the single-series detector that the log does not explain. "
    f"The published labeller called {lsc.wilson(*params.published.alarms):.0%} of such alarms visible. Some are real "
    "transfers that were never logged, there and here.",
    dict.fromkeys(at_alarms, lambda each: beside(each, params.bars.recall, ".1%")),
)
show.left_out(
    "The learned labeller's second model. The training weeks hold too few alarms, so it takes more of them for "
    "transfers than it would on a larger study.",
    when=LEARNED in labellers and labellers[LEARNED].unlike_alarms is None,
)

# %% [markdown]
# ## Has it only learned our injector?
#
# The learned labeller trains on transfers made by the same code as the test cards, which flatters it. So it also reads
# cards with a daily shape that it never trained on, whose edges ramp more slowly than any that it saw. The language
# model trained on none, and is spared their cost.

# %% tags=["harder"]
others = {
    name: sit(each, deck.unfamiliar + deck.development) for name, each in labellers.items() if name != LANGUAGE_MODEL
}
unfamiliar = {name: rows[: len(deck.unfamiliar)] for name, rows in others.items()}
development = {name: rows[len(deck.unfamiliar) :] for name, rows in others.items()}
pd.DataFrame({name: gate.measure(rows).value for name, rows in development.items()})


# %%
def unfamiliar_column(rows: pd.DataFrame) -> dict[str, lsc.Estimate]:
    marks = estimates(gate.measure(rows))[["onset", "end", "mw_error", "receivers_named", "receivers_right"]]
    found = {which: share(with_receivers(gate.large_and_long(rows), which).visible) for which in RECEIVERS}
    return {f"Recall: {which.lower()}": each for which, each in found.items()} | dict(marks.rename(CHECKS))


odd = params.cards.unfamiliar
show.table(
    pd.DataFrame({heading(name): unfamiliar_column(rows) for name, rows in unfamiliar.items()}).rename_axis(
        "On unfamiliar cards"
    ),
    f"{count(len(deck.unfamiliar), 'card')} of 6 hours or more with an unfamiliar shape ({listing(odd.shapes)}) and "
    f"edges that ramp for {min(odd.ramps) / 2:g} to {max(odd.ramps) / 2:g} hours. Recall is of the large ones.",
)
sets = {"test": answers, "unfamiliar": unfamiliar, "development": development, "second reading": rereadings}
every_answer = pd.concat(
    {name: pd.concat(each) for name, each in sets.items() if each}, names=["set", "labeller", "card"]
)
show.export(every_answer.reset_index(), "answers.csv", "every labeller's answer on every known card, with its marks.")

# %% tags=["verdict"]
rules_recall, published_recall = estimates(measured[RULES])["recall"], lsc.wilson(*params.published.found[RULES]["All"])
alike = PublishedFigure(**published_recall._asdict()).agrees_with(rules_recall)
comparison = (
    f"The published verdict, on another labeller, is {params.published.verdict}: Sonnet found "
    f"{lsc.wilson(*params.published.found['Sonnet']['All']).value:.0%} of the large, long transfers, and "
    f"{lsc.wilson(*params.published.alarms).value:.0%} of unexplained alarms were called visible. The rules, which ran "
    "in both, have a recall of "
    f"{beside(rules_recall, params.bars.recall, '.0%')} here and {published_recall:.0%} there."
)
comparison

# %% tags=["verdict"]
top, recall, placebo_rate = answers[best], values[best]["recall"], values[best]["placebo_visible"]
outcome = {"supported": "passes the gate", "partly supported": "meets every bar but recall"}
alarm_cards = top.visible[top.kind == "alarm"]
odd_cards = gate.large_and_long(unfamiliar.get(best, top[:0])).visible
show.answer(
    QUESTION,
    f"The {plain(best)} labeller {outcome.get(verdicts[best], 'is the best here, but does not pass the gate')}. It "
    f"found {tally(gate.large_and_long(top).visible)} large, long test transfers, and saw a transfer in "
    f"{tally(top.visible[top.kind == 'placebo'])} quiet placebos"
    + (f" and in {tally(alarm_cards)} timed at alarms" if len(alarm_cards) else "")
    + "."
    + (
        f" Of large transfers with an unfamiliar shape, which no bar rests on, it found {tally(odd_cards)}."
        if len(odd_cards)
        else ""
    )
    + (
        " The test cards leaked their answers, so these figures may be too kind."
        if leakage.p_value < params.leakage_level
        else ""
    )
    + (
        " The log's own operations differ from the test cards, so these figures may not carry over."
        if likeness.p_value < params.leakage_level
        else ""
    )
    + (f" All the test cards come from just {count(weeks, 'week')}, so this is weak evidence." if weeks < 12 else "")
    + ("" if has_log else " The study has no log to speak of, so every card's log entry was invented.")
    + close_calls((CHECKS[check], each, limits[check]) for check, each in estimates(measured[best]).items()),
    verdicts[best].capitalize() + ("" if has_log else ", on an invented log"),
    {"supported": "yes", "not supported": "no"}.get(verdicts[best], "unclear"),
    published=comparison,
    agrees=alike,
    compared="the rules' recall",
)
show.headlines(
    {
        "of large, long transfers found": beside(recall, params.bars.recall, ".0%"),
        "of quiet placebos called visible": beside(placebo_rate, params.bars.placebo_visible, ".1%"),
        **({"of alarm cards called visible": percent(alarm_cards.mean(), 1)} if len(alarm_cards) else {}),
    }
)

# %% [markdown]
# ## The hindsight model
#
# The language model's cards also show what a substation would usually have read, from a model that has seen the months
# after the event as well as those before. Logged closures are left out of its training, or it would learn them as
# normal. It supports a label and never decides one, and the other labellers do not use it.

# %%
from lsc_helpers.experiments.labelling.brief import BRIEF
from lsc_helpers.experiments.labelling.card_text import card_text
from lsc_helpers.experiments.labelling.hindsight import beside_long_closures, exclusion_gains, mean_z, outside_band
from lsc_helpers.study.closures import during_closure

# %%
quantiles = params.hindsight.quantiles(study)
outside = outside_band(study, quantiles, ~during_closure(study))
show.say(
    f"**The band.** Away from closures, the share of readings outside the band from the 10th to the 90th percentile is "
    f"{outside:.1%}, where it should be 20%."
)
show.export(
    f"{BRIEF}\n## Card 1\n{card_text(study, excess, quantiles, deck.test[0].card)}",
    "example-card.txt",
    "the language model's brief, and card 1 as it would be sent, with features F1 to F7.",
)

# %%
show.require(logged, "The labelled set and the checks beside closures: no logged operation lasts 2 hours to 60 days.")

# %%
near_long = beside_long_closures(study)
show.say(
    f"**Beside long closures.** In the week either side of closures that last over 3 days, the mean z is "
    f"{mean_z(study, quantiles, near_long):.3f}, and the share outside the band is "
    f"{outside_band(study, quantiles, near_long):.1%}. A model that had learned the closures would be off zero there "
    f"(published: {params.published.mean_z_beside_closures:.3f} and "
    f"{params.published.outside_band_beside_closures:.1%})."
)

# %%
gains = exclusion_gains(
    study, quantiles, params.hindsight.quantiles, params.hindsight.substations_refitted, params.seed
)
gains = gains.dropna(subset="value")
(gained, refitted), (clearly, _) = params.published.exclusion_gains, params.published.clear_exclusion_gains
show.say(
    "**Logged against random exclusion.** Leaving out the logged closures gives a smaller error elsewhere than leaving "
    f"out as much time at random in {tally(gains.value > 0)} substations, and clearly so in {(gains.low > 0).sum()} "
    f"(published: {gained} of {refitted}, and {clearly})."
)
show.table(
    estimates(gains).to_frame("Gain, MW").rename_axis("Substation"),
    "The fall in mean absolute error, at the substations with the most time in closures.",
    {"Gain, MW": "z.3f"},
)

# %% [markdown]
# ## The labelled set
#
# A pass on test cards says little if the log's own cards look different. The published experiment left that
# comparison for later, so it comes first here, with the same classifier that looked for leakage.

# %%
from lsc_helpers.experiments.labelling.figures import labelled_set_figure
from lsc_helpers.experiments.labelling.labelled_set import labelled_set


# %%
def profile(rows: pd.DataFrame) -> dict[str, float]:
    return {
        "Cards": len(rows),
        "Median hours": rows.hours.median(),
        "Over 3 days": (rows.hours > 72).mean(),
        "Side B unmetered": 1 - rows["side B metered"].mean(),
        "MVA sides": rows["MVA sides"].mean(),
        "Closed at night": rows["closed at night"].mean(),
        "Readings missing": rows["readings missing"].mean(),
    }


show.say(separation_text(likeness, "the log's cards from the test cards", "the gate's figures may not carry over"))
profiles = pd.DataFrame([profile(logged_metadata), profile(metadata)], pd.Index(["The log", "Test cards"], name="Set"))
show.table(
    profiles,
    "The log's operations of 2 hours to 60 days, beside the planned test cards.",
    {"Median hours": ".1f", **dict.fromkeys(profiles.columns[2:], ".1%")},
)

# %% tags=["labels"]
log_labels = labellers[best](logged)
labelled = labelled_set(study, logged, log_labels, list(bands.index[bands.trusted]))
log_answers = gate.answer_table(study, logged, log_labels)
log_answers.answer.value_counts()

# %%
seen = listing(
    f"{number} {answer.replace('one_', 'one-').replace('_', ' ')}"
    for answer, number in log_answers.answer.value_counts().items()
)
show.say(
    f"The {plain(best)} labeller read {count(len(logged), 'logged operation')}, and called {seen}. That makes "
    f"{count(len(labelled), 'distinct shift')}, of which **{(~labelled.events.dont_care).sum()} may score a "
    "detector**. Any others are in a don't-care band, or smaller or shorter than any test card. "
    + (
        "The [neighbour-scores](02_neighbour_scores.html) and [audit](04_alarm_audit.html) pages use this set."
        if study.labelled_shifts is None
        else "This study has labelled shifts of its own, and the other pages use those instead."
    )
)
show.export(log_answers, "log_answers.csv", "its answer on every logged operation.")
show.require(len(labelled), "The labelled shifts, since there are none.")

# %%
shifts = labelled.rows().sort_values("moved_mw", ascending=False)
COLUMNS = {"start": "Start", "end": "End", "donor": "Donor", "receivers": "Receivers", "moved_mw": "Moved (MW)"}
COLUMNS |= {"share_of_receiving": "Share of the receiving load", "confidence": "Confidence", "dont_care": "Don't care"}
show.figure(labelled_set_figure(labelled.events), "The labelled shifts. Both axes are logarithmic.")
show.table(
    shifts[list(COLUMNS)].rename(columns=COLUMNS),
    "The labelled shifts, largest first. Each start opens its plot.",
    {"Share of the receiving load": ".0%"},
)
show.export(labelled.rows().drop(columns="score"), "labelled_set.csv", "these labels, under their closures' ids.")

# %%
simulation = lsc.load_simulation(study_file)
show.require(simulation, "Marking the labels and the alarm cards against the truth, which needs a simulated study.")

# %% [markdown]
# ### Against the simulator's truth
#
# Because this network is simulated, the labels can be marked, on transfers that were not made for the gate.

# %%
from lsc_helpers.shifts.matching import is_real

# %% tags=["truth"]
true_shifts, record_end = simulation.shifts, study.times[-1]
in_log = true_shifts.events.closure.isin([card.operation for card in logged])
label_is_true = pd.Series(lsc.is_found(true_shifts, labelled, record_end))
is_labelled = pd.Series(lsc.is_found(labelled, true_shifts.where(in_log & true_shifts.events.visible), record_end))
onsets = pd.DataFrame([{"stamp": known.card.start, "column": known.card.sides[0]} for known in deck.test], truth.index)
false_alarm = (truth.kind == "alarm") & ~is_real(study, onsets, true_shifts, DAY)
false_alarm.sum()

# %%
show.say(
    f"Of the labelled shifts, {tally(label_is_true)} match a true transfer. They include {tally(is_labelled)} logged "
    f"transfers that were sized to be visible. Of the alarm cards, {false_alarm.sum()} have no true transfer within a "
    f"day of their start. The {plain(best)} labeller called {answers[best].visible[false_alarm].sum()} of them visible."
)

# %% [markdown] tags=["always"]
# ## Method
#
# - **Weeks.** Blocks of up to eight weeks go to training and to testing in turn. A test card has no logged closure
#   within a week on any substation that its transfer would touch, and at most a fifth of their readings missing.
# - **Transfers.** A random side gives 5% to 40% of the receiving load, as a drifting share of its own. The other side
#   and up to two more neighbours gain it. Where side B has no meter, the load vanishes.
# - **Alarm cards.** The alarms are 24-hour steps over 4 noise units and 4-hour steps over 6, the published thresholds,
#   with no closure within a day of either edge. A card runs from the step to its return.
# - **Scoring.** A transfer is found if its card is labelled conserved or one-sided. Times, MW and receivers are marked
#   on the injected cards that were found. An end may be off by the larger of 2 hours and 10% of the duration. On a
#   jittered card the onset must be nearer the truth than the log. Event F1 needs the onset within 2 hours and the end
#   in tolerance. Shares have Wilson intervals; event F1 and kappa are bootstrapped.
# - **The best labeller** has the best verdict and, among equals, the highest event F1.
# - **The hindsight model departs from the published one.** It reads the season where that read the sun's position,
#   has a holiday flag and no COVID flag, and uses whatever weather the study has. By default it has five interleaved
#   folds, 20 trees and no recency weights, where that left out one month at a time, with 150 trees and a half-life of
#   six months.
#
# ## Limits
#
# - The test transfers have the published square edges, which suit a labeller that looks for sharp steps. Real edges
#   are often slower, and the unfamiliar cards are the better guide to those.
# - The learned labeller is trained on this study's cards, but its design was chosen on simulated networks, with an eye
#   on cards like the unfamiliar ones. Its model of each substation's noise is fitted to the whole record.
# - A customer who stops looks just like a transfer to an unmetered side. Rejecting more alarms loses more of those.
# - Test cards can overlap in time, and alarm cards come in pairs, so the intervals are somewhat too narrow.
# - The labelled set holds only what was logged and could be seen. A detector's recall against it overstates its recall
#   against all switching.
# - The split by metered receiver was post hoc in the published experiment. Here it was planned.
