"""What the language model is told, and the form that its answer must take."""

from typing import Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from lsc_helpers.experiments.labelling.cards import Card, Confidence, Label, Visibility
from lsc_helpers.experiments.labelling.features import series_names
from lsc_helpers.study.time import DAY

BRIEF = """\
You label cards from an electricity distribution network. Each card shows one entry of a switching log: a switch
between two substations, sides A and B, was closed and later opened. Closing it may have moved load from one side, the
donor, to the other side and to up to two more of the donor's neighbours. Most entries move nothing that the meters can
show, and a logged time can be hours off. Say what the readings show, card by card. The cards have no bearing on one
another.

# Reading a card

- Time is in half-hour stamps. Stamp 0 holds the logged close, and earlier stamps are negative.
- N1, N2 and so on are metered neighbours of A or B. An empty cell is a missing value.
- An MVA meter gives only the size of the flow, so solar export looks like load. Its excess is left out around midday
  from April to September.
- The reference is the median reading at the same time of the week in the four weeks either side. Excess is the reading
  less the reference.
- F1 and F2: the step in mean excess, over the step window, at the logged close and at the logged open. The percentile
  ranks its size among steps at that time on quiet days, so one quiet series in ten is above 0.9.
- F3, for a pair with excess x and y inside the event: transfer is the mean of (y - x) / 2 and common the mean of
  (x + y) / 2. The mirror slope and R2 are of y on -x.
- F4: the profile slope and R2 are of y on the first series' reference, and late over early compares that slope in the
  two halves of the event.
- F5: the close steps of A and its neighbours, summed. Load that is conserved among them sums to little.
- F6: the share of other substations that step the same way as A. A high share points to weather or a holiday.
- F7 and the columns q10, q50 and q90 come from a model of usual demand. They may support a label, but must never
  decide it.

# Deciding

A transfer is a step near the close that holds, and is undone by a step near the open. Its size may drift and follow the
daily profile. A slow swell, a single odd reading, or a step that the whole network shares is no transfer. Calling a
transfer where there is none is far worse than missing a small one.

- conserved: one series falls and another rises at the same times, by amounts of the same order.
- one_sided: one series clearly steps and returns, and no other mirrors it.
- not_visible: the readings show no transfer.
- unassessable: too much is missing to tell.

# Answering

Give one label for every card, under its id. For conserved and one_sided, describe the transfer; otherwise it is null.

- onset is the first stamp of the transfer and end is the first stamp after it. Take them from the readings, not from
  the log, and say by how many stamps each may be off.
- donor is the series that lost load, or null if only a gain is seen.
- receivers are the metered series that gained it, each with its share of the moved load. Look at every neighbour of the
  donor. The shares add up to less than 1 if some of the load went to a substation with no meter.
- Give the 10th, 50th and 90th percentiles of the power moved, as positive MW.

Reply with one JSON object and nothing else, in this shape. confidence is high, medium or low.

{"labels": [
  {"card": "ID", "visibility": "not_visible", "confidence": "high", "transfer": null},
  {"card": "ID", "visibility": "conserved", "confidence": "medium", "transfer": {
    "onset": 1, "onset_uncertainty": 1, "end": 52, "end_uncertainty": 2,
    "donor": "A", "receivers": [{"series": "B", "share": 0.9}],
    "moved_mw_p10": 1.1, "moved_mw_p50": 1.4, "moved_mw_p90": 1.8}}
]}
"""


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Receiver(_Strict):
    series: str
    share: float = Field(gt=0, le=1)


class Transfer(_Strict):
    onset: int
    onset_uncertainty: float = Field(ge=0)
    end: int
    end_uncertainty: float = Field(ge=0)
    donor: str | None
    receivers: list[Receiver]
    moved_mw_p10: float = Field(ge=0)
    moved_mw_p50: float = Field(gt=0)
    moved_mw_p90: float = Field(gt=0)

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        named = [receiver.series for receiver in self.receivers] + ([self.donor] if self.donor is not None else [])
        if not named or len(set(named)) < len(named):
            raise ValueError("a transfer names a donor or a receiver, and no series twice")
        if self.end <= self.onset or not self.moved_mw_p10 <= self.moved_mw_p50 <= self.moved_mw_p90:
            raise ValueError("the times or the percentiles are out of order")
        return self


class Answer(_Strict):
    card: str
    visibility: Visibility
    confidence: Confidence
    transfer: Transfer | None


class Answers(_Strict):
    labels: list[Answer]


def to_label(answer: Answer, card: Card) -> Label | None:
    """The answer in the study's rows and columns, or None if it does not fit the card."""
    label, transfer = Label(answer.visibility, answer.confidence), answer.transfer
    if not label.visible:
        return label
    columns: dict[str | None, int] = dict(zip(series_names(card), card.columns.tolist(), strict=True))
    if transfer is None or transfer.onset < -DAY or transfer.end > card.stamps + DAY:
        return None
    if transfer.donor not in [None, *columns] or any(each.series not in columns for each in transfer.receivers):
        return None
    return Label(
        answer.visibility,
        answer.confidence,
        card.start + transfer.onset,
        card.start + transfer.end,
        (transfer.onset_uncertainty, transfer.end_uncertainty),
        columns.get(transfer.donor),
        {columns[each.series]: each.share for each in transfer.receivers},
        (transfer.moved_mw_p10, transfer.moved_mw_p50, transfer.moved_mw_p90),
    )
