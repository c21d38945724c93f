"""The hardest placebos: cards timed at the single-series detector's alarms that the log does not explain."""

from collections.abc import Iterator

import numpy as np

from lsc_helpers.detectors.neighbours import candidate_features, is_balanced
from lsc_helpers.detectors.single_series import PUBLISHED_THRESHOLD, find_ends, measure_steps
from lsc_helpers.expected.fit import expected_power
from lsc_helpers.expected.models import Ridge
from lsc_helpers.experiments.labelling.cards import make_card
from lsc_helpers.experiments.labelling.known_cards import LONGEST, SHORTEST, KnownCard, in_training_weeks
from lsc_helpers.study.closures import during_closure
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY, HOUR

# The published detector's step windows, and its threshold in noise units at each.
THRESHOLDS = {DAY: PUBLISHED_THRESHOLD, 4 * HOUR: 6.0}


def alarm_cards(study: Study, most: int, training: bool, seed: int) -> list[KnownCard]:
    """Each alarm gives a card with side B unmetered, and one with a random neighbour as side B.

    Some are transfers that were never logged, so one that a neighbour balances is not trained on.
    """
    rng, closed, cards = np.random.default_rng(seed), during_closure(study), []
    is_ours = in_training_weeks(len(study.times)) == training
    for column, start, end, balanced in _alarms(study) if most else []:
        if is_ours[start:end].all() and not closed[[start, end], column].any() and not (training and balanced):
            partner = rng.permutation(study.linked[column])[:1].tolist()
            for sides in dict.fromkeys([(column,), (column, *partner)]):
                card = make_card(study, "alarm", study.times[start], study.times[end], sides)
                cards.append(KnownCard(card, "alarm", None))
    return [cards[place] for place in rng.permutation(len(cards))[:most]]


def _alarms(study: Study) -> Iterator[tuple[int, int, int, bool]]:
    """Column, start, end and whether it is balanced. A 4-hour step ends at the strongest opposite one within a day."""
    expected = expected_power(study, Ridge())
    for window, threshold in THRESHOLDS.items():
        steps = measure_steps(study.power - expected, expected, window=window)
        found = candidate_features(study, steps, threshold)
        starts, columns = found.stamp.to_numpy(), found.column.to_numpy()
        if window == DAY:
            ends = find_ends(steps, starts, columns, "first return")
        else:
            later = np.minimum(starts[:, None] + np.arange(SHORTEST, DAY), len(steps.z) - 1)
            opposite = -np.sign(steps.z[starts, columns])[:, None] * steps.z[later, columns[:, None]]
            ends = starts + SHORTEST + opposite.argmax(axis=1)
        fits = (ends < len(steps.z)) & (ends - starts <= LONGEST)
        yield from zip(*(each[fits].tolist() for each in (columns, starts, ends, is_balanced(found))), strict=True)
