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
# `...` keeps the value in params/03_labeller_gate.yml, which says what each means.
study_file = None
seed = ...
most_substations = ...
cards = ...
bars = ...
leakage_level = ...
training_placebo_rate = ...
hindsight = ...
language_model = ...
overrides = {}

# %%
import numpy as np
import pandas as pd

import lsc_helpers as lsc
from lsc_helpers import show
from lsc_helpers.experiments.labelling.brief import BRIEF
from lsc_helpers.experiments.labelling.card_text import card_text
from lsc_helpers.experiments.labelling.cards import real_cards
from lsc_helpers.experiments.labelling.deck import deal_deck
from lsc_helpers.experiments.labelling.excess import Excess
from lsc_helpers.experiments.labelling.figures import cards_figure, labelled_set_figure
from lsc_helpers.experiments.labelling.gate import CHECKS, UPPER_LIMITS, band_recall, large_and_long, measure
from lsc_helpers.experiments.labelling.gate_results import (
    LANGUAGE_MODEL,
    LEARNED,
    RULES,
    GateResult,
    best_result,
    run_gate,
)
from lsc_helpers.experiments.labelling.hindsight import (
    beside_long_closures,
    exclusion_gains,
    mean_z,
    outside_band,
)
from lsc_helpers.experiments.labelling.known_cards import LEAST_LOGGED_OPERATIONS, is_large_and_long
from lsc_helpers.experiments.labelling.labelled_set import LEAST_CARDS_IN_BAND, labelled_set, trusted_bands
from lsc_helpers.experiments.labelling.leakage import Separation, card_metadata, separation
from lsc_helpers.experiments.labelling.study_labels import GateParameters
from lsc_helpers.figures.shift import shift_figures
from lsc_helpers.pages.prose import count, listing, percent, plain
from lsc_helpers.study.closures import during_closure
from lsc_helpers.study.time import DAY, WEEK

params = GateParameters.load("03_labeller_gate", overrides, globals())
whole_study = lsc.load_study(study_file)
show.context(whole_study, params)
study = lsc.sample_substations(whole_study, params.most_substations)

QUESTION = "Can a labeller tell, from the readings and the log, when load really moved?"
RECEIVERS = {"All": [True, False], "Metered receiver": [True], "Only the donor steps": [False]}
SHIFTS_PLOTTED = 20
FEW_WEEKS = 12

# Open Climate Fix's experiment 41, on 16 of NGED's substations: the rules' result and Sonnet's on each check, and
# their counts of large, long transfers found.
PUBLISHED_CHECKS = {
    "placebo_visible": "0.03, 0.00",
    "placebo_conserved": "0.00, 0.00",
    "recall_planned": "0.65, 0.74",
    "recall": "0.64, 0.76",
    "onset": "1.00, 0.99",
    "end": "0.97, 1.00",
    "mw_error": "0.22, 0.11",
    "receivers_named": "0.53, 0.35",
    "jittered": "1.00, 1.00",
    "event_f1": "0.52, 0.68",
    "kappa": "none, 0.79",
}
PUBLISHED_FOUND = {
    "Published rules": [(60, 94), (41, 52), (19, 42)],
    "Published Sonnet": [(71, 94), (46, 52), (25, 42)],
}


def estimate(row: pd.Series) -> lsc.Estimate:
    return lsc.Estimate(row.value, row.low, row.high)


def share(hits: pd.Series) -> lsc.Estimate:
    return lsc.wilson(hits.sum(), len(hits))


def tally(hits: pd.Series) -> str:
    return f"{hits.sum()} of {len(hits)}"


# %% [markdown]
# ## The cards
#
# A labeller sees one card at a time: an operation's log times, its two sides, and the readings there and next door.
# Every test card takes an operation's times and sides and moves them by whole weeks to a quiet spell. An injected
# card then gets a transfer, and a placebo gets nothing. On a jittered card the transfer is 1 to 3 hours off the log.

