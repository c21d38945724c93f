"""The steps near a card's logged edges, measured against each substation's own noise."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d

from lsc_helpers.expected.fit import fit_expected
from lsc_helpers.expected.models import Ridge
from lsc_helpers.expected.splits import InSample
from lsc_helpers.expected.whitening import hold_over_gaps, noise_scale, surprises, typical_size
from lsc_helpers.experiments.labelling.cards import SEARCH, Card, rows_between
from lsc_helpers.screening.noise import fit_noise
from lsc_helpers.study.closures import during_closure
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY, WEEK

OFFSETS = np.arange(-SEARCH, SEARCH + 1)
# The stamps over which a step may arrive. A ramp lies inside the transfer.
ARRIVALS = np.array([1, 2, 4])
# A step goes on surprising the noise filter through its echoes on the next days, to the end of a short card.
ECHO = 4 * DAY
MARGIN = 3 * DAY
SEASON_DAYS = 31
BLIND_MW = 1e4


@dataclass(frozen=True)
class CardSteps:
    """Arrays run over the card's columns first. Residuals and surprises reach `MARGIN` rows beyond the logged edges.

    mw, error: by column, edge (onset, end), arrival and offset. A gain of load is positive at both edges.
    residual: MW, NaN in gaps. surprise: what the past does not predict of it, in units of `scale`, the local SD in MW.
    shapes: by column, arrival and lag, the surprises in MW that a step of 1 MW causes.
    load: mean absolute MW. daily_sd: the usual size in MW of a day's mean residual against the days beside it.
    """

    card: Card
    mw: np.ndarray
    error: np.ndarray
    residual: np.ndarray
    surprise: np.ndarray
    scale: np.ndarray
    shapes: np.ndarray
    load: np.ndarray
    daily_sd: np.ndarray

    def block(self, first: int, last: int, arrivals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """By column, the MW of a steady transfer on rows [first, last), and its standard error."""
        pattern = np.zeros_like(self.surprise)
        for sign, row, arrival in zip((1, -1), (first, last - ARRIVALS[arrivals[1]] + 1), arrivals, strict=True):
            shape = self.shapes[:, arrival, : pattern.shape[1] - int(row)]
            pattern[:, row : row + shape.shape[1]] += sign * shape
        pattern /= self.scale
        information = (pattern**2).sum(axis=1) + BLIND_MW**-2
        return (pattern * self.surprise).sum(axis=1) / information, information**-0.5


class StepMeter:
    """The screen's noise model of one study. How noisy the days of a card are is judged from the card itself."""

    def __init__(self, study: Study) -> None:
        # Receivers of one transfer can be two links apart, and must not serve as each other's peers.
        near = [np.unique([*own, *(far for other in own for far in study.linked[other])]) for own in study.linked]
        sites = fit_noise(study, [columns.astype(int) for columns in near]).sites
        slot = study.calendar.slot.to_numpy()
        self.power = study.power.to_numpy()
        # A test card's transfer cannot sway the expected power or the usual noise, so a logged one must not either.
        closed = during_closure(study)
        unswitched = fit_expected(study, Ridge(), InSample(), closed)[:, :, 0]
        self.residual = np.column_stack([np.where(site.known, site.residual + site.expected, np.nan) for site in sites])
        self.residual -= unswitched
        self.errors, self.scale = np.empty((2, *self.power.shape), "float32")
        for column, site in enumerate(sites):
            known = np.isfinite(self.residual[:, column])
            self.errors[:, column] = surprises(hold_over_gaps(self.residual[:, column], known), site.taps)
            self.scale[:, column] = _seasonal(noise_scale(self.errors[:, column], known & ~closed[:, column], slot))
        self.taps = [site.taps for site in sites]
        arrivals = [np.ones(stamps) / stamps for stamps in ARRIVALS]
        self.shapes = np.array([[np.convolve(taps.cumsum(), ramp)[:WEEK] for ramp in arrivals] for taps in self.taps])
        self.load = np.array([site.load for site in sites])
        self.daily_sd = np.array([_daily_sd(site.residual, site.known) for site in sites])

    def of(self, card: Card) -> CardSteps:
        power, residual, errors, scale = (
            rows_between(values, card.start - MARGIN, card.end + MARGIN, card.columns).T
            for values in (self.power, self.residual, self.errors, self.scale)
        )
        # The filter is linear, so the card's readings can take the place of the study's without a refit.
        change = card.window(self.power, MARGIN).T - power
        residual += change
        known = np.isfinite(residual)
        for place in np.flatnonzero(np.nan_to_num(change).any(axis=1)):
            held = hold_over_gaps(change[place], known[place])
            errors[place] += np.convolve(held, self.taps[card.columns[place]][: len(held)])[: len(held)]
        errors, scale = np.where(known, errors, 0), _local_scale(errors, np.where(known, scale, np.inf), known)
        shapes, load, daily_sd = (each[card.columns] for each in (self.shapes, self.load, self.daily_sd))
        mw, error = _steps(errors, scale, known, shapes[:, :, :ECHO], card.stamps)
        return CardSteps(card, mw, error, residual, errors / scale, scale, shapes, load, daily_sd)


