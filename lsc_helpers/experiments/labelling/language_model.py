"""The language-model labeller. It sends readings only when `run` is set."""

import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np
import pandas as pd
from platformdirs import user_data_path
from tqdm import tqdm

from lsc_helpers.experiments.labelling.brief import BRIEF, to_label
from lsc_helpers.experiments.labelling.card_text import card_text
from lsc_helpers.experiments.labelling.cards import Card, Label
from lsc_helpers.experiments.labelling.excess import Excess
from lsc_helpers.experiments.labelling.replies import Reply, keep, kept_replies
from lsc_helpers.experiments.labelling.service import LanguageModel, ask
from lsc_helpers.runtime.errors import LscError
from lsc_helpers.runtime.fingerprint import fingerprint
from lsc_helpers.runtime.parallel import QUIET_SECONDS
from lsc_helpers.study.model import Study

SECOND_READING_SHARE = 0.25
# A run stops, rather than go on paying, once this many cards have failed and they outnumber the labelled ones.
MOST_FAILURES = 10
# For the estimate: letters to a token in prose and in a card's figures, and the tokens in one card's answer.
BRIEF_LETTERS, CARD_LETTERS, ANSWER_TOKENS = 4, 1.5, 200


@dataclass(frozen=True)
class Reading:
    """One labeller's pass over some cards. The `failed` ones got no usable answer, and are labelled unassessable."""

    labels: list[Label]
    failed: int
    tokens: float


def read_cards(
    study: Study, quantiles: np.ndarray, cards: Sequence[Card], settings: LanguageModel, labeller: int = 1
) -> Reading:
    """Label the cards, sending only those with no kept answer. A card that fails among others is tried once alone.

    labeller: each number keeps its own replies, so that a second labeller reads the cards afresh.
    """
    if not settings.run:
        raise LscError("The language-model labeller sends readings to a service, so it needs language_model.run: true.")
    excess = Excess(study)
    texts = [card_text(study, excess, quantiles, card) for card in cards]
    # An id that follows from the text says nothing of the card's kind, and finds its reply in any later run.
    ids = [fingerprint(text)[:12] for text in texts]
    text_of, ledger = dict(zip(ids, texts, strict=True)), _Ledger(dict(zip(ids, cards, strict=True)), settings)
    root = (settings.replies_folder or user_data_path("lsc") / "replies").expanduser()
    folder = root / fingerprint([settings.model, settings.address.rstrip("/"), BRIEF, labeller])[:16]
    for reply in kept_replies(folder):
        ledger.enter(reply)
    waiting = [text_of[name] for name in ledger.waiting()]
    estimate = _estimated_tokens(waiting, settings)
    _refuse_beyond_budget(estimate, settings)
    if waiting:
        print(f"Sending {len(waiting):,} cards to {settings.address}: about {estimate:,.0f} tokens.", file=sys.stderr)
    bought_before = ledger.tokens
    with tqdm(desc="Language model", total=len(text_of), delay=QUIET_SECONDS, leave=False, disable=None) as progress:
        while batch := ledger.next_batch():
            spent = ledger.tokens - bought_before
            _refuse_beyond_budget(spent + _estimated_tokens([text_of[name] for name in batch], settings), settings)
            reply = ask(settings, {name: text_of[name] for name in batch}, folder)
            keep(reply, folder)
            ledger.enter(reply)
            progress.update(len(ledger.labels) - progress.n)
    labels = [ledger.labels.get(name, Label("unassessable", "low")) for name in ids]
    return Reading(labels, sum(name not in ledger.labels for name in ids), ledger.tokens)


def _estimated_tokens(texts: Sequence[str], settings: LanguageModel) -> float:
    briefs = ceil(len(texts) / settings.cards_per_request)
    return briefs * len(BRIEF) / BRIEF_LETTERS + sum(len(text) / CARD_LETTERS + ANSWER_TOKENS for text in texts)


def _refuse_beyond_budget(tokens: float, settings: LanguageModel) -> None:
    if tokens > settings.token_budget:
        raise LscError(
            f"This pass would take about {tokens:,.0f} tokens or more, over language_model.token_budget, which is "
            f"{settings.token_budget:,}. Any replies so far are kept. Raise the budget, or deal fewer cards."
        )


def second_reading_sample(first: pd.DataFrame, seed: int) -> np.ndarray:
    """The places of the answers that are visible or of low confidence, and of a random quarter of the rest."""
    doubtful = (first.visible | (first.confidence == "low")).to_numpy()
    rest = np.random.default_rng(seed).permutation(np.flatnonzero(~doubtful))
    return np.sort(np.r_[np.flatnonzero(doubtful), rest[: round(SECOND_READING_SHARE * len(rest))]])


class _Ledger:
    """What the replies so far say about the cards, and so which to send next."""

    def __init__(self, cards: Mapping[str, Card], settings: LanguageModel) -> None:
        self.cards, self.settings = cards, settings
        self.labels: dict[str, Label] = {}
        self.failures: dict[str, list[Reply]] = defaultdict(list)
        self.tokens = 0.0

    def enter(self, reply: Reply) -> None:
        answers = reply.answers()
        for name in filter(self.cards.__contains__, reply.cards):
            self.tokens += reply.tokens / len(reply.cards)
            if name in answers and (label := to_label(answers[name], self.cards[name])):
                self.labels[name] = label
            elif reply.max_tokens >= self.settings.max_tokens:
                self.failures[name].append(reply)

    def waiting(self) -> list[str]:
        """The cards that have no label, and may yet get one."""
        return [name for name in self.cards if name not in self.labels and not any(map(_is_final, self.failures[name]))]

    def next_batch(self) -> list[str]:
        waiting = self.waiting()
        lost = self.cards.keys() - self.labels.keys() - set(waiting)
        if len(lost) >= MOST_FAILURES and len(lost) > len(self.labels):
            reasons = sorted({str(reply.stop_reason) for name in lost for reply in self.failures[name]})
            raise LscError(
                f"{self.settings.model} gave no usable label for {len(lost)} cards, against {len(self.labels)} that it "
                f"labelled, so the run stopped. Its replies ended with: {', '.join(reasons)}. Choose another "
                "language_model.model or, if they ended with max_tokens, raise language_model.max_tokens."
            )
        return [name for name in waiting if self.failures[name]][:1] or waiting[: self.settings.cards_per_request]


def _is_final(failure: Reply) -> bool:
    """A refusal is not argued with."""
    return len(failure.cards) == 1 or failure.stop_reason == "refusal"