# %%
deck = deal_deck(study, params.cards, params.seed)
kinds = pd.Series([known.kind for known in deck.test], dtype="str").value_counts()
weeks = len({known.card.start // WEEK for known in deck.test})
if study is not whole_study:
    show.left_out(f"This page uses a linked sample of {len(study.ids)} of the {len(whole_study.ids):,} substations.")
if not deck.from_log:
    lack = "no switching log" if study.closures is None else f"fewer than {LEAST_LOGGED_OPERATIONS} usable operations"
    show.say(
        f"**This study has {lack}, so the cards borrow from invented operations**, with the published log's mix of "
        "durations, mostly in working hours. A spell counts as quiet although load may really have moved in it."
    )
if deck.test:
    show.say(
        f"The test set has {kinds.get('injected', 0)} injected cards, {count(kinds.get('placebo', 0), 'placebo')} and "
        f"{kinds.get('jittered', 0)} jittered cards. Another {kinds.get('large', 0)} are **large and long**: 25% or "
        "more of the receiving load, for 6 hours or more. Where no receiver is metered, the receiving load is taken "
        f"as half the donor's. The cards start in {count(weeks, 'distinct week')}."
    )
if len(deck.test) < (wanted := sum(params.cards.test.counts.values())):
    show.left_out(f"The record has quiet spells with readings for only {len(deck.test)} of the {wanted} test cards.")

# %%
quantiles = params.hindsight.quantiles(study)
examples = [known for known in deck.test if known.kind != "jittered" and known.card.stamps <= 3 * DAY]
examples.sort(key=lambda known: (-len(known.card.sides), known.card.stamps < DAY))
transfer = next((known for known in examples if known.injection and is_large_and_long(known.injection)), None)
placebo = next((known for known in examples if known.kind == "placebo"), None)
if transfer and placebo:
    excess = Excess(study)
    moved = f"<b>Injected</b>: {transfer.injection.moved_mw:.2f} MW moved"
    show.figure(
        cards_figure({moved: excess.of(transfer.card), "<b>Placebo</b>: nothing added": excess.of(placebo.card)}),
        "A large, long injected card and a placebo. Excess is the reading less the median at that time of the week in "
        "the four weeks either side, and the logged closure is shaded. An MVA meter's summer middays are left out.",
    )
    show.export(
        f"{BRIEF}\n## Card 1\n{card_text(study, excess, quantiles, transfer.card)}",
        "example-card.txt",
        "The language model's brief, and this injected card as it would be sent, with features F1 to F7.",
    )

# %% [markdown]
# ### Do the cards give themselves away?
#
# The published experiment had to throw its first test set out, because the minutes of the log time, the hour of the
# day and whether side B had a meter all hinted at the answer. We look for such leakage with a classifier that sees
# everything about a card except the power.


# %%
def differ(result: Separation) -> bool:
    return bool(result.p_value < params.leakage_level)


def separation_text(result: Separation) -> str:
    chance = "under 0.001" if result.p_value < 0.001 else f"{result.p_value:.3f}"
    text = f"Its area under the ROC curve is {result.auc:.2f}, where guessing gives 0.50 (p-value {chance})."
    return text + f" The plainest difference is in “{result.column}”." * differ(result)


planned = [known for known in deck.test if known.kind != "large"]
metadata = card_metadata(study, [known.card for known in planned])
is_placebo = np.array([known.kind == "placebo" for known in planned], bool)
leakage = separation(metadata[~is_placebo], metadata[is_placebo])
if np.isnan(leakage.auc):
    show.left_out("There are too few cards to look for leakage.")
elif differ(leakage):
    show.say(f"**It tells injected cards from placebos, so the gate may be too easy.** {separation_text(leakage)}")
else:
    show.say(f"**It cannot tell injected cards from placebos.** {separation_text(leakage)}")

# %% [markdown]
# ## The labellers
#
# - **The rules** are the published ones, unchanged. A side must step at the close, and step back at the open, by more
#   than it does at that time on nearly all quiet days.
# - **The learned labeller** is ours. It measures each edge against what the substation's own recent past predicts,
#   adds up the odds of a transfer over every donor, size and pair of times near the log, and weighs those with a small
#   model trained on cards from other weeks than the test cards. It costs no tokens.
# - **The language model** reads ten cards at a time with a written brief. It sends readings to a paid service, so it
#   runs only when asked.

# %%
results = run_gate(study, deck, params)
by_name = {result.name: result for result in results}
best = best_result(results)
measurable = best.verdict != "not measurable"

if LEARNED not in by_name:
    show.left_out("The learned labeller: the record gives too few cards with readings to train it on.")
if model := by_name.get(LANGUAGE_MODEL):
    first, second = model.readings
    show.say(
        f"The language model was {plain(params.language_model.model)}. It used {first.tokens + second.tokens:,.0f} "
        f"tokens on the development and test cards, or {first.tokens / len(first.labels):,.0f} a card (published: "
        f"12,900). It gave no usable answer for {count(first.failed, 'card')}, which count as unassessable. A second "
        f"labeller read the {count(len(second.labels), 'test card')} that the first called visible or was unsure of, "
        f"or that fell in a random quarter of the rest. On visible against not, their kappa is "
        f"{model.visible_kappa:.2f}."
    )
else:
    show.left_out(
        "The language model has not been run on this study, so this page has no figure of its own for it, and no "
        "kappa. `language_model.run` in the parameters turns it on."
    )

# %% [markdown]
# ## The gate
#
# The bars were fixed before any card was scored. A labeller that meets them all is **supported**, and one that misses
# only recall is **partly supported**. The published experiment waived the bar on naming receivers after seeing the
# results. We keep it, and add that the receivers named must be right.


# %%
def cell(row: pd.Series) -> str:
    counted = f", {row.hits:.0f}/{row.total:.0f}" if row.total > 0 else ""
    return f"{estimate(row):.2f}{counted}"


def gate_column(result: GateResult) -> dict[str, str]:
    marks = np.where(result.judged.met, "✓ ", np.where(result.judged.value.isna(), "", "✗ "))
    return {check: mark + cell(row) for mark, (check, row) in zip(marks, result.judged.iterrows(), strict=True)}


def bar_text(check: str) -> str:
    if check == "event_f1":
        return "≥ rules"
    bar = getattr(params.bars, check.removesuffix("_planned"))
    return f"{'≤' if check in UPPER_LIMITS else '≥'} {bar:.2f}"


def verdict_line(result: GateResult) -> str:
    judged = result.judged.dropna(subset="value")
    unjudged = len(result.judged) - len(judged)
    return (
        f"- The {result.name} labeller meets {tally(judged.met)} bars, and is **{result.verdict}**."
        + f" There were no cards to judge {unjudged} more on." * bool(unjudged)
    )


if measurable:
    gate = pd.DataFrame({"Check": CHECKS, "Bar": {check: bar_text(check) for check in CHECKS}})
    gate = gate.join(pd.DataFrame({result.name.capitalize(): gate_column(result) for result in results}))
    gate["Published"] = pd.Series(PUBLISHED_CHECKS)
    show.table(
        gate,
        "The gate, with 95% intervals. The last column has Open Climate Fix's results on NGED's real readings, for the "
        "rules and then for Sonnet.",
    )
    show.say("\n".join(map(verdict_line, results)))
    beyond = {
        result.name: result.test.query("kind == 'injected'")[["unlogged_named", "unlogged_receivers"]].sum()
        for result in results
    }
    beyond = {name: counts for name, counts in beyond.items() if counts.unlogged_receivers}
    if beyond:
        show.say(
            "On these cards the other logged side always gets some of the load, so naming it is easy. Of the main "
            "receivers that the log does not mention, "
            + listing(f"the {name} labeller named {named} of {total}" for name, (named, total) in beyond.items())
            + "."
        )
    show.say(
        f"On the {count(len(deck.development), 'development card')}, event F1 was "
        + listing(
            f"{estimate(measure(each.development).loc['event_f1']):.2f} for the {each.name} labeller"
            for each in results
        )
        + "."
    )
else:
    show.left_out("The gate needs placebos and large, long transfers, and this record has no room for both.")

# %% [markdown]
# ### Which transfers are found?
#
# A transfer to a metered receiver shows twice, once as a fall and once as a rise. One that goes to a substation with
# no meter shows only at the donor.


# %%
def with_receivers(scored: pd.DataFrame, receivers: str) -> pd.DataFrame:
    return scored[scored.metered_receiver.isin(RECEIVERS[receivers])]


def headline_recall(scored: pd.DataFrame) -> dict[str, lsc.Estimate]:
    return {name: share(with_receivers(large_and_long(scored), name).visible) for name in RECEIVERS}


def recall_by_band(scored: pd.DataFrame) -> dict[str, lsc.Estimate]:
    return {f"{size}\n{duration}": estimate(row) for (size, duration), row in band_recall(scored).iterrows()}


trusted = trusted_bands(best)
if measurable:
    recalls = {result.name.capitalize(): headline_recall(result.test) for result in results}
    sonnet = dict(zip(RECEIVERS, (lsc.wilson(*found) for found in PUBLISHED_FOUND["Published Sonnet"]), strict=True))
    show.figure(
        lsc.interval_figure(
            recalls | {"Published Sonnet": sonnet}, "Large, long transfers found", ".0%", params.bars.recall
        ),
        "Recall of large, long transfers, with 95% Wilson intervals. The dashed line is the bar. The published result "
        "is on other readings, so it is a reference and not a rival.",
        key=True,
    )
    ours = headline_recall(by_name[RULES].test)
    show.say(
        "The rules are the yardstick for whether these cards are as hard as the published ones. They find "
        + listing(
            f"{ours[name]:.2f} {where} (published: {found / total:.2f})"
            for name, where, (found, total) in zip(
                RECEIVERS,
                ["in all", "with a metered receiver", "where only the donor steps"],
                PUBLISHED_FOUND["Published rules"],
                strict=True,
            )
        )
        + "."
    )
    show.gallery(
        {
            name: lsc.interval_figure(
                {each.name.capitalize(): recall_by_band(with_receivers(each.test, name)) for each in results},
                "Transfers found",
                ".0%",
                params.bars.recall,
            )
            for name in RECEIVERS
        },
        "Recall by share of the receiving load and by duration. The menu splits it by whether a receiver is metered.",
        "bands",
    )
    dont_care = [
        f"{size}, lasting {duration}"
        for size, duration in band_recall(best.test).index
        if (size, duration) not in trusted
    ]
    show.say(
        f"A don't-care band is one where the best labeller, here the {best.name} one, misses the bar on recall or had "
        f"fewer than {LEAST_CARDS_IN_BAND} cards. Its labels there never score a detector. "
        + (
            "No band is trusted here, as it failed the gate or no band had the cards and the recall."
            if not trusted
            else f"These are: {'; '.join(dont_care)}."
            if dont_care
            else "Here there is none."
        )
    )

# %% [markdown]
# ### Has it only learned our injector?
#
# The learned labeller trains on transfers made by the same code as the test cards, which flatters it. So it also reads
# cards with a daily shape that it never trained on, whose edges ramp more slowly than any that it saw.

# %%
if LEARNED in by_name and deck.unfamiliar:
    checks = ["recall", "onset", "end", "mw_error", "receivers_named", "receivers_right"]
    columns = {}
    for name in (RULES, LEARNED):
        scored = by_name[name].unfamiliar
        rows = measure(scored)
        columns[name.capitalize()] = {
            "Recall, large and long": cell(rows.loc["recall"]),
            "The same where only the donor steps": cell(measure(scored[~scored.metered_receiver]).loc["recall"]),
            **{CHECKS[check]: cell(rows.loc[check]) for check in checks[1:]},
        }
    unfamiliar = params.cards.unfamiliar
    show.table(
        pd.DataFrame(columns).rename_axis("Check"),
        f"{count(len(deck.unfamiliar), 'card')} of 6 hours or more with an unfamiliar shape "
        f"({listing(unfamiliar.shapes)}) and edges that ramp for {min(unfamiliar.ramps) / 2:g} to "
        f"{max(unfamiliar.ramps) / 2:g} hours.",
    )
else:
    show.left_out("There is no learned labeller, or there are no unfamiliar cards, to test.")

# %% [markdown]
# ## The labelled set
#
# A pass on test cards says little if the log's own cards look different. The published experiment left that
# comparison for later, so it comes first here, with the same classifier that looked for leakage.

# %%
logged = real_cards(study)
if logged and planned:
    logged_metadata = card_metadata(study, logged)
    likeness = separation(logged_metadata, metadata)
    if np.isnan(likeness.auc):
        show.left_out("There are too few logged operations to compare with a classifier.")
    elif differ(likeness):
        show.say(
            f"**The log's cards differ from the test cards**, so the gate's figures may not carry over in full. "
            f"The classifier tells them apart. {separation_text(likeness)}"
        )
    else:
        show.say(f"**The classifier cannot tell the log's cards from the test cards.** {separation_text(likeness)}")
    show.table(
        pd.DataFrame(
            {
                name: {
                    "Cards": f"{len(rows):,}",
                    "Median duration, hours": f"{rows.hours.median():.1f}",
                    "Lasting over 3 days": percent((rows.hours > 72).mean()),
                    "Side B not metered": percent(1 - rows["side B metered"].mean()),
                    "Sides with an MVA meter": percent(rows["MVA sides"].mean()),
                    "Closed at night": percent(rows["closed at night"].mean()),
                    "Readings missing": percent(rows["readings missing"].mean(), 1),
                }
                for name, rows in {"The log": logged_metadata, "Test cards": metadata}.items()
            }
        ).rename_axis("Measure"),
        "The log's operations of 2 hours to 60 days, beside the test cards.",
    )

# %%
if logged:
    labels = best.labeller(logged)
    labelled = labelled_set(study, logged, labels, trusted)
    scoring = labelled.where(~labelled.events.dont_care)
    seen = pd.Series([label.visibility for label in labels]).value_counts()
    show.say(
        f"The {best.name} labeller read {count(len(logged), 'logged operation')}. It called {seen.get('conserved', 0)} "
        f"conserved, {seen.get('one_sided', 0)} one-sided, {seen.get('not_visible', 0)} not visible and "
        f"{seen.get('unassessable', 0)} unassessable. That makes {count(len(labelled), 'distinct shift')}, of which "
        f"**{len(scoring)} may score a detector**. The rest are in a don't-care band, or smaller or shorter than any "
        "test card. "
        + (
            "The neighbour-scores and audit pages use this set."
            if study.labelled_shifts is None
            else "This study has labelled shifts of its own, and the other pages use those instead."
        )
    )
else:
    show.left_out("There is no labelled set, because the study has no logged operation of 2 hours to 60 days.")

# %%
if logged and study.simulated and (simulation := lsc.load_simulation(study_file)):
    truth, record_end = simulation.shifts, study.times[-1]
    sized_to_show = truth.where(truth.events.visible & truth.events.closure.isin([card.operation for card in logged]))
    show.say(
        "Because this network is simulated, the labels can be marked, on transfers that were not made for the gate. "
        f"Of the labelled shifts, {tally(lsc.is_found(truth, labelled, record_end))} match a true transfer. They "
        f"include {tally(lsc.is_found(labelled, sized_to_show, record_end))} logged transfers that were sized to be "
        "visible."
    )

# %%
if logged and len(labelled):
    show.figure(labelled_set_figure(labelled.events), "The labelled shifts. Both axes are logarithmic.")
    rows = labelled.rows()
    expected = pd.DataFrame(quantiles[:, :, 1], study.times, study.ids)
    largest = labelled.where(rows.moved_mw.rank(ascending=False, method="first") <= SHIFTS_PLOTTED)
    show.gallery(
        shift_figures(study, expected, largest),
        f"The {count(len(largest), 'largest labelled shift')}, against the hindsight model's median.",
        "shift",
    )
    show.export(
        rows.drop(columns="score"), "labelled_set.csv", f"The {best.name} labeller's labels, under their closures' ids."
    )

# %% [markdown]
# ## The hindsight model
#
# The language model's cards also show what a substation would usually have read, from a model that has seen the months
# after the event as well as those before. Logged closures are left out of its training, or it would learn them as
# normal. It supports a label and never decides one, and the other two labellers do not use it. Three checks follow.

# %%
beside = beside_long_closures(study)
outside = outside_band(study, quantiles, ~during_closure(study))
if np.isnan(outside.value):
    show.left_out("The record has too few readings to fit the hindsight model.")
else:
    show.say(
        f"**The band.** Away from closures, {outside:.1%} of readings fall outside the band from the 10th to the 90th "
        "percentile, where 20% should."
    )
    if np.isnan((level := mean_z(study, quantiles, beside)).value):
        show.left_out("The level beside long closures: no closure with readings beside it lasts over 3 days.")
    else:
        show.say(
            f"**Beside long closures.** In the week either side of closures that last over 3 days, the mean z is "
            f"{level:.3f}, and {outside_band(study, quantiles, beside):.1%} of readings are outside the band. A model "
            "that had learned the closures would be off zero there (published: 0.004 and 19.4%)."
        )

# %%
gains = exclusion_gains(
    study, quantiles, params.hindsight.quantiles, params.hindsight.substations_refitted, params.seed
)
gains = gains.dropna(subset="value")
if len(gains):
    show.say(
        "**Logged against random exclusion.** Leaving out the logged closures gives a smaller error elsewhere than "
        f"leaving out as much time at random in {tally(gains.value > 0)} substations, and clearly so in "
        f"{(gains.low > 0).sum()} (published: 5 of 6, and 2)."
    )
    names = study.substations.name[gains.index]
    show.table(
        gains.set_axis(["Gain, MW", "95% interval from", "to"], axis=1).set_axis(pd.Index(names, name="Substation")),
        "The fall in mean absolute error, at the substations with the most time in closures.",
        dict.fromkeys(["Gain, MW", "95% interval from", "to"], "z.3f"),
    )
else:
    show.left_out(
        "Logged against random exclusion: no substation was refitted, as none has closures or none was asked for."
    )

# %%
if measurable:
    large, placebos = large_and_long(best.test), best.test.query("kind == 'placebo'")
    outcome = {
        "supported": "passes the gate",
        "partly supported": "meets every bar but recall",
        "not supported": "is the best here, but does not pass the gate",
    }
    text = (
        f"The {best.name} labeller {outcome[best.verdict]}. It found {tally(large.visible)} large, long test transfers "
        f"and saw a transfer in {tally(placebos.visible)} windows where none was added."
    )
    for other in results:
        if other is not best:
            text += f" The {other.name} labeller found {tally(large_and_long(other.test).visible)}."
    if differ(leakage):
        text += " The test cards leaked their answers, so these figures may be too kind."
    if weeks < FEW_WEEKS:
        text += f" All the test cards come from just {count(weeks, 'week')}, so this is weak evidence."
    tone = {"supported": "yes", "not supported": "no"}.get(best.verdict, "unclear")
    show.answer(QUESTION, text, best.verdict.capitalize(), tone)
    headlines = {
        "of large, long transfers found": percent(large.visible.mean()),
        "of placebos called visible": percent(placebos.visible.mean(), 1),
    }
    show.headlines(headlines | ({"labelled in the log": count(len(labelled), "shift")} if logged else {}))
else:
    text = "This record has too few quiet weeks with readings to make test cards from, so no labeller could be tested."
    show.answer(QUESTION, text, "Not measurable")

# %% [markdown]
# ## Method
#
# - **Weeks.** Blocks of up to eight weeks go to training and to testing in turn. A test card has no logged closure
#   within a week on any substation that its transfer would touch, and at most a fifth of their readings missing.
# - **Transfers.** A random side gives 5% to 40% of the receiving load, as a drifting share of its own. The other side
#   and up to two more neighbours gain it. Where side B has no meter, the load vanishes.
# - **Scoring.** A transfer is found if its card is labelled conserved or one-sided. Times, MW and receivers are marked
#   on the injected cards that were found. An end may be off by the larger of 2 hours and 10% of the duration. A main
#   receiver gained 30% or more. On a jittered card the onset must be nearer the truth than the log. Event F1 needs the
#   onset within 2 hours and the end in tolerance. Shares have Wilson intervals; event F1 and kappa are bootstrapped.
# - **The best labeller** has the best verdict and, among equals, the highest event F1.
#
# ## Limits
#
# - The test transfers have the published square edges, which suit a labeller that looks for sharp steps. Real edges
#   are often slower, and the unfamiliar cards are the better guide to those.
# - The learned labeller is trained on this study's cards, but its design was chosen on simulated networks, with an eye
#   on cards like the unfamiliar ones. Its model of each substation's noise is fitted to the whole record.
# - Test cards can overlap in time, most of all on a short record, so the intervals are somewhat too narrow.
# - The labelled set holds only what was logged and could be seen. A detector's recall against it overstates its recall
#   against all switching.
# - The split by metered receiver was post hoc in the published experiment. Here it was planned.
