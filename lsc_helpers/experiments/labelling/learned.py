"""The learned labeller: three small models, trained on cards injected into the study's own readings."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer
from xgboost import Booster, DMatrix, train

from lsc_helpers.experiments.labelling.card_steps import StepMeter
from lsc_helpers.experiments.labelling.cards import Card, Confidence, Label
from lsc_helpers.experiments.labelling.evidence import CardEvidence, weigh, weighted_mean
from lsc_helpers.experiments.labelling.known_cards import KnownCard
from lsc_helpers.runtime.cache import cached
from lsc_helpers.study.model import Study

LEAST_OF_EACH_KIND = 50
# The share of NGED's logged operations that showed a transfer.
VISIBLE_IN_A_LOG = 0.12
# In standard errors: a receiver's own step that makes a transfer conserved, and the 90th percentile.
CLEAR_STEP, NINETIETH = 2.0, 1.28
# In log odds from the threshold.
CONFIDENCE_MARGINS: dict[Confidence, float] = {"high": 3.0, "medium": 1.0, "low": 0.0}
# The receivers' gains can fall short of the donor's loss, by a part that went unmetered or unseen.
UNSEEN_SHARE = 0.25
LEAST_SHARE = 0.02


@dataclass(frozen=True)
class LearnedLabeller:
    """`receiving` is None where training showed no choice of receivers; only a logged side is then named.

    `unlike_alarms` tells transfers from the substation's own steps, and is None with too few alarms to learn from.
    """

    study: Study
    visible: Pipeline
    threshold: float
    unlike_alarms: Booster | None
    alarm_margin: float
    receiving: Pipeline | None

    def __call__(self, cards: Sequence[Card]) -> list[Label]:
        return list(map(self.label, cards, _weighed(self.study, cards)))

    def label(self, card: Card, evidence: CardEvidence) -> Label:
        if not evidence.assessable:
            return Label("unassessable", "low")
        margin = float(self.visible.decision_function(evidence.features[None])[0]) - self.threshold
        if self.unlike_alarms is not None and margin > 0 and not evidence.is_plain:
            odds = self.unlike_alarms.inplace_predict(evidence.features[None, 1:], predict_type="margin")
            margin = min(margin, float(odds[0]) - self.alarm_margin)
        confidence = next(name for name, least in CONFIDENCE_MARGINS.items() if abs(margin) >= least)
        if margin <= 0:
            return Label("not_visible", confidence)
        donor, sizes, named = evidence.hypothesis.donor, evidence.sizes, self._named(card, evidence)
        moved, error = _moved_mw(evidence, named)
        shares = np.maximum(sizes.change[named] / moved, LEAST_SHARE)
        spread = np.exp(NINETIETH * min(error / moved, 1))
        mirrored = donor is not None and (sizes.step[donor] < -CLEAR_STEP * sizes.step_error[donor])
        return Label(
            "conserved" if mirrored and (sizes.step > CLEAR_STEP * sizes.step_error)[named].any() else "one_sided",
            confidence,
            evidence.start,
            evidence.end,
            evidence.uncertainty,
            None if donor is None else card.sides[donor],
            dict(zip(card.columns[named].tolist(), (shares / max(shares.sum(), 1)).tolist(), strict=True)),
            (moved / spread, moved, moved * spread),
        )

    def _named(self, card: Card, evidence: CardEvidence) -> np.ndarray:
        candidates = evidence.hypothesis.candidates
        if self.receiving is None or evidence.hypothesis.donor is None or not len(candidates):
            return candidates[candidates < len(card.sides)]
        return candidates[self.receiving.decision_function(evidence.receiver_features) > 0]


def train_labeller(
    study: Study, training: Sequence[KnownCard], placebo_rate: float, alarm_margin: float
) -> LearnedLabeller | None:
    """At most `placebo_rate` of the training placebos pass its threshold. None with too few cards to learn from.

    alarm_margin: the log odds by which a transfer must be likelier than one of the training alarms.
    """
    every = zip(training, _weighed(study, [known.card for known in training]), strict=True)
    weighed = [(known, evidence) for known, evidence in every if evidence.assessable]
    kinds = np.array([known.kind for known, _ in weighed], str)
    placebo, alarm = kinds == "placebo", kinds == "alarm"
    injected = ~placebo & ~alarm
    if min(injected.sum(), placebo.sum()) < LEAST_OF_EACH_KIND:
        return None
    features = np.array([evidence.features for _, evidence in weighed])
    visible = _logistic(features[~alarm], injected[~alarm])
    odds = visible.decision_function(features)
    # Few placebos can set the threshold too low, so a transfer must also be likelier than not in a real log.
    even_odds = logit(injected[~alarm].mean()) - logit(VISIBLE_IN_A_LOG)
    threshold = float(max(np.quantile(odds[placebo], 1 - placebo_rate, method="higher"), even_odds))
    # A plain step is never doubted, and a plain alarm is too often a transfer that was not logged.
    doubted = (alarm | (injected & (odds > threshold))) & [not evidence.is_plain for _, evidence in weighed]
    unlike_alarms = _trees(features[doubted, 1:], injected[doubted])
    rows, gained = [], []
    for (known, evidence), found in zip(weighed, odds > threshold, strict=True):
        if found and known.injection and evidence.hypothesis.donor is not None:
            rows += list(evidence.receiver_features)
            gained += list(np.isin(known.card.columns[evidence.hypothesis.candidates], known.injection.route.receivers))
    receiving = _logistic(np.array(rows), np.array(gained)) if len(set(gained)) == 2 else None
    return LearnedLabeller(study, visible, threshold, unlike_alarms, alarm_margin, receiving)


def _trees(features: np.ndarray, truth: np.ndarray) -> Booster | None:
    """The alarms come in kinds (noise, jumpy spells, customers' stops) that no one line divides from transfers."""
    if min(truth.sum(), (~truth).sum()) < LEAST_OF_EACH_KIND:
        return None
    settings = {"objective": "binary:logistic", "max_depth": 3, "eta": 0.1, "max_bin": 64, "nthread": 1}
    return train(settings, DMatrix(features, truth, nthread=1), 100)


def _logistic(features: np.ndarray, truth: np.ndarray) -> Pipeline:
    return make_pipeline(FunctionTransformer(_damped), LogisticRegression(max_iter=1000)).fit(features, truth)


def _damped(features: np.ndarray) -> np.ndarray:
    return np.asarray(np.arcsinh(features / 2))


@cached
def _weighed(study: Study, cards: Sequence[Card]) -> list[CardEvidence]:
    if not cards:
        return []
    meter = StepMeter(study)
    return [weigh(meter.of(card), study.linked) for card in cards]


def _moved_mw(evidence: CardEvidence, named: np.ndarray) -> tuple[float, float]:
    """From the donor's loss and the named receivers' gains together, with its standard error."""
    change, error, donor = evidence.sizes.change, evidence.sizes.change_error, evidence.hypothesis.donor
    estimates = [] if donor is None else [(-change[donor], error[donor])]
    if len(named):
        gained = change[named].sum()
        estimates.append((gained, np.sqrt((error[named] ** 2).sum() + (UNSEEN_SHARE * gained) ** 2)))
    moved, moved_error = weighted_mean(*np.transpose(estimates))
    return max(float(moved), 1e-3), float(moved_error)
