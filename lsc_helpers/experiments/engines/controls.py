"""Three controls on a fit: other accounts of the same readings, and the same account of their mirror image."""

from dataclasses import replace

import numpy as np

from lsc_helpers.experiments.engines.fit import Fit, fitted, improved
from lsc_helpers.experiments.engines.learning import local_rate
from lsc_helpers.experiments.engines.model import Series, flow_without_engine, infer, tally
from lsc_helpers.experiments.engines.switching_filter import Posterior

WRONG_SIZE = 1.25


def gain_over_blocks(fit: Fit, groups: np.ndarray) -> np.ndarray:
    """Log-likelihood by group of stamps, over no engine and as many downward blocks as it takes.

    This is the control that still works when jumps are mostly downward, where the mirror image sees too few.
    """
    model = fit.model
    starts = local_rate(tally(fit.posterior, "start"), np.isfinite(fit.series.flow))
    no_engine = replace(model, start=0 * model.start, down=model.down + starts, leap=model.leap + starts / 4)
    rivals = (replace(no_engine, block_mw=size) for size in (model.block_mw, model.unit_mw))
    return _least_gain(fit, [improved(fitted(fit.series, fit.expected, rival)).posterior for rival in rivals], groups)


def gain_over_other_sizes(fit: Fit, groups: np.ndarray, count: int = 1) -> np.ndarray:
    """Log-likelihood by group, over a somewhat larger or smaller unit. Wandering demand fits any size about as well."""
    sizes = (fit.model.unit_mw * WRONG_SIZE, fit.model.unit_mw / WRONG_SIZE)
    return _least_gain(fit, [infer(fit.series, replace(fit.model, unit_mw=size)) for size in sizes], groups, count)


def mirrored(fit: Fit) -> Posterior:
    """The same model on what is left without the engine, turned upside down: whatever it finds there is false.

    The flow is unfolded first, since the rise that a deep run shows on an MVA meter would mirror into a fall.
    """
    flow = 2 * fit.model.expected - flow_without_engine(fit.series, fit.posterior)
    return infer(Series(flow, False, fit.series.context), fit.model)


def _least_gain(fit: Fit, rivals: list[Posterior], groups: np.ndarray, count: int = 1) -> np.ndarray:
    gains = (fit.posterior.log_likelihood - rival.log_likelihood for rival in rivals)
    return np.min([np.bincount(groups, gain, count) for gain in gains], axis=0)