def _seasonal(scale: np.ndarray) -> np.ndarray:
    """The mean at each time of day over the surrounding month."""
    days = np.resize(scale, (-(-len(scale) // DAY), DAY))
    return np.asarray(uniform_filter1d(days, SEASON_DAYS, axis=0).ravel()[: len(scale)])


def _daily_sd(residual: np.ndarray, known: np.ndarray) -> float:
    contrast = (uniform_filter1d(residual, DAY) - uniform_filter1d(residual, 5 * DAY))[known]
    return 1.25 * typical_size(contrast)


def _local_scale(errors: np.ndarray, usual: np.ndarray, known: np.ndarray) -> np.ndarray:
    """MW. Sizes are clipped, so that an edge barely raises its own bar. The first reading after a gap is less sure."""
    relative = np.where(known, np.clip(1.25 * np.abs(errors) / usual, 0.15, 3.5), 1)
    recent = sum(uniform_filter1d(relative, width, axis=1) for width in (13, 4 * DAY + 1)) / 2
    stamps = np.arange(known.shape[1])
    waited = np.diff(np.maximum.accumulate(np.where(known, stamps, -1), axis=1), prepend=-1, axis=1)
    return np.asarray(usual * recent * np.sqrt(np.maximum(waited, 1)))


def _steps(
    errors: np.ndarray, scale: np.ndarray, known: np.ndarray, shapes: np.ndarray, stamps: int
) -> tuple[np.ndarray, np.ndarray]:
    """Generalised least squares for a step at each offset from both edges. One in a gap shows when readings resume.

    A short transfer's edges fall in each other's echo, so each is fitted along with a step at the other logged edge.
    """
    length, series = known.shape[1], np.arange(len(known))[:, None, None, None]
    resumes = np.minimum.accumulate(np.where(known, np.arange(length), length)[:, ::-1], axis=1)[:, ::-1]
    rows = np.array(np.broadcast_arrays(MARGIN + OFFSETS, MARGIN + stamps + OFFSETS - ARRIVALS[:, None] + 1))
    begins = resumes[:, rows]
    seen = begins - rows < DAY // 2
    weight, errors = (np.pad(values, ((0, 0), (0, ECHO))) for values in (scale**-2.0, errors))

    def against(values: np.ndarray, patterns: np.ndarray) -> np.ndarray:
        windows = np.lib.stride_tricks.sliding_window_view(values, ECHO, axis=1)[series, begins]
        return np.asarray(windows @ patterns[:, None, :, :, None])[..., 0] * seen

    score, information = against(weight * errors, shapes), against(weight, shapes**2)
    logged_score, logged_information = (each[:, :, :1, SEARCH, None].copy() for each in (score, information))
    shared = np.empty_like(score)
    for edge, other in ((0, 1), (1, 0)):
        other_step = np.zeros_like(weight)
        np.put_along_axis(other_step, begins[:, other, 0, SEARCH, None] + np.arange(ECHO), shapes[:, 0], axis=1)
        overlap = against(weight * other_step, shapes)[:, edge]
        share = overlap / (logged_information[:, other] + BLIND_MW**-2)
        score[:, edge] -= share * logged_score[:, other]
        shared[:, edge] = share * overlap / (information[:, edge] + BLIND_MW**-2)
    information = information * np.maximum(1 - shared, 0) + BLIND_MW**-2
    # The two edges then rest partly on the same readings, which must not count twice.
    return score / information * np.array([1, -1])[:, None, None], np.sqrt((1 + np.sqrt(shared)) / information)
