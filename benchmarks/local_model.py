"""The language-model labeller through a server on this machine: python -m benchmarks.local_model PORT MODEL [CARDS]

`make bench` gives no port, and so leaves it out.
"""

import sys
import time

from benchmarks.common import UNSEEN_SEEDS, Row, print_targets
from lsc_helpers.experiments.labelling import gate
from lsc_helpers.experiments.labelling.language_model import read_cards
from lsc_helpers.pages.cells import run_cells
from lsc_helpers.sources.simulator.simulate import simulate
from lsc_helpers.study.time import HOUR

# A longer closure's card does not fit in a small model's 8,192 tokens.
LONGEST_CARD = 12 * HOUR
LOCAL = {"run": True, "api": "chat", "key_variable": None, "cards_per_request": 1, "max_tokens": 400}


def main(port: str, model: str, cards: str = "8") -> None:
    """Half the cards are placebos, and half are large and long. Each is the first of its kind that fits."""
    page = run_cells("03", "labels", whole_study=simulate(UNSEEN_SEEDS[0]).study)
    study, params, truth = page["study"], page["params"], page["truth"]
    fitting = truth[[known.card.stamps <= LONGEST_CARD for known in page["deck"].test]]
    kinds = fitting[fitting.kind == "placebo"], gate.large_and_long(fitting)
    placebos, large = (kind.index[: int(cards) // 2] for kind in kinds)
    known = [page["deck"].test[number - 1] for number in [*placebos, *large]]

    settings = params.language_model.model_copy(update=LOCAL | {"address": f"http://127.0.0.1:{port}", "model": model})
    started = time.perf_counter()
    reading = read_cards(study, params.hindsight.quantiles(study), [each.card for each in known], settings)
    seconds = time.perf_counter() - started
    answers = page["answers"] | {model: gate.marked(study, known, reading.labels).set_axis([*placebos, *large])}
    rows = [
        Row(f"{name}: of {len(numbers)} {kind}, labelled visible", own.visible[numbers].sum(), spec="d")
        for name, own in answers.items()
        for kind, numbers in (("placebos", placebos), ("large, long transfers", large))
    ]
    rows += [
        Row("Cards with no usable answer", reading.failed, spec="d"),
        Row("Tokens a card", reading.tokens / len(known), spec=",.0f"),
        Row("Seconds a card, or less where replies were kept", seconds / len(known), spec=".0f"),
    ]
    print_targets("A local language model on the gate's cards (a simulated network)", rows)


if __name__ == "__main__" and sys.argv[1:]:
    main(*sys.argv[1:])
